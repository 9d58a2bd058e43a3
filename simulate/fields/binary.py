"""The field F2."""

import numpy as np

from ..kernels import Array
from ..kernels.bits import pack, unpack
from ..kernels.sampler import RowSampler
from .binary_rows import binary_stack, binary_trials, kernel_basis
from .choice import is_peeled_over_F2
from .field import Field
from .peeling import sparse_ranks, sparse_trials


class BinaryField(Field):
    relative_cost = 1

    def rank(self, A: Array) -> int:
        n: int = A.shape[1]
        return n - len(kernel_basis(pack(A & 1), n))

    def kernel_vector(self, A: Array) -> list[int]:
        basis = kernel_basis(pack(A & 1), A.shape[1])
        lightest = np.bitwise_count(basis).sum(axis=1).argmin()
        return [int(entry) for entry in unpack(basis[[lightest]], A.shape[1], np.uint8)[0]]

    def ranks(self, stack: Array, n: int) -> Array:
        ranks: Array = binary_stack(stack, n)[0]
        return ranks

    def rows_needed(self, stack: Array, n: int) -> Array:
        needed: Array = binary_stack(stack, n)[1]
        return needed

    def run_trials(self, sampler: RowSampler, key: Array, first_trial: int, max_rows: int, needed: Array) -> None:
        (sparse_trials if self.peels(sampler) else binary_trials)(sampler, key, first_trial, max_rows, needed)

    def peels(self, sampler: RowSampler | None) -> bool:
        return sampler is not None and is_peeled_over_F2(sampler)

    def peeled_ranks(self, sampler: RowSampler, key: Array, trials: Array, N: int) -> Array:
        return sparse_ranks(sampler, key, trials, N)


F2 = BinaryField("F2", r"$\mathbb{F}_2$", characteristic=2, size=2)
