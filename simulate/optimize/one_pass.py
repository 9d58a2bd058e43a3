"""The sums that averages need, at several N, from one pass over a trial's rows. Memory does not grow with N.

Every sum has the bits that it would have if all rows were held at once.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from ..designs.design import Design
from ..kernels import Array
from ..kernels.bits import ONE, no_refcount, trailing_zeros
from ..kernels.jit import kernel
from ..kernels.rows import next_rows
from ..kernels.streams import new_stream
from . import draws
from .averages import Sums, first_half, pairwise_sum
from .objectives import SetFunction, Weighted
from .sets import from_packed

BATCH_WORDS = 2**14  # so that a batch of rows stays in the cache
LEAST_BATCH = 128  # NumPy does not halve a sum of so few terms


def sums_at(
    Ns: Sequence[int], f: SetFunction, design: Design, noise: float, seed: int, trial: int, with_sizes: bool
) -> Iterator[Sums]:
    """Yield the sums of the first N samples for each N. `Ns` must be ascending."""
    sampler, stream = design.sampler, new_stream(design.key(seed), trial)
    if sampler is None:
        raise TypeError("only a sampler gives rows piece by piece")
    noises, batch = draws.noise_stream(seed, trial), max(LEAST_BATCH, BATCH_WORDS // -(-design.n // 64))
    (of_elements, counts, of_sizes), drawn = np.zeros((3, design.n)), 0
    totals, recent = {N: _Total(N, batch) for N in Ns}, np.empty(0)
    for N in Ns:
        while drawn < N:
            rows = next_rows(sampler, stream, min(batch, N - drawn))
            if isinstance(f, Weighted):
                b = f.apply_concave(weights_of_rows(rows, f.w))
            else:
                b = f(from_packed(rows, design.n))
            if noise:
                b = b + noise * draws.next_noise(noises, len(b))
            add_to_elements(rows, b, of_elements, counts)
            if with_sizes:
                add_to_elements(rows, weights_of_rows(rows, np.ones(design.n)), of_sizes, np.zeros(design.n))
            drawn, recent = drawn + len(b), np.concatenate([recent[-batch:], b])
            for total in totals.values():
                total.take(recent, drawn)
        yield Sums(of_elements.copy(), counts.copy(), totals.pop(N).value, N, of_sizes.copy())


class _Total:
    """Repeats the pairwise sum of N values, which halves its range again and again. Each piece is added once drawn."""

    def __init__(self, N: int, longest: int) -> None:
        self._halving = _halving(range(N), longest)
        self._piece, self.value = next(self._halving), np.nan

    def take(self, recent: Array, drawn: int) -> None:
        first = drawn - len(recent)
        try:
            while self._piece.stop <= drawn:
                values = recent[self._piece.start - first : self._piece.stop - first]
                self._piece = self._halving.send(pairwise_sum(values))
        except StopIteration as end:
            self.value = end.value


def _halving(places: range, longest: int) -> Generator[range, float, float]:
    """It yields each piece in turn, is sent that piece's sum, and returns the total."""
    if len(places) <= longest:
        return (yield places)
    half = first_half(len(places))
    return (yield from _halving(places[:half], longest)) + (yield from _halving(places[half:], longest))


@kernel
def weights_of_rows(rows: Array, w: Array) -> Array:
    """Return Aw, for packed rows."""
    sums = np.empty(len(rows))
    for row in range(len(rows)):
        total = 0.0
        for word in range(rows.shape[1]):
            left = rows[row, word]
            while left:
                total += w[np.uint64(64 * word + trailing_zeros(left))]
                left &= left - ONE
        sums[row] = total
    return sums


@no_refcount
@kernel
def add_to_elements(rows: Array, b: Array, sums: Array, counts: Array) -> None:
    for row in range(len(rows)):
        value = b[row]
        for word in range(rows.shape[1]):
            left = rows[row, word]
            while left:
                element = np.uint64(64 * word + trailing_zeros(left))
                sums[element] += value
                counts[element] += 1
                left &= left - ONE
