"""The look of every figure: the same colour for the same thing, panels, titles and legends."""

import io
import math
import re
import textwrap
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...simulate.designs.registry import DESIGNS, OWN_KEYS
from ...simulate.errors import InputError
from ...simulate.fields.registry import FIELDS, find_field
from ...simulate.optimize.registry import OPTIMIZERS
from ...simulate.rnnsvd import SOLVERS
from ..formulas.formula import Formula, parse
from .mathtext import GREEK, mathtext, symbol
from .result import Plot

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colour-blind safe palette, without its yellow, and three of Paul Tol's muted colours.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#882255", "#777777", "#999933")
MARKERS = "os^DP*X<h>"
SIZES = 4.6, 2.6, 4, 3, 4, 5, 4, 4, 4, 4  # the second fits inside the first, where two curves agree
# The keys whose values are names, and the built-in names in the order of their colours.
KNOWN: dict[str, Collection[str]] = {"field": FIELDS, "design": DESIGNS, "solver": SOLVERS, "optimizer": OPTIMIZERS}
AXIS_LABELS = {"N": "rows $N$", "n": "columns $n$", "p": "density $p$", "k": "ones in a row $k$"}
ENTRY_LABELS = {"binary": "0/1 entries", "signs": r"$\pm 1$ entries", "uniform": "uniform entries"}
CAPTION = " "  # stands for a key whose value is its whole label
RANK_COLOURS = "field", "design", "n", "k", "p", "N", *OWN_KEYS, "seed"  # the first that varies gets the colours
MOST_PANELS = 12


def plain(text: object) -> str:
    """A user's text, which must not be read as mathematics."""
    return str(text).replace("$", r"\$")


def formula(typed: Formula) -> str:
    typeset = mathtext(typed)
    return plain(typed.text) if typeset is None else f"${typeset}$"


def name_label(key: str) -> str:
    is_symbol = key in GREEK or (len(key) == 1 and key.isascii())
    return f"${symbol(key)}$" if is_symbol else plain(key.replace("_", " "))


def axis_label(key: str) -> str:
    return AXIS_LABELS.get(key) or name_label(key)


def describe(at: Mapping[str, str]) -> str:
    """Keys and their values as a title, such as "Bernoulli, n = 32, over R"."""
    design = DESIGNS.get(at.get("design", ""))
    if design and design.takes("p") and "p" not in at and at.get("k", "").isdigit():  # it is given p = k/n
        at = dict(("p", f"{text}/n") if key == "k" else (key, text) for key, text in at.items())
    return ", ".join(_words(key, text) for key, text in at.items())


def _words(key: str, text: str) -> str:
    if key == "design" and text in DESIGNS:
        return DESIGNS[text].label
    if key == "field":
        return f"over {find_field(text).label}"
    if key == "entries" and text in ENTRY_LABELS:
        return ENTRY_LABELS[text]
    if text in KNOWN.get(key, ()):
        return text.replace("_", " ")
    if key in KNOWN or key == "objective":  # a user's file
        return plain(Path(text).name)
    if key == CAPTION:
        return plain(text)
    try:
        return f"{name_label(key)} = {formula(parse(text))}".replace("$ = $", " = ")
    except InputError:
        return plain(f"{key} = {text}")


def styles(key: str, values: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each value of a key. Built-in names keep theirs in every figure."""
    known = list(KNOWN.get(key, ()))
    taken = {known.index(value) for value in values if value in known}
    free = (place for place in range(len(values) + len(known)) if place not in taken)
    places = {value: (known.index(value) if value in known else next(free)) % len(PALETTE) for value in values}
    return {
        value: {"color": PALETTE[place], "marker": MARKERS[place], "ms": SIZES[place]}
        for value, place in places.items()
    }


def panels(figure: "Figure", titles: Sequence[str], columns: int | None = None, **share: Any) -> list["Axes"]:
    """Size the figure for one panel a title: a column's width for one, and a page's for more."""
    columns = min(len(titles), columns or (2 if len(titles) == 4 else 3))
    rows = math.ceil(len(titles) / columns)
    figure.set_size_inches((4.2 if columns == 1 else 7.0), 0.9 + rows * (2.3 if columns < 3 else 1.8))
    grid = list(figure.subplots(rows, columns, squeeze=False, **share).flat)
    for axes, title in zip(grid, titles, strict=False):
        axes.set_title(wrapped(title, 84 // columns if columns > 1 else 56))
    for place in range(len(titles), len(grid)):
        grid[place].remove()
        grid[place - columns].tick_params(labelbottom=True)
    return grid[: len(titles)]


def wrapped(title: str, width: int) -> str:
    """Break a title at its commas, where that cuts no formula."""
    lines = [""]
    for word in re.findall(r"(?:\\\$|\$[^$]*\$|[^,$])+,?", title):
        if lines[-1] and len(re.sub(r"\\\w+|[${}]", "", lines[-1] + word)) > width:
            lines.append("")
        lines[-1] += word
    return "\n".join(line.strip() for line in lines)


def label(figure: "Figure", grid: Sequence["Axes"], xlabel: str, ylabel: str, title: str = "") -> None:
    """Label the outer axes, and put one legend for all panels below them."""
    columns = grid[0].get_gridspec().ncols  # type: ignore[union-attr]
    for axes in grid[-columns:]:
        axes.set_xlabel(xlabel)
    if len(grid) > columns:
        figure.supylabel(ylabel)
    else:
        grid[0].set_ylabel(ylabel if "$" in ylabel else textwrap.fill(ylabel, 36))
    if title:
        figure.suptitle(wrapped(title, 56 if columns == 1 else 100))
    entries = {text: handle for axes in grid for handle, text in zip(*axes.get_legend_handles_labels(), strict=True)}
    if entries:
        longest = max(len(re.sub(r"\\\w+|[${}]", "", text)) for text in entries)
        across = max(1, min(len(entries), int(figure.get_figwidth() * 17.5 / (longest + 8))))
        lines = math.ceil(len(entries) / across)
        figure.set_figheight(figure.get_figheight() + 0.18 * (lines - 1))
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=math.ceil(len(entries) / lines))


def render(plot: Plot) -> dict[str, bytes]:
    """The figure as PDF and PNG, with no date in it, and whatever the user's own matplotlib settings are."""
    import matplotlib.style
    from matplotlib.figure import Figure

    files = {}
    style = Path(__file__).with_name("paper.mplstyle")
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure()
        plot.draw(figure)
        for extension, metadata in ("png", {"Software": None}), ("pdf", {"CreationDate": None}):
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, metadata=metadata)
            figure.set_layout_engine("none")  # the layout is the expensive part, and is done
            files[extension] = buffer.getvalue()
    return files
