"""The original method: torch's L-BFGS, with a strong Wolfe line search, on free parameters of all three factors.

U is 20 rounds of Sinkhorn–Knopp on the column softmax of a free matrix, S is exp of a free vector, and Vh has torch's
orthogonal parametrisation. Left alone, the optimiser learns to keep those rounds from converging, and fits a U whose
rows have the wrong sums. So the rows' error is part of the loss, and what is left of it is rounded away at the end.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import InputError
from ..kernels import Array
from ..process_state import exclusive
from .stopping import WINDOW, Solution, stalled

ROUNDS = 20
ROW_PENALTY = 1.0
FLOOR = 1e-6  # of the start's U and S
LOG_RANGE = 40.0  # logarithms are cut to ± this, so that no trial step overflows or empties a row


def check_device(name: str) -> None:
    try:
        device = torch.device(name)
    except RuntimeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"device must be cpu, cuda or cuda:INDEX, not {name!r}")
    if device.type == "cuda" and not 0 <= (device.index or 0) < torch.cuda.device_count():
        raise InputError(f"device {name} is not available: torch finds {torch.cuda.device_count()} CUDA devices")


def solve(A: Array, start: int, rng: np.random.Generator, max_iter: int, tol: float, device: str) -> Solution:
    """Fit an A of norm 1. Start 0 is the SVD, and later starts are that with noise on log U."""
    if A.shape[0] < A.shape[1]:  # torch would complete a wide Vh to a square one, with noise that no seed of ours sets
        Q, R = np.linalg.qr(A.T)
        square = solve(R.T, start, rng, max_iter, tol, device)
        return square._replace(Vh=square.Vh @ Q.T)
    # The parametrisation draws from torch's global generator, which belongs to the caller. So does the grad mode.
    with exclusive("torch"), torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.enable_grad():
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # the order of sums, and so the fit, would depend on the number of threads
        try:
            model = _Parameters(*_svd_start(A, rng, noise=1.0 if start else 0.01)).to(device)
            converged = _descend(model, torch.tensor(A, device=device), max_iter, tol)
            U, S, Vh = (factor.detach().cpu().numpy() for factor in model())
            return Solution(U, S, Vh, converged)
        finally:
            torch.set_num_threads(threads)


def _svd_start(A: Array, rng: np.random.Generator, noise: float) -> tuple[Array, Array, Array]:
    left, S, Vh = np.linalg.svd(A, full_matrices=False)
    # A singular vector's sign is arbitrary. Choose the one that the clamp harms least.
    signs = np.where((left * abs(left)).sum(axis=0) < 0, -1.0, 1.0)
    U = np.where(S > FLOOR, np.maximum(left * signs, FLOOR), len(A) ** -0.5)  # a null vector is arbitrary altogether
    U *= np.exp(noise * rng.standard_normal(U.shape))
    U = _sinkhorn(torch.from_numpy(U)).numpy()
    S = np.maximum(S, FLOOR)
    return U, S / np.linalg.norm(U * S), signs[:, None] * Vh


def _sinkhorn(kernel: Tensor) -> Tensor:
    """Scale the rows to sum to r/N, then the columns to sum to 1."""
    N, r = kernel.shape
    stretched, columns = kernel * (N / r), torch.ones_like(kernel[0])
    for _ in range(ROUNDS):
        rows = (stretched @ columns).reciprocal()
        columns = (rows @ kernel).reciprocal()
    return rows[:, None] * kernel * columns


class _Parameters(nn.Module):
    def __init__(self, U: Array, S: Array, Vh: Array) -> None:
        super().__init__()
        self.log_U, self.log_S, self.Vh = (
            nn.Parameter(torch.from_numpy(np.ascontiguousarray(part))) for part in (np.log(U), np.log(S), Vh)
        )
        nn.utils.parametrizations.orthogonal(self, "Vh", orthogonal_map="matrix_exp")

    def forward(self) -> tuple[Tensor, Tensor, Tensor]:
        softmax = self.log_U.log_softmax(dim=0).clamp(min=-LOG_RANGE).exp()
        return _sinkhorn(softmax), self.log_S.clamp(-LOG_RANGE, LOG_RANGE).exp(), self.Vh


def _descend(model: _Parameters, A: Tensor, max_iter: int, tol: float) -> bool:
    """Leave the model at the best point seen, and return whether the stopping rule was met."""
    N, r = model.log_U.shape
    optimizer = torch.optim.LBFGS(
        model.parameters(), max_eval=25 * WINDOW, tolerance_grad=0, tolerance_change=0, line_search_fn="strong_wolfe"
    )
    least, best = math.inf, [parameter.detach().clone() for parameter in model.parameters()]

    def closure() -> Tensor:
        nonlocal least, best
        optimizer.zero_grad()
        U, S, Vh = model()
        loss: Tensor = (A - U * S @ Vh).square().sum() + ROW_PENALTY * (U.sum(dim=1) * N / r - 1).square().mean()
        if not math.isfinite(value := loss.item()):
            raise FloatingPointError
        if value < least:
            least, best = value, [parameter.detach().clone() for parameter in model.parameters()]
        # torch skips curvature pairs below a fixed 1e-10, which a loss of order 1 would reach at an error of 1e-5.
        loss = loss * 1e8
        loss.backward()  # type: ignore[no-untyped-call]
        return loss

    def return_to_best() -> None:
        for parameter, value in zip(model.parameters(), best, strict=True):
            parameter.detach().copy_(value)

    converged, earlier = False, math.inf
    for done in range(0, max_iter, WINDOW):
        optimizer.param_groups[0]["max_iter"] = steps = min(WINDOW, max_iter - done)
        try:
            optimizer.step(closure)  # type: ignore[no-untyped-call]
        except FloatingPointError:
            return_to_best()
            optimizer.state.clear()
        error = math.sqrt(least)
        if converged := error <= tol or (steps == WINDOW and stalled(earlier, error, tol)):
            break
        earlier = error
    return_to_best()
    return converged
