"""Real numbers that can be computed again, to more bits, until a question about them is decided.

A computation runs at a working precision. Its values are exact rationals while they are short enough for that
precision, and else balls. Where a ball is too wide to tell what is asked, it starts again with four times the bits.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, TypeVar

from flint import arb, fmpq

from .. import limits
from .balls import BITS, fraction, magnitude, precision

Value = Any  # an fmpq or an arb
Answer = TypeVar("Answer")

EXACT_FACTOR = 64  # a rational stays exact while it has at most this many times the working bits
GOOD_BITS = 200  # the correct bits that a `Rounded` number has at least
TIE_BITS, TIE_FACTOR = 512, 6  # see `is_ample`
SMALLEST_MIDPOINT = -(2**19)  # as a power of 2. A smaller number is known by its ball alone


class Imprecise(Exception):
    """The working precision does not decide."""


@dataclass
class WorkingPrecision:
    """Holds the bits of one attempt at a computation, and records how much cancellation the attempt may have met."""

    bits: int
    widest: int = 0  # the most bits that a rational has needed, or the largest |log₂| of a ball
    steps: int = 0  # the operations so far, by which the cost of the next attempt is foreseen
    summands: int = 0  # of the sums that were not exact. Each can cancel about `widest` more bits

    @property
    def exact_bits(self) -> int:
        return min(EXACT_FACTOR * self.bits, 2 * limits.PRECISION_BITS)

    def value(self, number: Fraction | int) -> Value:
        if isinstance(number, Rounded):
            return number.within(self)
        return self.kept(fmpq(number.numerator, number.denominator))

    def kept(self, x: Value) -> Value:
        """Record a result, and return it: as a ball if it is too long a rational, and as a rational if it is 0."""
        self.steps += 1
        if isinstance(x, fmpq):
            self.widest = max(self.widest, x.height_bits())
            return x if x.height_bits() <= self.exact_bits else arb(x)
        if not x.is_finite():  # perhaps only because an argument's ball reaches outside the function's domain
            raise ArithmeticError("it is undefined") if self.is_ample else Imprecise
        if x.is_zero():
            return fmpq(0)
        if not x.contains(0):
            self.widest = max(self.widest, abs(magnitude(x)))
        return x

    def power(self, base: Value, exponent: int) -> Value:
        if isinstance(base, fmpq):
            if base in (0, 1, -1) and exponent:  # FLINT refuses a huge exponent, and only its sign and parity count
                same_parity = 2 + exponent % 2
                return base ** (same_parity if exponent > 0 else -same_parity)
            result_bits = base.height_bits() * abs(exponent)
            self.widest = max(self.widest, min(result_bits, limits.PRECISION_BITS))
            base = base if result_bits <= self.exact_bits else arb(base)
        return self.kept(base**exponent)

    def total(self, terms: Iterable[Value]) -> Value:
        terms = list(terms)
        total = reduce(lambda x, y: self.kept(x + y), terms, fmpq(0))
        self.summands += 0 if isinstance(total, fmpq) else len(terms)
        return total

    def product(self, factors: Iterable[Value]) -> Value:
        return reduce(lambda x, y: self.kept(x * y), factors, fmpq(1))

    @property
    def is_ample(self) -> bool:
        """Say whether there are far more bits than cancellation among the numbers so far could use up.

        This is a rule of thumb. A difference of numbers of `widest` bits loses up to that many, a difference of second
        order twice that, and so on. A sum can be a difference of an order as high as its number of terms.
        """
        return self.bits >= TIE_BITS + (TIE_FACTOR + self.summands) * self.widest

    @property
    def is_last(self) -> bool:
        next_bits = 4 * self.bits
        return next_bits > limits.PRECISION_BITS or next_bits * self.steps > limits.PRECISION_WORK

    @contextmanager
    def part(self) -> Iterator[None]:
        """Judge a part of a formula by its own numbers, so that a long number elsewhere does not raise its cost."""
        widest, summands = self.widest, self.summands
        self.widest = self.summands = 0
        yield
        self.widest, self.summands = max(self.widest, widest), max(self.summands, summands)

    def is_tie(self, x: Value) -> bool:
        """Say whether a ball that holds 0 is so narrow that more bits are unlikely to move it off."""
        return self.is_ample and bool(abs(x) < arb(2) ** -(self.bits // 2))

    def sign(self, x: Value) -> int:
        """Return −1, 0 or 1. A tie is 0: no precision proves that log(8)/log(2) − 3 is 0, yet its floor is wanted."""
        if x > 0 or x < 0:
            return 1 if x > 0 else -1
        if x == 0 or self.is_tie(x):
            return 0
        raise Imprecise

    def floor(self, x: Value) -> int:
        if isinstance(x, fmpq):
            return int(x.floor())
        require_in_range(x)
        nearest = round(fraction(x)) if magnitude(x) > -2 else 0  # a tiny ball's fraction would be very long
        if not x.rad() < 0.25:
            raise Imprecise
        return nearest - 1 if self.sign(x - nearest) < 0 else nearest


def require_in_range(x: Value) -> None:
    if magnitude(x) > limits.FORMULA_BITS:
        raise OverflowError(f"a number in it is past the limit of 2^{limits.FORMULA_BITS:,}")


def decide(question: Callable[[WorkingPrecision], Answer]) -> Answer:
    """Ask with more and more bits. Past the limits, `Imprecise` is left to the caller."""
    work = WorkingPrecision(BITS)
    while True:
        try:
            with precision(work.bits):
                return question(work)
        except Imprecise:
            if work.is_last:
                raise
            work = WorkingPrecision(4 * work.bits)


class Rounded(Fraction):
    """Stands for a real number by a fraction that is good for printing, and knows how to compute it more closely.

    Arithmetic on it gives plain fractions, so whatever decides a verdict must go through `within`.
    """

    ball: arb
    compute: Callable[[WorkingPrecision], Value]
    _complement: "Rounded | None"  # 1 − it. Near 1, that is the one of the two that has the digits
    _known: dict[int, tuple[Value, WorkingPrecision]]  # by the bits: its value, and what computing that met

    @staticmethod
    def of(ball: arb, compute: Callable[[WorkingPrecision], Value], midpoint: Fraction | None = None) -> "Rounded":
        if midpoint is None:
            is_tiny = magnitude(ball) < SMALLEST_MIDPOINT
            midpoint = Fraction(1 if ball > 0 else -1, 2**-SMALLEST_MIDPOINT) if is_tiny else fraction(ball)
        number = Rounded(midpoint)
        number.ball, number.compute, number._complement, number._known = ball, compute, None, {}
        return number

    def within(self, work: WorkingPrecision) -> Value:
        if work.bits not in self._known:
            own = WorkingPrecision(work.bits)
            try:
                self._known[work.bits] = self.compute(own), own
            finally:
                work.steps += own.steps
        value, own = self._known[work.bits]
        work.widest, work.summands = max(work.widest, own.widest), max(work.summands, own.summands)
        return value


def as_number(x: Value, work: WorkingPrecision, compute: Callable[[WorkingPrecision], Value]) -> Fraction:
    """Turn x, which `compute` gave, into a fraction. Its distance from the nearest integer gets good digits too."""
    require_in_range(x)
    if isinstance(x, fmpq):
        return fraction(x)
    if work.is_last and x.rel_accuracy_bits() >= GOOD_BITS:  # no more bits can be had, so x's own digits must do
        return Rounded.of(x, compute)
    nearest = round(fraction(x)) if -2 < magnitude(x) < 64 else 0
    if work.sign(x - nearest) == 0:
        return Rounded.of(x, compute, Fraction(nearest))
    if (x - nearest).rel_accuracy_bits() < GOOD_BITS:
        raise Imprecise
    return Rounded.of(x, compute)


def computed(compute: Callable[[WorkingPrecision], Value]) -> Fraction:
    return decide(lambda work: as_number(compute(work), work, compute))


def complement(number: Any) -> Any:
    """Return 1 − number. If the number is `Rounded`, so is the result."""
    if not isinstance(number, Rounded):
        return 1 - number
    with precision(BITS):
        if number._complement is None:
            number._complement = Rounded.of(1 - number.ball, lambda work: 1 - number.within(work), 1 - number)
            number._complement._complement = number
    return number._complement


def sign_of_gap(small: Fraction, large: Fraction, allowance: Fraction | int = 0) -> int | None:
    """Return the sign of large + allowance − small, or None where no precision within the limits proves it."""

    def question(work: WorkingPrecision) -> int | None:
        for added, taken in (large, small), (complement(small), complement(large)):  # near 1, the second has the digits
            gap = work.value(added) - work.value(taken) + work.value(allowance)
            if gap > 0 or gap < 0 or gap == 0:  # none of these holds for a ball around 0
                return work.sign(gap)
        if work.is_tie(gap):
            return None
        raise Imprecise

    if not any(isinstance(number, Rounded) for number in (small, large, allowance)):
        gap = large + allowance - small
        return (gap > 0) - (gap < 0)
    try:
        return decide(question)
    except Imprecise:
        return None
