"""What a statistic is asked at one checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from ...simulate.engine.store import Store

Constants = Mapping[str, Fraction]  # the values of names that are no key of the point, such as an unknown constant
NO_CONSTANTS: Constants = {}


@dataclass(frozen=True)
class Look:
    """A look at the first `trials` trials in the store, for an interval of this confidence.

    An interval for a table is as narrow as can be, and carries a doubt where it may cover less often than it says.
    One for a verdict must hold at significance levels that no simulation could check. So it is proved where that is
    possible, and where it has a doubt it is the whole range.
    """

    store: Store
    trials: int
    confidence: float
    constants: Constants = field(default_factory=dict)
    is_for_verdict: bool = False
