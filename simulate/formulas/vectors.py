"""Formulas on arrays of plain floats, with no care for rounding. That is enough to fit a law or to draw a line."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ..kernels import Array
from ..theory.reals import WorkingPrecision
from .formula import Formula
from .operand import Operand, Operation


@dataclass(frozen=True)
class Vector(Operand):
    rank = 4

    values: Array

    @staticmethod
    def apply(work: WorkingPrecision, operation: Operation, arguments: Sequence[Any]) -> "Vector":
        with np.errstate(all="ignore"):
            return Vector(np.asarray(operation.array(*map(_floats, arguments)), float))


def _floats(x: Any) -> Array:
    return x.values if isinstance(x, Vector) else np.asarray(float(x))


def in_floats(formula: Formula, values: Mapping[str, Array | int | Fraction]) -> Array:
    """Evaluate on arrays, which broadcast. What is undefined is NaN. Only an exact number can bound a sum."""
    scope = {name: Vector(value) if isinstance(value, np.ndarray) else value for name, value in values.items()}
    shape = np.broadcast_shapes(*(value.shape for value in values.values() if isinstance(value, np.ndarray)))
    return np.broadcast_to(formula.evaluate(scope, lambda result, work: _floats(result)), shape)


def exact_if_constant(values: Array) -> Array | Fraction:
    is_constant = np.isfinite(values[0]) and (values == values[0]).all()
    return Fraction(float(values[0])) if is_constant else values
