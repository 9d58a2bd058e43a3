"""A question that a user types: the quantities that it can name, the keys that it uses, and its grid."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from ....simulate.errors import InputError
from ....simulate.formulas.evaluation import FUNCTION_NAMES
from ....simulate.formulas.formula import Formula
from ....simulate.plugins.plugin import load_plugin
from ....simulate.quantities.plugged_in import PluggedInQuantity
from ....simulate.quantities.quantity import Quantity
from ....simulate.quantities.registry import QUANTITIES, RESERVED
from ...config.grid import Grid, expand, over_their_fields
from ...config.keys import DENSITIES, Keys
from ...config.point import Point, QuestionPoint
from .combination import Combination
from .measurement import STATISTICS, Measurement


@dataclass(frozen=True)
class Question:
    keys: Keys  # those that it uses
    used: set[str]
    grid: Grid


def known_quantities(keys: Keys) -> dict[str, Quantity]:
    """Collect the built-in quantities that no variable hides, and the user's own."""
    if taken := keys.variables & RESERVED:
        raise InputError(f"{min(taken)} is a built-in quantity, so a variable needs another name")
    own: dict[str, Quantity] = {}
    for text in keys["quantity"] or ():
        quantity = PluggedInQuantity.from_plugin(load_plugin(text, "quantity"))
        name = quantity.name
        if not name.isidentifier():
            raise InputError(
                f"formulas call a quantity by its function's name, so {text} needs one: define it with def"
            )
        if name in (*own, *keys.numbers, *FUNCTION_NAMES, *STATISTICS):
            raise InputError(f"the quantity {text} needs another name, since {name} has a meaning in formulas already")
        own[name] = quantity
    return {name: quantity for name, quantity in QUANTITIES.items() if name not in keys.variables} | own


def ask(
    sides: Sequence[Combination | Formula], keys: Keys, known: Collection[str], always: Collection[str]
) -> Question:
    """Lay out the grid of a question. `known` names the quantities, and `always` the keys that the study uses."""
    measurements = [each for side in sides if isinstance(side, Combination) for each in side.measurements]
    _check_names(sides, [*keys.numbers, *keys.variables], known)
    read = [name for each in measurements for name in each.reads(keys.variables)]
    used = keys.reached([*always, *keys.of_designs, *read, *(name for side in sides for name in side.names)])
    quantities = [quantity for each in measurements for quantity in each.quantities.values()]
    if any(isinstance(quantity, PluggedInQuantity) for quantity in quantities):
        used.add("quantity")
    if "N" in used and keys.texts["N"] is None:
        raise InputError("it needs N, the number of rows")
    kept = keys.only(used)
    grid = expand(kept, QuestionPoint)
    points = over_their_fields(grid.points, keys, lambda point: _make_experiments(measurements, point))
    notes = [*grid.notes, *keys.notes_on(quantities), *_note_on_density(kept, points)]
    return Question(kept, used, replace(grid, points=points, notes=notes))


def _check_names(sides: Sequence[Combination | Formula], numbers: list[str], known: Collection[str]) -> None:
    for side in sides:
        measurements = [] if isinstance(side, Formula) else side.measurements
        outside = [side] if isinstance(side, Formula) else [side.formula]
        for formula in (*outside, *(each.level for each in measurements if each.level)):
            if varying := [name for name in formula.names if name in known and name not in getattr(side, "terms", ())]:
                raise InputError(f"{varying[0]} differs from trial to trial, so it belongs inside P(…) or E(…)")
            formula.require([*numbers, *getattr(side, "terms", ())])
        for measurement in measurements:
            for formula in measurement.formulas:
                formula.require([*known, *measurement.paired, *numbers])
            if not any(name in measurement.quantities for name in measurement.expression.names):
                raise InputError(f"{measurement.text} contains no quantity, such as full_rank or ratio")


def _make_experiments(measurements: list[Measurement], point: Point) -> None:
    for measurement in measurements:
        for name, cell in measurement.cells(measurement.overrides.moved(point)).items():
            measurement.quantities[name].experiment(cell)


def _note_on_density(keys: Keys, points: list[Point]) -> list[str]:
    if any(keys.typed.get(key) for key in DENSITIES):
        return []
    chosen = dict.fromkeys(
        f"{key}={formula.text if (formula := point.axes[key]) else point[key]}"
        for point in points
        for key in DENSITIES
        if key in point.axes
    )
    return [f"Neither p nor k is given, so {' or '.join(chosen)}."] if chosen else []
