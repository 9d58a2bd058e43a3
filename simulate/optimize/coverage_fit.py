"""Fits a coverage function to the samples and maximises the fit, which sees that two good elements overlap.

    f(S) ≈ Σ_{i∈S} w_i + Σ_u c_u·(1 − ∏_{i∈S} (1 − q_iu)),    w, c ≥ 0,  0 ≤ q < 1.

Only the candidates, the best elements of an additive fit a, get a q. Projected Adam (Kingma and Ba, 2015) descends
the squared error on batches of samples. Two penalties steady it: a quadratic one ties each candidate's value alone,
w_i + Σ_u c_u·q_iu, to a_i, and a linear one, in proportion to the present error, keeps q sparse. Several fits from
random starts are summed. The sum is maximised greedily, and then by exchanging one element at a time.

Values are in units of the candidates' mean a_i, so that one set of constants serves every input.
"""

import math

import numpy as np

from ..kernels import Array
from ..kernels.jit import float_kernel
from .models import additive, in_batches
from .objectives import SetFunction
from .sets import Sets

CANDIDATES, HIDDEN_ITEMS, FITS = 400, 64, 4
STEPS, BATCHES, BATCH_ONES, RATE = 2000, 10, 40_000, 0.03
TIE_TO_ADDITIVE, SPARSITY = 0.02, 0.15
LARGEST_Q = 0.99
EXCHANGE_ROUNDS = 3

Single = np.float32  # twice as many to a vector instruction


def fit_and_maximize(
    A: Sets, b: Array, weights: Array, budget: int, rng: np.random.Generator
) -> tuple[Array, SetFunction]:
    """Return the chosen set and the model, which is the mean of the fits. `weights` are those of an additive fit."""
    order = np.argsort(-weights, kind="stable")
    m = min(A.n, max(CANDIDATES, 3 * budget))
    a = weights[order].clip(0)
    unit = a[:m].mean()
    if unit <= 1e-12 * np.abs(b).max():
        return order[:budget], additive(weights.clip(0))
    rank = order.argsort().astype(np.int32)
    ws, cs, qs = zip(*(fit(A.renumbered(rank), b / unit, a / unit, m, rng) for _ in range(FITS)), strict=True)
    w, c, q = np.sum(ws, axis=0), np.concatenate(cs), np.hstack(qs)

    def model(sets: Sets) -> Array:
        by_rank = sets.renumbered(rank)
        covered = -np.expm1(by_rank.sparse()[:, :m] @ np.log1p(-q))
        values: Array = (by_rank.times(w) + covered @ c) * unit / FITS
        return values

    return order[maximize(w[:m], c, q, budget)], in_batches(model, len(c))


