"""Fits a law to points that have errors, by weighted least squares.

A residual is a point's distance from the law, in standard errors on that side of the point. Let J be their Jacobian
and R their correlations. Then the parameters have the covariance (JᵀJ)⁻¹·JᵀRJ·(JᵀJ)⁻¹. The sum of squares is
Σ λ·χ²₁, over the eigenvalues λ of R once the columns of J are projected out, which gives the test of the law.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from ....simulate.kernels import Array
from ..intervals import Interval

REJECTED = 0.01  # a law with a smaller p-value does not fit
TRIED_STARTS, REFINED_STARTS = 2000, 4
UNDEFINED = 1e100  # stands for the residual where the law has no value
DEPENDENT = 1e-6  # a singular value of J, whose columns have length 1
PROFILE_STEPS = 25
WIDE_SPAN = 100  # the largest point over the least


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
class FitProblem:
    law: Callable[[Array], Array]  # from rows of parameters to rows of its values at the points
    count: int  # of parameters
    y: Array
    below: Array  # the standard errors on each side
    above: Array
    correlations: Array | None

    def residuals(self, rows: Array) -> Array:
        with np.errstate(all="ignore"):
            gaps = self.law(rows) - self.y
            scaled = gaps / np.where(gaps < 0, self.below, self.above)
        bounded: Array = np.nan_to_num(scaled, nan=UNDEFINED).clip(-UNDEFINED, UNDEFINED)
        return bounded

    def jacobian(self, x: Array) -> Array:
        """Take central differences. Each parameter gets the first of these steps that moves the law beyond rounding."""
        steps = np.array([1e-6 * np.abs(x), *(np.full(len(x), step) for step in (1e-12, 1e-9, 1e-6, 1e-3))])
        moves = (steps[:, :, None] * np.eye(len(x))).reshape(-1, len(x))
        with np.errstate(all="ignore"):
            [middle], (up, down) = self.law(x[None]), np.split(self.law(np.vstack([x + moves, x - moves])), 2)
            changes = np.nan_to_num(up - down, posinf=0, neginf=0).reshape(*steps.shape, -1)
            is_seen = (np.abs(changes) > 1e-8 * np.abs(middle)).any(axis=2)
            chosen = is_seen.argmax(axis=0), np.arange(len(x))
            errors = np.where(middle < self.y, self.below, self.above)
            slopes = changes[chosen].T / (2 * steps[chosen]) / errors[:, None]
        bounded: Array = np.nan_to_num(slopes).clip(-UNDEFINED, UNDEFINED)
        return bounded

    def squares(self, x: Array) -> float:
        return float(np.square(self.residuals(x[None])).sum())

    def refined(self, start: Array, held: int | None = None) -> Array:
        """Find the nearest minimum, with one parameter held if that is asked."""
        from scipy import optimize  # here, since it takes a while to load and most runs fit nothing

        is_free = np.arange(self.count) != held
        if not is_free.any():
            return start

        def whole(free: Array) -> Array:
            x = start.copy()
            x[is_free] = free
            return x

        with np.errstate(all="ignore"):
            found = optimize.least_squares(
                lambda free: self.residuals(whole(free)[None])[0],
                start[is_free],
                lambda free: self.jacobian(whole(free))[:, is_free],
                method="lm",
                x_scale="jac",
                ftol=1e-10,
                xtol=1e-14,
                gtol=1e-14,
                max_nfev=600,
            )
        return whole(found.x)

    def best(self) -> Array:
        """Find the least minimum. Of mirror images, such as a and −a in a**N for even N, take the positive one."""
        found = self._minima()
        if 0 < WIDE_SPAN * self.y.min() < self.y.max():  # a law far below the small points feels no pull from them
            ones = np.ones(len(self.y))
            in_logs = FitProblem(lambda rows: np.log(self.law(rows)), self.count, np.log(self.y), ones, ones, None)
            found.append(self.refined(min(in_logs._minima(), key=in_logs.squares)))
        nearly_least = min(map(self.squares, found)) * (1 + 1e-6) + 1e-6
        x = next(x for x in found if self.squares(x) <= nearly_least)
        for flipped in (x < 0, *np.diag(x < 0)):
            if self.squares(mirrored := np.where(flipped, np.abs(x), x)) <= nearly_least:
                x = mirrored
        return x

    def _minima(self) -> list[Array]:
        """Descend from all ones, and from the best of many fixed starts of every sign and size."""
        rng, shape = np.random.default_rng(0), (TRIED_STARTS, self.count)
        starts = rng.choice([-1, 1], shape) * 10 ** rng.normal(0, rng.choice([0.5, 3], shape))
        order = np.square(self.residuals(starts)).sum(axis=1).argsort(kind="stable")
        return [self.refined(start) for start in (np.ones(self.count), *starts[order[:REFINED_STARTS]])]


def fit(problem: FitProblem, confidence: float) -> FittedLaw:
    if len(problem.y) < max(1, problem.count):
        return FittedLaw.blank(problem.count, "there are too few points for its parameters")
    x = problem.best() if problem.count else np.empty(0)
    if (np.abs(problem.residuals(x[None])) >= UNDEFINED).any():
        return FittedLaw.blank(problem.count, "the law is undefined at some point, whatever values were tried")
    minimum = _Minimum(problem, x)
    parameters = [minimum.interval(place, confidence) for place in range(problem.count)]
    remarks = []
    if minimum.p_value is None:
        remarks.append("no point is left over to test the law")
    elif minimum.p_value < REJECTED:
        remarks.append("the law does not fit" + (", so the intervals are widened to its misfit" if len(x) else ""))
    if any(each.value is None for each in parameters):
        remarks.append("these points cannot tell some parameters apart")
    return FittedLaw(parameters, minimum.p_value, "; ".join(remarks), tuple(x.tolist()))


@dataclass(frozen=True)
class _Minimum:
    problem: FitProblem
    x: Array

    @cached_property
    def _decomposed(self) -> tuple[Array, Array, Array]:
        """Return an orthonormal basis U of J's span, the W with J⁺ = W·Uᵀ, and which parameters J determines."""
        J = self.problem.jacobian(self.x) if len(self.x) else np.empty((len(self.problem.y), 0))
        lengths = np.maximum(np.linalg.norm(J, axis=0), 1e-300)
        U, values, Vh = np.linalg.svd(J / lengths, full_matrices=False)
        kept = values > DEPENDENT
        return U[:, kept], Vh[kept].T / values[kept] / lengths[:, None], np.linalg.norm(Vh[~kept], axis=0) < 1e-3

    @cached_property
    def _moments(self) -> list[float]:
        """Return Σλ, Σλ² and Σλ³."""
        U, _, _ = self._decomposed
        if self.problem.correlations is None:
            return [float(len(U) - U.shape[1])] * 3
        across = np.eye(len(U)) - U @ U.T
        eigenvalues = np.linalg.eigvalsh(across @ self.problem.correlations @ across)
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
        direction = U @ W[place] / np.linalg.norm(W[place])
        if self.p_value is not None and self.p_value < REJECTED:  # the scatter about the law stands for the errors
            reach = -special.stdtrit(self._moments[0] ** 2 / self._moments[1], tail)
            reach *= math.sqrt(self.squares / self._moments[0])
        else:
            reach = -special.ndtri(tail)
        if self.problem.correlations is not None:
            reach *= math.sqrt(direction @ self.problem.correlations @ direction)
        step = reach * W @ W[place] / np.linalg.norm(W[place])
        return Interval(float(self.x[place]), self._end(place, -step, reach), self._end(place, step, reach))

    def _end(self, place: int, step: Array, reach: float) -> float | None:
        """Find where the least sum of squares has risen by reach². If the law is linear, that is one step away."""
        inside, outside, length, start = 0.0, math.inf, 1.0, self.x
        for _ in range(PROFILE_STEPS):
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
                length = (inside + outside) / 2
        return None if outside == math.inf else float(self.x[place] + outside * step[place])
