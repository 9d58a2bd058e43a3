"""What a finished search has found: an estimate, its interval, and what must be said of it."""

import math
from fractions import Fraction

import numpy as np

from ....simulate.formulas.printing import Number, show
from ....simulate.libraries import optimize, special
from ...estimation.fits.correlations import Sampled
from ...estimation.fits.datum import Datum
from ...estimation.intervals import Interval
from .node import Node, excess
from .search import Search, crossings

# A law is smooth, and a whole threshold is rounded. All are rounded one way, and a law may allow for that or not.
ROUNDING_VARIANCE, ROUNDING_SHIFT = 1 / 12, 1 / 2
EXACT_TRIALS = 10**15  # the weight of an exact value
NOT_MONOTONE = "the measurement, less its bound, is not monotone"


def threshold(search: Search) -> Interval:
    if search.bracket is None:
        return Interval()
    (low, high), zero = search.ends, _zero(search, *search.bracket)
    if not search.is_whole:
        return Interval(None if _is_too_near_zero(search) else float(zero), float(low), float(high))
    rounded = math.floor(zero) if search.bracket[0].holds else math.ceil(zero)
    return Interval(min(max(rounded, low), high), low, high).map(int)


def _is_too_near_zero(search: Search) -> bool:
    """Tell whether exact values missed the precision, which they do only for a threshold at or near 0."""
    return all(node.is_exact and node.holds is not None for node in search.tried) and not search.is_precise


def _inside(search: Search, low: Node, high: Node) -> list[Node]:
    return [node for node in search.tried if low.value <= node.value <= high.value]


def _zero(search: Search, low: Node, high: Node) -> Fraction:
    """Find where the monotone curve that lies nearest to the estimates crosses the bound."""
    direction = 1 if high.holds else -1
    known = {node: direction * gap for node in _inside(search, low, high) if (gap := excess(node.latest)) is not None}
    if low not in known or high not in known or known[low] == known[high]:
        return (low.value + high.value) / 2
    scale = max(map(abs, known.values()))
    weights = [node.trials or EXACT_TRIALS for node in known]
    heights = optimize.isotonic_regression([float(gap / scale) for gap in known.values()], weights=weights).x
    places = [float((node.value - low.value) / (high.value - low.value)) for node in known]
    distinct, level_of = np.unique(heights, return_inverse=True)
    centres = np.bincount(level_of, np.multiply(places, weights)) / np.bincount(level_of, weights)
    return low.value + (high.value - low.value) * Fraction(float(np.interp(0, distinct, centres)))


def datum(search: Search) -> Datum | None:
    """Return the threshold as a point of a fit.

    Each end lies where a look first decides, which is that look's number of standard errors away.
    """
    if search.bracket is None or (value := threshold(search).value) is None:
        return None
    low, high = search.bracket
    rounding, shift = (ROUNDING_VARIANCE, ROUNDING_SHIFT) if search.is_whole else (0.0, 0.0)
    nearest = max(_inside(search, low, high), key=lambda node: (node.trials, -abs(node.value - value)))
    if nearest.is_exact:
        return Datum(value, math.sqrt(rounding), shared=shift)

    # Where the inequality starts to hold, an error that raises its larger side lowers the threshold.
    [(_, large, _)] = nearest.statement.inequalities
    sign = -1 if high.holds else 1
    terms = [(sign if each is nearest.sides[large] else -sign, each) for each in nearest.sampled]
    first, last = search.ends
    errors_to_an_end = -special.ndtri((1 - search.sampling.confidence) / 2)
    error = math.sqrt((float(last - first) / 2 / errors_to_an_end) ** 2 + rounding)
    is_doubtful = bool(low.latest.doubt or high.latest.doubt or _turn(search.tried))
    return Datum(value, error, Sampled(terms, nearest.trials), is_doubtful, shift)


def remarks(search: Search, key: str) -> list[str]:
    tried, found = search.tried, []
    if search.bracket is None:
        found.append(_why_no_crossing(tried, key))
    elif search.bracket[0].holds:
        found.append("it holds up to this value")
    if len(changes := crossings(tried)) > 1:
        others = " and ".join(f"from {show(low.value)} to {show(high.value)}" for low, high in changes[:-1][:3])
        found.append(f"{NOT_MONOTONE}: this is the last crossing, and another lies {others}")
    elif turn := _turn(tried):
        found.append(f"{NOT_MONOTONE}: it turns near {key} = {show(turn.value)}")
    if search.bracket:
        if _is_too_near_zero(search):
            found.append(
                "the precision is not reached: the threshold is 0, or so near it that between must be narrowed"
            )
        elif not search.is_precise:
            obstacles = (node.obstacle for node in _inside(search, *search.bracket) if node.holds is None)
            found.append(f"the precision is not reached: {next(filter(None, obstacles), 'raise trials')}")
        found += dict.fromkeys(node.latest.doubt for node in search.bracket if node.latest.doubt)
    return found


def _why_no_crossing(tried: list[Node], key: str) -> str:
    where = f"from {key} = {show(tried[0].value)} to {show(tried[-1].value)}"
    undecided = [node for node in tried if node.holds is None]
    if not undecided:
        return f"no crossing: it {'holds' if tried[0].holds else 'fails'} at every value that was tried, {where}"
    remedy = undecided[0].obstacle or undecided[0].latest.doubt or "raise trials"
    return f"no crossing is shown {where}. It is undecided at {key} = {show(undecided[0].value)}: {remedy}"


def _turn(nodes: list[Node]) -> Node | None:
    """Find the deepest dip of the excess, or else its highest peak.

    At a dip it is surely below the excess at some value on each side, and at a peak surely above.
    """
    lows = [_less(node.latest.large.low, node.latest.small.high, -math.inf) for node in nodes]
    highs = [_less(node.latest.large.high, node.latest.small.low, math.inf) for node in nodes]
    inner = range(1, len(nodes) - 1)
    dips = [place for place in inner if highs[place] < min(max(lows[:place]), max(lows[place + 1 :]))]
    peaks = [place for place in inner if lows[place] > max(min(highs[:place]), min(highs[place + 1 :]))]
    if dips:
        return nodes[min(dips, key=highs.__getitem__)]
    return nodes[max(peaks, key=lows.__getitem__)] if peaks else None


def _less(x: Number, y: Number, if_unknown: float) -> Number:
    return x - y if isinstance(x, Fraction) and isinstance(y, Fraction) else if_unknown
