"""Formulas in Python's notation, with arithmetic alone allowed."""

import ast
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from .. import limits
from ..errors import InputError, unknown
from ..process_state import ignoring_warnings
from ..theory.reals import Answer, Imprecise, WorkingPrecision, as_number, decide
from .arithmetic import CONSTANTS, LISTS
from .evaluation import (
    FUNCTION_NAMES,
    NO_CONDITION,
    ONLY_ARRAYS,
    SYMBOLS,
    Evaluation,
    free_names,
    is_array_syntax,
    is_condition,
)
from .printing import show

SPELLINGS = str.maketrans({"^": "**", "−": "-", "·": "*", "×": "*", "≤": "<=", "≥": ">=", "\n": " ", "\r": " "})
ALLOWED = (
    *(ast.Constant, ast.Name, ast.Call, ast.keyword, ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare, ast.boolop),
    *(ast.List, ast.Tuple, ast.GeneratorExp, ast.ListComp, ast.comprehension, ast.expr_context),
    *(ast.IfExp, ast.UAdd, ast.USub, ast.Not, ast.MatMult, ast.Subscript, ast.Slice, *SYMBOLS),
)
SYNTAX_HINT = "Write 2*n for 2n and == for =, and no Python keyword, such as lambda, as a name"
CAUSES: dict[type, str] = {
    ZeroDivisionError: "it divides by zero",
    TypeError: "an operator or function in it has the wrong number or kind of arguments",
    Imprecise: "the precision that it needs is past the limit",
}
DEPTH = 100


@dataclass(frozen=True)
class Formula:
    source: str  # the text that `node` is a part of
    node: ast.expr

    @property
    def text(self) -> str:
        return _typed(self.source, self.node)

    @cached_property
    def names(self) -> list[str]:
        """Return the variables that the formula needs, with constants such as e among them."""
        return list(dict.fromkeys(free_names(self.node)))

    @property
    def word(self) -> str:
        """Return the text without its quotes, for use as the name of a design or a file."""
        return self.text.strip("'\"")

    @property
    def items(self) -> list["Formula"]:
        """Return the entries of a list that is written out. Any other formula is its own only entry."""
        return [self.part(node) for node in self.node.elts] if isinstance(self.node, ast.Tuple | ast.List) else [self]

    @property
    def is_list(self) -> bool:
        is_bracketed = isinstance(self.node, ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp)
        return is_bracketed or called(self.node) in LISTS

    def part(self, node: ast.expr) -> "Formula":
        return Formula(self.source, node)

    def with_symbols(self, is_atom: Callable[[ast.AST], bool]) -> tuple["Formula", dict[str, "Formula"]]:
        """Replace each outermost atom by a name, which is its text. Return that formula, and the atoms by name."""
        atoms = {}

        def replaced(node: Any, indices: set[str]) -> Any:
            if isinstance(node, list):
                return [replaced(item, indices) for item in node]
            if not isinstance(node, ast.AST):
                return node
            if isinstance(node, ast.expr) and is_atom(node):
                atom = self.part(node)
                if inside := indices.intersection(atom.names):
                    raise InputError(f"the index {min(inside)} of a sum or product cannot reach into {atom.text}")
                atoms[atom.text] = atom
                return atom.as_symbol.node
            inner = indices | {ast.unparse(loop.target) for loop in getattr(node, "generators", ())}
            parts = {name: replaced(part, inner) for name, part in ast.iter_fields(node)}
            return ast.copy_location(type(node)(**parts), node)

        return self.part(replaced(self.node, set())), atoms

    @property
    def as_symbol(self) -> "Formula":
        """Return a formula of one name, which is this formula's whole text."""
        return self.part(ast.copy_location(ast.Name(self.text, ast.Load()), self.node))

    def require(self, known: list[str]) -> None:
        """Refuse a name or a function that is not known."""
        for name in self.names:
            if name not in known and name not in CONSTANTS:
                raise InputError(f"in {self.text}: {unknown('name', name, known)}")
        for node in ast.walk(self.node):
            if isinstance(node, ast.Call) and ast.unparse(node.func) not in FUNCTION_NAMES:
                raise InputError(f"in {self.text}: {unknown('function', ast.unparse(node.func), FUNCTION_NAMES)}")
            if is_array_syntax(node):
                raise InputError(f"in {self.text}: {ONLY_ARRAYS}")

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """Return a Fraction, a truth value, or a list of such. A number that is not known exactly is `Rounded`."""
        scope = self._scope(values)

        def public(result: Any, work: WorkingPrecision, again: Callable[[WorkingPrecision], Any]) -> Any:
            if isinstance(result, list):
                return [public(item, work, partial(_item, again, place)) for place, item in enumerate(result)]
            return result if isinstance(result, bool) else as_number(result, work, again)

        return self.evaluate(scope, partial(public, again=lambda work: Evaluation(work).value(self.node, scope)))

    def evaluate(self, values: Mapping[str, Any], finish: Callable[[Any, WorkingPrecision], Answer]) -> Answer:
        """Return `finish` of the formula's value, at the least precision that decides both of them."""
        scope = self._scope(values)
        try:
            return decide(lambda work: finish(Evaluation(work).value(self.node, scope), work))
        except (ArithmeticError, TypeError, ValueError, Imprecise) as error:
            numbers = [f"{name}={show(x)}" for name, x in scope.items() if isinstance(x, int | Fraction)]
            where = f" at {', '.join(numbers)}" if numbers else ""
            raise InputError(f"cannot compute {self.text}{where}: {CAUSES.get(type(error), error)}") from None

    def _scope(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: values[name] for name in self.names if values.get(name) is not None}


