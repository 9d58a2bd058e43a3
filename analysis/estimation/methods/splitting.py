"""Estimates the probability of any rare event that compares a quantity with a level, by climbs of splitting.

`simulate/splitting/ladder.py` explains a climb. Its weight is unbiased and not negative, so Markov's inequality proves
the lower end of the interval. The upper end is only approximate. A kind of matrix that no climb meets leaves the
estimate too low, so every sign of trouble withholds the number or marks it.
"""

import ast
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from ....simulate.engine.experiment import Columns, Experiment
from ....simulate.engine.store import Store
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import parse
from ....simulate.kernels import Array
from ....simulate.quantities.registry import QUANTITIES
from ....simulate.splitting.events import MatrixFunction
from ....simulate.splitting.experiment import FLOOR, Climbs
from ....simulate.splitting.ladder import KEPT, MATRICES, STEPS
from ....simulate.splitting.terms import Term
from ....simulate.theory.reals import complement
from ..exact.spelling import as_full_rank
from ..intervals import UNIT_RANGE, Estimate, binomial_interval
from ..look import Look
from ..variable import RandomVariable
from .method import Method, Purpose
from .weights import Weights

EVIDENCE = "splitting (approximate)"
CAVEAT = "An estimate by splitting can be too low, where another kind of matrix than those it climbed causes the event."
PLAIN_TRIALS, MIN_EXPECTED_EVENTS = 10**6, 20  # a bound is too small if as many trials, or more, expect fewer events
MOST_SECONDS = 1000  # about what the climbs for one verdict may cost
BELOW_BOUND = 1e-6  # for a verdict, no ladder goes on past this share of the bound
MAX_WEIGHT_SHARE = 1 / 3  # one climb with a larger share of the total weight makes an estimate unreliable
MAX_MISSED_SHARE = 0.1  # of the total weight, that one more matrix may have at the top of a branch that counted none
MAX_DEAD_SHARE = 0.1  # of the climbs
LEAST_GIVEN = 0.02  # the probability of a condition
BETS = 0.5 ** np.arange(6)[:, None]  # the λ of `_proved_lower_end`
SURE = 0.99  # the confidence of both ends, where planted entries contradict the climbs
NEGLIGIBLE = 0.01  # the share of the estimate that may lie above a ladder that ended early


