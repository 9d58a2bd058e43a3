"""The figures of study=measure: the estimates along the key that varies most, and the histograms."""

from collections import Counter
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ....simulate.formulas.printing import Number, as_float, log10
from ...config.layout import FigureKeys
from ...estimation.intervals import Estimate
from ...output.figures import style
from ...output.figures.chart import Curves
from ...output.figures.estimates import estimates_plot
from ...output.figures.facets import Facets, facets, swept_keys
from ...output.figures.labels import expression_label, measured_label
from ...output.figures.overlays import Overlay, draw_overlays
from ...output.fits import FittedLaws
from ...output.result import AS_IT_IS, Plot
from .reading import Reading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LOG_Y_SPAN = 1000  # the axis is logarithmic where the largest estimate is this many times the least
TINY = Fraction(1, 10**300)  # below this a log axis gives way to logarithms on a plain one
MOST_OVERLAID = 4  # histograms in a panel


def measure_plot(found: list[tuple[Reading, Estimate]], fits: FittedLaws) -> Plot:
    measured = {reading.of.text: reading.of for reading, _ in found}
    label = measured_label(found[0][0].of) if len(measured) == 1 else None
    names = {text: measured_label(each) or style.plain(text) for text, each in measured.items()}
    if len(set(names.values())) < len(names):
        names = {text: style.plain(text) for text in names}
    values = [estimate.value for _, estimate in found if isinstance(estimate.value, Fraction)]
    positive = [value for value in values if value > 0] if min(values, default=0) >= 0 else []
    is_tiny = min(positive, default=1) < TINY

    varying = Counter(key for key, _ in {item for reading, _ in found for item in reading.point.at.items()})

    def height(value: Number | None) -> float | None:
        if not is_tiny:
            return as_float(value)
        return log10(value) if isinstance(value, Fraction) and value > 0 else None

    def row(reading: Reading, estimate: Estimate) -> dict[str, Any]:
        labels, heights = reading.labels, estimate.interval.map(height).columns("y", "ci")
        replaced = [key for key in labels["at"] if all(key in each.overrides for each in reading.of.measurements)]
        at = {key: text for key, text in labels["at"].items() if key not in replaced or varying[key] > 1}
        at = at if label else {style.CAPTION: names[reading.of.text]} | at
        return labels | heights | {"at": at, "known": height(reading.exact)}

    chart = Curves(
        "",
        "y",
        (r"$\log_{10}$ of " if is_tiny else "") + (label or "estimate"),
        theory={"known": ("exact", "exact")},
        log_y=bool(positive) and LOG_Y_SPAN * min(positive) <= max(positive) and not is_tiny,
        share_y=len(measured) == 1,
    )
    caption = f"Measured: {', '.join(measured)}. Points are estimates, with their intervals."
    rows = {reading.place: row(reading, estimate) for reading, estimate in found}
    return estimates_plot("measure", caption, rows, chart, [] if is_tiny else fits)


def distribution_plot(readings: list[Reading], table: pd.DataFrame, keys: FigureKeys = AS_IT_IS) -> Plot:
    redraw = partial(distribution_plot, readings, table)
    labels = {reading.of.text: expression_label(reading.of.measurements[0]) for reading in readings}
    if len(labels) > 1:
        table = table.assign(
            at=[{style.CAPTION: style.plain(of)} | at for of, at in zip(table["of"], table["at"], strict=True)]
        )
    swept = [key for key in swept_keys(table) if key != style.CAPTION]
    colours = [key for key in swept if 1 < len({at.get(key) for at in table["at"]}) <= MOST_OVERLAID][:1]
    finite = table[np.isfinite(table["low"].astype(float))]
    if (finite["low"] == finite["high"]).nunique() > 1:  # shares of single values and densities have no common scale
        colours = []
    split = facets(table if keys.bounds else table.assign(exact=np.nan), None, colours, keys)
    overlays = [Overlay.typed(formula, table) for formula in keys.overlay]
    xlabel = next(iter(labels.values())) if len(labels) == 1 else "value"
    caption = f"The distribution of {', '.join(labels)}, with an exact binomial interval for each value or bin."
    return Plot(
        "distribution", caption, partial(_draw_histograms, xlabel, split, overlays, keys), keys, redraw, split.note
    )


