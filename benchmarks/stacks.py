"""Times whole trials of quantities of the matrix (drawn, evaluated and stored, on one core) beside batched NumPy.

Run `.venv/bin/python benchmarks/stacks.py`. It prints Markdown tables.

The peer draws the same law, bits from raw random bytes, in stacks that fit the cache, and stores nothing. A singular
value has two peers: `svd`, and `eigvalsh` on AᵀA, which loses a small value's digits. Neither tells a singular matrix
exactly. Every time is CPU time, the best of three rounds, with kernels compiled.
"""

import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from rank import ROUNDS, duration, markdown, seconds
from threadpoolctl import threadpool_limits

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.engine.blocks import Block, run_block, run_on_one_thread
from learnopt.simulate.engine.experiment import Experiment
from learnopt.simulate.engine.store import Store

TRIAL_SECONDS, PEER_SECONDS = 0.1, 0.02  # of one round. A block also costs some 4 ms, whatever its length
BLOCK_SECONDS = 0.5  # for the targets, nearer to the length of a real block
PEER_ENTRIES = 2**17  # in one stack
SIZES = (4, 8, 16, 32, 64, 128, 256)
FEW_SIZES = (4, 16, 64, 256)
PLUGIN_TARGET = 25e-6
# A quantity, its entries, N and n, and how many times as fast as its first peer it is meant to be.
TARGETS = [
    ("sigma_min", "binary", 32, 16, 5),
    ("sigma_min", "gaussian", 32, 16, 3),
    ("log_det", "binary", 64, 64, 0.5),
    ("log_det", "gaussian", 64, 64, 0.5),
    ("zero_columns", "binary", 4, 4, 1),
]

Peer = Callable[[np.ndarray], np.ndarray]


def by_svd(place: int, A: np.ndarray) -> np.ndarray:
    return np.linalg.svd(np.asarray(A, float), compute_uv=False)[:, -1 - place]


def by_gram(place: int, A: np.ndarray) -> np.ndarray:
    A = np.asarray(A, float)
    return np.sqrt(np.abs(np.linalg.eigvalsh(A.transpose(0, 2, 1) @ A)[:, place]))


PEERS: dict[str, list[Peer]] = {
    "sigma_min": [partial(by_svd, 0), partial(by_gram, 0)],
    "sigma_max": [partial(by_svd, -1), partial(by_gram, -1)],
    "zero_columns": [lambda A: (~A.any(axis=1)).sum(axis=1)],
    "log_det": [lambda A: np.linalg.slogdet(np.asarray(A, float))[1]],
}
ROWS_PER_COLUMN = {"sigma_min": (1, 2), "sigma_max": (2,), "zero_columns": (2,), "log_det": (1,)}


def peer_seconds(peer: Peer, entries: str, N: int, n: int) -> float:
    rng, count = np.random.default_rng(0), math.ceil(PEER_ENTRIES / (N * n))

    def one_stack() -> np.ndarray:
        if entries == "gaussian":
            return peer(rng.standard_normal((count, N, n)))
        bits = np.unpackbits(np.frombuffer(rng.bytes(count * N * n // 8), np.uint8)).reshape(count, N, n)
        return peer(2 * bits.view(np.int8) - 1 if entries == "signs" else bits)

    spent, stacks = 0.0, 0
    while spent < PEER_SECONDS:
        spent, stacks = spent + seconds(one_stack), stacks + 1
    return spent / (count * stacks)


def block_seconds(experiment: Experiment, count: int) -> float:
    """Return a trial's time in a worker's block, with the write to the store. It runs here, where it can be timed."""

    def run_and_store() -> None:
        outcome = run_block(Block((experiment,), range(count), seconds=1e6))
        Store(Path(folder)).add(experiment, outcome.trials, outcome.parts[0])

    with tempfile.TemporaryDirectory() as folder:
        return seconds(run_and_store) / count


def timer(block: float = TRIAL_SECONDS, **keys: object) -> Callable[[], float]:
    """Return a function that times one round of the trials that `study=measure` runs with these keys."""
    [request] = make_plan(make_settings({"study": "measure", "trials": 1} | keys)).requests
    [experiment], count = request.experiments, 4

    def run(count: int) -> float:
        """Take the lesser of two times, since the first may load a kernel."""
        return min(seconds(partial(run_on_one_thread, (experiment,), range(count))) for _ in range(2))

    while (spent := run(count)) < TRIAL_SECONDS / 12:
        count *= 4
    return partial(block_seconds, experiment, math.ceil(count * block / spent))


def best_times(of: str, peers: list[Peer], entries: str, N: int, n: int, block: float = TRIAL_SECONDS) -> np.ndarray:
    """Return the time of a trial, and then that of each peer."""
    timers = [timer(block, of=f"E({of})", entries=entries, N=N, n=n)]
    timers += [partial(peer_seconds, peer, entries, N, n) for peer in peers]
    return np.min([[each() for each in timers] for _ in range(ROUNDS)], axis=0)


def verdict(times_as_fast: float, target: float) -> str:
    return f"{target}×, {'met' if times_as_fast >= target else 'missed'}"


def against_targets() -> str:
    rows = []
    for name, entries, N, n, target in TARGETS:
        ours, peer = best_times(name, PEERS[name][:1], entries, N, n, BLOCK_SECONDS)
        times = duration(ours), duration(peer), f"{peer / ours:.1f}×"
        rows.append([name, entries, f"{N} × {n}", *times, verdict(peer / ours, target)])
    return markdown(rows, ["quantity", "entries", "N × n", "trial", "NumPy", "faster", "target"])


def against_peers(name: str) -> str:
    """Make a table over sizes. `sigma_min` has all of them, and is meant to be at least as fast as `svd` at each."""
    sizes, rows, least = SIZES if name == "sigma_min" else FEW_SIZES, [], math.inf
    for entries in ("binary", "signs", "gaussian") if name == "sigma_min" else ("binary", "gaussian"):
        for factor in ROWS_PER_COLUMN[name]:
            times = [best_times(name, PEERS[name], entries, factor * n, n) for n in sizes]
            cells = [", ".join([duration(ours), *(f"{peer / ours:.1f}×" for peer in peers)]) for ours, *peers in times]
            rows.append([entries, f"{factor}n", *cells])
            least = min(least, *(first / ours for ours, first, *_ in times))
    table = markdown(rows, ["entries", "N", *(f"n = {n}" for n in sizes)])
    return (
        f"{table}\n\nAt worst {least:.1f}× against svd. Target: {verdict(least, 1)}" if name == "sigma_min" else table
    )


def corner(A: np.ndarray, rng: np.random.Generator) -> float:
    return A[0, 0]


def trivial_plugin() -> str:
    one_round = timer(quantity=corner, of="E(corner)", n=8)
    ours = min(one_round() for _ in range(ROUNDS))
    target = f"{duration(PLUGIN_TARGET)}, {'met' if ours <= PLUGIN_TARGET else 'missed'}"
    return markdown(
        [["a quantity plug-in that returns one entry, n = 8", duration(ours), target]], ["work", "trial", "target"]
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        print("Against svd, slogdet and any\n", against_targets(), "", sep="\n")
        for name in PEERS:
            print(
                f"{name}: a trial, and how many times as fast it is as each peer\n", against_peers(name), "", sep="\n"
            )
        print(trivial_plugin())
