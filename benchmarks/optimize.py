"""Measures the optimizers on real networks, and times a sweep beside plain NumPy. Prints Markdown tables.

Run `.venv/bin/python benchmarks/optimize.py`. The networks are read from ../shared/data, beside the checkout.
Every time is CPU time on one core, with kernels already compiled.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from tabulate import tabulate
from threadpoolctl import threadpool_limits

from learnopt.analysis import run
from learnopt.analysis.config.objectives import load_objective
from learnopt.analysis.estimation.sample import Sample
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine.runner import TrialRequest, collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.kernels.rows import draw_rows
from learnopt.simulate.kernels.streams import new_stream
from learnopt.simulate.optimize.fresh_sets import ModelError
from learnopt.simulate.optimize.optimum import Optimum
from learnopt.simulate.optimize.registry import OPTIMIZERS
from learnopt.simulate.optimize.trials import Optimize

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
NETWORKS = {"dolphins.mtx": (None, 200), "ca-GrQc.txt": (None, 15), "scp41.txt": ("orlib", 30)}  # format, trials
ON_NETWORKS = "random", "best_sample", "average_weight", "inversion", "nnls", "coverage_fit"
BUDGET = 10

CASES = {
    "few": {"objective": "uniform", "N": "n/2"},
    "sparse": {"objective": "sparse", "N": "n/2"},
    "enough": {"objective": "uniform", "N": "2*n", "design": "bernoulli"},
    "noisy": {"objective": "uniform", "N": "n", "noise": 0.5},
    "concave": {"objective": "square_root", "N": "n"},
    "network": {"objective": "les_miserables", "N": "8*n"},
    "trap": {"objective": "hidden_prize", "N": 200, "k": 10},
}

SWEEP_n, SWEEP_N = 100, range(100, 1001, 100)
OWN_TRIALS, PEER_TRIALS, ROUNDS = 500, 100, 3


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def on_network(file: str, optimizer: str) -> Optimize:
    objective = load_objective(str(DATA / file), NETWORKS[file][0])
    n = objective.n or 0
    return Optimize(objective, make_design("fixed_size", n, k=BUDGET), 10 * n, BUDGET, 0.0, optimizer, 0)


def network_row(file: str) -> list[object]:
    trials, ratios = NETWORKS[file][1], []
    best = Optimum(on_network(file, "random").objective, BUDGET).trial(0)
    for optimizer in ON_NETWORKS:
        experiment = on_network(file, optimizer)
        experiment.trial(0)
        began = time.process_time()
        ratio = Sample.of(experiment.run(range(trials))["value"] / best["optimum"])
        spent = (time.process_time() - began) / trials
        ratios.append(f"{ratio.mean:.3f} ± {2 * ratio.spread / ratio.count**0.5:.3f}")  # two standard errors
    return [file, trials, f"{best['optimum']:g}" + " (greedy)" * (not best["proved"]), *ratios, f"{spent:.2f} s"]


def case_rows() -> list[list[str]]:
    usual = {"design": "fixed_size", "n": 40, "k": 5, "optimizer": list(OPTIMIZERS), "trials": 400}
    with tempfile.TemporaryDirectory() as folder:
        tables = [run("optimize", **usual | keys, out=folder).tables["optimize"] for keys in CASES.values()]
    print(f"The widest 95% interval is ± {max((table['ratio'] - table['ci_low']).max() for table in tables):.3f}.")
    return [[name, *(f"{table['ratio'][row]:.2f}" for table in tables)] for row, name in enumerate(OPTIMIZERS)]


def large_inversion() -> list[str]:
    """In a process of its own, whose peak memory includes Python and all imports."""
    experiment = on_network("ca-GrQc.txt", "inversion")
    with threadpool_limits(1):
        experiment.trial(0)
        spent = seconds(partial(experiment.run, range(1, 6))) / 5
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [f"{spent:.2f} s", f"{peak / 1e6:.0f} MB"]


def own_sweep(p: float, trials: int) -> None:
    """Through the product's runner, into an empty store."""
    objective, design = load_objective("uniform"), make_design("bernoulli", SWEEP_n, p)
    requests = [
        TrialRequest((Optimize(objective, design, N, BUDGET, 0.0, optimizer, 0),), (trials,))
        for N in SWEEP_N
        for optimizer in ("average_weight", "inversion")
    ]
    with tempfile.TemporaryDirectory() as folder:
        collect(requests, Store(Path(folder)), jobs=1)


def numpy_sweep(p: float, trials: int) -> list[float]:
    """One matrix a trial, whose first rows serve every N and both optimizers. Nothing is stored."""
    rng, ratios = np.random.default_rng(0), []
    for _ in range(trials):
        w = rng.random(SWEEP_n)
        A = (rng.random((SWEEP_N[-1], SWEEP_n)) < p).astype(float)
        b, optimum = A @ w, np.sort(w)[-BUDGET:].sum()
        for N in SWEEP_N:
            means = b[:N] @ A[:N] / np.maximum(A[:N].sum(axis=0), 1)
            for scores in means, np.linalg.lstsq(A[:N], b[:N])[0]:
                ratios.append(w[np.argsort(scores)[-BUDGET:]].sum() / optimum)
    return ratios


