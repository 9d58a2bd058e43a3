"""The inequality at one value of the varied key, and what its trials have shown so far."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import cast

from ....simulate import limits
from ....simulate.engine.experiment import Experiment
from ....simulate.engine.later_trials import LaterTrials
from ....simulate.engine.runner import checkpoints_between
from ....simulate.engine.scheduler import Gap
from ....simulate.engine.store import Store
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.printing import Number
from ...config.point import Point
from ...estimation.intervals import Estimate
from ...estimation.language.statement import Statement
from ...estimation.look import NO_CONSTANTS
from ...estimation.sampling import Sampling, affordable_climbs, affordable_trials, first_checkpoint, reference_requests
from ...estimation.sides import Side, bound_at, sides_at, statistics_of
from ...estimation.statistic import Statistic
from ...estimation.verdicts import Comparison

MOST_TRIALS, SECONDS = 10**6, 600  # at one value, unless `trials` says otherwise
FIRST_SECONDS = 0.04  # about what the first trials at a value may cost
ENOUGH = 1024  # trials, before an interval that may be too narrow decides anything
FEW = 16, 64, 256
TRIALS_A_CLIMB = 16  # a climb of splitting counts as so many trials, where a pass of the search limits them


def checkpoints_up_to(most: int) -> tuple[int, ...]:
    return (*(count for count in FEW if count < most), *checkpoints_between(ENOUGH, most))


def _most_trials(point: Point, statistics: list[Statistic]) -> int:
    return int(point["trials"] or min(MOST_TRIALS, max(ENOUGH, affordable_trials(statistics, SECONDS))))


@dataclass(eq=False)
class Node:
    statement: Statement
    point: Point
    value: Fraction
    first: int = 0  # the number of its first trial
    trials: int = 0
    comparison: Comparison | None = None  # at the latest look
    sides: list[Side] = field(init=False)

    def __post_init__(self) -> None:
        self.sides = sides_at(self.statement, self.point, NO_CONSTANTS, partial(_most_trials, self.point))
        if any(statistic.needs_all_values for statistic in self.statistics):
            limits.require_at_most("for Q, trials", self.point["trials"] or 0, limits.RANKED_TRIALS)

    @property
    def statistics(self) -> list[Statistic]:
        return statistics_of(self.sides)

    @cached_property
    def _known(self) -> list[Number | None]:
        return [
            bound_at(side, self.point, NO_CONSTANTS) if isinstance(side, Formula) else side.exact(NO_CONSTANTS)
            for side in self.sides
        ]

    @property
    def is_exact(self) -> bool:
        return all(value is not None for value in self._known)

    @property
    def sampled(self) -> list[Statistic]:
        return statistics_of([side for side, value in zip(self.sides, self._known, strict=True) if value is None])

    # Which trials

    @cached_property
    def climbs(self) -> int:
        """The most climbs that it may have, or 0 unless it is estimated by splitting."""
        return affordable_climbs(self.sampled)

    @property
    def most_trials(self) -> int:
        return self.climbs or _most_trials(self.point, self.statistics)

    @property
    def least_trials(self) -> int:
        """Return the fewest trials for a test that has no second checkpoint."""
        return max(self._checkpoints[0], ENOUGH if self.latest.doubt else FEW[-1])

    @cached_property
    def _checkpoints(self) -> list[int]:
        """List its checkpoints. The first is higher where trials are cheap, or a mean may hide a rare value."""
        if self.is_exact:
            return [0]
        if self.climbs:
            return list(checkpoints_up_to(self.climbs))
        affordable = FIRST_SECONDS / sum(statistic.seconds for statistic in self.sampled)
        cheap = max((count for count in (*FEW, ENOUGH) if count <= affordable), default=1)
        first = first_checkpoint(self.sampled, cheap, if_unbounded=FEW[-1])
        every = checkpoints_up_to(self.most_trials)
        return [count for count in every if count >= min(first, every[-1])]

    def next_trials(self, at_most: int) -> int | None:
        """Return the next checkpoint, if it is of use and not past `at_most`. The first is always taken."""
        if self.comparison is None:
            return self._checkpoints[0]
        if self.holds is not None or ((self.trials >= ENOUGH or self.climbs) and self.obstacle):
            return None
        at_most //= TRIALS_A_CLIMB if self.climbs else 1
        return next((count for count in self._checkpoints if self.trials < count <= at_most), None)

    @property
    def experiments(self) -> list[Experiment]:
        return [each for statistic in self.sampled for each in statistic.experiments]

    def missing(self, store: Store, trials: int) -> list[Gap]:
        wanted = [(each, range(self.first, self.first + trials)) for each in self.experiments]
        wanted += [gap for request in reference_requests(self.sampled) for gap in request.gaps(range(1))]
        return [gap for gap in wanted if store.missing(*gap)]

    # What they show

    def judge(self, sampling: Sampling, store: Store, trials: int) -> None:
        self.trials, self.comparison = trials, self.compare(sampling, store, trials)

    def compare(self, sampling: Sampling, store: Store, trials: int) -> Comparison:
        """Compare the sides. Where both are measured, each has half of the significance level."""
        own = LaterTrials(store, self.experiments, self.first)
        look = replace(sampling, alpha=sampling.alpha / max(1, len(self.sampled))).look(own, trials)

        def estimate(side: Side, known: Number | None) -> Estimate:
            if known is not None:
                return Estimate.known(known)
            found = cast(Statistic, side).estimate(look)
            if found.value == math.inf:  # one infinite value proves it of a mean, though not of a quantile
                return found if cast(Statistic, side).needs_all_values else Estimate.known(math.inf)
            is_untrusted = not found.is_reliable or (found.doubt and look.trials < ENOUGH and not found.unknown)
            return found.undecided(found.doubt) if is_untrusted else found

        sides = [estimate(side, known) for side, known in zip(self.sides, self._known, strict=True)]
        [(small, large, strict)] = self.statement.inequalities
        return Comparison(sides[small], sides[large], strict)

    @property
    def latest(self) -> Comparison:
        return cast(Comparison, self.comparison)

    @property
    def holds(self) -> bool | None:
        """Tell whether the inequality holds here, or return None where that is not decided."""
        return decision(self.latest)

    @property
    def seems_to_hold(self) -> bool:
        return self.latest.seems_true if self.holds is None else self.holds

    @property
    def width(self) -> Number:
        """Return the width of the interval of its excess."""
        return sum(side.high - side.low for side in (self.latest.small, self.latest.large))

    @property
    def obstacle(self) -> str:
        """Say why more trials would not decide the inequality, if they would not."""
        small, large = self.latest.small, self.latest.large
        if self.latest.may_seem_true and not self.latest.seems_true and (small.unknown or large.unknown):
            return self.latest.doubt
        if any(side.value is None and not side.is_reliable for side in (small, large)):
            return self.latest.doubt
        if any(side.evidence and other.value in side.range for side, other in ((small, large), (large, small))):
            return "trials cannot show certainty: ask for a probability such as 0.999"
        return ""


def decision(comparison: Comparison) -> bool | None:
    return None if comparison.verdict == "undecided" else comparison.verdict != "refuted"


def excess(comparison: Comparison) -> Fraction | None:
    """Return the estimate of the side that should be larger, less that of the other."""
    small, large = comparison.small.value, comparison.large.value
    return large - small if isinstance(small, Fraction) and isinstance(large, Fraction) else None
