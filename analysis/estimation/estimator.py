"""The one estimator: from a measurement at a point to the trials that it needs, and from those to an estimate."""

import ast
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

import numpy as np

from ...simulate.engine.experiment import Columns, Experiment
from ...simulate.engine.runner import TrialRequest
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.kernels import Array
from ...simulate.quantities.quantity import Quantity
from ..config.point import Point
from ..formulas.formula import Formula
from ..formulas.printing import Number
from .histogram import Histogram
from .intervals import Estimate, Interval
from .measurement import Measurement
from .sample import Sample

Constants = Mapping[str, Fraction]  # values of names that are no key of the point
NO_CONSTANTS: Constants = {}


@dataclass(frozen=True)
class Estimator:
    """By plain trials, or by an exact value, which those trials then check."""

    measurement: Measurement
    point: Point  # with the measurement's overrides

    @classmethod
    def at(cls, measurement: Measurement, point: Point) -> Self:
        return cls(measurement, measurement.overridden(point))

    @classmethod
    def of(cls, quantity: Quantity, point: Point) -> Self:
        return cls(Measurement.of(quantity), point)

    # What it needs

    @cached_property
    def sources(self) -> dict[str, Experiment]:
        """The experiment that gives each quantity. Making them validates the point."""
        return {name: quantity.experiment(self.point) for name, quantity in self.measurement.quantities.items()}

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return tuple({experiment.identity: experiment for experiment in self.sources.values()}.values())

    @property
    def references(self) -> list[Experiment]:
        """The experiments of which it needs one trial, however many it has of the others."""
        return [each for quantity in self.measurement.quantities.values() for each in quantity.references(self.point)]

    @property
    def seconds(self) -> float:
        return max(quantity.seconds(self.point) for quantity in self.measurement.quantities.values())

    # What is known without trials

    @cached_property
    def exact(self) -> Number | None:
        quantity = self.measurement.plain_quantity
        mean = quantity.exact_mean(self.point) if quantity and not self.measurement.given else None
        return 1 - mean if mean is not None and self.measurement.is_negated else mean

    def is_event(self, constants: Constants) -> bool:
        """Whether the expression is true or false. Evaluating it on no trials also finds its mistakes early."""
        measurement = self.measurement
        no_trials = self._variables({name: np.empty(0) for name in measurement.quantities}, constants)
        value, *conditions = (np.asarray(formula(no_trials)) for formula in measurement.formulas)
        if any(result.ndim > 1 for result in (value, *conditions)):
            raise InputError(f"in {measurement.text}: a list cannot be measured")
        events = [value, *conditions] if measurement.is_probability else conditions
        if any(event.dtype != bool for event in events):
            raise InputError(f"in {measurement.text}: P and given take an event, such as ratio >= 0.9")
        return bool(value.dtype == bool)

    def limits(self, store: Store) -> tuple[float, float]:
        """Of the expression's values."""
        quantity = self.measurement.plain_quantity
        return quantity.limits(self.point, store) if quantity else (-math.inf, math.inf)

    # What the trials show

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        """Chunk by chunk, the expression in the trials that meet `given`. NaN where either is unknown."""
        quantities, experiments = self.measurement.quantities, self.experiments
        for chunks in zip(*(store.chunks(experiment, trials) for experiment in experiments), strict=True):
            stored = {experiment.identity: chunk for experiment, chunk in zip(experiments, chunks, strict=True)}
            columns = {
                name: quantities[name].values(self.point, stored[source.identity], store)
                for name, source in self.sources.items()
            }
            yield self._evaluate(columns, constants)

    def sample(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Sample:
        return sum(map(Sample.of, self.values(store, trials, constants)), Sample())

    def histogram(self, store: Store, trials: int) -> Histogram:
        quantity = self.measurement.plain_quantity
        return Histogram.of(self.values(store, trials), quantity.censored_above(self.point) if quantity else -math.inf)

    def interval(self, store: Store, trials: int, confidence: float) -> Interval:
        """The share or the mean, as the studies' tables give it. It is empty where any trial is unknown."""
        sample = self.sample(store, trials)
        if self.measurement.is_probability and not sample.unknown:
            return sample.share(confidence)
        return sample.mean(confidence, *self.limits(store))

    def estimate(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        """For a verdict: the exact value where there is one, and a cautious interval elsewhere."""
        sampled = self._sampled(store, trials, confidence, constants)
        if self.exact is None:
            return sampled
        if not sampled.low <= self.exact <= sampled.high:
            return sampled.undecided("the exact value and the trials disagree, which is a fault of learnopt")
        return replace(sampled, value=self.exact, low=self.exact, high=self.exact, evidence="exact", doubt="")

    def _sampled(self, store: Store, trials: int, confidence: float, constants: Constants) -> Estimate:
        sample, is_event = self.sample(store, trials, constants), self.is_event(constants)
        count, unknown = sample.moments.count, sample.unknown + sample.infinite
        is_bounded = is_event or self.limits(store) == (0, 1)
        limits: tuple[Number, Number] = (Fraction(0), Fraction(1)) if is_bounded else (-math.inf, math.inf)
        blank = Estimate(None, *limits, limits, "trials" if is_bounded else "trials (approximate)", count)

        remedy = "raise max_rows" if "max_rows" in self.point.values else "see where it is defined, and use given="
        doubt = f"{unknown:,} trials leave it unknown or infinite: {remedy}" if unknown else ""
        if unknown and not (is_event and count):
            return blank.undecided(doubt)
        if count < (1 if is_event else 2):
            return blank.undecided("too few trials meet given=" if self.measurement.given else "it needs more trials")

        if is_event:
            _, low, high = sample.share(confidence)
            value = Fraction(sample.successes, count)
        else:
            low, high = (
                sample.moments.bounded_interval(confidence, 0, 1)
                if is_bounded
                else sample.cautious_interval(confidence)
            )
            value = Fraction(sample.moments.mean)
        estimate = replace(blank, value=value, low=Fraction(low), high=Fraction(high), doubt=doubt)
        if not is_bounded and sample.is_dominated:
            return estimate.undecided("a few trials decide the mean: raise trials, or bound it with min(…)")
        return estimate

    def _evaluate(self, columns: Columns, constants: Constants) -> Array:
        expression, given = self.measurement.expression, self.measurement.given
        if isinstance(expression.node, ast.Name) and not given:
            return columns[expression.node.id].astype(float)
        if not given:
            return self._where_known(expression, columns, constants)
        condition = self._where_known(given, columns, constants)
        values = self._where_known(expression, _rows(columns, condition == 1), constants)
        return np.append(values, condition[np.isnan(condition)])

    def _where_known(self, formula: Formula, columns: Columns, constants: Constants) -> Array:
        """The formula in each trial, and NaN where one of its quantities is."""
        known = np.ones(len(next(iter(columns.values()))), bool)
        for name in columns.keys() & set(formula.names):
            known &= ~np.isnan(columns[name])
        values = np.full(len(known), np.nan)
        values[known] = formula(self._variables(_rows(columns, known), constants))
        return values

    def _variables(self, columns: Columns, constants: Constants) -> dict[str, Any]:
        quantities = self.measurement.quantities
        typed = {name: column == 1 if quantities[name].kind == "event" else column for name, column in columns.items()}
        return {**self.point.variables, **constants, **typed}


def _rows(columns: Columns, kept: Array) -> Columns:
    return {name: column[kept] for name, column in columns.items()}


def reference_requests(estimators: Iterable[Estimator]) -> list[TrialRequest]:
    """Put these first, so that a slow one runs beside the trials and not after them."""
    distinct = {reference.identity: reference for estimator in estimators for reference in estimator.references}
    return [TrialRequest((reference,), (1,)) for reference in distinct.values()]
