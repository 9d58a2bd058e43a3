"""The least value of an unknown constant at which a claim is true at one point."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache

from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.formulas.printing import Number
from ...estimation.intervals import Interval
from ...estimation.verdicts import PointVerdict
from .check import PointCheck
from .search import SIZES, least

HOLDS = "holds", "vacuous"
PROBES = [Fraction(2) ** power for power in (-(2**18), -1024, -64, -16, 0, 4, 8, 64, 1024, 2**18)]


def least_constant(check: PointCheck, store: Store, trials: int) -> Interval:
    """Return the least constant at which the estimates meet the claim.

    Its interval runs from where the claim ceases to be refuted to where it is shown to hold.
    """

    @cache
    def judged(constant: Fraction) -> PointVerdict | None:
        try:
            return check.judge(store, trials, constant)
        except InputError:  # the claim is undefined for this constant
            return None

    def least_where(condition: Callable[[PointVerdict], bool]) -> Number:
        return least(lambda constant: (found := judged(constant)) is not None and condition(found))

    def first_verdict(constants: Iterable[Fraction]) -> str | None:
        verdicts = (found.verdict for found in map(judged, constants) if found)
        return next((verdict for verdict in verdicts if verdict != "undecided"), None)

    if first_verdict(PROBES) in HOLDS and first_verdict(reversed(PROBES)) == "refuted":
        name = check.claim.smallest
        need = f"smallest needs a claim that gets weaker as {name} grows"
        raise InputError(f"{need}, but this gets stronger: write 1/{name}")
    low = least_where(lambda found: found.verdict != "refuted")
    high = least_where(lambda found: found.verdict in HOLDS)
    if isinstance(high, Fraction) and 0 < high <= min(SIZES):  # the search has ended before the claim did
        return Interval(None, min(low, Fraction(0)), high)
    estimate = least_where(lambda found: found.seems_true)
    is_known = estimate == least_where(lambda found: found.may_seem_true) or _agree(low, high)
    return Interval(estimate if is_known else None, low, high)


def _agree(low: Number, high: Number) -> bool:
    """Say whether two ends agree to the digits of the search. An exact tie can part them by one step."""
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        return high - low <= abs(high) / 10**8
    return low == high
