"""The designs. A trial is an endless stream of rows, a pure function of (seed, design, n, p or k, trial)."""

import math
import numbers
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from .. import limits
from ..engine.experiment import Labels, digest
from ..errors import EmptyDesignError, InputError, unknown
from ..kernels.bits import ALL_ONES, pack, unpack
from ..kernels.jit import Array
from ..kernels.rows import AT_MOST_K, BERNOULLI, FIXED_SIZE, RowSampler, first_rows
from ..kernels.streams import generator, stream_key
from ..plugins import Plugin, is_plugin, load_plugin
from .switch_chain import regular_rows

ROW_DESIGNS = {"bernoulli": BERNOULLI, "fixed_size": FIXED_SIZE, "at_most_k": AT_MOST_K}
SQUARE_DESIGNS = ("regular_graph", "regular_digraph")

# An entry needs more digits of p than these with probability 2^-1152. Every float has fewer.
DIGITS_OF_P = 1152


@dataclass(frozen=True)
class Design:
    """Made by `make_design`, which keeps of p and k only what the design takes. A plug-in takes both."""

    family: str | Plugin
    n: int
    p: Fraction | None
    k: int | None

    @property
    def name(self) -> str:
        return self.family if isinstance(self.family, str) else self.family.name

    @property
    def is_square(self) -> bool:
        return self.family in SQUARE_DESIGNS

    @property
    def has_law(self) -> bool:
        """Whether kernels can draw the rows themselves, from `law`."""
        return self.family in ROW_DESIGNS

    @cached_property
    def density(self) -> Fraction:
        """The probability that an entry is 1."""
        if self.k is None or self.p is not None:
            return Fraction(self.p or 0)
        if self.family == "at_most_k":
            counts = binomials(self.n, self.k)
            return Fraction(sum(size * count for size, count in enumerate(counts)), self.n * sum(counts))
        return Fraction(self.k, self.n)

    @property
    def labels(self) -> Labels:
        return {"design": self.name, "n": self.n, "p": float(self.density), "k": self.k}

    @property
    def description(self) -> str:
        """For a message, such as "bernoulli n=8 p=0.5"."""
        return f"{self.name} n={self.n} " + (f"p={float(self.density):g}" if self.k is None else f"k={self.k}")

    @cached_property
    def sampler(self) -> RowSampler:
        digits = f"{math.ceil(Fraction(self.p or 0) * 2**DIGITS_OF_P) - (self.p == 1):0{DIGITS_OF_P}b}".rstrip("0")
        masks = (np.frombuffer(digits.encode(), np.uint8) == ord("1")) * ALL_ONES
        return RowSampler(ROW_DESIGNS[self.name], self.n, self.k or 0, masks)

    def key(self, seed: int, purpose: str = "rows") -> Array:
        """The key of the rows' streams, or of streams kept apart from them for another purpose."""
        family = self.family if isinstance(self.family, str) else digest(self.family)
        return stream_key(purpose, seed, family, self.n, self.p, self.k)

    def check_rows(self, N: int, *, dense: bool = False) -> None:
        """Refuse a matrix that the design cannot give, or that is too large to hold."""
        if self.is_square and self.n != N:
            raise InputError(f"{self.name} is square, so N must be n = {self.n}, not {N}")
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES if dense else limits.PACKED_ENTRIES)

    def draw(self, seed: int, trial: int, N: int) -> Array:
        """The first N rows of a trial, packed."""
        if isinstance(self.family, Plugin):
            return self._plugin_rows(self.family, seed, trial, N)
        if self.is_square:
            return regular_rows(self.key(seed), trial, self.n, self.k or 0, self.family == "regular_graph")[:N]
        return first_rows(self.sampler, self.key(seed), trial, N)

    def _plugin_rows(self, plugin: Plugin, seed: int, trial: int, N: int) -> Array:
        # Batches have one size whatever N is, so that a shorter matrix is the start of a longer one.
        count = min(self.n + 16, 1024)
        rng, batches = generator(self.key(seed), trial), []
        with plugin.blamed(trial):
            for _ in range(-(-N // count)):
                rows = np.asarray(plugin.function(rng, count, self.n, float(self.density), self.k))
                if rows.shape != (count, self.n):
                    raise ValueError(f"it returned the shape {rows.shape}, not (count, n) = {count, self.n}")
                if not ((rows == 0) | (rows == 1)).all():
                    raise ValueError("it returned entries other than 0 and 1")
                batches.append(pack(rows))
        return np.concatenate(batches)[:N]


def binomials(n: int, k: int) -> list[int]:
    """C(n, 0), …, C(n, k)."""
    counts = [1]
    for size in range(k):
        counts.append(counts[-1] * (n - size) // (size + 1))
    return counts


def simplest(number: float | Fraction) -> Fraction:
    """One fraction for all that round to the same float, so that 1/3 and 0.3333333333333333 are one value."""
    simple = Fraction(float(number)).limit_denominator(10**6)
    return simple if float(simple) == float(number) else Fraction(repr(float(number)))


def make_design(name: str, n: int, p: float | Fraction | None = None, k: int | None = None) -> Design:
    """Give one of p and k, and the other follows. Given both, `bernoulli` takes p and the others take k."""
    if name not in ROW_DESIGNS and name not in SQUARE_DESIGNS and not is_plugin(name):
        raise unknown("design", name, [*ROW_DESIGNS, *SQUARE_DESIGNS])
    if p is not None and not 0 <= p <= 1:
        raise InputError(f"p must be between 0 and 1, not {float(p)}")
    if k is not None and k > n and (name != "bernoulli" or p is None):
        raise EmptyDesignError(f"k = {k} is larger than n = {n}")
    p = simplest(p if p is not None else Fraction(1, 2) if k is None else Fraction(k, n))
    k = max(1, math.floor(p * n + Fraction(1, 2))) if k is None else k
    if name == "regular_graph" and (k == n or n * k % 2):
        raise EmptyDesignError(f"no simple graph on {n} vertices is {k}-regular: k must be below n, and n·k even")
    if is_plugin(name):
        return Design(load_plugin(name), n, p, k)
    return Design(name, n, p, None) if name == "bernoulli" else Design(name, n, None, k)


def sample(
    design: str, n: int, N: int, *, p: float | None = None, k: int | None = None, seed: int = 0, trial: int = 0
) -> Array:
    """The N × n matrix that every study sees in this trial, as float64 zeros and ones.

    >>> sample("fixed_size", n=8, N=3, k=2).sum(axis=1)
    array([2., 2., 2.])
    """
    n, N = _whole("n", n, 1, limits.COLUMNS), _whole("N", N, 1, limits.ROWS)
    if not isinstance(p, numbers.Real | None):
        raise InputError(f"p must be a number, not {p!r}")
    chosen = make_design(str(design), n, p, None if k is None else _whole("k", k, 1, limits.COLUMNS))
    chosen.check_rows(N, dense=True)
    return unpack(chosen.draw(_whole("seed", seed, 0, 2**63 - 1), _whole("trial", trial, 0, limits.TRIALS), N), n)


def _whole(name: str, value: Any, least: int, most: int) -> int:
    is_number = isinstance(value, numbers.Real)
    if not (is_number and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)
