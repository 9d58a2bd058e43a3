"""The one grid: lists multiply, formulas see the other keys of their point, and equal values are one point."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from ...conf.schema import KEYS
from ...simulate import limits
from ...simulate.designs.entries import StudentEntries, keys_of
from ...simulate.designs.registry import DESIGN_KEYS, OWN_KEYS, design_class
from ...simulate.errors import EmptyDesignError, FieldError, InputError
from ...simulate.formulas.formula import Formula, parse
from ...simulate.formulas.printing import show
from .axes import Axis, NameAxis, NumberAxis
from .keys import DENSITIES, Keys, require_used
from .point import Point
from .settings import Settings, defaults

FOLLOWS = {"p": "k/n", "k": "max(1, round(p*n))"}  # each density, where only the other is given
SKIPS_NAMED = 3  # the most reasons that the note on skipped points gives


@dataclass(frozen=True)
class Grid:
    points: list[Point]
    notes: list[str]
    of_rows: frozenset[str] = frozenset()  # the variables that decide nothing but N


def make_grid(
    settings: Settings, also_read: Callable[[Keys], list[str]] = lambda keys: [], without: Collection[str] = ()
) -> Grid:
    """Expand the settings into the points of a study. Unless N is given, a square design has N = n."""
    usual = {key: text for key, text in defaults(settings.study).items() if key not in without}
    keys = Keys.of(usual, settings.given)
    others = [key for key in usual if key not in (*DENSITIES, *OWN_KEYS, "entries", *keys.variables)]
    roots = [*keys.of_designs, *others, *also_read(keys)]
    used = keys.reached(roots)
    require_used(settings.given, used, f"{settings.study} key", usual)
    grid = expand(keys.only(used), Point, n_if_square=() if "N" in settings.given else ("N",))
    return replace(grid, of_rows=keys.variables - keys.reached(roots, without=["N"]))


def require_fine_precision(grid: Grid) -> None:
    """Refuse a precision of 1 or more, which says nothing about a probability or a relative error."""
    for point in grid.points:
        if (point["precision"] or 0) >= 1:
            raise InputError(f"precision must be below 1, not {show(point['precision'])}")


def with_value(keys: Keys, point: Point, key: str, value: Fraction) -> Point:
    """Return the point with `key` moved to `value`. The keys that follow from it move with it."""

    def pinned(name: str, formula: Formula | None) -> Axis:
        if name == key:
            return NameAxis(key, [NumberAxis(key, [], keys.schema(key)).checked(value)])
        return NumberAxis(name, [formula], keys.schema(name)) if formula else NameAxis(name, [point.values[name]])

    axes = {name: pinned(name, formula) for name, formula in point.axes.items()}
    return replace(expand(keys, type(point), pinned=axes).points[0], repeats=point.repeats)


def expand(
    keys: Keys, kind: type[Point], n_if_square: Collection[str] = (), pinned: Mapping[str, Axis] | None = None
) -> Grid:
    """Start from one point that has the fixed keys, and branch it along one axis after another.

    The design's keys come first. Points that have no design are then left out, before a formula can fail at them.
    """
    axes = {**_axes(keys), **(pinned or {})}
    early = _in_order(axes, _deciding_the_design(keys, axes), keys)
    late = [axis for axis in _in_order(axes, [*KEYS, *axes], keys) if axis not in early]
    has_density = any(keys.typed.get(key) for key in DENSITIES)

    def branches(point: Point, axis: Axis, variables: Mapping[str, Any]) -> list[Point]:
        key = axis.key
        if key == "n" and (objective := point.values.get("objective")) and (n := objective.n_at(variables)):
            return [point.with_implied(key, n)]
        if key in n_if_square and design_class(point.values["design"]).is_square:
            return [point.with_axis(key, point["n"], parse("n"))]
        if _is_idle(point, key, keys):
            return [point.with_implied(key, None)]
        if key == "p" and not has_density and keys.texts["p"]:
            return [point.with_usual_p()]
        if key in DENSITIES and keys.texts[key] is None:  # it follows from the other, if that has a value
            values = [None] if point.values["k" if key == "p" else "p"] is None else dict(axis.choices(variables))
            return [point.with_implied(key, value) for value in values]
        choices = axis.choices(variables)
        return [point.with_axis(key, value, formula, axis.repeats(variables, value)) for value, formula in choices]

    fixed = {key: None if keys.is_axis(key) else keys[key] for key in keys.texts}
    points, skipped = [kind(fixed, {}, keys.variables)], list[str]()
    for axis in early:
        points = _within_the_limit(new for point in points for new in branches(point, axis, point.values))
    points = _with_a_design(over_their_fields(points, keys, lambda point: point.design), skipped)
    for axis in late:
        reads_p = "p" in axis.needs or axis.key in DENSITIES  # only then must each point make its design
        points = _within_the_limit(
            new for point in points for new in branches(point, axis, point.variables if reads_p else point.values)
        )
        if axis.key == "N" and any(design.takes("N") for design in keys.designs):
            points = _with_a_design(points, skipped)
    points = _distinct(points)
    objectives = [point.values["objective"] for point in points if point.values.get("objective")]
    notes = (note for each in (*objectives, *(point.pattern for point in points)) for note in each.notes)
    named = (each for axis in axes.values() if isinstance(axis, NameAxis) for each in axis.objects)
    return Grid(points, [*dict.fromkeys(notes), *keys.notes_on(named), *_note_on(skipped)])


def _is_idle(point: Point, key: str, keys: Keys) -> bool:
    """Tell whether the key is `entries` or one of theirs, and neither this point nor any formula has a use for it."""
    if key in keys.variables | keys.read:
        return False
    if key == "entries":
        return not any(design.takes_entries() for design in (design_class(point.values["design"]), *keys.other_designs))
    return key in StudentEntries.own_keys and key not in keys_of(point.entries)


def _axes(keys: Keys) -> dict[str, Axis]:
    axes = {axis.key: axis for axis in map(keys.axis, filter(keys.is_axis, keys.texts))}
    for key in FOLLOWS.keys() - axes.keys():  # k/n may pass 1: such a point has no design, and is left out later
        axes[key] = NumberAxis.read(key, FOLLOWS[key], replace(KEYS[key], most=math.inf))
    return axes


def _deciding_the_design(keys: Keys, axes: dict[str, Axis]) -> list[str]:
    """List the keys that decide the design. The field precedes p where p's default, 1 − 1/q, depends on it."""
    first = ["objective", "design", "entries", *(["field"] if "field" in keys.of_designs else [])]
    read = [
        name for key in DESIGN_KEYS if isinstance(axes.get(key), NameAxis) for name in axes[key].reads(keys.variables)
    ]
    return [key for key in (*first, *DESIGN_KEYS, "field") if key not in keys.variables] + read


