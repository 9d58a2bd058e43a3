"""The keys of a row whose measurement overrides some, as in P(full_rank, N=2*n). It shows what the trials used."""

from collections.abc import Sequence
from typing import Any

from ....simulate.designs.registry import DESIGN_KEYS
from ...config.point import Point
from ...estimation.fits.models import Place
from ...estimation.language.combination import Combination
from ...estimation.language.measurement import Measurement
from .rows import Row, cell_row


def row_as_used(point: Point, measurements: Sequence[Measurement]) -> Row:
    """Start a row with the keys of these measurements' trials.

    Where their trials differ in a key, the row keeps the point's value if some use it or an override reads it, and is
    else empty there. A key that all of them override is left out of the titles, since the measurement's label has it.
    """
    row = cell_row(point)
    overrides = [each for measurement in measurements for each in (measurement.overrides, *measurement.paired.values())]
    if not any(overrides):
        return row
    cells = [
        (cell, {*DESIGN_KEYS, "seed", *cell.read_by(*DESIGN_KEYS), *measurement.quantities[name].reads(cell.own)})
        for measurement in measurements
        for name, cell in measurement.cells_at(point).items()
    ]
    rows = [(cell_row(cell), read) for cell, read in cells]
    overridden = {key for each in overrides for key in each.axes}
    read_by_overrides = {name for each in overrides for name in each.reads(point.own)}

    def used(key: str, own: Any, found: list[Any]) -> Any:
        if len(set(found)) == 1:
            return found[0]
        as_typed = float(point[key]) if key == "p" and key in point.axes else own  # a design may have rounded it
        if as_typed in found or own in found:
            return as_typed if as_typed in found else own
        return own if not found or key in read_by_overrides else None

    # N = n takes the point's n, even where n is overridden. Such a key says what no label of the measurement does.
    formulas = [*((key, x) for key, x in point.axes.items() if x), *(pair for x in overrides for pair in x.formulas)]
    crossed = {key for key, formula in formulas if overridden & set(formula.names)}
    added = [key for key in rows[0][0].values if key in (*DESIGN_KEYS, *crossed)]
    values = {
        key: used(key, row.values.get(key), [each.values.get(key) for each, read in rows if key in read])
        for key in dict.fromkeys([*row.values, *added])
    }
    rows += [(cell_row(each.overrides.moved(point)), set(each.names)) for each in measurements]  # as t in P(rank > t)
    variables = {
        name: used(name, own, [each.variables[name] for each, read in rows if name in read])
        for name, own in row.variables.items()
    }

    typed = {key: text for key, text in row.typed.items() if not all(key in x.overrides for x in measurements)}
    shown = values | variables
    for key in shown.keys() & crossed:
        if shown[key] is not None and not (key in overridden and point.axes.get(key)):
            typed[key] = f"{shown[key]:.12g}"
    if "p" in typed and point.has_usual_p and shown["p"] != row["p"]:  # other entries have a default of their own
        del typed["p"]
    if shown.get("df") is None:  # no trial has Student entries, or they differ in it
        typed.pop("df", None)
    return Row(values, typed, variables)


def place_as_used(point: Point, of: Combination) -> Place:
    """Return a measurement's place in a fit, which reads the keys as the table shows them."""
    row = row_as_used(point, of.measurements) | {"of": of.text}
    return Place(of.text, row.typed, point.variables | numbers_as_used(row, of.measurements), row)


def numbers_as_used(row: Row, measurements: Sequence[Measurement]) -> dict[str, Any]:
    """Return the numbers that a row shows, if these measurements change keys. An empty k is left out."""
    if not any(each.changes_keys for each in measurements):
        return {}
    shown = (row.values | row.variables).items()
    return {key: x for key, x in shown if not isinstance(x, str) and (key != "k" or x is not None)}
