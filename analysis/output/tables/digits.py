"""The digits of every printed number, which are the same in the terminal, the report and LaTeX.

An estimate has the digits that its interval supports. An exact value or a bound has at least one more, so that the two
can be compared. The ends of an interval, and bounds, are rounded outward, so what is printed is still true.
"""

import math
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from ....simulate.libraries import pd
from .columns import Role
from .table import Table

EXACTLY = Context(prec=700)  # for every operation, since the thread's own context is the user's to change
SHORT_KEY = 7  # significant digits, up to which a typed value is printed in full
NARROWEST = 1e-11  # the width of an interval, relative to its ends, below which it says nothing but rounding
ROUNDINGS = {Role.EXACT: ROUND_HALF_EVEN, Role.LOWER_BOUND: ROUND_FLOOR, Role.UPPER_BOUND: ROUND_CEILING}


@dataclass(frozen=True)
class Digits:
    """An estimate and its ends as text. What is not known is empty."""

    value: str
    low: str
    high: str
    power: str = ""  # of ten, such as e-09, which multiplies all three
    place: int | None = None  # their last digits count units of 10^place
    is_exact: bool = False  # whether the interval is a single point

    @property
    def texts(self) -> list[str]:
        """Return the estimate and its ends, each with its own power of ten."""
        texts = self.value, self.low, self.high
        return [_scientific(Decimal(text + self.power)) if text and self.power else text for text in texts]


def _scientific(number: Decimal) -> str:
    return f"{number.scaleb(-number.adjusted(), EXACTLY):f}e{number.adjusted():+03}" if number else "0"


def rounded(value: Any, low: Any, high: Any, place: int | None = None) -> Digits:
    """Round an estimate to the digits that its interval supports, and the ends outward.

    The last digit is the first of the distance to the nearer end, or the second if that starts with 1 or 2. Where the
    interval is open or a single point, the numbers are written by `readable`, down to `place`.

    >>> rounded(0.28878, 0.2799, 0.2977).texts
    ['0.289', '0.279', '0.298']
    """
    is_bounded = not any(pd.isna(end) or math.isinf(end) for end in (low, high))
    if not is_bounded or high - low <= NARROWEST * max(abs(low), abs(high)):
        ends = readable(low, place, ROUND_FLOOR), readable(high, place, ROUND_CEILING)
        is_exact = not any(map(pd.isna, (value, low, high))) and low == value == high
        return Digits(readable(value, place), *ends, is_exact=is_exact)
    has_value = not pd.isna(value) and math.isfinite(value)
    middle = value if has_value else (low + high) / 2
    nearer_end = min(gap for gap in (middle - low, high - middle, high - low) if gap > 0)
    reach = max(nearer_end, (high - low) / 10)  # an estimate beside one end must not get endless digits
    last = math.floor(math.log10(reach) - math.log10(3))
    if low % 1 == high % 1 == (value % 1 if has_value else 0) == 0:
        last = max(last, 0)
    size = math.floor(math.log10(max(abs(low), abs(high))))
    exponent = size if not -4 < size < 7 else 0

    def digits(x: Any, rounding: str) -> str:
        exact = Decimal(int(x)) if isinstance(x, Integral) else Decimal(repr(float(x)))
        cut = exact.quantize(Decimal(f"1e{last}"), rounding, EXACTLY).scaleb(-exponent, EXACTLY)
        return f"{EXACTLY.add(cut, 0):f}"  # adding 0 takes the sign from −0

    estimate, power = digits(value, ROUND_HALF_EVEN) if has_value else "", f"e{exponent:+03}" if exponent else ""
    return Digits(estimate, digits(low, ROUND_FLOOR), digits(high, ROUND_CEILING), power, last)


def readable(value: Any, place: int | None = None, rounding: str = ROUND_HALF_EVEN) -> str:
    """Write a number with four significant digits, or with more to reach 10^place, or to tell it from 1."""
    if pd.isna(value):
        return ""
    if isinstance(value, Integral) or not isinstance(value, Real) or math.isinf(value):
        return str(value)
    number, gap = Decimal(repr(float(value))), abs(1 - abs(float(value)))
    whole = number.adjusted() + 1  # the count of digits before the point
    noise = 1e-15 if rounding == ROUND_HALF_EVEN else 0  # a bound that is cut to 0.9999 would look far worse than it is
    usual = whole if 4 < whole < 10 else 4
    if noise < gap < 0.01:
        usual = min(16, 2 - math.floor(math.log10(gap)))
    digits = usual if place is None else max(usual, min(15, whole - place))
    return f"{float(Context(digits, rounding).plus(number)):.{digits + (digits == whole)}g}"


def with_intervals(table: Table, name: str) -> list[Digits]:
    """Round a column of estimates."""
    triples = zip(
        *(table[each].tolist() for each in (name, *table.column(name).ends)), _places(table, name), strict=True
    )
    return [rounded(*each) for each in triples]


def readable_column(table: Table, name: str) -> list[str]:
    """Write a column's values as their role asks."""
    column, values = table.column(name), table[name].tolist()
    if estimate := table.estimate_of(name):
        position = (estimate, *table.column(estimate).ends).index(name)
        return [digits.texts[position] for digits in with_intervals(table, estimate)]
    if column.role in ROUNDINGS or column.is_logarithm:
        rounding = ROUNDINGS.get(column.role, ROUND_HALF_EVEN)
        return [readable(value, place, rounding) for value, place in zip(values, _places(table, name), strict=True)]
    if (table.is_setting(name) or column.names_rows) and pd.api.types.is_float_dtype(table[name]):
        return _real_keys(values, is_typed=column.names_rows or table.as_typed(name) in table.typed_keys)
    return list(map(readable, values))


def constant_text(table: Table, name: str) -> str:
    """Write the one value that a column has in every row."""
    return readable_column(table.take([0]), name)[0]


def _real_keys(values: list[float], is_typed: bool) -> list[str]:
    """Write each value to a tenth of the gap to its neighbour. No fraction looks whole, and a short one is in full."""
    distinct = np.unique([value for value in values if math.isfinite(value)])
    gaps = np.diff(distinct, prepend=-math.inf, append=math.inf)
    nearest = dict(zip(distinct.tolist(), np.minimum(gaps[:-1], gaps[1:]).tolist(), strict=False))

    def text(value: float) -> str:
        if value not in nearest or not value:
            return readable(value)
        size = math.floor(math.log10(abs(value)))
        if is_typed and float(f"{value:.{SHORT_KEY}g}") == value and value % 1:
            return readable(value, size + 1 - SHORT_KEY)
        gap = min(nearest[value], 1 if value % 1 else abs(value))
        return readable(value, math.floor(math.log10(gap)) - 1)

    return list(map(text, values))


def _places(table: Table, name: str) -> list[int | None]:
    """Return how far each value of a column is written if it has no interval: a digit past the row's first estimate."""
    usual = -3 if table.column(name).is_logarithm else -1  # so that 1001.6 does not look like a whole number
    first = next(iter(table.with_role(Role.ESTIMATE)), name)
    compared = [None] * len(table) if first == name else [digits.place for digits in with_intervals(table, first)]
    usuals = [usual if size < 1e7 else None for size in abs(table[name].to_numpy(float, na_value=0))]
    return [
        least if place is None else min(place - 1, least or place)
        for place, least in zip(compared, usuals, strict=True)
    ]
