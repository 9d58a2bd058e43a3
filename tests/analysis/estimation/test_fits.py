"""Fits, against closed forms and SciPy. A test over seeds gives a false alarm with probability below 1e-3.

benchmarks/intervals.py measures the same rates over hundreds of seeds.
"""

import math
import re

import numpy as np
import pytest
from scipy import optimize, stats

from learnopt.analysis import run

pytestmark = pytest.mark.usefixtures("undrawn")

SEEN = "P(zero_columns == 0)"  # it has no exact value in the product. Under D_p it is (1 − (1 − p)^N)^n
# A row is a unit vector with probability 1/10, so the mean of rows_needed is 10·n·harmonic(n). It is exact up to n = 5.
COUPONS = {"of": "E(rows_needed)", "design": "size_law", "sizes": "(j == 1) + 9*(j == 0)", "field": "R"}


def peak(A, rng, x):
    return float(1.2e-15 * (np.exp(-((x - 6563) ** 2) / 18) + 0.05 * rng.standard_normal(64)[int(x) % 64]))


def step(A, rng, x):
    return float(1e30 * (1e6 + 1 / (1 + np.exp(-(x - 6563) / 2)) + 0.05 * rng.standard_normal(64)[int(x) % 64]))


def fitted(tables, quantity, law):
    keys = {"quantity": quantity, "of": f"E({quantity.__name__})", "n": 1, "x": range(6550, 6577, 2), "trials": 40}
    return tables("measure", fit=law, **keys)["fit"].set_index("parameter")


def test_the_legend_has_the_numbers_of_each_fit(tmp_path):
    keys = {"of": "P(not full_rank)", "n": [4, 8], "field": "F2", "N": [60, 100], "trials": 1000, "fit": "C*a**N"}
    figure = run("measure", **keys, out=tmp_path, jobs=1).figure()
    texts = [text.get_text() for legend in figure.legends for text in legend.get_texts()]
    numbers = [float(number) for text in texts if "fit" in text for number in re.findall(r"= \$([\d.]+)\$", text)]
    assert numbers == pytest.approx([2**4 - 1, 1 / 2, 2**8 - 1, 1 / 2])


def test_exact_points_do_not_outweigh_sampled_ones(tables):
    keys = {"design": "fixed_size", "k": 3, "n": [4, 5, 8, 16, 32, 64, 128], "field": "R", "trials": 1000}
    exponent = tables("measure", of="E(rows_needed)", fit="C*n**a", **keys)["fit"].iloc[1]
    assert 1 < exponent["estimate"] < exponent["ci_high"] < 1.3
    assert exponent["ci_high"] > 1.1


def test_a_law_is_tested_by_the_standard_error_of_the_trials(tmp_path):
    result = run("measure", of="E(corank)", n=256, p=0.4, field="F2", fit=0.9, out=tmp_path, jobs=1)
    values, fit = result.trials("measure")["corank"], result.tables["fit"].iloc[0]
    distance = (0.9 - values.mean()) / stats.sem(values)
    assert stats.norm.isf(fit["p_value"] / 2) == pytest.approx(distance, rel=0.03)
    assert fit["remark"].startswith("the law does not fit; it misses the point 0.8532 by 0.047, which is 7.2 standard")


@pytest.mark.parametrize("of", ["E(zero_columns)/E(zero_columns + 1)", "Var(zero_columns)", "E(zero_columns)"])
def test_a_constant_has_the_standard_error_of_the_jackknife(tmp_path, of):
    result = run("measure", of=of, n=30, N=2, trials=500, fit="C", out=tmp_path, jobs=1)
    values, fit = result.trials("measure")["zero_columns"].to_numpy(), result.tables["fit"].iloc[0]
    others = np.array([np.delete(values, place) for place in range(500)])
    means = others.mean(axis=1)
    left_out = others.var(axis=1) if "Var" in of else means / (means + 1) if "/" in of else means
    assert fit["ci_high"] - fit["ci_low"] == pytest.approx(2 * 1.96 * math.sqrt(499 * left_out.var()), rel=0.03)


