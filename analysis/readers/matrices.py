"""A matrix of integers, taken exactly."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...simulate.errors import InputError
from ...simulate.files import Given
from ...simulate.kernels import Array
from .arrays import given_array, read_array
from .cells import counts_up, integer, is_entry, is_word, level, quoted
from .common import format_or_extension, numbers_to, read_lines, require_shape
from .counts import read_alist
from .market import is_market, read_market
from .splitting import split_lines, split_workbook
from .tables import Sheet, SheetRow

FORMATS = ("csv", "tsv", "txt", "xlsx", "mtx", "alist", "npy", "npz")

_BITS = re.compile("[01]+")
_NAME_OF_LABELS = re.compile(r"[#%]? ?(id|index|no\.|nr\.?|row|unnamed: 0)?", re.I)


class Matrix(NamedTuple):
    A: Array  # of Python's integers where NumPy's are too small
    names: tuple[str, ...]  # of the columns
    notes: tuple[str, ...] = ()


def read_matrix(path: str, format: str | None = None, ignore: Sequence[str] = ()) -> Matrix:
    format = format_or_extension(path, format, FORMATS)
    if format == "xlsx":
        return _from_table(split_workbook(path), ignore)
    if isinstance(path, Given):
        A = given_array(path)
    elif format in ("npy", "npz"):
        A = read_array(path, format)
    elif format == "alist":
        A = read_alist(path, read_lines(path))
    elif is_market(lines := read_lines(path)) or format == "mtx":
        A = _from_market(path, lines)
    else:
        return _from_table(split_lines(path, list(map(_without_brackets, lines)), comments=True), ignore)
    if ignore:
        raise InputError(f"ignore= is for the columns of a table, and {path} is not one")
    return Matrix(A, numbers_to(A.shape[1]))


def _zeros(path: str, N: int, n: int, values: Iterable[int]) -> Array:
    """Return N × n zeros, of the smallest type that holds these values and their negatives."""
    require_shape(path, N, n)
    return np.zeros((N, n), np.min_scalar_type(-1 - max(map(abs, values), default=0)))


def _from_market(path: str, lines: list[str]) -> Array:
    N, n, mirror, entries = read_market(path, lines, integer)
    A = _zeros(path, N, n, (value for *_, value in entries))
    given: dict[tuple[int, int], int] = {}
    for line, i, j, value in entries:
        if (i, j) in given:  # programs differ on what that means
            raise InputError(f"{path}, line {line}: the entry is given twice")
        given[i, j] = A[i - 1, j - 1] = value
        if mirror:
            if given.get((j, i), mirror * value) != mirror * value:
                raise InputError(f"{path}, line {line}: the entry breaks the symmetry that the header states")
            A[j - 1, i - 1] = mirror * value
    return A


def _without_brackets(line: str) -> str:
    """Strip the brackets from a row that Python or NumPy has printed."""
    return line.strip().strip("[], ") + "\n" if line.lstrip().startswith("[") and line.rstrip()[-1] in "]," else line


def _from_table(table: Sheet, ignore: Sequence[str]) -> Matrix:
    _spread_bits(table)
    table.start_at(*_find_top(table))
    table.leave_out(ignore)
    table.leave_out_labels(_are_labels)
    table.leave_out_labels(lambda name, _: name.startswith("Unnamed: 0"))  # pandas adds one at each saving
    table.require_distinct_names()

    def read(text: str, decimal_marks: str) -> int:
        if text in table.rounded:
            raise InputError(f"a workbook rounds a number as large as {quoted(text)}: store it as text")
        if len(text) > 1 and text[0] == "0" and _BITS.fullmatch(text):
            raise InputError(f"{quoted(text)} may be one entry or several: rows such as 0011 must all be written alike")
        # To ignore a column for one stray word, such as the M in the first line of an SMS file, would lose entries.
        columns = (texts for texts in map(table.column, table.names) if text in texts)
        if is_word(text) and any(2 * sum(map(is_entry, texts)) < len(texts) for texts in columns):
            raise InputError(f"{quoted(text)} is not a number: ignore= leaves a column out")
        return integer(text, decimal_marks)

    values = table.convert(list(table.names), read)
    A = _zeros(table.path, len(table.rows), len(table.names), values.values())
    for row, (_, cells) in enumerate(table.rows):
        A[row] = [values[cells[column]] for column in table.names]
    return Matrix(A, tuple(table.names.values()), tuple(table.notes))


def _spread_bits(table: Sheet) -> None:
    """Give rows such as 0011 a cell for each digit."""
    data = [row.cells for row in table.rows if row.cells[0][:1].isdigit() or is_entry(row.cells[0])]
    if data and not table.rounded and all(len(cells) == 1 and _BITS.fullmatch(cells[0]) for cells in data):
        require_shape(table.path, len(data), max(len(cells[0]) for cells in data))
        for cells in data:
            cells[:] = cells[0]


def _find_top(table: Sheet) -> tuple[int, bool]:
    """Return the place of the first row after the titles, and whether it is a header."""
    width = table.usual_width
    first = table.find_top(widest=width + (table.separator != " "))
    rows = table.rows[first:]
    if _starts_with_header(rows):
        return first, True
    # A header above labelled rows may start with #, and so pass for a comment, or may lack its first cell.
    is_numbered = len(rows) > 2 and counts_up([row.cells[0] for row in rows])
    is_labelled = is_word(rows[0].cells[0]) or (is_numbered and (table.separator == "\t" or _are_levels(rows, 1)))
    for row in table.comments:
        is_corner = _NAME_OF_LABELS.fullmatch(row.cells[0]) and (is_labelled or table.separator != " ")
        if is_corner and len(row.cells) == width and row < rows[0]:
            table.rows.insert(first, row)
            return first, True
    above = table.rows[first - 1].cells if first else []
    if is_labelled and len(above) == width - 1 > 0 and (counts_up(above) or not any(map(is_entry, above))):
        above.insert(0, "")
        return first - 1, True
    return first, False


def _starts_with_header(rows: list[SheetRow]) -> bool:
    """Tell whether the first row is mostly words, or counts the columns and is unlike the data."""
    top, below = rows[0].cells, rows[1:]
    start = next((column for column, cell in enumerate(top) if is_entry(cell)), 0)
    if counts_up(numbers := top[start:]) and len(numbers) > 1:
        has_corner = not top[0] and _are_labels("", [row.cells[0] for row in below])
        is_long = len(below) > 1 and len(numbers) >= (3 if numbers[0] == "0" else 5)
        if has_corner or (is_long and _are_levels(below, start)):
            return True
    return sum(map(is_word, top)) > sum(map(is_entry, top)) and not (len(top) == 1 and top[0][0].isdigit())


def _are_levels(rows: list[SheetRow], start: int) -> bool:
    return None not in map(level, {cell for row in rows for cell in row.cells[start:]})


def _are_labels(name: str, texts: list[str]) -> bool:
    are_distinct = all(texts) and len(set(texts)) == len(texts)
    return all(map(is_word, texts)) or (are_distinct and bool(_NAME_OF_LABELS.fullmatch(name)))
