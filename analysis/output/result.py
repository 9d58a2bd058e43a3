"""What a study gives: tables, figures and notes, and how to show them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Plot:
    """`draw` is a `functools.partial` of a module-level function and its data, so an unchanged figure can be kept."""

    name: str
    caption: str
    draw: Callable[["Figure"], None]


@dataclass(frozen=True)
class View:
    """What the terminal shows of a table. A key whose value never changes goes above it, unless it is `kept`."""

    columns: Sequence[str]
    kept: Sequence[str] = ()
    most_rows: int = 30
    counts_remarks: bool = True  # whether a line below it points to its column `remark`
    bracketed: Sequence[str] = ()  # estimates that are shown with their `_low` and `_high`


@dataclass(frozen=True)
class Lead:
    """A table that opens the report. Cells that have one of these texts stand out."""

    title: str
    table: pd.DataFrame
    good: str
    bad: str


@dataclass(frozen=True)
class Result:
    tables: dict[str, pd.DataFrame]
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the terminal and the report
    views: dict[str, View] = field(default_factory=dict)  # of the tables for the terminal
    files: dict[str, bytes] = field(default_factory=dict)  # anything else, by its path under `out`
    lead: Lead | None = None
    exit_code: int = 0
    folder: Path | None = None  # where all this was written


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
