"""Formulas as smooth lines over a figure."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import Formula, parse
from ....simulate.formulas.vectors import exact_if_constant, in_floats
from ....simulate.kernels import Array
from ..tables.formulas import column_of, evaluated, names_read
from ..tables.table import Table
from . import style
from .facets import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLACE = "place on the axis"  # the column that has it. No variable can have this name
STEPS = 300  # of a smooth line
DASHES: Sequence[Any] = "-", "--", "-.", ":", (0, (9, 2)), (0, (5, 1.5, 1, 1.5, 1, 1.5)), (0, (2, 3)), (0, (9, 2, 3, 2))
DENSITY_FORMULAS = {"p": "k/n", "k": "p*n"}  # for the one that was not given
Polyline = tuple[Array, Array]


class CurveAxis(NamedTuple):
    key: str  # that runs along a curve
    position: Formula | None = None  # where the axis shows a function of it


@dataclass(frozen=True)
class Overlay:
    formula: Formula
    label: str
    columns: Mapping[str, str]  # the column behind each name that it reads
    fixed: Sequence[str] = ()  # it is drawn only along a curve on which these stay the same

    @staticmethod
    def typed(formula: Formula, table: Table) -> "Overlay":
        """Read a user's overlay, in which x is the place on the axis, unless a variable has that name."""
        position = [] if "x" in table.variables else ["x"]
        with prefix_errors("figure.overlay"):
            columns = {name: name for name in names_read(formula, table, position)}
        columns |= {name: PLACE for name in position if name in formula.names}
        return Overlay(formula, style.formula(formula), columns)

    def line(self, rows: Table, across: Array, axis: CurveAxis | None) -> Polyline | None:
        """Return the line of one series. It spans these rows, or all `across` if only x changes along it."""
        values = {name: column_of(column, rows) for name, column in self.columns.items()}
        changing = [name for name, column in self.columns.items() if column != PLACE and np.ptp(values[name])]
        if not all(np.isfinite(column).all() for column in values.values()) or set(changing) & set(self.fixed):
            return None
        scope = {name: column[:1] for name, column in values.items()}
        try:
            places, between = _between(rows, changing, axis) if changing else (across, {})
            scope |= between | {name: places for name, column in self.columns.items() if column == PLACE}
            exact = {name: exact_if_constant(column) for name, column in scope.items()}
            return places, np.broadcast_to(in_floats(self.formula, exact), len(places))
        except InputError:  # something that it reads has no value between two points, such as the length of a sum
            return rows[PLACE].to_numpy(float), evaluated(self.formula, values, len(rows))


def _between(rows: Table, names: Sequence[str], axis: CurveAxis | None) -> tuple[Array, dict[str, Array]]:
    """Return many places from the first row to the last, and the values of these names there."""
    if axis is None:
        raise InputError("no key runs along the axis")
    key = "q" if axis.key == "field" else axis.key
    knots = np.unique(column_of(key, rows))
    if not np.isfinite(knots).all():
        raise InputError(f"{key} has no value at some point")
    steps = np.union1d(knots, (np.geomspace if knots[0] > 0 else np.linspace)(knots[0], knots[-1], STEPS))
    at_rows = np.searchsorted(steps, column_of(key, rows))

    def worked_out(formula: Formula, waiting: Collection[str]) -> Array:
        return evaluated(formula, {name: along(name, waiting) for name in names_read(formula, rows)}, len(steps))

    def along(name: str, waiting: Collection[str] = ()) -> Array:
        """Follow the formula that a key was typed as, such as N = n + 2. Interpolation would only be a guess."""
        known = column_of(name, rows)
        if name == key:
            return steps
        if not np.ptp(known):
            return np.full(len(steps), known[0])
        typed = rows.typed[0].get(name) or DENSITY_FORMULAS.get(name)
        if typed and name not in waiting:
            values = worked_out(parse(typed), [*waiting, name])
            if np.allclose(values[at_rows], known, rtol=1e-9, atol=0):
                return values
        raise InputError(f"{name} has no value between two points")

    return worked_out(axis.position, ()) if axis.position else steps, {name: along(name) for name in names}


def draw_overlays(
    axes: "Axes",
    overlays: Sequence[Overlay],
    series: Series,
    styles: style.Styles,
    xlim: tuple[float | None, float | None] | None,
    axis: CurveAxis | None = None,
    taken: Collection[str] = (),
) -> None:
    """Draw each line in the colour of its series, or in black if all share it, with dashes that are not `taken`."""
    if not overlays:
        return
    x = np.concatenate([rows[PLACE].to_numpy(float) for rows in series.values()])
    given, seen = xlim or (None, None), (x.min(), x.max()) if np.ptp(x) else axes.get_xlim()
    first, last = (end if typed is None else typed for typed, end in zip(given, seen, strict=True))
    across = (np.geomspace if axes.get_xscale() == "log" and first > 0 else np.linspace)(first, last, STEPS)
    for overlay, dashes in zip(overlays, itertools.cycle(each for each in DASHES if each not in taken)):
        lines = {facet: line for facet, rows in series.items() if (line := overlay.line(rows, across, axis))}
        is_shared = len(lines) == len(series) and are_equal(list(lines.values()))
        for facet, (places, heights) in list(lines.items())[: 1 if is_shared else None]:
            colour = style.grey(0.1) if is_shared else styles[facet]["color"]
            heights = np.where(np.isfinite(heights), heights, np.nan)
            axes.plot(places, heights, ls=dashes, color=colour, linewidth=1, zorder=2.5, gid="overlay")
        if lines:
            axes.plot([], [], ls=dashes, color=style.grey(0.1), linewidth=1, label=overlay.label)


def are_equal(lines: Sequence[Polyline]) -> bool:
    return all(np.array_equal(line, lines[0], equal_nan=True) for line in lines)
