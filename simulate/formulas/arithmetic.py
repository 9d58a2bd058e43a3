"""The operations of formulas on single numbers: exact where the result is rational, and else on balls."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from flint import arb, fmpq

from .. import limits
from ..theory.balls import euler_phi, fraction, precision
from ..theory.reals import Value, WorkingPrecision, require_in_range
from .printing import show

SPECIAL_BITS = 2**14  # the most for the two functions that are series, which would take minutes at the limit
LONGEST_HARMONIC = 100_000  # that is summed exactly


def whole(work: WorkingPrecision, x: Value) -> int:
    floor = work.floor(x)
    if work.sign(x - floor):
        raise ValueError(f"{show(fraction(x))} is not a whole number")
    return floor


def _divide(work: WorkingPrecision, x: Value, y: Value) -> Value:
    if work.sign(y) == 0:
        raise ZeroDivisionError
    return x / y


def _floor_divide(work: WorkingPrecision, x: Value, y: Value) -> Value:
    return fmpq(work.floor(_divide(work, x, y)))


def _power(work: WorkingPrecision, base: Value, exponent: Value) -> Value:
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


def _log(work: WorkingPrecision, x: Value, base: Value = None) -> Value:
    if work.sign(x) <= 0:
        raise ArithmeticError("it is undefined")
    logarithm = fmpq(0) if x == 1 else arb(x).log()
    if base is None:
        return logarithm
    logarithm = _divide(work, logarithm, _log(work, base))
    nearest = fmpq(round(float(logarithm))) if abs(logarithm) < work.exact_bits else fmpq(0)
    is_whole_power = isinstance(base, fmpq) and work.power(base, int(nearest)) == x
    return nearest if is_whole_power else logarithm


def _comb(work: WorkingPrecision, n: Value, k: Value) -> Value:
    top, bottom = whole(work, n), whole(work, k)
    if bottom < 0 or 0 <= top < bottom:
        return fmpq(0)
    if top < 0:
        raise ValueError("comb takes no negative n")
    most_bits = min(top, min(bottom, top - bottom) * top.bit_length())  # C(n, k) is at most 2^n, and at most n^k
    require_in_range(arb(2) ** most_bits)
    return fmpq(math.comb(top, bottom))


def _factorial(work: WorkingPrecision, n: Value) -> Value:
    count = whole(work, n)
    if count < 0:
        raise ValueError("factorial takes no negative number")
    require_in_range(arb(2) ** (count * count.bit_length()))
    return fmpq(math.factorial(count))


def _harmonic(work: WorkingPrecision, n: Value) -> Value:
    if isinstance(n, fmpq) and n.q == 1 and 0 <= n <= LONGEST_HARMONIC:
        return fmpq.harmonic(int(n))
    with precision(min(work.bits, SPECIAL_BITS)):
        return arb(n + 1).digamma() + arb.const_euler()


def _euler_phi(work: WorkingPrecision, x: Value) -> Value:
    with precision(min(work.bits, SPECIAL_BITS)):
        return euler_phi(arb(x))


def _extreme(sign: int) -> Callable[..., Value]:
    def extreme(work: WorkingPrecision, x: Value, y: Value) -> Value:
        gap = sign * (x - y)
        if gap >= 0 or gap <= 0:
            return x if gap >= 0 else y
        return arb(x).union(arb(y))  # the balls overlap, so either may be the extreme

    return extreme


def steps(work: WorkingPrecision, *arguments: Value) -> list[Value]:
    """Return Python's range, but for any real start, stop and step."""
    if not 1 <= len(arguments) <= 3:
        raise ValueError("range takes a start, a stop and a step")
    start, stop = (fmpq(0), arguments[0]) if len(arguments) == 1 else arguments[:2]
    step = arguments[2] if len(arguments) == 3 else fmpq(1)
    count = -work.floor(_divide(work, start - stop, step))
    if count > limits.GRID_POINTS:
        raise ValueError(f"a range of {show(count)} values is past the limit of {limits.GRID_POINTS:,}")
    return [work.kept(start + index * step) for index in range(count)]


def geometric_steps(work: WorkingPrecision, first: Value, last: Value, count: Value) -> list[Value]:
    """Return `count` values from the first to the last, each the same multiple of the one before."""
    gaps = whole(work, count) - 1
    if not 0 <= gaps < limits.GRID_POINTS or work.sign(first) <= 0 or work.sign(last) <= 0:
        raise ValueError(f"geomspace takes two numbers above 0, and a count from 1 to {limits.GRID_POINTS:,}")
    return [work.kept(first * _power(work, last / first, fmpq(index, max(1, gaps)))) for index in range(gaps + 1)]


LISTS: dict[str, Callable[..., list[Value]]] = {"range": steps, "geomspace": geometric_steps}

# A comparison is the set of signs of x − y at which it is true.
COMPARISONS = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}


def _comparison(signs: set[int]) -> Callable[..., bool]:
    return lambda work, x, y: work.sign(x - y) in signs


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": lambda work, x, y: x + y,
    "-": lambda work, x, y: x - y,
    "*": lambda work, x, y: x * y,
    "/": _divide,
    "//": _floor_divide,
    "%": lambda work, x, y: x - y * _floor_divide(work, x, y),
    "**": _power,
    **{symbol: _comparison(signs) for symbol, signs in COMPARISONS.items()},
}
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda work, x: abs(x),
    "ceil": lambda work, x: fmpq(-work.floor(-x)),
    "comb": _comb,
    "euler_phi": _euler_phi,
    "exp": lambda work, x: fmpq(1) if x == 0 else arb(x).exp(),
    "factorial": _factorial,
    "floor": lambda work, x: fmpq(work.floor(x)),
    "harmonic": _harmonic,
    "log": _log,
    "log10": lambda work, x: _log(work, x, fmpq(10)),
    "log2": lambda work, x: _log(work, x, fmpq(2)),
    "max": _extreme(1),
    "min": _extreme(-1),
    "normal_cdf": lambda work, x: fmpq(1, 2) if x == 0 else (-arb(x) / arb(2).sqrt()).erfc() / 2,
    "round": lambda work, x: fmpq(work.floor(x + fmpq(1, 2))),
    "sqrt": lambda work, x: _power(work, x, fmpq(1, 2)) if work.sign(x) >= 0 else arb.nan(),
}
OPERATIONS = OPERATORS | FUNCTIONS
CONSTANTS: dict[str, Callable[[], arb]] = {"e": arb.const_e, "pi": arb.pi}


class Operand:
    """A formula can be evaluated on these, as on numbers. Where kinds meet, that of highest `rank` computes."""

    rank: ClassVar[int] = 0

    @staticmethod
    def apply(work: WorkingPrecision, operation: str, arguments: Sequence[Any]) -> Any:
        raise NotImplementedError


def apply(work: WorkingPrecision, operation: str, *arguments: Any) -> Any:
    """Carry out one operation. A truth value counts as 0 or 1, and `if` takes one and its two results."""
    if any(isinstance(argument, list) for argument in arguments):
        raise TypeError
    arguments = tuple(fmpq(int(x)) if isinstance(x, bool) else x for x in arguments)
    if operation == "if" and not isinstance(arguments[0], Operand):
        return arguments[1] if arguments[0] == 1 else arguments[2]
    if special := [argument for argument in arguments if isinstance(argument, Operand)]:
        return max(special, key=lambda operand: operand.rank).apply(work, operation, arguments)
    result = OPERATIONS[operation](work, *arguments)
    return result if isinstance(result, bool) else work.kept(result)
