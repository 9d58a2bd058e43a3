"""Finds the parts of a formula that need arrays, before any shape is known.

A part ends where an array becomes a number. So in `norm(A)/sqrt(N) >= t` it is `norm(A)`, and its stored trials serve
every t. It reaches further only to make a complex number real, or to take in a sum whose index it reads.
"""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..evaluation import FUNCTION_NAMES, free_name_nodes, free_names, is_array_syntax
from ..formula import Formula, called
from .table import ARRAY_OPERATIONS, FUNCTIONS

LISTED = ast.List, ast.Tuple, ast.ListComp, ast.GeneratorExp
ONLY_OF_ARRAYS = set(FUNCTIONS) - {*FUNCTION_NAMES, "mean"}  # mean is a quantity too


@dataclass(frozen=True, eq=False)
class ArrayNames:
    """The places at which a formula names an array. An index of a sum may hide the same name elsewhere in it."""

    places: dict[ast.AST, int]  # each with the array's number of dimensions

    @staticmethod
    def within(formula: Formula, arrays: Mapping[str, int]) -> "ArrayNames":
        return ArrayNames({node: arrays[node.id] for node in free_name_nodes(formula.node) if node.id in arrays})

    def occur_in(self, node: ast.AST) -> bool:
        return any(each in self.places or _needs_an_array(each) for each in ast.walk(node))

    def dimensions(self, node: ast.AST) -> int:
        """Return 0 for a number, 1 for a vector and 2 for a matrix. A list counts as its entries do."""
        inner = [self.dimensions(each) for each in _operands(node)]
        widest = max(inner, default=self.places.get(node, 0))
        match node:
            case ast.BinOp(op=ast.MatMult()):
                return max(0, sum(inner) - 2)
            case ast.Subscript():
                added = sum(1 if is_new_axis(x) else 0 if isinstance(x, ast.Slice) else -1 for x in indices_of(node))
                return max(0, widest + added)
            case ast.Call(func=ast.Name(id="diag"), args=[_]):
                return 1 if widest == 2 else 2
            case ast.Call(func=ast.Name(id="ones"), args=[shape]):
                return len(shape.elts) if isinstance(shape, ast.Tuple | ast.List) else 1
            case ast.Call(func=ast.Name(id=name), args=[argument]) if name in FUNCTIONS:
                has_axis = any(keyword.arg == "axis" for keyword in node.keywords)
                reduced = widest if isinstance(argument, LISTED) else max(0, widest - 1) if has_axis else 0
                by_kind = {"reduction": reduced, "number": 0, "vector": 1, "matrix": 2}
                return by_kind.get(ARRAY_OPERATIONS[name].gives, widest)
        return widest

    def is_part(self, node: ast.AST) -> bool:
        """Tell whether the node must be computed with the arrays. The parts are the outermost such nodes."""
        if node in self.places or _needs_an_array(node) or any(map(self.dimensions, _operands(node))):
            return True
        match node:
            case ast.Call(func=ast.Name(id="abs"), args=[argument]):
                return _may_be_complex(argument)
            case ast.Call(args=[ast.GeneratorExp() | ast.ListComp() as terms]):
                indices = {ast.unparse(loop.target) for loop in terms.generators}
                inner = (each for each in ast.walk(terms.elt) if self.is_part(each))
                return any(indices.intersection(free_names(each)) for each in inner)
        return False


def _operands(node: ast.AST) -> Iterator[ast.expr]:
    if isinstance(node, ast.Subscript):
        yield node.value
    else:
        yield from (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))


def _needs_an_array(node: ast.AST) -> bool:
    """A call with keywords alone is that of a plug-in, which may have the name of a function."""
    return is_array_syntax(node) or (called(node) in ONLY_OF_ARRAYS and bool(getattr(node, "args", ())))


def _may_be_complex(node: ast.AST) -> bool:
    if (name := called(node)) in FUNCTIONS and ARRAY_OPERATIONS[name].of_complex != "keeps":
        return name == "eigenvalues" and _needs_an_array(node)
    return any(map(_may_be_complex, _operands(node)))


def indices_of(node: ast.Subscript) -> list[ast.expr]:
    return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]


def is_new_axis(index: ast.expr) -> bool:
    return isinstance(index, ast.Constant) and index.value is None
