"""Formulas as smooth lines over a figure."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...simulate.errors import InputError, blamed
from ...simulate.kernels import Array
from ..formulas.formula import Formula
from ..formulas.vectors import exact_if_constant, in_floats
from . import style
from .columns import column_of, evaluated, names_read
from .facets import At

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLACES = 300
DASHES = "-", "--", "-.", ":"
Line = tuple[Array, Array]


@dataclass(frozen=True)
class Overlay:
    formula: Formula
    label: str
    columns: Mapping[str, str]  # for each name that it reads. The axis is `_x`
    fixed: Sequence[str] = ()  # it is drawn only along a curve on which these stay the same

    @staticmethod
    def typed(formula: Formula, table: pd.DataFrame) -> "Overlay":
        with blamed("figure.overlay"):
            columns = {name: name for name in names_read(formula, table, ["x"])}
        return Overlay(formula, style.formula(formula), columns | ({"x": "_x"} if "x" in formula.names else {}))

    def line(self, rows: pd.DataFrame, across: Array, axis: tuple[Formula, str] | None) -> Line | None:
        """If it reads nothing that changes but x, it goes all `across`. Else it goes as far as these rows do.

        `axis` has the formula for x, if there is one, and the key that runs along a curve.
        """
        values = {name: column_of(column, rows) for name, column in self.columns.items()}
        changing = [name for name, column in self.columns.items() if column != "_x" and np.ptp(values[name])]
        if not all(np.isfinite(column).all() for column in values.values()) or set(changing) & set(self.fixed):
            return None
        x = rows["_x"].to_numpy(float)
        try:
            if changing:
                places, scope = _between(rows, values, axis)
            else:
                places, scope = across, {name: column[:1] for name, column in values.items()}
            scope |= {name: places for name, column in self.columns.items() if column == "_x"}
            exact = {name: exact_if_constant(column) for name, column in scope.items()}
            return places, np.broadcast_to(in_floats(self.formula, exact), len(places))
        except InputError:  # the length of a sum has no value between two points
            return x, evaluated(self.formula, values, len(x))


def _between(
    rows: pd.DataFrame, values: Mapping[str, Array], axis: tuple[Formula, str] | None
) -> tuple[Array, dict[str, Array]]:
    """Many places from the first row to the last, and the values there."""
    knots, firsts = np.unique(column_of(axis[1] if axis else "_x", rows), return_index=True)
    if len(knots) < 2 or not np.isfinite(knots).all():
        return rows["_x"].to_numpy(float), dict(values)
    steps = np.union1d(knots, (np.geomspace if knots[0] > 0 else np.linspace)(knots[0], knots[-1], PLACES))
    scope = {name: _interpolated(knots, column[firsts], steps) for name, column in values.items()}
    if axis is None:
        return steps, scope
    read = {name: _interpolated(knots, column_of(name, rows)[firsts], steps) for name in names_read(axis[0], rows)}
    return evaluated(axis[0], read, len(steps)), scope


def _interpolated(knots: Array, values: Array, steps: Array) -> Array:
    """Exact for a straight line and for a power, such as N = n + 5 or p = 3/n."""
    from scipy.interpolate import PchipInterpolator

    slopes = np.diff(values) / np.diff(knots)
    is_straight = not slopes.any() or (len(slopes) > 1 and np.allclose(slopes, slopes[0], rtol=1e-9, atol=0))
    if is_straight or min(knots[0], values.min()) <= 0:
        return np.asarray(PchipInterpolator(knots, values)(steps))
    return np.asarray(np.exp(PchipInterpolator(np.log(knots), np.log(values))(np.log(steps))))


def draw_overlays(
    axes: "Axes",
    overlays: Sequence[Overlay],
    series: Mapping[At, pd.DataFrame],
    styles: Mapping[At, dict[str, Any]],
    xlim: tuple[float | None, float | None] | None,
    axis: tuple[Formula, str] | None = None,
) -> None:
    """A line has the colour of its series, or is black where all share it."""
    if not overlays:
        return
    x = np.concatenate([rows["_x"].to_numpy(float) for rows in series.values()])
    given, seen = xlim or (None, None), (x.min(), x.max()) if np.ptp(x) else axes.get_xlim()
    first, last = (end if typed is None else typed for typed, end in zip(given, seen, strict=True))
    across = (np.geomspace if axes.get_xscale() == "log" and first > 0 else np.linspace)(first, last, PLACES)
    for overlay, dashes in zip(overlays, itertools.cycle(DASHES)):
        lines = {at: line for at, rows in series.items() if (line := overlay.line(rows, across, axis))}
        is_shared = len(lines) == len(series) and are_equal(list(lines.values()))
        for at, (places, heights) in list(lines.items())[: 1 if is_shared else None]:
            colour = "0.1" if is_shared else styles[at]["color"]
            heights = np.where(np.isfinite(heights), heights, np.nan)
            axes.plot(places, heights, dashes, color=colour, linewidth=1, zorder=2.5, gid="overlay")
        if lines:
            axes.plot([], [], dashes, color="0.1", linewidth=1, label=overlay.label)


def are_equal(lines: Sequence[Line]) -> bool:
    return all(np.array_equal(line, lines[0], equal_nan=True) for line in lines)
