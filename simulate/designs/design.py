"""What a design is. A trial is a pure function of (seed, design, its parameters, trial number)."""

import math
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from .. import limits
from ..engine.experiment import Labels
from ..errors import InputError
from ..fields.field import Field
from ..kernels import Array
from ..kernels.keys import stream_key
from ..kernels.sampler import RowSampler
from ..theory.probability import NEVER, Probability
from .density import as_drawn

if TYPE_CHECKING:
    from .row_law import PlantableRows


@dataclass(frozen=True)
class Parameter:
    """A key that a design brings with it."""

    kind: Literal["whole", "real"]
    meaning: str
    default: int | Fraction
    least: float = -math.inf
    most: float = math.inf


@dataclass(frozen=True)
class Design:
    """A subclass has `p`, `k`, both or neither as fields, and then one field for each of its `own_keys`.

    It defines `density`, and `draw` or `sampler`. All else is optional: what a design does not know is None.
    """

    name: ClassVar[str]
    label: ClassVar[str]  # in figures
    version: ClassVar[int] = 1  # raise it when the same parameters come to give other matrices
    own_keys: ClassVar[dict[str, Parameter]] = {}
    is_square: ClassVar[bool] = False  # whether N must be n. Otherwise a trial is an endless stream of rows
    is_user_code: ClassVar[bool] = False

    n: int

    def __init_subclass__(cls) -> None:
        if "draw" in vars(cls) and cls.sampler is not Design.sampler:
            raise TypeError(f"{cls.__name__} has a sampler, so its own draw would not be used")

    @property
    def density(self) -> Fraction:
        """The probability that an entry is 1."""
        raise NotImplementedError

    @property
    def sampler(self) -> RowSampler | None:
        """With one, kernels draw the rows themselves, which is many times faster than calling `draw`."""
        return None

    def draw(self, seed: int, trial: int, N: int) -> Array:
        """The first N rows of a trial, packed."""
        from ..kernels.rows import first_rows

        if self.sampler is None:
            raise NotImplementedError
        return first_rows(self.sampler, self.key(seed), trial, N)

    # Closed forms

    @property
    def row_sum(self) -> int | None:
        """The number of ones in a row, where all rows have the same."""
        return None

    @property
    def pair_probability(self) -> Fraction | None:
        """That two given entries of a row are both 1. With the density, this gives the second moment Σ."""
        return None

    @property
    def has_uniform_rows(self) -> bool:
        """Whether rows are independent and uniform over all 2ⁿ, which is where the Euler bound is proved."""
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
        return NEVER if self.n > N or self.why_never_full_rank(field) else None

    def mean_rows_needed(self, field: Field) -> Fraction | None:
        return None

    def lower_bound(self, field: Field, N: int) -> Probability | None:
        """On the probability of full rank."""
        return None

    # What follows from the above

    @classmethod
    def takes(cls, key: str) -> bool:
        return any(field.name == key for field in fields(cls))

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """p and k, which are None where it does not take them, and its own."""
        return {key: getattr(self, key, None) for key in ("p", "k", *self.own_keys)}

    @property
    def _drawn_parameters(self) -> dict[str, Any]:
        p = self.parameters["p"]
        return self.parameters | {"p": None if p is None else as_drawn(p)}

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
        return stream_key(purpose, seed, self.stream_name, self.n, *self._drawn_parameters.values())

    @property
    def labels(self) -> Labels:
        values = {"design": self.name, "n": self.n, **self.parameters}
        if not self.takes("p"):
            values["p"] = self.density
        return {key: float(value) if isinstance(value, Fraction) else value for key, value in values.items()}

    @property
    def description(self) -> str:
        """For a message, such as "bernoulli n=8 p=0.5"."""
        labels = self.labels
        keys = "n", "p" if labels["k"] is None else "k", *self.own_keys
        return " ".join([self.name, *(f"{key}={labels[key]:g}" for key in keys)])

    def check_rows(self, N: int) -> None:
        """Refuse a matrix that the design cannot give, or that is too large to hold as bits."""
        if self.is_square and self.n != N:
            raise InputError(f"{self.name} is square, so N must be n = {self.n}, not {N}")
        limits.require_at_most("N·n", N * self.n, limits.PACKED_ENTRIES)

    def check_dense(self, N: int) -> None:
        """The same for a matrix that is held as floats."""
        limits.require_at_most("N·n", N * self.n, limits.DENSE_ENTRIES)
        self.check_rows(N)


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
