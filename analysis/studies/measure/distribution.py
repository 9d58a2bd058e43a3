"""The table `distribution`: a row for each value of an integer, and else for each bin."""

import math
from collections.abc import Iterator

import numpy as np

from ....simulate.engine.store import Store
from ....simulate.kernels import Array
from ...estimation.exact.values import exact_law
from ...estimation.histogram import Histogram
from ...estimation.intervals import share
from ...estimation.look import NO_CONSTANTS
from ...output.tables.rows import Row
from .pooled import pooled_entries, pooled_share
from .reading import Reading

MOST_INTEGERS = 1000  # with more distinct values they go into bins too
FEW_VALUES = 20  # up to so many values that are no integers get a row each, if trials repeat them
MOST_BINS = 60
OUTLYING = 0.005  # at each end, this share of the values may lie in one wide bin
EVEN = 0.3  # two steps of a lattice in a row differ by at most about this share


def distribution_rows(reading: Reading, store: Store, trials: int) -> Iterator[Row]:
    """Yield a row for each value or bin. A bin holds the values from `low` up to, but not including, `high`."""
    [variable] = reading.statistic.variables
    if variable.measurement.pooled:
        entries = pooled_entries(variable, store, trials)
        for low, high, _ in _finite_rows(Histogram.of([entries.ravel()], -math.inf)):
            found = pooled_share(entries, low, high, reading.sampling.confidence)
            yield reading.keys | {"low": low, "high": high} | found.columns("share", "ci") | {"exact": None}
        return
    histogram, law = variable.histogram(store, trials), exact_law(variable, NO_CONSTANTS)
    rows = [(-math.inf, -math.inf, histogram.minus_infinite)] if histogram.minus_infinite else []
    rows += _finite_rows(histogram)
    rows += [(math.inf, math.inf, histogram.infinite)] if histogram.infinite else []
    for low, high, count in rows:
        found = share(count, histogram.trials, reading.sampling.confidence, int(histogram.undecided(high)))
        exact = law.share_between(low, high, includes_high=low == high) if law else None
        yield reading.keys | {"low": low, "high": high} | found.columns("share", "ci") | {"exact": exact}


def _finite_rows(histogram: Histogram) -> list[tuple[float, float, int]]:
    values, repeats = histogram.values, histogram.repeats
    is_whole = bool((values % 1 == 0).all())
    are_apart = (np.diff(values) > 1e-9 * np.abs(values[1:])).all()
    is_few = len(values) <= min(FEW_VALUES, max(1, repeats.sum() // 10)) and are_apart
    if is_few or (is_whole and len(values) <= MOST_INTEGERS and np.abs(values).max(initial=0) < 2**53):
        return list(zip(values.tolist(), values.tolist(), repeats.tolist(), strict=True))
    edges = _edges(values, repeats, is_whole)
    counts = np.bincount(np.searchsorted(edges, values, side="right") - 1, repeats, len(edges) - 1).astype(int)
    return list(zip(edges[:-1].tolist(), edges[1:].tolist(), counts.tolist(), strict=True))


def _edges(values: Array, repeats: Array, is_whole: bool) -> Array:
    """Choose edges for about 2·∛trials bins over all but the outlying values. The last is above every value.

    The edges are round numbers, unless the values lie on a lattice. Bins with unlike shares of its points would look
    like a comb, so there a bin is a whole number of steps wide, and its edges lie midway between two points.
    """
    shares = repeats.cumsum() / repeats.sum()
    low, high = values[np.searchsorted(shares, [OUTLYING, 1 - OUTLYING])]
    if low == high:
        low, high = values[0], values[-1]
    bins, finest = min(MOST_BINS, 2 * repeats.sum() ** (1 / 3)), max(1e-9 * max(abs(low), abs(high)), 1e-300)
    rough = max((high - low) / bins, finest)  # the width of a bin, before it is raised to 1, 2 or 5 times 10^exponent
    exponent = math.floor(math.log10(max(rough, 1) if is_whole else rough))
    factor = next(factor for factor in (1, 2, 5, 10) if factor * 10.0**exponent >= rough or factor == 10)
    step, origin = factor * 10.0**exponent, 0.0
    points = values[np.diff(values, prepend=-np.inf) > finest]  # values that differ by rounding are one point
    spacing = _spacing(points[(low - finest <= points) & (points <= high)]) if repeats.max() > 1 else None
    if is_lattice := spacing and not (is_whole and spacing == 1):
        step, origin = spacing * math.ceil(rough / spacing), low - spacing / 2

    def place_of(value: float) -> int:
        return math.floor((value - origin) / step)

    inner, first, last = range(place_of(low), place_of(high) + 2), place_of(values[0]), place_of(values[-1]) + 1
    # An end that lies near is reached by more bins, and a far one by a single wide bin.
    places = sorted(
        {first, last, *range(max(first, inner[0] - len(inner) // 2), min(last, inner[-1] + len(inner) // 2))}
    )
    if is_lattice:
        edges = _midway(origin + step * np.array(places, float), points)
    else:
        edges = np.array([float(f"{place * factor}e{exponent}") for place in places])
    edges[0], edges[-1] = min(edges[0], values[0]), max(edges[-1], math.nextafter(values[-1], math.inf))
    return edges


def _spacing(points: Array) -> float | None:
    """Return the usual step between these points, if most of them lie on a lattice, which a function may have bent."""
    steps = np.diff(points)
    is_even = np.abs(np.diff(np.log(steps))) < EVEN
    return float(np.sort(steps)[len(steps) // 2]) if len(steps) > 1 and is_even.mean() > 0.5 else None


def _midway(edges: Array, points: Array) -> Array:
    """Move each edge to the middle of its two neighbours, unless a point of the lattice is missing between them."""
    steps = np.diff(points, prepend=-np.inf, append=np.inf)
    above = np.searchsorted(points, edges)
    beside = np.minimum(np.roll(steps, 1), np.roll(steps, -1))
    is_moved = steps[above] < 1.9 * beside[above]
    edges[is_moved] = points[above[is_moved]] - steps[above[is_moved]] / 2
    return np.unique(edges)
