"""A run of many claims keeps its error rate, and no estimate stops before it could have met its rare values."""

import pytest
from scipy import stats

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan


def checkpoints(study, **keys):
    [request] = make_plan(make_settings({"study": study, **keys})).requests
    return request.checkpoints


@pytest.mark.usefixtures("undrawn")
def test_more_measurements_than_shares_divide_the_error_rate_among_them(tables, monkeypatch):
    monkeypatch.setattr("learnopt.analysis.studies.claims.study.SHARES", 2)
    check = "P(zero_columns == 0) >= P(zero_rows == 0)"
    row = tables("claims", check=check, n=4, N=3, seed=range(3), trials=30)["points"].iloc[0]
    theirs = stats.binomtest(round(30 * row["estimate"]), 30).proportion_ci(1 - 0.001 / (3 * 2))
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(theirs, rel=1e-6)


def test_a_claim_on_an_unbounded_mean_starts_at_a_tenth_of_its_trials():
    first, *_, last = checkpoints("claims", check="E(rows_needed) <= 100", n=8, p=0.3, field="R")
    assert first == last / 10


@pytest.mark.parametrize(
    ("of", "keys", "first"),
    [
        ("P(zero_columns == 0)", {"N": 8, "precision": 0.1}, 100),
        ("E(rows_needed)", {"field": "R", "precision": 0.1}, 1000),  # it has no known range
        ("P(not full_rank)", {"field": "R", "N": 60}, 1000),  # importance sampling must meet its rare strata
    ],
)
def test_a_measurement_starts_later_where_rare_trials_matter(of, keys, first):
    assert checkpoints("measure", of=of, n=8, **keys)[0] == first
