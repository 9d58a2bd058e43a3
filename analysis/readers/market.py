"""Matrix Market. scipy.io.mmread rounds integers past 64 bits, and allocates whatever a header claims."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...simulate import limits
from ...simulate.errors import InputError
from .numerals import is_count
from .text import words_by_line

MIRRORS = {"general": 0, "symmetric": 1, "skew-symmetric": -1}  # A[j, i] = mirror · A[i, j]
WORDS_IN_VALUE = {"pattern": 0, "integer": 1, "unsigned-integer": 1, "real": 1, "double": 1}


class Entry(NamedTuple):
    line: int
    row: int
    column: int
    value: int


class Market(NamedTuple):
    shape: tuple[int, int]
    mirror: int
    entries: list[Entry]  # as stored: of a symmetric matrix, one triangle


def is_market(lines: list[str]) -> bool:
    return _banner(lines)[:1] == ["matrixmarket"]


def read_market(path: str | Path, lines: list[str], convert: Callable[[str], int]) -> Market:
    """The entries, counted from 0, with `convert` applied to the text of each value."""
    layout, field, mirror = _kind(path, lines)
    body = list(words_by_line(lines))
    sizes = ["rows", "columns", "entries"] if layout == "coordinate" else ["rows", "columns"]
    if not body or len(body[0][1]) != len(sizes) or not all(map(is_count, body[0][1])):
        raise InputError(f"{path}: the first line after the comments must give the numbers of {', '.join(sizes)}")
    N, n, *stated = map(int, body.pop(0)[1])
    limits.require_at_most(f"the number of rows in {path}", N, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    if mirror and n != N:
        raise InputError(f"{path} says that it is symmetric, but is {N} × {n}")
    expected = stated[0] if stated else n * (n + mirror) // 2 if mirror else N * n
    if len(body) != expected:
        raise InputError(f"{path} has {len(body):,} entries, but its header says {expected:,}")

    entries, places = [], _array_places(N, n, mirror)
    width = 2 * len(stated) + WORDS_IN_VALUE[field]
    for line, words in body:
        try:
            if len(words) != width:
                raise InputError(f"an entry of a {layout} {field} matrix has {width} numbers, not {len(words)}")
            row, column = (_index(words[0], N, "row"), _index(words[1], n, "column")) if stated else next(places)
            entries.append(Entry(line, row, column, 1 if field == "pattern" else convert(words[-1])))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    return Market((N, n), mirror, entries)


def _banner(lines: list[str]) -> list[str]:
    first = next((line.strip() for line in lines if line.strip()), "")
    return first.lstrip("%").lower().split() if first.startswith("%") else []


def _kind(path: str | Path, lines: list[str]) -> tuple[str, str, int]:
    match _banner(lines):
        case ["matrixmarket", "matrix", "coordinate" | "array" as layout, field, symmetry]:
            if field in WORDS_IN_VALUE and symmetry in MIRRORS and (layout, field) != ("array", "pattern"):
                return layout, field, MIRRORS[symmetry]
            raise InputError(f"{path}: a Matrix Market file that is {layout} {field} {symmetry} cannot be read")
    raise InputError(f"{path} must start with a line such as %%MatrixMarket matrix coordinate integer general")


def _index(word: str, size: int, axis: str) -> int:
    if not is_count(word) or not 1 <= int(word) <= size:
        raise InputError(f"the {axis} must be from 1 to {size}, not {word[:20]}")
    return int(word) - 1


def _array_places(N: int, n: int, mirror: int) -> Iterator[tuple[int, int]]:
    """Column by column: all of it, or from the diagonal down, or from below the diagonal if skew."""
    for column in range(n):
        for row in range(column + (mirror < 0) if mirror else 0, N):
            yield row, column
