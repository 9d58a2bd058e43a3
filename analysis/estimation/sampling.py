"""The one way to sample: the checkpoints, the significance level of each, and when to stop.

The checkpoints are fixed before any trial. The significance level α is divided equally among them, so the intervals at
all checkpoints hold together with probability at least 1 − α. Then so does the one at which sampling stops, whatever
the rule for stopping is.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...simulate.engine.experiment import Experiment
from ...simulate.engine.runner import TrialRequest, checkpoints_between
from ...simulate.engine.store import Store
from .look import NO_CONSTANTS, Constants, Look
from .statistic import Statistic
from .variable import distinct

LEAST_TRIALS = 100


@dataclass(frozen=True)
class Sampling:
    checkpoints: tuple[int, ...]  # the numbers of trials at which it may stop, in ascending order
    alpha: float | Fraction  # the probability that the interval at any of them is wrong
    is_for_verdict: bool = False
    divides_alpha: bool = True  # it need not, where the rule for stopping hardly depends on the estimate's error

    @staticmethod
    def fixed(trials: int, alpha: float | Fraction) -> "Sampling":
        return Sampling((trials,), alpha)

    @staticmethod
    def growing(first: int, last: int, alpha: float | Fraction, factor: int = 2) -> "Sampling":
        return Sampling(checkpoints_between(first, last, factor), alpha)

    @property
    def confidence(self) -> float:
        """Return the confidence of the interval at one checkpoint."""
        return 1 - float(self.alpha) / (len(self.checkpoints) if self.divides_alpha else 1)

    def look(self, store: Store, trials: int, constants: Constants = NO_CONSTANTS) -> Look:
        return Look(store, trials, self.confidence, constants, self.is_for_verdict)

    def request(
        self, experiments: Iterable[Experiment], is_enough: Callable[[Look], bool] = lambda look: False
    ) -> TrialRequest:
        """Ask the runner for trials up to the first checkpoint at which they are enough, or else up to the last."""
        return TrialRequest(
            tuple(experiments), self.checkpoints, lambda store, trials: is_enough(self.look(store, trials))
        )


def first_checkpoint(statistics: Sequence[Statistic], usual: int, if_unbounded: int) -> int:
    """Raise a study's usual first checkpoint to what the methods need.

    A mean with no known range must have met its rare values before sampling may stop, and so starts at `if_unbounded`.
    """
    needed = [method.least_trials for statistic in statistics for method in statistic.methods]
    are_bounded = all(statistic.is_bounded(NO_CONSTANTS) for statistic in statistics)
    return max(usual, *needed, 1 if are_bounded else if_unbounded)


def affordable_trials(statistics: Iterable[Statistic], seconds: float) -> int:
    """Return the largest power of ten of trials that takes at most this long, but no fewer than LEAST_TRIALS."""
    seconds_a_trial = sum(statistic.seconds for statistic in statistics)
    return int(max(LEAST_TRIALS, 10 ** math.floor(math.log10(seconds / seconds_a_trial))))


def affordable_climbs(statistics: Iterable[Statistic]) -> int:
    """Return the most trials that the methods allow a verdict, as splitting does, or 0 if none sets a limit."""
    methods = (method for statistic in statistics for method in statistic.methods)
    return min(filter(None, (method.affordable_trials for method in methods)), default=0)


def reference_requests(statistics: Iterable[Statistic], everywhere: bool = False) -> list[TrialRequest]:
    """Ask for the experiments of a single trial. Put them first, so that a slow one runs beside the others."""
    variables = (variable for statistic in statistics for variable in statistic.variables)
    references = distinct(each for variable in variables for each in variable.references)
    return [TrialRequest((each,), (1,), everywhere=everywhere) for each in references]
