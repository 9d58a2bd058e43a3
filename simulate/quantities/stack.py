"""A stack of matrices, the quantities that can be read from one, and the experiment that draws stacks and asks them."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from ..designs.design import Design
from ..designs.entry_kind import EXACT, NUMBERS, EntryKind, are_integers
from ..engine.experiment import NO_COLUMN, Columns, Experiment, Labels, digest
from ..fields.field import Field
from ..fields.real import R
from ..kernels import Array
from ..kernels.bits import pack
from .quantity import Cell, Quantity

STACK_BYTES, STACK_TRIALS = 2**25, 2**13  # at most
CACHE_BYTES, LANES = 2**23, 64  # a stack and what is made of it stay in the cache, unless vector lanes would then idle
Shared = TypeVar("Shared")


@dataclass(frozen=True, eq=False)
class Stack:
    """The matrices of some trials. They are drawn when they are first read, unless they are `given`."""

    design: Design
    N: int
    seed: int
    trials: Array
    field: Field = R  # over which ranks are taken
    given: Array | None = None
    shared: dict[object, Any] = dataclasses.field(default_factory=dict, init=False)

    @classmethod
    def holding(cls, matrices: Array, design: Design, field: Field = R) -> Self:
        """Return a stack of any matrices trials × N × n that have the design's n and its kind of entry."""
        return cls(design, matrices.shape[1], 0, np.arange(len(matrices)), field, matrices)

    @cached_property
    def matrices(self) -> Array:
        """The entries, trials × N × n. Their type may be as small as 8 bits, so compute with `floats`."""
        return self.design.matrices(self.seed, self.trials, self.N) if self.given is None else self.given

    @cached_property
    def floats(self) -> Array:
        return np.asarray(self.matrices, float)

    @cached_property
    def is_exact(self) -> Array:
        """Tell whether each matrix has an exact rank. For a plug-in that depends on what it returned."""
        kind = self.design.entry_kind
        is_open = kind & EXACT and kind not in EXACT
        return np.full(len(self.trials), are_integers(self.matrices) if is_open else kind in EXACT)

    @cached_property
    def support(self) -> Array:
        """The entries that are not zero, as packed bits."""
        return self.design.supports(self.seed, self.trials, self.N) if self.given is None else pack(self.given)


def once_per_stack(compute: Callable[[Stack], Shared]) -> Callable[[Stack], Shared]:
    """Keep a result with the stack, for all the quantities that need it."""

    @wraps(compute)
    def kept(stack: Stack) -> Any:
        if compute not in stack.shared:
            stack.shared[compute] = compute(stack)
        return stack.shared[compute]

    return kept


class OfMatrix(Quantity):
    """A quantity that the trial's matrix decides. A subclass needs only `of`."""

    entry_kinds: ClassVar[EntryKind] = NUMBERS  # those for which it has a meaning
    version: ClassVar[int] = 1  # raise it when the same matrix comes to give another value

    def of(self, stack: Stack) -> Array:
        """Return its value for each matrix. A value must not depend on the other matrices of the stack."""
        raise NotImplementedError

    def columns(self, stack: Stack) -> Columns:
        """Return what is stored of it."""
        return {self.name: self.of(stack)}

    def experiment(self, cell: Cell) -> Experiment:
        return self.stored_as(self.name, (self,), cell)

    def stored_as(self, kind: str, together: tuple["OfMatrix", ...], cell: Cell) -> "OnStacks":
        """Check the cell, and return the experiment that stores these quantities side by side under this kind."""
        design, N = cell.design, cell["N"]
        design.check_entries(self.entry_kinds, self.name)
        (design.check_rows if self.reads_bits(design) else design.check_dense)(N)
        field = cell["field"] if "field" in self.keys else None
        return OnStacks(kind, together, design, field, N, cell["seed"])

    def reads_bits(self, design: Design) -> bool:
        """Tell whether `of` never unpacks this design's matrices, which may then be far larger."""
        return False


@dataclass(frozen=True)
class OnStacks(Experiment):
    """Draws stacks of trials, and stores what its quantities make of them."""

    kind: str = dataclasses.field(metadata=NO_COLUMN)  # type: ignore[misc]
    quantities: tuple[OfMatrix, ...] = dataclasses.field(metadata=NO_COLUMN)
    design: Design
    field: Field | None
    N: int | None  # None where it must be n
    seed: int
    wider: Experiment | None = dataclasses.field(default=None, metadata=NO_COLUMN, kw_only=True)  # type: ignore[misc]

    @property
    def version(self) -> int:  # type: ignore[override]
        return max(quantity.version for quantity in self.quantities)

    @property
    def content(self) -> dict[str, Any]:
        """Return all that decides the stacks."""
        parts = {"design": self.design, "field": self.field, "N": self.N, "seed": self.seed}
        return {key: value for key, value in parts.items() if value is not None}

    @property
    def labels(self) -> Labels:
        return {key: value for key, value in super().labels.items() if key in (*self.design.labels, *self.content)}

    @property
    def _rows(self) -> int:
        return self.N or self.design.n

    @property
    def memory(self) -> float:
        are_bits = all(quantity.reads_bits(self.design) for quantity in self.quantities)
        return self.dense_copies * (1 / 8 if are_bits else 8) * self._rows * self.design.n

    @cached_property
    def pass_identity(self) -> str:
        return digest([self, self.memory])

    def narrowed_to(self, quantity: OfMatrix) -> Self:
        """Return a leaner experiment, in a kind named after the quantity, that also reads what this one stored."""
        return dataclasses.replace(self, kind=quantity.name, quantities=(quantity,), wider=self)

    def run(self, trials: range) -> Columns:
        return self.run_with((), trials)[0]

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        """Each stack is drawn once, and serves the others too."""
        found = [
            [_columns(each.quantities, stack) for each in (self, *others)]
            for stack in stacks(self.design, self._rows, self.seed, trials, self.memory, self.field or R)
        ]
        return [joined(pieces) for pieces in zip(*found, strict=True)]


def stacks(design: Design, N: int, seed: int, trials: range, memory: float, field: Field = R) -> Iterator[Stack]:
    """Cut the trials into stacks, given the bytes that one trial holds."""
    # Once malloc has freed so large a block, it keeps smaller ones. Else each stack's pages would be mapped afresh.
    np.empty(2 * CACHE_BYTES, np.uint8)
    with_gram = memory * (1 + design.n / N)
    count = max(1, int(min(STACK_TRIALS, STACK_BYTES / with_gram, max(LANES, CACHE_BYTES / with_gram))))
    for start in range(0, len(trials), count):
        some = trials[start : start + count]
        yield Stack(design, N, seed, np.arange(some.start, some.stop, some.step), field)


def joined(pieces: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def stored_or(stored: Columns, name: str, usual: float) -> Array:
    """Return a column that only some designs store. A plug-in's older trials may lack it, where later ones have it."""
    column = np.asarray(stored.get(name, usual), float)
    return np.where(np.isnan(column), usual, column)


def _columns(quantities: Sequence[OfMatrix], stack: Stack) -> Columns:
    """Return the quantities' own columns in their order, and then any that they store beside those."""
    found = {name: column for quantity in quantities for name, column in quantity.columns(stack).items()}
    return {quantity.name: found[quantity.name] for quantity in quantities} | found
