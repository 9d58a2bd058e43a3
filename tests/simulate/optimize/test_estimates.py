import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.errors import InputError
from learnopt.simulate.optimize import draws, estimates
from learnopt.simulate.optimize.estimates import Estimates

UNIFORM = load_objective("uniform")


@pytest.mark.parametrize("noise", [0.0, 0.5])
@pytest.mark.parametrize(
    ("name", "n", "N"),
    [
        ("bernoulli", 6, 4),
        ("bernoulli", 4, 16),
        ("bernoulli", 70, 200),
        ("fixed_size", 6, 5),
        ("regular_digraph", 6, 6),
    ],
)
def test_columns_follow_their_formulas(name, n, N, noise):
    shown, k = Estimates(UNIFORM, make_design(name, n, k=2), N, 3, noise, 7).run(range(2, 42)), 2
    for place, trial in enumerate(range(2, 42)):
        A, w = sample(name, n, N, k=k, seed=7, trial=trial), UNIFORM.draw(n, 7, trial).w
        b, p = A @ w + noise * draws.noise(N, 7, range(trial, trial + 1))[0], k / n
        with np.errstate(invalid="ignore"):
            mean = b @ A / A.sum(axis=0)
        bernoulli, fixed = (mean - p * w.sum()) / (1 - p), ((n - 1) * mean - (k - 1) * w.sum()) / (n - k)
        estimate = bernoulli if name == "bernoulli" else fixed
        error = np.nan_to_num(np.abs(estimate - w), nan=np.inf)
        expected = {"weight": w[2], "total": w.sum(), "V": w @ w, "count": A[:, 2].sum(), "mean": mean[2]}
        expected |= {"estimate": estimate[2], "max_estimate_error": error.max(), "max_relative_error": max(error / w)}
        assert {key: column[place] for key, column in shown.items()} == pytest.approx(expected, nan_ok=True)


def test_chunks_change_no_bit(monkeypatch):
    experiment = Estimates(load_objective("pareto"), make_design("at_most_k", 20, k=4), 30, 1, 0.1, 0)
    whole = experiment.run(range(50))
    monkeypatch.setattr(estimates, "CHUNK_WORDS", 1)
    for name, column in experiment.run(range(13, 50)).items():
        assert np.array_equal(column, whole[name][13:], equal_nan=True)


def test_the_counterexample_to_the_hoeffding_bound_has_its_exact_probability():
    """The estimate misses by (X/N_1 − p)/(1 − p), with X binomial given N_1. False alarm 0.001."""
    shown = Estimates(load_objective("light_and_heavy"), make_design("bernoulli", 2, 0.75), 1600, 1, 0.0, 0).run(
        range(40_000)
    )
    counts, X = np.arange(1100, 1300)[:, None], np.arange(1300)
    misses = np.abs(X / counts - 0.75) / 0.25 >= 0.1 - 1e-9
    exact = (stats.binom.pmf(counts, 1600, 0.75) * stats.binom.pmf(X, counts, 0.75) * misses).sum()
    seen = int((np.abs(shown["estimate"] - 0.1) >= 0.1 - 1e-9).sum())
    assert stats.binomtest(seen, 40_000, exact).pvalue > 0.001


@pytest.mark.parametrize(
    ("objective", "p", "element", "message"),
    [
        ("square_root", 0.5, 1, "not additive"),
        ("uniform", 0.5, 4, "element must be"),
        ("uniform", 1, 1, "0 < p < 1"),
        ("staircase", 0.5, 1, "has n = 8"),
    ],
)
def test_what_has_no_estimate_is_refused(objective, p, element, message):
    with pytest.raises(InputError, match=message):
        Estimates(load_objective(objective), make_design("bernoulli", 3, p), 10, element, 0.0, 0)
