"""The sides of a statement at one point: a formula stays one, and a measurement gets the method that suits it."""

from collections.abc import Callable
from fractions import Fraction

from ...simulate.errors import InputError
from ...simulate.formulas.formula import Formula
from ...simulate.theory.reals import complement
from ..config.point import Point
from .combined import statistic_at
from .estimator import Estimator
from .language.statement import Statement
from .methods.planted import MIN_EXPECTED_EVENTS, RareEstimator, for_its_size
from .statistic import NO_CONSTANTS, Constants, Statistic

Side = Statistic | Formula


def sides_at(
    statement: Statement, point: Point, constants: Constants, most_trials: Callable[[list[Side]], int]
) -> list[Side]:
    """It raises the mistakes of every formula, so that none is found only after trials have run."""

    def with_method(method: Callable[[Estimator], Estimator]) -> list[Side]:
        return [side if isinstance(side, Formula) else statistic_at(side, point, method) for side in statement.sides]

    plain = with_method(lambda estimator: estimator)
    bounds = [bound_at(side, point, constants) for side in plain if isinstance(side, Formula)]
    for statistic in statistics_of(plain):
        statistic.check(constants)
    if not any(RareEstimator.serves(part) for statistic in statistics_of(plain) for part in statistic.parts):
        return plain
    trials, known_bounds = most_trials(plain), [] if constants else bounds
    return with_method(lambda estimator: _best_method(statement, known_bounds, trials, estimator))


def _best_method(statement: Statement, bounds: list[Fraction], trials: int, estimator: Estimator) -> Estimator:
    """Importance sampling, where plain trials may not see as rare a failure as the statement is about."""
    if not RareEstimator.serves(estimator) or estimator.exact(NO_CONSTANTS) is not None:
        return estimator
    if statement.measured.plain is None:
        return for_its_size(estimator, trials)
    if bounds:
        failures = bounds if estimator.measurement.is_negated else [complement(bound) for bound in bounds]
        may_be_rare = any(0 < failure * trials < MIN_EXPECTED_EVENTS for failure in failures)
    else:  # against an unknown constant or a second probability. It takes plain trials itself if they serve
        may_be_rare = not statement.is_equality
    return RareEstimator(estimator.measurement, estimator.point) if may_be_rare else estimator


def statistics_of(sides: list[Side]) -> list[Statistic]:
    return [side for side in sides if isinstance(side, Statistic)]


def bound_at(formula: Formula, point: Point, constants: Constants) -> Fraction:
    value = formula({**point.variables, **constants})
    if not isinstance(value, Fraction):
        raise InputError(f"{formula.text} must be a number")
    return value
