"""Formats that are one list of counts, whatever the line breaks."""

from __future__ import annotations

from itertools import islice

import numpy as np

from ...simulate.errors import InputError
from ...simulate.kernels import Array
from ...simulate.libraries import sparse
from .cells import is_count, quoted
from .common import incidence, require_shape, words_by_line


class _Counts:
    def __init__(self, path: str, lines: list[str]) -> None:
        self.path = path
        self.words = ((line, word) for line, words in words_by_line(lines) for word in words)

    def take(self, count: int, what: str, least: int = 0, most: int = 10**9) -> list[int]:
        if len(words := list(islice(self.words, count))) < count:
            raise InputError(f"{self.path} ends too soon, in {what}")
        for line, word in words:
            if not is_count(word) or not least <= int(word) <= most:
                raise InputError(f"{self.path}, line {line}: {quoted(word)} in {what} is not from {least} to {most:,}")
        return [int(word) for _, word in words]

    def finish(self) -> None:
        for line, word in self.words:
            raise InputError(f"{self.path}, line {line}: {quoted(word)} comes after all that the header announces")


def read_set_cover(path: str, lines: list[str]) -> sparse.csr_array:
    """Read OR-Library's format, as the matrix of columns × the rows that they cover."""
    counts = _Counts(path, lines)
    N, n = counts.take(2, "the numbers of rows and columns")
    require_shape(path, N, n, entries=N * n)  # zeros take no room
    list(islice(counts.words, n))  # skips the costs
    pairs = []
    for row in range(N):
        (size,) = counts.take(1, f"the count of row {row + 1}", most=n)
        pairs += [(column - 1, row) for column in counts.take(size, f"the columns of row {row + 1}", 1, n)]
    counts.finish()
    return incidence(pairs, (n, N))


def read_alist(path: str, lines: list[str]) -> Array:
    """Read MacKay's format: sizes, greatest weights, weights, then the ones by column and by row."""
    counts = _Counts(path, lines)
    n, N = counts.take(2, "the numbers of columns and rows")
    require_shape(path, N, n)
    weights = counts.take(2 + n + N, "the weights")[2:]
    counts.words = (word for word in counts.words if word[1] != "0")  # zeros are padding
    by_column, by_row = np.zeros((2, N, n), np.uint8)
    for place, (ones, weight) in enumerate(zip([*by_column.T, *by_row], weights, strict=True), 1):
        what = f"column {place}" if place <= n else f"row {place - n}"
        ones[[other - 1 for other in counts.take(weight, what, 1, len(ones))]] = 1
        if ones.sum() < weight:
            raise InputError(f"{path}: {what} repeats an entry")
    counts.finish()
    for row, column in np.argwhere(by_column != by_row) + 1:
        raise InputError(f"{path}, row {row}, column {column}: the lists of rows and columns disagree")
    return np.asarray(by_row)
