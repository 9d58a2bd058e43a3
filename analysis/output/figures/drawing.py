"""Draws curves: points with their intervals, and theory as lines."""

import itertools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ....simulate.kernels import Array
from ...config.layout import FigureKeys
from ..tables.table import Table
from . import style
from .chart import Curves
from .facets import Facets, Series
from .overlays import PLACE, CurveAxis, are_equal, draw_overlays
from .style import Styles

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DASHES = {"exact": "-", "bound": "--", "upper": "-.", "reference": ":"}
STUBS = {"exact": "_", "bound": "$--$", "upper": r"$-\cdot$", "reference": r"$\cdots$"}  # for a value alone
INFINITE: dict[str, Any] = {"marker": r"$\infty$", "markersize": 8, "mew": 0.3, "linestyle": ""}
MOST_MARKERS = 48
MARKER_ROOM = 0.03  # a share of an axis
MARKER_SPACING = 0.04  # of more than those: a share of the panel's diagonal, so that steep parts keep their markers
NESTED_SIZES = 2.8, 5, 7, 8.5  # of the markers of curves that lie on each other, from the top one down
LOG_STEPS = {2.5: (1,), 1.1: (1, 2, 5), 0.6: (1, 2, 3, 5, 7)}  # of ticks, by the decades of an axis


def draw_curves(chart: Curves, split: Facets, keys: FigureKeys, figure: "Figure") -> None:
    grid = split.grid(figure, sharey=chart.share_y)
    panels = [{facet: _from_left_to_right(rows) for facet, rows in panel.items()} for panel in split.panels.values()]
    styles = _with_none_hidden(style.styles(split.series), panels, chart)
    for facet, marks in styles.items():
        name = style.describe(dict(facet)) or chart.measured  # matplotlib would skip one that starts with _
        grid[0].plot([], [], linestyle="", label=f" {name}" if name.startswith("_") else name, gid="series", **marks)
    every = [rows for series in panels for rows in series.values()]
    taken = [DASHES[kind] for name, (kind, _) in chart.theory.items() if any(rows[name].count() for rows in every)]
    for axes, series in zip(grid, panels, strict=True):
        for facet, rows in series.items():
            _points(axes, chart, rows, styles[facet])
            _intervals(axes, chart, rows, styles[facet]["color"])
        _infinite_points(axes, chart, series, styles)
        _theory(axes, chart, series, styles)
        set_ticks(axes.xaxis, chart, np.unique(np.concatenate([rows[PLACE] for rows in series.values()])))
        if not chart.ticks:
            overlays = [*chart.fits, *chart.overlays]
            draw_overlays(axes, overlays, series, styles, keys.xlim, CurveAxis(chart.x, chart.position), taken)
    for group in [grid] if chart.share_y else [[axes] for axes in grid]:
        _heights(group, chart)
    xlabel = style.axis_label(chart.x) if chart.xlabel is None else chart.xlabel
    style.label(figure, grid, xlabel, chart.ylabel, style.describe(split.shared))


def _from_left_to_right(rows: Table) -> Table:
    return rows.take(np.argsort(rows[PLACE].to_numpy(), kind="stable"))


def _column(rows: Table, name: str, chart: Curves) -> Array:
    """Return a column as heights, with NaN for what the axis cannot show."""
    values = rows[name].to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values) & ((values > 0) | (not chart.log_y)), values, np.nan)


def _with_none_hidden(styles: Styles, panels: list[Series], chart: Curves) -> Styles:
    """Give a curve larger markers if a later one covers half its points."""
    depths = dict.fromkeys(styles, 0)
    for upper, lower in itertools.combinations(reversed(styles), 2):
        if any(upper in panel and lower in panel and _covers(panel[upper], panel[lower], chart) for panel in panels):
            depths[lower] = min(max(depths[lower], depths[upper] + 1), len(NESTED_SIZES) - 1)
    if not any(depths.values()):
        return styles
    return {facet: marks | {"ms": NESTED_SIZES[depths[facet]]} for facet, marks in styles.items()}


def _covers(upper: Table, lower: Table, chart: Curves) -> bool:
    _, above, below = np.intersect1d(upper[PLACE], lower[PLACE], return_indices=True)
    first, second = _column(upper, chart.y, chart)[above], _column(lower, chart.y, chart)[below]
    return bool(2 * np.isclose(first, second, rtol=0.003, atol=0).sum() >= len(lower))


