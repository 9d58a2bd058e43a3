"""study=spectrum: the law of the least singular value and of the deviation, and the constant that bounds it."""

import math
from collections.abc import Iterator
from dataclasses import replace

from ...simulate.designs.registry import DESIGN_KEYS
from ...simulate.engine.store import Store
from ...simulate.formulas.formula import parse
from ...simulate.quantities.registry import QUANTITIES
from ..config.grid import make_grid
from ..config.point import Point
from ..config.settings import Settings
from ..estimation.intervals import remark_on
from ..estimation.language.measurement import Measurement
from ..estimation.variable import RandomVariable
from ..output.figures.chart import SPREAD, Curves
from ..output.figures.curves import curves
from ..output.figures.facets import most_varied
from ..output.outline import CURVES, Outline
from ..output.result import Result
from ..output.tables.columns import REMARK, TRIALS, Column, Schema, estimate, grid_keys
from ..output.tables.rows import Row, cell_row, design_row
from ..output.tables.table import Table
from ..plan import Plan, fixed_plan

SIGMA_MIN, DEVIATION = QUANTITIES["sigma_min"], QUANTITIES["deviation"]
CONSTANT = parse("min(deviation, sqrt(deviation)) * sqrt(N/n)")  # this solves deviation = max(δ, δ²) for C
MEASURED = {name: Measurement.of(quantity) for name, quantity in (("sigma_min", SIGMA_MIN), ("deviation", DEVIATION))}
MEASURED["constant"] = replace(MEASURED["deviation"], expression=CONSTANT)
FIGURES = {  # the label of the axis, and what it means
    "sigma_min": (SIGMA_MIN.label, "The least singular value of A."),
    "deviation": (DEVIATION.label, "The distance of AᵀA/N from its mean, in the operator norm."),
    "constant": ("least constant $C$", "The least C for which deviation ≤ max(δ, δ²), with δ = C√(n/N)."),
}
LEVELS = {"q05": 0.05, "median": 0.5, "q95": 0.95}
CELL = [*grid_keys(*DESIGN_KEYS, "seed"), TRIALS, *grid_keys("N", "quantity")]
QUANTILES = [Column("q05", label=r"5\% quantile"), Column("median"), Column("q95", label=r"95\% quantile")]
SPECTRUM = Schema([*CELL, estimate("mean", "ci", interval="columns"), *QUANTILES], [REMARK])


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)

    def cells() -> list[Row]:
        return [cell_row(point) | {"quantity": name} for point in grid.points for name in MEASURED]

    outline = Outline({"spectrum": SPECTRUM}, dict.fromkeys(FIGURES, CURVES), cells)
    return fixed_plan(grid, DEVIATION, outline, _summarise)


def _summarise(points: list[Point], store: Store) -> Result:
    table = Table.of(SPECTRUM, (row for point in points for row in _rows(point, store)))
    x, plots = most_varied(table), []
    for name, (symbol, meaning) in FIGURES.items():
        if len(rows := table.take(table["quantity"] == name)):
            colour, log_x, log_y = ("p", "k", "n", "design", "N"), x in ("N", "n"), name == "deviation"
            chart = Curves(x, "median", symbol, colour, ("q05", "q95"), log_x=log_x, log_y=log_y)
            chart = replace(chart, measured="median", band_label=SPREAD)
            caption = f"{meaning} Points are medians, and bands hold the middle 90% of trials."
            plots.append(curves(name, caption, rows, chart))
    unknown = [point.design.name for point in points if point.design.second_moment is None]
    notes = [f"The second moment of {name} is unknown, so it has no deviation." for name in unknown]
    return Result({"spectrum": table}, plots, notes)


def _rows(point: Point, store: Store) -> Iterator[Row]:
    for name, measurement in MEASURED.items():
        histogram = RandomVariable(measurement, point).histogram(store, point["trials"])
        if not histogram.unknown:
            mean = histogram.mean(point["confidence"], 0, math.inf)
            yield (
                design_row(point)
                | {"N": point["N"], "trials": point["trials"], "quantity": name}
                | mean.columns("mean", "ci")
                | dict(zip(LEVELS, histogram.quantiles(list(LEVELS.values())), strict=True))
                | {"seed": point["seed"], "remark": remark_on({"the mean": mean})}
            )
