"""Ranks over Fq and of signs, and determinants, against FLINT and against an elimination that is written here."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpz, fmpz_mat, fq_default_ctx, nmod_mat
from hypothesis import given
from hypothesis import strategies as st

from learnopt.simulate import rank
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.registry import find_field
from learnopt.simulate.quantities.corank import Ranks
from learnopt.simulate.quantities.determinant import OFFERED
from learnopt.simulate.quantities.rank import RowsNeeded
from learnopt.simulate.quantities.stack import OnStacks

PRIMES = 3, 5, 251, 65521, 65537, 2**31 - 1
PRIME_POWERS = 4, 8, 9, 27, 49, 243, 256
# n, N, p and the number of trials. They cross the ends of words, lanes and batches, and many are deficient.
SHAPES = (
    (1, 1, 0.5, 20),
    (3, 3, 0.6, 150),
    (8, 5, 0.3, 100),
    (9, 12, 0.25, 150),
    (33, 33, 0.12, 60),
    (70, 140, 0.03, 20),
)


def rank_by_polynomials(A, q):
    """Row by row, in FLINT's polynomials. It shares no table and no code with the kernel."""
    [(prime, degree)] = fmpz(q).factor()
    field, prime = fq_default_ctx(int(prime), degree), int(prime)
    elements = [field([code // prime**place % prime for place in range(degree)]) for code in range(q)]
    rows, found = [[elements[code] for code in row] for row in A.tolist()], 0
    while rows:
        pivot = rows.pop()
        column = next((place for place, x in enumerate(pivot) if x != 0), None)
        if column is not None:
            found += 1
            for place, row in enumerate(rows):
                if row[column] != 0:
                    factor = row[column] / pivot[column]
                    rows[place] = [x - factor * y for x, y in zip(row, pivot, strict=True)]
    return found


def their_rank(A, field):
    if field.size is None:
        return fmpz_mat(A.tolist()).rank()
    if field.size == field.characteristic:
        return nmod_mat(A.tolist(), field.size).rank()
    return rank_by_polynomials(A % field.characteristic if A.min() < 0 else A, field.size)


@pytest.mark.parametrize(
    ("entries", "name"),
    [("uniform", f"F{q}") for q in (*PRIMES, *PRIME_POWERS)]
    + [("binary", name) for name in ("R", "F2", "F3", "F4", "F9", "F251")]
    + [("signs", name) for name in ("R", "F3", "F5", "F9")],
)
def test_rank_and_rows_needed_agree_with_another_elimination(entries, name):
    field, coranks = find_field(name), set()
    for n, N, p, trials in SHAPES:
        design = ENTRIES[entries](make_design("bernoulli", n, p), field)
        trials = trials // 10 if n > 10 and field.size in PRIME_POWERS else trials
        ranks = Ranks(design, field, N, 7).run(range(trials))["rank"]
        needed = RowsNeeded(design, field, N, 7).run(range(trials))["rows_needed"].filled(0)
        for trial in range(trials):
            A = design.matrix(7, trial, N)
            assert ranks[trial] == their_rank(A, field) == rank(A, name)
            assert (needed[trial] > 0) == (ranks[trial] == n)
            if needed[trial] > 1:
                assert [their_rank(A[: needed[trial] - less], field) for less in (0, 1)] == [n, n - 1]
        coranks |= set(min(n, N) - ranks)
    assert {0, 1, 2} <= coranks


@pytest.mark.parametrize("q", [3, 251, 2**31 - 1, 4, 9])
@pytest.mark.parametrize(
    ("name", "keys"), [("bernoulli", {"p": 0.99}), ("symmetric", {"p": 0.4}), ("fixed_column", {})]
)
def test_dense_and_whole_matrices_have_their_ranks_too(q, name, keys):
    field, n = find_field(f"F{q}"), 12
    design = ENTRIES["uniform"](make_design(name, n, N=n, **keys), field)
    expected = [their_rank(design.matrix(0, trial, n), field) for trial in range(60)]
    assert Ranks(design, field, n, 0).run(range(60))["rank"].tolist() == expected


@given(st.sampled_from(PRIMES), st.integers(1, 80), st.integers(0, 80), st.integers(0, 2**32))
def test_a_product_of_thin_matrices_has_flints_rank(q, n, inner, seed):
    rng = np.random.default_rng(seed)
    A = rng.integers(-q, q, (n + 3, inner)).astype(object) @ rng.integers(-q, q, (inner, n)).astype(object)
    assert rank(A, f"F{q}") == nmod_mat(A.tolist(), q).rank()


def determinant_by_fractions(A):
    rows, det = [[Fraction(int(x)) for x in row] for row in A], Fraction(1)
    while rows:
        place = next((place for place, row in enumerate(rows) if row[0]), None)
        if place is None:
            return 0
        pivot = rows.pop(place)
        det *= (-1) ** place * pivot[0]
        rows = [[x - row[0] / pivot[0] * y for x, y in zip(row[1:], pivot[1:], strict=True)] for row in rows]
    return det


@pytest.mark.parametrize("entries", ["binary", "signs"])
@pytest.mark.parametrize(("n", "trials"), [(1, 10), (4, 800), (7, 300), (45, 2)])
def test_det_is_the_exact_integer(entries, n, trials):
    design = ENTRIES[entries](make_design("bernoulli", n), None)
    found = OnStacks("determinant", OFFERED, design, None, None, 3).run(range(trials))
    for trial in range(trials):
        A = design.matrix(3, trial, n)
        det = int(found["det"][trial], 16)
        assert det == determinant_by_fractions(A) == int(fmpz_mat(A.tolist()).det())
        assert found["log_det"][trial] == (pytest.approx(math.log(abs(det))) if det else -math.inf)


@pytest.mark.parametrize(
    ("name", "cause"), [("F6", "prime"), ("F1", "prime"), ("F512", "256"), ("F2147483659", "limit"), ("F0", "unknown")]
)
def test_what_is_no_field_or_too_large_is_refused(name, cause):
    with pytest.raises(ValueError, match=cause):
        rank(np.eye(2, dtype=int), name)


def test_a_number_that_codes_no_element_is_refused():
    with pytest.raises(ValueError, match="0 to 3"):
        rank([[1, 4], [0, 1]], "F4")
