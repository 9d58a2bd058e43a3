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
from typing import Any, NamedTuple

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
        formula = self.formula.part(ast.copy_location(node, self.formula.node) if _is_made(node) else node)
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


def _is_made(node: ast.expr) -> bool:
    return not hasattr(node, "col_offset")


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
        if varies(large) and (terms := _listed(large, "max")):
            return union([above(term, small, is_strict) for term in terms])
        if varies(small) and (terms := _listed(small, "min")):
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


def _listed(node: ast.expr, extreme: str) -> list[ast.expr]:
    """Return the terms of which a node is the maximum, or the minimum, if they are written out."""
    arguments: list[ast.expr] = getattr(node, "args", [])
    if called(node) == "abs" and extreme == "max":
        return [arguments[0], ast.UnaryOp(ast.USub(), arguments[0])]
    if called(node) != extreme:
        return []
    return arguments if len(arguments) > 1 else getattr(arguments[0], "elts", [])
