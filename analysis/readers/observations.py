"""A user's own pairs (set, value): a column for each element, or one column that lists each set's elements."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.kernels import Array
from .numerals import MISSING, TRUTHS, counts_up, is_count, is_entry, number, quoted
from .sets import read_sets
from .tables import Row, Table, split_lines, split_workbook
from .text import choose_format, read_lines

FORMATS = ("csv", "tsv", "txt", "xlsx")
ELEMENTS = 4096
LARGEST_VALUE = 1e100  # so that sums of squares stay finite
TITLES = 50  # rows that may stand above the header

_LEVELS = TRUTHS | {"+": 1, "-": -1, "−": -1, "t": 1, "f": 0, "y": 1, "n": 0}
_UNITS = re.compile(r"[$€£¥%]")


class Observations(NamedTuple):
    names: tuple[str, ...]
    A: csr_array  # of float zeros and ones
    b: Array
    value: str  # the name of the column that b comes from
    notes: tuple[str, ...]


def read_observations(
    path: str | Path, format: str | None = None, value: str | None = None, ignore: Sequence[str] = ()
) -> Observations:
    """The observations in a table. `value` names the column of values, and `ignore` the columns to leave out."""
    is_workbook = choose_format(path, format, FORMATS) == "xlsx"
    table = split_workbook(path) if is_workbook else split_lines(path, _without_hashes(read_lines(path)))
    _name_columns(table, ignore)
    if len(table.names) < 2:
        raise InputError(f"{path} needs a column of values, and columns of elements or one of sets")
    valued = _value_column(table, value)
    columns = [column for column in table.names if column != valued]
    b = _values(table, valued)
    if len(columns) == 1 and _lists_sets(table.column(columns[0])):
        names, A = _from_sets(table, columns[0])
    else:
        names, A = _from_indicators(table, columns)
    if not A.nnz:
        raise InputError(f"{path}: every set is empty")
    if value is None and len(columns) > 1 and {_level(text) for text in table.column(valued)} <= {-1, 0, 1}:
        table.notes.append(f"the last column, {quoted(table.names[valued])}, is the value, but looks like an element")
    return Observations(names, A, b, table.names[valued], tuple(table.notes))


def _without_hashes(lines: list[str]) -> list[str]:
    """numpy.savetxt starts each line of a title and a header with one."""
    top = [line[2:] for line in takewhile(lambda line: line.startswith("# "), lines)]
    return top + lines[len(top) :]


def _name_columns(table: Table, ignore: Sequence[str]) -> None:
    first = _first_row(table)
    top = table.rows[first]
    header = not _is_data(top.cells)
    table.start_at(first, header=header)
    if not header:
        table.notes.append(f"row {top.line} is data and not a header, so the columns are named by their numbers")
    column, name = next(iter(table.names.items()))
    if not name and _numbers_the_runs(table.column(column)):  # the index that pandas and R write
        table.notes.append(f"column {column + 1} has no name, and is taken as the numbers of the rows")
        del table.names[column]
    table.leave_out(ignore)
    table.require_distinct_names(top.line)


def _first_row(table: Table) -> int:
    """The first row as wide as the data, unless the next such row can only be a header."""
    rows, width = table.rows, table.usual_width
    wide = [place for place, row in enumerate(rows) if len(row.cells) >= width]
    first = wide[0]
    for place in wide[1:TITLES]:
        if not _is_only_names(rows[place].cells, rows[place + 1 :]):
            break
        first = place
    # A row that starts like data is never a title, even if its value is missing.
    first = next((place for place in range(first) if _is_data(rows[place].cells) and _starts_level(rows[place])), first)
    # Rows that are all wider than their header have a separator too many, such as a decimal comma.
    above = rows[first - 1].cells if first else []
    valued = _amount(rows[first].cells[-1]) is not None and not counts_up(rows[first].cells)
    return first - 1 if valued and len(above) == width - 1 > 1 else first


def _starts_level(row: Row) -> bool:
    return _level(row.cells[0]) is not None


def _is_only_names(cells: list[str], below: list[Row]) -> bool:
    """Whether the row has no number, and shares no word with the data as a row with a broken value would."""
    if not below or MISSING.fullmatch(cells[-1]) or any(_amount(cell) is not None for cell in cells):
        return False
    words = {word for row in below[:1000] for word in _words(row.cells)}
    return words.isdisjoint(_words(cells))


def _words(cells: list[str]) -> list[str]:
    return re.findall(r"\w+|[+-]", " ".join(cells).casefold())


def _is_data(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    if len(filled) > 3 and counts_up(filled):
        return False
    if len(filled) == 2 and _amount(filled[1]) is not None:
        return True
    known = (is_entry(cell) or cell in ("+", "-") or MISSING.fullmatch(cell) for cell in filled)
    return any(map(is_entry, filled)) and all(known)


def _numbers_the_runs(texts: list[str]) -> bool:
    return len(texts) == len(set(texts)) > 2 and all(map(is_count, texts))


def _value_column(table: Table, name: str | None) -> int:
    if name is None:
        *others, last = table.names
        if len(others) == 1 and not _has_numbers(table, last) and _has_numbers(table, others[0]):
            return others[0]  # the sets come second
        if not _has_numbers(table, last):
            advice = f"name the column of values with value=, or give ignore={table.names[last]}"
            raise table.first_error(
                [last], dict.fromkeys(table.column(last), f"the last column has no number: {advice}")
            )
        return last
    columns = table.find(name)
    if len(columns) > 1:
        raise InputError(f"value={name} fits several columns of {table.path}: give the name in its own letter case")
    return columns[0]


def _has_numbers(table: Table, column: int) -> bool:
    return any(_amount(text) is not None for text in table.column(column))


def _amount(text: str, decimal_marks: str = ".") -> float | None:
    amount = number(_UNITS.sub("", text, count=1).strip(), decimal_marks)
    return TRUTHS.get(text.casefold()) if amount is None else float(amount)


def _values(table: Table, column: int) -> Array:
    texts = table.column(column)
    marks = table.decimal_marks([column], set(texts))
    amounts = {text: _amount(text, marks) for text in set(texts)}
    unit = _UNITS.findall(texts[0])
    causes = {}
    for text, amount in amounts.items():
        if amount is None:
            causes[text] = "the value is missing" if MISSING.fullmatch(text) else f"{quoted(text)} is not a number"
        elif abs(amount) > LARGEST_VALUE:
            causes[text] = f"{quoted(text)} is past the limit of {LARGEST_VALUE:g}"
        elif _UNITS.findall(text) != unit:
            causes[text] = f"{quoted(text)} and {quoted(texts[0])} are in different units"
    if causes:
        raise table.first_error([column], causes)
    return np.array([amounts[text] for text in texts], float)


def _level(text: str) -> int | None:
    """1 for present; 0 or −1 for absent."""
    level = _LEVELS.get(text.casefold(), number(text))
    return int(level) if level is not None and level in (-1, 0, 1) else None


def _lists_sets(texts: list[str]) -> bool:
    """A lone column is an element's if most of it says present or absent, and no cell names several things."""
    others = [text for text in texts if _level(text) is None]
    return 2 * len(others) >= len(texts) or any(len(_words([text])) > 1 and not is_entry(text) for text in others)


