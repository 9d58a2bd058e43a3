"""The one table of operations on arrays. A formula can call those whose names are in FUNCTIONS, and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from ..floats import EPSILON
from ..operand import COMPARISONS
from ..operations import OPERATIONS
from . import algebra, enclosure
from .enclosure import Enclosure


@dataclass(frozen=True)
class ArrayOperation:
    compute: Callable[..., Enclosure]  # takes its operands, and then its options
    gives: Literal["entries", "reduction", "number", "vector", "matrix", "other"] = "entries"
    needs: str = "shapes that broadcast"  # for the message on a wrong shape
    of_complex: Literal["refuses", "keeps", "ends"] = "refuses"  # "ends" makes real numbers of complex ones
    cost: float = 0  # of its linear algebra, in units of a symmetric matrix's eigenvalues


def _number(value: float, unit: float, is_exact: bool) -> Enclosure:
    values = np.array([value])
    return Enclosure(values, unit=unit, largest=abs(value)) if is_exact else Enclosure(values, relative=EPSILON)


_entries = partial(ArrayOperation, of_complex="keeps")
_reduction = partial(ArrayOperation, gives="reduction", needs="an array that has that axis")
ARRAY, MATRIX, SQUARE = "an array", "a matrix", "a square matrix"

ARRAY_OPERATIONS = {
    "a number": ArrayOperation(_number, "number"),
    "+": _entries(partial(enclosure.add, np.add)),
    "-": _entries(partial(enclosure.add, np.subtract)),
    "*": _entries(enclosure.multiply, needs="shapes that broadcast (the matrix product is @)"),
    "/": _entries(enclosure.divide),
    "-x": _entries(lambda x: replace(x, values=-x.values)),
    "**": ArrayOperation(enclosure.power),
    "(-1)**": ArrayOperation(enclosure.power_of_minus_one),
    **{sign: ArrayOperation(partial(enclosure.compare, OPERATIONS[sign].array)) for sign in COMPARISONS},
    "x and y": ArrayOperation(partial(enclosure.connect, 0)),
    "x or y": ArrayOperation(partial(enclosure.connect, 1)),
    "max(x, y)": ArrayOperation(partial(enclosure.extreme, np.maximum)),
    "min(x, y)": ArrayOperation(partial(enclosure.extreme, np.minimum)),
    "@": ArrayOperation(algebra.product, "other", "as many columns on its left as rows on its right", cost=0.1),
    ".T": ArrayOperation(algebra.transpose, "other", ARRAY, "keeps"),
    "an index": ArrayOperation(algebra.select, "other", "to select some of the entries, counted from 0", "keeps"),
    "abs": ArrayOperation(enclosure.absolute_value, of_complex="ends"),
    "real": ArrayOperation(enclosure.real_part, of_complex="ends"),
    "imag": ArrayOperation(enclosure.imaginary_part, of_complex="ends"),
    "sqrt": ArrayOperation(enclosure.sqrt),
    "exp": ArrayOperation(enclosure.exp),
    "log": ArrayOperation(enclosure.log),
    "sum": _reduction(algebra.total, of_complex="keeps"),
    "mean": _reduction(algebra.mean, of_complex="keeps"),
    "max": _reduction(partial(algebra.extreme, np.max)),
    "min": _reduction(partial(algebra.extreme, np.min)),
    "norm": _reduction(algebra.norm, cost=1),
    "frobenius": _reduction(algebra.frobenius),
    "ones": ArrayOperation(algebra.ones, "other"),
    "eye": ArrayOperation(algebra.diagonal, "matrix", "one size"),  # its operand is a vector of ones
    "diag": ArrayOperation(algebra.diagonal, "other", ARRAY, "keeps"),
    "trace": ArrayOperation(algebra.trace, "number", MATRIX),
    "inv": ArrayOperation(algebra.inverse, "matrix", SQUARE, cost=1),
    "singular_values": ArrayOperation(algebra.singular_values, "vector", MATRIX, cost=2),
    "eigenvalues": ArrayOperation(algebra.eigenvalues, "vector", SQUARE, cost=1),
    "complex eigenvalues": ArrayOperation(algebra.complex_eigenvalues, "vector", SQUARE, cost=10),
}
FUNCTIONS = [name for name in ARRAY_OPERATIONS if name.isidentifier()]


def carry_out(name: str, operands: list[Enclosure], options: tuple[object, ...]) -> Enclosure:
    operation = ARRAY_OPERATIONS[name]
    if operation.gives == "entries":
        operands = [x.widened(max(len(each.shape) for each in operands)) for x in operands]
    elif not all(x.shape for x in operands):
        raise ValueError
    with np.errstate(all="ignore"):
        return operation.compute(*operands, *options)
