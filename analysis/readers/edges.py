"""Edge lists: two columns of a table hold the ends of the edges."""

import re

from ...simulate.errors import InputError
from .cells import MISSING, counts_up, is_count, is_cut, is_entry, is_word, level, plain
from .splitting import split_lines
from .tables import Sheet, SheetRow, leading_cells

_ROLES = "source|from|src", "target|to|dst|dest|destination"
_END = re.compile(rf"(?!id$)[\W_]*(({'|'.join(_ROLES)}|start|end|node|vertex|id)[\W_]*)+[12ab]?", re.I)
_WEIGHT = re.compile("weight|count|value|cost|length|dist|capacity|score|rating|time|date|^w$", re.I)
_TUPLES = re.compile(r"^(\([^(),]*,[^()]*\)) +(\([^()]*\))( .*)?$")


def read_edges(path: str, lines: list[str], format: str | None) -> tuple[list[tuple[str, str]], list[str]]:
    """Return the edges, and notes on what was read."""
    table = split_lines(path, list(map(_without_attributes, lines)), comments=True)
    _name_columns(table, format)
    if len(table.names) > 2 and not table.header and lines[table.rows[0].line - 1].rstrip().endswith("}"):
        raise InputError(f"{path} has more than two names before a dictionary: part the names with tabs")
    if format != "edgelist":
        _refuse_doubtful_columns(table)
        if not table.header:
            _refuse_doubtful_first_row(table)
    left, right = _ends(table)
    if not set(left).isdisjoint(right):
        if format == "bipartite" or re.match(r"%\s*bip\b", lines[0]):  # KONECT's first line
            left, right = [f"left {name}" for name in left], [f"right {name}" for name in right]
            table.notes.append("the columns are two sides")
        elif (table.header and not _named_ends(table.names)) or "bipartite" in "".join(lines[:10]).lower():
            table.notes.append("a name in both columns is one node: for two sides, give format=bipartite")
    return list(zip(left, right, strict=True)), table.notes


def _without_attributes(line: str) -> str:
    """Undo networkx's way of writing: a dictionary after each edge, and the nodes of a grid as (0, 1)."""
    if line.rstrip().endswith("}"):
        line = re.sub(r"[ \t,;]\{.*", "", line)
    return _TUPLES.sub(r"\1\t\2", line) if line.startswith("(") else line


def _name_columns(table: Sheet, format: str | None) -> None:
    first, has_header = _find_top(table.rows, table.usual_width, format)
    top = table.rows[first].cells
    if has_header:  # joined files repeat it
        table.rows[first + 1 :] = [row for row in table.rows[first + 1 :] if row.cells != top]
    top += [""] * (max(len(row.cells) for row in table.rows[first:]) - len(top))
    table.start_at(first, has_header)
    table.leave_out_labels(lambda name, labels: not name and all(labels))
    if len(table.names) < 2:
        raise InputError(f"{table.path} has one column, but an edge needs two names")


def _find_top(rows: list[SheetRow], width: int, format: str | None) -> tuple[int, bool]:
    """Return the place of the first row after the titles, and whether it is a header."""
    for place, (_, top) in enumerate(rows[:10]):
        below = [row for row in rows[place + 1 :] if row.cells != top]
        ends = [top[column] for column in _named_ends(dict(enumerate(top)))]
        has_corner = not top[0] and len(top) > 2 and (counts_up(top[1:]) or all(map(is_word, top[1:])))
        if has_corner or (ends and _stands_apart(ends, below)) or (format == "edgetable" and top[1:]):
            return place, True
        is_edge = len(top) == width and not _stands_apart(top, below)
        if any(_heads_numbers(top, column, below) for column in ([2, 3] if is_edge else [0, 2, 3])):
            return (place, True) if 1 < len(top) <= width else (place + 1, False)
        if is_edge or is_entry(top[0]):
            break
    return 0, False


def _stands_apart(top: list[str], below: list[SheetRow]) -> bool:
    """Tell whether no later name has the form of the first two. n10 has the form of n27, and a that of b."""
    return set(map(_form, top[:2])).isdisjoint(map(_form, leading_cells(below)))


def _form(name: str) -> str:
    return re.sub("^[a-tA-T]$", "a", re.sub(r"\d+", "0", name))  # later letters often head columns


def _heads_numbers(top: list[str], column: int, below: list[SheetRow]) -> bool:
    texts = ("".join(cells[column : column + 1]) for _, cells in below)
    return bool(below) and column < len(top) and is_word(top[column]) and all(map(is_entry, texts))


def _named_ends(names: dict[int, str]) -> list[int]:
    """Return the columns of the first source and target, or else the first two with names such as node1."""
    named = [column for column, name in names.items() if len(name) <= 30 and _END.fullmatch(name)]
    sources, targets = ([column for column in named if re.search(role, names[column], re.I)] for role in _ROLES)
    ends = sorted({*sources[:1], *targets[:1]})
    return ends if len(ends) == 2 else named[:2] if len(named) > 1 else []