def _points(axes: "Axes", chart: Curves, rows: Table, marks: dict[str, Any]) -> None:
    x, y = rows[PLACE].to_numpy(), _column(rows, chart.y, chart)
    marked = rows[chart.hollow[0]].to_numpy(bool) if chart.hollow else np.zeros(len(x), bool)
    if not chart.ticks and not chart.fits:
        axes.plot(x, y, color=marks["color"], linewidth=0.5, alpha=0.6)
    shown = ~marked & np.isfinite(y)
    spacing = None if len(x) <= MOST_MARKERS else MARKER_SPACING
    axes.plot(x[shown], y[shown], linestyle="", markevery=spacing, gid="points", **marks)
    if chart.hollow and marked.any():
        hollow: dict[str, Any] = marks | {"ms": marks["ms"] + 1.5, "mfc": style.grey(1), "mew": 0.9}
        axes.plot(x[marked], y[marked], linestyle="", gid="points", **hollow)
        axes.plot(
            [], [], "o", color=style.grey(0.3), markerfacecolor=style.grey(1), markersize=5, label=chart.hollow[1]
        )


def _infinite_points(axes: "Axes", chart: Curves, series: Series, styles: Styles) -> None:
    """Mark infinite estimates along the top edge, each series below the last."""
    places = {facet: rows[PLACE][rows[chart.y].astype(float) == math.inf] for facet, rows in series.items()}
    for turn, facet in enumerate(facet for facet, x in places.items() if len(x)):
        heights = np.full(len(places[facet]), 1 - MARKER_ROOM * (1 + turn))
        on_top = {"transform": axes.get_xaxis_transform(), "color": styles[facet]["color"], "gid": "infinite"}
        axes.plot(places[facet], heights, **INFINITE, **on_top)
        axes.plot([], [], **INFINITE, color=style.grey(0.3), label="infinite")


def _intervals(axes: "Axes", chart: Curves, rows: Table, colour: str) -> None:
    """Draw bars or a band. On a log axis, a bar that reaches 0 goes to the floor, and a 0 is an upper limit."""
    if not chart.band:
        return
    x, (low, high) = rows[PLACE].to_numpy(), (_column(rows, name, chart) for name in chart.band)
    if chart.ticks or chart.has_bars or chart.fits or np.isfinite(low).sum() < 3:
        if chart.log_y:
            reaches_zero = np.isfinite(_column(rows, chart.y, chart)) & (rows[chart.band[0]].astype(float) <= 0)
            low = np.where(reaches_zero, np.finfo(float).tiny, low)
        axes.vlines(x, low, high, color=colour, linewidth=0.8, gid="bars")
        if chart.band_label:
            axes.plot([], [], "|", color=style.grey(0.3), markersize=8, label=chart.band_label)
    else:
        axes.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0, gid="band")
        if chart.band_label:
            axes.plot(
                [], [], color=style.grey(0.3), alpha=0.22, linewidth=6, solid_capstyle="butt", label=chart.band_label
            )
    zeros = np.flatnonzero((rows[chart.y].to_numpy(float, na_value=np.nan) == 0) & np.isfinite(high))
    if chart.log_y and len(zeros):
        zeros = zeros[:: math.ceil(len(x) / MOST_MARKERS)]
        axes.plot(x[zeros], high[zeros], "v", color=colour, markerfacecolor="none")
        axes.plot([], [], "v", color=style.grey(0.3), markerfacecolor="none", label="none seen: upper limit")


