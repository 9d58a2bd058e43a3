"""What is random in a trial besides its rows: weights, noise and the order that breaks ties.

Each has a stream of its own, keyed by the seed alone or with n. So cells that differ in N, design, budget or
optimizer share them, and are compared in pairs. Functions return one row for each trial of a range.
"""

import math
from functools import lru_cache

import numpy as np

from ..kernels import Array
from ..kernels.bits import no_refcount
from ..kernels.jit import inlined, kernel
from ..kernels.keys import stream_key
from ..kernels.streams import below, new_stream, rewind, uniform

LAWS = ("uniform", "exponential", "pareto", "sparse")
UNIFORM, EXPONENTIAL, PARETO, SPARSE, NORMAL = range(5)

key = lru_cache(maxsize=64)(stream_key)


def weights(law: str, parameter: float, n: int, seed: int, trials: range) -> Array:
    return variates(LAWS.index(law), parameter, key("weights", seed, n), trials.start, len(trials), n)


def noise(N: int, seed: int, trials: range) -> Array:
    """Return standard normal noise. A shorter row is the start of a longer one."""
    return variates(NORMAL, 0.0, key("noise", seed), trials.start, len(trials), N)


def noise_stream(seed: int, trial: int) -> Array:
    """Return the stream from which `next_noise` gives a row of `noise` piece by piece."""
    return new_stream(key("noise", seed), trial)


def shuffle(n: int, seed: int, trial: int) -> Array:
    return permutation(key("ties", seed, n), trial, n)


@no_refcount
@inlined
def variate(law: int, parameter: float, stream: Array) -> float:
    """Draw one value: by the inverse of the distribution function, or by Box and Muller's method for the normal law."""
    value = 1.0 - uniform(stream)  # in (0, 1]
    if law == EXPONENTIAL:
        value = abs(math.log(value))
    elif law == PARETO:
        value = value ** (-1 / parameter)
    elif law == SPARSE:
        value = value / parameter if value <= parameter else 0.0
    elif law == NORMAL:
        value = math.sqrt(-2 * math.log(value)) * math.cos(2 * math.pi * uniform(stream))
    return value


@kernel
def variates(law: int, parameter: float, key: Array, first: int, trials: int, size: int) -> Array:
    values = np.empty((trials, size))
    stream = new_stream(key, first)
    for row in range(trials):
        rewind(stream, first + row)
        for column in range(size):
            values[row, column] = variate(law, parameter, stream)
    return values


@kernel
def next_noise(stream: Array, count: int) -> Array:
    values = np.empty(count)
    for place in range(count):
        values[place] = variate(NORMAL, 0.0, stream)
    return values


@kernel
def permutation(key: Array, trial: int, n: int) -> Array:
    """Draw a uniform permutation, by Fisher and Yates's method."""
    order = np.empty(n, np.int32)
    stream = new_stream(key, trial)
    for last in range(n):
        other = below(stream, last + 1)
        order[last] = order[other]
        order[other] = last
    return order
