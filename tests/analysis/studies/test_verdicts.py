"""No rounding, spelling or censoring gives a wrong verdict."""

import math
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.figure import Figure

from learnopt.analysis import run
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.real import R
from learnopt.simulate.formulas.formula import parse
from learnopt.simulate.quantities.rank import RowsNeeded

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def point(tables):
    return lambda text, **keys: tables("claims", check=text, **keys)["points"].iloc[0]


def uniform_success(n, N):
    return math.prod(1 - Fraction(1, 2 ** (N - i)) for i in range(n))


def coupon_success(n, N):
    return sum((-1) ** j * math.comb(n, j) * Fraction(n - j, n) ** N for j in range(n + 1))


def exact_cells(rng):
    """Keys and the probability of full rank, which runs from 1e-300 to 1 − 1e-300."""
    for digits in [1, 3, 10, 16, 17, 50, 100, 200, 300] * 2:
        n = rng.randint(2, 3 if digits > 50 else 8)
        N = n + round(digits / math.log10(2))
        yield {"n": n, "N": N, "field": "F2"}, uniform_success(n, N)
        N = n + round(digits / -math.log10(1 - 1 / n))
        yield {"design": "fixed_size", "k": 1, "n": n, "N": N, "field": "R"}, coupon_success(n, N)
        N, p = rng.randint(1, 3), Fraction(1, 10**digits)
        yield {"n": 1, "N": N, "p": f"1e-{digits}", "field": "R"}, 1 - (1 - p) ** N
        yield {"n": 1, "N": 1, "p": f"1 - 1e-{digits}", "field": "F2"}, 1 - p


def test_claims_built_from_exact_values_get_their_true_verdicts(tmp_path):
    rng, claims, truths = random.Random(0), {}, {}
    spellings = {"full_rank": True, "not full_rank": False, "rows_needed <= N": True, "rows_needed - N >= 1": False}
    for keys, success in exact_cells(rng):
        for _ in range(3):
            event, sign = rng.choice(list(spellings)), rng.choice(["<", "<=", ">", ">="])
            value = success if spellings[event] else 1 - success
            rarer, step = min(value, 1 - value), rng.choice([-1, 0, 1])
            gap = step * Fraction(1, 10 ** rng.choice([1, 15, 60, 400]))
            bound = f"{value} + {rarer}*({gap})" + rng.choice(["", "*sqrt(2)"])
            name = f"claim{len(claims)}"
            claims[name] = {"check": f"P({event}) {sign} {bound}", "over": keys | {"trials": 20}}
            truths[name] = "holds" if eval(f"0 {sign} {step}") else "refuted"
    (tmp_path / "claims.yaml").write_text(yaml.safe_dump(claims))
    table = run("claims", file=tmp_path / "claims.yaml", out=tmp_path, jobs=1).tables["claims"]
    assert table.set_index("claim")["verdict"].to_dict() == truths


COUPONS = "sum((-1)^j*comb(n,j)*(1-j/n)^N for j in range(n+1))"
SIZE_1 = {"design": "fixed_size", "k": 1}


