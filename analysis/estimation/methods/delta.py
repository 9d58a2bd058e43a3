"""The delta method: the interval of a formula in several averages, from the formula's tangent plane.

To first order, the formula's error is the mean of one number for each trial: the sum of the trial's influences on the
averages, each times the formula's slope. Those numbers get Student's interval. That needs a formula that is nearly
linear as far out as the averages may be wrong, and enough trials for a normal law. Both are checked.
"""

import math
from collections.abc import Callable

import numpy as np

from ....simulate.kernels import Array
from ..look import Look
from ..sample import Sample

LEAST_TRIALS = 200
TRIALS_PER_SKEWNESS = 100  # times the skewness squared. Cochran's 25 is laxer, but here a wider interval is at hand
PROBES, PROBE_REACH = 256, 2  # the formula is tried at so many likely values, spread this many times wider
MOST_BEND = 0.1  # its distance from the plane there, over the spread along the plane


def delta_margin(formula: Callable[[Array], Array], values: Array, influences: Array, look: Look) -> float | None:
    """Return the half-width of the interval, or None where the method does not apply.

    `formula` maps columns of averages to its values. `influences` has a row for each average and a column for each of
    the first trials, which may be fewer than the look has.
    """
    count = influences.shape[1]
    if look.trials < LEAST_TRIALS or not np.isfinite(influences).all():
        return None
    shrinkage = math.sqrt(count / look.trials)
    # The rows of `directions` are uncorrelated, and each moves the averages by its column of `moves`.
    scales = np.linalg.norm(influences, axis=1, keepdims=True)
    if not scales.all():
        return None
    left, sizes, directions = np.linalg.svd(influences / scales, full_matrices=False)
    moves = scales * left * sizes * shrinkage
    slopes = _slopes(lambda steps: formula(values[:, None] + moves @ steps), len(values))
    if slopes is None:
        return None
    total = slopes @ directions / np.linalg.norm(slopes)
    if not all(_is_nearly_normal(each, look.trials) for each in (total, *(influences / scales))):
        return None
    _, _, high = Sample.of(total * count).average(look.confidence, -math.inf, math.inf)
    return float(high * np.linalg.norm(slopes))


def _slopes(function: Callable[[Array], Array], dimension: int) -> Array | None:
    """Fit a plane to a function of standard normal numbers. Return None unless it is nearly that plane."""
    steps = PROBE_REACH * np.random.default_rng(0).standard_normal((dimension, PROBES))
    [middle] = function(np.zeros((dimension, 1)))
    rises = function(steps) - middle
    if not np.isfinite(rises).all() or not np.abs(rises).max() > 1e-10 * abs(middle):
        return None
    slopes: Array = np.linalg.lstsq(steps.T, rises)[0]
    return slopes if np.linalg.norm(rises - slopes @ steps) <= MOST_BEND * np.linalg.norm(slopes @ steps) else None


def _is_nearly_normal(influences: Array, trials: int) -> bool:
    """Tell whether a mean over so many trials has about a normal law. The influences have length 1."""
    skewness = math.sqrt(len(influences)) * float(np.sum(influences**3))
    return trials >= TRIALS_PER_SKEWNESS * skewness**2 and not Sample.of(influences).has_heavy_tail
