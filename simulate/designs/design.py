"""What a design is. A trial is a pure function of (seed, design, its parameters, trial number)."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from .. import limits
from ..engine.experiment import Labels, name_of
from ..errors import InputError
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import stream_key
from ..kernels.sampler import RowSampler
from ..theory.probability import NEVER, Probability, euler_bound, euler_product
from ..theory.uniform import rows_needed_mean
from .density import as_drawn

if TYPE_CHECKING:
    from .row_law import PlantableRows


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
    It defines `density`, and one of `sampler`, `draw` and `stack`. All else is optional: what it does not know is None.
    """

    name: ClassVar[str]
    label: ClassVar[str]  # in figures
    version: ClassVar[int] = 1  # raise it when the same parameters come to give other matrices
    own_keys: ClassVar[dict[str, Parameter]] = {}
    is_square: ClassVar[bool] = False  # whether N must be n
    is_symmetric: ClassVar[bool] = False
    has_independent_entries: ClassVar[bool] = False
    is_binary: ClassVar[bool | None] = True  # whether its entries are zeros and ones
    largest_entry: ClassVar[float] = 1  # in absolute value
    is_user_code: ClassVar[bool] = False

    n: int

    def __init_subclass__(cls) -> None:
        if {"draw", "stack"} & set(vars(cls)) and cls.sampler is not Design.sampler:
            raise TypeError(f"{cls.__name__} has a sampler, so its own way to draw would not be used")

    @property
    def density(self) -> Fraction | None:
        """The probability that an entry is 1."""
        raise NotImplementedError

    @property
    def sampler(self) -> RowSampler | None:
        """With one, kernels draw the rows themselves, which is many times faster than calling `draw`."""
        return None

    def draw(self, seed: int, trial: int, N: int) -> Array:
        """The first N rows of a trial, packed."""
        from ..kernels.rows import first_rows

        if self.sampler is not None:
            return first_rows(self.sampler, self.key(seed), trial, N)
        rows: Array = self.stack(seed, np.array([trial]), N)[0]
        return rows

    def stack(self, seed: int, trials: Array, N: int) -> Array:
        """The same for each of these trials."""
        from ..kernels.rows import stack_of_trials

        if self.sampler is not None:
            return stack_of_trials(self.sampler, self.key(seed), trials, N)
        return np.stack([self.draw(seed, trial, N) for trial in trials.tolist()])

    # A design whose entries are not zeros and ones has its own form of these

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        """The entries of those rows, as integers."""
        from ..kernels.bits import unpack

        return unpack(self.draw(seed, trial, N), self.n, np.uint8)

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        if self.sampler is not None and field.peels(self.sampler):
            return field.peeled_ranks(self.sampler, self.key(seed), trials, N)
        return ranks_of(self.stack(seed, trials, N), self.n, field)

    def rows_needed(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        """For each trial, the least number of its first N rows that have rank n, or 0 if they all are too few."""
        return field.rows_needed(self.stack(seed, trials, N), self.n)

    @property
    def pattern(self) -> "Design":
        """The design of the zeros and ones that its entries are made from."""
        return self

    @property
    def symbols(self) -> int:
        """How many values an entry can have."""
        return 2

    @property
    def second_moment(self) -> tuple[Fraction, Fraction] | None:
        """The entries of Σ = E(AᵀA/N), on the diagonal and off it."""
        return None if self.density is None or self.pair_probability is None else (self.density, self.pair_probability)

    def check_real(self) -> None:
        """Refuse entries that are no real numbers."""

    # Closed forms

    @property
    def row_sum(self) -> int | None:
        """The number of ones in a row, where all rows have the same."""
        return None

    @property
    def pair_probability(self) -> Fraction | None:
        """That two given entries of a row are both 1. Where rows differ, it is the mean over them."""
        return None

    @property
    def set_probabilities(self) -> list[Fraction] | None:
        """Where rows are independent and their law tells no column from another: that of one row of each size."""
        return None

    @property
    def has_uniform_rows(self) -> bool:
        """Whether all entries are independent and uniform over their `symbols`, which proves the Euler bound."""
        return False

    @property
    def is_rounded(self) -> bool:
        """Whether its closed forms rest on fractions that stand for irrational numbers. A p is not counted."""
        return False

    @property
    def plantable(self) -> "PlantableRows | None":
        """Itself, if it has all that the estimator of rare failures needs."""
        return None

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
        """On the probability of full rank. A proper subspace holds at most one in q of the rows over q symbols."""
        return euler_product(Fraction(1, self.symbols), self.n, N) if self.has_uniform_rows else None

    def union_bound(self, field: Field, N: int) -> Probability | None:
        """Another lower bound, from the expected number of vectors in the kernel modulo 2."""
        return None

    def upper_bound(self, field: Field, N: int) -> Probability | None:
        """On the probability of full rank, which needs every column to be non-zero."""
        return None

    # What follows from the above

    def best_lower_bound(self, field: Field, N: int) -> Probability | None:
        known = [bound for bound in (self.lower_bound(field, N), self.union_bound(field, N)) if bound]
        return min(known, key=lambda bound: bound.log10_failure, default=None)

    def proved_euler_bound(self, N: int) -> Probability | None:
        return self.euler_bound(N) if self.has_uniform_rows else None

    def uniform_over(self, field: Field) -> int | None:
        """The size of the subfield over which the matrix is uniform, if there is one."""
        is_subfield = field.characteristic > 0 and self.symbols % field.characteristic == 0
        return self.symbols if self.has_uniform_rows and is_subfield else None

    def euler_bound(self, N: int) -> Probability:
        return euler_bound(self.n, N, self.symbols)

    @property
    def rows(self) -> int | None:
        """N, where the matrix is not the start of a longer one."""
        return self.n if self.is_square else getattr(self, "N", None)

    @property
    def has_rows_needed(self) -> bool:
        return not self.is_square and not self.takes("N")

    @property
    def notes(self) -> list[str]:
        """What a user should know of it."""
        return []

    @classmethod
    def takes(cls, key: str) -> bool:
        return key in cls.__match_args__

    @classmethod
    def takes_a_density(cls) -> bool:
        return cls.takes("p") or cls.takes("k")

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """p and k, which are None where it does not take them, and its own."""
        return {key: getattr(self, key, None) for key in ("p", "k", *self.own_keys)}

    @property
    def _drawn_parameters(self) -> dict[str, Any]:
        p, rows = self.parameters["p"], {"N": self.rows} if self.takes("N") else {}
        return self.parameters | {"p": None if p is None else as_drawn(p)} | rows

    @property
    def family(self) -> Any:
        """What stands for the design in a cell's identity."""
        return self.name

    @property
    def stream_name(self) -> str:
        return self.name

    @property
    def content(self) -> dict[str, Any]:
        """All that decides its trials. As in every hash, None is left out, and so is the first version."""
        parts = {"family": self.family, "n": self.n, **self._drawn_parameters}
        parts["version"] = self.version if self.version > 1 else None
        return {key: value for key, value in parts.items() if value is not None}

    def key(self, seed: int, purpose: str = "rows") -> Array:
        """The key of the rows' streams, or of streams kept apart from them for another purpose."""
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
        """For a message, such as "bernoulli n=8 p=0.5"."""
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
        """The same for a matrix that is held as floats."""
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES)
        self.check_rows(N)

    def check_binary(self, purpose: str) -> None:
        if self.is_binary is False:
            raise InputError(f"{purpose} needs rows of zeros and ones, which is entries=binary")


def rows_needed_by_rank(ranks: Array, n: int, N: int) -> Array:
    """For a matrix that is not the start of a longer one: all its N rows where it has full rank, and else 0."""
    return np.where(ranks == n, N, 0)


def ranks_of(stack: Array, n: int, field: Field) -> Array:
    """A wide matrix is turned on its side."""
    from ..kernels.patterns import transposes

    N = stack.shape[1]
    if min(N, n) == 0:
        return np.zeros(len(stack), np.int32)
    return field.ranks(stack, n) if n <= N else field.ranks(transposes(stack, n), N)


@dataclass(frozen=True)
class RowsOfSizeK(Design):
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
