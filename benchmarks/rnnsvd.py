"""Measures the projected solver against its targets, beside lbfgs, and prints a Markdown table.

Run `.venv/bin/python benchmarks/rnnsvd.py`. Times are CPU time on one core, with kernels already compiled. Both
solvers run with their defaults, and so to the same stopping rule. lbfgs takes the first few of the same matrices. The
speed-up is its mean time over the projected solver's mean time on all the matrices, the slow ones included.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from tabulate import tabulate

from learnopt.simulate import sample
from learnopt.simulate.kernels import Array
from learnopt.simulate.rnnsvd.fit import Factors, fit
from learnopt.simulate.rnnsvd.stopping import EXACT

SPEED_UP = 200
PLANTED = 50
HEADERS = "matrices", "target", "projected", "mean, median time", "lbfgs error", "lbfgs time", "speed-up", "met"

Quality = tuple[str, Callable[[Array], bool]]
MOSTLY_EXACT: Quality = "80% exact", lambda errors: bool(np.mean(errors < EXACT) >= 0.8)
ALL_EXACT: Quality = "all exact", lambda errors: bool(errors.max() < EXACT)


def median_at_most(most: float) -> Quality:
    return f"median ≤ {most}", lambda errors: bool(np.median(errors) <= most)


@dataclass(frozen=True)
class Case:
    design: str
    N: int
    n: int
    k: int | None
    quality: Quality
    trials: int
    lbfgs_trials: int
    has_speed_target: bool = False


CASES = [
    Case("bernoulli", 16, 16, None, MOSTLY_EXACT, 200, 2),
    Case("bernoulli", 32, 32, None, MOSTLY_EXACT, 100, 3, has_speed_target=True),
    Case("bernoulli", 64, 64, None, MOSTLY_EXACT, 50, 0),
    Case("fixed_size", 64, 64, 4, median_at_most(0.02), 50, 2, has_speed_target=True),
    Case("bernoulli", 64, 16, None, median_at_most(0.15), 100, 3, has_speed_target=True),
    Case("regular_graph", 32, 32, 4, ALL_EXACT, 50, 1),
    Case("regular_digraph", 64, 64, 7, ALL_EXACT, 50, 0),
]


def timed(matrices: list[Array], solver: str = "projected", restarts: int = 1) -> tuple[list[Factors], Array]:
    fits, seconds = [], []
    for A in matrices:
        began = time.process_time()
        fits.append(fit(A, solver=solver, restarts=restarts))
        seconds.append(time.process_time() - began)
    return fits, np.array(seconds)


def milliseconds(seconds: Array) -> str:
    return f"{1e3 * seconds.mean():.1f}, {1e3 * np.median(seconds):.1f} ms"


def measure(case: Case) -> list[str]:
    matrices = [sample(case.design, case.n, case.N, k=case.k, trial=trial) for trial in range(case.trials)]
    fits, seconds = timed(matrices)
    errors = np.array([factors.error for factors in fits])
    target, met = case.quality[0], case.quality[1](errors)
    peer = ["", "", ""]
    if case.lbfgs_trials:
        others, slow = timed(matrices[: case.lbfgs_trials], "lbfgs")
        ratio, done = slow.mean() / seconds.mean(), sum(factors.converged for factors in others)
        error = np.median([factors.error for factors in others])
        peer = [f"{error:.2g} ({done} of {len(others)} converged)", f"{slow.mean():.1f} s", f"{ratio:,.0f}"]
        if case.has_speed_target:
            target, met = f"{target}, {SPEED_UP} times", met and ratio >= SPEED_UP
    name = f"{case.design}, {'p = 1/2' if case.k is None else f'k = {case.k}'}, {case.N} × {case.n}"
    found = f"{np.count_nonzero(errors < EXACT)} of {case.trials} exact, median {np.median(errors):.2g}"
    return [name, target, found, milliseconds(seconds), *peer, "yes" if met else "no"]


def plant(n: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """U mixes three random permutations, S is uniform on [1, 4], and Vh is a random orthogonal matrix."""
    U = np.average([np.eye(n)[rng.permutation(n)] for _ in range(3)], axis=0, weights=rng.uniform(1, 2, 3))
    return U, np.sort(rng.uniform(1, 4, n))[::-1], np.linalg.qr(rng.standard_normal((n, n)))[0]


def measure_planted(n: int) -> list[str]:
    rng = np.random.default_rng(n)
    planted = [plant(n, rng) for _ in range(PLANTED)]
    fits, seconds = timed([U * S @ Vh for U, S, Vh in planted], restarts=8)
    recovered = sum(
        max(abs(found.U - U).max(), abs(found.S - S).max(), abs(found.Vh - Vh).max()) < 1e-3
        for found, (U, S, Vh) in zip(fits, planted, strict=True)
    )
    row = [f"planted, 8 starts, {n} × {n}", "90% recovered", f"{recovered} of {PLANTED} recovered"]
    return [*row, milliseconds(seconds), "", "", "", "yes" if recovered >= 0.9 * PLANTED else "no"]


def main() -> None:
    for solver in "projected", "lbfgs":  # load the kernels and torch
        fit(np.tri(4), solver=solver, max_iter=5)
    rows = [*map(measure, CASES), *map(measure_planted, (16, 32))]
    print(tabulate(rows, HEADERS, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()
