"""The straight line through the measured excess near a crossing. It guides a search and gives the estimate.

No interval rests on it. Its axis is the logarithm of the key where that is positive, since curves are straighter so.
For the same reason its height is the logarithm of the ratio of the sides, where splitting measures a far tail.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ....simulate.formulas.printing import log10
from ....simulate.kernels import Array
from ....simulate.theory.reals import complement
from .node import Node, excess


@dataclass(frozen=True)
class Tangent:
    nodes: list[Node]
    is_logarithmic: bool
    zero: float  # the place on its axis at which the excess is 0
    pulls: Array  # how far the zero moves for a unit error in each node's excess
    slope: float  # in units of `unit`
    unit: Fraction

    @staticmethod
    def through(nodes: list[Node], is_rising: bool) -> "Tangent | None":
        """Fit it by least squares, weighted by trials. Return None unless it rises or falls as the curve does."""
        known = {node: gap for node in nodes if (gap := excess(node.latest)) is not None}
        stretches = dict.fromkeys(known, 1.0)  # of an error in the excess, when it becomes one in the height
        if all(node.climbs for node in known):
            tails = {node: _tail(node) for node in known if _tail(node) > 0}
            known = {node: _log_ratio(known[node], tail, _tail(node, of_bound=True)) for node, tail in tails.items()}
            stretches = {node: 1 / float(tail) for node, tail in tails.items()}
        if len({node.value for node in known}) < 2 or not (unit := max(map(abs, known.values()))):
            return None
        is_logarithmic = all(node.value > 1e-300 for node in known)
        places = np.array([math.log(node.value) if is_logarithmic else float(node.value) for node in known])
        heights = np.array([float(gap / unit) for gap in known.values()])
        trials = np.array([node.trials for node in known])
        weights = np.where(trials, trials, max(1, trials.max()))  # an exact value counts as the best of the others
        weights = weights / weights.sum()
        centre, span = float(weights @ places), float(np.ptp(places))
        offsets = (places - centre) / span
        to_slope = weights * offsets / (weights @ offsets**2) / span
        slope = float(to_slope @ heights)
        if not (slope > 0 if is_rising else slope < 0):
            return None
        shift = -float(weights @ heights) / slope
        pulls = -(weights + to_slope * shift) / slope * np.array([*stretches.values()])
        return Tangent(list(known), is_logarithmic, centre + shift, pulls, slope, unit)

    def value_at(self, offset: float = 0) -> float:
        """Return the key's value at this distance from the zero, along the line's axis."""
        return math.exp(min(700, self.zero + offset)) if self.is_logarithmic else self.zero + offset

    @property
    def margin(self) -> float:
        """Return the half-width of a node's interval times the root of its trials, as a distance along the axis."""
        sampled = [node for node in self.nodes if node.trials]
        widths = [float(node.width / self.unit) if node.width < 10**100 * self.unit else math.inf for node in sampled]
        trials = np.array([node.trials for node in sampled])
        return float(np.sum(np.multiply(widths, trials**1.5)) / max(1, trials.sum()) / 2 / abs(self.slope))


def _tail(node: Node, of_bound: bool = False) -> Fraction:
    """Return the distance of the estimate, or of the bound, from the one of 0 and 1 that the bound is near."""
    small, large = node.latest.small, node.latest.large
    measured, bound = (side.value or 0 for side in ((small, large) if small.evidence else (large, small)))
    chosen = bound if of_bound else measured
    return Fraction(complement(chosen) if 2 * bound > 1 else chosen)


def _log_ratio(gap: Fraction, tail: Fraction, bound: Fraction) -> Fraction:
    return Fraction(math.copysign(log10(tail / bound) * math.log(10), gap))
