"""One run, from settings to files: plan, compute what is missing, summarise, write."""

import re
import time
from dataclasses import replace

from joblib import cpu_count

from ..simulate.engine.backends import local_workers
from ..simulate.engine.blocks import run_on_one_thread
from ..simulate.engine.runner import collect
from ..simulate.engine.store import Store
from ..simulate.errors import InputError, PluginError
from .config.axes import number
from .config.settings import Settings
from .output import folder
from .output.result import Result, View, make_table, public
from .output.tables.printed import as_latex
from .plan import Plan, make_plan


def execute(settings: Settings) -> Result:
    began = time.perf_counter()
    jobs, shard = number("jobs", settings["jobs"]) or cpu_count(), _shard(settings["shard"])
    if settings["scheduler"] and settings["backend"] != "dask":
        raise InputError("scheduler= needs backend=dask")
    plan = make_plan(settings)
    if plan.requests and settings["trial"] is not None:
        return _one_trial(plan, number("trial", settings["trial"]))
    store = Store(settings.out / "trials")
    folder.prepare(settings.out)
    try:
        counts = collect(
            plan.requests, store, jobs=jobs, backend=settings["backend"], scheduler=settings["scheduler"], shard=shard
        )
    except PluginError as error:
        repeat = f"Finished trials are kept. To repeat this one: {settings.command(trial=error.trial)}"
        raise PluginError(f"{error}\n{repeat}", error.trial) from None
    if settings["shard"]:
        store.folder.mkdir(exist_ok=True)  # a shard may have had nothing to do
        result = Result({}, notes=["This shard is done. Copy the stores together, and run the command without shard=."])
    else:
        result = _finished(plan.summarise(store, counts))
        with local_workers(jobs):
            folder.write_results(settings, result, jobs)
    folder.log_run(settings, time.perf_counter() - began)
    return replace(result, folder=settings.out)


def _finished(result: Result) -> Result:
    """With its .tex files, and without the columns that only they and the figures read."""
    files, notes = dict(result.files), list(result.notes)
    for name, table in result.tables.items():
        text, warned = as_latex(name, table, *result.printed[name])
        files[f"tables/{name}.tex"] = text.encode()
        notes += warned
    notes += [f"Figure {plot.name}: {plot.note}" for plot in result.plots if plot.note]
    tables = {name: public(table) for name, table in result.tables.items()}
    return replace(result, tables=tables, files=files, notes=list(dict.fromkeys(notes)))


def _shard(text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text or "1/1")
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"shard must be i/m with 1 ≤ i ≤ m, such as 3/8, not {text}")
    return int(match[1]), int(match[2])


def _one_trial(plan: Plan, trial: int) -> Result:
    """What one trial shows in each cell, computed afresh in this process. Nothing is written."""
    rows: dict[str, list[dict[str, object]]] = {}
    views = {}
    experiments = {experiment.identity: experiment for request in plan.requests for experiment in request.experiments}
    for experiment in experiments.values():
        [columns] = run_on_one_thread((experiment,), range(trial, trial + 1))
        row = {**experiment.labels, "trial": trial} | {name: column.tolist()[0] for name, column in columns.items()}
        rows.setdefault(experiment.kind, []).append(row)
        views[experiment.kind] = View(list(row), kept=list(columns))
    return Result({kind: make_table(some) for kind, some in rows.items()}, views=views)
