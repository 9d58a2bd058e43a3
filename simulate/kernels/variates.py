"""Normal and Student numbers from the keyed streams. Both laws are exact up to rounding, and no tail is cut off.

Normal numbers come from Marsaglia and Tsang's ziggurat. It covers the area under f(x) = exp(−x²/2) with layers of
equal area: rectangles, and a base that has the tail too. A point is drawn in a uniform layer, and kept if under f.
Nearly all points are left of the next layer's edge, and so cost one word and one comparison.
"""

import math

import numpy as np

from . import Array
from .bits import no_refcount
from .jit import inlined, kernel
from .streams import new_stream, next_word, rewind, uniform

LAYERS = 256
TAIL_START = 3.654152885361009  # with which the last layer ends at the top of f


def _layers() -> tuple[Array, Array]:
    """Return the layers' right edges and the heights of their floors. The base counts as a rectangle of its area."""
    height = math.exp(-(TAIL_START**2) / 2)
    area = TAIL_START * height + math.sqrt(math.pi / 2) * math.erfc(TAIL_START / math.sqrt(2))
    edges, heights = [area / height, TAIL_START], [0.0, height]
    while len(edges) < LAYERS:
        heights.append(heights[-1] + area / edges[-1])
        edges.append(math.sqrt(-2 * math.log(heights[-1])))
    return np.array([*edges, 0.0]), np.array([*heights, 1.0])


EDGES, HEIGHTS = _layers()


@no_refcount
@kernel
def exponential(stream: Array) -> float:
    """A small uniform number has few digits. The law has no memory, so the draw goes on from there with a new one."""
    passed, fraction = 0.0, uniform(stream)
    while fraction < 1 / 8:
        passed, fraction = passed + math.log(8), uniform(stream)
    return passed - math.log(fraction)


@no_refcount
@kernel
def normal_tail(stream: Array) -> float:
    """Draw a normal number above TAIL_START, by rejection from an exponential one."""
    while True:
        excess = exponential(stream) / TAIL_START
        if excess**2 < 2 * exponential(stream):
            return TAIL_START + excess


@no_refcount
@inlined
def normal(stream: Array) -> float:
    while True:
        word = np.int64(next_word(stream))
        layer, signed_fraction = word & (LAYERS - 1), (word >> 10 | 1) * 2.0**-53  # from different bits, and never 0
        x = float(signed_fraction * EDGES[layer])
        if abs(x) < EDGES[layer + 1]:
            return x
        if layer == 0:
            return math.copysign(normal_tail(stream), x)
        if HEIGHTS[layer] + uniform(stream) * (HEIGHTS[layer + 1] - HEIGHTS[layer]) < math.exp(-x * x / 2):
            return x


@no_refcount
@kernel
def student(stream: Array, df: float) -> float:
    """Draw Z·√((df − 2)/χ²), which has variance 1. χ²/2 is a gamma number, by Marsaglia and Tsang's method."""
    scale = df / 2 - 1 / 3
    while True:
        x = normal(stream)
        cube = (1 + x / math.sqrt(9 * scale)) ** 3
        if cube > 0 and exponential(stream) > scale * (cube - 1 - math.log(cube)) - x * x / 2:
            return normal(stream) * math.sqrt((df - 2) / (2 * scale * cube))


@kernel
def real_matrices(key: Array, trials: Array, N: int, n: int, df: float) -> Array:
    """Return trials × N × n independent Student numbers, drawn row by row. They are normal if df is infinite."""
    entries, stream = np.empty((len(trials), N * n)), new_stream(key, 0)
    for index in range(len(trials)):
        rewind(stream, trials[index])
        for place in range(N * n):
            entries[index, place] = normal(stream) if math.isinf(df) else student(stream, df)
    return entries.reshape(len(trials), N, n)
