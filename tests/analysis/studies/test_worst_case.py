import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import linprog

pytestmark = pytest.mark.usefixtures("undrawn")

FIXED = {"design": "fixed_size"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"p": 0.7, "n": 3, "budget": 1}, [0.3]),
        (FIXED | {"k": 2, "n": [8, 10, 20]}, [1 / 6, 1 / 8, 1 / 18]),
        (FIXED | {"k": 3, "n": 7, "curvature": [0, 0.5, 1]}, [1, 0.670732, 2 / 11]),
        pytest.param({"p": 0.25, "n": 20, "budget": 5}, [0.0460461], marks=pytest.mark.slow),
        pytest.param(FIXED | {"k": 5, "n": 20}, [0.000813339], marks=pytest.mark.slow),
        pytest.param(FIXED | {"k": 4, "n": 30, "curvature": 0.5}, [0.484617], marks=pytest.mark.slow),
    ],
)
def test_values_from_an_independent_prototype(tables, keys, expected):
    table = tables("worst_case", **keys)["worst_case"]
    for column in "low", "ratio", "high":
        assert table[column].tolist() == pytest.approx(expected, rel=2e-5)
    assert ((table["low"] <= table["ratio"]) & (table["ratio"] <= table["high"])).all()


def over_all_sets(n, budget, curvature, margin, weight_of_size):
    """The program with an unknown for each of the 2ⁿ sets, which are bit masks."""
    f, sets, whole = sparse.eye_array(2**n, format="csr"), np.arange(2**n), 2**n - 1
    sizes, rows = np.bitwise_count(sets), []
    for i, j in itertools.combinations([1 << i for i in range(n)], 2):
        S = sets[sets & (i | j) == 0]
        rows.append(f[S | i | j] - f[S | i] - f[S | j] + f[S])
    rows += [(1 - curvature) * f[[1 << i]] - f[[whole]] + f[[whole ^ 1 << i]] for i in range(n)]
    holding = [np.array([weight_of_size(int(size)) for size in sizes]) * (sets >> i & 1) for i in range(n)]
    scores = [law / law.sum() for law in holding]
    ranking = np.array([scores[other] - scores[own] for own in range(budget) for other in range(budget, n)])
    A, chosen, least = sparse.vstack([*rows, sparse.csr_array(ranking)]), 2**budget - 1, 1.0
    b = np.append(np.zeros(A.shape[0] - len(ranking)), np.full(len(ranking), -margin))
    for shift in range(1, min(budget, n - budget) + 1):
        bounds = [(chosen << shift == S, 0 if S == 0 else 1 if sizes[S] <= budget else None) for S in sets]
        found = linprog((sets == chosen).astype(float), A, b, bounds=bounds)
        least = min(least, found.fun) if found.success else least
    return least


@pytest.mark.parametrize(
    ("keys", "weight_of_size"),
    [
        (FIXED | {"n": 8, "k": 3, "budget": 2, "curvature": 0.7, "margin": 0.01}, lambda size: size == 3),
        (FIXED | {"n": 6, "k": 2, "budget": 4, "curvature": 1, "margin": 0}, lambda size: size == 2),
        ({"n": 7, "p": 0.4, "budget": 3, "curvature": 0.9, "margin": 0}, lambda size: (2 / 3) ** size),
        ({"design": "at_most_k", "n": 6, "k": 3, "budget": 2, "curvature": 1, "margin": 0.03}, lambda size: size <= 3),
    ],
)
def test_the_program_over_all_sets_agrees(tables, keys, weight_of_size):
    expected = over_all_sets(*(keys[key] for key in ("n", "budget", "curvature", "margin")), weight_of_size)
    assert tables("worst_case", **keys)["worst_case"]["ratio"][0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("curvature", [1, 0.5])
@pytest.mark.slow
def test_the_written_function_misleads_a_simulation(tables, tmp_path, curvature):
    keys = FIXED | {"n": 8, "k": 2}
    [row] = tables("worst_case", **keys, margin=0.02, curvature=curvature)["worst_case"].to_dict("records")
    keys |= {"objective": tmp_path / "out" / row["objective"], "out": tmp_path / "again", "trials": 10}
    simulated = tables("optimize", **keys, N=100_000, optimizer="average_weight,inversion")["optimize"]
    assert simulated["ratio"].tolist() == pytest.approx([row["ratio"]] * 2)
    assert tables("measure", of="E(curvature)", **keys)["measure"]["estimate"][0] <= curvature + 1e-9


def test_a_margin_that_no_function_has_leaves_the_ratio_empty(tables):
    [row] = tables("worst_case", **FIXED, n=6, k=3, margin=0.9)["worst_case"].to_dict("records")
    assert pd.isna([row["ratio"], row["high"], row["objective"]]).all()
    assert "no function" in row["remark"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("n=100 k=20", "past the limit of 6,000"),
        ("design=regular_graph n=8 k=2", "not known"),
        ("curvature=2", "from 0"),
    ],
)
def test_refusals(cli, line, cause):
    code, _, error = cli(f"study=worst_case {line}")
    assert (code, cause in error) == (2, True)


def test_groups_are_valued_by_their_counts(tables, tmp_path):
    (tmp_path / "f.yaml").write_text("kind: groups\nsizes: [1, 2]\nvalues: [[0, 1, 3/2], [2, 3, 7/2]]")
    keys = FIXED | {"objective": tmp_path / "f.yaml", "k": 2, "N": 1, "optimizer": "best_sample"}
    found = tables("measure", of=["value", "E(optimum)"], trials=3000, **keys)
    assert found["distribution"]["low"].tolist() == [1.5, 3]
    assert found["measure"]["estimate"].tolist() == pytest.approx([Fraction(5, 2), 3], abs=0.06)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("[0, 1, 3]", "not submodular"),
        ("[0, 2, 1]", "not monotone"),
        ("[1, 2, 3]", "must be 0"),
        ("[0, 1]", "3 entries"),
    ],
)
def test_a_table_that_is_no_objective_is_refused(cli, tmp_path, values, cause):
    (tmp_path / "f.yaml").write_text(f"kind: groups\nsizes: [2]\nvalues: {values}")
    code, _, error = cli("study=optimize objective=f.yaml k=1")
    assert (code, cause in error) == (2, True)


def test_a_ratio_below_the_solvers_tolerance_is_not_taken_for_a_large_one(tables):
    [row] = tables("worst_case", p=0.7, n=30, budget=1)["worst_case"].to_dict("records")
    assert row["low"] <= 0.3**28 <= row["high"] < 1e-5
