"""The one grid: lists multiply, formulas see the other keys of their point, and equal values are one point."""

import ast
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from ...conf.schema import KEYS, Key
from ...simulate import limits
from ...simulate.designs.design import SQUARE_DESIGNS, Design, make_design, simplest
from ...simulate.errors import EmptyDesignError, InputError
from ...simulate.plugins import is_plugin
from ..formulas.arithmetic import format_exact, show, snapped
from ..formulas.formula import Formula, parse
from .settings import Settings, Text, read_key

Cell = dict[str, Any]  # a whole number is an int, and a real one a Fraction
Choices = dict[Any, str]  # the values of a key at one point, each with its spelling

AXES = ("objective", "design", "field", "optimizer", "solver")
VARIABLE = Key("real", "a claim's own variable", many=True)
FOLLOWS = {"p": "k/n", "k": "max(1, round(p*n))"}


@dataclass(frozen=True)
class Point:
    cell: Cell
    design: Design
    at: dict[str, str]  # the axes as they were typed, such as N: 2*n. Figures tell curves apart by these

    @property
    def labels(self) -> dict[str, Any]:
        """The first columns of a table's row. `at` is for the figures, and is left out of the files."""
        return {"at": self.at, **self.design.labels}


@dataclass(frozen=True)
class Grid:
    points: list[Point]
    notes: list[str]


def make_grid(settings: Settings, density: Mapping[str, str] | None = None) -> Grid:
    """The points of a study. `density` is its p or k where neither is given: p = 1/2 by default."""
    return expand(settings.values, density, square_N="N" not in settings.given)


def expand(
    values: Mapping[str, Text],
    density: Mapping[str, str] | None = None,
    *,
    square_N: bool = False,
    true_p: bool = False,
) -> Grid:
    """With `square_N`, a square design has N = n whatever N says.

    With `true_p`, formulas see the design's own density as p, and points that differ in p or k stay apart.
    """
    texts = {key: text for key, text in values.items() if text is not None}
    if "p" not in texts and "k" not in texts:
        texts |= density or {"p": "1/2"}
    derived = {key: formula for key, formula in FOLLOWS.items() if key not in texts}
    axes = {key: _Axis(key, text, key in derived) for key, text in (texts | derived).items() if _is_axis(key)}
    fixed = dict.fromkeys(values) | {key: read_key(key, text) for key, text in texts.items() if key not in axes}
    order = _in_order(axes)
    last_of_design = max(("design", "n", "p", "k"), key=order.index)
    design_of: Any = cache(_design)
    own_n = cache(objective_n)

    points: list[tuple[Cell, dict[str, str]]] = [(fixed, {})]
    skipped: list[str] = []
    for key in order:
        branches = []
        for cell, _ in points:
            if true_p and order.index(key) > order.index(last_of_design):
                cell = cell | {"p": design_of(*_design_keys(cell, derived)).density}
            forced = own_n(cell["objective"], cell.get("format")) if key == "n" and cell.get("objective") else None
            if key == "N" and square_N and cell["design"] in SQUARE_DESIGNS:
                branches.append({cell["n"]: "n"})
            else:
                branches.append({forced: ""} if forced else axes[key].choices(cell))
            axes[key].count += len(branches[-1])
            if axes[key].count > limits.GRID_POINTS:
                raise InputError(f"the grid has more points than the limit of {limits.GRID_POINTS:,}")
        points = [
            (cell | {key: value}, at | {key: spelling} if spelling else at)
            for (cell, at), choices in zip(points, branches, strict=True)
            for value, spelling in choices.items()
        ]
        if key == last_of_design:
            designs = [design_of(*_design_keys(cell, derived)) for cell, _ in points]
            skipped = list(dict.fromkeys(design for design in designs if isinstance(design, str)))
            points = [point for point, design in zip(points, designs, strict=True) if isinstance(design, Design)]
            if not points:
                raise InputError(skipped[0])

    distinct: dict[tuple[Any, ...], Point] = {}
    for cell, at in points:
        design = design_of(*_design_keys(cell, derived))
        unused = set() if derived or true_p else {key for key in FOLLOWS if getattr(design, key) is None}
        others = (cell[key] for key in order if key not in FOLLOWS or true_p)
        spelled = {key: text for key, text in at.items() if key not in unused}
        distinct.setdefault((design, *others), Point(cell, design, spelled))
    more = f", and {len(skipped) - 3} more like them" if len(skipped) > 3 else ""
    return Grid(list(distinct.values()), [f"Skipped where {'; '.join(skipped[:3])}{more}."] if skipped else [])


