"""Times study=tail to a relative error of 2% on one core, over a grid of cells, and prints a Markdown table.

Run `.venv/bin/python benchmarks/tail.py`. Times are CPU time through the runner and an empty store, with kernels
already compiled. Rows run from N = n to where failure is about 1e-100.
"""

import itertools
import math
import tempfile
import time
from bisect import bisect_left
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.designs.registry import make_design
from learnopt.simulate.engine.runner import collect
from learnopt.simulate.engine.store import Store
from learnopt.simulate.tail.events import log_least_failure

DESIGNS = "bernoulli", "fixed_size", "at_most_k"
SIZES = {8: (1, 3, 4), 16: (3, 8, 13), 32: (3, 9, 16, 25), 64: (3, 15, 32, 51)}  # n: its values of k
TARGET_SECONDS, MOST_TRIALS = 10, 128_000


def rows_for(name: str, n: int, k: int) -> dict[str, int]:
    design = make_design(name, n, k=k)
    deep = bisect_left(range(1, 10**6), True, key=lambda N: log_least_failure(design, "R", N) < math.log(1e-100))
    return {"n": n, "n + 1": n + 1, "n + 4": n + 4, "2n": 2 * n, "for 1e-100": deep}


def measure(**keys: object) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        began, store = time.process_time(), Store(Path(folder))
        plan = make_plan(make_settings({"study": "tail", "trials": MOST_TRIALS, **keys}))
        [row] = plan.summarise(store, collect(plan.requests, store, jobs=1)).tables["tail"].to_dict("records")
    seconds = time.process_time() - began
    met = row["reliable"] and row["relative_error"] <= 0.02 and seconds <= TARGET_SECONDS
    return keys | {"seconds": seconds, "relative_error": row["relative_error"], "reliable": row["reliable"], "met": met}


def main() -> None:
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


if __name__ == "__main__":
    main()
