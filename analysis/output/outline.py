"""What a study will give, as far as that is known before any trial. So a mistake in its layout is refused at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...conf.schema import KEYS
from ...simulate import limits
from ...simulate.errors import InputError, prefix_errors, unknown
from ...simulate.formulas.formula import Formula
from ..config.layout import FigureKeys, TableKeys
from .result import named
from .tables.columns import CELLS, Role, Schema
from .tables.formulas import column_of, evaluated, in_each_row, names_read, numbers_in
from .tables.rows import Row
from .tables.table import Table

# The kinds of figure, each given by the figure keys that it does not take.
CURVES: tuple[str, ...] = ()
HISTOGRAM, MAP, PICTURE = ("x", "y"), ("series",), ("x", "y", "series", "panels", "overlay")
TRIED_CELLS = 20  # at which a figure's formula is evaluated beforehand


@dataclass(frozen=True)
class Outline:
    tables: Mapping[str, Schema]
    figures: Mapping[str, Sequence[str]]  # those that it may draw, each with its kind
    cells: Callable[[], Iterable[Row]] = tuple  # the keys of each cell of the grid. Only a check asks for them
    figure_for_each: str | None = None  # a column of the cells, if each of its values has a figure of its own

    @cached_property
    def _cells(self) -> Table:
        return Table.of(CELLS, self.cells())

    def blank(self, name: str | None) -> Table:
        """Return the table of this name, or the first, as it is before any trial."""
        return self._cells.blank(named("table", name, self.tables))

    def check_table(self, keys: TableKeys) -> None:
        if keys == TableKeys():
            return
        with prefix_errors("table.of"):
            table = self.blank(keys.of)
        for column in keys.columns or ():
            if column not in table:
                raise unknown("column in table.columns", column, list(table))
        pivots = [*table.keys, *(name for name in table.with_role(Role.RESULT) if name in KEYS)]
        if keys.pivot and keys.pivot not in pivots:
            raise unknown("key in table.pivot", keys.pivot, pivots)

    def check_figure(self, keys: FigureKeys) -> None:
        if keys == FigureKeys():
            return
        from .figures.page import check_look  # here, since matplotlib takes a while to load

        with prefix_errors("figure.of"):
            refused = named("figure", keys.of, self.figures)
        for key in refused:
            if getattr(keys, key):
                raise InputError(f"the figure {keys.of or next(iter(self.figures))} does not take figure.{key}")
        check_look(keys)
        # A figure can read every key of the cells and of the first table, and the results of any table.
        first, *others = (schema.columns.values() for schema in self.tables.values())
        results = [column for columns in others for column in columns if column.role is not Role.KEY]
        table = self._cells.blank(Schema([*first, *results]).with_details(CELLS.main))
        swept = list(dict.fromkeys([*table.typed_keys, *table.keys]))
        for name in "series", "panels":
            for key in getattr(keys, name) or ():
                if key not in swept:
                    raise unknown(f"key in figure.{name}", key, swept)
        if not keys.y and refused != MAP and (count := self._fewest_colours(keys)) > limits.SERIES:
            raise InputError(f"the figure would have {count:,} colours, past the limit of {limits.SERIES}")
        for name, axis in ("x", keys.x), ("y", keys.y):
            if axis and axis.text not in swept:
                with prefix_errors(f"figure.{name}"):
                    _try_axis(axis, table)
        with prefix_errors("figure.overlay"):
            for formula in keys.overlay:
                _try(formula, table, ["x"])

    def _fewest_colours(self, keys: FigureKeys) -> int:
        """Count the colours that the user's keys ask for at least, whichever key will run along the axis."""
        cells = self._cells
        if self.figure_for_each:
            values = cells[self.figure_for_each]
            cells = cells.take(
                values == named("figure", keys.of, dict(zip(self.figures, values.unique(), strict=True)))
            )
        measured = cells["of"] if "of" in cells else [""] * len(cells)
        rows = [{"of": of, **typed} for of, typed in zip(measured, cells.typed, strict=True)]
        given = {
            cells.key_meant_by(key)
            for key in (keys.series if keys.series is not None else keys.panels or ())
            if key in (*cells, *cells.typed_keys)
        }
        free = {"of", *cells.typed_keys} - given
        choices = [given] if keys.series is not None or keys.panels is None else [free - {axis} for axis in free]
        return min((len({tuple(map(row.get, colours)) for row in rows}) for colours in choices), default=0)


def _try_axis(formula: Formula, table: Table) -> None:
    _try(formula, table, [])
    read = names_read(formula, table)
    is_known = all(name in numbers_in(table) and np.isfinite(column_of(name, table)).all() for name in read)
    if is_known and not np.isfinite(in_each_row(formula, table)).any():
        raise InputError(f"{formula.text} has no value at any point")


def _try(formula: Formula, table: Table, besides: list[str]) -> None:
    """Evaluate a formula twice at each of the first cells, with 4 and then 5 in place of what is not known yet."""
    count = min(len(table), TRIED_CELLS)
    rows, stand_in = table.take(np.tile(np.arange(count), 2)), np.repeat([4.0, 5.0], count)
    scope = {name: column_of(name, rows) for name in names_read(formula, rows, besides) if name in numbers_in(rows)}
    scope = {name: np.where(np.isnan(values), stand_in, values) for name, values in scope.items()}
    evaluated(formula, scope | dict.fromkeys(besides, stand_in), len(rows))
