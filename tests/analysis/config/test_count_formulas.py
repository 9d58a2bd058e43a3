"""Objectives that are formulas in the counts of groups."""

import itertools
import math

import numpy as np
import pytest

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate.errors import InputError
from learnopt.simulate.kernels.bits import pack
from learnopt.simulate.optimize.optimum import maximize
from learnopt.simulate.optimize.sets import from_packed

pytestmark = pytest.mark.usefixtures("undrawn")


@pytest.fixture
def written(tmp_path):
    def written(sizes, value):
        (tmp_path / "f.yaml").write_text(f"kind: groups\nsizes: {sizes}\nvalue: {value}\n")
        return str(tmp_path / "f.yaml")

    return written


@pytest.mark.parametrize(
    ("value", "python"),
    [
        ("a*b + sqrt(b)", lambda a, b: a * b + math.sqrt(b)),
        ("(a - 2)^2 + (b == 1)", lambda a, b: (a - 2) ** 2 + (b == 1)),
        ("a/b if b > 0 else 1/2", lambda a, b: a / b if b else 0.5),
        ("comb(b, 2) + harmonic(a)", lambda a, b: math.comb(b, 2) + sum(1 / i for i in range(1, a + 1))),
        ("sum(min(b, i) for i in range(3))", lambda a, b: min(b, 1) + min(b, 2)),
        ("1 - exp(-a) + log(1 + b)", lambda a, b: 1 - math.exp(-a) + math.log(1 + b)),
        ("7", lambda a, b: 7),
    ],
)
def test_values_and_optima_are_those_of_all_sets(value, python, written):
    f = load_objective(written("{a: 3, idle: 2, none: 0, b: 4}", value)).bound({})
    sets = np.array(list(itertools.product([0, 1], repeat=9)))
    expected = np.array([python(int(row[:3].sum()), int(row[5:].sum())) for row in sets], float)
    assert f(from_packed(pack(sets), 9)) == pytest.approx(expected)
    for budget in range(1, 10):
        best = maximize(f, 9, budget)
        assert (best.value, best.proved) == (pytest.approx(expected[sets.sum(axis=1) <= budget].max()), True)
        assert f(from_packed(pack(np.isin(range(9), best.elements)[None]), 9)) == best.value
        assert len(best.elements) <= budget


def test_rounding_decides_no_value_and_no_optimal_set(written, tables):
    assert load_objective(written("{a: 100}", "floor(0.29*a)")).bound({}).values[100] == 29
    keys = {"of": "P(optimal)", "optimizer": "random", "k": 6, "trials": 50}
    assert tables("measure", objective=written("{a: 6, b: 6}", "0.1*a + 0.1*b"), **keys)["measure"].estimate[0] == 1
    with pytest.raises(InputError, match="differ by too little"):
        tables("measure", objective=written("{a: 2, b: 6}", "1e20*a + b"), **keys)


def test_variables_set_the_sizes_and_n(written, tables):
    objective = written("{good: g, bad: 10*g, rest: 89*g}", "good/2 + min(bad, 4) + (1-c)*max(bad - 4, 0)")
    found = tables("optimize", objective=objective, g=[2, 50], c=[0.25, 1], k="2*g", N=5, optimizer="random", trials=2)
    optima = found["optimum"].set_index(["n", "c"])
    assert optima.reference.to_dict() == {(200, 0.25): 4, (200, 1): 4, (5000, 0.25): 76, (5000, 1): 29}
    assert optima.elements[200, 1] == "bad 1; bad 2; bad 3; bad 4"
    assert set(found["optimize"].against) == {"optimum"}


def test_sizes_may_share_out_n_and_curvature_has_no_bounds(written, tables):
    objective = written("{k: k, rest: n - k}", "k^2")
    table = tables("measure", objective=objective, of="E(optimum),E(curvature)", n=[9, 20], k=3, trials=3)["measure"]
    assert table.estimate.tolist() == [9, 9, -4, -4]
    assert (table.ci_low <= table.estimate).all()


@pytest.mark.parametrize(
    ("sizes", "value", "message"),
    [
        ("{a: 3, b: 3}", "a/b", "undefined at a=0, b=0"),
        ("{a: 3, b: 3}", "sqrt(2 - b)", "undefined at b=3"),
        ("{a: 3, b: 3}", "factorial(2 - b)", "undefined at b=3"),
        ("{a: 3, b: 3}", "a - b", "but is -1 at a=0, b=1"),
        ("{a: 3, b: 3}", "sqrt(a + 1e13) - sqrt(1e13)", "rounding at a="),
        ("{a: 3, b: 3}", "a + d", "d has no value"),
        ("{a: 3, b: 3}", "range(3)", "cannot compute"),
        ("{a: 3, b: 3}", "sum(i for i in range(a))", "cannot compute"),
        ("{a: 3, b: 3}", "[a]", "value takes one value"),
        ("{a: 999, b: 999, c: 999}", "a + b + c", "1,000,000,000, past the limit"),
        ("{a: 1/2, b: 3}", "a", "size of a must be a whole number"),
        ("{a: -1, b: 9}", "a", "size of a must be a whole number"),
        ("{a: g, b: 3}", "a", "g has no value"),
        ("{a: 1e9}", "a", "must add up to"),
        ("{a: n, b: 1}", "a", "has n = 33, not 32"),
        ("{}", "1", "must add up to"),
        ("{a b: 3}", "1", "cannot name the group"),
        ("[3, 3]", "1", "sizes with names"),
    ],
)
def test_bad_formulas_get_one_line(sizes, value, message, written, cli):
    code, _, errors = cli(f"study=optimize objective={written(sizes, value)} k=2 jobs=1")
    assert (code, errors.count("\n")) == (2, 1)
    assert message in errors


def test_the_example_optimizer_finds_the_best_set_unless_curvature_says_to_guess(root, tables):
    keys = {"objective": "staircase", "design": "at_most_k", "k": 2, "N": 2000, "trials": 20, "c": [0, 1]}
    pick = f"{root}/examples/curved_optimizer.py:pick"
    additive, guessed = tables("measure", of="E(ratio)", optimizer=pick, **keys)["measure"].estimate
    assert (additive, guessed) == (1, pytest.approx(0.6, abs=0.2))
