"""An event in the quantities of a matrix, and the branches by which a climb can reach it.

A branch is one comparison. Its score is what must grow for it to hold. A cover is a list of branches such that the
event implies at least one of them. A climb follows only the branch that leads at first, so a union needs a cover of
several, while each part of an intersection gives a cover by itself.
"""

import ast
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

from .. import limits
from ..engine.experiment import digest
from ..formulas.evaluation import free_names
from ..formulas.floats import Floats
from ..formulas.formula import Formula, called
from ..formulas.printing import show
from ..formulas.vectors import in_floats
from ..kernels import Array
from ..quantities.stack import Stack
from .terms import Term

NEGATIONS = {ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Eq: ast.NotEq, ast.NotEq: ast.Eq}


@dataclass(frozen=True, eq=False)
class MatrixFunction:
    """A formula with the quantities and the numbers that it reads. Two are equal if they compute the same."""

    formula: Formula
    terms: Mapping[str, Term]
    numbers: Mapping[str, Any]

    def part(self, node: ast.expr) -> "MatrixFunction":
        is_typed = hasattr(node, "col_offset")
        formula = self.formula.part(node if is_typed else ast.copy_location(node, self.formula.node))
        terms = {name: self.terms[name] for name in formula.names if name in self.terms}
        numbers = {name: self.numbers.get(name) for name in formula.names if name not in terms}
        return MatrixFunction(formula, terms, {name: x for name, x in numbers.items() if x is not None})

    @property
    def content(self) -> list[Any]:
        return [ast.unparse(self.formula.node), self.terms, self.numbers]

    @cached_property
    def identity(self) -> str:
        return digest(self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MatrixFunction) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    @property
    def name(self) -> str:
        return " ".join([self.formula.text, *(f"{name}={show(x)}" for name, x in self.numbers.items())])

    @property
    def is_user_code(self) -> bool:
        return any(term.source.runs_user_code for term in self.terms.values())

    def scores(self, stack: Stack) -> Array:
        """Evaluate it in plain floats. An undefined score is below all others."""
        values = {name: np.asarray(term.values(stack), float) for name, term in self.terms.items()}
        scores = in_floats(self.formula, {**self.numbers, **values})
        return np.where(np.isnan(scores), -math.inf, scores)

    def truths(self, stack: Stack) -> Array:
        """Evaluate an event as plain trials do: 1, 0, or NaN where it is unknown."""
        scope = {**self.numbers, **{name: term.operand(stack) for name, term in self.terms.items()}}
        truths = self.formula.evaluate(scope, lambda result, work: Floats.of(work, result).known)
        return np.broadcast_to(truths, len(stack.trials))


class Branch(NamedTuple):
    event: MatrixFunction
    score: MatrixFunction  # it does not read a level that is a plain number, so that one ladder serves all levels


def covers(event: MatrixFunction) -> list[list[Branch]]:
    """List the ways to cover an event. There is none if some part of a union compares no quantity with a level."""

    def varies(node: ast.expr) -> bool:
        return not event.terms.keys().isdisjoint(free_names(node))

    def union(parts: list[list[list[Branch]]]) -> list[list[Branch]]:
        limits.require_at_most("the number of ways to split an event", math.prod(map(len, parts)), limits.COVERS)
        return [list(itertools.chain(*choice)) for choice in itertools.product(*parts)]

    def joined(parts: list[list[list[Branch]]], is_union: bool) -> list[list[Branch]]:
        return union(parts) if is_union else list(itertools.chain(*parts))

    def above(large: ast.expr, small: ast.expr, is_strict: bool) -> list[list[Branch]]:
        comparison = event.part(ast.Compare(large, [ast.Gt() if is_strict else ast.GtE()], [small]))
        if not comparison.terms:  # what never holds is covered by no branches at all
            return [] if comparison.formula(comparison.numbers) else [[]]
        if called(large) == "abs" and varies(large):
            [x] = cast(ast.Call, large).args
            return union([above(term, small, is_strict) for term in (x, ast.UnaryOp(ast.USub(), x))])
        if terms := _listed(event.part(large), sign=1):
            return union([above(term, small, is_strict) for term in terms])
        if terms := _listed(event.part(small), sign=-1):
            return union([above(large, term, is_strict) for term in terms])
        negated = ast.UnaryOp(ast.USub(), small)
        score = large if not varies(small) else negated if not varies(large) else ast.BinOp(large, ast.Sub(), small)
        return [[Branch(comparison, event.part(score))]]

    def compared(left: ast.expr, sign: type[ast.cmpop], right: ast.expr) -> list[list[Branch]]:
        ways = {ast.Gt: [(left, right)], ast.GtE: [(left, right)], ast.Lt: [(right, left)], ast.LtE: [(right, left)]}
        is_strict = sign in (ast.Gt, ast.Lt, ast.NotEq)
        sides = ways.get(sign, [(left, right), (right, left)])
        return joined([above(*pair, is_strict) for pair in sides], is_union=sign is ast.NotEq)

    def of(node: ast.expr, is_negated: bool) -> list[list[Branch]]:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return of(operand, not is_negated)
            case ast.BoolOp(op=connective, values=parts):
                return joined([of(part, is_negated) for part in parts], isinstance(connective, ast.Or) != is_negated)
            case ast.Compare(left=first, ops=signs, comparators=others):
                kinds = [NEGATIONS[type(sign)] if is_negated else type(sign) for sign in signs]
                return joined(list(map(compared, [first, *others], kinds, others)), is_negated)
        return []

    return of(event.formula.node, is_negated=False)


def _listed(side: MatrixFunction, sign: int) -> list[ast.expr]:
    """Return the terms of which a side is the maximum, or for the sign −1 the minimum, if they are written out.

    Arithmetic with a plain number goes into the terms: (1 − min(x, y))/2 is the maximum of (1 − x)/2 and (1 − y)/2.
    """

    def slope(op: ast.operator, number: ast.expr, is_first: bool) -> int:
        """Return 1 or −1 if the result rises or falls with the other operand, and else 0."""
        if side.part(number).terms:
            return 0
        if isinstance(op, ast.Mult) or (isinstance(op, ast.Div) and not is_first):
            return int(np.sign(side.part(number).formula(side.numbers)))
        return {ast.Add: 1, ast.Sub: -1 if is_first else 1}.get(type(op), 0)

    def within(node: ast.expr, direction: int) -> list[ast.expr]:
        return _listed(side.part(node), sign * direction) if direction else []

    match side.formula.node if side.terms else None:
        case ast.UnaryOp(op=ast.USub() as minus, operand=x):
            return [ast.UnaryOp(minus, term) for term in within(x, -1)]
        case ast.BinOp(left=x, op=op, right=y):
            of_left: list[ast.expr] = [ast.BinOp(term, op, y) for term in within(x, slope(op, y, is_first=False))]
            return of_left or [ast.BinOp(x, op, term) for term in within(y, slope(op, x, is_first=True))]
        case ast.Call(args=terms) as call if called(call) == ("max" if sign > 0 else "min"):
            return terms if len(terms) > 1 else getattr(terms[0], "elts", [])
    return []
