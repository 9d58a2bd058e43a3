"""Formulas against Python's own evaluation in fractions, and against closed forms where they are irrational."""

import itertools
import math
import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnopt.analysis.estimation.per_trial import in_each_trial
from learnopt.simulate.formulas.discrete import Discrete
from learnopt.simulate.formulas.floats import Floats
from learnopt.simulate.formulas.formula import parse
from learnopt.simulate.formulas.printing import log10
from learnopt.simulate.formulas.spans import Span
from learnopt.simulate.theory.reals import sign_of_gap

PYTHON = {
    "F": Fraction,
    "range": lambda *ends: map(Fraction, range(*map(int, ends))),
    "comb": lambda n, k: Fraction(math.comb(int(n), int(k))),
    "prod": math.prod,
    "floor": math.floor,
    "ceil": math.ceil,
}


def python(text, **values):
    return eval(re.sub(r"\d+", r"F(\g<0>)", text), PYTHON | {name: Fraction(x) for name, x in values.items()})


def assert_is(found, truth):
    """Exactly, whether it came as a short fraction or as a number that can be computed again."""
    truth = Fraction(truth)
    assert abs(found - truth) <= abs(truth) / 2**150
    assert sign_of_gap(found, truth) == 0
    assert sign_of_gap(found, truth + Fraction(1, 2**9000)) == 1


@given(st.integers(2, 150), st.integers(0, 900))
def test_alternating_sums(n, more):
    text = "sum((-1)**j * comb(n, j) * (1 - j/n)**N for j in range(n + 1))"
    assert_is(parse(text)({"n": n, "N": n + more}), python(text, n=n, N=n + more))


@given(st.integers(1, 200), st.sampled_from([1, 30, 300]))
def test_an_alternating_sum_of_irrational_terms(n, scale):
    """By the binomial theorem it is (1 − x)ⁿ, though up to 2,000 bits cancel."""
    found = parse("sum((-1)**j * comb(n, j) * exp(-j/s) for j in range(n + 1))")({"n": n, "s": scale})
    assert log10(found) == pytest.approx(n * math.log10(-math.expm1(-1 / scale)), rel=1e-12)


NAMES = st.sampled_from("ijk")
NESTED = st.recursive(
    NAMES | st.sampled_from("123"),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from("+-*"), part)
        | st.builds("{}({} for {} in range({}))".format, st.sampled_from(["sum", "prod"]), part, NAMES, NAMES)
        | st.builds("sum({} for {} in range(3) for {} in range(1, 3) if {} != 1)".format, part, NAMES, NAMES, NAMES)
    ),
    max_leaves=6,
)


@given(NESTED, NESTED)
def test_an_index_has_the_scope_that_it_has_in_python(first, second):
    text = f"{first} + {second} + i + j + k"
    assert parse(text)({"i": 2, "j": 3, "k": 4}) == python(text, i=2, j=3, k=4)


def test_the_names_that_a_formula_needs_are_the_free_ones():
    assert parse("sum(k for k in range(4)) + k")({"k": 10}) == 16
    assert parse("sum(i*j for i in range(j) for j in range(i)) + sum(k for k in range(k))").names == ["j", "k"]


@given(st.integers(1, 20_000), st.sampled_from("+-"), st.integers(-5, 5), st.sampled_from(["", " + sqrt(2) - sqrt(2)"]))
def test_near_ties(bits, sign, whole, blur):
    x = f"({whole} {sign} 3**-{bits}"
    for text in (
        "floor({})",
        "ceil({})",
        "{} // 1",
        f"{{}} < {whole}",
        f"{{}} == {whole}",
        f"max({{}}, {whole}) > {whole}",
    ):
        assert parse(text.format(f"{x}{blur})"))({}) == python(text.format(f"{x})")), text


@pytest.mark.parametrize(
    ("text", "value"),
    [("floor(1 - exp(-1e5))", 0), ("ceil(log(3**40)/log(3))", 40), ("log2(1024) + sqrt(9/4) + 8**(2/3)", 15.5)],
)
def test_whole_values_of_irrational_formulas(text, value):
    assert parse(text)({}) == value


ON_TRIALS = st.recursive(
    st.sampled_from(["x", "y", "1", "3", "2**70"]),
    lambda part: (
        st.builds("({} {} {})".format, part, st.sampled_from(["+", "-", "*", "<", "==", ">="]), part)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), part, part)
        | st.builds("{}({}/3)".format, st.sampled_from(["abs", "floor"]), part)
    ),
    max_leaves=5,
)
PAIRS = list(itertools.product([-2, 0, 1, 3, 7], repeat=2))


def python_in_each_trial(text, pairs):
    return np.array([float(python(text, x=x, y=y)) for x, y in pairs])


@given(ON_TRIALS)
def test_integers_of_a_trial_stay_exact(text):
    x, y = (Discrete.measured(np.array(column, float), Span()) for column in zip(*PAIRS, strict=True))
    found = in_each_trial(parse(text), {"x": x, "y": y}, len(PAIRS))
    assert found == pytest.approx(python_in_each_trial(text, PAIRS), rel=1e-15, abs=0)


@given(ON_TRIALS, ON_TRIALS)
def test_rounding_in_a_trials_floats_decides_no_event(left, right):
    text, pairs = f"{left} <= {right}".replace("2**70", "5"), [(Fraction(x, 7), Fraction(y, 7)) for x, y in PAIRS]
    x, y = (
        np.array(column, float) * (1 + error)
        for column, error in zip(zip(*pairs, strict=True), [4e-15, -7e-15], strict=True)
    )
    floats = {"x": Floats.measured(x, 1e-14 * abs(x)), "y": Floats.measured(y, 1e-14 * abs(y))}
    assert in_each_trial(parse(text), floats, len(pairs)).tolist() == python_in_each_trial(text, pairs).tolist()


@given(ON_TRIALS)
def test_a_span_holds_every_value(text):
    span = parse(text).evaluate({"x": Span.between(-2, 7), "y": Span.between(-2, math.inf)}, lambda x, _: Span.of(x))
    assert all(span.low <= python(text, x=x, y=y) <= span.high for x, y in PAIRS)


@pytest.mark.parametrize(
    ("text", "truths"),
    [
        ("x >= exp(-32)", [0, 1, 1]),
        ("x >= exp(-5000)", [0, 1, 1]),
        ("x - 1e-300 >= 0", [0, 1, 1]),
        ("x > 1 - 1e-20", [0, 1, 1]),
        ("x >= 1 + 1e-20", [0, 0, 1]),
        ("x**2 == 2", [0, 0, 1]),
        ("floor(x**2) == 2", [0, 0, 1]),
        ("exp(-5000*x) > 0", [1, 1, 1]),
        ("x < 2**5000", [1, 1, 1]),
        ("log(x) < -1e6", [1, 0, 0]),
        ("x**2 > 2 - 1e-20", [0, 0, math.nan]),
        ("x + 1e-20 > x", [1, math.nan, math.nan]),
        ("exp(5000*x) < exp(5001*x)", [0, math.nan, math.nan]),
        ("sqrt(x - 1) >= 0", [math.nan, 1, 1]),
        ("x >= 1 and sqrt(x - 1) >= 0", [0, 1, 1]),
    ],
)
def test_a_float_ties_by_rounding_alone(text, truths):
    values = np.array([0, 1 - 2e-16, math.sqrt(2) - 3e-16])
    found = in_each_trial(parse(text), {"x": Floats.measured(values, 1e-15 * values)}, 3)
    assert np.array_equal(found, truths, equal_nan=True)
