"""Objects from Python in place of files. Each must give what the same content gives as a file."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from learnopt.analysis import run
from learnopt.analysis.config.objectives import load_objective
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.readers.matrices import read_matrix
from learnopt.analysis.readers.observations import read_observations
from learnopt.simulate.errors import InputError

pytestmark = pytest.mark.usefixtures("undrawn")

STAIRS = {"kind": "additive", "weights": [Fraction(i) for i in range(1, 9)]}


def objectives(value):
    return [load_objective(name) for name in make_settings({"study": "optimize", "objective": value})["objective"]]


def as_file(value):
    return make_settings({"study": "inspect", "file": value})["file"]


@pytest.mark.parametrize(
    ("value", "name"),
    [
        *((kind(range(1, 9)), "staircase") for kind in (list, tuple, np.array, pd.Series, np.float32)),
        (range(1, 9), "staircase"),
        (STAIRS, "staircase"),
        ({"kind": "concave", "law": "exponential", "cap": 10}, "capped"),
        (nx.karate_club_graph(), "karate"),
        (nx.MultiDiGraph(list(nx.karate_club_graph().edges)[::-1]), "karate"),
    ],
)
def test_an_objective_is_its_content(value, name):
    assert objectives(value) == objectives(name)


def test_floats_arrive_to_the_last_bit():
    weights = np.random.default_rng(0).random(50) * 1e-7
    assert objectives(weights)[0].weights.tolist() == weights.tolist()


def test_a_list_of_objectives_is_a_sweep(tables):
    team = {"kind": "coverage", "covers": {"a": {1, 2}, "b": [2], 3: (5,)}, "weights": {5: 0.5}}
    sweep = ["staircase", [1, 2, 4], np.array([8, 1, 2]), nx.star_graph(3), team]
    table = tables("optimize", objective=sweep, k=2, budget=2, N=2, trials=2, optimizer="random")["optimum"]
    assert table.reference.tolist() == [15, 6, 10, 4, 2.5]
    assert table.objective.is_unique


def test_the_written_config_has_the_weights_but_no_graph(cli, tmp_path):
    keys = {"k": 1, "N": 2, "trials": 2, "optimizer": "random", "jobs": 1}
    run("optimize", objective={"kind": "additive", "weights": [0.1, "c"]}, c=[1, 3], out="a", **keys)
    assert cli("--config-name a/config.yaml out=b")[0] == 0
    first, second = (pd.read_csv(tmp_path / name / "tables" / "optimum.csv") for name in "ab")
    assert first.equals(second)
    assert first.reference.tolist() == [1, 3]
    run("optimize", objective=nx.path_graph(3), out="a", **keys)
    assert "given from Python" in cli("--config-name a/config.yaml")[2]


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([1, np.nan], "entry 2 of weights"),
        ([1, -1], "entry 2 of weights"),
        (np.eye(2), "entry 1 of weights"),
        (pd.DataFrame([[5, 7, 9]]), "one column"),
        ({"kind": "additive", "weights": pd.DataFrame([[5, 7, 9]])}, "one column"),
        (np.ma.masked_equal([1, 9], 9), "masked"),
        ({"kind": "coverage", "covers": {1: [1], "1": [2]}}, "print alike"),
        ({"kind": "coverage", "covers": {"a": [1], "b": None}}, "each element a list"),
        ({"a": 1}, "needs a kind"),
        (nx.Graph([(1, "1")]), "print alike"),
        (nx.Graph(), "needs nodes"),
    ],
)
def test_bad_objectives_are_refused(value, cause):
    with pytest.raises(InputError, match=cause):
        objectives(value)


def test_a_dataframe_is_solved_as_its_file_is(tables, root):
    path = root / "examples" / "observations.csv"
    assert tables("solve", file=pd.read_csv(path))["solve"].equals(tables("solve", file=path)["solve"])


@pytest.mark.parametrize(
    ("frame", "names"),
    [
        (pd.DataFrame([[1, 0, 1.234], [1, 1, 5.678]]), ("0", "1")),
        (pd.DataFrame({"a": True, "b": [False, True], "y": [1.234, 5.678]}, index=[7, 3]), ("a", "b")),
        (pd.DataFrame({"set": [{"a b"}, ("c, d", "a b")], "y": [1.234, 5.678]}), ("a b", "c, d")),
        (pd.DataFrame({"set": [np.array([2]), [2, 10]], "y": [1.234, 5.678]}), ("2", "10")),
    ],
)
def test_the_layouts_of_a_dataframe(frame, names):
    data = read_observations(as_file(frame))
    assert (data.names, data.A.toarray().tolist(), data.b.tolist()) == (names, [[1, 0], [1, 1]], [1.234, 5.678])


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (pd.DataFrame({"a": [1, 0], "y": [1, None]}), "row 2.*missing"),
        (pd.DataFrame({"set": [[1, 0, 1], [0, 1, 1]], "y": [1, 2]}), "a flag for each element"),
        (pd.DataFrame({"a": [], "y": []}), "no data"),
        (np.eye(3), "DataFrame"),
    ],
)
def test_bad_observations_are_refused(value, cause):
    with pytest.raises(InputError, match=cause):
        read_observations(as_file(value))


@pytest.mark.parametrize(
    "kind", [list, lambda rows: tuple(map(np.array, rows)), np.array, np.float64, pd.DataFrame, scipy.sparse.csr_array]
)
def test_an_array_is_inspected(tables, kind):
    row = tables("inspect", file=kind([[1, 1, 0], [0, 1, 1], [1, 0, 1], [0, 0, 0]]))["inspect"].iloc[0]
    assert row[["rows", "columns", "rank_R", "rank_F2"]].tolist() == [4, 3, 3, 2]


def test_entries_are_never_rounded():
    rows = [[2**63 + 1, -1], [1.0, 10**30]]
    assert read_matrix(as_file(rows)).A.tolist() == rows
    assert read_matrix(as_file(pd.DataFrame({"a": [2**53 + 1], "b": [1.0]}))).A.tolist() == [[2**53 + 1, 1]]
    for bad in np.array([[0.5, 1]]), [[0.5, 1]], [[1, 2], [3]]:
        with pytest.raises(InputError, match="integer"):
            read_matrix(as_file(bad))
    with pytest.raises(InputError, match="masked"):
        as_file(np.ma.masked_equal([[1, 9]], 9))
