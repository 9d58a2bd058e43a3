"""How the errors of estimates go together, where they share trials as the points of a curve along N do.

To first order an error is a sum of independent terms, one for each trial. A statistic calls them its influences.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ....simulate.engine.later_trials import LaterTrials
from ....simulate.engine.store import CHUNK, Store
from ....simulate.kernels import Array
from ..intervals import unit_vector
from ..statistic import Statistic

BATCHES = 8192  # influences are summed over so many runs of trials, of growing length, which keeps memory small


@dataclass(frozen=True)
class Sampled:
    """The error of an estimate is that of a weighted sum of statistics, each from some of its trials."""

    terms: list[tuple[float, Statistic, range]]
    share: float = 1  # of the estimate's standard error. The rest is independent of all trials

    @property
    def sizes(self) -> set[int]:
        variables = (each for _, statistic, _ in self.terms for each in statistic.variables)
        return {cell["n"] for variable in variables for _, _, cell in variable.terms}

    def by_batch(self, store: Store, edges: Array) -> Array:
        sums = np.zeros(len(edges) - 1)
        for weight, statistic, trials in self.terms:
            read = min(len(trials), CHUNK)
            influences = statistic.influences(LaterTrials(store, statistic.experiments, trials.start), read)
            running_sums = np.append(0, np.cumsum(influences)) * weight * math.sqrt(read / len(trials))
            sums += np.diff(running_sums[np.clip(edges - trials.start, 0, read)])
        return sums

    def standard_error(self, store: Store) -> float:
        sums = self.by_batch(store, _edges([self]))
        return float(sums @ unit_vector(sums))


def _edges(estimates: Iterable[Sampled]) -> Array:
    last = max((trials.start + min(len(trials), CHUNK) for each in estimates for _, _, trials in each.terms), default=1)
    return np.unique(np.append(0, np.geomspace(1, last, BATCHES).round().astype(int)))


def correlations(estimates: Sequence[Sampled | None], store: Store) -> Array:
    """Return the matrix of correlations, in which an estimate of None stands for an exact value.

    Matrices with different n share no random numbers.
    """
    sizes = [n for each in estimates if each for n in each.sizes]
    if len(set(sizes)) == len(sizes):
        return np.eye(len(estimates))
    edges = _edges(filter(None, estimates))
    zeros = np.zeros(len(edges) - 1)
    vectors = np.array([each.share * unit_vector(each.by_batch(store, edges)) if each else zeros for each in estimates])
    matrix: Array = vectors @ vectors.T
    np.fill_diagonal(matrix, 1)
    return matrix
