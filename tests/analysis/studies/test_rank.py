"""Each statistical test has a false-alarm rate of at most 1e-4."""

import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from learnopt.analysis import run
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate import rank, sample
from learnopt.simulate.engine.runner import collect
from learnopt.simulate.engine.store import Store

pytestmark = pytest.mark.usefixtures("undrawn")
ALARM = 1e-4


@pytest.mark.slow
def test_estimates_agree_with_every_reference_row(root, tables):
    """With 100,000 trials a row shows a bias of 0.009 or less."""
    reference = pd.read_csv(root / "tests" / "exact_full_rank.csv")
    for (name, n, p, k, field), rows in reference.groupby(["design", "n", "p", "k", "field"], dropna=False):
        keys = {"design": name, "n": n, "field": field} | ({"p": p} if name == "bernoulli" else {"k": k})
        found = tables("rank", **keys, N=rows["N"], trials=1e5, confidence=1 - ALARM / len(reference))["rank"]
        both = found.merge(rows, on="N")
        assert both["probability"].between(both["ci_low"], both["ci_high"]).sum() == len(rows), keys


def test_the_table_counts_the_matrices_that_sample_gives(tables):
    table = tables("rank", design="fixed_size,regular_digraph", n=7, k=3, N=7, trials=60, seed=4)["rank"]
    for row in table.itertuples():
        matrices = (sample(row.design, 7, 7, k=3, seed=4, trial=trial) for trial in range(60))
        assert row.successes == sum(rank(A, row.field) == 7 for A in matrices)


def test_the_whole_curve_rises_to_one(tables):
    table = tables("rank", n=12, field="F2", trials=1e3)["rank"]
    assert table["N"].tolist() == list(range(12, table["N"].max() + 1))
    assert table["estimate"].is_monotonic_increasing
    assert table["estimate"].iloc[-2] < table["estimate"].iloc[-1] == 1


def test_a_cell_that_cannot_succeed_is_reported_with_its_reason(tmp_path):
    result = run("rank", design="fixed_size", n=8, k=2, field="F2", N=[8, 10**6], trials=10, out=tmp_path)
    for row in result.tables["rank"].itertuples():
        assert (row.trials, row.successes, row.exact, row.ci_low, round(row.ci_high, 4)) == (10, 0, 0, 0, 0.3085)
    assert "k is even" in result.notes[0]


def test_a_censored_trial_never_becomes_a_number(tables):
    keys = {"design": "fixed_size", "n": 8, "k": 1, "field": "R", "N": [15, 20, 30], "trials": 2000}
    whole, cut = tables("rank", **keys), tables("rank", **keys, max_rows=20)
    pd.testing.assert_frame_equal(cut["rank"][:2], whole["rank"][:2])
    beyond, needed = cut["rank"].iloc[2], cut["rows_needed"].iloc[0]
    assert math.isnan(beyond["estimate"])
    assert beyond["ci_low"] < whole["rank"]["estimate"][2] < beyond["ci_high"] == 1
    assert needed["censored"] == 2000 - cut["rank"]["successes"][1]
    assert needed[["mean", "N95", "N95_high"]].isna().all()
    assert needed["N95_low"] == 21


def test_rows_needed_are_never_impossible(tables):
    assert tables("rank", n=8, max_rows=3, trials=3)["rows_needed"]["N50_low"].tolist() == [8, 8]
    square = tables("rank", design="regular_graph", n=8, k=3, trials=100)["rows_needed"]
    assert square[["censored", "N95_low", "N95_euler"]].isna().all(axis=None)


def test_rows_needed_are_the_coupon_collectors(tables):
    found = tables("rank", design="fixed_size", n=20, k=1, field="R", trials=1e5, confidence=1 - ALARM / 4)
    row, curve = found["rows_needed"].iloc[0], found["rank"]
    assert row["ci_low"] < sum(20 / j for j in range(1, 21)) < row["ci_high"] < row["ci_low"] + 0.7
    for percent in 50, 95, 99:
        truth = curve["N"][curve["exact"] >= percent / 100].min()
        assert row[f"N{percent}_low"] <= truth <= row[f"N{percent}_high"] <= truth + 5 <= row[f"N{percent}_bound"]


def test_causes_are_shares_of_the_same_failures(tables):
    found = tables("rank", design="bernoulli,fixed_size", n=8, k=2, N=[8, 14], trials=500, causes=True)
    shares = found["causes"][["few_rows", "zero_column", "equal_columns", "parity", "other"]]
    assert (found["causes"]["failures"] == 500 - found["rank"]["successes"]).all()
    assert shares.sum(axis=1).tolist() == pytest.approx([1] * 8)


def test_precision_stops_early_where_it_can(tables):
    table = tables("rank", n=24, N=24, precision=0.005)["rank"].set_index("field")
    assert ((table["ci_high"] - table["ci_low"]) / 2 <= 0.005).all()
    assert 10 * table["trials"]["R"] < table["trials"]["F2"]
    assert tables("rank", n=24, N=24, precision=0.001, trials=3000)["rank"]["trials"].max() == 3000


@pytest.mark.slow
def test_intervals_cover_under_stopping(tmp_path):
    keys = {"n": 3, "N": 6, "field": "F2", "precision": 0.05, "confidence": 0.8, "seed": range(100)}
    plan, store = make_plan(make_settings(keys)), Store(tmp_path)
    table = plan.summarise(store, collect(plan.requests, store, jobs=1)).tables["rank"]
    missed = ((table["exact"] < table["ci_low"]) | (table["exact"] > table["ci_high"])).sum()
    assert table["trials"].nunique() > 1
    assert stats.binom.sf(missed - 1, 100, 0.2) > ALARM


@pytest.mark.parametrize("design", ["bernoulli", "fixed_size", "at_most_k"])
def test_the_spectrum_is_numpys(tables, design):
    """Σ comes from the enumeration of all rows."""
    rows = np.arange(64)[:, None] >> np.arange(6) & 1
    size = rows.sum(axis=1)
    chances = {"bernoulli": 0.5**size, "fixed_size": size == 2, "at_most_k": size <= 2}[design]
    second_moment = rows.T * (chances / chances.sum()) @ rows
    matrices = [sample(design, 6, 9, k=2, trial=trial) for trial in range(50)]
    deviation = np.array([np.linalg.norm(A.T @ A / 9 - second_moment, 2) for A in matrices])
    least = [np.linalg.svd(A, compute_uv=False)[-1] for A in matrices]
    table = tables("spectrum", design=design, n=6, k=2, N=9, trials=50)["spectrum"].set_index("quantity")
    assert table["mean"]["sigma_min"] == pytest.approx(np.mean(least))
    assert table["q05"]["sigma_min"] == 0
    assert table["median"]["deviation"] == pytest.approx(np.median(deviation))
    delta = table["median"]["constant"] * math.sqrt(6 / 9)
    assert max(delta, delta**2) == pytest.approx(np.median(deviation), rel=1e-3)


def test_a_quantile_that_the_trials_do_not_bound_is_marked(cli):
    _, printed, _ = cli("design=fixed_size n=64 k=3 field=R trials=10 jobs=1")
    assert re.search(r"\d+ \[\d+, \d+\] +not known, >= \d+ +not known, >= \d+", printed)
    assert "N95, N99" in pd.read_csv("outputs/rank/tables/rows_needed.csv")["remark"][0]
