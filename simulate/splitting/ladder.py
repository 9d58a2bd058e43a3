"""The ladder of a score, and a climb on it.

A climb starts from independent matrices. At each rung it keeps those above the rung, copies them until there are as
many as before, and moves each by steps that preserve the design's law and are rejected if they fall below the rung.
For any event above the rung, the product of the shares kept, times the share of the matrices in the event, is then an
unbiased estimate of its probability. That needs a ladder that was fixed beforehand, which a pilot's climb does.

Each matrix also has an exponential number, which orders those of equal score. So a count has rungs between its values.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..designs.design import Design
from ..designs.moves import unused_trials
from ..kernels import Array
from ..kernels.keys import generator
from ..quantities.stack import Stack
from .events import MatrixFunction

MATRICES, KEPT, STEPS = 500, 0.5, 2  # of a climb, the share that the pilot keeps, and the moves at each rung
ACCEPTED = 0.4  # the share of its moves that the pilot aims to accept
LEAST_SIZE = 1e-13  # of a move
FLAT_SHARE = 1e-5  # the pilot has stalled if it has kept only this share, and its score has not risen


class Rung(NamedTuple):
    score: float
    tie: float
    sizes: tuple[float, ...] = ()  # of each of the design's moves


GROUND = Rung(-math.inf, 0.0)


class Climber(NamedTuple):
    """All that decides a ladder."""

    design: Design
    N: int
    seed: int
    score: MatrixFunction

    def population(self, purpose: str, trial: int) -> "Population":
        return Population(self, generator(self.design.key(self.seed, f"{purpose} {self.score.identity}"), trial))


class Population:
    """The matrices of a climb. Each has a trial's number, for a quantity that draws something, as to break a tie."""

    def __init__(self, climber: Climber, rng: np.random.Generator) -> None:
        self.climber, self.rng, self.rung = climber, rng, GROUND
        self.numbers = unused_trials(rng, MATRICES)
        self.matrices = climber.design.matrices(climber.seed, self.numbers, climber.N)
        self.scores = climber.score.scores(self.stack())

    def stack(self, chosen: slice | Array = slice(None)) -> Stack:
        design, N, seed, _ = self.climber
        return Stack(design, N, seed, self.numbers[chosen], given=self.matrices[chosen])

    def draw_ties(self) -> Array:
        """Draw each matrix's exponential number, given that the matrix is above its rung. The law has no memory."""
        ties: Array = self.rng.standard_exponential(MATRICES) + self.rung.tie * (self.scores == self.rung.score)
        return ties

    def keep(self, rung: Rung, ties: Array) -> float:
        """Keep the matrices above a rung, each with the same expected number of copies. Return their share."""
        kept = np.flatnonzero(_are_above(rung, self.scores, ties))
        if len(kept):
            copies = kept[(np.arange(MATRICES) * len(kept) + self.rng.integers(len(kept))) // MATRICES]
            self.matrices, self.numbers, self.scores = self.matrices[copies], self.numbers[copies], self.scores[copies]
            self.rung = rung
        return len(kept) / MATRICES

    def move(self, which: int, size: float) -> float:
        """Take one step with one of the design's moves. Return the share that was accepted."""
        design, _, seed, score = self.climber
        moved = design.moves[which](design, self.matrices, size, seed, self.rng)
        numbers = unused_trials(self.rng, MATRICES)
        scores = score.scores(replace(self.stack(), trials=numbers, given=moved))
        stays = ~_are_above(self.rung, scores, self.draw_ties())
        moved[stays], numbers[stays], scores[stays] = self.matrices[stays], self.numbers[stays], self.scores[stays]
        self.matrices, self.numbers, self.scores = moved, numbers, scores
        return 1 - float(stays.mean())


def _are_above(rung: Rung, scores: Array, ties: Array) -> Array:
    above: Array = (scores > rung.score) | ((scores == rung.score) & (ties > rung.tie))
    return above


class Goal(NamedTuple):
    event: MatrixFunction  # that holds wherever the score is high enough
    floor: float  # the probability at which to give up


class Top(NamedTuple):
    height: int  # the number of rungs to climb. The goal's event lies wholly above them
    is_reached: bool = False
    is_stalled: bool = False


class Ladder(NamedTuple):
    rungs: list[Rung]
    tops: dict[Goal, Top]


@lru_cache(maxsize=64)
def run_pilot(climber: Climber, goals: frozenset[Goal]) -> Ladder:
    """Run the pilot until each goal has its top. The goals decide only where the ladder ends, and none of its rungs."""
    pilot, sizes = climber.population("pilot", 0), [0.5] * len(climber.design.moves)
    rungs: list[Rung] = []
    tops: dict[Goal, Top] = {}
    flat = math.ceil(math.log(FLAT_SHARE, KEPT))
    while True:
        ties = pilot.draw_ties()
        best_dropped = np.lexsort((ties, pilot.scores))[[-1 - round(KEPT * MATRICES)]]
        rung, at_rung = Rung(pilot.scores[best_dropped[0]], ties[best_dropped[0]]), pilot.stack(best_dropped)
        is_stalled = len(rungs) >= flat and math.isclose(rung.score, rungs[-flat].score, rel_tol=1e-12)
        for goal in goals - tops.keys():
            [truth] = goal.event.truths(at_rung)
            is_reached = bool(truth == 1 or (np.isnan(truth) and rung.score > -math.inf))  # rounding hides a tie
            if is_reached or is_stalled or KEPT ** len(rungs) < goal.floor:
                tops[goal] = Top(len(rungs), is_reached, is_stalled and not is_reached)
        if len(tops) == len(goals):
            return Ladder(rungs, tops)
        pilot.keep(rung, ties)
        for which in _turns(len(sizes)):
            change = math.exp(2 * (pilot.move(which, sizes[which]) - ACCEPTED))
            sizes[which] = min(1.0, max(LEAST_SIZE, sizes[which] * change))
        rungs.append(rung._replace(sizes=tuple(sizes)))


def climb(climber: Climber, rungs: Sequence[Rung], trial: int) -> Iterator[tuple[float, Stack]]:
    """Yield the logarithm of the share kept so far, and the matrices, on the ground and at each rung until all die."""
    population, log_share = climber.population("climb", trial), 0.0
    yield log_share, population.stack()
    for rung in rungs:
        if not (share := population.keep(rung, population.draw_ties())):
            return
        for which in _turns(len(rung.sizes)):
            population.move(which, rung.sizes[which])
        log_share += math.log(share)
        yield log_share, population.stack()


def _turns(moves: int) -> list[int]:
    return [*range(moves)] * STEPS
