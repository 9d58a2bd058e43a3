"""Exact distributions: of an event whose probability is known, and of any function of a uniform matrix's rank."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ....simulate.errors import InputError
from ....simulate.quantities.corank import OfRank
from ....simulate.quantities.rank import FULL_RANK
from ....simulate.theory.reals import Imprecise, Value, WorkingPrecision, complement, computed, decide
from ....simulate.theory.uniform import rank_law
from ...config.point import Point
from ..language.measurement import Measurement


@dataclass(frozen=True)
class Law:
    values: list[Fraction]  # some may be equal
    weights: Callable[[WorkingPrecision], list[Value]]  # in proportion to their probabilities

    def expectation(self, work: WorkingPrecision, function: Callable[[Value], Value]) -> Value:
        weights = self.weights(work)
        terms = (function(work.value(value)) * weight for value, weight in zip(self.values, weights, strict=True))
        return work.kept(work.total(terms) / work.total(weights))

    @property
    def mean(self) -> Fraction | None:
        return _if_decided(lambda work: self.expectation(work, lambda x: x))

    @property
    def variance(self) -> Fraction | None:
        def compute(work: WorkingPrecision) -> Value:
            mean = self.expectation(work, lambda x: x)
            return self.expectation(work, lambda x: (x - mean) * (x - mean))

        return _if_decided(compute)

    def quantile(self, level: Fraction) -> Fraction | None:
        def first_to_reach(work: WorkingPrecision) -> Fraction:
            weights = self.weights(work)
            missing = work.value(level) * work.total(weights)
            for place in sorted(range(len(weights)), key=self.values.__getitem__):
                missing = work.kept(missing - weights[place])
                if work.sign(missing) <= 0:
                    break
            return self.values[place]

        try:
            return decide(first_to_reach)
        except Imprecise:
            return None

    def share_between(self, low: float, high: float, includes_high: bool) -> float:
        def share(work: WorkingPrecision) -> float:
            weights = self.weights(work)
            is_inside = (low <= float(x) < high or (includes_high and float(x) == high) for x in self.values)
            return float(work.total(itertools.compress(weights, is_inside)) / work.total(weights))

        return decide(share)


def _if_decided(compute: Callable[[WorkingPrecision], Value]) -> Fraction | None:
    try:
        return computed(compute)
    except (Imprecise, OverflowError):
        return None


def law_of_event(probability: Fraction) -> Law:
    return Law([Fraction(0), Fraction(1)], lambda work: [work.value(complement(probability)), work.value(probability)])


def law_of_rank(measurement: Measurement, point: Point, constants: Mapping[str, Fraction]) -> Law | None:
    """Return the law of the expression under its condition, if both are functions of a uniform matrix's rank."""
    quantities = measurement.quantities
    if measurement.paired or not all(isinstance(each, OfRank) or each is FULL_RANK for each in quantities.values()):
        return None
    q, N, n = point.design.uniform_over(point["field"]), point["N"], point["n"]
    if q is None:
        return None
    ranks = np.arange(min(N, n) + 1)
    shown = {
        name: each.at_rank(point, ranks) if isinstance(each, OfRank) else ranks == n
        for name, each in quantities.items()
    }
    values: dict[int, Any] = {}
    try:
        for rank in ranks.tolist():
            scope = {**point.variables, **constants, **{name: int(shown[name][rank]) for name in shown}}
            if not measurement.given or measurement.given(scope):
                value = measurement.expression(scope)
                values[rank] = Fraction(value) if isinstance(value, bool) else value
    except InputError:  # it is undefined at some rank
        return None
    if not values:
        return None

    def weights(work: WorkingPrecision) -> list[Value]:
        return [probability for rank, probability in enumerate(rank_law(work, q, N, n)) if rank in values]

    return Law(list(values.values()), weights)
