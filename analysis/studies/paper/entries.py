"""Reads a paper file. An entry is one run, and what the paper takes from it."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ....conf import FOLDER
from ....simulate.errors import InputError, blamed
from ....simulate.files import read_yaml
from ...config.layout import FigureKeys, TableKeys
from ...config.settings import OF_THE_RUN, Settings, defaults, make_settings, with_dots
from ...output.outline import Outline
from ...plan import Plan, study_plan
from .numbers import Number, read_numbers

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
    numbers: list[Number]
    says: str


def read_entries(settings: Settings) -> list[Entry]:
    entries, owners = [], dict[str, str]()
    for name, keys in read_yaml(settings["file"] or OURS).items():
        with blamed(f"entry {name}"):
            entries.append(entry := _entry(name, keys, settings))
            claimed = [f"figure {each.lower()}" for each in entry.figures]
            for what in *claimed, *(f"number {each.name}" for each in entry.numbers):
                if what in owners:
                    raise InputError(f"the {what} is in entry {owners[what]} too")
                owners[what] = name
    if not entries:
        raise InputError(f"{settings['file']} holds no entry")
    return entries


def _entry(name: str, typed: Any, paper: Settings) -> Entry:
    keys = with_dots(_mapping(typed, "it"))
    quick = with_dots(_mapping(keys.pop("quick", {}), "quick"))
    keys |= quick if paper["preset"] == "quick" else {}
    lists = {group: keys.pop(key, None) for group, key in LISTS.items()}
    numbers, says = _mapping(keys.pop("numbers", {}), "numbers"), keys.pop("says", "")
    for group in keys.keys() & LISTS.keys():
        _mapping(keys.pop(group), group)
    settings = _settings(keys, paper)
    plan = study_plan(settings)
    if (outline := plan.outline) is None:
        raise InputError(f"study={settings.study} cannot be an entry")
    if quick and paper["preset"] != "quick":  # only to find its misspelt keys
        with blamed("quick"):
            make_settings(
                {"study": settings.study} | {key: quick[key] for key in quick.keys() - {*LISTS.values(), "numbers"}}
            )

    figures = _listed("figure", name, lists["figure"], outline.figures, settings, paper)
    tables = _listed("table", name, lists["table"], outline.tables, settings, paper)
    shaped = {each: FigureKeys.read(layout) for each, layout in figures.items()}
    printed = {each: TableKeys.read(layout) for each, layout in tables.items()}
    for figure in shaped.values():
        outline.check_figure(figure)
    for table in printed.values():
        outline.check_table(table)
    optional = [*(figures if lists["figure"] == ALL else ()), *(tables if lists["table"] == ALL else ())]
    usual = (
        TableKeys.read(settings.layout).of
        if lists["table"] in (None, ALL)
        else next((each.of for each in printed.values()), None)
    )
    return Entry(name, plan, outline, shaped, printed, optional, read_numbers(numbers, says, usual, outline), str(says))


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if value in ("", "null", "~"):
        return {}
    if not isinstance(value, dict):
        raise InputError(f"{what} must hold lines of the form `key: value`")
    return value


def _settings(keys: dict[str, Any], paper: Settings) -> Settings:
    """A seed on the command line replaces that of every entry that takes one."""
    settings = make_settings(keys)
    for key in (settings.given.keys() & OF_THE_RUN) - {"trial"}:
        raise InputError(f"{key} is for the whole paper: give it on the command line")
    if "trial" in settings.given and defaults(settings.study)["trial"] is None:
        raise InputError("trial= shows one trial, and gives no figure")
    if "seed" in paper.given and "seed" in defaults(settings.study):
        return make_settings(keys | {"seed": paper.given["seed"]})
    return settings


def _listed(
    group: str, entry: str, listed: Any, offered: Collection[str], settings: Settings, paper: Settings
) -> dict[str, Mapping[str, Any]]:
    """The layout keys of each figure, or each table. An item's own replace its entry's, and the command line both."""
    if listed == ALL:
        listed = list(offered)
    items = (
        dict.fromkeys(listed, "")
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed)
        else listed
    )
    found: dict[str, Mapping[str, Any]] = {}
    for name, own in ({entry: ""} if items is None else _mapping(items, LISTS[group])).items():
        if not re.fullmatch(r"\w[\w.+-]{0,100}", name):
            raise InputError(f"{name!r} is the name of a file, so it takes letters, digits and _ . + - alone")
        of = {f"{group}.of": name} if items is not None and name in offered else {}
        found[name] = settings.layout | of | make_settings({group: _mapping(own, name)}).layout | paper.layout
    return found
