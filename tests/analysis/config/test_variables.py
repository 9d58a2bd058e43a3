"""Variables of the user's own, and the plug-ins that receive them. An interval here has a false-alarm rate of 1e-6."""

import itertools
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from flint import nmod_mat

from learnopt.analysis import run
from learnopt.simulate import sample
from learnopt.simulate.errors import PluginError

pytestmark = pytest.mark.usefixtures("undrawn")

PLUGINS = """
import numpy as np

def make(rng, n, kappa=0.5):
    return lambda A: A.sum(axis=1) ** kappa

def told(A, rng, t, p, k=-1):
    return 100 * t + p + k

def columns(rng, N, n, ones=2):
    return rng.permuted(np.tile(np.arange(N)[:, None] < ones, n), axis=0)

def rows(rng, count, n, p, k, filled=0):
    return np.full((count, n), filled)

def scaled(rng, N, n, factor):
    return factor * np.eye(N, n, dtype=int)

def pick(A, b, budget, rng, place=0):
    return [place]
"""


@pytest.fixture(autouse=True)
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(PLUGINS)


@pytest.fixture
def estimates(tables):
    return lambda of, **keys: tables("measure", of=of, **{"trials": 20} | keys)["measure"]["estimate"].tolist()


def test_a_variable_reaches_an_objective_and_gets_a_column(tables):
    keys = {"objective": "mine.py:make", "kappa": [0.1, 0.5, 0.9], "n": 6, "k": 4, "N": 5, "trials": 20}
    table = tables("claims", check="E(optimum) >= 0", **keys)["points"]
    assert table["kappa"].tolist() == [0.1, 0.5, 0.9]
    assert table["estimate"].tolist() == pytest.approx(4 ** table["kappa"])


def test_a_variable_reaches_every_kind_of_plug_in(estimates):
    assert estimates("E(zero_rows)", design="mine.py:rows", filled=[0, 1], n=4) == [4, 0]
    assert estimates("E(det)", matrix="mine.py:scaled", factor=[-3, 2], n=3) == [-27, 8]
    assert estimates("E(value)", optimizer="mine.py:pick", place=[0, 4], objective="staircase", k=1) == [1, 5]


def test_a_key_reaches_only_a_parameter_without_a_default(estimates):
    assert estimates("E(told)", quantity="mine.py:told", t=[1, 2], n=8, k=2) == [99.25, 199.25]


def test_a_variable_serves_in_an_objectives_file(estimates):
    Path("f.yaml").write_text("kind: concave\nweights: [1, 2*w, 0]\npower: 1/root")
    assert estimates("E(optimum)", objective="f.yaml", w=4, root=[1, 2], k=2) == [9, 3]


@pytest.mark.parametrize("study", ["rank", "tail", "spectrum", "optimize", "rnnsvd"])
def test_every_study_takes_variables_and_refuses_unused_ones(study, tables):
    table = tables(study, n=4, N="c*n", c=[1, 2], trials=4)[study]
    assert set(zip(table["c"], table["N"], strict=True)) == {(1, 4), (2, 8)}
    with pytest.raises(ValueError, match=r"unused variable, 'c'"):
        tables(study, n=4, c=1)


@pytest.mark.parametrize("name", ["q", "rank", "sizes", "margin", "det", "of", "entries", "diagonal", "matrix"])
def test_a_variable_may_have_the_name_of_a_newer_key_or_quantity(name, tables):
    keys = {"check": f"P(full_rank) >= {name}", name: [0.1, 0.9], "n": 3, "N": 3, "field": "F2"}
    table = tables("claims", **keys)["points"]
    assert list(zip(table["bound"], table["verdict"], strict=True)) == [(0.1, "holds"), (0.9, "refuted")]


def test_a_whole_matrix_has_its_own_law(tables):
    columns = [column for column in itertools.product((0, 1), repeat=4) if sum(column) == 2]
    truth = np.mean([nmod_mat(list(A), 2).rank() == 3 for A in itertools.product(columns, repeat=3)])
    row = tables("rank", matrix="mine.py:columns", n=3, N=4, field="F2", confidence=1 - 1e-6)["rank"].iloc[0]
    assert row["ci_low"] < truth < row["ci_high"]


