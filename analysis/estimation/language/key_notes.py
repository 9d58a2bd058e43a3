"""Warns where a question's trials use other values of the keys than a reader of it might think."""

import ast
from collections.abc import Iterator, Sequence

from ....simulate.errors import InputError
from ....simulate.formulas.formula import Formula
from ....simulate.formulas.printing import show
from ...config.keys import DENSITIES, Keys
from ...config.point import Point
from .combination import Combination, measurements_in
from .measurement import Measurement


def notes_on_density(keys: Keys, measurements: list[Measurement], points: list[Point]) -> list[str]:
    """Say which density was taken where none was given. For real entries that is 1, which needs no note."""
    if any(keys.typed.get(key) for key in DENSITIES):
        return []
    cells = (
        cell
        for measurement in measurements
        for point in points
        for name, cell in measurement.cells_at(point).items()
        if not any(key in measurement.overrides or key in measurement.paired.get(name, ()) for key in DENSITIES)
    )
    chosen = dict.fromkeys(
        f"{key}={formula.text if (formula := cell.axes[key]) else cell[key]}"
        for cell in cells
        for key in DENSITIES
        if key in cell.axes and not (key == "p" and cell[key] == 1)
    )
    return [f"Neither p nor k is given, so {' or '.join(chosen)}."] if chosen else []


def notes_on_shape(measurements: list[Measurement], point: Point) -> Iterator[str]:
    """Give the shape of a matrix whose n is overridden while its N was computed from the run's own n."""
    for measurement in measurements:
        for name, cell in measurement.cells_at(point).items():
            rows = dict(measurement.overrides.formulas).get("N", point.axes.get("N"))
            follows_n = rows is not None and "n" in rows.names and "N" in measurement.quantities[name].reads(cell.own)
            if follows_n and cell["n"] != point["n"]:
                shape = f"{cell['N']} × {cell['n']}"
                yield f"In {measurement.text} the matrix is {shape} at n={point['n']}, since N follows the run's own n."


def notes_on_own_values(sides: Sequence[Combination | Formula], point: Point) -> Iterator[str]:
    """Say where a formula reads the run's own value of a key, while its row shows the value that all trials had."""
    measurements = measurements_in(sides)
    moved = [each.overrides.moved(point) for each in measurements]
    cells = [cell for each, own in zip(measurements, moved, strict=True) for cell in each.cells(own).values()]
    readers = [(side.formula if isinstance(side, Combination) else side, point) for side in sides]
    readers += [(formula, own) for each, own in zip(measurements, moved, strict=True) for formula in each.formulas]
    for formula, own in readers:
        for key in filter(point.values.__contains__, formula.names):
            read, used = own.variables[key], {cell.variables[key] for cell in cells}
            if len(used) == 1 and read not in used and None not in (read, *used):
                yield f"In {formula.text}, {key} is the run's own {show(read)}, and not the trials' {show(used.pop())}."


def check_indices(sides: Sequence[Combination | Formula], point: Point) -> Iterator[str]:
    """Refuse a sum whose index has the name of a key of its terms' trials, since it would not reach them.

    Inside a measurement such an index may be meant as a mere number, as k is in `k*(corank == k)`. That gets a note.
    """
    design_keys = {"n", *(key for key in point.axes if key in DENSITIES or point.takes(key))}
    design_keys |= point.read_by("design")
    for side in (side for side in sides if isinstance(side, Combination)):
        for index, term in _sums(side.formula):
            measurements = [each for name in term.names for each in side.terms.get(name, ())]
            if any(index in {*design_keys, *each.reads(point.own)} for each in measurements):
                raise InputError(f"the index {index} of a sum or product cannot reach into {term.text}: list its terms")
        for measurement in side.measurements:
            for index, term in (pair for formula in measurement.formulas for pair in _sums(formula)):
                quantities = [measurement.quantities[name] for name in term.names if name in measurement.quantities]
                if any(index in {*design_keys, *quantity.reads(point.own)} for quantity in quantities):
                    cause = f"the index {index} of a sum or product does not change the trials of {term.text}"
                    if index not in term.names:
                        raise InputError(f"{cause}: list its terms")
                    yield f"In {measurement.text}, {cause}."


def _sums(formula: Formula) -> Iterator[tuple[str, Formula]]:
    """Yield the index and the term of each sum or product."""
    for node in ast.walk(formula.node):
        if isinstance(node, ast.GeneratorExp | ast.ListComp):
            yield from ((ast.unparse(loop.target), formula.part(node.elt)) for loop in node.generators)
