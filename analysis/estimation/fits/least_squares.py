"""Fits a law to points that have errors, by weighted least squares, and tests it.

Let J be the Jacobian of the residuals and R their covariance. Then the parameters have the covariance
(JᵀJ)⁻¹·JᵀRJ·(JᵀJ)⁻¹. The sum of squares is Σ λ·χ²₁, over the eigenvalues λ of R once the columns of J are projected
out, which gives the test of the law. An exact point has a weight but no error, so R is nearly 0 there.

A point whose trials all agree scatters as little, if the law is near their value. But the truth may lie a few trials'
worth away. So the intervals, though not the test, allow for such points' whole errors, correlated in the worst way.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ....simulate.kernels import Array
from ....simulate.libraries import special
from ..intervals import Interval, unit_vector
from .problem import UNDEFINED, FitProblem
from .search import ParameterSearch

REJECTED = 0.01  # a law with a smaller p-value does not fit
DEPENDENT = 1e-8  # a singular value of J, whose columns have the largest entry 1
EXACT_VARIANCE = 1e-4  # of an exact point's residual, so that a law can be tested on such points alone
PROFILE_STEPS = 40
SEARCH_FAILED = "the search for the parameters failed, so the law is not tested: try it with fewer parameters"


@dataclass(frozen=True)
class FittedLaw:
    parameters: list[Interval]
    p_value: float | None
    remark: str = ""
    values: tuple[float, ...] = ()  # that give the best line, even where others give the same

    @staticmethod
    def blank(count: int, remark: str) -> "FittedLaw":
        return FittedLaw([Interval()] * count, None, remark)

    def with_remark(self, remark: str) -> "FittedLaw":
        return replace(self, remark=f"{self.remark}; {remark}" if self.remark else remark)


@dataclass(frozen=True)
class Points:
    """What a fit knows of its points besides their values and weights. One that has neither mark is exact."""

    names: list[str]  # their values as text
    correlations: Array
    is_spread: Array  # it is as far from the truth as its error says
    is_unanimous: Array  # all its trials agree
    are_logarithms: bool = False  # whether the problem holds the logarithms of their values


def fit(search: ParameterSearch, points: Points, confidence: float) -> FittedLaw:
    """Fit the law to the points, and test it."""
    problem = search.problem
    if len(problem.y) < max(1, problem.count):
        return FittedLaw.blank(problem.count, "there are too few points for its parameters")
    x = search.best()
    if (np.abs(problem.residuals(x[None])) >= UNDEFINED).any():
        return FittedLaw.blank(problem.count, "the law is undefined at some point, whatever values were tried")
    variances = problem.variances((problem.law(x[None])[0] - problem.y) / problem.errors)
    spreads = np.sqrt(np.where(points.is_spread, 1, np.maximum(1 - 1 / variances, EXACT_VARIANCE)))
    covariance, unseen = points.correlations * np.outer(spreads, spreads), points.is_unanimous / np.sqrt(variances)
    minimum = _Minimum(problem, x, covariance, unseen)
    p_value, remarks = replace(minimum, covariance=_loosened(covariance, problem.growth)).p_value, []
    if p_value is None:
        remarks.append("no point is left over to test the law")
    elif p_value < REJECTED:
        # On a plateau, where fewer parameters have an effect than elsewhere, a descent ends though it is no minimum.
        is_stuck = minimum.is_flat or any(replace(minimum, x=other).rank > minimum.rank for other in search.minima)
        if not search.is_linear.all() and (is_stuck or not search.is_confirmed(search.minima)):
            return FittedLaw.blank(problem.count, SEARCH_FAILED)
        remarks.append("the law does not fit" + (", so the intervals are widened to its misfit" if len(x) else ""))
        remarks.append(_largest_miss(problem, x, points))
        minimum = _Minimum(problem, x, points.correlations, np.zeros(len(variances)), is_misfit=True)
    parameters = [minimum.interval(place, confidence) for place in range(problem.count)]
    if any(each.value is None for each in parameters):
        remarks.append("these points cannot tell some parameters apart")
    return FittedLaw(parameters, p_value, "; ".join(remarks), tuple(x.tolist()))


def _loosened(covariance: Array, growth: Array) -> Array:
    """Weaken the correlations for the test, as if each point had one more rare trial that no other has.

    Points that share their few events seem perfectly correlated, so that the least difference would refute a true law.
    For a count, the skewness squared is 1 over the number of events.
    """
    skewness = growth[:, 1] * 3 / 2
    kept = 1 / np.hypot(1, skewness)
    loosened: Array = covariance * np.outer(kept, kept)
    np.fill_diagonal(loosened, covariance.diagonal())
    return loosened


def _largest_miss(problem: FitProblem, x: Array, points: Points) -> str:
    residuals = np.abs(problem.residuals(x[None])[0])
    worst = residuals.argmax()
    gap = abs(problem.law(x[None])[0, worst] - problem.y[worst])
    in_errors = f", which is {residuals[worst]:.1f} standard errors" if points.is_spread[worst] else ""
    miss = f"{gap:.2g}"
    if points.are_logarithms:
        miss = f"a factor of {math.exp(min(gap, 700)):.2g}" if gap > 0.1 else f"{miss} of its value"
    return f"it misses the point {points.names[worst]} by {miss}{in_errors}"


@dataclass(frozen=True)
class _Minimum:
    problem: FitProblem
    x: Array
    covariance: Array  # of the residuals
    unseen: Array  # the further errors of the residuals at which all trials agree
    is_misfit: bool = False  # then the scatter about the law stands for the errors

    @cached_property
    def _jacobian(self) -> Array:
        return self.problem.jacobian(self.x) if len(self.x) else np.empty((len(self.problem.y), 0))

    @property
    def is_flat(self) -> bool:
        return not self._jacobian.any(axis=0).all()

    @cached_property
    def _decomposed(self) -> tuple[Array, Array, Array]:
        """Return an orthonormal basis U of J's span, the W with J⁺ = W·Uᵀ, and which parameters J determines."""
        sizes = np.maximum(np.abs(self._jacobian).max(axis=0), 1e-290)
        U, values, Vh = np.linalg.svd(self._jacobian / sizes, full_matrices=False)
        kept = values > DEPENDENT
        return U[:, kept], Vh[kept].T / values[kept] / sizes[:, None], np.linalg.norm(Vh[~kept], axis=0) < 1e-3

    @property
    def rank(self) -> int:
        return int(self._decomposed[0].shape[1])

    @cached_property
    def _moments(self) -> list[float]:
        """Return Σλ, Σλ² and Σλ³."""
        U, _, _ = self._decomposed
        across = np.eye(len(U)) - U @ U.T
        eigenvalues = np.linalg.eigvalsh(across @ self.covariance @ across)
        return [float(np.sum(eigenvalues**power)) for power in (1, 2, 3)]

    @cached_property
    def squares(self) -> float:
        return self.problem.squares(self.x)

    @cached_property
    def p_value(self) -> float | None:
        """Test the law by the shifted χ² law that has the same first three cumulants."""
        first, second, third = self._moments
        if first < 1e-6:
            return None
        freedom = second**3 / third**2
        return float(special.chdtrc(freedom, max(0, (self.squares - first) * math.sqrt(freedom / second) + freedom)))

    def interval(self, place: int, confidence: float) -> Interval:
        U, W, is_determined = self._decomposed
        if not is_determined[place]:
            return Interval()
        tail = (1 - confidence) / 2
        row = unit_vector(W[place])
        if self.is_misfit:
            reach = -special.stdtrit(self._moments[0] ** 2 / self._moments[1], tail)
            reach *= math.sqrt(self.squares / self._moments[0])
        else:
            reach = -special.ndtri(tail)
        pulls = U @ row  # of each residual on this parameter
        reach *= math.sqrt(pulls @ self.covariance @ pulls + (np.abs(pulls) @ self.unseen) ** 2)
        step = reach * W @ row
        return Interval(float(self.x[place]), self._end(place, -step, reach), self._end(place, step, reach))

    def _end(self, place: int, step: Array, reach: float) -> float | None:
        """Find where the least sum of squares has risen by reach². If the law is linear, that is one step away."""
        inside, outside, length, start = 0.0, math.inf, 1.0, self.x
        for attempt in range(PROFILE_STEPS):
            guesses = [self.x + length * step, start.copy()]
            guesses[1][place] = guesses[0][place]
            x = self.problem.refined(min(guesses, key=self.problem.squares), held=place)
            share = math.sqrt(max(0, self.problem.squares(x) - self.squares)) / reach
            if abs(share - 1) < 0.01:
                return float(x[place])
            if share < 1:
                inside, start = length, x
            else:
                outside = length
            length /= max(share, 0.25)
            if not inside < length < outside or share > 4:
                # On a plateau the first step may be too long by many powers of ten.
                length = math.sqrt(inside * outside) if inside else outside / 2 ** (attempt + 1)
        return None if outside == math.inf else float(self.x[place] + outside * step[place])
