"""Formulas in Python's notation, evaluated by simpleeval with arithmetic alone allowed.

Names stand for fractions, or for arrays with one entry a trial. Whatever touches an array is computed in floats.
"""

import ast
import operator
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
import simpleeval

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from . import arithmetic
from .printing import show

SPELLINGS = str.maketrans({"^": "**", "−": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "\n": " ", "\r": " "})
ALLOWED = (
    *(ast.Constant, ast.Name, ast.Call, ast.keyword, ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.boolop),
    *(ast.List, ast.Tuple, ast.GeneratorExp, ast.ListComp, ast.comprehension, ast.expr_context),
)
SYNTAX_HINT = "Write 2*n for 2n and == for =, and no Python keyword, such as lambda, as a name"
DEPTH = 100
TIE = 1e-10  # floats that differ by this share, or by this much from 0, count as equal


def _either(exact: Callable[..., Any], on_arrays: Callable[..., Any] | None) -> Callable[..., Any]:
    def apply(*arguments: Any) -> Any:
        if any(isinstance(argument, np.ndarray) for argument in arguments):
            if on_arrays is None:
                raise ArithmeticError("a function in it does not take what a trial shows")
            with np.errstate(all="ignore", invalid="raise"):
                return on_arrays(*(np.asarray(argument, float) for argument in arguments))
        value = exact(*(Fraction(argument) if isinstance(argument, bool) else argument for argument in arguments))
        return arithmetic.bounded(Fraction(value)) if type(value) in (int, Fraction) else value

    return apply


def _numeric(function: Any) -> Callable[..., Any]:
    """An operator that refuses lists, which Python would join or repeat."""
    return _either(lambda *arguments: function(*map(Fraction, arguments)), function)


def _comparison(sign: Any) -> Callable[..., Any]:
    """What a trial shows is rounded, and rounding must not decide an event that is an equality."""

    def on_arrays(x: Any, y: Any) -> Any:
        nearly_zero = ((x == 0) | (y == 0)) & (np.maximum(np.abs(x), np.abs(y)) <= TIE)
        return np.where(nearly_zero | np.isclose(x, y, rtol=TIE, atol=0), sign(0, 0), sign(x, y))

    return _either(lambda x, y: sign(Fraction(x), Fraction(y)), on_arrays)


OPERATORS = {
    ast.Add: _numeric(operator.add),
    ast.Sub: _numeric(operator.sub),
    ast.Mult: _numeric(operator.mul),
    ast.Div: _numeric(operator.truediv),
    ast.Mod: _numeric(operator.mod),
    ast.USub: _numeric(operator.neg),
    ast.UAdd: _numeric(operator.pos),
    ast.Lt: _comparison(operator.lt),
    ast.LtE: _comparison(operator.le),
    ast.Gt: _comparison(operator.gt),
    ast.GtE: _comparison(operator.ge),
    ast.Eq: _comparison(operator.eq),
    ast.NotEq: _comparison(operator.ne),
    ast.FloorDiv: _either(lambda x, y: arithmetic.FUNCTIONS["floor"](x / y), operator.floordiv),
    ast.Pow: _either(arithmetic.power, operator.pow),
    ast.Not: _either(operator.not_, np.logical_not),
    ast.And: _either(lambda x, y: bool(x and y), np.logical_and),
    ast.Or: _either(lambda x, y: bool(x or y), np.logical_or),
}
ON_ARRAYS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("abs", "ceil", "exp", "floor", "log2", "log10", "sqrt")},
    "log": lambda x, base=np.e: np.log(x) / np.log(base),
    "max": lambda *values: reduce(np.maximum, values),
    "min": lambda *values: reduce(np.minimum, values),
}
FUNCTIONS = {name: _either(function, ON_ARRAYS.get(name)) for name, function in arithmetic.FUNCTIONS.items()}


