"""What a study is: a function `plan(settings)` that says which trials it needs, and how to make sense of them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..simulate.engine.runner import Counts, TrialRequest
from ..simulate.engine.store import Store
from .config.settings import Settings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """`draw` is a `functools.partial` of a module-level function and its data, so an unchanged figure can be kept."""

    name: str
    caption: str
    draw: Callable[["Figure"], None]


@dataclass(frozen=True)
class Result:
    tables: dict[str, pd.DataFrame]
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the terminal and the report
    shown: dict[str, list[str]] = field(default_factory=dict)  # the tables for the terminal, with their columns
    files: dict[str, bytes] = field(default_factory=dict)  # anything else, by its path under `out`
    folder: Path | None = None  # where all this was written


@dataclass(frozen=True)
class Plan:
    """Making a plan validates all input. No trial has run by then."""

    requests: list[TrialRequest]
    summarise: Callable[[Store, Counts], Result]


def make_plan(settings: Settings) -> Plan:
    plan: Plan = import_module(f".studies.{settings.study}", __package__).plan(settings)
    return plan


def make_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A table whose counts stay integers beside empty values. None is a value that does not apply."""
    rows = list(rows)
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    return pd.DataFrame({name: pd.Series(values, dtype=_dtype(values)) for name, values in columns.items()})


def _dtype(values: list[Any]) -> str | None:
    kinds = {type(value) for value in values} - {type(None)}
    if not kinds:
        return "float64"
    return "Int64" if bool not in kinds and all(issubclass(kind, Integral) for kind in kinds) else None
