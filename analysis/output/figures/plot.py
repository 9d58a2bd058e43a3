"""A figure that is described, but not yet drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...config.layout import FigureKeys

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AS_IT_IS = FigureKeys()


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    draw: Callable[["Figure"], None]  # a `partial` of a module's function, so that its pickle tells if it has changed
    keys: FigureKeys = AS_IT_IS
    redraw: Callable[[FigureKeys], "Plot"] | None = None  # where the keys can rearrange its data
    note: str = ""  # on what it leaves out

    def shaped(self, keys: FigureKeys) -> "Plot":
        return self.redraw(keys) if self.redraw else replace(self, keys=keys)
