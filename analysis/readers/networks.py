"""A network or a set cover, as a matrix of what each element covers."""

from __future__ import annotations

import re
from itertools import islice
from typing import Any

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.libraries import sparse
from .cells import natural, number, plain, quoted
from .common import damage_reported, format_or_extension, incidence, numbers_to, read_lines, words_by_line
from .counts import read_set_cover
from .edges import read_edges
from .market import is_market, read_market

FORMATS = ("edgelist", "edgetable", "bipartite", "gml", "graphml", "pajek", "sif", "mtx", "orlib")
UNREAD = ("adjlist", "dot", "gdf", "gexf", "json", "lgl", "xlsx")
SIGNATURES = {"gml": r"graph\s*\[", "graphml": r"(<.*)?<graphml", "pajek": r"\*vertices\s"}

Graph = tuple[set[str], list[tuple[str, str]]]


def read_coverage(path: str, format: str | None = None) -> tuple[tuple[str, ...], sparse.csr_array, list[str]]:
    """Return the elements, the elements × items matrix, and notes on what was read."""
    if (stated := format_or_extension(path, format, FORMATS)) in UNREAD:
        raise InputError(f"{path}: .{stated} is not read: save the network as GraphML, or its edges as CSV")
    lines = read_lines(path)
    if stated == "orlib":
        n, N = (covers := read_set_cover(path, lines)).shape
        return numbers_to(n), covers, [f"a set cover of {N:,} rows by {n:,} columns"]
    if (found := _format_by_content(path, lines, stated)) in ("mtx", "sif", *SIGNATURES):
        nodes, edges = _read_graph(path, lines, found)
        notes = [f"{len(edges):,} edges in the format {found}"]
    else:
        edges, notes = read_edges(path, lines, stated if format else None)
        nodes = {name for edge in edges for name in edge}
    if not nodes:
        raise InputError(f"{path} has no nodes")
    limits.require_at_most(f"the number of nodes in {path}", len(nodes), limits.COLUMNS)
    names = tuple(sorted(nodes, key=natural))  # so that the order of the lines changes no trial
    return names, neighbourhoods(names, edges), [f"{len(nodes):,} nodes, from {notes[0]}", *notes[1:]]


def graph_coverage(graph: Any) -> tuple[tuple[str, ...], sparse.csr_array]:
    """Return the nodes of a networkx graph, sorted as those of a file are, and what each covers."""
    names = tuple(sorted(set(map(str, graph)), key=natural))
    if not 0 < len(names) == len(graph):
        raise InputError("a graph needs nodes, and no two of them may print alike, as 1 and '1' do")
    limits.require_at_most("the number of nodes", len(names), limits.COLUMNS)
    return names, neighbourhoods(names, [(str(u), str(v)) for u, v in graph.edges()])


def neighbourhoods(nodes: tuple[str, ...], edges: list[tuple[str, str]]) -> sparse.csr_array:
    """Return the matrix in which each node covers itself and its neighbours."""
    n, index = len(nodes), {name: place for place, name in enumerate(nodes)}
    arcs = incidence([(index[u], index[v]) for u, v in edges], (n, n))
    return arcs + arcs.T + sparse.eye_array(n, dtype=bool)


def _format_by_content(path: str, lines: list[str], format: str) -> str:
    top = "\n".join(" ".join(words)[:1000] for _, words in islice(words_by_line(lines), 50))
    if re.search(r"(?m)^p (edge|col|sp|max) \d+ \d+$", top):
        raise InputError(f"{path}: DIMACS is not read: save two names on each line")
    # Some edge lists borrow Matrix Market's banner, but have no line of sizes.
    if is_market(lines) and format != "bipartite" and (format != "edgelist" or re.match(r"(?m)(\d+) \1 \d+$", top)):
        return "mtx"
    format = next((name for name, line in SIGNATURES.items() if re.search(f"(?im)^{line}", top)), format)
    if format in FORMATS:
        return format
    try:
        read_set_cover(path, lines)
    except InputError:
        return format
    raise InputError(f"{path} reads as a set cover: give format=orlib, or if it lists edges a header `source target`")


