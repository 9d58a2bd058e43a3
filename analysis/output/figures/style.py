"""The look of every figure: the same colour for the same thing, panels and titles."""

import itertools
import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....simulate.designs.registry import DESIGNS, OWN_KEYS
from ....simulate.errors import InputError
from ....simulate.fields.registry import FIELDS, find_field
from ....simulate.formulas.formula import Formula, parse
from ....simulate.optimize.draws import LAWS
from ....simulate.optimize.registry import OPTIMIZERS
from ....simulate.rnnsvd import SOLVERS
from ..mathtext import is_symbol, mathtext, symbol
from ..names import spoken

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe palette, without its yellow, and four of Paul Tol's muted colours.
PALETTE = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#332288",
    "#882255",
    "#777777",
    "#999933",
    "#AA4499",
)
MARKERS = "os^DP*X<h>p"
SIZES = 4.6, 2.6, 4, 3, 4, 5, 4, 4, 4, 4, 4  # the second fits inside the first, where two curves agree
# The keys whose values are names, and the built-in names in the order of their colours.
KNOWN: dict[str, Collection[str]] = {"field": FIELDS, "design": DESIGNS, "solver": SOLVERS, "optimizer": OPTIMIZERS}
AXIS_LABELS = {"N": "rows $N$", "n": "columns $n$", "p": "density $p$", "k": "ones in a row $k$"}
CHOICE_LABELS = {
    "N": "samples $N$",
    "n": "elements $n$",
    "k": "set size $k$",
    "noise": "standard deviation of noise",
}
REAL_LABELS = {"gaussian": "Gaussian entries", "student": "Student entries"}
ENTRY_LABELS = {"binary": "0/1 entries", "signs": r"$\pm 1$ entries", "uniform": "uniform entries", **REAL_LABELS}
RANK_COLOURS = "field", "design", "n", "k", "p", "N", *OWN_KEYS, "seed"  # the first that varies gets the colours
PAGE_WIDTH, COLUMN_WIDTH, LEAST_PANEL_WIDTH = 7.0, 4.2, 1.4  # inches

Facet = tuple[tuple[str, str], ...]  # the typed keys that name a panel or a series
Styles = dict[Facet, dict[str, Any]]


class Typeset(str):
    """The text of a key that is a finished label already, as a measurement's is."""


def grey(lightness: float) -> str:
    """Return the colour that is this far from the ink to the paper. On a dark ground the ink is white."""
    from matplotlib import colors, rcParams

    *ground, opacity = colors.to_rgba(rcParams["axes.facecolor"])
    return str(1 - lightness if opacity and sum(ground) < 1.5 else lightness)


def plain(text: object) -> str:
    """Escape a user's text, so that it is not read as mathematics."""
    return str(text).replace("$", r"\$")


def formula(typed: Formula) -> str:
    typeset = mathtext(typed)
    return plain(typed.text) if typeset is None else f"${typeset}$"


def name_label(key: str) -> str:
    return f"${symbol(key)}$" if is_symbol(key) else plain(key.replace("_", " "))


def axis_label(key: str | Formula) -> str:
    if isinstance(key, Formula):
        return axis_label(key.text) if key.names == [key.text] else formula(key)
    return AXIS_LABELS.get(key) or name_label(key)


def describe(typed: Mapping[str, str]) -> str:
    """Write keys and their values as a title, such as "Bernoulli, n = 32, over R"."""
    design = DESIGNS.get(typed.get("design", ""))
    if design and design.takes("p") and "p" not in typed and typed.get("k", "").isdigit():  # it is given p = k/n
        typed = dict(("p", f"{text}/n") if key == "k" else (key, text) for key, text in typed.items())
    if design and design.has_independent_entries and typed.get("p") == "1" and typed.get("entries") in REAL_LABELS:
        typed = {key: text for key, text in typed.items() if key not in ("design", "p")}  # no entry is left out
    return ", ".join(text if isinstance(text, Typeset) else _words(key, text) for key, text in typed.items())


def _words(key: str, text: str) -> str:
    if key == "field":
        return f"over {find_field(text).label}"
    if key == "entries" and text in ENTRY_LABELS:
        return ENTRY_LABELS[text]
    if name := spoken(key, text):
        return f"{name} solver" if key == "solver" else f"{name} weights" if text in LAWS else name
    if key in KNOWN or key == "objective":  # a user's file
        return plain(Path(text).name)
    try:
        return f"{name_label(key)} = {formula(parse(text))}".replace("$ = $", " = ")
    except InputError:
        return plain(f"{key} = {text}")


def styles(series: Sequence[Facet]) -> Styles:
    """Choose a colour and a marker for each series. Built-in names keep theirs in every figure."""
    known = {((key, name),): place for key, names in KNOWN.items() for place, name in enumerate(names)}
    taken = {known[facet] for facet in series if facet in known}
    free = (place for place in itertools.count() if place not in taken)
    found = {}
    for facet in series:
        lap, place = divmod(known[facet] if facet in known else next(free), len(PALETTE))
        shape = (place + lap) % len(MARKERS)  # so that a colour that comes again has another marker
        found[facet] = {"color": PALETTE[place], "marker": MARKERS[shape], "ms": SIZES[shape]}
    return found


def panels(figure: "Figure", titles: Sequence[str], columns: int | None = None, **share: Any) -> list["Axes"]:
    """Make a panel for each title, in as many columns as the figure is wide enough for, and set its size."""
    usual_columns = 2 if len(titles) == 4 else 3 if len(titles) <= 12 else 4
    room, columns = figure.get_figwidth(), min(len(titles), columns or usual_columns)
    if columns > (most := max(1, int(room / LEAST_PANEL_WIDTH))):
        columns = max(count for count in range(1, most + 1) if columns % count == 0 or count == min(most, 2))
    rows, width = math.ceil(len(titles) / columns), min(room, COLUMN_WIDTH) if len(titles) == 1 else room
    figure.set_size_inches(width, 0.6 + rows * min(2.3, 0.35 + 0.58 * width / columns))
    grid = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(title)
    for place in range(len(titles), len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return grid[: len(titles)]


def label(figure: "Figure", grid: Sequence["Axes"], xlabel: str, ylabel: str, title: str = "") -> None:
    """Label the outer axes."""
    columns = grid[0].get_gridspec().ncols  # type: ignore[union-attr]
    for axes in grid[-columns:]:
        axes.set_xlabel(xlabel)
    if len(grid) > columns:
        figure.supylabel(ylabel)
    else:
        grid[0].set_ylabel(ylabel)
    if title:
        figure.suptitle(title)
