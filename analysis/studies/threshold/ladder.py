"""The values that a search tries first, called rungs, and the value that it tries between two others."""

import itertools
import math
from fractions import Fraction

from ....simulate import limits

EVEN_STEPS = 8
GEOMETRIC_SPAN = 16  # a range whose ends differ by a larger factor gets rungs at equal factors
MOST_RUNGS = 64


def rungs_of_rows(n: int) -> list[Fraction]:
    """List 1, …, n/2, n, 2n, …, up to the limit on N."""
    halved = {math.ceil(n / 2**power) for power in range(n.bit_length() + 1)}
    doubled = {min(n * 2**power, limits.ROWS) for power in range(limits.ROWS.bit_length() + 1)}
    return list(map(Fraction, sorted(halved | doubled)))


def rungs_between(low: Fraction, high: Fraction, is_whole: bool) -> list[Fraction]:
    if 0 < GEOMETRIC_SPAN * low < high:
        inner = itertools.takewhile(high.__gt__, (low * 2**power for power in itertools.count(1)))
        doubled = list(inner)
        rungs = doubled[:: math.ceil(len(doubled) / MOST_RUNGS)]
    else:
        rungs = [low + (high - low) * step / EVEN_STEPS for step in range(1, EVEN_STEPS)]
    return sorted({low, high, *(Fraction(round(rung)) if is_whole else rung for rung in rungs)})


def middle(first: Fraction, second: Fraction, is_whole: bool) -> Fraction | None:
    """Return the value halfway between two others, or None between neighbouring whole numbers."""
    if not is_whole:
        return (first + second) / 2
    return Fraction((first + second) // 2) if abs(second - first) > 1 else None
