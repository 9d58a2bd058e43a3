"""Rows needed, against FLINT. A value N is right if N rows have rank n and N − 1 rows do not."""

import tracemalloc
from fractions import Fraction

import flint
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.linalg import block_diag, hadamard
from scipy.stats import binomtest

from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.binary_rows import kernel_basis
from learnopt.simulate.fields.field import UNDECIDED
from learnopt.simulate.fields.lifting import descend
from learnopt.simulate.fields.real import real_rows_needed
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.kernels.bits import pack, unpack
from learnopt.simulate.plugins.plugin import load_plugin
from learnopt.simulate.quantities.rank import RowsNeeded

EACH_FIELD = pytest.mark.parametrize("field", ["F2", "R"])
TRIANGLE = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]])


def flint_rank(A, field):
    entries = A.ravel().tolist()
    return (flint.fmpz_mat(*A.shape, entries) if field == "R" else flint.nmod_mat(*A.shape, entries, 2)).rank()


def is_right(needed, A, field):
    if needed == 0:
        return flint_rank(A, field) < A.shape[1]
    return 0 < needed <= len(A) and flint_rank(A[:needed], field) == A.shape[1] > flint_rank(A[: needed - 1], field)


def rows_needed(rows, n, field):
    return FIELDS[field].rows_needed(np.ascontiguousarray(rows)[None], n)[0]


def needed_by(design, field, max_rows, numbers):
    return RowsNeeded(design, FIELDS[field], max_rows, 7).run(numbers)["rows_needed"].filled(0)


def check_trials(design, field, max_rows, count):
    for trial, needed in enumerate(needed_by(design, field, max_rows, range(count))):
        rows = design.draw(7, trial, max_rows)
        assert is_right(needed, unpack(rows, design.n, np.uint8), field), (design, trial)
        assert rows_needed(rows, design.n, field) == needed, (design, trial)


