"""A point of a fit: an estimate, its standard error, and how that error would change if the truth lay elsewhere.

A small count has a small standard error only because it is small. So a point is judged by the variance that it would
have if the law were true. For a true value z standard errors above the estimate, that is 1 + (2/3)·γ·z times the
estimate's variance, where γ is the estimate's skewness. To second order this is the likelihood ratio of a count.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from ....simulate.engine.store import CHUNK, Store
from ....simulate.formulas.printing import Number, if_a_float
from ....simulate.kernels import Array
from ....simulate.theory.reals import complement
from ..intervals import NORMAL_95, unit_vector
from ..look import NO_CONSTANTS, Look
from ..sample import ROUNDING
from ..statistic import Statistic
from .correlations import Sampled

EXACT_ERROR = 1e-7  # relative, where all points are exact. A law must come within a hundredth of it
MANY_DECADES = 1e4  # the largest point over the least, past which neighbours are alike in their relative errors
UNSEEN_TRIALS = 3.7  # so many trials of another value fit into a 95% interval where all trials agree


@dataclass(frozen=True)
class Datum:
    value: Number
    error: float = 0.0  # its standard error. If that is 0, it weighs like its neighbours
    sampled: Sampled | None = None
    is_doubtful: bool = False
    shared: float = 0.0  # the standard deviation of a further error, which all points have in common
    growth: tuple[float, float] = (0, 0)  # of its variance, for each standard error by which the truth is below, above
    is_spread: bool = True  # whether its error was seen, which it is not where all trials agree
    is_of_a_tail: bool = False  # such points span many decades, so a law is fitted to their logarithms

    def complement(self) -> "Datum":
        """Return the point 1 − value, with the digits that a float near 1 would lose."""
        value = complement(self.value) if isinstance(self.value, Fraction) else 1 - self.value
        return replace(self, value=value, growth=self.growth[::-1])

    def is_taken_for_one(self, gap: float) -> bool:
        """Tell whether it differs from 1, but both its distance from 1 and its error are below this gap."""
        return isinstance(self.value, Fraction) and 0 < abs(complement(self.value)) < gap and self.error < gap


def datum_of(statistic: Statistic, store: Store, trials: int) -> Datum | None:
    """Return a statistic as a point of a fit, or None if it has no value that a float can hold."""
    if (exact := statistic.exact(NO_CONSTANTS)) is not None:
        return Datum(exact) if _fits_a_float(exact) else None
    estimate = statistic.estimate(Look(store, trials, 0.95))
    if estimate.value is None or estimate.trials < 2 or not _fits_a_float(estimate.value):
        return None
    value, size, read = estimate.value, abs(float(estimate.value)), min(trials, CHUNK)
    sampled, is_doubtful = Sampled([(1, statistic, range(trials))]), bool(estimate.doubt)
    reaches = sorted([value - estimate.low, estimate.high - value])
    if 0 < reaches[0] < reaches[1] == math.inf:  # a quantile's interval may have one end, which then gives its error
        return Datum(value, float(reaches[0]) / NORMAL_95, is_doubtful=True)
    influences = statistic.influences(store, read)
    shares = unit_vector(influences)
    error, skewness = float(influences @ shares) * math.sqrt(read / trials), float(np.sum(shares**3))
    if read < trials and not 0 < np.sum(shares**4) < 0.01:  # the trials that were read hold few of its rare values
        return Datum(value, estimate.standard_error, sampled, is_doubtful)
    is_finer_than_floats = 0 < estimate.standard_error < ROUNDING * size  # as 1 less a rare failure is
    if error * math.sqrt(trials) > ROUNDING * size or is_finer_than_floats:
        error *= math.sqrt(estimate.trials / max(1, estimate.trials - 3))  # which gives Student's law the variance 1
        growth = 2 / 3 * skewness * math.sqrt(read / trials)
        return Datum(value, error, sampled, is_doubtful, growth=(-growth, growth))
    # All trials agree. The point counts as half a trial's step from the truth, and its variance grows as a count's.
    is_bounded = statistic.is_bounded(NO_CONSTANTS)
    step = float(estimate.high - estimate.low) / UNSEEN_TRIALS if is_bounded else size / estimate.trials
    error = step / 2 if ROUNDING * size < step < math.inf else 0.0
    return Datum(value, error, sampled, is_doubtful, growth=(4 / 3, 4 / 3), is_spread=False)


def _fits_a_float(number: Number) -> bool:
    return isinstance(number, Fraction) and if_a_float(number) is not None


def errors_to_weigh_by(y: Array, errors: Array) -> Array:
    """Return the errors by which points are weighted. One that has none takes that of the points nearest in value."""
    known = np.flatnonzero(errors)[y[errors > 0].argsort()]
    if not len(known):
        borrowed = EXACT_ERROR * np.where(y != 0, np.abs(y), np.abs(y).max() or 1)
    elif 0 < MANY_DECADES * y.min() < y.max():
        borrowed = y * np.interp(np.log(y), np.log(y[known]), errors[known] / y[known])
    else:
        borrowed = np.interp(y, y[known], errors[known])
    return np.where(errors > 0, errors, borrowed)
