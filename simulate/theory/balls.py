"""Ball arithmetic: a real number as a midpoint and a radius that is proved to hold it."""

from fractions import Fraction

from flint import arb, ctx, fmpq

from .. import limits

BITS = 256
TOO_LARGE = f"a number in it is past the limit of 2^±{limits.FORMULA_BITS:,}"


def ball(number: Fraction | int) -> arb:
    return arb(fmpq(number.numerator, number.denominator))


def fraction(number: arb) -> Fraction:
    """The midpoint of a ball."""
    if not number.is_finite():
        raise ArithmeticError("it is undefined")
    mantissa, exponent = map(int, number.mid().man_exp())
    if abs(exponent + mantissa.bit_length()) > limits.FORMULA_BITS:
        raise OverflowError(TOO_LARGE)
    return mantissa * Fraction(2) ** exponent


def euler_phi(x: arb) -> arb:
    """∏_{i≥1} (1 − x^i), by Euler's pentagonal number theorem."""
    if not abs(x) < arb("0.9901"):
        raise ArithmeticError("euler_phi takes numbers from -0.99 to 0.99")
    total, j = arb(1), 1
    with ctx.workprec(ctx.prec + BITS):  # the series cancels to 2^-233 at 0.99
        while abs(term := x ** (j * (3 * j - 1) // 2)) > arb(2) ** -ctx.prec:
            total, j = total + (-1) ** j * term * (1 + x**j), j + 1
    return total
