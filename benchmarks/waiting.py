"""Measures how long a user waits for an answer, a refusal, a large grid's plan and a trial. Prints Markdown tables.

Run `.venv/bin/python benchmarks/waiting.py` on an idle machine, after `make install`. Times are by the clock, and the
least of several runs. The floor is the time to import the libraries that every study needs, in the same rounds.
Plans and trials are timed by the CPU.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from rank import best_trial, duration, seconds, stacked_seconds
from stacks import trivial_plugin
from tabulate import tabulate

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan
from learnopt.simulate.designs.registry import make_design

LEARNOPT = str(Path(sys.executable).with_name("learnopt"))
ROUNDS = 7
FLOOR = "import numpy, pandas, pyarrow.parquet, scipy.special, numba"
FIRST = "study=measure of=P(full_rank) n=8 field=R,F2"
# Each command, with the start of the line that the user waits for, and the target in floors.
COMMANDS = [
    (FIRST, "F2", 2.7),
    (FIRST, "Tables, figures", None),
    ("study=measure of=P(full_rank) n=8 trails=100", "learnopt: error", 1.2),
    ("study=measure of=P(ful_rank) n=8", "learnopt: error", 1.2),
    ("study=rank n=8 feld=F2", "learnopt: error", 1.2),
    ("study=measure of=P(full_rank) n=32 field=R", "measure:", None),
]
GRIDS = {
    "1,000 thresholds": "study=threshold check=P(full_rank)>=0.9 n=range(8,58) p=range(0.3,0.5,0.01) field=R",
    "10,000 points of measure": "study=measure of=P(full_rank) n=range(8,58) N=range(58,258) field=R",
}
RANK_TARGET = 20  # times as fast as NumPy


def seconds_until(start: str, command: list[str]) -> float:
    """Run a command in an empty folder, and return when it printed a line with this start."""
    with tempfile.TemporaryDirectory() as empty:
        began = time.perf_counter()
        with subprocess.Popen(command, cwd=empty, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
            times = [time.perf_counter() - began for line in run.stdout if line.startswith(start)]
    if not times:
        raise SystemExit(f"{' '.join(command)} printed no line that starts with {start}")
    return times[0]


def show(header: list[str], rows: list[list[str]]) -> None:
    print(tabulate(rows, header, "github", disable_numparse=True), end="\n\n", flush=True)


def commands() -> None:
    runs = [("done", [sys.executable, "-c", f"{FLOOR}; print('done', flush=True)"])]
    runs += [(start, [LEARNOPT, *line.split()]) for line, start, _ in COMMANDS]
    floor, *times = map(min, zip(*([seconds_until(*run) for run in runs] for _ in range(ROUNDS)), strict=True))
    rows = [[FLOOR, "", f"{floor:.2f} s", "1", ""]]
    for (line, start, target), waited in zip(COMMANDS, times, strict=True):
        rows.append([line, f"{start} …", f"{waited:.2f} s", f"{waited / floor:.2f}", str(target or "")])
    show(["command", "until it prints", "time", "floors", "target"], rows)


def planning() -> None:
    rows = []
    for name, line in GRIDS.items():
        settings = make_settings(dict(pair.split("=", 1) for pair in line.split()))
        rows.append([name, line, f"{seconds(partial(make_plan, settings)):.1f} s"])
    show(["grid", "command", "planning, before any trial"], rows)


def trials() -> None:
    design = make_design("bernoulli", 16)
    ours, peer = best_trial(design, "R"), min(stacked_seconds(design) for _ in range(ROUNDS))
    row = ["rank over R, p = 1/2, n = 16", duration(ours), duration(peer), f"{peer / ours:.1f}×", f"{RANK_TARGET}×"]
    show(["work", "trial", "matrix_rank on a whole stack", "peer / trial", "target"], [row])
    print(trivial_plugin())


if __name__ == "__main__":
    commands()
    planning()
    trials()
