"""Makes a quantity of each part of a measurement's formula that reads arrays, as norm(A) does."""

import ast
import math
from collections.abc import Collection, Mapping

from ....simulate.errors import InputError
from ....simulate.formulas.arrays.parts import ArrayNames
from ....simulate.formulas.formula import Formula, called
from ....simulate.quantities.formula import ArrayPart
from ....simulate.quantities.registry import SOURCES
from ...config.keys import Keys
from .overrides import Overrides


def known_arrays(keys: Keys, known: Collection[str]) -> Mapping[str, int]:
    """Map each array that no variable or plug-in hides to its number of dimensions."""
    arrays = {name: count for source in SOURCES for name, count in source.dimensions.items()}
    return {name: count for name, count in arrays.items() if name not in keys.variables and name not in known}


def is_quantity_call(node: ast.AST, arrays: ArrayNames, known: Collection[str]) -> bool:
    """Tell whether it is NAME(…) for a quantity. The mean of an array is not the quantity `mean`."""
    is_mean_of_array = called(node) == "mean" and any(map(arrays.occur_in, getattr(node, "args", ())))
    return called(node) in known and not is_mean_of_array


def read_part(
    part: Formula, arrays: ArrayNames, keys: Keys, known: Collection[str], is_alone: bool
) -> tuple[ArrayPart, Overrides]:
    """Return the quantity, and the keys that its outermost call overrides, as in norm(A, N=2*n)."""
    overrides, node = Overrides(), part.node
    if isinstance(node, ast.Call):
        overrides = Overrides.read(part, [each for each in node.keywords if each.arg != "axis"], keys)
        axis = [each for each in node.keywords if each.arg == "axis"]
        part = part.part(ast.copy_location(ast.Call(node.func, node.args, axis), node))

    inside = list(ast.walk(part.node))
    quantities = [name for name in part.names if name in known]
    quantities += [str(called(each)) for each in inside if is_quantity_call(each, arrays, known)]
    if quantities:
        raise InputError(f"in {part.text}: the quantity {quantities[0]} cannot meet an array, so move it outside")
    read = {each.id for each in inside if isinstance(each, ast.Name) and each in arrays.places}
    source = next((each for each in SOURCES if read <= each.dimensions.keys()), None)
    if source is None:
        raise InputError(f"in {part.text}: {' and '.join(sorted(read))} cannot meet in one array")
    is_pooled = is_alone and arrays.dimensions(node) > 0
    least, most = _range_of(node)
    quantity = ArrayPart(
        part.text, "float", part.text, least, most, formula=part, arrays=arrays, source=source, is_pooled=is_pooled
    )
    return quantity, overrides


def _range_of(node: ast.AST) -> tuple[float, float]:
    """Recognise norms, counts and shares, so that their intervals end where their values do."""
    match node:
        case ast.Call(func=ast.Name(id="mean" | "max" | "min"), args=[array]) | ast.Subscript(value=array):
            return _range_of(array)
        case ast.Call(func=ast.Name(id="sum"), args=[array]):
            return _range_of(array)[0], math.inf
        case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
            return 0, 1
    return 0 if called(node) in ("abs", "norm", "frobenius", "singular_values") else -math.inf, math.inf
