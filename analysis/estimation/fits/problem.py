"""The sum of squares that a fit minimises, and the descent to its nearest minimum.

A residual is a point's distance from the law, in the standard errors that the point would have if the law were true.
Nothing here has a scale of its own, so the units of keys, parameters and values do not matter.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ....simulate.kernels import Array
from ....simulate.libraries import optimize

UNDEFINED = 1e100  # stands for the residual where the law has no value
LEAST_VARIANCE = 1 / 3  # of the estimate's own. A count keeps this much under a law of 0
FARTHEST = 20  # errors, past which a variance grows no more. The skewness of trials is too rough a guide there
RELATIVE_STEPS, ABSOLUTE_STEPS = 10.0 ** np.arange(-15, 0), 10.0 ** np.arange(-300, 300, 4)


@dataclass(frozen=True)
class FitProblem:
    law: Callable[[Array], Array]  # from rows of parameters to rows of its values at the points
    count: int  # of parameters
    y: Array
    errors: Array
    growth: Array  # of each point's variance, for each error by which the law is below it, and above it

    def in_logarithms(self) -> "FitProblem":
        """Return the fit of log(law) to log(y), in which a law that is far too low counts as much as one too high."""

        def law(rows: Array) -> Array:
            with np.errstate(all="ignore"):
                logarithms: Array = np.log(self.law(rows))
            return logarithms

        return FitProblem(law, self.count, np.log(self.y), self.errors / self.y, np.zeros_like(self.growth))

    def variances(self, distances: Array) -> Array:
        """Return the variances of the points, in their errors squared, under a law that is so many errors above."""
        growth = np.where(distances < 0, self.growth[:, 0], self.growth[:, 1])
        variances: Array = np.maximum(LEAST_VARIANCE, 1 + growth * np.minimum(np.abs(distances), FARTHEST))
        return variances

    def residuals(self, rows: Array) -> Array:
        with np.errstate(all="ignore"):
            distances = (self.law(rows) - self.y) / self.errors
            scaled = distances / np.sqrt(self.variances(distances))
        bounded: Array = np.nan_to_num(scaled, nan=UNDEFINED).clip(-UNDEFINED, UNDEFINED)
        return bounded

    def squares(self, x: Array) -> float:
        return float(np.square(self.residuals(x[None])).sum())

    def jacobian(self, x: Array) -> Array:
        with np.errstate(all="ignore"):
            [middle] = self.law(x[None])
            slopes = self._slopes(x, middle, np.eye(len(x)), RELATIVE_STEPS[:, None] * np.abs(x))
            if (is_lost := ~slopes.any(axis=0)).any():  # a parameter near 0 does not tell its own scale
                slopes[:, is_lost] = self._slopes(x, middle, np.eye(len(x))[is_lost], ABSOLUTE_STEPS[:, None])
            variances = self.variances(distances := (middle - self.y) / self.errors)
            is_growing = (variances > LEAST_VARIANCE) & (np.abs(distances) < FARTHEST)
            chain = np.where(is_growing, (1 + 1 / variances) / 2, 1) / np.sqrt(variances)
            finite: Array = np.nan_to_num(slopes * chain[:, None], posinf=0, neginf=0)
        return finite

    def _slopes(self, x: Array, middle: Array, axes: Array, steps: Array) -> Array:
        """Take central differences, in errors. A parameter's step is its first that moves the law beyond rounding.

        Its slopes are 0 if no step does, or if the law is not straight over that step, as at the edge of a plateau.
        """
        steps = (axes @ x + steps) - axes @ x  # as floats hold them
        moves = (steps[:, :, None] * axes).reshape(-1, len(x))
        changes = (self.law(np.vstack([x + moves, x - moves])) - middle) / self.errors
        up, down = changes.reshape(2, *steps.shape, len(middle))
        rise, bend = np.abs(up - down).max(axis=2), np.abs(up + down).max(axis=2)
        size = np.abs(middle)
        visible = np.max((1e-6 * np.minimum(size, np.ptp(self.y) or size) + 1e-12 * size) / self.errors)
        chosen = (rise > visible).argmax(axis=0), np.arange(len(axes))
        is_smooth = rise[chosen] > np.maximum(visible, 2 * bend[chosen])
        return np.where(is_smooth, (up - down)[chosen].T / (2 * steps[chosen]), 0)

    def refined(self, start: Array, held: int | None = None) -> Array:
        """Find the nearest minimum, with one parameter held if that is asked."""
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
                max_nfev=100,
            )
        return min(whole(found.x), start, key=self.squares)
