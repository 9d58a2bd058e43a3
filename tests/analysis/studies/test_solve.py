import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from learnopt.analysis import run
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.errors import InputError, PluginError
from learnopt.simulate.optimize.registry import OPTIMIZERS

FACTORIAL = np.array(list(itertools.product([0, 1], repeat=4)))


def solve(**keys):
    result = make_plan(make_settings({"study": "solve"} | keys)).summarise(None, {})
    return result.tables["solve"], " ".join(result.notes), result


def chosen(table):
    return set(table.element[table.chosen])


@pytest.fixture
def saved(tmp_path):
    def saved(A, b, names="abcde"):
        pd.DataFrame(A, columns=list(names)[: A.shape[1]]).assign(y=b).to_csv(tmp_path / "runs.csv", index=False)
        return tmp_path / "runs.csv"

    return saved


def test_the_reactor_has_its_published_effects(data):
    table, notes, _ = solve(file=data / "reactor.csv", budget=4, optimizer="inversion,average_weight,mean_difference")
    for _, rows in table.groupby("optimizer"):
        assert rows.estimate.tolist() == pytest.approx([-1.375, 19.5, -0.625, 10.75, -6.25])
        assert chosen(rows) == {"B", "D"}
    assert table.ci_low.notna().tolist() == [True] * 5 + [False] * 10
    assert "fits badly" in notes


def test_the_example_runs_and_repeats_its_bytes(root, tmp_path):
    results = [run("solve", file=root / "examples/observations.csv", budget=3, out=tmp_path / out) for out in "ab"]
    table = results[0].tables["solve"]
    assert list(table) == ["optimizer", "element", "estimate", "ci_low", "ci_high", "identified", "chosen"]
    assert chosen(table) == {"caching", "vectorise", "batching"}
    assert not any("Warning" in note for note in results[0].notes)
    for name in "tables/solve.csv", "figures/solve.pdf":
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


@pytest.mark.parametrize(("budget", "expected"), [("n//4", "d"), ("k", "ad"), (100, "ad")])
def test_the_budget_is_a_formula_and_an_upper_limit(saved, budget, expected):
    table, *_ = solve(file=saved(FACTORIAL, 10 + FACTORIAL @ [0.1, -2, 0, 0.3]), budget=budget)
    assert chosen(table) == set(expected)


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_no_optimizer_chooses_harm_or_estimates_the_unidentified(saved, optimizer):
    A = np.column_stack([FACTORIAL, np.ones(16, int)])
    table, notes, _ = solve(file=saved(A, 10 + A @ [1, -2, 3, 4, 5]), budget=5, optimizer=optimizer)
    assert {"c", "d"} <= chosen(table) <= {"a", "c", "d"}
    assert table.identified.tolist() == [True] * 4 + [False]
    assert table.iloc[4][["estimate", "ci_low", "ci_high"]].isna().all()
    assert "gains of e: every set holds them" in notes


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_minimising_chooses_what_lowers_the_value(saved, optimizer):
    gains = np.array([-3, 2, -4, 1])
    table, notes, _ = solve(file=saved(FACTORIAL, 10 + FACTORIAL @ gains), budget=4, optimizer=optimizer, minimize=True)
    assert chosen(table) == {"a", "c"}
    assert not (table.estimate * gains < 0).any()
    assert "includes 0" not in notes


def test_minimising_changes_no_estimate_and_names_the_best_first(saved):
    file = saved(FACTORIAL, FACTORIAL @ [-3, 2, -4, -0.01] + np.random.default_rng(0).normal(0, 0.1, 16))
    (low, notes, _), (high, *_) = solve(file=file, budget=2, minimize=True), solve(file=file, budget=2)
    assert low.drop(columns="chosen").equals(high.drop(columns="chosen"))
    assert "to minimise, with a budget of 2: c, a." in notes


def test_assumptions_are_told(saved):
    A = np.eye(3, dtype=int)
    table, notes, _ = solve(file=saved(A, [1, 3, 2]), budget=1)
    assert chosen(table) == {"b"}
    assert "taken as 0" in notes
    assert "no intervals" in notes


def test_a_plugin_picks(saved, tmp_path):
    (tmp_path / "mine.py").write_text("def pick(A, b, budget, rng):\n    b[:] = 0\n    return [0, 1]\n")
    keys = {"file": saved(FACTORIAL, FACTORIAL @ [1, -2, 3, 4]), "optimizer": [f"{tmp_path}/mine.py:pick", "ridge"]}
    table, *_ = solve(**keys, budget=2)
    assert (chosen(table[:4]), chosen(table[4:])) == ({"a"}, {"c", "d"})
    with pytest.raises(PluginError, match="more than the budget"):
        solve(**keys, budget=1)


def test_names_stay_text_in_the_figure(saved):
    names = ["$x_{$", "95%", "<b>", "NA", "=1+1"]
    A = np.column_stack([FACTORIAL, FACTORIAL[:, 0]])
    *_, result = solve(file=saved(A, A @ [1, 2, 3, 4, 5], names))
    result.plots[0].draw(figure := Figure())
    figure.draw_without_rendering()  # raises if the first name is read as mathematics
    assert {label.get_text() for label in figure.axes[0].get_yticklabels()} == set(names)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [({"file": None}, "needs file="), ({"budget": "n/3"}, "whole number"), ({"optimizer": "inverse"}, "inversion")],
)
def test_bad_keys(saved, keys, cause):
    with pytest.raises(InputError, match=cause):
        solve(**{"file": saved(FACTORIAL, range(16))} | keys)


def test_centring_sees_past_the_sizes_of_the_sets(tmp_path):
    """The weights are 10, 11, 10, 10, 13. The first element is only in large sets, so its plain average is highest."""
    rows = ["11110", "11101", "10111", "01000", "00100", "00010", "00001", "00001", "01001", "00110", "00011", "00000"]
    lines = [",".join([*row, str(np.dot(list(map(int, row)), [10, 11, 10, 10, 13]))]) for row in rows]
    (tmp_path / "sets.csv").write_text("\n".join(["a,b,c,d,e,value", *lines]))
    for optimizer, best in ("average_weight", "a"), ("centred_average", "e"):
        assert chosen(solve(file=tmp_path / "sets.csv", budget=1, optimizer=optimizer)[0]) == {best}
