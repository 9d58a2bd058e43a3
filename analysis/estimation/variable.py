"""A measurement's expression at one point, as a random variable: which trials give its values, and what those are."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.formulas.discrete import Discrete
from ...simulate.formulas.floats import Floats
from ...simulate.formulas.ranges import range_of
from ...simulate.formulas.spans import Span
from ...simulate.kernels import Array
from ...simulate.quantities.quantity import Quantity
from ..config.point import Point
from .histogram import Histogram
from .intervals import UNIT_RANGE, Limits
from .language.measurement import Measurement
from .look import NO_CONSTANTS, Constants
from .per_trial import measured_values, operand
from .sample import NO_JUMP, Sample


@dataclass(frozen=True)
class RandomVariable:
    measurement: Measurement
    point: Point  # with the measurement's overrides

    @classmethod
    def at(cls, measurement: Measurement, point: Point) -> Self:
        """Apply the measurement's overrides to a point of the grid."""
        moved = measurement.overrides.moved(point)
        measurement.require_effect(moved)
        return cls(measurement, moved)

    @classmethod
    def of(cls, quantity: Quantity, point: Point) -> Self:
        return cls(Measurement.of(quantity), point)

    # Which trials it needs

    @cached_property
    def terms(self) -> list[tuple[str, Quantity, Point]]:
        """List each quantity, with its name in the formulas and its own point."""
        cells = self.measurement.cells(self.point)
        return [(name, quantity, cells[name]) for name, quantity in self.measurement.quantities.items()]

    @cached_property
    def sources(self) -> dict[str, Experiment]:
        """Map each quantity to the experiment that gives it. Making an experiment validates its point."""
        return {name: quantity.experiment(cell) for name, quantity, cell in self.terms}

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return distinct(self.sources.values())

    @property
    def references(self) -> list[Experiment]:
        """List the experiments of which one trial is enough, such as the optimum of a fixed objective."""
        return [each for _, quantity, cell in self.terms for each in quantity.references(cell)]

    @property
    def seconds(self) -> float:
        return max(quantity.seconds(cell) for _, quantity, cell in self.terms)

    # What is known without trials

    def check(self, constants: Constants) -> None:
        """Raise the mistakes in its formulas now, by evaluating them on one made-up trial."""
        measurement = self.measurement
        _ = self.sources
        for name, quantity, cell in self.terms:
            if reason := quantity.why_undefined(cell):
                raise InputError(f"in {measurement.text}: {name} has no value, since {reason}")
        events = measurement.formulas if measurement.is_probability else measurement.formulas[1:]
        if not all(map(measurement.is_event, events)):
            raise InputError(f"in {measurement.text}: P and given take an event, such as ratio >= 0.9")
        scope = {**self.point.variables, **constants}
        read = tuple(scope.get(name) for name in measurement.names)
        if read in measurement.checked:
            return
        self._in_made_up_trial(constants)
        measurement.checked.add(read)

    def may_be_infinite(self, constants: Constants) -> bool:
        """Tell whether it has no finite value where a quantity is infinite, as that is in some trials, however rare."""
        names = (name for name, quantity, _ in self.terms if quantity.may_be_infinite)
        return any(not np.isfinite(self._in_made_up_trial(constants, name)).all() for name in names)

    def _in_made_up_trial(self, constants: Constants, infinite: str | None = None) -> Array:
        """Evaluate it where every quantity is 1, but for the one that is named `infinite`."""
        values = {name: np.full(1, math.inf if name == infinite else 1.0) for name, _, _ in self.terms}
        trial = {
            name: Floats(values[name], 0.0) if quantity.kind == "float" else Discrete.measured(values[name], Span())
            for name, quantity, _ in self.terms
        }
        return measured_values(self.measurement, {**self.point.variables, **constants, **trial}, 1)

    @property
    def is_event(self) -> bool:
        return self.measurement.is_event(self.measurement.expression)

    @property
    def quantity(self) -> Quantity | None:
        """Return its quantity, if it is a single one or the negation of an event, and has no condition."""
        return None if self.measurement.given else self.measurement.plain_quantity

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        """Return bounds on its values, by interval arithmetic on the bounds of its quantities."""
        if self.is_event:
            return UNIT_RANGE
        spans = {name: Span.between(*quantity.limits(cell, store)) for name, quantity, cell in self.terms}
        variables = {**self.point.variables, **constants, **spans}
        whole = [name for name, quantity, _ in self.terms if quantity.kind in ("event", "integer")]
        span = range_of(self.measurement.expression, variables, whole)
        return span.low, span.high

    def rare_jump(self, store: Store) -> tuple[float, float]:
        """Return a bound on the probability of a rare trial with a far larger value, and about how large that is."""
        return self.quantity.rare_jump(self.point, store) if self.quantity else NO_JUMP

    # What the trials show

    def values(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Iterator[Array]:
        """Yield its values chunk by chunk, in the trials that meet `given`. An unknown value is NaN."""
        experiments = self.experiments
        bare = None if self.measurement.is_negated else self.quantity
        needs_no_formula = bare and bare.kind in ("event", "integer") and not bare.may_outgrow_floats
        for chunks in zip(*(store.chunks(experiment, trials) for experiment in experiments), strict=True):
            if bare and needs_no_formula:
                yield np.asarray(bare.values(self.point, chunks[0], store), float)
                continue
            stored = {experiment.identity: chunk for experiment, chunk in zip(experiments, chunks, strict=True)}
            operands = {
                name: operand(quantity, cell, stored[self.sources[name].identity], store)
                for name, quantity, cell in self.terms
            }
            count = len(next(iter(chunks[0].values())))
            yield measured_values(self.measurement, {**self.point.variables, **constants, **operands}, count)

    def sample(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Sample:
        return Sample.pooled(self.values(store, trials, constants))

    def histogram(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Histogram:
        censored_above = self.quantity.censored_above(self.point) if self.quantity else -math.inf
        return Histogram.of(self.values(store, trials, constants), censored_above)

    def is_seen_as_event(self, store: Store, trials: int) -> bool:
        """Tell whether it is true or false. A plug-in is, if these trials returned nothing but truth values."""
        quantity = self.measurement.plain_quantity
        if self.is_event or quantity is None or quantity.kind is not None:
            return self.is_event
        return quantity.as_seen(store.chunks(self.sources[quantity.name], trials)).kind == "event"

    def influences(self, store: Store, trials: int, function: Callable[[Array], Array] = np.positive) -> Array:
        """Return what each trial adds to the error of the mean of a function of the values.

        A trial that does not meet `given`, or whose value is unknown, adds nothing.
        """
        [values] = self.values(store, trials)
        values, influences = function(values), np.zeros(trials)
        if (is_known := np.isfinite(values)).any():
            deviations = np.where(is_known, values - values[is_known].mean(), 0)
            influences[self._meets_condition(store, trials)] = deviations / len(values)
        return influences

    def _meets_condition(self, store: Store, trials: int) -> Array:
        if not self.measurement.given:
            return np.ones(trials, bool)
        condition = replace(self.measurement, expression=self.measurement.given, given=None)
        [truths] = RandomVariable(condition, self.point).values(store, trials)
        meets: Array = truths != 0
        return meets


def distinct(experiments: Iterable[Experiment]) -> tuple[Experiment, ...]:
    return tuple({experiment.identity: experiment for experiment in experiments}.values())
