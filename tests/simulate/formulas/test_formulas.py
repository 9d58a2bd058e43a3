import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnopt.simulate.errors import InputError
from learnopt.simulate.formulas.formula import parse
from learnopt.simulate.formulas.printing import format_exact, log10, show


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2^3^2", 512),
        ("ceil(log(8)/log(2))", 3),
        ("floor(sqrt(2)**2)", 2),
        ("comb(10, 3) + factorial(4)", 144),
        ("sum(i*j for i in range(4) for j in range(i) if j > 0)", 11),
        ("prod(1 - 2**-i for i in range(1, 4))", Fraction(21, 64)),
        ("harmonic(4)", 25 / 12),
        ("euler_phi(1/2)", 0.28878809508660242),
        ("euler_phi(0.99)", math.prod(1 - 0.99**i for i in range(1, 9999))),
        ("log(e) + max(1, 2, pi) + 0**0", 2 + math.pi),
        ("(-2)**3", -8),
    ],
)
def test_formulas(text, value):
    assert float(parse(text)({})) == pytest.approx(float(value), rel=1e-12, abs=0)


def test_bounds_near_one_keep_their_distance_from_it():
    assert log10(1 - parse("1 - exp(-3*n)")({"n": 4096})) == pytest.approx(-3 * 4096 / math.log(10))
    assert log10(1 - parse("(1 - 2**-2000)**1000")({})) == pytest.approx(3 - 2000 * math.log10(2))
    assert show(parse("1 - 2**-200")({})) == "1 - 6.223e-61"


@given(st.fractions(max_denominator=10**6, min_value=-(10**9), max_value=10**9))
def test_a_spelling_reads_back(number):
    assert parse(format_exact(number))({}) == number


@pytest.mark.parametrize(
    "text",
    ["__import__('os')", "(1).real", "lambda: 1", "[1]*10**9", "'a'*9", "9**9**9", "1e99999999", "-" * 500 + "1", "1j"],
)
def test_formulas_are_arithmetic_alone(text):
    with pytest.raises(InputError):
        parse(text)({})
