"""The figure that most studies need: a measurement against one key, a colour for a second, and panels for the rest."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...simulate.designs.registry import OWN_KEYS, OWN_NUMBERS
from ...simulate.kernels import Array
from ..formulas.formula import Formula
from ..formulas.vectors import exact_if_constant, in_floats
from . import style
from .result import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

At = tuple[tuple[str, str], ...]
DASHES = {"exact": "-", "bound": "--", "upper": "-.", "reference": ":"}
EXACT, EULER = ("exact", "exact"), ("reference", "Euler bound")
LOWER, UPPER = ("bound", "lower bound"), ("upper", "upper bound")
STUBS = {
    "exact": "_",
    "bound": "$--$",
    "upper": r"$-\cdot$",
    "reference": r"$\cdots$",
}  # for a value with no neighbour to be joined to
MOST_MARKERS = 48
LOG_X_SPAN = 8  # the largest place over the least


@dataclass(frozen=True)
class Overlay:
    """A formula to draw as a smooth line. Between two points, the values that it reads are interpolated."""

    formula: Formula
    label: str
    columns: Mapping[str, str]  # for each name that it reads
    fixed: Sequence[str] = ()  # it is drawn only along a curve on which these stay the same

    def along(self, rows: pd.DataFrame, places: Array) -> Array:
        from scipy.interpolate import PchipInterpolator

        rows, scope = rows.drop_duplicates("_x"), {}
        for name, column in self.columns.items():
            values = rows[column].to_numpy(float, na_value=np.nan)
            if not np.isfinite(values).all() or (name in self.fixed and np.ptp(values)):
                return np.full(len(places), np.nan)
            scope[name] = PchipInterpolator(rows["_x"], values)(places) if np.ptp(values) else exact_if_constant(values)
        return np.broadcast_to(in_floats(self.formula, scope), len(places))


@dataclass(frozen=True)
class Curves:
    """How to draw a table that has the column `at` of its points. Other names here are columns too."""

    x: str  # a key; see `sweep`
    y: str
    ylabel: str
    colour: Sequence[str] = ()  # the first of these keys that varies gets the colours
    band: tuple[str, str] | None = ("ci_low", "ci_high")
    theory: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # column: (one of DASHES, label)
    xlabel: str | None = None
    position: str | None = None  # the column along the axis, where that is a function of x such as N/n
    log_x: bool = False
    log_y: bool = False  # a zero is then drawn as an upper limit, at the top of its band
    limits: tuple[float | None, float | None] = (None, None)
    hollow: tuple[str, str] | None = None  # (column, label): points to mark, such as unreliable ones
    measured: str = "measured"  # the legend's name for the points, where no key has the colours
    share_y: bool = True
    overlays: Sequence[Overlay] = ()
    ticks: Sequence[str] = ()  # the names at 0, 1, …, where the axis is of names


def sweep(table: pd.DataFrame, keys: Sequence[str] = ("N", "p", "k", "n", *OWN_NUMBERS)) -> str:
    """Of these keys and the table's variables, the one that was given the most values, or else the first."""
    return max([*keys, *variables_of(table)], key=lambda key: max(1, len({at[key] for at in table["at"] if key in at})))


def variables_of(table: pd.DataFrame) -> dict[str, str]:
    """The user's own, and their columns."""
    return dict(table.attrs.get("variables", {}))


def spans_decades(places: Sequence[Any]) -> bool:
    """Whether these places along an axis call for a logarithmic one: they lie far apart, and not at even steps."""
    distinct = sorted(set(places))
    if not 0 < LOG_X_SPAN * distinct[0] <= distinct[-1]:
        return False
    return len(distinct) < 3 or bool(distinct[-1] - distinct[-2] >= 2 * (distinct[1] - distinct[0]))


def varies(table: pd.DataFrame, key: str) -> bool:
    return len({at[key] for at in table["at"] if key in at}) > 1


def facets(table: pd.DataFrame, leave: Sequence[str]) -> tuple[dict[At, pd.DataFrame], dict[str, str], str]:
    """Split by every key but those in `leave`: the panels, what they all share, and a remark if some are left out."""
    hidden = {*leave, *(("p", "k") if {"p", "k"} & set(leave) else ())}
    places: dict[At, list[int]] = {}
    for place, at in enumerate(table["at"]):
        places.setdefault(tuple(item for item in at.items() if item[0] not in hidden), []).append(place)
    shared = dict(item for item in next(iter(places)) if all(item in at for at in places))
    chosen = list(places)[: style.MOST_PANELS]
    split = {tuple(item for item in at if item[0] not in shared): table.iloc[places[at]] for at in chosen}
    remark = f" The first {len(chosen)} of {len(places):,} panels are drawn." if len(chosen) < len(places) else ""
    return split, {key: text for key, text in shared.items() if key != "seed" and (key, text) != ("noise", "0")}, remark


