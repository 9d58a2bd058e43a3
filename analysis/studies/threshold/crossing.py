"""What a finished search has found: an estimate, its interval, and what must be said of it."""

import math
from dataclasses import replace
from fractions import Fraction

from ....simulate.engine.store import Store
from ....simulate.formulas.printing import Number, show
from ...estimation.fits.correlations import Sampled
from ...estimation.fits.datum import Datum
from ...estimation.intervals import Interval
from ...estimation.methods import splitting
from .node import Node
from .search import Search, crossings
from .tangent import Tangent

# A law is smooth, and a whole threshold is rounded. All are rounded one way, and a law may allow for that or not.
ROUNDING_VARIANCE, ROUNDING_SHIFT = 1 / 12, 1 / 2
NOT_MONOTONE = "the measurement, less its bound, is not monotone"


def threshold(search: Search) -> Interval:
    if search.bracket is None:
        return Interval()
    if search.is_whole:
        return Interval(search.estimate, *search.ends).map(int)
    low, high = search.ends
    return Interval(None if _is_too_near_zero(search) else float(search.estimate), float(low), float(high))


def _is_too_near_zero(search: Search) -> bool:
    """Tell whether exact values missed the precision, which they do only for a threshold at or near 0."""
    return all(node.is_exact and node.holds is not None for node in search.tried) and not search.is_precise


def datum(search: Search, store: Store) -> Datum | None:
    """Return the threshold as a point of a fit. Its error is that of the tangent's zero, by the trials' influences."""
    if search.bracket is None or (value := threshold(search).value) is None:
        return None
    rounding, shift = (ROUNDING_VARIANCE, ROUNDING_SHIFT) if search.is_whole else (0.0, 0.0)
    inside, tangent = search.inside, search.tangent()
    if all(node.is_exact for node in inside):
        return Datum(value, math.sqrt(rounding), shared=shift)
    sampled = _error_of(tangent) if tangent else None
    noise = sampled.standard_error(store) if sampled else 0.0
    # Where even the nearest values are far from the bound, the curve between them is not known to be straight.
    (low, high), is_resolved = search.ends, noise > 0 and any(node.holds is None for node in inside)
    error = math.hypot(noise, math.sqrt(rounding), 0 if is_resolved else float(high - low) / math.sqrt(12))
    is_doubtful = bool(any(node.latest.doubt for node in search.bracket) or _turn(search.tried))
    return Datum(value, error, replace(sampled, share=noise / error) if sampled else None, is_doubtful, shift)


def _error_of(tangent: Tangent) -> Sampled:
    """Write the error of a tangent's zero, in the key's units, as a sum of the errors of statistics."""
    stretch, terms = tangent.value_at() if tangent.is_logarithmic else 1, []
    for node, pull in zip(tangent.nodes, tangent.pulls, strict=True):
        [(_, large, _)] = node.statement.inequalities
        weight, trials = stretch * pull / max(1e-300, float(tangent.unit)), range(node.first, node.first + node.trials)
        terms += [(weight if each is node.sides[large] else -weight, each, trials) for each in node.sampled]
    return Sampled(terms)


def remarks(search: Search, key: str) -> list[str]:
    tried, found = search.tried, []
    if search.bracket is None:
        found.append(_why_no_crossing(tried, key))
    elif not search.is_rising:
        found.append("it holds up to this value")
    if len(changes := crossings(tried)) > 1:
        others = " and ".join(f"from {show(low.value)} to {show(high.value)}" for low, high in changes[:-1][:3])
        found.append(f"{NOT_MONOTONE}: this is the last crossing that was found, and another lies {others}")
    elif turn := _turn(tried):
        found.append(f"{NOT_MONOTONE}: it turns near {key} = {show(turn.value)}")
    if search.bracket:
        if _is_too_near_zero(search):
            found.append(
                "the precision is not reached: the threshold is 0, or so near it that between must be narrowed"
            )
        elif not search.is_precise:
            obstacles = (node.obstacle for node in search.inside if node.holds is None)
            found.append(f"the precision is not reached: {next(filter(None, obstacles), 'raise trials')}")
        found += dict.fromkeys(node.latest.doubt for node in search.bracket if node.latest.doubt)
    if any(node.climbs for node in tried):
        found.append(splitting.CAVEAT)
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
