"""Equivalent forms of an event get the same method, exact value and verdict, and forms that differ do not."""

import itertools

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.usefixtures("undrawn")

FAILURES = [
    *("not full_rank", "corank > 0", "rank < n", "corank != 0", "not corank == 0", "rank <= n - 1", "rows_needed > N"),
    *("sigma_min == 0", "not sigma_min > 0", "corank >= 1 or not full_rank", "corank(field=R) > 0"),
]
OF_A_SQUARE = ["det == 0", "abs(det) < 1", "log_det < 0", "not independent_rows", "det**2 <= 0"]


def field_for(event):
    return {} if "field" in event else {"field": "R"}


@pytest.mark.parametrize("event", FAILURES)
def test_a_rare_failure_is_decided_however_it_is_spelt(tables, event):
    keys = {"n": 16, "N": 64, "trials": 1000}
    usual = tables("claims", check="P(not full_rank) <= 1e-10", field="R", **keys)["points"].iloc[0]
    found = tables("claims", check=f"P({event}) <= 1e-10", **keys, **field_for(event))["points"].iloc[0]
    assert (found["verdict"], found["evidence"]) == ("holds", "importance sampling (approximate)")
    assert found["estimate"] == usual["estimate"] == pytest.approx(136 * 2.0**-64, rel=0.1, abs=0)


@pytest.mark.parametrize("event", FAILURES + OF_A_SQUARE)
def test_every_spelling_has_the_exact_value(tables, event):
    """Of the 512 matrices of size 3 × 3, 174 are invertible over R."""
    table = tables("measure", of=f"P({event}),P(not ({event}))", n=3, trials=3000, **field_for(event))["measure"]
    assert table["exact"].tolist() == [338 / 512, 174 / 512]
    assert table["estimate"].tolist() == pytest.approx([338 / 512, 174 / 512], abs=0.04)


@pytest.mark.parametrize(
    ("event", "holds"),
    [
        ("corank > 1", lambda A: np.linalg.matrix_rank(A) < 2),
        ("det > 0", lambda A: np.linalg.det(A) > 0.5),
        ("det <= 0", lambda A: np.linalg.det(A) < 0.5),
        ("sigma_min <= 0.5", lambda A: np.linalg.svd(A)[1][-1] <= 0.5),
        ("rank(N=2) < n", lambda A: True),
        ("rank(N=2) < rank", lambda A: np.linalg.matrix_rank(A[:2]) < np.linalg.matrix_rank(A)),
    ],
)
def test_another_event_is_not_taken_for_a_failure(tables, event, holds):
    """The false-alarm rate is 1e-6."""
    truth = np.mean([holds(np.reshape(entries, (3, 3))) for entries in itertools.product((0, 1), repeat=9)])
    row = tables("measure", of=f"P({event})", n=3, field="R", trials=4000, confidence=1 - 1e-6)["measure"].iloc[0]
    assert row["ci_low"] <= truth <= row["ci_high"]
    assert np.isnan(row["exact"]) or row["exact"] == truth


@pytest.mark.parametrize(
    "of",
    [
        "sum(P(full_rank) for N in range(6,8))",
        "prod(P(full_rank) for n in range(2,4))",
        "sum(N*E(rank) for N in range(6,8))",
        "sum(P(full_rank) for p in [0.1, 0.2])",
        "E(sum(rank for N in range(6,8)))",
    ],
)
def test_an_index_that_would_not_reach_the_trials_is_refused(tables, of):
    with pytest.raises(ValueError, match=r"the index \w of a sum"):
        tables("measure", of=of, n=6, field="F2")


def test_an_index_that_is_a_mere_number_is_allowed(tables, cli):
    table = tables("measure", of="E(sum(k*(corank == k) for k in range(5))),E(corank)", n=4, field="F2", trials=100)
    assert table["measure"]["estimate"].nunique() == 1
    _, printed, _ = cli("study=measure 'of=E(sum(N*full_rank for N in range(5)))' n=4 field=F2 trials=10 jobs=1")
    assert "the index N of a sum or product does not change the trials" in printed


def test_equal_formulas_have_equal_rows(tables):
    table = tables("measure", of="E(rank % 2),E(rank - 2*floor(rank/2))", n=8, field="R", trials=200)["measure"]
    assert len(table.drop(columns="of").drop_duplicates()) == 1


def test_an_event_that_no_method_reaches_has_a_note(cli):
    command = "study=measure 'of=P(corank > 3)' n=16 N=64 field=R trials=100 jobs=1"
    _, printed, _ = cli(command)
    assert "learnopt study=tail of='P(corank > 3)'" in printed
    _, printed, _ = cli(f"{command} design=fixed_column")  # its rows depend on each other, so it has no move
    assert "no method here reaches a rarer outcome" in printed


def test_measure_stops_importance_sampling_at_two_per_cent_and_says_so(cli):
    _, printed, _ = cli("study=measure 'of=P(corank > 0)' n=12 N=40 field=R jobs=1")
    assert "uses importance sampling" in printed
    row = pd.read_csv("outputs/measure/tables/measure.csv").iloc[0]
    assert row["trials"] == 1000
    assert (row["ci_high"] - row["ci_low"]) / 2 / 1.96 < 0.02 * row["estimate"]


def test_uniform_signs_fail_as_smaller_zeros_and_ones_do(tables):
    """Two equal or opposite rows or columns, with the probability 2·n(n − 1)/2ⁿ, are nearly all failures."""
    row = tables("measure", of="P(not full_rank)", entries="signs", n=48, field="R")["measure"].iloc[0]
    assert row["estimate"] == pytest.approx(2 * 48 * 47 / 2**48, rel=0.1, abs=0)
    row = tables("tail", entries="signs", n=4, N=30)["tail"].iloc[0]
    assert row["log10_failure"] == pytest.approx(row["log10_exact"], abs=0.03)


def test_two_plugins_that_draw_for_themselves_have_a_note(cli, tmp_path):
    (tmp_path / "own.py").write_text(
        "def a(A, rng):\n    return rng.random()\n\ndef b(A, rng):\n    return rng.random()\n"
    )
    _, printed, _ = cli("study=measure 'of=E(a*b)' quantity=own.py:a,own.py:b n=2 trials=10 jobs=1")
    assert "a and b each have their own rng" in printed
