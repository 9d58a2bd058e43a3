"""The importance sampler of one cell.

A deficient A has exactly one witness: the integer vector v, without common factor and up to sign, that writes the
first dependent column in terms of those before it. So

    P(failure) = Σ_v P(v·x = 0)^N · P(the columns before the last entry of v are independent | Av = 0).

A trial draws v with a known probability, then A given Av = 0, and tests that independence exactly
(Karp and Luby's union estimator).
Each witness belongs to one stratum: short, long, or past the reach, where plain draws cover it.

Where rows sum to k, a column of ones stands for column 0. That keeps the real rank, and turns Av = c·1 into Av = 0.

Over R near N = n, a dependency among a few rows has an enormous witness. So the probability of too few distinct
non-zero rows is added exactly, and trials count only the other matrices. A square matrix is counted from its simpler
side: by v, or by the witness u of its transpose. With independent entries it has the law of its transpose, so the
right side counts twice, and neither the left side nor the exact part is needed.
"""

import math

import numpy as np

from ..designs.row_law import PlantableRows
from ..fields.field import Field
from ..kernels import Array
from ..kernels.streams import uniform
from .events import has_constant_sum
from .long_witnesses import Gaussian, draw_long, log_drawn, long_vectors
from .meet_in_the_middle import plant_left, plant_right
from .planting import leading_columns, planted_rows, too_few_rows, transposed, witness
from .repeats import log_expected_waste, log_too_few_rows
from .short_witnesses import draw_short, is_short, short_vectors

LEAST_SHARE = 1 / 256  # of the trials, for a stratum that seems not to matter
LONG_EFFORT = 4  # long vectors get this many times their share of the mass, since their weights vary
MOST_LONG_SHARE = 0.8  # of the trials
NEAR_SQUARE = 4  # up to this many rows beyond n, repeated rows can be a part of the failure that matters
LOG_LEAST_WASTE = math.log(1e-12)  # and they do not if n rows waste fewer than this on average
LOG_RARE = 4  # n + (log n + 4)/min(p, 1 − p) rows lack full rank with probability about e^(−4)
LOG_ZERO = -math.inf


