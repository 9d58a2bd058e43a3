"""The language of `check`: a chain of comparisons between formulas and measurements, P(event) or E(expression)."""

import ast
from dataclasses import dataclass

from ...simulate.errors import InputError, unknown
from ..formulas.formula import Formula, parse

OVERRIDABLE = {"design", "n", "p", "k", "N", "field", "seed", "solver"}
OVERRIDABLE |= {"objective", "optimizer", "budget", "noise", "element"}
SIGNS = {ast.LtE: "<=", ast.Lt: "<", ast.GtE: ">=", ast.Gt: ">", ast.Eq: "=="}


@dataclass(frozen=True)
class Measurement:
    text: str
    is_probability: bool
    expression: Formula
    given: Formula | None
    overrides: dict[str, Formula]  # keys that differ from the point's on this side

    @property
    def formulas(self) -> list[Formula]:
        return [self.expression, *filter(None, [self.given])]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self.formulas for name in formula.names))


@dataclass(frozen=True)
class Statement:
    """sides[0] signs[0] sides[1] …, where each comparison has the measurement `subject` on one side."""

    text: str
    sides: list[Measurement | Formula]
    signs: list[str]
    subject: int

    @property
    def measurements(self) -> list[Measurement]:
        return [side for side in self.sides if isinstance(side, Measurement)]

    @property
    def names(self) -> list[str]:
        overrides = [formula for side in self.measurements for formula in side.overrides.values()]
        return [name for part in (*self.sides, *overrides) for name in part.names]


def read_statement(text: str) -> Statement:
    whole = parse(text)
    node = whole.node
    if not isinstance(node, ast.Compare) or any(type(sign) not in SIGNS for sign in node.ops):
        raise InputError(
            f"{text!r} is no inequality: write, say, P(full_rank) >= 0.95, with one of {' '.join(SIGNS.values())}"
        )
    sides = [_side(whole.part(side)) for side in (node.left, *node.comparators)]
    signs = [SIGNS[type(sign)] for sign in node.ops]
    subject = 1 if len(sides) > 2 or isinstance(sides[0], Formula) else 0
    if len(sides) > 3 or isinstance(sides[subject], Formula) or (len(sides) == 3 and "==" in signs):
        raise InputError(f"{text!r} must compare P(event) or E(expression) with a bound, or put it between two")
    return Statement(whole.source, sides, signs, subject)


def _side(side: Formula) -> Measurement | Formula:
    calls = [
        node for node in ast.walk(side.node) if isinstance(node, ast.Call) and ast.unparse(node.func) in ("P", "E")
    ]
    if not calls:
        return side
    call = calls[0]
    if calls != [side.node]:
        raise InputError(f"in {side.text}: P(…) or E(…) must stand alone on its side. For 1 - P(x), write P(not x)")
    if len(call.args) != 1:
        raise InputError(f"{side.text} must have one event or expression, and then keywords such as given=")
    keywords = {str(keyword.arg): side.part(keyword.value) for keyword in call.keywords}
    given = keywords.pop("given", None)
    for key in keywords:
        if key not in OVERRIDABLE:
            raise unknown(f"keyword in {side.text}", key, ["given", *sorted(OVERRIDABLE)])
    return Measurement(side.text, ast.unparse(call.func) == "P", side.part(call.args[0]), given, keywords)
