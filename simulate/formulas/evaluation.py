"""The value of a formula's tree, at one working precision."""

import ast
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from flint import arb, fmpq

from .. import limits
from ..theory.reals import WorkingPrecision
from .arithmetic import CONSTANTS, LISTS
from .discrete import Discrete
from .floats import Floats
from .operand import apply
from .operations import FUNCTIONS, OPERATIONS

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
}
FOLDS = {"sum": ("+", 0), "prod": ("*", 1)}  # the operation, and its value on no terms
FUNCTION_NAMES = sorted([*FUNCTIONS, *FOLDS, *LISTS])
NO_CONDITION = "is a number, where and, or and not need a condition: write each in full, as in x == 1 or x == 2"
ONLY_ARRAYS = "only an array, such as A inside a measurement, takes .T, @ or an index"

Scope = Mapping[str, Any]


@dataclass
class Evaluation:
    work: WorkingPrecision
    terms: int = 0

    def value(self, node: ast.expr, scope: Scope) -> Any:
        with self.work.part():
            return self._value(node, scope)

    def _value(self, node: ast.expr, scope: Scope) -> Any:
        match node:
            case ast.Constant(value=Fraction() | bool() as number):
                return self.work.value(number)
            case ast.Name(id=name):
                return self._named(name, scope)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return self._apply("==", self.value(operand, scope), fmpq(0))
            case ast.UnaryOp(op=sign, operand=operand):
                return self._apply("-" if isinstance(sign, ast.USub) else "+", fmpq(0), self.value(operand, scope))
            case _ if is_array_syntax(node):
                raise ValueError(ONLY_ARRAYS)
            case ast.BinOp(left=left, op=symbol, right=right):
                return self._apply(SYMBOLS[type(symbol)], self.value(left, scope), self.value(right, scope))
            case ast.BoolOp(op=connective, values=parts):
                _require_events(parts, scope)
                truths = [self._apply("!=", self.value(part, scope), fmpq(0)) for part in parts]
                return self._connect("min" if isinstance(connective, ast.And) else "max", truths)
            case ast.Compare(left=left, ops=signs, comparators=others):
                pairs = itertools.pairwise(self.value(side, scope) for side in (left, *others))
                links = [self._apply(SYMBOLS[type(sign)], *pair) for sign, pair in zip(signs, pairs, strict=True)]
                return self._connect("min", links)
            case ast.IfExp(test=condition, body=first, orelse=second):
                truth = self._apply("!=", self.value(condition, scope), fmpq(0))
                if isinstance(truth, bool):  # the other branch may be undefined
                    return self.value(first if truth else second, scope)
                return self._apply("if", truth, self.value(first, scope), self.value(second, scope))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return self._call(name, [self.value(argument, scope) for argument in arguments])
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [self.value(item, scope) for item in items]
            case ast.GeneratorExp(elt=term, generators=loops) | ast.ListComp(elt=term, generators=loops):
                return [self.value(term, inner) for inner in self._scopes(loops, scope)]
            case ast.Constant(value=text):
                raise ValueError(f"{text!r} is not a number")
        raise TypeError

    def _apply(self, operation: str, *arguments: Any) -> Any:
        return apply(self.work, OPERATIONS[operation], *arguments)

    def _named(self, name: str, scope: Scope) -> Any:
        if name not in scope and name not in CONSTANTS:
            raise ValueError(f"{name} has no value")
        found = scope[name] if name in scope else CONSTANTS[name]()
        return self.work.value(found) if isinstance(found, int | Fraction) else found

    def _connect(self, extreme: str, truths: list[Any]) -> Any:
        """Join truth values: `and` takes the least of them, and `or` the largest."""
        if len(truths) == 1:
            return truths[0]
        return self._apply("!=", reduce(partial(self._apply, extreme), truths), fmpq(0))

    def _call(self, name: str, arguments: list[Any]) -> Any:
        if name in LISTS:
            return LISTS[name](self.work, *arguments)
        if name in FOLDS:
            if len(arguments) != 1 or not isinstance(arguments[0], list):
                raise TypeError
            if name == "sum" and all(isinstance(term, fmpq | arb) for term in arguments[0]):
                return self.work.total(arguments[0])
            operation, start = FOLDS[name]
            return reduce(partial(self._apply, operation), arguments[0], fmpq(start))
        if name in ("min", "max"):
            return reduce(partial(self._apply, name), arguments[0] if len(arguments) == 1 else arguments)
        if name not in FUNCTIONS:
            raise ValueError(f"{name} is no function")
        return self._apply(name, *arguments)

    def _scopes(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        """Yield one scope for each term. An index hides a key of its name, but only inside its own sum."""
        if not loops:
            yield scope
            return
        loop, *inner_loops = loops
        indices = self.value(loop.iter, scope)
        if not isinstance(indices, list) or not isinstance(loop.target, ast.Name):
            raise TypeError
        self.terms += len(indices)
        limits.require_at_most("the number of terms", self.terms, limits.FORMULA_TERMS)
        for index in indices:
            inner = {**scope, loop.target.id: index}
            if all(self._holds(condition, inner) for condition in loop.ifs):
                yield from self._scopes(inner_loops, inner)

    def _holds(self, condition: ast.expr, scope: Scope) -> bool:
        truth = self._apply("!=", self.value(condition, scope), fmpq(0))
        if not isinstance(truth, bool):
            raise ValueError("which terms a sum has cannot depend on a trial: multiply each term by the condition")
        return truth


def is_condition(node: ast.expr) -> bool:
    """Say whether the node is written so as to give a truth value."""
    is_negation = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    is_literal = isinstance(node, ast.Constant) and isinstance(node.value, bool)
    return is_negation or is_literal or isinstance(node, ast.Compare | ast.BoolOp)


def is_array_syntax(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute | ast.Subscript) or isinstance(getattr(node, "op", None), ast.MatMult)


def _require_events(parts: list[ast.expr], scope: Scope) -> None:
    """Refuse `rank == n or n - 1`, where a fixed number would decide an event alone.

    A variable that is 0 or 1 may be meant as a switch, unless it stands beside an equation, as in `corank == 0 or k`.
    """
    quantities = {name for name, value in scope.items() if isinstance(value, Discrete | Floats)}
    if not quantities:
        return
    fixed = [part for part in parts if quantities.isdisjoint(free_names(part))]
    has_equation = any(isinstance(part, ast.Compare) and isinstance(part.ops[-1], ast.Eq | ast.NotEq) for part in parts)
    for part in fixed if len(fixed) < len(parts) else ():
        is_switch = isinstance(part, ast.Name) and scope.get(part.id) in (0, 1) and not has_equation
        if not is_condition(part) and not is_switch:
            raise ValueError(f"{part.id if isinstance(part, ast.Name) else 'a part of it'} {NO_CONDITION}")


def free_names(node: ast.AST) -> Iterator[str]:
    return (name.id for name in free_name_nodes(node))


def free_name_nodes(node: ast.AST, bound: frozenset[str] = frozenset()) -> Iterator[ast.Name]:
    """Yield the names that no enclosing sum or product defines."""
    match node:
        case ast.Name(id=name):
            if name not in bound:
                yield node
        case ast.GeneratorExp(elt=term, generators=loops) | ast.ListComp(elt=term, generators=loops):
            for loop in loops:
                yield from free_name_nodes(loop.iter, bound)
                bound |= {ast.unparse(loop.target)}
                yield from (name for condition in loop.ifs for name in free_name_nodes(condition, bound))
            yield from free_name_nodes(term, bound)
        case _:
            for child in ast.iter_child_nodes(node):
                if not (isinstance(node, ast.Call) and child is node.func):
                    yield from free_name_nodes(child, bound)
