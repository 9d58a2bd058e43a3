"""Exact rank over R of packed rows: cheap proofs of dependence first, then lifting. Other kernels may call these."""

import numpy as np

from ..kernels import Array
from ..kernels.bits import pack, unpack, words_for
from ..kernels.jit import kernel
from ..kernels.patterns import keep_distinct, least_rows
from ..kernels.rows import draw_rows
from ..kernels.sampler import RowSampler
from ..kernels.streams import new_stream, rewind
from .binary import F2
from .choice import goes_side_by_side, is_peeled_over_R
from .field import UNDECIDED, Field
from .integers import flint_matrix, short_kernel_vector
from .lifting import descend
from .peeling import sparse_trials
from .side_by_side import prove_stack, prove_trials

SPARE_ROWS = 4
LARGEST_BATCH = 1024  # rows beyond n
SMALL = 128  # with at most this many columns FLINT takes milliseconds, which is not worth compiling a kernel for


@kernel
def real_rows_needed(rows: Array, n: int) -> int:
    """Return the least N at which the first N rows have rank n over R, 0 if there is none, or UNDECIDED."""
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
def real_stack(stack: Array, n: int) -> Array:
    needed = np.empty(len(stack), np.int32)
    for index in range(len(stack)):
        needed[index] = real_rows_needed(stack[index], n)
    return needed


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
    """Fill the UNDECIDED of `needed` as `real_rows_needed` would for the first `max_rows` rows of consecutive trials.

    Rows come in batches, and only the distinct ones are kept, each with its number in the trial.
    """
    n, stream = sampler.n, new_stream(key, first_trial)
    rows, numbers = np.empty((n, words_for(n)), np.uint64), np.empty(n, np.int64)
    for index in range(len(needed)):
        if needed[index] != UNDECIDED:
            continue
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


class RealField(Field):
    relative_cost = 4

    def rank(self, A: Array) -> int:
        n: int = A.shape[1]
        if F2.rank(A) == n:
            return n
        if n > SMALL and A.min() >= 0 and A.max() <= 1:
            return int(self.ranks(pack(A)[None], n)[0])
        return int(flint_matrix(A).rank())

    def ranks(self, stack: Array, n: int) -> Array:
        """The rank modulo 2 is a lower bound, and lifting tells whether the rank is n. FLINT decides the rest."""
        ranks = F2.ranks(stack, n)
        short = np.flatnonzero(ranks < n)
        needed = real_stack(stack[short], n)
        columns = np.bitwise_count(np.bitwise_or.reduce(stack[short], axis=1)).sum(axis=1)  # that are not zero
        most = np.minimum(columns, np.where(needed == 0, n - 1, n))
        ranks[short[needed > 0]] = n
        for index in short[ranks[short] < most]:
            ranks[index] = flint_matrix(unpack(stack[index], n, np.uint8)).rank()
        return ranks

    def kernel_vector(self, A: Array) -> list[int]:
        return short_kernel_vector(A)

    def rows_needed(self, stack: Array, n: int) -> Array:
        needed, is_open = np.full(len(stack), n, np.int32), np.ones(len(stack), bool)
        if goes_side_by_side(n, stack.shape[1]):
            is_open = ~prove_stack(stack, n)
        needed[is_open] = real_stack(stack if is_open.all() else stack[is_open], n)
        if UNDECIDED in needed:
            needed[needed == UNDECIDED] = super().rows_needed(stack[needed == UNDECIDED], n)
        return needed

    def run_trials(self, sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
        if goes_side_by_side(sampler.n, max_rows):
            needed[prove_trials(sampler, key, first_trial, len(needed))] = sampler.n
        elif is_peeled_over_R(sampler):
            holds_over_R = sparse_trials(sampler, key, first_trial, max_rows, needed)
            needed[~holds_over_R] = UNDECIDED
        real_trials(sampler, key, first_trial, max_rows, needed)


R = RealField("R", r"$\mathbb{R}$", characteristic=0)
