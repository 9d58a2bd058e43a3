import gzip
import io
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io

from learnopt.analysis.readers.networks import neighbourhoods, read_coverage
from learnopt.simulate.errors import InputError

PATH_OF_FOUR = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]]
MARKET = "%%MatrixMarket matrix coordinate pattern general\n"
GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}</graphml>'
KARATE = pd.DataFrame(nx.karate_club_graph().edges(), columns=["V1", "V2"], index=range(1, 79))


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="net.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


@pytest.fixture
def read(saved):
    def read(text, format=None):
        names, covers, _ = read_coverage(saved(text), format)
        return names, covers.toarray().tolist()

    return read


def neighbours(path, format=None):
    names, covers, _ = read_coverage(path, format)
    return {name: {names[item] for item in own} for name, own in zip(names, covers.tolil().rows, strict=True)}


def closed(graph):
    return {str(node): {str(node), *map(str, nx.all_neighbors(graph, node))} for node in graph}


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 10\n10 30\n",
        "\ufeff# a comment\r\n% another\r\n30\t10\r\n\r\n2\t10\r\n10\t2\r\n1\t2\r\n1\t1",
        "1 2\t\n2 10\t\n10 30\t\n",
        "1;2;0,5\n2;10;1,5\n10;30;2\n",
        "My network\nfirst second\n1 2\n2 10\n10 30\n",
        "Id,Source,Target,Type,Label,Weight\n0,1,2,x,,1\n1,2,10,x,,1\n2,10,30,x,,1\n",
        "My network\n1 2\n2 10\n10 30\n",
        "#source target\n1 2\n#1 30\n2 10\n10 30\n",
        "Edges\n1 2 -1\n2 10 1\n10 30 1\n",
        "0,1,weight\n1,2,5\n2,10,5\n10,30,7\n",
        "1,2,{'weight': 4, 'colour': 'red'}\n2,10,{}\n10,30,{}\n",
        "source,target\n1,2,0.5\n2,10,1\nsource,target\n10,30,2\n",
        "start,end,source,source_id,target\n5,6,1,a,2\n5,6,2,b,10\n5,6,10,c,30\n",
        "from,to\n1,2.0\n2,1.0e+01\n10,30\n",
        ",0,1\n0,1,2\n1,2,10\n2,10,30\n",
        '"V1" "V2"\n"1" 1 2\n"2" 2 10\n"4" 10 30\n',
        '"from" "to" "weight"\n"3" 1 2 7\n"2" 2 10 7\n"4" 10 30 7\n',
        "_from,_to\n1,2\n2,10\n10,30\n",
        "1 2 likes\n2 10 knows\n10 30 likes\n",
        "1 2 {'weight': 4, 'colour': 'red'}\n2 10 {}\n10 30 {'a': 1, 'b': 2}\n",
    ],
)
def test_edge_lists_as_people_write_them(read, text):
    assert read(text) == (("1", "2", "10", "30"), PATH_OF_FOUR)


def test_names_are_kept(read):
    names, _ = read('from,to\n007,7\nNA,Zoë Ito\n"a, b",7\n')
    assert set(names) == {"007", "7", "NA", "Zoë Ito", "a, b"}
    assert read("source a\nsource target\na target\n")[0] == ("a", "source", "target")
    assert read("who,whom,calls\na,b,1\nb,c,2\n")[0] == ("a", "b", "c")
    assert read("source,target\nAnn Lee,bob\nAnn\N{NO-BREAK SPACE}Lee,cy\n")[0] == ("Ann Lee", "bob", "cy")
    assert read("source,target\n#rain,#sun\n#sun,%x\n")[0] == ("#rain", "#sun", "%x")
    assert read("source,target\nann,bob\n#ann,cy\n# ann,dee\nbob,cy\n")[0] == ("ann", "bob", "cy")


@pytest.mark.parametrize("text", ["a b\nc d\ne f\n", "n10,n11\nn12,n13\nn14,n15\n", "1 2\n3 4\n5 6\n"])
def test_a_first_edge_that_meets_no_other_is_kept(read, text):
    assert len(read(text)[0]) == 6


@pytest.mark.parametrize("top", ["user film\n", "# a bipartite graph\n"])
def test_columns_that_may_be_two_sides_are_noted(saved, top):
    assert "format=bipartite" in read_coverage(saved(top + "1 1\n1 2\n2 1\n"))[2][-1]


@pytest.mark.parametrize(
    ("text", "note"),
    [("0,1\n1,2\n2,3\n", "format=edgetable"), ("1 2 1\n2 3 1\n3 4 2\n", "first column counts the rows")],
)
def test_numbers_that_may_be_a_header_or_labels_are_noted(saved, text, note):
    assert note in read_coverage(saved(text))[2][1]


