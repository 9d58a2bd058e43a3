"""The figure of estimates on any grid: they run along the key that varies most, or else stand side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....conf.schema import KEYS
from ....simulate.formulas.formula import parse
from ...config.point import in_each_series
from ...estimation.fits.least_squares import FittedLaw
from ...estimation.fits.models import Model, Place
from ..tables.columns import Schema
from ..tables.digits import rounded
from ..tables.fits import FittedLaws
from ..tables.formulas import column_of
from ..tables.rows import Row
from ..tables.table import Table, frame_of
from . import style
from .chart import Curves
from .curves import curves
from .facets import most_varied, spans_decades
from .overlays import Overlay
from .plot import Plot

MOST_WITH_NUMBERS = 4  # fits, for the legend to give their parameters


def fitted_table(schema: Schema, rows: Mapping[Place, Row], fits: FittedLaws) -> Table:
    """Make a figure's table, with each row once in each of its series, beside the values that their laws read."""
    each = [(place, row.typed_as(typed)) for place, row in rows.items() for typed in in_each_series(row.typed)]
    table = Table.of(schema, (row for _, row in each))
    return table.assign(frame_of([_read_by_laws(place, row.typed, fits) for place, row in each]))


def estimates_plot(
    name: str, caption: str, table: Table, chart: Curves, fits: FittedLaws, is_scaling: bool = False
) -> Plot:
    """Choose the axis and the colours for a `fitted_table`. A scaling law has both axes logarithmic, or neither."""
    # Measurements may have unlike scales, so they get panels, and neither the colours nor the axis.
    names = [key for key in KEYS if not KEYS[key].is_number and key not in ("of", *table.variables)]
    numbers = [key for key in ("N", *KEYS) if KEYS[key].is_number and key != "seed" and key in table]
    x = _axis(table, [key for key in numbers if table[key].notna().any()] or ["n"], fits)
    xlabel = style.CHOICE_LABELS.get(x) if "optimizer" in table else None
    chart = replace(chart, x=x, xlabel=xlabel, colour=[*chart.colour, *names, *numbers, "seed"])
    if not table.varies(x):
        key = next(filter(table.varies, (*names, "seed")), "design")
        return curves(name, caption, table, replace(chart, x=key))
    places = column_of(x, table)
    places = places[np.isfinite(places)]
    log_x = spans_decades(places.tolist()) or bool(is_scaling and fits and 0 < 2 * places.min() <= places.max())
    log_y = chart.log_y or (is_scaling and log_x and bool((table[chart.y].dropna() > 0).all()))
    lines = {_legend_entry(model, fits): _line(model, fit, fits) for model, fit in fits}
    return curves(name, caption, table, replace(chart, fits=list(lines.values()), log_x=log_x, log_y=log_y))


def _axis(table: Table, numbers: Sequence[str], fits: FittedLaws) -> str:
    """Prefer a key that a law reads, since only along that can the law be drawn."""
    read = [name for model, _ in fits for name in model.law.names if table.varies(name)]
    return max(read, key=table.count_values) if read else most_varied(table, numbers)


def _line(model: Model, fit: FittedLaw, fits: FittedLaws) -> Overlay:
    label = f"fit: {style.formula(model.law)}" if model.parameters else style.formula(model.law)
    if len(fits) <= MOST_WITH_NUMBERS:
        texts = (rounded(*each).texts[0] for each in fit.parameters)
        known = [(name, text) for name, text in zip(model.parameters, texts, strict=True) if text]
        numbers = ", ".join(f"{style.name_label(name)} = {style.formula(parse(text))}" for name, text in known)
        label += numbers and (",\n" if len(known) > 2 else ", ") + numbers
    columns = {name: _column(name, model, fits) for name in (*model.scope(model.places), *model.parameters)}
    return Overlay(model.law, label, columns, model.parameters)


def _read_by_laws(place: Place, typed: dict[str, str], fits: FittedLaws) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for model, fit in fits:
        if place in model.places and model.series.items() <= typed.items():
            values = dict.fromkeys(model.parameters) | dict(zip(model.parameters, fit.values, strict=False))
            values |= {name: column[0] for name, column in model.scope([place]).items()}
            columns |= {_column(name, model, fits): value for name, value in values.items()}
    return columns


def _column(name: str, model: Model, fits: FittedLaws) -> str:
    return f"{name} in {_legend_entry(model, fits)}"


def _legend_entry(model: Model, fits: FittedLaws) -> str:
    """Give each of a few fits an entry of its own, for its numbers. Many fits share the entry of their law."""
    is_own = len(fits) <= MOST_WITH_NUMBERS and model.parameters
    return f"{model.law.text} of {model.places[0].of} at {model.series}" if is_own else model.law.text
