"""Models, fresh sets and learners, against plain NumPy and brute force."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.optimize import draws
from learnopt.simulate.optimize.fresh_sets import ModelError, PmacFactor, fresh_sets, pmac_factor
from learnopt.simulate.optimize.models import in_batches, maximize_model
from learnopt.simulate.optimize.objectives import Additive, Facilities
from learnopt.simulate.optimize.optimizers import has_model
from learnopt.simulate.optimize.registry import OPTIMIZERS
from learnopt.simulate.optimize.trials import Optimize, Trial

UNIFORM, KARATE = load_objective("uniform"), load_objective("karate")
SHARE = Fraction(95, 100)


def by_search(truth, prediction, share):
    """Try as c and as αc every quotient, in exact arithmetic."""
    pairs = list(zip(truth.tolist(), prediction.tolist(), strict=True))
    quotients = {Fraction(f, g) for f, g in pairs if f * g > 0} | {Fraction(1)}
    windows = [(low, high) for low, high in itertools.product(quotients, repeat=2) if 0 < low <= high]
    covering = [
        high / low
        for low, high in windows
        if sum(0 <= low * g <= f <= high * g for f, g in pairs) >= share * len(pairs)
    ]
    return min(covering, default=math.inf)


def test_the_factor_is_that_of_a_brute_force_search():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(400):
        size, share = rng.integers(1, 11), Fraction(int(rng.integers(1, 11)), 10)
        truth, prediction = rng.integers(0, 6, size), rng.integers(-1, 6, size)
        expected = by_search(truth, prediction, share)
        assert pmac_factor(truth * 1.0, prediction * 1.0, share) == pytest.approx(float(expected), rel=1e-14)
        seen.add(expected)
    assert {1, 2, math.inf} < seen


def test_the_errors_are_what_plain_numpy_makes_of_the_same_trial():
    design = make_design("bernoulli", 12, 0.4)
    for trial in range(5):
        A, w = sample("bernoulli", 12, 30, p=0.4, seed=3, trial=trial), UNIFORM.draw(12, 3, trial).w
        b, T = A @ w + 0.3 * draws.noise(30, 3, range(trial, trial + 1))[0], fresh_sets(design, 3, trial, 50).dense()
        predictions = {
            "inversion": T @ np.linalg.lstsq(A, b)[0],
            "inversion_squared": np.sqrt((T @ np.linalg.lstsq(A, b**2)[0]).clip(0)),
            "average_weight": T @ (b @ A / A.sum(axis=0) - b.mean()) / 0.6,
        }
        for optimizer, prediction in predictions.items():
            found = ModelError(UNIFORM, design, 30, 3, 0.3, optimizer, 3, test_size=50).trial(trial)["test_error"]
            assert found == pytest.approx(np.linalg.norm(prediction - T @ w) / np.linalg.norm(T @ w))


@pytest.mark.parametrize("name", ["bernoulli", "fixed_size", "regular_graph", "fixed_column"])
def test_fresh_sets_are_new_rows_of_the_design(name):
    """Two rows agree by chance with a probability of below 1e-9, so a false alarm has one of 1e-5."""
    keys = {"column_size" if name == "fixed_column" else "k": 12}
    design = make_design(name, 40, N=40, **keys)
    fresh = fresh_sets(design, 0, 0, 100).dense()
    others = sample(name, 40, 40, **keys), fresh_sets(design, 0, 1, 9).dense(), fresh_sets(design, 1, 0, 9).dense()
    assert len(np.unique(np.vstack([fresh, *others]), axis=0)) == 100 + 40 + 9 + 9
    assert fresh.mean() == pytest.approx(0.3, abs=0.04)
    assert np.array_equal(fresh[:50], fresh_sets(design, 0, 0, 50).dense())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("optimizer", sorted(set(OPTIMIZERS) - {"random", "best_sample"}))
def test_a_model_is_near_f_and_sharing_its_pass_changes_nothing(optimizer):
    design = make_design("fixed_size", 34, k=4)
    cell = KARATE, design, 272, 4, 0.0, optimizer, 0
    asked = [ModelError(*cell, test_size=200), PmacFactor(*cell, test_size=200, test_share=SHARE), Optimize(*cell)]
    together = asked[0].run_with(asked[1:], range(1))
    np.testing.assert_equal(together, [each.run_with([], range(1))[0] for each in asked])
    assert has_model(optimizer, design)
    assert together[0]["test_error"] < {"balcan_harvey": 0.85, "coverage_fit": 0.06}.get(optimizer, 0.4)
    assert 1 < together[1]["pmac_factor"] < 30
    for p, N in itertools.product([0.01, 0.9], [1, 6]):
        degenerate = load_objective("sparse"), make_design("bernoulli", 3, p), N, 2, 0.0, optimizer, 0
        assert PmacFactor(*degenerate, test_size=9, test_share=SHARE).trial(0)["pmac_factor"] >= 1
        assert ModelError(*degenerate, test_size=9).trial(0)["test_error"] >= 0


def test_rounding_does_not_spoil_an_exact_model_of_zero_weights():
    cell = Additive("w", np.array([0, 0, 0, 0, 0.1, 0.7])), make_design("bernoulli", 6), 40, 2, 0.0
    for optimizer in "inversion", "nnls":
        factors = PmacFactor(*cell, optimizer, 0, test_size=100, test_share=Fraction(1)).run(range(20))
        assert factors["pmac_factor"] == pytest.approx(np.ones(20))


def doubling(n):
    return Facilities.from_matrix("doubling", tuple(map(str, range(n))), 2.0 ** np.arange(n)[:, None])


def test_the_bracket_holds_on_samples_that_are_small_beside_the_largest():
    """No slack is needed, since w_i = 4^i brackets every set. The squared values span up to 10 powers of ten."""
    cell = Optimize(doubling(20), make_design("fixed_size", 20, k=3), 200, 3, 0.0, "balcan_harvey", 0)
    for trial in (Trial(cell, number) for number in range(5)):
        quotients = trial.b / trial.model(trial.A)
        assert 1 - 1e-4 < quotients.min() <= quotients.max() < math.sqrt(21) + 1e-4


@pytest.mark.parametrize(
    ("weights", "optimizer", "factor"),
    [([1e-9, 1], "inversion", 1), ([1e-14, 1], "inversion", math.nan), ([1e-7, 1], "inversion_squared", math.nan)],
)
def test_an_exact_model_of_far_smaller_values_has_the_factor_one_or_none(weights, optimizer, factor):
    design = make_design("bernoulli", 2) if optimizer == "inversion" else make_design("fixed_size", 2, k=1)
    cell = Additive("w", np.array(weights)), design, 40, 1, 0.0, optimizer, 0
    np.testing.assert_equal(PmacFactor(*cell, test_size=99, test_share=SHARE).run(range(9))["pmac_factor"], factor)


def test_a_models_maximum_gains_by_no_exchange_and_no_removal():
    rng, improved = np.random.default_rng(1), 0
    for _ in range(30):
        Q, budget = rng.normal(size=(8, 8)), 4

        def value(rows, Q=Q):
            return np.einsum("si,ij,sj->s", rows, Q, rows)

        chosen = maximize_model(in_batches(lambda sets: value(sets.dense()), 2**19), np.arange(8), budget, 1e-9)
        row = np.isin(range(8), chosen) * 1.0
        near = [row - np.eye(8)[i] + other for i in chosen for other in (0, *np.eye(8)[row == 0])]
        assert len(set(chosen)) == len(chosen) <= budget
        assert value(np.array(near).reshape(-1, 8)).max(initial=-np.inf) <= value(row[None])[0] + 1e-8
        improved += len(chosen) < budget
    assert improved


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objective", "k", "N", "optimizer", "means"),
    [
        ("karate", 4, 272, "inversion", {"test_error": (0.1088, 0.0002), "pmac_factor": (1.532, 0.002)}),
        ("karate", 4, 272, "inversion", {"ratio": (0.912, 0.003)}),
        ("karate", 4, 272, "balcan_harvey", {"ratio": (0.912, 0.003)}),
        ("hidden_prize", 10, 200, "inversion", {"test_error": (0.0002, 0.00002)}),
        ("karate", 4, 272, "balcan_harvey", {"pmac_factor": (1.574, 0.003), "bracket": (0.8775, 0.0011)}),
        ("karate", 4, 68, "balcan_harvey", {"pmac_factor": (2.44, 0.02), "bracket": (0.607, 0.002)}),
        ("hidden_prize", 10, 200, "inversion", {"ratio": (0.092, 0.001), "pmac_factor": (1, 0.0005)}),
        ("hidden_prize", 10, 200, "balcan_harvey", {"ratio": (0.092, 0.001), "bracket": (0.9017, 0.0012)}),
        ("hidden_prize", 10, 200, "balcan_harvey", {"pmac_factor": (1, 0.002)}),
        ("doubling", 3, 200, "inversion", {"ratio": (1, 0.0005), "pmac_factor": (300, 10)}),
        ("doubling", 3, 200, "balcan_harvey", {"pmac_factor": (1.5, 0.02)}),
    ],
)
def test_the_means_of_an_independent_run_in_numpy(objective, k, N, optimizer, means):
    """Each comes with its standard error. They may differ by 4 of them, which has a chance of 1e-3 in all."""
    f = doubling(20) if objective == "doubling" else load_objective(objective)
    cell = f, make_design("fixed_size", f.n, k=k), N, k, 0.0, optimizer, 0
    error, factor = ModelError(*cell, test_size=1000), PmacFactor(*cell, test_size=1000, test_share=SHARE)
    found, optimum = [], {"karate": 34, "hidden_prize": 109, "doubling": 2**19}[objective]
    for trial in (Trial(error, number) for number in range(100)):
        truth, prediction = error.on_fresh_sets(trial)
        inside = (prediction <= truth * (1 + 1e-9)) & (truth <= math.sqrt(f.n + 1) * prediction * (1 + 1e-9))
        ratio = Optimize(*cell).outcome(trial)["value"] / optimum
        found.append({"ratio": ratio, "bracket": inside.mean()} | error.outcome(trial) | factor.outcome(trial))
    for name, (mean, spread) in means.items():
        values = np.array([each[name] for each in found])
        assert abs(values.mean() - mean) < 4 * np.hypot(stats.sem(values), spread), name
