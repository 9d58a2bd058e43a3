"""One run, from settings to files: plan, compute what is missing, summarise, write."""

import re
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..simulate.engine.backends import local_workers
from ..simulate.engine.blocks import run_on_one_thread
from ..simulate.engine.memory import workers_that_fit
from ..simulate.engine.runner import collect
from ..simulate.engine.store import Store
from ..simulate.errors import InputError, PluginError
from ..simulate.libraries import joblib
from ..simulate.plugins.plugin import Named
from ..simulate.process_state import one_thread
from .config.axes import number
from .config.layout import TableKeys
from .config.settings import Settings
from .output import folder
from .output.result import Result
from .output.tables.columns import Column, Schema, grid_keys
from .output.tables.printed import as_latex
from .output.tables.rows import Row
from .output.tables.table import Table
from .plan import Plan, make_plan


def execute(settings: Settings, show: Callable[[Result], None] = lambda result: None) -> Result:
    """Run a study. `show` gets the result as soon as it is known, since drawing may take longer than the trials."""
    began = time.perf_counter()
    jobs, shard = number("jobs", settings["jobs"]), _shard(settings["shard"])
    if settings["scheduler"] and settings["backend"] != "dask":
        raise InputError("scheduler= needs backend=dask")
    plan = make_plan(settings)
    if plan.requests and settings["trial"] is not None:
        show(result := _one_trial(plan, number("trial", settings["trial"])))
        return result
    folder.prepare(settings.out)
    jobs = jobs or joblib.cpu_count()
    show(result := _result(plan, settings, jobs, shard))
    if not settings["shard"]:
        jobs = min(jobs, workers_that_fit(0))
        with one_thread(), local_workers(jobs):
            folder.write_results(settings, result, jobs)
    folder.log_run(settings, time.perf_counter() - began)
    return replace(result, folder=settings.out)


@one_thread()  # fits and sums use BLAS too, and must not round differently from one run to the next
def _result(plan: Plan, settings: Settings, jobs: int, shard: tuple[int, int]) -> Result:
    store, where = Store(settings.out / "trials"), {key: settings[key] for key in ("backend", "scheduler")}
    try:
        counts = collect(plan.requests, store, jobs=jobs, shard=shard, entries=plan.entries, **where)
    except PluginError as error:
        repeat = f"Finished trials are kept. To repeat this one: {_how_to_repeat(settings, error.trial)}"
        raise PluginError(f"{error}\n{repeat}", error.trial) from None
    if not settings["shard"]:
        return _finished(plan.summarise(store, counts))
    store.folder.mkdir(exist_ok=True)  # a shard may have had nothing to do
    return Result({}, notes=["This shard is done. Copy the stores together, and run the command without shard=."])


def _how_to_repeat(settings: Settings, trial: int) -> str:
    items = (item for text in settings.values.values() if isinstance(text, list) for item in text)
    if any(isinstance(item, Named) for item in items):  # no command line can name a function from Python
        return f"call run again with trial={trial}"
    return settings.command(trial=trial)


def _finished(result: Result) -> Result:
    """Add the .tex files, and the notes on what they and the figures leave out."""
    files, notes = dict(result.files), list(result.notes)
    for name, table in result.declared.items():
        text, warned = as_latex(name, table, result.table_keys.get(name, TableKeys()))
        files[f"tables/{name}.tex"] = text.encode()
        notes += warned
    notes += [f"Figure {plot.name}: {plot.note}" for plot in result.plots if plot.note]
    return replace(result, files=files, notes=list(dict.fromkeys(notes)))


def _shard(text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text or "1/1")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard must be i/m with 1 ≤ i ≤ m, such as 3/8, not {text}")
    return int(match[1]), int(match[2])


def _one_trial(plan: Plan, trial: int) -> Result:
    """Compute one trial of each cell afresh, in this process, and write nothing."""
    rows: dict[str, list[Row]] = {}
    results: dict[str, list[str]] = {}
    asked = (each.in_full() for request in plan.requests for each in request.experiments)
    experiments = {experiment.identity: experiment for experiment in asked}
    for experiment in experiments.values():
        [stored] = run_on_one_thread((experiment,), range(trial, trial + 1))
        found = {name: _in_a_cell(values.tolist()[0]) for name, values in stored.items()}
        rows.setdefault(experiment.kind, []).append(Row({**experiment.labels, "trial": trial} | found))
        results[experiment.kind] = list(found)
    return Result({kind: _trial_table(rows[kind], results[kind]) for kind in rows})


def _in_a_cell(value: object) -> object:
    """Write an array as text, and shorten a long one."""
    return (
        np.array2string(value, max_line_width=200, precision=4, threshold=12)
        if isinstance(value, np.ndarray)
        else value
    )


def _trial_table(rows: list[Row], results: list[str]) -> Table:
    keys = grid_keys(*{name for row in rows for name in row.values} - {"trial", *results})
    table = Table.of(Schema([*keys, Column("trial"), *(Column(name, is_kept=True) for name in results)]), rows)
    return table.showing(*table)
