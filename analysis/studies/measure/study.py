"""Which trials study=measure runs, and its result."""

from functools import partial
from typing import Any

from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ...config.settings import OF_THE_RUN, Settings, command, defaults
from ...estimation.fits.datum import datum_of
from ...estimation.fits.models import Model, models
from ...estimation.intervals import Estimate
from ...estimation.language.asked import read_asked
from ...estimation.methods.splitting import Splitting
from ...estimation.sampling import reference_requests
from ...output.outline import CURVES, HISTOGRAM, Outline
from ...output.result import Result
from ...output.tables.columns import EXACT_VALUE, MAIN_ESTIMATE, QUESTION, REMARK, TRIALS, Column, Schema, estimate
from ...output.tables.fits import FIT, fit_notes, fit_table
from ...output.tables.rows import cell_row
from ...output.tables.table import Table
from ...output.trials import CellTrials
from ...plan import Plan
from .distribution import distribution_rows
from .figures import distribution_plot, measure_plot
from .reading import Reading

MEASURE = Schema(
    [*QUESTION, TRIALS, MAIN_ESTIMATE, EXACT_VALUE], [Column("evidence"), REMARK], most_rows=60, sorts_keys=True
)
SHARE = estimate("share", "ci", interval="columns")
BIN = Column("low", names_rows=True), Column("high", names_rows=True)
DISTRIBUTION = Schema([*QUESTION, *BIN, SHARE, EXACT_VALUE], sorts_keys=True)


def plan(settings: Settings) -> Plan:
    if settings.values["of"] is None:
        raise InputError("say what to measure, as in of='P(full_rank)' or of=corank")
    asked = read_asked(settings, defaults(settings.study))
    readings = [Reading.at(*each) for each in asked.points]
    references = reference_requests((each.statistic for each in readings), everywhere=True)
    notes = [*asked.notes, *(note for reading in readings for note in reading.statistic.notes)]
    laws = models(asked.laws, [reading.place for reading in readings], asked.keys) if asked.laws else []
    requests = [*references, *(reading.request for reading in readings)]
    return Plan(requests, partial(_summarise, settings, readings, laws, notes), _outline(readings, bool(laws)))


def _outline(readings: list[Reading], has_fits: bool) -> Outline:
    tables, figures = {"measure": MEASURE} | ({"fit": FIT} if has_fits else {}), {"measure": CURVES}
    if any(reading.is_bare for reading in readings):
        tables["distribution"], figures["distribution"] = DISTRIBUTION, HISTOGRAM
    return Outline(tables, figures, lambda: (reading.keys for reading in readings))


def _summarise(
    settings: Settings, readings: list[Reading], laws: list[Model], notes: list[str], store: Store, counts: Counts
) -> Result:
    found = [(reading, reading.estimate(store, counts[reading.request])) for reading in readings]
    tables = {"measure": Table.of(MEASURE, (each.row(value, counts[each.request]) for each, value in found))}
    data = {each.place: datum_of(each.statistic, store, counts[each.request]) for each in readings} if laws else {}
    fits = [(model, model.fitted(data, store)) for model in laws]
    if fits:
        tables["fit"] = fit_table(fits)
    plots = [measure_plot(found, fits)]
    bare = [reading for reading in readings if reading.is_bare]
    if rows := [row for reading in bare for row in distribution_rows(reading, store, counts[reading.request])]:
        tables["distribution"] = Table.of(DISTRIBUTION, rows)
        plots.append(distribution_plot(bare, tables["distribution"]))
    shown: dict[str, Table] = {name: tables[name] for name in ("distribution", "measure", "fit") if name in tables}
    sources = dict.fromkeys(tables, _trials(readings, store, counts))
    return Result(tables, plots, notes + _notes_on_unseen(settings, found) + fit_notes(fits), shown, sources=sources)


def _notes_on_unseen(settings: Settings, found: list[tuple[Reading, Estimate]]) -> list[str]:
    """Warn where an estimate of 0 or 1 only says that an outcome is rare, and say what would reach it."""
    unseen = {
        reading.of.text: reading
        for reading, each in found
        if reading.of.is_probability and each.value in (0, 1) and reading.exact is None and each.evidence == "trials"
    }
    never = {reading.of.text for reading, each in found if each.value == 0}
    climbed = [
        text for text, each in unseen.items() if Splitting(each.statistic.variables[0], text not in never).serves
    ]
    served = [text for text in climbed if text in never]
    remedies = {
        "no method here reaches a rarer outcome. Quote the interval there": [x for x in unseen if x not in climbed],
        "study=tail can estimate the opposite event": [text for text in climbed if text not in never],
    }
    notes = [f"In {', '.join(x)} all trials agree at some points, and {remedy}." for remedy, x in remedies.items() if x]
    if served:
        used = {key for text in served for key in (*unseen[text].point.values, "matrix")}
        keys = {key: x for key, x in settings.given.items() if key in used - {"trials", "precision", *OF_THE_RUN}}
        line = command({"study": "tail", "of": served} | keys)
        notes.append(f"In {', '.join(served)} the event did not occur at some points. To estimate it there:\n  {line}")
    return notes


def _trials(readings: list[Reading], store: Store, counts: Counts) -> list[CellTrials]:
    """Make one cell of all measurements at a point, since they share its trials."""
    by_point: dict[tuple[Any, ...], list[Reading]] = {}
    for reading in readings:
        by_point.setdefault((*reading.point.axes, *reading.point.identity), []).append(reading)
    cells = []
    for some in by_point.values():
        methods = [(method, counts[each.request]) for each in some for method in each.statistic.methods]
        cells.append(CellTrials(cell_row(some[0].point), store, methods))
    return cells
