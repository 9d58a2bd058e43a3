"""Reads claims from the command line, a YAML file or the ledger, and lays out each one's grid."""

import unicodedata
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

from ....conf import FOLDER
from ....conf.schema import KEYS, VARIABLE
from ....simulate.errors import InputError, blamed, unknown
from ....simulate.files import read_yaml
from ....simulate.quantities.registry import QUANTITIES
from ...config.axes import NumberAxis
from ...config.grid import Grid, expand, own_keys_of, with_design_defaults
from ...config.point import DENSITIES, QuestionPoint
from ...config.settings import Settings, Text, as_text, defaults, read_key
from ...estimation.statement import Statement, read_statement
from ...formulas.formula import Formula

LEDGER = FOLDER / "ledger.yaml"
TYPED = "check"  # the name of a claim that is typed on the command line
ENTRY_KEYS = "says", "over", "check", "within", "smallest"
ALWAYS = "design", "n", "p", "k", "seed", "trials", "within"
OF_THE_RUN = "check", "claim", "file", "smallest", "strict", "trial", "shard", "jobs", "backend", "scheduler", "out"


@dataclass(frozen=True)
class Claim:
    name: str
    says: str
    statement: Statement
    smallest: str | None  # the name of an unknown constant
    keys: dict[str, Text]  # the keys and variables that it uses, as they were typed
    grid: Grid


def read_claims(settings: Settings) -> list[Claim]:
    """Keys on the command line replace those of each claim that uses them."""
    given = {_as_in_formulas(key): text for key, text in settings.given.items() if key not in OF_THE_RUN}
    claims = []
    for name, entry in _entries(settings).items():
        with blamed_claim(name):
            claims.append(_claim(name, entry, given, settings))
    _require_used(given, [key for claim in claims for key in claim.keys])
    return claims


def blamed_claim(name: str) -> AbstractContextManager[None]:
    return nullcontext() if name == TYPED else blamed(f"claim {name}")


def _entries(settings: Settings) -> dict[str, Any]:
    if settings["check"]:
        if settings["file"] or settings["claim"]:
            raise InputError("give check=, or file= and claim=, but not both")
        return {TYPED: {"check": settings["check"]}}
    entries = read_yaml(settings["file"] or LEDGER)
    if not entries:
        raise InputError(f"{settings['file']} holds no claim")
    for name in settings["claim"] or []:
        if name not in entries:
            raise unknown("claim", name, entries)
    return {name: entries[name] for name in settings["claim"] or entries}


def _claim(name: str, entry: Any, given: dict[str, Text], settings: Settings) -> Claim:
    over = _over(entry)
    statement = read_statement(entry["check"])
    smallest = settings["smallest"] or entry.get("smallest")
    if smallest and (smallest not in statement.names or smallest in KEYS or smallest in QUANTITIES):
        raise InputError(f"smallest must name a constant of its own that stands in check itself, not {smallest}")
    if "p" in given or "k" in given:
        over = {key: text for key, text in over.items() if key not in ("p", "k")}
    typed = {key: text for key, text in (over | given).items() if key != smallest}
    texts = {key: text for key, text in defaults("claims").items() if key not in OF_THE_RUN} | typed
    if statement.is_equality != (texts["within"] is not None):
        if statement.is_equality or "within" in over:
            raise InputError("== and within go together: within is the tolerance, and may be 0")
        del texts["within"]

    used = _used(statement, texts)
    _check_names(statement, [*texts, *filter(None, [smallest])], list(typed))
    _require_used(over.keys() - {smallest}, used)
    if "N" in used and texts["N"] is None:
        raise InputError("it needs N, the number of rows")
    filled = with_design_defaults({key: texts[key] for key in used}, _designs(statement, texts))
    grid = expand(filled, QuestionPoint)
    if texts["p"] is None and texts["k"] is None:
        [chosen] = [f"{key}={filled[key]}" for key in DENSITIES if filled[key]]
        grid.notes.append(f"Neither p nor k is given, so {chosen}.")
    keys = {key: typed.get(key) for key in used}
    return Claim(name, entry.get("says", ""), statement, smallest, keys, grid)


def _over(entry: Any) -> dict[str, Text]:
    if not isinstance(entry, dict) or "check" not in entry:
        raise InputError("it needs a line `check:` under its name")
    for key, value in entry.items():
        if key not in ENTRY_KEYS:
            raise unknown("entry", key, ENTRY_KEYS)
        if not isinstance(value, dict if key == "over" else str):
            raise InputError("over must be a mapping, such as {n: [4, 8]}" if key == "over" else f"{key} must be text")
    over = entry.get("over", {}) | {key: entry[key] for key in ["within"] if key in entry}
    for key in over:
        if not key.isidentifier():
            raise InputError(f"{key!r} in over is no name: inside {{…}}, put a formula that has commas in quotes")
    return {_as_in_formulas(key): as_text(key, value) for key, value in over.items()}


def _as_in_formulas(name: str) -> str:
    """Python's parser reads ϵ as ε."""
    return unicodedata.normalize("NFKC", name)


def _designs(statement: Statement, texts: dict[str, Text]) -> list[str]:
    overriding = [side.overrides["design"].word for side in statement.measurements if "design" in side.overrides]
    return [*read_key("design", texts["design"]), *overriding]


def _used(statement: Statement, texts: dict[str, Text]) -> list[str]:
    """The keys that its trials depend on, and all that its formulas reach from there."""
    used = {*ALWAYS, *statement.names}
    used.update(own_keys_of(_designs(statement, texts)))
    for side in statement.measurements:
        needed = {key for quantity in side.quantities.values() for key in quantity.keys}
        used |= needed - side.overrides.keys()
    waiting = list(used)
    while waiting:
        key = waiting.pop()
        if texts.get(key) is not None and KEYS.get(key, VARIABLE).kind in ("whole", "real"):
            waiting += [name for name in NumberAxis.read(key, texts[key]).needs if name not in used]
            used.update(waiting)
    return [key for key in texts if key in used]


def _check_names(statement: Statement, keys: list[str], typed: list[str]) -> None:
    for key in typed:
        if key in QUANTITIES:
            raise InputError(f"{key} is what a trial shows, so a variable needs another name")
    numbers = [key for key in keys if key not in KEYS or KEYS[key].kind in ("whole", "real")]
    for side in statement.sides:
        if isinstance(side, Formula):
            if varying := [name for name in side.names if name in QUANTITIES]:
                raise InputError(f"{varying[0]} differs from trial to trial, so it belongs inside P(…) or E(…)")
            side.require(numbers)
            continue
        for key, formula in side.overrides.items():
            if KEYS[key].kind != "name":
                formula.require(numbers)
        for formula in side.formulas:
            formula.require([*QUANTITIES, *numbers])
        if not any(name in QUANTITIES for name in side.expression.names):
            raise InputError(f"{side.text} names nothing that a trial shows, such as full_rank or ratio")


def _require_used(keys: Any, used: list[str]) -> None:
    for key in keys:
        if key not in used:
            if key in KEYS:
                raise InputError(f"{key} is given, but nothing that is measured depends on it")
            raise unknown("key, or unused variable,", key, list(dict.fromkeys([*used, *KEYS])))