def designs_of(n):
    sizes = sorted({min(n, max(1, k)) for k in (1, 2, 3, 4, n // 2, n - 3, n - 1, n)})
    yield from (make_design("bernoulli", n, p=p) for p in (0, 0.03, 0.1, 0.5, 0.9, 0.97, 1))
    for name in "fixed_size", "at_most_k", "regular_digraph":
        yield from (make_design(name, n, k=k) for k in sizes)
    yield from (make_design("regular_graph", n, k=k) for k in sizes if k < n and n * k % 2 == 0)


@EACH_FIELD
@pytest.mark.parametrize(
    ("n", "count"),
    [
        (1, 10),
        (2, 20),
        (3, 40),
        (6, 60),
        (13, 60),
        (30, 15),
        (63, 3),
        (64, 3),
        (65, 3),
        pytest.param(129, 1, marks=pytest.mark.slow),
    ],
)
def test_every_design_agrees_with_flint(n, count, field):
    for design in designs_of(n):
        check_trials(design, field, n if design.is_square else 5 * n + 5, count)


@EACH_FIELD
@pytest.mark.parametrize(
    ("n", "density", "count"),
    [
        (64, {"p": 0.5}, 150),
        (256, {"p": 0.5}, 6),
        (256, {"p": 0.02}, 12),
        (256, {"k": 4}, 2),
        (520, {"p": 0.5}, 2),
        (600, {"k": 3}, 1),
    ],
)
@pytest.mark.slow
def test_wide_rows_agree_with_flint(n, density, count, field):
    """Past 512 bits a row takes more than one vector of lanes."""
    check_trials(make_design("bernoulli" if "p" in density else "fixed_size", n, **density), field, 3 * n, count)


@EACH_FIELD
@pytest.mark.slow
def test_a_large_matrix_whose_rank_is_known_by_construction(field):
    """A unit triangular matrix, with its rows and columns shuffled."""
    n, rng = 4096, np.random.default_rng(0)
    A = np.tril(rng.integers(0, 2, (n, n), np.uint8), -1) + np.eye(n, dtype=np.uint8)
    A = A[rng.permutation(n)][:, rng.permutation(n)]
    assert rows_needed(pack(A), n, field) == n
    assert rows_needed(pack(np.vstack([A[:-1], A[:70], A[-1:]])), n, field) == n + 70
    A[:, 4000] = A[:, 5]
    assert rows_needed(pack(A), n, field) == 0


@settings(max_examples=300)
@given(
    arrays(np.uint8, st.tuples(st.integers(0, 14), st.integers(1, 9)), elements=st.integers(0, 1), fill=st.nothing())
)
def test_any_small_matrix(A):
    rows, n = pack(A), A.shape[1]
    assert is_right(rows_needed(rows, n, "F2"), A, "F2")
    assert is_right(rows_needed(rows, n, "R"), A, "R")


@pytest.mark.parametrize("n", [1, 5, 63, 64, 65, 129, 530])
def test_the_kernel_basis_spans_the_kernel(n):
    rng = np.random.default_rng(n)
    for N, inner in (0, 1), (n // 2, n), (n, n), (3 * n, max(1, n - 3)):
        A = rng.integers(0, 2, (N, inner)).astype(float) @ (rng.random((inner, n)) < 0.3) % 2
        basis = unpack(kernel_basis(pack(A), n), n)
        assert not (A @ basis.T % 2).any()
        assert flint_rank(basis.astype(int), "F2") == len(basis) == n - flint_rank(A.astype(int), "F2")


@pytest.mark.parametrize("n", [5, 9, 17, 40, 70])
def test_lifting_alone_where_many_columns_are_dependent_mod_2(n):
    """No cheap proofs, and rows from a small code, so that replaced columns are used and replaced again."""
    rng = np.random.default_rng(n)
    for _ in range(6000 // n):
        dimension, coded = rng.integers(max(2, n - 12), n), rng.integers(n - 2, n + 5)
        code = rng.integers(0, 2, (coded, dimension)) @ rng.integers(0, 2, (dimension, n)) % 2
        A = np.vstack([code, rng.integers(0, 2, (max(n - coded, rng.integers(14)), n))])
        assert is_right(descend(pack(A), n, n), A, "R")


@pytest.mark.parametrize("n", [20, 64, 150])
def test_a_dependent_row_is_proved_though_the_kernel_vector_is_huge(n):
    """No cheap proof applies and no short cycle comes, so the halving must pass Hadamard's bound."""
    A = np.random.default_rng(n).integers(0, 2, (n + 3, n))
    A[0] &= 1 - A[1]
    A[2] = A[0] + A[1]
    assert real_rows_needed(pack(A[:n]), n) == 0
    assert is_right(real_rows_needed(pack(A), n), A, "R")


@pytest.mark.parametrize("order", [4, 8, 16, 32, 64, 128])
def test_determinants_that_are_powers_of_two_and_meet_hadamards_bound(order):
    A = (1 - hadamard(order)[1:, 1:]) // 2
    assert rows_needed(pack(A), order - 1, "R") == order - 1
    assert rows_needed(pack(A), order - 1, "F2") == 0


def test_a_determinant_with_more_factors_of_two_than_a_word_has_bits():
    """Each triangle takes a column of the one before, so one column must be halved 70 times."""
    A = block_diag(*[TRIANGLE] * 70)
    A[range(3, 210, 3), range(0, 207, 3)] = 1
    assert flint_rank(A, "F2") == 209
    assert real_rows_needed(pack(A), 210) == 210


def test_flint_decides_where_lifting_gives_up():
    A = block_diag(*[TRIANGLE] * 70)
    late = np.vstack([A[:-1], A[:1] + A[3:4], A[-1:], A[1:2] + A[4:5]])
    assert real_rows_needed(pack(late), 210) == UNDECIDED
    assert rows_needed(pack(late), 210, "R") == 211
    assert rows_needed(pack(late[:210]), 210, "R") == 0


def test_undecided_trials_are_drawn_again(monkeypatch):
    design = make_design("bernoulli", 9, p=0.2)
    expected = needed_by(design, "R", 20, range(40, 90))
    monkeypatch.setattr("learnopt.simulate.fields.real.real_trials", lambda *arguments: arguments[-1].fill(UNDECIDED))
    assert (needed_by(design, "R", 20, range(40, 90)) == expected).all()


@EACH_FIELD
@pytest.mark.parametrize(
    "design",
    [make_design("bernoulli", 20, p=0.1), make_design("fixed_size", 70, k=3), make_design("regular_digraph", 12, k=3)],
)
def test_splitting_a_range_changes_nothing(design, field):
    start, max_rows = 10**12 - 300, design.n if design.is_square else 2 * design.n
    pieces = [needed_by(design, field, max_rows, range(start + a, start + b)) for a, b in ((0, 1), (1, 78), (78, 300))]
    whole = needed_by(design, field, max_rows, range(start, start + 300))
    assert len(set(whole)) > 1
    assert (np.concatenate(pieces) == whole).all()


@EACH_FIELD
@pytest.mark.parametrize("max_rows", [1, 9, 10, 11, 14, 15, 33])
def test_a_row_limit_only_masks(max_rows, field):
    design = make_design("bernoulli", 10, p=0.2)
    unlimited = needed_by(design, field, 10**7, range(3000))
    cut = RowsNeeded(design, FIELDS[field], max_rows, 7).run(range(3000))["rows_needed"]
    assert cut.dtype == np.int32
    assert (np.ma.getmaskarray(cut) == (unlimited > max_rows)).all()
    assert (cut.compressed() == unlimited[unlimited <= max_rows]).all()


@EACH_FIELD
@pytest.mark.parametrize("p", [1e-5, 1 - 1e-5])
def test_memory_does_not_grow_with_the_rows(p, field):
    design = make_design("bernoulli", 12, p=p)
    needed_by(design, field, 1, range(1))
    tracemalloc.start()
    (needed,) = needed_by(design, field, 10**7, range(1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200_000 < 8 * needed
    rows = design.draw(7, 0, needed)
    for first, rank in (rows, 12), (rows[:-1], 11):
        assert flint_rank(unpack(np.unique(first)[:, None], 12, int), field) == rank


@EACH_FIELD
def test_a_plug_in_design(tmp_path, field):
    (tmp_path / "own.py").write_text(
        "def rows(rng, count, n, p, k):\n    return rng.random((count, n)) < p * rng.random(n)\n"
    )
    check_trials(make_design(load_plugin(f"{tmp_path}/own.py:rows", "design"), 10, p=0.1), field, 70, 40)


@pytest.mark.slow
def test_frequencies_agree_with_the_exact_probabilities(reference):
    """Exact binomial tests, with a false alarm rate of 1e-4 over the whole file."""
    count, longest, runs = 20_000, max(row["N"] for row in reference), {}
    for row in reference:
        cell = row["design"], row["field"].name
        if cell not in runs:
            runs[cell] = needed_by(*cell, longest, range(count))
        failures = count - np.count_nonzero((runs[cell] > 0) & (runs[cell] <= row["N"]))
        assert binomtest(failures, count, float(Fraction(row["failure"]))).pvalue > 1e-4 / len(reference), row
