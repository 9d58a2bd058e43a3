"""study=tail by default: the probability that N rows lack full rank, where it is far too rare to see."""

import math
from bisect import bisect_left
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from ....simulate import limits
from ....simulate.designs.registry import DESIGN_KEYS
from ....simulate.designs.row_law import plantable
from ....simulate.engine.runner import Counts, TrialRequest
from ....simulate.engine.store import Store
from ....simulate.fields.real import R
from ....simulate.quantities.rank import FULL_RANK
from ....simulate.tail.events import log_least_failure
from ....simulate.theory.probability import Probability
from ...config.grid import make_grid, require_fine_precision
from ...config.point import Point
from ...config.settings import Settings, defaults
from ...estimation.look import Look
from ...estimation.methods.planted import PlantedFailures
from ...estimation.sampling import Sampling
from ...estimation.variable import RandomVariable
from ...output.figures.chart import EULER, EXACT, LOWER, UPPER, Curves
from ...output.figures.curves import curves
from ...output.figures.facets import most_varied
from ...output.figures.style import RANK_COLOURS
from ...output.outline import CURVES, Outline
from ...output.result import Result
from ...output.tables.columns import TRIALS, Column, Role, Schema, grid_keys, logarithm
from ...output.tables.rows import Row, cell_row, design_row
from ...output.tables.table import Table, frame_of
from ...output.trials import CellTrials
from ...plan import Plan

CURVE_POINTS, CURVE_FLOOR = 16, 1e-100
CURVE_ROWS = 10**5  # or 300·n, where rows of size 1 reach the floor
FAILURE = logarithm("failure", Role.ESTIMATE, ends=("log10_low", "log10_high"), interval="columns")
FOUND = [FAILURE, Column("relative_error"), Column("reliable", Role.RELIABLE), logarithm("exact", Role.EXACT)]
TAIL = Schema(
    [*grid_keys(*DESIGN_KEYS, "field", "seed", "N"), TRIALS, *FOUND],
    [logarithm("euler", Role.UPPER_BOUND, "Euler bound"), logarithm("bound", Role.UPPER_BOUND), Column("method")],
)


def plan_failure(settings: Settings) -> Plan:
    of_other_events = {*defaults(settings.study)} - {*defaults("rank")} | {"max_rows"}
    grid = make_grid(settings, without=of_other_events)
    require_fine_precision(grid)
    points = [point for cell in grid.points for point in _with_rows(cell)]
    methods = [PlantedFailures(RandomVariable.of(FULL_RANK, point)) for point in points]
    requests = [_request(method) for method in methods]
    outline = Outline({"tail": TAIL}, {"tail": CURVES}, lambda: map(cell_row, points))
    return Plan(requests, partial(_summarise, methods, requests, grid.notes), outline)


def _with_rows(point: Point) -> list[Point]:
    """Return the point, or if it has no N, points from N = n to where failure is about CURVE_FLOOR."""
    if point["N"]:
        return [point]
    n = point.design.n
    law = plantable((point.design.binary_equivalent(n) or (point.design, n))[0])
    if law is None or law.density in (0, 1):
        return [point.with_axis("N", n)]
    most = min(max(CURVE_ROWS, 300 * n), limits.PACKED_ENTRIES // n) - n
    more = bisect_left(range(most), True, key=lambda N: log_least_failure(law, R, N + 1) < math.log(CURVE_FLOOR))
    return [point.with_axis("N", n + int(extra)) for extra in np.unique(np.linspace(0, more, CURVE_POINTS).round())]


def _sampling(point: Point) -> Sampling:
    """Give each look all of α, since stopping at a relative error biases the estimate only by about its square."""
    sampling = Sampling.growing(PlantedFailures.least_trials, point["trials"], 1 - point["confidence"])
    return replace(sampling, divides_alpha=False)


def _request(method: PlantedFailures) -> TrialRequest:
    point = method.variable.point

    def is_precise(look: Look) -> bool:
        if method.known_failure is not None:
            return True
        return method.weights(look.store, look.trials).relative_error <= float(point["precision"])

    return _sampling(point).request(method.experiments, is_precise)


def _summarise(
    methods: list[PlantedFailures], requests: list[TrialRequest], notes: list[str], store: Store, counts: Counts
) -> Result:
    runs = [(method, counts[request]) for method, request in zip(methods, requests, strict=True)]
    table = Table.of(TAIL, (_row(method, store, trials) for method, trials in runs))
    points = [method.variable.point for method in methods]
    chart = Curves(
        most_varied(table),
        "log10_failure",
        r"$\log_{10}\Pr[\mathrm{rank}(A) < n]$",
        RANK_COLOURS,
        ("log10_low", "log10_high"),
        {"log10_exact": EXACT, "least": LOWER, "most": UPPER, "euler": EULER},
        hollow=("unreliable", "not reliable"),
    )
    caption = "The probability that the columns are dependent. Points are estimates, with bands. Lines are theory."
    lines = frame_of(list(map(_proved_lines, points, table["log10_exact"].isna())))
    plot = curves("tail", caption, table.assign(lines.assign(unreliable=~table["reliable"])), chart)

    remarks = [remark for method in methods if (remark := _why_known(method))]
    short = sum(table["relative_error"] > [float(point["precision"]) for point in points])
    if short:
        remarks.append(f"{short:,} of {len(table):,} estimates did not reach the precision. Raise trials.")
    if unreliable := sum(~table["reliable"]):
        remarks.append(
            f"{unreliable:,} of {len(table):,} estimates are not reliable: a few trials carry them, or they contradict "
            "a bound. Do not quote them."
        )
    cells = [CellTrials(cell_row(method.variable.point), store, [(method, trials)]) for method, trials in runs]
    return Result({"tail": table}, [plot], notes + remarks, sources={"tail": cells})


def _row(method: PlantedFailures, store: Store, trials: int) -> Row:
    point = method.variable.point
    design, field, N = point.design, point["field"], point["N"]
    exact, euler, bound = design.full_rank_probability(field, N), design.euler_bound(N), design.lower_bound(field, N)
    return (
        design_row(point).typed_as({"N": str(N)} | point.typed)
        | {"field": field.name, "N": N, "trials": trials}
        | asdict(method.failure(_sampling(point).look(store, trials)))
        | _log10_failures(log10_exact=exact, log10_euler=euler, log10_bound=bound)
        | {"method": method.name, "seed": point["seed"]}
    )


def _proved_lines(point: Point, is_open: bool) -> dict[str, float | None]:
    """Return the figure's bounds on failure: Euler's, and the best others if the exact value is still open."""
    design, field, N = point.design, point["field"], point["N"]
    least, most = (design.upper_bound(field, N), design.best_lower_bound(field, N)) if is_open else (None, None)
    return _log10_failures(least=least, most=most, euler=design.proved_euler_bound(N))


def _log10_failures(**successes: Probability | None) -> dict[str, float | None]:
    return {name: None if success is None else success.log10_failure for name, success in successes.items()}


def _why_known(method: PlantedFailures) -> str | None:
    """Say why failure is certain or impossible, if it is."""
    design, field, known = method.design, method.field, method.known_failure
    if known is None:
        return None
    if not known:
        return "Failure is impossible where the only column is all ones."
    reason = design.why_never_full_rank(field)
    return f"Failure over {field.name} is certain where {reason}." if reason else "Failure is certain where N < n."
