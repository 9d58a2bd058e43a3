"""Times study=tail on one core, measures the coverage of splitting, and prints Markdown tables.

    .venv/bin/python benchmarks/tail.py rank       the failure of rank, to 2%, from N = n to where it is about 1e-100
    .venv/bin/python benchmarks/tail.py events     other events by splitting, to 20%, beside their true values
    .venv/bin/python benchmarks/tail.py coverage   how often the intervals of splitting hold the true value
    .venv/bin/python benchmarks/tail.py shares     the same where weights are uneven, by the share of the largest

With no argument it prints the first two. Times are CPU time through the runner and an empty store, with kernels
already compiled.
"""

import itertools
import math
import sys
import tempfile
import time
from bisect import bisect_left
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from tabulate import tabulate

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.estimation.methods.splitting import Splitting
from learnopt.analysis.output.result import Result
from learnopt.analysis.plan import make_plan
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine.runner import collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.fields.registry import FIELDS
from learnopt.simulate.tail.events import log_least_failure

DESIGNS = "bernoulli", "fixed_size", "at_most_k"
SIZES = {8: (1, 3, 4), 16: (3, 8, 13), 32: (3, 9, 16, 25), 64: (3, 15, 32, 51)}  # n: its values of k
TARGET_SECONDS, MOST_TRIALS = 10, 128_000

GAUSSIAN, ONE_ROW = {"entries": "gaussian"}, {"entries": "gaussian", "N": 1}
DEFINITE = "P(min(eigenvalues(A)) > 0)", GAUSSIAN | {"design": "symmetric"}
TWO_BRANCHES = "P(max(A[0, 0], 9*exp(3*(A[0, 1] - 7))) >= 9)", ONE_ROW | {"n": 2}, stats.norm.sf([7, 9]).sum()
# Each has its true value. Those of sigma_max and of the ensemble are Pfaffians, and that of the estimate a double sum.
EVENTS = [
    ("P(sigma_max >= 16)", GAUSSIAN | {"n": 8, "N": 32}, 2.6335e-30),
    ("P(sigma_max >= 12)", GAUSSIAN | {"n": 8, "N": 32}, 6.7246e-11),
    ("P(sigma_max >= 9)", GAUSSIAN | {"n": 8, "N": 32}, 0.017918),
    (DEFINITE[0], DEFINITE[1] | {"n": 8}, 9.6945e-10),
    (DEFINITE[0], DEFINITE[1] | {"n": 9}, 6.1665e-12),
    ("P(min_count <= 2)", {"n": 4, "N": 100}, 4 * stats.binom.cdf(2, 100, 0.5)),
    ("P(sum(A**2) > 600)", ONE_ROW | {"n": 400}, stats.chi2.sf(600, 400)),
    ("P(abs(estimate - weight) >= 0.61)", {"objective": "light_and_heavy", "p": 0.5, "N": 400}, 3.4346e-18),
    ("P(sigma_min <= 0.01)", {"n": 6, "N": 60}, 21 * 2.0**-60),
    # On these a plain climb fails, so each must be right or declined.
    ("P(zero_columns >= 1)", {"n": 4, "N": 60}, 4 * 2.0**-60),
    ("P(sqrt(3)*sum(A) > 1e4)", {"entries": "student", "N": 1, "n": 50}, 50 * stats.t.sf(1e4, 3)),
    ("P(sigma_min <= 1e-6)", GAUSSIAN | {"n": 20, "N": 21}, 1e-11),
    TWO_BRANCHES,
]
SEEDS = 100
COVERED = [
    ("P(sigma_max >= 12.1)", GAUSSIAN | {"n": 1, "N": 4}, stats.chi2.sf(12.1**2, 4)),
    ("P(sum(A) >= 79)", {"n": 9, "N": 9}, stats.binom.sf(78, 81, 0.5)),
    ("P(sigma_max >= 1e5)", {"entries": "student", "N": 1, "n": 1}, 2 * stats.t.sf(3**0.5 * 1e5, 3)),
    TWO_BRANCHES,
    ("P(min_count == 0)", {"design": "fixed_size", "n": 3, "k": 1, "N": 60}, 3 * (2 / 3) ** 60 - 3 * (1 / 3) ** 60),
    EVENTS[3],
]
UNEVEN = [  # few matrices carry each climb's weight
    ("P(A[0, 0] > 4 and A[0, 1] > 3)", ONE_ROW | {"n": 2}, stats.norm.sf([4, 3]).prod()),
    ("P(A[0, 0] > 4 and A[0, 1] > 3.4)", ONE_ROW | {"n": 2}, stats.norm.sf([4, 3.4]).prod()),
    ("P(zero_columns >= 1)", {"n": 2, "N": 11}, 1 - (1 - 2.0**-11) ** 2),
    ("P(min(A) >= 1)", GAUSSIAN | {"n": 4, "N": 4}, stats.norm.sf(1) ** 16),
]


