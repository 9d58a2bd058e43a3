"""Networks and set-cover files, as a boolean matrix of the items that each element covers.

A node covers itself and its neighbours; directions, weights and loops are ignored. The elements of a set-cover file
are its columns, which cover its rows; costs are ignored.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from ...simulate import limits
from ...simulate.errors import InputError
from .market import is_market, read_market
from .numerals import is_count, natural, number, quoted
from .tables import Row, split_lines
from .text import Counts, choose_format, read_lines

FORMATS = ("edgelist", "mtx", "orlib")
Coverage = tuple[tuple[str, ...], csr_array]

_END = re.compile(r"(source|target|from|to|src|dst|dest|destination|start|end|node|vertex|id|[\W_]|[12ab]$)+", re.I)
_ATTRIBUTES = re.compile(r"\s\{.*\}\s*$")  # networkx writes a dictionary after each edge


def read_coverage(path: str | Path, format: str | None = None) -> Coverage:
    """The elements' names as the file has them, and the elements × items matrix of what each covers."""
    format = choose_format(path, format, FORMATS)
    lines = read_lines(path)
    if format == "orlib":
        return _set_cover(path, lines)
    if format == "mtx" or is_market(lines):
        return _market_network(path, lines)
    return _edge_list(path, lines, certain=format == "edgelist")


def graph_coverage(names: Iterable[str], edges: Iterable[tuple[str, str]]) -> Coverage:
    """The same for a graph, from its nodes and its edges as pairs of their names."""
    names = tuple(names)
    index = {name: place for place, name in enumerate(names)}
    return names, _neighbourhoods(len(names), [(index[u], index[v]) for u, v in edges])


def _neighbourhoods(n: int, edges: list[tuple[int, int]]) -> csr_array:
    return _incidence((n, n), [*edges, *((v, u) for u, v in edges), *((u, u) for u in range(n))])


def _incidence(shape: tuple[int, int], pairs: Sequence[tuple[int, int]]) -> csr_array:
    elements, items = np.array(pairs, np.int32).reshape(-1, 2).T
    return csr_array((np.ones(len(pairs), bool), (elements, items)), shape=shape)


def _numbered(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, n + 1)))


def _market_network(path: str | Path, lines: list[str]) -> Coverage:
    (N, n), _, entries = read_market(path, lines, _is_edge)
    if n != N or n == 0:
        raise InputError(f"{path} is {N} × {n}, but a network's matrix is square and not empty")
    return _numbered(n), _neighbourhoods(n, [(entry.row, entry.column) for entry in entries if entry.value])


def _is_edge(weight: str) -> bool:
    if (value := number(weight)) is None:
        raise InputError(f"{quoted(weight)} is not a number")
    return value != 0


