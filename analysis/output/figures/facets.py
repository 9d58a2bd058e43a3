"""How the rows of a table are shared out among an axis, colours and panels, by their keys as they were typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ....simulate import limits
from ....simulate.designs.registry import OWN_NUMBERS
from ...config.keys import DENSITIES
from ...config.layout import FigureKeys
from ..tables.table import Table
from . import style
from .style import Facet

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Series = dict[Facet, Table]  # the rows of each colour in one panel
LOG_SPAN = 8  # an axis may be logarithmic once its largest place is this many times the least
# A title leaves out these usual values.
UNSAID = {"noise": "0", "budget": "k", "element": "1", "margin": "0", "test_size": "1000", "test_share": "0.95"}


@dataclass(frozen=True)
class Facets:
    panels: dict[Facet, Series]
    shared: dict[str, str]  # the keys that all panels have in common, for the title
    note: str  # on the panels and colours that are left out

    @property
    def series(self) -> list[Facet]:
        return list(dict.fromkeys(series for panel in self.panels.values() for series in panel))

    def grid(self, figure: "Figure", **share: Any) -> list["Axes"]:
        """Make the panels. Where several keys vary among them, the last runs along a row."""
        across = len({facet[-1] for facet in self.panels if len(facet) > 1})
        columns = across if across > 1 and len(self.panels) % across == 0 else None
        return style.panels(figure, [style.describe(dict(facet)) for facet in self.panels], columns, **share)


def most_varied(table: Table, keys: Sequence[str] = ("N", "p", "k", "n", *OWN_NUMBERS)) -> str:
    """Return the first of these keys, or of the table's variables, that was given the most values."""
    return max([*keys, *table.variables], key=lambda key: max(1, table.count_values(key)))


def spans_decades(places: Sequence[Any]) -> bool:
    """Say whether these places call for a logarithmic axis: they lie far apart, and not at even steps."""
    distinct = sorted(set(places))
    if not distinct or not 0 < LOG_SPAN * distinct[0] <= distinct[-1]:
        return False
    return len(distinct) < 3 or bool(distinct[-1] - distinct[-2] >= 2 * (distinct[1] - distinct[0]))


def facets(table: Table, along: str | None, colours: Sequence[str], keys: FigureKeys, upward: str = "") -> Facets:
    """Split a table: one key runs along the axis, some have the colours, and all others get panels.

    The user's figure.series and figure.panels come before `colours`. In a heat map a second key runs `upward`.
    """
    on_axis = [key for axis in filter(None, (along, upward)) for key in (DENSITIES if axis in DENSITIES else [axis])]
    table = table.once_in_each_series(apart_from=on_axis)
    paneled = [table.key_meant_by(key) for key in keys.panels or ()]
    if keys.series is not None:
        colours = [table.key_meant_by(key) for key in keys.series]
        colours += [key for key in _own_keys(table, colours) if key not in (*paneled, *on_axis)]
    elif keys.panels is not None:
        colours = [key for key in table.typed_keys if key not in (*paneled, *on_axis) and table.varies(key)]
    others = [key for key in dict.fromkeys([*paneled, *table.typed_keys]) if key not in colours]
    others = [key for key in others if key not in on_axis or key in paneled]

    places: dict[Facet, dict[Facet, list[int]]] = {}  # the numbers of the rows, by panel and series
    for place, typed in enumerate(table.typed):
        panel, series = (tuple((key, typed[key]) for key in some if key in typed) for some in (others, colours))
        places.setdefault(panel, {}).setdefault(series, []).append(place)
    every = list(dict.fromkeys(series for panel in places.values() for series in panel))
    if len(every) > limits.SERIES:  # only the trials could tell, or it would have been refused before them
        drawn = set(every[: limits.SERIES])
        places = {
            facet: {each: rows for each, rows in panel.items() if each in drawn} for facet, panel in places.items()
        }
        places = {facet: panel for facet, panel in places.items() if panel}

    shared = [item for item in next(iter(places)) if all(item in facet for facet in places)]
    panels = {
        tuple(item for item in facet if item not in shared): {each: table.take(rows) for each, rows in panel.items()}
        for facet, panel in list(places.items())[: limits.PANELS]
    }
    counts = {"panels": (len(places), limits.PANELS), "colours": (len(every), limits.SERIES)}
    note = " ".join(
        f"Only the first {most} of {count:,} {what} are drawn."
        for what, (count, most) in counts.items()
        if count > most
    )
    return Facets(panels, {key: text for key, text in shared if key != "seed" and UNSAID.get(key) != text}, note)


def _own_keys(table: Table, colours: Sequence[str]) -> list[str]:
    """Return the keys of one value that only some colours have, as Student entries have df. They need no panels."""

    def holders(key: str, *, has_it: bool) -> set[tuple[str | None, ...]]:
        return {tuple(map(typed.get, colours)) for typed in table.typed if (key in typed) == has_it}

    single = [key for key in table.typed_keys if key not in colours and not table.varies(key)]
    lacking = {key: holders(key, has_it=False) for key in single}
    return [key for key in single if lacking[key] and lacking[key].isdisjoint(holders(key, has_it=True))]
