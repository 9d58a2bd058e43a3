"""The figures of study=rank."""

import math
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from ....simulate.designs.design import Design
from ....simulate.designs.registry import OWN_NUMBERS
from ....simulate.formulas.formula import parse
from ....simulate.theory.probability import least_rows
from ...estimation.histogram import Histogram
from ...output.figures import style
from ...output.figures.chart import EULER, EXACT, LOWER, SHARES, UPPER, Curves
from ...output.figures.curves import curves
from ...output.figures.facets import Facets, facets, most_varied
from ...output.figures.plot import AS_IT_IS, Plot
from ...output.figures.style import RANK_COLOURS
from ...output.outline import CURVES, MAP, PICTURE
from ...output.tables.table import Table, frame_of
from .tables import ROWS, Curve

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PHASE_DENSITIES = 4  # fewer make no diagram
PHASE_CELLS = 100_000  # of that diagram, above which it gets coarser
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
    has_curve = [not design.rows and design.pattern.takes_a_density() for design, _ in histograms]
    table, histograms = table.take(has_curve), list(compress(histograms, has_curve))
    panels = facets(table, "p", [], AS_IT_IS).panels.values() if len(table) else []
    if min((len(panel[()]) for panel in panels), default=0) < PHASE_DENSITIES:
        return []
    last = max((rows.values[-1] / design.n for design, rows in histograms if len(rows.values)), default=1)
    middles = (table["N95"].astype(float) / table["n"]).dropna()
    top = max(1.5, min(last, 1.3 * middles.max() if len(middles) else last))
    heights = np.geomspace(0.9, top, np.clip(PHASE_CELLS // len(table), 10, 200))
    Ns = [np.unique(np.ceil(heights * design.n).astype(int)) for design, _ in histograms]
    shares = [
        np.where(needed.undecided(N) > 0, np.nan, needed.at_most(N) / needed.trials)
        for N, (_, needed) in zip(Ns, histograms, strict=True)
    ]
    table, N = table.take(np.repeat(np.arange(len(table)), list(map(len, Ns)))), np.concatenate(Ns)
    typed = [each | {"N": str(rows)} for each, rows in zip(table.typed, N, strict=True)]
    table = replace(table, schema=table.schema.with_details([ROWS]), typed=typed)
    upward = Curves("N", "", "", xlabel="rows per column $N/n$", position=parse("N/n"), log_x=True)
    chart = Curves("p", "share", SUCCESS, is_probability=True, upward=upward)
    caption = "The probability of full rank over the density and the number of rows per column."
    return [curves("phase", caption, table.assign({"N": N, "share": np.concatenate(shares)}), chart)]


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
