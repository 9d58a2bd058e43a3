"""The verdict at one point, from the intervals of a statement's sides."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ...simulate.formulas.printing import Number
from ...simulate.theory.balls import FLOAT_BITS, ball, precision
from ...simulate.theory.reals import Rounded, complement, sign_of_gap
from .intervals import Estimate
from .language.statement import Statement


@dataclass(frozen=True)
class Comparison:
    """The inequality small ≤ large + allowance, with < where it is strict."""

    small: Estimate
    large: Estimate
    strict: bool = False
    allowance: Fraction = Fraction(0)

    def is_true_of(self, small: Number, large: Number) -> bool | None:
        """Test the inequality on two numbers. Return None where they agree to all digits that can be computed."""
        if isinstance(small, float) or isinstance(large, float):  # an end is infinite
            return small < large if self.strict else small <= large
        sign = sign_of_gap(small, large, self.allowance)
        return None if sign is None else sign > 0 or (sign == 0 and not self.strict)

    @cached_property
    def verdict(self) -> str:
        small, large = self.small, self.large
        if self.is_true_of(small.range[1], large.range[0]):  # whatever the sides are
            return "vacuous"
        if self.is_true_of(small.high, large.low):  # at the worst ends of the intervals
            return "holds"
        return "refuted" if self.is_true_of(small.low, large.high) is False else "undecided"  # at their best ends

    @property
    def seems_true(self) -> bool:
        """Tell whether the estimates meet it, whatever censored trials would have shown."""
        return bool(self.is_true_of(self.small.possible_values[1], self.large.possible_values[0]))

    @property
    def may_seem_true(self) -> bool:
        return self.is_true_of(self.small.possible_values[0], self.large.possible_values[1]) is not False

    @property
    def doubt(self) -> str:
        if self.verdict == "undecided" and self.small.low == self.small.high and self.large.low == self.large.high:
            return "the sides agree to all digits that can be computed, which proves no equality: use == with within"
        return self.small.doubt or self.large.doubt

    @property
    def is_certainty(self) -> bool:
        """Tell whether it asks for the very end of a range, as P(event) >= 1 does."""
        return not self.allowance and (self.small.range[0] == self.large.high or self.small.low == self.large.range[1])

    def trials_to_settle(self) -> int | None:
        """Guess how many trials would decide it, if the estimates stay. Return None if the gap is lost in noise."""
        small, large = self.small, self.large
        if small.value is None or large.value is None or math.inf in (-small.low, large.high):
            return None
        gap = large.value + self.allowance - small.value
        if gap > 0:  # `reach` is how far the intervals extend toward each other
            reach = (small.high - small.value) + (large.value - large.low)
        else:
            gap, reach = -gap, (small.value - small.low) + (large.high - large.value)
        # An interval shrinks as 1/√trials, but as 1/trials where every trial has given the end of the range.
        is_noisy = any(side.evidence and side.value not in side.range for side in (small, large))
        if gap == 0 or (is_noisy and gap < reach / 3):
            return None
        shrinkage = 2 * reach / gap
        return math.ceil(max(small.trials, large.trials) * (shrinkage**2 if is_noisy else shrinkage))


@dataclass(frozen=True)
class PointVerdict:
    statement: Statement
    sides: list[Estimate]
    within: Fraction

    @cached_property
    def comparisons(self) -> list[Comparison]:
        sides, inequalities = self.sides, self.statement.inequalities
        return [Comparison(sides[small], sides[large], strict, self.within) for small, large, strict in inequalities]

    @cached_property
    def verdict(self) -> str:
        return overall([comparison.verdict for comparison in self.comparisons])

    @property
    def seems_true(self) -> bool:
        return all(comparison.seems_true for comparison in self.comparisons)

    @property
    def may_seem_true(self) -> bool:
        return all(comparison.may_seem_true for comparison in self.comparisons)

    @cached_property
    def deciding(self) -> Comparison:
        """Return the comparison that gives the verdict, and of two such the tighter."""

        def looseness(comparison: Comparison) -> Number:
            slack = self._slack(comparison)
            return math.inf if slack is None else slack

        return min((each for each in self.comparisons if each.verdict == self.verdict), key=looseness)

    @property
    def measured(self) -> Estimate:
        return self.sides[self.statement.subject]

    @property
    def bound(self) -> Estimate:
        return self.deciding.large if self.deciding.small is self.measured else self.deciding.small

    @property
    def slack(self) -> Number | None:
        """Return how many times more the statement allows than was found."""
        return None if self.verdict == "vacuous" else self._slack(self.deciding)

    @property
    def is_unseen(self) -> bool:
        """Tell whether no trial went against a claim that holds, so that its slack is only a lower limit."""
        measured = self.measured
        return self.verdict == "holds" and measured.value in measured.range and measured.low < measured.high

    def _slack(self, comparison: Comparison) -> Number | None:
        small, large = comparison.small, comparison.large
        if small.value is None or large.value is None or comparison.doubt:
            return None
        if self.statement.is_equality:  # the tolerance over the gap
            gap = max(small.value, large.value) - min(small.value, large.value)
            return self.within / gap if self.within and gap > 0 else None
        allowed, found, at_most = large.value, small.value, small.high
        if large is self.measured and self.statement.is_of_probability:  # bounded below: compare the failures
            allowed, found, at_most = complement(small.value), complement(large.value), complement(large.low)
        if found == 0 and comparison.verdict == "holds":  # never seen, so the slack is at least this
            found = at_most
        return _quotient(allowed, found) if found > 0 and allowed >= 0 else None


def _quotient(x: Number, y: Number) -> Number:
    """Divide. A tiny `Rounded` number is only a stand-in as a fraction, so its ball is taken."""
    if isinstance(x, float) or isinstance(y, float) or max(x, y) > 1e-300:
        return x / y
    with precision(FLOAT_BITS):
        above, below = (each.ball if isinstance(each, Rounded) else ball(each) for each in (x, y))
        return math.inf if above / below > 1e308 else Fraction(float(above / below))


def overall(verdicts: list[str]) -> str:
    if set(verdicts) == {"vacuous"}:
        return "vacuous"
    if "refuted" in verdicts:
        return "refuted"
    return "undecided" if "undecided" in verdicts else "holds"
