"""The keys of one question, as text: which of them are the user's own variables, and which the question uses."""

import ast
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from ...conf.schema import KEYS, VARIABLE, Key
from ...simulate.designs.design import Design
from ...simulate.designs.entries import StudentEntries
from ...simulate.designs.registry import DESIGNS, OWN_KEYS, design_class
from ...simulate.errors import InputError, unknown
from ...simulate.fields.registry import find_field
from ...simulate.formulas.formula import Formula
from ...simulate.plugins.plugin import Plugin
from .axes import LAWS, NAMED, Axis, formulas_in, make_axis
from .settings import Text, can_name_a_variable, read_key

DENSITIES = "p", "k"
SMALL_K = "min(5, ceil(n/3))"
# The keys of the fresh sets, each with the names in formulas that depend on it.
TESTING = {"test_size": {"test_error", "pmac_factor", "truth", "prediction"}, "test_share": {"pmac_factor"}}


@dataclass(frozen=True)
class Keys:
    texts: dict[str, Text]
    typed: dict[str, Text]  # those that the user gave
    variables: frozenset[str] = frozenset()
    other_designs: tuple[type[Design], ...] = ()  # those that a measurement names, as in P(…, design=symmetric)
    read: frozenset[str] = frozenset()  # the names that formulas read, and the keys of the entries that they name
    _axes: dict[tuple[str, str], Axis] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, usual: Mapping[str, Text], typed: Mapping[str, Text], question: Sequence[Formula] = ()) -> Self:
        """Tell the user's variables from the study's keys.

        A typed name that the study lacks is a variable. So is one of the newer keys, such as `sizes`, where a formula
        reads it and no design of the run takes it. `df` is one in every run that has no Student entries, and
        `test_size` in every run that tests no model.
        """
        texts, read = {**usual, **typed}, {name for formula in question for name in formula.names}
        for key in typed:
            if can_name_a_variable(key) or KEYS.get(key, VARIABLE).is_number:
                with suppress(InputError):  # it may be no formula. If it must be one, its axis says so
                    read.update(name for formula in formulas_in(key, typed[key]) for name in formula.names)
        keywords = [(each, node) for each in question for node in ast.walk(each.node) if isinstance(node, ast.keyword)]
        others, entries = (
            [each.part(node.value).word.lower() for each, node in keywords if node.arg == key]
            for key in ("design", "entries")
        )
        names = [*map(str.lower, read_key("design", texts["design"])), *others]
        designs = [DESIGNS[name] for name in names if name in DESIGNS]
        only_read = read - {key for design in designs for key in design.own_keys}
        variables = {key for key in typed if can_name_a_variable(key) and (key not in usual or key in only_read)}
        other_designs = [DESIGNS[name] for name in others if name in DESIGNS]
        read |= set(StudentEntries.own_keys if StudentEntries.entries in entries else ())
        if "entries" not in variables:
            entries += read_key("entries", texts.get("entries")) or []
        if StudentEntries.entries in entries:
            variables, other_designs = variables - StudentEntries.own_keys.keys(), [*other_designs, StudentEntries]
        else:
            variables |= typed.keys() & StudentEntries.own_keys.keys()
        for key in TESTING.keys() & usual.keys():
            if TESTING[key] & _built_in_names(question, typed):
                variables.discard(key)
            elif key in typed:
                variables.add(key)
            else:
                del texts[key]
        if "matrix" in typed.keys() - variables:
            if "design" in typed:
                raise InputError("give design= or matrix=, but not both")
            texts["design"] = None
        return cls(texts, dict(typed), frozenset(variables), tuple(other_designs), frozenset(read))

    def __getitem__(self, key: str) -> Any:
        """Return the value of a key that is no number, or None where it is unset or a variable has its name."""
        return None if key in self.variables else read_key(key, self.texts.get(key))

    def schema(self, key: str) -> Key:
        return VARIABLE if key in self.variables else KEYS.get(key, VARIABLE)

    @property
    def numbers(self) -> list[str]:
        """List the names that a formula can read, among them q, the size of the field."""
        names = [key for key in self.texts if self.schema(key).is_number]
        return [*names, "q"] if "field" in self.texts else names

    def is_axis(self, key: str) -> bool:
        can_sweep = self.schema(key).is_number or key in NAMED or key in LAWS
        return can_sweep and key != "jobs" and self.texts.get(key) is not None

    def axis(self, key: str) -> Axis:
        """Return the axis of a key. It is made only once, since that may read files."""
        key = "matrix" if key == "design" and self.texts["design"] is None else key
        place = key, repr(self.texts[key])
        if place not in self._axes:
            self._axes[place] = make_axis(key, self.texts[key], {"format": self["format"]}, self.variables)
        return self._axes[place]

    @cached_property
    def designs(self) -> list[type[Design]]:
        return [*(design_class(design) for design, _ in self.axis("design").choices({})), *self.other_designs]

    @property
    def of_designs(self) -> list[str]:
        """List the keys that decide the matrix."""
        own = [key for design in self.designs for key in design.own_keys]
        densities = DENSITIES if any(design.takes_a_density() for design in self.designs) else ()
        fields = ["field"] if "uniform" in (self["entries"] or ()) else []
        entries = ["entries"] if any(design.takes_entries() for design in self.designs) else []
        shared = [key for key in ("design", "matrix", "n", *entries) if key not in self.variables]
        return [*shared, *densities, *own, *fields]

    def reached(self, roots: Iterable[str], without: Collection[str] = ()) -> set[str]:
        """Return the keys `roots`, and all that their formulas, plug-ins and objectives read in turn."""
        used, waiting = set(), list(roots)
        while waiting:
            key = waiting.pop()
            if key in used or key in without:
                continue
            used.add(key)
            if self.is_axis(key):
                waiting += self.axis(key).reads(self.variables)
            elif key == "q" and key not in self.variables:
                waiting.append("field")
        return used

    def notes_on(self, values: Iterable[Any]) -> list[str]:
        """Write a note for each typed key that a plug-in does not receive, since its parameter has a default."""
        plugins = (getattr(value, "plugin", value) for value in values)
        return [
            f"{key}= does not reach {plugin.name}, since its parameter {key} has a default."
            for plugin in plugins
            if isinstance(plugin, Plugin)
            for key in plugin.keeps_defaults(self.variables)
            if key in self.typed
        ]

    def only(self, used: Collection[str]) -> Self:
        """Keep only the keys that are used, and fill in the defaults that depend on which those are."""
        texts = {key: text for key, text in self.texts.items() if key in used or key in DENSITIES}
        if texts["p"] is None and texts["k"] is None:
            is_about_choosing = {"objective", "margin"} & (texts.keys() - self.variables)
            texts |= {"k": SMALL_K} if is_about_choosing else {"p": "1/2"}
        for key, parameter in (item for design in self.designs for item in design.own_keys.items()):
            texts[key] = texts.get(key) or (None if parameter.default is None else str(parameter.default))
        if "q" in used and "q" not in self.variables and "field" in texts.keys() - self.typed.keys():
            texts["field"] = [name for name in self["field"] if find_field(name).size]
        return replace(self, texts=texts)


