"""Rank over F2 of rows that have few ones, in time and memory that are nearly linear in n.

Solve Av = 0 by peeling. A row with one unknown column gives that column in terms of the others. Where no row has just
one, a column is set aside as a symbol. In the end every column is a sum of symbols, and the rows that were not used
are a small dense system in the symbols, which has the same corank as A.

A matrix is a table that lists each row's columns. A short row is filled up with n, a column whose value is 0.
"""

from typing import NamedTuple

import numpy as np

from ..kernels import Array
from ..kernels.bits import bit, no_refcount, words_for
from ..kernels.jit import inlined, kernel
from ..kernels.rows import draw_members
from ..kernels.sampler import RowSampler
from ..kernels.streams import new_stream, rewind
from .binary_rows import SPARE_ROWS, kernel_basis, shrink_kernel

SYMBOL, UNKNOWN = -1, -2  # in place of the row that solves a column
COUNT, XOR = range(2)  # of the unknown columns of a row. Where there is one, their XOR is that one
BATCH = 256  # rows


class Incidence(NamedTuple):
    """Column j is in the rows rows[starts[j]:starts[j + 1]]."""

    starts: Array
    rows: Array


class Peeled(NamedTuple):
    order: Array  # the columns that are not zero, as they became known
    solvers: Array  # for each column, the row that gave it, or SYMBOL
    symbols: int


@kernel
def incidence(table: Array, n: int) -> Incidence:
    starts, rows = np.zeros(n + 3, np.int32), np.empty(table.size, np.int32)
    for column in table.reshape(table.size):
        starts[column + 2] += 1
    for column in range(n + 1):
        starts[column + 2] += starts[column + 1]
    for row in range(len(table)):
        for column in table[row]:
            rows[starts[column + 1]] = row
            starts[column + 1] += 1
    return Incidence(starts, rows)


@kernel
def peel(table: Array, n: int) -> Peeled:
    """A symbol is taken from a row with two unknowns, if there is one, since it then solves the other at once."""
    starts, rows = incidence(table, n)
    unknown = np.zeros((len(table), 2), np.int32)
    waiting, counts = np.empty((3, len(table) + 1), np.int32), np.zeros(3, np.int64)  # rows, by their unknowns
    for row in range(len(table)):
        for column in table[row]:
            if column < n:
                unknown[row, COUNT] += 1
                unknown[row, XOR] ^= column
        _push(waiting, counts, unknown, row)

    order, solvers = np.empty(n, np.int32), np.full(n + 1, UNKNOWN, np.int32)
    known = symbols = candidate = 0
    while True:
        solver = _pop(waiting, counts, unknown, 1)
        pair = _pop(waiting, counts, unknown, 2) if solver < 0 else -1
        if solver >= 0:
            column = unknown[solver, XOR]
        elif pair >= 0:
            column, solver = _busiest_unknown(table[pair], starts, solvers, n), SYMBOL
        else:
            while candidate < n and (solvers[candidate] != UNKNOWN or starts[candidate] == starts[candidate + 1]):
                candidate += 1
            if candidate == n:
                return Peeled(order[:known], solvers, symbols)
            column, solver = candidate, SYMBOL
        order[known], solvers[column] = column, solver
        known, symbols = known + 1, symbols + (solver == SYMBOL)
        for place in range(starts[column], starts[column + 1]):
            unknown[rows[place], COUNT] -= 1
            unknown[rows[place], XOR] ^= column
            _push(waiting, counts, unknown, rows[place])


@no_refcount
@inlined
def _push(waiting: Array, counts: Array, unknown: Array, row: int) -> None:
    """Put a row on the stack for its number of unknowns. To spare a branch, a row with more goes to stack 0."""
    stack = unknown[row, COUNT] if unknown[row, COUNT] <= 2 else 0
    waiting[stack, counts[stack]] = row
    counts[stack] += stack > 0


@no_refcount
@inlined
def _pop(waiting: Array, counts: Array, unknown: Array, wanted: int) -> int:
    """Return a row that still has this many unknowns, or −1."""
    while counts[wanted]:
        counts[wanted] -= 1
        row: int = waiting[wanted, counts[wanted]]
        if unknown[row, COUNT] == wanted:
            return row
    return -1


@no_refcount
@inlined
def _busiest_unknown(columns: Array, starts: Array, solvers: Array, n: int) -> int:
    best, most = 0, 0
    for column in columns:
        if column < n and solvers[column] == UNKNOWN and starts[column + 1] - starts[column] > most:
            best, most = column, starts[column + 1] - starts[column]
    return best


@no_refcount
@inlined
def _add_columns(target: Array, place: int, sums: Array, columns: Array, skipped: int) -> None:
    for column in columns:
        if column != skipped:
            for word in range(sums.shape[1]):
                target[place, word] ^= sums[column, word]


