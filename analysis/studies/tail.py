"""study=tail: the chance that N rows lack full rank, where it is far too rare to see."""

import math
from bisect import bisect_left
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np

from ...simulate import limits
from ...simulate.designs.design import Design
from ...simulate.engine.runner import Counts, TrialRequest, checkpoints_between
from ...simulate.engine.store import Store
from ...simulate.quantities.rank import RowsNeeded
from ...simulate.tail.events import known_failure, log_least_failure
from ...simulate.tail.experiment import Tail
from ..config.grid import Point, make_grid
from ..config.settings import Settings
from ..estimation import theory
from ..estimation.rare_failures import Weights, read_failure, tail_experiment
from ..output.curves import Curves, curves, sweep
from ..plan import Plan, Result, make_table
from .rank.figures import COLOUR, euler_label

FIRST_CHECKPOINT = 1000  # enough to meet the strata that get the least share of the trials
CURVE_POINTS, CURVE_FLOOR = 16, 1e-100
CURVE_ROWS = 10**5  # or 300·n, where rows of size 1 reach the floor
MEASURES = ["log10_failure", "log10_low", "log10_high", "relative_error", "reliable", "log10_exact"]
SHOWN = ["design", "n", "p", "k", "field", "seed", "N", "trials", *MEASURES]


@dataclass(frozen=True)
class Target:
    point: Point
    N: int
    experiment: Tail | RowsNeeded
    request: TrialRequest


def plan(settings: Settings) -> Plan:
    grid = make_grid(settings)
    targets = [_target(point, N) for point in grid.points for N in _values_of_N(point)]
    return Plan([target.request for target in targets], partial(_summarise, targets, grid.notes))


def _values_of_N(point: Point) -> list[int]:
    design: Design = point.design
    if point.cell["N"] or not design.has_law or design.density in (0, 1):
        return [point.cell["N"] or design.n]
    most = min(max(CURVE_ROWS, 300 * design.n), limits.PACKED_ENTRIES // design.n) - design.n
    more = bisect_left(range(most), True, key=lambda N: log_least_failure(design, "R", N + 1) < math.log(CURVE_FLOOR))
    return [design.n + int(extra) for extra in np.unique(np.linspace(0, more, CURVE_POINTS).round())]


def _target(point: Point, N: int) -> Target:
    cell = point.cell
    experiment = tail_experiment(point.design, cell["field"], N, cell["seed"])
    known = known_failure(point.design, cell["field"], N) is not None

    def settled(store: Store, count: int) -> bool:
        return known or Weights.read(store, experiment, count).relative_error <= float(cell["precision"])

    return Target(
        point,
        N,
        experiment,
        TrialRequest((experiment,), checkpoints_between(FIRST_CHECKPOINT, cell["trials"]), settled),
    )


def _summarise(targets: list[Target], notes: list[str], store: Store, counts: Counts) -> Result:
    table = make_table(_row(target, store, counts[target.request]) for target in targets)
    euler = euler_label(all(theory.has_uniform_rows(target.point.design) for target in targets))
    chart = Curves(
        sweep(table),
        "log10_failure",
        r"$\log_{10}\Pr[\mathrm{rank}(A) < n]$",
        COLOUR,
        ("log10_low", "log10_high"),
        {
            "log10_exact": ("exact", "exact"),
            "log10_bound": ("bound", "sharper bound"),
            "log10_euler": ("reference", euler),
        },
        hollow=("unreliable", "not reliable"),
    )
    caption = "The probability that the columns are dependent. Points are estimates, with bands. Lines are theory."
    plot = curves("tail", caption, table.assign(unreliable=~table["reliable"]), chart)

    remarks = [remark for target in targets if (remark := _known(target))]
    short = sum(table["relative_error"] > [float(each.point.cell["precision"]) for each in targets])
    if short:
        remarks.append(f"{short:,} of {len(table):,} estimates did not reach the precision. Raise trials.")
    if unreliable := sum(~table["reliable"]):
        remarks.append(
            f"{unreliable:,} of {len(table):,} estimates are not reliable: a few trials carry them, or they contradict "
            "a bound. Do not quote them."
        )
    return Result({"tail": table}, [plot], notes + remarks, {"tail": SHOWN})


def _row(target: Target, store: Store, trials: int) -> dict[str, Any]:
    point, N, field = target.point, target.N, target.experiment.field
    failure = read_failure(store, target.experiment, trials, point.cell["confidence"])
    chances = {
        "log10_exact": theory.exact(point.design, field, N),
        "log10_euler": theory.euler_bound(point.design.n, N),
        "log10_bound": theory.lower_bound(point.design, field, N),
    }
    method = "importance" if isinstance(target.experiment, Tail) else "plain"
    return (
        point.labels
        | {"at": {"N": str(N)} | point.at, "field": field, "N": N, "trials": trials}
        | asdict(failure)
        | {name: chance and chance.log10_failure for name, chance in chances.items()}
        | {"method": "proof" if _known(target) else method, "seed": target.experiment.seed}
    )


def _known(target: Target) -> str | None:
    """Why failure is certain or impossible, if it is."""
    design, field = target.point.design, target.experiment.field
    known = known_failure(design, field, target.N)
    if known is None:
        return None
    if not known:
        return "Failure is impossible where the only column is all ones."
    reason = theory.why_never_full_rank(design, field)
    return f"Failure over {field} is certain where {reason}." if reason else "Failure is certain where N < n."
