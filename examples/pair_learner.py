"""A learner: ridge regression on the elements and on all pairs of them, so that it sees where two elements overlap.

learnopt study=measure of='E(test_error)' optimizer=inversion,examples/pair_learner.py:fit objective=karate k=4 N=8*n
"""

import numpy as np


def fit(A, b, budget, rng, pair_weight=0.1, penalty=0.01):
    def kernel(sets):
        shared = sets @ A.T  # the elements that each set has in common with each sample
        return shared + pair_weight * shared * (shared - 1) / 2

    coefficients = np.linalg.solve(kernel(A) + penalty * np.eye(len(A)), b)
    return lambda sets: kernel(sets) @ coefficients
