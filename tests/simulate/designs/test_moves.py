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


def features(A):
    A = A.astype(float)
    entries = A[:, 0, 0], abs(A[:, 1, 1]), abs(A[:, 2, 1]), abs(A[:, 0, 1] - A[:, 1, 0])
    sums = A[:, 0].sum(axis=1), (A[:, 2] ** 2).sum(axis=1), (A != 0).sum(axis=(1, 2)), abs(A).max(axis=(1, 2))
    return np.round([*entries, *sums], 9)


@pytest.mark.parametrize("keys", DESIGNS, ids=lambda keys: " ".join(map(str, keys.values())))
def test_each_move_preserves_the_law_and_is_reversible(keys):
    [request] = make_plan(make_settings({"study": "tail", "of": "P(sigma_max > 9)", "n": 3} | keys)).requests
    design, rng = request.experiments[0].design, np.random.default_rng(0)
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