def without_constants(names: Iterable[str], variables: Collection[str]) -> list[str]:
    """Return the distinct names that need a value. A constant such as e needs one only where a variable hides it."""
    return [name for name in dict.fromkeys(names) if name in variables or name not in CONSTANTS]


def called(node: ast.AST) -> str | None:
    """Return the name of the function that the node calls, or None if it is no call."""
    return ast.unparse(node.func) if isinstance(node, ast.Call) else None


def _item(compute: Callable[[WorkingPrecision], Any], place: int, work: WorkingPrecision) -> Any:
    return compute(work)[place]


def parse(text: str) -> Formula:
    limits.require_at_most("a formula's length", len(text), limits.FORMULA_CHARACTERS)
    source = text.translate(SPELLINGS).strip()
    try:
        with ignoring_warnings(module="<formula>"):
            tree = ast.parse(source, "<formula>", mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = f"{error.msg}. {SYNTAX_HINT}" if isinstance(error, SyntaxError) else "it is nested too deeply"
        raise InputError(f"{text!r} is not a formula: {cause}") from None
    _admit(tree, source, DEPTH)
    return Formula(source, tree)


def _is_plain_number(node: ast.expr) -> bool:
    """Tell whether it is surely no condition. A name may be one, and so may a quantity such as full_rank(N=9)."""
    has_keywords = any(isinstance(part, ast.keyword) for part in ast.walk(node))
    return not (is_condition(node) or any(free_names(node)) or has_keywords)


def _typed(source: str, node: ast.expr) -> str:
    return source.encode()[node.col_offset : node.end_col_offset].decode()


def _admit(node: ast.AST, source: str, depth: int, is_index: bool = False) -> None:
    """Refuse all but arithmetic, and turn each number into the exact fraction that was typed."""
    if depth == 0:
        raise InputError(f"a formula is nested more than {DEPTH} deep")
    if isinstance(node, ast.BitOr | ast.BitAnd):
        raise InputError(f"in {source!r}: for | and &, write or, and, or P(event, given=condition)")
    is_transpose = isinstance(node, ast.Attribute) and node.attr == "T"
    if not isinstance(node, ALLOWED) and not is_transpose:
        raise InputError(f"{source!r} is not a formula: {type(node).__name__} is not allowed")
    if (
        isinstance(node, ast.Constant)
        and not isinstance(node.value, str | bool)
        and not (is_index and node.value is None)
    ):
        if type(node.value) not in (int, float):
            raise InputError(f"{node.value!r} is not a real number")
        typed = _typed(source, node)
        exponent_digits = typed.lower().partition("e")[2].lstrip("+-0")
        if isinstance(node.value, float) and len(exponent_digits) > 4:
            raise InputError(f"{typed} is past the limit of 1e±9999")
        node.value = Fraction(Decimal(typed) if isinstance(node.value, float) else node.value)  # type: ignore[assignment,arg-type]
    for child in ast.iter_child_nodes(node):
        _admit(
            child,
            source,
            depth - 1,
            child is getattr(node, "slice", None) or (is_index and isinstance(node, ast.Tuple)),
        )
        takes_conditions = isinstance(node, ast.BoolOp | ast.UnaryOp) and is_condition(node)
        if takes_conditions and isinstance(child, ast.expr) and _is_plain_number(child):
            raise InputError(f"in {source!r}: {_typed(source, child)} {NO_CONDITION}")
