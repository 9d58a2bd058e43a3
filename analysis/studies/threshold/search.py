"""The search for a crossing, between two values at which the inequality is decided in opposite ways.

It goes in rounds, each of which allows more trials at a value. A round decides the rungs, and then bisects twice: once
for each end of the interval. A value that stays undecided counts as lying inside.

Why the interval is valid: let the measurement be monotone. An end is wrong only if a value on the wrong side of the
crossing is decided wrongly. Bisection meets such values only on its way to the true crossing, and that way is fixed
beforehand. So the error rate is divided among the rungs, the steps of that one way, and the checkpoints.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from ....simulate.engine.scheduler import Gap
from ....simulate.engine.store import Store
from ...config.point import Point
from ...estimation.sampling import Sampling
from .ladder import middle
from .node import MOST_TRIALS, Node, checkpoints_up_to

FIRST_ROUND = 256
FINER = 4  # bisection goes this many times finer than the precision
SPARE_STEPS = 8  # of bisection, for a crossing that is far smaller than the gap between two rungs
EXACT_PRECISION, EXACT_STEPS = Fraction(1, 10**10), 100


@dataclass(eq=False)
class Search:
    point: Point  # any one on its line
    make_node: Callable[[Fraction], Node]
    rungs: list[Fraction]
    first_rungs: int  # how many are tried in any case. The others are climbed until the inequality has changed
    is_whole: bool
    nodes: dict[Fraction, Node] = field(default_factory=dict)
    bracket: tuple[Node, Node] | None = None

    def node(self, value: Fraction) -> Node:
        if value not in self.nodes:
            self.nodes[value] = self.make_node(value)
        return self.nodes[value]

    @property
    def tried(self) -> list[Node]:
        return [self.nodes[value] for value in sorted(self.nodes) if self.nodes[value].comparison]

    @cached_property
    def _most_steps(self) -> int:
        return max(0, math.ceil(math.log2(FINER / self.point["precision"]))) + SPARE_STEPS

    @cached_property
    def sampling(self) -> Sampling:
        """Return the sampling at one value, which has an equal share of the error rate."""
        alpha = (1 - self.point["confidence"]) / (len(self.rungs) + self._most_steps)
        return Sampling(checkpoints_up_to(self.point["trials"] or MOST_TRIALS), alpha)

    @property
    def ends(self) -> tuple[Fraction, Fraction]:
        """Return the interval of the boundary value at which the inequality holds.

        A whole number at which it fails cannot be that value, and is left out.
        """
        if self.bracket is None:
            raise ValueError("no crossing was found")
        low, high = self.bracket
        if not self.is_whole:
            return low.value, high.value
        return (low.value, high.value - 1) if low.holds else (low.value + 1, high.value)

    @property
    def is_precise(self) -> bool:
        """Tell whether the interval is narrow enough, wherever in it the estimate lies."""
        low, high = self.ends
        least_size = max(low, -high, 0)
        return bool(high - low <= 2 * self.point["precision"] * least_size)

    def steps(self, store: Store) -> Iterator[list[Gap]]:
        checkpoints = self.sampling.checkpoints
        rounds = [count for count in checkpoints if count >= min(FIRST_ROUND, checkpoints[-1])]
        for most in rounds:
            rungs = yield from self._climb(store, most)
            self.bracket = None
            if changes := crossings(rungs):
                below, above = map(rungs.index, changes[-1])
                low = yield from self._bisect(store, most, rungs[below], rungs[below + 1])
                high = yield from self._bisect(store, most, rungs[above], rungs[above - 1])
                self.bracket = low, high
                if self.is_precise:
                    return

    def _climb(self, store: Store, most: int) -> Generator[list[Gap], None, list[Node]]:
        count = self.first_rungs
        while True:
            rungs = [self.node(value) for value in self.rungs[:count]]
            yield from self._decide(store, most, rungs)
            seeming = [node.seems_to_hold for node in rungs]
            is_stuck = rungs[-1].holds is None and rungs[-1].obstacle and rungs[-1].latest.doubt
            is_past_a_change = len(set(seeming)) == 2 and seeming[-1] == seeming[-2]
            if count == len(self.rungs) or is_stuck or is_past_a_change:
                return rungs
            count += 1

    def _bisect(self, store: Store, most: int, end: Node, toward: Node) -> Generator[list[Gap], None, Node]:
        """Move an end toward another value, as far as the inequality is still decided in the same way."""
        for step in range(EXACT_STEPS):
            is_exact = end.is_exact and toward.is_exact
            precision = EXACT_PRECISION if is_exact else self.point["precision"] / FINER
            is_fine = abs(toward.value - end.value) <= precision * min(abs(end.value), abs(toward.value))
            value = middle(end.value, toward.value, self.is_whole)
            if value is None or is_fine or (step >= self._most_steps and not is_exact):
                break
            node = self.node(value)
            yield from self._decide(store, most, [node])
            end, toward = (node, toward) if node.holds == end.holds else (end, node)
        return end

    def _decide(self, store: Store, most: int, nodes: list[Node]) -> Iterator[list[Gap]]:
        while open_nodes := {node: trials for node in nodes if (trials := node.next_trials(most)) is not None}:
            if missing := [gap for node, trials in open_nodes.items() for gap in node.missing(store, trials)]:
                yield missing
            for node, trials in open_nodes.items():
                node.judge(self.sampling.look(store, trials))


def crossings(nodes: list[Node]) -> list[tuple[Node, Node]]:
    """List the pairs of nodes that are decided in opposite ways, and have no decided node between them."""
    decided = (node for node in nodes if node.holds is not None)
    return [(low, high) for low, high in itertools.pairwise(decided) if low.holds != high.holds]
