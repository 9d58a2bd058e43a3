import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from learnopt.analysis.estimation import theory
from learnopt.analysis.estimation.intervals import Moments, binomial_interval
from learnopt.simulate.designs.design import make_design


def test_exact_values_are_those_of_the_reference(data):
    for row in pd.read_csv(data / "exact_full_rank.csv", dtype={"k": "Int64", "fraction": str}).itertuples():
        density = {"p": row.p} if row.design == "bernoulli" else {"k": int(row.k)}
        chance = theory.exact(make_design(row.design, row.n, **density), row.field, row.N)
        truth = Fraction(row.fraction)
        assert abs(chance.fraction - truth) <= min(truth, 1 - truth) / 10**60, row


@pytest.mark.parametrize(
    ("field", "counts"), [("R", [1, 6, 174, 22560, 12514320]), ("F2", [1, 6, 168, 20160, 9999360])]
)
def test_invertible_matrices_are_counted_as_in_oeis_a055165_and_a002884(field, counts):
    for n, count in enumerate(counts, 1):
        assert float(theory.exact(make_design("bernoulli", n), field, n)) == count / 2 ** (n * n)


@pytest.mark.parametrize("n", [6, 300])
def test_the_coupon_collector_survives_cancellation(n):
    for name, k, rows in ("fixed_size", 1, n), ("fixed_size", n - 1, n), ("at_most_k", 1, n + 1):
        design = make_design(name, n, k=k)
        assert float(theory.exact(design, "R", n)) == pytest.approx(math.factorial(n) / rows**n, rel=1e-14, abs=0)
        assert float(theory.exact_mean_rows(design, "R")) == pytest.approx(sum(rows / j for j in range(1, n + 1)))


def test_the_lower_bound_is_below_every_exact_value():
    for n, k, field, N in itertools.product(range(2, 6), range(1, 5), ["R", "F2"], [2, 5, 9, 40, 300]):
        for design in make_design("bernoulli", n, p=k / 5), make_design("fixed_size", n, k=min(k, n)):
            bound = theory.lower_bound(design, field, N) or theory.NEVER
            assert bound.log10_failure >= theory.exact(design, field, N).log10_failure - 1e-12


def test_the_bounds_are_their_formulas():
    assert 1 - float(theory.euler_bound(20, 59)) == pytest.approx((1 - 0.28878809508660242) ** 2)
    bernoulli, fixed = make_design("bernoulli", 20, p=0.9), make_design("fixed_size", 20, k=4)
    assert float(theory.lower_bound(bernoulli, "R", 50)) == pytest.approx(
        math.prod(1 - 0.9 ** (50 - i) for i in range(20))
    )
    assert float(theory.lower_bound(fixed, "R", 150)) == pytest.approx(stats.binom.sf(19, 150, 64 / 380))
    assert theory.lower_bound(fixed, "F2", 150) is None
    least = theory.least_rows(lambda N: theory.lower_bound(fixed, "R", N), 20, 0.95)
    assert stats.binom.sf(19, least - 1, 64 / 380) < 0.95 <= stats.binom.sf(19, least, 64 / 380)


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
