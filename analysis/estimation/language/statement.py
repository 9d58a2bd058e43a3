"""The language of `check`: a chain of comparisons between formulas and measurements."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

from ....simulate.errors import InputError
from ....simulate.formulas.formula import Formula
from ....simulate.quantities.quantity import Quantity
from ...config.keys import Keys
from .combination import Combination, measurements_in, read_side
from .measurement import Measurement

SIGNS = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "=="}


@dataclass(frozen=True)
class Statement:
    """The chain sides[0] signs[0] sides[1] …, in which every comparison has sides[subject] on one side."""

    text: str
    sides: list[Combination | Formula]
    signs: list[str]
    subject: int

    @property
    def measurements(self) -> list[Measurement]:
        return measurements_in(self.sides)

    @property
    def measured(self) -> Combination:
        return cast(Combination, self.sides[self.subject])

    @property
    def inequalities(self) -> list[tuple[int, int, bool]]:
        """List each inequality by its smaller side, its larger side and whether it is strict. An equality is two."""
        found = []
        for left, sign in enumerate(self.signs):
            if sign in ("<", "<=", "=="):
                found.append((left, left + 1, sign == "<"))
            if sign in (">", ">=", "=="):
                found.append((left + 1, left, sign == ">"))
        return found

    @property
    def is_equality(self) -> bool:
        return "==" in self.signs

    @property
    def is_of_probability(self) -> bool:
        return self.measured.is_probability

    @property
    def names(self) -> list[str]:
        return [name for side in self.sides for name in side.names]


def read_statement(whole: Formula, keys: Keys, known: Mapping[str, Quantity]) -> Statement:
    text, node = whole.source, whole.node
    if not isinstance(node, ast.Compare) or any(type(sign) not in SIGNS for sign in node.ops):
        raise InputError(
            f"{text!r} is no inequality: write, say, P(full_rank) >= 0.95, with one of {' '.join(SIGNS.values())}"
        )
    sides = [read_side(whole.part(side), keys, known) for side in (node.left, *node.comparators)]
    signs = [SIGNS[type(sign)] for sign in node.ops]
    subject = 1 if len(sides) > 2 or isinstance(sides[0], Formula) else 0
    if len(sides) > 3 or isinstance(sides[subject], Formula) or (len(sides) == 3 and "==" in signs):
        raise InputError(f"{text!r} must compare P(event) or E(expression) with a bound, or put it between two")
    return Statement(whole.source, sides, signs, subject)