class Mixture:
    """Draws the weighted trials of a cell whose failure is neither certain nor impossible."""

    def __init__(self, design: PlantableRows, field: Field, N: int) -> None:
        self.design, self.field, self.n, self.N = design, field, design.n, N
        self.constant = has_constant_sum(design, field)
        self.real = field.characteristic == 0
        self.square = self.real and N == design.n > 1
        self.mirrored = self.square and design.has_independent_entries
        self.two_sided = self.square and not self.mirrored
        self.spare_rows = math.ceil(math.ceil(math.log(self.n) + LOG_RARE) / min(design.density, 1 - design.density))

        self.short = short_vectors(design, field, N)
        self.log_exact_part = log_too_few_rows(design, N) if self._rows_matter() else LOG_ZERO
        log_sides = math.log(2) if self.mirrored else 0.0
        self.log_guess = float(np.logaddexp(self.short.log_mass + log_sides, self.log_exact_part))
        self.log_unreached, self.long_share, self.plain_share = LOG_ZERO, 0.0, 0.0
        if self.real and self.n > 1:  # otherwise every witness is short
            self._add_long_vectors()

    def _rows_matter(self) -> bool:
        """If n rows waste x on average, too few rows make at most about x^((N − n)/2)/(N − n + 1)! of the failure."""
        if not self.real or self.n == 1 or self.mirrored or self.short.log_mass > 1:
            return False
        return self.square or (self.N - self.n <= NEAR_SQUARE and log_expected_waste(self.design) > LOG_LEAST_WASTE)

    def _add_long_vectors(self) -> None:
        self.long = long_vectors(self.design, self.N, self.log_guess)
        self.log_unreached, self.plain_share = self.long.log_unreached, LEAST_SHARE
        if self.long.reach:
            log_effort = self.long.log_effort + math.log(LONG_EFFORT)
            share = math.exp(log_effort - np.logaddexp(log_effort, self.log_guess))
            self.long_share = min(max(share, LEAST_SHARE), MOST_LONG_SHARE)
            self.pattern = self.design.pattern_probabilities(self.n)
        self.log_guess = float(np.logaddexp.reduce([self.log_guess, self.long.log_mass, self.log_unreached]))

    def log_weight(self, stream: Array) -> float:
        """Run one trial. The exponential of its result has the mean P(failure) less the exact part."""
        choice, v = uniform(stream), np.zeros(self.n, np.int64)
        if choice < self.plain_share:
            return self._plain(stream, v) - math.log(self.plain_share)
        if choice >= self.plain_share + self.long_share:
            return self._short(stream, v) - math.log1p(-self.plain_share - self.long_share)
        side = self._left if self.two_sided and uniform(stream) < 0.5 else self._right
        return side(stream, v) - math.log(self.long_share / (1 + self.two_sided))

    def _short(self, stream: Array, v: Array) -> float:
        row_sum = self.design.row_sum if self.real else None
        draw_short(stream, self.short.types, self.short.cumulative, row_sum or 0, v)
        if self.square or self.log_exact_part > LOG_ZERO:  # all N rows are needed
            return self.short.log_mass + self._log_count(self._rows(stream, v, self.N), v.tolist())
        before = _before_last(v.tolist())
        return self.short.log_mass if before == 0 or self._deficient_rows(stream, v, before) is None else LOG_ZERO

    def _right(self, stream: Array, v: Array) -> float:
        length = self._draw_long(self.long.right, stream, v)
        if length is None or is_short(v.tolist(), self.constant):
            return LOG_ZERO
        rows = np.empty((self.N, 1), np.uint64)
        log_weight = plant_right(self.design.sampler, stream, v, length, self.constant, rows)
        if log_weight == LOG_ZERO:
            return LOG_ZERO
        return log_weight + self._log_count(rows, v.tolist()) - log_drawn(self.long.right, v) - math.log(2)  # ±v

    def _left(self, stream: Array, u: Array) -> float:
        length = self._draw_long(self.long.left, stream, u)
        if length is None:
            return LOG_ZERO
        columns = np.empty((self.n, 1), np.uint64)
        log_weight = plant_left(self.pattern, stream, u, length, columns)
        if log_weight == LOG_ZERO or not self._independent(columns, _before_last(u.tolist())):
            return LOG_ZERO
        rows = transposed(columns) | np.uint64(self.constant)
        if self._in_exact_part(rows):
            return LOG_ZERO
        v = witness(rows, self.n)
        if is_short(v, self.constant) or self.long.right.length(v) <= length:
            return LOG_ZERO
        return log_weight - log_drawn(self.long.left, u) - math.log(2)

    def _plain(self, stream: Array, zero: Array) -> float:
        rows = self._deficient_rows(stream, zero, self.n)
        if rows is None or self._in_exact_part(rows):
            return LOG_ZERO
        v = witness(rows, self.n)
        if is_short(v, self.constant) or self.long.right.length(v) <= self.long.reach:
            return LOG_ZERO
        if self.two_sided:
            return 0.0 if self._left_length(rows) > self.long.reach else LOG_ZERO
        return self._log_count(rows, v)

    def _log_count(self, rows: Array, v: list[int]) -> float:
        """Return the log of how often a matrix with Av = 0 counts for v. Mirrored, it and its transpose share 2."""
        if not self._independent(rows, _before_last(v)) or self._in_exact_part(rows):
            return LOG_ZERO
        if self.two_sided and not is_short(v, self.constant) and self._left_length(rows) < self.long.right.length(v):
            return LOG_ZERO
        if not self.mirrored:
            return 0.0
        by_rows, by_columns = too_few_rows(rows, self.n), too_few_rows(transposed(rows), self.n)
        # The simpler side counts twice, and the other not at all. Too few distinct vectors make a side the simpler.
        lead = by_columns - by_rows if by_rows or by_columns else self._left_length(rows) - self.long.left.length(v)
        if lead == 0:
            return 0.0
        return math.log(2) if lead > 0 else LOG_ZERO

    def _draw_long(self, gaussian: Gaussian, stream: Array, v: Array) -> float | None:
        """Fill v and give its length, or None if it is no witness within the reach."""
        draw_long(gaussian, stream, v)
        length = gaussian.length(v.tolist())
        return length if length <= self.long.reach and math.gcd(*v.tolist()) == 1 else None

    def _deficient_rows(self, stream: Array, v: Array, columns: int) -> Array | None:
        """Return N rows with Av = 0, or None as soon as the first `columns` columns prove independent."""
        rows = self._rows(stream, v, min(self.N, columns + self.spare_rows))
        while not self._independent(rows, columns):
            if len(rows) == self.N:
                return rows
            rows = np.concatenate([rows, self._rows(stream, v, min(self.N - len(rows), len(rows)))])
        return None

    def _rows(self, stream: Array, v: Array, count: int) -> Array:
        return planted_rows(self.design.sampler, stream, v, self.real, self.constant, count)

    def _independent(self, rows: Array, columns: int) -> bool:
        return columns == 0 or bool(self.field.rows_needed(leading_columns(rows, columns)[None], columns)[0])

    def _in_exact_part(self, rows: Array) -> bool:
        return self.log_exact_part > LOG_ZERO and too_few_rows(rows, self.n)

    def _left_length(self, rows: Array) -> float:
        return self.long.left.length(witness(transposed(rows), self.n))


def _before_last(v: list[int]) -> int:
    """Return the number of entries before the last one that is not zero."""
    return next(column for column in range(len(v) - 1, -1, -1) if v[column])
