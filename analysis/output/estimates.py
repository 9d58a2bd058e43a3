"""The figure of estimates on any grid: they run along the key that varies most, or else stand side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...conf.schema import KEYS
from ..estimation.fits import Place
from ..formulas.printing import as_float
from . import style
from .curves import Curves, curves, spans_decades, sweep, varies
from .fits import Fits, fitted_lines
from .result import Plot, make_table


def estimates_plot(
    name: str, caption: str, rows: dict[Place, dict[str, Any]], chart: Curves, fits: Fits, is_scaling: bool = False
) -> Plot:
    """It chooses the chart's axis and colours. A scaling law has both axes logarithmic, or neither."""
    columns, lines = fitted_lines(fits, list(rows))
    table = make_table(row | more for row, more in zip(rows.values(), columns, strict=True))
    names = [key for key in KEYS if not KEYS[key].is_number and key not in table.attrs["variables"]]
    numbers = [key for key in ("N", *KEYS) if KEYS[key].is_number and key != "seed" and key in table]
    x = _axis(table, [key for key in numbers if table[key].notna().any()] or ["n"], fits)
    chart = replace(chart, x=x, colour=[*names, *numbers, "seed"])
    if not varies(table, x):
        key = next((key for key in (*names, "seed") if varies(table, key)), "n")
        return curves(name, caption, *_by_name(table, chart, key))
    table, chart = _along(table, replace(chart, overlays=lines), [as_float(place.values.get(x)) for place in rows])
    if is_scaling and chart.log_x and (table[chart.y].dropna() > 0).all():
        chart = replace(chart, log_y=True)
    return curves(name, caption, table, chart)


def _axis(table: pd.DataFrame, numbers: Sequence[str], fits: Fits) -> str:
    """A key that a law reads comes first, since only along that can the law be drawn."""
    read = [name for model, _ in fits for name in model.law.names if varies(table, name)]
    return max(read, key=lambda key: len({at.get(key) for at in table["at"]})) if read else sweep(table, numbers)


def _along(table: pd.DataFrame, chart: Curves, places: list[float | None]) -> tuple[pd.DataFrame, Curves]:
    """A measurement that does not depend on the key is the same all along the axis."""
    every = sorted({place for place in places if place is not None})
    table = table.assign(_place=[every if place is None else place for place in places]).explode("_place")
    return table, replace(chart, position="_place", log_x=spans_decades(every))


def _by_name(table: pd.DataFrame, chart: Curves, key: str) -> tuple[pd.DataFrame, Curves]:
    texts = [at.get(key, "") for at in table["at"]]
    distinct = list(dict.fromkeys(texts))
    ticks = [style.describe({key: text}) if text else "" for text in distinct]
    return table.assign(_place=list(map(distinct.index, texts))), replace(
        chart, x=key, position="_place", ticks=ticks, xlabel=""
    )
