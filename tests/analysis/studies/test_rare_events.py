"""Splitting through the studies. An estimate may miss by a factor of 2, which is over 5 of its standard errors."""

import math
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from learnopt.analysis import run
from learnopt.analysis.estimation.methods import splitting
from learnopt.simulate.errors import InputError
from learnopt.simulate.splitting.experiment import Climbs

pytestmark = pytest.mark.usefixtures("undrawn")

PAIR = {"entries": "gaussian", "n": 1, "N": 2}  # P(sigma_max >= t) = exp(−t²/2)
ROW = {"entries": "gaussian", "n": 2, "N": 1}
TAIL = "P(sigma_max >= t)"


@pytest.fixture
def tail(tables):
    def one_row(of, **keys):
        [row] = tables("tail", of=of, **keys)["tail"].itertuples()
        return row

    return one_row


def assert_right(row, truth):
    assert (row.reliable, row.method) == (True, "splitting")
    assert row.log10_failure == pytest.approx(math.log10(truth), abs=math.log10(2))


def assert_declined(row, cause):
    assert not row.reliable
    assert cause in row.remark


def test_one_run_gives_the_curve_its_fit_and_its_figure(tmp_path):
    keys = {"t": [3, 4, 5, 7], "fit": "exp(-c*t**2),exp(-c*t)", "figure.overlay": "2*exp(-t**2/4)"}
    result = run("tail", of=TAIL, **PAIR, **keys, out=tmp_path, jobs=1)
    for row in result.tables["tail"].itertuples():
        assert_right(row, math.exp(-(row.t**2) / 2))
        assert row.trials >= 12
        assert row.relative_error <= 0.2
    true, false = result.tables["fit"].itertuples()
    assert true.estimate == pytest.approx(0.5, abs=0.01)
    assert false.p_value < 1e-6 < true.p_value
    assert 2 < false.estimate < 3  # in logarithms it runs among the points. Below them all it would be 3.5
    assert (tmp_path / "figures" / "tail.png").exists()
    assert splitting.CAVEAT in result.notes


def test_the_table_keeps_its_columns(tables):
    of_rank, of_event = tables("tail", n=4, N=40, field="F2")["tail"], tables("tail", of=TAIL, t=2, **PAIR)["tail"]
    assert {*of_rank, "of", "remark"} - {"field", "k"} <= {*of_event}


def test_a_point_is_the_same_alone_in_a_list_resumed_and_in_shards(tmp_path):
    def table(out, **keys):
        run("tail", **{"of": TAIL, "t": [2, 3], "out": tmp_path / out, "jobs": 1} | PAIR | keys)
        return "shard" in keys or (tmp_path / out / "tables" / "tail.csv").read_text().splitlines()

    whole = table("whole", precision=0.075)
    assert table("alone", t=2, precision=0.075) == whole[:2]
    assert table("resumed") != whole
    assert table("resumed", precision=0.075) == whole
    for shard in "1/2", "2/2":
        table("shards", precision=0.075, shard=shard)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Climbs, "_trial")  # nothing is left to compute
        assert table("shards", precision=0.075) == whole


@pytest.mark.slow
def test_workers_and_dask_give_the_same_bytes(tmp_path):
    def total(A, rng):
        return A.sum()

    tables = set()
    for keys in {"jobs": 1}, {"jobs": 2, "backend": "dask"}:  # a plug-in always runs on a worker
        run("tail", of="P(total + A[0, 1] >= t)", quantity=total, t=[2, 4], **ROW, out=tmp_path, **keys)
        tables.add((tmp_path / "tables" / "tail.csv").read_bytes())
        shutil.rmtree(tmp_path / "trials")
    assert len(tables) == 1


def test_a_condition_divides_the_estimate(tail):
    row = tail("P(A[0, 0] > 5, given=A[0, 0] > 1 and A[0, 1] > 0)", **ROW)
    assert_right(row, stats.norm.sf(5) / stats.norm.sf(1))
    assert_declined(tail("P(A[0, 0] > 3, given=A[0, 1] > 3)", **ROW), "the condition is rare")


def test_an_estimate_of_a_weight_has_its_binomial_tail(tail):
    """Given N_1 = m, the heavy element is in a binomial number c of those samples, and the error is 2·c/m − 1."""
    m, c = np.ogrid[1:61, :61]
    truth = (stats.binom.pmf(m, 60, 0.5) * stats.binom.pmf(c, m, 0.5) * (abs(2 * c - m) >= 0.815 * m)).sum()
    assert_right(tail("P(abs(estimate - weight) >= 0.815)", objective="light_and_heavy", p=0.5, N=60), truth)


