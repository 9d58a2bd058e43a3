"""Unless a test says otherwise, an interval that must hold a known value has a false-alarm rate of 1e-6."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from flint import nmod_mat
from scipy import stats

from learnopt.simulate import rank, sample

pytestmark = pytest.mark.usefixtures("undrawn")

SURE = 1 - 1e-6


@pytest.fixture
def measure(tables):
    return lambda of, **keys: tables("measure", of=of, **{"confidence": SURE} | keys)["measure"]


def assert_inside(row, truth):
    assert row["ci_low"] <= truth <= row["ci_high"]


def test_the_law_of_the_corank_is_that_of_all_matrices(tables):
    matrices = itertools.product(range(3), repeat=6)
    counts = Counter(2 - nmod_mat(3, 2, list(entries), 3).rank() for entries in matrices)
    found = tables("measure", of="corank", n=2, N=3, field="F3", entries="uniform", trials=2e5, confidence=SURE)
    assert found["distribution"]["low"].tolist() == found["distribution"]["high"].tolist() == [0, 1, 2]
    for _, row in found["distribution"].iterrows():
        assert row["exact"] == pytest.approx(counts[row["low"]] / 3**6, rel=1e-12)
        assert_inside(row, row["exact"])
    assert found["measure"]["exact"][0] == pytest.approx((counts[1] + 2 * counts[2]) / 3**6, rel=1e-12)


def test_uniform_entries_have_their_exact_column_and_euler_bound(tables):
    row = tables("rank", n=6, N=12, field="F5", entries="uniform", confidence=SURE)["rank"].iloc[0]
    assert row["exact"] == pytest.approx(math.prod(1 - 5.0 ** (i - 12) for i in range(6)), rel=1e-12)
    assert row["euler_bound"] == pytest.approx(1 - (1 - math.prod(1 - 5.0**-i for i in range(1, 40))) ** 2, rel=1e-12)
    assert_inside(row, row["exact"])


def test_every_statistic_is_that_of_the_trials(measure):
    matrices = [sample("bernoulli", 5, 6, p=0.25, trial=trial) for trial in range(301)]
    coranks = np.array([5 - rank(A, "F3") for A in matrices])
    rows, columns = (np.array([(A.sum(axis=axis) == 0).sum() for A in matrices]) for axis in (1, 0))
    largest = np.array([np.linalg.norm(A, 2) for A in matrices])
    expected = {
        "P(corank == 1)": np.mean(coranks == 1),
        "E(rank)": 5 - coranks.mean(),
        "Var(corank)": coranks.var(ddof=1),
        "Q(sigma_max, 0.3)": np.quantile(largest, 0.3, method="inverted_cdf"),
        "E(zero_rows, given=zero_columns > 0)": rows[columns > 0].mean(),
        "E(zero_rows) - E(zero_columns)": (rows - columns).mean(),
        "sqrt(Var(zero_rows))/E(corank)": rows.std(ddof=1) / coranks.mean(),
        "E(sigma_max if corank else 0)": np.where(coranks, largest, 0).mean(),
        "P(independent_rows(N=N/2))": np.mean([rank(A[:3], "F3") == 3 for A in matrices]),
    }
    for of, value in expected.items():
        field = {"field": "F3"} if "rank" in of or "independent" in of else {}
        row = measure(of, n=5, N=6, p=0.25, trials=301, **field).iloc[0]
        assert row["estimate"] == pytest.approx(value, rel=1e-9), of


def test_the_intervals_of_a_variance_and_a_quantile_are_those_that_their_trials_give(measure):
    largest = np.array([np.linalg.norm(sample("bernoulli", 5, 6, trial=trial), 2) for trial in range(300)])
    table = measure("Var(sigma_max),Q(sigma_max, 0.3)", n=5, N=6, trials=300, confidence=0.9)
    halves = (largest[::2] - largest[1::2]) ** 2 / 2
    margin = stats.t.ppf(0.95, 149) * stats.sem(halves) + halves.std() * math.log(10) / 150
    quantile = stats.quantile_test(largest, p=0.3).confidence_interval(0.9)
    expected = [[halves.mean() - margin, halves.mean() + margin], [quantile.low, quantile.high]]
    assert table[["ci_low", "ci_high"]].to_numpy() == pytest.approx(np.array(expected), rel=1e-8)


def test_intervals_cover_at_their_rate(measure):
    """Zero columns are binomial. A 90% interval covers in fewer than 158 of 200 seeds with a chance of 1e-6."""
    law = stats.binom(12, 0.7**3)
    truths = {
        "Var(zero_columns)": law.var(),
        "Q(zero_columns, 0.8)": law.ppf(0.8),
        "E(zero_columns) - E(zero_rows)": law.mean() - 3 * 0.7**12,
        "P(zero_columns > 5)/E(zero_columns)": law.sf(5) / law.mean(),
    }
    table = measure(",".join(truths), n=12, N=3, p=0.3, seed=range(200), trials=300, confidence=0.9)
    for of, rows in table.groupby("of"):
        assert ((rows["ci_low"] <= truths[of]) & (truths[of] <= rows["ci_high"])).sum() >= 158, of
        assert (rows["ci_high"] - rows["ci_low"]).median() < truths[of], of


def test_a_difference_is_paired_by_itself(measure):
    more, fewer = "P(full_rank, N=9)", "P(full_rank, N=8)"
    of = f"{more} - {fewer},P(full_rank(N=9) and not full_rank(N=8)),-{fewer} + {more}"
    paired, joint, apart = (row for _, row in measure(of, n=8, p=0.1, field="R").iterrows())
    assert paired["estimate"] == pytest.approx(joint["estimate"]) == apart["estimate"]
    assert paired["ci_high"] - paired["ci_low"] < apart["ci_high"] - apart["ci_low"]


def test_a_quantity_under_another_field_is_of_the_same_trial(measure):
    """Of the 512 matrices, 174 are invertible over R and 168 over F2."""
    more, fewer = (f"P(full_rank(field={a}) and not full_rank(field={b}))" for a, b in (("R", "F2"), ("F2", "R")))
    table = measure(f"{more},{fewer}", n=3, trials=1e5)
    assert_inside(table.iloc[0], 6 / 512)
    assert table["estimate"][1] == 0


def test_precision_is_a_half_width(measure):
    table = measure("P(corank == 1),E(sigma_max)", n=6, precision=0.01, confidence=0.95)
    assert ((table["ci_high"] - table["ci_low"]) / 2).between(0.005, 0.01).all()


def test_a_rare_failure_is_reached(measure):
    row = measure("P(not full_rank)", n=16, N=116, field="F2").iloc[0]
    assert row["evidence"].startswith("importance sampling")
    assert row["estimate"] == pytest.approx(2.0**-100 * (1 - 2.0**-16), rel=0.05, abs=0)
    assert_inside(row, row["exact"])


def test_a_float_gets_bins_that_hold_every_trial(tables):
    table = tables("measure", of="sigma_max", n=5, trials=500)["distribution"]
    values = [np.linalg.norm(sample("bernoulli", 5, 5, trial=trial), 2) for trial in range(500)]
    assert table["low"].tolist()[1:] == table["high"].tolist()[:-1]
    counts, _ = np.histogram(np.round(values, 9), [*table["low"], table["high"].iloc[-1]])
    assert (table["share"] * 500).round().tolist() == counts.tolist()


def test_a_random_singular_value_has_the_mean_spectrum(measure):
    """The squares of all min(N, n) sum to the number of ones."""
    assert_inside(measure("E(sigma_random^2)", n=6, N=4, p=0.3).iloc[0], 6 * 0.3)


def test_curvature(measure, tmp_path):
    (tmp_path / "f.yaml").write_text("kind: concave\nweights: [1, 3]\npower: 1/2")
    assert measure("E(curvature)", objective=tmp_path / "f.yaml")["estimate"][0] == pytest.approx(1 - (2 - 3**0.5))
    assert measure("E(curvature)", objective=["uniform", "either_or"])["estimate"].tolist() == [0, 1]


def test_the_default_fields_leave_out_those_without_meaning(measure):
    assert measure("E(rank)", entries="signs", n=4, trials=100)["field"].tolist() == ["R"]
    assert measure("E(det)", n=4, trials=100)["field"].tolist() == ["R"]


def test_the_least_factor_between_two_probabilities(tables):
    check = "P(corank == 1) <= C*P(corank == 0)"
    row = tables("claims", check=check, smallest="C", n=8, N=8, field="F2")["points"].iloc[0]
    assert row["smallest"] == pytest.approx(2 * (1 - Fraction(1, 2**8)), rel=1e-6)
    check = "P(zero_columns == 1) <= C*P(zero_columns == 0)"
    row = tables("claims", check=check, smallest="C", n=6, N=2, trials=1e5)["points"].iloc[0]
    assert 1.8 < row["smallest_low"] <= 2 <= row["smallest_high"] < 2.2


def test_a_baseline_adds_paired_differences(tables, measure):
    keys = {"n": 12, "k": 3, "N": 8, "trials": 300}
    table = tables("optimize", optimizer="ridge,inversion", baseline="inversion", **keys)["optimize"]
    ridge, inversion = (table.set_index("optimizer").loc[name] for name in ("ridge", "inversion"))
    assert ridge["difference"] == pytest.approx(ridge["ratio"] - inversion["ratio"])
    assert inversion[["difference", "difference_low", "difference_high"]].tolist() == [0, 0, 0]
    row = measure("E(ratio(optimizer=ridge) - ratio(optimizer=inversion))", confidence=0.95, **keys).iloc[0]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([ridge["difference_low"], ridge["difference_high"]])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("study=measure", "say what to measure"),
        ("study=measure of=det n=4 N=3", "square"),
        ("study=measure of=det field=F3", "over R"),
        ("study=measure of=sigma_min field=F3", "field"),
        ("study=measure of=sigma_max entries=uniform field=F3", "real"),
        ("study=measure of=rank entries=signs field=F4", "-1 = 1"),
        ("study=measure of=rank entries=uniform field=R", "finite field"),
        ("study=measure of=ratio entries=signs", "zeros and ones"),
        ("study=measure of=rows_needed design=fixed_column", "longer"),
        ("study=measure of=rank design=symmetric N=n+1", "square"),
        ("study=measure of=rank design=size_law", "sizes"),
        ("study=measure of=rank design=size_law sizes=j-1", "negative"),
        ("study=measure of=rank column_size=2", "no design"),
        ("study=measure of=rank trails=10", "did you mean trials"),
        ("study=measure 'of=Q(rank, 1)'", "level"),
        ("study=measure 'of=P(rank)'", "event"),
        ("study=measure 'of=E(rank) - rank'", "inside"),
        ("study=measure 'of=E(rank) > 1'", "study=claims"),
        ("study=measure 'of=sum(P(corank == k) for k in range(2))'", "index k"),
        ("study=measure 'of=E(prod(rank(N=N) for N in range(1, 3)))'", "index N"),
        ("study=measure 'of=P(full_rank, p=0.2, k=3)'", "k is given"),
        ("study=measure of=rank design=size_law sizes=j j=2", "unused variable"),
        ("study=optimize entries=signs", "does not take"),
        ("study=tail entries=signs p=0.3", "entries=signs"),
        ("study=tail design=fixed_column", "not estimated"),
        ("study=tail field=F3", "not estimated"),
    ],
)
def test_a_question_without_meaning_is_refused_before_any_trial(line, cause, cli, tmp_path):
    code, _, error = cli(line)
    assert (code, len(error.splitlines())) == (2, 1)
    assert cause in error
    assert not list(tmp_path.rglob("*.parquet"))


def test_fewer_rows_than_columns_point_to_independent_rows(cli):
    _, printed, _ = cli("study=claims 'check=P(full_rank) > 0.5' n=8 N=4 jobs=1")
    assert "independent_rows" in printed


def test_another_design_keeps_the_density_however_the_first_was_written(measure):
    of, keys = "P(full_rank, design=bernoulli)", {"n": 5, "field": "R", "trials": 10}
    expected = measure("P(full_rank)", p=0.2, **keys)["exact"][0]
    assert measure(of, design="size_law", sizes="j == 1", **keys)["exact"][0] == expected
    assert measure(of, design="fixed_size", k=1, **keys)["exact"][0] == expected


def test_a_table_shows_the_p_that_formulas_see(measure):
    table = measure("E(min(zero_columns, 0) + p)", design="fixed_column", n=4, p=[0.25, 0.5], trials=10)
    assert table["p"].tolist() == table["estimate"].tolist() == [0.25, 0.5]


def test_the_level_of_a_quantile_is_outside_a_quantitys_keys(measure):
    assert measure("Q(rank(N=4), 1 - 1/N)", n=4, N=2, field="F2")["estimate"][0] == 3


def test_an_override_of_the_entries_finds_its_field(measure):
    assert_inside(measure("E(zero_rows(entries=uniform))", n=2, field="F3").iloc[0], 2 / 9)


@pytest.mark.parametrize(("keys", "is_noted"), [("p=0.4", True), ("n=3", True), ("N=9", False), ("field=F3", False)])
def test_a_note_says_where_a_pair_has_two_matrices(keys, is_noted, cli):
    _, printed, _ = cli(f"study=measure 'of=P(rank > rank({keys}))' n=4 trials=10 jobs=1")
    assert ("independent" in printed) == is_noted
