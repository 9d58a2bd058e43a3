"""The plan of a round, which narrows an interval by a few tests, on trials that nothing has read yet.

Earlier trials guess the crossing, and fix the number of trials and three values on each side. The two middle values
have the width that is asked, so they are often all that is tested. In case the guess is off, so do the outer value of
one side and the inner value of the other. Each side has half of the round's significance level. Its outer value has
one part of that. Its middle and inner values have the other, and are tested in a fixed sequence: the inner one only if
the middle one is decided.

Why that sequence needs no further division of the level: let the measurement be monotone. If the middle value lies on
the wrong side of the crossing, neither becomes an end unless the middle one is decided wrongly. If not, only the inner
one can be wrong. Which case it is was fixed before the round's trials were seen.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

from ....simulate.libraries import special
from ...estimation.sampling import Sampling
from .tangent import Tangent

INWARD_SHARE = 0.7  # of the significance level, for the middle and inner values
SHIFT = 0.55  # steps, from a middle value to the next. The middle values lie one step from the guess
MARGINS_IN_A_STEP = 1.55  # the trials are so many that the margin of a test is this much shorter than a step
TEST_GROWTH, PILOT_GROWTH = 6, 8  # the most by which a test, and a pilot, multiplies the trials of the guess
PILOT_SHARE = 1 / 3  # of the trials that the test is expected to need


@dataclass(frozen=True)
class Round:
    trials: int  # at each value
    outer: list[Fraction]  # below and above the guess
    middle: list[Fraction]
    inner: list[Fraction]
    is_test: bool  # or else a pilot, which only improves the guess


def plan_round(
    tangent: Tangent, measured: Sampling, alpha: float, precision: float, allowed: range, is_whole: bool
) -> Round | None:
    """Plan a round with a number of trials in `allowed`, or return None where none would help.

    `measured` is the sampling that gave the intervals of the tangent's nodes.
    """
    centre = tangent.value_at()
    half_width = math.log1p(2 * precision) / 2 if tangent.is_logarithmic else abs(centre) * precision / (1 + precision)
    margin = tangent.margin * special.ndtri(INWARD_SHARE * alpha / 2) / special.ndtri((1 - measured.confidence) / 2)
    if not (allowed and half_width > 0 and 0 < margin < math.inf) or (is_whole and abs(centre) * precision < 1):
        return None
    needed = min(allowed[-1], min(1e9, MARGINS_IN_A_STEP * margin / half_width) ** 2)
    known = max(node.trials for node in tangent.nodes)
    is_test = needed <= TEST_GROWTH * known
    trials = max(allowed[0], math.ceil(needed if is_test else min(PILOT_SHARE * needed, PILOT_GROWTH * known)))
    step = max(half_width, MARGINS_IN_A_STEP * margin / math.sqrt(trials))

    def value(offset: float) -> Fraction:
        """Round toward the crossing, so that the width is kept, to a whole number or to a few digits."""
        exact = tangent.value_at(offset)
        if is_whole:  # a whole value that fails is left out of the interval, which makes room for this rounding
            return Fraction(round(exact))
        unit = Fraction(10) ** math.floor(math.log10(abs(exact - centre) / 100 or 1e-300))
        return unit * (math.ceil if offset < 0 else math.floor)(Fraction(exact) / unit)

    outer, middle, inner = ([value(-size * step), value(size * step)] for size in (1 + SHIFT, 1, 1 - SHIFT))
    return Round(trials, outer, middle, inner, is_test)
