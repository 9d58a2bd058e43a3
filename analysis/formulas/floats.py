"""Formulas on quantities that a trial computes in floating point.

Each value carries a bound on its rounding error. Two values that differ by no more than that count as equal, since an
equality such as σ_min² = N_i can really occur. Nothing else is a tie: an exact 0 is below every positive threshold.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import arb, fmpq

from ...simulate.kernels import Array
from ...simulate.theory.reals import Imprecise, Work
from .arithmetic import COMPARISONS, Operand
from .discrete import Discrete
from .spans import Span

EPSILON = 2.0**-51  # a few roundings
TINY = 1e-307  # stands for every number that underflows
SIMPLE_DENOMINATOR, NEAR = 1000, 1e-9


@dataclass(frozen=True)
class Floats(Operand):
    """One entry a trial. NaN is unknown."""

    rank = 3

    value: Any
    radius: Any
    lossy: Any = False  # where a part of the formula was too small or too large for a float, a tie decides nothing
    excess: Any = 0  # of an exact number: its sign less that of the float

    @staticmethod
    def measured(values: Array, radius: Any) -> "Floats":
        """A value within its rounding error of an integer is that integer."""
        nearest = np.rint(values)
        with np.errstate(invalid="ignore"):
            is_whole = np.isinf(values) | ((np.abs(values - nearest) <= radius) & (radius < 0.25))
        return Floats(np.where(is_whole, nearest, values), np.where(is_whole, 0.0, radius))

    @staticmethod
    def of(work: Work, x: Any) -> "Floats":
        if isinstance(x, Floats):
            return x
        if isinstance(x, Discrete):
            table = np.array([_as_float(work, value) for value in x.values], float).reshape(-1, 4)[x.codes]
            return Floats(table[:, 0], table[:, 1], table[:, 2] == 1, table[:, 3])
        return Floats(*map(np.asarray, _as_float(work, x)))

    @staticmethod
    def apply(work: Work, operation: str, arguments: Sequence[Any]) -> Any:
        floats = [Floats.of(work, argument) for argument in arguments]
        with np.errstate(all="ignore"):
            if operation in COMPARISONS:
                truths: list[Any] = [sign in COMPARISONS[operation] for sign in (-1, 0, 1)]
                signs = np.nan_to_num(_sign_of_difference(*floats), nan=2).astype(np.int64)
                return Discrete([*truths, Span.between(0, 1)], signs + 1)
            if operation not in ON_FLOATS:
                raise ValueError(f"{operation} does not take a quantity that is a float")
            return ON_FLOATS[operation](*floats)


def _as_float(work: Work, x: Any) -> tuple[float, float, bool, int]:
    if isinstance(x, Span):
        if x.low != x.high or isinstance(x.low, float):
            return float(x.low) if x.low == x.high else math.nan, 0.0, False, 0
        x = work.value(x.low)
    x = fmpq(int(x)) if isinstance(x, bool) else x
    sign = work.sign(x)
    if sign == 0:
        return 0.0, 0.0, False, 0
    if arb(x).rel_accuracy_bits() < 64:
        raise Imprecise
    value = float(arb(x))
    if math.isinf(value):
        return value, 0.0, True, 0
    if abs(value) < TINY:
        return sign * TINY, TINY, True, 0
    excess = work.sign(x - work.value(Fraction(value)))
    # 1 − 1e-20 was typed to be told from 1, which a tie would not do.
    simple = Fraction(value).limit_denominator(SIMPLE_DENOMINATOR)
    is_nearly_simple = abs(simple - value) <= NEAR * abs(value) and work.sign(x - work.value(simple)) != 0
    return value, EPSILON * abs(value) if excess else 0.0, is_nearly_simple, excess


def _sign_of_difference(x: Floats, y: Floats) -> Array:
    gap = np.where(x.value == y.value, 0.0, x.value - y.value)
    is_tie = (gap == 0) | (np.abs(gap) < x.radius + y.radius)
    sign = np.where(is_tie, np.where(x.lossy | y.lossy, np.nan, 0.0), np.sign(gap))
    is_exact = ((x.radius == 0) & (y.excess != 0)) | ((y.radius == 0) & (x.excess != 0))
    return np.where(is_exact, np.sign(np.where(gap == 0, x.excess - y.excess, gap)), sign)


def _smooth(function: Callable[..., Any], *arguments: Floats) -> Floats:
    """The radius is how far the result moves when each argument moves by its own."""
    values = [np.where(np.isinf(x.value) & x.lossy, np.nan, x.value) for x in arguments]  # an overflow has no value
    is_known = reduce(np.logical_and, (~np.isnan(each) for each in values))
    value = np.where(is_known, function(*values), np.nan)
    radius = EPSILON * np.abs(value)
    for place, x in enumerate(arguments):
        if np.any(x.radius):
            down, up = (
                function(*values[:place], values[place] + step, *values[place + 1 :]) for step in (-x.radius, x.radius)
            )
            radius = radius + np.fmax(np.abs(down - value), np.abs(up - value))
    overflows = np.isinf(value) & _are_ordinary(arguments)
    lossy = reduce(np.logical_or, (x.lossy for x in arguments), overflows)
    return Floats(value, np.where(np.isfinite(value), radius, 0.0), lossy)


def _are_ordinary(arguments: Sequence[Floats]) -> Any:
    return reduce(np.logical_and, (np.isfinite(x.value) & (x.value != 0) for x in arguments))


def _scaling(function: Callable[..., Any], *arguments: Floats) -> Floats:
    """For a function that is 0 only at a special argument, so that any other 0 is an underflow."""
    result = _smooth(function, *arguments)
    under = (np.abs(result.value) < TINY) & _are_ordinary(arguments)
    value = np.where(under, np.copysign(TINY, result.value), result.value)
    return Floats(value, np.where(under, TINY, result.radius), result.lossy | under)


def _subtract(x: Floats, y: Floats) -> Floats:
    result = _smooth(np.subtract, x, y)
    cancels = np.isfinite(result.value) & (_sign_of_difference(x, y) == 0)
    lesser = np.minimum(np.abs(x.value), np.abs(y.value))
    is_absorbed = (lesser > 0) & (lesser < 2 * result.radius)
    return Floats(
        np.where(cancels, 0.0, result.value), np.where(cancels, 0.0, result.radius), result.lossy | is_absorbed
    )


def _negate(x: Floats) -> Floats:
    return replace(x, value=-x.value, excess=-x.excess)


def _floor(x: Floats) -> Floats:
    nearest = np.rint(x.value)
    side = _sign_of_difference(x, Floats(nearest, 0.0))
    is_blurred = x.radius >= 0.25
    return Floats(nearest + np.minimum(side, 0), np.where(is_blurred, x.radius + 1, 0.0), is_blurred)


def _extreme(sign: int, x: Floats, y: Floats) -> Floats:
    first = sign * x.value >= sign * y.value
    is_close = np.abs(x.value - y.value) <= x.radius + y.radius
    value = np.where(first | np.isnan(x.value), x.value, y.value)
    radius = np.where(is_close, np.maximum(x.radius, y.radius), np.where(first, x.radius, y.radius))
    return Floats(value, radius, x.lossy | y.lossy)


def _floor_divide(x: Floats, y: Floats) -> Floats:
    return _floor(_scaling(np.divide, x, y))


ON_FLOATS: dict[str, Callable[..., Floats]] = {
    "+": lambda x, y: _subtract(x, _negate(y)),
    "-": _subtract,
    "*": partial(_scaling, np.multiply),
    "/": partial(_scaling, np.divide),
    "//": _floor_divide,
    "%": lambda x, y: _subtract(x, _scaling(np.multiply, y, _floor_divide(x, y))),
    "**": partial(_scaling, np.power),
    "abs": lambda x: Floats(np.abs(x.value), x.radius, x.lossy),
    "ceil": lambda x: _negate(_floor(_negate(x))),
    "exp": lambda x: _scaling(np.exp, x),
    "floor": _floor,
    "log": partial(_smooth, lambda x, base=np.e: np.log(x) / np.log(base)),
    "log10": lambda x: _smooth(np.log10, x),
    "log2": lambda x: _smooth(np.log2, x),
    "max": partial(_extreme, 1),
    "min": partial(_extreme, -1),
    "round": lambda x: _floor(_subtract(x, Floats(np.asarray(-0.5), 0.0))),
    "sqrt": lambda x: _smooth(np.sqrt, x),
}
