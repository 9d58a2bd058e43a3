"""Whole matrices against their laws, by enumeration. Each chi-square test has a false-alarm rate of 1e-6."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from flint import nmod_mat
from scipy import stats

from learnopt.simulate import sample
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.designs.sizes import Sizes
from learnopt.simulate.fields.registry import find_field
from learnopt.simulate.kernels.bits import unpack

ALARM = 1e-6


def all_matrices(N, n, symbols=(0, 1)):
    return [np.reshape(entries, (N, n)) for entries in itertools.product(symbols, repeat=N * n)]


def assert_law(drawn, possible, weight):
    counts = Counter(A.astype(np.int64).tobytes() for A in drawn)
    weights = {A.astype(np.int64).tobytes(): float(weight(A)) for A in possible if weight(A)}
    assert counts.keys() <= weights.keys()
    expected = np.array(list(weights.values())) * len(drawn) / sum(weights.values())
    assert stats.chisquare([counts[key] for key in weights], expected).pvalue > ALARM


def many(design, N):
    """400,000 show a bias of 10% in one of 64 equally likely matrices."""
    stack = design.stack(5, np.arange(400_000), N)
    return unpack(stack.reshape(-1, 1), design.n, np.uint8).reshape(-1, N, design.n)


@pytest.mark.parametrize("weights", [(1, 2, 3, 4), (0, 1, 0, 1), (0, 0, 1, 0), (50, 1, 1, 0)])
@pytest.mark.slow
def test_size_law(weights):
    design = make_design("size_law", 3, sizes=Sizes.of("", list(map(Fraction, weights))))
    assert_law(
        many(design, 2), all_matrices(2, 3), lambda A: math.prod(weights[j] / math.comb(3, j) for j in A.sum(axis=1))
    )


@pytest.mark.parametrize(("N", "size"), [(3, 1), (4, 2), (4, 3)])
@pytest.mark.slow
def test_fixed_column(N, size):
    design = make_design("fixed_column", 3, N=N, column_size=size)
    assert_law(many(design, N), all_matrices(N, 3), lambda A: (A.sum(axis=0) == size).all())


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("p", [0.5, 0.3])
@pytest.mark.slow
def test_symmetric(p, diagonal):
    def weight(A):
        free = A[np.triu_indices(3, 0 if diagonal else 1)]
        return (A == A.T).all() * (diagonal or not A.trace()) * np.where(free, p, 1 - p).prod()

    assert_law(many(make_design("symmetric", 3, p, diagonal=diagonal), 3), all_matrices(3, 3), weight)


@pytest.mark.parametrize(("q", "p"), [(3, Fraction(2, 3)), (4, Fraction(3, 4)), (5, Fraction(1, 2))])
def test_uniform_entries(q, p):
    design = ENTRIES["uniform"](make_design("bernoulli", 2, p), find_field(f"F{q}"))
    pairs_of_rows = design.matrix(1, 0, 800_000).reshape(-1, 2, 2)
    assert_law(
        pairs_of_rows, all_matrices(2, 2, range(q)), lambda A: math.prod(p / (q - 1) if x else 1 - p for x in A.flat)
    )


@pytest.mark.parametrize("q", [251, 256, 65537, 2**31 - 1])
def test_the_elements_of_a_large_field_are_uniform_and_independent(q):
    A = sample("bernoulli", 100, 4000, p=1, entries="uniform", field=f"F{q}").astype(np.int64) - 1
    classes = 5 if q < 257 else 16  # they divide q − 1, or so nearly that no test could tell
    for digits in A % classes, A * classes // (q - 1):
        assert stats.chisquare(np.bincount((digits[:, 1::2] * classes + digits[:, ::2]).ravel())).pvalue > ALARM


def test_other_entries_are_made_from_the_same_trial():
    A = sample("fixed_size", 70, 9, k=5, trial=3)
    assert (sample("fixed_size", 70, 9, k=5, trial=3, entries="signs") == 2 * A - 1).all()
    assert ((sample("fixed_size", 70, 9, k=5, trial=3, entries="uniform", field="F7") > 0) == A).all()


def test_wide_matrices_keep_their_shape_across_words():
    A = sample("symmetric", 130, 130, diagonal=False, entries="uniform", field="F9")
    assert (A == A.T).all()
    assert A.trace() == 0
    assert (sample("fixed_column", 130, 70, column_size=4).sum(axis=0) == 4).all()


@pytest.mark.parametrize("diagonal", [True, False])
@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_macwilliams_counts_the_invertible_symmetric_matrices(n, diagonal):
    possible = [A for A in all_matrices(n, n) if (A == A.T).all() and (diagonal or not A.trace())]
    share = Fraction(sum(nmod_mat(A.tolist(), 2).rank() == n for A in possible), len(possible))
    assert make_design("symmetric", n, diagonal=diagonal).full_rank_probability(find_field("F2"), n).number == share
