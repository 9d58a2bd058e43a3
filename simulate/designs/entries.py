"""Matrices whose entries are made from the zeros and ones of another design, trial by trial."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np

from ..engine.experiment import Labels
from ..errors import FieldError, InputError
from ..fields.field import Field
from ..kernels import Array
from ..libraries import special
from ..theory.probability import Probability, euler_product
from .bernoulli import Bernoulli
from .design import Design, Move, Parameter, packed_ranks
from .entry_kind import SETS, EntryKind
from .moves import unused_trials
from .symmetric import Symmetric

USUAL_DF = 3


@dataclass(frozen=True)
class OtherEntries(Design, is_base=True):
    """Such a design has the name, the shape and the random streams of its pattern, and none of its closed forms."""

    entries: ClassVar[str]

    ones: Design

    @property
    def pattern(self) -> Design:
        return self.ones

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.ones.name

    @property
    def is_user_code(self) -> bool:  # type: ignore[override]
        return self.ones.is_user_code

    @property
    def moves(self) -> tuple[Move, ...]:  # type: ignore[override]
        return self.ones.moves

    @property
    def rows(self) -> int | None:
        return self.ones.rows

    @property
    def has_rows_needed(self) -> bool:
        return self.ones.has_rows_needed

    @property
    def density(self) -> Fraction | None:
        return self.ones.density

    @property
    def content(self) -> dict[str, Any]:
        return self.ones.content | {"entries": [self.entries, self.symbols]}

    @property
    def labels(self) -> Labels:
        return self.ones.labels | {"entries": self.entries}

    def key(self, seed: int, purpose: str = "rows") -> Array:
        return self.ones.key(seed, purpose)

    def check_rows(self, N: int) -> None:
        self.ones.check_rows(N)

    def lower_bound(self, field: Field, N: int) -> Probability | None:
        """A row of independent entries stays in a proper subspace at most as often as an entry has one given value."""
        if not self.ones.has_independent_entries or self.density is None:
            return super().lower_bound(field, N)
        return euler_product(max(1 - self.density, self.density / (self.symbols - 1)), self.n, N)


@dataclass(frozen=True)
class Signs(OtherEntries):
    """The matrix is 2A − 1. Its rank is 1 more than that of zeros and ones with one row and one column fewer.

    Change the signs of rows and columns until the first row and the last column are all 1. Then take the first row from
    the others. They become 0 in the last column, and 0 or −2 elsewhere.
    """

    entries = "signs"
    entry_kind = EntryKind.SIGNS

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.bits import unpack

        signs: Array = 2 * unpack(self.ones.stack(seed, trials, N), self.n, np.uint8).view(np.int8) - 1
        return signs

    def supports(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.bits import pack

        return np.tile(pack(np.ones(self.n)), (len(trials), N, 1))

    def _reduced(self, ones: Array) -> Array:
        from ..kernels.patterns import without_signs

        return without_signs(ones, self.n)

    def ranks_of(self, matrices: Array, field: Field) -> Array:
        from ..kernels.bits import pack

        return 1 + packed_ranks(self._reduced(pack(matrices > 0)), self.n - 1, field)

    def have_full_rank(self, matrices: Array, field: Field) -> Array:
        from ..kernels.bits import pack

        return self._rows_needed(pack(matrices > 0), field) > 0

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        return 1 + packed_ranks(self._reduced(self.ones.stack(seed, trials, N)), self.n - 1, field)

    def rows_needed(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        return self._rows_needed(self.ones.stack(seed, trials, N), field)

    def _rows_needed(self, ones: Array, field: Field) -> Array:
        if min(ones.shape[1], self.n) == 1:
            return np.full(len(ones), int(self.n == 1))
        needed = field.rows_needed(self._reduced(ones), self.n - 1)
        return np.where(needed > 0, needed + 1, 0)

    @property
    def has_uniform_rows(self) -> bool:
        return self.ones.has_uniform_rows

    @property
    def second_moment(self) -> tuple[Fraction, Fraction] | None:
        if self.ones.second_moment is None:
            return None
        single, pair = self.ones.second_moment
        return Fraction(1), 1 - 4 * single + 4 * pair

    def why_never_full_rank(self, field: Field) -> str | None:
        if self.n > 1 and self.density in (0, 1) and not self.is_user_code:
            return "the design has only one possible row"
        if self.ones.row_sum is None:
            return None
        total = 2 * self.ones.row_sum - self.n
        is_zero = (total % field.characteristic if field.characteristic else total) == 0
        return "every row sums to zero, so the all-ones vector is in the kernel" if is_zero else None

    @property
    def _uniform_reduction(self) -> Design | None:
        return Bernoulli(self.n - 1, Fraction(1, 2)) if self.has_uniform_rows and self.n > 1 else None

    def binary_equivalent(self, N: int) -> tuple[Design, int] | None:
        return (self._uniform_reduction, N - 1) if self._uniform_reduction and N > 1 else None

    def full_rank_probability(self, field: Field, N: int) -> Probability | None:
        reduced = self._uniform_reduction
        return reduced.full_rank_probability(field, N - 1) if reduced else super().full_rank_probability(field, N)

    def mean_rows_needed(self, field: Field) -> Fraction | None:
        mean = self._uniform_reduction.mean_rows_needed(field) if self._uniform_reduction else None
        return None if mean is None else 1 + mean


@dataclass(frozen=True)
class SignsOffDiagonal(OtherEntries):
    """Symmetric signs whose diagonal stays zero. Its ranks do not reduce to those of zeros and ones."""

    entries = "signs"
    entry_kind = EntryKind.SIGNS
    is_ranked_one_by_one = True

    ones: Symmetric

    @property
    def content(self) -> dict[str, Any]:
        return super().content | {"version of the signs": 2}  # the first had −1 on the diagonal

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        signs: Array = Signs(self.n, self.ones).matrices(seed, trials, N) + np.eye(self.n, dtype=np.int8)
        return signs

    @property
    def second_moment(self) -> tuple[Fraction, Fraction]:
        """A column has n − 1 signs, and two columns both have one in n − 2 rows."""
        n, mean_sign = self.n, 2 * self.ones.p - 1
        return Fraction(n - 1, n), Fraction(max(0, n - 2), n) * mean_sign**2

    def why_never_full_rank(self, field: Field) -> str | None:
        return "its one entry is zero" if self.n == 1 else None


@dataclass(frozen=True)
class UniformEntries(OtherEntries):
    """Each one becomes a uniform non-zero element of the field. A symmetric matrix stays symmetric."""

    entries = "uniform"
    entry_kind = EntryKind.ELEMENTS

    field: Field
    q: int

    @property
    def symbols(self) -> int:
        return self.q

    def matrix(self, seed: int, trial: int, N: int) -> Array:
        from ..kernels.elements import digits_for, filled

        ones, key = self.ones.draw(seed, trial, N), self._key_of_elements(seed)
        A = filled(digits_for(self.q), key, trial, ones, self.n).astype(np.int64)
        return np.triu(A) + np.triu(A, 1).T if self.ones.is_symmetric else A

    def _key_of_elements(self, seed: int) -> Array:
        return self.key(seed, f"elements of {self.q}")

    def _eliminated(self, seed: int, trials: Array, N: int) -> tuple[Array, Array]:
        """Return the ranks and the rows needed, from a kernel that draws independent elements as it eliminates."""
        return self.field.with_elements(self.ones.stack(seed, trials, N), self.n, self._key_of_elements(seed), trials)

    def ranks(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        if self.ones.is_symmetric:
            return super().ranks(field, seed, trials, N)
        return self._eliminated(seed, trials, N)[0]

    def rows_needed(self, field: Field, seed: int, trials: Array, N: int) -> Array:
        if self.ones.is_symmetric:
            return super().rows_needed(field, seed, trials, N)
        return self._eliminated(seed, trials, N)[1]

    @property
    def has_uniform_rows(self) -> bool:
        return self.ones.has_independent_entries and self.density == 1 - Fraction(1, self.q)

    def why_never_full_rank(self, field: Field) -> str | None:
        return "every row is zero" if self.density == 0 and not self.is_user_code else None


@dataclass(frozen=True)
class GaussianEntries(OtherEntries):
    """Each one becomes a standard normal number. A symmetric matrix stays so, and has variance 2 on its diagonal."""

    entries = "gaussian"
    entry_kind = EntryKind.REALS

    df: Fraction | float = math.inf

    def __post_init__(self) -> None:
        self.ones.check_entries(SETS, f"entries={self.entries}")

    @property
    def _is_dense(self) -> bool:
        return self.density == 1 and not self.is_user_code

    def _reals(self, seed: int, trials: Array, N: int, df: float) -> Array:
        from ..kernels.variates import real_matrices

        A = real_matrices(self.key(seed, f"reals with df={df}"), trials, N, self.n, df)
        if self.ones.is_symmetric:
            A = np.where(np.tri(self.n, dtype=bool), A, A.transpose(0, 2, 1)) * np.sqrt(1 + np.eye(self.n))
        return A

    def matrices(self, seed: int, trials: Array, N: int) -> Array:
        from ..kernels.bits import unpack

        A = self._reals(seed, trials, N, float(self.df))
        return A if self._is_dense else np.where(unpack(self.ones.stack(seed, trials, N), self.n, np.uint8), A, 0.0)

    @property
    def moves(self) -> tuple[Move, ...]:  # type: ignore[override]
        if self._is_dense:
            return (GaussianEntries._turned,)
        return (GaussianEntries._turned, *self.ones.moves) if self.ones.moves else ()

    def _turned(self, matrices: Array, size: float, seed: int, rng: "np.random.Generator") -> Array:
        """Move each entry x that is not zero to √(1 − size²)·x + size·g, where g is a fresh normal number.

        A Student number is normal given its random variance, so g gets a variance from the law of that given x. Then g
        is a Student number with df + 1 degrees and the variance (df − 2 + x²)/(df − 1).
        """
        df = float(self.df)
        steps = self._reals(seed, unused_trials(rng, len(matrices)), matrices.shape[1], df + 1)
        if df < math.inf:
            variances = 1 + np.eye(self.n) if self.ones.is_symmetric else 1
            steps *= np.sqrt((df - 2 + matrices**2 / variances) / (df - 1))
        steps *= size if self._is_dense else size * (matrices != 0)
        steps += math.sqrt(1 - size**2) * matrices
        return steps

    @property
    def second_moment(self) -> tuple[Fraction, Fraction] | None:
        if self.ones.second_moment is None:
            return None
        from_diagonal = self.ones.p / self.n if isinstance(self.ones, Symmetric) and self.ones.diagonal else 0
        return self.ones.second_moment[0] + from_diagonal, Fraction(0)


@dataclass(frozen=True)
class StudentEntries(GaussianEntries):
    """Each one becomes a number of Student's law, scaled to variance 1."""

    entries = "student"
    own_keys: ClassVar = {"df": Parameter("real", "for entries=student: the degrees of freedom", USUAL_DF, 2, 10**9)}

    df: Fraction | float = USUAL_DF

    def __post_init__(self) -> None:
        super().__post_init__()
        if float(self.df) <= 2:
            raise InputError("df must be above 2, or Student's law has no variance to scale to 1")

    def with_huge_entries(self, matrices: Array, depth: float, rng: "np.random.Generator") -> tuple[Array, Array]:
        """Set a random entry to ±x, where v = df/2·log(1 + x²/(df − 2)) is uniform up to `depth`.

        Under Student's law v has the density 2·exp(−v)·√(df − 2 + x²)/(x·df·B(1/2, df/2)). A matrix counts only if that
        entry is its largest, so that the places, over which the weight sums, exclude each other.
        """
        count, N, n = matrices.shape
        df, is_symmetric = float(self.df), self.ones.is_symmetric
        each, rows, columns = np.arange(count), rng.integers(N, size=count), rng.integers(n, size=count)
        v = depth * (1 - rng.random(count))
        x = np.sqrt((df - 2) * np.expm1(2 * v / df))
        density = 2 * np.exp(-v) * np.sqrt(df - 2 + x**2) / (x * df * special.beta(0.5, df / 2))

        is_diagonal = is_symmetric & (rows == columns)
        entries = np.sign(matrices[each, rows, columns]) * x * np.sqrt(1 + is_diagonal)  # a zero stays zero
        planted = matrices.copy()
        planted[each, rows, columns] = entries
        if is_symmetric:
            planted[each, columns, rows] = entries
        is_largest = (entries != 0) & (abs(entries) == abs(planted).max(axis=(1, 2)))
        places = np.where(is_symmetric & ~is_diagonal, N * n / 2, N * n)
        return planted, places * depth * density * is_largest

    @property
    def content(self) -> dict[str, Any]:
        return super().content | {"df": float(self.df)}

    @property
    def labels(self) -> Labels:
        return self.ones.labels | {"df": float(self.df), "entries": self.entries}


