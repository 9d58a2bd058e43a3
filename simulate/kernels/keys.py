"""The keys of random streams, and the streams for code outside kernels."""

import hashlib
from collections.abc import Iterable, Iterator

import numpy as np

from . import Array


def stream_key(*purpose: object) -> Array:
    """Return two words that name a family of streams, one for each trial."""
    digest = hashlib.sha256("/".join(map(str, purpose)).encode()).digest()
    return np.frombuffer(digest[:16], "<u8").copy()


def generator(key: Array, trial: int) -> np.random.Generator:
    """Return the trial's stream for code outside kernels. Making one costs about 30 µs."""
    return np.random.Generator(np.random.Philox(key=key, counter=np.array([0, trial, 0, 0], np.uint64)))


def generators(key: Array, trials: Iterable[int]) -> Iterator[np.random.Generator]:
    """Yield each trial's stream in a tenth of that time, by rewinding one generator. So each ends with the next."""
    rng = generator(key, 0)
    start = rng.bit_generator.state
    for trial in trials:
        start["state"]["counter"][1] = trial
        rng.bit_generator.state = start
        yield rng
