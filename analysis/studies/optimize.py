"""study=optimize: how close each optimizer gets to the optimum, from the same samples."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ...simulate.designs.design import Design
from ...simulate.engine.experiment import Columns
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.errors import InputError, unknown
from ...simulate.optimize.objectives import Objective
from ...simulate.optimize.optimizers import OPTIMIZERS
from ...simulate.optimize.optimum import Optimum
from ...simulate.optimize.trials import Optimize
from ...simulate.plugins import Plugin, is_plugin, load_plugin
from ..config.grid import Cell, Point, make_grid
from ..config.objectives import BUILT_IN, load_objective
from ..config.settings import Settings
from ..estimation.intervals import Moments, binomial_interval
from ..output.curves import Curves, curves, sweep
from ..plan import Plan, Plot, Result, make_table

SMALL_K = "min(5, ceil(n/3))"
ROUNDING = 1e-9  # a value this close to the optimum, relatively, is the optimum
TARGETS = {"N90": 0.9, "N99": 0.99}
CELL = ["objective", "design", "n", "p", "k", "budget", "noise"]
SHOWN = {
    "optimize": [*CELL, "seed", "trials", "N", "optimizer", "ratio", "ci_low", "ci_high", "optimal", "learned"],
    "samples_needed": [*CELL, "seed", "optimizer", *TARGETS, "against"],
}
AGAINST = {"optimum": "the optimum", "greedy": "lazy greedy"}
AXIS_LABELS = {"N": "samples $N$", "n": "elements $n$", "k": "sample size $k$", "noise": "standard deviation of noise"}


def experiment(cell: Cell, design: Design, load: Callable[[str, str | None], Objective] = load_objective) -> Optimize:
    objective, optimizer = load(cell["objective"], cell.get("format")), load_optimizer(cell["optimizer"])
    return Optimize(objective, design, cell["N"], cell["budget"], float(cell["noise"]), optimizer, cell["seed"])


def extra_requests(experiment: Optimize) -> list[TrialRequest]:
    """What `measurements` needs in the store besides the experiment's own trials."""
    return [TrialRequest((Optimum(experiment.objective, experiment.budget),), (1,))] * experiment.objective.is_fixed


def measurements(experiment: Optimize, chunk: Columns, store: Store) -> Columns:
    """For each stored trial: `ratio`, `optimal`, `value`, `optimum`, `max_error`, `learned`, and `proved`.

    Where the optimum is not `proved`, it is the value of lazy greedy and `optimal` is NaN. `max_error` and `learned`
    are NaN unless f is additive and the optimizer estimates its weights. `optimal` and `learned` are else 0 or 1.
    """
    value = chunk["value"]
    best = store.read(Optimum(experiment.objective, experiment.budget), 1) if experiment.objective.is_fixed else chunk
    optimum, proved = (np.broadcast_to(best[name], value.shape) for name in ("optimum", "proved"))
    equal = np.abs(value - optimum) <= ROUNDING * optimum
    # Against an optimum of 0, a set has the ratio 1 if it is as good, and else 0.
    ratio = np.divide(value, optimum, out=(value >= optimum).astype(float), where=(optimum > 0) & ~equal)
    return {
        "ratio": np.where(equal, 1.0, ratio),
        "optimal": np.where(proved, equal | (value > optimum), np.nan),
        "value": value,
        "optimum": optimum,
        "max_error": chunk["max_error"],
        "learned": chunk["learned"],
        "proved": proved,
    }


def plan(settings: Settings) -> Plan:
    grid, load = make_grid(settings, {"k": SMALL_K}), cache(load_objective)
    cells = [(point, experiment(point.cell, point.design, load)) for point in grid.points]
    requests = [TrialRequest((own,), (point.cell["trials"],)) for point, own in cells]
    # The optima come first, so that a slow one runs beside the trials and not after them.
    optima = {request.experiments: request for _, own in cells for request in extra_requests(own)}
    sized = {own.objective.name: own.design.n for _, own in cells if own.objective.is_fixed and "n" in settings.given}
    notes = grid.notes + [f"{name} has its own n = {n}." for name, n in sized.items()]
    return Plan([*optima.values(), *requests], partial(_summarise, cells, notes))


def load_optimizer(name: str) -> str | Plugin:
    if is_plugin(name):
        return load_plugin(name)
    if name.endswith(".py"):
        raise InputError(f"name the plug-in's function too, as in optimizer={name}:pick")
    if name.lower() not in OPTIMIZERS:
        raise unknown("optimizer", name, OPTIMIZERS)
    return name.lower()


def _summarise(cells: list[tuple[Point, Optimize]], notes: list[str], store: Store, counts: Counts) -> Result:
    rows = [_row(point, own, store) for point, own in cells]
    tables = {"optimize": make_table(rows), "samples_needed": make_table(_samples_needed(rows))}
    fixed = {(own.objective.name, own.budget): own.objective for _, own in cells if own.objective.is_fixed}
    if fixed:
        tables["optimum"] = make_table(_best_set(objective, budget, store) for (_, budget), objective in fixed.items())
    unproved = dict.fromkeys((row["objective"], row["budget"]) for row in rows if row["against"] == "greedy")
    remarks = [
        f"{name} at budget {budget} is past the limits of a proof, so its ratios are against lazy greedy."
        for name, budget in unproved
    ]
    return Result(tables, _plots(tables["optimize"]), notes + remarks, SHOWN)


