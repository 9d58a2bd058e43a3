"""Each comparison of an estimate is seeded, and allows 5 standard errors: a false-alarm rate of 6e-7 for each."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.point import Point
from learnopt.analysis.estimation.look import Look
from learnopt.analysis.estimation.methods.planted import PLAIN_ABOVE, SURELY_RARE, PlantedFailures
from learnopt.analysis.estimation.variable import RandomVariable
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store, encode
from learnopt.simulate.fields.binary import F2
from learnopt.simulate.fields.real import R
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.quantities.rank import FULL_RANK, RowsNeeded
from learnopt.simulate.tail.events import most_failure
from learnopt.simulate.tail.experiment import Tail
from learnopt.simulate.tail.mixture import Mixture

pytestmark = pytest.mark.usefixtures("undrawn")


def read_failure(store, experiment, trials, confidence):
    """Read these planted trials, even where failure is so common that a study would take plain ones."""
    point = Point({"field": experiment.field, "N": experiment.N, "seed": experiment.seed}, {})
    vars(point)["design"] = experiment.design
    method = PlantedFailures(RandomVariable.of(FULL_RANK, point))
    vars(method)["is_plain"] = False
    return method.failure(Look(store, trials, confidence))


def planted(design, field, N, trials, truth):
    """The estimate over the truth, and its standard error, by importance sampling even where failure is common."""
    weights = np.exp(Tail(design, field, N, 0).run(range(trials))["log_weight"] - math.log(truth))
    return weights.mean(), math.hypot(weights.std() / math.sqrt(trials), 2 / trials)


@pytest.mark.parametrize("step", [37, pytest.param(1, marks=pytest.mark.slow)], ids=["some", "all"])
def test_the_study_agrees_with_the_reference_rows(reference, step):
    scores = []
    for row in reference[::step]:
        ratio, error = planted(row["design"], row["field"], row["N"], 1500, float(row["failure"]))
        scores.append((ratio - 1) / error)
        assert abs(scores[-1]) < 5, row
    assert abs(np.sum(scores)) < 5 * math.sqrt(len(scores))  # all together would show a bias of 0.3%


@pytest.mark.parametrize(
    ("name", "n", "density", "field", "N"),
    [
        ("bernoulli", 12, {"p": 0.5}, "R", 12),
        ("bernoulli", 12, {"p": 0.5}, "R", 14),
        ("bernoulli", 14, {"p": 0.75}, "R", 14),
        ("bernoulli", 70, {"p": 0.1}, "R", 75),
        ("bernoulli", 70, {"p": 0.1}, "F2", 80),
        ("fixed_size", 14, {"k": 7}, "R", 14),
        ("fixed_size", 12, {"k": 6}, "R", 15),
        ("fixed_size", 12, {"k": 9}, "R", 24),
        ("fixed_size", 12, {"k": 2}, "R", 40),
        ("fixed_size", 16, {"k": 5}, "F2", 22),
        ("at_most_k", 14, {"k": 7}, "R", 14),
        ("at_most_k", 10, {"k": 4}, "R", 12),
        ("at_most_k", 16, {"k": 5}, "F2", 24),
    ],
)
@pytest.mark.slow
def test_planting_agrees_with_plain_trials(name, n, density, field, N):
    design, field = make_design(name, n, **density), FIELDS[field]
    failures = np.ma.count_masked(RowsNeeded(design, field, N, 0).run(range(200_000))["rows_needed"])
    ratio, error = planted(design, field, N, 10_000, failures / 200_000)
    error = math.hypot(error, failures**-0.5)
    assert abs(ratio - 1) < 5 * error < 0.3


def test_a_failure_of_1e_minus_1000_is_the_closed_forms(tables):
    [row] = tables("tail", n=32, N=3354, field="F2")["tail"].itertuples()
    assert row.log10_failure == pytest.approx((32 - 3354) * math.log10(2), abs=0.002)
    assert (row.reliable, row.method) == (True, "importance")


def test_square_matrices_fail_by_rows_as_often_as_by_columns(tables):
    [row] = tables("tail", n=64, N="n", field="R")["tail"].itertuples()
    assert row.relative_error <= 0.02
    assert 10**row.log10_failure == pytest.approx(64 * 65 / 2**64, rel=0.05)


def test_sizes_k_and_n_minus_k_fail_alike_over_the_reals(tables):
    table = tables("tail", design="fixed_size", n=24, k=[6, 18], N=200, field="R", precision=0.005)["tail"]
    assert table["log10_failure"].tolist() == pytest.approx([math.log10(24 * 0.75**200)] * 2, abs=0.011)


def test_half_full_rows_fail_by_complementary_columns(tables):
    [row] = tables("tail", design="fixed_size", n=16, k=8, N=400, field="R")["tail"].itertuples()
    assert row.log10_failure == pytest.approx(math.log10(math.comb(16, 2) * (8 / 15) ** 400), abs=0.01)


@pytest.mark.parametrize(
    ("design", "field", "N", "truth"),
    [
        (make_design("bernoulli", 8), F2, 12, 1 - math.prod(1 - 2 ** (i - 12) for i in range(8))),
        (make_design("bernoulli", 5), R, 5, 1 - 12_514_320 / 2**25),  # OEIS A055165
        (PAIRS := make_design("fixed_size", 5, k=2), R, 12, 1 - float(PAIRS.full_rank_probability(R, 12))),
    ],
)
@pytest.mark.slow
def test_intervals_cover_at_their_rate(tmp_path, design, field, N, truth):
    """Of 300 intervals at 80%, too many or too few cover with probability 1e-4."""
    store, covered = Store(tmp_path), 0
    experiments = tuple(Tail(design, field, N, seed) for seed in range(300))
    collect([TrialRequest(experiments, (400,))], store, jobs=1)
    for experiment in experiments:
        failure = read_failure(store, experiment, 400, 0.8)
        covered += failure.log10_low <= math.log10(truth) <= failure.log10_high
    low, high = stats.binom.interval(1 - 1e-4, 300, 0.8)
    assert low <= covered <= high + 15  # the interval errs on the wide side


@pytest.mark.parametrize(
    ("logs", "reliable"), [([-40.0] * 99 + [-30.0], False), ([-9.0] * 100, False), ([-60.0] * 100, False), (None, True)]
)
def test_a_dominant_weight_or_a_contradicted_bound_is_not_reliable(tmp_path, logs, reliable):
    experiment, store = Tail(make_design("bernoulli", 8), R, 60, 0), Store(tmp_path)
    shown = {"log_weight": np.array(logs)} if logs else experiment.run(range(100))
    store.add(experiment, range(100), encode(experiment, range(100), [shown]))
    assert read_failure(store, experiment, 100, 0.95).reliable == reliable


def test_common_failure_takes_plain_trials_and_certain_failure_a_proof(tables):
    table = tables("tail", design="fixed_size", n=16, k=4, N=[16, 160])["tail"].set_index(["field", "N"])
    assert table["method"].to_dict() == {
        ("R", 16): "plain", ("R", 160): "importance", ("F2", 16): "proof", ("F2", 160): "proof"
    }  # fmt: skip
    assert table["log10_failure"]["F2"].tolist() == [0, 0]


@pytest.mark.parametrize("field", [R, F2])
@pytest.mark.parametrize(("n", "p"), [(1, 0.5), (3, 0.2), (5, 0.9), (24, 0.5), (70, 0.02), (200, 0.3)])
def test_a_failure_that_is_surely_rare_is_so_by_the_samplers_guess_too(field, n, p):
    design = make_design("bernoulli", n, p)
    N = next(N for N in itertools.count(n) if most_failure(design, N) < SURELY_RARE)
    assert design.lower_bound(field, N).failure <= most_failure(design, N)
    assert Mixture(design, field, N).log_guess < math.log(PLAIN_ABOVE)