@kernel
def in_symbols(table: Array, n: int, peeled: Peeled) -> Array:
    """Return each column as a sum of symbols, packed."""
    sums, symbol = np.zeros((n + 1, words_for(peeled.symbols)), np.uint64), 0
    for column in peeled.order:
        if peeled.solvers[column] == SYMBOL:
            sums[column, symbol >> 6] = bit(symbol)
            symbol += 1
        else:
            _add_columns(sums, column, sums, table[peeled.solvers[column]], column)
    return sums


@kernel
def dense_rows(table: Array, chosen: Array, sums: Array) -> Array:
    rows = np.zeros((len(chosen), sums.shape[1]), np.uint64)
    for place in range(len(chosen)):
        _add_columns(rows, place, sums, table[chosen[place]], -1)
    return rows


@kernel
def sparse_kernel(table: Array, n: int) -> tuple[Array, Array, int]:
    """Return the columns as sums of symbols, a basis of the kernel in the symbols, and the rank."""
    peeled, is_unused = peel(table, n), np.ones(len(table), np.bool_)
    for column in peeled.order:
        if peeled.solvers[column] >= 0:
            is_unused[peeled.solvers[column]] = False
    sums = in_symbols(table, n, peeled)
    unused, first = np.nonzero(is_unused)[0], peeled.symbols + SPARE_ROWS
    if peeled.symbols == 0:
        return sums, np.zeros((0, 0), np.uint64), len(peeled.order)
    basis = kernel_basis(dense_rows(table, unused[:first], sums), peeled.symbols)
    nullity = len(basis)
    for start in range(first, len(unused), BATCH):
        if nullity:
            nullity, _ = shrink_kernel(basis, nullity, dense_rows(table, unused[start : start + BATCH], sums))
    return sums, basis[:nullity], len(peeled.order) - nullity


@kernel
def remove_leaves(table: Array, n: int) -> int:
    """A row that alone holds some column adds 1 to the rank. Empty such rows until none is left, and count them."""
    starts, rows = incidence(table, n)
    degrees, leaves = np.empty(n, np.int32), np.empty(n, np.int32)
    count = removed = 0
    for column in range(n):
        degrees[column] = starts[column + 1] - starts[column]
        if degrees[column] == 1:
            leaves[count], count = column, count + 1
    is_removed = np.zeros(len(table), np.bool_)
    while count:
        count -= 1
        for row in rows[starts[leaves[count]] : starts[leaves[count] + 1]]:
            if not is_removed[row]:
                is_removed[row], removed = True, removed + 1
                for place in range(table.shape[1]):
                    column, table[row, place] = table[row, place], n
                    if column < n:
                        degrees[column] -= 1
                        if degrees[column] == 1:
                            leaves[count], count = column, count + 1
    return removed


@kernel
def sparse_ranks(sampler: RowSampler, key: Array, trials: Array, N: int) -> Array:
    ranks, table = np.empty(len(trials), np.int32), np.empty((N, sampler.k), np.int32)
    for index in range(len(trials)):
        stream = new_stream(key, trials[index])
        for row in range(N):
            draw_members(sampler, stream, table, row)
        ranks[index] = remove_leaves(table, sampler.n)
        ranks[index] += sparse_kernel(table, sampler.n)[2]
    return ranks


@kernel
def until_covered(sampler: RowSampler, stream: Array, max_rows: int) -> Array:
    """Draw rows until there are at least n and no column is zero. Return none if that takes over `max_rows`."""
    n = sampler.n
    room = int(n + n * (np.log(n) + 2) / sampler.k)  # n·(log n + c)/k rows are enough with probability exp(−exp(−c))
    table = np.empty((room, sampler.k), np.int32)
    is_seen = np.zeros(n + 1, np.bool_)
    is_seen[n], unseen = True, n
    for row in range(max_rows):
        if row == len(table):
            table = np.concatenate((table, table))
        draw_members(sampler, stream, table, row)
        for place in range(sampler.k):
            unseen -= not is_seen[table[row, place]]
            is_seen[table[row, place]] = True
        if unseen == 0 and row + 1 >= n:
            return table[: row + 1]
    return table[:0]


@kernel
def sparse_trials(sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> Array:
    """Fill `needed` as `binary_trials` does. Return whether that is also the least that any field could need."""
    stream, is_least = new_stream(key, first_trial), np.ones(len(needed), np.bool_)
    batch = np.empty((BATCH, sampler.k), np.int32)
    for index in range(len(needed)):
        rewind(stream, first_trial + index)
        table = until_covered(sampler, stream, max_rows)
        needed[index] = drawn = len(table)
        if drawn == 0:
            continue
        sums, basis, _ = sparse_kernel(table, sampler.n)
        nullity = len(basis)
        is_least[index] = nullity == 0
        while nullity and drawn < max_rows:
            count = min(BATCH, max_rows - drawn)
            for row in range(count):
                draw_members(sampler, stream, batch, row)
            nullity, read = shrink_kernel(basis, nullity, dense_rows(batch, np.arange(count), sums))
            drawn += read
        needed[index] = 0 if nullity else drawn
    return is_least