def _read_graph(path: str, lines: list[str], format: str) -> Graph:
    if format == "mtx":
        N, n, _, entries = read_market(path, lines, _is_edge)
        if n != N:
            raise InputError(f"{path} is {N} × {n}, but a network's matrix is square")
        return set(numbers_to(n)), [(str(i), str(j)) for _, i, j, value in entries if value]
    if format == "sif":  # a node, a relation, and neighbours
        separator = "\t" if any("\t" in line.strip() for line in lines) else None
        rows = [list(filter(None, map(plain, line.split(separator)))) for line in lines if line.strip()]
        if short := [" ".join(row) for row in rows if len(row) == 2]:
            raise InputError(f"{path}: {quoted(short[0])} needs a relation between its nodes, or format=edgelist")
        edges = [(row[0], other) for row in rows for other in row[2:]]
        return {row[0] for row in rows}.union(*edges), edges
    return _through_networkx(path, lines, format)


def _is_edge(weight: str) -> bool:
    if (value := number(weight)) is None:
        raise InputError(f"{quoted(weight)} is not a number")
    return value != 0


def _through_networkx(path: str, lines: list[str], format: str) -> Graph:
    """Read a graph, and call its nodes by their labels, names or ids: the first that tell them apart."""
    import networkx

    text = "".join(filter(str.strip, lines)).strip()
    n = len(re.findall(r"\bnode\s*\[" if format == "gml" else r"<node\s", text))
    if format == "pajek":
        n, text = _plain_pajek(path, lines)
    limits.require_at_most(f"the number of nodes in {path}", n, limits.COLUMNS)
    if "<!ENTITY" in text:
        raise InputError(f"{path} defines XML entities, which may expand past any limit")
    with damage_reported(path, f"in the format {format}"):
        if format == "gml":  # other programs repeat edges without saying so
            graph = networkx.parse_gml(re.sub(r"(?m)^[ \t]*graph\s*\[", "graph [ multigraph 1 ", text), label=None)
        else:
            graph = networkx.parse_pajek(text) if format == "pajek" else networkx.parse_graphml(text)
    choices = [dict(graph.nodes(data=key, default="")) for key in ("label", "name")] + [{v: v for v in graph}]
    for names in ({node: str(name) for node, name in choice.items()} for choice in choices):
        if len(set(names.values()) - {""}) == len(graph) == n:
            return set(names.values()), [(names[u], names[v]) for u, v in graph.edges()]
    causes = "a name is repeated or not listed, or there are several graphs"
    raise InputError(f"{path} lists {n:,} nodes, but its graph has {len(graph):,}: {causes}")


def _plain_pajek(path: str, lines: list[str]) -> tuple[int, str]:
    """Return the number of vertices, and the file as networkx needs it: a line for each, and one list of edges."""
    text = "".join(" ".join(words) + "\n" for _, words in words_by_line(lines))
    top, *lists = re.split(r"(?im)^\*(?:edges|arcs)\b.*\n", text)
    listed = re.fullmatch(r"(?i)(\*network.*\n)?\*vertices (?P<n>\d{1,18})\b.*\n(?P<lines>(\d.*\n)*)", top)
    if not listed or not all(re.match(r"[^*]\S* ", edge) for edge in "".join(lists).splitlines()):
        raise InputError(f"{path}: Pajek is read as one *Vertices, then pairs in *Edges and *Arcs")
    n = int(listed["n"])
    vertices = listed["lines"].splitlines() or [f"{i} {i}" for i in range(1, min(n, limits.COLUMNS) + 1)]
    return n, "\n".join([f"*vertices {len(vertices)}", *vertices, "*edges", *lists])
