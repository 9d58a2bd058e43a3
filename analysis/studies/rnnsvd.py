"""study=rnnsvd: how well the relaxed non-negative SVD fits the matrices of a design."""

import math
from dataclasses import replace

from ...simulate.designs.registry import DESIGN_KEYS, OWN_NUMBERS
from ...simulate.engine.store import Store
from ...simulate.formulas.formula import parse
from ...simulate.quantities.fit import ERROR, OfFit
from ...simulate.rnnsvd.fit import check_solver
from ...simulate.rnnsvd.stopping import EXACT
from ...simulate.rnnsvd.trials import Fits
from ..config.grid import make_grid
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
from ..output.figures.facets import most_varied
from ..output.figures.factors import factors_plot
from ..output.figures.plot import Plot
from ..output.outline import CURVES, PICTURE, Outline
from ..output.result import Result
from ..output.tables.columns import TRIALS, Column, Role, Schema, estimate, grid_keys
from ..output.tables.rows import Row, cell_row, design_row
from ..output.tables.table import Table, frame_of
from ..plan import Plan, fixed_plan

PICTURE_SIDE = 128  # the picture's fit is not stored, so it must be quick
COLOUR = "solver", "n", "design", "k", "p", "N", "seed"
CELL = [*grid_keys(*DESIGN_KEYS, "N", "solver", "seed"), TRIALS]
ERRORS = [estimate("error", "ci", interval="columns"), Column("median_error"), estimate("exact_fits")]
SCHEMA = Schema(
    [*CELL, *ERRORS, Column("error_bound", Role.LOWER_BOUND), estimate("entropy"), Column("rank")],
    [estimate("permutation_distance")],
)
FIGURES = {"error": CURVES, "exact_fits": CURVES, "entropy": CURVES, "factors": PICTURE}

EXACT_FIT = replace(Measurement.of(ERROR), statistic="P", expression=parse(f"{ERROR.name} < {EXACT}"))
CONVERGED = OfFit("converged", "event", "the fit converged")


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    if "lbfgs" not in settings["solver"]:
        check_solver("projected", settings["device"])  # a device that nothing would use is a mistake
    outline = Outline({"rnnsvd": SCHEMA}, FIGURES, lambda: map(cell_row, grid.points))
    return fixed_plan(grid, ERROR, outline, _summarise)


def _summarise(points: list[Point], store: Store) -> Result:
    table, notes = Table.of(SCHEMA, (_row(point, store) for point in points)), []
    fits = sum((RandomVariable.of(CONVERGED, point).sample(store, point["trials"]) for point in points), Sample())
    if stopped := fits.trials - fits.successes:
        notes.append(f"{stopped:,} of {fits.trials:,} fits reached the limit of steps before they converged.")
    drawn = table.assign(frame_of([_spread(point, store) for point in points]))
    return Result({"rnnsvd": table}, _plots(drawn) + _picture(points), notes)


def _row(point: Point, store: Store) -> Row:
    trials = point["trials"]
    look = Look(store, trials, point["confidence"])

    def mean(column: str, most: float = 1) -> Interval:
        return PlainTrials(RandomVariable.of(OfFit(column, "float", column, 0, most), point)).interval(look)

    [median] = RandomVariable.of(ERROR, point).histogram(store, trials).quantiles([0.5])
    exact = PlainTrials(RandomVariable(EXACT_FIT, point)).interval(look)
    return (
        design_row(point)
        | {"N": point["N"], "solver": point["solver"], "trials": trials}
        | mean("error").columns("error", "ci")
        | {"median_error": median, "exact_fits": exact.value, "error_bound": mean("error_bound").value}
        | exact.columns("exact_fits")
        | mean("entropy", math.log(point["N"])).columns("entropy")
        | mean("permutation_distance").columns("permutation_distance")
        | {"rank": mean("rank", point["n"]).value, "seed": point["seed"]}
    )


def _spread(point: Point, store: Store) -> dict[str, float]:
    """Return the ends of the bands. A mean's interval allows for an unseen error of 1, and would hide the curves."""
    ends = {}
    for column in "error", "entropy":
        histogram = RandomVariable.of(OfFit(column, "float", column), point).histogram(store, point["trials"])
        ends[f"{column}_q05"], ends[f"{column}_q95"] = histogram.quantiles([0.05, 0.95])
    return ends


def _plots(table: Table) -> list[Plot]:
    x = most_varied(table, ("p", "k", "N", "n", *OWN_NUMBERS))
    chart = Curves(x, "error", "mean relative error", COLOUR, ("error_q05", "error_q95"), log_x=x in ("N", "n"))
    if x == "N":
        chart = replace(chart, position=parse("N/n"), xlabel="rows per column $N/n$")
    bound = {"error_bound": ("bound", "lower bound")} if table["error_bound"].any() else {}
    exact = replace(chart, y="exact_fits", ylabel="share of exact fits", band=("exact_fits_low", "exact_fits_high"))
    chart = replace(chart, band_label=SPREAD)
    spread = replace(chart, y="entropy", ylabel="entropy of $U$ (nats)", band=("entropy_q05", "entropy_q95"))
    below_zero = -0.03 * table["error"].max()  # room for the markers of exact fits
    error = replace(chart, theory=bound, limits=(below_zero, None))
    exact, middle = replace(exact, limits=SHARES, is_probability=True), "Bands hold the middle 90% of trials."
    charts = {
        "error": (error, f"The mean of ‖A − U·diag(S)·Vh‖ / ‖A‖, in the Frobenius norm. {middle}"),
        "exact_fits": (exact, "The share of fits with a relative error below 10⁻⁶, with exact binomial intervals."),
        "entropy": (spread, f"The mean entropy of U's columns, which is 0 for a permutation. {middle}"),
    }
    told = "Each matrix is fitted from one start."
    return [curves(name, f"{caption} {told}", table, chart) for name, (chart, caption) in charts.items()]


def _picture(points: list[Point]) -> list[Plot]:
    """Fit trial 0 of the first small cell again, by the projected solver. A user's code is left to the workers."""
    for point in points:
        if max(point["N"], point.design.n) <= PICTURE_SIDE and not point.design.is_user_code:
            A, factors = Fits(point.design, point["N"], "projected", point["seed"]).fitted(0)
            keys = {key: text for key, text in point.typed.items() if key in DESIGN_KEYS and key != "n"}
            return [factors_plot(A, factors, style.describe(keys | {"solver": "projected"}))]
    return []
