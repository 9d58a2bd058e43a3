"""The figures of study=rank."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ....simulate.designs.design import Design
from ....simulate.designs.registry import OWN_NUMBERS
from ...config.layout import FigureKeys
from ...estimation.histogram import Histogram
from ...output.figures import style
from ...output.figures.chart import EULER, EXACT, LOWER, SHARES, UPPER, Curves
from ...output.figures.curves import curves
from ...output.figures.facets import Facets, facets, sweep, varies
from ...output.figures.overlays import CurveAxis, Overlay, draw_overlays
from ...output.figures.style import RANK_COLOURS
from ...output.outline import CURVES, MAP, PICTURE
from ...output.result import AS_IT_IS, Plot
from ...output.tables.columns import variables_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PHASE_DENSITIES = 4  # fewer make no diagram
CAUSE_NAMES = {
    "few_rows": "too few distinct rows",
    "zero_column": "a zero column",
    "equal_columns": "equal columns",
    "parity": "parity",
    "other": "another dependency",
}


def possible_figures(swept: list[str], has_causes: bool) -> dict[str, tuple[str, ...]]:
    """`swept` has the keys and variables that take several values."""
    figures = dict.fromkeys(["full_rank", "failure", *(f"rows_needed_{key}" for key in swept)], CURVES)
    return figures | ({"phase": MAP} if {"p", "k"} & set(swept) else {}) | ({"causes": PICTURE} if has_causes else {})


def rank_plots(tables: dict[str, pd.DataFrame], histograms: list[tuple[Design, Histogram]]) -> list[Plot]:
    plots = _probabilities(tables["rank"]) + _rows_needed(tables["rows_needed"])
    plots += _phase(tables["rows_needed"], histograms)
    if "causes" in tables:
        x = sweep(tables["causes"])
        split = facets(tables["causes"], x, [], AS_IT_IS)
        caption = "Why rank fails: the share of trials that fail by each cause, the first that applies."
        plots.append(Plot("causes", caption, partial(_draw_causes, x, split), note=split.note))
    return plots


def _probabilities(table: pd.DataFrame) -> list[Plot]:
    x = sweep(table)
    is_open = table["exact"].isna().groupby([str(at | {x: ""}) for at in table["at"]]).transform("any")
    table = table.assign(
        lower=table[["lower_bound", "union_bound"]].max(axis=1).where(is_open),
        upper=table["upper_bound"].where(table["N"] >= table["n"], 0).where(is_open & table["upper_bound"].notna()),
        euler=table["euler_bound"].where(table["_is_uniform"]),
    )
    lines = {"exact": EXACT, "lower": LOWER, "upper": UPPER, "euler": EULER}
    log_x = x == "n" and table["n"].max() >= 16 * table["n"].min()
    success = Curves(
        x, "estimate", r"$\Pr[\mathrm{rank}(A) = n]$", RANK_COLOURS, theory=lines, log_x=log_x, limits=SHARES
    )
    failures = table.assign(**{name: 1 - table[name] for name in ["estimate", "ci_low", "ci_high", *lines]})
    limits = 0.1 / table["trials"].max(), 1.5
    failure = Curves(
        x,
        "estimate",
        r"$\Pr[\mathrm{rank}(A) < n]$",
        RANK_COLOURS,
        ("ci_high", "ci_low"),
        lines | {"lower": UPPER, "upper": LOWER},
        log_x=log_x,
        log_y=True,
        limits=limits,
    )
    told = "Points are measured, with exact binomial intervals as bands. Lines are theory."
    return [
        curves("full_rank", f"The probability of full column rank. {told}", table, success),
        curves("failure", f"The probability that the columns are dependent. {told}", failures, failure),
    ]


def _rows_needed(table: pd.DataFrame) -> list[Plot]:
    if table["N95"].isna().all():
        return []
    lines = {"_needed": LOWER, "_enough": UPPER, "_euler": EULER}
    caption = "The least N that gives full rank in 95% of trials, between the best bounds that are proved."
    plots = []
    for x in dict.fromkeys([sweep(table, ["p", "k"]), "n", *OWN_NUMBERS, *variables_of(table)]):
        if varies(table, x):
            log_x = x in ("p", "n") and 0 < 8 * table[x].min() <= table[x].max()
            band = "N95_low", "N95_high"
            chart = Curves(x, "N95", "rows for 95% success", RANK_COLOURS, band, lines, log_x=log_x, log_y=True)
            plots.append(curves(f"rows_needed_{x}", caption, table, chart))
    return plots


def _phase(table: pd.DataFrame, histograms: list[tuple[Design, Histogram]]) -> list[Plot]:
    """Success over density and N/n, from each cell's whole curve."""
    last = max((rows.values[-1] / design.n for design, rows in histograms if len(rows.values)), default=1)
    middles = (table["N95"].astype(float) / table["n"]).dropna()
    heights = np.geomspace(0.9, max(1.5, min(last, 1.3 * middles.max() if len(middles) else last)), 200)
    shares = []
    for design, needed in histograms:
        N = np.floor(heights * design.n)
        shares.append(np.where(needed.undecided(N) > 0, np.nan, needed.at_most(N) / needed.trials))
    has_curve = [not design.rows and design.pattern.takes_a_density() for design, _ in histograms]
    table = table.assign(shares=shares)[has_curve]
    if table.empty:
        return []
    if any(len(panel[()]) < PHASE_DENSITIES for panel in facets(table, "p", [], AS_IT_IS).panels.values()):
        return []
    return [_phase_plot(table.assign(_x=table["p"]), heights, AS_IT_IS)]


def _phase_plot(table: pd.DataFrame, heights: np.ndarray, keys: FigureKeys) -> Plot:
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
    figure.colorbar(mesh, ax=grid, label=r"$\Pr[\mathrm{rank}(A) = n]$", aspect=30)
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
        step = -(-len(panel) // 7)
        axes.set_xticks(places[::step], [style.plain(at.get(x, "")) for at in panel["at"]][::step])
        axes.grid(False, axis="x")
    style.label(figure, grid, style.axis_label(x), "share of trials that fail", style.describe(split.shared))