@pytest.mark.parametrize(
    ("text", "keys", "verdict"),
    [
        (f"P(full_rank) <= 0.5*{COUPONS}", {**SIZE_1, "n": 1000, "N": 1700, "field": "F2"}, "refuted"),
        (f"P(full_rank) == {COUPONS}", {**SIZE_1, "n": 1000, "N": 1700, "field": "F2", "within": 0}, "holds"),
        ("P(not full_rank) < n*(1-1/n)^N", {**SIZE_1, "n": 8, "N": 800, "field": "F2"}, "holds"),
        ("P(floor(sigma_min^2) == min_count) >= 0.99", {**SIZE_1, "n": 4, "N": 20}, "holds"),
        ("P(2^rows_needed < 2^(rows_needed+1)) >= 0.99", {"n": 1100, "field": "F2", "trials": 2000}, "holds"),
        ("P(full_rank) >= 0.99", {"n": 8, "N": 3e5, "field": "F2"}, "holds"),
        ("P(full_rank) < 1", {"n": 8, "N": 1e7, "field": "F2"}, "holds"),
        ("P(not full_rank) <= 2^(n-N-1)", {"n": 8, "N": 1e7, "field": "F2"}, "refuted"),
        ("P(not full_rank) <= P(not full_rank, N=N+1)", {"n": 8, "N": 9e6, "field": "F2"}, "refuted"),
        ("P(full_rank) >= exp(-log(2))", {"n": 1, "N": 1, "field": "R"}, "undecided"),
        ("P(full_rank) >= 1/2 + x - sqrt(2)", {"n": 1, "N": 1, "field": "R", "x": "sqrt(2) + 1e-900"}, "refuted"),
        ("P(full_rank) >= 1/2 + x - sqrt(2)", {"n": 1, "N": 1, "field": "R", "x": "sqrt(2) - 1e-900"}, "holds"),
        ("P(full_rank) > 1/sqrt(2)", {"n": 1, "N": 1, "field": "R", "p": "1/sqrt(2)"}, "undecided"),
        ("P(full_rank) == 1/3", {"n": 1, "N": 1, "field": "R", "p": 1 / 3, "within": 0}, "holds"),
        ("P(full_rank) == 2^-30", {"n": 1, "N": 1, "field": "R", "p": "2^-30", "within": 0}, "holds"),
        ("P(max_error >= 1e-30, given=full_rank) <= 0.01", {"n": 4, "N": 12, "field": "R"}, "holds"),
        ("P(max_error == 0, given=full_rank) <= 0.01", {"n": 4, "N": 12, "field": "R", "noise": 1e-12}, "holds"),
        ("P(ratio > 1 - 1e-20) >= 0.9", {"n": 4, "N": 40}, "holds"),
        ("P(mean > total/2) >= 0.5", {"p": "1-1e-12", "n": 4, "N": 5000}, "holds"),
        ("P(isotropic_deviation >= p/2) >= 0.5", {"p": 1e-14, "n": 4, "N": 20}, "holds"),
        ("E(2^-rows_needed) <= 0.01*2^-n", {"n": 1100, "field": "F2", "trials": 100}, "undecided"),
        ("P(log(sigma_min*2^-N) <= -720) >= 0.9", {"n": 4, "N": 1100, "trials": 100}, "undecided"),
        ("E(log(exp(-1000*sigma_min))) <= -900", {"n": 4, "N": 40, "trials": 100}, "undecided"),
        ("E(count*1e-200) <= 5.00001e-200", {"n": 4, "N": 10, "p": 0.5, "trials": 1e5}, "undecided"),
        ("P(exp(-sigma_min*exp(-n)) < 1) >= 0.9", {"n": 40, "N": 80, "trials": 100}, "undecided"),
        ("P(N/min_count > 2*n) >= 0.5", {**SIZE_1, "n": 8, "N": 16}, "holds"),
        ("P(exp(1000*sigma_min) + 1 > 5) >= 0.9", {"n": 4, "N": 20}, "holds"),
        ("E(sigma_min*1e110) <= 1e111", {"n": 4, "N": 40, "trials": 1000}, "holds"),
        ("P(full_rank) <= prod(1-2^(i-N) for i in range(n))", {"n": 1000, "N": 1010, "field": "F2"}, "holds"),
        ("P(not full_rank) <= 2^(n-N)*ceil(log(n)/log(2))", {"n": 8, "N": 2e5, "field": "F2"}, "holds"),
        ("P(full_rank) <= sum(comb(300,j)*pi^-j*(1-1/pi)^(300-j) for j in range(301))", {"n": 2, "N": 2}, "holds"),
    ],
)
def test_rounding_decides_no_verdict(point, text, keys, verdict):
    assert point(text, **keys)["verdict"] == verdict


def test_an_exact_zero_is_below_a_small_threshold(point):
    row = point("P(sigma_min >= exp(-n)) >= 0.99", n=32, N="n", p=0.03)
    assert (row["verdict"], row["estimate"]) == ("refuted", 0)


def test_p_is_kept_as_typed_and_its_trials_keep_their_identity(tables):
    [row] = tables("tail", n=1, N=1000, p="1-2^-50", field="R")["tail"].itertuples()
    assert (row.log10_failure, row.log10_exact) == pytest.approx([-50_000 * math.log10(2)] * 2, abs=1e-3)
    for typed, released in ("2^-30", "9.313225746154785e-10"), ("log(8)/8", "0.25993019270997947"):
        first, second = (make_design("bernoulli", 8, parse(text)({})) for text in (typed, released))
        assert first.density != second.density
        assert RowsNeeded(first, R, 9, 0).identity == RowsNeeded(second, R, 9, 0).identity
        assert np.array_equal(first.sampler.digits, second.sampler.digits)


