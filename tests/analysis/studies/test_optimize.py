import re
import shlex

import numpy as np
import pandas as pd
import pytest

from learnopt.analysis import run
from learnopt.analysis.estimation.sample import Sample
from learnopt.analysis.output import folder
from learnopt.analysis.output.folder import render
from learnopt.simulate import sample
from learnopt.simulate.errors import InputError, PluginError
from learnopt.simulate.optimize import optimum


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Runs the study in this process, and draws no figure."""
    monkeypatch.setattr(folder, "render", lambda plot: {"png": b"", "pdf": b""})
    usual = {"n": 8, "N": 20, "trials": 10, "optimizer": "inversion", "jobs": 1, "out": tmp_path / "out"}
    return lambda **keys: run("optimize", **usual | keys)


@pytest.fixture
def plugin(tmp_path):
    def write(signature, body):
        name = signature.partition("(")[0]
        (tmp_path / f"{name}.py").write_text(f"import numpy as np\ndef {signature}:\n    {body}\n")
        return f"{tmp_path / name}.py:{name}"

    return write


def stored(result, kind="optimize"):
    return pd.read_parquet(result.folder / "trials" / kind)


def test_tables_are_functions_of_the_stored_trials(study):
    result = study(N=[4, 8, 16, 64], trials=40, optimizer="inversion,average_weight,random")
    table, trials = result.tables["optimize"], stored(result)
    assert len(table) == 12
    for row in table.itertuples():
        own = trials[(trials.optimizer == row.optimizer) & trials.N.eq(row.N)]
        ratio = own.value / own.optimum
        assert (row.ratio, row.ci_low, row.ci_high) == pytest.approx(tuple(Sample.of(ratio.values).average(0.95, 0, 1)))
        assert row.ratio == pytest.approx(ratio.mean())
        assert (row.optimal, row.learned) == pytest.approx(((ratio == 1).mean(), own.learned.mean()), nan_ok=True)
        assert row.max_error == pytest.approx(own.max_error.mean(), nan_ok=True)
        assert (row.against, row.budget) == ("optimum", 3)
    for row in result.tables["samples_needed"].itertuples():
        own = table[table.optimizer == row.optimizer]
        assert [str(row.N90), str(row.N99)] == [str(own.N[own.ratio >= target].min()) for target in (0.9, 0.99)]
    assert trials.groupby("trial").optimum.nunique().max() == 1
    assert all(render(plot)["png"] for plot in result.plots)


def test_tables_depend_neither_on_workers_nor_on_topping_up(study, tmp_path):
    keys = {"objective": "pareto,either_or", "optimizer": "ridge,best_sample", "noise": 0.5}
    study(**keys, trials=7)
    first, second = study(**keys, trials=30), study(**keys, trials=30, jobs=2, out=tmp_path / "other")
    assert (first.folder / "tables/optimize.csv").read_bytes() == (second.folder / "tables/optimize.csv").read_bytes()


def test_a_fixed_objective_sets_n_and_has_one_optimum_with_names(study):
    result = study(objective="les_miserables", k=2, N="n,2*n", optimizer="inversion,random")
    assert result.tables["optimize"][["n", "reference"]].drop_duplicates().to_numpy().tolist() == [[77, 50]]
    assert result.tables["optimum"].elements.tolist() == ["Valjean; Gavroche"]
    assert len(stored(result, "optimum")) == 1
    assert "les_miserables has its own n = 77." in result.notes


def test_the_table_and_the_axis_say_when_the_reference_is_greedy(study, monkeypatch):
    monkeypatch.setattr(optimum, "PROGRAM_ENTRIES", 0)
    result = study(objective="les_miserables")
    row = result.tables["optimize"].iloc[0]
    assert (row.against, np.isnan(row.optimal)) == ("greedy", True)
    assert result.plots[0].draw.args[0].ylabel == "ratio to lazy greedy"


@pytest.mark.parametrize("text", ["{kind: additive, weights: [0, 0]}", "{kind: coverage, covers: {a: [], b: []}}"])
def test_an_optimum_of_zero_gives_the_ratio_one(study, tmp_path, text):
    (tmp_path / "zero.yaml").write_text(text)
    row = study(objective=tmp_path / "zero.yaml", noise=1).tables["optimize"].iloc[0]
    assert (row.ratio, row.optimal, row.reference) == (1, 1, 0)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"optimizer": "inversoin"}, "did you mean inversion"),
        ({"budget": 9}, "budget must be from 1 to n = 8"),
        ({"design": "regular_digraph"}, "square"),
        ({"n": 10_000, "p": 0.5, "N": 100_000}, "past the limit"),
    ],
)
def test_bad_input_is_refused_before_any_trial(study, tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        study(**keys)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("file", ["window_design.py", "sensor_objective.py", "elite_optimizer.py", "skills.yaml"])
@pytest.mark.slow
def test_the_command_in_each_example_runs(study, root, monkeypatch, tmp_path, file):
    monkeypatch.chdir(root)
    command = re.search(r"learnopt (.*)", (root / "examples" / file).read_text())[1]
    keys = dict(word.split("=") for word in shlex.split(command))
    tables = run(**keys, trials=20, jobs=1, out=tmp_path / "out").tables
    if "rank" in tables:
        assert tables["rank"].estimate.max() == 1
    else:
        curves = tables["optimize"].query("optimizer not in ('random', 'best_sample')").groupby("optimizer").ratio
        assert (curves.last() > 0.8).all()
        assert tables["optimize"].ratio.max() <= 1


def test_a_plugin_sees_the_samples_of_every_other_optimizer(study, plugin, tmp_path):
    body = f"np.save({str(tmp_path / 'A')!r}, A); return np.argsort(np.linalg.lstsq(A, b)[0])[-budget:]"
    table = study(optimizer=["inversion", plugin("pick(A, b, budget, rng)", body)], noise=1, N=40).tables["optimize"]
    assert table.ratio[0] == table.ratio[1] < 1
    assert np.array_equal(np.load(tmp_path / "A.npy"), sample("bernoulli", 8, 40, k=3, trial=9))


def test_a_careless_plugin_changes_no_other_result(study, plugin, tmp_path):
    careless = plugin("pick(A, b, budget, rng)", "np.random.seed(0); A[:] = 0; b[:] = 0; rng.random(9); return [0]")
    beside = study(optimizer=[careless, "ridge", "random"], noise=1).tables["optimize"].ratio[1:]
    alone = study(optimizer=["ridge", "random"], noise=1, out=tmp_path / "alone").tables["optimize"].ratio
    assert beside.tolist() == alone.tolist()
    wiping = plugin("make(rng, n)", "return lambda A: (A @ np.arange(n), A.fill(0))[0]")
    assert study(objective=wiping, N=60).tables["optimize"].ratio[0] == 1


def test_an_edited_plugin_or_file_reuses_no_trial(study, plugin, tmp_path):
    for element in 0, 7:
        result = study(objective="staircase", budget=1, optimizer=plugin("pick(*arguments)", f"return [{element}]"))
        assert result.tables["optimize"].ratio[0] == (element + 1) / 8
    for edges, best in ("a b\nb c\nc d\n", 3), ("a b\na c\na d\n", 4):
        (tmp_path / "edges.txt").write_text(edges)
        assert study(objective=tmp_path / "edges.txt", budget=1).tables["optimize"].reference[0] == best


def test_a_plugin_objective_need_not_be_monotone_and_a_large_one_meets_greedy(study, plugin):
    peaked = study(objective=plugin("make(rng, n)", "return lambda A: 1.0 * (A.sum(axis=1) == 1)"))
    assert set(stored(peaked).optimum) == {1}
    large = study(objective=plugin("make(rng, n)", "return lambda A: A @ np.arange(n)"), n=60, k=6, N=200)
    assert large.tables["optimize"][["against", "ratio"]].to_numpy().tolist() == [["greedy", 1]]


@pytest.mark.parametrize(
    ("key", "body", "message"),
    [
        ("optimizer", "return range(4)", "more than the budget of 3"),
        ("optimizer", "return [[0, 1]]", "shape"),
        ("optimizer", "return None", "NoneType, not a list of indices"),
        ("optimizer", "return [1, 1]", "twice"),
        ("optimizer", "return [-1]", "from 0 to 7"),
        ("optimizer", "return [0.5]", "whole numbers"),
        ("objective", "return 3", "not a function"),
        ("objective", "return lambda A: A", "shape"),
        ("objective", "return lambda A: A[:, 0] * np.nan", "not finite"),
        ("objective", "return lambda A: A[:, 0] - 2", "negative optimum"),
        ("objective", "w = np.random.default_rng().random(8); return lambda A: A @ w", "two values"),
    ],
)
def test_a_wrong_answer_names_the_plugin(study, plugin, key, body, message):
    with pytest.raises(PluginError, match=rf"(?s)own\.py:own failed in trial 0.*{message}"):
        study(**{key: plugin("own(*arguments)", body)})


def test_a_failure_keeps_finished_trials_and_can_be_repeated(study, plugin, tmp_path):
    fragile = plugin("pick(A, b, budget, rng)", "return [1 // int(A[0].sum() != 5)]")
    trial = next(trial for trial in range(100) if sample("bernoulli", 8, 1, k=3, trial=trial).sum() == 5)
    with pytest.raises(PluginError, match=rf"(?s)trial {trial}:.*line 3, in pick.*ZeroDivisionError.*trial={trial}"):
        study(optimizer=fragile, trials=100)
    assert len(pd.read_parquet(tmp_path / "out/trials/optimize")) == trial > 0
    with pytest.raises(PluginError, match="ZeroDivisionError"):
        study(optimizer=fragile, trial=trial)


@pytest.mark.slow
def test_the_interval_covers_where_nearly_every_trial_is_optimal(study):
    table = study(p=0.15, k=3, N=40, trials=200, seed=range(100)).tables["optimize"]
    truth = table.ratio.mean()  # its own error is a tenth of a row's
    assert (table.ratio == 1).sum() > 20
    assert ((table.ci_low <= truth) & (truth <= table.ci_high)).sum() >= 93


@pytest.mark.parametrize(
    "text",
    [
        "{kind: additive, weights: [1e12, 1, 2, 3, 4, 5, 6, 7]}",
        str({"kind": "facility_location", "similarity": dict(enumerate(np.diag([1e12, *range(1, 8)]).tolist()))}),
    ],
    ids=["additive", "facilities"],
)
def test_a_huge_weight_hides_no_small_one(study, tmp_path, text):
    """The false-alarm rate is 1e-6."""
    (tmp_path / "huge.yaml").write_text(text)
    keys = {"objective": tmp_path / "huge.yaml", "budget": 4, "N": 60, "confidence": 1 - 1e-6}
    guessed = study(**keys, optimizer="random", trials=3000).tables["optimize"].iloc[0]
    assert guessed.optimal_low < 1 / 70 < guessed.optimal_high < 0.04
    assert study(**keys, trials=30).tables["optimize"].optimal[0] == 1


def test_optimal_is_empty_where_floats_cannot_tell(study, tmp_path):
    (tmp_path / "huge.yaml").write_text("{kind: additive, weights: [1e40, 1, 2, 3]}")
    assert study(objective=tmp_path / "huge.yaml", k=2, optimizer="random").tables["optimize"].optimal.isna().all()


def test_samples_needed_at_the_edge_of_the_grid_are_marked(study):
    keys = {"design": "fixed_size", "n": 256, "k": 2, "optimizer": "average_weight", "trials": 50}
    edge, inside = (study(**keys, N=N).tables["samples_needed"].iloc[0] for N in ("4*n,8*n", "2,n,4*n"))
    assert (edge.N90, "N90" in edge.remark, "edge" in edge.remark) == (1024, True, True)
    assert (inside.N90, pd.isna(inside.remark)) == (256, True)


def test_a_heavy_tail_is_marked_in_the_table(study):
    table = study(objective="pareto,uniform", p=0.5, N=[16, 100], noise=0.01, trials=2000).tables["optimize"]
    assert table.remark.fillna("").str.contains("max_error is doubtful.*heavy").tolist() == [True, True, True, False]


def test_a_plugin_imports_the_modules_beside_it_and_an_edit_to_them_counts(study, tmp_path):
    for place, element in ("one", 0), ("two", 3), ("one", 7):
        (tmp_path / place).mkdir(exist_ok=True)
        (tmp_path / place / "mine.py").write_text("def pick(*_):\n    from helpers import BEST\n    return [BEST]")
        (tmp_path / place / "helpers.py").write_text("import deeper\nBEST = deeper.BEST")
        (tmp_path / place / "deeper.py").write_text(f"BEST = {element}")
        table = study(objective="staircase", budget=1, optimizer=f"{tmp_path / place}/mine.py:pick,random").tables
        assert table["optimize"].ratio[0] == (element + 1) / 8
        assert table["optimize"].optimizer[1] == "random"


@pytest.mark.parametrize(
    "line",
    [
        "study=optimize objective=net.csv",
        "study=claims check='E(ratio) >= 0' objective=net.csv N=n",
        """study=claims check='E(ratio, objective="net.csv") >= 0' N=n""",
    ],
)
@pytest.mark.usefixtures("undrawn")
def test_a_run_says_once_what_it_read(cli, tmp_path, line):
    (tmp_path / "net.csv").write_text("from,to\na,b\nb,c\n")
    printed = cli(f"{line} k=1,2 trials=5 jobs=1")[1]
    assert printed.count("3 nodes, from 2 rows and the columns from and to") == 1


@pytest.mark.slow
def test_the_interval_of_max_error_allows_for_an_unseen_lack_of_rank(study):
    """300,000 trials in plain NumPy give the mean 0.00128, a tenth of it from the rare trials that lack rank."""
    table = study(p=0.5, N=16, noise=0.001, trials=200, seed=range(40)).tables["optimize"]
    assert (table.max_error < 0.00122).sum() > 25
    assert ((table.max_error_low < 0.00128) & (table.max_error_high > 0.00128)).sum() >= 37


@pytest.mark.parametrize("p", ["1e-400", "1-2^-60"])
def test_a_density_that_no_float_holds(study, p):
    assert study(p=p, k=2, optimizer="average_weight,mean_difference").tables["optimize"].max_error.isna().all()


def test_optimal_is_empty_where_a_plugins_shortfall_may_be_rounding(study, plugin):
    huge = plugin("make(rng, n)", "return lambda A: A @ np.array([1e14, 1, 2, 3, 4, 5, 6, 7])")
    assert study(objective=huge, budget=4, optimizer="random", trials=50).tables["optimize"].optimal.isna().all()


def test_two_plugins_have_their_own_packages(study, tmp_path):
    for element in 0, 3:
        (package := tmp_path / str(element) / "parts").mkdir(parents=True)
        (package.parent / "mine.py").write_text("import parts.best\ndef pick(*_): return [parts.best.BEST]")
        (package / "best.py").write_text("from . import values\nBEST = values.BEST")
        (package / "values.py").write_text(f"BEST = {element}")
    both = [f"{tmp_path}/{element}/mine.py:pick" for element in (0, 3)]
    assert study(objective="staircase", budget=1, optimizer=both).tables["optimize"].ratio.tolist() == [1 / 8, 4 / 8]
