"""The values that one key takes at a point: names stand for their objects, and formulas are evaluated."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any

from ...conf.schema import KEYS, VARIABLE, Key
from ...simulate import limits
from ...simulate.designs.density import as_meant
from ...simulate.designs.registry import OWN_KEYS, design_class
from ...simulate.designs.sizes import Sizes
from ...simulate.engine.experiment import name_of
from ...simulate.errors import InputError, prefix_errors
from ...simulate.fields.registry import find_field
from ...simulate.formulas.formula import Formula, called, parse, without_constants
from ...simulate.formulas.printing import show
from ...simulate.optimize.registry import load_optimizer
from ...simulate.plugins.plugin import is_plugin, load_plugin
from ...simulate.theory.reals import Rounded
from .objectives import load_objective
from .settings import Text, read_key

Choice = tuple[Any, Formula | None]  # a value, and the formula in other keys that gave it

# The keys whose values are names, each with the way from a name, and the run's other keys, to its object.
NAMED: dict[str, Callable[[Any, Mapping[str, Any]], Any]] = {
    "objective": lambda name, keys: load_objective(name, keys.get("format")),
    "design": lambda name, keys: load_plugin(name, "design") if is_plugin(name) else design_class(name.lower()).name,
    "matrix": lambda name, keys: load_plugin(name, "matrix"),
    "entries": lambda name, keys: name,
    "field": lambda name, keys: find_field(name),
    "optimizer": lambda name, keys: load_optimizer(name),
    "solver": lambda name, keys: name,
    **{key: lambda flag, keys: flag for key, own in OWN_KEYS.items() if own.kind == "flag"},
}
LAWS = [key for key, own in OWN_KEYS.items() if own.kind == "law"]


@dataclass(frozen=True, eq=False)
class SizeFormula:
    """A formula in j gives the weight of each size j = 0, …, n of a row."""

    formula: Formula

    @property
    def name(self) -> str:
        return self.formula.text

    def reads(self, variables: Collection[str]) -> list[str]:
        names = [name for name in self.formula.names if name != "j"]
        return ["n", *without_constants(names, variables)]

    def bound(self, values: Mapping[str, Any]) -> Sizes:
        return _sizes_at(self, tuple(values.items()))


@lru_cache(maxsize=256)
def _sizes_at(law: SizeFormula, values: tuple[tuple[str, Any], ...]) -> Sizes:
    scope = dict(values)
    weights = [law.formula(scope | {"j": j}) for j in range(scope["n"] + 1)]
    if any(isinstance(weight, list) for weight in weights):
        raise InputError(f"sizes must be a number for each j, unlike {law.name}")
    return Sizes.of(law.name, [Fraction(weight) if isinstance(weight, bool) else weight for weight in weights])


class NameAxis:
    """Holds the objects that a key names. One with `reads` and `bound`, such as a plug-in, depends on the point."""

    def __init__(self, key: str, found: Iterable[Any]) -> None:
        self.key = "design" if key == "matrix" else key
        self.objects = list({name_of(value): value for value in found}.values())
        self.needs: list[str] = [name for each in self.objects for name in getattr(each, "needs", ())]

    def reads(self, variables: Collection[str]) -> list[str]:
        return [name for each in self.objects for name in names_read(each, variables)]

    def require(self, known: list[str]) -> None:
        """Accept any known names, since choosing an object needs no other key."""

    def choices(self, variables: Mapping[str, Any]) -> list[Choice]:
        return [(value, None) for value in self.objects]

    def repeats(self, variables: Mapping[str, Any], value: Any) -> list[Formula | None]:
        return []

    def only_value(self, variables: Mapping[str, Any]) -> Any:
        if len(self.objects) > 1:
            raise InputError(f"{self.key} takes one value here, not a list")
        return self.objects[0]


def names_read(value: Any, variables: Collection[str]) -> list[str]:
    names: list[str] = value.reads(variables) if hasattr(value, "reads") else []
    return names


class NumberAxis:
    def __init__(self, key: str, formulas: list[Formula], schema: Key | None = None) -> None:
        self.key, self.formulas, self.schema = key, formulas, schema or KEYS.get(key, VARIABLE)
        if len(formulas) > 1 and not self.schema.many:
            raise InputError(f"{key} takes one value, and commas make a list")
        self.needs = list(dict.fromkeys(name for formula in formulas for name in formula.names))
        self._evaluated: dict[tuple[Any, ...], dict[Any, list[Formula | None]]] = {}

    @staticmethod
    def read(key: str, text: Text, schema: Key | None = None) -> "NumberAxis":
        return NumberAxis(key, formulas_in(key, text), schema)

    def reads(self, variables: Collection[str]) -> list[str]:
        return self.needs

    def require(self, known: list[str]) -> None:
        """Refuse a formula that needs other names than these."""
        for formula in self.formulas:
            if formula.text.lower().lstrip("+-.") in ("nan", "inf"):
                raise InputError(f"{self.key} must be a finite number, not {formula.text}")
            with prefix_errors(self.key):
                formula.require(known)

    def choices(self, variables: Mapping[str, Any]) -> list[Choice]:
        """Return the distinct values at a point, in ascending order."""
        return [(value, formulas[0]) for value, formulas in self._formulas_by_value(variables).items()]

    def repeats(self, variables: Mapping[str, Any], value: Any) -> list[Formula | None]:
        """Return the later items of the list that give this value too, as in k=5,ceil(log(n)) at n = 64."""
        return self._formulas_by_value(variables)[value][1:]

    def _formulas_by_value(self, variables: Mapping[str, Any]) -> dict[Any, list[Formula | None]]:
        needed = tuple(variables.get(name) for name in self.needs)
        if needed not in self._evaluated:
            self._evaluated[needed] = self._evaluate(variables)
        return self._evaluated[needed]

    def only_value(self, variables: Mapping[str, Any]) -> Any:
        self.require(list(variables))
        (value, _), *others = self.choices(variables)
        if others:
            raise InputError(f"{self.key} takes one value here, not a list")
        return value

    def _evaluate(self, variables: Mapping[str, Any]) -> dict[Any, list[Formula | None]]:
        found: dict[int | Fraction, list[Formula | None]] = {}
        for formula in self.formulas:
            with prefix_errors(self.key):
                result = formula(variables)
            is_symbolic = formula.names and not isinstance(result, list)
            is_rounded = self.schema.kind == "whole" and called(formula.node) == "geomspace"
            for value in map(round, result) if is_rounded else _flattened(result):
                found.setdefault(self.checked(value), []).append(formula if is_symbolic else None)
            limits.require_at_most(f"the number of values of {self.key}", len(found), limits.GRID_POINTS)
        if not found:
            raise InputError(f"{self.key} has no values")
        if len(found) > 1 and not self.schema.many:
            raise InputError(f"{self.key} takes one value, not a list")
        return {value: found[value] for value in sorted(found)}

    def checked(self, value: Any) -> int | Fraction:
        key, schema = self.key, self.schema
        if isinstance(value, bool) or not isinstance(value, int | Fraction):
            raise InputError(f"{key} must be a number")
        if schema.kind == "whole" and value.denominator != 1:
            raise InputError(f"{key} must be a whole number, not {show(value, 10)}: use //, floor or ceil in a formula")
        if not schema.allows(value):
            raise InputError(f"{key} must be {schema.allowed}, not {show(value, 10)}")
        if schema.kind == "whole":
            return int(value)
        if key == "p" and isinstance(value, Rounded) and min(value, 1 - value) * 2**limits.FORMULA_BITS < 1:
            raise InputError(f"p must be 0, 1, or farther from both than 2^-{limits.FORMULA_BITS:,}")
        return as_meant(value) if key in ("p", *OWN_KEYS) and schema is not VARIABLE else value


Axis = NameAxis | NumberAxis


def make_axis(key: str, text: Text, keys: Mapping[str, Any], variables: Collection[str]) -> Axis:
    """Read a key's text as an axis. `keys` has the run's keys that are no axes, such as `format`."""
    if key in variables:
        return NumberAxis.read(key, text, VARIABLE)
    if key in NAMED:
        return NameAxis(key, (NAMED[key](name, keys) for name in read_key(key, text)))
    if key not in LAWS:
        return NumberAxis.read(key, text)
    formulas = formulas_in(key, text)
    if len(formulas) > 1 and not all("j" in formula.names for formula in formulas):
        raise InputError(f"{key} is a formula in j, such as '1/j if 1 <= j <= 3 else 0', and not a list of weights")
    return NameAxis(key, map(SizeFormula, formulas))


def formulas_in(key: str, text: Text) -> list[Formula]:
    with prefix_errors(key):
        return [item for line in ([text] if isinstance(text, str) else text or []) for item in parse(line).items]


def distinct_formulas(key: str, text: Text) -> list[Formula]:
    return list({formula.text: formula for formula in formulas_in(key, text)}.values())


def number(key: str, text: Text, variables: Mapping[str, Any] | None = None) -> Any:
    """Return the one value of a numeric key outside a grid, or None where it is unset."""
    return None if text is None else NumberAxis.read(key, text).only_value(variables or {})


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value