@pytest.mark.parametrize(
    ("text", "truth"),
    [
        ("P(rows_needed <= N)", uniform_success(6, 8)),
        ("P(2*N + 1 > 2*rows_needed)", uniform_success(6, 8)),
        ("P(full_rank == 0)", 1 - uniform_success(6, 8)),
        ("E(1 - full_rank)", 1 - uniform_success(6, 8)),
        ("E(3*full_rank)", 3 * uniform_success(6, 8)),
        ("P(rows_needed == 7)", uniform_success(6, 7) - uniform_success(6, 6)),
        ("P(n < rows_needed <= 9 and not full_rank)", uniform_success(6, 9) - uniform_success(6, 8)),
        ("E(rows_needed - n)", sum(Fraction(1, 2**i - 1) for i in range(1, 7))),
        ("E((n - rows_needed)/2)", sum(Fraction(-1, 2**i - 1) for i in range(1, 7)) / 2),
    ],
)
def test_an_exact_value_does_not_depend_on_the_spelling(point, text, truth):
    row = point(f"{text} == {truth} + 0*N", n=6, N=8, field="F2", within=0)
    assert (row["verdict"], row["evidence"]) == ("holds", "exact")


def test_the_method_does_not_depend_on_the_spelling(point):
    rare = [point(f"P({event}) <= 1e-20", n=8, N=90, field="R") for event in ("not full_rank", "rows_needed > N")]
    assert rare[0][["evidence", "estimate"]].tolist() == rare[1][["evidence", "estimate"]].tolist()
    for expression in "ratio", "1 - ratio", "ratio^2", "min(max_error, 1)", "count/N":
        assert point(f"E({expression}) >= 0.5", n=4, N=3, trials=100)["evidence"] == "trials"


def test_censored_trials_are_never_dropped(point):
    keys = {"n": 6, **SIZE_1, "field": "R", "max_rows": 12, "trials": 2000}
    assert point("P(rows_needed <= 10000) >= 0.9", n=4, p=0.0002, field="F2", trials=2000)["estimate"] == pytest.approx(
        0.559, abs=5e-4
    )
    known, unknown = (point(f"P(rows_needed^2 <= {N}^2) >= 0.9", **keys) for N in (12, 20))
    assert known["ci_low"] < coupon_success(6, 12) < known["ci_high"] < 0.6
    assert math.isnan(unknown["estimate"])
    assert (unknown["ci_low"], unknown["ci_high"]) == (known["ci_low"], 1)
    reached, beyond = (point(f"P(rows_needed^2 <= C^2) >= {level}", smallest="C", **keys) for level in (0.3, 0.9))
    assert reached["smallest"] == pytest.approx(11)  # ten rows give 0.27, and eleven 0.36
    assert (math.isnan(beyond["smallest"]), beyond["verdict"]) == (True, "undecided")


def test_smallest_reaches_past_the_range_of_floats(tables):
    found = tables("claims", check="P(not full_rank) <= C*2^-N", smallest="C", n=1024, N=1100, field="F2")
    assert found["points"]["log10_smallest"][0] == pytest.approx(1024 * math.log10(2))
    assert found["claims"]["remark"][0] == "C = 1.799e308 suffices on this grid."


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("check='P(sigma_min > 0, field=F2) >= 0.5' N=n", "field is given, but nothing"),
        ("check='P(full_rank, optimizer=ridge) >= 0.5' N=n", "optimizer is given, but nothing"),
        ("check='P(optimal) >= 0.5' N=n n=60 k=6 objective=own.py:make", "too large for an exact optimum"),
        ("check='E(max_error) <= 1' N=n objective=square_root", "not additive"),
        ("check='P(learned) >= 0.5' N=n optimizer=random", "estimates no weights"),
        ("check='E(deviation) <= 1' N=n design=own.py:rows", "second moment"),
        ("check='E(comb(sigma_min, 2)) <= 1' N=n", "does not take a quantity that is a float"),
    ],
)
def test_a_question_with_no_answer_is_refused_before_any_trial(cli, tmp_path, line, cause):
    (tmp_path / "own.py").write_text("make = rows = print\n")
    code, _, error = cli(f"study=claims {line}")
    assert (code, error.count("\n"), cause in error) == (2, 1, True), error
    assert not (tmp_path / "outputs").exists()


