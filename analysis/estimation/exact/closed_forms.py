"""The exact mean of an expression in the rows needed, however it is spelled.

`full_rank` is the event rows_needed ≤ N. Whatever is built from such comparisons is a step function of the rows needed,
so its mean follows from the probability of full rank at each step. A linear function has its mean at their mean.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, cast

from flint import arb, fmpq

from ....simulate import limits
from ....simulate.errors import InputError
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.operand import COMPARISONS, Operand, Operation, apply
from ....simulate.formulas.printing import Number
from ....simulate.quantities.quantity import Quantity
from ....simulate.quantities.rank import FULL_RANK, ROWS_NEEDED
from ....simulate.theory.reals import (
    Imprecise,
    Rounded,
    Value,
    WorkingPrecision,
    complement,
    computed,
    decide,
    sign_of_gap,
)
from ....simulate.theory.uniform import rows_needed_variance
from ...config.point import Point
from ..look import Constants
from ..variable import RandomVariable

BLUR_BITS = 150  # p has at least 200 good bits, and the probability is a polynomial in it of degree N·n < 2^50


class NoClosedFormError(Exception):
    pass


@dataclass(frozen=True)
class LinearInRows(Operand):
    """The function slope·rows_needed + intercept."""

    rank = 1

    slope: Value
    intercept: Value

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> Any:
        if len(arguments) != 2:
            raise NoClosedFormError
        x, y = (each if isinstance(each, LinearInRows) else LinearInRows(fmpq(0), each) for each in arguments)
        if operation.name in ("+", "-"):
            return LinearInRows(
                apply(work, operation, x.slope, y.slope), apply(work, operation, x.intercept, y.intercept)
            )
        if operation.name == "*" and x.slope == 0:
            x, y = y, x
        if operation.name in ("*", "/") and y.slope == 0:
            return LinearInRows(
                apply(work, operation, x.slope, y.intercept), apply(work, operation, x.intercept, y.intercept)
            )
        if operation.name not in COMPARISONS:
            raise NoClosedFormError
        if work.sign(x.slope - y.slope) == 0:
            return Steps(frozenset())
        crossing = work.floor((y.intercept - x.intercept) / (x.slope - y.slope))
        return Steps(frozenset([crossing - 1, crossing]))


@dataclass(frozen=True)
class Steps(Operand):
    """A function that can change only from one of these numbers of rows to the next."""

    rank = 2

    ends: frozenset[int]

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> "Steps":
        if any(isinstance(argument, LinearInRows) for argument in arguments):
            raise NoClosedFormError
        return Steps(frozenset().union(*(argument.ends for argument in arguments if isinstance(argument, Steps))))


@dataclass(frozen=True)
class RankExpression:
    """An expression in `rows_needed` and `full_rank` alone, at a point."""

    formula: Formula
    point: Point
    variables: Mapping[str, Any]

    def at(self, rows: Number) -> Any:
        is_full = Fraction(rows <= (self.point.get("N") or 0))
        return self.formula({**self.variables, ROWS_NEEDED.name: rows, FULL_RANK.name: is_full})

    @cached_property
    def shape(self) -> LinearInRows | Steps | None:
        rank = {
            ROWS_NEEDED.name: LinearInRows(fmpq(1), fmpq(0)),
            FULL_RANK.name: Steps(frozenset([self.point.get("N") or 0])),
        }
        try:
            shape = self.formula.evaluate({**self.variables, **rank}, lambda result, work: result)
        except (NoClosedFormError, InputError):
            return None
        if isinstance(shape, Steps) and ROWS_NEEDED.name in self.formula.names and self._is_never_full:
            return None  # the rows needed are infinite, which is past every step
        return shape if isinstance(shape, LinearInRows | Steps) else None

    @property
    def _is_never_full(self) -> bool:
        return self.point.design.why_never_full_rank(self.point["field"]) is not None

    @cached_property
    def jumps(self) -> tuple[Fraction, dict[int, tuple[Fraction, Fraction]]] | None:
        """Describe a step function by its last value, and by its values at and after each N where it changes."""
        if not isinstance(self.shape, Steps):
            return None
        ends = sorted(end for end in self.shape.ends if end >= self.point.design.n)
        try:
            values = [self.at(Fraction(rows)) for rows in (*ends, ends[-1] + 1 if ends else self.point.design.n)]
        except InputError:
            return None
        values = [Fraction(value) if isinstance(value, bool) else value for value in values]
        pairs = zip(ends, itertools.pairwise(values), strict=True)
        return values[-1], {N: pair for N, pair in pairs if sign_of_gap(*pair) != 0}

    @property
    def as_full_rank(self) -> tuple[int, bool] | None:
        """Return (N, True) if it says that N rows have full rank, and (N, False) if it says that they do not."""
        if self.jumps is None or len(self.jumps[1]) != 1:
            return None
        [(N, (before, after))] = self.jumps[1].items()
        can_be_drawn = self.point.design.rows == N if self.point.design.rows else N <= limits.ROWS
        return (N, before == 1) if can_be_drawn and {before, after} == {0, 1} else None

    @property
    def mean(self) -> Number | None:
        if isinstance(self.shape, LinearInRows):
            return self._mean_of_line(self.shape)
        if self.jumps is None or max(self.jumps[1], default=0) > limits.ROWS:
            return None
        last, jumps = self.jumps
        known = {N: mean_of_quantity(FULL_RANK, self.point.with_implied("N", N)) for N in jumps}
        full = {N: probability for N, probability in known.items() if isinstance(probability, Fraction)}
        if len(full) < len(jumps):
            return None

        def compute(work: WorkingPrecision) -> Value:
            terms = ((work.value(at) - work.value(after)) * work.value(full[N]) for N, (at, after) in jumps.items())
            return work.value(last) + work.total(terms)

        try:
            return computed(compute)
        except Imprecise:
            return None

    @property
    def variance(self) -> Fraction | None:
        """Return the variance of a linear function of the rows that a uniform matrix needs."""
        q = self.point.design.uniform_over(self.point["field"])
        if q is None or not isinstance(self.shape, LinearInRows):
            return None
        variance = rows_needed_variance(q, self.point.design.n)
        at_zero, at_one = self.at(Fraction(0)), self.at(Fraction(1))
        return computed(lambda work: (work.value(at_one) - work.value(at_zero)) ** 2 * work.value(variance))

    def _mean_of_line(self, line: LinearInRows) -> Number | None:
        rows = mean_of_quantity(ROWS_NEEDED, self.point)
        if rows == math.inf:
            return math.inf if line.slope > 0 else -math.inf if line.slope < 0 else None
        mean: Number | None = None if rows is None else self.at(rows)
        return mean


def rank_expression(variable: RandomVariable, constants: Constants) -> RankExpression | None:
    measurement = variable.measurement
    if measurement.given or measurement.paired or set(measurement.quantities.values()) - {ROWS_NEEDED, FULL_RANK}:
        return None
    return RankExpression(measurement.expression, variable.point, {**variable.point.variables, **constants})


def mean_of_quantity(quantity: Quantity, point: Point) -> Number | None:
    """Return the closed form of a quantity's mean.

    A design holds its probabilities as fractions. Where an irrational one was typed, the mean has BLUR_BITS good bits.
    """
    mean = quantity.exact_mean(point)
    is_rounded = point.pattern.is_rounded or (isinstance(point["p"], Rounded) and point.pattern.takes("p"))
    if not (isinstance(mean, Fraction) and is_rounded):
        return mean
    is_near_one = quantity.kind == "event" and mean > 0.5
    rare: Fraction = complement(mean) if is_near_one else mean
    if rare == 0:
        return mean

    def blurred(work: WorkingPrecision) -> Value:
        return work.value(rare) * arb(1, arb(2) ** -BLUR_BITS)

    found = Rounded.of(decide(blurred), blurred, Fraction(rare))
    return cast(Fraction, complement(found)) if is_near_one else found
