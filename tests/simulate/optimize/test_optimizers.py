from itertools import product

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.objectives import load_objective
from learnopt.simulate import sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.kernels.bits import pack
from learnopt.simulate.optimize import coverage_fit, draws
from learnopt.simulate.optimize.objectives import Additive, Facilities
from learnopt.simulate.optimize.optimizers import largest
from learnopt.simulate.optimize.optimum import Optimum
from learnopt.simulate.optimize.registry import OPTIMIZERS
from learnopt.simulate.optimize.sets import from_packed
from learnopt.simulate.optimize.trials import Optimize, fit

UNIFORM = load_objective("uniform")


def ratios(objective, design, N, budget, optimizer, trials, noise=0.0):
    shown = Optimize(objective, design, N, budget, noise, optimizer, 0).run(range(trials))
    return shown["value"] / (Optimum(objective, budget).trial(0) if objective.is_fixed else shown)["optimum"]


@pytest.mark.parametrize(
    ("name", "law"), [("uniform", stats.uniform), ("exponential", stats.expon), ("pareto", stats.pareto(1.5))]
)
def test_weights_follow_their_law(name, law):
    """False alarm 0.001."""
    assert stats.kstest(load_objective(name).weights_of(100, 0, range(1000)).ravel(), law.cdf).pvalue > 0.001


