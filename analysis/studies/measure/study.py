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
from ...estimation.fits.models import Model, models, variables_in
from ...estimation.language.combination import Combination, read_side
from ...estimation.language.measurement import read_measurement
from ...estimation.language.question import ask, known_quantities
from ...estimation.sampling import reference_requests
from ...output.fits import FIT_VIEW, fit_notes, fit_table
from ...output.outline import CURVES, HISTOGRAM, Outline
from ...output.result import QUESTION_KEYS, Result, View, cell_columns, question_table
from ...output.trials import CellTrials
from ...plan import Plan
from .distribution import distribution_rows
from .figures import distribution_plot, measure_plot
from .reading import Reading

ALWAYS = "seed", "trials", "confidence", "precision"
VIEWS = {
    "distribution": View([*QUESTION_KEYS, "of", "low", "high", "share", "ci_low", "ci_high", "exact"]),
    "measure": View(
        [*QUESTION_KEYS, "of", "trials", "estimate", "ci_low", "ci_high", "exact"], ["evidence", "remark"], most_rows=60
    ),
    "fit": FIT_VIEW,
}


def plan(settings: Settings) -> Plan:
    if settings.values["of"] is None:
        raise InputError("say what to measure, as in of='P(full_rank)' or of=corank")
    formulas, laws = (distinct_formulas(key, settings.values[key]) for key in ("of", "fit"))
    usual, given = settings.apart_from("of", "fit")
    keys = Keys.of(usual, given, [*formulas, *laws])
    known = known_quantities(keys)

    asked = []
    for formula in formulas:
        side = read_side(formula, keys, known)
        is_bare = isinstance(side, Formula)
        of = Combination.of(read_measurement(formula, keys, known)) if isinstance(side, Formula) else side
        asked.append((of, is_bare, ask([of], keys, known, [*ALWAYS, *variables_in(laws, keys)])))
    require_used(given, {key for _, _, question in asked for key in question.used}, "key", usual)
    limits.require_at_most(
        "the number of measurements", sum(len(each.grid.points) for _, _, each in asked), limits.GRID_POINTS
    )

    readings = [Reading.at(of, is_bare, point) for of, is_bare, question in asked for point in question.grid.points]
    references = reference_requests((each.statistic for each in readings), everywhere=True)
    notes = [note for _, _, question in asked for note in question.grid.notes]
    notes += [note for reading in readings for note in reading.statistic.notes]
    laws_to_fit = models(laws, [reading.place for reading in readings], keys)
    requests = [*references, *(reading.request for reading in readings)]
    return Plan(requests, partial(_summarise, readings, laws_to_fit, notes), _outline(readings, bool(laws)))


def _outline(readings: list[Reading], has_fits: bool) -> Outline:
    has = {"measure": True, "fit": has_fits, "distribution": any(reading.is_bare for reading in readings)}
    figures = {name: kind for name, kind in (("measure", CURVES), ("distribution", HISTOGRAM)) if has[name]}
    return Outline(
        {name: VIEWS[name] for name in has if has[name]}, figures, lambda: (each.labels for each in readings)
    )


def _summarise(readings: list[Reading], laws: list[Model], notes: list[str], store: Store, counts: Counts) -> Result:
    found = [(reading, reading.estimate(store, counts[reading.request])) for reading in readings]
    tables = {
        "measure": question_table([reading.row(estimate, counts[reading.request]) for reading, estimate in found])
    }
    data = {each.place: each.datum(store, counts[each.request]) for each in readings} if laws else {}
    fits = [(model, model.fitted(data, store)) for model in laws]
    if fits:
        tables["fit"] = fit_table(fits)
    plots = [measure_plot(found, fits)]
    bare = [reading for reading in readings if reading.is_bare]
    if rows := [row for reading in bare for row in distribution_rows(reading, store, counts[reading.request])]:
        tables["distribution"] = question_table(rows)
        plots.append(distribution_plot(bare, tables["distribution"]))
    views = {name: view for name, view in VIEWS.items() if name in tables}
    sources = dict.fromkeys(tables, _trials(readings, store, counts))
    return Result(tables, plots, notes + fit_notes(fits), views, sources=sources)


def _trials(readings: list[Reading], store: Store, counts: Counts) -> list[CellTrials]:
    """The measurements of one point share its rows."""
    by_point: dict[tuple[Any, ...], list[Reading]] = {}
    for reading in readings:
        by_point.setdefault((*reading.point.axes, *reading.point.identity), []).append(reading)
    return [
        CellTrials(
            cell_columns(some[0].point),
            store,
            [(method, counts[each.request]) for each in some for method in each.statistic.methods],
        )
        for some in by_point.values()
    ]
