import io

import networkx as nx
import numpy as np
import pytest
import scipy.io

from learnopt.analysis.readers.networks import graph_coverage, read_coverage
from learnopt.simulate.errors import InputError

PATH_OF_FOUR = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 1, 1, 1], [0, 0, 1, 1]]


@pytest.fixture
def read(tmp_path):
    def read(text, format=None):
        (tmp_path / "net.txt").write_bytes(text.encode())
        names, covers = read_coverage(tmp_path / "net.txt", format)
        return names, covers.toarray().astype(int).tolist()

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n2 10\n10 30\n",
        "\ufeff# a comment\r\n% another\r\n30\t10\r\n\r\n2\t10\r\n10\t2\r\n1\t2\r\n1\t1",
        "1 2\t\n2 10\t\n10 30\t\n",
        "1;2;0,5\n2;10;1,5\n10;30;2\n",
        "My network\nfirst second\n1 2\n2 10\n10 30\n",
        "Id,Source,Target,Type,Label,Weight\n0,1,2,x,,1\n1,2,10,x,,1\n2,10,30,x,,1\n",
        "1 2 {'weight': 4, 'colour': 'red'}\n2 10 {}\n10 30 {'a': 1, 'b': 2}\n",
    ],
)
def test_edge_lists_as_people_write_them(read, text):
    assert read(text) == (("1", "2", "10", "30"), PATH_OF_FOUR)


def test_names_are_kept(read):
    names, _ = read('from,to\n007,7\nNA,Zoë Ito\n"a, b",7\n')
    assert set(names) == {"007", "7", "NA", "Zoë Ito", "a, b"}
    assert read("source target\nsource a\na target\n")[0] == ("a", "source", "target")
    assert read("who,whom,calls\na,b,1\nb,c,2\n")[0] == ("a", "b", "c")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 3\n1 1 1\n2\n1 2\n2\n2 3\n", "format=orlib"),
        ("2 2\n5 7\n1 2\n1 1\n", "format=orlib"),
        ("3 2\n1 2\n2 3\n", "may count nodes and edges"),
        ("0 1 1\n1 0 0\n1 0 0\n", "adjacency matrix"),
        ("person,friend\nann,bob\nbob,cy\ncy,ann\n", "line 1.*title or a header"),
        ("source,target\na,b\nc,\n", "line 3: an edge needs two names"),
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
    names, covers = graph_coverage("abcd", [("a", "b"), ("c", "b"), ("c", "d"), ("d", "c"), ("d", "d")])
    assert (names, covers.dtype, covers.toarray().tolist()) == (tuple("abcd"), bool, PATH_OF_FOUR)


def test_published_files(data):
    for name in "karate.mtx", "dolphins.mtx":
        adjacency = scipy.io.mmread(io.BytesIO((data / name).read_bytes())).toarray()
        assert (read_coverage(data / name)[1].toarray() == (adjacency + np.eye(len(adjacency)) > 0)).all()
    graph = nx.read_edgelist(data / "ca-GrQc.txt")
    names, covers = read_coverage(data / "ca-GrQc.txt")
    assert sorted(names) == sorted(graph)
    assert all(
        {names[j] for j in row} == {name, *graph[name]} for name, row in zip(names, covers.tolil().rows, strict=True)
    )
    assert read_coverage(data / "scp41.txt", "orlib")[1].shape == (1000, 200)
    with pytest.raises(InputError, match="format=orlib"):
        read_coverage(data / "scp41.txt")
