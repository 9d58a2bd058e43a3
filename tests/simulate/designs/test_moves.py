"""Each comparison is seeded, and has a false-alarm rate of 1e-6."""

import numpy as np
import pytest
from scipy import stats

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan

COUNT, FALSE_ALARM = 10_000, 1e-6
DESIGNS = [
    {"p": 0.3},
    {"p": 0.6, "entries": "signs"},
    {"entries": "gaussian"},
    {"entries": "gaussian", "p": 0.5},
    {"entries": "student"},
    {"entries": "student", "df": 5, "design": "fixed_size", "k": 2},
    {"design": "fixed_size", "k": 1},
    {"design": "at_most_k", "k": 2},
    {"design": "size_law", "sizes": "j + 1"},
    {"design": "sphere"},
    {"design": "symmetric", "p": 0.3},
    {"design": "symmetric", "entries": "signs", "diagonal": False},
    {"design": "symmetric", "entries": "gaussian"},
    {"design": "symmetric", "entries": "gaussian", "diagonal": False},
    {"design": "symmetric", "entries": "student"},
]


def design_of(keys):
    [request] = make_plan(make_settings({"study": "tail", "of": "P(sigma_max > 9)", "n": 3} | keys)).requests
    return request.experiments[0].design


def features(A):
    A = A.astype(float)
    entries = A[:, 0, 0], abs(A[:, 1, 1]), abs(A[:, 2, 1]), abs(A[:, 0, 1] - A[:, 1, 0])
    sums = A[:, 0].sum(axis=1), (A[:, 2] ** 2).sum(axis=1), (A != 0).sum(axis=(1, 2)), abs(A).max(axis=(1, 2))
    return np.round([*entries, *sums], 9)


@pytest.mark.parametrize("keys", DESIGNS, ids=lambda keys: " ".join(map(str, keys.values())))
def test_each_move_preserves_the_law_and_is_reversible(keys):
    design, rng = design_of(keys), np.random.default_rng(0)
    start, fresh = (design.matrices(seed, np.arange(COUNT), 3) for seed in (0, 1))
    for move in design.moves:
        path = [start]
        for size in 0.7, 0.4, 1:
            path.append(move(design, path[-1], size, 0, rng))
        assert (path[1] != start).any(axis=(1, 2)).mean() > 0.3
        for last, independent in zip(features(path[-1]), features(fresh), strict=True):
            assert stats.ks_2samp(last, independent, method="asymp").pvalue > FALSE_ALARM
        for before, after in zip(features(start), features(path[1]), strict=True):
            rises, falls = (after > before).sum(), (after < before).sum()
            assert stats.binom.cdf(min(rises, falls), rises + falls, 0.5) > FALSE_ALARM / 2


@pytest.mark.parametrize("keys", [{}, {"p": 0.5}, {"design": "symmetric"}, {"design": "symmetric", "diagonal": False}])
def test_huge_entries_have_the_weights_of_their_law(keys):
    """So deep, they reach nearly all of an event that plain draws can measure too."""
    design = design_of({"entries": "student", "df": 5} | keys)
    plain = design.matrices(0, np.arange(20 * COUNT), 3)
    planted, weights = design.with_huge_entries(plain, 15, np.random.default_rng(0))
    for event in lambda A: A.sum(axis=(1, 2)) > 4, lambda A: A[:, 0, 0] + A[:, 1, 0] < -2:
        differences = weights * event(planted) - event(plain)
        assert abs(differences.mean()) < 5 * stats.sem(differences) < 0.25 * event(plain).mean()
