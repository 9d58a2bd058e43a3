"""Each comparison of a mean is seeded, and allows 5 standard errors: a false-alarm rate of about 1e-5 with the skew."""

import math

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.splitting import experiment, ladder

NORMAL = {"entries": "gaussian", "N": 1, "n": 2}


def climbs(of, **keys):
    requests = make_plan(make_settings({"study": "tail", "of": of} | keys)).requests
    return [request.experiments[0] for request in requests]


@pytest.fixture
def few_matrices(monkeypatch):
    """A bias of resampling falls as one over the number of matrices, so it shows where they are few."""
    for module in ladder, experiment:
        monkeypatch.setattr(module, "MATRICES", 12)
    ladder.run_pilot.cache_clear()
    yield
    ladder.run_pilot.cache_clear()


@pytest.mark.usefixtures("few_matrices")
@pytest.mark.parametrize(
    ("of", "keys", "truth"),
    [
        ("P(sigma_max >= 3)", {"entries": "gaussian", "n": 1, "N": 2}, math.exp(-4.5)),
        ("P(min_count <= 1)", {"n": 1, "N": 10}, 11 / 2**10),  # the rungs lie among ties
    ],
)
def test_weights_are_unbiased(of, keys, truth):
    [each] = climbs(of, **keys)
    weights = np.exp(each.run(range(400))["log_weight"]) / truth
    assert abs(weights.mean() - 1) < 5 * stats.sem(weights) < 0.35


@pytest.mark.parametrize(
    ("of", "truth"),
    [
        ("P(A[0, 0] > 3 or A[0, 0] + A[0, 1]/1e9 > 3.1)", stats.norm.sf(3)),  # the second lies within the first
        ("P(abs(A[0, 0]) >= 3)", 2 * stats.norm.sf(3)),
        ("P(not -3 < A[0, 0] < 3.2)", stats.norm.sf([3, 3.2]).sum()),
        ("P(min(A[0, 0], 2*A[0, 1]) <= -4)", 1 - stats.norm.cdf([4, 2]).prod()),
        ("P(A[0, 0] > 4 or A[0, 1] > 8)", stats.norm.sf(4)),  # the second is left behind
        ("P(A[0, 1] > 0.5 and A[0, 0] > 4)", stats.norm.sf([0.5, 4]).prod()),
        ("P(A[0, 0] > 4 + A[0, 1])", stats.norm.sf(4 / 2**0.5)),
    ],
)
def test_unions_and_intersections_count_each_matrix_once(of, truth):
    [each] = climbs(of, **NORMAL)
    weights = np.exp(each.run(range(20))["log_weight"]) / truth
    assert abs(weights.mean() - 1) < 5 * stats.sem(weights) < 0.35


@pytest.mark.parametrize(
    ("event", "branches"),
    [
        ("3*max({x}, {y}) - 1 > 9", 2),
        ("1 - max({x}, {y}) < -9", 2),
        ("-3*max({x}, {y}) > 9", 1),
        ("1/min({x}, {y}) < 9", 1),
    ],
)
def test_a_maximum_is_split_only_where_it_must_be_large(event, branches):
    [each] = climbs(f"P({event.format(x='A[0, 0]', y='A[0, 1]')})", **NORMAL)
    assert list(map(len, each.covers)) == [branches]


def test_a_trial_depends_neither_on_other_levels_nor_on_other_trials():
    first, *others = climbs("P(abs(A[0, 0]) >= t)", t=[3, 1, 4.5], **NORMAL)
    for each, found in zip([first, *others], first.run_with(others, range(3)), strict=True):
        for name, column in each.run(range(1, 3)).items():
            assert column.tobytes() == found[name][1:].tobytes()


def test_one_climb_serves_all_levels(monkeypatch):
    first, *others = climbs("P(sigma_max >= t)", t=[2, 3, 4], **NORMAL)
    assert {each.pass_identity for each in others} == {first.pass_identity}
    calls = []
    monkeypatch.setattr(experiment, "climb", lambda *arguments: calls.append(arguments) or ladder.climb(*arguments))
    first.run_with(others, range(2))
    assert len(calls) == 2