@pytest.mark.parametrize("weights", [(1, 1, 1), (1, -1, 1), (2, 0.5, 3), (4, 2, 3), ("2020-01-02T10:00",) * 3])
def test_a_weighted_star(read, weights):
    assert read("".join(f"1 {leaf} {weight}\n" for leaf, weight in enumerate(weights, 2)))[1][0] == [1, 1, 1, 1]


def test_the_extension_edgelist_denies_a_header_but_not_names_with_spaces(saved):
    assert read_coverage(saved("ann bob\ncy dee\n", "net.edgelist"))[0] == ("ann", "bob", "cy", "dee")
    nx.write_weighted_edgelist(nx.davis_southern_women_graph(), path := saved("", "net.edgelist"))
    with pytest.raises(InputError, match="after its second column"):
        read_coverage(path)


def test_igraphs_lgl_is_not_taken_for_edges(saved):
    with pytest.raises(InputError, match="lgl is not read"):
        read_coverage(saved("# 1\n2 0.5\n3 0.5\n# 2\n3 1.5\n", "net.lgl"))


def test_what_was_read_is_told(saved):
    *_, notes = read_coverage(saved("# by hand\nFriends\n,from,to\n0,ann,bob\n1,Ann,bob\n"))
    assert notes == [
        "3 nodes, from 2 rows and the columns from and to",
        "all above row 3 is taken as a title: 'Friends'",
        "comments are left out: 1, first in row 1",
        "column 1 is taken as the labels of the rows",
        "'Ann' and 'ann' look alike, but are taken as different names",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 3\n1 1 1\n2\n1 2\n2\n2 3\n", "format=orlib"),
        ("2 2\n5 7\n1 2\n1 1\n", "format=orlib"),
        ("3 2\n1 2\n2 3\n", "may count nodes and edges"),
        ("0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("person,friend\nann,bob\nbob,cy\ncy,ann\n", "row 1.*format=edgetable"),
        ("source,target\na,b\nc,\n", "row 3, column 2.*an edge needs two"),
        ("5 2\n1 2\n2 3\n", "may count nodes and edges"),
        ("5 5 2\n1 2 1\n2 3 1\n", "may count nodes and edges"),
        ("u v\nann bob\nbob cy\neve fay\n", "format=edgetable"),
        ("0,1\nann,bob\nbob,cy\n", "format=edgetable"),
        ("source,target\n#rain,ann\nbob,ann\n", "row 2.*a comment or a row"),
        ("source,target\nann,target\nann,bob\n", "format=edgetable"),
        ("gene1,gene2\ngene17,gene23\ngene17,gene5\n", "format=edgetable"),
        ("1 -> 2\n2 -> 3\n", "after its second column"),
        ("e 1 2\ne 1 3\ne 2 4\ne 3 4\n", "after its second column"),
        ("1: 2\n2: 3\n3: 1\n", "part of a name"),
        ("id,year,winner,loser\n1,1990,ann,bob\n2,1991,bob,cy\n", "after its second column"),
        ("V1\tV2\n1\t1\t2\n2\t2\t3\n3\t3\t4\n", "after its second column"),
        ("from,to\n1,2\n3,NA\n", "row 3.*'NA' is no node"),
        ("My network\nMy edges\n1 2\n2 3\n3 4\n", "remove a title"),
        ("hub links ant\nhub links bee\n", "after its second column"),
        ("1 pp 2\n1 pp 3\n", "after its second column"),
        ("Ann Lee E1\nBob Ray E1\nBob Ray E2\n", "after its second column"),
        ("time,who,whom\n100,1,2\n120,2,3\n", "after its second column"),
        (KARATE.to_csv(header=False), "after its second column"),
        (KARATE.to_csv(index_label="X"), "after its second column"),
        ("Ann Lee bob {}\nbob Ann Lee {}\n", "more than two names"),
        ("(1, 2)\n(2, 3)\n(3, 1)\n", "part of a name"),
        ("source,target\n", "no data"),
        (",V1\n1,4\n2,5\n", "row 1"),
        (",V1,V2\n-,-,-\n1,4,5\n2,5,6\n", "row 2.*an edge needs two"),
        ("1-2\n2-3\n", "one column"),
        ("1 2\t1\n2 3\t1\n", "several numbers"),
        ("%%MatrixMarket matrix coordinate pattern general\n2 3 1\n1 2\n", "square"),
        ("%%MatrixMarket matrix coordinate pattern general\n1000000000 1000000000 1\n1 2\n", "limit"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_the_format_settles_a_doubt(read):
    assert read("2 2\n5 7\n1 2\n1 1\n", "orlib") == (("1", "2"), [[0, 1], [1, 0]])
    assert read("2 2\n5 7\n1 2\n1 1\n", "edgelist")[0] == ("1", "2", "5", "7")
    assert read('Likes\nwho,whom\n"#rain",ann\nbob,ann\n', "edgetable")[0] == ("#rain", "ann", "bob")
    assert read("who,whom\n# rain,ann\nbob,ann\n", "edgelist")[0] == ("ann", "bob", "who", "whom")
    assert read("1 pp 2 3\n4\n", "sif") == (tuple("1234"), [[1, 1, 1, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 0, 0, 1]])
    assert read("user,film\n1,1\n2,1\n", "bipartite")[0] == ("left 1", "left 2", "right 1")
    assert read("% bip\n1 3\n2 3\n")[0] == ("1", "2", "3")
    assert read(MARKET + "3 3 1\n1 2\n", "edgelist")[0] == ("1", "2", "3")


@pytest.mark.parametrize(
    "text",
    [
        "p sp 3 2\na 1 2 5\na 2 3 7\n",
        "1 2 3 4\n2 3\n3 4 5\n",
        "2 3\n1 1 1\n2\n1 2\n2\n2 3\n",
        *(
            nx.to_pandas_adjacency(graph, dtype=int).rename(index=names, columns=names).to_csv(**layout)
            for graph in (nx.path_graph(3), nx.cycle_graph(4), nx.karate_club_graph())
            for names in (str, "node {}".format)
            for layout in ({}, {"index_label": "name"}, {"header": False}, {"index": False, "header": False})
        ),
    ],
    ids=lambda text: text[:20],
)
def test_no_advice_leads_to_a_misreading(read, text):
    with pytest.raises(InputError) as refusal:
        read(text)
    assert set(re.findall(r"format=(\w+)", str(refusal.value))) <= {"orlib"}


@pytest.mark.parametrize("write", [nx.write_gml, nx.write_graphml, nx.write_pajek])
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_graphs_as_networkx_writes_them(saved, write, kind):
    graph = kind([("Zoë Ito", "007"), ("007", "7"), ("007", "7"), ("NA", "7")])
    graph.add_node("alone")
    write(graph, file := io.BytesIO())
    assert neighbours(saved(file.getvalue())) == closed(graph)
    assert neighbours(saved(gzip.compress(file.getvalue()), "net.GZ")) == closed(graph)


@pytest.mark.parametrize(
    "text",
    [
        "*Vertices 4\n*Edges\n1 2\n2 3\n3 4\n",
        "% a comment\n*Network x\n*vertices 4 2\n1 a\n2 b\n\n3 c\n4 d\n*Arcs\n1 2 1\n*Edges :2 'kin'\n2 3\n3 4\n",
        'Creator "me"\ngraph\n[\n'
        + "".join(f'node [ id {i} label "same" ]\n' for i in range(4))
        + "".join(f"edge [ source {i} target {i + 1} ]\n" for i in (0, 1, 2, 2))
        + "]",
    ],
)
def test_graphs_as_other_programs_write_them(read, text):
    assert read(text)[1] == PATH_OF_FOUR


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "pairs in"),
        ("*Vertices 2\n1 a\n2 a\n*Edges\n1 2\n", "lists 2 nodes, but its graph has 1"),
        ("*Vertices 2\n*Edges\n1 3\n", "lists 2 nodes, but its graph has 3"),
        ("*Vertices 1000000000\n*Edges\n1 2\n", "limit"),
        ("graph [ node [ id 0 ]", "damaged"),
        ("graph [ " + "a [ " * 10_000, "damaged"),
        ("graph [\n" + "node [ id 0 ]\n" * 20_000, "limit"),
        (GRAPHML.format('<graph><node id="a"/></graph><graph><node id="b"/></graph>'), "several graphs"),
        ('<!DOCTYPE g [<!ENTITY a "b">]>\n' + GRAPHML.format("<graph/>"), "entities"),
    ],
    ids=lambda text: text[:20],
)
def test_broken_graphs(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 2 1 1 1 2", "ends too soon"),
        ("1 2 1 1 1 3", "from 1 to 2"),
        ("1 1 1 1 1 1", "after"),
        ("1000000000 2", "limit"),
    ],
)
def test_broken_set_cover_files(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, "orlib")


def test_a_graph_covers_closed_neighbourhoods():
    covers = neighbourhoods(tuple("abcd"), [("a", "b"), ("c", "b"), ("c", "d"), ("d", "c"), ("d", "d")])
    assert covers.toarray().tolist() == PATH_OF_FOUR


def test_published_files(data):
    for name in "karate.mtx", "dolphins.mtx":
        adjacency = scipy.io.mmread(io.BytesIO((data / name).read_bytes())).toarray()
        assert (read_coverage(data / name)[1].toarray() == (adjacency + np.eye(len(adjacency)) > 0)).all()
    assert neighbours(data / "ca-GrQc.txt") == closed(nx.read_edgelist(data / "ca-GrQc.txt"))
    assert read_coverage(data / "scp41.txt", "orlib")[2] == ["a set cover of 200 rows by 1,000 columns"]
    with pytest.raises(InputError, match="format=orlib"):
        read_coverage(data / "scp41.txt")
