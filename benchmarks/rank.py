"""Times whole rank trials (drawn, reduced and stored, on one core) beside their peers, and prints Markdown tables.

Run `.venv/bin/python benchmarks/rank.py`. M4RI needs a C compiler and Debian's libm4ri-dev.

A trial finds the least N of full rank, which answers every N. A peer is given one matrix, ready in its own format:
M4RI a uniform (n+8) × n one, NumPy and FLINT the trial's first n rows. NumPy also gets them as one stack, and the
faster way counts. Every time is CPU time, the best of three rounds, with kernels already compiled.
"""

import ctypes
import math
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial
from pathlib import Path

import flint
import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from learnopt.simulate import limits
from learnopt.simulate.designs.design import Design
from learnopt.simulate.designs.entries import ENTRIES
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine.experiment import Experiment
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.fields.registry import FIELDS, find_field
from learnopt.simulate.quantities.corank import Ranks
from learnopt.simulate.quantities.rank import RowsNeeded

ROUNDS = 3
TRIAL_SECONDS = 1.0
PEER_SECONDS = 0.3
PEER_ENTRIES = 2**20  # in a stack
SPARE_ROWS = 8

TARGETS = [
    ("F2", make_design("bernoulli", 64), 10),
    ("F2", make_design("bernoulli", 256), 3),
    ("F2", make_design("bernoulli", 1024), 1.5),
    ("R", make_design("bernoulli", 16), 20),
    ("R", make_design("bernoulli", 64), 20),
    ("R", make_design("bernoulli", 256), 30),
    ("R", make_design("bernoulli", 1024), 30),
    ("R", make_design("bernoulli", 256, p=0.02), 10),
    ("R", make_design("fixed_size", 256, k=3), 10),
    ("R", make_design("fixed_size", 256, k=4), 10),
]
GROWTH = (400, 1000, 2000, 4000)


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def trials_in(budget: float, experiment: RowsNeeded) -> int:
    """About how many trials fit into this many seconds."""
    experiment.run(range(1))
    count = 1
    while (spent := seconds(partial(experiment.run, range(count)))) < budget / 20:
        count *= 4
    return math.ceil(count * budget / spent)


def trial_seconds(experiment: Experiment, count: int) -> float:
    """Through the product's runner, into an empty store."""
    with tempfile.TemporaryDirectory() as folder:
        return seconds(partial(collect, [TrialRequest((experiment,), (count,))], Store(Path(folder)), jobs=1)) / count


@cache
def m4ri() -> Callable[[int, int, int], float]:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("m4ri_timer.c"), Path(folder) / "m4ri_timer.so"
        try:
            subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-lm4ri", "-lm", "-o", library], check=True)
        except (FileNotFoundError, subprocess.CalledProcessError):
            raise SystemExit("this benchmark needs a C compiler and M4RI: apt install gcc libm4ri-dev") from None
        function = ctypes.CDLL(str(library)).fastest_elimination
    function.restype = ctypes.c_double
    return function


def rank_seconds(design: Design, convert: Callable[[np.ndarray], object], rank: Callable[..., object]) -> float:
    """The mean over the first trials' square matrices. Converting them is not timed."""
    once = seconds(partial(rank, convert(design.matrix(0, 0, design.n))))
    count = min(200, math.ceil(PEER_SECONDS / once))
    matrices = [convert(design.matrix(0, trial, design.n)) for trial in range(count)]
    # In one go, so that neither drawing nor the clock comes between the peer's calls.
    return seconds(lambda: list(map(rank, matrices))) / count


def stacked_seconds(design: Design) -> float:
    """Return NumPy's time for one matrix, when it ranks a ready stack in one call."""
    stack = design.matrices(0, np.arange(math.ceil(PEER_ENTRIES / design.n**2)), design.n).astype(float)
    return seconds(partial(np.linalg.matrix_rank, stack)) / len(stack)


