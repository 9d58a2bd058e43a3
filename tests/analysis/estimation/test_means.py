"""The intervals of a mean and the rules that doubt them, against their formulas worked by hand."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.estimation.sample import Sample

UNBOUNDED = -math.inf, math.inf


@pytest.mark.parametrize(("value", "scale"), [(0.0, 1), (-7.0, 7)])
def test_equal_values_prove_no_equality(value, scale):
    _, low, high = Sample.of(np.full(50, value)).average(0.95, *UNBOUNDED)
    assert (value - low, high - value) == pytest.approx([scale * math.log(20) / 50] * 2)


def test_the_bernstein_interval_is_that_of_maurer_and_pontil():
    """Their Theorem 4 is for one end, values in [0, 1] and the error probability δ."""
    values, delta = np.linspace(0.2, 0.9, 100) ** 2, 0.01
    variance = sum((x - y) ** 2 for x, y in itertools.combinations(values, 2)) / (100 * 99)
    margin = math.sqrt(2 * variance * math.log(2 / delta) / 100) + 7 * math.log(2 / delta) / (3 * 99)
    ends = np.array([values.mean() - margin, values.mean() + margin])
    assert Sample.of(5 * values - 2).bernstein_interval(1 - 2 * delta, -2, 3) == pytest.approx(5 * ends - 2)


@pytest.mark.parametrize(("bound", "probability"), [(1e-3, 1e-3), (0.5, 1 - 0.025 ** (1 / 100))])
def test_a_rare_jump_is_as_likely_as_its_bound_and_the_trials_allow(bound, probability):
    sample = Sample.of(np.linspace(1, 2, 100))
    without, allowing = sample.average(0.95, *UNBOUNDED), sample.average(0.95, *UNBOUNDED, (bound, 40))
    assert (allowing.low, allowing.high) == pytest.approx((without.low, without.high + 40 * probability))


@pytest.mark.usefixtures("undrawn")
def test_a_measured_error_allows_for_an_unseen_lack_of_rank(tables, tmp_path):
    """Rows of three bits lack rank mostly by a zero column or two equal ones: six events, each of 2^-N."""
    (tmp_path / "f.yaml").write_text("{kind: additive, weights: [1, 2, 5]}")
    keys = {"objective": tmp_path / "f.yaml", "budget": 1, "p": 0.5, "N": 20, "noise": 0.01, "trials": 30}
    row = tables("measure", of="E(max_error)", **keys)["measure"].iloc[0]
    above, below = row["ci_high"] - row["estimate"], row["estimate"] - row["ci_low"]
    assert above - below == pytest.approx(5 * 6 * 2.0**-20, rel=0.01)


@pytest.mark.parametrize(("trials", "is_heavy"), [(75, True), (80, False)])
def test_a_skewed_mean_needs_the_trials_of_cochrans_rule(trials, is_heavy):
    values = np.resize([1.0, 0, 0, 0, 0], trials)
    assert 20 + 25 * stats.skew(values) ** 2 == pytest.approx(76.25)
    assert Sample.of(values).has_heavy_tail == is_heavy


@pytest.mark.parametrize(("outlier", "is_heavy"), [(11, False), (13, True), (-11, False), (-13, True)])
def test_one_far_value_on_either_side_makes_a_tail_heavy(outlier, is_heavy):
    values = np.append(np.resize([1.0, -1.0], 999), outlier)
    assert (stats.zscore(values)[-1] ** 2 > 25 + 1000 / 10) == is_heavy
    assert Sample.of(values).has_heavy_tail == is_heavy
