"""The check of a claim at one point: which evidence to gather, how many trials, and what they show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from ....simulate import limits
from ....simulate.engine.runner import Counts, Request, SearchRequest, TrialRequest
from ....simulate.engine.scheduler import Gap
from ....simulate.engine.store import Store
from ....simulate.formulas.formula import Formula
from ...config.point import Point
from ...estimation.intervals import Estimate
from ...estimation.look import NO_CONSTANTS, Constants, Look
from ...estimation.methods.splitting import Splitting
from ...estimation.sampling import LEAST_TRIALS, Sampling, affordable_climbs, affordable_trials
from ...estimation.sides import Side, bound_at, sides_at, statistics_of
from ...estimation.statistic import Statistic
from ...estimation.verdicts import PointVerdict
from .ledger import Claim

SECONDS = 30  # about what a point that never settles may cost, unless `trials` says otherwise
MOST_TRIALS, LEAST_CHECKPOINT = 10**6, 32
ANY_CONSTANT = Fraction(2)  # stands for the unknown constant where any value will do


@dataclass(frozen=True)
class PointCheck:
    claim: Claim
    point: Point
    sides: list[Side]
    alpha: float  # the significance level of each side, over all checkpoints
    by_splitting: "PointCheck | None" = None  # it takes over if this check leaves a tiny bound undecided

    @staticmethod
    def at(claim: Claim, point: Point, alpha: float) -> "PointCheck":
        def most_trials(statistics: list[Statistic]) -> int:
            return int(point["trials"] or _affordable(statistics))

        constants = _constants(claim, ANY_CONSTANT)
        sides = sides_at(claim.statement, point, constants, most_trials)
        check, second = PointCheck(claim, point, sides, alpha), None
        if check._climbs:  # plain trials have the first turn, since their verdict is proved
            sides, second = sides_at(claim.statement, point, constants, most_trials, may_split=False), check
        if any(statistic.needs_all_values for statistic in statistics_of(sides)):
            limits.require_at_most("for Q, trials", most_trials(statistics_of(sides)), limits.RANKED_TRIALS)
        return PointCheck(claim, point, sides, alpha, second)

    @property
    def _climbs(self) -> int:
        return affordable_climbs(self.statistics)

    @property
    def statistics(self) -> list[Statistic]:
        return statistics_of(self.sides)

    # How many trials

    @property
    def _is_exact(self) -> bool:
        """Tell whether all its sides are known exactly, for every value of the unknown constant."""
        if any(self.claim.smallest in each.names for each in self.claim.statement.measurements):
            return False
        return all(each.exact(_constants(self.claim, ANY_CONSTANT)) is not None for each in self.statistics)

    @cached_property
    def sampling(self) -> Sampling:
        affordable, typed = _affordable(self.statistics), self.point["trials"]
        few, last = max(LEAST_TRIALS, affordable // 100), typed or affordable
        if self._is_exact:  # trials only check the formula
            first = last = min(few, last)
        elif self._climbs:
            first, last = Splitting.least_trials, self._climbs
        elif self.claim.smallest:  # no verdict could stop the trials, so their number is fixed
            first = last = typed or max(few, affordable // 20)
        elif all(statistic.is_bounded(NO_CONSTANTS) for statistic in self.statistics):
            first = max(LEAST_CHECKPOINT, few // 4)
        else:  # a mean with no known range must have met its rare values before it decides
            first = max(few, affordable // 10)
        return replace(Sampling.growing(first, last, self.alpha, factor=4), is_for_verdict=True)

    @cached_property
    def _own_request(self) -> TrialRequest:
        experiments = (experiment for statistic in self.statistics for experiment in statistic.experiments)
        return self.sampling.request(experiments, self._is_settled)

    @cached_property
    def request(self) -> Request:
        def steps(store: Store) -> Iterator[list[Gap]]:
            return (check._own_request.gaps(range(trials)) for check, trials in self._looks(store))

        return SearchRequest(self._own_request.experiments, steps) if self.by_splitting else self._own_request

    def _looks(self, store: Store) -> Iterator[tuple["PointCheck", int]]:
        """Yield each checkpoint that is needed, once the trials of the one before are in the store."""
        for trials in self.sampling.checkpoints:
            yield self, trials
            if self._own_request.settled(store, trials):
                break
        if self.by_splitting and self.judge(store, trials).verdict == "undecided":
            yield from self.by_splitting._looks(store)

    def last_look(self, store: Store, counts: Counts) -> tuple["PointCheck", int]:
        """Return the check that has the last word, and its number of trials."""
        return [*self._looks(store)][-1] if self.by_splitting else (self, counts[self._own_request])

    def _is_settled(self, look: Look) -> bool:
        """Stop at a verdict, or where no trial has given a value, since more would not help."""
        judged = self.judge(look.store, look.trials)
        return judged.verdict != "undecided" or any(
            side.unknown == look.trials or (side.value is None and not side.is_reliable) for side in judged.sides
        )

    # What they show

    def judge(self, store: Store, trials: int, constant: Fraction = ANY_CONSTANT) -> PointVerdict:
        look = self.sampling.look(store, trials, _constants(self.claim, constant))

        def estimate(side: Side) -> Estimate:
            if isinstance(side, Formula):
                return Estimate.known(bound_at(side, self.point, look.constants))
            return side.estimate(look)

        within = self.point.get("within") or Fraction(0)
        return PointVerdict(self.claim.statement, [estimate(side) for side in self.sides], within)


def _affordable(statistics: list[Statistic]) -> int:
    return min(MOST_TRIALS, affordable_trials(statistics, SECONDS))


def _constants(claim: Claim, constant: Fraction) -> Constants:
    return {claim.smallest: constant} if claim.smallest else {}