@pytest.mark.parametrize(("count", "is_rejected"), [(0.5, False), (3, False), (12, True)])
def test_a_point_whose_trials_all_agree_is_judged_as_a_count(tables, count, is_rejected):
    fit = tables("measure", of="P(zero_rows > 0)", n=40, N=1, trials=1000, fit=count / 1000)["fit"].iloc[0]
    assert (fit["p_value"] < 0.01) == is_rejected == (math.exp(-count) < 0.01)


@pytest.mark.parametrize("N", [1, range(1, 7)])
def test_points_whose_trials_all_agree_leave_room_for_a_few_events(tables, N):
    """No event in 1,000 trials has the probability 0.05 at 0.003. Further N add no trials, and so tell no more."""
    fit = tables("measure", of="P(zero_rows > 0)", n=40, N=N, trials=1000, fit="C + 0*N")["fit"].iloc[0]
    assert fit["ci_high"] == pytest.approx(1 - 0.05 ** (1 / 1000), rel=0.1)


def test_points_that_share_their_one_event_do_not_refute_the_true_law(tables):
    """One run in eight has a zero row at N = 1 and no other. The second law would have 25·N of them."""
    keys = {"of": "E(zero_rows)", "n": 12, "N": [1, 2, 3], "trials": 1000, "seed": range(8)}
    found = tables("measure", fit=["C*N", "N/40"], **keys)
    has_one = (found["measure"]["estimate"].round(9) == 0.001).groupby(found["measure"]["seed"]).all()
    true, wrong = (rows.set_index("seed")["p_value"] for _, rows in found["fit"].groupby("model"))
    assert true[has_one].min() > 0.05
    assert wrong.max() < 0.001


def test_an_end_is_found_from_a_plateau(tables):
    fit = tables("measure", of=SEEN, n=1, N=40, trials=1000, fit="1 - a**N")["fit"].iloc[0]
    assert fit["ci_high"] ** 40 == pytest.approx(1 - 0.05 ** (1 / 1000), rel=0.1)


@pytest.mark.parametrize(("field", "witnesses"), [("F2", 2**8 - 1), ("R", 8 + math.comb(8, 2))])
def test_probabilities_near_one_are_fitted_by_their_distance_from_it(tables, field, witnesses):
    """A kernel vector has the probability 2^−N: any over F2, and over R that of a zero column or of two equal ones."""
    keys = {"of": "P(full_rank)", "n": 8, "N": [40, 50, 60, 70], "field": field, "trials": 1000}
    table = tables("measure", fit=["1 - C*a**N", "1 - D*3**-N", "(1 - b**N)**n"], **keys)["fit"].set_index("parameter")
    assert table["estimate"][["C", "a"]].tolist() == pytest.approx([witnesses, 1 / 2], rel=0.05)
    assert table["p_value"]["D"] < 1e-10 < 1e-4 < table["p_value"]["C"]
    assert np.isnan(table["p_value"]["b"])
    assert "4 of 4 points are too near 1" in table["remark"]["b"]


def test_a_newer_key_that_the_run_does_not_use_is_a_parameter(tables):
    keys = {"of": "E(sigma_max**2)", "n": 1, "N": [2, 4], "trials": 4000}
    fit = tables("measure", fit="df*N", **keys)["fit"].iloc[0]
    assert (fit["parameter"], fit["estimate"]) == ("df", pytest.approx(1 / 2, abs=0.03))
    assert tables("measure", fit="C*df*N", entries="student", **keys)["fit"]["parameter"].tolist() == ["C"]


