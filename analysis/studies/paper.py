"""study=paper: the runs listed in conf/paper, on one pool and one store, with their tables joined."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ...conf import FOLDER
from ...simulate.engine.runner import Counts
from ...simulate.engine.store import Store
from ...simulate.files import read_yaml
from ..config.settings import Settings, make_settings
from ..output.result import Result, public
from ..plan import Plan, make_plan

SECTIONS = "rank", "tail", "spectrum", "optimize", "rnnsvd", "claims"

Figures = dict[str, str] | None  # the figures that a run gives to the paper, with their names there. None is all


def plan(settings: Settings) -> Plan:
    runs: list[tuple[Plan, Figures]] = []
    for study in SECTIONS:
        for run in read_yaml(FOLDER / "paper" / f"{study}.yaml").values():
            keys = {"study": study, "seed": settings.values["seed"]} | run["keys"]
            keys |= run.get("quick", {}) if settings["preset"] == "quick" else {}
            runs.append((make_plan(make_settings(keys)), run.get("figures")))
    return Plan([request for part, _ in runs for request in part.requests], partial(_summarise, runs))


def _summarise(runs: list[tuple[Plan, Figures]], store: Store, counts: Counts) -> Result:
    pieces: dict[str, list[pd.DataFrame]] = {}
    paper = Result({})
    for part, figures in runs:
        result = part.summarise(store, counts)
        for name, table in result.tables.items():
            pieces.setdefault(name, []).append(public(table))
        plots = {plot.name: plot for plot in result.plots}
        paper.plots.extend(
            result.plots if figures is None else (replace(plots[old], name=new) for old, new in figures.items())
        )
        paper.files.update(result.files)
        if result.lead:
            paper = replace(paper, lead=result.lead, notes=result.notes, views=result.views)
    paper.tables.update({name: _joined(tables) for name, tables in pieces.items()})
    return paper


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """A column of counts stays one, though it is empty in some runs."""
    counts = {name: "Int64" for table in tables for name in table if table[name].dtype == "Int64"}
    return pd.concat(tables).astype(counts).drop_duplicates(ignore_index=True)
