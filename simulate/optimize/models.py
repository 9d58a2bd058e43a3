"""A model is the function of sets that an optimizer fitted. A plug-in that returns one is a learner."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels import Array
from ..plugins.plugin import Plugin
from .objectives import SetFunction, checked_function
from .optimum import BATCH_ENTRIES
from .sets import Sets, from_table

SOLVER_ROUNDING = 1e-11  # of a weight from least squares, relative to the largest values
EXCHANGE_ROUNDS = 10  # at most. A round that changes nothing is the last


def additive(w: Array) -> SetFunction:
    """Return the model A·w. A weight without an estimate counts as 0, and so does a sum that is only rounding."""

    def model(A: Sets) -> Array:
        known = np.where(np.isnan(w), 0.0, w)
        sums = A.times(known)
        return np.where(np.abs(sums) <= SOLVER_ROUNDING * np.abs(known).max(), 0.0, sums)

    return model


def root_of_additive(w: Array) -> SetFunction:
    return lambda A: np.sqrt(additive(w)(A).clip(0))


def in_batches(model: SetFunction, width: int) -> SetFunction:
    """Bound the memory of a model that holds `width` numbers for each set."""
    step = max(1, BATCH_ENTRIES // width)
    return lambda A: np.concatenate([model(A.rows(start, start + step)) for start in range(0, A.N, step)])


def learned_model(function: Callable[[Array], Any], learner: Plugin, n: int, trial: int) -> SetFunction:
    return in_batches(checked_function(function, "its model", learner, trial), n)


def maximize_model(model: SetFunction, order: Array, budget: int, tie: float) -> Array:
    """Fill the budget greedily. Then exchange each element for the best other one, or drop it, while that gains.

    Among equals, the element that comes first in `order` is taken. An exchange must gain more than rounding could.
    """
    n = len(order)

    def value(elements: Array) -> float:
        return float(model(from_table([elements], n))[0])

    def extended(elements: Array) -> Array:
        others = order[~np.isin(order, elements)]
        table = np.column_stack([np.tile(elements, (len(others), 1)), others])
        values = model(from_table(table, n))
        best: Array = table[np.argmax(values >= values.max() - tie * np.abs(values).max())]
        return best

    chosen = order[:0]
    for _ in range(budget):
        chosen = extended(chosen)
    reached = value(chosen)
    for _ in range(EXCHANGE_ROUNDS):
        before = chosen
        for element in before:
            rest = chosen[chosen != element]
            for other in extended(rest), rest:
                if (found := value(other)) > reached + tie * abs(reached):
                    chosen, reached = other, found
        if chosen is before:
            break
    return chosen
