"""One linear program, as an experiment of one trial. So it is solved once, and then lives in the store."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from .. import limits
from ..designs.design import Design
from ..engine.experiment import Experiment
from ..errors import InputError
from .program import Program, group_sizes, unknowns
from .proof import lower_end, solve, witness

QUICK_UNKNOWNS = 500
LEAST_CURVATURE = Fraction(1, 10**4)  # other than 0. Below it, a function's digits are too few to bend so little


@dataclass(frozen=True)
class WorstCase(Experiment):
    """Gives the proved ends `low` and `high`, and the `values` on the grid of a function of ratio at most `high`.

    They are whole numbers as text. Where no function was found they are empty, and `high` is infinite.
    """

    kind = "worst_case"

    design: Design
    budget: int
    curvature: Fraction
    margin: Fraction
    overlap: int  # the size of C ∩ O

    @property
    def size(self) -> int:
        return unknowns(self.design.n, self.budget, self.overlap)

    @property
    def variants(self) -> set[str]:
        return set()

    @property
    def needs_a_worker(self) -> bool:
        return self.size > QUICK_UNKNOWNS

    @property
    def program(self) -> Program:
        sizes = group_sizes(self.design.n, self.budget, self.overlap)
        return Program(sizes, self.design.set_probabilities or [], self.curvature, self.margin)

    def trial(self, trial: int) -> dict[str, Any]:
        program = self.program
        solution = solve(program)
        low = 0.0 if solution is None else _rounded(lower_end(program, solution), -math.inf)
        f = None if solution is None else witness(program, solution)
        if f is None:
            return {"low": low, "high": math.inf, "values": ""}
        high = _rounded(Fraction(int(f[program.chosen]), program.optimum_of(f)), math.inf)
        return {"low": low, "high": high, "values": " ".join(map(str, f.tolist()))}


def _rounded(number: Fraction, toward: float) -> float:
    nearest = float(number)
    is_inside = nearest < number < toward or toward < number < nearest
    return math.nextafter(nearest, toward) if is_inside else nearest


def worst_cases(design: Design, budget: int, curvature: Fraction, margin: Fraction) -> list[WorstCase]:
    """Return one linear program for each size that C ∩ O can have."""
    n = design.n
    if budget > n:
        raise InputError(f"budget must be from 1 to n = {n}, not {budget}")
    if curvature and not LEAST_CURVATURE <= curvature <= 1:
        raise InputError(f"curvature must be 0, or from {float(LEAST_CURVATURE)} to 1")
    overlaps = range(max(0, 2 * budget - n), budget + 1)
    cases = [WorstCase(design, budget, curvature, margin, overlap) for overlap in overlaps]
    what = f"at n = {n} and budget = {budget}, the number of unknowns of the linear program"
    limits.require_at_most(what, max(case.size for case in cases), limits.PROGRAM_UNKNOWNS)
    if design.set_probabilities is None or not design.density:
        raise InputError(
            f"the worst case is not known for {design.description}: "
            "it needs independent samples, not all empty, whose law treats all elements alike"
        )
    return cases
