"""A quantity: whether non-negative least squares recovers weights of which s are not zero.

learnopt study=measure quantity=examples/sparse_recovery.py:recovers of='P(recovers)' n=200 s=56 N=100 trials=200
"""

import numpy as np
from scipy.optimize import nnls


def recovers(A, rng, s):
    n = A.shape[1]
    weights = np.zeros(n)
    weights[rng.choice(n, s, replace=False)] = rng.uniform(1, 2, s)
    found, _ = nnls(A, A @ weights, maxiter=100 * n)
    return np.abs(found - weights).max() < 1e-6