def fit(A: Sets, b: Array, a: Array, m: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """Return one fit (w, c, q), where the first m elements are the candidates."""
    # At the start each candidate has most of its value in a few hidden items.
    q = (0.4 * a[:m, None] * rng.random((m, HIDDEN_ITEMS)) ** 3).clip(0, 0.9)
    c = np.full(HIDDEN_ITEMS, 10 / HIDDEN_ITEMS)
    w = np.concatenate([a[:m] - q @ c, a[m:]]).clip(0)
    x = np.concatenate([w, c, q.ravel()]).astype(Single)
    batches = min(A.N, max(min(BATCHES, 1 + A.N // 32), len(A.members) // BATCH_ONES))
    descend(A.starts, A.members, b.astype(Single), a.astype(Single), x, batches, max(STEPS, 10 * batches))
    w, c, q = np.split(x.astype(np.float64), [A.n, A.n + HIDDEN_ITEMS])
    return w, c, q.reshape(m, HIDDEN_ITEMS)


def maximize(w: Array, c: Array, q: Array, budget: int) -> list[int]:
    """Add the element of largest gain. Once the set is full, the oldest element leaves first, and may come back."""
    chosen: list[int] = []
    for _ in range((1 + EXCHANGE_ROUNDS) * budget):
        if len(chosen) == budget:
            del chosen[0]
        gains = w + q @ (c * (1 - q[chosen]).prod(axis=0))
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return chosen


@float_kernel
def descend(starts: Array, members: Array, b: Array, a: Array, x: Array, batches: int, steps: int) -> None:
    """Run Adam on x in place. It holds w, c and q, one after another, and so does its gradient."""
    n, N, H = len(a), len(b), HIDDEN_ITEMS
    gradient, mean, square = np.zeros(len(x), Single), np.zeros(len(x), Single), np.zeros(len(x), Single)
    w, c, q = x[:n], x[n : n + H], x[n + H :].reshape(-1, H)
    dw, dc, dq = gradient[:n], gradient[n : n + H], gradient[n + H :].reshape(-1, H)
    seen = len(members) / (n * batches)  # how often a batch holds an element
    offset = 0.0
    for step in range(steps):
        first, last = step % batches * N // batches, (step % batches + 1) * N // batches
        bias, variance = add_errors(starts[first : last + 1], members, b[first:last], offset, w, c, q, dw, dc, dq)
        # Every parameter moves the mean error, which would swamp the rest of the gradient. So most of it is set aside.
        offset = 0.9 * (offset + bias)
        add_penalties(a, TIE_TO_ADDITIVE * seen, SPARSITY * math.sqrt(variance * seen / batches), w, c, q, dw, dc, dq)
        unbiased = math.sqrt(1 - 0.99 ** (step + 1.0)) / (1 - 0.9 ** (step + 1.0))
        adam(x, gradient, mean, square, RATE * unbiased * min(1.0, 2 * (1 - step / steps)), n + H)


@float_kernel
def add_errors(
    starts: Array, members: Array, b: Array, offset: float,
    w: Array, c: Array, q: Array, dw: Array, dc: Array, dq: Array,
) -> tuple[float, float]:  # fmt: skip
    """Add the gradient of half the squared error, dq without its factor c_u/(1 − q_iu). Returns mean r and mean r²."""
    H, one = q.shape[1], Single(1)
    missed = np.empty(H, Single)  # ∏ (1 − q_iu)
    candidates = np.empty(len(w), np.uint32)
    total = squares = 0.0
    for row in range(len(b)):
        r, size = Single(-b[row] - offset), 0
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            i = np.uint32(members[place])
            r += w[i]
            candidates[size] = i
            size += int(i < len(q))
        if size:
            for u in range(H):
                missed[u] = one
            for place in range(size):
                i = candidates[place]
                for u in range(H):
                    missed[u] = max(missed[u] * (one - q[i, u]), Single(1e-20))  # subnormal numbers are slow
            for u in range(H):
                r += c[u] * (one - missed[u])
            for u in range(H):
                dc[u] += r * (one - missed[u])
                missed[u] *= r
            for place in range(size):
                i = candidates[place]
                for u in range(H):
                    dq[i, u] += missed[u]
        for place in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            dw[np.uint32(members[place])] += r
        total += float(r)
        squares += float(r * r)
    return total / len(b), squares / len(b)


@float_kernel
def add_penalties(
    a: Array, tie: float, sparsity: float, w: Array, c: Array, q: Array, dw: Array, dc: Array, dq: Array
) -> None:
    """Add the gradient of the penalties, and give dq its factor."""
    for i in range(len(q)):
        excess = w[i] - a[i]
        for u in range(q.shape[1]):
            excess += c[u] * q[i, u]
        pull = Single(tie * excess + sparsity)
        dw[i] += pull
        for u in range(q.shape[1]):
            dq[i, u] = c[u] * (dq[i, u] / (Single(1) - q[i, u]) + pull)
            dc[u] += pull * q[i, u]


@float_kernel
def adam(x: Array, gradient: Array, mean: Array, square: Array, rate: float, first_q: int) -> None:
    """Take one projected step, and clear the gradient."""
    for i in range(len(x)):
        slope = gradient[i] + Single(1e-12)  # so that the moments never decay to subnormal numbers
        mean[i] = Single(0.9) * mean[i] + Single(0.1) * slope
        square[i] = Single(0.99) * square[i] + Single(0.01) * slope * slope
        moved = max(Single(0), x[i] - Single(rate) * mean[i] / (np.sqrt(square[i]) + Single(1e-6)))
        x[i] = moved if i < first_q else min(moved, Single(LARGEST_Q))
        gradient[i] = 0
