import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learnopt.analysis.estimation.intervals import binomial_interval
from learnopt.analysis.estimation.sample import Sample


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(0.5, 0.9999))
def test_the_binomial_interval_is_scipys(trials, share, confidence):
    successes = round(share * trials)
    theirs = stats.binomtest(successes, trials).proportion_ci(confidence)
    assert binomial_interval(successes, trials, confidence) == pytest.approx(theirs, abs=1e-9)


@given(st.lists(st.integers(-1000, 1000), min_size=3, max_size=30, unique=True), st.integers(0, 30))
def test_pooled_moments_are_those_of_the_whole(values, cut):
    values = np.array(values) / 7
    pooled = Sample.of(values[:cut]) + Sample.of(values[cut:])
    moments = [len(values) * stats.moment(values, order) for order in (2, 3)]
    assert (pooled.mean, pooled.squares, pooled.cubes) == pytest.approx((values.mean(), *moments), abs=1e-6)


@given(st.integers(0, 300), st.integers(1, 300))
def test_the_interval_of_a_bounded_mean_is_exact_for_two_values(ones, zeros):
    _, low, high = Sample.of(np.repeat([5.0, 3.0], [ones, zeros])).average(0.95, 3, 5)
    theirs = stats.binomtest(ones, ones + zeros).proportion_ci(0.95)
    assert (low, high) == pytest.approx((3 + 2 * theirs.low, 3 + 2 * theirs.high))


BOUNDED = {
    "nearly all agree": ([1, 0.7], [0.995, 0.005]),
    "a rare zero": ([0.9, 0.95, 1, 0], [0.33, 0.32, 0.32, 0.03]),
    "a rare one": ([0, 0.01, 1], [0.5, 0.48, 0.02]),
    "flat": (np.linspace(0, 1, 11), np.ones(11) / 11),
}


@pytest.mark.parametrize("law", BOUNDED)
@pytest.mark.parametrize("trials", [1, 5, 100, 1000])
def test_a_bounded_mean_is_covered(law, trials):
    """The false-alarm rate is 1e-4. A coverage of 92% would show."""
    values, probabilities = BOUNDED[law]
    draws = np.random.default_rng(trials).choice(values, (2000, trials), p=probabilities).astype(float)
    intervals = [Sample.of(row).average(0.95, 0, 1) for row in draws]
    missed = sum(not each.low <= np.dot(values, probabilities) <= each.high for each in intervals)
    assert stats.binom.sf(missed - 1, 2000, 0.05) > 1e-4
    if (law, trials) == ("flat", 1000):  # and it is no wider than Student's, where that is right
        assert np.mean([each.high - each.low for each in intervals]) < 1.05 * 2 * 1.96 * math.sqrt(0.1 / 1000)


@pytest.mark.parametrize(
    ("law", "trials", "is_doubted"),
    [(stats.norm, 200, False), (stats.expon, 2000, False), (stats.pareto(1.2), 200, True), (stats.norm, 10, True)],
)
def test_a_heavy_tail_or_few_trials_make_an_unbounded_mean_doubtful(law, trials, is_doubted):
    draws = law.rvs(size=(200, trials), random_state=0)
    doubted = sum(bool(Sample.of(row).average(0.95, -math.inf, math.inf).doubt) for row in draws)
    assert doubted >= 195 if is_doubted else doubted == 0
