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


def test_a_key_that_is_a_formula_moves_with_the_varied_one(tables):
    keys = {"vary": "c", "between": [0.5, 4], "p": "c/N", "n": 4, "N": [10, 20], "seed": range(2)}
    table = tables("threshold", check=f"{SEEN} >= 0.5", **keys)["threshold"]
    truths = [optimize.brentq(lambda c, N=N: (1 - (1 - c / N) ** N) ** 4 - 0.5, 0.5, 4) for N in table["N"]]
    assert_covers(table, np.array(truths))
    assert "c" not in table


def test_a_rare_failure_has_a_threshold_too(tables):
    table = tables("threshold", check="P(not full_rank) <= 1e-20", n=16, p=0.1, field="R", precision=0.001)["threshold"]
    assert table["estimate"].tolist() == [math.ceil(math.log(1e-20 / 16) / math.log(0.9))]  # a zero column


def test_the_result_depends_on_neither_workers_nor_the_store(tables, tmp_path):
    keys = {"check": "E(ratio) >= 0.9", "optimizer": "average_weight", "n": 8, "design": "fixed_size", "precision": 0.2}
    tables("threshold", **keys | {"precision": 0.1})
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
        ({"check": "P(full_rank) >= 0.3", "n": 5, "field": "R", "vary": "p", "between": [0, 1]}, "last crossing", True),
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


def test_a_law_of_thresholds_covers_and_a_wrong_one_is_flagged(tables):
    keys = {"check": f"{SEEN} >= 0.5", "n": 1, "p": [0.04, 0.02, 0.01], "seed": range(8), "precision": 0.15}
    table = tables("threshold", fit=["C/log(1 - p) + 1/2", "D/sqrt(p)"], **keys)["fit"]
    assert_covers(table[table["parameter"] == "C"], math.log(0.5))
    assert (table[table["parameter"] == "D"]["p_value"] < 0.01).all()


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
