"""The verdict at one point, from the intervals of a claim's sides."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ..formulas.arithmetic import BITS
from .estimator import Estimate, Number
from .statement import Statement

ROUNDING = Fraction(1, 2 ** (BITS - 96))  # exact values this close, relatively, are equal


@dataclass(frozen=True)
class Comparison:
    """small ≤ large + allowance, or < where it is strict."""

    small: Estimate
    large: Estimate
    strict: bool = False
    allowance: Number = Fraction(0)

    def is_true_of(self, small: Number | None, large: Number | None) -> bool:
        if small is None or large is None:
            return False
        if isinstance(small, float) or isinstance(large, float):  # an end is infinite
            return small < large or (small == large and not self.strict)
        gap = large + Fraction(self.allowance) - small
        # Near 1 it is the distance from 1 that has the digits.
        if abs(gap) <= ROUNDING * min(abs(small), abs(1 - small)):
            return not self.strict
        return gap > 0

    @property
    def verdict(self) -> str:
        if self.is_true_of(self.small.range[1], self.large.range[0]):
            return "vacuous"
        if not self.is_true_of(self.small.low, self.large.high):
            return "refuted"
        return "holds" if self.is_true_of(self.small.high, self.large.low) else "undecided"

    @property
    def is_certainty(self) -> bool:
        """Whether it asks for the very end of a range, as P(event) >= 1 does."""
        return not self.allowance and (self.small.range[0] == self.large.high or self.small.low == self.large.range[1])

    def trials_to_settle(self) -> int | None:
        """Roughly, if the estimates stay where they are. None where the gap is lost in their noise."""
        small, large = self.small, self.large
        if small.value is None or large.value is None or any(isinstance(x, float) for x in (small.low, large.high)):
            return None
        gap = large.value + self.allowance - small.value
        reach = (small.high - small.value) + (large.value - large.low)
        reach = reach if gap > 0 else (small.value - small.low) + (large.high - large.value)
        spread = any(side.evidence and side.value not in side.range for side in (small, large))
        gap = gap if gap > 0 else -gap
        if gap == 0 or (spread and gap < reach / 3):
            return None
        return math.ceil(max(small.trials, large.trials) * (2 * reach / gap) ** (2 if spread else 1))


@dataclass(frozen=True)
class PointVerdict:
    """A claim at one point."""

    statement: Statement
    sides: list[Estimate]
    within: Number

    @cached_property
    def comparisons(self) -> list[Comparison]:
        found = []
        for left, sign, right in zip(self.sides, self.statement.signs, self.sides[1:], strict=False):
            if sign == "==":
                found += [Comparison(left, right, False, self.within), Comparison(right, left, False, self.within)]
            else:
                found.append(Comparison(*((left, right) if "<" in sign else (right, left)), strict="=" not in sign))
        return found

    @cached_property
    def verdict(self) -> str:
        return overall([comparison.verdict for comparison in self.comparisons])

    @property
    def measured(self) -> Estimate:
        return self.sides[self.statement.subject]

    @property
    def seems_true(self) -> bool:
        return all(link.is_true_of(link.small.value, link.large.value) for link in self.comparisons)

    @cached_property
    def deciding(self) -> Comparison:
        """The comparison that gives the verdict, and of two such the tighter."""
        alike = [comparison for comparison in self.comparisons if comparison.verdict == self.verdict]
        return min(alike, key=lambda link: math.inf if (slack := self._slack(link)) is None else slack)

    @property
    def bound(self) -> Estimate:
        return self.deciding.large if self.deciding.small is self.measured else self.deciding.small

    @property
    def slack(self) -> Number | None:
        return None if self.verdict == "vacuous" else self._slack(self.deciding)

    @property
    def is_unseen(self) -> bool:
        """Whether no trial went against a claim that holds, so that its slack is only a lower limit."""
        measured = self.measured
        return self.verdict == "holds" and measured.value in measured.range and measured.low < measured.high

    def _slack(self, link: Comparison) -> Number | None:
        """What the claim allows over what was found: of the gap for ==, and of failure for a chance bounded below."""
        small, large = link.small, link.large
        if small.value is None or large.value is None or small.doubt or large.doubt:
            return None
        allowed, found, ceiling = large.value, small.value, small.high
        if "==" in self.statement.signs:
            allowed, found, ceiling = self.within, max(allowed, found) - min(allowed, found), Fraction(0)
            if not allowed:
                return None
        elif large is self.measured and self.statement.measurements[0].is_probability:
            allowed, found, ceiling = 1 - small.value, 1 - large.value, 1 - large.low
        if found == 0 and link.verdict == "holds":  # never seen: the slack is at least this
            found = ceiling
        return allowed / found if found > 0 and allowed >= 0 else None


def overall(verdicts: list[str]) -> str:
    if set(verdicts) == {"vacuous"}:
        return "vacuous"
    return next((verdict for verdict in ("refuted", "undecided") if verdict in verdicts), "holds")
