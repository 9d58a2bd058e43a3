"""Sets written as the names of their elements, one set in each cell: `a b`, `a;b`, `a + b` or `{a, b}`."""

import re
import unicodedata
from collections import Counter

from .numerals import natural, quoted
from .tables import Table

# The first of these that occurs anywhere in the column parts its names. The plus spares C++ and Na+.
SEPARATORS = [re.compile(pattern) for pattern in (r";", r"\|", r",", r"\n", r"\s\+\s|(?<=\w)\+(?=\w)", r"\s")]
EMPTY = ("", "-", "∅", "set()")


def read_sets(table: Table, column: int) -> tuple[tuple[str, ...], list[set[str]]]:
    """The names of all elements, sorted, and the set in each row."""
    table.refuse_totals(column)
    cells = table.column(column)
    inner = {cell: _without_brackets(unicodedata.normalize("NFC", cell)) for cell in cells}
    separator = next((one for one in SEPARATORS if any(map(one.search, inner.values()))), SEPARATORS[-1])
    sets = {cell: set(filter(None, map(_name, separator.split(text)))) for cell, text in inner.items()}
    _refuse_mixed_separators(table, column, sets)
    spelling = _spellings(table, [sets[cell] for cell in cells])
    if blank := [row.line for row in table.rows if not row.cells[column]]:
        table.notes.append(f"an empty cell is taken as the empty set: {len(blank)} of them, first in row {blank[0]}")
    return tuple(sorted(set(spelling.values()), key=natural)), [set(map(spelling.__getitem__, sets[c])) for c in cells]


def _without_brackets(text: str) -> str:
    if text[:1] + text[-1:] in ("{}", "[]", "()") and text[0] not in text[1:]:
        text = text[1:-1].strip()
    return "" if text in EMPTY else text


def _name(text: str) -> str:
    text = " ".join(text.split())
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _refuse_mixed_separators(table: Table, column: int, sets: dict[str, set[str]]) -> None:
    """`a b` among sets such as `a;b` would become an element of its own."""
    names = set().union(*sets.values())
    compound = {name for name in names if len(parts := re.split(r"[\s,|+]+", name)) > 1 and names.issuperset(parts)}
    causes = {
        cell: f"{quoted(min(members & compound))} may be one element or several: part all names in the same way"
        for cell, members in sets.items()
        if members & compound
    }
    if causes:
        raise table.first_error([column], causes)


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