def test_sparse_weights_noise_and_shuffles_follow_their_laws():
    """False alarm 0.004."""
    w = load_objective("sparse").weights_of(100, 0, range(2000))
    assert stats.binomtest(np.count_nonzero(w), w.size, 0.1).pvalue > 0.001
    assert stats.kstest(w[w > 0], stats.uniform.cdf).pvalue > 0.001
    assert stats.kstest(draws.noise(100, 0, range(1000)).ravel(), stats.norm.cdf).pvalue > 0.001
    _, counts = np.unique([draws.shuffle(4, 0, trial) for trial in range(24_000)], axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("N", [15, 60])
def test_a_trial_is_what_plain_numpy_makes_of_the_same_samples(N):
    design = make_design("bernoulli", 12, 0.4)
    for trial in range(20):
        A, w = sample("bernoulli", 12, N, p=0.4, seed=3, trial=trial), UNIFORM.draw(12, 3, trial).w
        b = A @ w + 0.3 * draws.noise(100, 3, range(trial, trial + 1))[0, :N]
        mean, fitted = b @ A / A.sum(axis=0), np.linalg.lstsq(A, b)[0]
        difference = mean - b @ (1 - A) / (1 - A).sum(axis=0)
        slope = np.linalg.lstsq(A.sum(axis=1, keepdims=True), b)[0]
        rest = b - slope * A.sum(axis=1)
        centred = rest @ A / A.sum(axis=0)
        expected = {
            "centred_average": (centred, slope + (centred - rest.mean()) / 0.6),
            "average_weight": (mean, (mean - b.mean()) / 0.6),
            "mean_difference": (difference, difference),
            "inversion": (fitted, fitted),
            "inversion_squared": (np.linalg.lstsq(A, b**2)[0], np.nan),
        }
        for optimizer, (scores, estimate) in expected.items():
            shown = Optimize(UNIFORM, design, N, 3, 0.3, optimizer, 3).trial(trial)
            assert shown["optimum"] == pytest.approx(np.sort(w)[-3:].sum())
            assert shown["max_error"] == pytest.approx(np.abs(estimate - w).max(), nan_ok=True)
            if np.diff(np.sort(scores)).min() > 1e-6:
                assert shown["value"] == pytest.approx(w[np.argsort(scores)[-3:]].sum())


@pytest.mark.parametrize("optimizer", ["average_weight", "mean_difference", "centred_average"])
@pytest.mark.parametrize(("name", "sizes"), [("bernoulli", range(7)), ("fixed_size", [3]), ("at_most_k", range(4))])
def test_averages_over_a_whole_design_give_the_weights(optimizer, name, sizes):
    A = np.array([row for row in product([0, 1], repeat=6) if sum(row) in sizes])
    w = np.array([3, 0, 1, 4, 1.5, 9])
    choice = fit(optimizer, from_packed(pack(A), 6), A @ w, 2, make_design(name, 6, k=3), 0, 0)
    assert np.allclose(choice.weights, w)
    assert sorted(choice.elements) == [3, 5]


def test_centring_helps_bernoulli_samples_and_changes_nothing_for_one_size():
    """The means are those of an independent run in NumPy, and may be off by 4 standard errors."""
    names, fixed = ("average_weight", "centred_average"), make_design("fixed_size", 64, k=8)
    for name, mean in zip(names, (0.782, 0.895), strict=True):
        found = ratios(UNIFORM, make_design("bernoulli", 64, k=8), 100, 8, name, 500)
        assert abs(found.mean() - mean) < 4 * np.hypot(stats.sem(found), 0.001)
    assert np.array_equal(*(ratios(UNIFORM, fixed, 100, 8, name, 100) for name in names))


def test_rounding_breaks_no_tie_where_centring_leaves_nothing():
    A, design = from_packed(pack(sample("bernoulli", 9, 40)), 9), make_design("bernoulli", 9)
    for trial in range(10):
        picks = (fit(name, A, A.times(np.full(9, 0.1)), 3, design, 0, trial) for name in ("centred_average", "random"))
        assert np.array_equal(*(each.elements for each in picks))


def test_inversion_learns_f_when_the_rank_is_full():
    learned = Optimize(UNIFORM, make_design("bernoulli", 8), 9, 2, 0.0, "inversion", 0).run(range(300))["learned"]
    full = [np.linalg.matrix_rank(sample("bernoulli", 8, 9, trial=trial)) == 8 for trial in range(300)]
    assert 0 < sum(full) < 300
    assert learned.tolist() == full


def test_an_unseen_element_ranks_last_and_rounding_decides_no_tie():
    assert largest(np.array([np.nan, -5, 1, 1 + 1e-13, np.nan]), 4).tolist() == [2, 3, 1, 0]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_ties_fall_at_random(optimizer):
    """Elements 1 to 4 are in the same samples, so nothing tells them apart. False alarm 0.001 in all."""
    A = from_packed(pack(np.array([[0, 1, 1, 1, 1], [1, 0, 0, 0, 0], [1, 1, 1, 1, 1]])), 5)
    b, design = np.array([0.7, 0.01, 0.69]), make_design("bernoulli", 5)
    trials = 60 if optimizer == "coverage_fit" else 400
    picks = [fit(optimizer, A, b, 1, design, 0, trial).elements[0] for trial in range(trials)]
    assert stats.chisquare(np.bincount(picks, minlength=5)[1:]).pvalue > 0.0001


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_degenerate_samples_give_a_valid_choice(optimizer):
    objectives = UNIFORM, load_objective("sparse")
    for objective, n, p, N, noise in product(objectives, [1, 4], [0, 0.5, 1], [1, 6], [0.0, 5.0]):
        shown = Optimize(objective, make_design("bernoulli", n, p), N, min(n, 2), noise, optimizer, 0).trial(0)
        assert 0 <= shown["value"] <= shown["optimum"]


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_a_trial_depends_on_no_other_and_not_on_the_scale_of_f(optimizer):
    w, design = np.arange(1.0, 9), make_design("fixed_size", 8, k=3)
    usual, tiny = (Optimize(Additive("w", w * scale), design, 12, 3, 0.0, optimizer, 0) for scale in (1, 2.0**-100))
    values = usual.run(range(6))["value"]
    assert np.array_equal(values[4:], usual.run(range(4, 6))["value"])
    assert np.array_equal(values * 2.0**-100, tiny.run(range(6))["value"])


@pytest.mark.parametrize("optimizer", sorted(set(OPTIMIZERS) - {"random"}))
def test_with_many_samples_every_optimizer_does_well_on_additive_f(optimizer):
    assert ratios(UNIFORM, make_design("fixed_size", 10, k=3), 600, 3, optimizer, 10).mean() > 0.98


def test_random_scores_the_mean_weight():
    """Within 4 standard errors."""
    found = ratios(load_objective("staircase"), make_design("bernoulli", 8), 1, 2, "random", 4000)
    assert abs(found.mean() - 9 / 15) < 4 * stats.sem(found)


def test_shrinkage_survives_noise_on_a_square_system():
    design = make_design("fixed_size", 30, k=5)
    plain, shrunk = (ratios(UNIFORM, design, 30, 5, name, 100, noise=0.3).mean() for name in ("inversion", "ridge"))
    assert shrunk > plain + 0.1


@pytest.mark.parametrize("optimizer", ["inversion_squared", "average_weight"])
def test_the_counterexamples_to_the_submodular_claims(optimizer):
    assert set(ratios(load_objective("either_or"), make_design("bernoulli", 3, 0.9), 1000, 1, optimizer, 20)) == {1 / 4}
    hidden = ratios(load_objective("hidden_prize"), make_design("fixed_size", 20, k=10), 200, 10, optimizer, 21)
    assert np.median(hidden) == pytest.approx(10 / 109)


def test_the_gradient_of_coverage_fit_matches_differences():
    rng, (N, n, m, H) = np.random.default_rng(0), (40, 7, 5, 3)
    A, b, a = sample("bernoulli", n, N, p=0.4), 2 * rng.random(N), rng.random(n)

    def split(x):
        return x[:n], x[n : n + H], x[n + H :].reshape(m, H)

    def loss(x):
        w, c, q = split(x)
        fitted = A @ w + (1 - np.exp(A[:, :m] @ np.log1p(-q))) @ c
        alone = w[:m] + q @ c
        return np.square(fitted - b).sum() / 2 + 0.7 * np.square(alone - a[:m]).sum() / 2 + 0.2 * alone.sum()

    x = (0.8 * rng.random(n + H + m * H)).astype(np.float32)
    gradient, sets = np.zeros_like(x), from_packed(pack(A), n)
    coverage_fit.add_errors(sets.starts, sets.members, b.astype(np.float32), 0.0, *split(x), *split(gradient))
    coverage_fit.add_penalties(a.astype(np.float32), 0.7, 0.2, *split(x), *split(gradient))
    assert np.allclose(gradient, [(loss(x + h) - loss(x - h)) / 2e-6 for h in 1e-6 * np.eye(len(x))], atol=1e-3)


def test_coverage_fit_sees_overlap_in_a_generated_network():
    graph = nx.random_geometric_graph(120, 0.16, seed=5)
    objective = Facilities.from_matrix("geometric", (), nx.to_numpy_array(graph) + np.eye(120))
    design = make_design("fixed_size", 120, k=6)
    plain, fitted = (ratios(objective, design, 1200, 6, name, 4).mean() for name in ("inversion", "coverage_fit"))
    assert fitted > max(0.9, plain + 0.1)


@pytest.mark.slow
@pytest.mark.parametrize(("file", "best", "trials"), [("dolphins.mtx", 58, 40), ("ca-GrQc.txt", 446, 1)])
def test_coverage_fit_reaches_nine_tenths_on_real_networks(data, file, best, trials):
    objective = load_objective(str(data / file))
    experiment = Optimize(
        objective, make_design("fixed_size", objective.n, k=10), 10 * objective.n, 10, 0.0, "coverage_fit", 0
    )
    assert experiment.run(range(trials))["value"].mean() >= 0.9 * best
