"""Times whole trials of formulas in the matrix (drawn, evaluated and stored, on one core) beside batched NumPy.

Run `.venv/bin/python benchmarks/formulas.py`. It prints a Markdown table.

The peer draws the same law as in `stacks.py`, in stacks that fit the cache. It bounds no error and stores nothing.
Every time is CPU time, the best of three rounds, with kernels already compiled.
"""

from collections.abc import Callable

import numpy as np
from numpy.linalg import eigvals, eigvalsh, inv, norm, svd
from rank import duration, markdown
from stacks import FEW_SIZES, best_times
from threadpoolctl import threadpool_limits

ENTRIES = (1, 2)  # the axes of one matrix

FORMULAS: dict[str, Callable[[np.ndarray, int, int], np.ndarray]] = {  # each takes a stack, N and n
    "norm(A.T@A/N - eye(n))": lambda A, N, n: norm(A.mT @ A / N - np.eye(n), 2, axis=ENTRIES),
    "max(abs(A.T@A/N - eye(n)))": lambda A, N, n: abs(A.mT @ A / N - np.eye(n)).max(axis=ENTRIES),
    "trace(A.T@A@A.T@A)": lambda A, N, n: np.linalg.trace(A.mT @ A @ A.mT @ A),
    "trace(inv(A.T@A + eye(n)))": lambda A, N, n: np.linalg.trace(inv(A.mT @ A + np.eye(n))),
    "min(singular_values(A))": lambda A, N, n: svd(A, compute_uv=False).min(axis=1),
    "max(eigenvalues(A.T@A))": lambda A, N, n: eigvalsh(A.mT @ A).max(axis=1),
    "sum(imag(eigenvalues(A[:n])) == 0)": lambda A, N, n: (eigvals(A[:, :n]).imag == 0).sum(axis=1),
    "sum((A - 0.3)**2)": lambda A, N, n: ((A - 0.3) ** 2).sum(axis=ENTRIES),
    "max(sum(A > 0, axis=0))": lambda A, N, n: (A > 0).sum(axis=1).max(axis=1),
    "mean(exp(-A**2/2))": lambda A, N, n: np.exp(-(A**2) / 2).mean(axis=ENTRIES),
}


def beside_numpy(text: str, entries: str, N: int, n: int) -> str:
    ours, peer = best_times(text, [lambda A: FORMULAS[text](np.asarray(A, float), N, n)], entries, N, n)
    return f"{duration(ours)}, {ours / peer:.2f}"


if __name__ == "__main__":
    with threadpool_limits(1):
        rows = [
            [f"`{text}`", entries, *(beside_numpy(text, entries, 2 * n, n) for n in FEW_SIZES)]
            for text in FORMULAS
            for entries in ("gaussian", "binary")
        ]
    print("N = 2n: a trial, and its time over NumPy's. The target is at most 1.5\n")
    print(markdown(rows, ["formula", "entries", *(f"n = {n}" for n in FEW_SIZES)]))
