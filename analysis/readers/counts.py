"""The formats that are one long list of counts, in which line breaks mean nothing."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.kernels import Array
from .cells import is_count, quoted
from .common import require_shape, words_by_line


class _Counts:
    """The words of a file, taken a few at a time."""

    def __init__(self, path: str, lines: list[str]) -> None:
        self.path = path
        self.words: Iterator[tuple[int, str]] = ((line, word) for line, words in words_by_line(lines) for word in words)

    def take(self, count: int, what: str, least: int = 0, most: int = 10**9) -> list[int]:
        if len(words := list(islice(self.words, count))) < count:
            raise InputError(f"{self.path} ends too soon, in {what}")
        for line, word in words:
            if not is_count(word) or not least <= int(word) <= most:
                cause = f"{quoted(word)} in {what} is not a whole number from {least} to {most:,}"
                raise InputError(f"{self.path}, line {line}: {cause}")
        return [int(word) for _, word in words]

    def finish(self) -> None:
        for line, word in self.words:
            raise InputError(f"{self.path}, line {line}: {quoted(word)} comes after all that the header announces")


def read_set_cover(path: str, lines: list[str]) -> tuple[dict[str, set[int]], int]:
    """OR-Library's format. It gives the rows that each column covers, and the number of rows."""
    counts = _Counts(path, lines)
    N, n = counts.take(2, "the numbers of rows and columns", least=1)
    limits.require_at_most(f"the number of rows in {path}", N, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    counts.words = islice(counts.words, n, None)  # the costs
    covers: dict[str, set[int]] = {str(column): set() for column in range(1, n + 1)}
    for row in range(N):
        (size,) = counts.take(1, f"the count of row {row + 1}", most=n)
        for column in counts.take(size, f"the columns of row {row + 1}", 1, n):
            covers[str(column)].add(row)
    counts.finish()
    return covers, N


def read_alist(path: str, lines: list[str]) -> Array:
    """MacKay's format for parity checks: sizes, greatest weights, weights, then the ones by column and by row."""
    counts = _Counts(path, lines)
    n, N = counts.take(2, "the numbers of columns and rows")
    require_shape(path, N, n)
    weights = counts.take(2 + n + N, "the weights")[2:]
    counts.words = (word for word in counts.words if word[1] != "0")  # some files pad their lists with zeros
    by_column, by_row = np.zeros((2, N, n), np.uint8)
    for place, (ones, weight) in enumerate(zip([*by_column.T, *by_row], weights, strict=True), 1):
        what = f"the list of column {place}" if place <= n else f"the list of row {place - n}"
        ones[[other - 1 for other in counts.take(weight, what, 1, len(ones))]] = 1
        if ones.sum() < weight:
            raise InputError(f"{path}: {what} repeats an entry")
    counts.finish()
    for row, column in np.argwhere(by_column != by_row) + 1:
        raise InputError(f"{path}, row {row}, column {column}: the lists of the rows and of the columns disagree")
    return np.asarray(by_row)
