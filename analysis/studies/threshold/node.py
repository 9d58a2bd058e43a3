"""The inequality at one value of the varied key, and what its trials have shown so far."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import cast

from ....simulate import limits
from ....simulate.engine.runner import checkpoints_between
from ....simulate.engine.scheduler import Gap
from ....simulate.engine.store import Store
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.printing import Number
from ...config.point import Point
from ...estimation.intervals import Estimate
from ...estimation.language.statement import Statement
from ...estimation.methods.planted import UNRELIABLE, RareEstimator
from ...estimation.sides import Side, bound_at, sides_at, statistics_of
from ...estimation.statistic import NO_CONSTANTS, Statistic, affordable
from ...estimation.verdicts import Comparison

MOST_TRIALS, SECONDS = 10**6, 600  # at one value, unless `trials` says otherwise
FIRST_SECONDS = 0.04  # about what the first trials at a value may cost
ENOUGH = 1024  # trials, before an interval that may be too narrow decides anything
FEW = 16, 64, 256


def checkpoints_up_to(most: int) -> tuple[int, ...]:
    return (*(count for count in FEW if count < most), *checkpoints_between(ENOUGH, most))


def _most_trials(point: Point, sides: list[Side]) -> int:
    seconds = sum(statistic.seconds for statistic in statistics_of(sides))
    return int(point["trials"] or min(MOST_TRIALS, max(ENOUGH, affordable(seconds, SECONDS))))


@dataclass(eq=False)
class Node:
    statement: Statement
    point: Point
    value: Fraction
    trials: int = 0
    comparison: Comparison | None = None  # at the latest look
    sides: list[Side] = field(init=False)

    def __post_init__(self) -> None:
        self.sides = sides_at(self.statement, self.point, NO_CONSTANTS, lambda sides: _most_trials(self.point, sides))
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
    def _checkpoints(self) -> list[int]:
        """Cheap trials start with more at once. So do those whose mean may hide a rare value."""
        if self.is_exact:
            return [0]
        first = min(ENOUGH, FIRST_SECONDS / sum(statistic.seconds for statistic in self.sampled))
        if any(isinstance(part, RareEstimator) for statistic in self.sampled for part in statistic.parts):
            first = ENOUGH
        elif not all(statistic.is_bounded(NO_CONSTANTS) for statistic in self.sampled):
            first = max(first, FEW[-1])
        every = checkpoints_up_to(_most_trials(self.point, self.sides))
        return [count for count in every if count >= min(first, every[-1])]

    def next_trials(self, at_most: int) -> int | None:
        """The next checkpoint, if it is of use and not past this many. The first is always taken."""
        if self.comparison is None:
            return self._checkpoints[0]
        if self.holds is not None or (self.trials >= ENOUGH and self.obstacle):
            return None
        return next((count for count in self._checkpoints if self.trials < count <= at_most), None)

    def missing(self, store: Store, trials: int) -> list[Gap]:
        wanted = [(each, range(trials)) for statistic in self.sampled for each in statistic.experiments]
        wanted += [
            (each, range(1)) for statistic in self.sampled for part in statistic.parts for each in part.references
        ]
        return [gap for gap in wanted if store.missing(*gap)]

    # What they show

    def look(self, store: Store, trials: int, confidence: float) -> None:
        def estimate(side: Side, known: Number | None) -> Estimate:
            if known is not None:
                return Estimate.known(known)
            found = cast(Statistic, side).estimate(store, trials, confidence)
            if found.value == math.inf:  # one infinite value proves it of a mean, though not of a quantile
                return found if cast(Statistic, side).needs_all_values else Estimate.known(math.inf)
            is_untrusted = UNRELIABLE in found.doubt or (found.doubt and trials < ENOUGH and not found.unknown)
            return found.undecided(found.doubt) if is_untrusted else found

        sides = [estimate(side, known) for side, known in zip(self.sides, self._known, strict=True)]
        [(small, large, strict)] = self.statement.inequalities
        self.trials, self.comparison = trials, Comparison(sides[small], sides[large], strict)

    @property
    def latest(self) -> Comparison:
        return cast(Comparison, self.comparison)

    @property
    def holds(self) -> bool | None:
        """None where that is not decided."""
        return None if self.latest.verdict == "undecided" else self.latest.verdict != "refuted"

    @property
    def seems_to_hold(self) -> bool:
        return self.latest.seems_true if self.holds is None else self.holds

    @property
    def obstacle(self) -> str:
        """Why more trials would not decide it, if they would not."""
        small, large = self.latest.small, self.latest.large
        if self.latest.may_seem_true and not self.latest.seems_true and (small.unknown or large.unknown):
            return self.latest.doubt
        if any(side.evidence and other.value in side.range for side, other in ((small, large), (large, small))):
            return "trials cannot show certainty: ask for a probability such as 0.999"
        return ""


def excess(comparison: Comparison) -> Fraction | None:
    """By how much the estimates meet the inequality."""
    small, large = comparison.small.value, comparison.large.value
    return large - small if isinstance(small, Fraction) and isinstance(large, Fraction) else None