def _ends(table: Sheet) -> tuple[list[str], list[str]]:
    """Return the two ends of every edge. Of several spellings of a node, the shortest stays."""
    named = _named_ends(table.names)
    u, v, *_ = named or table.names
    left, right = table.column(u), table.column(v)
    names = {*left, *right}
    gaps = {name for name in names if not name.strip("-") or "\n" in name}
    if all(is_entry(name) or MISSING.fullmatch(name) for name in names):
        gaps |= set(filter(MISSING.fullmatch, names))
    if gaps:
        raise table.error([u, v], gaps, "{} is no node, and an edge needs two")
    if not named and (cut := {name for name in set(left) if is_cut(name) or re.fullmatch(r"\d+( \d+)+|\d+:", name)}):
        raise table.error([u], cut, "{} is part of a name, or several numbers: part the names with tabs")
    shortest: dict[str, str] = {}
    node = {name: shortest.setdefault(_spelling(name), name) for name in sorted(sorted(names), key=len)}
    table.notes.insert(0, f"{len(left):,} rows and the columns {table.names[u]} and {table.names[v]}")
    table.note_lookalikes(shortest.values())
    return [node[name] for name in left], [node[name] for name in right]


def _spelling(name: str) -> str:
    """Give one spelling to a node's name: pandas may write 7 as 7.0, and R writes 100000 as 1e+05."""
    return f"{float(name):.15g}" if re.fullmatch(r"(?a)\d{1,12}(\.0+|(\.\d+)?[eE]\+0?\d)", name) else plain(name)


def _refuse_doubtful_columns(table: Sheet) -> None:
    columns, n = [table.column(column) for column in table.names], len(table.names)
    has_zero_diagonal = abs(len(table.rows) - n) <= 1 and all(level(columns[-i][-i]) == 0 for i in range(1, n))
    if min(len(table.rows), n) > 2 and (has_zero_diagonal or set().union(*columns) <= {"0", "1"}):
        raise InputError(f"{table.path} looks like an adjacency matrix: save it as an edge list")
    if _named_ends(table.names) and all(table.names.values()):
        return
    advice = "if it is an edge list, name every column in a header, and the ends source and target"
    if "" in columns[-1]:
        raise table.error([max(table.names)], {""}, f"the rows differ in length: {advice}")
    has_later_ends = n == 4 and any(map(is_word, set(columns[2]) & set(columns[3])))
    if n > 4 or has_later_ends or (n > 2 and _may_hold_nodes(table, columns)):
        raise InputError(f"{table.path} may have nodes after its second column: {advice}")


def _may_hold_nodes(table: Sheet, columns: list[list[str]]) -> bool:
    """Tell whether the third column may hold ends, as in `ann likes bob` or after the numbers of the rows."""
    first, second, third = map(set, columns[:3])
    are_counts = all(map(is_count, third))
    are_measures = not are_counts and all(is_entry(text) or re.match(r"\d{4}-", text) for text in third)
    is_unlike_the_nodes = are_counts not in map(is_count, first | second)
    if are_measures or is_unlike_the_nodes or _WEIGHT.search([*table.names.values()][2]):
        return False
    for layers, ends in (columns[0], columns[1]), (columns[1], columns[0]):  # either may number layers or relations
        is_weighted_star = len(set(layers)) == 1 and len(set(ends) - set(layers)) == len(ends) and len(columns) == 3
        are_few = 2 * len(set(layers)) <= min(len(set(ends)), len(third)) and not is_weighted_star
        loops_vanish = any(map(str.__eq__, layers, ends)) and not any(map(str.__eq__, ends, columns[2]))
        if (are_few or loops_vanish) and 2 * len(third.intersection(ends)) >= len(set(ends)) > 2:
            return True
    if table.header or not all(map(is_count, first | second | third)):
        is_numbered = counts_up(table.column(min(table.names))) and are_counts
        return is_numbered or first.isdisjoint(second) or not all(map(is_count, third & (first | second)))
    are_labels = len(first) > len(second | third) or (len(first) > 1 and first.isdisjoint(second))
    return are_labels and 2 * len(second & third) >= len(second) > 2  # small weights are names of nodes too


def _refuse_doubtful_first_row(table: Sheet) -> None:
    first, *below = table.rows
    top, nodes = first.cells, leading_cells(below)
    counts_edges = all(map(is_count, top)) and int(top[-1]) == len(below) >= len(top) - 1
    if counts_edges and max(map(int, top[:-1])) >= len(nodes):
        raise table.row_error(first, "may count nodes and edges: remove it, or give format=edgelist if it is an edge")
    is_pair = re.fullmatch(r"(\D{3,}|V)1,\1[2]", ",".join(top[:2])) and nodes.isdisjoint(top[:2])  # gene1,gene2
    is_named = all(map(re.fullmatch, _ROLES, map(str.lower, top)))
    is_apart = _stands_apart(top, below) and ".edgelist" not in str(table.path).lower()  # these have no header
    if is_pair or is_named or is_apart or (below[2:] and _heads_numbers(top, 0, below[1:])):
        advice = "remove a title, or give format=edgetable if it is a header, or format=edgelist if it is an edge"
        raise table.row_error(first, f"is unlike the other rows: {advice}")
    if len(table.names) > 2 and counts_up(table.column(min(table.names))):
        table.notes.append("the first column counts the rows, but is taken as nodes")
    if top == ["0", "1"] and table.separator == ",":  # pandas gives unnamed columns this header
        table.notes.append(f"row {first.line} is taken as an edge: for a header, give format=edgetable")
