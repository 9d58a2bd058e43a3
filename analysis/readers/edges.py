"""Edge lists. Many other formats are lines of names too, so a file that may be one of them is refused."""

import re

from ...simulate.errors import InputError
from .cells import MISSING, counts_up, is_count, is_cut, is_entry, is_word, level, plain, quoted
from .splitting import split_lines
from .tables import Table

_ROLES = "source|from|src", "target|to|dst|dest|destination"
_END = re.compile(rf"(?!id$)[\W_]*(({'|'.join(_ROLES)}|start|end|node|vertex|id)[\W_]*)+[12ab]?", re.I)
_WEIGHT = re.compile("weight|count|value|cost|length|dist|capacity|score|rating", re.I)
_DATE = re.compile(r"\d{4}-\d\d-")
_LETTER = re.compile("^[a-t]$", re.I)  # u, v, x and y name columns as often as nodes
# networkx writes a dictionary after each edge, and the nodes of a grid as (0, 1).
_ATTRIBUTES, _TUPLES = re.compile(r"\s\{.*"), re.compile(r"^(\([^(),]*,[^()]*\)) +(\([^()]*\))( .*)?$")


def read_edges(path: str, lines: list[str], format: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The edges, and notes: where they were found, and what was left out or assumed."""
    table = _read_table(path, lines, format)
    if len(table.names) < 2:
        raise InputError(f"{path} has one column, but an edge needs two names")
    u, v, *_ = (ends := _named_ends(table.names)) or table.names
    for line, cells in table.rows:
        is_split = table.separator == " " and any(cells[2:]) and lines[line - 1].rstrip().endswith("}")
        if is_split or "" in (cells[u], cells[v]) or cells[u] == cells[v] == "-" or "\n" in cells[u] + cells[v]:
            raise InputError(f"{path}, line {line}: an edge needs two names, not {quoted(' '.join(cells).strip())}")
    is_certain = bool(ends) and "" not in table.names.values()
    if format != "edgelist":
        _check_columns(table, is_certain)
    cut = {name for name in set(table.column(u)) if is_cut(name) or re.fullmatch(r"\d+( \d+)+|\d+:", name)}
    if cut and not is_certain:
        raise table.error([u], cut, "{} is part of a name, or several numbers: part the names with tabs")
    keys = {name: _node(name) for name in {*table.column(u), *table.column(v)}}
    # Of several spellings the shortest stays. A name with one keeps it, and so its place among the sorted nodes.
    spelling = {keys[name]: name for name in sorted(keys, key=lambda name: (len(name), name), reverse=True)}
    edges = [(spelling[keys[cells[u]]], spelling[keys[cells[v]]]) for _, cells in table.rows]
    if not {left for left, _ in edges}.isdisjoint(right for _, right in edges):
        if format == "bipartite" or re.match(r"%\s*bip\b", lines[0]):  # KONECT's first line
            edges = [(f"left {left}", f"right {right}") for left, right in edges]
            table.notes.append("the two columns are two sides, which share no node")
        elif (table.header and not ends) or any("bipartite" in lines[row.line - 1].lower() for row in table.comments):
            table.notes.append("a name in both columns is one node: if they are two sides, give format=bipartite")
    table.note_lookalikes(spelling)
    return edges, [f"{len(edges):,} rows and the columns {table.names[u]} and {table.names[v]}", *table.notes]


def _node(name: str) -> str:
    """What all spellings of a node share. pandas writes 7 as 7.0 in a column with gaps."""
    return f"{float(name):.15g}" if re.fullmatch(r"(?a)\d{1,12}(\.0+|(\.\d+)?[eE]\+0?\d)", name) else plain(name)


def _read_table(path: str, lines: list[str], format: str) -> Table:
    bare = (_ATTRIBUTES.sub("", line) if line.rstrip().endswith("}") else line for line in lines)
    table = split_lines(path, [_TUPLES.sub(r"\1\t\2", line) for line in bare], comments=True)
    _settle_comments(table, format)
    first, header = (0, True) if format == "edgetable" else _find_top(table)
    rows, top = table.rows, table.rows[first].cells
    rows[first + 1 :] = [row for row in rows[first + 1 :] if not header or row.cells != top]  # joined files repeat it
    top += [""] * (max(len(row.cells) for row in rows[first:]) - len(top))
    table.start_at(first, header)
    table.leave_out((), lambda name, labels: not name and all(labels))
    return table


def _settle_comments(table: Table, format: str) -> None:
    """A line such as `#rain,ann` is an edge if the second column has such names too, or if the format says so."""
    width, top, ends = table.usual_width, table.rows[0].line, {name for row in table.rows for name in row.cells[:2]}
    alike = [row for row in table.comments if len(row.cells) == width > 1 and re.match(r"[#%]\w", row.cells[0])]
    are_names = any(name.startswith(("#", "%")) for row in table.rows + alike for name in row.cells[1:2])
    if edges := {row.line: row for row in alike if are_names or (format == "edgetable" and row.line > top)}:
        table.rows = sorted([*table.rows, *edges.values()])
        table.comments = [row for row in table.comments if row.line not in edges]
    elif format != "edgelist" and not all(map(is_count, ends)):
        for line, (name, other, *_) in alike:
            if name[1:] not in ends and (other in ends or line > top):
                advice = "give format=edgelist if it is a comment, or a header and format=edgetable if it is a name"
                raise InputError(f"{table.path}, line {line}: {quoted(name)} can be read in two ways: {advice}")


def _find_top(table: Table) -> tuple[int, bool]:
    """Where the titles end, and whether a header stands there: it names the ends, or has a word above numbers."""
    rows, width, first = table.rows, table.usual_width, 0
    for place, (_, top) in enumerate(rows[:10]):
        below = [row.cells for row in rows[place + 1 :] if row.cells != top]
        is_alone, fits = set(top[:2]).isdisjoint(name for cells in below for name in cells[:2]), len(top) == width
        has_corner = not top[0] and len(top) > 2 and (counts_up(top[1:]) or all(map(is_word, top[1:])))
        if has_corner or (is_alone and _named_ends(dict(enumerate(top)))):
            return place, True
        worded = (i for i, cell in enumerate(top) if below and not (is_entry(cell) or MISSING.fullmatch(cell)))
        above_numbers = {i for i in worded if all(cells[i:] and is_entry(cells[i]) for cells in below)}
        is_title = is_alone and 0 in above_numbers and not any(map(is_entry, top[:2]))
        if fits and (is_title or above_numbers - {0, 1}):
            return place, True
        if is_entry(top[0]) or (fits and not is_alone):
            break
        first = place + 1 if is_title else first
    return first, False


def _named_ends(names: dict[int, str]) -> list[int]:
    """The first source and the first target, or else the first two columns with names such as node1 and node2."""
    named = [column for column, name in names.items() if len(name) <= 30 and _END.fullmatch(name)]
    ends = {next((column for column in named if re.search(role, names[column], re.I)), -1) for role in _ROLES} - {-1}
    return sorted(ends) if len(ends) == 2 else named[:2] if len(named) > 1 else []


def _check_columns(table: Table, is_certain: bool) -> None:
    """Unless a header names the ends, the first two columns are taken only if nothing speaks against them."""
    columns, n = [table.column(column) for column in table.names], len(table.names)
    is_hollow = abs(len(table.rows) - n) <= 1 and all(level(columns[-i][-i]) == 0 for i in range(1, n))
    if min(len(table.rows), n) > 2 and (is_hollow or set().union(*columns) <= {"0", "1"}):
        raise InputError(f"{table.path} looks like an adjacency matrix: save it as an edge list or as Matrix Market")
    if is_certain:
        return
    advice = "if it is an edge list, name two columns source and target in a header"
    if n > 4 or ("" in columns[-1] and (not _named_ends(table.names) or any(map(is_word, columns[-1])))):
        raise InputError(f"{table.path} has rows of more than four entries, or of different lengths: {advice}")
    if n > 2 and _may_hold_nodes(table):
        raise InputError(f"{table.path} may have nodes in its third column: {advice}")
    if not table.header and len(table.rows) > 1:
        _check_first_row(table)


def _may_hold_nodes(table: Table) -> bool:
    """Whether the third column may hold ends, and not weights or kinds of edge."""
    first, second, third = (set(table.column(column)) for column in list(table.names)[:3])
    if any(is_word(name) and not _DATE.match(name) for name in third):  # as in `ann likes bob`
        return not third.isdisjoint(first | second) or (first.isdisjoint(second) and any(map(is_word, second)))
    if not all(map(is_entry, second)):  # as in `1 likes 2`
        return all(map(is_count, first | third)) and len(second) <= len(third)
    # What is left is numbers, where the first column may be a time, a tag or the number of the row.
    if table.header and all(map(is_count, third)):
        is_apart = first.isdisjoint(second) or counts_up(table.column(min(table.names)))
        return is_apart and not _WEIGHT.search(list(table.names.values())[2])
    is_hub = len(first) <= 2 and is_entry(min(first))
    is_apart = len(first) > len(second | third) or (first.isdisjoint(second) and not is_hub)
    shares_half = 2 * len(second & third) >= len(second) > 2
    return is_apart and shares_half


def _pattern(name: str) -> str:
    return _LETTER.sub("a", re.sub(r"\d+", "0", name))


def _check_first_row(table: Table) -> None:
    """It may state sizes, or be a header. An edge has names like the others', as n10 is like n27, or a like b."""
    (line, top), *below = table.rows
    place = f"{table.path}, line {line}: {quoted(' '.join(top))}"
    nodes = {name for row in below for name in row.cells[:2]}
    if top[-1] == str(len(below)) and all(map(is_count, top)) and max(map(int, top[:-1])) >= len(nodes):
        raise InputError(f"{place} may count nodes and edges: remove it, or give format=edgelist if it is an edge")
    own, others = set(map(_pattern, top[:2])), set(map(_pattern, nodes))
    is_pair = re.fullmatch(r"(\D{3,})1,\1[2]", ",".join(top[:2])) and nodes.isdisjoint(top[:2])  # such as gene1,gene2
    is_named = table.separator != " " and all(map(re.fullmatch, _ROLES, map(str.lower, top)))
    is_word_above_numbers = len(below) > 2 and others == {"0"} and is_word(top[0])
    if own.isdisjoint(others) or is_pair or is_named or is_word_above_numbers:
        advice = "give format=edgetable if it is a header, or format=edgelist if it is an edge"
        raise InputError(f"{place} may be a title or a header: {advice}")
