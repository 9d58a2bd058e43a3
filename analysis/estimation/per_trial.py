"""A measurement's value in each trial."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...simulate.engine.experiment import Columns
from ...simulate.engine.store import Store
from ...simulate.errors import InputError
from ...simulate.formulas.discrete import Discrete
from ...simulate.formulas.floats import Floats
from ...simulate.formulas.formula import Formula
from ...simulate.formulas.spans import Span
from ...simulate.kernels import Array
from ...simulate.quantities.quantity import Quantity
from ...simulate.theory.reals import WorkingPrecision
from ..config.point import Point
from .language.measurement import Measurement


def operand(quantity: Quantity, point: Point, stored: Columns, store: Store) -> Discrete | Floats:
    """Return a quantity's values in some trials, in the form in which formulas take them."""
    quantity = quantity.as_seen([stored])
    values = np.asarray(quantity.values(point, stored, store), object if quantity.may_outgrow_floats else float)
    if quantity.kind == "float":
        radius = quantity.rounding(point, values, stored)
        if quantity.has_wide_errors:  # a value near an integer need not be that integer
            return Floats(values, radius)
        return Floats.measured(values, radius, quantity.is_coarse(point, radius, stored))
    least, most = quantity.limits(point, store)
    return Discrete.measured(values, Span.between(max(least, quantity.censored_above(point) + 1), most))


def in_each_trial(formula: Formula, variables: Mapping[str, Any], trials: int, has_wide_errors: bool = False) -> Array:
    """Evaluate a formula as floats. A value that is unknown, undefined or too large for a float is NaN."""

    def as_array(result: Any, work: WorkingPrecision) -> Array:
        if isinstance(result, list):
            raise ValueError("a list cannot be measured")
        floats = Floats.of(work, result)
        return np.broadcast_to(floats.resolved if has_wide_errors else floats.known, trials)

    return formula.evaluate(variables, as_array)


def measured_values(measurement: Measurement, variables: Mapping[str, Any], trials: int) -> Array:
    """Return the values in the trials that meet `given`. A trial that may or may not meet it has an unknown value."""
    values = in_each_trial(measurement.expression, variables, trials, measurement.has_wide_errors)
    if measurement.is_probability:
        _require_truth_values(measurement, measurement.expression, values)
    if not measurement.given:
        return values
    condition = in_each_trial(measurement.given, variables, trials)
    _require_truth_values(measurement, measurement.given, condition)
    kept: Array = np.where(np.isnan(condition), np.nan, values)[condition != 0]
    return kept


def _require_truth_values(measurement: Measurement, formula: Formula, values: Array) -> None:
    """Refuse a plug-in that stands for an event and is none. Only its trials can tell that."""
    if not isinstance(formula.node, ast.Name):
        return
    others = values[(values != 0) & (values != 1) & ~np.isnan(values)]
    if len(others):
        raise InputError(
            f"in {measurement.text}: P and given take an event, but {formula.text} was {others[0]:g} in a trial"
        )
