"""The inquiry into a claim at one point: which evidence to gather, how many trials, and what they show."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property

from ....simulate.engine.runner import TrialRequest, checkpoints_between
from ....simulate.engine.store import Store
from ....simulate.errors import InputError
from ....simulate.optimize.trials import Optimize
from ...config.grid import Cell, Point
from ...estimation.estimator import Estimate, Estimator, Number, RareEstimator
from ...estimation.search import least
from ...estimation.verdicts import PointVerdict
from ...formulas.formula import Formula
from ..optimize import extra_requests
from .ledger import Claim

SECONDS = 30  # about what a point that never settles may cost, unless `trials` says otherwise
MOST_TRIALS, LEAST_TRIALS = 10**6, 100
SMALL, *LARGER = (Fraction(2) ** power for power in (-16, 0, 4, 8))  # constants that show which way a claim goes
VISIBLE = 200  # plain trials settle a bound only if it allows about this many events among them


@dataclass(frozen=True)
class PointCheck:
    claim: Claim
    point: Point
    sides: list[Estimator | Formula]
    alpha: float  # the chance of a wrong interval that each of its measurements may spend, over all checkpoints

    @staticmethod
    def at(claim: Claim, point: Point, alpha: float) -> "PointCheck":
        sides = [side if isinstance(side, Formula) else Estimator.at(side, point) for side in claim.statement.sides]
        plain = PointCheck(claim, point, sides, alpha)
        sample = {claim.smallest: Fraction(2)} if claim.smallest else {}
        bounds = [plain._bound(side, sample) for side in sides if isinstance(side, Formula)]
        for probe in plain.probes:
            probe.is_event(sample)

        def best(side: Estimator | Formula) -> Estimator | Formula:
            if (
                isinstance(side, Formula)
                or side.rank_event is None
                or side.exact is not None
                or not side.design.has_law
            ):
                return side
            failures = [1 - bound if side.rank_event else bound for bound in bounds] if not claim.smallest else []
            too_small = any(0 < failure * plain.most_trials < VISIBLE for failure in failures)
            # Against an unknown constant or a second chance, the estimator chooses plain trials itself if they serve.
            unknown_size = not failures and "==" not in claim.statement.signs
            return RareEstimator(side.measurement, side.cell, side.design) if too_small or unknown_size else side

        return replace(plain, sides=list(map(best, sides)))

    @property
    def probes(self) -> list[Estimator]:
        return [side for side in self.sides if isinstance(side, Estimator)]

    @cached_property
    def _affordable(self) -> int:
        trials = 10 ** math.floor(math.log10(SECONDS / sum(probe.seconds for probe in self.probes)))
        return int(min(MOST_TRIALS, max(LEAST_TRIALS, trials)))

    @property
    def most_trials(self) -> int:
        return int(self.point.cell["trials"] or self._affordable)

    @cached_property
    def request(self) -> TrialRequest:
        experiments = tuple(experiment for probe in self.probes for experiment in probe.experiments)
        few = max(LEAST_TRIALS, self._affordable // 100)
        if all(probe.exact is not None for probe in self.probes):  # trials only check the formula
            return TrialRequest(experiments, (min(few, self.most_trials),))
        if self.claim.smallest:
            return TrialRequest(experiments, (self.point.cell["trials"] or max(few, self._affordable // 20),))
        # A mean with no known range must have had the chance to meet its rare values before it decides.
        first = max(few, self._affordable // 10) if any(probe.is_unbounded for probe in self.probes) else few // 4
        checkpoints = checkpoints_between(max(32, first), self.most_trials, factor=4)
        return TrialRequest(
            experiments, checkpoints, lambda store, trials: self.finding(store, trials).verdict != "undecided"
        )

    @property
    def requests(self) -> list[TrialRequest]:
        optimizing = [experiment for experiment in self.request.experiments if isinstance(experiment, Optimize)]
        return [*(replace(extra, everywhere=True) for own in optimizing for extra in extra_requests(own)), self.request]

    def finding(self, store: Store, trials: int, constant: Fraction | None = None) -> PointVerdict:
        constants = {self.claim.smallest: constant} if self.claim.smallest else {}
        confidence = 1 - self.alpha / len(self.request.checkpoints)
        sides = [
            Estimate.known(self._bound(side, constants))
            if isinstance(side, Formula)
            else side.estimate(store, trials, confidence, constants)
            for side in self.sides
        ]
        return PointVerdict(self.claim.statement, sides, self.point.cell.get("within") or Fraction(0))

    def least_constant(self, store: Store, trials: int) -> tuple[Number, Number, Number]:
        """The least constants at which the estimate meets the claim, it is not refuted, and it holds."""

        @cache
        def finding(constant: Fraction) -> PointVerdict | None:
            try:
                return self.finding(store, trials, constant)
            except InputError:  # the claim is undefined for this constant
                return None

        def verdict(constant: Fraction) -> str:
            return getattr(finding(constant), "verdict", "refuted")

        if verdict(SMALL) in ("holds", "vacuous") and any(finding(C) and verdict(C) == "refuted" for C in LARGER):
            name = self.claim.smallest
            raise InputError(f"smallest needs a claim that gets weaker as {name} grows: write 1/{name} for {name}")
        return (
            least(lambda constant: getattr(finding(constant), "seems_true", False)),
            least(lambda constant: verdict(constant) != "refuted"),
            least(lambda constant: verdict(constant) in ("holds", "vacuous")),
        )

    def _bound(self, formula: Formula, constants: Cell) -> Fraction:
        design = self.point.design
        value = formula(self.point.cell | {"p": design.density} | constants)
        if not isinstance(value, Fraction):
            raise InputError(f"{formula.text} must be a number")
        return value
