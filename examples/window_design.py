"""A design: each row is a window of k neighbouring elements on a circle.

learnopt design=examples/window_design.py:rows n=16 k=3
"""

import numpy as np


def rows(rng, count, n, p, k):
    first = rng.integers(n, size=(count, 1))
    return (np.arange(n) - first) % n < k
