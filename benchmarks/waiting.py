"""Measures how long a user waits for an answer or a refusal, and for a large grid's plan. Prints Markdown tables.

Run `.venv/bin/python benchmarks/waiting.py` on an idle machine, after `make install`. Times are by the clock, and the
least of several runs. The floor is the time to import the libraries that every study needs, in the same rounds.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tabulate import tabulate

from learnopt.analysis.config.settings import make_settings
from learnopt.analysis.plan import make_plan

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
    "10,000 points of measure": "study=measure of=P(full_rank) n=range(8,108) N=range(108,208) field=R",
}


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
    for (line, start, target), seconds in zip(COMMANDS, times, strict=True):
        rows.append([line, f"{start} …", f"{seconds:.2f} s", f"{seconds / floor:.2f}", str(target or "")])
    show(["command", "until it prints", "time", "floors", "target"], rows)


def planning() -> None:
    rows = []
    for name, line in GRIDS.items():
        settings = make_settings(dict(pair.split("=", 1) for pair in line.split()))
        began = time.perf_counter()
        requests = make_plan(settings).requests
        rows.append([name, line, f"{len(requests):,}", f"{time.perf_counter() - began:.1f} s"])
    show(["grid", "command", "requests", "planning, before any trial"], rows)


if __name__ == "__main__":
    commands()
    planning()
