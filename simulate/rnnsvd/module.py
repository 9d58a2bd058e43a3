"""The relaxed non-negative SVD as a torch module."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from .fit import MAX_ITER, TOL, as_matrix, blank_factors, check_size, fit, relative_error


class RNNSVD(nn.Module):
    """The relaxed non-negative SVD: A ≈ U·diag(S)·Vh, with r = min(N, n) components.

    Args:
        A: A real N × n tensor, array or list of rows.

    Attributes:
        U, S, Vh: Float64 buffers on A's device. After `fit`, U is N × r and non-negative, with columns that sum to 1
            and rows that sum to r/N. S is positive and descending, and Vh has orthonormal rows. Before `fit`, S is 0.

    >>> model = RNNSVD(torch.tensor([[1, 1, 0], [0, 1, 1], [1, 0, 1]]))
    >>> model.fit() < 1e-12, model.converged
    (True, True)
    >>> model.S
    tensor([2.0000, 2.0000, 2.0000], dtype=torch.float64)
    >>> torch.allclose(model(), model.A, atol=1e-6)
    True
    """

    A: Tensor
    U: Tensor
    S: Tensor
    Vh: Tensor
    _converged: Tensor

    def __init__(self, A: Any) -> None:
        super().__init__()
        device = A.device if isinstance(A, Tensor) else "cpu"
        matrix = as_matrix(_array(A) if isinstance(A, Tensor) else A)
        U, S, Vh = blank_factors(len(matrix), matrix.shape[1], 0.0)
        for name, value in {"A": matrix, "U": U, "S": S, "Vh": Vh, "_converged": False}.items():
            self.register_buffer(name, torch.as_tensor(value, device=device))

    @property
    def converged(self) -> bool:
        """Say whether the stopping rule, not `max_iter`, ended the fit that gave these factors."""
        return bool(self._converged)

    def forward(self) -> Tensor:
        """Return U·diag(S)·Vh."""
        return self.U * self.S @ self.Vh

    def fit(
        self,
        max_iter: int = MAX_ITER,
        *,
        solver: str = "projected",
        restarts: int = 1,
        tol: float = TOL,
        seed: int = 0,
        device: str | torch.device | None = None,
    ) -> float:
        """Fit, and return the loss ‖A − U·diag(S)·Vh‖_F² / r. A later call starts afresh, and keeps the better fit.

        Args:
            max_iter: The most steps of one start.
            solver: "projected", which runs on the CPU, or "lbfgs".
            restarts: The number of starts, of which the best is kept.
            tol: A start ends at this relative error, or when 20 steps gain at most 1000·tol and 0.1% of the error.
            seed: Of the random starts.
            device: Where "lbfgs" runs: by default on A's.
        """
        A, U, S, Vh = map(_array, (self.A, self.U, self.S, self.Vh))
        if device is None:
            device = self.A.device if solver == "lbfgs" else "cpu"
        new = fit(A, solver=solver, restarts=restarts, max_iter=max_iter, tol=tol, seed=seed, device=str(device))
        if not S.any() or new.error <= relative_error(A, U, S, Vh):
            self.U, self.S, self.Vh, self._converged = (
                torch.as_tensor(value, device=self.A.device) for value in (new.U, new.S, new.Vh, new.converged)
            )
        return float(((self.A - self()) / math.sqrt(len(self.S))).square().sum())


def _array(tensor: Tensor) -> Any:
    """Convert to NumPy, widening floats that it lacks, such as bfloat16. A complex tensor stays so, to be refused."""
    if tensor.ndim == 2:
        check_size(*tensor.shape)  # before a sparse tensor is made dense
    dense = tensor.detach().to_dense()
    return (dense.double() if dense.is_floating_point() else dense).numpy(force=True)
