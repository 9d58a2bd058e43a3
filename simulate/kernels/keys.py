"""The keys of random streams, and the streams for code outside kernels."""

import hashlib

import numpy as np

from . import Array


def stream_key(*purpose: object) -> Array:
    """Two words that name a family of streams, one for each trial."""
    digest = hashlib.sha256("/".join(map(str, purpose)).encode()).digest()
    return np.frombuffer(digest[:16], "<u8").copy()


def generator(key: Array, trial: int) -> np.random.Generator:
    """The trial's stream for code outside kernels. Making one costs about 30 µs."""
    return np.random.Generator(np.random.Philox(key=key, counter=np.array([0, trial, 0, 0], np.uint64)))
