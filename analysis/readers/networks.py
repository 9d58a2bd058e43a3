"""A network or a set cover, from any of the formats that objective= reads."""

import re
from itertools import islice

from ...simulate import limits
from ...simulate.errors import InputError
from .cells import is_count, natural, number, plain, quoted
from .common import choose_format, damage_reported, read_lines, words_by_line
from .counts import read_set_cover
from .edges import read_edges
from .market import is_market, read_market

GRAPH_FORMATS = ("gml", "graphml", "pajek", "sif", "mtx")  # these can list nodes without edges
FORMATS = ("edgelist", "edgetable", "bipartite", *GRAPH_FORMATS, "orlib")
# Extensions such as .net and .xml have other uses too, so these formats are also known by a line near their top.
SIGNATURES = {"gml": r"graph\s*\[", "graphml": r"(<.*)?<graphml", "pajek": r"\*vertices\s"}

Covers = dict[str, set[int]]  # the items that each element covers
Graph = tuple[list[str], list[tuple[str, str]]]


def read_coverage(path: str, format: str | None = None) -> tuple[Covers, list[str]]:
    """What each element covers, and notes on what was read."""
    format, lines = choose_format(path, format, FORMATS), read_lines(path)
    if format == "orlib":
        covers, rows = read_set_cover(path, lines)
        return covers, [f"a set cover of {rows:,} rows by {len(covers):,} columns"]
    if (format := _stated_format(path, lines, format)) in GRAPH_FORMATS:
        nodes, edges = _read_graph(path, lines, format)
        notes = [f"{len(edges):,} edges in the format {format}"]
    else:
        edges, notes = read_edges(path, lines, format)
        nodes = list({name for edge in edges for name in edge})
    if not nodes:
        raise InputError(f"{path} has no nodes")
    limits.require_at_most(f"the number of nodes in {path}", len(nodes), limits.COLUMNS)
    # Sorted, numbers by value, so that the order of the lines changes no trial.
    return neighbourhoods(sorted(nodes, key=natural), edges), [f"{len(nodes):,} nodes, from {notes[0]}", *notes[1:]]


def neighbourhoods(nodes: list[str], edges: list[tuple[str, str]]) -> Covers:
    """A node covers itself and its neighbours. Directions and loops change nothing."""
    index = {name: place for place, name in enumerate(nodes)}
    covers = {name: {place} for name, place in index.items()}
    for u, v in edges:
        covers[u].add(index[v])
        covers[v].add(index[u])
    return covers


def _stated_format(path: str, lines: list[str], format: str) -> str:
    top = "\n".join(" ".join(words)[:1000] for _, words in islice(words_by_line(lines), 50))
    if re.search(r"(?m)^p (edge|col|sp|max) \d+ \d+$", top):
        raise InputError(f"{path} is in the format DIMACS, which cannot be read: save it with two names on each line")
    # Some edge lists borrow the banner of Matrix Market, but have no line of sizes.
    if is_market(lines) and format != "bipartite" and (format != "edgelist" or re.match(r"(?m)(\d+) \1 \d+$", top)):
        return "mtx"
    format = next((name for name, line in SIGNATURES.items() if re.search(f"(?im)^{line}", top)), format)
    if format in FORMATS:
        return format
    try:
        read_set_cover(path, lines)
    except InputError:
        return format
    are_edges = {len(words) for _, words in words_by_line(lines)} in ({2}, {3}, {4})
    advice = ", or format=edgelist if each line is an edge" if are_edges else ""
    raise InputError(f"{path} can be read as a set cover: give format=orlib if it is one{advice}")


def _read_graph(path: str, lines: list[str], format: str) -> Graph:
    if format == "mtx":
        N, n, _, entries = read_market(path, lines, _is_edge)
        if n != N:
            raise InputError(f"{path} is {N} × {n}, but a network's matrix is square")
        return list(map(str, range(1, n + 1))), [(str(i), str(j)) for _, i, j, value in entries if value]
    if format == "sif":  # a node, a relation, and any number of neighbours
        separator = "\t" if any("\t" in line.strip() for line in lines) else None
        rows = [list(filter(None, map(plain, line.split(separator)))) for line in lines if line.strip()]
        if short := [" ".join(row) for row in rows if len(row) == 2]:
            raise InputError(f"{path}: {quoted(short[0])} needs a relation between its nodes, or format=edgelist")
        edges = [(row[0], other) for row in rows for other in row[2:]]
        return list({row[0] for row in rows} | {other for _, other in edges}), edges
    return _through_networkx(path, lines, format)


def _is_edge(weight: str) -> bool:
    if (value := number(weight)) is None:
        raise InputError(f"{quoted(weight)} is not a number")
    return value != 0


def _through_networkx(path: str, lines: list[str], format: str) -> Graph:
    """Nodes go by their labels or names if these tell them apart, and else by their ids."""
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
            return list(names.values()), [(names[u], names[v]) for u, v in graph.edges()]
    causes = "a name is repeated, an edge ends at a node that is not listed, or there are several graphs"
    raise InputError(f"{path} lists {n:,} nodes, but its graph has {len(graph):,}: {causes}")


def _plain_pajek(path: str, lines: list[str]) -> tuple[int, str]:
    """The number of vertices, and the file as networkx expects it: a line for each vertex, and one list of edges."""
    n, section, sections = 0, "", {"*network": list[str](), "*vertices": [], "*edges": []}
    for line, (first, *rest) in words_by_line(lines):
        section = first.lower().replace("*arcs", "*edges") if first.startswith("*") else section
        if first.lower() == "*vertices" and not n and rest and is_count(rest[0]):
            n = int(rest[0])
        elif section not in sections or first.lower() == "*vertices" or not (rest or first.startswith("*")):
            raise InputError(f"{path}, line {line}: Pajek is read as one *Vertices, then pairs in *Edges and *Arcs")
        elif not first.startswith("*"):
            sections[section].append(" ".join([first, *rest]))
    vertices = sections["*vertices"] or [f"{i} {i}" for i in range(1, min(n, limits.COLUMNS) + 1)]
    return n, "\n".join([f"*vertices {len(vertices)}", *vertices, "*edges", *sections["*edges"]])
