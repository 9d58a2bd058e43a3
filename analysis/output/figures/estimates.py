"""The figure of estimates on any grid: they run along the key that varies most, or else stand side by side."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ....conf.schema import KEYS
from ...estimation.fits.models import Place
from ..fits import FittedLaws, fitted_lines, with_parameters
from ..result import Plot, make_table
from ..tables.columns import column_of
from .chart import Curves
from .curves import curves
from .facets import count_values, spans_decades, sweep, varies
from .style import CHOICE_LABELS


def estimates_plot(
    name: str,
    caption: str,
    rows: dict[Place, dict[str, Any]],
    chart: Curves,
    fits: FittedLaws,
    is_scaling: bool = False,
) -> Plot:
    """It chooses the chart's axis and colours. A scaling law has both axes logarithmic, or neither."""
    table = make_table(each for place, row in rows.items() for each in with_parameters(row, place, fits))
    names = [key for key in KEYS if not KEYS[key].is_number and key not in table.attrs["variables"]]
    numbers = [key for key in ("N", *KEYS) if KEYS[key].is_number and key != "seed" and key in table]
    x = _axis(table, [key for key in numbers if table[key].notna().any()] or ["n"], fits)
    xlabel = CHOICE_LABELS.get(x) if "optimizer" in table else None
    chart = replace(chart, x=x, xlabel=xlabel, colour=[*chart.colour, *names, *numbers, "seed"])
    if not varies(table, x):
        key = next((key for key in (*names, "seed") if varies(table, key)), "design")
        return curves(name, caption, table, replace(chart, x=key))
    places = column_of(x, table)
    places = places[np.isfinite(places)]
    log_x = spans_decades(places.tolist()) or bool(is_scaling and fits and 0 < 2 * places.min() <= places.max())
    log_y = chart.log_y or (is_scaling and log_x and bool((table[chart.y].dropna() > 0).all()))
    return curves(name, caption, table, replace(chart, fits=fitted_lines(fits), log_x=log_x, log_y=log_y))


def _axis(table: pd.DataFrame, numbers: Sequence[str], fits: FittedLaws) -> str:
    """A key that a law reads comes first, since only along that can the law be drawn."""
    read = [name for model, _ in fits for name in model.law.names if varies(table, name)]
    return max(read, key=lambda key: count_values(table, key)) if read else sweep(table, numbers)
