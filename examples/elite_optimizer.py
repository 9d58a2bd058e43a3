"""An optimizer: the elements that occur most often in the best fifth of the samples.

learnopt study=optimize optimizer=average_weight,examples/elite_optimizer.py:pick
"""

import numpy as np


def pick(A, b, budget, rng):
    counts = A[b >= np.quantile(b, 0.8)].sum(axis=0)
    shuffled = rng.permutation(len(counts))  # so that ties fall at random
    return shuffled[np.argsort(-counts[shuffled], kind="stable")[:budget]]