def _row(point: Point, own: Optimize, store: Store) -> dict[str, Any]:
    trials, confidence = point.cell["trials"], point.cell["confidence"]
    ratio, error, proved, least = Moments(), Moments(), True, 0.0
    totals = {"optimal": 0.0, "learned": 0.0}
    for chunk in store.chunks(own, trials):
        shown = measurements(own, chunk, store)
        ratio += Moments.of(shown["ratio"])
        error += Moments.of(shown["max_error"][np.isfinite(shown["max_error"])])
        totals = {name: total + shown[name].sum() for name, total in totals.items()}
        proved &= bool(shown["proved"].all())
        least = -math.inf if shown["ratio"].min() < 0 else least  # a plug-in's values may be negative

    labels = own.labels
    row: dict[str, Any] = {"at": _at(point)} | {key: labels[key] for key in [*CELL, "N", "optimizer"]}
    row |= {"trials": trials, "ratio": ratio.mean}
    row |= zip(("ci_low", "ci_high"), ratio.interval(confidence, least, 1 if proved else math.inf), strict=True)
    row |= _share("optimal", totals["optimal"], trials, confidence)
    row["against"] = "optimum" if proved else "greedy"
    row["reference"] = float(shown["optimum"][0]) if own.objective.is_fixed else None
    row |= _share("learned", totals["learned"], trials, confidence)
    # One element without an estimate, in one trial, makes the mean error infinite.
    errors = [None if math.isnan(totals["learned"]) else math.inf, None, None]
    if error.count == trials:
        errors = [error.mean, *error.interval(confidence, least=0)]
    row |= zip(("max_error", "max_error_low", "max_error_high"), errors, strict=True)
    return row | {"seed": own.seed}


def _at(point: Point) -> dict[str, str]:
    """Figures name the default k by its value, and leave out the default budget."""
    at = {key: text for key, text in point.at.items() if (key, text) != ("budget", "k")}
    at |= {"objective": at["objective"].replace("_", " ")} if at["objective"] in BUILT_IN else {}
    return at | {"k": str(point.cell["k"])} if at.get("k") == SMALL_K else at


def _share(name: str, successes: float, trials: int, confidence: float) -> dict[str, float | None]:
    known = not math.isnan(successes)
    values = (successes / trials, *binomial_interval(successes, trials, confidence)) if known else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def _samples_needed(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The least N on the grid at which the mean ratio reaches each target."""
    before, after = [*CELL, "optimizer"], ["against", "seed"]
    groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in before + after), []).append(row)
    return [
        {key: group[0][key] for key in before}
        | {
            name: min((row["N"] for row in group if row["ratio"] >= target - ROUNDING), default=None)
            for name, target in TARGETS.items()
        }
        | {key: group[0][key] for key in after}
        for group in groups.values()
    ]


def _best_set(objective: Objective, budget: int, store: Store) -> dict[str, Any]:
    best = {name: column[0] for name, column in store.read(Optimum(objective, budget), 1).items()}
    return {
        "objective": objective.name,
        "n": objective.n,
        "budget": budget,
        "against": "optimum" if best["proved"] else "greedy",
        "reference": best["optimum"],
        "elements": "; ".join(objective.element_name(int(element)) for element in best["elements"].split()),
    }


def _plots(table: pd.DataFrame) -> list[Plot]:
    x = sweep(table, ("N", "p", "k", "noise", "budget", "n"))
    colour = "optimizer", "objective", "design", "noise", "k", "p", "n", "N"
    chart = partial(Curves, x, colour=colour, xlabel=AXIS_LABELS.get(x), log_x=x == "N")
    plots = []
    for against, rows in table.groupby("against", sort=False):
        name = "ratio_greedy" if against == "greedy" and len(rows) < len(table) else "ratio"
        caption = f"The value of the chosen set over that of {AGAINST[against]}: means, with Student's intervals."
        plots.append(curves(name, caption, rows, chart("ratio", f"ratio to {AGAINST[against]}", share_y=False)))
    shares = {
        "optimal": ("share of trials that are optimal", "How often the chosen set is optimal"),
        "learned": ("share learned exactly", "How often every weight is learned exactly"),
    }
    for name, (label, caption) in shares.items():
        if len(rows := table[table[name].notna()]):
            share = chart(name, label, band=(f"{name}_low", f"{name}_high"), limits=(-0.03, 1.03))
            plots.append(curves(name, f"{caption}, with exact binomial intervals.", rows, share))
    if len(rows := table[np.isfinite(table["max_error"]) & (table["learned"] < 1)]):
        caption = "The mean of the largest error in a weight. A curve ends where every trial learns f exactly."
        errors = chart("max_error", r"$\max_i |\hat w_i - w_i|$", band=("max_error_low", "max_error_high"), log_y=True)
        plots.append(curves("max_error", caption, rows, errors))
    return plots
