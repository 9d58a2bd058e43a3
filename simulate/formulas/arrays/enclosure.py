"""An array for each trial with a bound on its rounding error, and the operations on it that go entry by entry.

The true entry lies within `absolute + relative·|value|` of the computed one. The relative part is one number, so most
operations bound their error without a pass over the entries. Arithmetic on multiples of a power of 2, such as integers
and halves, has no error while its results fit in a float. An unknown entry is NaN, or has no finite bound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from ...kernels import Array
from ..floats import EPSILON, NARROW

EXACT_BELOW = 2.0**53  # a float holds every integer up to this
FINEST_UNIT = 2.0**-60
LEAST_NORMAL = np.finfo(float).tiny


@dataclass(frozen=True)
class Enclosure:
    values: Array  # the first axis runs over the trials. A constant has one entry there
    absolute: Any = 0.0  # 0.0, or an array that broadcasts to the values
    relative: float = 0.0
    unit: float = 0.0  # a power of 2 of which every value is a multiple, or 0 if none is known
    largest: float = math.inf  # a bound on the whole stack, if all of it is exact. It saves time, and changes no result
    on_real_axis: Any = False  # of complex values: those that are known to be real

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[1:]

    @property
    def is_real(self) -> Any:
        return self.on_real_axis if np.iscomplexobj(self.values) else True

    @cached_property
    def sizes(self) -> Array:
        return np.abs(self.values)

    def times(self, error: Any) -> Any:
        """Return |values|·error, with no pass over the entries where the error is a plain 0."""
        return error * self.sizes if np.ndim(error) or error else 0.0

    @property
    def radius(self) -> Any:
        return _total(self.absolute, self.times(self.relative))

    @property
    def share(self) -> Any:
        """The absolute error relative to each value. It is infinite where the value's sign is in doubt."""
        if not np.ndim(self.absolute):
            return 0.0
        share = np.where(self.absolute == 0, 0, self.absolute / self.sizes)
        return np.where(share < 0.5, share, np.inf)

    def rearranged(self, move: Callable[[Array], Array]) -> "Enclosure":
        """Apply a function that only moves or copies entries."""
        absolute, on_real_axis = (
            move(np.broadcast_to(each, self.values.shape)) if np.ndim(each) else each
            for each in (self.absolute, self.on_real_axis)
        )
        return replace(self, values=move(self.values), absolute=absolute, on_real_axis=on_real_axis)

    def widened(self, dimensions: int) -> "Enclosure":
        """Put new axes after that of the trials, so that each trial's array broadcasts as it would alone."""
        new = tuple(range(1, 1 + dimensions - len(self.shape)))
        return self.rearranged(lambda array: np.expand_dims(array, new)) if new else self


def _total(*errors: Any) -> Any:
    """Add errors, with no pass over the entries for a plain 0."""
    return reduce(np.add, [error for error in errors if np.ndim(error)] or [0.0])


def unit_of_product(x: Enclosure, y: Enclosure) -> float:
    return x.unit * y.unit if x.unit * y.unit >= FINEST_UNIT else 0.0


def surely_fits(largest: float, unit: float) -> bool:
    return 2 * largest < EXACT_BELOW * unit


def rounding_error(sizes: Array, unit: float, roundings: float) -> Any:
    """Bound the error of so many roundings of multiples of `unit` that are no larger than `sizes`."""
    limit = EXACT_BELOW * unit
    return 0.0 if sizes.max(initial=0) < limit else np.where(sizes < limit, 0, roundings * EPSILON * sizes)


def _rounded(values: Array, absolute: Any, relative: float, unit: float = 0.0, is_real: Any = False) -> Enclosure:
    """Add one operation's own rounding to the errors that its arguments brought."""
    if unit:
        return Enclosure(values, absolute + rounding_error(np.abs(values), unit, 1), relative, unit)
    return Enclosure(values, absolute, relative + EPSILON, on_real_axis=is_real)


def _in_range(function: Callable[..., Array], *arguments: Enclosure) -> tuple[Array, Any]:
    """Return the function's values, with NaN for an infinite one, and the error of those that underflow."""
    troubles: list[str] = []
    with np.errstate(all="call", call=lambda trouble, _: troubles.append(trouble)):
        values = function(*(x.values for x in arguments))
    if not troubles:
        return values, 0.0
    underflows = np.abs(values) < LEAST_NORMAL
    for x in arguments:
        underflows &= x.values != 0
    return np.where(np.isinf(values), np.nan, values), LEAST_NORMAL * underflows


def add(function: Callable[..., Array], x: Enclosure, y: Enclosure) -> Enclosure:
    """Add or subtract."""
    values, unit = function(x.values, y.values), min(x.unit, y.unit)
    if surely_fits(largest := x.largest + y.largest, unit):
        return Enclosure(values, unit=unit, largest=largest)
    return _rounded(values, _total(x.radius, y.radius), 0, unit, x.is_real & y.is_real)


