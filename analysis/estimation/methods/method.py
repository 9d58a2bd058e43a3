"""What a method is: which experiments estimate the mean of a random variable, and which interval they give."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar, Self

from ....simulate import limits
from ....simulate.engine.experiment import Columns, Experiment
from ....simulate.engine.store import Store
from ....simulate.kernels import Array
from ..intervals import Estimate
from ..look import Look
from ..variable import RandomVariable


@dataclass(frozen=True)
class Purpose:
    """What an estimate is wanted for, as far as that bears on the choice of its method."""

    trials: int  # the most plain trials that it may have
    bounds: Sequence[Fraction | None] | None = None  # that the mean alone is compared with. None is an unknown one
    is_for_verdict: bool = False  # whether an inequality is to be decided by it
    may_split: bool = True  # false where plain trials have the first turn, however small a bound is


@dataclass(frozen=True)
class Method(ABC):
    least_trials: ClassVar[int] = 1  # before its interval is good enough to stop at
    most_trials: ClassVar[int] = limits.TRIALS  # for a verdict, whatever `trials` says
    reads_plain_trials: ClassVar[bool] = False  # whether it averages the variable's values in draws of the design
    usual_error: ClassVar[float | None] = None  # relative. Where a user sets no trials or precision, it stops at this

    variable: RandomVariable

    @abstractmethod
    def is_called_for(self, purpose: Purpose) -> bool:
        """Tell whether it can estimate this mean, and would serve the purpose better than plain trials."""

    def suited_to(self, purpose: Purpose) -> Self:
        return self

    @property
    @abstractmethod
    def experiments(self) -> tuple[Experiment, ...]: ...

    @property
    @abstractmethod
    def seconds(self) -> float:
        """Return the rough cost of a trial."""

    @property
    def affordable_trials(self) -> int:
        """Return the most trials that a verdict by it may have, or 0 if it leaves that to the study."""
        return 0

    @abstractmethod
    def estimate(self, look: Look) -> Estimate: ...

    @abstractmethod
    def influences(self, store: Store, trials: int) -> Array:
        """Return what each trial adds to the estimate's error, to first order."""

    @abstractmethod
    def columns(self, store: Store, trials: int) -> Columns:
        """Return the trials as a user gets them from Python."""

    def relative_error(self, look: Look) -> float:
        """Return the standard error of the number that its trials average, over that number."""
        return math.inf

    @property
    def notes(self) -> list[str]:
        return []
