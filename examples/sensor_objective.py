"""An objective: the expected number of 50 events that the chosen sensors detect, all placed at random in a square.

learnopt study=optimize objective=examples/sensor_objective.py:make n=16 k=3
"""

import numpy as np


def make(rng, n):
    sensors, events = rng.random((n, 1, 2)), rng.random((50, 2))
    detects = 0.9 * np.exp(-np.square(sensors - events).sum(axis=2) / 0.05)
    log_misses = np.log1p(-detects)

    def f(A):
        return (1 - np.exp(A @ log_misses)).sum(axis=1)

    return f
