"""A measurement: P(event), E(x), Var(x) or Q(x, level), with its condition and the keys that it overrides."""

import ast
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

from ....simulate.errors import InputError
from ....simulate.formulas.arrays.parts import ArrayNames
from ....simulate.formulas.formula import Formula, called, parse
from ....simulate.quantities.formula import ArrayPart
from ....simulate.quantities.quantity import Quantity
from ...config.keys import Keys
from ...config.point import Point
from .array_parts import is_quantity_call, known_arrays, read_part
from .overrides import Overrides

STATISTICS = "P", "E", "Var", "Q"


@dataclass(frozen=True)
class Measurement:
    text: str
    statistic: str
    expression: Formula
    quantities: dict[str, Quantity]  # by the names that they have in its formulas
    given: Formula | None = None
    level: Formula | None = None  # of a quantile
    overrides: Overrides = field(default_factory=Overrides)
    paired: dict[str, Overrides] = field(default_factory=dict)  # those of each quantity that is written NAME(key=value)

    @staticmethod
    def of(quantity: Quantity) -> "Measurement":
        """Make the mean of one quantity, which need not be in the registry."""
        name = quantity.name
        return Measurement(name, "P" if quantity.kind == "event" else "E", _name(name), {name: quantity})

    @property
    def is_probability(self) -> bool:
        return self.statistic == "P"

    @property
    def formulas(self) -> list[Formula]:
        """List the formulas that are computed in each trial."""
        return [self.expression, self.given] if self.given else [self.expression]

    @property
    def parts(self) -> dict[str, ArrayPart]:
        """Return those of its quantities that are formulas in arrays."""
        return {name: each for name, each in self.quantities.items() if isinstance(each, ArrayPart)}

    @property
    def pooled(self) -> ArrayPart | None:
        """Return the array that it is, if it is one. Its own value is then the mean of the entries."""
        return next((part for part in self.parts.values() if part.is_pooled), None)

    @property
    def changes_keys(self) -> bool:
        return bool(self.overrides or self.paired)

    @property
    def has_wide_errors(self) -> bool:
        return any(quantity.has_wide_errors for quantity in self.quantities.values())

    @cached_property
    def checked(self) -> set[tuple[Any, ...]]:
        """The values of its names at which its formulas are known to be sound. Most points of a grid share them."""
        return set()

    @cached_property
    def names(self) -> list[str]:
        formulas = [*self.formulas, self.level] if self.level else self.formulas
        return list(dict.fromkeys(name for formula in formulas for name in formula.names))

    def reads(self, variables: Collection[str]) -> Iterator[str]:
        """Yield the keys and variables that it needs from a point, besides the design's."""
        yield from self.overrides.reads(variables)
        yield from (name for name in self.names if name not in self.quantities)
        for name, quantity in self.quantities.items():
            own = self.paired.get(name, Overrides())
            yield from own.reads(variables)
            yield from (key for key in quantity.reads(variables) if key not in own and key not in self.overrides)

    @property
    def is_negated(self) -> bool:
        return isinstance(self.expression.node, ast.UnaryOp) and isinstance(self.expression.node.op, ast.Not)

    @cached_property
    def plain_quantity(self) -> Quantity | None:
        """Return the quantity, if the expression is a quantity alone or the negation of an event."""
        node: Any = self.expression.node
        node = node.operand if self.is_negated else node
        quantity = self.quantities.get(node.id) if isinstance(node, ast.Name) and not self.paired else None
        return None if quantity and self.is_negated and quantity.kind != "event" else quantity

    def is_event(self, formula: Formula) -> bool:
        """Tell whether one of its formulas is true or false. A plug-in counts where P or given asks for an event."""
        match formula.node:
            case ast.Name(id=name) if name in self.quantities:
                kind = self.quantities[name].kind
                return kind == "event" or (kind is None and (self.is_probability or formula is self.given))
            case ast.IfExp(body=first, orelse=second):
                return self.is_event(formula.part(first)) and self.is_event(formula.part(second))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return True
        return False

    def cells(self, moved: Point) -> dict[str, Point]:
        """Map each quantity to its own point, given the point of the measurement."""
        return {name: self.paired[name].moved(moved) if name in self.paired else moved for name in self.quantities}

    def cells_at(self, point: Point) -> dict[str, Point]:
        """Map each quantity to its own point, given a point of the grid."""
        return self.cells(self.overrides.moved(point))

    def require_effect(self, moved: Point) -> None:
        if not self.changes_keys:
            return
        for name, cell in self.cells(moved).items():
            if name in self.paired:
                self.paired[name].require_effect(cell, self.quantities[name].reads(cell.own), name)
        self.overrides.require_effect(moved, list(replace(self, overrides=Overrides()).reads(moved.own)), self.text)


