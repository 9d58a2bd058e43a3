"""One matrix of integers, taken exactly, from any of the formats that study=inspect reads."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...simulate.errors import InputError
from ...simulate.kernels import Array
from .alist import read_alist
from .arrays import read_npy, read_npz
from .market import is_market, read_market
from .numerals import MISSING, TRUTHS, counts_up, integer, is_entry, number, quoted
from .tables import Row, Table, split_lines, split_workbook
from .text import choose_format, read_lines, require_shape

FORMATS = ("csv", "tsv", "txt", "xlsx", "mtx", "alist", "npy", "npz")

_BITS = re.compile("[01]+")


class Matrix(NamedTuple):
    A: Array  # of a NumPy type of integer where one holds the entries, else of Python's
    names: tuple[str, ...]  # of the columns: the header's, or their numbers from 1
    notes: tuple[str, ...] = ()


def read_matrix(path: str | Path, format: str | None = None, ignore: Sequence[str] = ()) -> Matrix:
    """The matrix in a file. `ignore` names columns of a table to leave out."""
    format = choose_format(path, format, FORMATS)
    if format == "xlsx":
        return _from_table(split_workbook(path), ignore)
    if format in ("npy", "npz"):
        A = read_npy(path) if format == "npy" else read_npz(path)
    else:
        lines = read_lines(path)
        if format == "alist":
            A = read_alist(path, lines)
        elif format == "mtx" or is_market(lines):
            A = _from_market(path, lines)
        else:
            return _from_table(split_lines(path, list(map(_without_brackets, lines)), comments=True), ignore)
    if ignore:
        raise InputError(f"ignore= is for the columns of a table, and {path} is not one")
    return numbered(A)


def numbered(A: Array) -> Matrix:
    return Matrix(A, tuple(map(str, range(1, A.shape[1] + 1))))


def _holding(values: Collection[int]) -> type:
    largest = max(map(abs, values), default=0)
    return np.int8 if largest < 2**7 else np.int64 if largest < 2**63 else object


def _from_market(path: str | Path, lines: list[str]) -> Array:
    shape, mirror, entries = read_market(path, lines, integer)
    require_shape(path, *shape)
    A: Array = np.zeros(shape, _holding([entry.value for entry in entries]))
    given: dict[tuple[int, int], int] = {}
    for line, row, column, value in entries:
        place = f"{path}, line {line}: the entry in row {row + 1}, column {column + 1}"
        if (row, column) in given:  # some programs add the two, and others keep the last
            raise InputError(f"{place} is given twice")
        given[row, column] = A[row, column] = value
        if mirror:
            if given.get((column, row), mirror * value) != mirror * value:
                raise InputError(f"{place} breaks the symmetry that the header states")
            A[column, row] = mirror * value
    return A


def _without_brackets(line: str) -> str:
    """A row as Python or NumPy prints it."""
    return line.strip().strip("[], ") + "\n" if line.lstrip().startswith("[") and line.rstrip()[-1] in "]," else line


def _from_table(table: Table, ignore: Sequence[str]) -> Matrix:
    first, header = _top(table)
    data = table.rows[first + header :]
    if any(len(row.cells[0]) > 1 for row in data) and all(_is_bit_row(row) for row in data):
        return _from_table(_spread_bits(table, first + header), ignore)
    top = table.rows[first]
    if header and data and len(top.cells) == len(data[0].cells) - 1:  # R gives its column of row names no header
        top.cells.insert(0, "")
    table.start_at(first, header=header)
    table.leave_out(ignore)
    _leave_out_labels(table)
    table.require_distinct_names(top.line)
    columns = list(table.names)
    require_shape(table.path, len(table.rows), len(columns))
    values = _values(table, columns)
    A: Array = np.empty((len(table.rows), len(columns)), _holding(values.values()))
    for row, (_, cells) in enumerate(table.rows):
        A[row] = [values[cells[column]] for column in columns]
    return Matrix(A, tuple(table.names.values()), tuple(table.notes))


def _is_word(text: str) -> bool:
    return not (is_entry(text) or MISSING.fullmatch(text)) and any(map(str.isalpha, text))


def _top(table: Table) -> tuple[int, bool]:
    """Where the titles end, and whether that row is a header."""
    rows, width = table.rows, table.usual_width
    first = 0
    while first < len(rows) and _is_above_data(rows[first].cells, width):
        first += 1
    if first == len(rows):
        raise InputError(f"{table.path} has no row of numbers: row {rows[-1].line} starts {quoted(rows[-1].cells[0])}")
    if _numbers_the_columns(rows[first:]):
        table.notes.append(f"row {rows[first].line} is taken as a header that numbers the columns")
        return first, True
    # A header is one short above labelled rows, and one long above an empty column unless spaces part its words.
    least, most = width - _are_labelled(rows[first:]), width + (table.separator != " ")
    if first and least <= len(rows[first - 1].cells) <= most:
        return first - 1, True
    return first, False


def _is_above_data(cells: list[str], width: int) -> bool:
    """Names without a number, or a title that starts with a word and is mostly words or not as wide as the data."""
    entries, words = sum(map(is_entry, cells)), sum(map(_is_word, cells))
    if entries == 0:
        return words > 0 and not (width == 1 and cells[0][:1].isdigit())
    return _is_word(next(filter(None, cells))) and (words > entries if len(cells) == width else words >= entries)


def _numbers_the_columns(rows: list[Row]) -> bool:
    """Whether the first row is 0, 1, 2, … beside an empty corner, or could not be data like the rows below it."""
    cells = rows[0].cells
    if len(cells) > 2 and not cells[0] and counts_up(cells[1:]):
        return _are_labels([row.cells[0] for row in rows[1:]])
    if len(rows) < 3 or len(cells) < (3 if cells[0] == "0" else 5) or not counts_up(cells):
        return False
    return _are_levels({cell for row in rows[1:] for cell in row.cells})


def _are_labelled(rows: list[Row]) -> bool:
    """Whether the rows start with a word, or with their own numbers before zeros and ones."""
    if len(rows) > 2 and counts_up([row.cells[0] for row in rows]):
        return _are_levels({cell for row in rows for cell in row.cells[1:]})
    return _is_word(rows[0].cells[0])


def _are_levels(texts: set[str]) -> bool:
    return all(text.casefold() in TRUTHS or number(text) in (-1, 0, 1) for text in texts)


def _are_labels(texts: list[str]) -> bool:
    return all(texts) and len(set(texts)) == len(texts)


def _is_bit_row(row: Row) -> bool:
    return len(row.cells) == 1 and bool(_BITS.fullmatch(row.cells[0]))


def _spread_bits(table: Table, first: int) -> Table:
    """Rows such as 0011, with a cell for each digit."""
    top, data = table.rows[first], table.rows[first:]
    require_shape(table.path, len(data), len(top.cells[0]))
    for line, (bits,) in data:
        if len(bits) != len(top.cells[0]):
            raise InputError(
                f"{table.path}, row {line} has {len(bits)} digits, but row {top.line} has {len(top.cells[0])}"
            )
    table.rows[first:] = [Row(line, list(bits)) for line, (bits,) in data]
    return table


def _leave_out_labels(table: Table) -> None:
    if len(table.names) > 1:
        column, name = next(iter(table.names.items()))
        texts = table.column(column)
        if (not name and _are_labels(texts)) or all(map(_is_word, texts)):
            table.refuse_totals(column)
            table.notes.append(f"column {column + 1} is taken as the labels of the rows")
            del table.names[column]


def _values(table: Table, columns: list[int]) -> dict[str, int]:
    """The integer for each text in the table."""
    texts = {cells[column] for _, cells in table.rows for column in columns}
    marks = table.decimal_marks(columns, texts)
    values, causes = {}, {}
    for text in texts:
        try:
            values[text] = integer(text, marks)
        except InputError as error:
            causes[text] = str(error) + (": ignore= leaves a column out" if _is_word(text) else "")
        if len(text) > 1 and text[0] == "0" and _BITS.fullmatch(text):
            causes[text] = f"{quoted(text)} may be one entry or several: rows such as 0011 must all be written alike"
    if causes:
        raise table.first_error(columns, causes)
    return values
