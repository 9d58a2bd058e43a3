"""Exact rank over R of packed rows: the cheap proofs of dependence first, then lifting. Other kernels may call these."""

import numpy as np

from ..bits import words_for
from ..jit import Array, inlined, kernel
from ..rows import Law, draw_rows
from ..streams import new_stream, rewind
from .lifting import UNDECIDED, descend
from .patterns import keep_distinct, least_rows

SPARE_ROWS = 4
LARGEST_BATCH = 1024  # rows beyond n


@inlined
def among_distinct(rows: Array, numbers: Array, n: int) -> int:
    least = least_rows(rows, n)
    needed = descend(rows, n, least) if least else 0
    return int(numbers[needed - 1]) if needed > 0 else needed


@kernel
def real_rows_needed(rows: Array, n: int) -> int:
    """The least N at which the first N rows have rank n over R, 0 if there is none, or UNDECIDED."""
    rows, numbers = rows.copy(), np.arange(1, len(rows) + 1)
    return among_distinct(rows[: keep_distinct(rows, numbers)], numbers, n)


@kernel
def is_deficient(rows: Array, n: int) -> bool:
    """Whether the rank over R is below n. Where lifting gives up, it raises an error: `rows_needed` never does."""
    if least_rows(rows, n) == 0:
        return True
    # Among many more rows than columns, repeats seldom matter, and are dear to find.
    if len(rows) < 4 * n:
        rows = rows.copy()
        rows = rows[: keep_distinct(rows, np.empty(len(rows), np.int64))]
    needed = descend(rows, n, len(rows)) if len(rows) >= n else 0
    if needed == UNDECIDED:
        raise OverflowError("the nullity mod 2 is too large for lifting")
    return needed == 0


@kernel
def real_trials(law: Law, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
    """Fill `needed` as `real_rows_needed` would for the first `max_rows` rows of consecutive trials.

    Rows come in batches, and only the distinct ones are kept, each with its number in the trial.
    """
    n, words, stream = law.n, words_for(law.n), new_stream(key, first_trial)
    rows, numbers = np.empty((2 * n + 16, words), np.uint64), np.empty(2 * n + 16, np.int64)
    for index in range(len(needed)):
        rewind(stream, first_trial + index)
        answer = drawn = kept = 0
        while answer == 0 and drawn < max_rows:
            batch = min((drawn // 2 if drawn else n) + SPARE_ROWS, n + LARGEST_BATCH, max_rows - drawn)
            if kept + batch > len(rows):
                old_rows, old_numbers = rows, numbers
                rows, numbers = np.empty((2 * (kept + batch), words), np.uint64), np.empty(2 * (kept + batch), np.int64)
                for row in range(kept):
                    numbers[row] = old_numbers[row]
                    for word in range(words):
                        rows[row, word] = old_rows[row, word]
            draw_rows(law, stream, rows[kept : kept + batch])
            for row in range(batch):
                numbers[kept + row] = drawn + row + 1
            drawn, before, kept = drawn + batch, kept, keep_distinct(rows[: kept + batch], numbers)
            if kept > before:
                answer = among_distinct(rows[:kept], numbers, n)
        needed[index] = answer
