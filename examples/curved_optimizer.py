"""Balkanski, Rubinstein and Singer's optimizer for curvature c, from "The Power of Optimization from Samples".

Its samples must be uniform among the sets of at most `budget` elements.

learnopt study=optimize optimizer=examples/curved_optimizer.py:pick design=at_most_k c=0.5 N=16*n
"""

import numpy as np


def pick(A, b, budget, rng, c):
    sizes, shuffled = A.sum(axis=1), rng.permutation(A.shape[1])
    full, short = sizes == budget, sizes == budget - 1

    def mean(marks, values):
        counts = marks.sum(axis=0)
        return values @ marks / np.where(counts, counts, np.nan)

    # An element's expected gain, on joining a random set. It is NaN, and ranks last, if no sample tells.
    gains = mean(A[full], b[full]) - mean(1 - A[short], b[short])
    best = shuffled[np.argsort(-gains[shuffled], kind="stable")[:budget]]
    beats_chance = short.any() and (1 - c) * np.nansum(gains[best]) >= b[short].mean()
    return best if beats_chance else shuffled[:budget]