def _built_in_names(question: Sequence[Formula], typed: Mapping[str, Text]) -> set[str]:
    """Return the names in a question, but for those of the user's variables and plug-ins."""
    names = {node.id for formula in question for node in ast.walk(formula.node) if isinstance(node, ast.Name)}
    plugins = {text.rpartition(":")[2] for text in read_key("quantity", typed.get("quantity")) or ()}
    return names - typed.keys() - plugins


def require_used(typed: Mapping[str, Text], used: Collection[str], what: str, known: Collection[str]) -> None:
    """Refuse a key that would change nothing. `field=R` always passes, since what takes no field is real."""
    for key, text in typed.items():
        if key in used or (key == "field" and not any(find_field(name).characteristic for name in read_key(key, text))):
            continue
        if key not in KEYS:
            raise unknown(f"{what}, or unused variable,", key, list(dict.fromkeys([*used, *known])))
        if key in StudentEntries.own_keys:
            raise InputError(f"{key} is given, but only entries=student takes it")
        if key in (*DENSITIES, *OWN_KEYS) or (key == "entries" and key in known):
            raise InputError(f"{key} is given, but no design of this run takes it")
        if key not in known:
            raise InputError(f"{key} is given, but this study does not take it")
        raise InputError(f"{key} is given, but nothing that is measured depends on it")