def test_an_exact_point_has_no_error_though_it_has_a_weight(tables):
    """A constant fitted to four exact points and one other moves by a fifth of that one's error."""
    keys = COUPONS | {"of": "E(rows_needed/(n*harmonic(n)))", "trials": 2000, "fit": "C + 0*n"}
    alone, among = (tables("measure", n=n, **keys)["fit"].iloc[0] for n in (6, [2, 3, 4, 5, 6]))
    assert among["ci_high"] - among["ci_low"] == pytest.approx((alone["ci_high"] - alone["ci_low"]) / 5, rel=0.03)


@pytest.mark.slow
@pytest.mark.parametrize("n", [[6, 7, 8], [3, 4, 5, 6, 7, 8]])
def test_a_true_law_is_rejected_at_its_rate_and_one_five_errors_off_always(tables, n):
    laws = ["C*n*harmonic(n)", "10*n*harmonic(n) + 5*12.2*n/sqrt(200)"]  # a trial's deviation is about 12.2·n
    table = tables("measure", n=n, trials=200, seed=range(80), fit=laws, **COUPONS)["fit"]
    true, wrong = (table[table["model"] == law] for law in laws)
    assert stats.kstest(true["p_value"], "uniform").pvalue > 2e-4
    assert ((true["ci_low"] <= 10) & (true["ci_high"] >= 10)).sum() >= stats.binom.ppf(2e-4, 80, 0.95)
    assert (wrong["p_value"] < 0.01).all()


def test_a_decay_is_found_in_any_units(tmp_path):
    laws = {"c + a*exp(-p*s/1e-12)": 1e-12, "c + a*exp(-p*s*1e90)": 1e-90, "c + a*exp(-(p + 3)*s)": 1}
    keys = {"of": "E(zero_rows)", "n": 10, "N": 50, "p": "range(0.05,0.5,0.05)", "trials": 200, "fit": list(laws)}
    result = run("measure", **keys, out=tmp_path, jobs=1)
    points, fits = result.trials("measure").groupby("p")["zero_rows"].agg(["mean", "sem"]), result.tables["fit"]
    (_, _, s), _ = optimize.curve_fit(
        lambda p, c, a, s: c + a * np.exp(-p * s), points.index, points["mean"], [0, 50, 10], points["sem"]
    )
    found = fits[fits["parameter"] == "s"]["estimate"] / list(laws.values())
    assert found.tolist() == pytest.approx([s] * 3, rel=0.01)


@pytest.mark.parametrize(
    ("quantity", "law", "truth"),
    [
        (peak, "a*exp(-(x-m)**2/(2*s**2))", {"a": 1.2e-15, "m": 6563, "s": 3}),
        (peak, "exp(a - (x*1e-9 - m)**2/v)", {"a": math.log(1.2e-15), "m": 6563e-9, "v": 18e-18}),
        (step, "c + a/(1 + exp(-(x*1e12 + 1e20 - m)/s))", {"m": 6563e12 + 1e20}),
    ],
)
def test_tiny_huge_and_offset_scales_are_fitted(tables, quantity, law, truth):
    table = fitted(tables, quantity, law)
    assert table["p_value"].min() > 1e-4
    for name, value in truth.items():
        row = table.loc[name]
        assert abs(row["estimate"] - value) < row["ci_high"] - row["ci_low"] < 0.2 * abs(value)


def test_a_search_that_fails_is_not_called_a_misfit(tables):
    """The first law is true for one m, but no slope leads there. The second is false."""
    failed = fitted(tables, peak, "a*exp(-(x - 6563)**2/18)*(m == 6563.123456) + b*(x > 6563)").iloc[0]
    assert ("search" in failed["remark"], "not fit" in failed["remark"]) == (True, False)
    assert failed[["estimate", "p_value"]].isna().all()
    assert "does not fit" in fitted(tables, peak, "C*D*exp(-abs(x - m))").iloc[0]["remark"]