def _theory(axes: "Axes", chart: Curves, series: Series, styles: Styles) -> None:
    """Draw each line in the colour of its curve, or in grey if all share it. A value with no neighbour is a stub."""
    for name, (kind, text) in chart.theory.items():
        lines = {facet: (rows[PLACE].to_numpy(), _column(rows, name, chart)) for facet, rows in series.items()}
        is_shared = are_equal(list(lines.values()))
        for facet, (x, y) in list(lines.items())[: 1 if is_shared else None]:
            known, colour = (
                np.isfinite(np.r_[np.nan, y, np.nan]),
                style.grey(0.25) if is_shared else styles[facet]["color"],
            )
            alone = known[1:-1] if chart.ticks else known[1:-1] & ~known[:-2] & ~known[2:]
            has_stubs = alone.any() and (len(x) == 1 or kind == "exact" or bool(chart.ticks))
            if not has_stubs and (alone == known[1:-1]).all():
                continue
            if not chart.ticks:
                axes.plot(x, y, DASHES[kind], color=colour, linewidth=1, zorder=1.5, gid=text)
            if has_stubs:
                axes.plot(x[alone], y[alone], ls="", marker=STUBS[kind], color=colour, markersize=14, mew=0.7)
            axes.plot([], [], DASHES[kind], color=style.grey(0.25), linewidth=1, label=text)


def set_ticks(axis: Any, chart: Curves, places: Array) -> None:
    """Give an axis the scale and the ticks for these places of the chart's key `x`."""
    from matplotlib.ticker import MaxNLocator

    if chart.ticks:
        axis.set_ticks(range(len(chart.ticks)), chart.ticks)
        axis.axes.set(**{f"{axis.axis_name}lim": (-0.5, len(chart.ticks) - 0.5)})
    elif chart.log_x and len(places := places[places > 0]):
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        span = np.log10(places[-1] / places[0])
        _plain_numbers(axis, span)
        if 1 < len(places) <= 8 and np.diff(np.log10(places)).min() > span / 10:
            axis.set_ticks(places)
    else:
        is_whole = bool((places % 1 == 0).all())
        axis.set_major_locator(MaxNLocator(6, integer=is_whole, steps=[1, 2, 5, 10], min_n_ticks=1))


def _plain_numbers(axis: Any, decades: float) -> None:
    """Label a log axis with plain numbers, in place of powers of ten."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

    steps = next((steps for least, steps in LOG_STEPS.items() if decades >= least), None)
    axis.set_major_locator(LogLocator(subs=steps) if steps else MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
    axis.set_major_formatter(_plain_number)
    axis.set_minor_locator(NullLocator())


def _plain_number(value: float, _: int) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _heights(group: list["Axes"], chart: Curves) -> None:
    """Choose vertical limits that the points and theory fill, however far a band or an overlay goes off."""

    def scaled(heights: Any) -> Array:
        heights = np.asarray(heights, float)
        heights = heights[np.isfinite(heights)]
        return np.asarray(np.log10(heights[heights > 0]) if chart.log_y else heights)

    lines = [(line.get_gid(), scaled(line.get_ydata())) for axes in group for line in axes.lines]
    own = np.concatenate([heights for kind, heights in lines if kind not in ("overlay", "infinite")])
    overlaid = [heights for kind, heights in lines if kind == "overlay" and len(heights)]
    if len(own) and (chart.log_y or overlaid):
        reach = np.ptp(own) or max(1, abs(own[0]))
        bands = scaled([each.get_datalim(axes.transData).intervaly for axes in group for each in axes.collections])
        seen = [own, bands.clip(own.min() - max(1, reach / 20)) if chart.log_y else bands]
        for heights in overlaid:  # it is seen where it comes nearest
            seen.append(heights.clip(min(own.min(), heights.max()) - reach, max(own.max(), heights.min()) + reach))
        every = np.concatenate(seen)
        margin = (np.ptp(every) or reach) / 20
        _set_heights(group[0], chart, every.min() - margin, every.max() + margin)
    low, high = group[0].get_ylim()
    if chart.is_probability and high > 0 and low < 1:  # with a little room for markers
        top = min(1.5, low**-MARKER_ROOM) if group[0].get_yscale() == "log" else 1 + MARKER_ROOM * (1 - max(low, 0))
        group[0].set_ylim(max(low, -MARKER_ROOM * min(high, 1)), min(high, top))
    group[0].set_ylim(*chart.limits)


def _set_heights(axes: "Axes", chart: Curves, low: float, high: float) -> None:
    """Set the vertical limits. For a log axis, `low` and `high` are logarithms."""
    if not chart.log_y:
        axes.set_ylim(low, high)
        return
    axes.set(yscale="log", ylim=(10.0 ** max(low, -307), 10.0 ** min(high, 308)))
    if high - low < 2.5 and -3 < low < 4 and chart.limits == (None, None):
        _plain_numbers(axes.yaxis, high - low)
