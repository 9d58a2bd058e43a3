"""Random regular graphs and digraphs, by the switch chain.

A switch takes two edges ab and cd to ad and cb, unless that would repeat an edge or, in a graph, make a loop. Proposals
are symmetric and the chain is connected, so it converges to the uniform law. It starts from a circulant matrix with
its labels shuffled, and a dense matrix is drawn as the complement of a sparse one.
"""

import numpy as np

from ..kernels import Array
from ..kernels.bits import bit, columns_in_word, entry, words_for
from ..kernels.jit import inlined, kernel
from ..kernels.streams import below, new_stream

PROPOSALS_PER_EDGE = 50
LEAST_PROPOSALS = 500


@kernel
def shuffled(stream: Array, n: int) -> Array:
    order = np.arange(n)
    for last in range(n - 1, 0, -1):
        other = below(stream, last + 1)
        order[last], order[other] = order[other], order[last]
    return order


@kernel
def circulant_edges(stream: Array, n: int, k: int, symmetric: bool) -> Array:
    tails = shuffled(stream, n)
    heads = tails if symmetric else shuffled(stream, n)
    edges = np.empty((n * k // 2 if symmetric else n * k, 2), np.int64)
    for edge in range(len(edges)):
        vertex, lap = edge % n, edge // n
        # A graph of odd degree ends with half a lap, which joins opposite vertices.
        reach = n // 2 if symmetric and lap == k // 2 else lap + 1
        edges[edge, 0], edges[edge, 1] = tails[vertex], heads[(vertex + reach) % n]
    return edges


@inlined
def toggle(rows: Array, a: int, b: int, symmetric: bool) -> None:
    rows[a, b >> 6] ^= bit(b)
    if symmetric:
        rows[b, a >> 6] ^= bit(a)


@kernel
def switch(stream: Array, rows: Array, edges: Array, symmetric: bool) -> None:
    for _ in range(max(LEAST_PROPOSALS, PROPOSALS_PER_EDGE * len(edges))):
        first, second = below(stream, len(edges)), below(stream, len(edges))
        turned = below(stream, 2) if symmetric else 0
        a, b, c, d = edges[first, 0], edges[first, 1], edges[second, turned], edges[second, 1 - turned]
        if entry(rows, a, d) or entry(rows, c, b) or (symmetric and (a == d or c == b)):
            continue
        for tail, head in (a, b), (c, d), (a, d), (c, b):
            toggle(rows, tail, head, symmetric)
        edges[first, 1], edges[second, 1 - turned] = d, b


@kernel
def regular_rows(key: Array, trial: int, n: int, k: int, symmetric: bool) -> Array:
    stream = new_stream(key, trial)
    degree = min(k, n - symmetric - k)
    edges = circulant_edges(stream, n, degree, symmetric)
    rows = np.zeros((n, words_for(n)), np.uint64)
    for edge in range(len(edges)):
        toggle(rows, edges[edge, 0], edges[edge, 1], symmetric)
    if degree > 0:
        switch(stream, rows, edges, symmetric)
    if degree < k:
        for row in range(n):
            for word in range(rows.shape[1]):
                rows[row, word] ^= columns_in_word(n, word)
            if symmetric:
                rows[row, row >> 6] ^= bit(row)
    return rows
