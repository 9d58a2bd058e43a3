"""Exact rank over R of packed rows: cheap proofs of dependence first, then lifting. Other kernels may call these."""

import numpy as np

from ..kernels.bits import words_for
from ..kernels.jit import Array, kernel
from ..kernels.patterns import keep_distinct, least_rows
from ..kernels.rows import RowSampler, draw_rows
from ..kernels.streams import new_stream, rewind
from .lifting import UNDECIDED, descend

SPARE_ROWS = 4
LARGEST_BATCH = 1024  # rows beyond n


@kernel
def real_rows_needed(rows: Array, n: int) -> int:
    """The least N at which the first N rows have rank n over R, 0 if there is none, or UNDECIDED."""
    N = least_rows(rows, n)
    while N:
        distinct = rows[: N + SPARE_ROWS].copy()
        numbers = np.arange(1, len(distinct) + 1)
        distinct = distinct[: keep_distinct(distinct, numbers)]
        least = least_rows(distinct, n)
        needed = descend(distinct, n, least) if least else 0
        if needed:
            return int(numbers[needed - 1]) if needed > 0 else UNDECIDED
        N = 8 * N if len(numbers) < len(rows) else 0
    return 0


@kernel
def is_deficient(rows: Array, n: int) -> bool:
    """Whether the rank over R is below n. Outside kernels use `rows_needed`, which has FLINT to fall back on."""
    needed = real_rows_needed(rows, n)
    if needed == UNDECIDED:
        raise OverflowError("the nullity mod 2 is too large for lifting")
    return needed == 0


@kernel
def enlarged(rows: Array, numbers: Array, kept: int, room: int) -> tuple[Array, Array]:
    more_rows, more_numbers = np.empty((room, rows.shape[1]), np.uint64), np.empty(room, np.int64)
    for row in range(kept):
        more_numbers[row] = numbers[row]
        for word in range(rows.shape[1]):
            more_rows[row, word] = rows[row, word]
    return more_rows, more_numbers


@kernel
def real_trials(sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
    """Fill `needed` as `real_rows_needed` would for the first `max_rows` rows of consecutive trials.

    Rows come in batches, and only the distinct ones are kept, each with its number in the trial.
    """
    n, stream = sampler.n, new_stream(key, first_trial)
    rows, numbers = np.empty((n, words_for(n)), np.uint64), np.empty(n, np.int64)
    for index in range(len(needed)):
        rewind(stream, first_trial + index)
        answer = drawn = kept = 0
        while answer == 0 and drawn < max_rows:
            batch = min((drawn // 2 if drawn else n) + SPARE_ROWS, n + LARGEST_BATCH, max_rows - drawn)
            if kept + batch > len(rows):
                rows, numbers = enlarged(rows, numbers, kept, 2 * (kept + batch))
            draw_rows(sampler, stream, rows[kept : kept + batch])
            for row in range(batch):
                numbers[kept + row] = drawn + row + 1
            drawn, before, kept = drawn + batch, kept, keep_distinct(rows[: kept + batch], numbers)
            least = least_rows(rows[:kept], n) if kept > before else 0
            answer = descend(rows[:kept], n, least) if least else 0
        needed[index] = numbers[answer - 1] if answer > 0 else answer
