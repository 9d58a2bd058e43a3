"""What the trials of one point showed."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from ....conf.schema import KEYS
from ....simulate.engine.store import Store
from ....simulate.formulas.printing import show
from ...config.point import Point
from ...estimation.intervals import Interval
from ...estimation.verdicts import PointVerdict
from ...output.tables.overridden import row_as_used
from ...output.tables.rows import Row
from .check import ANY_CONSTANT, PointCheck
from .ledger import Claim
from .smallest import least_constant


@dataclass(frozen=True)
class PointOutcome:
    claim: Claim
    point: Point
    trials: int
    judged: PointVerdict
    constant: Interval | None  # the least value of `smallest`

    @staticmethod
    def of(check: PointCheck, store: Store, trials: int) -> "PointOutcome":
        """Judge a point. With `smallest`, do so at its own least constant, if it has one."""
        constant = least_constant(check, store, trials) if check.claim.smallest else None
        finite = [value for value in constant or () if isinstance(value, Fraction)]
        judged = check.judge(store, trials, max(finite, default=ANY_CONSTANT))
        return PointOutcome(check.claim, check.point, trials, judged, constant)

    @property
    def verdict(self) -> str:
        if self.constant is None:
            return self.judged.verdict
        if self.constant.high < math.inf:
            return "holds"
        return "undecided" if self.constant.low < math.inf else "refuted"

    @cached_property
    def keys(self) -> list[str]:
        """The keys that tell the point from others."""
        point, statement = self.point, self.claim.statement

        def is_overridden(key: str) -> bool:
            is_read = key in statement.names or any(key in each.reads(point.own) for each in statement.measurements)
            return not is_read and all(key in each.overrides for each in statement.measurements)

        def is_abbreviation(key: str) -> bool:
            """Say whether it is a variable that only names a formula in other keys."""
            formula = point.axes[key]
            return key in point.own and formula is not None and any(name in point.values for name in formula.names)

        swept = (key for key in point.axes if point.can_sweep(key))
        return [key for key in swept if not is_overridden(key) and not is_abbreviation(key)]

    @cached_property
    def used(self) -> Row:
        """The keys as its trials used them."""
        return row_as_used(self.point, self.claim.statement.measurements)

    @property
    def names(self) -> list[str]:
        """The keys whose values are names, and not numbers."""
        return [key for key in self.keys if key not in self.point.own and not KEYS[key].is_number]

    @property
    def where(self) -> str:
        """The point in words, such as "n=8 p=0.5 field=F2". A seed or noise of 0 goes without saying."""
        values = {key: self.point.typed[key] if key in self.names else self.point[key] for key in self.keys}
        is_rounded = values.get("p") is not None and self.used["p"] not in (None, float(self.point["p"]))
        if is_rounded:  # by the design
            values["p"] = Fraction(self.used["p"])
        told = {key: value for key, value in values.items() if key not in ("seed", "noise") or value != 0}
        return " ".join(f"{key}={value if isinstance(value, str) else show(value)}" for key, value in told.items())

    @property
    def size(self) -> tuple[int, int]:
        return self.point["n"], self.point.get("N") or 0

    @property
    def is_about_failure(self) -> bool:
        """Tell whether it is a probability that is bounded near 1, so that its complement has the digits."""
        bound = self.judged.bound.value
        return self.claim.statement.is_of_probability and bound is not None and bound > 0.5