def _draw_histograms(xlabel: str, split: Facets, overlays: list[Overlay], keys: FigureKeys, figure: "Figure") -> None:
    grid, styles, kinds = split.grid(figure), style.styles(split.series), set()
    for axes, series in zip(grid, split.panels.values(), strict=True):
        panel = pd.concat(series.values())
        is_finite = np.isfinite(panel["low"].astype(float))
        if not is_finite.all():
            shares = " and ".join(f"{100 * share:.2g}%" for share in panel["share"][~is_finite].dropna())
            axes.set_title(f"{axes.get_title()}\n{shares} of trials are infinite, and not drawn".lstrip())
        panel = panel[is_finite]
        is_by_value = bool((panel["low"] == panel["high"]).all())
        kinds.add("share of trials" if is_by_value else "density")
        drawn = {at: some for at, rows in series.items() if len(some := rows[np.isfinite(rows["low"].astype(float))])}
        for at, rows in drawn.items():
            marks = {"color": styles[at]["color"], "label": style.describe(dict(at)) or "measured"}
            if is_by_value:
                _bars(axes, rows, _gap(panel), (split.series.index(at), len(styles)), marks)
            else:
                _steps(axes, rows, marks)
        top, seen = axes.get_ylim()[1], axes.dataLim.intervalx
        spans = {at: rows.assign(_x=rows["low"].astype(float).clip(*seen)) for at, rows in drawn.items()}
        draw_overlays(axes, overlays if drawn else [], spans, styles, keys.xlim or (seen[0], seen[1]))
        if "y" not in (keys.log or ""):
            axes.set_ylim(0, min(2 * top, axes.get_ylim()[1]))
        axes.locator_params(axis="x", nbins=6, integer=bool((panel["low"] % 1 == 0).all()), min_n_ticks=1)
    style.label(figure, grid, xlabel, " or ".join(sorted(kinds, reverse=True)), style.describe(split.shared))


def _gap(panel: pd.DataFrame) -> float:
    """The width that a single value is given: that to its nearest neighbour, but enough to be seen."""
    ends = np.unique(panel[["low", "high"]].to_numpy(float))
    return float(max(np.diff(ends).min(), np.ptp(ends) / 200)) if len(ends) > 1 else 1.0


def _numbers(rows: pd.DataFrame, *columns: str) -> list[Any]:
    return [rows[column].to_numpy(float, na_value=np.nan) for column in columns]


def _bars(axes: "Axes", rows: pd.DataFrame, gap: float, turn: tuple[int, int], marks: dict[str, Any]) -> None:
    place, count = turn
    value, share, low, high, exact = _numbers(rows, "low", "share", "ci_low", "ci_high", "exact")
    width = 0.8 * gap / count
    x = value + (place - (count - 1) / 2) * width
    axes.bar(x, share, width, alpha=0.75, linewidth=0, **marks)
    axes.vlines(x, low, high, color="0.15", linewidth=0.7)
    if np.isfinite(exact).any():
        axes.plot(x, exact, "o", color="0.15", markerfacecolor="white", markersize=3, mew=0.7, label="exact")


def _steps(axes: "Axes", rows: pd.DataFrame, marks: dict[str, Any]) -> None:
    """A wide bin of outlying values is not drawn."""
    left, right, share, low, high = _numbers(rows, "low", "high", "share", "ci_low", "ci_high")
    widths = right - left
    kept = widths < 1.5 * np.median(widths)
    edges, widths = np.append(left[kept], right[kept][-1]), widths[kept]
    axes.stairs(
        high[kept] / widths,
        edges,
        baseline=low[kept] / widths,
        fill=True,
        color=marks["color"],
        alpha=0.22,
        linewidth=0,
    )
    axes.stairs(share[kept] / widths, edges, linewidth=1, **marks)