def _in_order(axes: dict[str, Axis], wanted: list[str], keys: Keys) -> list[Axis]:
    """Order the axes as in `wanted`, except that a key comes after those that its formula needs."""
    ordered: dict[str, Axis] = {}
    known = [name for name in keys.numbers if name in axes or name == "q"]

    def visit(key: str, path: list[str]) -> None:
        key = "field" if key == "q" and key not in axes else key
        if key in path:
            raise InputError(f"formulas depend on each other: {' needs '.join([*path, key])}")
        if key in axes and key not in ordered:
            axes[key].require(known)
            for name in axes[key].needs:
                visit(name, [*path, key])
            ordered[key] = axes[key]

    for key in wanted:
        visit(key, [])
    return list(ordered.values())


def _within_the_limit(points: Iterable[Point]) -> list[Point]:
    first = list(itertools.islice(points, limits.GRID_POINTS + 1))
    if len(first) > limits.GRID_POINTS:
        raise InputError(f"the grid has more points than the limit of {limits.GRID_POINTS:,}")
    return first


def over_their_fields(points: list[Point], keys: Keys, ask: Callable[[Point], object]) -> list[Point]:
    """Drop the points at whose default field `ask` has no meaning. If the user typed that field, refuse it."""
    kept, errors = [], []
    for point in points:
        try:
            with suppress(EmptyDesignError):
                ask(point)
            kept.append(point)
        except FieldError as error:
            errors.append(error)
    if errors and ("field" in keys.typed or not kept):
        raise errors[0]
    return kept


def _with_a_design(points: list[Point], skipped: list[str]) -> list[Point]:
    """Keep the points at which some matrix has the design's parameters. Add the others' reasons to `skipped`."""
    kept = []
    for point in points:
        try:
            _ = point.design
            kept.append(point)
        except EmptyDesignError as error:
            skipped.append(str(error))
    if not kept:
        raise InputError(skipped[0])
    return kept


def _note_on(skipped: list[str]) -> list[str]:
    reasons = list(dict.fromkeys(skipped))
    more = f", and {len(reasons) - SKIPS_NAMED} more like them" if len(reasons) > SKIPS_NAMED else ""
    return [f"Skipped where {'; '.join(reasons[:SKIPS_NAMED])}{more}."] if reasons else []


def _distinct(points: Iterable[Point]) -> list[Point]:
    first: dict[tuple[Any, ...], Point] = {}
    for point in points:
        first.setdefault(point.identity, point)
    return list(first.values())
