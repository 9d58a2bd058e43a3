"""Which trials study=measure runs, and its result."""

from functools import partial
from typing import Any

from ....simulate import limits
from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.formulas.formula import Formula
from ...config.axes import distinct_formulas
from ...config.keys import Keys, require_used
from ...config.settings import Settings
from ...estimation.fits.datum import datum_of
from ...estimation.fits.models import Model, models, variables_in
from ...estimation.intervals import Estimate
from ...estimation.language.combination import Combination, read_side
from ...estimation.language.measurement import read_measurement
from ...estimation.language.question import ask, known_quantities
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

ALWAYS = "seed", "trials", "confidence", "precision"
MEASURE = Schema(
    [*QUESTION, TRIALS, MAIN_ESTIMATE, EXACT_VALUE], [Column("evidence"), REMARK], most_rows=60, sorts_keys=True
)
SHARE = estimate("share", "ci", interval="columns")
BIN = Column("low", names_rows=True), Column("high", names_rows=True)
DISTRIBUTION = Schema([*QUESTION, *BIN, SHARE, EXACT_VALUE], sorts_keys=True)


def plan(settings: Settings) -> Plan:
    if settings.values["of"] is None:
        raise InputError("say what to measure, as in of='P(full_rank)' or of=corank")
    formulas, laws = (distinct_formulas(key, settings.values[key]) for key in ("of", "fit"))
    usual, given = settings.apart_from("of", "fit")
    keys = Keys.of(usual, given, [*formulas, *laws])
    known = known_quantities(keys)

    sides = [read_side(formula, keys, known) for formula in formulas]
    measured = [Combination.of(read_measurement(x, keys, known)) if isinstance(x, Formula) else x for x in sides]
    always = [*ALWAYS, *variables_in(laws, keys)]
    if any("objective" in each.reads(keys.variables) for of in measured for each in of.measurements):
        always += "objective", "format"  # one command has one n and one usual density, and the objective sets both
    questions = [ask([of], keys, known, always) for of in measured]
    require_used(given, {key for question in questions for key in question.used}, "key", usual)
    what = "the number of measurements"
    limits.require_at_most(what, sum(question.least_size for question in questions), limits.GRID_POINTS)
    limits.require_at_most(what, sum(len(question.grid.points) for question in questions), limits.GRID_POINTS)

    readings = [
        Reading.at(of, isinstance(side, Formula), point)
        for side, of, question in zip(sides, measured, questions, strict=True)
        for point in question.grid.points
    ]
    references = reference_requests((each.statistic for each in readings), everywhere=True)
    notes = [note for question in questions for note in question.grid.notes]
    notes += [note for reading in readings for note in reading.statistic.notes]
    laws_to_fit = models(laws, [reading.place for reading in readings], keys) if laws else []
    requests = [*references, *(reading.request for reading in readings)]
    return Plan(requests, partial(_summarise, readings, laws_to_fit, notes), _outline(readings, bool(laws)))


def _outline(readings: list[Reading], has_fits: bool) -> Outline:
    tables, figures = {"measure": MEASURE} | ({"fit": FIT} if has_fits else {}), {"measure": CURVES}
    if any(reading.is_bare for reading in readings):
        tables["distribution"], figures["distribution"] = DISTRIBUTION, HISTOGRAM
    return Outline(tables, figures, lambda: (reading.keys for reading in readings))


def _summarise(readings: list[Reading], laws: list[Model], notes: list[str], store: Store, counts: Counts) -> Result:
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
    return Result(tables, plots, notes + _notes_on_unseen(found) + fit_notes(fits), shown, sources=sources)


def _notes_on_unseen(found: list[tuple[Reading, Estimate]]) -> list[str]:
    """Warn where an estimate of 0 or 1 only says that an outcome is rare."""
    unseen = dict.fromkeys(
        reading.of.text
        for reading, each in found
        if reading.of.is_probability and each.value in (0, 1) and reading.exact is None and each.evidence == "trials"
    )
    told = "all trials agree at some points, and no method here reaches a rarer outcome. Quote the interval there."
    return [f"In {', '.join(unseen)} {told}"] if unseen else []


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