@dataclass(frozen=True)
class Splitting(Method):
    name = "splitting"
    least_trials = 12
    most_trials = 192
    usual_error = 0.2

    is_complement: bool = False  # whether the rare event is that the variable's event does not occur
    floor: float = FLOOR  # if it is higher than that, an upper limit below it is answer enough

    def is_called_for(self, purpose: Purpose) -> bool:
        if not purpose.may_split or not _tiny_bounds(purpose):
            return False
        suited = self.suited_to(purpose)
        return suited.affordable_trials >= self.least_trials and suited.serves

    @property
    def affordable_trials(self) -> int:
        return min(self.most_trials, int(MOST_SECONDS / self.seconds))

    @property
    def serves(self) -> bool:
        try:
            return self.variable.is_event and bool(self.experiments)
        except InputError:
            return False

    def suited_to(self, purpose: Purpose) -> Self:
        bound = _tiny_bounds(purpose)[0]
        floor = max(FLOOR, BELOW_BOUND * float(_rare_side(bound)))
        return replace(self, is_complement=2 * bound > 1, floor=floor)

    @property
    def _with_a_score(self) -> RandomVariable:
        """Return its variable, with any spelling of full rank as a comparison of the corank."""
        if not (of_rank := as_full_rank(self.variable)):
            return self.variable
        if of_rank.measurement.is_negated != self.is_complement:
            raise InputError("the failure of full rank has no score to climb")
        expression = parse("corank > 0" if self.is_complement else "corank <= 0")
        spelt = replace(of_rank.measurement, expression=expression, quantities={"corank": QUANTITIES["corank"]})
        return replace(of_rank, measurement=spelt)

    @cached_property
    def experiment(self) -> Climbs:
        """Return the climbs, or refuse the event with the reason."""
        with prefix_errors(f"splitting cannot estimate {self.variable.measurement.text}"):
            variable = self._with_a_score
            measurement = variable.measurement
            terms = {name: Term.at(quantity, cell) for name, quantity, cell in variable.terms}
            (design, N, seed), *others = dict.fromkeys((x.design, x["N"], x["seed"]) for _, _, x in variable.terms)
            if others:
                raise InputError("its quantities are not all of one matrix")
            if not design.moves:
                raise InputError(f"{design.name} has no move, which needs independent rows or entries")
            whole = MatrixFunction(measurement.expression, terms, variable.point.variables)
            node = measurement.expression.node
            event = whole.part(ast.UnaryOp(ast.Not(), node) if self.is_complement else node)
            given = whole.part(measurement.given.node) if measurement.given else None
            climbs = Climbs(design, N, seed, event, given, self.floor)
            if not climbs.covers:
                raise InputError("the event, and each part of an or, must compare a quantity with a level")
        return climbs

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return (self.experiment,)

    @property
    def seconds(self) -> float:
        return self.variable.seconds * MATRICES * STEPS * math.log(self.floor, KEPT)

    @property
    def notes(self) -> list[str]:
        return [CAVEAT]

    def columns(self, store: Store, trials: int) -> Columns:
        return store.read(self.experiment, trials)

    def relative_error(self, look: Look) -> float:
        stored = self.columns(look.store, look.trials)
        given = float(stored["given"].mean())
        of_condition = math.sqrt((1 - given) / (given * MATRICES * look.trials)) if given else math.inf
        return math.hypot(_weights(stored["log_weight"]).relative_error, of_condition)

    def estimate(self, look: Look) -> Estimate:
        stored = self.columns(look.store, look.trials)
        weights = _weights(stored["log_weight"])
        with_beyond = _weights(np.logaddexp(stored["log_weight"], stored["log_beyond"]))
        if cause := self._why_hopeless(stored, weights, with_beyond):
            return Estimate(None, *UNIT_RANGE, UNIT_RANGE, EVIDENCE, look.trials, cause, None, look.trials, False)

        draws, given = MATRICES * look.trials, stored["given"].mean()
        least, most = binomial_interval(round(given * draws), draws, look.confidence) if given < 1 else (1, 1)
        low = _proved_lower_end(stored["log_weight"], (1 - look.confidence) / 2) / most
        high = 10 ** with_beyond.log10_interval(look.confidence)[1] / least
        value, lower, upper = (Fraction(min(1, each)) for each in (10**weights.log10_mean / given, low, high))
        estimate = Estimate(value, lower, upper, UNIT_RANGE, EVIDENCE, look.trials)
        estimate = estimate.complement() if self.is_complement else estimate
        if not (doubt := self._why_doubtful(stored, with_beyond)):
            return estimate
        estimate = replace(estimate, doubt=f"splitting is not reliable: {doubt}", is_reliable=False)
        return estimate.undecided(estimate.doubt) if look.is_for_verdict else estimate

    def _why_doubtful(self, stored: Columns, weights: Weights) -> str:
        """Name what more climbs may mend, if there is such a thing."""
        log10_total = weights.log10_mean + math.log10(weights.moments.count)
        log10_missed = _weights(stored["log_missed"]).log10_mean
        if log10_total == -math.inf or log10_missed > log10_total + math.log10(MAX_MISSED_SHARE):
            return "too few matrices at the top of a ladder meet all parts of the event"
        if weights.moments.count < self.least_trials or weights.largest_share > MAX_WEIGHT_SHARE:
            return "one climb has too much of the weight"
        return ""

    def _why_hopeless(self, stored: Columns, weights: Weights, with_beyond: Weights) -> str:
        """Name what more climbs would not mend, if there is such a thing."""
        is_open = with_beyond.log10_mean > weights.log10_mean + math.log10(1 + NEGLIGIBLE)
        by_huge_entry = _proved_lower_end(stored["log_huge"], 1 - SURE) if "log_huge" in stored else 0
        is_too_low = by_huge_entry > 10 ** with_beyond.log10_interval(SURE)[1]
        has_died = stored["died"].mean() > MAX_DEAD_SHARE
        causes = {
            "the condition is rare, so put it into the event with and": stored["given"].mean() < LEAST_GIVEN,
            "some matrices leave the event unknown": stored["unknown"].any(),
            "the pilot stalls, since the score is flat or cannot reach the level": stored["stalled"].any()
            and (is_open or has_died),
            "climbs die, since the moves do not explore the event": has_died,
            "one huge entry causes the event more often than the climbs find": is_too_low,
            f"the ladder ends at a probability of {FLOOR}, short of the level": is_open and self.floor <= FLOOR,
        }
        return next((f"splitting gives no estimate: {cause}" for cause, applies in causes.items() if applies), "")

    def influences(self, store: Store, trials: int) -> Array:
        stored = self.columns(store, trials)
        weights, given = np.exp(stored["log_weight"]), stored["given"]
        influences: Array = (weights - given * weights.mean() / given.mean()) / given.sum()
        return -influences if self.is_complement else influences


def _tiny_bounds(purpose: Purpose) -> list[Fraction]:
    """List the bounds that are too near to 0 or 1 for plain trials, the nearest first."""
    trials, bounds = max(PLAIN_TRIALS, purpose.trials), filter(None, purpose.bounds or ())
    tiny = (bound for bound in bounds if 0 < _rare_side(bound) * trials < MIN_EXPECTED_EVENTS)
    return sorted(tiny, key=_rare_side)


def _rare_side(bound: Fraction) -> Fraction:
    return min(bound, Fraction(complement(bound)))


def _proved_lower_end(log_weights: Array, alpha: float) -> float:
    """Return a number that exceeds the true mean μ of independent weights W ≥ 0 with probability at most α.

    For each λ from 0 to 1, the product of the 1 − λ + λ·W/μ has the mean 1, and so has its average over several λ. By
    Markov's inequality that is above 1/α with probability at most α. It falls as μ rises, so bisection finds the end.
    """
    if (log_unit := log_weights.max()) == -math.inf:
        return 0.0
    weights = np.exp(log_weights - log_unit)
    low, high = -100.0, 0.0  # logarithms of μ, in that unit
    while high - low > 1e-6:
        middle = (low + high) / 2
        with np.errstate(divide="ignore"):
            log_products = np.log(1 - BETS + BETS * weights / math.exp(middle)).sum(axis=1)
        is_too_low = np.logaddexp.reduce(log_products) > math.log(len(BETS) / alpha)
        low, high = (middle, high) if is_too_low else (low, middle)
    return math.exp(low + log_unit)


def _weights(logs: Array) -> Weights:
    return Weights.of([logs], are_indicators=False)
