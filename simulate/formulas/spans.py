"""Formulas on numbers that are known only to lie between two ends: a censored value, or a quantity's whole range."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..theory.balls import fraction, magnitude
from ..theory.reals import WorkingPrecision
from .operand import Operand, Operation, apply
from .printing import Number

LARGEST_END = 4096  # as a power of 2. Past that an end moves out to infinity, and below its inverse in to 0


@dataclass(frozen=True)
class Span(Operand):
    rank = 1

    low: Number = -math.inf
    high: Number = math.inf

    @staticmethod
    def of(x: Any) -> "Span":
        if isinstance(x, Span):
            return x
        if isinstance(x, bool | fmpq):
            exact = Fraction(x) if isinstance(x, bool) else fraction(x)
            return Span(exact, exact)
        return Span(_lower_end(x), -_lower_end(-x))

    @staticmethod
    def between(low: Number, high: Number) -> "Span":
        return Span(*(end if end in (-math.inf, math.inf) else Fraction(end) for end in (low, high)))

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> Any:
        return operation.span(work, operation, *map(Span.of, arguments))

    @staticmethod
    def around(spans: Sequence["Span"]) -> "Span":
        return Span(min(span.low for span in spans), max(span.high for span in spans))

    def __neg__(self) -> "Span":
        return Span(-self.high, -self.low)

    def __abs__(self) -> "Span":
        return Span(max(self.low, -self.high, Fraction(0)), max(self.high, -self.low))


def _lower_end(x: arb) -> Number:
    low = x.lower()
    if magnitude(low) > LARGEST_END:
        return Fraction(2) ** (LARGEST_END - 1) if low > 0 else -math.inf
    if magnitude(low) < -LARGEST_END:
        return Fraction(0) if low > 0 else -(Fraction(2) ** -LARGEST_END)
    return fraction(low)


def monotone(limit: Callable[..., Any], where: Callable[..., bool] = lambda *spans: True) -> Callable[..., Span]:
    """Return the form of an operation that is monotone in each argument, so that its extremes are at the corners.

    `limit` gives its value in floats at an infinite corner or a pole. Outside `where`, nothing is known.
    """

    def at_corner(work: WorkingPrecision, operation: Operation, ends: tuple[Number, ...]) -> Span:
        if all(isinstance(end, Fraction) for end in ends):
            with suppress(ArithmeticError, ValueError):
                return Span.of(apply(work, operation, *(work.value(Fraction(end)) for end in ends)))
        with np.errstate(all="ignore"):
            value = float(limit(*map(_side_of_zero_and_one, ends)))
        return Span() if math.isnan(value) else Span.between(value, value)

    def form(work: WorkingPrecision, operation: Operation, *spans: Span) -> Span:
        corners = itertools.product(*({x.low, x.high} for x in spans))
        return Span.around([at_corner(work, operation, ends) for ends in corners]) if where(*spans) else Span()

    return form


def compare(signs: set[int], work: WorkingPrecision, _: Operation, x: Span, y: Span) -> bool | Span:
    is_possible = {-1: x.low < y.high, 0: x.low <= y.high and y.low <= x.high, 1: x.high > y.low}
    truths = {sign in signs for sign in is_possible if is_possible[sign]}
    return truths.pop() if len(truths) == 1 else Span.between(0, 1)


def choose(work: WorkingPrecision, _: Operation, truth: Span, x: Span, y: Span) -> Span:
    return Span.around([x, y] if truth.low < truth.high else [x if truth.low else y])


def extreme(pick: Callable[..., Number], work: WorkingPrecision, _: Operation, x: Span, y: Span) -> Span:
    return Span(pick(x.low, y.low), pick(x.high, y.high))


def power(work: WorkingPrecision, operation: Operation, base: Span, exponent: Span) -> Span:
    """A power is monotone for a base of at least 0. That of a negative base is ± the power of its absolute value."""
    of_positive = partial(monotone(np.power), work, operation)
    if base.low >= 0:
        return of_positive(base, exponent)
    if exponent.low < exponent.high:
        size = of_positive(abs(base), exponent)
        return Span.around([-size, size])
    if exponent.low % 2 == 0:
        return of_positive(abs(base), exponent)
    if exponent.low % 2 != 1:
        return Span()
    below_zero = -of_positive(Span.between(max(0, -base.high), -base.low), exponent)
    if base.high < 0:
        return below_zero
    return Span.around([below_zero, of_positive(Span.between(0, base.high), exponent)])


def comb(work: WorkingPrecision, operation: Operation, n: Span, k: Span) -> Span:
    """C(n, k) rises with n for a fixed k, and is never above 2^n."""
    if n.low < 0:
        return Span()
    if k.low == k.high and n.high < math.inf:
        return monotone(lambda n, k: math.nan)(work, operation, n, k)
    return Span.between(0, 2 ** math.ceil(n.high) if n.high < LARGEST_END else math.inf)


def _side_of_zero_and_one(end: Number) -> float:
    """Return a float on the same side of −1, 0 and 1. That alone decides a limit at a pole or an infinite corner."""
    if isinstance(end, float) or end in (-1, 0, 1):
        return float(end)
    size = 0.5 if -1 < end < 1 else 2.0
    return size if end > 0 else -size
