"""The sides of a statement at one point: a formula stays one, and a measurement becomes a statistic."""

from collections.abc import Callable
from fractions import Fraction

from ...simulate.errors import InputError
from ...simulate.formulas.formula import Formula
from ..config.point import Point
from .combined import statistic_at
from .language.statement import Statement
from .look import Constants
from .methods.method import Purpose
from .statistic import Statistic

Side = Statistic | Formula


def sides_at(
    statement: Statement,
    point: Point,
    constants: Constants,
    most_trials: Callable[[list[Statistic]], int],
    may_split: bool = True,
) -> list[Side]:
    """Make the sides, each with its method. A mistake in any formula is raised here, before trials have run."""
    sides = [side if isinstance(side, Formula) else statistic_at(side, point) for side in statement.sides]
    bounds: list[Fraction | None] = [bound_at(side, point, constants) for side in sides if isinstance(side, Formula)]
    for statistic in statistics_of(sides):
        statistic.check(constants)
    if constants or not bounds:  # an unknown constant or a second measurement may set a bound of any size
        bounds = [] if statement.is_equality else [None]
    purpose = Purpose(
        most_trials(statistics_of(sides)),
        bounds if statement.measured.plain else None,
        is_for_verdict=True,
        may_split=may_split,
    )
    return [side if isinstance(side, Formula) else side.with_methods_for(purpose) for side in sides]


def statistics_of(sides: list[Side]) -> list[Statistic]:
    return [side for side in sides if isinstance(side, Statistic)]


def bound_at(formula: Formula, point: Point, constants: Constants) -> Fraction:
    value = formula({**point.variables, **constants})
    if not isinstance(value, Fraction):
        raise InputError(f"{formula.text} must be a number")
    return value
