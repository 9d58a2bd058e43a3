"""A density is kept as it was typed. Its trials go by a nearby short number, so that all spellings of it share them."""

import math
from fractions import Fraction
from functools import lru_cache

from ..kernels.sampler import DIGITS_OF_P
from ..theory.reals import Rounded

SAME = Fraction(1, 10**9)  # the relative change in p and in 1 − p that no number of trials could show


def _shortest(p: float | Fraction) -> Fraction:
    """Return one fraction for all that round to the same float."""
    simple = Fraction(float(p)).limit_denominator(10**6)
    return simple if float(simple) == float(p) else Fraction(repr(float(p)))


def as_meant(p: float | Fraction) -> Fraction:
    """A float, also one that is written out, stands for its shortest fraction: 0.3333333333333333 for 1/3."""
    if not isinstance(p, Fraction):
        return _shortest(p)
    is_a_written_float = not isinstance(p, Rounded) and Fraction(repr(float(p))) == p
    return _shortest(p) if is_a_written_float else p


@lru_cache(maxsize=4096)
def as_drawn(p: Fraction) -> Fraction:
    """Return the density of the trials. Exact values use p itself."""
    short = _shortest(p)
    if abs(short - p) <= SAME * min(p, 1 - p):
        return short
    unit = Fraction(1, 2**DIGITS_OF_P)  # no trial reads more digits
    return p if p.denominator <= unit.denominator else min(math.ceil(p / unit) * unit, 1 - unit)
