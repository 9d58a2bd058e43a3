"""The promises of the public module, for both solvers, and the faults of the original method."""

import io
from importlib import import_module

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from learnopt.simulate import sample

torch = pytest.importorskip("torch")
lbfgs = import_module("learnopt.simulate.rnnsvd.lbfgs")
RNNSVD = import_module("learnopt.simulate.rnnsvd.module").RNNSVD

STEPS = {"projected": 10_000, "lbfgs": 25}  # the promises hold wherever a solver stops, and lbfgs is slow

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
both = pytest.mark.parametrize("solver", STEPS)


def fitted(A, solver, **options):
    model = RNNSVD(A)
    return model, model.fit(**{"max_iter": STEPS[solver], "solver": solver} | options)


def factors(model):
    return model.U.numpy(), model.S.numpy(), model.Vh.numpy()


def error_of(model):
    return float((model.A - model()).norm() / model.A.norm())


def check_promises(A, model, loss):
    (N, n), r = A.shape, min(A.shape)
    U, S, Vh = factors(model)
    assert (U.shape, S.shape, Vh.shape) == ((N, r), (r,), (r, n))
    assert U.min() >= 0
    assert abs(U.sum(axis=0) - 1).max() < 1e-9
    assert abs(U.sum(axis=1) - r / N).max() < 1e-9
    assert S[-1] > 0
    assert (np.diff(S) <= 0).all()
    assert abs(Vh @ Vh.T - np.eye(r)).max() < 1e-9
    assert type(loss) is float
    assert loss == pytest.approx(((A - U @ np.diag(S) @ Vh) ** 2).sum() / r, rel=1e-6, abs=1e-20 * abs(A).max() ** 2)
    assert not any(factor.requires_grad for factor in (model.U, model.S, model.Vh))


@st.composite
def matrices(draw):
    N, n, p = draw(st.integers(1, 12)), draw(st.integers(1, 12)), draw(st.sampled_from([0.05, 0.2, 0.5, 0.9]))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    values = draw(st.sampled_from([1.0, -1.0, rng.standard_normal((N, n)), 10 ** rng.uniform(-6, 6, n)]))
    return (rng.random((N, n)) < p) * values * draw(st.sampled_from([1, 1e-100, 1e100]))


@both
@settings(max_examples=40)
@given(A=matrices())
def test_promises_hold_over_shapes_densities_signs_and_scales(solver, A):
    check_promises(A, *fitted(A, solver))


@both
@pytest.mark.parametrize(
    "A",
    [np.zeros((3, 4)), np.ones((5, 5)), -np.ones((2, 6)), np.ones((7, 1)), np.diag([1.0, 1, 0, 0]), np.array([[-3.0]])],
    ids=["zero", "ones", "negative", "column", "singular", "scalar"],
)
def test_degenerate_matrices_are_fitted_without_nan_or_overflow(solver, A):
    model, loss = fitted(A, solver, max_iter=300)
    check_promises(A, model, loss)
    assert loss * min(A.shape) <= {"projected": 1e-12, "lbfgs": 1e-4}[solver] * (A**2).sum()


@both
def test_every_type_of_input_gives_the_same_fit(solver):
    A = sample("bernoulli", 4, 5)
    tensor = torch.tensor(A)
    forms = [A.astype(bool), A.astype(np.uint8), np.asfortranarray(A), A.tolist(), tensor.to_sparse()]
    forms += [tensor.to(dtype) for dtype in (torch.bool, torch.int64, torch.float32, torch.bfloat16)]
    expected, _ = fitted(A, solver, max_iter=3)
    for form in [*forms, tensor.clone().requires_grad_()]:
        model, _ = fitted(form, solver, max_iter=3)
        assert torch.equal(model.U, expected.U)
        assert model.U.device == tensor.device


@both
@pytest.mark.parametrize("power", [-900, 900])
def test_scale_changes_only_S(solver, power):
    A = sample("bernoulli", 4, 6)
    (model, _), (scaled, _) = fitted(A, solver), fitted(A * 2.0**power, solver)
    assert torch.equal(scaled.U, model.U)
    assert torch.equal(scaled.S, model.S * 2.0**power)


@both
def test_the_seed_decides_the_fit_and_no_global_state_is_touched(solver, capfd):
    A = sample("bernoulli", 6, 6)
    original, state, threads = A.copy(), torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (fitted(A, solver, seed=seed)[0] for seed in (1, 1, 2))
    assert all(map(np.array_equal, factors(first), factors(again)))
    assert not torch.equal(first.U, other.U)
    assert np.array_equal(A, original)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    assert capfd.readouterr() == ("", "")


@both
def test_state_dict_round_trips(solver):
    A = sample("bernoulli", 3, 5)
    model, _ = fitted(A, solver, max_iter=500, tol=1e-3)
    file = io.BytesIO()
    torch.save(model.state_dict(), file)
    file.seek(0)
    copy = RNNSVD(A)
    assert not copy.converged
    copy.load_state_dict(torch.load(file))
    assert all(map(np.array_equal, factors(copy), factors(model)))
    assert copy.converged is model.converged is True


@both
def test_a_second_fit_keeps_the_better_factors(solver):
    A = sample("bernoulli", 6, 8)
    model, rough = fitted(A, solver, max_iter=1)
    assert not model.converged
    better = model.fit(STEPS[solver], solver=solver)
    assert better < rough
    assert model.fit(1, solver=solver, seed=5) == better
    check_promises(A, model, better)