@pytest.mark.slow
def test_parameters_cover_at_their_rate_though_points_along_N_share_trials(tables):
    """Taken for independent, these points would give intervals that cover three times in four."""
    keys = {"design": "size_law", "sizes": "(j == 1) + 9*(j == 0)", "n": 1, "N": range(6, 12), "trials": 1000}
    table = tables("measure", of=SEEN, fit=["1 - a**N", "b + 0*N"], seed=range(60), **keys)["fit"]
    right, wrong = (table[table["parameter"] == name] for name in "ab")
    assert ((right["ci_low"] <= 0.9) & (right["ci_high"] >= 0.9)).sum() >= stats.binom.ppf(3e-4, 60, 0.95)
    assert stats.kstest(right["p_value"], "uniform").pvalue > 1e-4
    assert wrong["remark"].str.contains("does not fit").fillna(False).mean() > 0.9


def test_exact_points_are_fitted_exactly(tables):
    keys = {"of": "E(rows_needed)", "design": "fixed_size", "k": 1, "n": [3, 6, 12, 24], "field": "R", "trials": 10}
    table = tables("measure", fit=["C*n**a*harmonic(n) + b", "D*n*log(n)"], **keys)["fit"].set_index("parameter")
    assert table["estimate"][["C", "a", "b"]].tolist() == pytest.approx([1, 1, 0], abs=1e-7)
    assert table["p_value"][["C", "D"]].tolist() == pytest.approx([1, 0], abs=0.01)


def test_a_fit_says_what_its_points_cannot_tell(tables):
    keys = {"of": "E(zero_columns)", "n": [4, 8, 16], "N": 2, "p": [0.25, 0.5], "trials": 4000}
    table = tables("measure", fit=["C*D*n**a", "a + b*n + c*n**2 + d*n**3", "n*(1 - p)**N"], **keys)["fit"]
    product, cubic, known = (rows for _, rows in table.groupby("model", sort=False))
    assert product["p"].tolist() == [0.25] * 3 + [0.5] * 3
    assert product["estimate"].isna().tolist() == [True, True, False] * 2
    assert product["estimate"].dropna().tolist() == pytest.approx([1, 1], abs=0.03)
    assert cubic["remark"].str.contains("too few points").all()
    assert (len(known), known["p_value"].iloc[0] > 0.001) == (1, True)


@pytest.mark.parametrize(
    "of", ["E(zero_columns, given=zero_rows > 0)", "Var(zero_columns)", "Q(sigma_max, 0.5)", f"{SEEN}/E(zero_rows)"]
)
def test_repeating_a_point_gains_nothing(tables, of):
    """The points differ in a variable that changes no trial, so their errors are one and the same."""
    keys = {"of": of, "n": 6, "N": "4 + 0*t", "p": 0.3, "trials": 2000, "fit": "C + 0*t"}
    once, often = (tables("measure", t=t, **keys)["fit"].iloc[0] for t in (1, range(9)))
    assert often[["ci_low", "ci_high"]].tolist() == pytest.approx(once[["ci_low", "ci_high"]].tolist(), rel=0.003)


def test_a_tiny_exact_point_counts_as_much_as_a_large_one(tables):
    keys = {"of": "P(not full_rank)", "n": 8, "field": "F2", "N": [60, 100, 140], "trials": 1000}
    table = tables("measure", fit=["D*3**-N", "C*a**N"], **keys)["fit"].set_index("parameter")
    assert table["p_value"][["D", "a"]].tolist() == pytest.approx([0, 1], abs=0.01)
    assert table["estimate"][["C", "a"]].tolist() == pytest.approx([2**8 - 1, 1 / 2])


def test_of_two_parameters_that_give_the_same_values_the_positive_one_is_taken(tables):
    keys = {"of": SEEN, "n": 20, "p": 0.1, "N": range(60, 120, 12), "trials": 200, "seed": range(4)}
    assert (tables("measure", fit="(1 - a**N)**n", **keys)["fit"]["estimate"] > 0).all()
