"""What is known exactly of a random variable: its mean, its variance and its law. What is not known is None."""

from dataclasses import replace
from fractions import Fraction

from ....simulate.formulas.formula import parse
from ....simulate.formulas.printing import Number
from ....simulate.quantities.rank import FULL_RANK, ROWS_NEEDED
from ....simulate.theory.reals import complement
from ..look import NO_CONSTANTS, Constants
from ..variable import RandomVariable
from .closed_forms import RankExpression, mean_of_quantity
from .laws import Law, law_of_event, law_of_rank


def usual_spelling(variable: RandomVariable) -> RandomVariable:
    """Rewrite an expression that only says whether some N rows have full rank as `full_rank` at that N."""
    of_rank = None if variable.measurement.plain_quantity else _rank_expression(variable, NO_CONSTANTS)
    if of_rank is None or of_rank.as_full_rank is None:
        return variable
    variable.check(NO_CONSTANTS)
    N, is_success = of_rank.as_full_rank
    expression = parse(FULL_RANK.name if is_success else f"not {FULL_RANK.name}")
    measurement = replace(variable.measurement, expression=expression, quantities={FULL_RANK.name: FULL_RANK})
    return RandomVariable(measurement, variable.point.with_implied("N", N))


def exact_mean(variable: RandomVariable, constants: Constants) -> Number | None:
    if variable.quantity and (mean := mean_of_quantity(variable.quantity, variable.point)) is not None:
        return complement(mean) if variable.measurement.is_negated else mean
    if of_rank := _rank_expression(variable, constants):
        return of_rank.mean
    law = law_of_rank(variable.measurement, variable.point, constants)
    return law.mean if law else None


def exact_law(variable: RandomVariable, constants: Constants) -> Law | None:
    if not variable.is_event:
        return law_of_rank(variable.measurement, variable.point, constants)
    probability = exact_mean(variable, constants)
    return law_of_event(probability) if isinstance(probability, Fraction) else None


def exact_variance(variable: RandomVariable, constants: Constants) -> Number | None:
    known = exact_law(variable, constants) or _rank_expression(variable, constants)
    return known.variance if known else None


def _rank_expression(variable: RandomVariable, constants: Constants) -> RankExpression | None:
    measurement = variable.measurement
    if measurement.given or measurement.paired or set(measurement.quantities.values()) - {ROWS_NEEDED, FULL_RANK}:
        return None
    return RankExpression(measurement.expression, variable.point, {**variable.point.variables, **constants})