@pytest.mark.slow
def test_a_ratio_agrees_with_plain_trials(tail, tables):
    keys = {"objective": "staircase", "optimizer": "average_weight", "k": 2, "N": 60}
    plain = tables("measure", of="P(ratio <= 0.8)", trials=2000, **keys)["measure"]["estimate"][0]
    assert 0.05 < plain < 0.25
    assert_right(tail("P(ratio <= 0.8)", **keys), plain)


def test_plugins_of_rows_and_of_quantities_are_served(tail):
    def rows(rng, count, n, p, k):
        return rng.exponential(size=(count, n))

    def total(A, rng):
        return A.sum()

    assert_right(tail("P(total >= 12)", design=rows, quantity=total, n=1, N=6), stats.gamma.sf(12, 6))


def test_a_flat_score_is_declined(tail):
    row = tail("P(zero_columns >= 1)", n=4, N=60)
    assert_declined(row, "the pilot stalls")
    assert pd.isna(row.log10_failure)
    assert row.trials == 12


@pytest.mark.slow
def test_one_huge_entry_is_found(tail):
    assert_right(tail("P(sqrt(3)*sum(A) > 1e4)", entries="student", N=1, n=50), 50 * stats.t.sf(1e4, 3))


@pytest.mark.slow
def test_a_thin_sheet_is_followed(tail):
    """With one row more than columns, n·sigma_min²/2 is exponential."""
    assert_right(tail("P(sigma_min <= 1e-5)", entries="gaussian", n=2, N=3), 1e-10)


@pytest.mark.parametrize("event", ["max({0}, {1}) >= 9", "(9 + min(-{0}, -{1}))/(-2) >= 0"])
def test_a_branch_that_trails_at_first_is_found(tail, event):
    event = event.format("A[0, 0]", "9*exp(3*(A[0, 1] - 7))")
    assert_right(tail(f"P({event})", **ROW), stats.norm.sf([7, 9]).sum())


@pytest.mark.slow
def test_climbs_that_miss_one_huge_entry_give_no_verdict(tables):
    """One entry above 60 gives it the probability 1e-22, while the climbs make all thirty large."""
    keys = {"entries": "student", "df": 20, "N": 1, "n": 30, "trials": 100}
    [claim] = tables("claims", check="P(sum(A) > 60) <= 1e-24", **keys)["claims"].itertuples()
    assert claim.verdict == "undecided"
    assert "one huge entry" in claim.remark


def test_a_score_may_be_undefined_outside_the_condition(tail):
    assert_right(tail("P(sqrt(A[0, 0] - 1) > 2, given=A[0, 0] > 1)", **ROW), stats.norm.sf(5) / stats.norm.sf(1))


def test_every_spelling_of_full_rank_has_one_answer(tail):
    """A 3 × 3 matrix this sparse is invertible almost only where it is one of the six permutations."""
    rows = [tail(f"P({event})", n=3, p=0.01) for event in ("det != 0", "sigma_min > 0", "full_rank(field=R)")]
    assert len({row.log10_failure for row in rows}) == 1
    assert_right(rows[0], 6e-6)
    for event in "not full_rank", "corank > 0", "rank < n":
        with pytest.raises(InputError, match="rare failures are not estimated"):
            tail(f"P({event})", entries="signs", n=12, N=60, field="F3")


def test_a_branch_that_counts_nothing_is_not_taken_for_nothing(tail):
    """The first branch gives 1e-10 of it, and the second only 1e-12."""
    row = tail("P((A[0, 0] > 4.3 and A[0, 1] > 4.2) or A[0, 1] < -7)", trials=12, **ROW)
    assert_declined(row, "too few matrices")


def stored_climbs(weights, **flags):
    """Stand in for the climbs with these outcomes, in turn."""

    def run_with(self, others, trials):
        usual = {"log_beyond": -math.inf, "given": 1.0, "stalled": False, "died": False, "unknown": False}
        columns = {"log_weight": np.log(weights) - 46, "log_missed": -math.inf} | usual | flags
        return [{name: np.resize(column, trials.stop)[trials.start :] for name, column in columns.items()}]

    return run_with


@pytest.mark.parametrize(
    ("weights", "flags", "cause"),
    [
        ([1000] + [1] * 200, {}, "one climb has too much of the weight"),
        ([1], {"died": [True, False, False]}, "climbs die"),
        ([1], {"stalled": True, "log_beyond": -44.0}, "the pilot stalls"),
        ([1], {"unknown": [False, True]}, "unknown"),
    ],
)
def test_a_sign_of_trouble_gives_no_verdict(tail, tables, monkeypatch, weights, flags, cause):
    """The weights are near 1e-20, so each claim would be decided."""
    monkeypatch.setattr(Climbs, "run_with", stored_climbs(weights, **flags))
    assert_declined(tail(TAIL, t=9, **PAIR), cause)
    for bound in 1e-10, 1e-30:
        [claim] = tables("claims", check=f"{TAIL} <= {bound}", t=9, trials=100, **PAIR)["claims"].itertuples()
        assert claim.verdict == "undecided"
        assert cause in claim.remark


