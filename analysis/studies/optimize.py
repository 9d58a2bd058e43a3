"""study=optimize: how close each optimizer gets to the optimum, from the same samples."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...simulate.designs.registry import DESIGN_KEYS, OWN_NUMBERS
from ...simulate.engine.experiment import name_of
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.optimize.optimum import Optimum
from ...simulate.optimize.registry import load_optimizer
from ...simulate.plugins.plugin import Plugin
from ...simulate.quantities.choice import PROVED
from ...simulate.quantities.registry import QUANTITIES
from ..config.axes import names_read
from ..config.grid import Grid, make_grid
from ..config.keys import Keys
from ..config.point import VARIABLE_PREFIX, Point
from ..config.settings import Settings, defaults
from ..estimation.derived import Difference
from ..estimation.intervals import Interval, remark_on
from ..estimation.look import Look
from ..estimation.methods.plain import PlainTrials
from ..estimation.sample import as_floats
from ..estimation.sampling import reference_requests
from ..estimation.statistic import Mean, Statistic
from ..estimation.variable import RandomVariable
from ..output.figures import style
from ..output.figures.chart import SHARES, Curves
from ..output.figures.curves import curves
from ..output.figures.facets import sweep
from ..output.outline import CURVES, Outline
from ..output.result import Plot, Result, View, cell_columns, make_table
from ..output.tables.columns import with_ends
from ..output.trials import CellTrials
from ..plan import Plan

RATIO = QUANTITIES["ratio"]
ROUNDING = 1e-12  # of a mean ratio
TARGETS = {"N90": 0.9, "N99": 0.99}
CELL = ["objective", *DESIGN_KEYS, "budget", "noise"]
VIEWS = {
    "optimize": View(
        [*CELL, "seed", "trials", "N", "optimizer", "ratio", "ci_low", "ci_high", "difference", "optimal", "learned"],
        [*with_ends("difference", "optimal", "learned", "max_error"), "against", "reference", "remark"],
        bracketed=["difference"],
    ),
    "samples_needed": View([*CELL, "seed", "optimizer", *TARGETS, "against", "remark"]),
}
AGAINST = {"optimum": "the optimum", "greedy": "lazy greedy"}
OPTIMUM = View(["objective", "n", "budget", "reference", "elements"], ["against"], has_cells=False)
FIGURES = "ratio", "ratio_greedy", "optimal", "learned", "max_error"


def plan(settings: Settings) -> Plan:
    baseline = _baseline(settings)
    grid = make_grid(settings, lambda keys: names_read(baseline, keys.variables))
    ratios = [Mean.of(RATIO, point) for point in grid.points]
    measured: list[Statistic] = [_difference(point, baseline) for point in grid.points] if baseline else [*ratios]
    requests = [TrialRequest(each.experiments, (each.variables[0].point["trials"],)) for each in measured]
    sized = [point["objective"] for point in grid.points if point["objective"].is_fixed and "n" in settings.given]
    notes = grid.notes + [f"{objective.name} has its own n = {objective.n}." for objective in sized]
    tables = VIEWS | ({"optimum": OPTIMUM} if any(point["objective"].is_fixed for point in grid.points) else {})
    figures = dict.fromkeys([*FIGURES, "difference"] if baseline else FIGURES, CURVES)
    outline = Outline(tables, figures, lambda: map(cell_columns, grid.points))
    return Plan([*reference_requests(ratios), *requests], partial(_summarise, grid, baseline, notes), outline)


def _baseline(settings: Settings) -> str | Plugin | None:
    name = Keys.of(defaults(settings.study), settings.given)["baseline"]
    return None if name is None else load_optimizer(name)


def _difference(point: Point, baseline: str | Plugin) -> Difference:
    return Difference(Mean.of(RATIO, point), Mean.of(RATIO, point.with_axis("optimizer", baseline)))


def _summarise(grid: Grid, baseline: str | Plugin | None, notes: list[str], store: Store, counts: Counts) -> Result:
    points = grid.points
    rows = [_row(point, baseline, store) for point in points]
    tables = {"optimize": make_table(rows), "samples_needed": make_table(_samples_needed(rows, grid))}
    fixed = {
        (each["objective"].name, each["objective"], each["budget"]): each
        for each in points
        if each["objective"].is_fixed
    }
    if fixed:
        tables["optimum"] = make_table(_best_set(point, store) for point in fixed.values())
    unproved = dict.fromkeys((row["objective"], row["budget"]) for row in rows if row["against"] == "greedy")
    remarks = [
        f"{name} at budget {budget} is too large for an exact optimum, so its ratios are against lazy greedy."
        for name, budget in unproved
    ]
    sources = dict.fromkeys(VIEWS, tuple(_trials(point, store) for point in points))
    return Result(tables, _plots(tables["optimize"], baseline), notes + remarks, VIEWS, sources=sources)


def _trials(point: Point, store: Store) -> CellTrials:
    names = "ratio", "optimal", "value", "optimum", "learned", "max_error"
    return CellTrials(cell_columns(point), store, [(_plain(name, point), point["trials"]) for name in names])


def _row(point: Point, baseline: str | Plugin | None, store: Store) -> dict[str, Any]:
    trials, objective = point["trials"], point["objective"]
    look = Look(store, trials, point["confidence"])

    def measured(name: str) -> Interval:
        return _plain(name, point).interval(look)

    means = {name: measured(name) for name in ("ratio", "max_error")}
    if objective.has_heavy_tail and means["max_error"].low is not None:
        means["max_error"] = replace(means["max_error"], doubt="the weights have a heavy tail")
    if baseline:
        means["difference"] = _paired(_difference(point, baseline), look)
    is_proved = RandomVariable.of(PROVED, point).sample(store, trials).successes == trials
    return (
        {"at": point.plain_at, "objective": objective.name, **point.columns}
        | {"budget": point["budget"], "noise": float(point["noise"]), "N": point["N"]}
        | {"optimizer": name_of(point["optimizer"]), "trials": trials}
        | means["ratio"].columns("ratio", "ci")
        | (means["difference"].columns("difference") if baseline else {})
        | measured("optimal").columns("optimal")
        | {"against": "optimum" if is_proved else "greedy"}
        | {"reference": measured("optimum").value if objective.is_fixed else None}
        | measured("learned").columns("learned")
        | means["max_error"].columns("max_error")  # infinite if an element has no estimate in some trial
        | {"seed": point["seed"], "remark": remark_on(means)}
    )


def _paired(difference: Difference, look: Look) -> Interval:
    """The baseline differs from itself by exactly 0."""
    if len(difference.experiments) == 1:
        return Interval(0.0, 0.0, 0.0)
    return difference.sample(look).average(look.confidence, *as_floats(difference.limits(look.store)))


def _plain(quantity: str, point: Point) -> PlainTrials:
    return PlainTrials(RandomVariable.of(QUANTITIES[quantity], point))


def _samples_needed(rows: list[dict[str, Any]], grid: Grid) -> list[dict[str, Any]]:
    """The least N on the grid at which the mean ratio reaches each target."""
    variables = [VARIABLE_PREFIX + name for name in grid.points[0].axes if name in grid.points[0].own - grid.of_rows]
    before = [*(key for key in (*CELL, *variables) if any(key in row for row in rows)), "optimizer"]
    after = ["against", "seed"]
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(tuple(row.get(key) for key in before + after), []).append(row)
    table = []
    for group in groups.values():
        least = {
            name: min((row["N"] for row in group if row["ratio"] >= target - ROUNDING), default=None)
            for name, target in TARGETS.items()
        }
        first, edge = group[0], min(row["N"] for row in group)
        at_edge = " and ".join(name for name, N in least.items() if N == edge > 1)
        remark = f"{at_edge} at the grid's edge: fewer samples may do" if at_edge else None
        table.append(
            {key: first.get(key) for key in before} | least | {key: first[key] for key in after} | {"remark": remark}
        )
    return table


def _best_set(point: Point, store: Store) -> dict[str, Any]:
    objective, budget = point["objective"], point["budget"]
    read = [VARIABLE_PREFIX + name for name in point.read_by("objective")]
    best = {name: column[0] for name, column in store.read(Optimum.of(objective, budget), 1).items()}
    return {
        "objective": objective.name,
        "n": objective.n,
        **{key: value for key, value in point.columns.items() if key in read},
        "budget": budget,
        "against": "optimum" if best["proved"] else "greedy",
        "reference": best["optimum"],
        "elements": "; ".join(objective.element_name(int(element)) for element in best["elements"].split()),
    }


def _plots(table: pd.DataFrame, baseline: str | Plugin | None) -> list[Plot]:
    x = sweep(table, ("N", "p", "k", "noise", "budget", "n", *OWN_NUMBERS))
    colour = "optimizer", "objective", "design", "noise", "k", "p", "n", "N"
    chart = partial(Curves, x, colour=colour, xlabel=style.CHOICE_LABELS.get(x), log_x=x == "N")
    plots = []
    for against, rows in table.groupby("against", sort=False):
        name = "ratio_greedy" if against == "greedy" and len(rows) < len(table) else "ratio"
        caption = f"The value of the chosen set over that of {AGAINST[against]}: means, with their intervals."
        plots.append(curves(name, caption, rows, chart("ratio", f"ratio to {AGAINST[against]}", share_y=False)))
    if baseline:
        name = style.describe({"optimizer": name_of(baseline)})
        caption = (
            f"Each optimizer's ratio less that of {name_of(baseline)} in the same trial: means, with their intervals."
        )
        differences = chart("difference", f"ratio less that of {name}", band=("difference_low", "difference_high"))
        plots.append(curves("difference", caption, table, differences))
    shares = {
        "optimal": ("share of trials that are optimal", "How often the chosen set is optimal"),
        "learned": ("share learned exactly", "How often every weight is learned exactly"),
    }
    for name, (label, caption) in shares.items():
        if len(rows := table[table[name].notna()]):
            share = chart(name, label, band=(f"{name}_low", f"{name}_high"), limits=SHARES)
            plots.append(curves(name, f"{caption}, with exact binomial intervals.", rows, share))
    if len(rows := table[np.isfinite(table["max_error"]) & (table["learned"] < 1)]):
        caption = "The mean of the largest error in a weight. A curve ends where every trial learns f exactly."
        errors = chart(
            "max_error", r"$\mathrm{max}_i |\hat w_i - w_i|$", band=("max_error_low", "max_error_high"), log_y=True
        )
        plots.append(curves("max_error", caption, rows, errors))
    return plots