def peer_seconds(design: Design, field: str) -> float:
    if field == "F2":
        return m4ri()(design.n + SPARE_ROWS, design.n, max(20, 64_000 // design.n))
    return min(rank_seconds(design, np.float64, np.linalg.matrix_rank), stacked_seconds(design))


def flint_seconds(design: Design, field: str) -> float:
    if field == "F2":
        return rank_seconds(design, lambda A: flint.nmod_mat(A.tolist(), 2), flint.nmod_mat.rank)
    return rank_seconds(design, lambda A: flint.fmpz_mat(A.tolist()), flint.fmpz_mat.rank)


def peak_bytes(experiment: Experiment) -> int:
    """The most that five trials allocate at once, inside kernels and out."""
    tracemalloc.start()
    experiment.run(range(5))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def duration(value: float) -> str:
    number, unit = (value * 1e6, "µs") if value < 1e-3 else (value * 1e3, "ms")
    return f"{number:,.{max(0, 2 - math.floor(math.log10(number)))}f} {unit}"


def density(design: Design) -> str:
    return f"size {design.row_sum}" if design.row_sum else f"p = {float(design.density):g}"


def markdown(rows: list[list[object]], headers: list[str]) -> str:
    return tabulate(rows, headers, "github", disable_numparse=True)


def against_peers() -> str:
    rows = []
    for field, design, target in TARGETS:
        experiment = RowsNeeded(design, FIELDS[field], limits.ROWS, 0)
        count = trials_in(TRIAL_SECONDS, experiment)
        rounds = [
            (trial_seconds(experiment, count), peer_seconds(design, field), flint_seconds(design, field))
            for _ in range(ROUNDS)
        ]
        ours, peer, exact = np.min(rounds, axis=0)
        times = [duration(ours), f"{'M4RI' if field == 'F2' else 'NumPy'} {duration(peer)}", duration(exact)]
        verdict = f"{target}×, {'met' if peer / ours >= target else 'missed'}"
        rows.append([field, density(design), design.n, *times, f"{peer / ours:.1f}×", verdict])
    return markdown(rows, ["field", "rows", "n", "trial", "peer", "FLINT", "peer / trial", "target"])


def best_trial(design: Design, field: str) -> float:
    experiment = RowsNeeded(design, find_field(field), limits.ROWS, 0)
    count = trials_in(TRIAL_SECONDS, experiment)
    return min(trial_seconds(experiment, count) for _ in range(ROUNDS))


def sparse() -> str:
    """Rows of size 3. M4RI gets a uniform matrix with n + 8 rows, where a trial has about (n/3)·log n."""
    small, large, largest = (make_design("fixed_size", n, k=3) for n in (1_600, 16_000, 100_000))
    peer, rows = m4ri()(large.n + SPARE_ROWS, large.n, 1), []
    for field in "F2", "R":
        first, second = best_trial(small, field), best_trial(large, field)
        rows.append([f"rows needed over {field}, n = 1,600", duration(first), ""])
        beside = f"{second / first:.0f} times n = 1,600; M4RI {duration(peer)}, {peer / second:.0f}×"
        rows.append([f"rows needed over {field}, n = 16,000", duration(second), beside])
    memory = peak_bytes(RowsNeeded(largest, FIELDS["F2"], limits.ROWS, 0))
    rows.append(["rows needed over F2, n = 100,000", duration(best_trial(largest, "F2")), f"{memory / 1e6:.0f} MB"])
    for N in 92_000, 100_000, 400_000:
        ranks = Ranks(largest, FIELDS["F2"], N, 0)
        spent = min(trial_seconds(ranks, 2) for _ in range(ROUNDS))
        rows.append([f"rank over F2, n = 100,000, N = {N:,}", duration(spent), f"{peak_bytes(ranks) / 1e6:.0f} MB"])
    return markdown(rows, ["work", "trial", "beside"])


def other_entries() -> str:
    """Uniform entries beside FLINT's rank of one ready matrix, and signs beside a trial of zeros and ones."""

    rows = []
    for q, n in (251, 32), (251, 128), (2**31 - 1, 32), (256, 32):
        design = ENTRIES["uniform"](make_design("bernoulli", n, 1 - Fraction(1, q)), find_field(f"F{q}"))
        ours, peer = best_trial(design, f"F{q}"), None
        if q % 2:
            ready = partial(lambda A, q: flint.nmod_mat(A.tolist(), q), q=q)
            peer = min(rank_seconds(design, ready, flint.nmod_mat.rank) for _ in range(ROUNDS))
        beside = [f"FLINT {duration(peer)}", f"{ours / peer:.2f}"] if peer else ["", ""]
        rows.append([f"F{q}", "uniform", n, duration(ours), *beside])
    for n in 16, 64, 256:
        ones = make_design("bernoulli", n)
        ours, peer = best_trial(ENTRIES["signs"](ones, None), "R"), best_trial(ones, "R")
        rows.append(["R", "signs", n, duration(ours), f"zeros and ones {duration(peer)}", f"{ours / peer:.2f}"])
    return markdown(rows, ["field", "entries", "n", "trial", "peer", "trial / peer"])


def growth() -> str:
    rows = []
    for field in "F2", "R":
        for name, k in ("bernoulli", None), ("fixed_size", 3):
            cells = []
            for n in GROWTH:
                design = make_design(name, n, k=k)
                experiment = RowsNeeded(design, FIELDS[field], limits.ROWS, 0)
                count = trials_in(TRIAL_SECONDS / 2, experiment)
                best = min(trial_seconds(experiment, count) for _ in range(ROUNDS))
                cells.append(f"{duration(best)}, {peak_bytes(experiment) / 1e6:.2f} MB")
            rows.append([field, density(design), *cells])
    return markdown(rows, ["field", "rows", *(f"n = {n:,}" for n in GROWTH)])


if __name__ == "__main__":
    with threadpool_limits(1):
        print("Whole trials on one core\n", against_peers(), sep="\n", flush=True)
        print("\nSparse rows\n", sparse(), sep="\n", flush=True)
        print("\nOther entries and fields\n", other_entries(), sep="\n", flush=True)
        print("\nTime and peak allocated memory of a trial\n", growth(), sep="\n")
