"""What a design is. A trial is a pure function of (seed, design, its parameters, trial number)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from .. import limits
from ..engine.experiment import Labels, name_of
from ..errors import FieldError, InputError
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import stream_key
from ..kernels.sampler import RowSampler
from ..theory.probability import NEVER, Probability, euler_bound, euler_product
from ..theory.uniform import rows_needed_mean
from .density import as_drawn
from .entry_kind import SETS, EntryKind

Move = Callable[[Any, Array, float, int, "np.random.Generator"], Array]  # of the design, a stack, a size, seed and rng


@dataclass(frozen=True)
class Parameter:
    """A key that a design brings with it. A `law` is a formula in j, whose values for j = 0, …, n are weights."""

    kind: Literal["whole", "real", "flag", "law"]
    meaning: str
    default: int | Fraction | None
    least: float = -math.inf
    most: float = math.inf


@dataclass(frozen=True)
class Design:
    """A subclass has `p`, `k`, both or neither as fields, and then one field for each of its `own_keys`.

    A trial is an endless stream of rows, unless the design is square or has the field `N` too.
    A design of zeros and ones defines one of `sampler`, `draw` and `stack`, which give packed rows. Any other declares
    its `entry_kind`, and defines `matrix` or `matrices`. All else is optional: what a design does not know is None.
    """

    name: ClassVar[str]
    label: ClassVar[str]  # in figures
    version: ClassVar[int] = 1  # raise it when the same parameters come to give other matrices
    own_keys: ClassVar[dict[str, Parameter]] = {}
    is_square: ClassVar[bool] = False  # whether N must be n
    is_symmetric: ClassVar[bool] = False
    has_independent_entries: ClassVar[bool] = False
    entry_kind: ClassVar[EntryKind] = EntryKind.BINARY
    is_user_code: ClassVar[bool] = False
    moves: ClassVar[tuple[Move, ...]] = ()  # as in `moves.py`. Splitting takes them in turn

    n: int

    def __init_subclass__(cls, is_base: bool = False) -> None:
        """Each way to draw falls back on another, so a design that defines none would call them in a circle."""
        if {"draw", "stack"} & set(vars(cls)) and cls.sampler is not Design.sampler:
            raise TypeError(f"{cls.__name__} has a sampler, so its own way to draw would not be used")
        ways = ("sampler", "draw", "stack") if cls.entry_kind is EntryKind.BINARY else ("matrix", "matrices")
        overridden = [getattr(cls, way) for way in ways if getattr(cls, way) is not getattr(Design, way)]
        if not is_base and all(getattr(method, "__isabstractmethod__", False) for method in overridden):
            raise TypeError(f"{cls.__name__} has no way to draw: define {' or '.join(ways)}, or another entry_kind")

    @property
    def density(self) -> Fraction | None:
        """The probability that an entry is 1."""
        return None

    @property
    def sampler(self) -> RowSampler | None:
        """The law of the rows in a form that kernels draw from, which is many times faster than calling `draw`."""
        return None

    def draw(self, seed: int, trial: int, N: int) -> Array:
        """Return the first N rows of a trial, packed into bits."""
        from ..kernels.rows import first_rows

        if self.sampler is not None:
            return first_rows(self.sampler, self.key(seed), trial, N)
        if self.entry_kind is not EntryKind.BINARY:
            return packed_sets(self.matrix(seed, trial, N))
        rows: Array = self.stack(seed, np.array([trial]), N)[0]
        return rows

    def stack(self, seed: int, trials: Array, N: int) -> Array:
        """Return the first N rows of each of these trials, packed into bits."""
        from ..kernels.rows import stack_of_trials

        if self.sampler is not None:
            return stack_of_trials(self.sampler, self.key(seed), trials, N)
        return np.stack([self.draw(seed, trial, N) for trial in trials.tolist()])

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        """Return the entries of the first N rows of a trial."""
        A: Array = self.matrices(seed, np.array([trial]), N)[0]
        return A

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        """Return the entries of the first N rows of each of these trials, as an array trials × N × n."""
        from ..kernels.bits import unpack

        if self.entry_kind is EntryKind.BINARY:
            return unpack(self.stack(seed, trials, N), self.n, np.uint8)
        return np.stack([self.matrix(seed, trial, N) for trial in trials.tolist()])

    def supports(self, seed: int, trials: Array, N: int) -> Array:
        """Return where those entries are not zero, as packed bits."""
        from ..kernels.bits import pack

        is_binary = self.entry_kind is EntryKind.BINARY
        return self.stack(seed, trials, N) if is_binary else pack(self.matrices(seed, trials, N))

    def with_huge_entries(
        self, matrices: Array, depth: float, rng: "np.random.Generator"
    ) -> tuple[Array, Array] | None:
        """Where entries have heavy tails, give each matrix one entry that is up to about exp(−depth) unlikely.

        Return them with weights, such that the weighted share in any event is on average at most its probability.
        """
        return None

    def ranks_of(self, matrices: Array, field: Field) -> Array:
        """Return the exact rank of each of these matrices, which have the design's kind of entry."""
        from ..kernels.bits import pack

        if self.entry_kind is EntryKind.BINARY:
            return packed_ranks(pack(matrices), self.n, field)
        return np.array([field.rank(A if self.n <= len(A) else A.T) for A in matrices])

    def have_full_rank(self, matrices: Array, field: Field) -> Array:
        """Tell for each of these matrices whether it has rank n."""
        from ..kernels.bits import pack

        if self.entry_kind is EntryKind.BINARY:
            return field.rows_needed(pack(matrices), self.n) > 0
        return np.equal(self.ranks_of(matrices, field), self.n)

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        """Return the rank of the first N rows of each trial. Zeros and ones are never unpacked for it."""
        if EntryKind.BINARY not in self.entry_kind:
            return self.ranks_of(self.matrices(seed, trials, N), field)
        if self.sampler is not None and field.peels(self.sampler):
            return field.peeled_ranks(self.sampler, self.key(seed), trials, N)
        return packed_ranks(self.stack(seed, trials, N), self.n, field)

    def rows_needed(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        """Return for each trial the least number of its first N rows that have rank n, or 0 if all N are too few."""
        if EntryKind.BINARY in self.entry_kind:
            return field.rows_needed(self.stack(seed, trials, N), self.n)
        if self.rows:  # the matrix is not the start of a longer one, so only all of its rows count
            return np.where(self.ranks(field, seed, trials, N) == self.n, N, 0)
        return np.array([field.rows_needed_by(self.matrix(seed, trial, N)) for trial in trials.tolist()])

    @property
    def is_ranked_one_by_one(self) -> bool:
        """Tell whether no kernel takes its stacks, so that each rank is a call from Python."""
        return EntryKind.INTEGERS in self.entry_kind

    @property
    def pattern(self) -> "Design":
        """The design of the zeros and ones that its entries are made from."""
        return self

    @property
    def symbols(self) -> int:
        """Count the values of an entry, where they are few. Only the closed forms for uniform rows read it."""
        return 2

    @property
    def second_moment(self) -> tuple[Fraction, Fraction] | None:
        """The entries of Σ = E(AᵀA/N), on the diagonal and off it."""
        return None if self.density is None or self.pair_probability is None else (self.density, self.pair_probability)

    # Closed forms

    @property
    def row_sum(self) -> int | None:
        """The number of ones in a row, where all rows have the same."""
        return None

    @property
    def pair_probability(self) -> Fraction | None:
        """The probability that two given entries of a row are both 1. Where rows differ, it is the mean over them."""
        return None

    @property
    def set_probabilities(self) -> list[Fraction] | None:
        """The probability of one given row of each size, where rows are independent and columns are exchangeable."""
        return None

    @property
    def has_uniform_rows(self) -> bool:
        """Tell whether all entries are independent and uniform over their `symbols`, which proves the Euler bound."""
        return False

    @property
    def is_rounded(self) -> bool:
        """Tell whether its closed forms rest on fractions that stand for irrational numbers. A p is not counted."""
        return False

    def binary_equivalent(self, N: int) -> "tuple[Design, int] | None":
        """Return a design of zeros and ones, and its rows, whose corank has the same law over every field."""
        return (self, N) if EntryKind.BINARY in self.entry_kind else None

    def why_never_full_rank(self, field: Field) -> str | None:
        if self.density == 0:
            return "every row is zero"
        if self.density == 1 and self.n > 1:
            return "the design has only one possible row"
        if self.row_sum and field.characteristic and self.row_sum % field.characteristic == 0:
            multiple = "even" if field.characteristic == 2 else f"a multiple of {field.characteristic}"
            return f"k is {multiple}, so the all-ones vector is in the kernel"
        return None

    def full_rank_probability(self, field: Field, N: int) -> Probability | None:
        if self.n > N or self.why_never_full_rank(field):
            return NEVER
        q = self.uniform_over(field)
        return euler_product(Fraction(1, q), self.n, N) if q else None

    def mean_rows_needed(self, field: Field) -> Fraction | None:
        q = self.uniform_over(field)
        return rows_needed_mean(q, self.n) if q else None

    def lower_bound(self, field: Field, N: int) -> Probability | None:
        """Bound the probability of full rank from below. A proper subspace holds at most 1/q of uniform rows."""
        return euler_product(Fraction(1, self.symbols), self.n, N) if self.has_uniform_rows else None

    def union_bound(self, field: Field, N: int) -> Probability | None:
        """Bound the probability of full rank from below, by the expected number of vectors in the kernel modulo 2."""
        return None

    def upper_bound(self, field: Field, N: int) -> Probability | None:
        """Bound the probability of full rank from above, by the probability that no column is zero."""
        return None

    # What follows from the above

    def best_lower_bound(self, field: Field, N: int) -> Probability | None:
        known = [bound for bound in (self.lower_bound(field, N), self.union_bound(field, N)) if bound]
        return min(known, key=lambda bound: bound.log10_failure, default=None)

    def proved_euler_bound(self, N: int) -> Probability | None:
        return self.euler_bound(N) if self.has_uniform_rows else None

    def uniform_over(self, field: Field) -> int | None:
        """Return the size of the subfield over which the matrix is uniform, if there is one."""
        is_subfield = field.characteristic > 0 and self.symbols % field.characteristic == 0
        return self.symbols if self.has_uniform_rows and is_subfield else None

    def euler_bound(self, N: int) -> Probability:
        return euler_bound(self.n, N, self.symbols)

    @property
    def rows(self) -> int | None:
        """The number of rows, where the matrix is not the start of a longer one."""
        return self.n if self.is_square else getattr(self, "N", None)

    @property
    def has_rows_needed(self) -> bool:
        return not self.is_square and not self.takes("N")

    @property
    def notes(self) -> list[str]:
        """List what a user should be told about this design."""
        return []

    @classmethod
    def takes(cls, key: str) -> bool:
        return key in cls.__match_args__

    @classmethod
    def takes_a_density(cls) -> bool:
        return cls.takes("p") or cls.takes("k")

    @classmethod
    def takes_entries(cls) -> bool:
        return cls.entry_kind is not EntryKind.REALS

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The values of its own keys, and of p and k, which are None where the design does not take them."""
        return {key: getattr(self, key, None) for key in ("p", "k", *self.own_keys)}

    @property
    def _drawn_parameters(self) -> dict[str, Any]:
        p, rows = self.parameters["p"], {"N": self.rows} if self.takes("N") else {}
        return self.parameters | {"p": None if p is None else as_drawn(p)} | rows

    @property
    def family(self) -> Any:
        """Return what stands for the design in a cell's identity."""
        return self.name

    @property
    def stream_name(self) -> str:
        return self.name

    @property
    def content(self) -> dict[str, Any]:
        """Return all that decides its trials. As in every hash, None is left out, and so is the first version."""
        parts = {"family": self.family, "n": self.n, **self._drawn_parameters}
        parts["version"] = self.version if self.version > 1 else None
        return {key: value for key, value in parts.items() if value is not None}

    def key(self, seed: int, purpose: str = "rows") -> Array:
        """Return the key of the rows' streams, or of streams kept apart from them for another purpose."""
        return stream_key(purpose, seed, self._streams)

    @cached_property
    def _streams(self) -> str:
        return "/".join(map(str, [self.stream_name, self.n, *self._drawn_parameters.values()]))

    @property
    def labels(self) -> Labels:
        values = {"design": self.name, "n": self.n, **self.parameters}
        if not self.takes("p"):
            values["p"] = self.density
        return {key: float(value) if isinstance(value, Fraction) else name_of(value) for key, value in values.items()}

    @property
    def description(self) -> str:
        """The design as a message names it, such as "bernoulli n=8 p=0.5"."""
        told = {key: value for key, value in self.labels.items() if value is not None and key != "design"}
        if "k" in told:
            del told["p"]
        words = (f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in told.items())
        return " ".join([self.name, *words])

    def check_rows(self, N: int) -> None:
        """Refuse a matrix that the design cannot give, or that is too large to hold as bits."""
        if self.is_square and self.n != N:
            raise InputError(f"{self.name} is square, so N must be n = {self.n}, not {N}")
        limits.require_columns(self.n)
        limits.require_at_most("N·n", N * self.n, limits.PACKED_ENTRIES)

    def check_dense(self, N: int) -> None:
        """Refuse a matrix that the design cannot give, or that is too large to hold as floats."""
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES)
        self.check_rows(N)

    def check_entries(self, allowed: EntryKind, asker: str) -> None:
        """Refuse the question called `asker` unless the design's entries may be of an allowed kind."""
        if self.entry_kind & allowed:
            return
        if self.entry_kind is EntryKind.REALS:
            raise InputError(f"{asker} cannot take real entries ({self.description}): for those, measure sigma_min")
        if allowed == SETS:
            raise InputError(f"{asker} needs rows of zeros and ones, which is entries=binary")
        raise FieldError(f"entries=uniform are elements of F{self.symbols}, and this is asked of real numbers")

    def require_exact(self, A: Array, trial: int) -> None:
        """Refuse a trial's matrix that turns out to have no exact rank, as only a plug-in's can."""


def packed_sets(A: Array) -> Array:
    from ..kernels.bits import pack

    if not ((A == 0) | (A == 1)).all():
        raise ValueError("it returned entries other than 0 and 1")
    return pack(A)


def packed_ranks(stack: Array, n: int, field: Field) -> Array:
    """Return the rank of each packed matrix of n columns. A wide matrix is turned on its side."""
    from ..kernels.patterns import transposes

    N = stack.shape[1]
    if min(N, n) == 0:
        return np.zeros(len(stack), np.int32)
    return field.ranks(stack, n) if n <= N else field.ranks(transposes(stack, n), N)


@dataclass(frozen=True)
class RowsOfSizeK(Design, is_base=True):
    """Every row has k ones, and the law tells no column from another."""

    k: int

    @property
    def density(self) -> Fraction:
        return Fraction(self.k, self.n)

    @property
    def row_sum(self) -> int:
        return self.k

    @property
    def pair_probability(self) -> Fraction:
        return Fraction(self.k * (self.k - 1), max(1, self.n * (self.n - 1)))
