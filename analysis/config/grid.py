"""The one grid: lists multiply, formulas see the other keys of their point, and equal values are one point."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ...conf.schema import KEYS, VARIABLE
from ...simulate import limits
from ...simulate.designs.registry import DESIGN_KEYS, OWN_KEYS, design_class
from ...simulate.errors import EmptyDesignError, InputError
from ..formulas.formula import parse
from .axes import NAMED, Axis, NameAxis, NumberAxis
from .point import Point
from .settings import Settings, Text, read_key

SMALL_K = "min(5, ceil(n/3))"
FOLLOWS = {"p": "k/n", "k": "max(1, round(p*n))"}  # each density, where only the other is given
SKIPS_NAMED = 3


@dataclass(frozen=True)
class Grid:
    points: list[Point]
    notes: list[str]


def make_grid(settings: Settings) -> Grid:
    """The points of a study. Unless N is given, a square design has N = n."""
    texts = with_design_defaults(settings.values, settings["design"])
    for key in settings.given:
        if key in OWN_KEYS and key not in own_keys_of(settings["design"]):
            raise InputError(f"{key} is given, but no design of this run takes it")
    return expand(texts, Point, n_if_square=() if "N" in settings.given else ("N",))


def with_design_defaults(texts: Mapping[str, Text], designs: list[str]) -> dict[str, Text]:
    """Fill in the density, and these designs' own keys, where they are not given."""
    texts = dict(texts)
    if texts["p"] is None and texts["k"] is None:
        texts |= {"k": SMALL_K} if "objective" in texts else {"p": "1/2"}
    for key in own_keys_of(designs):
        texts[key] = texts.get(key) or str(OWN_KEYS[key].default)
    return texts


def expand(texts: Mapping[str, Text], kind: type[Point], n_if_square: Collection[str] = ()) -> Grid:
    """Start from one point that has the fixed keys, and branch it along one axis after another.

    The design's keys come first. Points that have no design are then left out, before a formula can fail at them.
    """
    given = {key: text for key, text in texts.items() if text is not None}
    fixed = dict.fromkeys(texts) | {key: read_key(key, text) for key, text in given.items() if not _is_axis(key)}
    axes = _in_order(_axes(given, fixed))
    last_of_design = max(place for place, axis in enumerate(axes) if axis.key in DESIGN_KEYS)

    def branches(point: Point, axis: Axis, variables: Mapping[str, Any]) -> list[Point]:
        key = axis.key
        if key == "n" and point.get("objective") and point["objective"].n:
            return [point.with_implied(key, point["objective"].n)]
        if key in n_if_square and design_class(point["design"]).is_square:
            return [point.with_axis(key, point["n"], parse("n"))]
        if key not in given:
            return [point.with_implied(key, value) for value, _ in axis.choices(variables)]
        return [point.with_axis(key, value, formula) for value, formula in axis.choices(variables)]

    points = [kind(fixed, {})]
    for axis in axes[: last_of_design + 1]:
        points = _limited(new for point in points for new in branches(point, axis, point.values))
    points, notes = _with_a_design(points)
    for axis in axes[last_of_design + 1 :]:
        points = _limited(new for point in points for new in branches(point, axis, point.variables))
    files_read = dict.fromkeys(note for point in points if point.get("objective") for note in point["objective"].notes)
    return Grid(_distinct(points), [*files_read, *notes])


def own_keys_of(designs: list[str]) -> list[str]:
    return [key for name in designs for key in design_class(NAMED["design"](name, {})).own_keys]


def _is_axis(key: str) -> bool:
    return key in NAMED or (KEYS.get(key, VARIABLE).kind in ("whole", "real") and key != "jobs")


def _axes(given: Mapping[str, Text], fixed: Mapping[str, Any]) -> dict[str, Axis]:
    axes: dict[str, Axis] = {}
    for key in filter(_is_axis, given):
        axes[key] = NameAxis(key, given[key], fixed) if key in NAMED else NumberAxis.read(key, given[key])
    for key in FOLLOWS.keys() - given.keys():  # k/n may pass 1: such a point has no design, and is left out later
        axes[key] = NumberAxis.read(key, FOLLOWS[key], replace(KEYS[key], most=math.inf))
    return axes


def _in_order(axes: dict[str, Axis]) -> list[Axis]:
    """The schema's order, except that a key comes after those that its formula needs."""
    ordered: dict[str, Axis] = {}

    def visit(key: str, path: list[str]) -> None:
        if key in path:
            raise InputError(f"formulas depend on each other: {' needs '.join([*path, key])}")
        if key in axes and key not in ordered:
            axes[key].require([name for name in axes if name not in NAMED])
            for name in axes[key].needs:
                visit(name, [*path, key])
            ordered[key] = axes[key]

    for key in [*KEYS, *axes]:
        visit(key, [])
    return list(ordered.values())


def _limited(points: Iterable[Point]) -> list[Point]:
    first = list(itertools.islice(points, limits.GRID_POINTS + 1))
    if len(first) > limits.GRID_POINTS:
        raise InputError(f"the grid has more points than the limit of {limits.GRID_POINTS:,}")
    return first


def _with_a_design(points: list[Point]) -> tuple[list[Point], list[str]]:
    """The points at which some matrix has the design's parameters, and a note on the others."""
    kept, skipped = [], []
    for point in points:
        try:
            _ = point.design
            kept.append(point)
        except EmptyDesignError as error:
            skipped.append(str(error))
    reasons = list(dict.fromkeys(skipped))
    if not kept:
        raise InputError(reasons[0])
    more = f", and {len(reasons) - SKIPS_NAMED} more like them" if len(reasons) > SKIPS_NAMED else ""
    return kept, [f"Skipped where {'; '.join(reasons[:SKIPS_NAMED])}{more}."] if reasons else []


def _distinct(points: Iterable[Point]) -> list[Point]:
    first: dict[tuple[Any, ...], Point] = {}
    for point in points:
        first.setdefault(point.identity, point)
    return list(first.values())
