"""The figures of study=measure: the estimates along the key that varies most, and the histograms."""

from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...estimation.intervals import Estimate
from ...formulas.printing import Number, as_float, log10
from ...output import style
from ...output.curves import At, Curves, facet_panels, facets
from ...output.estimates import estimates_plot
from ...output.fits import Fits
from ...output.labels import expression_label, measured_label
from ...output.result import Plot
from .reading import Reading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LOG_Y_SPAN = 1000  # the axis is logarithmic where the largest estimate is this many times the least
TINY = Fraction(1, 10**300)  # below this a log axis gives way to logarithms on a plain one
MOST_OVERLAID = 4  # histograms in a panel


def measure_plot(found: list[tuple[Reading, Estimate]], fits: Fits) -> Plot:
    measured = {reading.of.text: reading.of for reading, _ in found}
    label = measured_label(*measured.values()) if len(measured) == 1 else None
    values = [estimate.value for _, estimate in found if isinstance(estimate.value, Fraction)]
    positive = [value for value in values if value > 0] if min(values, default=0) >= 0 else []
    is_tiny = min(positive, default=1) < TINY

    def height(value: Number | None) -> float | None:
        if not is_tiny:
            return as_float(value)
        return log10(value) if isinstance(value, Fraction) and value > 0 else None

    def row(reading: Reading, estimate: Estimate) -> dict[str, Any]:
        labels, heights = reading.labels, estimate.interval.map(height).columns("y", "ci")
        at = labels["at"] if label else {style.CAPTION: reading.of.text} | labels["at"]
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


def distribution_plot(readings: list[Reading], table: pd.DataFrame) -> Plot:
    labels = {reading.of.text: expression_label(reading.of.measurements[0]) for reading in readings}
    if len(labels) > 1:
        table = table.assign(at=[{style.CAPTION: of} | at for of, at in zip(table["of"], table["at"], strict=True)])
    keys = [key for key in dict.fromkeys(key for at in table["at"] for key in at) if key != style.CAPTION]
    colour = next((key for key in keys if 1 < len({at.get(key) for at in table["at"]}) <= MOST_OVERLAID), "")
    finite = table[np.isfinite(table["low"].astype(float))]
    if (finite["low"] == finite["high"]).nunique() > 1:  # shares of single values and densities have no common scale
        colour = ""
    split, shared, remark = facets(table, [colour])
    xlabel = next(iter(labels.values())) if len(labels) == 1 else "value"
    caption = f"The distribution of {', '.join(labels)}, with an exact binomial interval for each value or bin."
    return Plot("distribution", caption + remark, partial(_draw_histograms, colour, xlabel, split, shared))


def _draw_histograms(
    colour: str, xlabel: str, split: dict[At, pd.DataFrame], shared: dict[str, str], figure: "Figure"
) -> None:
    grid = facet_panels(figure, split)
    values = list(dict.fromkeys(at.get(colour, "") for panel in split.values() for at in panel["at"]))
    styles, kinds = style.styles(colour, values), set()
    for axes, panel in zip(grid, split.values(), strict=True):
        is_finite = np.isfinite(panel["low"].astype(float))
        if not is_finite.all():
            shares = " and ".join(f"{100 * share:.2g}%" for share in panel["share"][~is_finite].dropna())
            axes.set_title(f"{axes.get_title()}\n{shares} of trials are infinite, and not drawn".lstrip())
        panel = panel[is_finite]
        is_by_value = bool((panel["low"] == panel["high"]).all())
        kinds.add("share of trials" if is_by_value else "density")
        for place, value in enumerate(values):
            rows = panel[[at.get(colour, "") == value for at in panel["at"]]]
            marks = {"color": styles[value]["color"], "label": style.describe({colour: value}) if value else "measured"}
            if len(rows) and is_by_value:
                _bars(axes, rows, _gap(panel), (place, len(values)), marks)
            elif len(rows):
                _steps(axes, rows, marks)
        axes.set_ylim(0, None)
        axes.locator_params(axis="x", nbins=6, integer=bool((panel["low"] % 1 == 0).all()), min_n_ticks=1)
    style.label(figure, grid, xlabel, " or ".join(sorted(kinds, reverse=True)), style.describe(shared))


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
