"""Pairs (set, value): a column for each element, or one column of sets."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.files import Given
from ...simulate.kernels import Array
from .cells import MISSING, TICKS, TRUTHS, WORDS, counts_up, is_count, is_entry, level, number, quoted
from .common import format_or_extension, read_lines
from .sets import read_sets
from .splitting import split_frame, split_lines, split_workbook
from .tables import Sheet

FORMATS = ("csv", "tsv", "txt", "xlsx")
ELEMENTS = 4096
LARGEST_VALUE = 1e100  # so that sums of squares stay finite

_NUMPY_SCALAR = re.compile(r"""\bnp\.(?:(?:str_|u?int\d+|float\d+)\(('[^']*'|"[^"]*"|[^()]*)\)|(True|False)_)""")
_UNITS = re.compile(r"[$€£¥%]")
_CENTRE = re.compile(r"[-+]?0([.,][05]0*)?|cent(re|er)|mid(dle)?|medium", re.I)


class Observations(NamedTuple):
    names: tuple[str, ...]
    A: csr_array  # of float zeros and ones
    b: Array
    value: str  # the name of b's column
    notes: tuple[str, ...]


def read_observations(
    path: str, format: str | None = None, value: str | None = None, ignore: Sequence[str] = ()
) -> Observations:
    is_workbook = format_or_extension(path, format, FORMATS) == "xlsx"
    if isinstance(path, Given):
        table = split_frame(path)
    else:
        table = split_workbook(path) if is_workbook else split_lines(path, _without_hashes(read_lines(path)))
    for _, cells in table.rows:  # NumPy prints the 3 in a list as np.int64(3)
        cells[:] = (_NUMPY_SCALAR.sub(r"\1\2", cell) if "np." in cell else cell for cell in cells)
    _name_columns(table, ignore)
    if len(table.names) < 2:
        raise InputError(f"{path} needs a column of values, and columns of elements or one of sets")
    valued = _value_column(table, value)
    columns = [column for column in table.names if column != valued]
    b = _values(table, valued)
    if len(columns) == 1 and _lists_sets(table.column(columns[0])):
        names, A = read_sets(table, columns[0])
    else:
        names = tuple(table.names[column] for column in columns)
        marks = {text.casefold() for column in columns for text in set(table.column(column))} - {""}
        are_ticks = len(marks) == 1 and marks <= {"x", *TICKS}  # beside other codes, a blank is missing
        A = csr_array(np.column_stack([_indicator(table, column, columns, are_ticks) for column in columns]))
    limits.require_at_most(f"the number of elements in {path}", len(names), ELEMENTS)
    if not A.nnz:
        raise InputError(f"{path}: every set is empty")
    if value is None and len(columns) > 1 and set(b) <= {-1, 0, 1}:
        table.notes.append(f"the last column, {quoted(table.names[valued])}, is the value, but looks like an element")
    return Observations(names, A.astype(float), b, table.names[valued], tuple(table.notes))


def _without_hashes(lines: list[str]) -> list[str]:
    """Strip the `# ` that numpy.savetxt puts before titles and headers."""
    top = [line[2:] for line in takewhile(lambda line: line.startswith("# "), lines)]
    return top + lines[len(top) :]


def _name_columns(table: Sheet, ignore: Sequence[str]) -> None:
    is_frame = isinstance(table.path, Given)  # then its first row is known to be the header
    first = 0 if is_frame else table.find_top()
    top = table.rows[first]
    has_header = is_frame or _is_header(list(filter(None, top.cells)))
    is_valued = _amount(top.cells[-1]) is not None and not counts_up(top.cells)
    if first and is_valued and len(table.rows[first - 1].cells) == table.usual_width - 1 > 1:
        first, has_header = first - 1, True  # no title: the data has a separator too many
    table.start_at(first, has_header)
    table.leave_out(ignore)
    table.leave_out_labels(_are_row_numbers)
    table.require_distinct_names()
    if not has_header:
        table.notes.append(f"row {top.line} is data and not a header, so columns are named by their numbers")


def _is_header(cells: list[str]) -> bool:
    """Tell a header from data, which is a set and its value, or numbers and codes that do not count the columns."""
    if len(cells) == 2 and _amount(cells[1]) is not None:
        return False
    known = all(is_entry(cell) or cell in ("+", "-") or MISSING.fullmatch(cell) for cell in cells)
    return not (known and any(map(is_entry, cells))) or (len(cells) > 3 and counts_up(cells))


def _are_row_numbers(name: str, texts: list[str]) -> bool:
    return not name and len(texts) == len(set(texts)) > 2 and all(map(is_count, texts))


def _value_column(table: Sheet, name: str | None) -> int:
    if name is not None:
        if len(columns := table.find(name)) > 1:
            raise InputError(f"value={name} fits several columns of {table.path}: mind the letter case")
        return columns[0]
    *others, last = table.names
    for column in [last, *others] if len(others) == 1 else [last]:  # of two columns, the sets may come second
        if any(_amount(text) is not None for text in table.column(column)):
            return column
    ignoring = "" if _has_shared_names(table.column(last)) else f", or ignore={table.names[last]}"
    raise InputError(f"{table.path} has no number in its last column: give value={ignoring}")


def _amount(text: str, decimal_marks: str = ".") -> float | None:
    amount = number(_UNITS.sub("", text, count=1).strip(), decimal_marks)
    return TRUTHS.get(text.casefold()) if amount is None else float(amount)


def _values(table: Sheet, column: int) -> Array:
    texts = table.column(column)

    def read(text: str, decimal_marks: str) -> float:
        if (amount := _amount(text, decimal_marks)) is None:
            raise InputError("the value is missing" if MISSING.fullmatch(text) else f"{quoted(text)} is not a number")
        if abs(amount) > LARGEST_VALUE:
            raise InputError(f"{quoted(text)} is past the limit of {LARGEST_VALUE:g}")
        if _UNITS.findall(text) != _UNITS.findall(texts[0]):
            raise InputError(f"{quoted(text)} and {quoted(texts[0])} are in different units")
        return amount

    amounts = table.convert([column], read)
    return np.array([amounts[text] for text in texts], float)


def _lists_sets(texts: list[str]) -> bool:
    """Tell whether a lone column lists sets, rather than saying of one element that it is present or absent."""
    others = [text for text in texts if level(text) is None]
    return 2 * len(others) >= len(texts) or any(len(WORDS.findall(text)) > 1 and not is_entry(text) for text in others)


def _indicator(table: Sheet, column: int, columns: list[int], are_ticks: bool) -> Array:
    texts, name = table.column(column), table.names[column]
    levels = {text: int(text != "") if are_ticks else level(text) for text in set(texts)}
    codes, unread = set(levels.values()), {text for text in levels if levels[text] is None}
    if {0, -1} <= codes or (len(codes) > 2 and any(map(_CENTRE.fullmatch, unread))):
        cause = "{} mixes two codes, or is a centre point: remove centre points"
        raise table.error([column], unread or set(filter(_CENTRE.fullmatch, levels)) or levels, cause)
    if unread:
        advice = f"if the column is no element, give ignore={name}" + ("" if counts_up(texts) else f" or value={name}")
        if listing := [one for one in columns if _has_shared_names(table.column(one))]:
            others = ",".join(table.names[one] for one in columns if one != listing[0])
            otherwise = f", or {advice}" if any(None not in map(level, table.column(one)) for one in columns) else ""
            advice = f"if {table.names[listing[0]]} lists the sets, give ignore={others}{otherwise}"
        raise table.error([column], unread, f"{{}} is not 0/1, −1/+1, low/high or yes/no: {advice}")
    return np.array([levels[text] == 1 for text in texts])


def _has_shared_names(texts: list[str]) -> bool:
    """Tell whether several names recur in different cells, as they do in a column of sets."""
    counts = Counter(word for text in set(texts) if not is_entry(text) for word in set(re.findall(r"\w+", text)))
    return sum(count > 1 for count in counts.values()) > 1
