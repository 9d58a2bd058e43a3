"""Which trials study=measure runs, and its result."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from ....conf.schema import KEYS
from ....simulate import limits
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ...config.axes import formulas_in
from ...config.keys import Keys, require_used
from ...config.settings import OF_THE_RUN, Settings, defaults
from ...estimation.combination import Combination, read_side
from ...estimation.measurement import read_measurement
from ...estimation.question import ask, known_quantities
from ...estimation.statistic import reference_requests
from ...formulas.formula import Formula
from ...output.result import Result, View, make_table
from ...plan import Plan
from .distribution import distribution_rows
from .figures import distribution_plot, measure_plot
from .reading import Reading

ALWAYS = "seed", "trials", "confidence", "precision"
CELL = [key for key in KEYS if KEYS[key].many and key not in ("of", "quantity")]
VIEWS = {
    "distribution": View([*CELL, "of", "low", "high", "share", "ci_low", "ci_high", "exact"]),
    "measure": View([*CELL, "of", "trials", "estimate", "ci_low", "ci_high", "exact"], most_rows=60),
}


def plan(settings: Settings) -> Plan:
    if settings.values["of"] is None:
        raise InputError("say what to measure, as in of='P(full_rank)' or of=corank")
    formulas = list({formula.text: formula for formula in formulas_in("of", settings.values["of"])}.values())
    usual, given = (
        {key: text for key, text in texts.items() if key not in (*OF_THE_RUN, "of")}
        for texts in (defaults(settings.study), settings.given)
    )
    keys = Keys.of(usual, given, formulas)
    known = known_quantities(keys)

    asked = []
    for formula in formulas:
        side = read_side(formula, keys, known)
        is_bare = isinstance(side, Formula)
        of = Combination.of(read_measurement(formula, keys, known)) if isinstance(side, Formula) else side
        asked.append((of, is_bare, ask([of], keys, known, ALWAYS)))
    require_used(given, {key for _, _, question in asked for key in question.used}, "key", usual)
    limits.require_at_most(
        "the number of measurements", sum(len(each.grid.points) for _, _, each in asked), limits.GRID_POINTS
    )

    readings = [Reading.at(of, is_bare, point) for of, is_bare, question in asked for point in question.grid.points]
    references = [replace(each, everywhere=True) for each in reference_requests(each.statistic for each in readings)]
    notes = [note for _, _, question in asked for note in question.grid.notes]
    notes += [note for reading in readings for part in reading.statistic.parts for note in part.notes]
    return Plan([*references, *(reading.request for reading in readings)], partial(_summarise, readings, notes))


def _summarise(readings: list[Reading], notes: list[str], store: Store, counts: Counts) -> Result:
    found = [(reading, reading.estimate(store, counts[reading.request])) for reading in readings]
    tables = {"measure": _table([reading.row(estimate, counts[reading.request]) for reading, estimate in found])}
    plots = [measure_plot(found)]
    bare = [reading for reading in readings if reading.is_bare]
    if rows := [row for reading in bare for row in distribution_rows(reading, store, counts[reading.request])]:
        tables["distribution"] = _table(rows)
        plots.append(distribution_plot(bare, tables["distribution"]))
    return Result(tables, plots, notes, {name: view for name, view in VIEWS.items() if name in tables})


def _table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """The keys come first, though only some measurements use them."""
    keys = [key for key in ("at", *CELL) if any(key in row for row in rows)]
    return make_table(dict.fromkeys(keys) | row for row in rows)
