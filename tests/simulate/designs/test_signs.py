"""Signs with a zero diagonal, and the zeros and ones that uniform signs reduce to."""

import itertools
from collections import Counter

import numpy as np
import pytest
from flint import fmpz_mat, nmod_mat

from learnopt.simulate import sample
from learnopt.simulate.designs.entries import ENTRIES, Signs
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields.real import R
from learnopt.simulate.fields.registry import find_field
from learnopt.simulate.quantities.rank import RowsNeeded


def signs(name, n, **keys):
    return ENTRIES["signs"](make_design(name, n, **keys), None)


@pytest.mark.usefixtures("undrawn")
def test_a_zero_diagonal_stays_zero(tables):
    """Modulo 2 such a matrix is J − I, whose determinant is odd for an even n."""
    A, S = (sample("symmetric", 7, 7, diagonal=False, entries=entries) for entries in ("binary", "signs"))
    assert np.array_equal(S, (2 * A - 1) * (1 - np.eye(7)))
    keys = {"design": "symmetric", "entries": "signs", "diagonal": False, "n": 4, "field": "R", "trials": 200}
    assert tables("measure", of=["P(full_rank)", "E(corank)"], **keys)["measure"]["estimate"].tolist() == [1, 0]


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_its_second_moment_is_that_of_all_its_matrices(n):
    p, moment, upper = 0.25, np.zeros((n, n)), np.triu_indices(n, 1)
    for entries in itertools.product([-1, 1], repeat=len(upper[0])):
        S = np.zeros((n, n))
        S[upper] = entries
        moment += p ** entries.count(1) * (1 - p) ** entries.count(-1) * (S + S.T) @ (S + S.T) / n
    on_diagonal, off_diagonal = map(float, signs("symmetric", n, p=p, diagonal=False).second_moment)
    assert moment == pytest.approx(np.where(np.eye(n), on_diagonal, off_diagonal))


@pytest.mark.parametrize(("n", "p"), [(1, 0.5), (4, 0), (4, 1), (5, 0.5)])
def test_its_ranks_are_flints(n, p):
    design, trials = signs("symmetric", n, p=p, diagonal=False), np.arange(100)
    for field, exact in (R, fmpz_mat), (find_field("F3"), lambda rows: nmod_mat(rows, 3)):
        ranks = [exact(A.tolist()).rank() for A in design.matrices(0, trials, n)]
        assert design.ranks(field, 0, trials, n).tolist() == ranks
        assert not (n in ranks and design.why_never_full_rank(field))


@pytest.mark.parametrize(
    ("name", "keys", "is_new"),
    [("symmetric", {"diagonal": False}, True), ("symmetric", {"diagonal": True}, False), ("regular_graph", {}, False)],
)
def test_only_the_trials_with_a_zero_diagonal_have_a_new_version(name, keys, is_new):
    design = signs(name, 4, **keys)
    assert (RowsNeeded(design, R, 4, 0).identity != RowsNeeded(Signs(4, design.pattern), R, 4, 0).identity) == is_new


@pytest.mark.parametrize(("N", "n"), [(3, 3), (4, 3), (2, 4)])
def test_uniform_signs_have_the_corank_of_their_binary_equivalent(N, n):
    def law(values, N, n):
        every = itertools.product(values, repeat=N * n)
        counts = Counter(n - fmpz_mat(N, n, list(entries)).rank() for entries in every)
        return {corank: count / 2 ** (N * n) for corank, count in counts.items()}

    ones, rows = signs("bernoulli", n).binary_equivalent(N)
    assert ones == make_design("bernoulli", ones.n, 0.5)
    assert law([0, 1], rows, ones.n) == law([-1, 1], N, n)
    assert signs("bernoulli", n, p=0.3).binary_equivalent(N) is signs("symmetric", n).binary_equivalent(n) is None
