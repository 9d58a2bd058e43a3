"""The result of study=paper: what each entry takes from its run, with the tables of one name joined."""

from dataclasses import replace
from functools import partial

import pandas as pd

from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import prefix_errors
from ...config.layout import FigureKeys
from ...config.settings import Settings
from ...output.result import Finding, Lead, Result, named, public
from ...output.tables.columns import variables_of
from ...plan import Plan
from .entries import Entry, read_entries
from .numbers import MENTION, Found


def plan(settings: Settings) -> Plan:
    entries = read_entries(settings)
    heading = "% Made with preset=quick: these numbers are rough.\n" if settings["preset"] == "quick" else ""
    requests = [request for entry in entries for request in entry.plan.requests]
    return Plan(requests, partial(_summarise, entries, heading))


def _summarise(entries: list[Entry], heading: str, store: Store, counts: Counts) -> Result:
    parts, numbers = [], list[Found]()
    for entry in entries:
        with prefix_errors(f"entry {entry.name}"):
            result = entry.plan.summarise(store, counts)
            found = [number.found(result.tables) for number in entry.numbers]
            parts.append(_taken(entry, result, found))
            numbers += found
    names = dict.fromkeys(name for part in parts for name in part.tables)
    files = {path: content for part in parts for path, content in part.files.items()}
    return Result(
        {name: _joined([part.tables[name] for part in parts if name in part.tables]) for name in names},
        [plot for part in parts for plot in part.plots],
        [note for part in parts for note in part.notes],
        {name: view for part in parts for name, view in part.views.items()},
        files | {"numbers.tex": "".join([heading, *(f"{number.line}\n" for number in numbers)]).encode()},
        {name: cells for name in names if (cells := [cell for part in parts for cell in part.sources.get(name, ())])},
        {name: next(part.printed[name] for part in parts if name in part.printed) for name in names},
        _joined_leads([part.lead for part in parts if part.lead]),
        [finding for part in parts for finding in part.findings],
        max(part.exit_code for part in parts),
    )


def _taken(entry: Entry, result: Result, numbers: list[Found]) -> Result:
    """The run's result under the paper's names."""
    drawn, plots, renamed = {plot.name: plot for plot in result.plots}, [], {}
    for name, keys in entry.figures.items():
        if keys.of in drawn or (name not in entry.optional and (drawn or keys != FigureKeys())):
            plot = named("figure", keys.of, drawn)
            plots.append(replace(plot.shaped(keys), name=name))
            renamed[plot.name] = name
    own = {
        name: named("table", keys.of, {each: each for each in result.tables})
        for name, keys in entry.tables.items()
        if keys.of in result.tables or name not in entry.optional
    }
    words = {number.name: number.in_words for number in numbers}
    says = MENTION.sub(lambda mention: words[mention[1]], entry.says)
    notes = [*result.notes, *(f"\\{number.name}: {number.note}" for number in numbers if number.note)]
    lead = result.lead and replace(result.lead, figures=[renamed.get(str(name)) for name in result.lead.figures])
    return replace(
        result,
        tables={name: result.tables[of] for name, of in own.items()},
        plots=plots,
        notes=[f"{entry.name}: {note}" for note in notes],
        views={name: result.views[of] for name, of in own.items() if lead and of == next(iter(result.tables))},
        sources={name: result.sources[of] for name, of in own.items() if of in result.sources},
        printed={name: (entry.outline.tables[of], entry.tables[name]) for name, of in own.items()},
        lead=lead,
        findings=[Finding(says, [plot.name for plot in plots])] if says else [],
    )


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """A column that only some have stands where it does in those. One of counts stays one, though it has gaps."""
    columns: list[str] = []
    for table in tables:
        place = 0
        for name in table:
            if name not in columns:
                columns.insert(place, name)
            place = columns.index(name) + 1
    counts = {name: "Int64" for table in tables for name in table if table[name].dtype == "Int64"}
    whole = {name: kind for name, kind in counts.items() if all(_is_whole(table, name) for table in tables)}
    joined = pd.concat(tables, ignore_index=True)[columns].astype(whole)
    joined.attrs["variables"] = {name: column for table in tables for name, column in variables_of(table).items()}
    if not all("at" in table for table in tables):
        joined = joined.drop(columns="at", errors="ignore")
    return joined[~public(joined).duplicated()].reset_index(drop=True)


def _is_whole(table: pd.DataFrame, name: str) -> bool:
    return name not in table or table[name].dtype == "Int64" or bool(table[name].isna().all())


def _joined_leads(leads: list[Lead]) -> Lead | None:
    if not leads:
        return None
    figures = [name for lead in leads for name in lead.figures]
    return replace(leads[0], table=pd.concat([lead.table for lead in leads]), figures=figures)
