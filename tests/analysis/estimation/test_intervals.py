import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learnopt.analysis.estimation.intervals import Moments, binomial_interval


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(0.5, 0.9999))
def test_the_binomial_interval_is_scipys(trials, share, confidence):
    successes = round(share * trials)
    theirs = stats.binomtest(successes, trials).proportion_ci(confidence)
    assert binomial_interval(successes, trials, confidence) == pytest.approx(theirs, abs=1e-9)


@given(st.lists(st.floats(-1e3, 1e3), min_size=3, max_size=30, unique=True), st.integers(0, 30))
def test_pooled_moments_are_those_of_the_whole(values, cut):
    pooled = Moments.of(np.array(values[:cut])) + Moments.of(np.array(values[cut:]))
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    assert pooled.interval(0.95) == pytest.approx((np.mean(values) - margin, np.mean(values) + margin), abs=1e-8)