@both
def test_more_starts_never_do_worse(solver):
    losses = np.array(
        [[fitted(sample("bernoulli", 5, 7, trial=t), solver, restarts=k)[1] for k in (1, 3)] for t in range(4)]
    )
    assert (losses[:, 1] <= losses[:, 0]).all()
    assert (losses[:, 1] < losses[:, 0]).any()


@both
def test_a_loose_tolerance_stops_early(solver):
    model, _ = fitted(sample("bernoulli", 8, 8), solver, max_iter=1000, tol=0.25)
    assert model.converged
    assert 0.01 < error_of(model) <= 0.25


@both
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_fit_works_where_gradients_are_off(solver, mode):
    A = sample("bernoulli", 4, 4)
    with mode():
        _, loss = fitted(A, solver)
    assert loss == fitted(A, solver)[1]


@pytest.mark.parametrize(("design", "k"), [("bernoulli", 5), ("fixed_size", 1), ("fixed_size", 2)])
def test_lbfgs_returns_the_factors_that_it_fitted(design, k, monkeypatch):
    """The original lost its fit in the sort, and on sparse matrices had fitted a U with wrong row sums."""
    seen, descend = {}, lbfgs._descend

    def watched(parameters, A, *rule):
        converged = descend(parameters, A, *rule)
        U, S, Vh = (factor.detach() for factor in parameters())
        seen.update(error=float((A - U * S @ Vh).norm()), S=S)
        return converged

    monkeypatch.setattr(lbfgs, "_descend", watched)
    A = sample(design, 10, 10, k=k)
    model, loss = fitted(A, "lbfgs", max_iter=200)
    check_promises(A, model, loss)
    assert (seen["S"].diff() > 0).any()  # so the sort had work to do
    assert error_of(model) == pytest.approx(seen["error"], abs=0.01)
    assert error_of(model) < 0.3


def test_lbfgs_does_not_depend_on_the_signs_of_the_svd(monkeypatch):
    A, svd = sample("bernoulli", 6, 6, trial=1), np.linalg.svd
    usual, _ = fitted(A, "lbfgs")

    def reversed_svd(*given, **options):
        left, values, right = svd(*given, **options)
        return -left, values, -right

    monkeypatch.setattr(np.linalg, "svd", reversed_svd)
    assert torch.allclose(fitted(A, "lbfgs")[0].U, usual.U)


def test_lbfgs_recovers_from_a_step_to_nan(monkeypatch):
    forward, calls = lbfgs._Parameters.forward, iter(range(10**6))

    def failing_once(self):
        U, S, Vh = forward(self)
        return U * (torch.nan if next(calls) == 3 else 1), S, Vh

    A = sample("bernoulli", 5, 5)
    _, early = fitted(A, "lbfgs", max_iter=5)
    monkeypatch.setattr(lbfgs._Parameters, "forward", failing_once)
    model, loss = fitted(A, "lbfgs", max_iter=60)
    check_promises(A, model, loss)
    assert loss < early


@pytest.mark.parametrize(
    ("A", "cause"),
    [
        (torch.tensor([[1, torch.nan]]), r"NaN at \[0, 1\]"),
        (np.array([[-np.inf]]), "infinite"),
        (torch.zeros(0, 3), "empty"),
        (np.ones(3), "2-D, not 1-D"),
        (torch.ones(2, 2, 2), "2-D, not 3-D"),
        (None, "2-D"),
        ([[1, 2], [3]], "differ in length"),
        (torch.ones(2, 2, dtype=torch.complex64), "real numbers"),
        ([["a"]], "real numbers"),
        (np.broadcast_to(1.0, (10**5, 10**5)), "limit"),
        (torch.ones(1, 1).expand(10**5, 10**5), "limit"),
    ],
)
def test_bad_matrices_are_refused_with_the_cause(A, cause):
    with pytest.raises(ValueError, match=cause):
        RNNSVD(A)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"solver": "lbgfs"}, "did you mean lbfgs"),
        ({"restarts": 0}, "restarts"),
        ({"max_iter": 2.5}, "max_iter"),
        ({"tol": float("nan")}, "tol"),
        ({"seed": -1}, "seed"),
        ({"solver": "lbfgs", "device": "gpu"}, "device must be"),
        ({"solver": "lbfgs", "device": "cuda:99"}, "not available"),
    ],
)
def test_bad_options_are_refused_with_the_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        RNNSVD(np.eye(2)).fit(**options)


def test_factors_that_would_overflow_are_refused():
    with pytest.raises(ValueError, match="overflows"):
        RNNSVD(np.full((4, 4), 1e308)).fit()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@both
def test_factors_come_back_on_the_device_of_A(solver):
    A = sample("bernoulli", 5, 7)
    model, loss = fitted(torch.tensor(A, device="cuda"), solver)
    assert {factor.device.type for factor in (model.U, model.S, model.Vh)} == {"cuda"}
    check_promises(A, model.cpu(), loss)


@pytest.mark.parametrize("shape", [(6, 10), (2, 1024)])
def test_a_wide_fit_by_lbfgs_does_not_depend_on_torchs_generator(shape):
    A, fits = sample("bernoulli", shape[1], shape[0]), []
    for state in 1, 2:
        torch.manual_seed(state)
        fits.append(RNNSVD(A))
        fits[-1].fit(20, solver="lbfgs")
    assert torch.equal(fits[0].Vh, fits[1].Vh)
    assert torch.allclose(fits[0].Vh @ fits[0].Vh.T, torch.eye(shape[0], dtype=torch.float64))
    assert np.linalg.norm(fits[0]().numpy() - A) < 0.5 * np.linalg.norm(A)
