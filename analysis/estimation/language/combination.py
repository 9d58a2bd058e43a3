"""Arithmetic on measurements, such as P(a) - P(b) or C*E(x)**2. A single measurement is the simplest case."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ....simulate.formulas.formula import Formula, called
from ....simulate.quantities.quantity import Quantity
from ...config.keys import Keys
from .measurement import Measurement, is_measurement, read_measurement


@dataclass(frozen=True)
class Combination:
    formula: Formula
    terms: dict[str, tuple[Measurement, ...]]  # by their names in the formula: a measurement, or two to subtract

    @staticmethod
    def of(measurement: Measurement) -> "Combination":
        formula = measurement.expression.as_symbol
        return Combination(formula, {formula.text: (measurement,)})

    @property
    def text(self) -> str:
        return self.formula.text

    @property
    def measurements(self) -> list[Measurement]:
        return [measurement for term in self.terms.values() for measurement in term]

    @property
    def plain(self) -> Measurement | None:
        """Return its measurement, if it is one alone with no arithmetic."""
        first, *others = self.measurements
        return first if isinstance(self.formula.node, ast.Name) and not others else None

    @property
    def is_probability(self) -> bool:
        return self.plain is not None and self.plain.is_probability

    @property
    def names(self) -> list[str]:
        outside = [name for name in self.formula.names if name not in self.terms]
        return [*outside, *(name for measurement in self.measurements for name in measurement.names)]


def measurements_in(sides: Iterable[Combination | Formula]) -> list[Measurement]:
    return [each for side in sides if isinstance(side, Combination) for each in side.measurements]


def read_side(side: Formula, keys: Keys, known: Mapping[str, Quantity]) -> Combination | Formula:
    """Find the measurements in a formula. One that has none is returned as it is."""
    formula, atoms = side.with_symbols(lambda node: is_measurement(node) or _is_difference(node))
    terms = {}
    for text, atom in atoms.items():
        nodes = (atom.node.left, atom.node.right) if isinstance(atom.node, ast.BinOp) else (atom.node,)
        terms[text] = tuple(read_measurement(atom.part(node), keys, known) for node in nodes)
    return Combination(formula, terms) if terms else side


def _is_difference(node: ast.AST) -> bool:
    """Tell whether it subtracts two means over all trials, which can be done trial by trial."""

    def is_mean(side: ast.expr) -> bool:
        return (
            isinstance(side, ast.Call)
            and called(side) in ("P", "E")
            and all(each.arg != "given" for each in side.keywords)
        )

    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Sub) and is_mean(node.left) and is_mean(node.right)
