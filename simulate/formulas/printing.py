"""Numbers of any size, as text and as floats."""

import math
from fractions import Fraction

from ..theory.balls import FLOAT_BITS, precision
from ..theory.reals import Rounded, complement

Number = Fraction | float  # a float only where it is infinite
DECIMAL_DIGITS = 6


def show(number: Fraction | float, digits: int = 4) -> str:
    """Return short text for a number of any size. A number just below 1 is written as 1 - x."""
    if not math.isfinite(number if isinstance(number, float) else 0):
        return str(number)
    number = number if isinstance(number, Fraction) else Fraction(number)
    if number.denominator == 1 and abs(number) < 2**64:
        return str(number)
    if _is_near_one(number):
        return f"1 - {show(complement(number), digits)}"
    if Fraction(1, 10**300) < abs(number) < 10**300:
        return f"{float(number):.{digits}g}"
    if math.isinf(log10(number)):
        return "nearly 0"
    exponent, rest = divmod(log10(number), 1)
    return f"{'-' if number < 0 else ''}{10**rest:.{digits}g}e{exponent:.0f}"


def format_exact(number: Fraction | int) -> str:
    """Return text that reads back as this number, unless it is a rounded one: 12, 0.05, 1/3, 1e-400."""
    number = Fraction(number)
    if number.denominator > 1 and not _is_near_one(number) and _has_few_digits(number):
        return show(number, DECIMAL_DIGITS)
    return str(number) if max(abs(number.numerator), number.denominator) < 2**64 else show(number, 17)


def _is_near_one(number: Fraction) -> bool:
    return 0 < 1 - number < Fraction(1, 1000)


def _has_few_digits(number: Fraction) -> bool:
    unit = Fraction(10) ** (math.floor(log10(number) + 1e-9) + 1 - DECIMAL_DIGITS)  # a logarithm may round down
    return number % unit == 0


def log10(number: Fraction) -> float:
    """Return log₁₀|number|, also where the number is outside the range of floats."""
    if isinstance(number, Rounded) and 0 < abs(number) < 1e-300:
        with precision(FLOAT_BITS):
            return float(abs(number.ball).log_base(10))
    if 1e-300 < abs(number) < 1e300:
        return math.log10(abs(number))
    return math.log10(abs(number.numerator)) - math.log10(number.denominator) if number else -math.inf


def as_float(number: Number | None) -> float | None:
    if number is None:
        return None
    return float(number) if -1e308 < number < 1e308 else math.inf if number > 0 else -math.inf


def if_a_float(number: Number | None) -> float | None:
    """Convert a number to a float, or return None if that would be 0 or infinite though the number is not."""
    is_beyond_floats = isinstance(number, Fraction) and number != 0 and abs(log10(number)) >= 307
    return None if is_beyond_floats else as_float(number)