def curves(name: str, caption: str, table: pd.DataFrame, chart: Curves) -> Plot:
    if chart.x == "k" and not chart.position:  # a Bernoulli row has p·n ones on average
        table = table.assign(k=table["k"].astype(float).fillna(table["p"] * table["n"]))
    variables = variables_of(table)
    if chart.x in variables:
        chart = replace(chart, position=chart.position or variables[chart.x])
    elif (
        chart.x in OWN_KEYS and not chart.position
    ):  # a design that does not take the key is the same all along the axis
        every = sorted(table[chart.x].dropna().unique())
        table = table.assign(**{chart.x: [every if pd.isna(x) else x for x in table[chart.x]]}).explode(chart.x)
    along = ("p", "k") if chart.x in ("p", "k") else (chart.x,)
    keys = [*chart.colour, *OWN_KEYS, "entries", *variables] if chart.colour else []
    counts = {key: len({at.get(key) for at in table["at"]}) for key in keys if key not in along}
    colour = next((key for key, count in counts.items() if 1 < count <= len(style.PALETTE)), "")
    split, shared, remark = facets(table, [chart.x, colour])
    return Plot(name, caption + remark, partial(_draw, chart, colour, split, shared))


def facet_panels(figure: "Figure", split: Mapping[At, pd.DataFrame], **share: Any) -> list["Axes"]:
    """One panel a facet. Where two keys vary, the second runs along a row."""
    across = len({at[-1] for at in split if len(at) > 1})
    columns = across if 1 < across <= 4 and len(split) % across == 0 else None
    return style.panels(figure, [style.describe(dict(at)) for at in split], columns, **share)


def _draw(chart: Curves, colour: str, split: dict[At, pd.DataFrame], shared: dict[str, str], figure: "Figure") -> None:
    from matplotlib.ticker import MaxNLocator

    grid = facet_panels(figure, split, sharey=chart.share_y)
    values = list(dict.fromkeys(at.get(colour, "") for panel in split.values() for at in panel["at"]))
    styles = style.styles(colour, values)
    for value, marks in styles.items():
        name = style.describe({colour: value}) if value else chart.measured
        grid[0].plot([], [], linestyle="", label=f" {name}" if name.startswith("_") else name, **marks)
    for axes, panel in zip(grid, split.values(), strict=True):
        panel = panel.assign(_x=panel[chart.position or chart.x].astype(float)).sort_values("_x", kind="stable")
        series = {value: panel[[at.get(colour, "") == value for at in panel["at"]]] for value in values}
        series = {value: rows for value, rows in series.items() if len(rows)}
        for value, rows in series.items():
            _measured(axes, chart, rows, styles[value])
        _theory(axes, chart, series, styles)
        _overlays(axes, chart, series, styles)
        if chart.ticks:
            axes.set(xticks=range(len(chart.ticks)), xticklabels=chart.ticks, xlim=(-0.5, len(chart.ticks) - 0.5))
        elif chart.log_x and (panel["_x"] > 0).all():
            _log_ticks(axes, panel["_x"].unique())
        else:
            whole = bool((panel["_x"] % 1 == 0).all())
            axes.xaxis.set_major_locator(MaxNLocator(6, integer=whole, steps=[1, 2, 5, 10], min_n_ticks=1))
    if chart.log_y:
        for group in [grid] if chart.share_y else [[axes] for axes in grid]:
            _log_heights(group)
    for axes in grid:
        axes.set_ylim(*chart.limits)
    xlabel = style.axis_label(chart.x) if chart.xlabel is None else chart.xlabel
    style.label(figure, grid, xlabel, chart.ylabel, style.describe(shared))


def _column(rows: pd.DataFrame, name: str, chart: Curves) -> Any:
    values = rows[name].to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values) & ((values > 0) | (not chart.log_y)), values, np.nan)


