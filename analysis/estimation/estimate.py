"""A number with its interval, and the evidence for it."""

from dataclasses import dataclass, replace

from ..formulas.printing import Number
from .intervals import Interval


@dataclass(frozen=True)
class Estimate:
    """A measurement or a formula at one point. It lies in [low, high], and could lie nowhere outside `range`."""

    value: Number | None
    low: Number
    high: Number
    range: tuple[Number, Number]
    evidence: str = ""  # empty for a formula
    trials: int = 0  # those that count: with given=, the ones that meet it
    doubt: str = ""  # why it decides nothing

    @staticmethod
    def known(value: Number) -> "Estimate":
        return Estimate(value, value, value, (value, value))

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    def complement(self) -> "Estimate":
        """Of 1 less this."""
        value, (least, most) = None if self.value is None else 1 - self.value, self.range
        return replace(self, value=value, low=1 - self.high, high=1 - self.low, range=(1 - most, 1 - least))

    def undecided(self, doubt: str) -> "Estimate":
        return replace(self, low=self.range[0], high=self.range[1], doubt=doubt)