def test_a_plug_in_of_rows_gets_a_note_that_points_to_matrix(cli):
    assert "matrix=" in cli("design=mine.py:rows n=3 N=3 trials=2 jobs=1")[1]


@pytest.mark.parametrize(
    ("returned", "cause"),
    [("np.nan", "NaN"), ("'1'", "not a number"), ("A[0]", "shape"), ("None", "not a number"), ("1j", "not a number")],
)
def test_a_quantity_that_returns_no_number_is_blamed(returned, cause, cli):
    Path("bad.py").write_text(f"import numpy as np\ndef bad(A, rng):\n    return {returned}")
    code, _, error = cli("study=measure quantity=bad.py:bad of=bad jobs=1")
    assert code == 2
    assert all(part in error for part in ("bad.py:bad", "trial 0", cause))


@pytest.mark.parametrize("returned", [np.full((2, 2), 0.5), np.ones((2, 3)), np.full((2, 2), np.nan)])
def test_a_matrix_that_is_not_one_of_integers_is_blamed(returned, estimates):
    with pytest.raises(PluginError, match="it returned"):
        estimates("E(rank)", matrix=lambda rng, N, n: returned, n=2)


def in_a_notebook(source):
    """Like a cell, it has no file that a worker could import."""
    scope = {"__name__": "__main__"}
    exec(compile(source, "<cell>", "exec"), scope)
    return scope


@pytest.mark.slow
def test_a_function_from_a_notebook_runs_on_workers():
    ones = in_a_notebook("import time\ndef ones(A, rng):\n    time.sleep(0.02)\n    return int(A.sum())")["ones"]
    table = run("measure", quantity=ones, of="E(ones)", n=4, trials=150, jobs=2).tables["measure"]
    assert table["estimate"][0] == pytest.approx(
        np.mean([sample("bernoulli", 4, 4, trial=t).sum() for t in range(150)])
    )


def test_a_functions_trials_belong_to_its_content(estimates):
    def parts():
        return set(Path("out").rglob("*.parquet"))

    cell = "LEVEL = 1\ndef helper(): return LEVEL\ndef f(A, rng, extra=0): return helper() + extra"
    scope = in_a_notebook(cell)
    assert estimates("E(f)", quantity=scope["f"]) == [1]
    stored = parts()
    assert estimates("E(f)", quantity=in_a_notebook(f"\n\n{cell}")["f"]) == [1]
    assert parts() == stored
    scope["LEVEL"] = 2
    assert estimates("E(f)", quantity=scope["f"]) == [2]
    assert estimates("E(f)", quantity=partial(scope["f"], extra=5)) == [7]
    assert estimates("E(f)", quantity=in_a_notebook(cell.replace("extra=0", "extra=3"))["f"]) == [4]


def test_a_function_whose_content_cannot_be_told_is_never_reused(estimates):
    lock = threading.Lock()

    def is_locked(A, rng):
        return lock.locked()

    for expected in 0, 1:
        with pytest.warns(UserWarning, match="not reused"):
            assert estimates("P(is_locked)", quantity=is_locked) == [expected]
        lock.acquire(blocking=False)


@pytest.mark.parametrize("decorator", ["functools.cache", "functools.lru_cache(4)"])
def test_an_edit_to_a_cached_helper_is_seen(decorator, estimates):
    cell = (
        "import functools\n@{}\ndef helper(m): return helper(m - 1) + {} if m else 0\ndef f(A, rng): return helper(3)"
    )
    for step in 1, 2:
        assert estimates("E(f)", quantity=in_a_notebook(cell.format(decorator, step))["f"]) == [3 * step]


def test_a_note_says_where_a_typed_key_does_not_arrive(cli):
    _, printed, _ = cli("study=measure quantity=mine.py:told of=told t=1 k=2 trials=2 jobs=1")
    assert "k= does not reach mine.py:told" in printed


def test_a_large_float_keeps_its_fraction(estimates):
    def large(A, rng):
        return 1e12 + 0.0625

    assert estimates("E(large - 1e12)", quantity=large) == [0.0625]
