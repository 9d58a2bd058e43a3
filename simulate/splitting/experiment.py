"""The splitting experiment. Each trial is an independent climb, whose weight estimates the event's probability."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..designs.design import Design
from ..designs.moves import unused_trials
from ..engine.experiment import NO_COLUMN, Columns, Experiment, as_columns, digest
from ..errors import PluginError
from ..kernels import Array
from ..kernels.keys import generator
from ..quantities.stack import Stack
from .events import Branch, MatrixFunction, covers
from .ladder import KEPT, MATRICES, Climber, Goal, Rung, Top, climb, ladder

FLOOR = 1e-100  # no ladder goes on to a rarer event

Route = list[tuple[Branch, Top]]  # a cover, with the top of each branch
Summits = dict[tuple[Climber, int], tuple[float, Stack]]  # what the climbs of one trial yield at the heights wanted


@dataclass(frozen=True)
class Climbs(Experiment):
    """A trial climbs each branch of the event, and counts at its top the matrices that are in no earlier branch.

    `log_weight` estimates the probability of the event and its condition together. `log_beyond` estimates that of all
    that lies above the ladders that ended short of their branch. `given` is the share of MATRICES plain draws that meet
    the condition. The flags tell whether a pilot `stalled`, a climb `died`, or a matrix left the event `unknown`.
    """

    kind = "splitting"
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
        return digest(
            [
                self.design,
                self.N,
                self.seed,
                sorted({branch.score.identity for cover in self.covers for branch in cover}),
            ]
        )

    def run(self, trials: range) -> Columns:
        return self.run_with((), trials)[0]

    def run_with(self, others: Sequence[Any], trials: range) -> list[Columns]:
        """One climb for each score serves all the levels. It goes as high as the highest needs."""
        together, outcomes = [self, *others], []
        try:
            for each in together:
                each._refuse_as_plain_trials()
            rungs, routes = self._routes(together)
            for trial in trials:
                summits = self._summits(rungs, routes, trial)
                outcomes.append(
                    [each._outcome(way, summits, trial) for each, way in zip(together, routes, strict=True)]
                )
        except PluginError as error:  # it names the number that travelled with a matrix
            trial = trials[len(outcomes)]
            raise PluginError(str(error).replace(f"trial {error.trial}", f"trial {trial}", 1), trial) from None
        return [as_columns(list(found)) for found in zip(*outcomes, strict=True)]

    def _refuse_as_plain_trials(self) -> None:
        """Only a trial shows whether a design plug-in returns entries that the quantities can take."""
        if self.design.is_user_code:
            for term in {**self.event.terms, **(self.given.terms if self.given else {})}.values():
                term.source.run(range(1))

    def _climber(self, branch: Branch) -> Climber:
        return Climber(self.design, self.N, self.seed, branch.score)

    def _routes(self, together: list["Climbs"]) -> tuple[dict[Climber, list[Rung]], list[Route]]:
        """Run the pilots. Return their ladders, and for each experiment the cover that they found to be the rarest."""
        goals = defaultdict(set)
        for each in together:
            for branch in (branch for cover in each.covers for branch in cover):
                goals[self._climber(branch)].add(Goal(branch.event, each.floor))
        ladders = {climber: ladder(climber, frozenset(wanted)) for climber, wanted in goals.items()}

        def rarest(each: Climbs) -> Route:
            routes = (
                [(branch, ladders[self._climber(branch)][1][Goal(branch.event, each.floor)]) for branch in cover]
                for cover in each.covers
            )
            return min(routes, key=lambda route: sum(KEPT**top.height for _, top in route))

        return {climber: rungs for climber, (rungs, _) in ladders.items()}, list(map(rarest, together))

    def _summits(self, rungs: dict[Climber, list[Rung]], routes: list[Route], trial: int) -> Summits:
        heights = defaultdict(set)
        for branch, top in (pair for route in routes for pair in route):
            heights[self._climber(branch)].add(top.height)
        return {
            (climber, height): summit
            for climber, wanted in heights.items()
            for height, summit in enumerate(climb(climber, rungs[climber][: max(wanted)], trial))
            if height in wanted
        }

    def _truths(self, stack: Stack) -> tuple[Array, Array]:
        """Tell for each matrix whether it meets the event with its condition, and whether it meets the condition."""
        event, given = self.event.truths(stack), self.given.truths(stack) if self.given else np.ones(MATRICES)
        return np.where(given == 0, 0, event * given), given

    def _outcome(self, route: Route, summits: Summits, trial: int) -> dict[str, Any]:
        numbers = unused_trials(generator(self.design.key(self.seed, "beside a climb"), trial), MATRICES)
        truths, given = self._truths(Stack(self.design, self.N, self.seed, numbers))
        is_unknown, has_died, log_weight, log_beyond = np.isnan(truths).any(), False, -math.inf, -math.inf
        for place, (branch, top) in enumerate(route):
            if (self._climber(branch), top.height) not in summits:
                has_died = True
                continue
            log_share, stack = summits[self._climber(branch), top.height]
            truths, _ = self._truths(stack)
            counted = (truths == 1) & (branch.event.truths(stack) == 1)
            for earlier, _top in route[:place]:
                counted &= earlier.event.truths(stack) != 1
            is_unknown |= np.isnan(truths).any()
            if counted.any():
                log_weight = np.logaddexp(log_weight, log_share + math.log(counted.mean()))
            if not top.is_reached:
                log_beyond = np.logaddexp(log_beyond, log_share)
        flags = {"stalled": any(top.is_stalled for _, top in route), "died": has_died, "unknown": is_unknown}
        return {"log_weight": log_weight, "log_beyond": log_beyond, "given": (given == 1).mean()} | flags
