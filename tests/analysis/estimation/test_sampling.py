"""The significance level itself. A coverage test cannot see it, since intervals that may stop are cautious anyway.

Each test takes a table's count of successes, and computes by SciPy the interval that the documented level gives.
"""

import math

import pytest
from scipy import stats

from learnopt.analysis.estimation import intervals
from learnopt.analysis.estimation.sampling import Sampling

pytestmark = pytest.mark.usefixtures("undrawn")

SEEN = "P(zero_columns == 0)"  # it has no exact value in the product


def assert_level(row, alpha):
    trials = int(row["trials"])
    theirs = stats.binomtest(round(row["estimate"] * trials), trials).proportion_ci(1 - alpha)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(theirs, rel=1e-6)


def test_checkpoints_grow_by_their_factor_and_share_alpha():
    sampling = Sampling.growing(100, 1000, 0.05)
    assert sampling.checkpoints == (100, 200, 400, 800, 1000)
    assert sampling.look(None, 400).confidence == pytest.approx(0.99)


def test_a_fixed_number_of_trials_has_all_of_alpha(tables):
    assert_level(tables("measure", of=SEEN, n=4, N=3, trials=500, confidence=0.9)["measure"].iloc[0], 0.1)
    assert_level(tables("rank", n=4, N=5, field="R", trials=500, confidence=0.9)["rank"].iloc[0], 0.1)


def test_measure_divides_alpha_among_its_checkpoints(tables):
    row = tables("measure", of=SEEN, n=4, N=3, trials=6400, precision=0.05)["measure"].iloc[0]
    assert row["trials"] == 800
    assert_level(row, 0.05 / len([100, 200, 400, 800, 1600, 3200, 6400]))


def test_rank_divides_alpha_among_its_checkpoints(tables):
    row = tables("rank", n=4, N=4, field="R", trials=640, precision=0.1)["rank"].iloc[0]
    assert row["trials"] == 320
    assert_level(row, 0.05 / len([20, 40, 80, 160, 320, 393]))  # the last is Hoeffding's log(128/α)/(2·0.1²)


def test_a_claim_has_a_thousandth_of_the_error_rate_and_divides_it(tables):
    row = tables("claims", check=f"{SEEN} >= 0.3", n=4, N=3, trials=40_000)["points"].iloc[0]
    assert row["trials"] == 2500
    assert_level(row, 0.001 / 1000 / len([2500, 10_000, 40_000]))


def test_a_threshold_divides_alpha_among_its_bisection_and_its_rounds(tables, monkeypatch):
    levels, binomial_interval = set(), intervals.binomial_interval

    def spy(successes, trials, confidence, unknown=0):
        levels.add(confidence)
        return binomial_interval(successes, trials, confidence, unknown)

    def alphas(check=f"{SEEN} >= 0.5", **keys):
        levels.clear()
        tables("threshold", check=check, n=1, N=2, vary="p", between=[0, 0.8], precision=1 / 32, **keys)
        return sorted(1 - level for level in levels)

    monkeypatch.setattr(intervals, "binomial_interval", spy)
    values = 9 + math.log2(4 * 32) + 8  # the rungs, and the steps of a bisection
    alone = 0.05 / values / len([16, 64, 256, 1024])
    assert alphas(trials=1024) == pytest.approx([alone])
    assert alphas(f"{SEEN} >= P(zero_rows > 0, p=0.707)", trials=1024) == pytest.approx([alone / 2])
    bisection = 0.1 * 0.05 / values / len([16, 64, 256, 1024, 2048, 4096, 8192, 16384, 32768, 65536])
    rounds = sorted(0.05 * share * part for share in (0.75, 0.12, 0.03) for part in (0.3, 0.7))
    least, *others = alphas(trials=65536, seed=range(4))
    assert least == pytest.approx(bisection)
    assert others[-2:] == pytest.approx(rounds[-2:])
    assert all(any(each == pytest.approx(alpha) for alpha in rounds) for each in others)


def test_arithmetic_in_a_verdict_divides_alpha_among_its_terms(tables):
    row = tables("claims", check=f"{SEEN} + 0*E(zero_rows) >= 0.3", n=4, N=3, trials=2500)["points"].iloc[0]
    assert_level(row, 0.001 / 1000 / 2)
