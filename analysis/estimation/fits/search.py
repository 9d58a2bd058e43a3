"""The search for a law's best parameters, which needs no starting values and assumes no units.

The parameters in which the law is linear are solved for (variable projection). The others are guessed from the sizes
that occur in the keys, the values and the formula. Good guesses are varied, and the best is refined. That is repeated
with fresh guesses, and a minimum counts as the least once several repeats have ended in it.
"""

import ast
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....simulate.formulas.formula import Formula
from ....simulate.kernels import Array
from .problem import FitProblem

GUESSES, GENERATIONS, PARENTS = 300, 4, 10
REPEATS_A_PARAMETER, MOST_REPEATS, CONFIRMATIONS = 4, 16, 3
WIDE_SPAN = 100  # the largest point over the least
HUGE = 2.0**500  # a coefficient of this size makes its term stand clear of the others' rounding


def linear_parameters(law: Formula, parameters: Sequence[str]) -> Array:
    """Mark as many parameters as can be, from the first on, in which the law is linear all together."""

    def degree(node: ast.expr, names: Collection[str]) -> float:
        match node:
            case ast.Name(id=name):
                return name in names
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return degree(node.operand, names)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return max(degree(node.left, names), degree(node.right, names))
            case ast.BinOp(op=ast.Mult()):
                return degree(node.left, names) + degree(node.right, names)
            case ast.BinOp(op=ast.Div()) if not degree(node.right, names):
                return degree(node.left, names)
        return math.inf if set(law.part(node).names) & set(names) else 0

    linear: list[str] = []
    for name in parameters:
        linear += [name] if degree(law.node, [*linear, name]) <= 1 else []
    return np.isin(parameters, linear)


@dataclass(frozen=True)
class ParameterSearch:
    problem: FitProblem
    is_linear: Array
    parts: list[Array]  # the values at the points of each part of the law that has no parameter

    @cached_property
    def minima(self) -> list[Array]:
        """List where the descent from all ones has ended, and each repeat of the search."""
        found = [self._refined(np.ones(self._reduced.count))]
        for repeat in range(min(MOST_REPEATS, REPEATS_A_PARAMETER * self._reduced.count)):
            with np.errstate(all="ignore"):
                starts = self._starts(np.random.default_rng(repeat))
            found.append(min(map(self._refined, starts), key=self.problem.squares))
            is_close = min(map(self.problem.squares, found)) < 2 * len(self.problem.y)
            if is_close and self.is_confirmed(found):  # a law is called a misfit only after every repeat
                break
        return found

    def is_confirmed(self, minima: list[Array]) -> bool:
        squares = np.array([self.problem.squares(x) for x in minima])
        return not self._reduced.count or bool(np.sum(squares <= 1.001 * squares.min() + 0.01) >= CONFIRMATIONS)

    def best(self) -> Array:
        """Return the least minimum. Of mirror images, such as a and −a in a**N for even N, take the positive one."""
        squares = self.problem.squares
        nearly_least = min(map(squares, self.minima)) * (1 + 1e-6) + 1e-6
        x = next(x for x in self.minima if squares(x) <= nearly_least)
        for flipped in (x < 0, *np.diag(x < 0)):
            if squares(mirrored := np.where(flipped, np.abs(x), x)) <= nearly_least:
                x = mirrored
        return x

    @cached_property
    def _reduced(self) -> FitProblem:
        """The problem in the parameters that are not linear."""
        law, count = self.problem.law, int(np.sum(~self.is_linear))
        return replace(self.problem, law=lambda rows: law(self._completed(rows)), count=count)

    def _completed(self, others: Array) -> Array:
        """Complete rows of the other parameters with the linear ones that are best for them."""
        problem, rows = self.problem, np.zeros((len(others), self.problem.count))
        rows[:, ~self.is_linear] = others
        if not self.is_linear.any():
            return rows
        with np.errstate(all="ignore"):
            rest = problem.law(rows)
            terms = [(problem.law(rows + HUGE * unit) - rest) / HUGE for unit in np.eye(problem.count)[self.is_linear]]
            matrices = np.stack(terms, axis=2) / problem.errors[:, None]
            sizes = np.abs(matrices).max(axis=1)
            inverses = np.linalg.pinv(np.nan_to_num(matrices / sizes[:, None], posinf=0, neginf=0))
            solved = np.einsum("rlp,rp->rl", inverses, (problem.y - rest) / problem.errors) / sizes
        rows[:, self.is_linear] = np.nan_to_num(solved, posinf=0, neginf=0)
        return rows

    def _refined(self, start: Array) -> Array:
        return self.problem.refined(self._completed(self._reduced.refined(start)[None])[0])

    def _starts(self, rng: np.random.Generator) -> list[Array]:
        reduced, y = self._reduced, self.problem.y
        starts = [self._best_guess(reduced, rng)]
        if 0 < WIDE_SPAN * y.min() < y.max():  # a law far below the small points feels no pull from them
            ones, steady = np.ones(len(y)), 0 * reduced.growth
            in_logs = FitProblem(lambda rows: np.log(reduced.law(rows)), reduced.count, np.log(y), ones, steady)
            starts.append(in_logs.refined(self._best_guess(in_logs, rng)))
        return starts

    def _best_guess(self, problem: FitProblem, rng: np.random.Generator) -> Array:
        """Guess, and then guess anew some parameters of the best rows. Refine the best in its logarithms."""
        shape = GUESSES, problem.count
        rows = self._guesses(rng, shape)
        for _ in range(GENERATIONS):
            parents = rows[np.square(problem.residuals(rows)).sum(axis=1).argsort(kind="stable")[:PARENTS]]
            children = np.where(rng.random(shape) < 0.5, rng.choice(parents, GUESSES), self._guesses(rng, shape))
            rows = np.vstack([parents, children])
        by_factors = replace(problem, law=lambda logs: problem.law(parents[0] * np.exp(logs - 1)))
        best: Array = parents[0] * np.exp(by_factors.refined(np.ones(problem.count)) - 1)
        return best

    def _guesses(self, rng: np.random.Generator, shape: tuple[int, int]) -> Array:
        """Draw a place or a distance among the values of some part of the law, or a number of any size."""
        y = self.problem.y
        varying = [*(part for part in self.parts if np.ptp(part)), y, np.log(np.abs(y) + 1e-300)]
        constants = [1.0, *(part[0] for part in self.parts if not np.ptp(part))]
        first, second = np.hstack([rng.choice(part, (2, GUESSES)) for part in varying])
        places = rng.choice(first + (second - first) * rng.normal(0.5, 0.5, len(first)), shape)
        distances = rng.choice(np.abs(second - first), shape) * 10 ** rng.normal(-0.5, 0.5, shape)
        signs, powers = rng.choice([1, -1], shape), rng.choice([-2, -1, 1, 2], shape)
        in_other_units = distances * rng.choice(constants, shape) ** rng.choice([1, -1], shape)
        any_size = signs * 10 ** rng.normal(0, rng.choice([0.5, 0.5, 3, 15, 100], shape))
        near_one = 1 + signs / distances
        kinds = [places, distances, signs * in_other_units**powers, any_size, near_one]
        guesses = np.choose(rng.choice(len(kinds), shape, p=[0.25, 0.2, 0.25, 0.25, 0.05]), kinds)
        finite: Array = np.nan_to_num(guesses, posinf=0, neginf=0)
        return finite
