"""The projected solver and its parts, against general-purpose solvers, closed forms and planted factors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.optimize import linprog

from learnopt.simulate import sample
from learnopt.simulate.rnnsvd import projected
from learnopt.simulate.rnnsvd.fit import fit
from learnopt.simulate.rnnsvd.polytope import project, round_to_polytope
from learnopt.simulate.rnnsvd.quasi_newton import PAIRS, Memory


def errors(design, n, N, trials, **density):
    return np.array([fit(sample(design, n, N, trial=trial, **density)).error for trial in range(trials)])


@given(r=st.integers(1, 6), extra=st.integers(0, 5), decades=st.sampled_from([0, 1, 4]), seed=st.integers(0, 10**6))
def test_no_point_of_the_polytope_improves_on_the_projection(r, extra, decades, seed):
    """A convex function is least at U if no vertex lies downhill, which a linear programme decides."""
    N, rng = r + extra, np.random.default_rng(seed)
    B, S = rng.standard_normal((N, r)), 10 ** rng.uniform(-decades, 0, r)
    U, residual = np.empty((N, r)), np.empty((N, r))
    value = project(B, S, np.zeros(N + r), 1e-11, U, residual)
    marginals = np.vstack([np.kron(np.eye(N), np.ones(r)), np.kron(np.ones(N), np.eye(r))])
    sums, gradient = [r / N] * N + [1] * r, ((U * S - B) * S).ravel()
    assert U.min() >= 0
    assert marginals @ U.ravel() == pytest.approx(sums, abs=1e-10)
    assert value == pytest.approx(((B - U * S) ** 2).sum() / 2)
    assert linprog(gradient, A_eq=marginals, b_eq=sums).fun >= gradient @ U.ravel() - 1e-8


@given(r=st.integers(1, 6), extra=st.integers(0, 5), seed=st.integers(0, 10**6))
def test_rounding_lands_on_the_polytope_and_moves_little(r, extra, seed):
    N, rng = r + extra, np.random.default_rng(seed)
    U = rng.random((N, r)) * (rng.random((N, r)) < 0.5) * 4 / N
    rounded = round_to_polytope(U)
    assert rounded.min() >= 0
    assert rounded.sum(axis=0) == pytest.approx(1)
    assert rounded.sum(axis=1) == pytest.approx(r / N)
    assert abs(rounded - U).sum() <= 2 * (abs(U.sum(axis=0) - 1).sum() + abs(U.sum(axis=1) - r / N).sum()) + 1e-12


def test_gradient_agrees_with_differences():
    rng = np.random.default_rng(0)
    X, Q, S = rng.random((9, 5)), np.linalg.qr(rng.standard_normal((5, 5)))[0], rng.uniform(1, 3, 5)
    turn, stretch = rng.standard_normal((5, 5)), rng.standard_normal(5)
    turn -= turn.T
    up, down = (projected._evaluate(X, expm(t * turn) @ Q, S * np.exp(t * stretch)).value for t in (1e-6, -1e-6))
    slope = projected._evaluate(X, Q, S).gradient @ (turn + np.diag(stretch)).ravel()
    assert slope == pytest.approx((up - down) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("count", [0, 3, PAIRS + 3])
def test_two_loops_agree_with_the_bfgs_formula(count):
    rng, size = np.random.default_rng(count), 12
    steps, preconditioner, gradient = rng.standard_normal((count, size)), rng.uniform(1, 2, size), rng.random(size)
    pairs, memory = list(zip(steps, steps * rng.uniform(1, 9, size), strict=True)), Memory(size)
    for step, change in pairs:
        memory.add(step, change)
        memory.add(step, -change)  # negative curvature, to be ignored
    inverse = np.diag(preconditioner)
    if pairs:
        inverse *= (step @ change) / (change @ inverse @ change)
    for step, change in pairs[-PAIRS:]:
        left = np.eye(size) - np.outer(step, change) / (step @ change)
        inverse = left @ inverse @ left.T + np.outer(step, step) / (step @ change)
    assert memory.direction(gradient, preconditioner) == pytest.approx(-inverse @ gradient)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "trials"), [(16, 60), (32, 30), (64, 8)])
def test_most_dense_square_matrices_are_fitted_exactly(n, trials):
    """The benchmark measures the share. At its true 85%, the three cases together fail with a chance below 1%."""
    assert np.count_nonzero(errors("bernoulli", n, n, trials) < 1e-6) >= {16: 43, 32: 20, 64: 4}[n]


def test_sparse_and_tall_matrices_reach_their_targets():
    assert np.median(errors("fixed_size", 64, 64, 9, k=4)) <= 0.02
    assert np.median(errors("bernoulli", 16, 64, 21)) <= 0.15


@pytest.mark.parametrize("design", ["regular_graph", "regular_digraph"])
@pytest.mark.parametrize(("n", "k"), [(4, 2), (8, 1), (8, 7), (32, 4), (64, 3)])
def test_regular_matrices_give_their_closed_form(design, n, k):
    for trial in range(5):
        A = sample(design, n, n, k=k, trial=trial)
        factors = fit(A)
        assert factors.error < 1e-12
        assert np.allclose(factors.S, k)
        assert np.allclose(factors.U, A @ factors.Vh.T / k)


@pytest.mark.parametrize(("N", "n"), [(16, 16), (48, 12), (12, 20)])
def test_planted_sparse_factors_are_recovered(N, n):
    rng, r, recovered = np.random.default_rng(N), min(N, n), 0
    for _ in range(20):
        U = sum(weight * np.eye(r)[rng.permutation(N) % r] for weight in (0.5, 0.3, 0.2)) * r / N
        S, Vh = np.linspace(4, 1, r), np.linalg.qr(rng.standard_normal((n, r)))[0].T
        found = fit(U * S @ Vh, restarts=8)
        recovered += max(abs(found.U - U).max(), abs(found.S - S).max(), abs(found.Vh - Vh).max()) < 1e-4
    assert recovered >= 18


def test_one_column_has_a_closed_form():
    """U can only be flat, so the best fit of a column is its mean."""
    A = np.array([[1.0], [2], [6]])
    factors = fit(A)
    assert factors.S[0] == pytest.approx(9, rel=1e-5)
    assert factors.error == pytest.approx(np.linalg.norm(A - 3) / np.linalg.norm(A))