def _from_sets(table: Table, column: int) -> tuple[tuple[str, ...], csr_array]:
    names, sets = read_sets(table, column)
    limits.require_at_most(f"the number of elements in {table.path}", len(names), ELEMENTS)
    index = {name: place for place, name in enumerate(names)}
    members = [place for one in sets for place in sorted(map(index.__getitem__, one))]
    starts = np.cumsum([0, *map(len, sets)])
    return names, csr_array((np.ones(len(members)), members, starts), shape=(len(sets), len(names)))


def _from_indicators(table: Table, columns: list[int]) -> tuple[tuple[str, ...], csr_array]:
    limits.require_at_most(f"the number of elements in {table.path}", len(columns), ELEMENTS)
    A = np.column_stack([_indicator(table, column) for column in columns])
    return tuple(table.names[column] for column in columns), csr_array(A).astype(float)


def _indicator(table: Table, column: int) -> Array:
    texts = table.column(column)
    levels = {text: _level(text) for text in set(texts)}
    if unread := [text for text, level in levels.items() if level is None]:
        hint = ""
        if len(unread) > 2 or len(unread) == len(levels) or _numbers_the_runs(texts):
            name = table.names[column]
            hint = f": if the column is no element, give ignore={name}" + (
                "" if counts_up(texts) else f" or value={name}"
            )
        causes = {text: f"{quoted(text)} is not 0/1, −1/+1 or true/false{hint}" for text in unread}
        raise table.first_error([column], causes | ({"": f"the entry is missing{hint}"} if "" in levels else {}))
    if {0, -1} <= set(levels.values()):
        rarer = min((0, -1), key=[levels[text] for text in texts].count)
        mixed = [text for text, level in levels.items() if level == rarer]
        raise table.first_error([column], {text: f"{quoted(text)} mixes the codes 0/1 and −1/+1" for text in mixed})
    return np.array([levels[text] == 1 for text in texts])
