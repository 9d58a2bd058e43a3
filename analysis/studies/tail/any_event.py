"""study=tail with `of`: the probability of any event, by splitting, with its curve over the level and fitted laws."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

from ....simulate.engine.runner import Counts, TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.formulas.printing import Number, as_float, log10
from ...config.grid import require_fine_precision
from ...config.point import Point
from ...config.settings import Settings, defaults
from ...estimation.exact.spelling import as_full_rank
from ...estimation.fits.datum import Datum, datum_of
from ...estimation.fits.models import Model, Place, models
from ...estimation.intervals import Estimate
from ...estimation.language.asked import read_asked
from ...estimation.language.combination import Combination
from ...estimation.look import NO_CONSTANTS, Look
from ...estimation.methods.planted import PlantedFailures
from ...estimation.methods.splitting import Splitting
from ...estimation.sampling import Sampling
from ...estimation.statistic import Mean
from ...estimation.variable import RandomVariable
from ...output.figures import style
from ...output.figures.chart import EXACT, Curves
from ...output.figures.estimates import estimates_plot, fitted_table
from ...output.figures.labels import measured_label
from ...output.figures.plot import Plot
from ...output.outline import CURVES, Outline
from ...output.result import Result
from ...output.tables.columns import MAIN_ESTIMATE, QUESTION, REMARK, TRIALS, Column, Role, Schema
from ...output.tables.fits import FIT, FittedLaws, fit_notes, fit_table
from ...output.tables.overridden import place_as_used
from ...output.tables.rows import Row
from ...output.tables.table import Table
from ...output.trials import CellTrials
from ...plan import Plan
from .failure import FOUND, TAIL

MOST_TRIALS = 10**7
EVENTS = Schema([*QUESTION, TRIALS, *FOUND], [*TAIL.details, REMARK], sorts_keys=True)
HEIGHTS = Schema([*QUESTION, MAIN_ESTIMATE, Column("exact", Role.DRAWN), Column("unreliable", Role.DRAWN)])


@dataclass(frozen=True, eq=False)
class RareEvent:
    of: Combination
    point: Point

    @cached_property
    def method(self) -> PlantedFailures | Splitting:
        """Plant failures where the event is that of rank, however it is spelt. Any other event is climbed."""
        if not (self.of.plain and self.of.is_probability):
            raise InputError(f"tail takes a probability, such as of='P(sigma_max >= 12)', not {self.of.text}")
        variable = RandomVariable.at(self.of.plain, self.point)
        variable.check(NO_CONSTANTS)
        of_rank = as_full_rank(variable)
        return PlantedFailures(of_rank) if of_rank and of_rank.measurement.is_negated else Splitting(variable)

    @cached_property
    def mean(self) -> Mean:
        return Mean(self.method)

    @cached_property
    def place(self) -> Place:
        return place_as_used(self.point, self.of)

    @property
    def precision(self) -> float:
        return float(self.point["precision"] or self.method.usual_error or 0)

    @cached_property
    def sampling(self) -> Sampling:
        """Give each look all of α, since stopping at a relative error biases the estimate only by about its square."""
        least = self.method.least_trials
        last = max(least, self.point["trials"] or min(MOST_TRIALS, self.method.most_trials))
        checkpoints = {*checkpoints_between(least, last), *checkpoints_between(least * 3 // 2, last)}
        return Sampling(tuple(sorted(checkpoints)), 1 - self.point["confidence"], divides_alpha=False)

    @cached_property
    def request(self) -> TrialRequest:
        def is_settled(look: Look) -> bool:
            found = self.mean.estimate(look)
            return found.value is None or (found.is_reliable and self.method.relative_error(look) <= self.precision)

        return self.sampling.request(self.mean.experiments, is_settled)

    def datum(self, look: Look) -> Datum | None:
        """Return it as a point of a fit. It has the table's error, since a few climbs may agree by chance."""
        if not self.mean.estimate(look).is_reliable or not (datum := datum_of(self.mean, look.store, look.trials)):
            return None
        error = datum.error and max(datum.error, float(datum.value) * self.method.relative_error(look))
        return replace(datum, error=error, is_of_a_tail=True)

    def row(self, found: Estimate, look: Look) -> Row:
        method, is_known = self.method, found.value is not None and (found.is_reliable or found.value > 0)
        error = method.relative_error(look) if is_known else None
        short = "the precision is not reached: raise trials" if error and error > self.precision else None
        value, low, high = (_log10(each) if is_known else None for each in found.interval)
        row: Row = self.place.labels
        return row | {
            "trials": look.trials,
            **{"log10_failure": value, "log10_low": low, "log10_high": high, "relative_error": error},
            **{"reliable": found.is_reliable, "log10_exact": _log10(self.mean.exact(NO_CONSTANTS))},
            **{"log10_euler": None, "log10_bound": None, "method": method.name, "remark": found.doubt or short},
        }


