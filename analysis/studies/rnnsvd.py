"""study=rnnsvd: how well the relaxed non-negative SVD fits the matrices of a design."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ...simulate import limits
from ...simulate.designs.registry import DESIGN_KEYS, OWN_NUMBERS
from ...simulate.engine.runner import Counts, TrialRequest
from ...simulate.engine.store import Store
from ...simulate.formulas.formula import parse
from ...simulate.quantities.fit import ERROR, OfFit
from ...simulate.rnnsvd.fit import check_solver
from ...simulate.rnnsvd.stopping import EXACT
from ...simulate.rnnsvd.trials import Fits
from ..config.grid import Grid, make_grid
from ..config.point import Point
from ..config.settings import Settings
from ..estimation.intervals import Interval
from ..estimation.language.measurement import Measurement
from ..estimation.look import Look
from ..estimation.methods.plain import PlainTrials
from ..estimation.sample import Sample
from ..estimation.variable import RandomVariable
from ..output.figures import style
from ..output.figures.chart import SHARES, SPREAD, Curves
from ..output.figures.curves import curves
from ..output.figures.facets import sweep
from ..output.figures.factors import factors_plot
from ..output.outline import CURVES, PICTURE, Outline
from ..output.result import Plot, Result, View, cell_columns, make_table
from ..output.tables.columns import with_ends
from ..output.trials import CellTrials
from ..plan import Plan

PICTURE_SIDE = 128  # the picture's fit is not stored, so it must be quick
COLOUR = "solver", "n", "design", "k", "p", "N", "seed"
MEASURES = ["error", "ci_low", "ci_high", "median_error", "exact_fits", "error_bound", "entropy", "rank"]
VIEW = View(
    [*DESIGN_KEYS, "N", "solver", "seed", "trials", *MEASURES],
    with_ends("exact_fits", "entropy", "permutation_distance"),
)
FIGURES = {"error": CURVES, "exact_fits": CURVES, "entropy": CURVES, "factors": PICTURE}

EXACT_FIT = replace(Measurement.of(ERROR), statistic="P", expression=parse(f"{ERROR.name} < {EXACT}"))
CONVERGED = OfFit("converged", "event", "the fit converged")


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    if "lbfgs" not in settings["solver"]:
        check_solver("projected", settings["device"])  # a device that nothing would use is a mistake
    for point in grid.points:
        limits.require_at_most("trials", point["trials"], limits.RANKED_TRIALS)
    requests = [TrialRequest((ERROR.experiment(point),), (point["trials"],)) for point in grid.points]
    return Plan(
        requests, partial(_summarise, grid), Outline({"rnnsvd": VIEW}, FIGURES, lambda: map(cell_columns, grid.points))
    )


def _summarise(grid: Grid, store: Store, counts: Counts) -> Result:
    table = make_table(_row(point, store) | _spread(point, store) for point in grid.points)
    notes = list(grid.notes)
    fits = sum((RandomVariable.of(CONVERGED, point).sample(store, point["trials"]) for point in grid.points), Sample())
    if stopped := fits.trials - fits.successes:
        notes.append(f"{stopped:,} of {fits.trials:,} fits reached the limit of steps before they converged.")
    cells = [
        CellTrials(cell_columns(each), store, (), [(ERROR.experiment(each), each["trials"])]) for each in grid.points
    ]
    return Result({"rnnsvd": table}, _plots(table) + _picture(grid), notes, {"rnnsvd": VIEW}, sources={"rnnsvd": cells})


def _row(point: Point, store: Store) -> dict[str, Any]:
    trials = point["trials"]
    look = Look(store, trials, point["confidence"])

    def mean(column: str, most: float = 1) -> Interval:
        return PlainTrials(RandomVariable.of(OfFit(column, "float", column, 0, most), point)).interval(look)

    [median] = RandomVariable.of(ERROR, point).histogram(store, trials).quantiles([0.5])
    exact = PlainTrials(RandomVariable(EXACT_FIT, point)).interval(look)
    return (
        point.labels
        | {"N": point["N"], "solver": point["solver"], "trials": trials}
        | mean("error").columns("error", "ci")
        | {"median_error": median, "exact_fits": exact.value, "error_bound": mean("error_bound").value}
        | exact.columns("exact_fits")
        | mean("entropy", math.log(point["N"])).columns("entropy")
        | mean("permutation_distance").columns("permutation_distance")
        | {"rank": mean("rank", point["n"]).value, "seed": point["seed"]}
    )


def _spread(point: Point, store: Store) -> dict[str, float]:
    """For the figures' bands. An interval of the mean allows for an unseen error of 1, and would hide the curves."""
    ends = {}
    for column in "error", "entropy":
        histogram = RandomVariable.of(OfFit(column, "float", column), point).histogram(store, point["trials"])
        ends[f"_{column}_q05"], ends[f"_{column}_q95"] = histogram.quantiles([0.05, 0.95])
    return ends


def _plots(table: pd.DataFrame) -> list[Plot]:
    x = sweep(table, ("p", "k", "N", "n", *OWN_NUMBERS))
    chart = Curves(x, "error", "mean relative error", COLOUR, ("_error_q05", "_error_q95"), log_x=x in ("N", "n"))
    if x == "N":
        chart = replace(chart, position=parse("N/n"), xlabel="rows per column $N/n$")
    bound = {"error_bound": ("bound", "lower bound")} if table["error_bound"].any() else {}
    exact = replace(chart, y="exact_fits", ylabel="share of exact fits", band=("exact_fits_low", "exact_fits_high"))
    chart = replace(chart, band_label=SPREAD)
    spread = replace(chart, y="entropy", ylabel="entropy of $U$ (nats)", band=("_entropy_q05", "_entropy_q95"))
    below_zero = -0.03 * table["error"].max()  # room for the markers of exact fits
    error = replace(chart, theory=bound, limits=(below_zero, None))
    exact, middle = replace(exact, limits=SHARES), "Bands hold the middle 90% of trials."
    charts = {
        "error": (error, f"The mean of ‖A − U·diag(S)·Vh‖ / ‖A‖, in the Frobenius norm. {middle}"),
        "exact_fits": (exact, "The share of fits with a relative error below 10⁻⁶, with exact binomial intervals."),
        "entropy": (spread, f"The mean entropy of U's columns, which is 0 for a permutation. {middle}"),
    }
    told = "Each matrix is fitted from one start."
    return [curves(name, f"{caption} {told}", table, chart) for name, (chart, caption) in charts.items()]


def _picture(grid: Grid) -> list[Plot]:
    """Trial 0 of the first small cell, fitted again by the projected solver. A user's code is left to the workers."""
    for point in grid.points:
        if max(point["N"], point.design.n) <= PICTURE_SIDE and not point.design.is_user_code:
            A, factors = Fits(point.design, point["N"], "projected", point["seed"]).fitted(0)
            keys = {key: text for key, text in point.at.items() if key in DESIGN_KEYS and key != "n"}
            return [factors_plot(A, factors, style.describe(keys | {"solver": "projected"}))]
    return []
