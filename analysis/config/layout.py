"""The keys that start with `figure.` or `table.`."""

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...conf.schema import KEYS, VARIABLE
from ...simulate import limits
from ...simulate.errors import InputError, prefix_errors, unknown
from ...simulate.formulas.formula import Formula, parse
from ...simulate.formulas.printing import as_float
from .settings import FLAGS, Text, as_in_formulas

Ends = tuple[float | None, float | None]
LOG_AXES = {"x": "x", "y": "y", "xy": "xy", "yx": "xy", "none": ""}


@dataclass(frozen=True)
class FigureKeys:
    """How the user shapes a figure. What is None is left as the study has it."""

    of: str | None = None
    x: Formula | None = None
    y: Formula | None = None
    series: tuple[str, ...] | None = None
    panels: tuple[str, ...] | None = None
    overlay: tuple[Formula, ...] = ()
    bounds: bool = True
    xlim: Ends | None = None
    ylim: Ends | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    title: str | None = None
    labels: tuple[str, ...] = ()
    log: str | None = None  # the letters of the logarithmic axes
    width: float | None = None
    height: float | None = None
    style: tuple[str, ...] = ()

    @staticmethod
    def read(layout: Mapping[str, Text]) -> "FigureKeys":
        readers: dict[str, Callable[[Any], Any]] = {
            "overlay": _formulas,
            "labels": _labels,
            "bounds": lambda text: _choice(text, FLAGS),
            "log": lambda text: _choice(text, LOG_AXES),
            "style": lambda text: (text,) if isinstance(text, str) else tuple(text),
            **dict.fromkeys("xy", lambda text: _only(_formulas(text))),
            **dict.fromkeys(["series", "panels"], _names),
            **dict.fromkeys(["xlim", "ylim"], _ends),
            **dict.fromkeys(["width", "height"], _inches),
        }
        keys = FigureKeys(**_read("figure", layout, readers))
        limits.require_at_most("the number of overlays", len(keys.overlay), limits.OVERLAYS)
        if keys.y and keys.series:
            raise InputError("with figure.y the colours show the estimate: use figure.panels in place of figure.series")
        if keys.y and keys.y.text in (keys.x and keys.x.text, *(keys.panels or ())):
            raise InputError(f"{keys.y.text} is in figure.y, and in figure.x or figure.panels too")
        if both := set(keys.series or ()) & set(keys.panels or ()):
            raise InputError(f"{min(both)} is in both figure.series and figure.panels")
        for axis, ends in ("x", keys.xlim), ("y", keys.ylim):
            if axis in (keys.log or "") and any(end is not None and end <= 0 for end in ends or ()):
                raise InputError(f"figure.{axis}lim must be positive, since that axis is logarithmic")
        return keys

    def warn_of_order(self, given: Mapping[str, Text]) -> None:
        """Warn where the labels may have been written for a list of numbers as it was typed, since lists are sorted."""
        for key, text in given.items() if len(self.labels) > 1 else ():
            if text and KEYS.get(key, VARIABLE).is_number and key in (self.series or [key]):
                numbers = [each({}) for each in _formulas(text) if not (each.names or each.is_list)]
                if numbers != sorted(numbers):
                    warnings.warn(
                        f"figure.labels takes the values of {key} in ascending order, not as typed", stacklevel=1
                    )


@dataclass(frozen=True)
class TableKeys:
    of: str | None = None
    columns: tuple[str, ...] | None = None
    pivot: str | None = None
    width: float | None = None

    @staticmethod
    def read(layout: Mapping[str, Text]) -> "TableKeys":
        readers: dict[str, Callable[[Any], Any]] = {
            "columns": _names,
            "pivot": lambda text: _only(_names(text)),
            "width": _inches,
        }
        return TableKeys(**_read("table", layout, readers))


def _read(group: str, layout: Mapping[str, Text], readers: Mapping[str, Callable[[Any], Any]]) -> dict[str, Any]:
    """Read the keys of one group. A key with no reader of its own takes one text."""
    found = {}
    for key, text in layout.items():
        start, _, name = key.partition(".")
        if start == group:
            with prefix_errors(key):
                found[name] = readers.get(name, _only)(text)
    return found


def _only(items: Any) -> Any:
    if isinstance(items, str):
        return items
    if len(items) != 1:
        raise InputError("it takes one value, not a list")
    return items[0]


def _choice(text: str | list[str], choices: Mapping[str, Any]) -> Any:
    if (word := _only(text).strip().lower()) not in choices:
        raise unknown("value", word, choices)
    return choices[word]


def _names(text: str | list[str]) -> tuple[str, ...]:
    names = text.strip("[]").split(",") if isinstance(text, str) else text
    return tuple(dict.fromkeys(as_in_formulas(name.strip()) for name in names if name.strip()))


def _labels(text: str | list[str]) -> tuple[str, ...]:
    """Split a text at its commas, but not at those in mathematics or in brackets."""
    if isinstance(text, str):
        inside = text[1:-1] if re.fullmatch(r"\[[^][]*(\[[^][]*\][^][]*)*\]", text) else text
        text = re.findall(r"((?:\\\$|\$[^$]*\$|\([^()]*\)|\[[^][]*\]|[^,])*),", f"{inside},")
    return tuple(label.strip() for label in text)


def _formulas(text: str | list[str]) -> tuple[Formula, ...]:
    return tuple(item for line in ([text] if isinstance(text, str) else text) for item in parse(line).items)


def _number(formula: Formula) -> float:
    formula.require([])
    if not isinstance(value := formula({}), Fraction) or not -1e300 < value < 1e300:
        raise InputError(f"{formula.text} is no number that can be drawn")
    return as_float(value) or 0.0


def _ends(text: str | list[str]) -> Ends:
    lines = [text] if isinstance(text, str) else text
    formulas = _formulas([line.replace("None", "none") for line in lines])
    ends = [None if formula.text in ("none", "null") else _number(formula) for formula in formulas]
    if len(ends) != 2 or ends[0] == ends[1]:
        raise InputError("it takes two different ends, such as 0,1")
    return ends[0], ends[1]


def _inches(text: str | list[str]) -> float:
    least, most = limits.FIGURE_INCHES
    if not least <= (inches := _number(_only(_formulas(_only(text).strip().removesuffix("in"))))) <= most:
        raise InputError(f"it is in inches, from {least} to {most}, not {inches:g}")
    return inches
