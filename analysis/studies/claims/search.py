"""The search for the least constant that suffices, between 2^-262,144 and 2^262,144 in size."""

import math
from collections.abc import Callable
from fractions import Fraction

from ....simulate.formulas.printing import Number, log10

EXPONENTS = [0, *(2**power for power in range(19))]
SIZES = [Fraction(2) ** (sign * exponent) for exponent in EXPONENTS for sign in (1, -1)]
RUNGS = sorted({Fraction(0), *SIZES, *(-size for size in SIZES)})
HALVINGS = 30


def least(suffices: Callable[[Fraction], bool]) -> Number:
    """Find the least constant to nine digits, given that all larger ones suffice. It is ±inf if none or all do."""
    rung = RUNGS.index(Fraction(1))
    while not suffices(RUNGS[rung]):
        rung += 1
        if rung == len(RUNGS):
            return math.inf
    while suffices(RUNGS[rung - 1]):
        rung -= 1
        if rung == 0:
            return -math.inf
    low, high = RUNGS[rung - 1 : rung + 1]
    while low * high > 0 and not 1 / 2 <= high / low <= 2:  # find the power of 2 first
        middle = Fraction(2) ** round((log10(low) + log10(high)) / 2 / math.log10(2)) * (1 if low > 0 else -1)
        low, high = (low, middle) if suffices(middle) else (middle, high)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if suffices(middle) else (middle, high)
    return high
