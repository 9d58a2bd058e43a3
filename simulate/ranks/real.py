"""Exact rank over R of packed rows. Other kernels may call these."""

import numpy as np

from ..bits import entry
from ..jit import Array, kernel
from .binary import binary_rows_needed


@kernel
def modular_rows_needed(rows: Array, n: int, prime: int) -> int:
    basis, row, rank = np.zeros((n, n), np.int64), np.empty(n, np.int64), 0
    for index in range(len(rows)):
        for j in range(n):
            row[j] = entry(rows, index, j)
        for i in range(n):
            if row[i] and basis[i, i] == 0:
                for j in range(n):
                    basis[i, j] = row[j]
                rank += 1
                break
            if row[i]:
                factor = prime - row[i]
                for j in range(i, n):
                    row[j] = (row[j] * basis[i, i] + factor * basis[i, j]) % prime
        if rank == n:
            return index + 1
    return 0


@kernel
def real_rows_needed(rows: Array, n: int) -> int:
    """The least over primes whose product passes Hadamard's bound."""
    needed, prime, bits = binary_rows_needed(rows, n), 2**30 + 1, 0.0
    while needed != n and bits <= (n + 1) / 2 * np.log2(n + 1) - n + 1:
        prime, divisor = prime + 2, 3
        while divisor * divisor <= prime and prime % divisor:
            divisor += 2
        if prime % divisor:
            needed = modular_rows_needed(rows[:needed] if needed else rows, n, prime) or needed
            bits += 30
    return needed


@kernel
def is_deficient(rows: Array, n: int) -> bool:
    """Whether the rank over R is below n."""
    return binary_rows_needed(rows, n) == 0 and real_rows_needed(rows, n) == 0
