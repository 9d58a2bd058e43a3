"""Reads a paper file. An entry is one run, and what the paper takes from it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ....conf import FOLDER
from ....simulate.errors import InputError, prefix_errors
from ....simulate.files import read_yaml
from ...config.layout import FigureKeys, TableKeys
from ...config.settings import OF_THE_RUN, Settings, Text, defaults, make_settings, with_dots
from ...output.outline import Outline
from ...plan import Plan, study_plan
from .numbers import QuotedNumber, read_numbers

OURS = FOLDER / "paper.yaml"
ALL = "all"  # in place of a list: every figure, or table, of the run under its own name
LISTS = {"figure": "figures", "table": "tables"}


@dataclass(frozen=True)
class Entry:
    name: str
    plan: Plan
    outline: Outline
    figures: dict[str, FigureKeys]  # by their names in the paper
    tables: dict[str, TableKeys]
    optional: Collection[str]  # the figures and tables that were not asked for by name, and that a run may lack
    numbers: list[QuotedNumber]
    says: str
    confidence: Text  # as it was typed

    def kind_of(self, table: str) -> str:
        """Return the study's own name for one of the paper's tables."""
        return self.tables[table].of or next(iter(self.outline.tables))


def read_entries(settings: Settings) -> list[Entry]:
    entries, owners, joins = [], dict[str, str](), dict[str, tuple[Entry, str]]()
    for name, keys in read_yaml(settings["file"] or OURS).items():
        with prefix_errors(f"entry {name}"):
            entry = _entry(name, keys, settings)
            entries.append(entry)
            claimed = [f"figure {each.lower()}" for each in entry.figures]
            for what in *claimed, *(f"number {each.name}" for each in entry.numbers):
                if what in owners:
                    raise InputError(f"the {what} is in entry {owners[what]} too")
                owners[what] = name
            for table in entry.tables:
                _require_alike(*joins.setdefault(table.lower(), (entry, table)), entry, table)
    if not entries:
        raise InputError(f"{settings['file']} holds no entry")
    return entries


def _require_alike(first: Entry, first_name: str, entry: Entry, name: str) -> None:
    """Refuse two tables of one name whose columns do not mean the same, since they would be joined."""
    differences = {
        "the case of its name": (first_name, name),
        "kind": (first.kind_of(first_name), entry.kind_of(name)),
        "confidence": (first.confidence, entry.confidence),
    }
    for what, (theirs, ours) in differences.items():
        if theirs != ours:
            fault = f"the table {name} differs in {what} from that of entry {first.name}"
            raise InputError(f"{fault}: give it another name")


def _entry(name: str, typed: Any, paper: Settings) -> Entry:
    keys = with_dots(_mapping(typed, "it"))
    quick = with_dots(_mapping(keys.pop("quick", {}), "quick"))
    if paper["preset"] == "quick":
        keys |= quick
    settings = _settings(_run_keys(keys), paper)
    plan = study_plan(settings)
    if (outline := plan.outline) is None:
        raise InputError(f"study={settings.study} cannot be an entry")
    with prefix_errors("quick"):  # a misspelt key is refused even where it is not used
        make_settings({"study": settings.study} | _run_keys(quick))

    figures, tables, optional = {}, {}, list[str]()
    for each, layout in _layouts("figure", name, keys.get("figures"), outline.figures, settings, paper).items():
        figures[each] = FigureKeys.read(layout)
        outline.check_figure(figures[each])
        figures[each].warn_of_order(settings.given)
    for each, layout in _layouts("table", name, keys.get("tables"), outline.tables, settings, paper).items():
        tables[each] = TableKeys.read(layout)
        outline.check_table(tables[each])
    if keys.get("figures") == ALL:
        optional += figures
    if keys.get("tables") == ALL:
        optional += tables
        first_table = TableKeys.read(settings.layout).of
    else:
        first_table = next((table.of for table in tables.values()), None)
    if not isinstance(says := keys.get("says", ""), str):
        raise InputError("says must be text")
    numbers = read_numbers(_mapping(keys.get("numbers", {}), "numbers"), says, first_table, outline)
    return Entry(name, plan, outline, figures, tables, optional, numbers, says, settings.values.get("confidence"))


def _run_keys(keys: dict[str, Any]) -> dict[str, Any]:
    """Return the keys of an entry that the command line would take too."""
    for group in LISTS:  # one that is left here had no keys to be written with dots
        _mapping(keys.get(group, {}), group)
    return {key: value for key, value in keys.items() if key not in (*LISTS, *LISTS.values(), "numbers", "says")}


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if value in ("", "null", "~"):
        return {}
    if not isinstance(value, dict):
        raise InputError(f"{what} must hold lines of the form `key: value`")
    return value


def _settings(keys: dict[str, Any], paper: Settings) -> Settings:
    """Make an entry's settings. A seed on the command line replaces that of every entry that takes one."""
    settings = make_settings(keys)
    if misplaced := (settings.given.keys() & OF_THE_RUN) - {"trial"}:
        raise InputError(f"{min(misplaced)} is for the whole paper: give it on the command line")
    if "trial" in settings.given and defaults(settings.study)["trial"] is None:
        raise InputError("trial= shows one trial, and gives no figure")
    if "seed" in paper.given and "seed" in defaults(settings.study):
        return make_settings(keys | {"seed": paper.given["seed"]})
    return settings


def _layouts(
    group: str, entry: str, listed: Any, offered: Collection[str], settings: Settings, paper: Settings
) -> dict[str, Mapping[str, Any]]:
    """Return the keys of each figure, or table. An item's own replace its entry's, and the command line both."""
    if listed == ALL:
        listed = list(offered)
    if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
        listed = dict.fromkeys(listed, "")
    items = {entry: ""} if listed is None else _mapping(listed, LISTS[group])
    found: dict[str, Mapping[str, Any]] = {}
    for name, own in items.items():
        if not re.fullmatch(r"\w[\w.+-]{0,100}", name):
            raise InputError(f"{name!r} is the name of a file, so it takes letters, digits and _ . + - alone")
        of = {f"{group}.of": name} if listed is not None and name in offered else {}
        found[name] = settings.layout | of | make_settings({group: _mapping(own, name)}).layout | paper.layout
    return found
