"""How the errors of estimates go together, where they share trials as the points of a curve along N do.

To first order an error is a sum of independent terms, one for each trial. A statistic calls them its influences.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....simulate.engine.store import CHUNK, Store
from ....simulate.kernels import Array
from ..intervals import unit_vector
from ..statistic import Statistic

BATCHES = 1024  # influences are summed over so many runs of trials, which keeps memory small


@dataclass(frozen=True)
class Sampled:
    """The error of an estimate is in proportion to that of this signed sum of statistics."""

    terms: list[tuple[int, Statistic]]
    trials: int

    @property
    def sizes(self) -> set[int]:
        return {cell["n"] for _, statistic in self.terms for each in statistic.variables for _, _, cell in each.terms}

    def by_batch(self, store: Store, edges: Array) -> Array:
        trials = min(self.trials, CHUNK)
        influences = sum(sign * statistic.influences(store, trials) for sign, statistic in self.terms)
        running_sums = np.append(0, np.cumsum(influences))
        return unit_vector(np.diff(running_sums[np.minimum(edges, trials)]))


def correlations(estimates: Sequence[Sampled | None], store: Store) -> Array:
    """Return the matrix of correlations, in which an estimate of None stands for an exact value.

    Matrices with different n share no random numbers.
    """
    sizes = [n for each in estimates if each for n in each.sizes]
    if len(set(sizes)) == len(sizes):
        return np.eye(len(estimates))
    counts = sorted({0, *(min(each.trials, CHUNK) for each in estimates if each)})
    spans = [np.linspace(first, last, BATCHES + 1) for first, last in itertools.pairwise(counts)]
    edges = np.unique(np.concatenate(spans).astype(int))
    vectors = np.array([each.by_batch(store, edges) if each else np.zeros(len(edges) - 1) for each in estimates])
    matrix: Array = vectors @ vectors.T
    np.fill_diagonal(matrix, 1)
    return matrix
