"""Measures whole commands: start-up, the use of two cores, and growth with trials and cells. Prints Markdown tables.

Run `.venv/bin/python benchmarks/harness.py` on an idle machine. Times are by the clock, start-up and figures included,
with kernels already compiled unless the row says otherwise. Memory is the peak over the command and its workers
together, with a page that they share counted once (Linux's PSS).
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import psutil
from scipy.stats import theilslopes
from tabulate import tabulate

LEARNOPT = Path(sys.executable).with_name("learnopt")
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
SMALL = "n=16 N=16,20 trials=1000"
WIDE = "study=rank design=fixed_size field=R n=4096 k=2,3,4,5,ceil(log(n)) trials=20"
README = (
    "study=measure of=P(full_rank) n=8 field=R,F2",
    "study=claims check=P(full_rank)>=1-2**(n-N-1) n=8 N=range(8,20) field=F2",
)
LARGE_CELL, TRIALS = "n=128 field=R N=n", ("1e6", "8e6")


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_by_blocks: dict[int, float]  # the coordinator's CPU time when so many blocks were stored


def cost(line: str, folder: str | None = None, watch_memory: bool = True) -> Cost:
    """It watches either the memory or the blocks."""
    with tempfile.TemporaryDirectory() as empty:
        began, peak, cpu_by_blocks = time.perf_counter(), 0, {}
        process = psutil.Popen([LEARNOPT, *line.split()], cwd=folder or empty, **SILENT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                if watch_memory:
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_full_info().pss for each in family))
                elif blocks := len(list(Path(empty).rglob("*.parquet"))):
                    for coordinator in process.children():  # the program forks once, as it starts
                        cpu_by_blocks.setdefault(blocks, sum(coordinator.cpu_times()[:2]))
            with suppress(psutil.TimeoutExpired):
                process.wait(0.2)
        seconds = time.perf_counter() - began
        if process.wait():
            raise SystemExit(f"learnopt {line} failed")
        return Cost(seconds, peak / 1e6, cpu_by_blocks)


def show(header: list[str], rows: list[list[str]]) -> None:
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def first_commands() -> None:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        compiling = [cost(line, watch_memory=False) for line in README]
    rows = [
        [line, f"{cost(line, watch_memory=False).seconds:.1f} s", f"{each.seconds:.1f} s"]
        for line, each in zip(README, compiling, strict=True)
    ]
    show(["command", "after make install", "with no compiled kernel"], rows)


def sizes() -> None:
    costs = {"--help": cost("--help")}
    for line in SMALL, WIDE:
        with tempfile.TemporaryDirectory() as folder:
            cost(line, folder)
            costs[f"{line}, stored already"] = cost(line, folder)
    lines = ["study=worst_case design=fixed_size n=40 k=5"]
    lines += [f"n=16 field=F2 trials={trials}" for trials in ("1e7", "1e8")]
    lines += [f"n=16 field=F2 N=20 trials=100 seed=range({cells})" for cells in (1_000, 10_000)]
    costs |= {line: cost(line) for line in lines}
    rows = [[line, f"{each.seconds:.1f} s", f"{each.megabytes:.0f} MB"] for line, each in costs.items()]
    show(["command", "time", "peak memory"], rows)


def cores() -> None:
    def costs(keys: str) -> list[Cost]:
        return [cost(f"{LARGE_CELL} trials={trials} {keys}", watch_memory=False) for trials in TRIALS]

    alone = costs("jobs=1")
    rows = [["jobs=1", *(f"{each.seconds:.0f} s" for each in alone), ""]]
    for keys in "jobs=2", "jobs=2 backend=dask":
        both = costs(keys)
        blocks, cpu = zip(*both[-1].cpu_by_blocks.items(), strict=True)
        per_block = theilslopes(cpu, blocks).slope  # a median, which the start and the figures do not move
        times = (f"{two.seconds:.0f} s, {one.seconds / two.seconds:.2f}×" for one, two in zip(alone, both, strict=True))
        rows.append([keys, *times, f"{1e3 * per_block:.0f} ms"])
    show([LARGE_CELL, *(f"trials={trials}" for trials in TRIALS), "coordinator's CPU time a block"], rows)


if __name__ == "__main__":
    first_commands()
    sizes()
    cores()
