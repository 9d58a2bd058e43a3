"""study=rank: the chance of full rank against N, the rows needed, and why rank fails."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ....simulate.designs.design import Design
from ....simulate.engine.runner import Counts, TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.quantities.causes import CAUSES, Causes
from ....simulate.quantities.rank import RowsNeeded
from ...config.grid import Point, make_grid
from ...config.settings import Settings
from ...estimation import theory
from ...estimation.histogram import Needed, rank_experiment
from ...estimation.intervals import binomial_interval
from ...plan import Plan, Result, make_table
from .figures import rank_plots

TRIALS, TRIALS_WITH_PRECISION = 10_000, 10**9
CURVE_POINTS = 1_000
PERCENTS = 50, 95, 99
CELL = ["design", "n", "p", "k", "field"]
SHOWN = [*CELL, "seed", "N", "trials", "estimate", "ci_low", "ci_high", "exact", "euler_bound", "lower_bound"]


@dataclass(frozen=True)
class Curve:
    """The points that differ only in N. They share their trials."""

    points: list[Point]
    experiment: RowsNeeded
    request: TrialRequest
    confidence: float  # of each checkpoint, so that the stated one holds wherever sampling stops

    def labels(self, point: Point) -> dict[str, Any]:
        return {**point.labels, "field": self.experiment.field}


def plan(settings: Settings) -> Plan:
    if settings["causes"] and settings["N"] is None:
        raise InputError("causes=true needs N: say at which numbers of rows to classify the failures")
    grid = make_grid(settings)
    groups: dict[tuple[Any, ...], list[Point]] = {}
    for point in grid.points:
        groups.setdefault((point.design, point.cell["field"], point.cell["seed"]), []).append(point)
    curves = [_curve(points) for points in groups.values()]
    return Plan([curve.request for curve in curves], partial(_summarise, curves, grid.notes))


def _curve(points: list[Point]) -> Curve:
    design, cell = points[0].design, points[0].cell
    given = [point.cell["N"] for point in points if point.cell["N"]]
    if design.is_square or cell["causes"]:  # otherwise no whole matrix is ever held
        for N in given:
            design.check_rows(N)
    for key in "trials", "precision", "confidence", "max_rows":
        if len({point.cell[key] for point in points}) > 1:
            raise InputError(f"{key} cannot depend on N, since all N of a cell share their trials")
    experiment = rank_experiment(design, cell["field"], cell["seed"], max(given, default=0), cell["max_rows"])
    causes = [Causes(design, cell["field"], N, cell["seed"]) for N in given if cell["causes"]]
    precision, alpha = cell["precision"], 1 - float(cell["confidence"])
    if precision is None:
        return Curve(points, experiment, TrialRequest((experiment, *causes), (cell["trials"] or TRIALS,)), 1 - alpha)

    if cell["max_rows"] and max(given, default=0) > cell["max_rows"]:
        raise InputError("precision needs max_rows of at least N: no number of censored trials narrows an interval")
    # By Hoeffding's inequality, any interval is narrow enough after `ample` trials, with up to 64 checkpoints.
    ample = math.ceil(math.log(2 * 64 / alpha) / 2 / precision**2)
    checkpoints = checkpoints_between(math.ceil(2 / precision), min(ample, cell["trials"] or TRIALS_WITH_PRECISION))
    confidence = 1 - alpha / len(checkpoints)

    def settled(store: Store, count: int) -> bool:
        needed = Needed.read(store, experiment, count)
        low, high = binomial_interval(needed.successes(given or [0, *needed.rows]), count, confidence)
        return bool((high - low).max() / 2 <= precision)

    return Curve(points, experiment, TrialRequest((experiment, *causes), checkpoints, settled), confidence)


def _summarise(curves: list[Curve], notes: list[str], store: Store, counts: Counts) -> Result:
    results = [(curve, Needed.read(store, curve.experiment, counts[curve.request])) for curve in curves]
    seen: dict[Design, list[int]] = {}
    for _, needed in results:
        seen.setdefault(needed.experiment.design, []).extend(needed.rows.tolist())
    tables = {
        "rank": make_table(row for curve, needed in results for row in _rank_rows(curve, needed, seen)),
        "rows_needed": make_table(_rows_needed(curve, needed) for curve, needed in results),
    }
    if causes := [row for curve in curves for row in _cause_rows(curve, store, counts[curve.request])]:
        tables["causes"] = make_table(causes)

    remarks = [remark for curve, needed in results for remark in _remarks(curve, needed, store)]
    if len(remarks) > 6:
        remarks[5:] = [f"There are {len(remarks) - 5:,} more such cells: see the tables."]
    shown = {"rank": SHOWN}
    if tables["rows_needed"]["censored"].notna().any():
        shown["rows_needed"] = [*CELL, "seed", "censored", "mean", "N50", "N95", "N99", "N95_bound"]
    shown |= {"causes": [*CELL, "seed", "N", "failures", *CAUSES[1:]]} if causes else {}
    return Result(tables, rank_plots(tables, [needed for _, needed in results]), notes + remarks, shown)


def _whole_curve(design: Design, seen: list[int]) -> list[int]:
    """From n to the most rows that a trial needed, in either field. A long curve is thinned, and starts at its foot."""
    n = design.n
    last = n if design.is_square else max(seen, default=n)
    first = n if last - n < CURVE_POINTS else min(seen) - 1
    return sorted({n, *np.linspace(first, last, min(last - first + 1, CURVE_POINTS)).round().astype(int).tolist()})


def _rank_rows(curve: Curve, needed: Needed, seen: dict[Design, list[int]]) -> list[dict[str, Any]]:
    design, field, first = curve.experiment.design, curve.experiment.field, curve.points[0]
    places = {point.cell["N"]: point.at for point in curve.points if point.cell["N"]}
    places = places or {N: first.at | {"N": str(N)} for N in _whole_curve(design, seen[design])}
    if design.is_square:
        places = {design.n: first.at | {"N": "n"}}
    Ns, rows = list(places), []
    counted = zip(Ns, needed.successes(Ns), needed.undecided(Ns), *needed.interval(Ns, curve.confidence), strict=True)
    for N, successes, undecided, low, high in counted:
        chances = {
            "exact": theory.exact(design, field, N),
            "euler_bound": theory.euler_bound(design.n, N),
            "lower_bound": theory.lower_bound(design, field, N),
        }
        rows.append(
            curve.labels(first)
            | {"at": places[N], "N": N, "trials": needed.trials, "successes": None if undecided else int(successes)}
            | {"estimate": None if undecided else successes / needed.trials, "ci_low": low, "ci_high": high}
            | {name: chance and float(chance) for name, chance in chances.items()}
            | {"seed": curve.experiment.seed}
        )
    return rows


def _rows_needed(curve: Curve, needed: Needed) -> dict[str, Any]:
    design, field, point = curve.experiment.design, curve.experiment.field, curve.points[0]
    row = curve.labels(point) | {"at": {key: text for key, text in point.at.items() if key != "N"}}
    found: dict[str, Any] = {"censored": needed.censored}
    found |= zip(("mean", "ci_low", "ci_high"), needed.mean(curve.confidence), strict=True)
    for percent in PERCENTS:
        names = f"N{percent}", f"N{percent}_low", f"N{percent}_high"
        found |= zip(names, needed.least_rows(percent, curve.confidence), strict=True)
    sharper, euler = partial(theory.lower_bound, design, field), partial(theory.euler_bound, design.n)
    for name, bound in ("bound", sharper), ("euler", euler):
        found |= {f"N{percent}_{name}": theory.least_rows(bound, design.n, percent / 100) for percent in PERCENTS}
    found = dict.fromkeys(found) if design.is_square else found  # it has n rows and no more
    return row | {"trials": needed.trials} | found | {"seed": curve.experiment.seed}


def _cause_rows(curve: Curve, store: Store, trials: int) -> list[dict[str, Any]]:
    """Each cause's share of the failures."""
    rows = []
    for point, experiment in zip(curve.points, curve.request.experiments[1:], strict=False):
        chunks = store.chunks(experiment, trials)
        _, *counts = np.sum([np.bincount(chunk["cause"], minlength=len(CAUSES)) for chunk in chunks], axis=0).tolist()
        failures = sum(counts)
        row = curve.labels(point) | {"N": point.cell["N"], "trials": trials, "failures": failures}
        for cause, count in zip(CAUSES[1:], counts, strict=True):
            values = (
                (count / failures, *binomial_interval(count, failures, curve.confidence)) if failures else [None] * 3
            )
            row |= zip((cause, f"{cause}_low", f"{cause}_high"), values, strict=True)
        rows.append(row | {"seed": curve.experiment.seed})
    return rows


def _remarks(curve: Curve, needed: Needed, store: Store) -> list[str]:
    design, field, cell = curve.experiment.design, curve.experiment.field, curve.points[0].cell
    name, remarks = f"{design.description} over {field}", []
    if reason := theory.why_never_full_rank(design, field):
        remarks.append(f"{name} never reaches full rank: {reason}.")
    elif needed.censored and not design.is_square:
        remarks.append(
            f"{name}: {needed.censored:,} of {needed.trials:,} trials are censored at max_rows="
            f"{curve.experiment.max_rows}. What they leave unknown is empty: raise max_rows to fill it."
        )
    if cell["precision"] and not curve.request.settled(store, needed.trials):
        remarks.append(f"{name}: {needed.trials:,} trials did not reach the precision. Raise trials.")
    return remarks