def _measured(axes: "Axes", chart: Curves, rows: pd.DataFrame, marks: dict[str, Any]) -> None:
    x, y, colour = rows["_x"].to_numpy(), _column(rows, chart.y, chart), marks["color"]
    thinned = np.arange(len(x)) % -(-len(x) // MOST_MARKERS) == 0
    marked = rows[chart.hollow[0]].to_numpy(bool) if chart.hollow else np.zeros(len(x), bool)
    if not chart.ticks and not chart.overlays:
        axes.plot(x, y, color=colour, linewidth=0.5, alpha=0.6)
    spacing = None if thinned.all() else 0.04  # of the panel's diagonal, so that steep parts keep their markers
    shown = ~marked & np.isfinite(y)
    axes.plot(x[shown], y[shown], linestyle="", markevery=spacing, **marks)
    if chart.hollow and marked.any():
        axes.plot(x[marked], y[marked], linestyle="", markerfacecolor="white", **marks | {"ms": marks["ms"] + 2})
        axes.plot([], [], "o", color="0.3", markerfacecolor="white", markersize=5, label=chart.hollow[1])
    if chart.band:
        low, high = (_column(rows, name, chart) for name in chart.band)
        if not chart.ticks:
            axes.fill_between(x, low, high, color=colour, alpha=0.22, linewidth=0)
        if chart.ticks or np.isfinite(low).sum() < 3:  # too few points for a band to show
            axes.vlines(x, low, high, color=colour, linewidth=0.8)
        zeros = (rows[chart.y].to_numpy(float, na_value=np.nan) == 0) & np.isfinite(high)
        if chart.log_y and zeros.any():
            thinned[np.argmax(zeros)] = True
            axes.plot(x[zeros & thinned], high[zeros & thinned], "v", color=colour, markerfacecolor="none")
            axes.plot([], [], "v", color="0.3", markerfacecolor="none", label="none seen: upper limit")


def _theory(axes: "Axes", chart: Curves, series: dict[str, pd.DataFrame], styles: dict[str, dict[str, Any]]) -> None:
    """A line has the colour of its curve, or is grey where all curves share it."""
    for name, (kind, text) in chart.theory.items():
        lines = {value: (rows["_x"].to_numpy(), _column(rows, name, chart)) for value, rows in series.items()}
        first = next(iter(lines.values()))
        common = all(np.array_equal(line, first, equal_nan=True) for line in lines.values())
        for value, (x, y) in lines.items():
            if np.isfinite(y).any():
                colour, known = "0.25" if common else styles[value]["color"], np.isfinite(np.r_[np.nan, y, np.nan])
                alone = known[1:-1] if chart.ticks else known[1:-1] & ~known[:-2] & ~known[2:]
                axes.plot(
                    x,
                    np.where(alone, np.nan, y) if chart.ticks else y,
                    DASHES[kind],
                    color=colour,
                    linewidth=1,
                    zorder=1.5,
                )
                if alone.any() and (len(x) == 1 or kind == "exact"):
                    axes.plot(x[alone], y[alone], ls="", marker=STUBS[kind], color=colour, markersize=14, mew=0.7)
                axes.plot([], [], DASHES[kind], color="0.25", linewidth=1, label=text)
                if common:
                    break


def _overlays(axes: "Axes", chart: Curves, series: dict[str, pd.DataFrame], styles: dict[str, dict[str, Any]]) -> None:
    for overlay, dashes in zip(chart.overlays, itertools.cycle(["-", "--", "-.", ":"])):
        for value, rows in series.items():
            first, last = rows["_x"].min(), rows["_x"].max()
            places = (np.geomspace if chart.log_x and first > 0 else np.linspace)(first, last, 200)
            if first < last and not chart.ticks:
                axes.plot(places, overlay.along(rows, places), dashes, color=styles[value]["color"], linewidth=1)
        axes.plot([], [], dashes, color="0.25", linewidth=1, label=overlay.label)


def _log_heights(group: list["Axes"]) -> None:
    """A log axis that the points and lines fill, however far down a band goes."""
    heights = np.concatenate([np.asarray(line.get_ydata(), float) for axes in group for line in axes.lines])
    if len(heights := heights[heights > 0]):
        group[0].set_yscale("log")
        least, most = heights.min(), heights.max()
        group[0].set_ylim(bottom=max(group[0].get_ylim()[0], least / max(10, (most / least) ** 0.05)))


def _log_ticks(axes: "Axes", values: Any) -> None:
    """A log axis with plain numbers on it: the values themselves where they are few and well apart."""
    from matplotlib.ticker import LogLocator, NullLocator

    axes.set_xscale("log")
    span = np.log10(values.max() / values.min())
    if 1 < len(values) <= 8 and np.diff(np.log10(values)).min() > span / 10:
        axes.set_xticks(values)
    else:
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if span > 2 else (1, 2, 5) if span > 0.7 else range(1, 10)))
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:.0f}" if value >= 100 else f"{value:.3g}")
    axes.xaxis.set_minor_locator(NullLocator())
