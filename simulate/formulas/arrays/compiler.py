"""Turns a formula in arrays into steps. Each step is tried on a stack of no trials, which checks its shapes."""

import ast
import itertools
import math
from collections.abc import Mapping
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from ... import limits
from ...errors import InputError, prefix_errors, unknown
from ...theory.reals import Rounded
from ..evaluation import FUNCTION_NAMES, SYMBOLS, Scope
from ..formula import Formula
from ..printing import show
from .enclosure import FINEST_UNIT, Enclosure
from .parts import ArrayNames, indices_of, is_new_axis
from .program import ArrayProgram, Step
from .table import ARRAY_OPERATIONS, FUNCTIONS, carry_out

Shape = tuple[int, ...]
JOINS = {"sum": "+", "mean": "+", "prod": "*", "max": "max(x, y)", "min": "min(x, y)"}  # of listed terms
MULTIPLIED_POWER = 64  # a whole power up to this is a product, which keeps integers exact


def compile_part(
    formula: Formula, names: ArrayNames, shapes: Mapping[str, Shape], values: Scope, rounding: float = 0.0
) -> ArrayProgram:
    """Compile a formula for arrays of these shapes. Entries within their relative error `rounding` count as equal."""
    compiler = _Compiler(formula, names, shapes, rounding > 0)
    with prefix_errors(f"in {formula.text}"):
        result = compiler.compiled(formula.node, values)
        if result < len(compiler.results) - 1 or not compiler.steps:  # the last step must be the one that gives it
            compiler.steps[Step("real", (result,))] = len(compiler.results)
            compiler.results.append(compiler.results[result])
    labels = {"formula": formula.text, "where": " ".join(f"{name}={show(x)}" for name, x in values.items())}
    found = tuple(each.shape for each in compiler.results)
    return ArrayProgram(tuple(shapes), tuple(compiler.steps), rounding, found, labels, tuple(compiler.notes))


def describe(shape: Shape) -> str:
    return " × ".join(map(str, shape)) if len(shape) > 1 else f"a vector of {shape[0]}" if shape else "a number"


def _is_exact(value: Fraction | int) -> bool:
    """Tell whether a float holds this number without error."""
    return float(value) == value and not isinstance(value, Rounded)


