"""Thresholds and their fits, against closed forms. A test over seeds gives a false alarm with probability below 1e-3.

benchmarks/intervals.py measures the same coverage over hundreds of seeds.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from learnopt.analysis import run
from learnopt.analysis.studies.threshold.node import Node

pytestmark = pytest.mark.usefixtures("undrawn")

# It has no exact value in the product, so it is sampled. Under D_p the truth is (1 − (1 − p)^N)^n.
SEEN = "P(zero_columns == 0)"


def assert_covers(table, truth):
    covered = int(((table["ci_low"] <= truth) & (truth <= table["ci_high"])).sum())
    assert covered >= stats.binom.ppf(3e-4, len(table), 0.95)


def coupons(n, N):
    return sum((-1) ** j * math.comb(n, j) * Fraction(n - j, n) ** N for j in range(n + 1))


def test_an_exact_threshold_needs_no_trial(tables):
    table = tables("threshold", check="P(full_rank) >= 0.95", design="fixed_size", k=1, n=[5, 20], field="R")[
        "threshold"
    ]
    expected = [next(N for N in itertools.count(n) if coupons(n, N) >= Fraction(95, 100)) for n in (5, 20)]
    assert table[["estimate", "ci_low", "ci_high", "trials"]].to_numpy().tolist() == [[N, N, N, 0] for N in expected]
    assert "N" not in table


def test_a_real_exact_threshold_has_many_digits(tables):
    [row] = tables("threshold", check="P(full_rank) >= 0.5", n=1, N=3, field="R", vary="p", between=[0, 1])[
        "threshold"
    ].to_dict("records")
    assert row["estimate"] == pytest.approx(1 - 0.5 ** (1 / 3), rel=1e-9)
    assert pd.isna(row["p"])


@pytest.mark.parametrize(("sign", "expected"), [(">=", 2), (">", 3), ("<=", 2), ("<", 1)])
def test_the_estimate_is_the_boundary_value_at_which_it_holds(tables, sign, expected):
    table = tables("threshold", check=f"P(full_rank) {sign} 3/4", n=1, field="R")["threshold"]
    assert table["estimate"].tolist() == [expected]
    assert ("holds up to" in str(table["remark"][0])) == ("<" in sign)


@pytest.mark.slow
def test_intervals_along_N_cover_at_their_rate(tables):
    keys = {"check": "P(full_rank) >= 0.5", "n": 6, "field": "R", "seed": range(25), "precision": 0.03}
    table = tables("threshold", design="size_law", sizes="(j == 1) + 9*(j == 0)", **keys)["threshold"]

    def success(N):
        return sum((-1) ** j * math.comb(6, j) * (1 - j / 60) ** N for j in range(7))

    truth = next(N for N in itertools.count(6) if success(N) >= 0.5)
    assert_covers(table, truth)
    assert (table["ci_high"] - table["ci_low"] <= 0.06 * table["estimate"]).all()
    assert table["estimate"].mean() == pytest.approx(truth, abs=1.5)
    assert table["remark"].isna().all()


def test_a_flat_curve_reaches_its_precision_with_few_trials(tmp_path):
    keys = {"optimizer": "average_weight", "design": "fixed_size", "n": 16, "k": 8, "precision": 0.2}
    result = run("threshold", check="P(optimal) >= 0.5", **keys, out=tmp_path, jobs=1)
    row, trials = result.tables["threshold"].iloc[0], result.trials()
    assert row["ci_high"] <= 1.4 * row["ci_low"]
    assert row["ci_low"] < 255 < row["ci_high"]  # 10,000 trials give 0.486 at N = 240, and 0.525 at 290
    stored = pd.read_parquet(tmp_path / "trials" / "optimize")
    assert len(stored) <= 16_000
    assert sorted(zip(trials["N"], trials["trial"], trials["optimal"], strict=True)) == sorted(
        zip(stored["N"], stored["trial"], np.isclose(stored["value"], stored["optimum"], 1e-12, 0), strict=True)
    )
    assert trials.groupby("N").size().max() == row["trials"]


def test_a_round_tests_trials_that_its_pilot_has_not_read(tables, monkeypatch):
    """In a round, too, an inner value is tested only after the middle one on its side is decided."""
    looks, compare = [], Node.compare

    def spy(node, sampling, store, trials):
        looks.append((node, len(sampling.checkpoints) == 1, trials, compare(node, sampling, store, trials)))
        return looks[-1][-1]

    monkeypatch.setattr(Node, "compare", spy)
    tables("threshold", check=f"{SEEN} >= 0.5", n=1, N=2, vary="p", between=[0, 0.8], seed=range(8))
    rounds = {}
    for place, (node, is_test, _, comparison) in enumerate(looks):
        if is_test:
            pilot = [(x, t) for x, _, t, _ in looks[:place] if x.point["seed"] == node.point["seed"]]
            assert all(x.first + trials <= node.first for x, trials in pilot if x.first != node.first)
            rounds.setdefault((node.point["seed"], node.first), []).append((node.value, comparison.verdict))
    assert len(rounds) >= 8
    assert any(len(tests) == 4 for tests in rounds.values())
    for tests in (each for each in rounds.values() if len(each) > 2):
        (low, below), (high, above), *others = tests
        for value, _ in others:
            if low < value < high:
                assert below == "refuted" if value - low < high - value else above == "holds"


def test_a_threshold_of_full_rank_is_a_quantile_of_the_rows_needed(tmp_path):
    keys = {"check": "P(full_rank) >= 0.9", "design": "fixed_size", "k": 3, "n": 32, "field": "R", "precision": 0.001}
    row = run("threshold", **keys, trials=2048, out=tmp_path, jobs=1).tables["threshold"].iloc[0]
    needed = np.sort(pd.read_parquet(tmp_path / "trials" / "rank")["rows_needed"])
    tail = 0.05 / len([16, 64, 256, 1024, 2048]) / 2
    first, last = int(stats.binom.ppf(tail, 2048, 0.9)), int(stats.binom.isf(tail, 2048, 0.9)) + 1
    assert (row["ci_low"], row["ci_high"]) == (needed[first - 1], needed[last - 1])


def test_every_spelling_of_full_rank_has_one_threshold(tables):
    keys = {"design": "fixed_size", "k": 3, "n": 32, "field": "R", "trials": 1024}
    checks = "P(full_rank) >= 0.95", "P(corank == 0) >= 0.95", "P(rank < n) <= 0.05"
    rows = [tables("threshold", check=check, **keys)["threshold"].iloc[0] for check in checks]
    assert len({(row["ci_low"], row["ci_high"]) for row in rows}) == 1


def test_an_override_of_the_varied_key_may_pass_the_limit_far_up(tables):
    """Over F2, 8 columns have full rank with the probability 0.939 at 12 rows, and 0.985 at 14."""
    assert tables("threshold", check="P(full_rank, N=2*N) >= 0.95", n=8, field="F2")["threshold"]["estimate"][0] == 7


def power(N):
    return stats.binom.sf(stats.binom.isf(0.05, N, 0.5), N, 0.7)


CRITICAL = stats.binom.isf(0.05, range(81), 0.5).tolist()


def rejects(A, rng):
    return bool(rng.binomial(len(A), 0.7) > CRITICAL[len(A)])


def test_each_whole_value_of_a_short_interval_is_tried(tmp_path):
    """The power of an exact test has teeth: it passes 0.8 at N = 37, and is 0.776 at 41."""
    keys = {"quantity": rejects, "check": "P(rejects) >= 0.8", "n": 2, "between": [10, 80], "trials": 4000, "seed": 1}
    result = run("threshold", **keys, out=tmp_path, jobs=1)
    row = result.tables["threshold"].iloc[0]
    assert set(range(row["ci_low"], row["ci_high"] + 1)) <= set(result.trials()["N"])
    assert power(41) < 0.8 < power(row["estimate"])


@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
def test_the_inequality_is_not_seen_to_fail_at_the_estimate(tmp_path, seed):
    """This curve has teeth of height 0.15, and its last crossing is at 246."""
    keys = {"check": "P(n*deviation <= 0.5) >= 0.5", "design": "fixed_size", "k": 1, "n": 16, "seed": seed}
    row = run("threshold", **keys, out=tmp_path, jobs=1).tables["threshold"].iloc[0]
    N = row["estimate"]
    counts = np.random.default_rng(0).multinomial(N, [1 / 16] * 16, 20_000)
    assert (np.abs(32 * counts - 2 * N).max(axis=1) <= N).mean() > 0.47
    assert "is the last crossing," not in str(row["remark"])


def test_a_row_shows_the_keys_that_its_trials_used(tables):
    keys = {"check": "P(full_rank, entries=uniform) >= 0.9", "n": 4, "field": "F3"}
    assert tables("threshold", **keys)["threshold"]["p"].tolist() == pytest.approx([2 / 3])


def test_a_key_that_follows_N_only_far_up_is_not_shown_as_fixed(tables):
    table = tables("threshold", check="P(full_rank) >= 0.9", n=1, p="min(0.01, 2/N + 0.005)", field="R")["threshold"]
    assert (table["estimate"].tolist(), table["p"].isna().all()) == ([230], True)


def test_a_key_that_is_a_formula_moves_with_the_varied_one(tables):
    keys = {"vary": "c", "between": [0.5, 4], "p": "c/N", "n": 4, "N": [10, 20]}
    table = tables("threshold", check=f"{SEEN} >= 0.5", **keys)["threshold"]
    truths = [optimize.brentq(lambda c, N=N: (1 - (1 - c / N) ** N) ** 4 - 0.5, 0.5, 4) for N in table["N"]]
    assert_covers(table, np.array(truths))
    assert "c" not in table


def test_a_rare_failure_has_a_threshold_too(tables):
    table = tables("threshold", check="P(not full_rank) <= 1e-20", n=16, p=0.1, field="R", precision=0.001)["threshold"]
    assert table["estimate"].tolist() == [math.ceil(math.log(1e-20 / 16) / math.log(0.9))]  # a zero column


@pytest.mark.slow
def test_the_result_depends_on_neither_workers_nor_the_store(tables, tmp_path):
    keys = {"check": f"{SEEN} >= 0.5", "n": 4, "p": [0.01, 0.02], "precision": 0.05}  # each takes a round
    tables("threshold", **keys | {"precision": 0.03})
    for i in 1, 2:
        tables("threshold", **keys, shard=f"{i}/2", out=tmp_path / "shards")
    parts = set(tmp_path.glob("shards/trials/*/*"))
    merged = tables("threshold", **keys, out=tmp_path / "shards")["threshold"]
    assert set(tmp_path.glob("shards/trials/*/*")) == parts
    pd.testing.assert_frame_equal(merged, tables("threshold", **keys)["threshold"])


@pytest.mark.parametrize(
    ("keys", "remark", "has_estimate"),
    [
        (
            {"check": "E(ratio) >= 0.85", "precision": 0.3, "n": 30, "k": 4, "noise": 0.5, "design": "fixed_size"},
            "not monotone",
            True,
        ),
        (
            {"check": "P(full_rank) >= 0.3", "n": 5, "field": "R", "vary": "p", "between": [0, 1]},
            "last crossing that was found",
            True,
        ),
        ({"check": "P(full_rank) >= 0.5", "n": 8, "k": 2, "field": "F2", "design": "fixed_size"}, "no crossing", False),
        ({"check": f"{SEEN} >= 0.5", "n": 4, "p": 0.01, "trials": 100}, "precision is not reached", True),
        ({"check": f"{SEEN} >= 1", "n": 4}, "certainty", False),
    ],
)
def test_the_remark_says_what_went_wrong(tables, keys, remark, has_estimate):
    [row] = tables("threshold", **keys)["threshold"].to_dict("records")
    assert remark in row["remark"]
    assert pd.notna(row["estimate"]) == has_estimate


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "which inequality"),
        ("'check=P(full_rank) == 0.5'", "one inequality"),
        ("'check=0.1 < P(full_rank) < 0.5'", "one inequality"),
        ("'check=P(full_rank) > 0.5' N=4", "between"),
        ("'check=P(full_rank) > 0.5' vary=p", "between"),
        ("'check=P(full_rank) > 0.5' vary=p between=0.5,0.1", "lower value"),
        ("'check=P(full_rank) > 0.5' vary=p between=-1,1", "p must be"),
        ("'check=P(full_rank) > 0.5' vary=noise between=0,1", "does not depend"),
        ("'check=P(full_rank) > 0.5' vary=field between=0,1", "takes a number"),
        ("'check=P(full_rank) > 0.5' vary=n between=2,9 'N=range(n,2*n)'", "cannot depend"),
        ("'check=E(rows_needed) > 5'", "does not depend on N"),
        ("'check=P(full_rank) > 0.5' fit=C*N", "no value here"),
        ("'check=P(full_rank) > 0.5' 'fit=C*lg(n)'", "unknown function"),
    ],
)
def test_bad_input_is_refused_before_any_trial(cli, tmp_path, line, cause):
    code, _, error = cli(f"study=threshold {line}")
    assert (code, cause in error, error.count("\n")) == (2, True, 1), error
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.mark.slow
def test_a_law_of_thresholds_covers_and_a_wrong_one_is_flagged(tables):
    keys = {"check": f"{SEEN} >= 0.5", "n": 1, "p": [0.04, 0.02, 0.01], "seed": range(8), "precision": 0.15}
    table = tables("threshold", fit=["C/log(1 - p) + 1/2", "D/sqrt(p)"], **keys)["fit"]
    assert_covers(table[table["parameter"] == "C"], math.log(0.5))
    assert (table[table["parameter"] == "D"]["p_value"] < 0.01).all()


@pytest.mark.slow
def test_the_standard_error_of_a_threshold_is_that_of_its_scatter(tables):
    keys = {"check": f"{SEEN} >= 0.5", "n": 1, "N": 2, "vary": "p", "between": [0, 0.8], "seed": range(40)}
    table = tables("threshold", fit="C", **keys)["fit"]
    errors = (table["estimate"] - (1 - 0.5**0.5)) / ((table["ci_high"] - table["ci_low"]) / 2 / 1.96)
    assert stats.chi2.ppf(4e-4, 40) < (errors**2).sum() < stats.chi2.isf(4e-4, 40)


def test_a_law_of_whole_thresholds_may_leave_out_their_rounding(tables):
    keys = {"check": "P(not full_rank) <= d", "d": "geomspace(1e-20,1e-4,12)", "n": 30, "field": "F2"}
    table = tables("threshold", fit=["n + a*log2(1/d)", "n + log2(1/d) + 1/2", "n + log2(1/d) + 3"], **keys)["fit"]
    assert (table["p_value"] > 0.01).tolist() == [True, True, False]
    assert table["ci_low"][0] < 1 < table["ci_high"][0]


def test_an_exact_threshold_too_near_zero_has_only_its_interval(tables):
    keys = {"check": "P(full_rank) >= 1e-200", "vary": "p", "between": [0, 0.5], "n": 3, "N": 3, "field": "F2"}
    [row] = tables("threshold", **keys)["threshold"].to_dict("records")
    assert (pd.isna(row["estimate"]), "trials" in row["remark"]) == (True, False)
    assert row["ci_low"] < (1e-200 / 6) ** (1 / 3) < row["ci_high"]