def test_the_lower_end_holds_for_any_law_of_the_weights():
    """Of 400 ends at α = 0.1, more than 70 are too high with probability below 1e-6."""
    rng = np.random.default_rng(0)
    for draw in lambda: rng.normal(-0.5, 1, 12), lambda: np.where(rng.random(12) < 0.9, -math.log(0.9), -math.inf):
        ends = np.array([splitting._proved_lower_end(draw(), 0.1) for _ in range(400)])
        assert (ends > 1).sum() <= 70
        assert np.median(ends) > 0.4


@pytest.mark.parametrize(
    ("of", "keys", "cause"),
    [
        ("E(sigma_max)", {}, "tail takes a probability"),
        ("P(sigma_max > 9) - P(sigma_max > 10)", {}, "tail takes a probability"),
        ("P(sigma_max > 9)", {"design": "regular_graph", "k": 2}, "has no move"),
        ("P(sigma_max > 9)", {"matrix": lambda rng, N, n: rng.random((N, n))}, "has no move"),
        ("P(ratio < 0.5)", {}, "fixed objective without noise"),
        ("P(estimate > 9)", {"objective": "staircase", "n": 8, "noise": 1}, "fixed objective without noise"),
        ("P(not optimal)", {"objective": "staircase", "n": 8}, "compare a quantity with a level"),
        ("P(sigma_max(N=2) > 5 and sigma_max > 9)", {}, "not all of one matrix"),
        ("P(test_error > 9)", {"objective": "staircase", "n": 8}, "cannot be read from a given matrix"),
    ],
)
def test_what_splitting_cannot_serve_is_refused(tables, of, keys, cause):
    with pytest.raises(InputError, match=cause):
        tables("tail", of=of, **{"n": 4} | keys)


def test_a_quantity_that_draws_is_refused(tables):
    def noisy(A, rng):
        return A.sum() + rng.normal()

    with pytest.raises(InputError, match="must leave rng"):
        tables("tail", of="P(noisy > 9)", quantity=noisy, n=2)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [
        ("P(sigma_max >= 6) <= 10*exp(-18)", "holds"),
        ("P(sigma_max >= 6) <= exp(-18)/10", "refuted"),
        ("P(sigma_max < 6) >= 1 - exp(-18)/10", "refuted"),
        ("P(sigma_max >= 30) <= 1e-6", "holds"),  # the ladder ends far below the bound
    ],
)
def test_a_claim_with_a_tiny_bound_turns_to_splitting(tables, check, verdict):
    [claim] = tables("claims", check=check, trials=100, **PAIR)["claims"].itertuples()
    assert (claim.verdict, claim.evidence, claim.remark) == (verdict, "splitting (approximate)", splitting.CAVEAT)


@pytest.mark.parametrize(
    ("check", "verdict"),
    [("P(sigma_max >= 1) <= 1e-20", "refuted"), ("P(sigma_max >= 6) <= 1e-4", "undecided")],
)
def test_plain_trials_keep_what_they_decide_or_could_reach(tables, tmp_path, check, verdict):
    [claim] = tables("claims", check=check, trials=100, **PAIR)["claims"].itertuples()
    assert (claim.verdict, claim.evidence) == (verdict, "trials")
    assert not (tmp_path / "out" / "trials" / "splitting").exists()


@pytest.mark.parametrize(
    "check", [f"{TAIL} <= 1e-6", pytest.param("P(sigma_max < t) >= 1 - 1e-6", marks=pytest.mark.slow)]
)
def test_a_threshold_with_a_tiny_bound_turns_to_splitting(tables, check):
    [row] = tables("threshold", check=check, vary="t", between=[2, 6], **PAIR)["threshold"].itertuples()
    truth = math.sqrt(2 * math.log(1e6))
    assert row.ci_low < truth < row.ci_high < 1.1 * row.ci_low
    assert row.estimate == pytest.approx(truth, rel=0.01)
    assert row.remark == splitting.CAVEAT


def test_measure_gives_the_command_for_an_event_that_did_not_occur(cli):
    _, printed, _ = cli(f"study=measure of='{TAIL}' t=5 entries=gaussian n=1 N=2 trials=100 jobs=1")
    assert cli(re.search("learnopt (study=tail .*)", printed)[1] + " jobs=1")[0] == 0
    [row] = pd.read_csv("outputs/tail/tables/tail.csv").itertuples()
    assert_right(row, math.exp(-12.5))
    _, printed, _ = cli("study=measure of='P(sigma_max < 5)' entries=gaussian n=1 N=2 trials=100 jobs=1")
    assert "study=tail can estimate the opposite event" in printed
