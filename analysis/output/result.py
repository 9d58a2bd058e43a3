"""What a study gives: tables, figures and notes, and how to show them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...conf.schema import KEYS
from ...simulate.designs.registry import DESIGN_KEYS
from ...simulate.engine.experiment import name_of
from ...simulate.errors import InputError
from ..config.layout import FigureKeys, TableKeys
from ..config.point import VARIABLE_PREFIX, Point
from .trials import CellTrials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AS_IT_IS = FigureKeys()
QUESTION_KEYS = [key for key in KEYS if KEYS[key].many and key not in ("of", "fit", "quantity")]


@dataclass(frozen=True)
class Plot:
    """`draw` is a `functools.partial` of a module-level function and its data, so an unchanged figure can be kept."""

    name: str
    caption: str
    draw: Callable[["Figure"], None]
    keys: FigureKeys = AS_IT_IS
    redraw: Callable[[FigureKeys], "Plot"] | None = None  # where the keys can rearrange its data
    note: str = ""  # on what it leaves out

    def shaped(self, keys: FigureKeys) -> "Plot":
        return self.redraw(keys) if self.redraw else replace(self, keys=keys)


@dataclass(frozen=True)
class View:
    """What the terminal and the .tex file show of a table. A key that never changes is set apart, unless `kept`."""

    columns: Sequence[str]
    others: Sequence[str] = ()  # the table's further columns
    kept: Sequence[str] = ()
    most_rows: int = 30
    counts_remarks: bool = True  # whether a line below it points to its column `remark`
    bracketed: Sequence[str] = ()  # estimates that the terminal shows with their `_low` and `_high`
    has_cells: bool = True  # whether each cell of the grid has rows of its own


@dataclass(frozen=True)
class Lead:
    """A table that opens the report. Cells that have one of these texts stand out."""

    title: str
    table: pd.DataFrame
    figures: list[str | None]  # the one that each row links to
    good: str
    bad: str


@dataclass(frozen=True)
class Finding:
    """A sentence that opens the report, and the figures that show it."""

    text: str
    figures: list[str]


@dataclass(frozen=True, repr=False)
class Result:
    """Public are `tables`, `folder`, `figure` and `trials`."""

    tables: dict[str, pd.DataFrame]
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the terminal and the report
    views: dict[str, View] = field(default_factory=dict)  # of the tables for the terminal
    files: dict[str, bytes] = field(default_factory=dict)  # anything else, by its path under `out`
    sources: Mapping[str, Sequence[CellTrials]] = field(default_factory=dict)  # of each table that comes from trials
    printed: dict[str, tuple[View, TableKeys]] = field(default_factory=dict)  # how each table goes into LaTeX
    lead: Lead | None = None
    findings: list[Finding] = field(default_factory=list)
    exit_code: int = 0
    folder: Path | None = None  # where all this was written

    def figure(self, name: str | None = None) -> "Figure":
        """The figure of this name, or the first, as a new matplotlib Figure to edit and save.

        >>> from tempfile import mkdtemp
        >>> from learnopt.analysis import run
        >>> result = run("rank", n=8, trials=100, figure={"width": 3.3}, out=mkdtemp())
        >>> float(result.figure("full_rank").get_figwidth())
        3.3
        """
        from .figures.page import figure_of

        return figure_of(named("figure", name, {plot.name: plot for plot in self.plots}))

    def trials(self, name: str | None = None) -> pd.DataFrame:
        """A row for each trial of each cell behind the table of this name, or the first.

        >>> from tempfile import mkdtemp
        >>> from learnopt.analysis import run
        >>> trials = run("rank", n=8, N=[8, 9], field="F2", trials=100, out=mkdtemp()).trials("rank")
        >>> len(trials), bool(trials["rows_needed"].min() >= 8)
        (100, True)
        """
        cells = named("table with trials", name, self.sources)
        starts = public(make_table(cell.labels for cell in cells))
        frames = [cell.frame() for cell in cells]
        repeated = starts.loc[starts.index.repeat([len(frame) for frame in frames])].reset_index(drop=True)
        values = pd.concat(frames, ignore_index=True)
        return repeated.rename(columns={name: f"{name}_key" for name in values}).join(values)

    def __repr__(self) -> str:
        tables, figures = ", ".join(self.tables), ", ".join(plot.name for plot in self.plots)
        return f"<learnopt result in {self.folder}; tables: {tables or 'none'}; figures: {figures or 'none'}>"

    def _repr_html_(self) -> str:
        from .report import in_a_notebook

        return in_a_notebook(self)


def named(what: str, name: str | None, found: Mapping[str, Any]) -> Any:
    """The item of this name, or the first."""
    if not found:
        raise InputError(f"this run has no {what}")
    if name is not None and name not in found:
        raise InputError(f"this run has no {what} called {name!r}: choose from {', '.join(found)}")
    return found[name or next(iter(found))]


def make_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """A table whose counts stay integers beside empty values. None is a value that does not apply.

    A variable's column has the variable's name, unless another column has. `attrs["variables"]` maps one to the other.
    """
    rows = list(rows)
    columns = {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
    variables = {name.removeprefix(VARIABLE_PREFIX): name for name in columns if name.startswith(VARIABLE_PREFIX)}
    free = {column: name for name, column in variables.items() if name not in columns}
    series = {
        free.get(name, name): pd.Series(columns[name], dtype=_dtype(columns[name])) for name in _in_order(columns)
    }
    table = pd.DataFrame(series)
    table.attrs["variables"] = {name: free.get(column, column) for name, column in variables.items()}
    return table


def public(table: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that only figures read: `at`, and those whose names start with an underscore."""
    variables = table.attrs.get("variables", {}).values()
    return table[[name for name in table if name in variables or not (name == "at" or name.startswith("_"))]]


def _in_order(columns: Iterable[str]) -> list[str]:
    """As they first occur, except that the design's keys and the variables that only some rows have join the others."""
    names = list(columns)
    if "design" not in names or "k" not in names:
        return names
    own = [name for name in DESIGN_KEYS[DESIGN_KEYS.index("k") + 1 :] if name in names]
    own += [name for name in names if name.startswith(VARIABLE_PREFIX)]
    others = [name for name in names if name not in own]
    return [*others[: others.index("k") + 1], *own, *others[others.index("k") + 1 :]]


def _dtype(values: list[Any]) -> str | None:
    kinds = {type(value) for value in values} - {type(None)}
    if not kinds:
        return "float64"
    return "Int64" if bool not in kinds and all(issubclass(kind, Integral) for kind in kinds) else None


def cell_columns(point: Point) -> dict[str, Any]:
    """The start of the row of a question that a user typed: every key that it uses and that can sweep."""
    others = [key for key in KEYS if key in point.axes and KEYS[key].many and key not in (*DESIGN_KEYS, *point.own)]
    values = {key: name_of(point.values[key]) for key in others}
    return point.labels | {key: float(value) if isinstance(value, Fraction) else value for key, value in values.items()}


def question_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """The keys come first, though only some rows have them."""
    rows = list(rows)
    keys = [key for key in ("at", *QUESTION_KEYS) if any(key in row for row in rows)]
    return make_table({**dict.fromkeys(keys), **row} for row in rows)


def shared_labels(starts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The start of a row that stands for several. A key in which they differ is empty."""

    def shared(some: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in some[0].items() if all(each.get(key) == value for each in some)}

    return dict.fromkeys(starts[0]) | shared(starts) | {"at": shared([start["at"] for start in starts])}
