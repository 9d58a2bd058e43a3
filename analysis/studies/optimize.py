"""study=optimize: how close each optimizer gets to the optimum, from the same samples."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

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
from ..config.point import Point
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
from ..output.figures.facets import most_varied
from ..output.figures.plot import Plot
from ..output.outline import CURVES, Outline
from ..output.result import Result
from ..output.tables.columns import REMARK, TRIALS, Column, Schema, estimate, grid_keys, results
from ..output.tables.rows import Row, cell_row, design_row
from ..output.tables.table import Table
from ..output.trials import CellTrials
from ..plan import Plan

RATIO = QUANTITIES["ratio"]
ROUNDING = 1e-12  # of a mean ratio
TARGETS = {"N90": 0.9, "N99": 0.99}
CELL = ["objective", *DESIGN_KEYS, "budget", "noise"]
RATIOS = [estimate("ratio", "ci", interval="columns"), estimate("difference", interval="brackets")]
SUCCESSES = [estimate("optimal"), estimate("learned")]
OPTIMIZE = Schema(
    [*grid_keys(*CELL, "seed"), TRIALS, *grid_keys("N", "optimizer"), *RATIOS, *SUCCESSES],
    [estimate("max_error"), *results("against", "reference"), REMARK],
)
NEEDED = [Column(name, label=f"$N_{{{name[1:]}}}$") for name in TARGETS]
SAMPLES_NEEDED = Schema([*grid_keys(*CELL, "seed", "optimizer"), *NEEDED, Column("against"), REMARK])
BEST_SET = [*grid_keys("objective", "n", "budget"), *results("reference", "elements")]
OPTIMUM = Schema(BEST_SET, [Column("against")], has_every_cell=False)
AGAINST = {"optimum": "the optimum", "greedy": "lazy greedy"}
FIGURES = "ratio", "ratio_greedy", "optimal", "learned", "max_error"


def plan(settings: Settings) -> Plan:
    baseline = _baseline(settings)
    grid = make_grid(settings, lambda keys: names_read(baseline, keys.variables))
    ratios = [Mean.of(RATIO, point) for point in grid.points]
    measured: list[Statistic] = [_difference(point, baseline) for point in grid.points] if baseline else [*ratios]
    requests = [TrialRequest(each.experiments, (each.variables[0].point["trials"],)) for each in measured]
    sized = [point["objective"] for point in grid.points if point["objective"].is_fixed and "n" in settings.given]
    notes = grid.notes + [f"{objective.name} has its own n = {objective.n}." for objective in sized]
    tables = {"optimize": OPTIMIZE, "samples_needed": SAMPLES_NEEDED}
    if any(point["objective"].is_fixed for point in grid.points):
        tables["optimum"] = OPTIMUM
    figures = dict.fromkeys([*FIGURES, "difference"] if baseline else FIGURES, CURVES)
    outline = Outline(tables, figures, lambda: map(cell_row, grid.points))
    return Plan([*reference_requests(ratios), *requests], partial(_summarise, grid, baseline, notes), outline)


def _baseline(settings: Settings) -> str | Plugin | None:
    name = Keys.of(defaults(settings.study), settings.given)["baseline"]
    return None if name is None else load_optimizer(name)


def _difference(point: Point, baseline: str | Plugin) -> Difference:
    return Difference(Mean.of(RATIO, point), Mean.of(RATIO, point.with_axis("optimizer", baseline)))


def _summarise(grid: Grid, baseline: str | Plugin | None, notes: list[str], store: Store, counts: Counts) -> Result:
    points = grid.points
    rows = [_row(point, baseline, store) for point in points]
    shown = {"optimize": Table.of(OPTIMIZE, rows), "samples_needed": Table.of(SAMPLES_NEEDED, _needed(rows, grid))}
    fixed = [point for point in points if point["objective"].is_fixed]
    problems = {(point["objective"].name, point["objective"], point["budget"]): point for point in fixed}
    optima = {"optimum": Table.of(OPTIMUM, (_best_set(point, store) for point in problems.values()))} if fixed else {}
    unproved = dict.fromkeys((row["objective"], row["budget"]) for row in rows if row["against"] == "greedy")
    remarks = [
        f"{name} at budget {budget} is too large for an exact optimum, so its ratios are against lazy greedy."
        for name, budget in unproved
    ]
    sources = dict.fromkeys(shown, tuple(_trials(point, store) for point in points))
    return Result(shown | optima, _plots(shown["optimize"], baseline), notes + remarks, shown, sources=sources)


def _trials(point: Point, store: Store) -> CellTrials:
    names = "ratio", "optimal", "value", "optimum", "learned", "max_error"
    return CellTrials(cell_row(point), store, [(_plain(name, point), point["trials"]) for name in names])


def _row(point: Point, baseline: str | Plugin | None, store: Store) -> Row:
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
        {"objective": objective.name}
        | design_row(point).typed_as(point.typed_with_plain_k)
        | {"budget": point["budget"], "noise": float(point["noise"]), "N": point["N"]}
        | {"optimizer": name_of(point["optimizer"]), "trials": trials}
        | means["ratio"].columns("ratio", "ci")
        | (means["difference"].columns("difference") if baseline else {})
        | measured("optimal").columns("optimal")
        | {"against": "optimum" if is_proved else "greedy"}
        | {"reference": measured("optimum").value if objective.is_fixed else None}
        | measured("learned").columns("learned")
        | means["max_error"].columns("max_error")  # infinite if an element has no estimate in some trial
        | {"seed": point["seed"]}
    ).remarked({name: remark_on({name: mean}) for name, mean in means.items()})


def _paired(difference: Difference, look: Look) -> Interval:
    """Estimate the mean difference from the baseline, which differs from itself by exactly 0."""
    if len(difference.experiments) == 1:
        return Interval(0.0, 0.0, 0.0)
    return difference.sample(look).average(look.confidence, *as_floats(difference.limits(look.store)))


def _plain(quantity: str, point: Point) -> PlainTrials:
    return PlainTrials(RandomVariable.of(QUANTITIES[quantity], point))


def _needed(rows: list[Row], grid: Grid) -> Iterator[Row]:
    """For the rows that differ only in N, find the least N at which the mean ratio reaches each target."""
    keys = [key for key in (*CELL, "optimizer") if any(key in row.values for row in rows)]
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        cell = *map(row.values.get, (*keys, "against", "seed")), *row.without(*grid.of_rows).variables.values()
        groups.setdefault(cell, []).append(row)
    for group in groups.values():
        least = {
            name: min((row["N"] for row in group if row["ratio"] >= target - ROUNDING), default=None)
            for name, target in TARGETS.items()
        }
        first, edge = group[0], min(row["N"] for row in group)
        at_edge = [name for name, N in least.items() if N == edge > 1]
        doubts = dict.fromkeys(at_edge, f"{' and '.join(at_edge)} at the grid's edge: fewer samples may do")
        start = Row({key: first.values.get(key) for key in keys}, variables=first.without(*grid.of_rows).variables)
        yield (start | least | {"against": first["against"], "seed": first["seed"]}).remarked(doubts)


def _best_set(point: Point, store: Store) -> Row:
    objective, budget = point["objective"], point["budget"]
    read = {name: value for name, value in point.variable_columns.items() if name in point.read_by("objective")}
    best = {name: column[0] for name, column in store.read(Optimum.of(objective, budget), 1).items()}
    elements = "; ".join(objective.element_name(int(element)) for element in best["elements"].split())
    found = {"against": "optimum" if best["proved"] else "greedy", "reference": best["optimum"], "elements": elements}
    return Row({"objective": objective.name, "n": objective.n, "budget": budget} | found, variables=read)


def _plots(table: Table, baseline: str | Plugin | None) -> list[Plot]:
    x = most_varied(table, ("N", "p", "k", "noise", "budget", "n", *OWN_NUMBERS))
    colour = "optimizer", "objective", "design", "noise", "k", "p", "n", "N"
    chart = partial(Curves, x, colour=colour, xlabel=style.CHOICE_LABELS.get(x), log_x=x == "N")
    plots = []
    for against in table["against"].unique():
        rows = table.take(table["against"] == against)
        name = "ratio_greedy" if against == "greedy" and len(rows) < len(table) else "ratio"
        caption = f"The value of the chosen set over that of {AGAINST[against]}: means, with their intervals."
        plots.append(curves(name, caption, rows, chart("ratio", f"ratio to {AGAINST[against]}", share_y=False)))
    if baseline:
        name = style.describe({"optimizer": name_of(baseline)})
        compared = f"Each optimizer's ratio less that of {name_of(baseline)} in the same trial"
        caption = f"{compared}: means, with their intervals."
        differences = chart("difference", f"ratio less that of {name}", band=("difference_low", "difference_high"))
        plots.append(curves("difference", caption, table, differences))
    shares = {
        "optimal": ("share of trials that are optimal", "How often the chosen set is optimal"),
        "learned": ("share learned exactly", "How often every weight is learned exactly"),
    }
    for name, (label, caption) in shares.items():
        if len(rows := table.take(table[name].notna())):
            share = chart(name, label, band=(f"{name}_low", f"{name}_high"), limits=SHARES, is_probability=True)
            plots.append(curves(name, f"{caption}, with exact binomial intervals.", rows, share))
    if len(rows := table.take(np.isfinite(table["max_error"]) & (table["learned"] < 1))):
        caption = "The mean of the largest error in a weight. A curve ends where every trial learns f exactly."
        label, band = r"$\mathrm{max}_i |\hat w_i - w_i|$", ("max_error_low", "max_error_high")
        plots.append(curves("max_error", caption, rows, chart("max_error", label, band=band, log_y=True)))
    return plots