def _signs(ones: Design, field: Field | None) -> Design:
    if field and field.characteristic == 2:
        raise FieldError(f"entries=signs has no meaning over {field.name}, where -1 = 1")
    ones.check_entries(SETS, "entries=signs")
    if isinstance(ones, Symmetric) and not ones.diagonal:
        return SignsOffDiagonal(ones.n, ones)
    return Signs(ones.n, ones)


def _uniform(ones: Design, field: Field | None) -> Design:
    if field is None:
        raise InputError(
            "entries=uniform are elements of a finite field, but nothing that is measured here has a field"
        )
    if field.size is None:
        raise FieldError(f"entries=uniform needs a finite field, such as field=F3, not {field.name}")
    ones.check_entries(SETS, "entries=uniform")
    return ones if field.size == 2 else UniformEntries(ones.n, ones, field, field.size)


# From a design of zeros and ones, the field if there is one, and the entries' keys, to the design with those entries.
ENTRIES: dict[str, Callable[..., Design]] = {
    "binary": lambda ones, field: ones,
    "signs": _signs,
    "uniform": _uniform,
    "gaussian": lambda ones, field: GaussianEntries(ones.n, ones),
    "student": lambda ones, field, **keys: StudentEntries(ones.n, ones, **keys),
}


def keys_of(entries: str | None) -> dict[str, Parameter]:
    return StudentEntries.own_keys if entries == StudentEntries.entries else {}


def usual_p(entries: str | None, field: Field | None) -> Fraction:
    """Return the density at which Bernoulli entries are uniform, or are all real."""
    if entries in (GaussianEntries.entries, StudentEntries.entries):
        return Fraction(1)
    return 1 - Fraction(1, field.size if entries == "uniform" and field and field.size else 2)
