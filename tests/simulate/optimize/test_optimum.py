import csv
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from learnopt.analysis.config.objectives import BUILT_IN, load_objective
from learnopt.simulate.kernels.bits import pack
from learnopt.simulate.optimize import optimum
from learnopt.simulate.optimize.objectives import Additive, Facilities
from learnopt.simulate.optimize.optimum import Optimum, by_enumeration, lazy_greedy, maximize
from learnopt.simulate.optimize.sets import from_packed


def values(f, A):
    return f(from_packed(pack(np.asarray(A)), len(A[0])))


@st.composite
def similarities(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 9)), draw(st.integers(1, 14))
    gains = draw(st.sampled_from([np.ones(shape), rng.random(shape), rng.random(shape[1]) * 1e-9]))
    return gains * (rng.random(shape) < draw(st.sampled_from([0, 0.25, 0.8])))


def facilities(s):
    return Facilities.from_matrix("s", tuple(map(str, range(len(s)))), s)


def served(s, elements):
    return s[list(elements)].max(axis=0, initial=0).sum()


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_objectives_are_monotone_and_submodular(name):
    objective = load_objective(name)
    n = objective.n or 15

    @given(st.integers(0, 2**32), st.floats(0, 1), st.floats(0, 1))
    def check(seed, first, second):
        f, rng = objective.draw(n, 0, seed), np.random.default_rng(seed)
        small = rng.random(n) < first**2
        large = small | (rng.random(n) < second**2)
        gains = [values(f, S | np.eye(n, dtype=bool)) - values(f, [S]) for S in (small, large)]
        assert values(f, [np.zeros(n)]) == 0
        assert gains[1].min() >= -1e-9
        assert (gains[0] >= gains[1] - 1e-9).all()

    check()


@given(similarities())
def test_facility_location_follows_its_definition(s):
    A = list(product([0, 1], repeat=len(s)))
    assert np.allclose(values(facilities(s), A), [served(s, np.flatnonzero(row)) for row in A], rtol=1e-12, atol=0)


@given(similarities(), st.integers(1, 4))
def test_the_program_and_enumeration_find_the_optimum(s, budget):
    n, f = len(s), facilities(s)
    budget = min(budget, n)
    expected = max(served(s, elements) for elements in combinations(range(n), budget))
    for best in maximize(f, n, budget), by_enumeration(f, n, budget):
        assert best.proved
        assert len(best.elements) <= budget
        assert best.value == pytest.approx(expected, rel=1e-9, abs=0)
        assert served(s, best.elements) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [{}, {"power": 0.5}, {"cap": 2.0}, {"power": 0.3, "cap": 3.0}])
def test_sorting_agrees_with_enumeration(shape):
    for trial in range(5):
        f = Additive("w", law="exponential", **shape).draw(9, 0, trial)
        expected = min(np.sort(f.w)[-3:].sum(), shape.get("cap", np.inf)) ** shape.get("power", 1)
        assert maximize(f, 9, 3).value == pytest.approx(expected)
        assert by_enumeration(f, 9, 3).value == pytest.approx(expected)


def test_lazy_greedy_is_greedy():
    for seed in range(10):
        s, chosen = np.random.default_rng(seed).random((30, 40)) ** 6, []
        for _ in range(6):
            chosen.append(max(range(30), key=lambda i: served(s, [*chosen, i])))
        assert lazy_greedy(facilities(s), 30, 6).elements.tolist() == chosen


def test_past_a_limit_the_reference_is_greedy_and_says_so(monkeypatch):
    trap = facilities(np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 1], [0, 1, 1, 1, 1, 0]]))
    assert Optimum(trap, 2).trial(0) == {"optimum": 6, "proved": True, "elements": "0 1"}
    monkeypatch.setattr(optimum, "PROGRAM_ENTRIES", 5)
    assert Optimum(trap, 2).trial(0) == {"optimum": 5, "proved": False, "elements": "0 2"}


def test_a_program_cut_off_by_its_node_limit_proves_nothing(monkeypatch):
    monkeypatch.setattr(optimum, "PROGRAM_NODES", 1)
    hard = facilities(np.random.default_rng(0).random((60, 150)) < 0.12)
    assert not maximize(hard, 60, 6).proved


@pytest.mark.slow
@pytest.mark.parametrize("file", ["karate.mtx", "dolphins.mtx", "ca-GrQc.txt", "scp41.txt"])
def test_optima_equal_the_reference(data, file):
    row = next(row for row in csv.DictReader((data / "reference.csv").read_text().splitlines()) if row["file"] == file)
    objective = load_objective(str(data / file), "orlib" if row["kind"] == "setcover" else None)
    for budget in 5, 10:
        found = Optimum(objective, budget).trial(0)
        assert (found["optimum"], found["proved"]) == (int(row[f"optimum_{budget}"]), True)
