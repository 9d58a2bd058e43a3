"""Which trials study=rank runs. The points that differ only in N share them."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from ....simulate.designs.registry import OWN_NUMBERS
from ....simulate.engine.memory import require_memory
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.quantities.causes import Causes
from ....simulate.quantities.rank import ROWS_NEEDED, cut_off
from ...config.grid import make_grid, require_fine_precision
from ...config.point import Point, in_each_series
from ...config.settings import Settings
from ...estimation.histogram import Histogram
from ...estimation.look import Look
from ...estimation.methods.plain import PlainTrials
from ...estimation.sampling import Sampling
from ...estimation.variable import RandomVariable
from ...output.outline import Outline
from ...output.result import Result
from ...output.tables.rows import cell_row
from ...output.tables.table import Table
from ...output.trials import CellTrials
from ...plan import Plan
from .figures import possible_figures, rank_plots
from .tables import CURVE_POINTS, SCHEMAS, Curve, cause_rows, rank_rows, rows_needed_row

TRIALS, TRIALS_WITH_PRECISION = 10_000, 10**9
MOST_CHECKPOINTS = 64
MOST_REMARKS = 6
ROW_BYTES = 1300


def plan(settings: Settings) -> Plan:
    if settings["causes"] and settings["N"] is None:
        raise InputError("causes=true needs N: say at which numbers of rows to classify the failures")
    grid = make_grid(settings)
    require_fine_precision(grid)
    groups: dict[tuple[Any, ...], list[Point]] = {}
    for point in grid.points:
        variables = [point[name] for name in sorted(point.own - grid.of_rows)]
        cell = point.design, point.get("entries"), point["field"], point["seed"], *variables
        groups.setdefault(cell, []).append(point)
    _require_room_for_tables(list(groups.values()))
    curves = [_curve(points, grid.of_rows) for points in groups.values()]
    outline = _outline(grid.points, settings["causes"])
    return Plan([curve.request for curve in curves], partial(_summarise, curves, grid.notes), outline)


def _outline(points: list[Point], has_causes: bool) -> Outline:
    numbers = dict.fromkeys(["n", "p", "k", *OWN_NUMBERS, *sorted(points[0].own)])
    counts = {
        key: len({text for point in points for typed in in_each_series(point.typed) if (text := typed.get(key))})
        for key in numbers
    }
    tables = {name: schema for name, schema in SCHEMAS.items() if name != "causes" or has_causes}
    return Outline(tables, possible_figures(counts, has_causes), lambda: map(cell_row, points))


def _require_room_for_tables(groups: list[list[Point]]) -> None:
    """Refuse tables too long for memory. A whole curve goes on until a constant column is too rare to be seen."""
    rows = 0.0
    for point, *others in groups:
        p = float(point.design.density or 0)
        length = math.log(point["n"] * (point["trials"] or TRIALS)) / max(1e-3, min(p, 1 - p))
        rows += 1 + len(others) if point["N"] or point.design.rows else min(CURVE_POINTS, length)
    require_memory(f"tables of about {rows:,.0f} rows", ROW_BYTES * rows, "give N, or fewer cells")


def _curve(points: list[Point], of_rows: frozenset[str]) -> Curve:
    last = max(points, key=lambda point: point["N"] or 0)  # its N decides where trials are cut off
    design, given = last.design, [point["N"] for point in points if point["N"]]
    if not given and design.pattern.takes("N"):
        raise InputError(f"a matrix of {design.name} is drawn afresh at each N, so it has no whole curve: give N")
    if design.rows or last["causes"]:  # otherwise no whole matrix is ever held
        for N in given:
            design.check_rows(N)
    for key in "trials", "precision", "confidence", "max_rows":
        if len({point[key] for point in points}) > 1:
            raise InputError(f"{key} cannot depend on N, since all N of a cell share their trials")
    rows_needed, sampling = RandomVariable.of(ROWS_NEEDED, last), _sampling(last)
    causes = [Causes(design, last["field"], N, last["seed"]) for N in given if last["causes"]]
    if last["precision"] and last["max_rows"] and max(given, default=0) > last["max_rows"]:
        raise InputError("precision needs max_rows of at least N: no number of censored trials narrows an interval")

    def is_precise(look: Look) -> bool:
        needed = rows_needed.histogram(look.store, look.trials)
        low, high = needed.band(given or [0, *needed.values], look.confidence)
        return bool((high - low).max() / 2 <= last["precision"])

    request = sampling.request([*rows_needed.experiments, *causes], is_precise)
    expected = sampling.checkpoints[-1] if last["precision"] else 0
    return Curve(points, of_rows, rows_needed, causes, replace(request, expected=expected), sampling)


def _sampling(point: Point) -> Sampling:
    precision, alpha = point["precision"], 1 - float(point["confidence"])
    if precision is None:
        return Sampling.fixed(point["trials"] or TRIALS, alpha)
    # By Hoeffding's inequality, any interval is narrow enough after `ample` trials.
    ample = math.ceil(math.log(2 * MOST_CHECKPOINTS / alpha) / 2 / precision**2)
    return Sampling.growing(math.ceil(2 / precision), min(ample, point["trials"] or TRIALS_WITH_PRECISION), alpha)


def _summarise(curves: list[Curve], notes: list[str], store: Store, counts: Counts) -> Result:
    found = [(curve, curve.rows_needed.histogram(store, counts[curve.request])) for curve in curves]
    designs, rows = zip(*rank_rows(found), strict=True)
    tables = {
        "rank": Table.of(SCHEMAS["rank"], rows),
        "rows_needed": Table.of(SCHEMAS["rows_needed"], (rows_needed_row(curve, needed) for curve, needed in found)),
    }
    if causes := [row for curve in curves for row in cause_rows(curve, store, counts[curve.request])]:
        tables["causes"] = Table.of(SCHEMAS["causes"], causes)

    remarks = [remark for curve, needed in found for remark in _remarks(curve, needed, store)]
    if len(remarks) > MOST_REMARKS:
        named = remarks[: MOST_REMARKS - 1]
        remarks = [*named, f"There are {len(remarks) - len(named):,} more such cells: see the tables."]
    shown = dict(tables)
    if all(curve.design.rows for curve in curves):  # these have a fixed number of rows, and so need none
        del shown["rows_needed"]
    plots = rank_plots(tables, found, [design.has_uniform_rows for design in designs])
    return Result(tables, plots, notes + remarks, shown, sources=_trials(curves, store, counts))


def _trials(curves: list[Curve], store: Store, counts: Counts) -> dict[str, list[CellTrials]]:
    needed = [
        CellTrials(each.keys | {"seed": each.seed}, store, [(PlainTrials(each.rows_needed), counts[each.request])])
        for each in curves
    ]
    causes = [
        CellTrials(cell_row(point), store, (), [(experiment, counts[curve.request])])
        for curve in curves
        for point, experiment in zip(curve.points, curve.causes, strict=False)
    ]
    return {"rank": needed, "rows_needed": needed} | ({"causes": causes} if causes else {})


def _remarks(curve: Curve, needed: Histogram, store: Store) -> list[str]:
    design, point = curve.design, curve.rows_needed.point
    name, remarks = f"{design.description} over {curve.field.name}", []
    if reason := design.why_never_full_rank(curve.field):
        remarks.append(f"{name} never reaches full rank: {reason}.")
    elif needed.censored and not design.rows:
        remarks.append(
            f"{name}: {needed.censored:,} of {needed.trials:,} trials are censored at max_rows={cut_off(point)}. "
            "What they leave unknown is empty: raise max_rows to fill it."
        )
    if point["precision"] and not curve.request.settled(store, needed.trials):
        remarks.append(f"{name}: {needed.trials:,} trials did not reach the precision. Raise trials.")
    return remarks
