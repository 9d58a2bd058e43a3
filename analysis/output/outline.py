"""What a study will give, as far as that is known before any trial. So a mistake in its layout is refused at once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...simulate.errors import InputError, prefix_errors, unknown
from ...simulate.formulas.formula import Formula
from ..config.layout import FigureKeys, TableKeys
from .figures.facets import swept_keys
from .result import QUESTION_KEYS, View, make_table, named
from .tables.columns import ROW_NAMES, column_of, evaluated, key_columns, names_read, numbers_in, variables_of

# The figure keys that a kind of figure does not take.
CURVES: tuple[str, ...] = ()
HISTOGRAM, MAP, PICTURE = ("x",), ("x", "series"), ("x", "series", "panels", "overlay")
NAMES = *QUESTION_KEYS, *ROW_NAMES, "of"


@dataclass(frozen=True)
class Outline:
    tables: Mapping[str, View]
    figures: Mapping[str, Sequence[str]]  # those that it may draw, each with its kind
    cells: Callable[[], Iterable[Mapping[str, Any]]] = tuple  # the keys of each, as in the start of a table's row

    @cached_property
    def _cells(self) -> pd.DataFrame:
        return make_table(self.cells())

    def skeleton(self, name: str | None) -> pd.DataFrame:
        """A table's keys, with a row for each cell that it tells apart. Its other columns are empty."""
        view, cells = named("table", name, self.tables), self._cells
        listed = [*view.columns, *view.others]
        keys = [key for key in cells if key in listed or key in variables_of(cells).values()]
        # A view lists every key that its table may have. This run has those of its cells.
        optional = [key for key in QUESTION_KEYS if key not in view.others] if len(cells) else []
        return cells[keys].assign(**{column: np.nan for column in listed if column not in (*keys, *optional)})

    @cached_property
    def _drawable(self) -> pd.DataFrame:
        """The cells, with an empty column for each result that a figure's formulas can read."""
        listed = (name for view in self.tables.values() for name in (*view.columns, *view.others))
        results = [name for name in listed if name not in (*self._cells, *QUESTION_KEYS)]
        if "N" not in self._cells and "N" in self.skeleton(None):  # the trials choose the N of a whole curve
            results.append("N")
        return self._cells.assign(**dict.fromkeys(results, np.nan))

    def check_table(self, keys: TableKeys) -> None:
        if keys == TableKeys():
            return
        with prefix_errors("table.of"):
            table = self.skeleton(keys.of)
        for column in keys.columns or ():
            if column not in table:
                raise unknown("column in table.columns", column, list(table))
        known = [key for key in table if key in (*NAMES, *key_columns(table))]
        if keys.pivot and keys.pivot not in known:
            raise unknown("key in table.pivot", keys.pivot, known)

    def check_figure(self, keys: FigureKeys) -> None:
        if keys == FigureKeys():
            return
        from .figures.page import check_look

        with prefix_errors("figure.of"):
            refused = named("figure", keys.of, self.figures)
        for key in refused:
            if getattr(keys, key):
                raise InputError(f"the figure {keys.of or next(iter(self.figures))} does not take figure.{key}")
        check_look(keys)
        table = self._drawable
        swept = [*swept_keys(table), *(key for key in table if key in NAMES)] if "at" in table else []
        for name in "series", "panels":
            for key in getattr(keys, name) or ():
                if key not in swept:
                    raise unknown(f"key in figure.{name}", key, list(dict.fromkeys(swept)))
        with prefix_errors("figure.x"):
            if keys.x and keys.x.text not in swept:
                _try(keys.x, table, [])
        with prefix_errors("figure.overlay"):
            for formula in keys.overlay:
                _try(formula, table, ["x"])


def _try(formula: Formula, table: pd.DataFrame, besides: list[str]) -> None:
    """At the first few cells, with whole numbers in the place of what is not known yet."""
    rows = table.head(20).loc[np.tile(table.index[:20], 2)]
    stand_in = np.repeat([4.0, 5.0], len(rows) // 2)
    scope = {name: column_of(name, rows) for name in names_read(formula, rows, besides) if name in numbers_in(rows)}
    scope = {name: np.where(np.isnan(values), stand_in, values) for name, values in scope.items()}
    evaluated(formula, scope | dict.fromkeys(besides, stand_in), len(rows))
