"""Measures how often each kind of 95% interval covers the truth, over many seeds, and prints a Markdown table.

Run `.venv/bin/python benchmarks/intervals.py [KIND ...]`. Every row runs the product's own study with a list of seeds.
The truth is a closed form, or else the mean over all the seeds, whose error is a thirtieth of one seed's.
"""

import itertools
import math
import sys
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.engine.runner import collect
from learnopt.simulate.engine.store import Store

SEEDS = 1000
TARGET = 0.93
LEAST_UNMARKED = 200  # seeds, for their coverage to have a standard error below 2%


@dataclass(frozen=True)
class Case:
    kind: str
    keys: str
    table: str
    column: str
    truth: float | None = None
    prefix: str = "ci"
    only: str | None = None  # a query for the rows of the table
    seeds: int = SEEDS


def uniform(n: int, N: int) -> float:
    return math.prod(1 - 2.0 ** (i - N) for i in range(n))


def coupons(n: int, N: int) -> Fraction:
    return sum((-1) ** j * math.comb(n, j) * Fraction(n - j, n) ** N for j in range(n + 1))


def half_seen(n: int, p: float) -> float:
    return math.log(1 - 0.5 ** (1 / n)) / math.log(1 - p)


def coupon_quantile(n: int, level: float) -> int:
    return next(N for N in itertools.count(n) if coupons(n, N) >= level)


COUPONS = "study=rank design=fixed_size k=1 n=20 N=n field=R"
MEAN_COUPONS = sum(20 / j for j in range(1, 21))
SEEN = "P(zero_columns==0)"  # (1 − (1 − p)^N)^n
THRESHOLD = f"study=threshold check={SEEN}>=0.5"
HALF_SEEN_P = 1 - (1 - 0.5 ** (1 / 4)) ** (1 / 9)
VARIANCE = "study=measure of=Var(rows_needed) n=6 field=F3 entries=uniform"
F3_VARIANCE = sum(3**j / (3**j - 1) ** 2 for j in range(1, 7))
OPTIMIZE = "study=optimize optimizer=inversion"
CASES = [
    Case("share", "study=rank n=8 N=8 field=F2 trials=200", "rank", "estimate", uniform(8, 8)),
    Case("share", "study=rank n=8 N=15 field=F2 trials=200", "rank", "estimate", uniform(8, 15)),
    Case("share, stopped", "study=rank n=8 N=10 field=F2 precision=0.03", "rank", "estimate", uniform(8, 10)),
    Case("quantile", f"{COUPONS} trials=100", "rows_needed", "N50", coupon_quantile(20, 0.5), "N50"),
    Case("quantile", f"{COUPONS} trials=100", "rows_needed", "N95", coupon_quantile(20, 0.95), "N95"),
    Case("bounded mean", f"{OPTIMIZE} n=8 p=0.15 k=3 N=40 trials=200", "optimize", "ratio"),
    Case("bounded mean", f"{OPTIMIZE} n=8 N=4 trials=200", "optimize", "ratio"),
    Case("bounded mean", f"{OPTIMIZE} objective=pareto n=8 N=6 trials=10", "optimize", "ratio"),
    Case("bounded mean", f"{OPTIMIZE} objective=either_or p=0.5 budget=1 N=12 trials=30", "optimize", "ratio"),
    Case("bounded mean", "study=rnnsvd n=4 trials=10", "rnnsvd", "error"),
    Case("unbounded mean", f"{COUPONS} trials=30", "rows_needed", "mean", MEAN_COUPONS),
    Case("unbounded mean", f"{COUPONS} trials=500", "rows_needed", "mean", MEAN_COUPONS),
    Case("unbounded mean", "study=rank n=24 N=n field=R trials=2000", "rows_needed", "mean"),
    Case("unbounded mean", "study=spectrum n=8 N=32 trials=50", "spectrum", "mean", only="quantity == 'deviation'"),
    Case(
        "unbounded mean", "study=spectrum n=8 p=0.2 N=n trials=100", "spectrum", "mean", only="quantity == 'sigma_min'"
    ),
    Case("unbounded mean", f"{OPTIMIZE} n=8 N=n noise=0.1 trials=200", "optimize", "max_error", prefix="max_error"),
    Case(
        "unbounded mean",
        f"{OPTIMIZE} n=8 p=0.5 N=16 noise=0.001 trials=200",
        "optimize",
        "max_error",
        prefix="max_error",
    ),
    Case("unbounded mean", f"{OPTIMIZE} n=8 N=4*n noise=0.1 trials=200", "optimize", "max_error", prefix="max_error"),
    Case(
        "unbounded mean", f"{OPTIMIZE} objective=pareto n=8 N=4 trials=200", "optimize", "max_error", prefix="max_error"
    ),
    Case("threshold", f"{THRESHOLD} n=4 p=0.01", "threshold", "estimate", math.ceil(half_seen(4, 0.01)), seeds=200),
    Case("threshold", f"{THRESHOLD} n=4 N=9 vary=p between=0,1", "threshold", "estimate", HALF_SEEN_P, seeds=200),
    Case("fit", f"study=measure of={SEEN} n=1 p=0.1 N=range(4,13) fit=1-a**N", "fit", "estimate", 0.9, seeds=300),
    Case(
        "fit",
        f"{THRESHOLD} n=1 p=0.04,0.02,0.01 precision=0.1 fit=C/log(1-p)+1/2",
        "fit",
        "estimate",
        -math.log(2),
        seeds=200,
    ),
    Case("variance", f"{VARIANCE} trials=1000", "measure", "estimate", F3_VARIANCE),
    Case("variance", f"{VARIANCE} trials=10000", "measure", "estimate", F3_VARIANCE),
    Case(
        "rare failure", "study=tail n=8 N=14 field=F2", "tail", "log10_failure", math.log10(1 - uniform(8, 14)), "log10"
    ),
    Case(
        "rare failure", "study=tail n=8 N=8 field=F2", "tail", "log10_failure", math.log10(1 - uniform(8, 8)), "log10"
    ),
    Case("rare failure", "study=tail n=5 N=12 field=R", "tail", "log10_failure", prefix="log10"),
    Case("rare failure", "study=tail n=24 N=n field=R precision=0.1", "tail", "log10_failure", prefix="log10"),
]


