import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from learnopt.simulate import sample
from learnopt.simulate.kernels.bits import pack
from learnopt.simulate.optimize import least_squares as module
from learnopt.simulate.optimize import nonnegative_fits as programs
from learnopt.simulate.optimize.least_squares import by_lsqr, least_squares
from learnopt.simulate.optimize.sets import from_packed


def sets(A):
    return from_packed(pack(A), A.shape[1])


@st.composite
def systems(draw):
    n, N = draw(st.sampled_from([1, 2, 7, 20, 63, 64, 65])), draw(st.integers(1, 140))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    A = (rng.random((N, n)) < draw(st.sampled_from([0, 0.03, 0.2, 0.5, 0.95, 1]))).astype(float)
    return A, rng.normal(size=N)


@given(systems())
def test_sets_multiply_like_the_matrix(system):
    A, b = system
    w = np.arange(A.shape[1]) + 0.5
    assert np.array_equal(sets(A).dense(), A)
    assert np.array_equal(sets(A).subset(b > 0).dense(), A[b > 0])
    assert np.allclose(sets(A).times(w), A @ w)
    assert np.allclose(sets(A).transposed_times(b), b @ A)


@given(systems())
def test_both_solvers_give_the_solution_of_least_norm(system):
    A, b = system
    expected = np.linalg.pinv(A, rcond=1e-11) @ b
    for w in least_squares(sets(A), b), by_lsqr(sets(A), b, 0.0):
        assert np.abs(w - expected).max() <= 1e-8 * max(1, np.abs(expected).max())


@given(systems(), st.sampled_from([0.001, 1.0, 100.0]))
def test_a_penalty_gives_the_ridge_solution(system, penalty):
    A, b = system
    expected = np.linalg.solve(A.T @ A + penalty * np.eye(A.shape[1]), b @ A)
    assert np.allclose(least_squares(sets(A), b, penalty), expected, atol=1e-7)
    assert np.allclose(by_lsqr(sets(A), b, penalty), expected, atol=1e-7)


@pytest.mark.parametrize("p", [0.08, 0.5])
def test_square_systems_agree_with_the_svd(p):
    """Here conditioning is at its worst, and rank is often short by one."""
    w = np.random.default_rng(0).random(60)
    for trial in range(300):
        A = sample("bernoulli", 60, 60, p=p, trial=trial)
        assert np.abs(least_squares(sets(A), A @ w) - np.linalg.lstsq(A, A @ w, rcond=1e-12)[0]).max() < 1e-8


def test_a_matrix_too_ill_conditioned_for_its_gram_matrix_is_still_solved():
    i, j = np.indices((36, 36))
    A, w = np.eye(36) + np.tril((i + j) % 2), np.linspace(1, 2, 36)
    assert np.linalg.cond(A) > 1e8
    assert np.abs(least_squares(sets(A), A @ w) - w).max() < 1e-5


def test_a_large_sparse_system_forms_no_gram_matrix(monkeypatch):
    monkeypatch.delattr(module, "gram")
    A, w = sets(sample("fixed_size", 1100, 5000, k=6)), np.random.default_rng(0).random(1100)
    assert np.abs(least_squares(A, A.times(w)) - w).max() < 1e-9


@pytest.mark.parametrize("dense_entries", [0, 10**6])
@given(systems())
def test_nonnegative_least_squares_meets_the_optimality_conditions(dense_entries, system):
    A, b = system
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(programs, "ACTIVE_SET_ENTRIES", dense_entries)
        w = programs.nonnegative_least_squares(sets(A), b)
    gradient = (A @ w - b) @ A
    assert w.min() >= 0
    assert gradient.min() > -1e-4
    assert np.abs(gradient[w > 1e-9]).max(initial=0) < 1e-4


@pytest.mark.parametrize("noise", [0, 0.5])
def test_the_dual_program_solves_balcan_and_harveys_primal(noise):
    rng, (N, n) = np.random.default_rng(1), (60, 9)
    A = sample("bernoulli", n, N, p=0.25)
    y = (np.sqrt(A @ rng.random(n) ** 4) + noise * rng.normal(size=N)) ** 2
    w = programs.bracketing_weights(sets(A), y)
    slack = (y - A @ w).clip(0).sum() + (A @ w - (n + 1) * y).clip(0).sum()
    constraints = np.hstack([np.vstack([-A, A]), -np.eye(2 * N)])
    primal = linprog([1] * n + [programs.SLACK_PENALTY] * 2 * N, constraints, np.concatenate([-y, (n + 1) * y]))
    assert w.min() >= -1e-9
    assert w.sum() + programs.SLACK_PENALTY * slack == pytest.approx(primal.fun, rel=1e-6)
    assert (slack > 1e-6) == bool(noise)
