"""The figure that most studies need: a measurement against one key, a colour for a second, and panels for the rest."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ....simulate.designs.registry import OWN_KEYS
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import Formula
from ...config.keys import DENSITIES
from ...config.layout import FigureKeys
from ..result import AS_IT_IS, Plot
from ..tables.columns import column_of, in_each_row, numbers_in, variables_of
from . import style
from .chart import Curves
from .drawing import draw_curves
from .facets import as_swept, count_values, facets, spans_decades, swept_keys, varies
from .overlays import Overlay


def curves(name: str, caption: str, table: pd.DataFrame, chart: Curves, keys: FigureKeys = AS_IT_IS) -> Plot:
    redraw = partial(curves, name, caption, table, chart)
    chart = _as_asked(table, chart, keys)
    table, chart = _placed(table, chart)
    split = facets(table, chart.x, _colour(table, chart), keys)
    notes = [split.note]
    if chart.ticks and (keys.overlay or "x" in (keys.log or "")):
        notes.append("Its horizontal axis shows names, so it takes no overlay and no logarithmic scale.")
        keys = replace(keys, log=keys.log and keys.log.removeprefix("x"))
    elif chart.log_x and (lost := int((table["_x"] <= 0).sum())):
        notes.append(f"{lost} of {len(table)} points lie at x ≤ 0, which a logarithmic axis cannot show.")
    if chart.log_y and (lost := int((table[chart.y].astype(float) < 0).sum())):
        notes.append(f"{lost} of {len(table)} points lie at y < 0, which a logarithmic axis cannot show.")
    return Plot(name, caption, partial(draw_curves, chart, split, keys), keys, redraw, " ".join(filter(None, notes)))


def _as_asked(table: pd.DataFrame, chart: Curves, keys: FigureKeys) -> Curves:
    with prefix_errors("figure.x"):
        if keys.x:
            chart = _against(keys.x, table, chart, keys)
        elif chart.x in (taken := _taken(table, keys)):
            chart = _against_another(table, chart, taken)
    if not keys.bounds:
        chart = replace(chart, theory={}, overlays=())
    if keys.log is not None:
        limits = chart.limits if chart.log_y == ("y" in keys.log) else (None, None)
        chart = replace(chart, log_x="x" in keys.log, log_y="y" in keys.log, limits=limits)
    return replace(chart, overlays=[*chart.overlays, *(Overlay.typed(each, table) for each in keys.overlay)])


def _taken(table: pd.DataFrame, keys: FigureKeys) -> list[str]:
    return [as_swept(key, table) for key in (*(keys.series or ()), *(keys.panels or ()))]


def _against(x: Formula, table: pd.DataFrame, chart: Curves, keys: FigureKeys) -> Curves:
    """A curve runs along a key that the formula reads, and that has neither the colours nor the panels."""
    taken, colour = _taken(table, keys), [*chart.colour, chart.x]
    if x.names == [x.text] and x.text not in numbers_in(table):  # such as the design
        return replace(chart, x=as_swept(x.text, table), colour=colour, position=None, xlabel=None, log_x=False)
    places = in_each_row(x, table)
    if not np.isfinite(places).any():
        raise InputError(f"{x.text} has no value at any point")
    read = [as_swept(name, table) for name in x.names if name in numbers_in(table)]
    free = [key for key in read if key not in taken and varies(table, key)]
    along = chart.x if chart.x in free else max(free, key=partial(count_values, table), default=None)
    is_key = read and x.names == [x.text]
    return replace(
        chart,
        x=along or (read[0] if is_key and read[0] not in taken else chart.x),
        colour=colour,
        position=x,
        xlabel=(x.text == chart.x and not chart.position and chart.xlabel) or style.axis_label(x),
        log_x=bool(is_key) and spans_decades(places[np.isfinite(places)].tolist()),
    )


def _against_another(table: pd.DataFrame, chart: Curves, taken: list[str]) -> Curves:
    free = [key for key in swept_keys(table) if key not in taken]
    x = max(free, key=lambda key: (count_values(table, key), key in numbers_in(table)), default=chart.x)
    log_x = x in numbers_in(table) and spans_decades(column_of(x, table).tolist())
    return replace(chart, x=x, position=None, xlabel=None, log_x=log_x)


def _placed(table: pd.DataFrame, chart: Curves) -> tuple[pd.DataFrame, Curves]:
    """With the column `_x`. A row that does not depend on the key is the same all along the axis."""
    if chart.position:
        places = in_each_row(chart.position, table)
        return table.assign(_x=places)[np.isfinite(places)], chart
    if chart.x in numbers_in(table) and chart.x != "seed":
        places = column_of(chart.x, table)
        every = np.unique(places[np.isfinite(places)]).tolist()
        return table.assign(_x=[every if np.isnan(x) else x for x in places]).explode("_x"), chart
    texts = [at.get(chart.x, "") for at in table["at"]]
    distinct = list(dict.fromkeys(texts))
    ticks = [style.describe({chart.x: text}) if text else "" for text in distinct]
    return table.assign(_x=list(map(distinct.index, texts))), replace(chart, ticks=ticks, xlabel="", log_x=False)


def _colour(table: pd.DataFrame, chart: Curves) -> list[str]:
    along = DENSITIES if chart.x in DENSITIES else (chart.x,)
    keys = [*chart.colour, *OWN_KEYS, "entries", *variables_of(table)] if chart.colour else []
    counts = {key: len({at.get(key) for at in table["at"]}) for key in keys if key not in along}
    return [key for key, count in counts.items() if 1 < count <= len(style.PALETTE)][:1]
