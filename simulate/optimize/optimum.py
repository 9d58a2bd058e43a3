"""The best set of at most `budget` elements: proved by sorting, enumeration or an integer program, else lazy greedy.

Limits are sizes and node counts, never seconds, so that every machine finds the same reference.
"""

import heapq
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..engine.experiment import NO_COLUMN, Experiment
from ..kernels import Array
from .objectives import Additive, Facilities, Groups, Objective, SetFunction, Weighted
from .sets import from_table

ENUMERATED_SETS = 200_000
PROGRAM_ENTRIES = 100_000  # pairs of an element and an item that it serves
PROGRAM_NODES = 2_000
PROGRAM_RESOLUTION = 1e-9  # the solver's tolerances may lose a gain that is a smaller share of the largest
BATCH_ENTRIES = 2**20  # of the dense matrix that a plug-in gets at once


class Best(NamedTuple):
    value: float
    elements: Array
    proved: bool


@dataclass(frozen=True)
class Optimum(Experiment):
    """Finds the best set of a fixed objective. It has one trial, so it is computed once and then lives in the store."""

    kind: ClassVar[str] = "optimum"

    objective: Objective
    budget: int
    fine_gains: bool | None = field(default=None, metadata=NO_COLUMN)  # too fine for the integer program
    shows_names: bool = field(default=False, compare=False, metadata=NO_COLUMN)  # beside the indices from 0

    @staticmethod
    def of(objective: Objective, budget: int) -> "Optimum":
        return Optimum(objective, budget, True if _has_fine_gains(objective) else None)

    def in_full(self) -> "Optimum":
        return replace(self, shows_names=True)

    def trial(self, trial: int) -> dict[str, Any]:
        n = self.objective.n or 0
        best = maximize(self.objective.draw(n, 0, 0), n, self.budget)
        elements = sorted(best.elements)
        names = {"best": "; ".join(map(self.objective.element_name, elements))} if self.shows_names else {}
        return {"optimum": best.value, "proved": best.proved, "elements": " ".join(map(str, elements))} | names


def maximize(f: SetFunction, n: int, budget: int) -> Best:
    if isinstance(f, Weighted):
        elements = f.w.argsort()[n - budget :]
        return Best(value_of(f, n, elements), elements, True)
    if isinstance(f, Groups):
        possible = f.within(budget)
        counts = np.unravel_index(possible.argmax(), possible.shape)
        return Best(float(f.values[counts]), f.elements_with(counts), True)
    if isinstance(f, Facilities) and not _has_fine_gains(f):
        return by_program(f, budget) or lazy_greedy(f, n, budget)
    return by_enumeration(f, n, budget) if is_enumerable(n, budget) else lazy_greedy(f, n, budget)


def may_be_proved(objective: Objective, n: int, budget: int) -> bool:
    """Return False where `maximize` is sure to end with lazy greedy. Its integer program may also run out of nodes."""
    if isinstance(objective, Additive | Groups):
        return True
    if not isinstance(objective, Facilities) or _has_fine_gains(objective):
        return is_enumerable(n, budget)
    return len(objective.items) <= PROGRAM_ENTRIES or _greedy_is_best(objective, budget)


def _has_fine_gains(f: Objective) -> bool:
    return isinstance(f, Facilities) and len(f.gains) > 0 and f.gains.min() < PROGRAM_RESOLUTION * f.gains.max()


@lru_cache(maxsize=16)
def _greedy_is_best(f: Facilities, budget: int) -> bool:
    return budget == 1 or lazy_greedy(f, f.n, budget).value >= value_of(f, f.n, np.arange(f.n))


def value_of(f: SetFunction, n: int, elements: Array) -> float:
    """Return the value of a set. That is the same to the last bit in whatever order its elements come."""
    if isinstance(f, Weighted):
        return float(f.apply_concave(math.fsum(f.w[elements].tolist())))
    return float(f(from_table([np.sort(elements)], n))[0])


