"""study=spectrum: the law of the least singular value and of the deviation, and the constant that bounds it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ...simulate import limits
from ...simulate.designs.design import Design
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.quantities.spectrum import Spectrum
from ..config.grid import Cell, Grid, Point, make_grid
from ..config.settings import Settings
from ..estimation.intervals import Moments
from ..output.curves import Curves, curves, sweep
from ..plan import Plan, Result, make_table

QUANTITIES = {
    "sigma_min": (r"$\sigma_{\min}(A)$", "The least singular value of A."),
    "deviation": (r"$\Vert A^\top A/N - \Sigma\Vert$", "The distance of AᵀA/N from its mean, in the operator norm."),
    "constant": ("least constant $C$", "The least C for which deviation ≤ max(δ, δ²), with δ = C√(n/N)."),
}
SHOWN = [
    "design",
    "n",
    "p",
    "k",
    "seed",
    "trials",
    "N",
    "quantity",
    "mean",
    "ci_low",
    "ci_high",
    "q05",
    "median",
    "q95",
]


def experiment(cell: Cell, design: Design) -> Spectrum:
    design.check_rows(cell["N"], dense=True)
    limits.require_at_most("n·n", design.n**2, limits.DENSE_ENTRIES)
    return Spectrum(design, cell["N"], cell["seed"])


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    for point in grid.points:
        limits.require_at_most("trials", point.cell["trials"], limits.RANKED_TRIALS)
    requests = [TrialRequest((experiment(point.cell, point.design),), (point.cell["trials"],)) for point in grid.points]
    return Plan(requests, partial(_summarise, grid, requests))


def _summarise(grid: Grid, requests: list[TrialRequest], store: Store, counts: Counts) -> Result:
    trials = (store.read(request.experiments[0], counts[request]) for request in requests)
    table = make_table(row for point, shown in zip(grid.points, trials, strict=True) for row in _rows(point, shown))
    x, plots = sweep(table), []
    for quantity, (symbol, meaning) in QUANTITIES.items():
        if len(rows := table[table["quantity"] == quantity]):
            colour, log_x = ("p", "k", "n", "design", "N"), x in ("N", "n")
            log_y = quantity == "deviation"
            chart = Curves(x, "median", symbol, colour, ("q05", "q95"), log_x=log_x, log_y=log_y, measured="median")
            caption = f"{meaning} Points are medians, and bands hold the middle 90% of trials."
            plots.append(curves(quantity, caption, rows, chart))
    unknown = ["A plug-in's second moment is unknown, so it has no deviation."] * (len(table) < 3 * len(requests))
    return Result({"spectrum": table}, plots, grid.notes + unknown, {"spectrum": SHOWN})


def _rows(point: Point, shown: dict[str, Any]) -> Iterator[dict[str, Any]]:
    N, deviation = point.cell["N"], shown["deviation"]
    shown["constant"] = np.minimum(deviation, np.sqrt(deviation)) * np.sqrt(N / point.design.n)
    for quantity in QUANTITIES:
        values = shown[quantity]
        if not np.isnan(values).any():
            moments = Moments.of(values)
            row = point.labels | {"N": N, "trials": len(values), "quantity": quantity, "mean": moments.mean}
            row |= zip(("ci_low", "ci_high"), moments.interval(point.cell["confidence"], least=0), strict=True)
            row |= zip(("q05", "median", "q95"), np.quantile(values, [0.05, 0.5, 0.95]), strict=True)
            yield row | {"seed": point.cell["seed"]}
