"""The importance sampler of one cell.

A deficient A has exactly one witness: the integer vector v, without common factor and up to sign, that writes the
first dependent column in terms of those before it. So

    P(failure) = Σ_v P(v·x = 0)^N · P(the columns before the last entry of v are independent | Av = 0).

A trial draws v with a known chance, then A given Av = 0, and tests that independence exactly (Karp and Luby's union
estimator). Each witness belongs to one of three strata: short, long, or the rest, which plain draws cover.

Where rows sum to k, a column of ones stands for column 0. That keeps the real rank, and turns Av = c·1 into Av = 0.

At N = n, a dependency of a few rows has an enormous witness. Bernoulli matrices have the law of their transposes, so
there a matrix counts twice if its columns are more simply dependent than its rows, and not at all if less. For the
other designs, the chance of a zero or repeated row is added exactly, and trials count only matrices without one.
"""

import math
from functools import cached_property

import numpy as np

from ..bits import pack, unpack
from ..designs import Design
from ..jit import Array
from ..ranks.trials import rows_needed
from ..streams import uniform
from .events import has_constant_sum, log_repeated_row, pattern_chances
from .long import draw_long, log_proposal, long_vectors, zero_chance
from .planting import first_dependency, has_repeat, leading_columns, planted_rows
from .short import draw_short, is_short, short_vectors

LEAST_SHARE = 1 / 256  # of the trials, for a stratum that seems not to matter
LONG_EFFORT = 4  # long vectors get this many times their share of the mass, since their weights vary


class Mixture:
    """For a cell whose failure is neither certain nor impossible."""

    def __init__(self, design: Design, field: str, N: int) -> None:
        self.design, self.field, self.N = design, field, N
        self.constant = has_constant_sum(design, field)
        self.square = field == "R" and N == design.n > 1
        self.mirrored = self.square and (design.family == "bernoulli" or design.k == design.n)
        self.log_exact_part = log_repeated_row(design) if self.square and not self.mirrored else -math.inf
        self.short = short_vectors(design, field, N)
        self.log_guess = float(np.logaddexp(self.short.log_mass + self.mirrored * math.log(2), self.log_exact_part))
        self.log_unreached, self.long_share, self.plain_share = -math.inf, 0.0, 0.0
        if field == "R" and design.n > 1:
            self._add_long_vectors()

    def _add_long_vectors(self) -> None:
        design = self.design
        self.long = long_vectors(design, self.N, self.log_guess, self.mirrored)
        self.log_unreached, self.plain_share = self.long.log_unreached, LEAST_SHARE
        if self.long.reach:
            log_effort = self.long.log_effort + math.log(LONG_EFFORT)
            share = math.exp(log_effort - np.logaddexp(log_effort, self.log_guess))
            self.long_share = min(max(share, LEAST_SHARE), 0.9)
            sizes = 0 if design.k is None else design.k + 1
            self.by_size = pattern_chances(design, design.n)[design.n, :sizes]
        self.log_guess = float(np.logaddexp.reduce([self.log_guess, self.long.log_mass, self.log_unreached]))

    def log_weight(self, stream: Array) -> float:
        choice, v = uniform(stream), np.zeros(self.design.n, np.int64)
        if choice < self.plain_share:
            return self._plain(stream, v) - math.log(self.plain_share)
        if choice < self.plain_share + self.long_share:
            log_weight = self._draw_long(stream, v)
        else:
            k = self.design.k or 0 if self.constant else 0
            draw_short(stream, self.short.types, self.short.cumulative, k, v)
            log_weight = self.short.log_mass - math.log1p(-self.plain_share - self.long_share)
        return log_weight if log_weight == -math.inf else log_weight + self._planted(stream, v)

    def _draw_long(self, stream: Array, v: Array) -> float:
        long = self.long
        draw_long(stream, long.pull, long.spread, long.scales, long.shares, v)
        entries = v.tolist()
        if math.gcd(*entries) != 1 or sum(map(abs, entries)) > long.reach or is_short(entries, self.constant):
            return -math.inf
        summed, target = (np.append(0, v[1:]), -entries[0]) if self.constant else (v, 0)
        chance = zero_chance(summed, target, float(self.design.density), self.by_size)
        if chance == 0:
            return -math.inf
        log_drawn = log_proposal(long.pull, long.spread, long.scales, long.shares, v) + math.log(2 * self.long_share)
        log_weight = self.N * math.log(chance) - log_drawn
        # Russian roulette keeps the mean, and spares the planting of light weights, whose rows are the rarest.
        log_light = self.log_guess - 1
        if log_weight >= log_light:
            return log_weight
        return log_light if uniform(stream) < math.exp(log_weight - log_light) else -math.inf

    def _plain(self, stream: Array, zero: Array) -> float:
        rows = self._deficient_rows(stream, zero, self.design.n)
        if rows is None:
            return -math.inf
        v = first_dependency(unpack(rows, self.design.n, np.uint8))
        if is_short(v, self.constant) or sum(map(abs, v)) <= self.long.reach:
            return -math.inf
        return self._log_count(rows, v) if self.square else 0.0

    def _planted(self, stream: Array, v: Array) -> float:
        """The logarithm of how many times a matrix with Av = 0 counts for v."""
        before = int(v.nonzero()[0][-1])
        if not self.square:
            return 0.0 if before == 0 or self._deficient_rows(stream, v, before) is None else -math.inf
        rows = self._rows(stream, v, self.N)
        return self._log_count(rows, v.tolist()) if self._independent(rows, before) else -math.inf

    def _deficient_rows(self, stream: Array, v: Array, columns: int) -> Array | None:
        """N rows with Av = 0, or None as soon as the first `columns` columns prove independent."""
        rows = self._rows(stream, v, min(self.N, columns + self.spare_rows))
        while not self._independent(rows, columns):
            if len(rows) == self.N:
                return rows
            rows = np.concatenate([rows, self._rows(stream, v, min(self.N - len(rows), len(rows)))])
        return None

    @cached_property
    def spare_rows(self) -> int:
        """With this many rows more than columns, the rank is nearly always full."""
        return math.ceil((math.log(self.design.n) + 4) / min(self.design.density, 1 - self.design.density))

    def _rows(self, stream: Array, v: Array, count: int) -> Array:
        return planted_rows(self.design.law, stream, v, self.field == "R", self.constant, count)

    def _independent(self, rows: Array, columns: int) -> bool:
        return columns == 0 or rows_needed(leading_columns(rows, columns), columns, self.field) > 0

    def _log_count(self, rows: Array, v: list[int]) -> float:
        """For a square matrix with the witness v. Mirrored, the counts of A and its transpose add up to 2."""
        by_rows = has_repeat(rows)
        if not self.mirrored:
            return -math.inf if by_rows else 0.0
        transposed = unpack(rows, self.design.n, np.uint8).T
        by_columns = has_repeat(pack(transposed))
        lead = by_columns - by_rows
        if not by_columns and not by_rows:
            lead = sum(map(abs, first_dependency(transposed))) - sum(map(abs, v))
        return math.log(2) if lead > 0 else 0.0 if lead == 0 else -math.inf
