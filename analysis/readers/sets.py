"""A set in each cell: `a b`, `a;b`, `a + b` or `{a, b}`."""

import re
from collections import Counter

from scipy.sparse import csr_array

from .cells import is_count, is_cut, is_entry, level, natural, plain, quoted
from .common import incidence
from .tables import Sheet

# The first of these that occurs anywhere in the column parts its names. The plus spares C++ and Na+.
SEPARATORS = [re.compile(pattern) for pattern in (r";", r"\|", r",", r"\n", r"\s\+\s|(?<=\w)\+(?=\w)", r"\s")]
EMPTY = ("", "-", "∅", "NULL", "character(0)", "integer(0)", "numeric(0)")

_CONSTRUCTOR = re.compile(r"^(?:frozenset|[sS]et|list|tuple|array|dict_keys|c)\((.*)\)$", re.S)  # Python and R
_QUOTED = re.compile(r"""('[^']*'|"[^"]*")(?:\s*,\s*|\s+|$)""")


def read_sets(table: Sheet, column: int) -> tuple[tuple[str, ...], csr_array]:
    """Return the elements, and the sets × elements matrix."""
    table.refuse_totals(column)
    cells = table.column(column)
    inner = {cell: _without_brackets(cell) for cell in cells}
    separator = next((one for one in SEPARATORS if any(map(one.search, inner.values()))), SEPARATORS[-1])
    lists = {cell: _members(text, separator) for cell, text in inner.items()}
    _refuse_masks(table, column, lists)
    sets = {cell: set(members) for cell, members in lists.items()}
    _refuse_doubtful_names(table, column, sets)
    spelling = _spellings(table, [sets[cell] for cell in cells])
    if blank := [row.line for row in table.rows if not row.cells[column]]:
        table.notes.append(f"an empty cell is taken as the empty set: {len(blank)} of them, first in row {blank[0]}")
    index = {name: place for place, name in enumerate(sorted(set(spelling.values()), key=natural))}
    table.note_lookalikes(index)
    distinct = {frozenset(spelling[name] for name in members) for members in sets.values()}
    counts = Counter(name for members in distinct for name in members)
    if len(counts) > 1 and max(map(len, distinct)) == 1:
        table.notes.append("each row names one element, which is taken as the only one present, not as the one removed")
    elif len(counts) > 1 and (lone := [name for name in index if counts[name] == 1]):  # such as `All` or `baseline`
        which = f"{quoted(lone[0])} and {len(lone) - 1:,} more are each" if lone[1:] else f"{quoted(lone[0])} is"
        table.notes.append(f"{which} in only one set, and taken as an element, not as a name for that set")
    pairs = [(row, index[spelling[name]]) for row, cell in enumerate(cells) for name in sets[cell]]
    return tuple(index), incidence(pairs, (len(cells), len(index)))


def _without_brackets(text: str) -> str:
    text = _CONSTRUCTOR.sub(r"\1", text)
    if text[:1] + text[-1:] in ("{}", "[]", "()") and text[0] not in text[1:]:
        text = text[1:-1].strip().removesuffix(",")
    return "" if text in EMPTY else text


def _members(text: str, separator: re.Pattern[str]) -> list[str]:
    """Split a set into its names. If all are in quotation marks, they may hold any separator."""
    names = map(plain, separator.split(text) if _QUOTED.sub("", text) else _QUOTED.findall(text))
    return list(filter(None, (name[1:-1] if re.fullmatch(r"'.*'|\".*\"", name) else name for name in names)))


def _refuse_masks(table: Sheet, column: int, lists: dict[str, list[str]]) -> None:
    """Refuse [1, 0, 1], [2, 0, 0] and {'a': 1, 'b': 0}, which give a flag or a count for every element."""
    names = set().union(*lists.values())
    repeating = {cell for cell, members in lists.items() if len(set(members)) < len(members)}
    are_vectors = len(set(map(len, lists.values()))) == 1 and 2 * len(repeating) > len(lists)
    is_mask = None not in map(level, names) or (are_vectors and all(map(is_entry, names)))
    if cells := (repeating if is_mask else set()) | {cell for cell in lists if re.match(r"""{['"]?\w[^,:]*: """, cell)}:
        raise table.error([column], cells, "{} may be a flag for each element, not a set: give each element a column")


def _refuse_doubtful_names(table: Sheet, column: int, sets: dict[str, set[str]]) -> None:
    """Refuse `a b` among sets such as `a;b`, R's range 1:3, flags such as 0110, and half a bracket."""
    names = set().union(*sets.values())
    doubtful = {name for name in names if len(parts := re.split(r"[\s,|+]+", name)) > 1 and names.issuperset(parts)}
    if any(map(is_count, names)):
        doubtful |= {name for name in names if re.fullmatch(r"\d+:\d+", name)}
    if len(set(map(len, names))) == 1 and all(re.fullmatch("[01]{2,}", name) for name in names):
        doubtful = names
    if cells := {cell for cell, members in sets.items() if members & doubtful}:
        raise table.error([column], cells, "{} may name one element or several: part all names in the same way")
    if cells := {cell for cell, members in sets.items() if any(map(is_cut, members)) and not is_cut(cell)}:
        raise table.error([column], cells, "{} would be cut inside its brackets: write a set as a;b;c")


def _spellings(table: Sheet, sets: list[set[str]]) -> dict[str, str]:
    """Map names that differ only in letter case to the commonest, unless some set holds two such names."""
    counts = Counter(name for members in sets for name in sorted(members))
    if any(len({name.casefold() for name in members}) < len(members) for members in sets):
        return {name: name for name in counts}
    commonest: dict[str, str] = {}
    spelling = {name: commonest.setdefault(name.casefold(), name) for name, _ in counts.most_common()}
    if merged := [name for name in spelling if spelling[name] != name]:
        table.notes.append(f"letter case is ignored: {quoted(merged[0])} is taken as {quoted(spelling[merged[0]])}")
    return spelling
