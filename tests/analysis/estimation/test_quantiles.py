"""Quantiles and distributions, at ties and where some trials have no value."""

import math

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.estimation.histogram import Histogram
from learnopt.simulate import sample

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.mark.parametrize("percent", [50, 95])
def test_the_ends_of_a_whole_quantile_are_scipys(percent):
    values = np.arange(1.0, 201)
    theirs = stats.quantile_test(values, p=percent / 100).confidence_interval(0.9)
    found = Histogram.of([values], math.inf).whole_quantile(percent, 0.9, least=1)
    assert tuple(found) == (2 * percent, theirs.low, theirs.high)


def test_a_quantile_is_the_least_value_that_reaches_its_level(tables):
    largest = sorted(np.linalg.norm(sample("bernoulli", 6, 7, trial=trial), 2) for trial in range(20))
    row = tables("measure", of="Q(sigma_max, 0.25)", n=6, N=7, trials=20)["measure"].iloc[0]
    assert row["estimate"] == pytest.approx(largest[4]) != largest[5]


@pytest.mark.parametrize(("place", "bounds"), [(2, (5, 5)), (3, (6, math.inf))])
def test_a_censored_value_may_lie_anywhere_above_its_cut(place, bounds):
    assert Histogram.of([np.array([5, np.nan, 4, np.nan])], 6).order_statistic(place) == bounds


def test_an_undefined_value_may_belong_to_any_row_of_a_distribution(tables):
    zeros = np.array([(sample("bernoulli", 3, 1, trial=trial) == 0).sum() for trial in range(60)])
    table = tables("measure", of="sqrt(zero_columns - 1)", n=3, N=1, trials=60)["distribution"]
    known, undefined = int((zeros == 2).sum()), int((zeros == 0).sum())
    fewest, most = (stats.binomtest(count, 60).proportion_ci() for count in (known, known + undefined))
    row = table.set_index("low").loc[1]
    assert math.isnan(row["share"])
    assert (row["ci_low"], row["ci_high"]) == pytest.approx((fewest.low, most.high))
