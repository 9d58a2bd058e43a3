"""An experiment is one cell of a grid: a frozen record whose fields decide every one of its trials."""

import dataclasses
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ..kernels import Array

Columns = dict[str, Array]
Labels = dict[str, str | int | float | None]
NO_COLUMN = {"column": False}  # the metadata of a field that counts in the identity, but is no label


@dataclass(frozen=True)
class Experiment:
    """Subclasses name their `kind`, and define `trial`, or `run` where a kernel makes many trials at once."""

    kind: ClassVar[str]  # the folder in the store. All experiments of a kind have the same labels and columns
    version: ClassVar[int] = 1  # raise it when the same fields come to give other trials
    dense_copies: ClassVar[float] = 4
    wider: ClassVar["Experiment | None"] = None  # one that stores its columns and more, so that its trials serve too

    def __init_subclass__(cls) -> None:
        if "kind" not in vars(cls):
            raise TypeError(f"{cls.__name__} needs a kind of its own, or it would share another experiment's trials")

    def trial(self, trial: int) -> dict[str, Any]:
        raise NotImplementedError

    def run(self, trials: range) -> Columns:
        """Return an entry for each trial. An entry must not depend on which other trials are in the range."""
        return as_columns([self.trial(trial) for trial in trials])

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        """Run these trials of itself and of others that have its `pass_identity`, in one pass if that can be done."""
        return [each.run(trials) for each in (self, *others)]

    def in_full(self) -> "Experiment":
        """Return the experiment that shows the most of one of these trials. What it gives is not stored."""
        return self.wider or self

    @property
    def pass_identity(self) -> str:
        return self.identity

    @property
    def memory(self) -> float:
        """Estimate the most bytes that a trial holds. By default that is a few copies of an N × n matrix of floats."""
        n = getattr(getattr(self, "design", None), "n", 0)
        return self.dense_copies * 8 * getattr(self, "N", 0) * n

    @property
    def needs_a_worker(self) -> bool:
        """Say whether it must stay out of the coordinator, since it may crash or is sure to take long."""
        return self.runs_user_code

    @property
    def description(self) -> str:
        return " ".join([self.kind, *(f"{key}={value}" for key, value in self.labels.items() if value is not None)])

    @property
    def labels(self) -> Labels:
        """Return the parameters, as columns of the store and of tables. None is a count that does not apply."""
        labels: Labels = {}
        for name in (field.name for field in dataclasses.fields(self) if field.metadata != NO_COLUMN):
            value = getattr(self, name)
            if hasattr(value, "labels"):
                labels |= value.labels
            else:
                labels[name] = float(value) if isinstance(value, Fraction) else name_of(value)
        return labels

    @property
    def runs_user_code(self) -> bool:
        return any(getattr(value, "is_user_code", False) for value in _fields(self).values())

    @property
    def variants(self) -> set[str]:
        """Return its named parts, such as the design and the field. They decide which kernels it needs."""
        parts = (name_of(value) for value in _fields(self).values())
        return {f"{self.kind} {part}" for part in parts if isinstance(part, str)}

    @cached_property
    def identity(self) -> str:
        return digest([self.kind, self.version, self])


def as_columns(outcomes: list[dict[str, Any]]) -> Columns:
    return {name: np.array([outcome[name] for outcome in outcomes]) for name in outcomes[0]}


def name_of(value: Any) -> Any:
    """Return a key's value as tables show it: a field, an objective or a plug-in by its name, and all else as it is."""
    return getattr(value, "name", value)


def digest(value: object) -> str:
    """Hash the content. Fields that are None or have `compare=False`, such as a file's name, do not count."""
    return hashlib.sha256(json.dumps(value, default=_plain, sort_keys=True).encode()).hexdigest()[:24]


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _plain(value: Any) -> object:
    if isinstance(value, Fraction):
        return str(value)
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if hasattr(value, "content"):  # a design or a field says itself what decides its trials
        return value.content
    counted = {field.name for field in dataclasses.fields(value) if field.compare}
    return {name: part for name, part in _fields(value).items() if name in counted and part is not None}
