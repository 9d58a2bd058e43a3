import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnopt.analysis.config.grid import make_grid
from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.formulas.arithmetic import format_exact, log10, show
from learnopt.analysis.formulas.formula import parse
from learnopt.simulate.errors import InputError


def cells(columns, **keys):
    points = make_grid(make_settings({"field": "R"} | keys)).points
    return [tuple((point.cell | point.design.labels)[name] for name in columns.split()) for point in points]


def test_equal_values_are_one_cell():
    assert cells("p", p="0.1,1/10,1e-1") == cells("p", p=[0.1, Fraction(1, 10)]) == [(0.1,)]
    assert cells("N", n=8, N="16,2*n,[n+n]") == [(16,)]
    assert cells("k", design="fixed_size", n=10, p="0.29,0.3,0.31") == [(3,)]


def test_ranges_are_exact():
    assert cells("p", p="range(0.1,0.35,0.1)") == cells("p", p="range(0.1,0.4,0.1)") == [(0.1,), (0.2,), (0.3,)]
    assert cells("n N", n="2,3", N="range(n,2*n)") == [(2, 2), (2, 3), (3, 3), (3, 4), (3, 5)]


def test_p_and_k_follow_from_each_other():
    both = {"design": "bernoulli,fixed_size", "n": 10}
    assert cells("p k", **both) == [(0.5, None), (0.5, 5)]
    assert cells("p k", **both, k=3) == [(0.3, None), (0.3, 3)]
    assert cells("p k", **both, p=0.25) == [(0.25, None), (0.3, 3)]
    assert cells("p k", **both, p=0.01) == [(0.01, None), (0.1, 1)]
    assert cells("p k", **both, p=0.7, k="2,3") == [(0.7, None), (0.2, 2), (0.3, 3)]
    assert cells("p", design="at_most_k", n=3, k=1) == [(0.25,)]
    assert cells("n N", k=4, n="2*k", N="n/p") == [(8, 16)]


def test_cells_with_k_above_n_are_skipped_with_a_note():
    grid = make_grid(make_settings({"n": "2,8", "k": 3, "field": "R", "N": "ceil(n/(1-p))"}))
    assert [point.design.n for point in grid.points] == [8]
    assert "k = 3 is larger than n = 2" in grid.notes[0]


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


TOKENS = "n p 0 1 2 0.5 1e9 + - * / // ** % ( ) [ ] , < not log( exp( range( comb( sum( max( round( harmonic( ceil("


@settings(max_examples=500)
@given(st.lists(st.sampled_from(TOKENS.split()), max_size=7), st.integers(0, 2))
def test_any_formula_gives_a_grid_or_a_message(tokens, closing):
    try:
        found = cells("N", N=" ".join(tokens) + ")" * closing)
    except InputError as error:
        found = [(len(str(error).splitlines()),)]
    assert all(isinstance(N, int) and N >= 1 for (N,) in found)
