"""The delta method, against its closed form and the true values of binomial counts."""

import numpy as np
import pytest
from scipy import stats

from learnopt.simulate import sample

pytestmark = pytest.mark.usefixtures("undrawn")

CELL = {"n": 12, "N": 3, "p": 0.3}


def test_a_ratio_has_the_standard_error_of_the_ratio_estimator(tables):
    matrices = np.array([sample("bernoulli", 12, 3, p=0.3, trial=trial) for trial in range(2000)])
    x = (matrices.sum(axis=1) == 0).sum(axis=1)
    row = tables("measure", of="E(zero_columns)/E(zero_columns + 1)", trials=2000, **CELL)["measure"].iloc[0]
    y, ratio = x + 1, x.mean() / (x + 1).mean()
    assert row["evidence"] == "trials (approximate)"
    assert row["ci_high"] - ratio == pytest.approx(1.96 * stats.sem(x - ratio * y) / y.mean(), rel=0.05)


def test_it_covers_at_its_rate(tables):
    """An interval of 80% covers in 300 seeds as often as this with a chance of 1 − 1e-4. 70% would show."""
    mean = 12 * 0.7**3
    of, truth = "E(zero_columns**2)/E(zero_columns)**2", 1 + (1 - 0.7**3) / mean
    table = tables("measure", of=of, seed=range(300), trials=1500, confidence=0.8, **CELL)["measure"]
    assert (table["evidence"] == "trials (approximate)").mean() > 0.5
    least, most = stats.binom.interval(1 - 1e-4, 300, 0.8)
    assert least <= ((table["ci_low"] <= truth) & (truth <= table["ci_high"])).sum() <= most + 30


@pytest.mark.parametrize(
    ("of", "trials"),
    [
        ("E(zero_columns)/E(zero_columns + 1)", 100),  # too few trials
        ("P(zero_columns > 9)/E(zero_columns)", 2000),  # too few events
        ("abs(E(zero_columns) + 0 - E(zero_columns(seed=1)))", 2000),  # a kink at the true value
        ("E(zero_columns) + E(n - zero_columns)", 2000),  # no spread is seen
        ("Q(zero_columns, 0.5)/E(zero_columns)", 2000),
    ],
)
def test_the_cautious_interval_stays_where_it_does_not_apply(tables, of, trials):
    assert tables("measure", of=of, trials=trials, **CELL)["measure"]["evidence"].tolist() == ["trials"]


def test_arithmetic_allows_for_the_rare_large_errors_that_a_mean_does(tables):
    """At N = 20 about one matrix in 30,000 lacks full rank, and then has an error of about a weight, not of 1e-7."""
    of = "E(max_error)/E(total)", "E(max_error) - E(max_error(N=80))", "E(max_error(N=80)) - E(max_error)"
    table = tables("measure", of=of, n=8, p=0.5, N=20, noise=1e-7, trials=1000)["measure"].set_index("of")
    assert table["remark"].isna().all()
    assert (table["estimate"].abs() < 1e-6).all()
    assert min(table["ci_high"][of[0]], table["ci_high"][of[1]], -table["ci_low"][of[2]]) > 1e-6


def test_a_verdict_keeps_the_cautious_interval(tables):
    points = tables("claims", check="E(zero_columns)/E(zero_columns + 1) >= 0.5", trials=2000, **CELL)["points"]
    assert points["evidence"].tolist() == ["trials"]
