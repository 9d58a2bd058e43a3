"""Formulas on numbers that are known only to lie between two ends: a censored value, or a quantity's whole range."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..theory.balls import fraction, magnitude
from ..theory.reals import WorkingPrecision
from .arithmetic import COMPARISONS, Operand, apply
from .printing import Number

LARGEST_END = 4096  # as a power of 2. Past that an end moves out to infinity, and below its inverse in to 0

# These are monotone in each argument, so their extremes are at the corners. NumPy takes the infinite corners.
MONOTONE: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": lambda x, y: x * y if x and y else 0, "/": np.divide, "**": np.power},
    **{"exp": np.exp, "log": np.log, "log2": np.log, "log10": np.log, "sqrt": np.sqrt},
    **{"ceil": np.ceil, "floor": np.floor, "round": np.round, "normal_cdf": lambda x: x > 0},
}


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
    def apply(work: WorkingPrecision, operation: str, arguments: Sequence[Any]) -> Any:
        spans = [Span.of(argument) for argument in arguments]
        if operation in COMPARISONS:
            truths = {sign in COMPARISONS[operation] for sign in _possible_signs(*spans)}
            return truths.pop() if len(truths) == 1 else Span.between(0, 1)
        if operation == "if":
            truth, first, second = spans
            possible = [first, second] if truth.low < truth.high else [first if truth.low else second]
            return Span(min(span.low for span in possible), max(span.high for span in possible))
        if operation in ("min", "max"):
            extreme = min if operation == "min" else max
            return Span(extreme(span.low for span in spans), extreme(span.high for span in spans))
        if operation == "//":
            return apply(work, "floor", apply(work, "/", *spans))
        if operation == "log" and len(spans) == 2:
            return apply(work, "/", *(apply(work, "log", span) for span in spans))
        if operation == "abs":
            [x] = spans
            return Span(max(x.low, -x.high, Fraction(0)), max(x.high, -x.low))
        if operation == "**" and spans[0].low < 0 and _is_even(spans[1]):
            spans[0] = Span.apply(work, "abs", spans[:1])
        return _by_corners(work, operation, spans) if _is_monotone(operation, spans) else Span()


def _lower_end(x: arb) -> Number:
    low = x.lower()
    if magnitude(low) > LARGEST_END:
        return Fraction(2) ** (LARGEST_END - 1) if low > 0 else -math.inf
    if magnitude(low) < -LARGEST_END:
        return Fraction(0) if low > 0 else -(Fraction(2) ** -LARGEST_END)
    return fraction(low)


def _possible_signs(x: Span, y: Span) -> list[int]:
    possible = {-1: x.low < y.high, 0: x.low <= y.high and y.low <= x.high, 1: x.high > y.low}
    return [sign for sign in possible if possible[sign]]


def _is_even(x: Span) -> bool:
    return x.low == x.high and x.low % 2 == 0


def _is_monotone(operation: str, spans: list[Span]) -> bool:
    if operation == "/":
        return spans[1].low > 0 or spans[1].high < 0
    if operation == "**":
        return spans[0].low >= 0
    return operation in MONOTONE


def _by_corners(work: WorkingPrecision, operation: str, spans: list[Span]) -> Span:
    corners = [_corner(work, operation, ends) for ends in itertools.product(*((x.low, x.high) for x in spans))]
    return Span(min(corner.low for corner in corners), max(corner.high for corner in corners))


def _corner(work: WorkingPrecision, operation: str, ends: tuple[Number, ...]) -> Span:
    if all(isinstance(end, Fraction) for end in ends):
        with suppress(ArithmeticError, ValueError):
            return Span.of(apply(work, operation, *(work.value(Fraction(end)) for end in ends)))
    with np.errstate(all="ignore"):
        limit = float(MONOTONE[operation](*map(_side_of_zero_and_one, ends)))
    return Span() if math.isnan(limit) else Span.between(limit, limit)


def _side_of_zero_and_one(end: Number) -> float:
    """Return a float on the same side of −1, 0 and 1. That alone decides a limit at a pole or an infinite corner."""
    if isinstance(end, float) or end in (-1, 0, 1):
        return float(end)
    size = 0.5 if -1 < end < 1 else 2.0
    return size if end > 0 else -size
