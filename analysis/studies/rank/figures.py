"""The figures of study=rank."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ....simulate.designs.design import Design
from ....simulate.designs.registry import OWN_NUMBERS
from ....simulate.theory.probability import least_rows
from ...config.layout import FigureKeys
from ...estimation.histogram import Histogram
from ...output.figures import style
from ...output.figures.chart import EULER, EXACT, LOWER, SHARES, UPPER, Curves
from ...output.figures.curves import curves
from ...output.figures.facets import Facets, facets, most_varied
from ...output.figures.overlays import PLACE, CurveAxis, Overlay, draw_overlays
from ...output.figures.plot import AS_IT_IS, Plot
from ...output.figures.style import RANK_COLOURS
from ...output.outline import CURVES, MAP, PICTURE
from ...output.tables.table import Table, frame_of
from .tables import Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PHASE_DENSITIES = 4  # fewer make no diagram
MOST_TICKS = 7
SUCCESS = r"$\Pr[\mathrm{rank}(A) = n]$"
CAUSE_NAMES = {
    "few_rows": "too few distinct rows",
    "zero_column": "a zero column",
    "equal_columns": "equal columns",
    "parity": "parity",
    "other": "another dependency",
}


def possible_figures(counts: dict[str, int], has_causes: bool) -> dict[str, tuple[str, ...]]:
    """Name the figures that a run may draw, given how many values each key and variable takes."""
    figures = dict.fromkeys(
        ["full_rank", "failure", *(f"rows_needed_{key}" for key in counts if counts[key] > 1)], CURVES
    )
    has_phase = max(counts["p"], counts["k"]) >= PHASE_DENSITIES
    return figures | ({"phase": MAP} if has_phase else {}) | ({"causes": PICTURE} if has_causes else {})


def rank_plots(tables: dict[str, Table], found: list[tuple[Curve, Histogram]], is_uniform: list[bool]) -> list[Plot]:
    plots = _probabilities(tables["rank"], is_uniform)
    plots += _rows_needed(tables["rows_needed"], [curve for curve, _ in found])
    plots += _phase(tables["rows_needed"], [(curve.design, needed) for curve, needed in found])
    if "causes" in tables:
        x = most_varied(tables["causes"])
        split = facets(tables["causes"], x, [], AS_IT_IS)
        caption = "Why rank fails: the share of trials that fail by each cause, the first that applies."
        plots.append(Plot("causes", caption, partial(_draw_causes, x, split), note=split.note))
    return plots


def _probabilities(table: Table, is_uniform: list[bool]) -> list[Plot]:
    x = most_varied(table)
    # Bounds are drawn only along a curve whose exact value is unknown somewhere.
    is_open = table["exact"].isna().groupby([str(typed | {x: ""}) for typed in table.typed]).transform("any")
    lower = table.frame[["lower_bound", "union_bound"]].max(axis=1).where(is_open)
    upper = table["upper_bound"].where(table["N"] >= table["n"], 0).where(is_open & table["upper_bound"].notna())
    euler = table["euler_bound"].where(np.array(is_uniform))  # it is proved only for uniform rows
    table = table.assign({"lower": lower, "upper": upper, "euler": euler})
    proved = {"exact": EXACT, "lower": LOWER, "upper": UPPER, "euler": EULER}
    log_x = x == "n" and table["n"].max() >= 16 * table["n"].min()
    success = Curves(
        x, "estimate", SUCCESS, RANK_COLOURS, theory=proved, log_x=log_x, limits=SHARES, is_probability=True
    )
    # Taking complements swaps the ends of a band, and the lower and upper bounds.
    failures = table.assign({name: 1 - table[name] for name in ["estimate", "ci_low", "ci_high", *proved]})
    failure = replace(success, band=("ci_high", "ci_low"), theory=proved | {"lower": UPPER, "upper": LOWER})
    limits = 0.1 / table["trials"].max(), 1.5
    failure = replace(failure, ylabel=r"$\Pr[\mathrm{rank}(A) < n]$", log_y=True, limits=limits)
    told = "Points are measured, with exact binomial intervals as bands. Lines are theory."
    return [
        curves("full_rank", f"The probability of full column rank. {told}", table, success),
        curves("failure", f"The probability that the columns are dependent. {told}", failures, failure),
    ]


def _rows_needed(table: Table, cells: list[Curve]) -> list[Plot]:
    if table["N95"].isna().all():
        return []
    table = table.assign(frame_of([_proved_rows(cell) for cell in cells]))
    lines = {"necessary": LOWER, "sufficient": UPPER, "euler": EULER}
    caption = "The least N that gives full rank in 95% of trials, between the best bounds that are proved."
    plots = []
    for x in dict.fromkeys([most_varied(table, ["p", "k"]), "n", *OWN_NUMBERS, *table.variables]):
        if table.varies(x):
            log_x = x in ("p", "n") and 0 < 8 * table[x].min() <= table[x].max()
            band = "N95_low", "N95_high"
            chart = Curves(x, "N95", "rows for 95% success", RANK_COLOURS, band, lines, log_x=log_x, log_y=True)
            plots.append(curves(f"rows_needed_{x}", caption, table, chart))
    return plots


def _proved_rows(cell: Curve) -> dict[str, int | None]:
    """Return the N at which each proved bound on success reaches 95%."""
    design = cell.design
    if design.rows:  # it has those rows and no more
        return {}
    rows_for = partial(least_rows, n=design.n, level=0.95)
    return {
        "necessary": rows_for(partial(design.upper_bound, cell.field)),
        "sufficient": rows_for(partial(design.best_lower_bound, cell.field)),
        "euler": rows_for(design.proved_euler_bound),
    }


def _phase(table: Table, histograms: list[tuple[Design, Histogram]]) -> list[Plot]:
    """Draw the probability of success over the density and N/n, from each cell's whole curve."""
    last = max((rows.values[-1] / design.n for design, rows in histograms if len(rows.values)), default=1)
    middles = (table["N95"].astype(float) / table["n"]).dropna()
    heights = np.geomspace(0.9, max(1.5, min(last, 1.3 * middles.max() if len(middles) else last)), 200)
    shares = []
    for design, needed in histograms:
        N = np.floor(heights * design.n)
        shares.append(np.where(needed.undecided(N) > 0, np.nan, needed.at_most(N) / needed.trials))
    has_curve = [not design.rows and design.pattern.takes_a_density() for design, _ in histograms]
    table = table.assign({"shares": shares}).take(has_curve)
    if not len(table):
        return []
    if any(len(panel[()]) < PHASE_DENSITIES for panel in facets(table, "p", [], AS_IT_IS).panels.values()):
        return []
    return [_phase_plot(table.assign({PLACE: table["p"]}), heights, AS_IT_IS)]


