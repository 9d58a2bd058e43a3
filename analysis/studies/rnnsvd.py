"""study=rnnsvd: how well the relaxed non-negative SVD fits the matrices of a design."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...simulate import limits
from ...simulate.designs.design import Design
from ...simulate.engine.experiment import Columns
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.plugins import is_plugin
from ...simulate.rnnsvd.fit import check_size, check_solver
from ...simulate.rnnsvd.stopping import EXACT
from ...simulate.rnnsvd.trials import Fits
from ..config.grid import Cell, Grid, Point, make_grid
from ..config.settings import Settings
from ..estimation.intervals import Moments, binomial_interval
from ..output import style
from ..output.curves import Curves, curves, sweep
from ..output.factors import factors_plot
from ..plan import Plan, Plot, Result, make_table

PICTURE_SIDE = 128  # the picture's fit is not stored, so it must be quick
COLOUR = "solver", "n", "design", "k", "p", "N", "seed"
CELL = ["design", "n", "p", "k", "N", "solver", "seed", "trials"]
SHOWN = [*CELL, "error", "ci_low", "ci_high", "median_error", "exact_fits", "error_bound", "entropy", "rank"]


def experiment(cell: Cell, design: Design) -> Fits:
    solver = cell.get("solver") or "projected"
    device = (cell.get("device") or "cpu") if solver == "lbfgs" else "cpu"
    design.check_rows(cell["N"], dense=True)
    check_size(cell["N"], design.n)
    check_solver(solver, device)
    return Fits(design, cell["N"], solver, cell["seed"], device)


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    if "lbfgs" not in settings["solver"]:
        check_solver("projected", settings["device"])  # a device that nothing would use is a mistake
    for point in grid.points:
        limits.require_at_most("trials", point.cell["trials"], limits.RANKED_TRIALS)
    requests = [TrialRequest((experiment(point.cell, point.design),), (point.cell["trials"],)) for point in grid.points]
    return Plan(requests, partial(_summarise, grid, requests))


def _summarise(grid: Grid, requests: list[TrialRequest], store: Store, counts: Counts) -> Result:
    rows, cut_off = [], 0
    for point, request in zip(grid.points, requests, strict=True):
        shown = store.read(request.experiments[0], counts[request])
        rows.append(_row(point, shown))
        cut_off += int((~shown["converged"]).sum())
    table, notes = make_table(rows), list(grid.notes)
    if cut_off:
        notes.append(f"{cut_off:,} of {table['trials'].sum():,} fits reached the limit of steps before they converged.")
    return Result({"rnnsvd": table}, _plots(table) + _picture(grid), notes, {"rnnsvd": SHOWN})


def _row(point: Point, shown: Columns) -> dict[str, Any]:
    cell, errors = point.cell, shown["error"]

    def mean(name: str) -> dict[str, float]:
        moments = Moments.of(shown[name])
        low, high = (np.nan, np.nan) if np.isnan(moments.mean) else moments.interval(cell["confidence"], least=0)
        prefix = "ci" if name == "error" else name
        return {name: moments.mean, f"{prefix}_low": low, f"{prefix}_high": high}

    exact = np.count_nonzero(errors < EXACT)
    low, high = binomial_interval(exact, len(errors), cell["confidence"])
    return (
        point.labels
        | {"N": cell["N"], "solver": cell["solver"], "trials": len(errors), **mean("error")}
        | {"median_error": np.median(errors), "exact_fits": exact / len(errors)}
        | {"error_bound": shown["error_bound"].mean(), "exact_fits_low": low, "exact_fits_high": high}
        | {**mean("entropy"), **mean("permutation_distance"), "rank": shown["rank"].mean(), "seed": cell["seed"]}
    )


def _plots(table: pd.DataFrame) -> list[Plot]:
    x = sweep(table, ("p", "k", "N", "n"))
    chart = Curves(x, "error", "mean relative error", COLOUR, log_x=x in ("N", "n"))
    if x == "N":
        table = table.assign(height=table["N"] / table["n"])
        chart = replace(chart, position="height", xlabel="rows per column $N/n$")
    bound = {"error_bound": ("bound", "lower bound")} if table["error_bound"].any() else {}
    exact = replace(chart, y="exact_fits", ylabel="share of exact fits", band=("exact_fits_low", "exact_fits_high"))
    spread = replace(chart, y="entropy", ylabel="entropy of $U$ (nats)", band=("entropy_low", "entropy_high"))
    below_zero = -0.03 * table["error"].max()  # room for the markers of exact fits
    error = replace(chart, theory=bound, limits=(below_zero, None))
    charts = {
        "error": (error, "The mean of ‖A − U·diag(S)·Vh‖ / ‖A‖, in the Frobenius norm."),
        "exact_fits": (replace(exact, limits=(-0.03, 1.03)), "The share of fits with a relative error below 10⁻⁶."),
        "entropy": (spread, "The mean entropy of U's columns, which is 0 for a permutation."),
    }
    told = "Each matrix is fitted from one start. Bands are confidence intervals."
    return [curves(name, f"{caption} {told}", table, chart) for name, (chart, caption) in charts.items()]


def _picture(grid: Grid) -> list[Plot]:
    """Trial 0 of the first small cell, fitted again by the projected solver. A user's code is left to the workers."""
    for point in grid.points:
        if max(point.cell["N"], point.design.n) <= PICTURE_SIDE and not is_plugin(point.design.name):
            A, factors = Fits(point.design, point.cell["N"], "projected", point.cell["seed"]).fitted(0)
            keys = {key: text for key, text in point.at.items() if key in ("design", "p", "k")}
            return [factors_plot(A, factors, style.describe(keys | {"solver": "projected"}))]
    return []
