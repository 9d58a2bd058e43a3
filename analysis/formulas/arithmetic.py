"""The functions of formulas, on fractions.

What is not rational is rounded to 256 bits of its own size, and is a fraction again. So 1 − exp(−3n) keeps its distance
from 1, and 0.1 + 0.2 is 3/10.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any

from flint import arb, ctx

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.theory.balls import BITS, TOO_LARGE, ball, euler_phi, fraction
from .printing import show


def size(number: Fraction) -> int:
    return max(number.numerator.bit_length(), number.denominator.bit_length())


def bounded(number: Fraction) -> Fraction:
    if size(number) > 2 * limits.FORMULA_BITS:
        raise OverflowError(TOO_LARGE)
    return number


def rounded(function: Callable[..., arb]) -> Callable[..., Fraction]:
    def on_fractions(*arguments: Fraction) -> Fraction:
        # An argument within 2^-b of 0 or 1 may put the result that near 1, so b more bits are kept.
        gaps = [gap for x in arguments for gap in (x, x - 1) if gap]
        nearness = max([0, *(gap.denominator.bit_length() - gap.numerator.bit_length() for gap in gaps)])
        with ctx.workprec(BITS + nearness):
            return fraction(function(*map(ball, arguments)))

    return on_fractions


def snapped(number: Fraction) -> Fraction:
    """Forget a rounding error, so that log(8)/log(2) is 3."""
    nearest = round(number)
    return Fraction(nearest) if abs(number - nearest) * 2 ** (BITS - 16) <= abs(nearest) else number


def whole(number: Fraction) -> int:
    if snapped(number).denominator != 1:
        raise ArithmeticError(f"{show(number)} is not a whole number")
    return int(snapped(number))


def power(base: Fraction, exponent: Fraction) -> Fraction:
    if base == 0 and exponent >= 0:
        return Fraction(exponent == 0)
    if exponent.denominator == 1 and size(base) * abs(exponent) <= limits.FORMULA_BITS // 16:
        return base ** int(exponent)
    return rounded(lambda x, y: x**y)(base, exponent)


def comb(n: Fraction, k: Fraction) -> Fraction:
    top, bottom = whole(n), whole(k)
    if min(bottom, top - bottom) * top.bit_length() > limits.FORMULA_BITS:
        raise OverflowError(TOO_LARGE)
    return Fraction(math.comb(top, bottom) if bottom >= 0 else 0)


def factorial(n: Fraction) -> Fraction:
    if n * whole(n).bit_length() > limits.FORMULA_BITS:
        raise OverflowError(TOO_LARGE)
    return Fraction(math.factorial(whole(n)))


def steps(*arguments: Fraction) -> list[Fraction]:
    """Python's range, for any rational start, stop and step."""
    if not 1 <= len(arguments) <= 3:
        raise ArithmeticError("range takes a start, a stop and a step")
    start, stop, step = (Fraction(0), *arguments, Fraction(1)) if len(arguments) == 1 else (*arguments, Fraction(1))[:3]
    count = math.ceil(snapped((stop - start) / step))
    if count > limits.GRID_POINTS:
        raise InputError(f"a range of {show(count)} values is past the limit of {limits.GRID_POINTS:,}")
    if count * (size(start) + size(step)) > 400 * limits.FORMULA_BITS:
        raise OverflowError(TOO_LARGE)
    return [start + index * step for index in range(count)]


def _accumulate(combine: Callable[[Any, Any], Any], start: int) -> Callable[[Iterable[Fraction]], Fraction]:
    def step(total: Fraction, term: Fraction) -> Fraction:
        exact: Fraction = combine(total, term)
        return exact if size(exact) <= limits.FORMULA_BITS // 16 else rounded(lambda x: x)(exact)

    return lambda terms: reduce(step, terms, Fraction(start))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": lambda x: Fraction(math.ceil(snapped(x))),
    "comb": comb,
    "euler_phi": rounded(euler_phi),
    "exp": rounded(arb.exp),
    "factorial": factorial,
    "floor": lambda x: Fraction(math.floor(snapped(x))),
    "harmonic": rounded(lambda n: (n + 1).digamma() + arb.const_euler()),
    "log": rounded(lambda x, base=None: x.log() if base is None else x.log() / base.log()),
    "log10": rounded(lambda x: x.log_base(10)),
    "log2": rounded(lambda x: x.log_base(2)),
    "max": max,
    "min": min,
    "prod": _accumulate(Fraction.__mul__, 1),
    "range": steps,
    "round": lambda x: Fraction(math.floor(x + Fraction(1, 2))),
    "sqrt": rounded(arb.sqrt),
    "sum": _accumulate(Fraction.__add__, 0),
}
CONSTANTS = {"e": FUNCTIONS["exp"](Fraction(1)), "pi": rounded(arb.pi)()}