def number(key: str, text: Text, variables: Mapping[str, Any] | None = None) -> Any:
    """The one value of a numeric key outside a grid, or None where it is unset."""
    if text is None:
        return None
    axis = _Axis(key, text)
    axis.require(list(variables or {}))
    value, *others = axis.choices(variables or {})
    if others:
        raise InputError(f"{key} takes one value here, not a list")
    return value


class _Axis:
    def __init__(self, key: str, text: Text, derived: bool = False) -> None:
        self.key, self.schema, self.derived = key, KEYS.get(key, VARIABLE), derived
        self.count = 0
        self.formulas: list[Formula] = []
        self._known: dict[tuple[Any, ...], Choices] = {}
        if key in AXES:
            self._known[()] = {_name(key, name): _name(key, name) for name in read_key(key, text)}
        else:
            for item in [text] if isinstance(text, str) else text or []:
                whole = _blame(key, parse, item)
                items = whole.node.elts if isinstance(whole.node, ast.Tuple | ast.List) else [whole.node]
                self.formulas += map(whole.part, items)
        if len(self.formulas) > 1 and not self.schema.many:
            raise InputError(f"{key} takes one value, and commas make a list")
        self.needs = list(dict.fromkeys(name for formula in self.formulas for name in formula.names))

    def require(self, known: list[str]) -> None:
        for formula in self.formulas:
            if formula.text.lower().lstrip("+-.") in ("nan", "inf"):
                raise InputError(f"{self.key} must be a finite number, not {formula.text}")
            _blame(self.key, formula.require, known)

    def choices(self, cell: Mapping[str, Any]) -> Choices:
        needed = tuple(cell.get(name) for name in self.needs)
        if needed not in self._known:
            found: Choices = {}
            for formula in self.formulas:
                values = _blame(self.key, formula, cell)
                symbolic = not isinstance(values, list) and formula.names
                for value in map(self._checked, _flattened(values)):
                    spelling = formula.text if symbolic else format_exact(value)
                    found.setdefault(value, spelling if self.schema.many and not self.derived else "")
                limits.require_at_most(f"the number of values of {self.key}", len(found), limits.GRID_POINTS)
            if not found or (len(found) > 1 and not self.schema.many):
                raise InputError(f"{self.key} takes one value, not a list" if found else f"{self.key} has no values")
            self._known[needed] = dict(sorted(found.items()))
        return self._known[needed]

    def _checked(self, value: Any) -> int | Fraction:
        key, schema = self.key, self.schema
        if not isinstance(value, Fraction):
            raise InputError(f"{key} must be a number")
        if schema.kind == "whole" and (value := snapped(value)).denominator != 1:
            raise InputError(f"{key} must be a whole number, not {show(value, 10)}: use //, floor or ceil in a formula")
        inside = schema.least < value < schema.most if schema.exclusive else schema.least <= value <= schema.most
        if not inside and not self.derived:
            ends = f"from {schema.least:,} to {schema.most:,}" + " (exclusive)" * schema.exclusive
            allowed = ends if math.isfinite(schema.most) else f"at least {schema.least}"
            raise InputError(f"{key} must be {allowed}, not {show(value, 10)}")
        return int(value) if schema.kind == "whole" else simplest(value) if key in ("p", "noise") else value


def _is_axis(key: str) -> bool:
    return key in AXES or (KEYS.get(key, VARIABLE).kind in ("whole", "real") and key != "jobs")


def _name(key: str, name: str) -> str:
    return name.lower() if key in ("design", "optimizer") and not is_plugin(name) else name


def _in_order(axes: dict[str, _Axis]) -> list[str]:
    """The schema's order, except that a key comes after those that its formula needs."""
    order: list[str] = []

    def visit(key: str, path: list[str]) -> None:
        if key in path:
            raise InputError(f"formulas depend on each other: {' needs '.join([*path, key])}")
        if key in axes and key not in order:
            axes[key].require([name for name in axes if name not in AXES])
            for name in axes[key].needs:
                visit(name, [*path, key])
            order.append(key)

    for key in [*KEYS, *axes]:
        visit(key, [])
    return order


def _flattened(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _flattened(item)
    else:
        yield value


def _blame(key: str, function: Any, argument: Any) -> Any:
    try:
        return function(argument)
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _design_keys(cell: Cell, derived: Mapping[str, str]) -> tuple[Any, ...]:
    return cell["design"], cell["n"], *(None if key in derived else cell[key] for key in ("p", "k"))


def _design(name: str, n: int, p: Fraction | None, k: int | None) -> Design | str:
    """The design, or why there is none."""
    try:
        return make_design(name, n, p, k)
    except EmptyDesignError as error:
        return str(error)


def objective_n(objective: str, format: str | None) -> int | None:
    from .objectives import load_objective

    return load_objective(objective, format).n
