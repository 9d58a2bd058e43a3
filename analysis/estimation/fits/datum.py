"""A statistic as a point of a fit."""

import math
from fractions import Fraction

from ....simulate.engine.store import Store
from ....simulate.formulas.printing import Number, log10
from ..intervals import NORMAL_95
from ..look import NO_CONSTANTS, Look
from ..statistic import Statistic
from .correlations import Sampled
from .models import Datum


def datum_of(statistic: Statistic, store: Store, trials: int) -> Datum | None:
    """Return a statistic as a point of a fit, or None if it has no value that a float can hold."""
    if (exact := statistic.exact(NO_CONSTANTS)) is not None:
        return Datum(float(exact)) if _fits_a_float(exact) else None
    estimate = statistic.estimate(Look(store, trials, 0.95))
    value, low, high = (float(number) if _fits_a_float(number) else math.nan for number in estimate.interval)
    if not math.isfinite(value + high - low):
        return None
    sampled = Sampled([(1, statistic)], trials)
    return Datum(value, (value - low) / NORMAL_95, (high - value) / NORMAL_95, sampled, bool(estimate.doubt))


def _fits_a_float(number: Number) -> bool:
    return isinstance(number, Fraction) and (number == 0 or abs(log10(number)) < 307)
