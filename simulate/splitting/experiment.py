"""The splitting experiment. Each trial is an independent climb, whose weight estimates the event's probability."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..designs.design import Design
from ..designs.moves import unused_trials
from ..engine.experiment import NO_COLUMN, Columns, Experiment, as_columns, digest
from ..errors import PluginError
from ..kernels import Array
from ..kernels.keys import generator
from ..quantities.stack import Stack
from .events import Branch, MatrixFunction, covers
from .ladder import KEPT, MATRICES, Climber, Goal, Ladder, Top, climb, run_pilot

FLOOR = 1e-100  # no ladder goes on to a rarer event
LEFT_BEHIND = 1e-5  # no branch of a union is climbed past this share of the likeliest one


class Leg(NamedTuple):
    """How far one branch is climbed, and what is counted at its top."""

    climber: Climber
    top: Top
    branch: Branch
    earlier: tuple[Branch, ...]


@dataclass(frozen=True)
class Climbs(Experiment):
    """A trial climbs each branch of the event, and counts at its top the matrices that are in no earlier branch.

    `log_weight` estimates the probability of the event and its condition together. `log_beyond` estimates that of all
    that lies above the ladders that ended short of their branch. `log_missed` is the weight that one matrix would
    have had at the top of the branches that counted none. `given` is the share of MATRICES plain draws that meet the
    condition. The flags tell whether a pilot `stalled`, a climb `died`, or a matrix left the event `unknown`.

    With heavy tails an event may come from one huge entry, while a climb makes many entries large. So there
    `log_huge` estimates a lower bound on the probability, from plain draws in which such an entry is planted.
    """

    kind = "splitting"
    version = 2
    dense_copies = 8 * MATRICES

    design: Design
    N: int
    seed: int
    event: MatrixFunction
    given: MatrixFunction | None = field(default=None, metadata=NO_COLUMN)
    floor: float = field(default=FLOOR, metadata=NO_COLUMN)

    @cached_property
    def covers(self) -> list[list[Branch]]:
        return covers(self.event)

    @cached_property
    def pass_identity(self) -> str:
        scores = {branch.score.identity for cover in self.covers for branch in cover}
        return digest([self.design, self.N, self.seed, sorted(scores)])

    def run(self, trials: range) -> Columns:
        return self.run_with((), trials)[0]

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        """One climb for each score serves all the levels. It goes as high as the highest needs."""
        together, outcomes = [self, *others], []
        try:
            for each in together:
                each._refuse_as_plain_trials()
            ladders = _ladders(together)
            routes = {each: each._route(ladders) for each in together}
            for trial in trials:
                outcomes.append(self._trial(ladders, routes, trial))
        except PluginError as error:  # it names the number that travelled with a matrix
            trial = trials[len(outcomes)]
            raise PluginError(str(error).replace(f"trial {error.trial}", f"trial {trial}", 1), trial) from None
        return [as_columns([found[each] for found in outcomes]) for each in together]

    def _refuse_as_plain_trials(self) -> None:
        """Only a trial shows whether a design plug-in returns entries that the quantities can take."""
        if self.design.is_user_code:
            for term in {**self.event.terms, **(self.given.terms if self.given else {})}.values():
                term.source.run(range(1))

    def climber(self, branch: Branch) -> Climber:
        return Climber(self.design, self.N, self.seed, branch.score)

    def _route(self, ladders: dict[Climber, Ladder]) -> list[Leg]:
        """Take the cover that the pilots found to be the rarest."""

        def leg(branch: Branch, earlier: list[Branch]) -> Leg:
            climber = self.climber(branch)
            return Leg(climber, ladders[climber].tops[Goal(branch.event, self.floor)], branch, tuple(earlier))

        routes = [[leg(branch, cover[:place]) for place, branch in enumerate(cover)] for cover in self.covers]
        route = min(routes, key=lambda legs: sum(KEPT**each.top.height for each in legs))
        reached = [each.top.height for each in route if each.top.is_reached]
        if len(routes) > 1 or self.given or not reached:  # then the event may be far rarer than its likeliest branch
            return route
        highest = Top(min(reached) + math.ceil(math.log(LEFT_BEHIND, KEPT)))
        return [each._replace(top=highest) if each.top.height > highest.height else each for each in route]

    def _trial(
        self, ladders: dict[Climber, Ladder], routes: dict["Climbs", list[Leg]], trial: int
    ) -> dict["Climbs", dict[str, Any]]:
        numbers = unused_trials(generator(self.design.key(self.seed, "beside a climb"), trial), MATRICES)
        plain = Stack(self.design, self.N, self.seed, numbers)
        outcomes = {each: each._before_climbing(plain, route, trial) for each, route in routes.items()}

        ending = defaultdict[Climber, list[tuple[Climbs, Leg]]](list)
        for each, route in routes.items():
            for leg in route:
                ending[leg.climber].append((each, leg))
        for climber in sorted(ending, key=lambda climber: climber.score.identity):  # so that sums round alike
            rungs = ladders[climber].rungs[: max(leg.top.height for _, leg in ending[climber])]
            for height, (log_share, stack) in enumerate(climb(climber, rungs, trial)):
                for each, leg in ending[climber]:
                    if leg.top.height == height:
                        each._count(outcomes[each], leg, log_share, stack)
            for each, leg in ending[climber]:
                outcomes[each]["died"] |= leg.top.height > height
        return outcomes

    def _truths(self, stack: Stack) -> tuple[Array, Array]:
        """Tell for each matrix whether it meets the event with its condition, and whether it meets the condition."""
        event, given = self.event.truths(stack), self.given.truths(stack) if self.given else np.ones(MATRICES)
        return np.where(given == 0, 0, event * given), given

    def _before_climbing(self, plain: Stack, route: list[Leg], trial: int) -> dict[str, Any]:
        truths, given = self._truths(plain)
        logs = dict.fromkeys(["log_weight", "log_beyond", "log_missed"], -math.inf)
        flags = {"stalled": any(leg.top.is_stalled for leg in route), "died": False, "unknown": np.isnan(truths).any()}
        return logs | {"given": (given == 1).mean()} | flags | self._by_huge_entries(plain, route, trial)

    def _by_huge_entries(self, plain: Stack, route: list[Leg], trial: int) -> dict[str, float]:
        """Plant entries that are rare enough, in all places together, to match what lies above the ladders."""
        height = max((leg.top.height for leg in route), default=0)
        depth = math.log(self.N * self.design.n) - (height + 1) * math.log(KEPT)
        rng = generator(self.design.key(self.seed, "huge entries"), trial)
        if not (found := self.design.with_huge_entries(plain.matrices, depth, rng)):
            return {}
        matrices, weights = found
        truths, _ = self._truths(replace(plain, given=matrices))
        share = (weights * (truths == 1)).mean()
        return {"log_huge": math.log(share) if share else -math.inf}

    def _count(self, outcome: dict[str, Any], leg: Leg, log_share: float, stack: Stack) -> None:
        """Add to a trial's outcome what the matrices at the top of one leg show."""
        truths, _ = self._truths(stack)
        counted = (truths == 1) & (leg.branch.event.truths(stack) == 1)
        for earlier in leg.earlier:
            counted &= earlier.event.truths(stack) != 1
        outcome["unknown"] |= np.isnan(truths).any()
        if counted.any():
            outcome["log_weight"] = np.logaddexp(outcome["log_weight"], log_share + math.log(counted.mean()))
        else:
            outcome["log_missed"] = np.logaddexp(outcome["log_missed"], log_share - math.log(MATRICES))
        if not leg.top.is_reached:
            outcome["log_beyond"] = np.logaddexp(outcome["log_beyond"], log_share)


def _ladders(together: list[Climbs]) -> dict[Climber, Ladder]:
    """Run one pilot for each score, as high as any of these experiments needs it."""
    goals = defaultdict(set)
    for each in together:
        for branch in (branch for cover in each.covers for branch in cover):
            goals[each.climber(branch)].add(Goal(branch.event, each.floor))
    return {climber: run_pilot(climber, frozenset(wanted)) for climber, wanted in goals.items()}
