"""The least value of an unknown constant at which a claim is true at one point."""

import itertools
from collections.abc import Callable
from fractions import Fraction

from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ...estimation.intervals import Interval
from ...estimation.search import least
from ...estimation.verdicts import PointVerdict
from ...formulas.printing import Number
from .check import SOME_CONSTANTS, PointCheck, not_weaker


def least_constant(check: PointCheck, store: Store, trials: int) -> Interval:
    """Where the estimate starts to meet the claim, between where it ceases to be refuted and where it holds."""
    verdicts: dict[Fraction, PointVerdict | None] = {}

    def least_where(condition: Callable[[PointVerdict], bool]) -> Number:
        def suffices(constant: Fraction) -> bool:
            if constant not in verdicts:
                try:
                    verdicts[constant] = check.judge(store, trials, constant)
                except InputError:  # the claim is undefined for this constant
                    verdicts[constant] = None
            found = verdicts[constant]
            return found is not None and condition(found)

        for constant in SOME_CONSTANTS:
            suffices(constant)
        return least(suffices)

    low = least_where(lambda found: found.verdict != "refuted")
    high = least_where(lambda found: found.verdict in ("holds", "vacuous"))
    in_order = [found.verdict for constant in sorted(verdicts) if constant > 0 and (found := verdicts[constant])]
    if any(
        first in ("holds", "vacuous") and later == "refuted" for first, later in itertools.combinations(in_order, 2)
    ):
        raise not_weaker(str(check.claim.smallest))
    estimate = least_where(lambda found: found.seems_true)
    is_known = estimate == least_where(lambda found: found.may_seem_true) or low == high or _agree(low, high)
    return Interval(estimate if is_known else None, low, high)


def _agree(low: Number, high: Number) -> bool:
    """To the digits of the search. An exact tie can part them by one step."""
    return isinstance(low, Fraction) and isinstance(high, Fraction) and high - low <= abs(high) / 10**8
