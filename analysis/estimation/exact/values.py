"""What is known exactly of a random variable: its mean, its variance and its law. What is not known is None."""

from fractions import Fraction

from ....simulate.formulas.printing import Number
from ....simulate.theory.reals import complement
from ..look import Constants
from ..variable import RandomVariable
from .closed_forms import mean_of_quantity, rank_expression
from .laws import Law, law_of_event, law_of_rank
from .spelling import as_full_rank


def exact_mean(variable: RandomVariable, constants: Constants) -> Number | None:
    event = as_full_rank(variable) or variable
    if event.quantity and (mean := mean_of_quantity(event.quantity, event.point)) is not None:
        return complement(mean) if event.measurement.is_negated else mean
    if of_rank := rank_expression(variable, constants):
        return of_rank.mean
    law = law_of_rank(variable.measurement, variable.point, constants)
    return law.mean if law else None


def exact_law(variable: RandomVariable, constants: Constants) -> Law | None:
    if not variable.is_event:
        return law_of_rank(variable.measurement, variable.point, constants)
    probability = exact_mean(variable, constants)
    return law_of_event(probability) if isinstance(probability, Fraction) else None


def exact_variance(variable: RandomVariable, constants: Constants) -> Number | None:
    known = exact_law(variable, constants) or rank_expression(variable, constants)
    return known.variance if known else None