@pytest.mark.parametrize(("quantity", "density"), [("min_count", "p=1/2"), ("count", "k=min(5, ceil(n/3))")])
def test_the_density_that_was_chosen_is_stated(cli, quantity, density):
    assert f"so {density}." in cli(f"study=claims check='P({quantity} > 0) >= 0.1' N=n trials=50 jobs=1")[1]
    assert density.replace("=", " (") in cli("study=claims --help")[1]


def test_the_words_of_a_path_are_no_keys(tables, tmp_path):
    found = []
    for folder in "plain", "objective":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "d.py").write_text("def rows(rng, count, n, p, k): return rng.random((count, n)) < p")
        keys = {"design": f"{tmp_path / folder}/d.py:rows", "n": 30, "N": 4, "trials": 50}
        found.append(tables("claims", check="E(min_count) >= 0.5", **keys)["points"].drop(columns=["design", "point"]))
    pd.testing.assert_frame_equal(*found)
    assert found[0]["p"][0] == 0.5


@pytest.mark.parametrize(
    ("weights", "text", "keys", "verdict"),
    [
        ("1e12, 1, 2, 3", "P(mean >= 2.5, given=count > 0) >= 0.9", {**SIZE_1, "element": 3, "N": 5000}, "refuted"),
        ("1e14, 1, 2, 3, 4, 5, 6, 7", "P(value == optimum) >= 0.3", {"k": 4, "N": 9, "optimizer": "random"}, "refuted"),
        ("1e30, 1, 2, 3", "P(value == optimum) >= 0.3", {"k": 2, "N": 9, "optimizer": "random"}, "undecided"),
        ("1e-20, 1, 2, 3", "P(optimal) >= 0.9", {"k": 2, "N": 40}, "holds"),
        ("1e-20, 1, 2, 3", "P(mean > 0, given=count > 0) >= 0.9", {**SIZE_1, "N": 20}, "holds"),
    ],
)
def test_weights_of_very_different_sizes(point, tmp_path, weights, text, keys, verdict):
    (tmp_path / "f.yaml").write_text(f"{{kind: additive, weights: [{weights}]}}")
    assert point(text, objective=tmp_path / "f.yaml", trials=1000, **keys)["verdict"] == verdict


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("P(not full_rank) <= exp(-C*n)", {"n": 8, "N": 4000, "field": "F2"}),
        ("P(sigma_min >= C*2^-n) >= 0.9", {"n": 16, "N": 64, "trials": 500}),
        ("P(sigma_min >= C*1e6) >= 0.9", {"n": 4, "N": 20, "trials": 500}),
    ],
)
def test_smallest_refuses_a_claim_that_gets_stronger(point, text, keys):
    with pytest.raises(ValueError, match="gets stronger"):
        point(text, smallest="C", **keys)


@pytest.mark.parametrize(
    ("text", "N", "log10_least"),
    [
        ("P(full_rank) >= (1-C/N)^n", 10, math.log10(10 * (1 - uniform_success(8, 10) ** (1 / 8)))),
        ("P(not full_rank) <= exp(-N/log(C))", 40, -40 / math.log(1 - uniform_success(8, 40)) / math.log(10)),
        ("P(not full_rank) <= C*2^-n", 200_000, math.log10(255 * 256) - 200_000 * math.log10(2)),
    ],
)
def test_smallest_finds_the_constant_where_the_bound_is_sensible(point, text, N, log10_least):
    assert point(text, smallest="C", n=8, N=N, field="F2")["log10_smallest"] == pytest.approx(log10_least, rel=1e-7)


@pytest.mark.parametrize("text", ["P(not full_rank) <= 2^(n-N)", "P(full_rank) >= 1 - 2^(n-N)"])
def test_a_figure_draws_the_true_logarithm_of_a_tiny_probability(tmp_path, text):
    rows = [100_000, 600_000, 1_000_000]
    result = run("claims", check=text, n=8, N=rows, field="F2", out=tmp_path)
    assert result.tables["points"]["slack"].tolist() == pytest.approx([256 / 255] * 3)
    result.plots[0].draw(figure := Figure())
    drawn = [line.get_ydata() for line in figure.axes[0].lines if len(line.get_ydata()) == len(rows)]
    assert len(drawn) >= 2  # the estimate and the bound, which differ by a factor of 255/256
    for heights in drawn:
        assert list(heights) == pytest.approx([(8 - N) * math.log10(2) for N in rows], abs=0.01)
