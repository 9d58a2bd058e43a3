import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnopt.analysis.config.grid import make_grid
from learnopt.analysis.config.settings import make_settings
from learnopt.simulate.errors import InputError


def cells(columns, **keys):
    points = make_grid(make_settings({"field": "R"} | keys)).points
    return [tuple((point.values | point.design.labels)[name] for name in columns.split()) for point in points]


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


FORMULAS = st.recursive(
    st.sampled_from(["n", "k", "0", "1", "2", "7", "4000"]),
    lambda part: st.tuples(part, st.sampled_from(["+", "-", "*", "/", "//", "%"]), part).map(
        lambda parts: f"({' '.join(parts)})"
    ),
    max_leaves=5,
)


@settings(max_examples=500)
@given(FORMULAS)
def test_a_formula_gives_pythons_value_or_the_message_for_its_fault(text):
    try:
        N = eval(re.sub(r"\d+", r"Fraction(\g<0>)", text), {"Fraction": Fraction, "n": Fraction(32), "k": Fraction(16)})
        fault = "whole number" if N % 1 else None if 1 <= N <= 10**7 else "from 1 to 10,000,000"
    except ZeroDivisionError:
        fault = "divides by zero"
    if fault:
        with pytest.raises(InputError, match=fault):
            cells("N", N=text)
    else:
        assert cells("N", N=text) == [(N,)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("n +", "not a formula"),
        ("n < 3", "must be a number"),
        ("not n", "must be a number"),
        ("log(0)", "undefined"),
        ("range()", "range takes"),
        ("comb(n)", "wrong number or kind"),
        ("sum(n)", "wrong number or kind"),
        ("n(2)", "unknown function"),
        ("[]", "no values"),
        ("exp(1e9)", "past the limit"),
    ],
)
def test_a_malformed_formula_gets_its_own_message(text, cause):
    with pytest.raises(InputError, match=cause):
        cells("N", N=text)


def test_a_square_design_has_its_N_before_other_keys_read_it():
    points = make_grid(make_settings({"study": "optimize", "design": "regular_graph", "n": 8, "noise": "1/N", "k": 3}))
    assert {(point["N"], point["noise"]) for point in points.points} == {(8, Fraction(1, 8))}
