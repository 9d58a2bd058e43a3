"""MacKay's alist format for parity checks: sizes, greatest weights, weights, then the ones by column and by row."""

from pathlib import Path

import numpy as np

from ...simulate.errors import InputError
from ...simulate.kernels import Array
from .text import Counts, require_shape


def read_alist(path: str | Path, lines: list[str]) -> Array:
    counts = Counts(path, lines)
    n, N = counts.take(2, "the numbers of columns and rows")
    require_shape(path, N, n)
    counts.take(2, "the greatest weights")
    column_weights = counts.take(n, "the weights of the columns", most=N)
    row_weights = counts.take(N, "the weights of the rows", most=n)
    counts.words = (word for word in counts.words if word[1] != "0")  # some files pad their lists with zeros
    by_column = _ones(counts, "column", column_weights, N)
    by_row = {(column, row) for row, column in _ones(counts, "row", row_weights, n)}
    counts.finish()
    if by_column != by_row:
        column, row = min(by_column ^ by_row)
        raise InputError(f"{path}, row {row}, column {column}: the lists of the rows and of the columns disagree")
    A = np.zeros((N, n), np.uint8)
    for column, row in by_column:
        A[row - 1, column - 1] = 1
    return A


def _ones(counts: Counts, axis: str, weights: list[int], size: int) -> set[tuple[int, int]]:
    ones = set()
    for place, weight in enumerate(weights, 1):
        others = set(counts.take(weight, f"the list of {axis} {place}", 1, size))
        if len(others) < weight:
            raise InputError(f"{counts.path}: the list of {axis} {place} repeats an entry")
        ones |= {(place, other) for other in others}
    return ones
