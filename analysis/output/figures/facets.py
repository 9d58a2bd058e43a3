"""How the rows of a table are shared out among an axis, colours and panels.

The column `at` has each row's keys as they were typed, so N = 2*n is one series, though its N changes with n.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from ....simulate import limits
from ....simulate.designs.registry import OWN_NUMBERS
from ....simulate.errors import InputError, unknown
from ...config.keys import DENSITIES
from ...config.layout import FigureKeys
from ...config.point import Repeated, in_each_series
from ..tables.columns import variables_of
from . import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

At = tuple[tuple[str, str], ...]
LOG_SPAN = 8  # the largest place over the least
UNSAID = ("noise", "0"), ("budget", "k"), ("element", "1"), ("margin", "0")  # in a title, as the seed is


@dataclass(frozen=True)
class Facets:
    panels: dict[At, dict[At, pd.DataFrame]]  # the series of each
    shared: dict[str, str]
    note: str  # on the panels that are left out

    @property
    def series(self) -> list[At]:
        return list(dict.fromkeys(series for panel in self.panels.values() for series in panel))

    def grid(self, figure: "Figure", **share: Any) -> list["Axes"]:
        """Where two keys vary, the second runs along a row."""
        across = len({at[-1] for at in self.panels if len(at) > 1})
        columns = across if across > 1 and len(self.panels) % across == 0 else None
        return style.panels(figure, [style.describe(dict(at)) for at in self.panels], columns, **share)


def sweep(table: pd.DataFrame, keys: Sequence[str] = ("N", "p", "k", "n", *OWN_NUMBERS)) -> str:
    """Of these keys and the table's variables, the one that was given the most values, or else the first."""
    return max([*keys, *variables_of(table)], key=lambda key: max(1, count_values(table, key)))


def count_values(table: pd.DataFrame, key: str) -> int:
    return len({at[key] for at in table["at"] if key in at})


def varies(table: pd.DataFrame, key: str) -> bool:
    return count_values(table, key) > 1


def spans_decades(places: Sequence[Any]) -> bool:
    """Whether these places along an axis call for a logarithmic one: they lie far apart, and not at even steps."""
    distinct = sorted(set(places))
    if not distinct or not 0 < LOG_SPAN * distinct[0] <= distinct[-1]:
        return False
    return len(distinct) < 3 or bool(distinct[-1] - distinct[-2] >= 2 * (distinct[1] - distinct[0]))


def swept_keys(table: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(key for at in table["at"] for key in at))


def as_swept(key: str, table: pd.DataFrame) -> str:
    """The key in `at` that a user means by this one. Of p and k, only one was given."""
    swept, other = swept_keys(table), {"p": "k", "k": "p", "q": "field", "of": style.CAPTION}.get(key)
    if key not in swept and other in swept:
        return str(other)
    if key not in swept and key not in table:
        raise unknown("key", key, [name for name in swept if name != style.CAPTION])
    return key


def once_in_each_series(table: pd.DataFrame, along: Collection[str] = ()) -> pd.DataFrame:
    if not any(isinstance(text, Repeated) for at in table["at"] for text in at.values()):
        return table
    ats = [in_each_series(at | {key: str(at[key]) for key in along if key in at}) for at in table["at"]]
    return table.assign(at=ats).explode("at")


def facets(table: pd.DataFrame, along: str | None, colours: Sequence[str], keys: FigureKeys) -> Facets:
    """One key runs along the axis, some have the colours, and all others get panels. The user's choice comes first."""
    hidden = DENSITIES if along in DENSITIES else (along,) if along else ()
    table = once_in_each_series(table, hidden)
    paneled = [as_swept(key, table) for key in keys.panels or ()]
    if keys.series is not None:
        colours = [as_swept(key, table) for key in keys.series]
    elif keys.panels is not None:
        colours = [key for key in swept_keys(table) if key not in (*paneled, *hidden) and varies(table, key)]
    others = [key for key in dict.fromkeys([*paneled, *swept_keys(table)]) if key not in colours]
    others = [key for key in others if key not in hidden or key in paneled]

    places: dict[At, dict[At, list[int]]] = {}
    for place, at in enumerate(table["at"]):
        panel, series = (tuple((key, at[key]) for key in some if key in at) for some in (others, colours))
        places.setdefault(panel, {}).setdefault(series, []).append(place)
    if (count := len({series for panel in places.values() for series in panel})) > limits.SERIES:
        raise InputError(f"the figure would have {count:,} colours, past the limit of {limits.SERIES}")

    shared = [item for item in next(iter(places)) if all(item in at for at in places)]
    panels = {
        tuple(item for item in at if item not in shared): {series: table.iloc[rows] for series, rows in panel.items()}
        for at, panel in list(places.items())[: limits.PANELS]
    }
    note = f"Only the first {len(panels)} of {len(places):,} panels are drawn." if len(panels) < len(places) else ""
    return Facets(panels, {key: text for key, text in shared if key != "seed" and (key, text) not in UNSAID}, note)
