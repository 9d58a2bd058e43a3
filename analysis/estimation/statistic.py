"""What a statistic is, and the simplest one: the mean of a random variable."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.store import Store
from ...simulate.formulas.printing import Number
from ...simulate.kernels import Array
from ...simulate.quantities.corank import OfRank
from ...simulate.quantities.quantity import Quantity
from ..config.point import Point
from .exact.spelling import as_full_rank
from .exact.values import exact_mean
from .intervals import Estimate, Limits
from .language.measurement import Measurement
from .look import NO_CONSTANTS, Constants, Look
from .methods.choice import choose_method
from .methods.method import Method, Purpose
from .methods.plain import PlainTrials
from .notes import notes_on
from .sample import are_finite
from .variable import RandomVariable, distinct


class Statistic(ABC):
    """A number that trials estimate at one point."""

    @property
    @abstractmethod
    def methods(self) -> list[Method]:
        """List the methods whose trials it reads."""

    @abstractmethod
    def exact(self, constants: Constants) -> Number | None: ...

    @abstractmethod
    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        """Return bounds on the true value. Before any trial there is no store, and they may be a guess."""

    @abstractmethod
    def from_trials(self, look: Look) -> Estimate: ...

    @abstractmethod
    def influences(self, store: Store, trials: int) -> Array:
        """Return what each trial adds to the estimate's error, to first order. There are at most CHUNK trials."""

    def estimate(self, look: Look) -> Estimate:
        """Estimate it from the trials. A verdict takes the exact value where there is one, and the trials check it."""
        sampled = self.from_trials(look)
        if not look.is_for_verdict or (exact := self.exact(look.constants)) is None:
            return sampled
        if not sampled.low <= exact <= sampled.high:
            return sampled.undecided("the exact value and the trials disagree, which is a fault of learnopt")
        return Estimate(exact, exact, exact, sampled.range, "exact", sampled.trials, unknown=sampled.unknown)

    def with_methods_for(self, purpose: Purpose) -> Self:
        """Choose the method of each mean that stands by itself. All else needs the values of plain trials."""
        return self

    def check(self, constants: Constants) -> None:
        """Raise now what would otherwise show only in the trials."""
        for variable in self.variables:
            variable.check(constants)

    @property
    def variables(self) -> list[RandomVariable]:
        return [method.variable for method in self.methods]

    @property
    def notes(self) -> list[str]:
        return [note for method in self.methods for note in (*notes_on(method.variable), *method.notes)]

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return distinct(experiment for method in self.methods for experiment in method.experiments)

    @property
    def seconds(self) -> float:
        return sum(method.seconds for method in self.methods)

    @property
    def needs_all_values(self) -> bool:
        """Tell whether it holds the values of all its trials in memory at once."""
        return False

    def is_bounded(self, constants: Constants) -> bool:
        """Tell whether its interval is right even though no trial has met its rare values."""
        return are_finite(self.limits(None, constants))


@dataclass(frozen=True)
class Mean(Statistic):
    """The mean of a random variable, which for an event is its probability."""

    method: Method

    @classmethod
    def at(cls, measurement: Measurement, point: Point) -> Self:
        """Make it with plain trials. Those of `full_rank` serve every spelling of it, unless ranks are as cheap."""
        variable = RandomVariable.at(measurement, point)
        reads_ranks = any(isinstance(quantity, OfRank) for quantity in measurement.quantities.values())
        event = None if reads_ranks else as_full_rank(variable)
        if event is None or event is variable:
            return cls(PlainTrials(variable))
        variable.check(NO_CONSTANTS)
        return cls(PlainTrials(event))

    @classmethod
    def of(cls, quantity: Quantity, point: Point) -> Self:
        return cls(PlainTrials(RandomVariable.of(quantity, point)))

    @property
    def variable(self) -> RandomVariable:
        return self.method.variable

    @property
    def methods(self) -> list[Method]:
        return [self.method]

    def with_methods_for(self, purpose: Purpose) -> Self:
        if purpose.is_for_verdict and self._usual_exact is not None:  # the trials only check that value
            return self
        method = choose_method(as_full_rank(self.variable) or self.variable, purpose)
        return replace(self, method=method) if method else self

    def exact(self, constants: Constants) -> Number | None:
        reads_a_constant = any(name in constants for name in self.variable.measurement.names)
        return exact_mean(self.variable, constants) if reads_a_constant else self._usual_exact

    @cached_property
    def _usual_exact(self) -> Number | None:
        return exact_mean(self.variable, NO_CONSTANTS)

    def limits(self, store: Store | None, constants: Constants = NO_CONSTANTS) -> Limits:
        return self.variable.limits(store, constants)

    def from_trials(self, look: Look) -> Estimate:
        return self.method.estimate(look)

    def influences(self, store: Store, trials: int) -> Array:
        return self.method.influences(store, trials)
