"""The interval of a mean importance weight, and the rules that call it unreliable."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import optimize, stats

from learnopt.analysis.config.point import Point
from learnopt.analysis.estimation.look import Look
from learnopt.analysis.estimation.methods import planted
from learnopt.analysis.estimation.methods.weights import Weights
from learnopt.analysis.estimation.variable import RandomVariable
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.real import R
from learnopt.simulate.quantities.rank import FULL_RANK

# Bounds on the failure of 60 uniform rows of 8 bits over R: by 28 pairs of equal columns, and by 255 sums over F2.
LEAST, MOST = 28 * 2.0**-60, 255 * 2.0**-60


def equal_weights(weight, count):
    return Weights.of([np.full(count, math.log(weight))], are_indicators=False)


@pytest.fixture
def failure(monkeypatch):
    """Estimate the failure of that cell from 100 trials that all have the given weight."""

    def estimate(weight):
        monkeypatch.setattr(planted.PlantedFailures, "weights", lambda *_: equal_weights(weight, 100))
        point = Point({"field": R, "N": 60, "seed": 0}, {})
        vars(point)["design"] = make_design("bernoulli", 8)
        return planted.PlantedFailures(RandomVariable.of(FULL_RANK, point)).failure(Look(None, 100, 0.95))

    return estimate


@pytest.mark.parametrize("chunks", [1, 4])
def test_the_ends_solve_the_score_equation(chunks):
    """The weights ascend, so each chunk changes the unit of those before it."""
    weights = np.linspace(0.1, 3, 200) ** 3
    mean, z = weights.mean(), stats.norm.ppf(0.95)

    def reach(growth):
        return optimize.brentq(lambda step: 200 * step**2 - z**2 * (weights.var() + step * growth), 0, mean)

    ends = mean - reach(mean), mean + reach(np.sum(weights**3) / np.sum(weights**2))
    found = Weights.of(np.split(np.log(weights) - 1000 * math.log(10), chunks), are_indicators=False)
    assert np.add(found.log10_interval(0.9), 1000) == pytest.approx(np.log10(ends))


def test_equal_weights_never_claim_to_be_exact():
    assert equal_weights(1e-9, 100).relative_error == pytest.approx(1 / 100)


@pytest.mark.parametrize(("count", "is_dominated"), [(19, True), (21, False)])
def test_a_weight_dominates_with_a_twentieth_of_the_total(count, is_dominated):
    assert equal_weights(1e-9, count).is_dominated == is_dominated


@pytest.mark.parametrize(
    ("weight", "is_reliable"), [(1.28 * MOST, True), (1.35 * MOST, False), (0.83 * LEAST, True), (0.78 * LEAST, False)]
)
def test_an_estimate_contradicts_a_bound_at_a_level_of_one_in_a_million(failure, weight, is_reliable):
    """At that level z² is 23.9, so 100 equal weights have an interval from 0.761 to 1.239 times their value."""
    assert failure(weight).reliable == is_reliable


def test_witnesses_past_the_reach_raise_only_the_upper_end(failure, monkeypatch):
    sampler = SimpleNamespace(log_guess=math.log(LEAST), log_unreached=math.log(LEAST / 2))
    monkeypatch.setattr(planted, "mixture", lambda *_: sampler)
    found, margin = failure(LEAST), stats.norm.ppf(0.975) ** 2 / 100
    ratios = 10 ** np.array([found.log10_low, found.log10_failure, found.log10_high]) / LEAST
    assert ratios == pytest.approx([1 - margin, 1, 1 + margin + 1 / 2])