def _phase_plot(table: Table, heights: np.ndarray, keys: FigureKeys) -> Plot:
    split = facets(table, "p", [], replace(keys, series=()))
    draw = partial(_draw_phase, heights, split, [Overlay.typed(formula, table) for formula in keys.overlay])
    caption = "The probability of full rank over the density and the number of rows per column."
    return Plot("phase", caption, draw, keys, partial(_phase_plot, table, heights), split.note)


def _draw_phase(heights: np.ndarray, split: Facets, overlays: list[Overlay], figure: "Figure") -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    grid = split.grid(figure, sharex=True, sharey=True)
    for axes, series in zip(grid, split.panels.values(), strict=True):
        panel = series[()]
        shares = np.stack(panel["shares"].tolist(), axis=1)
        mesh = axes.pcolormesh(panel["p"], heights, shares, shading="nearest", vmin=0, vmax=1, rasterized=True)
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if heights[-1] > 5 else (1, 1.5, 2, 3, 4)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid(False)
        axes.set_ylim(axes.get_ylim())
        draw_overlays(axes, overlays, series, {}, None, CurveAxis("p"))
    figure.colorbar(mesh, ax=grid, label=SUCCESS, aspect=30)
    style.label(figure, grid, style.AXIS_LABELS["p"], "rows per column $N/n$", style.describe(split.shared))


def _draw_causes(x: str, split: Facets, figure: "Figure") -> None:
    grid = split.grid(figure, sharey=True)
    for axes, series in zip(grid, split.panels.values(), strict=True):
        panel = series[()]
        places, below = np.arange(len(panel)), np.zeros(len(panel))
        for (cause, name), colour in zip(CAUSE_NAMES.items(), style.PALETTE[2:], strict=False):
            share = (panel[cause].fillna(0) * panel["failures"] / panel["trials"]).to_numpy(float)
            axes.bar(places, share, bottom=below, color=colour, label=name)
            below += share
        step = math.ceil(len(panel) / MOST_TICKS)
        axes.set_xticks(places[::step], [style.plain(typed.get(x, "")) for typed in panel.typed][::step])
        axes.grid(False, axis="x")
    style.label(figure, grid, style.axis_label(x), "share of trials that fail", style.describe(split.shared))
