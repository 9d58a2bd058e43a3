"""Measures how often each kind of 95% interval covers the truth, and how often a fit rejects a law, over many seeds.

Run `.venv/bin/python benchmarks/intervals.py [KIND ...]`, where `law` is the kind of the tests of laws. Every row runs
the product's own study with a list of seeds. The truth is a closed form, or else the mean over all the seeds, whose
error is a thirtieth of one seed's.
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
from learnopt.simulate.process_state import one_thread

SEEDS = 1000
TARGET = 0.93
TARGETS = {"delta": 0.94, "threshold": 0.94}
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
MOSTLY_SEEN = f"study=threshold check={SEEN}>=0.95"  # 0.9^N falls below 0.05 at N = 29
RARE_ROWS = "design=size_law sizes=(j==1)+9*(j==0) field=R"  # a row is a unit vector with probability 1/10, or else 0
FULL_RANK = f"study=threshold check=P(full_rank)>=0.9 {RARE_ROWS}"
RARE_ROWS_90 = next(
    N for N in itertools.count(6) if sum((-1) ** j * math.comb(6, j) * (1 - j / 60) ** N for j in range(7)) >= 0.9
)
MEAN_WAIT = "study=threshold check=E(rows_needed)>=150 design=size_law sizes=(j==1)+z*(j==0) field=R"  # 14.7·(1 + z)
VARIANCE = "study=measure of=Var(rows_needed) n=6 field=F3 entries=uniform"
F3_VARIANCE = sum(3**j / (3**j - 1) ** 2 for j in range(1, 7))
OPTIMIZE = "study=optimize optimizer=inversion"
ZEROS = "study=measure of=E(zero_rows)/E(zero_columns) n=3 N=4 p=0.3"
RARE_ZEROS = "study=measure of=log(P(zero_rows>0)/P(zero_columns>0)) n=6 N=7"  # 0.10 and 0.046
LOG_RARE_ZEROS = math.log((1 - (1 - 2**-6) ** 7) / (1 - (1 - 2**-7) ** 6))
SIX_COUPONS = "design=fixed_size k=1 n=6 field=R"  # the mean of rows_needed is 14.7, and its variance 38.99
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
    Case("threshold", f"{THRESHOLD} n=4 N=9 vary=p between=0,1", "threshold", "estimate", HALF_SEEN_P),
    Case("threshold", f"{MOSTLY_SEEN} n=1 p=0.1 between=16,64 precision=0.1", "threshold", "estimate", 29),
    Case("threshold", f"{MEAN_WAIT} n=6 vary=z between=2,18 precision=0.1", "threshold", "estimate", 150 / 14.7 - 1),
    Case("threshold", f"{FULL_RANK} n=6 between=200,360", "threshold", "estimate", RARE_ROWS_90),
    Case("fit", f"study=measure of={SEEN} n=1 p=0.1 N=range(4,13) fit=1-a**N", "fit", "estimate", 0.9, seeds=300),
    Case("fit", f"{THRESHOLD} n=1 N=2,4,8 vary=p between=0,0.8 fit=1-a**(1/N)", "fit", "estimate", 0.5, seeds=300),
    Case("delta", f"{ZEROS} trials=2000", "measure", "estimate", 4 / 3 / 0.7),
    # The cases below are skewed. Except with 12,000 trials, only some of their seeds get the delta method.
    *(Case("delta", f"{RARE_ZEROS} trials={T}", "measure", "estimate", LOG_RARE_ZEROS) for T in (6000, 12_000)),
    *(
        Case("delta", f"study=measure of={of} {SIX_COUPONS} trials={T}", "measure", "estimate", truth)
        for of, truth, T in [
            ("E(rows_needed**2)/E(rows_needed)", 14.7 + 38.99 / 14.7, 3000),
            ("sqrt(Var(rows_needed))/E(rows_needed)", math.sqrt(38.99) / 14.7, 10_000),
        ]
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


@dataclass(frozen=True)
class Law:
    points: str  # what is special about them
    keys: str
    law: str  # with one parameter
    parameter: float  # its true value
    truth: str
    variance: str  # of one trial
    trials: int


ALL_SEEN, EMPTY = "(1-0.7**4)**n", "(1-p)**4"
WAITS = "sum((1-j/(10*n))*(10*n/j)**2*(j<=n)for(j)in(range(1,13)))"
LAWS = [
    Law("shares", f"of={SEEN} n=2,3,4,5,6 p=0.3 N=4", "(1-a**N)**n", 0.7, ALL_SEEN, f"{ALL_SEEN}*(1-{ALL_SEEN})", 200),
    Law("shared trials", f"of={SEEN} n=1 p=0.1 N=4,6,8,10", "1-a**N", 0.9, "1-0.9**N", "0.9**N*(1-0.9**N)", 1000),
    Law("counts from 50 to 0", "of=P(zero_rows>0) n=3,5,7,9,11 N=1", "a**n", 0.5, "0.5**n", "0.5**n*(1-0.5**n)", 400),
    Law(
        "means",
        "of=E(zero_rows) n=4 N=50 p=0.1,0.2,0.4,0.6",
        f"C*{EMPTY}",
        50,
        f"50*{EMPTY}",
        f"50*{EMPTY}*(1-{EMPTY})",
        50,
    ),
    Law(
        "skewed means",
        f"of=E(rows_needed) {RARE_ROWS} n=6,8,10,12",
        "C*n*harmonic(n)",
        10,
        "10*n*harmonic(n)",
        WAITS,
        100,
    ),
    Law(
        "three exact, three not",
        f"of=E(rows_needed) {RARE_ROWS} n=3,4,5,6,8,12",
        "C*n*harmonic(n)",
        10,
        "10*n*harmonic(n)",
        WAITS,
        100,
    ),
]


def law_row(law: Law, store: Store) -> list[str]:
    """Fit the true law, test it with no parameter, and test it moved up and down by five standard errors."""
    moved = [f"{law.truth}{sign}5*sqrt({law.variance}/{law.trials})" for sign in "+-"]
    laws = [law.law, law.truth, *moved]
    keys = f"study=measure {law.keys} trials={law.trials}"
    table = table_of(Case("law", f"{keys} fit={','.join(laws)}", "fit", "estimate"), store)
    fits = [table[table["model"] == each] for each in laws]
    covers = (fits[0]["ci_low"] <= law.parameter) & (law.parameter <= fits[0]["ci_high"])
    rejected = [f"{(each['p_value'] < 0.01).mean():.1%}" for each in fits]
    return [law.points, f"`{keys.removeprefix('study=')} fit={law.law}`", f"{covers.mean():.1%}", *rejected]


@one_thread()
def table_of(case: Case, store: Store) -> pd.DataFrame:
    keys = dict(pair.split("=", 1) for pair in case.keys.split())
    plan = make_plan(make_settings(keys | {"seed": range(case.seeds)}))
    table = plan.summarise(store, collect(plan.requests, store, jobs=1)).tables[case.table]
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
    is_met = (~rest).sum() <= (1 - TARGETS.get(case.kind, TARGET)) * (
        len(rest) if len(rest) >= LEAST_UNMARKED else case.seeds
    )
    cell = f"`{case.keys.removeprefix('study=')}`: {case.only or case.column}"
    shares = f"{covers.mean():.1%}", f"{marked.mean():.0%}", f"{rest.sum()} of {len(rest)}"
    return [case.kind, cell, *shares, "met" if is_met else "missed"]


if __name__ == "__main__":
    kinds = sys.argv[1:] or ["law", *(case.kind for case in CASES)]
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(case, Store(Path(folder))) for case in CASES if case.kind in kinds]
        law_rows = [law_row(law, Store(Path(folder))) for law in LAWS if "law" in kinds]
    headers = ["interval", "cell", "covers", "marked doubtful", "unmarked that cover", "target"]
    law_headers = [
        "points",
        "cell",
        "parameter covered",
        "rejected: fitted",
        "true",
        "5 errors above",
        "5 errors below",
    ]
    for some, names in (rows, headers), (law_rows, law_headers):
        if some:
            print(tabulate(some, names, "github", disable_numparse=True), end="\n\n")
