"""Ball arithmetic: a real number as a midpoint and a radius that is proved to hold it."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, ctx, fmpq

from ..process_state import exclusive

BITS, FLOAT_BITS = 256, 53


@contextmanager
def precision(bits: int, series_terms: int | None = None) -> Iterator[None]:
    """Set FLINT's precision, which the whole process shares. All arithmetic on balls must stand inside this."""
    with exclusive("flint"):
        usual = ctx.prec, ctx.cap
        try:
            ctx.prec, ctx.cap = bits, series_terms or ctx.cap
            yield
        finally:
            ctx.prec, ctx.cap = usual


def ball(number: Fraction | int) -> arb:
    return arb(fmpq(number.numerator, number.denominator))


def fraction(number: arb | fmpq) -> Fraction:
    """Convert a rational exactly, and a ball by its midpoint."""
    if isinstance(number, fmpq):
        return Fraction(int(number.p), int(number.q))
    mantissa, exponent = map(int, number.mid().man_exp())
    return mantissa * Fraction(2) ** exponent


def magnitude(number: arb | fmpq) -> int:
    """Return log₂|number|, to within about 1."""
    if isinstance(number, fmpq):
        return int(number.p.bit_length() - number.q.bit_length())
    mantissa, exponent = number.mid().man_exp()
    return int(exponent + mantissa.bit_length())


def euler_phi(x: arb) -> arb:
    """Return ∏_{i≥1} (1 − x^i), by Euler's pentagonal number theorem."""
    if not abs(x) < arb("0.9901"):
        raise ValueError("euler_phi takes numbers from -0.99 to 0.99")
    total, j, negligible = arb(1), 1, arb(2) ** -(ctx.prec + BITS)  # the series cancels to 2^-233 at 0.99
    with precision(ctx.prec + BITS):
        while not abs(term := x ** (j * (3 * j - 1) // 2)) < negligible:
            total, j = total + (-1) ** j * term * (1 + x**j), j + 1
        return total + arb(0, 200 * negligible)  # the terms left out sum to less than 2/(1 − 0.99) times the first
