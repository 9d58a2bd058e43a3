"""The forms of operations on single numbers: exact where the result is rational, and else on balls."""

import math
from collections.abc import Callable

from flint import arb, fmpq

from .. import limits
from ..theory import balls
from ..theory.balls import fraction, precision
from ..theory.reals import Value, WorkingPrecision, require_in_range
from .printing import show

SPECIAL_BITS = 2**14  # the most for the functions that are series, which would take minutes at the limit
LONGEST_HARMONIC = 100_000  # that is summed exactly


def whole(work: WorkingPrecision, x: Value) -> int:
    floor = work.floor(x)
    if work.sign(x - floor):
        raise ValueError(f"{show(fraction(x))} is not a whole number")
    return floor


def divide(work: WorkingPrecision, x: Value, y: Value) -> Value:
    if work.sign(y) == 0:
        raise ZeroDivisionError
    return x / y


def floor_divide(work: WorkingPrecision, x: Value, y: Value) -> Value:
    return fmpq(work.floor(divide(work, x, y)))


def power(work: WorkingPrecision, base: Value, exponent: Value) -> Value:
    if isinstance(exponent, fmpq) and exponent.q == 1:
        return work.power(base, int(exponent))
    if work.sign(base) < 0:
        return work.power(base, whole(work, exponent))
    if work.sign(base) == 0:
        return work.power(fmpq(0), work.sign(exponent))
    if isinstance(base, fmpq) and isinstance(exponent, fmpq) and exponent.q <= base.height_bits():
        degree = int(exponent.q)  # 8^(2/3) stays exact, since 8 is a cube
        root = fmpq(base.p.root(degree), base.q.root(degree))
        if root**degree == base:
            return work.power(root, int(exponent.p))
    return arb(base) ** exponent


def log(work: WorkingPrecision, x: Value, base: Value = None) -> Value:
    if work.sign(x) <= 0:
        raise ArithmeticError("it is undefined")
    logarithm = fmpq(0) if x == 1 else arb(x).log()
    if base is None:
        return logarithm
    logarithm = divide(work, logarithm, log(work, base))
    nearest = fmpq(round(float(logarithm))) if abs(logarithm) < work.exact_bits else fmpq(0)
    is_whole_power = isinstance(base, fmpq) and work.power(base, int(nearest)) == x
    return nearest if is_whole_power else logarithm


def comb(work: WorkingPrecision, n: Value, k: Value) -> Value:
    top, bottom = whole(work, n), whole(work, k)
    if bottom < 0 or 0 <= top < bottom:
        return fmpq(0)
    if top < 0:
        raise ValueError("comb takes no negative n")
    most_bits = min(top, min(bottom, top - bottom) * top.bit_length())  # C(n, k) is at most 2^n, and at most n^k
    require_in_range(arb(2) ** most_bits)
    return fmpq(math.comb(top, bottom))


def factorial(work: WorkingPrecision, n: Value) -> Value:
    count = whole(work, n)
    if count < 0:
        raise ValueError("factorial takes no negative number")
    require_in_range(arb(2) ** (count * count.bit_length()))
    return fmpq(math.factorial(count))


def gamma(work: WorkingPrecision, x: Value) -> Value:
    if isinstance(x, fmpq) and x.q == 1:
        if x <= 0:
            raise ArithmeticError("it is undefined")
        return factorial(work, x - 1)
    require_in_range(arb(2) ** abs(x))
    with precision(min(work.bits, SPECIAL_BITS)):
        return arb(x).gamma()


def normal_quantile(work: WorkingPrecision, p: Value) -> Value:
    if work.sign(p) <= 0 or work.sign(1 - p) <= 0:
        raise ArithmeticError("normal_quantile takes a probability between 0 and 1")
    if not (side := work.sign(2 * p - 1)):
        return fmpq(0)
    tail = p if side < 0 else 1 - p
    with precision(min(work.bits, SPECIAL_BITS)):
        return side * arb(2).sqrt() * arb(2 * tail).erfcinv()


def harmonic(work: WorkingPrecision, n: Value) -> Value:
    if isinstance(n, fmpq) and n.q == 1 and 0 <= n <= LONGEST_HARMONIC:
        return fmpq.harmonic(int(n))
    with precision(min(work.bits, SPECIAL_BITS)):
        return arb(n + 1).digamma() + arb.const_euler()


def euler_phi(work: WorkingPrecision, x: Value) -> Value:
    with precision(min(work.bits, SPECIAL_BITS)):
        return balls.euler_phi(arb(x))


def extreme(sign: int, work: WorkingPrecision, x: Value, y: Value) -> Value:
    """Return the larger of the two for the sign 1, and the smaller for −1."""
    gap = sign * (x - y)
    if gap >= 0 or gap <= 0:
        return x if gap >= 0 else y
    return arb(x).union(arb(y))  # the balls overlap, so either may be the extreme


def steps(work: WorkingPrecision, *arguments: Value) -> list[Value]:
    """Return Python's range, but for any real start, stop and step."""
    if not 1 <= len(arguments) <= 3:
        raise ValueError("range takes a start, a stop and a step")
    start, stop = (fmpq(0), arguments[0]) if len(arguments) == 1 else arguments[:2]
    step = arguments[2] if len(arguments) == 3 else fmpq(1)
    count = -work.floor(divide(work, start - stop, step))
    if count > limits.GRID_POINTS:
        raise ValueError(f"a range of {show(count)} values is past the limit of {limits.GRID_POINTS:,}")
    return [work.kept(start + index * step) for index in range(count)]


def geometric_steps(work: WorkingPrecision, first: Value, last: Value, count: Value) -> list[Value]:
    """Return `count` values from the first to the last, each the same multiple of the one before."""
    gaps = whole(work, count) - 1
    if not 0 <= gaps < limits.GRID_POINTS or work.sign(first) <= 0 or work.sign(last) <= 0:
        raise ValueError(f"geomspace takes two numbers above 0, and a count from 1 to {limits.GRID_POINTS:,}")
    return [work.kept(first * power(work, last / first, fmpq(index, max(1, gaps)))) for index in range(gaps + 1)]


LISTS: dict[str, Callable[..., list[Value]]] = {"range": steps, "geomspace": geometric_steps}
CONSTANTS: dict[str, Callable[[], arb]] = {"e": arb.const_e, "pi": arb.pi}