def table_of(case: Case, store: Store) -> pd.DataFrame:
    keys = dict(pair.split("=", 1) for pair in case.keys.split())
    plan = make_plan(make_settings(keys | {"seed": range(case.seeds)}))
    table = plan.summarise(store, collect(plan.requests, store)).tables[case.table]
    return table.query(case.only) if case.only else table


def truth_of(case: Case, estimates: pd.Series) -> float:
    if case.truth is not None:
        return case.truth
    return math.log10((10**estimates).mean()) if case.column.startswith("log10") else estimates.mean()


def row(case: Case, store: Store) -> list[str]:
    table = table_of(case, store)
    truth = truth_of(case, table[case.column])
    low, high = (table[f"{case.prefix}_{end}"].astype(float) for end in ("low", "high"))
    covers = ~((truth < low) | (high < truth))  # an empty end bounds nothing
    marked = pd.Series(False, table.index)
    if "reliable" in table:
        marked = ~table["reliable"]
    elif "p_value" in table:
        marked = table["p_value"] < 0.01
    elif "remark" in table:
        marked = table["remark"].map(str).str.contains(f"(?:{case.column}|the interval) is doubtful")
    rest = covers[~marked]
    is_met = (~rest).sum() <= (1 - TARGET) * (len(rest) if len(rest) >= LEAST_UNMARKED else case.seeds)
    cell = f"`{case.keys.removeprefix('study=')}`: {case.only or case.column}"
    shares = f"{covers.mean():.1%}", f"{marked.mean():.0%}", f"{rest.sum()} of {len(rest)}"
    return [case.kind, cell, *shares, "met" if is_met else "missed"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(case, Store(Path(folder))) for case in CASES if case.kind in sys.argv or len(sys.argv) == 1]
    headers = ["interval", "cell", "covers", "marked doubtful", "unmarked that cover", "target"]
    print(tabulate(rows, headers, "github", disable_numparse=True))