class _Compiler:
    """Its methods return the place of a node's result. `is_complex` says that the result may be a complex number."""

    def __init__(self, formula: Formula, names: ArrayNames, shapes: Mapping[str, Shape], allows_ties: bool) -> None:
        self.formula, self.names, self.arrays, self.allows_ties = formula, names, list(shapes), allows_ties
        self.results = [Enclosure(np.empty((0, *shape))) for shape in shapes.values()]
        self.steps: dict[Step, int] = {}  # so that a repeated part is computed once
        self.notes: dict[str, None] = {}

    def compiled(self, node: ast.expr, scope: Scope, is_complex: bool = False) -> int:
        if not self.names.occur_in(node):
            return self._number(self._fixed(node, scope))
        real, same = partial(self.compiled, scope=scope), partial(self.compiled, scope=scope, is_complex=is_complex)
        match node:
            case ast.Name(id=name):
                return self.arrays.index(name)
            case ast.Attribute(value=array):
                return self._step(".T", same(array))
            case ast.Subscript(value=array):
                return self._step("an index", same(array), options=[self._index(x, scope) for x in indices_of(node)])
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._compare("==", real(operand), self._number(0))
            case ast.UnaryOp(op=sign, operand=operand):
                return self._step("-x", same(operand)) if isinstance(sign, ast.USub) else same(operand)
            case ast.BinOp(left=left, op=ast.MatMult(), right=right):
                return self._step("@", real(left), real(right))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self._power(node, scope, is_complex)
            case ast.BinOp(left=left, op=ast.Add() | ast.Sub() | ast.Mult() | ast.Div()):
                return self._arithmetic(node, scope, same(left), same(node.right))
            case ast.BoolOp(op=connective, values=parts):
                truths = [self._compare("!=", real(part), self._number(0)) for part in parts]
                return reduce(partial(self._step, "x and y" if isinstance(connective, ast.And) else "x or y"), truths)
            case ast.Compare(left=left, ops=signs, comparators=others):
                pairs = zip(signs, itertools.pairwise(map(real, (left, *others))), strict=True)
                links = [self._compare(SYMBOLS[type(sign)], *pair) for sign, pair in pairs]
                return reduce(partial(self._step, "x and y"), links)
            case ast.IfExp(test=condition, body=first, orelse=second):
                return same(first if self._fixed(condition, scope) else second)
            case ast.Call(func=ast.Name(id=name)):
                return self._call(name, node, scope, is_complex)
        raise InputError(f"{self.formula.part(node).text} is no operation on arrays")

    def _step(self, name: str, *operands: int, options: Any = ()) -> int:
        step, given = Step(name, operands, tuple(options)), [self.results[place] for place in operands]
        if step not in self.steps:
            try:
                result = carry_out(name, given, step.options).rearranged(lambda array: array[:0])
            except (ValueError, IndexError):
                result = None
            if result is None or 0 in result.shape or len(result.shape) > 2:
                shapes, needs = " and ".join(describe(x.shape) for x in given), ARRAY_OPERATIONS[name].needs
                raise InputError(f"{name.removeprefix('complex ')} needs {needs}, and got {shapes}")
            limits.require_at_most("the number of entries of an array", math.prod(result.shape), limits.DENSE_ENTRIES)
            limits.require_at_most("the number of operations", len(self.steps) + 1, limits.ARRAY_OPERATIONS)
            self.steps[step] = len(self.results)
            self.results.append(result)
        return self.steps[step]

    def _fixed(self, node: ast.expr, scope: Scope, may_be_list: bool = False) -> Any:
        """Return the value of a part that must be the same in all trials."""
        part = self.formula.part(node)
        if self.names.occur_in(node):
            raise InputError(
                f"an index, a size or the condition of an if cannot depend on an array, as {part.text} does"
            )
        if isinstance(value := part(scope), list) and not may_be_list:
            raise InputError(f"{part.text} is a list, where a number or an array is needed")
        return value

    def _whole(self, node: ast.expr, scope: Scope) -> int:
        if (value := self._fixed(node, scope)) % 1 or abs(value) > limits.DENSE_ENTRIES:
            raise InputError(f"an index or a size is whole and at most {limits.DENSE_ENTRIES:,}, not {show(value)}")
        return int(value)

    def _index(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(node, ast.Slice):
            return tuple(end and self._whole(end, scope) for end in (node.lower, node.upper, node.step))
        return None if is_new_axis(node) else self._whole(node, scope)

    def _number(self, value: Fraction | int) -> int:
        if value and not Fraction(1, 10**300) < abs(Fraction(value)) < 10**300:
            raise InputError(f"{show(value)} is too large or too small for an array")
        is_exact = _is_exact(value)
        unit = 1 / value.denominator if is_exact and value.denominator * FINEST_UNIT <= 1 else 0.0
        return self._step("a number", options=(float(value), unit, is_exact))

    def _compare(self, sign: str, x: int, y: int) -> int:
        return self._step(sign, x, y, options=[self.allows_ties])

    def _note(self, node: ast.expr, advice: str) -> None:
        self.notes[f"{self.formula.part(node).text} is taken entry by entry. {advice}."] = None

    def _arithmetic(self, node: ast.BinOp, scope: Scope, x: int, y: int) -> int:
        sign, left, right = SYMBOLS[type(node.op)], self.results[x].shape, self.results[y].shape
        is_mask = isinstance(node.left, ast.Compare) or isinstance(node.right, ast.Compare)
        if sign == "*" and left and left[-1:] == right[:1] and len(left + right) > 2 and not is_mask:
            self._note(node, "The matrix product is written with @")
        if sign == "/" and not self.names.occur_in(node.right):
            divisor = self._fixed(node.right, scope)
            if _is_exact(divisor) and abs(math.frexp(divisor)[0]) == 0.5:  # a power of 2, which keeps integers exact
                return self._step("*", x, self._number(1 / Fraction(divisor)))
        return self._step(sign, x, y)

    def _power(self, node: ast.BinOp, scope: Scope, is_complex: bool) -> int:
        base, exponent = (None if self.names.occur_in(x) else self._fixed(x, scope) for x in (node.left, node.right))
        if base == -1:
            return self._step("(-1)**", self.compiled(node.right, scope))
        is_whole = exponent is not None and exponent % 1 == 0 and not isinstance(exponent, Rounded)
        factors = abs(int(exponent)) if exponent and is_whole else 0
        is_product = 0 < factors <= MULTIPLIED_POWER
        x = self.compiled(node.left, scope, is_complex and is_product)
        if exponent is not None and len(shape := self.results[x].shape) == 2 and shape[0] == shape[1]:
            self._note(node, "The power of a matrix is written with @, and its inverse with inv")
        if not is_product:
            return self._step("**", x, self.compiled(node.right, scope))
        power = x
        for bit in f"{factors:b}"[1:]:  # by repeated squaring
            power = self._step("*", power, power)
            power = self._step("*", power, x) if bit == "1" else power
        return power if exponent == factors else self._step("/", self._number(1), power)

    def _call(self, name: str, node: ast.Call, scope: Scope, is_complex: bool) -> int:
        if name in JOINS and node.args and not node.keywords and (terms := self._terms(name, node, scope)):
            keeps_complex = is_complex and ARRAY_OPERATIONS[JOINS[name]].of_complex == "keeps"
            joined = reduce(partial(self._step, JOINS[name]), [self.compiled(*each, keeps_complex) for each in terms])
            return self._step("/", joined, self._number(len(terms))) if name == "mean" else joined
        if name not in FUNCTIONS:
            is_known = name in FUNCTION_NAMES
            raise InputError(f"{name} does not take arrays") if is_known else unknown("function", name, FUNCTIONS)
        operation = ARRAY_OPERATIONS[name]
        keywords = ["axis"] if operation.gives == "reduction" else []
        if len(node.args) != 1 or [each.arg for each in node.keywords] not in ([], keywords):
            advice = ". To change a key, give it to P or E, or to the outermost function" if node.keywords else ""
            raise InputError(f"{name} takes one argument{', and perhaps axis=' if keywords else ''}{advice}")
        if name in ("ones", "eye"):
            sizes = [self._whole(each.node, scope) for each in self.formula.part(node.args[0]).items]
            if not 1 <= len(sizes) <= (2 if name == "ones" else 1) or min(sizes) < 1:
                raise InputError(f"{self.formula.part(node).text} is no vector or matrix that has entries")
            ones = self._step("ones", options=sizes)
            return self._step(name, ones) if name == "eye" else ones
        takes_complex = operation.of_complex == "ends" or (is_complex and operation.of_complex == "keeps")
        x = self.compiled(node.args[0], scope, takes_complex)
        axes = [self._whole(keyword.value, scope) for keyword in node.keywords]
        return self._step("complex eigenvalues" if is_complex and name == "eigenvalues" else name, x, options=axes)

    def _terms(self, name: str, node: ast.Call, scope: Scope) -> list[tuple[ast.expr, Scope]]:
        """List the terms of `sum(x for …)`, `max([x, y])` or `max(x, y)`, each with its scope. An array has none."""
        match node.args:
            case [ast.GeneratorExp(elt=term, generators=loops) | ast.ListComp(elt=term, generators=loops) as listed]:
                targets = [loop.target for loop in loops]
                cases = self._fixed(ast.copy_location(ast.ListComp(ast.List(targets), loops), listed), scope, True)
                limits.require_at_most("the number of terms", len(cases), limits.ARRAY_OPERATIONS)
                if not cases:
                    raise InputError(f"{self.formula.part(node).text} has no terms")
                return [(term, {**scope, **dict(zip(map(ast.unparse, targets), x, strict=True))}) for x in cases]
            case [ast.List(elts=terms) | ast.Tuple(elts=terms)]:
                return [(term, scope) for term in terms]
            case [first, second, *_] if name in ("max", "min"):
                if self.names.dimensions(first) and isinstance(second, ast.Constant) and second.value in (0, 1):
                    self._note(node, "An axis is written axis=")
                return [(term, scope) for term in node.args]
        return []