def is_enumerable(n: int, budget: int) -> bool:
    totals = itertools.accumulate(math.comb(n, size) for size in range(budget + 1))
    return all(total <= ENUMERATED_SETS for total in totals)


def by_enumeration(f: SetFunction, n: int, budget: int) -> Best:
    """Try every set within the budget, smaller ones included, since a plug-in need not be monotone."""
    best = Best(-math.inf, np.empty(0, int), True)
    for size in range(budget + 1):
        for table in _batches(_subsets(n, size), n):
            values = f(from_table(table, n))
            if values.max() > best.value:
                best = Best(float(values.max()), table[values.argmax()], True)
    return best


def lazy_greedy(f: SetFunction, n: int, budget: int) -> Best:
    """Choose greedily, by Minoux's method: a gain of a submodular f only falls, so a stale gain is an upper bound."""
    chosen: list[int] = []
    value = value_of(f, n, np.empty(0, int))
    singles = np.concatenate([f(from_table(table, n)) for table in _batches(np.arange(n)[:, None], n)])
    queue = sorted((value - single, element, 0) for element, single in enumerate(singles.tolist()))
    while len(chosen) < budget and queue[0][0] < 0:
        _, element, size_then = heapq.heappop(queue)
        extended = value_of(f, n, np.array([*chosen, element]))
        if size_then == len(chosen):
            chosen.append(element)
            value = extended
        else:
            heapq.heappush(queue, (value - extended, element, len(chosen)))
    return Best(value, np.array(chosen, int), False)


def by_program(f: Facilities, budget: int) -> Best | None:
    """Maximise Σ s·y_us over x in {0, 1}ⁿ and y ≥ 0, where y_us says that item u is served at the level s.

    Σ x_i ≤ budget; y_us ≤ Σ x_i over the i with s_iu = s; Σ_s y_us ≤ 1. In coverage an item has one level.
    """
    n, greedy = f.n, lazy_greedy(f, f.n, budget)
    if _greedy_is_best(f, budget):
        return greedy._replace(proved=True)
    if len(f.items) > PROGRAM_ENTRIES:
        return None
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import block_array, coo_array, eye_array

    levels, level_of = np.unique(np.column_stack([f.items, f.gains]), axis=0, return_inverse=True)
    m, servers = len(levels), np.repeat(np.arange(n), np.diff(f.starts))
    offers = coo_array((np.ones(len(servers)), (level_of.ravel(), servers)), (m, n))
    of_item = coo_array((np.ones(m), (levels[:, 0].astype(int), np.arange(m))), (f.item_count, m))
    constraints = block_array([[np.ones((1, n)), None], [-offers, eye_array(m)], [None, of_item]])
    # HiGHS stops at an absolute gap of 1e-6, so small gains are scaled up. Whole ones stay whole, which it exploits.
    whole = (f.gains == np.round(f.gains)).all() and greedy.value < 1e9
    result = milp(
        np.append(np.zeros(n), -levels[:, 1] * (1 if whole else 1e4 / greedy.value)),
        integrality=np.append(np.ones(n), np.zeros(m)),
        bounds=Bounds(0, 1),
        constraints=LinearConstraint(constraints, ub=np.concatenate([[budget], np.zeros(m), np.ones(f.item_count)])),
        options={"mip_rel_gap": 0, "node_limit": PROGRAM_NODES},
    )
    if result.status != 0:
        return None
    elements = np.flatnonzero(result.x[:n] > 0.5)
    return Best(value_of(f, n, elements), elements, True)


def _subsets(n: int, size: int) -> Array:
    """Return all sets of this size, one to a row. Each is a smaller one followed by a later element."""
    table = np.empty((1, 0), int)
    for _ in range(size):
        last = table[:, -1] if table.size else np.array([-1])
        rows, later = np.nonzero(np.arange(n) > last[:, None])
        table = np.column_stack([table[rows], later])
    return table


def _batches(table: Array, n: int) -> Iterator[Array]:
    step = max(1, BATCH_ENTRIES // n)
    return (table[start : start + step] for start in range(0, len(table), step))
