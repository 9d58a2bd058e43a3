"""The figure that most studies need: a measurement against one key, a colour for a second, and panels for the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from ....simulate.designs.registry import OWN_KEYS
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import Formula, parse
from ...config.keys import DENSITIES
from ...config.layout import FigureKeys
from ..tables.formulas import column_of, in_each_row, numbers_in
from ..tables.table import Table
from . import style
from .chart import Curves
from .drawing import draw_curves
from .facets import facets, spans_decades
from .heat_map import HEIGHT, draw_heat_map
from .overlays import PLACE, Overlay
from .plot import AS_IT_IS, Plot


def curves(name: str, caption: str, table: Table, chart: Curves, keys: FigureKeys = AS_IT_IS) -> Plot:
    redraw = partial(curves, name, caption, table, chart)
    if keys.y or chart.upward:
        return replace(_heat_map(name, caption, table, chart, keys), redraw=redraw)
    chart = _as_asked(table, chart, keys, _taken(table, keys))
    table, chart = _placed(table, chart)
    split = facets(table, chart.x, _colour(table, chart), keys)
    notes = [split.note]
    if chart.ticks and (keys.overlay or "x" in (keys.log or "")):
        notes.append("Its horizontal axis shows names, so it takes no overlay and no logarithmic scale.")
        keys = replace(keys, log=keys.log and keys.log.removeprefix("x"))
    elif chart.log_x and (lost := int((table[PLACE] <= 0).sum())):
        notes.append(f"{lost} of {len(table)} points lie at x ≤ 0, which a logarithmic axis cannot show.")
    if chart.log_y and (lost := int((table[chart.y].astype(float) < 0).sum())):
        notes.append(f"{lost} of {len(table)} points lie at y < 0, which a logarithmic axis cannot show.")
    return Plot(name, caption, partial(draw_curves, chart, split, keys), keys, redraw, " ".join(filter(None, notes)))


def _heat_map(name: str, caption: str, table: Table, chart: Curves, keys: FigureKeys) -> Plot:
    taken, upward = _taken(table, keys), chart.upward or chart
    if keys.y:
        upward = _vertical_axis(keys.y, keys.x, table, chart, taken)
        caption = "Colours are the estimates. A cell with none is blank, and the table has the intervals."
    across_keys = replace(keys, log=None)  # the chart's own log_y is about the estimate
    chart = _as_asked(table, replace(chart, overlays=()), across_keys, [*taken, upward.x])
    table, upward, off_upward = _on_axis(table, upward, "y", keys)
    table, chart, off_across = _on_axis(table.assign({HEIGHT: table[PLACE]}), chart, "x", keys)
    split = facets(table.take(np.argsort(table[PLACE].to_numpy())), chart.x, [], replace(keys, series=()), upward.x)

    notes, panels = [split.note], [series[()] for series in split.panels.values()]
    if lost := off_upward + off_across:
        notes.append(f"{lost} points have no place on an axis, and are not drawn.")
    if hidden := sum(panel.frame.duplicated([PLACE, HEIGHT]).sum() for panel in panels):
        notes.append(f"{hidden} of {len(table)} points lie in the cell of another, and are not drawn.")
    if (chart.ticks and keys.overlay) or len(keys.log or "") > chart.log_x + upward.log_x:
        notes.append("An axis of names takes no overlay, and only one of positive numbers a logarithmic scale.")
    overlays = [each for each in chart.overlays if all(_has_one_height(each, panel) for panel in panels)]
    if len(overlays) < len(chart.overlays):
        notes.append("An overlay gives the place on the vertical axis, so one that changes along it is not drawn.")
    chart = replace(chart, overlays=() if chart.ticks else overlays)
    draw = partial(draw_heat_map, chart, upward, split, keys)
    return Plot(name, caption, draw, across_keys, note=" ".join(filter(None, notes)))


def _vertical_axis(y: Formula, x: Formula | None, table: Table, chart: Curves, taken: list[str]) -> Curves:
    """Describe the vertical axis of a heat map. It runs along another key than the one that figure.x names."""
    across = [table.key_meant_by(x.text)] if x and x.text in (*table, *table.typed_keys) else []
    with prefix_errors("figure.y"):
        upward = _against(y, table, replace(chart, x=""), [*taken, *across])
    if upward.position and upward.x in numbers_in(table) and not table.varies(upward.x):  # N=c*n runs along c
        behind = parse(table.typed[0].get(upward.x, "0")).names
        return replace(upward, x=next((key for key in behind if table.varies(key) and key not in across), upward.x))
    return upward


def _on_axis(table: Table, axis: Curves, letter: str, keys: FigureKeys) -> tuple[Table, Curves, int]:
    """Place the rows on one axis of a heat map, choose its scale, and count the rows that have no place there."""
    if axis.position and axis.position.text == axis.x != "seed" and axis.x in table.typed_keys:
        axis = replace(axis, position=None)  # so that a row without this key holds all along the axis
    placed, axis = _placed(table, axis)
    is_asked = axis.log_x if keys.log is None else letter in keys.log
    is_logarithmic = is_asked and not axis.ticks and bool((placed[PLACE] > 0).all())
    return placed, replace(axis, log_x=is_logarithmic), max(0, len(table) - len(placed))


def _has_one_height(overlay: Overlay, panel: Table) -> bool:
    """Tell whether all that the overlay reads is the same at one place of the horizontal axis."""
    read = np.nan_to_num([column_of(column, panel) for column in (PLACE, *overlay.columns.values())])
    return len(np.unique(read.T, axis=0)) == len(np.unique(read[0]))


def _as_asked(table: Table, chart: Curves, keys: FigureKeys, taken: list[str]) -> Curves:
    with prefix_errors("figure.x"):
        if keys.x:
            chart = _against(keys.x, table, chart, taken)
        elif {chart.x, *(DENSITIES if chart.x in DENSITIES else ())} & set(taken):
            chart = _against_another(table, chart, taken)
    if not keys.bounds:
        chart = replace(chart, theory={}, overlays=())
    if keys.log is not None:
        limits = chart.limits if chart.log_y == ("y" in keys.log) else (None, None)
        chart = replace(chart, log_x="x" in keys.log, log_y="y" in keys.log, limits=limits)
    return replace(chart, overlays=[*chart.overlays, *(Overlay.typed(each, table) for each in keys.overlay)])


def _taken(table: Table, keys: FigureKeys) -> list[str]:
    """Return the keys that the user has given the colours or the panels."""
    return [table.key_meant_by(key) for key in (*(keys.series or ()), *(keys.panels or ()))]


def _against(x: Formula, table: Table, chart: Curves, taken: list[str]) -> Curves:
    """Put a formula on the axis. A curve then runs along a key that it reads, and that is not taken."""
    colour = [*chart.colour, chart.x]
    if x.names == [x.text] and x.text not in numbers_in(table):  # such as the design
        return replace(chart, x=table.key_meant_by(x.text), colour=colour, position=None, xlabel=None, log_x=False)
    places = in_each_row(x, table)
    if not np.isfinite(places).any():
        raise InputError(f"{x.text} has no value at any point")
    read = [table.key_meant_by(name) for name in x.names if name in numbers_in(table)]
    free = [key for key in read if key not in taken and table.varies(key)]
    along = chart.x if chart.x in free else max(free, key=table.count_values, default=None)
    is_key = read and x.names == [x.text]
    return replace(
        chart,
        x=along or (read[0] if is_key and read[0] not in taken else chart.x),
        colour=colour,
        position=x,
        xlabel=(x.text == chart.x and not chart.position and chart.xlabel) or style.axis_label(x),
        log_x=bool(is_key) and spans_decades(places[np.isfinite(places)].tolist()),
    )


def _against_another(table: Table, chart: Curves, taken: list[str]) -> Curves:
    free = [key for key in table.typed_keys if key not in taken]
    x = max(free, key=lambda key: (table.count_values(key), key in numbers_in(table)), default=chart.x)
    log_x = x in numbers_in(table) and spans_decades(column_of(x, table).tolist())
    return replace(chart, x=x, position=None, xlabel=None, log_x=log_x)


def _placed(table: Table, chart: Curves) -> tuple[Table, Curves]:
    """Give each row its place on the axis: the value of a formula or of a key, or the number of a name."""
    if chart.position:
        places = in_each_row(chart.position, table)
        return table.assign({PLACE: places.astype(float)}).take(np.isfinite(places)), chart
    if chart.x in numbers_in(table) and chart.x != "seed":
        places = column_of(chart.x, table)
        every = np.unique(places[np.isfinite(places)]).tolist() or [np.nan]
        of_rows = [every if np.isnan(x) else [x] for x in places]  # a row without the key holds all along the axis
        repeated = table.take(np.repeat(np.arange(len(table)), [len(each) for each in of_rows]))
        return repeated.assign({PLACE: np.concatenate(of_rows)}), chart
    texts = [typed.get(chart.x, "") for typed in table.typed]
    distinct = list(dict.fromkeys(texts))
    ticks = [style.describe({chart.x: text}) if text else "" for text in distinct]
    places = np.array([distinct.index(text) for text in texts], float)
    return table.assign({PLACE: places}), replace(chart, ticks=ticks, xlabel="", log_x=False)


def _colour(table: Table, chart: Curves) -> list[str]:
    """Choose the first key that varies and that the palette has enough colours for, if there is one."""
    along = DENSITIES if chart.x in DENSITIES else (chart.x,)
    keys = [*chart.colour, *OWN_KEYS, "entries", *table.variables] if chart.colour else []
    counts = {key: len({typed.get(key) for typed in table.typed}) for key in keys if key not in along}
    colours = [key for key, count in counts.items() if 1 < count <= len(style.PALETTE)][:1]
    return [key for key in with_keys_of_entries(table, colours) if key not in along]


def with_keys_of_entries(table: Table, colours: list[str]) -> list[str]:
    """Where the entries have the colours, add p and df if each kind has its own. Else panels would part them."""
    if colours != ["entries"]:
        return colours

    def count(*keys: str) -> int:
        return len({tuple(map(typed.get, keys)) for typed in table.typed})

    return [*colours, *(key for key in ("p", "df") if count(key) > 1 and count("entries", key) == count("entries"))]
