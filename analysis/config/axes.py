"""The values that one key takes at a point: names stand for their objects, and formulas are evaluated."""

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

from ...conf.schema import KEYS, VARIABLE, Key
from ...simulate import limits
from ...simulate.designs.density import as_meant
from ...simulate.designs.registry import OWN_KEYS, design_class
from ...simulate.engine.experiment import name_of
from ...simulate.errors import InputError, blamed
from ...simulate.fields.registry import FIELDS
from ...simulate.optimize.registry import load_optimizer
from ...simulate.plugins import is_plugin
from ...simulate.theory.reals import Rounded
from ..formulas.formula import Formula, parse
from ..formulas.printing import show
from .objectives import load_objective
from .settings import Text, read_key

Choice = tuple[Any, Formula | None]  # a value, and the formula in other keys that gave it

# The keys whose values are names, each with the way from a name, and the run's other keys, to its object.
NAMED: dict[str, Callable[[str, Mapping[str, Any]], Any]] = {
    "objective": lambda name, keys: load_objective(name, keys.get("format")),
    "design": lambda name, keys: name if is_plugin(name) else design_class(name.lower()).name,
    "field": lambda name, keys: FIELDS[name],
    "optimizer": lambda name, keys: load_optimizer(name),
    "solver": lambda name, keys: name,
}


class NameAxis:
    def __init__(self, key: str, text: Text, keys: Mapping[str, Any]) -> None:
        self.key = key
        self.needs: list[str] = []
        found = (NAMED[key](name, keys) for name in read_key(key, text))
        self.objects = list({name_of(value): value for value in found}.values())

    def require(self, known: list[str]) -> None:
        """A name needs no other key."""

    def choices(self, variables: Mapping[str, Any]) -> list[Choice]:
        return [(value, None) for value in self.objects]


class NumberAxis:
    def __init__(self, key: str, formulas: list[Formula], schema: Key | None = None) -> None:
        self.key, self.formulas, self.schema = key, formulas, schema or KEYS.get(key, VARIABLE)
        if len(formulas) > 1 and not self.schema.many:
            raise InputError(f"{key} takes one value, and commas make a list")
        self.needs = list(dict.fromkeys(name for formula in formulas for name in formula.names))
        self._known: dict[tuple[Any, ...], list[Choice]] = {}

    @staticmethod
    def read(key: str, text: Text, schema: Key | None = None) -> "NumberAxis":
        with blamed(key):
            formulas = [
                item for line in ([text] if isinstance(text, str) else text or []) for item in parse(line).items
            ]
        return NumberAxis(key, formulas, schema)

    def require(self, known: list[str]) -> None:
        """Refuse a formula that needs other names than these."""
        for formula in self.formulas:
            if formula.text.lower().lstrip("+-.") in ("nan", "inf"):
                raise InputError(f"{self.key} must be a finite number, not {formula.text}")
            with blamed(self.key):
                formula.require(known)

    def choices(self, variables: Mapping[str, Any]) -> list[Choice]:
        """Its distinct values, in ascending order."""
        needed = tuple(variables.get(name) for name in self.needs)
        if needed not in self._known:
            self._known[needed] = self._evaluate(variables)
        return self._known[needed]

    def only_value(self, variables: Mapping[str, Any]) -> Any:
        self.require(list(variables))
        (value, _), *others = self.choices(variables)
        if others:
            raise InputError(f"{self.key} takes one value here, not a list")
        return value

    def _evaluate(self, variables: Mapping[str, Any]) -> list[Choice]:
        found: dict[int | Fraction, Formula | None] = {}
        for formula in self.formulas:
            with blamed(self.key):
                result = formula(variables)
            is_symbolic = formula.names and not isinstance(result, list)
            for value in _flattened(result):
                found.setdefault(self._checked(value), formula if is_symbolic else None)
            limits.require_at_most(f"the number of values of {self.key}", len(found), limits.GRID_POINTS)
        if not found:
            raise InputError(f"{self.key} has no values")
        if len(found) > 1 and not self.schema.many:
            raise InputError(f"{self.key} takes one value, not a list")
        return [(value, found[value]) for value in sorted(found)]

    def _checked(self, value: Any) -> int | Fraction:
        key, schema = self.key, self.schema
        if not isinstance(value, Fraction):
            raise InputError(f"{key} must be a number")
        if schema.kind == "whole" and value.denominator != 1:
            raise InputError(f"{key} must be a whole number, not {show(value, 10)}: use //, floor or ceil in a formula")
        if not schema.allows(value):
            raise InputError(f"{key} must be {schema.allowed}, not {show(value, 10)}")
        if schema.kind == "whole":
            return int(value)
        if key == "p" and isinstance(value, Rounded) and min(value, 1 - value) * 2**limits.FORMULA_BITS < 1:
            raise InputError(f"p must be 0, 1, or farther from both than 2^-{limits.FORMULA_BITS:,}")
        return as_meant(value) if key in ("p", *OWN_KEYS) else value


Axis = NameAxis | NumberAxis


def number(key: str, text: Text, variables: Mapping[str, Any] | None = None) -> Any:
    """The one value of a numeric key outside a grid, or None where it is unset."""
    return None if text is None else NumberAxis.read(key, text).only_value(variables or {})


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
