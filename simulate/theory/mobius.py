"""The exact probability of full rank for small n, by Möbius inversion over flats.

A flat is the set of all 0/1 rows in the span of some of them. N rows lie in the flat F with probability P(F)^N, so they
span everything with probability Σ_F μ(F, everything)·P(F)^N. P(F) depends only on how many rows of each size F has.
"""

from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np

from .probability import Terms

LARGEST_N = 5  # n = 5 has 1,788 flats over R, and n = 6 some sixty times as many
LARGEST_MINOR = 5  # of such a matrix of zeros and ones. Modulo a larger prime, all ranks are those over R


def spanning_terms(row_probabilities: list[Fraction], characteristic: int) -> Terms:
    """Return the terms of P(full rank) for independent rows, given the probability of one row of each size 0, …, n."""
    terms: Counter[Fraction] = Counter()
    characteristic = characteristic if characteristic <= LARGEST_MINOR else 0
    for profile, mobius in _by_profile(len(row_probabilities) - 1, characteristic).items():
        mass = sum((count * one for count, one in zip(profile, row_probabilities, strict=True)), Fraction(0))
        terms[mass] += mobius
    return {mass: count for mass, count in terms.items() if count}


@cache
def _by_profile(n: int, characteristic: int) -> dict[tuple[int, ...], int]:
    """Sum μ(F, everything) over the proper flats F, grouped by their numbers of rows of size 0, …, n."""
    rows = np.arange(2**n)[:, None] >> np.arange(n) & 1
    flats = np.array(sorted(_flats(rows, characteristic), key=int.bit_count, reverse=True))
    mobius = np.ones(len(flats), int)
    for place in range(1, len(flats)):
        contains_it = flats[:place] & flats[place] == flats[place]
        mobius[place] = -mobius[:place][contains_it].sum()
    flat_has_row = flats[:, None] >> np.arange(2**n) & 1
    row_has_size = rows.sum(axis=1)[:, None] == np.arange(n + 1)
    profiles = flat_has_row @ row_has_size
    terms: Counter[tuple[int, ...]] = Counter()
    for profile, value in zip(profiles[1:].tolist(), mobius[1:].tolist(), strict=True):
        terms[tuple(profile)] += value
    return {profile: value for profile, value in terms.items() if value}


def _flats(rows: np.ndarray, characteristic: int) -> set[int]:
    """Return each flat as a bit mask of rows. A flat grows by one row, as all rows are reduced modulo its span."""
    places = 1 << np.arange(len(rows))
    found, waiting = {1}, [(1, rows)]
    while waiting:
        reached, reduced = waiting.pop()
        for index, row in enumerate(reduced):
            if not reached >> index & 1:
                pivot = np.flatnonzero(row)[0]
                further = reduced * row[pivot] - np.outer(reduced[:, pivot], row)
                further = further % characteristic if characteristic else further
                flat = int(places[~further.any(axis=1)].sum())
                reached |= flat
                if flat not in found:
                    found.add(flat)
                    waiting.append((flat, further))
    return found
