"""Fits a drawn figure to its size on the page: the user's keys, the breaks in its texts, the legend and the ticks."""

import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from ....simulate.errors import InputError, unknown
from ....simulate.process_state import exclusive, ignoring_warnings
from ...config.layout import FigureKeys
from .chart import Curves
from .lettering import cause_of, for_latex, in_mathtext, warn_of_missing_letters
from .plot import Plot
from .style import PAGE_WIDTH, formula, grey

LEAST_FONT = 7  # points
LINE, MARGIN = 0.16, 0.6  # inches: the height of a line of text, and what a vertical axis takes of the width
WORDS = re.compile(r"(?:\\\$|\$[^$]*\$|\S)+")  # a formula is not broken
FOR_FIELDS = r" \ifdefined\mathbb\else\usepackage{amsfonts}\fi"  # where LaTeX sets the names of fields


class StyledFigure(Figure):
    """A figure that is saved and shown in its own style, whatever matplotlib's settings are by then."""

    styles: Sequence[str] = ()

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _styled(self.styles):
            super().savefig(*arguments, **options)

    def as_bytes(self, extension: str) -> bytes:
        """Return the file, with no date or version in it, so that equal figures have equal bytes."""
        file = io.BytesIO()
        self.savefig(file, format=extension, metadata={"Software" if extension == "png" else "CreationDate": None})
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.as_bytes("png")


def files_of(plot: Plot) -> dict[str, bytes]:
    figure = figure_of(plot)
    with _styled(()):
        figure.set_layout_engine(None)  # the layout is the expensive part, and is done
    return {extension: figure.as_bytes(extension) for extension in ("png", "pdf")}


def figure_of(plot: Plot) -> StyledFigure:
    keys = plot.keys
    with _styled(keys.style):
        figure = StyledFigure((keys.width or PAGE_WIDTH, 3), layout="constrained")
        figure.styles = keys.style
        FigureCanvasAgg(figure)
        plot.draw(figure)
        figure.set_size_inches(keys.width or figure.get_figwidth(), keys.height or figure.get_figheight())
        panels = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
        for text in figure.findobj(Text):
            text.set_text(for_latex(text.get_text()))
        _apply(keys, figure, panels)
        added_height = _break_texts(figure, panels) + _add_legend(figure, _legend_entries(panels, plot))
        figure.set_figheight(keys.height or figure.get_figheight() + added_height)
        _lay_out(figure, plot.name)
        slanted = [axes for axes in panels if _part_ticks(axes)]
        if slanted:
            _lay_out(figure, plot.name)
        warn_of_missing_letters(figure, plot.name)
    return figure


def check_look(keys: FigureKeys) -> None:
    """Try the user's styles and texts on an empty figure."""
    for name in keys.style:
        if name not in (*matplotlib.style.available, "default") and not Path(name).expanduser().is_file():
            raise unknown("style or file in figure.style", name, matplotlib.style.available)
    for key in "style", "title", "xlabel", "ylabel", "labels":
        if value := getattr(keys, key):
            try:
                with _styled(keys.style):
                    figure = Figure()
                    for text in {"style": ["$n$"], "labels": value}.get(key, [value]):
                        figure.text(0, 0, in_mathtext(text))
                    figure.draw_without_rendering()
            except (OSError, RuntimeError, ValueError) as error:
                raise InputError(f"figure.{key} cannot be drawn: {cause_of(error)}") from None


@contextmanager
def _styled(styles: Sequence[str]) -> Iterator[None]:
    """Enter our style, with the user's over it. Threads take turns, since the settings belong to the process."""
    exact = {"savefig.bbox": None, "figure.autolayout": False, "figure.constrained_layout.use": False}
    with exclusive("matplotlib"), ignoring_warnings(UserWarning, message="Glyph .* missing"):
        # A style that comes with matplotlib is chosen for its look, so it does not decide how files are written.
        of_files = {"pdf.fonttype": 42, "ps.fonttype": 42, **matplotlib.rcParams.find_all(r"^pgf\.")}
        layers: list[Any] = ["default", Path(__file__).with_name("paper.mplstyle"), of_files]
        for name in styles:
            layers += [path] if (path := Path(name).expanduser()).is_file() else [name, of_files]
        with matplotlib.style.context([*layers, exact]):
            for key in "pgf.preamble", "text.latex.preamble":
                matplotlib.rcParams[key] = matplotlib.rcParams[key].removesuffix(FOR_FIELDS) + FOR_FIELDS
            yield


def _apply(keys: FigureKeys, figure: Figure, panels: list[Axes]) -> None:
    for axes in panels:
        for axis in "xy" if keys.log is not None else ():
            _set_scale(axes, axis, "log" if axis in (keys.log or "") else "linear")
        for name, ends in ("xlim", keys.xlim), ("ylim", keys.ylim):
            if ends:
                axes.set(**{name: ends})
    if keys.xlabel is not None:
        for axes in panels[-_shape(panels)[1] :]:
            axes.set_xlabel(in_mathtext(keys.xlabel), parse_math=True)
    if keys.ylabel is not None:
        (figure.supylabel if figure.get_supylabel() else panels[0].set_ylabel)(in_mathtext(keys.ylabel))
    if keys.title is not None:
        figure.suptitle(in_mathtext(keys.title)).set_in_layout(bool(keys.title))


