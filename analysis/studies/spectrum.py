"""study=spectrum: the law of the least singular value and of the deviation, and the constant that bounds it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from ...simulate import limits
from ...simulate.designs.registry import DESIGN_KEYS
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.formulas.formula import parse
from ...simulate.quantities.registry import QUANTITIES
from ..config.grid import Grid, make_grid
from ..config.point import Point
from ..config.settings import Settings
from ..estimation.intervals import remark_on
from ..estimation.language.measurement import Measurement
from ..estimation.variable import RandomVariable
from ..output.figures.chart import SPREAD, Curves
from ..output.figures.curves import curves
from ..output.figures.facets import sweep
from ..output.outline import CURVES, Outline
from ..output.result import Result, View, cell_columns, make_table
from ..output.trials import CellTrials
from ..plan import Plan

SIGMA_MIN, DEVIATION = QUANTITIES["sigma_min"], QUANTITIES["deviation"]
CONSTANT = parse("min(deviation, sqrt(deviation)) * sqrt(N/n)")
MEASURED = {  # the measurement, its symbol and its meaning
    "sigma_min": (Measurement.of(SIGMA_MIN), SIGMA_MIN.label, "The least singular value of A."),
    "deviation": (
        Measurement.of(DEVIATION),
        DEVIATION.label,
        "The distance of AᵀA/N from its mean, in the operator norm.",
    ),
    "constant": (
        replace(Measurement.of(DEVIATION), expression=CONSTANT),
        "least constant $C$",
        "The least C for which deviation ≤ max(δ, δ²), with δ = C√(n/N).",
    ),
}
LEVELS = {"q05": 0.05, "median": 0.5, "q95": 0.95}
VIEW = View([*DESIGN_KEYS, "seed", "trials", "N", "quantity", "mean", "ci_low", "ci_high", *LEVELS], ["remark"])


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    for point in grid.points:
        limits.require_at_most("trials", point["trials"], limits.RANKED_TRIALS)
    requests = [TrialRequest((SIGMA_MIN.experiment(point),), (point["trials"],)) for point in grid.points]

    def cells() -> list[dict[str, Any]]:
        return [cell_columns(point) | {"quantity": name} for point in grid.points for name in MEASURED]

    return Plan(
        requests, partial(_summarise, grid), Outline({"spectrum": VIEW}, dict.fromkeys(MEASURED, CURVES), cells)
    )


def _summarise(grid: Grid, store: Store, counts: Counts) -> Result:
    table = make_table(row for point in grid.points for row in _rows(point, store))
    x, plots = sweep(table), []
    for name, (_, symbol, meaning) in MEASURED.items():
        if len(rows := table[table["quantity"] == name]):
            colour, log_x, log_y = ("p", "k", "n", "design", "N"), x in ("N", "n"), name == "deviation"
            chart = Curves(x, "median", symbol, colour, ("q05", "q95"), log_x=log_x, log_y=log_y)
            chart = replace(chart, measured="median", band_label=SPREAD)
            caption = f"{meaning} Points are medians, and bands hold the middle 90% of trials."
            plots.append(curves(name, caption, rows, chart))
    unknown = [point.design.name for point in grid.points if point.design.second_moment is None]
    notes = [f"The second moment of {name} is unknown, so it has no deviation." for name in unknown]
    cells = [
        CellTrials(cell_columns(each), store, (), [(SIGMA_MIN.experiment(each), each["trials"])])
        for each in grid.points
    ]
    return Result({"spectrum": table}, plots, grid.notes + notes, {"spectrum": VIEW}, sources={"spectrum": cells})


def _rows(point: Point, store: Store) -> Iterator[dict[str, Any]]:
    for name, (measurement, _, _) in MEASURED.items():
        histogram = RandomVariable(measurement, point).histogram(store, point["trials"])
        if not histogram.unknown:
            mean = histogram.mean(point["confidence"], 0, math.inf)
            yield (
                point.labels
                | {"N": point["N"], "trials": point["trials"], "quantity": name}
                | mean.columns("mean", "ci")
                | dict(zip(LEVELS, histogram.quantiles(list(LEVELS.values())), strict=True))
                | {"seed": point["seed"], "remark": remark_on({"the mean": mean})}
            )
