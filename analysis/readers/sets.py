"""Sets written as the names of their elements, one set in each cell: `a b`, `a;b`, `a + b` or `{a, b}`."""

import re
from collections import Counter

import numpy as np
from scipy.sparse import csr_array

from .cells import is_count, is_cut, natural, plain, quoted
from .tables import Table

# The first of these that occurs anywhere in the column parts its names. The plus spares C++ and Na+.
SEPARATORS = [re.compile(pattern) for pattern in (r";", r"\|", r",", r"\n", r"\s\+\s|(?<=\w)\+(?=\w)", r"\s")]
EMPTY = ("", "-", "∅", "NULL", "character(0)", "integer(0)", "numeric(0)")

_CONSTRUCTOR = re.compile(r"(?:frozenset|[sS]et|list|tuple|array|dict_keys|c)\((.*)\)", re.S)  # as Python and R print
_QUOTED = re.compile(r"""('[^']*'|"[^"]*")(?:\s*,\s*|\s+|$)""")


def read_sets(table: Table, column: int) -> tuple[tuple[str, ...], csr_array]:
    """The names of all elements, sorted, and a row of zeros and ones for each set."""
    table.refuse_totals(column)
    cells = table.column(column)
    inner = {cell: _without_brackets(cell) for cell in cells}
    separator = next((one for one in SEPARATORS if any(map(one.search, inner.values()))), SEPARATORS[-1])
    sets = {cell: _members(text, separator) for cell, text in inner.items()}
    _refuse_doubtful_names(table, column, sets)
    spelling = _spellings(table, [sets[cell] for cell in cells])
    if blank := [row.line for row in table.rows if not row.cells[column]]:
        table.notes.append(f"an empty cell is taken as the empty set: {len(blank)} of them, first in row {blank[0]}")
    index = {name: place for place, name in enumerate(sorted(set(spelling.values()), key=natural))}
    table.note_lookalikes(index)
    members = [place for cell in cells for place in sorted(index[spelling[name]] for name in sets[cell])]
    starts = np.cumsum([0, *(len(sets[cell]) for cell in cells)])
    return tuple(index), csr_array((np.ones(len(members)), members, starts), shape=(len(cells), len(index)))


def _without_brackets(text: str) -> str:
    if call := _CONSTRUCTOR.fullmatch(text):
        text = call[1]
    if text[:1] + text[-1:] in ("{}", "[]", "()") and text[0] not in text[1:]:
        text = text[1:-1].strip()
    return "" if text in EMPTY else text


def _members(text: str, separator: re.Pattern[str]) -> set[str]:
    """Names that are all in quotation marks may hold any separator."""
    names = map(plain, separator.split(text) if _QUOTED.sub("", text) else _QUOTED.findall(text))
    return {name[1:-1] if re.fullmatch(r"'.*'|\".*\"", name) else name for name in names} - {""}


def _refuse_doubtful_names(table: Table, column: int, sets: dict[str, set[str]]) -> None:
    """Each would become an element of its own: `a b` among sets such as `a;b`, R's range 1:3, or half a bracket."""
    names = set().union(*sets.values())
    doubtful = {name for name in names if len(parts := re.split(r"[\s,|+]+", name)) > 1 and names.issuperset(parts)}
    if any(map(is_count, names)):
        doubtful |= {name for name in names if re.fullmatch(r"\d+:\d+", name)}
    if cells := {cell for cell, members in sets.items() if members & doubtful}:
        raise table.error([column], cells, "{} may name one element or several: part all names in the same way")
    if cells := {cell for cell, members in sets.items() if any(map(is_cut, members)) and not is_cut(cell)}:
        raise table.error([column], cells, "{} would be cut inside its brackets: write a set as a;b;c")


def _spellings(table: Table, sets: list[set[str]]) -> dict[str, str]:
    """Names that differ only in letter case are one element, unless some set holds two such names."""
    counts = Counter(name for members in sets for name in sorted(members))
    if any(len({name.casefold() for name in members}) < len(members) for members in sets):
        return {name: name for name in counts}
    commonest: dict[str, str] = {}
    spelling = {name: commonest.setdefault(name.casefold(), name) for name, _ in counts.most_common()}
    if merged := [name for name in spelling if spelling[name] != name]:
        example = f"{quoted(merged[0])} is taken as {quoted(spelling[merged[0]])}"
        table.notes.append(f"names that differ only in letter case are one element: {example}")
    return spelling