def _set_cover(path: str | Path, lines: list[str]) -> Coverage:
    counts = Counts(path, lines)
    items, n = counts.take(2, "the numbers of rows and columns", least=1)
    limits.require_at_most(f"the number of rows in {path}", items, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    counts.skip(n, "the costs")
    pairs = []
    for item in range(items):
        (size,) = counts.take(1, f"the count of row {item + 1}", most=n)
        pairs += [(column - 1, item) for column in counts.take(size, f"the columns of row {item + 1}", 1, n)]
    counts.finish()
    return _numbered(n), _incidence((n, items), pairs)


def _edge_list(path: str | Path, lines: list[str], certain: bool) -> Coverage:
    table = split_lines(path, [_ATTRIBUTES.sub("\n", line) if "{" in line else line for line in lines], comments=True)
    start, ends = _header(table.rows)
    rows = table.rows[start:]
    if not rows:
        raise InputError(f"{path} has no edges")
    if not certain and not ends:
        _refuse_lookalikes(path, lines, rows)
    first, second = ends or (0, 1)
    for line, cells in rows:
        if len(cells) <= second or not cells[first] or not cells[second] or "\n" in cells[first] + cells[second]:
            raise InputError(f"{path}, line {line}: an edge needs two names, not {quoted(' '.join(cells))}")
    edges = [(cells[first], cells[second]) for _, cells in rows]
    names = {name for edge in edges for name in edge}
    limits.require_at_most(f"the number of nodes in {path}", len(names), limits.COLUMNS)
    # Sorted, numbers by value, so that the order of the lines changes no trial.
    return graph_coverage(sorted(names, key=natural), edges)


def _header(rows: list[Row]) -> tuple[int, tuple[int, int] | None]:
    """Where the edges start, and the columns of their ends if a header such as `source,target` names them."""
    for place, (_, cells) in enumerate(rows[:10]):
        named = [column for column, cell in enumerate(cells) if _names_an_end(cell)]
        if len(named) >= 2 and not any(set(cells) & set(row.cells[:2]) for row in rows[place + 1 :]):
            return place + 1, (named[0], named[1])
        if len(cells) == 3 and number(cells[2]) is None and _are_weighted(rows[place + 1 :]):
            return place + 1, (0, 1)
        if is_count(cells[0]):
            # Words above edges that are all numbers are a title or a header.
            numbered = all(is_count(cell) for row in rows[place:] for cell in row.cells[:2])
            worded = not any(is_count(cell) for row in rows[:place] if len(row.cells) == 2 for cell in row.cells)
            return (place if numbered and worded else 0), None
    return 0, None


def _are_weighted(rows: list[Row]) -> bool:
    return len(rows) > 1 and all(len(cells) == 3 and number(cells[2]) is not None for _, cells in rows)


def _names_an_end(cell: str) -> bool:
    return len(cell) <= 30 and cell.lower() not in ("id", "a", "b", "1", "2") and bool(_END.fullmatch(cell))


def _may_be_a_title(rows: list[Row]) -> bool:
    """Whether the first line is one word, or has words above numbers, or is the only edge that meets no other."""
    top = rows[0].cells[:2]
    if len(rows) < 4 or all(len(name) < 3 or is_count(name) for name in top):
        return False
    mentions = Counter(name for row in rows for name in row.cells[:2])
    alone = [row for row in rows if all(mentions[name] == 1 for name in row.cells[:2])]
    return len(top) == 1 or alone == rows[:1] or all(is_count(name) for row in rows[1:] for name in row.cells[:2])


def _refuse_lookalikes(path: str | Path, lines: list[str], rows: list[Row]) -> None:
    """Other formats are lines of numbers too, and their first two columns would pass for edges."""
    advice = "give format=orlib for a set-cover file, or format=edgelist to take each line's first two names as an edge"
    width = len(rows[0].cells)
    if _may_be_a_title(rows):
        top = f"{path}, line {rows[0].line}: {quoted(' '.join(rows[0].cells))}"
        raise InputError(f"{top} may be a title or a header: start it with #, or give format=edgelist if it is an edge")
    for line, cells in rows:
        if len(cells) > 4 or len(cells) != width:
            expected = f"line {rows[0].line} has {width}" if len(cells) != width else "an edge has 2 to 4"
            raise InputError(f"{path}, line {line} has {len(cells)} entries, but {expected}: {advice}")
        if " " in cells[0] and all(map(is_count, cells[0].split())):
            raise InputError(f"{path}, line {line}: {quoted(cells[0])} is several numbers: use one separator")
    nodes = {name for row in rows[1:] for name in row.cells[:2]}
    if width == 2 and rows[0].cells == [str(len(nodes)), str(len(rows) - 1)]:
        raise InputError(f"{path}, line {rows[0].line} may count nodes and edges: remove it, or give format=edgelist")
    if width == len(rows) > 2 and {cell for row in rows for cell in row.cells} <= {"0", "1"}:
        raise InputError(f"{path} looks like an adjacency matrix: save it as an edge list or as Matrix Market")
    try:
        _set_cover(path, lines)
    except InputError:
        return
    raise InputError(f"{path} can be read in two ways: {advice}")
