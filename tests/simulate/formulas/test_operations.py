"""Every form of every operation agrees with its exact form, and equal spellings get equal ranges."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from learnopt.analysis.estimation.per_trial import in_each_trial
from learnopt.simulate.errors import InputError
from learnopt.simulate.formulas.discrete import Discrete
from learnopt.simulate.formulas.floats import Floats
from learnopt.simulate.formulas.formula import parse
from learnopt.simulate.formulas.operations import FUNCTIONS, OPERATIONS
from learnopt.simulate.formulas.ranges import range_of
from learnopt.simulate.formulas.spans import Span
from learnopt.simulate.formulas.vectors import in_floats

GRID = [Fraction(x) for x in (-3, "-3/2", -1, "-1/2", 0, "1/4", "3/4", 1, 2, "5/2", 3, 6)]
ENDS = [-math.inf, -3, -1, 0, Fraction(3, 4), 2, 3, 6, math.inf]
SPANS = [
    Span.between(*ends) for ends in itertools.combinations_with_replacement(ENDS, 2) if ends[1] > -9 and ends[0] < 9
]
TEXTS = [
    *(f"x {name} y" for name in OPERATIONS if not name.isidentifier()),
    *(f"{name}({', '.join('xy'[:count])})" for name in FUNCTIONS for count in OPERATIONS[name].arities),
    "x if x > y else y*y",
]


def exact_values(formula):
    """Return the value at each point of the grid where there is one."""
    values = {}
    for x, y in itertools.product(GRID, GRID if "y" in formula.names else GRID[:1]):
        try:
            values[x, y] = Fraction(formula({"x": x, "y": y}))
        except InputError:
            continue
    assert len(values) >= (2 if "normal_quantile" in formula.text else 4)
    return values


@pytest.mark.parametrize("text", TEXTS)
def test_every_form_agrees_with_the_exact_one(text):
    formula = parse(text)
    exact = exact_values(formula)
    x, y = np.array(list(exact), float).T
    wanted = pytest.approx(list(map(float, exact.values())), rel=1e-12, abs=1e-15)
    assert in_floats(formula, {"x": x, "y": y}).tolist() == wanted

    floats = {"x": Floats.measured(x, 0.0), "y": Floats.measured(y, 0.0)}
    if text.partition("(")[0] in ("comb", "euler_phi", "factorial", "harmonic"):
        with pytest.raises(InputError, match="does not take a quantity that is a float"):
            in_each_trial(formula, floats, len(x))
    else:
        assert in_each_trial(formula, floats, len(x)).tolist() == wanted

    rounding = Fraction(1, 10**50)
    for xs, ys in itertools.product(SPANS, SPANS[::3] if "y" in formula.names else [Span()]):
        span = range_of(formula, {"x": xs, "y": ys}, ())
        inside = [value for (a, b), value in exact.items() if xs.low <= a <= xs.high and ys.low <= b <= ys.high]
        assert all(span.low - rounding <= value <= span.high + rounding for value in inside), (xs, ys)


@pytest.mark.parametrize("text", TEXTS)
def test_every_operation_keeps_a_bounded_argument_bounded(text):
    takes_a_share = "euler_phi" in text or "normal_quantile" in text
    x = Span.between(Fraction(1, 8), Fraction(1, 2)) if takes_a_share else Span.between(2, 8)
    span = range_of(parse(text), {"x": x, "y": Span.between(2, 3)}, ())
    assert -math.inf < span.low <= span.high < math.inf


@pytest.mark.parametrize(
    ("spellings", "low", "high"),
    [
        (["x % 2", "x - 2*floor(x/2)", "x - 2*(x // 2)", "(1 - (-1)**x)/2"], 0, 1),
        (["comb(x, 2)", "x*(x - 1)/2", "(x**2 - x)/2"], 0, 28),
        (["(x - 3)**3", "(x - 3)*(x - 3)*(x - 3)"], -27, 125),
        (["1/x", "x**-1"], Fraction(1, 8), math.inf),
        (["abs(x - 3)", "max(x - 3, 3 - x)", "x - 3 if x > 3 else 3 - x", "sqrt((x - 3)**2)"], 0, 5),
        (["factorial(x + 1)/factorial(x)", "x + 1"], 1, 9),
    ],
)
def test_equal_spellings_have_one_range(spellings, low, high):
    for text in spellings:
        assert range_of(parse(text), {"x": Span.between(0, 8)}, {"x"}) == Span(low, high), text


@pytest.mark.parametrize("text", ["x % 0", "0/(x - x)", "(-x)**(1/2)", "comb(x + 1/2, 1)", "factorial(-x)"])
def test_what_is_undefined_in_a_trial_is_unknown(text):
    assert np.isnan(in_each_trial(parse(f"{text} < 99"), {"x": Discrete.measured(np.array([3.0]), Span())}, 1))


def events(text):
    x = Discrete.measured(np.arange(3.0), Span())
    return in_each_trial(parse(text), {"x": x, "n": 8, "on": 1, "off": 0}, 3).tolist()


@pytest.mark.parametrize(
    "text",
    [
        *("x == 1 or 2", "x == 0 or 1", "x == 1 or 0", "1 or x", "x > 0 and 3", "x == (0 or 1)", "not 2", "x or -1"),
        *("x == n or n - 1", "x < 1 or n", "x == 0 or on", "x > 1 or pi", "1 if n == 4 or 8 else 0"),
    ],
)
def test_a_fixed_number_is_no_condition(text):
    with pytest.raises(InputError, match=r"is a number, where .* x == 1 or x == 2"):
        events(text)


@pytest.mark.parametrize(
    ("text", "truths"),
    [
        ("not x", [1, 0, 0]),
        ("x and x < 2", [0, 1, 0]),
        ("x == 1 or n > 9", [0, 1, 0]),
        ("x > 1 or off", [0, 0, 1]),
        ("x == 1 and True", [0, 1, 0]),
        ("x == 1 or not on", [0, 1, 0]),
        ("x < sum(1 for i in range(5) if i % 2 and i % 3)", [1, 0, 0]),
    ],
)
def test_a_quantity_a_switch_and_a_remainder_are_conditions(text, truths):
    assert events(text) == truths


def test_the_command_line_refuses_a_number_in_an_event(cli):
    for event in "corank == 1 or 2", "rank == n or n - 1":
        code, _, error = cli(f"study=measure 'of=P({event})' n=6 field=F2")
        assert (code, error.count("\n"), "is a number" in error) == (2, 1, True), error