def _set_scale(axes: Axes, axis: str, scale: str) -> None:
    sharing = getattr(axes, f"get_shared_{axis}_axes")().get_siblings(axes)
    if scale == "log" and not any(math.isfinite(getattr(each.dataLim, f"minpos{axis}")) for each in sharing):
        axes.set(**{f"{axis}lim": (1, 10)})  # matplotlib finds no range by itself
        if not axes.texts:
            is_infinite = any(line.get_gid() == "infinite" for line in axes.lines)
            lacking = "no finite value above 0" if is_infinite else "no value above 0"
            axes.text(0.5, 0.5, lacking, transform=axes.transAxes, ha="center", color=grey(0.4))
    if getattr(axes, f"get_{axis}scale")() != scale:
        axes.set(**{f"{axis}scale": scale})


def _shape(panels: list[Axes]) -> tuple[int, int]:
    return panels[0].get_gridspec().get_geometry()  # type: ignore[union-attr]


def _break_texts(figure: Figure, panels: list[Axes]) -> float:
    """Break the titles and labels that are too long, and return the height of the added lines in inches."""
    (width, height), (rows, columns) = figure.get_size_inches(), _shape(panels)
    across = (width - MARGIN) / columns - 0.1
    added = rows * max(_break(axes.title, across) for axes in panels)
    added += max(_break(axes.xaxis.label, across) for axes in panels)
    _break(panels[0].yaxis.label, (height - MARGIN) / rows)
    for text in figure.texts:
        if text.get_rotation():
            _break(text, height - MARGIN)
        else:
            added += _break(text, width - 0.1)
    return LINE * added


def _break(text: Text, inches: float) -> int:
    """Break a text at commas or else at spaces, shrink it if it is still too long, and count the added lines."""

    def length(words: str) -> float:
        text.set_text(words)
        box = text.get_window_extent()
        return (box.height if text.get_rotation() else box.width) / text.figure.dpi

    whole = text.get_text()
    if not whole or length(whole) <= inches:
        return 0
    lines: list[str] = []
    for phrase in _phrases(whole):
        for piece in [phrase] if length(phrase) <= inches else WORDS.findall(phrase):
            if lines and length(f"{lines[-1]} {piece}") <= inches:
                lines[-1] += f" {piece}"
            else:
                lines.append(piece)
    size = float(text.get_fontsize())
    text.set_fontsize(min(size, max(LEAST_FONT, size * inches / length("\n".join(lines)))))
    return len(lines) - 1 - whole.count("\n")


def _phrases(text: str) -> Iterator[str]:
    words: list[str] = []
    for word in WORDS.findall(text):
        words.append(word)
        if word.endswith(","):
            yield " ".join(words)
            words = []
    yield from [" ".join(words)] if words else []


def _legend_entries(panels: list[Axes], plot: Plot) -> list[tuple[Any, str]]:
    """Return the legend's marks and texts. The user's labels go to the series, the overlays, and then to any others."""
    marks = {text: mark for axes in panels for mark, text in zip(*axes.get_legend_handles_labels(), strict=True)}
    labels = plot.keys.labels
    if list(marks) == [Curves.measured] and not labels:  # it would tell nothing apart
        return []
    if len(labels) > len(marks):
        warnings.warn(
            f"figure.labels has {len(labels)} texts, and the legend of {plot.name} only {len(marks)}", stacklevel=1
        )
    series = [
        text for text, mark in marks.items() if (mark[0] if isinstance(mark, tuple) else mark).get_gid() == "series"
    ]
    # An overlay that has no line keeps its place, so that the later ones get their own labels.
    order = dict.fromkeys([*series, *map(formula, plot.keys.overlay), *marks])
    given = dict(zip(order, map(in_mathtext, labels), strict=False))
    return [(mark, shown) for text, mark in marks.items() if (shown := given.get(text, for_latex(text)))]


def _add_legend(figure: Figure, entries: list[tuple[Any, str]]) -> float:
    """Put one legend below all panels, in as few lines as fit, and return its height in inches."""
    for across in sorted({math.ceil(len(entries) / lines) for lines in range(1, len(entries) + 1)}, reverse=True):
        legend = figure.legend(*zip(*entries, strict=True), loc="outside lower center", ncols=across)
        for text in legend.get_texts() if across == 1 else ():
            _break(text, figure.get_figwidth() - MARGIN)
        if (box := legend.get_window_extent()).width <= 0.98 * figure.bbox.width or across == 1:
            return float(box.height / figure.dpi)
        legend.remove()
    return 0


def _lay_out(figure: Figure, name: str) -> None:
    with ignoring_warnings(UserWarning, message="constrained_layout not applied"):
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
    placed, at_first = figure.axes[0].get_position(original=True), figure.axes[0].get_subplotspec().get_position(figure)  # type: ignore[union-attr]
    if placed.bounds == at_first.bounds or min(placed.size * figure.get_size_inches()) < LINE:
        warnings.warn(f"the figure {name} is too small for its panels and texts: raise its size", stacklevel=1)


def _part_ticks(axes: Axes) -> bool:
    """Where the labels of ticks touch, thin numbers and slant names. Return whether any were slanted."""
    left, right = sorted(axes.get_xlim())
    labels = [label for label in axes.get_xticklabels() if left <= label.get_position()[0] <= right]
    boxes = [label.get_window_extent().padded(0.025 * axes.figure.dpi) for label in labels]

    def touch(step: int) -> bool:
        return any(first.overlaps(second) for first, second in itertools.pairwise(boxes[::step]))

    if not touch(1):
        return False
    texts = (re.sub(r"\\math\w+|\\times", "", label.get_text()) for label in labels)
    if any(re.search(r"[a-df-zA-Z]", text) for text in texts):  # a number has no letter but the e of 1e6
        for label in labels:
            label.set(rotation=35, horizontalalignment="right", rotation_mode="anchor")
        return True
    step = next(step for step in itertools.count(2) if not touch(step))
    axes.set_xticks([label.get_position()[0] for label in labels[::step]])
    return False
