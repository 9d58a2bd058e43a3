"""The search for a crossing, between two values at which the inequality is decided in opposite ways.

It decides the rungs, and then bisects twice: once for each end of the interval. A value that stays undecided counts as
lying inside. That takes few trials, and is often precise enough. If not, it serves as the pilot of the rounds of
`rounds.py`. Where those fall short too, the bisection is repeated with more and more trials.

Why bisection is valid: let the measurement be monotone. An end is wrong only if a value on the wrong side of the
crossing is decided wrongly. Bisection meets such values only on its way to the true crossing, and that way is fixed
beforehand. So its share of the error rate is divided among the rungs, the steps of that one way, and the checkpoints.
Each round has a share of its own, so all their ends are right together, and the interval takes the innermost.

Where each trial is monotone by itself, the threshold is a quantile. A wrong decision at any value is then also one at
the nearest value on that side of the crossing. So only the checkpoints share the error rate, and no round is needed.
"""

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import cast

from ....simulate.engine.scheduler import Gap
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ...config.point import Point
from ...estimation.sampling import Sampling
from .ladder import middle
from .node import ENOUGH, MOST_TRIALS, Node, checkpoints_up_to, decision
from .rounds import INWARD_SHARE, Round, plan_round
from .tangent import Tangent

FIRST_PASS = 256  # the most trials at a value, when the rungs are first climbed
BISECTION_SHARE, ROUND_SHARES = 0.1, (0.75, 0.12, 0.03)  # of the error rate
SHORT, PROBED = 8, 32  # the most whole values in an interval for each to be tried, and for the estimate to be
SUSPECT = 0.3  # if the inequality fails there at this significance level, values are tried until it holds at one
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
    is_quantile: bool = False  # whether each trial is monotone in the key, as full_rank is in N
    later: list[Node] = field(default_factory=list)  # those of the rounds, which have trials of their own
    passed: dict[Node, bool] = field(default_factory=dict)  # those that a round has decided, and whether it holds there
    bracket: tuple[Node, Node] | None = None
    settled: Tangent | None = None  # kept once the estimate is being tried, so that trying it does not move it
    is_rising: bool = True  # whether the inequality starts to hold at the crossing, or else ceases to

    def node(self, value: Fraction) -> Node:
        if value not in self.nodes:
            self.nodes[value] = self.make_node(value)
        return self.nodes[value]

    @property
    def tried(self) -> list[Node]:
        return sorted((node for node in (*self.nodes.values(), *self.later) if node.comparison), key=lambda x: x.value)

    @cached_property
    def _most_steps(self) -> int:
        return max(0, math.ceil(math.log2(FINER / self.point["precision"]))) + SPARE_STEPS

    @property
    def _has_rounds(self) -> bool:
        return not self.is_quantile and (self.point["trials"] or MOST_TRIALS) > ENOUGH

    @cached_property
    def sampling(self) -> Sampling:
        """Return the sampling at one value of the bisection. Remarks rest on its significance level too."""
        alpha = (1 - self.point["confidence"]) * (BISECTION_SHARE if self._has_rounds else 1)
        checkpoints = checkpoints_up_to(self.point["trials"] or MOST_TRIALS)
        return Sampling(checkpoints, alpha if self.is_quantile else alpha / (len(self.rungs) + self._most_steps))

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
        return (low.value + 1, high.value) if self.is_rising else (low.value, high.value - 1)

    @property
    def is_precise(self) -> bool:
        """Tell whether the interval is narrow enough, wherever in it the estimate lies."""
        return self.bracket is not None and self._is_narrow(*self.ends)

    def _is_narrow(self, low: Fraction, high: Fraction) -> bool:
        least_size = max(low, -high, 0)
        return bool(high - low <= 2 * self.point["precision"] * least_size)

    @property
    def inside(self) -> list[Node]:
        low, high = self._span
        return [node for node in self.tried if low <= node.value <= high]

    def tangent(self) -> Tangent | None:
        """Fit a line to the nodes in the interval or, after a round there, to those that have the most trials."""
        if self.settled:
            return self.settled
        nodes = self.inside
        if set(nodes) & set(self.later):
            nodes = list(dict.fromkeys([*nodes, *self.later]))
            nodes = [node for node in nodes if 10 * node.trials >= max(each.trials for each in nodes)]
        return Tangent.through(nodes, self.is_rising)

    @property
    def estimate(self) -> Fraction:
        """Return the tangent's zero. A whole number moves on from there, past all at which it was seen to fail."""
        (low, high), tangent = self.ends, self.tangent()
        zero = Fraction(tangent.value_at()) if tangent else sum(self._span) / Fraction(2)
        if not self.is_whole:
            return min(max(zero, low), high)
        value = min(max(Fraction(math.ceil(zero) if self.is_rising else math.floor(zero)), low), high)
        failing = {node.value for node in self.inside if not node.seems_to_hold}
        while value in failing and value != (high if self.is_rising else low):
            value += 1 if self.is_rising else -1
        return value

    def steps(self, store: Store) -> Iterator[list[Gap]]:
        checkpoints = self.sampling.checkpoints
        for most in (count for count in checkpoints if count >= min(FIRST_PASS, checkpoints[-1])):
            rungs = yield from self._climb(store, most)
            self.bracket = None
            if changes := crossings(rungs):
                below, above = map(rungs.index, changes[-1])
                low = yield from self._bisect(store, most, rungs[below], rungs[below + 1])
                high = yield from self._bisect(store, most, rungs[above], rungs[above - 1])
                self.bracket, self.is_rising = (low, high), bool(high.holds)
                self._narrow()
                if self._has_rounds and not self.later:
                    yield from self._rounds(store)
                if self.is_precise:
                    break
        if self.bracket and self.is_whole:
            yield from self._look_inside(store, max(most, *(node.trials for node in self.bracket)))

    def _look_inside(self, store: Store, most: int) -> Iterator[list[Gap]]:
        """Try whole values in the interval, since a curve may have teeth, as the power of an exact test has."""
        low, high = self._span
        if high - low <= SHORT:
            untried = set(map(Fraction, range(int(low) + 1, int(high)))) - {node.value for node in self.later}
            yield from self._decide(store, most, [self.node(value) for value in sorted(untried)])
        elif high - low <= PROBED and not self.is_quantile:
            self.settled = self.tangent()
            yield from self._decide(store, most, [probe := self.node(self.estimate)])
            is_suspect = decision(probe.compare(Sampling.fixed(probe.trials, SUSPECT), store, probe.trials)) is False
            while is_suspect and all(node.value != self.estimate for node in self.tried):
                yield from self._decide(store, most, [self.node(self.estimate)])

    # Bisection

    def _climb(self, store: Store, most: int) -> Generator[list[Gap], None, list[Node]]:
        count = self.first_rungs
        while True:
            try:
                rungs = [self.node(value) for value in self.rungs[:count]]
            except InputError:  # the last is past some limit
                self.rungs, count = self.rungs[: count - 1], count - 1
                continue
            yield from self._decide(store, most, rungs)
            seeming = [node.seems_to_hold for node in rungs]
            is_stuck = rungs[-1].holds is None and rungs[-1].obstacle and rungs[-1].latest.doubt
            alike = 2 if rungs[-1].holds is not None else 3  # one more rung is cheaper than more trials at all of them
            is_past_a_change = len(set(seeming)) == 2 and len(set(seeming[-alike:])) == 1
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
            if most < end.most_trials and self._is_in_vain(end, toward):
                break
            node = self.node(value)
            yield from self._decide(store, most, [node])
            end, toward = (node, toward) if node.holds == end.holds else (end, node)
        return end

    def _is_in_vain(self, end: Node, toward: Node) -> bool:
        """Tell whether the undecided values from `toward` on span more than the precision, and than the gap to it."""
        onward = self.tried if end.value < toward.value else self.tried[::-1]
        undecided = itertools.takewhile(lambda node: node.holds is None, onward[onward.index(toward) :])
        values = [toward.value, *(node.value for node in undecided)]
        low, high = min(values), max(values)
        return not self._is_narrow(low, high) and abs(toward.value - end.value) <= high - low

    def _decide(self, store: Store, most: int, nodes: list[Node]) -> Iterator[list[Gap]]:
        while open_nodes := {node: trials for node in nodes if (trials := node.next_trials(most)) is not None}:
            if missing := [gap for node, trials in open_nodes.items() for gap in node.missing(store, trials)]:
                yield missing
            for node, trials in open_nodes.items():
                node.judge(self.sampling, store, trials)

    # Rounds

    def _rounds(self, store: Store) -> Iterator[list[Gap]]:
        shares, precision = list(ROUND_SHARES), float(self.point["precision"])
        while shares and not self.is_precise and (tangent := self.tangent()):
            first, count = max(node.first + node.trials for node in self.tried), len(self.later)
            least = max(node.least_trials for node in tangent.nodes)
            allowed = range(least, min(node.most_trials for node in tangent.nodes) - first + 1)
            alpha = shares[0] * float(1 - self.point["confidence"])
            if (plan := plan_round(tangent, self.sampling, alpha, precision, allowed, self.is_whole)) is None:
                return
            trials = range(first, first + plan.trials)
            if plan.is_test:
                yield from self._test(store, plan, trials, alpha)
                shares.pop(0)
            else:
                yield from self._run(store, trials, plan.middle)
            if len(self.later) == count:  # none of its values lies in the interval
                return

    def _test(self, store: Store, plan: Round, trials: range, alpha: float) -> Iterator[list[Gap]]:
        """Test the middle values. Then go outward on a side where that is in vain, and inward on the other."""
        inward, outward = (Sampling.fixed(len(trials), share * alpha) for share in (INWARD_SHARE, 1 - INWARD_SHARE))
        yield from self._run(store, trials, plan.middle, inward)
        low, high = self._span
        has_passed = low >= plan.middle[0], high <= plan.middle[1]
        outer = [None if passed else value for value, passed in zip(plan.outer, has_passed, strict=True)]
        inner = [value if passed else None for value, passed in zip(plan.inner, has_passed, strict=True)]
        for values, sampling in (outer, outward), (inner, inward):
            if not self.is_precise:
                yield from self._run(store, trials, values, sampling)

    def _run(
        self, store: Store, trials: range, values: Sequence[Fraction | None], test: Sampling | None = None
    ) -> Iterator[list[Gap]]:
        """Measure a lower and an upper value, unless they lie outside the interval. A test may make them its ends."""
        low, high = self._span
        nodes = {side: self.make_node(x) for side, x in enumerate(values) if x is not None and low < x < high}
        for node in nodes.values():
            node.first = trials.start
        if missing := [gap for node in nodes.values() for gap in node.missing(store, len(trials))]:
            yield missing
        for is_upper, node in nodes.items():
            node.judge(self.sampling, store, 0 if node.is_exact else len(trials))
            self.later.append(node)
            if test and decision(node.compare(test, store, len(trials))) == (self.is_rising == is_upper):
                self.passed[node] = self.is_rising == is_upper
        self._narrow()

    @property
    def _span(self) -> tuple[Fraction, Fraction]:
        low, high = cast(tuple[Node, Node], self.bracket)
        return low.value, high.value

    def _narrow(self) -> None:
        """Make the innermost nodes that have passed their tests the ends."""
        for node, holds in self.passed.items():
            low, high = cast(tuple[Node, Node], self.bracket)
            if low.value < node.value < high.value:
                self.bracket = (low, node) if holds == self.is_rising else (node, high)


def crossings(nodes: list[Node]) -> list[tuple[Node, Node]]:
    """List the pairs of nodes that are decided in opposite ways, and have no decided node between them."""
    decided = (node for node in nodes if node.holds is not None)
    return [(low, high) for low, high in itertools.pairwise(decided) if low.holds != high.holds]
