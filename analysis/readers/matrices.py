"""One matrix of integers, taken exactly, from any of the formats that study=inspect reads."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...simulate.errors import InputError
from ...simulate.kernels import Array
from .arrays import read_array
from .cells import counts_up, integer, is_entry, is_word, level, quoted
from .common import choose_format, read_lines, require_shape
from .counts import read_alist
from .market import is_market, read_market
from .splitting import split_lines, split_workbook
from .tables import Row, Table

FORMATS = ("csv", "tsv", "txt", "xlsx", "mtx", "alist", "npy", "npz")

_BITS = re.compile("[01]+")
_NAME_OF_LABELS = re.compile(r"[#%]?|[#%]? ?(id|index|no\.|nr\.?|row)|unnamed: 0", re.I)


class Matrix(NamedTuple):
    A: Array  # of a NumPy type of integer where one holds the entries, else of Python's
    names: tuple[str, ...]  # of the columns: the header's, or their numbers from 1
    notes: tuple[str, ...] = ()


def read_matrix(path: str, format: str | None = None, ignore: Sequence[str] = ()) -> Matrix:
    """The matrix in a file. `ignore` names columns of a table to leave out."""
    format = choose_format(path, format, FORMATS)
    if format == "xlsx":
        return _from_table(split_workbook(path), ignore)
    if format in ("npy", "npz"):
        A = read_array(path, format)
    elif format == "alist":
        A = read_alist(path, read_lines(path))
    elif is_market(lines := read_lines(path)) or format == "mtx":
        A = _from_market(path, lines)
    else:
        return _from_table(split_lines(path, list(map(_without_brackets, lines)), comments=True), ignore)
    if ignore:
        raise InputError(f"ignore= is for the columns of a table, and {path} is not one")
    return numbered(A)


def numbered(A: Array) -> Matrix:
    return Matrix(A, tuple(map(str, range(1, A.shape[1] + 1))))


def _zeros(path: str, N: int, n: int, values: Iterable[int]) -> Array:
    """A matrix of the smallest type that holds these values and their negatives."""
    require_shape(path, N, n)
    return np.zeros((N, n), np.min_scalar_type(-1 - max(map(abs, values), default=0)))


def _from_market(path: str, lines: list[str]) -> Array:
    N, n, mirror, entries = read_market(path, lines, integer)
    A = _zeros(path, N, n, (value for *_, value in entries))
    given: dict[tuple[int, int], int] = {}
    for line, i, j, value in entries:
        if (i, j) in given:  # some programs add the two, and others keep the last
            raise InputError(f"{path}, line {line}: the entry in row {i}, column {j} is given twice")
        given[i, j] = A[i - 1, j - 1] = value
        if mirror:
            if given.get((j, i), mirror * value) != mirror * value:
                raise InputError(f"{path}, line {line}: the entry breaks the symmetry that the header states")
            A[j - 1, i - 1] = mirror * value
    return A


def _without_brackets(line: str) -> str:
    """A row as Python or NumPy prints it."""
    return line.strip().strip("[], ") + "\n" if line.lstrip().startswith("[") and line.rstrip()[-1] in "]," else line


def _from_table(table: Table, ignore: Sequence[str]) -> Matrix:
    _spread_bits(table)
    table.start_at(*_top(table))
    table.leave_out(ignore, _are_labels)
    table.require_distinct_names()

    def read(text: str, decimal_marks: str) -> int:
        if text in table.rounded:
            raise InputError(f"a workbook rounds a number as large as {quoted(text)}: store it as text")
        if len(text) > 1 and text[0] == "0" and _BITS.fullmatch(text):
            raise InputError(f"{quoted(text)} may be one entry or several: rows such as 0011 must all be written alike")
        if is_word(text):
            raise InputError(f"{quoted(text)} is not a number: ignore= leaves a column out")
        return integer(text, decimal_marks)

    values = table.convert(list(table.names), read)
    A = _zeros(table.path, len(table.rows), len(table.names), values.values())
    for row, (_, cells) in enumerate(table.rows):
        A[row] = [values[cells[column]] for column in table.names]
    return Matrix(A, tuple(table.names.values()), tuple(table.notes))


def _spread_bits(table: Table) -> None:
    """Rows such as 0011 get a cell for each digit."""
    data = [row for row in table.rows if row.cells[0][:1].isdigit() or is_entry(row.cells[0])]
    if data and not table.rounded and all(len(cells) == 1 and _BITS.fullmatch(cells[0]) for _, cells in data):
        width = len(data[0].cells[0])
        require_shape(table.path, len(data), width)
        for line, cells in data:
            if len(cells[0]) != width:
                raise InputError(f"{table.path}, row {line} has {len(cells[0])} digits, but the first row has {width}")
            cells[:] = cells[0]


def _top(table: Table) -> tuple[int, bool]:
    """Where the titles end, and whether that row is a header."""
    rows, width = table.rows, table.usual_width
    first, header = table.find_top(_starts_with_header, widest=width + (table.separator != " "))
    is_short = len(rows[first].cells) == width - 1 and counts_up(rows[first].cells)  # as pandas prints a header
    data = [row.cells for row in rows[first + (header or is_short) :]]
    is_named = any(is_word(cells[0]) for cells in data[:1])
    is_numbered = len(data) > 2 and counts_up([cells[0] for cells in data])
    is_numbered = is_numbered and None not in map(level, {cell for cells in data for cell in cells[1:]})
    for line, cells in (row for row in table.comments if len(row.cells) == width):
        if is_named and re.match(r"[#%]\w", cells[0]) and is_entry(cells[-1]):
            raise InputError(f"{table.path}, row {line} may be a comment or a row: remove it, or quote its label")
        is_corner = _NAME_OF_LABELS.fullmatch(cells[0]) and (is_numbered or table.separator != " ")
        if is_corner and not header and line < rows[first].line:  # as in the header #,a,b
            table.comments.remove(Row(line, cells))
            rows.insert(first, Row(line, cells))
            return first, True
    above = first if is_short else first - 1
    if above >= 0 and (is_numbered or is_named) and not header and len(rows[above].cells) == width - 1:
        rows[above].cells.insert(0, "")  # a column of labels needs no header
        return above, True
    return first, header


def _starts_with_header(rows: list[Row]) -> bool:
    """Whether the first row is mostly words, or is 0, 1, 2, … and could not be data like the rows below it."""
    cells, below = rows[0].cells, rows[1:]
    if len(cells) > 2 and not cells[0] and counts_up(cells[1:]):
        return _are_labels("", [row.cells[0] for row in below])
    if len(below) > 1 and len(cells) >= (3 if cells[0] == "0" else 5) and counts_up(cells):
        return None not in map(level, {cell for row in below for cell in row.cells})
    return sum(map(is_word, cells)) > sum(map(is_entry, cells)) and not (len(cells) == 1 and cells[0][0].isdigit())


def _are_labels(name: str, texts: list[str]) -> bool:
    are_distinct = all(texts) and len(set(texts)) == len(texts)
    return all(map(is_word, texts)) or (are_distinct and bool(_NAME_OF_LABELS.fullmatch(name)))
