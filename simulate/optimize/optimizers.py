"""The optimizers. Each is a function from a `Problem` to a `Selection`, and is named in `registry.py`.

The trial renumbers the elements at random before an optimizer sees them. So "the first" of several equal elements,
here or inside a solver, is a random one.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..designs.design import Design
from ..kernels import Array
from ..kernels.jit import kernel
from ..plugins.plugin import Plugin
from .averages import RANKINGS, Sums, by_centred_mean, by_difference, by_mean, co_occurrence
from .coverage_fit import fit_and_maximize
from .least_squares import least_squares
from .models import root_of_additive
from .nonnegative_fits import bracketing_weights, nonnegative_least_squares
from .objectives import SetFunction
from .sets import Sets

TIE = 1e-9  # scores this close, relative to the largest, differ by rounding alone
SQUARING = "inversion_squared", "balcan_harvey"  # these fit weights to f²
RIDGE_PENALTIES = (0.001, 0.03, 0.3, 1.0, 3.0, 10.0, 100.0)


class Problem(NamedTuple):
    """Holds all that an optimizer sees."""

    A: Sets
    b: Array
    budget: int
    design: Design
    rng: Callable[[], np.random.Generator]  # made on request: one costs as much as a small trial
    tie: float = TIE

    def largest(self, scores: Array) -> Array:
        return largest(scores, self.budget, self.tie)


class Selection(NamedTuple):
    elements: Array
    weights: Array | None = None  # the estimate of an additive f's weights, with NaN for an element that has none
    model: SetFunction | None = None  # where it is not A·weights


def average_weight(problem: Problem) -> Selection:
    scores, weights = by_mean(Sums.of(problem.A, problem.b), problem.design)
    return Selection(problem.largest(scores), weights)


def mean_difference(problem: Problem) -> Selection:
    scores, weights = by_difference(Sums.of(problem.A, problem.b), problem.design)
    return Selection(problem.largest(scores), weights)


def centred_average(problem: Problem) -> Selection:
    scores, weights = by_centred_mean(Sums.of(problem.A, problem.b, with_sizes=True), problem.design)
    return Selection(problem.largest(scores), weights)


def inversion(problem: Problem) -> Selection:
    w = least_squares(problem.A, problem.b)
    return Selection(problem.largest(w), w)


def inversion_squared(problem: Problem) -> Selection:
    w = least_squares(problem.A, problem.b**2)
    return Selection(problem.largest(w), model=root_of_additive(w))


def ridge(problem: Problem) -> Selection:
    """The penalty is the one that best predicts every fourth sample from the others."""
    A, b = problem.A, problem.b
    held = np.arange(A.N) % 4 == 3
    train, test = A.subset(~held), A.subset(held)
    errors = [np.square(test.times(_shrunk(train, b[~held], penalty)) - b[held]).sum() for penalty in RIDGE_PENALTIES]
    w = _shrunk(A, b, RIDGE_PENALTIES[np.argmin(errors)])
    return Selection(problem.largest(w), w)


def nnls(problem: Problem) -> Selection:
    w = nonnegative_least_squares(problem.A, problem.b)
    return Selection(problem.largest(w), w)


def balcan_harvey(problem: Problem) -> Selection:
    w = bracketing_weights(problem.A, problem.b**2)
    return Selection(problem.largest(w), model=root_of_additive(w / (problem.A.n + 1)))


def coverage_fit(problem: Problem) -> Selection:
    A, b, budget, rng = problem.A, problem.b, problem.budget, problem.rng
    elements, model = fit_and_maximize(A, b, _shrunk(A, b, 0.1), budget, rng())
    return Selection(elements, model=model)


def best_sample(problem: Problem) -> Selection:
    A, b, budget, rng = problem.A, problem.b, problem.budget, problem.rng
    best = np.flatnonzero(b >= b.max() - problem.tie * np.abs(b).max())
    return Selection(np.sort(A.row(best[0] if len(best) == 1 else rng().choice(best)))[:budget])


def random(problem: Problem) -> Selection:
    return Selection(np.arange(problem.budget))


@kernel
def largest(scores: Array, budget: int, tie: float = TIE) -> Array:
    """Return the elements of largest score, the first among equals. NaN ranks last."""
    left, scale = np.empty(len(scores)), 0.0
    for i in range(len(scores)):
        left[i] = -np.inf if math.isnan(scores[i]) else scores[i]
        scale = max(scale, 0.0 if math.isnan(scores[i]) else abs(scores[i]))
    chosen = np.empty(budget, np.int64)
    for place in range(budget):
        top = -np.inf
        for score in left:
            top = score if score > top else top
        i = 0
        while not left[i] >= top - tie * scale:
            i += 1
        chosen[place], left[i] = i, np.nan  # NaN fails every comparison from here on
    return chosen


def _shrunk(A: Sets, b: Array, penalty: float) -> Array:
    """Return the weights of least squares, shrunk toward the mean weight."""
    center = np.full(A.n, b.sum() / max(1, len(A.members)))
    w: Array = center + least_squares(A, b - A.times(center), penalty)
    return w


def estimates_weights(optimizer: str | Plugin, design: Design) -> bool:
    if optimizer in RANKINGS:
        return not math.isnan(co_occurrence(design))
    return optimizer in ("inversion", "ridge", "nnls")


def has_model(optimizer: str | Plugin, design: Design) -> bool:
    """Tell whether it fits a function of sets. A plug-in may, and only a call can tell."""
    fits_more_than_weights = optimizer in (*SQUARING, "coverage_fit")
    return isinstance(optimizer, Plugin) or fits_more_than_weights or estimates_weights(optimizer, design)
