"""Solves the program in floats, and proves both ends exactly: a function attains one, and duality gives the other."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse
from scipy.optimize import OptimizeWarning, linprog

from ..kernels import Array
from ..process_state import ignoring_warnings
from ..theory.balls import fraction
from .program import IN_CHOSEN, Program, rational

PENALTY = 1e3  # for a unit by which the margin is missed, so that every program has a solution and a dual one
SPARE_MARGIN = 1e-8  # relative. The solver is asked for this much more, so that mending its f leaves enough
LARGEST_VALUE = 10**15  # f is held as whole numbers of about this size, which floats hold exactly
VERTEX_UNKNOWNS = 200  # in a larger program, the step from an interior solution to a vertex may stall
TOLERANCES = {
    "ipm_optimality_tolerance": 1e-11,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}
DUAL_UNIT = 2**80
SIMPLE_DENOMINATOR = 10**4


class ProgramSolution(NamedTuple):
    f: Array
    multipliers: tuple[Array, Array, Array]  # of the submodularity, the bending and the ranking


def solve(program: Program) -> ProgramSolution | None:
    """Solve in floats. The last unknown is the margin's shortfall. Scores are scaled up, or HiGHS would drop them."""
    ranking = program.ranking.astype(float)
    scale = 100 / np.abs(ranking).max(axis=1, initial=1e-100)
    shortfall = -np.ones((len(ranking), 1))
    blocks = [
        [program.submodularity, None],
        [program.bending.astype(float), None],
        [scale[:, None] * ranking, shortfall],
    ]
    sparse_blocks = [[None if each is None else sparse.csr_array(each) for each in row] for row in blocks]
    constraints = sparse.block_array(sparse_blocks)
    shape_rows = constraints.shape[0] - len(ranking)
    cost = np.append(np.arange(program.places.size) == program.chosen, PENALTY)
    most = np.append(np.zeros(shape_rows), -scale * float(program.margin) * (1 + SPARE_MARGIN))
    options = TOLERANCES | {"run_crossover": "on" if program.places.size <= VERTEX_UNKNOWNS else "off"}
    bounds = [*zip(*program.ranges, strict=True), (0, None)]
    with ignoring_warnings(OptimizeWarning):  # scipy hands the last option on to HiGHS
        found = linprog(cost, constraints, most, bounds=bounds, method="highs-ipm", options=options)
    if found.status != 0:  # the simplex method is slower, but copes where the optimum is below the tolerances
        found = linprog(cost, constraints, most, bounds=bounds, method="highs-ds")
    if found.status != 0:
        return None
    duals = np.maximum(-found.ineqlin.marginals, 0)
    submodularity, bending, ranks = np.split(duals, [program.submodularity.shape[0], shape_rows])
    return ProgramSolution(found.x[:-1], (submodularity, bending, ranks * scale))


def lower_end(program: Program, solution: ProgramSolution) -> Fraction:
    """Prove a lower bound: add multiples y ≥ 0 of the constraints to f(C), and let each unknown do its worst."""
    submodularity, bending, ranking = (
        np.array([fmpq(int(y * DUAL_UNIT), DUAL_UNIT) for y in some.tolist()], object) for some in solution.multipliers
    )
    cost = np.full(program.places.size, fmpq(0))
    cost[program.chosen] += 1
    entries = program.submodularity.tocoo()
    np.add.at(cost, entries.col, submodularity[entries.row] * entries.data.astype(object))
    cost = cost + bending @ program.bending + ranking @ program.ranking
    least, most = (end.astype(object) for end in program.ranges)
    worst = np.where(cost > 0, least, most) @ cost + sum(ranking, fmpq(0)) * rational(program.margin)
    return max(Fraction(0), fraction(worst))


def witness(program: Program, solution: ProgramSolution) -> Array | None:
    """Return whole numbers, nearly in proportion to the solver's f, that meet every constraint exactly."""
    return next(filter(program.admits, _candidates(program, solution.f)), None)


def _candidates(program: Program, f: Array) -> Iterator[Array]:
    """Yield the simple fractions that f may stand for, then f plus more and more of a function with room to spare."""
    simple = [Fraction(value).limit_denominator(SIMPLE_DENOMINATOR) for value in f.tolist()]
    denominator = math.lcm(*(value.denominator for value in simple))
    if denominator <= SIMPLE_DENOMINATOR and np.allclose(np.array(simple, float), f, rtol=1e-7, atol=1e-15):
        yield np.array([int(value * denominator) for value in simple])
    unit = 10 ** math.floor(math.log10(LARGEST_VALUE / program.ranges[1].max()))
    rounded, roomy, amount = np.rint(f * unit).astype(np.int64), _roomy(program), 1
    rounded[0] = 0
    if program.curvature == 0:  # f must stay additive, so only its weights are rounded
        weights = rounded[program.singletons]
        rounded = program.counts[:, program.groups] @ weights
    while amount * int(roomy.max()) < unit:
        yield rounded + amount * roomy
        amount *= 3


def _roomy(program: Program) -> Array:
    """Return slope·|S| − C(|S|, 2) + n·|S ∩ C|. It is strictly submodular, bends less than it may, and favours C."""
    n, size = sum(program.sizes), program.counts.sum(axis=1)
    roomy: Array = n * (program.counts @ IN_CHOSEN)
    if program.curvature:
        roomy += math.ceil(n / program.curvature) * size - size * (size - 1) // 2
    return roomy
