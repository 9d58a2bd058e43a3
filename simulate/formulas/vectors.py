"""Formulas on arrays of plain floats, with no care for rounding. That is enough to fit a law or to draw a line."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import special

from ..kernels import Array
from ..theory.reals import WorkingPrecision
from .arithmetic import Operand
from .formula import Formula

EULER_FACTORS = np.arange(1, 4000)  # enough up to 0.99
ON_ARRAYS: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "//": np.floor_divide, "%": np.mod},
    **{"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal},
    **{"**": np.power, "if": np.where, "max": np.maximum, "min": np.minimum, "abs": np.abs, "sqrt": np.sqrt},
    **{"ceil": np.ceil, "floor": np.floor, "exp": np.exp, "log10": np.log10, "log2": np.log2},
    "comb": special.comb,
    "euler_phi": lambda x: np.prod(1 - np.power.outer(x, EULER_FACTORS), axis=-1),
    "factorial": lambda x: special.gamma(x + 1),
    "harmonic": lambda x: special.digamma(x + 1) + np.euler_gamma,
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "normal_cdf": special.ndtr,
    "round": lambda x: np.floor(x + 0.5),
}
ARGUMENTS = {"if": (3,), "log": (1, 2), "comb": (2,), "max": (2,), "min": (2,)}  # of the functions that take several


@dataclass(frozen=True)
class Vector(Operand):
    rank = 4

    values: Array

    @staticmethod
    def apply(work: WorkingPrecision, operation: str, arguments: Sequence[Any]) -> "Vector":
        if operation[0].isalpha() and len(arguments) not in ARGUMENTS.get(operation, (1,)):
            raise TypeError  # NumPy would write its result into a further argument
        with np.errstate(all="ignore"):
            return Vector(np.asarray(ON_ARRAYS[operation](*map(_floats, arguments)), float))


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
