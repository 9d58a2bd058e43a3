"""The kernels for sparse rows and for small matrices, against the general ones and against FLINT."""

import tracemalloc

import flint
import numpy as np
import pytest

from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.fields import choice
from learnopt.simulate.fields.binary_rows import binary_stack
from learnopt.simulate.fields.real import real_stack
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.fields.side_by_side import PRIME, prove_stack
from learnopt.simulate.kernels.bits import pack
from learnopt.simulate.quantities.corank import Ranks
from learnopt.simulate.quantities.rank import RowsNeeded

SPARSE = [(name, k) for name in ("fixed_size", "at_most_k") for k in (1, 2, 3, 4, 5, 7)]


def needed(design, field, max_rows, trials):
    return RowsNeeded(design, FIELDS[field], max_rows, 3).run(trials)["rows_needed"].filled(0)


def in_general(design, field, max_rows, count):
    stack = design.stack(3, np.arange(count), max_rows)
    return binary_stack(stack, design.n)[1] if field == "F2" else real_stack(stack, design.n)


@pytest.fixture
def always_peeled(monkeypatch):
    monkeypatch.setattr(choice, "PEELED_COLUMNS", dict.fromkeys(choice.PEELED_COLUMNS, 20))
    monkeypatch.setattr(choice, "SIDE_BY_SIDE_COLUMNS", 0)


@pytest.mark.usefixtures("always_peeled")
@pytest.mark.parametrize("field", ["F2", "R"])
@pytest.mark.parametrize(("name", "k"), SPARSE)
def test_peeling_needs_the_rows_that_elimination_needs(name, k, field):
    for n, max_rows, count in (20, 24, 400), (20, 200, 400), (65, 110, 200), (300, 2500, 30), (1100, 3000, 3):
        design = make_design(name, n, k=k)
        assert FIELDS["F2"].peels(design.sampler)
        assert (
            needed(design, field, max_rows, range(count)).tolist()
            == in_general(design, field, max_rows, count).tolist()
        )


@pytest.mark.usefixtures("always_peeled")
@pytest.mark.parametrize(("name", "k"), SPARSE)
@pytest.mark.slow
def test_peeled_ranks_are_flints(name, k):
    for n, count in (20, 60), (130, 6):
        design = make_design(name, n, k=k)
        for N in 1, n // 2, 92 * n // 100, n, 2 * n, 8 * n:
            ranks = Ranks(design, FIELDS["F2"], N, 3).run(range(count))["rank"]
            assert ranks.tolist() == [
                flint.nmod_mat(design.matrix(3, trial, N).tolist(), 2).rank() for trial in range(count)
            ]


def test_many_symbols_are_set_aside_at_the_threshold():
    design = make_design("fixed_size", 4000, k=5)
    for N in 3950, 4000, 4400:
        ranks = Ranks(design, FIELDS["F2"], N, 3).run(range(3))["rank"]
        assert ranks.tolist() == binary_stack(design.stack(3, np.arange(3), N), 4000)[0].tolist()


@pytest.mark.slow
def test_a_trial_at_the_limit_holds_no_dense_matrix():
    """That would take 1.25 GB. It needs (n/3)·(log n + c) rows, and c is outside (−3, 15) once in 1e6."""
    n, design = 100_000, make_design("fixed_size", 100_000, k=3)
    needed(make_design("fixed_size", 2000, k=3), "F2", 10**7, range(1))
    tracemalloc.start()
    [rows] = needed(design, "F2", 10**7, range(1))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert -3 < 3 * rows / n - np.log(n) < 15
    assert peak < 2e8
    assert [Ranks(design, FIELDS["F2"], N, 3).run(range(1))["rank"][0] for N in (rows - 1, rows)] == [n - 1, n]


@pytest.mark.parametrize("n", [1, 2, 5, 8, 16, 24, 32])
@pytest.mark.parametrize("p", [0.15, 0.5, 0.8])
def test_side_by_side_proves_only_what_flint_finds(n, p):
    design, count = make_design("bernoulli", n, p=p), 333
    is_proved = prove_stack(design.stack(3, np.arange(count), n), n)
    determinants = np.array([int(flint.fmpz_mat(design.matrix(3, trial, n).tolist()).det()) for trial in range(count)])
    is_unit = determinants % int(PRIME) != 0
    assert not (is_proved & ~is_unit).any()
    assert (is_proved == is_unit).all() or is_unit.mean() < 0.5  # it gives up where few are invertible
    assert needed(design, "R", 20 * n, range(count)).tolist() == in_general(design, "R", 20 * n, count).tolist()
    assert needed(design, "R", 20 * n, range(40, 75)).tolist() == needed(design, "R", 20 * n, range(75))[40:].tolist()


def test_a_determinant_that_the_prime_divides_is_left_to_the_general_kernel():
    matrices = np.random.default_rng(0).integers(0, 2, (20_000, 20, 20), np.uint8)
    determinants = np.linalg.det(matrices).round()  # exact enough: they are below 1e8
    fooling = matrices[(determinants % int(PRIME) == 0) & (determinants != 0)]
    stack = np.stack([pack(A) for A in fooling])
    assert not prove_stack(stack, 20).any()
    assert FIELDS["R"].rows_needed(stack, 20).tolist() == [20] * len(fooling)
