"""Formulas on quantities that a trial computes in floating point.

Each value carries a bound on its rounding error, its radius. Two values that differ by no more than their radii are a
tie. A tie counts as equality, since σ_min² = N_i can really occur, unless the radii are wide or the formula has lost a
difference that was meant. Then the comparison is unknown. An exact 0 is below every positive threshold.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from flint import arb, fmpq

from ..kernels import Array
from ..libraries import special
from ..theory.reals import Imprecise, WorkingPrecision
from .discrete import Discrete
from .operand import Operand, Operation
from .spans import Span

EPSILON = 2.0**-51  # a few roundings
TINY = 1e-307  # stands for every number that underflows
NARROW = 1e-6  # the most that a radius may be, relative to its value, for a tie to count as equality
WIDE = 1e-3  # a value with a larger relative radius is not worth measuring
SIMPLE_DENOMINATOR, NEAR = 1000, 1e-9  # a constant this near to a fraction this simple was meant to differ from it


@dataclass(frozen=True)
class Floats(Operand):
    """The arrays have one entry for each trial. A value of NaN is unknown."""

    rank = 3

    value: Any
    radius: Any
    lossy: Any = False  # whether a real difference may be lost, by underflow, overflow or a term too small to add
    excess: Any = 0  # sign(exact − float), where the float stands for a number that is known exactly

    @staticmethod
    def measured(values: Array, radius: Any, lossy: Any = False) -> "Floats":
        """Wrap a float for each trial. A value within its rounding error of an integer is taken to be that integer."""
        nearest = np.rint(values)
        with np.errstate(invalid="ignore"):
            is_near = (np.abs(values - nearest) <= radius) & (radius < 0.25)
        is_finite = np.isfinite(values)
        is_whole = ~is_finite | (is_near & np.logical_not(lossy))
        return Floats(np.where(is_whole, nearest, values), np.where(is_whole, 0.0, radius), lossy & is_finite)

    @property
    def known(self) -> Array:
        """Return the values, with NaN where overflow or underflow left no digits. One that is as good as 0 stays."""
        is_vague = self.radius > np.maximum(NARROW * np.abs(self.value), TINY / NARROW)
        return np.where(self.lossy & (np.isinf(self.value) | is_vague), np.nan, self.value)

    @property
    def resolved(self) -> Array:
        """Return the known values, with NaN where a radius is wide.

        A value within its radius of a short decimal is that decimal, so that rounding gives 0 no sign and picks no bin.
        """
        values = self.known
        with np.errstate(all="ignore"):
            short = np.round(values, 6) + 0.0
            is_wide = self.radius > np.maximum(WIDE * np.abs(values), NARROW)
            return np.where(is_wide, np.nan, np.where(np.abs(values - short) <= self.radius, short, values))

    @staticmethod
    def of(work: WorkingPrecision, x: Any) -> "Floats":
        if isinstance(x, Floats):
            return x
        if isinstance(x, Discrete):
            table = np.array([_as_float(work, value) for value in x.values], float).reshape(-1, 4)[x.codes]
            return Floats(table[:, 0], table[:, 1], table[:, 2] == 1, table[:, 3])
        return Floats(*map(np.asarray, _as_float(work, x)))

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> Any:
        if operation.floats is None:
            raise ValueError(f"{operation.name} does not take a quantity that is a float")
        floats = [Floats.of(work, argument) for argument in arguments]
        with np.errstate(all="ignore"):
            return operation.floats(*floats)


def _as_float(work: WorkingPrecision, x: Any) -> tuple[float, float, bool, int]:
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
    """Return the sign of x − y in each trial, or NaN for a tie that cannot be trusted to be an equality."""
    gap = np.where(x.value == y.value, 0.0, x.value - y.value)
    radius = x.radius + y.radius
    is_tie = (gap == 0) | (np.abs(gap) < radius)
    is_doubtful = x.lossy | y.lossy | (radius > NARROW * np.maximum(np.abs(x.value), np.abs(y.value)))
    sign = np.where(is_tie, np.where(is_doubtful, np.nan, 0.0), np.sign(gap))
    # A float without error can be compared with an exact number, even one that rounds to that very float.
    is_exact = ((x.radius == 0) & (y.excess != 0)) | ((y.radius == 0) & (x.excess != 0))
    return np.where(is_exact, np.sign(np.where(gap == 0, x.excess - y.excess, gap)), sign)


def smooth(function: Callable[..., Any], *arguments: Floats) -> Floats:
    """Apply a continuous function. The new radius is how far the result moves as each argument moves by its own."""
    values = [np.where(np.isinf(x.value) & x.lossy, np.nan, x.value) for x in arguments]  # an overflow has no value
    is_known = reduce(np.logical_and, (~np.isnan(each) for each in values))
    value = np.where(is_known, function(*values), np.nan)
    radius = EPSILON * np.abs(value)

    def moved(place: int, argument: Any) -> Any:
        return function(*values[:place], argument, *values[place + 1 :])

    for place, x in enumerate(arguments):
        if np.any(x.radius):
            down, up = (moved(place, values[place] + step) for step in (-x.radius, x.radius))
            radius = radius + np.maximum(np.abs(down - value), np.abs(up - value))
        if np.any(may_be_zero := np.abs(x.value) < x.radius):  # the ends would not show a pole there, as 1/x has
            are_finite = reduce(np.logical_and, map(np.isfinite, values))
            value = np.where(may_be_zero & are_finite & np.isinf(moved(place, np.float64(0))), np.nan, value)
    overflows = np.isinf(value) & _are_finite_and_nonzero(arguments)
    lossy = reduce(np.logical_or, (x.lossy for x in arguments), overflows)
    radius = np.where(np.isnan(radius), np.inf, radius)  # an argument may lie outside the function's domain
    return Floats(value, np.where(np.isfinite(value), radius, 0.0), lossy)


def _are_finite_and_nonzero(arguments: Sequence[Floats]) -> Any:
    return reduce(np.logical_and, (np.isfinite(x.value) & (x.value != 0) for x in arguments))


def _with_underflow(function: Callable[..., Any], *arguments: Floats) -> Floats:
    """Apply a function that is not 0 at finite, non-zero arguments, so that a 0 there is known to be an underflow."""
    result = smooth(function, *arguments)
    underflows = (np.abs(result.value) < TINY) & _are_finite_and_nonzero(arguments)
    value = np.where(underflows, np.copysign(TINY, result.value), result.value)
    return Floats(value, np.where(underflows, TINY, result.radius), result.lossy | underflows)


multiply, divide = partial(_with_underflow, np.multiply), partial(_with_underflow, np.divide)


def subtract(x: Floats, y: Floats) -> Floats:
    result = smooth(np.subtract, x, y)
    for large, small, sign in (x, y, 1), (y, x, -1):  # an overflow stays one beside an ordinary term
        stays = np.isinf(large.value) & (np.abs(small.value) < 1e300)
        result = replace(result, value=np.where(stays, sign * large.value, result.value))
    cancels = np.isfinite(result.value) & (_sign_of_difference(x, y) == 0)
    lesser = np.minimum(np.abs(x.value), np.abs(y.value))
    is_absorbed = (lesser > 0) & (lesser < 2 * result.radius)
    return Floats(
        np.where(cancels, 0.0, result.value), np.where(cancels, 0.0, result.radius), result.lossy | is_absorbed
    )


def power(base: Floats, exponent: Floats) -> Floats:
    """Raise to a power. For a small t, x^t is 1 + t·log x, so the second term can be lost as in a sum."""
    result = _with_underflow(np.power, base, exponent)
    is_absorbed = (np.abs(result.value - 1) < 2 * result.radius) & (exponent.value != 0) & (np.abs(base.value) != 1)
    return replace(result, lossy=result.lossy | (is_absorbed & (np.abs(exponent.value) < NARROW)))


def _negate(x: Floats) -> Floats:
    return replace(x, value=-x.value, excess=-x.excess)


def floor(x: Floats) -> Floats:
    nearest = np.rint(x.value)
    side = _sign_of_difference(x, Floats(nearest, 0.0))
    is_blurred = x.radius >= 0.25
    return Floats(nearest + np.minimum(side, 0), np.where(is_blurred, x.radius + 1, 0.0), is_blurred)


def extreme(sign: int, x: Floats, y: Floats) -> Floats:
    first = sign * x.value >= sign * y.value
    is_close = np.abs(x.value - y.value) <= x.radius + y.radius
    value = np.where(first | np.isnan(x.value), x.value, y.value)
    radius = np.where(is_close, np.maximum(x.radius, y.radius), np.where(first, x.radius, y.radius))
    return Floats(value, radius, x.lossy | y.lossy)


def choose(truth: Floats, x: Floats, y: Floats) -> Floats:
    value, *others = (np.where(truth.value == 1, *pair) for pair in zip(astuple(x), astuple(y), strict=True))
    return Floats(np.where(np.isnan(truth.value), np.nan, value), *others)


def normal_cdf(x: Floats) -> Floats:
    """In the tails, a float loses the result's distance from 0 or 1."""
    result = _with_underflow(special.ndtr, x)
    return replace(result, lossy=result.lossy | ((1 - result.value < NARROW) & np.isfinite(x.value)))


def of_scipy(name: str, x: Floats) -> Floats:
    return smooth(getattr(special, name), x)


def compare(signs: set[int], x: Floats, y: Floats) -> Discrete:
    outcomes: list[Any] = [*(sign in signs for sign in (-1, 0, 1)), Span.between(0, 1)]
    return Discrete(outcomes, np.nan_to_num(_sign_of_difference(x, y) + 1, nan=3).astype(np.int64))


def add(x: Floats, y: Floats) -> Floats:
    return subtract(x, _negate(y))


def floor_divide(x: Floats, y: Floats) -> Floats:
    return floor(divide(x, y))


def remainder(x: Floats, y: Floats) -> Floats:
    return subtract(x, multiply(y, floor_divide(x, y)))


def absolute(x: Floats) -> Floats:
    return Floats(np.abs(x.value), x.radius, x.lossy)


def ceil(x: Floats) -> Floats:
    return _negate(floor(_negate(x)))


def rounded(x: Floats) -> Floats:
    return floor(subtract(x, Floats(np.asarray(-0.5), 0.0)))


def exp(x: Floats) -> Floats:
    return power(Floats(np.asarray(np.e), EPSILON), x)
