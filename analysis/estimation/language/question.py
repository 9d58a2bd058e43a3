"""A question that a user types: the quantities that it can name, the keys that it uses, and its grid."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ....simulate import limits
from ....simulate.errors import InputError, unknown
from ....simulate.formulas.arithmetic import CONSTANTS
from ....simulate.formulas.evaluation import FUNCTION_NAMES
from ....simulate.formulas.formula import Formula
from ....simulate.plugins.plugin import load_plugin
from ....simulate.quantities.plugged_in import PluggedInQuantity
from ....simulate.quantities.quantity import Quantity
from ....simulate.quantities.registry import QUANTITIES, RESERVED
from ...config.grid import Grid, expand, over_their_fields
from ...config.keys import Keys
from ...config.point import Point, QuestionPoint
from .array_parts import known_arrays
from .combination import Combination, measurements_in
from .key_notes import check_indices, notes_on_density, notes_on_own_values, notes_on_shape
from .measurement import STATISTICS, Measurement

# No plug-in may have one of these names. It hides any other function, so that a new one never breaks a user's claim.
RESERVED_FUNCTIONS = {*FUNCTION_NAMES, *STATISTICS} - {"gamma", "normal_quantile"}


@dataclass(frozen=True)
class Question:
    sides: Sequence[Combination | Formula]
    keys: Keys  # those that it uses
    used: set[str]

    @property
    def measurements(self) -> list[Measurement]:
        return measurements_in(self.sides)

    @property
    def least_size(self) -> int:
        """Count the points of the plain lists of numbers, which is quick where laying out the grid is not."""
        sets_n = "objective" in self.used and any(each.n for each, _ in self.keys.axis("objective").choices({}))
        numbers = [key for key in self.keys.numbers if self.keys.is_axis(key) and not (key == "n" and sets_n)]
        return math.prod(len(axis.choices({})) for axis in map(self.keys.axis, numbers) if not axis.needs)

    @cached_property
    def grid(self) -> Grid:
        grid, measurements = expand(self.keys, QuestionPoint), self.measurements
        points = over_their_fields(grid.points, self.keys, lambda point: _make_experiments(measurements, point))
        notes = [*check_indices(self.sides, points[0]), *grid.notes]
        notes += self.keys.notes_on(quantity for each in measurements for quantity in each.quantities.values())
        notes += [*notes_on_density(self.keys, measurements, points), *notes_on_shape(measurements, points[0])]
        notes += notes_on_own_values(self.sides, points[0])
        notes += dict.fromkeys(note for point in points for note in _notes_on_arrays(measurements, point))
        return replace(grid, points=points, notes=notes)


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
        if name in (*own, *keys.numbers, *RESERVED_FUNCTIONS):
            raise InputError(f"the quantity {text} needs another name, since {name} has a meaning in formulas already")
        own[name] = quantity
    return {name: quantity for name, quantity in QUANTITIES.items() if name not in keys.variables} | own


def ask(
    sides: Sequence[Combination | Formula], keys: Keys, known: Collection[str], always: Collection[str]
) -> Question:
    """Find the keys that a question uses. `known` names the quantities, and `always` the keys that the study uses."""
    measurements = measurements_in(sides)
    _check_names(sides, [*keys.numbers, *keys.variables], [*known, *known_arrays(keys, known)])
    read = [name for each in measurements for name in each.reads(keys.variables)]
    used = keys.reached([*always, *keys.of_designs, *read, *(name for side in sides for name in side.names)])
    quantities = [quantity for each in measurements for quantity in each.quantities.values()]
    if any(isinstance(quantity, PluggedInQuantity) for quantity in quantities):
        used.add("quantity")
    if "N" in used and keys.texts["N"] is None:
        raise InputError("it needs N, the number of rows")
    question = Question(sides, keys.only(used), used)
    limits.require_at_most("the number of points of the grid", question.least_size, limits.GRID_POINTS)
    return question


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
                formula.require([*known, *measurement.quantities, *numbers])
            for part in measurement.parts.values():
                if stray := [name for name in part.names if name not in numbers and name not in CONSTANTS]:
                    raise InputError(
                        f"in {part.name}: {unknown('name', stray[0], [*part.source.dimensions, *numbers])}"
                    )
            if not any(name in measurement.quantities for name in measurement.expression.names):
                raise InputError(f"{measurement.text} contains no quantity, such as full_rank or ratio")


def _notes_on_arrays(measurements: list[Measurement], point: Point) -> Iterator[str]:
    for measurement in (each for each in measurements if each.parts):
        cells = measurement.cells_at(point)
        yield from (note for name, part in measurement.parts.items() for note in part.program(cells[name]).notes)


def _make_experiments(measurements: list[Measurement], point: Point) -> None:
    for measurement in measurements:
        for name, cell in measurement.cells_at(point).items():
            measurement.quantities[name].experiment(cell)
