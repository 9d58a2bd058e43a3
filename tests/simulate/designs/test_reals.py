"""The laws of real entries, against SciPy. Each comparison has a false-alarm rate of 1e-6 or less."""

import math

import numpy as np
import pytest
from scipy import stats

from learnopt.simulate import sample
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.kernels import variates
from learnopt.simulate.kernels.keys import stream_key
from learnopt.simulate.kernels.streams import new_stream

ALARM = 1e-6


def drawn(name, n, N, trials, entries="gaussian", df=None, **keys):
    design = ENTRIES[entries](make_design(name, n, N=N, **{"p": 1} | keys), None, **({"df": df} if df else {}))
    return design, design.matrices(0, np.arange(trials), N)


def fits(values, law):
    """Compare counts in 400 bins of equal probability, and in bins of the tails down to 20 expected values."""
    tail = np.geomspace(20 / values.size, 1 / 500, 10)
    levels = np.concatenate([[0], tail, np.arange(1, 400) / 400, 1 - tail[::-1], [1]])
    counts = np.diff(np.searchsorted(np.sort(values, axis=None), law.ppf(levels)))
    expected = values.size * np.diff(levels)
    in_tails = [stats.poisson.cdf(counts, expected), stats.poisson.sf(counts - 1, expected)]
    return stats.chisquare(counts, expected).pvalue > ALARM / 2 and np.min(in_tails) > ALARM / 2000


@pytest.mark.parametrize("df", [None, 2.1, 3, 8, 10**9])
def test_entries_have_their_law_far_into_the_tails(df):
    _, A = drawn("bernoulli", 100, 100, 100 if df else 500, "student" if df else "gaussian", df)
    assert fits(A, stats.t(df, scale=math.sqrt((df - 2) / df)) if df else stats.norm)
    ranks = stats.rankdata(np.abs(A[:20].ravel()))
    assert stats.pearsonr(ranks[1:], ranks[:-1]).pvalue > ALARM
    assert len(np.unique(A[:20])) == A[:20].size  # 32 bits would repeat a few


def test_the_tail_of_the_ziggurat_is_the_normal_one():
    stream = new_stream(stream_key("tail"), 0)
    beyond = np.array([variates.normal_tail(stream) for _ in range(200_000)])
    assert fits(beyond, stats.truncnorm(variates.TAIL_START, np.inf))


def test_the_layers_have_equal_areas():
    areas = variates.EDGES[:-1] * np.diff(variates.HEIGHTS)
    base = math.sqrt(2 * math.pi) * (
        variates.TAIL_START * stats.norm.pdf(variates.TAIL_START) + stats.norm.sf(variates.TAIL_START)
    )
    np.testing.assert_allclose(areas, base, rtol=1e-11)


def test_rows_are_uniform_on_the_sphere():
    """By Archimedes, each coordinate of the sphere in three dimensions is uniform, and so is any other direction."""
    _, A = drawn("sphere", 3, 100, 2000, "binary")
    np.testing.assert_allclose(np.linalg.norm(A, axis=2), math.sqrt(3))
    for direction in [1, 0, 0], [2 / 7, 3 / 7, 6 / 7]:
        assert fits(A @ direction / math.sqrt(3), stats.uniform(-1, 2))


def test_symmetric_gaussian_entries_are_the_orthogonal_ensemble():
    _, A = drawn("symmetric", 3, 3, 50_000)
    assert (A.transpose(0, 2, 1) == A).all()
    assert fits(A[:, 0, 2], stats.norm)
    assert fits(A[:, 1, 1], stats.norm(scale=math.sqrt(2)))
    assert fits(A.sum(axis=(1, 2)) / 3, stats.norm(scale=math.sqrt(2)))  # xᵀAx has one law for every unit x
    assert not sample("symmetric", 5, 5, entries="gaussian", diagonal=False).diagonal().any()


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("bernoulli", {"p": 0.3}),
        ("bernoulli", {"entries": "student", "df": 9}),
        ("fixed_size", {"k": 2}),
        ("fixed_column", {}),
        ("symmetric", {"p": 0.5}),
        ("symmetric", {"diagonal": False}),
        ("sphere", {"entries": "binary"}),
    ],
)
def test_the_second_moment_is_the_declared_one(name, keys):
    design, A = drawn(name, 4, 4, 20_000, **keys)
    grams, (on_diagonal, off_diagonal) = A.transpose(0, 2, 1) @ A / 4, map(float, design.second_moment)
    assert (abs(grams.mean(axis=0) - np.where(np.eye(4), on_diagonal, off_diagonal)) < 6 * stats.sem(grams)).all()


@pytest.mark.parametrize("keys", [{"entries": "gaussian"}, {"entries": "student", "df": 2.5, "p": 0.4}])
def test_a_trial_keeps_its_first_rows_and_the_ones_of_its_pattern(keys):
    A = sample("bernoulli", 70, 90, trial=3, **keys)
    assert np.array_equal(A[:7], sample("bernoulli", 70, 7, trial=3, **keys))
    assert np.array_equal(A != 0, sample("bernoulli", 70, 90, trial=3, p=keys.get("p", 1)))
    assert not np.array_equal(A, sample("bernoulli", 70, 90, trial=3, seed=1, **keys))


@pytest.mark.parametrize(
    ("design", "keys", "cause"),
    [
        ("bernoulli", {"entries": "student", "df": 2}, "above 2"),
        ("bernoulli", {"entries": "gaussian", "df": 3}, "unknown key"),
        ("sphere", {"entries": "gaussian"}, "real entries"),
        ("sphere", {"p": 0.5}, "neither p nor k"),
    ],
)
def test_sample_refuses_keys_without_a_meaning(design, keys, cause):
    with pytest.raises(ValueError, match=cause):
        sample(design, 3, 3, **keys)
