"""Files as R, Python and network programs save them, each through the study that reads it."""

import gzip
from pathlib import Path

import networkx as nx
import pytest

from learnopt.analysis import run
from learnopt.simulate.errors import InputError

INPUTS = Path(__file__).parent / "inputs"

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def optimum(tables):
    """The number of nodes, and the most that one of them covers."""

    def optimum(path, **keys):
        table = tables("optimize", objective=path, budget=1, N=2, trials=1, optimizer="random", **keys)["optimum"]
        return table.n[0], table.reference[0]

    return optimum


@pytest.mark.parametrize(
    ("name", "format", "n", "best"),
    [
        ("r_row_numbers.csv", None, 5, 5),
        ("two_sides.konect", None, 6, 4),
        ("relation_in_middle.sif", None, 5, 4),
        ("tuple_nodes.edgelist", None, 6, 4),
        ("hashtags.csv", None, 6, 4),
        ("numbered_header.csv", "edgetable", 6, 4),
        ("two_spellings.csv", None, 5, 5),
        ("size_line_commented.edges", "edgelist", 4, 4),
        ("pajek.net", None, 3, 3),
    ],
)
def test_networks(optimum, tmp_path, name, format, n, best):
    (packed := tmp_path / f"{name}.gz").write_bytes(gzip.compress((INPUTS / name).read_bytes()))
    assert optimum(INPUTS / name, format=format) == optimum(packed, format=format) == (n, best)


@pytest.mark.parametrize(("write", "name"), [(nx.write_gml, "star.gml"), (nx.write_graphml, "star.graphml.gz")])
def test_gml_and_graphml(optimum, tmp_path, write, name):
    write(nx.star_graph(2), tmp_path / name)
    assert optimum(tmp_path / name) == (3, 3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("numbered_header.csv", "format=edgetable if it is a header"), ("dimacs.col", "DIMACS[^=]*$")],
)
def test_refused_networks(optimum, name, cause):
    with pytest.raises(InputError, match=cause):
        optimum(INPUTS / name)


def test_a_hash_heads_the_numbers_of_the_rows(tmp_path):
    result = run("inspect", file=INPUTS / "hash_header.csv", out=tmp_path)
    assert result.tables["inspect"][["rows", "columns", "rank_R"]].iloc[0].tolist() == [4, 3, 2]
    read = "a matrix of 4 rows and 3 columns; column 1 is taken as the labels of the rows"
    assert f"Read {INPUTS / 'hash_header.csv'}: {read}." in result.notes


def test_a_first_row_that_counts_the_columns_gets_a_note(tmp_path):
    (tmp_path / "A.csv").write_text("0,1,2,3\n5,6,7,9\n8,2,4,1\n")
    assert "first row counts the columns" in " ".join(run("inspect", file=tmp_path / "A.csv", out=tmp_path).notes)


def test_triplets_without_a_banner_get_a_note(tmp_path):
    assert "not as triplets" in " ".join(run("inspect", file=INPUTS / "triplets_no_banner.txt", out=tmp_path).notes)


@pytest.mark.parametrize(
    ("name", "ignore", "gains"),
    [
        ("frozensets.csv", None, {"a": 1, "b": 2, "c": 4}),
        ("r_vectors.csv", None, {"a": 1, "b": 2, "c": 4}),
        ("high_low.csv", None, {"A": 1, "B": 2, "C": 4}),
        ("comma_in_name.csv", "run, no", {"a": 1, "b": 2}),
    ],
)
def test_observations(tables, name, ignore, gains):
    table = tables("solve", file=INPUTS / name, ignore=ignore)["solve"]
    assert dict(zip(table.element, table.estimate, strict=True)) == gains


def test_centre_points_are_named(tables):
    with pytest.raises(InputError, match=r"row 6.*centre points"):
        tables("solve", file=INPUTS / "centre_points.csv")


def test_a_running_time_is_minimised(cli):
    code, printed, _ = cli(f"study=solve file='{INPUTS / 'runtime.csv'}' minimize=true")
    assert code == 0
    assert "Chosen by inversion to minimise, with a budget of 1: a." in printed
    assert "runtime.csv: 4 observations of runtime on 2 elements." in printed