@dataclass(frozen=True)
class Formula:
    source: str  # the text that `node` is a part of
    node: ast.expr

    @property
    def text(self) -> str:
        return _typed(self.source, self.node)

    @property
    def names(self) -> list[str]:
        """The variables that it needs, constants such as e among them."""
        nodes = list(ast.walk(self.node))
        called = {node.func for node in nodes if isinstance(node, ast.Call)}
        names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
        bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
        return list(dict.fromkeys(node.id for node in names if node.id not in bound))

    @property
    def word(self) -> str:
        """The text without quotes, where it is the name of a design or of a file."""
        return self.text.strip("'\"")

    @property
    def items(self) -> list["Formula"]:
        """The entries of a list that is written out, or else itself."""
        return [self.part(node) for node in self.node.elts] if isinstance(self.node, ast.Tuple | ast.List) else [self]

    def part(self, node: ast.expr) -> "Formula":
        return Formula(self.source, node)

    def require(self, known: list[str]) -> None:
        """Refuse a name or a function that is not known."""
        for name in self.names:
            if name not in known and name not in arithmetic.CONSTANTS:
                raise InputError(f"in {self.text}: {unknown('name', name, known)}")
        for node in ast.walk(self.node):
            if isinstance(node, ast.Call) and ast.unparse(node.func) not in FUNCTIONS:
                raise InputError(f"in {self.text}: {unknown('function', ast.unparse(node.func), FUNCTIONS)}")

    def __call__(self, values: Mapping[str, Any]) -> Any:
        names = {name: values[name] for name in self.names if name in values}
        exact = {name: Fraction(value) if isinstance(value, int) else value for name, value in names.items()}
        try:
            return _Evaluator(arithmetic.CONSTANTS | exact).eval(self.source, self.node)
        except (ArithmeticError, TypeError, ValueError, AttributeError, simpleeval.InvalidExpression) as error:
            point = ", ".join(f"{key}={show(x)}" for key, x in exact.items() if isinstance(x, Fraction))
            cause = "it divides by zero" if isinstance(error, ZeroDivisionError) else error
            if isinstance(error, TypeError | AttributeError):
                cause = "an operator or function in it has the wrong number or kind of arguments"
            raise InputError(f"cannot compute {self.text}{point and ' at '}{point}: {cause}") from None


def parse(text: str) -> Formula:
    limits.require_at_most("a formula's length", len(text), limits.FORMULA_CHARACTERS)
    source = text.translate(SPELLINGS).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"{error.msg}. {SYNTAX_HINT}" if isinstance(error, SyntaxError) else "it is nested too deeply"
        raise InputError(f"{text!r} is not a formula: {cause}") from None
    _admit(tree, source, DEPTH)
    return Formula(source, tree)


def _typed(source: str, node: ast.expr) -> str:
    return source.encode()[node.col_offset : node.end_col_offset].decode()


def _admit(node: ast.AST, source: str, depth: int) -> None:
    """Refuse all but arithmetic, and turn each number into the exact fraction that was typed."""
    if depth == 0:
        raise InputError(f"a formula is nested more than {DEPTH} deep")
    if isinstance(node, ast.BitOr | ast.BitAnd):
        raise InputError(f"in {source!r}: for | and &, write or, and, or P(event, given=condition)")
    if not isinstance(node, ALLOWED) and type(node) not in OPERATORS:
        raise InputError(f"{source!r} is not a formula: {type(node).__name__} is not allowed")
    if isinstance(node, ast.Constant) and not isinstance(node.value, str):
        if type(node.value) not in (int, float):
            raise InputError(f"{node.value!r} is not a real number")
        typed = _typed(source, node)
        if isinstance(node.value, float) and len(typed.lower().partition("e")[2].lstrip("+-0")) > 4:
            raise InputError(f"{typed} is past the limit of 1e±9999")
        node.value = Fraction(Decimal(typed) if isinstance(node.value, float) else node.value)  # type: ignore[assignment,arg-type]
    for child in ast.iter_child_nodes(node):
        _admit(child, source, depth - 1)


class _Evaluator(simpleeval.SimpleEval):  # type: ignore[misc]
    def __init__(self, names: dict[str, Any]) -> None:
        super().__init__(OPERATORS, FUNCTIONS, names)
        self.terms = 0
        self.nodes |= {ast.BoolOp: self._connect, ast.Compare: self._compare, ast.Constant: self._number}
        self.nodes |= dict.fromkeys((ast.List, ast.Tuple), lambda node: [self._eval(item) for item in node.elts])
        self.nodes |= dict.fromkeys((ast.GeneratorExp, ast.ListComp), partial(self._terms, loop=0))

    def _number(self, node: ast.Constant) -> Fraction:
        if not isinstance(node.value, Fraction):
            raise ArithmeticError(f"{node.value!r} is not a number")
        return node.value

    def _connect(self, node: ast.BoolOp) -> Any:
        return reduce(OPERATORS[type(node.op)], map(self._eval, node.values))

    def _compare(self, node: ast.Compare) -> Any:
        sides = [self._eval(side) for side in (node.left, *node.comparators)]
        links = (OPERATORS[type(sign)](*sides[place : place + 2]) for place, sign in enumerate(node.ops))
        return reduce(OPERATORS[ast.And], links)

    def _terms(self, node: ast.GeneratorExp, loop: int) -> list[Any]:
        if loop == len(node.generators):
            return [self._eval(node.elt)]
        clause, terms = node.generators[loop], []
        values = self._eval(clause.iter)
        self.terms += len(values)
        limits.require_at_most("the number of terms", self.terms, limits.FORMULA_TERMS)
        for value in values:
            self.names[ast.unparse(clause.target)] = value
            if all(self._eval(condition) for condition in clause.ifs):
                terms += self._terms(node, loop + 1)
        return terms