_name = cache(parse)


def is_measurement(node: ast.AST) -> bool:
    return called(node) in STATISTICS


def read_measurement(formula: Formula, keys: Keys, known: Mapping[str, Quantity]) -> Measurement:
    """Read a call of P, E, Var or Q. Any other formula stands for its mean."""
    call = formula.node
    if not (isinstance(call, ast.Call) and is_measurement(call)):
        return _with_quantities(Measurement(formula.text, "E", formula, {}), keys, known, is_bare=True)
    statistic, keywords = str(called(call)), {keyword.arg: keyword for keyword in call.keywords}
    given = formula.part(keywords.pop("given").value) if "given" in keywords else None
    arguments = [formula.part(node) for node in call.args]
    if statistic == "Q" and "level" in keywords and "level" not in keys.variables:
        arguments.append(formula.part(keywords.pop("level").value))
    if statistic == "Q" and len(arguments) != 2:
        raise InputError(f"{formula.text} must have an expression and a level, as in Q(sigma_min, 0.05)")
    if statistic != "Q" and len(arguments) != 1:
        raise InputError(f"{formula.text} must have one event or expression, and then keywords such as given=")
    if len({keyword.arg for keyword in call.keywords}) < len(call.keywords):
        raise InputError(f"in {formula.text}: a keyword is given twice")
    overrides = Overrides.read(formula, list(keywords.values()), keys)
    level = arguments[1] if statistic == "Q" else None
    return _with_quantities(
        Measurement(formula.text, statistic, arguments[0], {}, given, level, overrides), keys, known
    )


def _with_quantities(
    measurement: Measurement, keys: Keys, known: Mapping[str, Quantity], is_bare: bool = False
) -> Measurement:
    """Find the quantities in its formulas. Each NAME(key=value), and each part in arrays, becomes a name of its own."""
    quantities: dict[str, Quantity] = {}
    paired: dict[str, Overrides] = {}
    formulas = []
    for whole in measurement.formulas:
        arrays = ArrayNames.within(whole, known_arrays(keys, known))
        formula, atoms = whole.with_symbols(partial(_is_atom, arrays, known))
        for text, atom in atoms.items():
            node: Any = atom.node
            if not is_quantity_call(node, arrays, known):
                quantities[text], overrides = read_part(atom, arrays, keys, known, is_bare and node is whole.node)
                paired |= {text: overrides} if overrides else {}
            elif node.args or not node.keywords:
                raise InputError(f"in {text}: write {called(node)} alone, or with keys, as in {called(node)}(N=2*n)")
            else:
                quantities[text], paired[text] = known[node.func.id], Overrides.read(atom, node.keywords, keys)
        quantities |= {name: known[name] for name in formula.names if name in known}
        formulas.append(formula)
    given = formulas[1] if measurement.given else None
    return _simplified(replace(measurement, expression=formulas[0], given=given, quantities=quantities, paired=paired))


def _is_atom(arrays: ArrayNames, known: Collection[str], node: ast.AST) -> bool:
    return called(node) in known or arrays.is_part(node)


def _simplified(measurement: Measurement) -> Measurement:
    """Rewrite P(full_rank(field=F3)) as P(full_rank, field=F3), whose exact value and rare failures are known."""
    unpaired = replace(measurement, paired={})
    has_more = measurement.overrides or measurement.given or (measurement.level and measurement.level.names)
    if not measurement.paired or has_more or measurement.parts or not unpaired.plain_quantity:
        return measurement
    [overrides], quantity = measurement.paired.values(), unpaired.plain_quantity
    expression = _name(f"not {quantity.name}" if measurement.is_negated else quantity.name)
    return replace(unpaired, expression=expression, quantities={quantity.name: quantity}, overrides=overrides)
