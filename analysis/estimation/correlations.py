"""How the errors of estimates go together, where they share trials as the points of a curve along N do.

The trials are cut into batches, and each estimate is made again from each batch alone. Nothing is assumed of how.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...simulate.engine.experiment import Columns, Experiment
from ...simulate.engine.store import CHUNK, Store
from ...simulate.kernels import Array
from .statistic import Statistic

BATCHES = 64


@dataclass(frozen=True)
class Sampled:
    """Where the error of an estimate comes from."""

    statistics: list[Statistic]
    trials: int
    value: Callable[
        [Store, int], float | None
    ]  # from the first trials of a store. It rises and falls with the estimate

    @property
    def sizes(self) -> set[int]:
        return {cell["n"] for statistic in self.statistics for part in statistic.parts for _, _, cell in part.terms}


class _Batch(Store):
    """A store whose trials start later."""

    def __init__(self, store: Store, trials: int) -> None:
        self.store, self.trials, self.start = store, trials, 0
        self._held: dict[str, Columns] = {}

    def chunks(self, experiment: Experiment, count: int) -> Iterator[Columns]:
        if experiment.identity not in self._held:
            self._held[experiment.identity] = self.store.read(experiment, self.trials)
        yield {
            name: column[self.start : self.start + count] for name, column in self._held[experiment.identity].items()
        }

    def read(self, experiment: Experiment, stop: int, start: int = 0) -> Columns:
        return self.store.read(experiment, stop, start)


def correlations(estimates: Sequence[Sampled | None], store: Store) -> Array | None:
    """Their matrix, or None where they are independent: matrices with other n share nothing. An exact one is None."""
    sizes = [n for each in estimates if each for n in each.sizes]
    if len(set(sizes)) == len(sizes):
        return None
    counts = sorted({0, *(min(each.trials, CHUNK) for each in estimates if each)})
    spans = (np.linspace(first, last, BATCHES + 1) for first, last in itertools.pairwise(counts))
    edges = np.unique(np.concatenate(list(spans)).astype(int))
    deviations = np.array([_deviations(each, edges, store) if each else np.zeros(len(edges) - 1) for each in estimates])
    matrix: Array = deviations @ deviations.T
    np.fill_diagonal(matrix, 1)
    return matrix


def _deviations(sampled: Sampled, edges: Array, store: Store) -> Array:
    """What each batch adds to the error, as a unit vector. It is 0 if all batches agree."""
    batch, sizes = _Batch(store, min(sampled.trials, CHUNK)), np.diff(edges)
    values = np.full(len(sizes), np.nan)
    for place in np.flatnonzero(edges[1:] <= batch.trials):
        batch.start = int(edges[place])
        values[place] = sampled.value(batch, int(sizes[place]))
    is_known = np.isfinite(values)
    if len(np.unique(values[is_known])) < 2:
        return np.zeros(len(sizes))
    deviations = np.where(is_known, sizes * (values - np.average(values[is_known], weights=sizes[is_known])), 0)
    deviations /= np.abs(deviations).max()
    unit: Array = deviations / np.linalg.norm(deviations)
    return unit
