"""The entries of an array in all trials together. Those of one trial are not independent, so intervals count trials."""

import math

import numpy as np

from ....simulate.engine.store import Store
from ....simulate.kernels import Array
from ...estimation.intervals import Interval
from ...estimation.sample import FEW_TRIALS, Sample
from ...estimation.variable import RandomVariable


def entries_a_trial(variable: RandomVariable) -> int:
    """Count the entries of the array that is the variable's expression. There are none if that is a number."""
    part = variable.measurement.pooled
    return math.prod(part.program(variable.terms[0][2]).shape) if part else 0


def pooled_entries(variable: RandomVariable, store: Store, trials: int) -> Array:
    """Return a row of entries for each trial, with NaN for one that is unknown."""
    [experiment] = variable.experiments
    return np.concatenate(store.read(experiment, trials)["pooled"].tolist()).reshape(trials, -1)


def pooled_share(entries: Array, low: float, high: float, confidence: float) -> Interval:
    """Estimate the share of entries in a bin from each trial's count of them. Unknown ones count against each end.

    The interval allows for an unseen trial with one more than any that was seen. With few trials, it may have them all.
    """
    trials, width = entries.shape
    counts = np.count_nonzero(entries == low if low == high else (low <= entries) & (entries < high), axis=1)
    unknown = np.count_nonzero(np.isnan(entries), axis=1)
    most = width if trials < FEW_TRIALS else min(width, (counts + unknown).max() + 1)
    lower, upper = (Sample.of(each.astype(float)).average(confidence, 0, most) for each in (counts, counts + unknown))
    return Interval(None if unknown.any() else counts.sum() / entries.size, lower.low / width, upper.high / width)