def multiply(x: Enclosure, y: Enclosure) -> Enclosure:
    values, lost = _in_range(np.multiply, x, y)
    if surely_fits(largest := x.largest * y.largest, unit := unit_of_product(x, y)):
        return Enclosure(values, unit=unit, largest=largest)
    second_order = x.absolute * y.absolute if np.ndim(x.absolute) and np.ndim(y.absolute) else 0.0
    absolute = _total(lost, x.times(y.absolute), y.times(x.absolute), second_order)
    return _rounded(values, absolute, x.relative + y.relative, unit, x.is_real & y.is_real)


def divide(x: Enclosure, y: Enclosure) -> Enclosure:
    values, absolute = _in_range(np.divide, x, y)
    if np.ndim(x.absolute) or np.ndim(y.absolute):
        absolute = _total(absolute, _total(x.absolute, x.times(y.share)) * (2 / y.sizes))
    return _rounded(values, absolute, x.relative + y.relative, is_real=x.is_real & y.is_real)


def exp(x: Enclosure) -> Enclosure:
    values, lost = _in_range(np.exp, x)
    return _rounded(values, _total(lost, _total(values, lost) * np.expm1(x.radius)), EPSILON)


def log(x: Enclosure) -> Enclosure:
    values, _ = _in_range(np.log, x)
    return _rounded(values, np.broadcast_to(2 * (x.relative + x.share), values.shape), EPSILON)


def sqrt(x: Enclosure) -> Enclosure:
    root = Enclosure(np.sqrt(x.values))
    return _rounded(root.values, root.times(x.share), x.relative)


def power(x: Enclosure, y: Enclosure) -> Enclosure:
    """Raise to any power. The error is that of exp(y·log x)."""
    values, lost = _in_range(np.power, x, y)
    drift = y.times(2 * (x.relative + x.share))
    if np.ndim(y.radius):
        drift = drift + y.radius * np.abs(np.log(np.where(x.values == 0, 1, x.sizes)))
    return _rounded(values, lost + Enclosure(values).times(np.expm1(drift)), EPSILON)


def power_of_minus_one(y: Enclosure) -> Enclosure:
    return Enclosure(np.where(y.radius == 0, (-1.0) ** y.values, np.nan), unit=1)


def absolute_value(x: Enclosure) -> Enclosure:
    return Enclosure(x.sizes, x.absolute, x.relative + EPSILON * np.iscomplexobj(x.values), x.unit, x.largest)


def real_part(x: Enclosure) -> Enclosure:
    return Enclosure(x.values.real.copy(), x.radius) if np.iscomplexobj(x.values) else x


def imaginary_part(x: Enclosure) -> Enclosure:
    is_zero = x.is_real & np.isfinite(x.values + x.radius)
    return Enclosure(np.where(np.isnan(x.values), np.nan, x.values.imag), np.where(is_zero, 0.0, x.radius))


def extreme(function: Callable[..., Array], x: Enclosure, y: Enclosure) -> Enclosure:
    """Take the larger or the lesser. The other one's error counts as far as it reaches past that."""
    values, reach = function(x.values, y.values), 0.0
    if np.ndim(x.absolute) or np.ndim(y.absolute):
        reach = np.maximum(*(each.absolute - np.abs(each.values - values) for each in (x, y)))
    return Enclosure(values, reach, max(x.relative, y.relative), min(x.unit, y.unit), max(x.largest, y.largest))


def compare(function: Callable[..., Array], x: Enclosure, y: Enclosure, allows_ties: bool) -> Enclosure:
    """Return 1 or 0, or NaN where rounding would decide. If ties are allowed, a narrow one counts as equality."""
    if x.largest + y.largest < math.inf:
        return Enclosure(function(x.values, y.values).astype(float), unit=1, largest=1)
    gap, radius = x.values - y.values, _total(x.radius, y.radius)
    is_decided = np.abs(gap) >= radius
    if allows_ties:
        is_tie = ~is_decided & (radius <= NARROW * np.maximum(x.sizes, y.sizes))
        gap[is_tie], is_decided = 0, is_decided | is_tie
    truths = function(gap, 0, out=gap)
    truths[~is_decided] = np.nan
    return Enclosure(truths, unit=1, largest=1 if is_decided.all() else math.inf)


def connect(decisive: int, x: Enclosure, y: Enclosure) -> Enclosure:
    """Join truth values. One that is `decisive`, as 0 is for `and`, decides even where the other is unknown."""
    truths = np.where((x.values == decisive) | (y.values == decisive), decisive, x.values * y.values)
    return Enclosure(truths, unit=1, largest=max(x.largest, y.largest))