def rows_for(name: str, n: int, k: int) -> dict[str, int]:
    design, reals = make_design(name, n, k=k), FIELDS["R"]
    deep = bisect_left(range(1, 10**6), True, key=lambda N: log_least_failure(design, reals, N) < math.log(1e-100))
    return {"n": n, "n + 1": n + 1, "n + 4": n + 4, "2n": 2 * n, "for 1e-100": deep}


def result_of(store: Store, **keys: object) -> Result:
    plan = make_plan(make_settings({"study": "tail", **keys}))
    return plan.summarise(store, collect(plan.requests, store, jobs=1))


def run(**keys: object) -> tuple[dict[str, object], float]:
    """Return the one row of a run, and its seconds."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        [row] = result_of(Store(Path(folder)), **keys).tables["tail"].to_dict("records")
    return row, time.process_time() - began


def measure(**keys: object) -> dict[str, object]:
    row, seconds = run(trials=MOST_TRIALS, **keys)
    met = row["reliable"] and row["relative_error"] <= 0.02 and seconds <= TARGET_SECONDS
    return keys | {"seconds": seconds, "relative_error": row["relative_error"], "reliable": row["reliable"], "met": met}


def rank() -> None:
    for name, field in itertools.product(DESIGNS, ("F2", "R")):  # load the kernels
        measure(design=name, n=16, k=7, N=16, field=field)
    table = pd.DataFrame(
        measure(design=name, n=n, k=k, N=N, field=field) | {"rows": label}
        for name, field, n in itertools.product(DESIGNS, ("F2", "R"), SIZES)
        for k in SIZES[n]
        for label, N in rows_for(name, n, k).items()
    )
    summary = table.groupby(["field", "rows"], sort=False).agg(
        cells=("met", "size"), met=("met", "sum"), median=("seconds", "median"), slowest=("seconds", "max")
    )
    print(tabulate(summary.reset_index(), "keys", "github", ".2f", showindex=False))
    if not table["met"].all():
        print("\nMissed:\n", tabulate(table[~table["met"]], "keys", "github", ".3g", showindex=False), sep="\n")


def described(of: str, keys: dict[str, object]) -> dict[str, object]:
    return {"of": f"`{of}`", "keys": " ".join(f"`{key}={value}`" for key, value in keys.items())}


def events() -> None:
    for of, keys in ("P(sigma_max > 0)", GAUSSIAN), ("P(estimate > 0)", {"objective": "light_and_heavy", "p": 0.5}):
        run(of=of, N=32, **{"n": 2} | keys)  # load the kernels
    rows = []
    for of, keys, truth in EVENTS:
        row, seconds = run(of=of, **keys)
        error = row["relative_error"]
        found = f"{10 ** row['log10_failure']:.1e} ± {error:.0%}" if row["reliable"] else row["remark"]
        rows.append(described(of, keys) | {"true": f"{truth:.2e}", "found": found, "climbs": row["trials"]})
        rows[-1]["seconds"] = f"{seconds:.1f}"
        print(*rows[-1].values(), file=sys.stderr)
    print(tabulate(rows, "keys", "github", disable_numparse=True))


def coverage() -> None:
    """Count the reliable intervals that hold the true value, as sampling stops by itself."""
    rows = []
    for of, keys, truth in COVERED:
        table = pd.DataFrame(run(of=of, seed=seed, **keys)[0] for seed in range(SEEDS))
        reliable = table[table["reliable"]]
        covers = (reliable["log10_low"] <= math.log10(truth)) & (math.log10(truth) <= reliable["log10_high"])
        counts = {"reliable": len(reliable), "cover": covers.sum()}
        ratio = (10 ** reliable["log10_failure"]).mean() / truth
        rows.append(described(of, keys) | {"true": f"{truth:.1e}", **counts, "mean / true": f"{ratio:.2f}"})
        print(*rows[-1].values(), file=sys.stderr)
    print(tabulate(rows, "keys", "github", disable_numparse=True))


def shares() -> None:
    """Count the intervals from the fewest climbs that hold the true value, by the share of the largest weight."""
    rows = []
    for (of, keys, truth), seed in itertools.product(UNEVEN, range(SEEDS)):
        with tempfile.TemporaryDirectory() as folder:
            result = result_of(Store(Path(folder)), of=of, seed=seed, trials=Splitting.least_trials, **keys)
            weights = np.exp(result.sources["tail"][0].frame()["log_weight"])
        [row] = result.tables["tail"].itertuples()
        if weights.any() and pd.notna(row.log10_failure):
            covers = row.log10_low <= math.log10(truth) <= row.log10_high
            rows.append({"share": weights.max() / weights.sum(), "covers": covers})
    table = pd.DataFrame(rows)
    bins = pd.cut(table["share"], [0, 0.2, 0.334, 0.5, 1])
    print(tabulate(table.groupby(bins, observed=True)["covers"].agg(runs="size", cover="sum"), "keys", "github"))


if __name__ == "__main__":
    for name in sys.argv[1:] or ["rank", "events"]:
        {"rank": rank, "events": events, "coverage": coverage, "shares": shares}[name]()