def sweep_row(p: float) -> list[str]:
    own_sweep(p, 2)
    own, peer = np.min(
        [
            (
                seconds(partial(own_sweep, p, OWN_TRIALS)) / OWN_TRIALS,
                seconds(partial(numpy_sweep, p, PEER_TRIALS)) / PEER_TRIALS,
            )
            for _ in range(ROUNDS)
        ],
        axis=0,
    )
    return [f"{p:g}", f"{1e3 * own:.2f} ms", f"{1e3 * peer:.2f} ms", f"{peer / own:.1f}", "5"]


def own_errors(k: int, trials: int) -> None:
    """Through the product's runner, into an empty store."""
    cell = load_objective("uniform"), make_design("bernoulli", 64, k=k), 256, k, 0.1, "inversion", 0
    with tempfile.TemporaryDirectory() as folder:
        request = TrialRequest((ModelError(*cell, test_size=1000),), (trials,))
        collect([request], Store(Path(folder)), jobs=1)


def numpy_errors(k: int, trials: int, solve: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> list[float]:
    rng, errors = np.random.default_rng(0), []
    for _ in range(trials):
        w = rng.random(64)
        A, fresh = ((rng.random((rows, 64)) < k / 64).astype(float) for rows in (256, 1000))
        fitted, truth = solve(A, A @ w + 0.1 * rng.standard_normal(256)), fresh @ w
        errors.append(np.linalg.norm(fresh @ fitted - truth) / np.linalg.norm(truth))
    return errors


def error_row(k: int) -> list[str]:
    own_errors(k, 2)
    solvers = (lambda A, b: np.linalg.lstsq(A, b)[0]), (lambda A, b: np.linalg.solve(A.T @ A, b @ A))
    works = [partial(own_errors, k, OWN_TRIALS), *(partial(numpy_errors, k, OWN_TRIALS, each) for each in solvers)]
    best = np.min([[seconds(work) for work in works] for _ in range(ROUNDS)], axis=0) / OWN_TRIALS
    return [str(k), *(f"{1e3 * each:.2f} ms" for each in best)]


def one_pass_rows() -> list[list[str]]:
    """average_weight at n = 64 and size 8, beside drawing the same rows into one small buffer."""
    design, most = make_design("fixed_size", 64, k=8), 10**7
    buffer, stream = np.empty((10_000, 1), np.uint64), new_stream(design.key(0), 0)

    def draw() -> None:
        for _ in range(most // len(buffer)):
            draw_rows(design.sampler, stream, buffer)

    rows, drawing = [], min(seconds(draw) for _ in range(ROUNDS + 1))
    for Ns in [most // 100], [most], range(most // 10, most + 1, most // 10):
        first, *others = (Optimize(load_objective("uniform"), design, N, 8, 0.0, "average_weight", 0) for N in Ns)
        trial = partial(first.run_with, others, range(1))
        spent = min(seconds(trial) for _ in range(ROUNDS + 1)) / max(Ns)
        tracemalloc.start()
        trial()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        times = f"{1e9 * spent:.0f} ns", f"{1e9 * drawing / most:.0f} ns", f"{spent * most / drawing:.2f}"
        rows.append([f"{len(Ns)} up to {max(Ns):,}", *times, f"{peak / 1e6:.1f} MB"])
    return rows


def show(title: str, header: list[str], rows: list[list[object]] | list[list[str]]) -> None:
    print(f"### {title}\n\n{tabulate(rows, header, 'github', disable_numparse=True)}\n", flush=True)


def main() -> None:
    if DATA.is_dir():
        # First, while this process is small: a child starts with its parent's peak.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            row = pool.submit(large_inversion).result()
        show("One trial of inversion on ca-GrQc (n = 5,242, N = 10n, k = 10)", ["time", "peak memory"], [row])
        show(
            "Mean ratio with its 95% interval (fixed_size, k = budget = 10, N = 10n)",
            ["objective", "trials", "optimum", *ON_NETWORKS, "a trial of coverage_fit"],
            [network_row(file) for file in NETWORKS],
        )
    else:
        print(f"{DATA} is absent, so the networks are left out.\n")
    show("A row of average_weight", ["values of N", "time", "drawing", "ratio", "peak memory"], one_pass_rows())
    show(
        "One trial of inversion with test_error (bernoulli, n = 64, N = 256, 1,000 fresh sets; best of three rounds)",
        ["k", "learnopt", "NumPy with lstsq", "NumPy with the normal equations"],
        [error_row(k) for k in (5, 32)],
    )
    show("Mean ratio of every optimizer", ["optimizer", *CASES], case_rows())
    show(
        "One trial of average_weight and inversion at N = 100, 200, …, 1000 (bernoulli, n = 100; best of three rounds)",
        ["p", "learnopt", "NumPy with lstsq", "speed-up", "target"],
        [sweep_row(p) for p in (0.05, 0.1, 0.5)],
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
