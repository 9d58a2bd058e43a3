"""The linear program for one size of C ∩ O, where C is the chosen set and O a best set.

    minimise f(C), where f(∅) = 0, f(O) = 1, no set of the budget's size is worth more, f is submodular, its curvature
    is at most c, and each element of C scores at least `margin` more than each other element.

An element's score is E[f(S) | i ∈ S]. Averaging f over the permutations that keep C and O keeps every constraint. So f
need depend only on how many elements S has in each of four groups, and the unknowns are its values on that grid.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from flint import fmpq
from scipy import sparse

from ..kernels import Array

GROUPS = "in both sets", "in the chosen set only", "in the best set only", "in neither set"
IN_CHOSEN, IN_BEST = np.array([1, 1, 0, 0]), np.array([1, 0, 1, 0])


def rational(number: Fraction) -> fmpq:
    return fmpq(number.numerator, number.denominator)


def group_sizes(n: int, budget: int, overlap: int) -> tuple[int, ...]:
    return overlap, budget - overlap, budget - overlap, n - 2 * budget + overlap


def unknowns(n: int, budget: int, overlap: int) -> int:
    return math.prod(size + 1 for size in group_sizes(n, budget, overlap))


@dataclass(frozen=True)
class Program:
    """f is a flat array over the grid. Each kind of constraint is a matrix, whose rows times f must not be positive."""

    sizes: tuple[int, ...]
    set_probabilities: list[Fraction]  # of one given sample of each size
    curvature: Fraction
    margin: Fraction

    @cached_property
    def places(self) -> Array:
        """Return the place in f of each point of the grid."""
        shape = [size + 1 for size in self.sizes]
        return np.arange(math.prod(shape)).reshape(shape)

    @cached_property
    def counts(self) -> Array:
        """Return, at [place, group], how many elements of that group the place's sets have."""
        return np.indices(self.places.shape).reshape(len(GROUPS), -1).T

    @property
    def groups(self) -> list[int]:
        """Return the groups that have elements."""
        return [group for group, size in enumerate(self.sizes) if size]

    @property
    def chosen(self) -> int:
        return int(self.places[tuple(IN_CHOSEN * self.sizes)])

    @property
    def best(self) -> int:
        return int(self.places[tuple(IN_BEST * self.sizes)])

    @property
    def singletons(self) -> Array:
        """Return the place of one element of each group. A step of that many places adds such an element to any set."""
        steps: Array = np.array(self.places.strides)[self.groups] // self.places.itemsize
        return steps

    @property
    def budget(self) -> int:
        return int(IN_CHOSEN @ self.sizes)

    @cached_property
    def ranges(self) -> tuple[Array, Array]:
        """Return bounds on f at each place. A set is a union of ⌈|S|/budget⌉ sets that are each worth at most 1."""
        least = np.zeros(self.places.size, int)
        least[self.best] = 1
        return least, np.ceil(self.counts.sum(axis=1) / self.budget).astype(int)

    @cached_property
    def submodularity(self) -> sparse.csr_array:
        """Return the second differences f(S + i + j) − f(S + i) − f(S + j) + f(S)."""
        steps, corners = dict(zip(self.groups, self.singletons, strict=True)), []
        for first, second in itertools.combinations_with_replacement(self.groups, 2):
            added = np.bincount([first, second], minlength=len(GROUPS))
            starts = np.flatnonzero((self.counts + added <= self.sizes).all(axis=1))
            corners.append(starts[:, None] + [steps[first] + steps[second], steps[first], steps[second], 0])
        columns = np.concatenate(corners)
        rows, signs = np.repeat(np.arange(len(columns)), 4), np.tile([1, -1, -1, 1], len(columns))
        return sparse.csr_array((signs, (rows, columns.ravel())), (len(columns), self.places.size))

    @cached_property
    def bending(self) -> Array:
        """Return (1 − c)·f({i}) − (f(Ω) − f(Ω ∖ i)). No gain is below the last, so these make f monotone too."""
        rows = np.full((len(self.groups), self.places.size), fmpq(0))
        for row, single in zip(rows, self.singletons, strict=True):
            row[single] += 1 - rational(self.curvature)
            row[-1 - single] += 1  # Ω is the last place
            row[-1] -= 1
        return rows

    @cached_property
    def scores(self) -> dict[int, Array]:
        """Return, for each group, the law of a sample that holds a given element of it."""
        of_size = [rational(probability) for probability in self.set_probabilities]
        sets = [math.prod(map(math.comb, self.sizes, counts)) for counts in self.counts.tolist()]
        law = np.array([of_size[size] * count for size, count in zip(self.counts.sum(axis=1), sets, strict=True)])
        holding = {group: law * self.counts[:, group].astype(object) for group in self.groups}
        return {group: weights / weights.sum() for group, weights in holding.items()}

    @cached_property
    def ranking(self) -> Array:
        """Return the score of an element that is not chosen, less that of a chosen one, without the margin."""
        chosen = [group for group in self.groups if IN_CHOSEN[group]]
        others = [group for group in self.groups if not IN_CHOSEN[group]]
        rows = [self.scores[other] - self.scores[own] for other in others for own in chosen]
        return np.array(rows, object).reshape(-1, self.places.size)

    def optimum_of(self, f: Array) -> int:
        return int(f[self.counts.sum(axis=1) == self.budget].max())

    def admits(self, f: Array) -> bool:
        """Say whether these whole numbers meet every constraint exactly, once they are divided by their optimum."""
        if f[0] != 0 or f.min() < 0 or self.optimum_of(f) == 0 or (self.submodularity @ f > 0).any():
            return False
        exact, margin = f.astype(object), rational(self.margin) * self.optimum_of(f)
        return all(row @ exact <= 0 for row in self.bending) and all(row @ exact + margin <= 0 for row in self.ranking)
