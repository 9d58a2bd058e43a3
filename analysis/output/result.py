"""What a study gives: tables, figures and notes, and how to show them."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...simulate.errors import InputError
from ...simulate.libraries import pd
from ..config.layout import TableKeys
from . import html
from .figures.plot import Plot
from .tables.columns import CELLS
from .tables.table import Table
from .trials import CellTrials

if TYPE_CHECKING:
    from .figures.page import StyledFigure

NOTEBOOK_ROWS, NOTEBOOK_FIGURES = 12, 4


@dataclass(frozen=True)
class Lead:
    """A table whose main columns open the report. A cell stands out if its text is `good` or `bad`."""

    title: str
    table: Table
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
    """The result of a run. Its public parts are `tables`, `folder`, `figure` and `trials`."""

    declared: dict[str, Table]
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # sentences for the terminal and the report
    shown: dict[str, Table] | None = None  # what the terminal shows, if that is not every table
    files: dict[str, bytes] = field(default_factory=dict)  # anything else, by its path under `out`
    sources: Mapping[str, Sequence[CellTrials]] = field(default_factory=dict)  # of each table that comes from trials
    table_keys: dict[str, TableKeys] = field(default_factory=dict)  # of the tables whose LaTeX the user has shaped
    lead: Lead | None = None
    findings: list[Finding] = field(default_factory=list)
    exit_code: int = 0
    folder: Path | None = None  # where all this was written

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table.frame.copy() for name, table in self.declared.items()}

    @property
    def in_terminal(self) -> dict[str, Table]:
        return self.declared if self.shown is None else self.shown

    def figure(self, name: str | None = None) -> StyledFigure:
        """Return the figure of this name, or the first, as a new matplotlib Figure to edit and save.

        >>> from tempfile import mkdtemp
        >>> from learnopt.analysis import run
        >>> result = run("rank", n=8, trials=100, figure={"width": 3.3}, out=mkdtemp())
        >>> float(result.figure("full_rank").get_figwidth())
        3.3
        """
        from .figures.page import figure_of  # here, since matplotlib takes a while to load

        return figure_of(named("figure", name, {plot.name: plot for plot in self.plots}))

    def trials(self, name: str | None = None) -> pd.DataFrame:
        """Return a row for each trial of each cell behind the table of this name, or the first.

        >>> from tempfile import mkdtemp
        >>> from learnopt.analysis import run
        >>> trials = run("rank", n=8, N=[8, 9], field="F2", trials=100, out=mkdtemp()).trials("rank")
        >>> len(trials), bool(trials["rows_needed"].min() >= 8)
        (100, True)
        """
        cells = named("table with trials", name, self.sources)
        starts = Table.of(CELLS, (cell.keys for cell in cells)).frame
        frames = [cell.frame() for cell in cells]
        repeated = starts.loc[starts.index.repeat([len(frame) for frame in frames])].reset_index(drop=True)
        values = pd.concat(frames, ignore_index=True)
        return repeated.rename(columns={name: f"{name}_key" for name in values}).join(values)

    def __repr__(self) -> str:
        tables, figures = ", ".join(self.declared), ", ".join(plot.name for plot in self.plots)
        return f"<learnopt result in {self.folder}; tables: {tables or 'none'}; figures: {figures or 'none'}>"

    def _repr_html_(self) -> str:
        tables = {name: html.shortened(each, NOTEBOOK_ROWS) for name, each in (self.shown or self.declared).items()}
        figures = (self.figure(plot.name) for plot in self.plots[:NOTEBOOK_FIGURES])
        pictures = [(figure.get_figwidth(), b64encode(figure.as_bytes("png")).decode()) for figure in figures]
        return html.page("notebook", result=self, tables=tables, figures=pictures)


def named(what: str, name: str | None, found: Mapping[str, Any]) -> Any:
    """Return the item of this name, or the first."""
    if not found:
        raise InputError(f"this run has no {what}")
    if name is not None and name not in found:
        raise InputError(f"this run has no {what} called {name!r}: choose from {', '.join(found)}")
    return found[name or next(iter(found))]
