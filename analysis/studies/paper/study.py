"""The result of study=paper: what each entry takes from its run, with the tables of one name joined."""

from dataclasses import replace
from functools import partial

from ....simulate.engine.runner import Counts
from ....simulate.engine.store import Store
from ....simulate.errors import prefix_errors
from ...config.layout import FigureKeys
from ...config.settings import Settings
from ...output.result import Finding, Lead, Result, named
from ...output.tables.table import Table, joined
from ...plan import Plan
from .entries import Entry, read_entries
from .numbers import MENTION, Found


def plan(settings: Settings) -> Plan:
    entries = read_entries(settings)
    heading = "% Made with preset=quick: these numbers are rough.\n" if settings["preset"] == "quick" else ""
    requests = [(request, entry.name) for entry in entries for request in entry.plan.requests]
    return Plan([request for request, _ in requests], partial(_summarise, entries, heading), entries=dict(requests))


def _summarise(entries: list[Entry], heading: str, store: Store, counts: Counts) -> Result:
    parts, numbers = [], list[Found]()
    for entry in entries:
        with prefix_errors(f"entry {entry.name}"):
            result = entry.plan.summarise(store, counts)
            found = [number.found(result.declared) for number in entry.numbers]
            parts.append(_taken(entry, result, found))
            numbers += found
    names = dict.fromkeys(name for part in parts for name in part.declared)
    tables = {name: _joined([part.declared[name] for part in parts if name in part.declared]) for name in names}
    files = {path: content for part in parts for path, content in part.files.items()}
    return Result(
        tables,
        [plot for part in parts for plot in part.plots],
        [note for part in parts for note in part.notes],
        {name: tables[name] for part in parts for name in part.in_terminal},
        files | {"numbers.tex": "".join([heading, *(f"{number.line}\n" for number in numbers)]).encode()},
        {name: cells for name in names if (cells := [cell for part in parts for cell in part.sources.get(name, ())])},
        {name: keys for part in reversed(parts) for name, keys in part.table_keys.items()},  # the first entry's hold
        _joined_leads([part.lead for part in parts if part.lead]),
        [finding for part in parts for finding in part.findings],
        max(part.exit_code for part in parts),
    )


def _taken(entry: Entry, result: Result, numbers: list[Found]) -> Result:
    """Return what the paper takes from a run, under its own names. Only a table of verdicts goes to the terminal."""
    drawn, plots, renamed = {plot.name: plot for plot in result.plots}, [], {}
    for name, keys in entry.figures.items():
        if keys.of in drawn or (name not in entry.optional and (drawn or keys != FigureKeys())):
            plot = named("figure", keys.of, drawn)
            plots.append(replace(plot.shaped(keys), name=name))
            renamed[plot.name] = name
    own = {
        name: named("table", keys.of, {each: each for each in result.declared})
        for name, keys in entry.tables.items()
        if keys.of in result.declared or name not in entry.optional
    }
    words = {number.name: number.in_words for number in numbers}
    says = MENTION.sub(lambda mention: words[mention[1]], entry.says)
    notes = [*result.notes, *(f"\\{number.name}: {number.note}" for number in numbers if number.note)]
    lead = result.lead and replace(result.lead, figures=[renamed.get(str(name)) for name in result.lead.figures])
    return replace(
        result,
        declared={name: result.declared[of] for name, of in own.items()},
        plots=plots,
        notes=[f"{entry.name}: {note}" for note in notes],
        shown={name: result.declared[of] for name, of in own.items() if lead and of == next(iter(result.declared))},
        sources={name: result.sources[of] for name, of in own.items() if of in result.sources},
        table_keys={name: entry.tables[name] for name in own},
        lead=lead,
        findings=[Finding(says, [plot.name for plot in plots])] if says else [],
    )


def _joined(tables: list[Table]) -> Table:
    """Join the tables of one name. A row that several entries give stands once."""
    table = joined(tables)
    return table.take(~table.frame.duplicated())


def _joined_leads(leads: list[Lead]) -> Lead | None:
    if not leads:
        return None
    figures = [name for lead in leads for name in lead.figures]
    return replace(leads[0], table=joined([lead.table for lead in leads]), figures=figures)
