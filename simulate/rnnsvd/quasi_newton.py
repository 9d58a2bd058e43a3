"""The memory of L-BFGS, and its two-loop recursion (Nocedal, 1980) with a diagonal preconditioner."""

import numpy as np

from ..kernels import Array
from ..kernels.jit import float_kernel

PAIRS = 8


class Memory:
    """Keeps the latest steps, and the changes of the gradient along them, in a ring."""

    def __init__(self, size: int) -> None:
        self.steps, self.changes = np.empty((PAIRS, size)), np.empty((PAIRS, size))
        self.curvatures, self.count = np.empty(PAIRS), 0

    def add(self, step: Array, change: Array) -> None:
        if (curvature := step @ change) > 0:  # or the next direction might lead uphill
            slot = self.count % PAIRS
            self.steps[slot], self.changes[slot], self.curvatures[slot] = step, change, curvature
            self.count += 1

    def direction(self, gradient: Array, preconditioner: Array) -> Array:
        direction = -gradient
        _times_inverse_hessian(direction, self.steps, self.changes, self.curvatures, self.count, preconditioner)
        return direction


@float_kernel
def _times_inverse_hessian(
    vector: Array, steps: Array, changes: Array, curvatures: Array, count: int, preconditioner: Array
) -> None:
    size, oldest = len(vector), max(count - PAIRS, 0)
    shares = np.empty(PAIRS)
    for pair in range(count - 1, oldest - 1, -1):
        slot, product = pair % PAIRS, 0.0
        for i in range(size):
            product += steps[slot, i] * vector[i]
        share = shares[slot] = product / curvatures[slot]
        for i in range(size):
            vector[i] -= share * changes[slot, i]

    scale = 1.0
    if count:
        slot, product = (count - 1) % PAIRS, 0.0
        for i in range(size):
            product += changes[slot, i] * preconditioner[i] * changes[slot, i]
        scale = curvatures[slot] / product
    for i in range(size):
        vector[i] *= scale * preconditioner[i]

    for pair in range(oldest, count):
        slot, product = pair % PAIRS, 0.0
        for i in range(size):
            product += changes[slot, i] * vector[i]
        share = shares[slot] - product / curvatures[slot]
        for i in range(size):
            vector[i] += share * steps[slot, i]
