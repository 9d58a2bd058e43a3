"""The figures of study=measure: the estimates along the key that varies most, and the histograms."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ....simulate.formulas.printing import Number, as_float, log10
from ....simulate.libraries import pd
from ...config.layout import FigureKeys
from ...estimation.intervals import Estimate
from ...output.figures import style
from ...output.figures.chart import EXACT, TINY, Curves
from ...output.figures.curves import with_keys_of_entries
from ...output.figures.estimates import estimates_plot, fitted_table
from ...output.figures.facets import Facets, facets
from ...output.figures.labels import expression_label, measured_label
from ...output.figures.overlays import PLACE, Overlay, draw_overlays
from ...output.figures.plot import AS_IT_IS, Plot
from ...output.tables.columns import QUESTION, Column, Role, Schema, estimate
from ...output.tables.fits import FittedLaws
from ...output.tables.rows import Row
from ...output.tables.table import Table
from .reading import Reading

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

LOG_Y_SPAN = 1000  # the axis is logarithmic where the largest estimate is this many times the least
MOST_OVERLAID = 4  # histograms in a panel
HEIGHTS = Schema([*QUESTION, estimate("height", "ci"), Column("exact height", Role.DRAWN)])


def measure_plot(found: list[tuple[Reading, Estimate]], fits: FittedLaws) -> Plot:
    measured = {reading.of.text: reading.of for reading, _ in found}
    label = measured_label(found[0][0].of) if len(measured) == 1 else None
    names = {text: measured_label(each) or style.plain(text) for text, each in measured.items()}
    if len(set(names.values())) < len(names):
        names = {text: style.plain(text) for text in names}
    values = [each.value for _, each in found if isinstance(each.value, Fraction)]
    positive = [value for value in values if value > 0] if min(values, default=0) >= 0 else []
    is_tiny = min(positive, default=1) < TINY

    def height(value: Number | None) -> float | None:
        if not is_tiny:
            return as_float(value)
        return log10(value) if isinstance(value, Fraction) and value > 0 else None

    def row(reading: Reading, measured: Estimate) -> Row:
        typed = reading.keys.typed
        keys = reading.keys.typed_as(typed if label else {"of": style.Typeset(names[reading.of.text]), **typed})
        return keys | measured.interval.map(height).columns("height", "ci") | {"exact height": height(reading.exact)}

    chart = Curves(
        "",
        "height",
        (r"$\log_{10}$ of " if is_tiny else "") + (label or "estimate"),
        theory={"exact height": EXACT},
        log_y=bool(positive) and LOG_Y_SPAN * min(positive) <= max(positive) and not is_tiny,
        is_probability=all(each.is_probability for each in measured.values()) and not is_tiny,
        share_y=len(measured) == 1,
    )
    caption = f"Measured: {', '.join(measured)}. Points are estimates, with their intervals."
    fits = [] if is_tiny else fits
    table = fitted_table(HEIGHTS, {reading.place: row(reading, value) for reading, value in found}, fits)
    return estimates_plot("measure", caption, table, chart, fits)


def distribution_plot(readings: list[Reading], table: Table, keys: FigureKeys = AS_IT_IS) -> Plot:
    redraw = partial(distribution_plot, readings, table)
    labels = {reading.of.text: expression_label(reading.of.measurements[0]) for reading in readings}
    colours = [key for key in table.typed_keys if 1 < len({each.get(key) for each in table.typed}) <= MOST_OVERLAID][:1]
    colours = with_keys_of_entries(table, colours)
    if len(labels) > 1:
        are_distinct = len(set(labels.values())) == len(labels)
        names = (style.Typeset(labels[text] if are_distinct else style.plain(text)) for text in table["of"])
        table = replace(table, typed=[{"of": name, **typed} for name, typed in zip(names, table.typed, strict=True)])
    finite = _finite(table)
    if (finite["low"] == finite["high"]).nunique() > 1:  # shares of single values and densities have no common scale
        colours = []
    split = facets(table if keys.bounds else table.assign({"exact": np.nan}), None, colours, keys)
    overlays = [Overlay.typed(formula, table) for formula in keys.overlay]
    xlabel = next(iter(labels.values())) if len(labels) == 1 else "value"
    is_pooled = any(reading.of.measurements[0].pooled for reading in readings)
    interval = "an interval that counts trials" if is_pooled else "an exact binomial interval"
    caption = f"The distribution of {', '.join(labels)}, with {interval} for each value or bin."
    draw = partial(_draw_histograms, xlabel, "values" if is_pooled else "trials", split, overlays, keys)
    return Plot("distribution", caption, draw, keys, redraw, split.note)


def _finite(table: Table) -> Table:
    return table.take(np.isfinite(table["low"].astype(float)))


def _draw_histograms(
    xlabel: str, counted: str, split: Facets, overlays: list[Overlay], keys: FigureKeys, figure: Figure
) -> None:
    grid, styles, kinds = split.grid(figure), style.styles(split.series), set()
    for axes, series in zip(grid, split.panels.values(), strict=True):
        panel = pd.concat(rows.frame for rows in series.values())
        is_finite = np.isfinite(panel["low"].astype(float))
        if not is_finite.all():
            shares = " and ".join(f"{100 * share:.2g}%" for share in panel["share"][~is_finite].dropna())
            axes.set_title(f"{axes.get_title()}\n{shares} of trials are infinite, and not drawn".lstrip())
        panel = panel[is_finite]
        is_by_value = bool((panel["low"] == panel["high"]).all())
        kinds.add(f"share of {counted}" if is_by_value else "density")
        drawn = {facet: finite for facet, rows in series.items() if len(finite := _finite(rows))}
        for facet, rows in drawn.items():
            marks = {
                "color": styles[facet]["color"],
                "label": style.describe(dict(facet)) or "measured",
                "gid": "series",
            }
            if is_by_value:
                _bars(axes, rows, _gap(panel), (split.series.index(facet), len(styles)), marks)
            else:
                _steps(axes, rows, marks)
        top, seen = axes.get_ylim()[1], axes.dataLim.intervalx
        spans = {facet: rows.assign({PLACE: rows["low"].astype(float).clip(*seen)}) for facet, rows in drawn.items()}
        draw_overlays(axes, overlays if drawn else [], spans, styles, keys.xlim or (seen[0], seen[1]))
        if "y" not in (keys.log or ""):  # an overlay may at most double the height
            axes.set_ylim(0, min(2 * top, axes.get_ylim()[1]))
        axes.locator_params(axis="x", nbins=6, integer=bool((panel["low"] % 1 == 0).all()), min_n_ticks=1)
    style.label(figure, grid, xlabel, " or ".join(sorted(kinds, reverse=True)), style.describe(split.shared))


def _gap(panel: pd.DataFrame) -> float:
    """Return the width that a single value is given: the gap to its nearest neighbour, but enough to be seen."""
    ends = np.unique(panel[["low", "high"]].to_numpy(float))
    return float(max(np.diff(ends).min(), np.ptp(ends) / 200)) if len(ends) > 1 else 1.0


def _numbers(rows: Table, *columns: str) -> list[Any]:
    return [rows[column].to_numpy(float, na_value=np.nan) for column in columns]


def _bars(axes: Axes, rows: Table, gap: float, turn: tuple[int, int], marks: dict[str, Any]) -> None:
    place, count = turn
    value, share, low, high, exact = _numbers(rows, "low", "share", "ci_low", "ci_high", "exact")
    width = 0.8 * gap / count
    x = value + (place - (count - 1) / 2) * width
    axes.bar(x, share, width, alpha=0.75, linewidth=0, **marks)
    axes.vlines(x, low, high, color=style.grey(0.15), linewidth=0.7)
    if np.isfinite(exact).any():
        axes.plot(
            x, exact, "o", color=style.grey(0.15), markerfacecolor=style.grey(1), markersize=3, mew=0.7, label="exact"
        )


def _steps(axes: Axes, rows: Table, marks: dict[str, Any]) -> None:
    """Draw the density of each bin with its interval, except for a wide bin of outlying values."""
    left, right, share, low, high = _numbers(rows, "low", "high", "share", "ci_low", "ci_high")
    widths = right - left
    kept = widths < 1.5 * widths[1:-1].max(initial=np.median(widths))
    edges, widths = np.append(left[kept], right[kept][-1]), widths[kept]
    density, low, high = (each[kept] / widths for each in (share, low, high))
    axes.stairs(high, edges, baseline=low, fill=True, color=marks["color"], alpha=0.22, linewidth=0)
    axes.stairs(density, edges, linewidth=1, **marks)
