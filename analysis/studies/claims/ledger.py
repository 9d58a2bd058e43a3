"""Reads claims from the command line, a YAML file or the ledger, and lays out each one's grid."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any

from ....conf import FOLDER
from ....conf.schema import KEYS
from ....simulate.errors import InputError, prefix_errors, unknown
from ....simulate.files import read_yaml
from ....simulate.formulas.formula import parse
from ....simulate.quantities.registry import RESERVED
from ...config.grid import Grid
from ...config.keys import DENSITIES, Keys, require_used
from ...config.settings import OF_THE_RUN, Settings, Text, as_in_formulas, as_text, can_name_a_variable, defaults
from ...estimation.language.question import Question, ask, known_quantities
from ...estimation.language.statement import Statement, read_statement

LEDGER = FOLDER / "ledger.yaml"
TYPED = "check"  # the name of a claim that is typed on the command line
ENTRY_KEYS = "says", "over", "check", "within", "smallest"
ALWAYS = "seed", "trials"
OF_NO_CLAIM = "check", "claim", "file", "smallest", "strict", *OF_THE_RUN


@dataclass(frozen=True)
class Claim:
    name: str
    says: str
    statement: Statement
    smallest: str | None  # the name of an unknown constant
    keys: dict[str, Text]  # the keys and variables that it uses, as they were typed
    question: Question

    @property
    def measurements(self) -> int:
        """Count the measurements that it makes at each point."""
        return len(self.statement.measurements)

    @property
    def grid(self) -> Grid:
        with errors_of_claim(self.name):
            return self.question.grid


def read_claims(settings: Settings) -> list[Claim]:
    """Read the claims. A key on the command line replaces that of each claim that uses it."""
    given = {key: text for key, text in settings.given.items() if key not in OF_NO_CLAIM}
    claims = []
    for name, entry in _entries(settings).items():
        with errors_of_claim(name):
            claims.append(_claim(name, entry, given, settings))
    require_used(given, {key for claim in claims for key in claim.keys}, "key", KEYS)
    return claims


def errors_of_claim(name: str) -> AbstractContextManager[None]:
    return nullcontext() if name == TYPED else prefix_errors(f"claim {name}")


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
    over, check = _over(entry), parse(entry["check"])
    smallest = settings["smallest"] or entry.get("smallest")
    if "p" in given or "k" in given:
        over = {key: text for key, text in over.items() if key not in DENSITIES}
    typed = {key: text for key, text in (over | given).items() if key != smallest}
    keys = Keys.of({key: text for key, text in defaults("claims").items() if key not in OF_NO_CLAIM}, typed, [check])
    if smallest:
        if smallest not in check.names or not can_name_a_variable(smallest) or smallest in RESERVED:
            raise InputError(f"smallest must name a constant of its own that stands in check itself, not {smallest}")
        keys = replace(keys, variables=keys.variables | {smallest})

    known = known_quantities(keys)
    statement = read_statement(check, keys, known)
    has_tolerance = keys.texts["within"] is not None
    if (statement.is_equality and not has_tolerance) or ("within" in over and not statement.is_equality):
        raise InputError("== and within go together: within is the tolerance, and may be 0")
    question = ask(statement.sides, keys, known, [*ALWAYS, "within"] if statement.is_equality else ALWAYS)
    require_used({key: over[key] for key in over if key != smallest}, question.used, "key", KEYS)
    used = {key: typed.get(key) for key in question.keys.texts if key in question.used}
    return Claim(name, entry.get("says", ""), statement, smallest, used, question)


def _over(entry: Any) -> dict[str, Text]:
    """Check the form of an entry, and return the keys of its grid."""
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
    return {as_in_formulas(key): as_text(key, value) for key, value in over.items()}
