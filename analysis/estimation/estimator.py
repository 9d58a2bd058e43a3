"""The one estimator: from a measurement at a point to the trials that it needs, and from those to its mean."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.formulas.discrete import Discrete
from ...simulate.formulas.floats import Floats
from ...simulate.formulas.formula import parse
from ...simulate.formulas.printing import Number
from ...simulate.formulas.spans import Span
from ...simulate.kernels import Array
from ...simulate.quantities.quantity import Quantity
from ...simulate.quantities.rank import FULL_RANK, ROWS_NEEDED
from ...simulate.theory.reals import complement
from ..config.point import Point
from .exact.closed_forms import RankExpression, exact_mean
from .exact.laws import Law, law_of_event, law_of_rank
from .histogram import Histogram
from .intervals import Estimate, Interval, binomial_interval
from .language.measurement import Measurement
from .per_trial import measured_values, operand
from .sample import Sample
from .statistic import NO_CONSTANTS, Constants, Limits, Mean, why_too_few, why_unknown


@dataclass(frozen=True)
class Estimator(Mean):
    """By plain trials. Other statistics, such as a variance, take their values from it."""

    measurement: Measurement
    point: Point  # with the measurement's overrides

    @classmethod
    def at(cls, measurement: Measurement, point: Point) -> Self:
        """An expression that only says whether some N rows have full rank becomes `full_rank` at that N."""
        estimator = cls(measurement, measurement.overrides.moved(point))
        measurement.require_effect(estimator.point)
        of_rank = None if measurement.plain_quantity else estimator.rank_expression(NO_CONSTANTS)
        if of_rank is None or of_rank.as_full_rank is None:
            return estimator
        N, is_success = of_rank.as_full_rank
        expression = parse(FULL_RANK.name if is_success else f"not {FULL_RANK.name}")
        plain = replace(measurement, expression=expression, quantities={FULL_RANK.name: FULL_RANK})
        estimator.check(NO_CONSTANTS)
        return cls(plain, estimator.point.with_implied("N", N))

    @classmethod
    def of(cls, quantity: Quantity, point: Point) -> Self:
        return cls(Measurement.of(quantity), point)

    # What it needs

    @property
    def parts(self) -> list["Estimator"]:
        return [self]

    @cached_property
    def terms(self) -> list[tuple[str, Quantity, Point]]:
        """Each quantity, with its name in the formulas and its point."""
        cells = self.measurement.cells(self.point)
        return [(name, quantity, cells[name]) for name, quantity in self.measurement.quantities.items()]

    @cached_property
    def sources(self) -> dict[str, Experiment]:
        """The experiment that gives each quantity. Making them validates the point."""
        return {name: quantity.experiment(cell) for name, quantity, cell in self.terms}

    @property
    def references(self) -> list[Experiment]:
        """The experiments of which it needs one trial, however many it has of the others."""
        return [each for _, quantity, cell in self.terms for each in quantity.references(cell)]

    @property
    def seconds(self) -> float:
        return max(quantity.seconds(cell) for _, quantity, cell in self.terms)

    @property
    def may_be_cut_off(self) -> bool:
        cells = (cell for _, quantity, cell in self.terms if "max_rows" in quantity.keys)
        return any(not cell.design.rows and not cell.design.why_never_full_rank(cell["field"]) for cell in cells)

    @property
    def notes(self) -> list[str]:
        """On the files that its overrides read, and on a question that may not be the one that was meant."""
        objectives = [cell.get("objective") for _, _, cell in self.terms]
        notes = [
            note for each in (*objectives, *(cell.pattern for _, _, cell in self.terms)) if each for note in each.notes
        ]
        if any(quantity is FULL_RANK and cell["N"] < cell["n"] for _, quantity, cell in self.terms):
            notes.append(
                "full_rank means rank n, which fewer than n rows never have. For rank N, ask independent_rows."
            )
        if self.measurement.paired:
            designs = {cell.design.key(cell["seed"]).tobytes(): cell.design for _, _, cell in self.terms}
            if len(designs) > 1:
                notes.append(f"In {self.measurement.text} the matrices are independent, not one and the same.")
        return notes

    # What is known without trials

    def check(self, constants: Constants) -> None:
        measurement = self.measurement
        _ = self.sources
        for name, quantity, cell in self.terms:
            if reason := quantity.why_undefined(cell):
                raise InputError(f"in {measurement.text}: {name} has no value, since {reason}")
        events = measurement.formulas if measurement.is_probability else measurement.formulas[1:]
        if not all(map(measurement.is_event, events)):
            raise InputError(f"in {measurement.text}: P and given take an event, such as ratio >= 0.9")
        one = np.ones(1)
        one_trial = {
            name: Floats(one, 0.0) if quantity.kind == "float" else Discrete.measured(one, Span())
            for name, quantity, _ in self.terms
        }
        measured_values(measurement, {**self.point.variables, **constants, **one_trial}, 1)

    @property
    def is_event(self) -> bool:
        return self.measurement.is_event(self.measurement.expression)

    def exact(self, constants: Constants) -> Number | None:
        if any(name in constants for name in self.measurement.names):
            return self._exact(constants)
        return self._exact_for_all_constants

    @cached_property
    def _exact_for_all_constants(self) -> Number | None:
        return self._exact(NO_CONSTANTS)

    def _exact(self, constants: Constants) -> Number | None:
        quantity = None if self.measurement.given else self.measurement.plain_quantity
        if quantity and (mean := exact_mean(quantity, self.point)) is not None:
            return complement(mean) if self.measurement.is_negated else mean
        if of_rank := self.rank_expression(constants):
            return of_rank.mean
        law = law_of_rank(self.measurement, self.point, constants)
        return law.mean if law else None

    def law(self, constants: Constants) -> Law | None:
        """The exact distribution of its values."""
        if not self.is_event:
            return law_of_rank(self.measurement, self.point, constants)
        probability = self.exact(constants)
        return law_of_event(probability) if isinstance(probability, Fraction) else None

    def rank_expression(self, constants: Constants) -> RankExpression | None:
        measurement = self.measurement
        if (
            measurement.given
            or measurement.paired
            or not set(measurement.quantities.values()) <= {ROWS_NEEDED, FULL_RANK}
        ):
            return None
        return RankExpression(measurement.expression, self.point, {**self.point.variables, **constants})

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        """Of the expression's values, from those of its quantities."""
        if self.is_event:
            return Fraction(0), Fraction(1)
        spans = {name: Span.between(*quantity.limits(cell, store)) for name, quantity, cell in self.terms}
        variables = {**self.point.variables, **constants, **spans}
        span = self.measurement.expression.evaluate(variables, lambda result, work: Span.of(result))
        return span.low, span.high

    # What the trials show

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        experiments = self.experiments
        plain = None if self.measurement.given or self.measurement.is_negated else self.measurement.plain_quantity
        needs_no_formula = plain and plain.kind in ("event", "integer") and not plain.may_outgrow_floats
        for chunks in zip(*(store.chunks(experiment, trials) for experiment in experiments), strict=True):
            if plain and needs_no_formula:
                yield np.asarray(plain.values(self.point, chunks[0], store), float)
                continue
            stored = {experiment.identity: chunk for experiment, chunk in zip(experiments, chunks, strict=True)}
            operands = {
                name: operand(quantity, cell, stored[self.sources[name].identity], store)
                for name, quantity, cell in self.terms
            }
            count = len(next(iter(chunks[0].values())))
            yield measured_values(self.measurement, {**self.point.variables, **constants, **operands}, count)

    def influences(self, store: Store, trials: int, of: Callable[[Array], Array] = np.positive) -> Array:
        """On the mean of a function of the values. A trial that does not meet `given`, or is unknown, has none."""
        [values], influences, given = self.values(store, trials), np.zeros(trials), self.measurement.given
        counts = np.ones(trials, bool)
        if given:
            [condition] = Estimator(replace(self.measurement, expression=given, given=None), self.point).values(
                store, trials
            )
            counts = condition != 0
        values = of(values)
        if (is_known := np.isfinite(values)).any():
            influences[counts] = np.where(is_known, values - values[is_known].mean(), 0) / len(values)
        return influences

    def histogram(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Histogram:
        quantity = None if self.measurement.given else self.measurement.plain_quantity
        censored_above = quantity.censored_above(self.point) if quantity else -math.inf
        return Histogram.of(self.values(store, trials, constants), censored_above)

    def for_table(self, store: Store, trials: int, confidence: float) -> Interval:
        """The share or the mean, as the studies' tables give it. It is empty where any trial is unknown."""
        sample = self.sample(store, trials)
        if self.is_event and not sample.unknown:
            return sample.share(confidence)
        return self.average(sample, confidence, store, self.limits(store))

    def average(self, sample: Sample, confidence: float, store: Store, limits: Limits) -> Interval:
        """A rare kind of trial that none of these has been would raise the mean, so the upper end allows for it."""
        interval = super().average(sample, confidence, store, limits)
        quantity = self.measurement.plain_quantity
        if quantity is None or interval.high is None or self.measurement.given:
            return interval
        probability, size = quantity.rare_jump(self.point, store)
        _, unseen = binomial_interval(0, sample.count, confidence)
        return replace(interval, high=interval.high + min(probability, unseen) * size)

    def estimate(self, store: Store, trials: int, confidence: float) -> Estimate:
        if self._shows_an_event(store, trials):
            return self._share(self.sample(store, trials), confidence)
        return super().estimate(store, trials, confidence)

    def cautious(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        if self._shows_an_event(store, trials):
            return self._share(self.sample(store, trials, constants), confidence)
        return super().cautious(store, trials, confidence, constants)

    def _shows_an_event(self, store: Store, trials: int) -> bool:
        """A plug-in does if it has returned nothing but truth values."""
        quantity = self.measurement.plain_quantity
        if self.is_event or quantity is None or quantity.kind is not None:
            return self.is_event
        return quantity.as_seen(store.chunks(self.sources[quantity.name], trials)).kind == "event"

    def _share(self, sample: Sample, confidence: float) -> Estimate:
        whole = Fraction(0), Fraction(1)
        if not sample.trials:
            return Estimate(None, *whole, whole, "trials", doubt=why_too_few(self))
        _, low, high = sample.share(confidence)
        least, most = (
            Fraction(count, sample.trials) for count in (sample.successes, sample.successes + sample.unknown)
        )
        value, doubt = None if sample.unknown else least, why_unknown(self, sample.unknown)
        ends = Fraction(low), Fraction(high)
        return Estimate(value, *ends, whole, "trials", sample.trials, doubt, (least, most), sample.unknown)
