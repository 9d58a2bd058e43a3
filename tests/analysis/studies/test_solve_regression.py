import itertools

import flint
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats

from learnopt.analysis.studies.solve.regression import fit_additive

FACTORIAL = np.array(list(itertools.product([0, 1], repeat=4)))


def fit(A, b):
    return fit_additive(sparse.csr_array(np.array(A, float)), np.array(b, float))


def test_one_element_gives_students_interval_for_two_samples():
    b = np.array([3.1, 4.0, 2.2, 7.5, 6.1, 9.0, 5.5])
    low, high = fit([[0]] * 3 + [[1]] * 4, b).intervals(0.9)
    assert (low[0], high[0]) == pytest.approx(stats.ttest_ind(b[3:], b[:3]).confidence_interval(0.9))


@settings(max_examples=200)
@given(st.tuples(st.integers(1, 8), st.integers(1, 5)).flatmap(lambda shape: arrays(bool, shape, fill=st.nothing())))
def test_a_gain_is_identified_when_its_column_adds_to_the_rank(A):
    w = np.arange(1.0, A.shape[1] + 1)
    result = fit(A, A @ w)
    X = np.column_stack([np.full(len(A), int(result.has_intercept)), A])
    rank = flint.fmpz_mat(X.tolist()).rank()
    estimable = [flint.fmpz_mat(np.delete(X, i + 1, axis=1).tolist()).rank() < rank for i in range(len(w))]
    assert result.gains == pytest.approx(np.where(estimable, w, np.nan), nan_ok=True)
    assert result.freedom == len(A) - rank
    if not result.has_intercept:  # then it must be a combination of the columns
        assert flint.fmpz_mat(np.column_stack([np.ones(len(A), int), A]).tolist()).rank() == rank


@pytest.mark.parametrize(
    ("extra", "lost"),
    [(FACTORIAL[:, 0], [0, 4]), (1 - FACTORIAL[:, 1], [1, 4]), (np.ones(16), [4]), (np.zeros(16), [4])],
    ids=["equal", "complementary", "always", "never"],
)
def test_a_baseline_never_passes_for_a_gain(extra, lost):
    w = np.array([1.0, -2, 3, 4, 5])
    A = np.column_stack([FACTORIAL, extra])
    gains = fit(A, 100 + A @ w).gains
    w[lost] = np.nan
    np.testing.assert_array_equal(gains, w)


def test_sets_of_one_size_have_no_intercept():
    A = FACTORIAL[FACTORIAL.sum(axis=1) == 2]
    result = fit(A, A @ [1, 0, 3.5, -4])
    assert (result.has_intercept, result.freedom, result.gains.tolist()) == (False, 2, [1, 0, 3.5, -4])


@pytest.mark.parametrize("A", [[[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 1]], [[1, 0, 0], [0, 1, 0], [1, 1, 1]]])
def test_a_saturated_design_has_estimates_and_no_intervals(A):
    result = fit(A, np.array(A) @ [1, 2, 3])
    assert (result.gains.tolist(), result.freedom) == ([1, 2, 3], 0)
    assert np.isnan(result.intervals(0.95)).all()


@pytest.mark.parametrize(("baseline", "unit"), [(1e9, 1), (0, 1e-300), (0, 1e99), (7, 0)])
def test_values_of_any_scale(baseline, unit):
    w = unit * np.array([1.0, 0, -2, 3])
    result = fit(FACTORIAL, baseline + FACTORIAL @ w)
    assert result.gains == pytest.approx(w, rel=1e-9, abs=0)
    assert result.explained == 1


@pytest.mark.slow
def test_intervals_cover_and_the_test_of_additivity_has_its_level():
    """Each of the two checks raises a false alarm once in 1,000 seeds."""
    rng = np.random.default_rng(0)
    A, w = rng.random((12, 5)) < 0.4, np.array([1.0, 0, -2, 3, 0.5])
    fits = [fit(A, 5 + A @ w + rng.normal(size=12)) for _ in range(1500)]
    covered = sum(low[2] <= w[2] <= high[2] for low, high in (one.intervals(0.8) for one in fits))
    assert stats.binomtest(covered, len(fits), 0.8).pvalue > 0.001
    assert stats.kstest([one.interaction for one in fits], "uniform").pvalue > 0.001


def test_diminishing_returns_are_seen_although_the_fit_explains_much():
    rng = np.random.default_rng(0)
    A = rng.random((200, 20)) < 0.3
    result = fit(A, np.sqrt(A @ rng.random(20)) + rng.normal(0, 0.01, 200))
    assert result.explained > 0.9
    assert result.interaction < 1e-10
