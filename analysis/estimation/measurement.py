"""A measurement, P(event) or E(expression), with its condition and the keys that it overrides."""

import ast
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

from ...simulate.designs.registry import DESIGN_KEYS
from ...simulate.errors import InputError, unknown
from ...simulate.fields.registry import FIELDS
from ...simulate.quantities.quantity import Quantity
from ...simulate.quantities.registry import QUANTITIES
from ..config.axes import NAMED, NameAxis, NumberAxis
from ..config.point import DENSITIES, Point
from ..config.settings import read_key
from ..formulas.formula import Formula, parse

OVERRIDABLE = {*DESIGN_KEYS, *NAMED, "N", "seed", "budget", "noise", "element"}


@dataclass(frozen=True)
class Measurement:
    text: str
    is_probability: bool
    expression: Formula
    given: Formula | None
    overrides: dict[str, Formula]  # keys that differ from the point's
    quantities: dict[str, Quantity]  # those that its formulas name

    @staticmethod
    def of(quantity: Quantity) -> "Measurement":
        """The mean of one quantity, which need not be in the registry."""
        name = quantity.name
        return Measurement(name, quantity.kind == "event", _name(name), None, {}, {name: quantity})

    @property
    def formulas(self) -> list[Formula]:
        return [self.expression, self.given] if self.given else [self.expression]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self.formulas for name in formula.names))

    @property
    def is_negated(self) -> bool:
        return isinstance(self.expression.node, ast.UnaryOp) and isinstance(self.expression.node.op, ast.Not)

    @cached_property
    def plain_quantity(self) -> Quantity | None:
        """The quantity, if the expression is just that, or the negation of an event."""
        node: Any = self.expression.node
        node = node.operand if self.is_negated else node
        quantity = self.quantities.get(node.id) if isinstance(node, ast.Name) else None
        return None if quantity and self.is_negated and quantity.kind != "event" else quantity

    def is_event(self, formula: Formula) -> bool:
        """Whether one of its formulas is true or false."""
        match formula.node:
            case ast.Name(id=name):
                return name in self.quantities and self.quantities[name].kind == "event"
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return True
        return False

    def overridden(self, point: Point) -> Point:
        """The point at which it is measured. Keys that it does not override keep their values."""
        if not self.overrides:
            return point
        moved = point
        if self.overrides.keys() & set(DENSITIES):  # then the point's own density no longer decides the design
            moved = moved.with_implied("p", point["p"]).with_implied("k", point["k"])
        for key, formula in self.overrides.items():
            moved = moved.with_axis(key, _value(key, formula, point))
        if "objective" in self.overrides and moved["objective"].n:
            moved = moved.with_implied("n", moved["objective"].n)
        # Of p and k, the one that follows from the other may have changed with it, or with n.
        follows = {key: moved.design.parameters[key] for key in DENSITIES if key not in moved.axes}
        return replace(moved, values=moved.values | {key: value for key, value in follows.items() if value is not None})


_name = cache(parse)


def _value(key: str, formula: Formula, point: Point) -> Any:
    if key in NAMED:
        return NameAxis(key, [formula.word], point.values).objects[0]
    return NumberAxis(key, formula.items).only_value(point.variables)


def read_side(side: Formula) -> Measurement | Formula:
    """The measurement that a formula is, or the formula itself if it holds none."""
    calls = [node for node in ast.walk(side.node) if isinstance(node, ast.Call)]
    calls = [call for call in calls if ast.unparse(call.func) in ("P", "E")]
    if not calls:
        return side
    call = calls[0]
    if calls != [side.node]:
        raise InputError(f"in {side.text}: P(…) or E(…) must stand alone on its side. For 1 - P(x), write P(not x)")
    if len(call.args) != 1:
        raise InputError(f"{side.text} must have one event or expression, and then keywords such as given=")
    overrides = {str(keyword.arg): side.part(keyword.value) for keyword in call.keywords}
    expression, given = side.part(call.args[0]), overrides.pop("given", None)
    for key in overrides:
        if key not in OVERRIDABLE:
            raise unknown(f"keyword in {side.text}", key, ["given", *sorted(OVERRIDABLE)])
    names = [*expression.names, *(given.names if given else [])]
    quantities = {name: QUANTITIES[name] for name in names if name in QUANTITIES}
    measurement = Measurement(side.text, ast.unparse(call.func) == "P", expression, given, overrides, quantities)
    if quantities:  # otherwise a misspelt name is the mistake to point to
        _require_effect(measurement)
    return measurement


def _require_effect(measurement: Measurement) -> None:
    """Refuse an override that would change nothing, since its answer would be that of another question."""
    keys = {key for quantity in measurement.quantities.values() for key in quantity.keys}
    for key, formula in measurement.overrides.items():
        if key in (*DESIGN_KEYS, "seed", *keys, *measurement.names):
            continue
        if key == "field" and FIELDS[read_key(key, [formula.word])[0]].characteristic == 0:
            continue  # whatever takes no field is real
        raise InputError(f"in {measurement.text}: {key} is given, but nothing that is measured there depends on it")