def _log10(number: Number | None) -> float | None:
    return None if number is None else log10(Fraction(number)) if number else -math.inf


def plan_events(settings: Settings) -> Plan:
    asked = read_asked(settings, defaults("measure"))
    for question in asked.questions:
        require_fine_precision(question.grid)
    events = [RareEvent(of, point) for of, _, point in asked.points]
    requests = [event.request for event in events]
    notes = [*asked.notes, *(note for event in events for note in event.mean.notes)]
    laws = models(asked.laws, [event.place for event in events], asked.keys)
    tables = {"tail": EVENTS} | ({"fit": FIT} if laws else {})
    outline = Outline(tables, {"tail": CURVES}, lambda: (event.place.labels for event in events))
    return Plan(requests, partial(_summarise, events, laws, notes), outline)


def _summarise(events: list[RareEvent], laws: list[Model], notes: list[str], store: Store, counts: Counts) -> Result:
    looks = {event: event.sampling.look(store, counts[event.request]) for event in events}
    found = {event: event.mean.estimate(look) for event, look in looks.items()}
    tables = {"tail": Table.of(EVENTS, (event.row(found[event], look) for event, look in looks.items()))}
    data = {event.place: event.datum(look) for event, look in looks.items()} if laws else {}
    fits = [(model, model.fitted(data, store)) for model in laws]
    tables |= {"fit": fit_table(fits)} if fits else {}
    cells = [CellTrials(event.place.labels, store, [(event.method, look.trials)]) for event, look in looks.items()]
    return Result(tables, [_plot(found, fits)], notes + fit_notes(fits), tables, sources=dict.fromkeys(tables, cells))


def _plot(found: dict[RareEvent, Estimate], fits: FittedLaws) -> Plot:
    """Draw probabilities on a logarithmic axis, so that an overlay is the user's bound as it stands."""
    labels = {event.of.text: measured_label(event.of) or style.plain(event.of.text) for event in found}

    def row(event: RareEvent, estimate: Estimate) -> Row:
        keys: Row = event.place.labels
        if len(labels) > 1:
            keys = keys.typed_as({"of": style.Typeset(labels[event.of.text]), **keys.typed})
        interval = estimate.interval.map(lambda x: None if estimate.value is None else as_float(x))
        exact = as_float(event.mean.exact(NO_CONSTANTS))
        is_hollow = not estimate.is_reliable and bool(estimate.value)
        return keys | interval.columns("estimate", "ci") | {"exact": exact, "unreliable": is_hollow}

    ylabel, hollow = next(iter(labels.values())) if len(labels) == 1 else "probability", ("unreliable", "not reliable")
    chart = Curves("", "estimate", ylabel, theory={"exact": EXACT}, log_y=True, hollow=hollow, is_probability=True)
    table = fitted_table(HEIGHTS, {event.place: row(event, estimate) for event, estimate in found.items()}, fits)
    caption = f"The tail {', '.join(labels)}. Points are estimates, with their intervals."
    return estimates_plot("tail", caption, table, chart, fits)
