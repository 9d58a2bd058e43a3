"""Draws an estimate as colours over two axes. An overlay is a curve on it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ....simulate.kernels import Array
from ...config.layout import FigureKeys
from ..tables.formulas import column_of
from . import style
from .chart import Curves
from .drawing import set_ticks
from .facets import Facets
from .overlays import PLACE, CurveAxis, draw_overlays

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEIGHT = "place on the vertical axis"  # the column that has it
MOST_TICKED = 8  # places of an axis, for each to get a tick


def draw_heat_map(chart: Curves, upward: Curves, split: Facets, keys: FigureKeys, figure: "Figure") -> None:
    """`upward` describes the vertical axis, as `chart` does the horizontal one."""
    from matplotlib.patheffects import withStroke

    grid, panels = split.grid(figure, sharex=True, sharey=True), [series[()] for series in split.panels.values()]
    xs, ys, values = ([column_of(name, rows) for rows in panels] for name in (PLACE, HEIGHT, chart.y))
    for axes, rows, x, y, z in zip(grid, panels, xs, ys, values, strict=True):
        norm = _colour_scale(chart, np.concatenate(values) if chart.share_y else z)
        mesh = axes.pcolormesh(*_cells(x, y, z, chart.log_x, upward.log_x), norm=norm, rasterized=True)
        axes.grid(False)
        if chart.hollow and (marked := rows[chart.hollow[0]].to_numpy(bool)).any():
            axes.plot(x[marked], y[marked], "o", color="black", mfc="white", mew=0.7, label=chart.hollow[1])
        if not chart.share_y:
            figure.colorbar(mesh, ax=axes, label=chart.ylabel, aspect=30)
    if chart.share_y:
        figure.colorbar(mesh, ax=grid, label=chart.ylabel, aspect=30)
    _set_ticks(grid[0].xaxis, chart, np.unique(np.concatenate(xs)))
    _set_ticks(grid[0].yaxis, upward, np.unique(np.concatenate(ys)))
    grid[0].set(xlim=grid[0].get_xlim(), ylim=grid[0].get_ylim())  # so that no overlay widens them
    for axes, series in zip(grid, split.panels.values(), strict=True):
        draw_overlays(axes, chart.overlays, series, {}, keys.xlim, CurveAxis(chart.x, chart.position))
        for line in axes.lines:  # it must show on every colour
            line.set_path_effects([withStroke(linewidth=2, foreground=style.grey(1))])
    xlabel, ylabel = (style.axis_label(each.x) if each.xlabel is None else each.xlabel for each in (chart, upward))
    style.label(figure, grid, xlabel, ylabel, style.describe(split.shared))


def _set_ticks(axis: Any, chart: Curves, places: Array) -> None:
    """Put the ticks of a coarse grid at its own places, since nothing was measured between them."""
    set_ticks(axis, chart, places)
    has_room = np.diff(places).min(initial=np.inf) > np.ptp(places) / 10
    if len(places) <= MOST_TICKED and has_room and not (chart.ticks or chart.log_x):
        axis.set_ticks(places)


def _colour_scale(chart: Curves, values: Array) -> Any:
    """Choose a logarithmic scale only where most cells would else have one colour."""
    from matplotlib.colors import LogNorm, Normalize

    known = values[np.isfinite(values)]
    if len(known) and chart.log_y and known.min() > 0 and 100 * np.median(known) < known.max():
        return LogNorm(known.min(), known.max())
    return Normalize(0, 1) if chart.is_probability or not len(known) else Normalize(known.min(), known.max())


def _cells(x: Array, y: Array, values: Array, log_x: bool, log_y: bool) -> tuple[Array, Array, Array]:
    """Return the edges and values of a mesh. Each strip along the axis with fewer places has cells of its own."""
    if len(set(y)) < len(set(x)):
        y_edges, x_edges, mesh = _cells(y, x, values, log_y, log_x)
        return x_edges, y_edges, mesh.T
    strips = [np.flatnonzero(x == place) for place in np.unique(x)]
    edges = [_edges(np.unique(y[strip]), log_y) for strip in strips]
    every = np.unique(np.concatenate(edges))
    mesh = np.full((len(every) - 1, len(strips)), np.nan)
    for column, (strip, own) in enumerate(zip(strips, edges, strict=True)):
        ends, (_, first) = np.searchsorted(every, own), np.unique(y[strip], return_index=True)
        mesh[ends[0] : ends[-1], column] = np.repeat(values[strip][first], np.diff(ends))
    return _edges(np.unique(x), log_x), every, mesh


def _edges(places: Array, is_logarithmic: bool) -> Array:
    """Return the points midway between these, and as far beyond the ends."""
    if is_logarithmic:
        return np.asarray(np.exp(_edges(np.log(places), False)))
    if len(places) == 1:
        return np.asarray(places + np.array([-1, 1]) * (0.5 if places[0] % 1 == 0 else abs(places[0]) / 10))
    padded = np.pad(places, 1, mode="reflect", reflect_type="odd")
    return np.asarray((padded[:-1] + padded[1:]) / 2)
