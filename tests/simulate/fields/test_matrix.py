import csv
import doctest
import math
from fractions import Fraction

import flint
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from learnopt.analysis.readers.matrices import read_matrix
from learnopt.simulate import rank, sample
from learnopt.simulate.errors import InputError
from learnopt.simulate.fields import matrix
from learnopt.simulate.fields.matrix import kernel_vector

FIELDS = pytest.mark.parametrize("field", ["F2", "R"])
TRIANGLE = [[1, 1, 0], [0, 1, 1], [1, 0, 1]]


def flint_rank(A, field):
    entries = A.ravel().tolist()
    return (flint.fmpz_mat(*A.shape, entries) if field == "R" else flint.nmod_mat(*A.shape, entries, 2)).rank()


def is_witness(v, A, field):
    products = np.array(A, object) @ np.array(v, object)
    return math.gcd(*v) == 1 and not (products % 2 if field == "F2" else products).any()


def test_the_examples_in_the_docstrings():
    failed, attempted = doctest.testmod(matrix)
    assert attempted > failed == 0


@FIELDS
@given(arrays(np.int64, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=7), elements=st.integers(-3, 3)))
def test_small_integer_matrices(field, A):
    expected, v = flint_rank(A, field), kernel_vector(A, field)
    assert rank(A, field) == expected
    assert v is None if expected == A.shape[1] else is_witness(v, A, field)


@FIELDS
@pytest.mark.parametrize("n", [1, 63, 64, 65, 129, 200])
def test_sampled_matrices(n, field):
    for design, k in ("bernoulli", (n + 1) // 2), ("bernoulli", min(n, 5)), ("fixed_size", min(n, 6)), ("at_most_k", 1):
        for trial, N in enumerate([max(1, n - 1), n, n, n, n, n, n + 1, 2 * n]):
            A = sample(design, n, N, k=k, trial=trial)
            assert rank(A, field) == flint_rank(A.astype(int), field), (design, k, trial)


@pytest.mark.parametrize("n", [62, 150])
def test_a_determinant_of_one_that_floating_point_calls_singular(n):
    A = np.eye(n) + np.tril(np.add.outer(np.arange(n), np.arange(n)) % 2)
    assert rank(A) == rank(A, "F2") == n


def test_a_determinant_that_is_a_well_known_prime(data):
    A = np.loadtxt(data / "determinant_2147483647.csv", delimiter=",")
    assert rank(A) == 25
    assert rank(np.kron(A, TRIANGLE)) == 75
    assert rank(np.kron(A, np.kron(np.eye(2), TRIANGLE))) == 150


def test_the_published_ranks(data):
    with (data / "reference.csv").open() as file:
        table = [row for row in csv.DictReader(file) if row["rank_R"]]
    assert len(table) == 4
    for row in table:
        A = read_matrix(data / row["file"]).A
        assert (rank(A, "F2"), rank(A, "R")) == (int(row["rank_F2"]), int(row["rank_R"]))


@FIELDS
def test_the_ethernet_matrix_has_a_witness_of_small_entries(data, field):
    A = read_matrix(data / "10GBPS-ETHERNET_1723_2048.alist").A
    v = kernel_vector(A, field)
    assert is_witness(v, A, field)
    assert max(map(abs, v)) == 1


@pytest.mark.parametrize(
    "form",
    [
        list,
        scipy.sparse.csr_array,
        scipy.sparse.coo_matrix,
        lambda A: -np.array(A),
        lambda A: np.array(A).T,
        lambda A: [[Fraction(3 * value) for value in row] for row in A],
        lambda A: np.array(A, object) * (10**40 + 1),
        *(lambda A, kind=kind: np.array(A, kind) for kind in (bool, np.int8, np.uint64, np.float16, float, object)),
    ],
)
def test_forms_of_input(form):
    assert (rank(form(TRIANGLE)), rank(form(TRIANGLE), "F2")) == (3, 2)
    assert (kernel_vector(form(TRIANGLE)), kernel_vector(form(TRIANGLE), "F2")) == (None, [1, 1, 1])


def test_large_entries_are_not_rounded():
    assert rank([[2**63 + 1, 2**63], [-1.0, -1]]) == 2
    assert rank(np.array([[2**64 - 1, 2**64 - 2], [2, 2]], np.uint64)) == 2
    assert rank(np.array([[1e300, 2e300], [1, 2]])) == 1
    assert kernel_vector([[10**30, 10**30 + 1]]) == [10**30 + 1, -(10**30)]


def test_entries_beyond_zero_and_one_are_not_taken_mod_2_over_the_reals():
    assert rank(2 * np.eye(130)) == 130
    A = np.kron(np.eye(44), TRIANGLE)
    A[2, 2] = -1
    assert rank(A) == 131


@pytest.mark.parametrize(
    ("A", "field", "cause"),
    [
        ([[1, 0], [0.5, 1]], "R", "row 2, column 1 is 0.5, not an integer"),
        (np.array([[1, np.nan]]), "F2", "column 2 is nan"),
        (np.array([[np.inf]]), "R", "is inf"),
        (np.array([[1j]]), "R", "not an integer"),
        ([["1"]], "R", "'1', not an integer"),
        ([[None]], "R", "None, not an integer"),
        ([1, 0], "R", "two dimensions"),
        ([[1, 0], [1]], "R", "rows of one length"),
        (np.zeros((2, 2, 2)), "R", "two dimensions"),
        (scipy.sparse.coo_array((10**6, 10**6)), "R", "past the limit"),
        (TRIANGLE, "GF2", "did you mean F2"),
        (TRIANGLE, 2, "unknown field"),
    ],
)
def test_bad_input_is_refused_with_its_cause(A, field, cause):
    for function in rank, kernel_vector:
        with pytest.raises(InputError, match=cause):
            function(A, field)


def test_a_table_of_mixed_types_is_not_rounded():
    assert rank(pd.DataFrame({"a": [2**53 + 1, 2**53], "b": [1.0, 1.0]})) == 2
