"""A table as a booktabs tabular that fits a page: which columns and rows it has, and their headers."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....simulate.designs.registry import DESIGNS
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import parse
from ....simulate.optimize.registry import OPTIMIZERS
from ...config.keys import DENSITIES
from ...config.layout import TableKeys
from ...config.objectives import BUILT_IN
from ..figures.facets import as_swept, once_in_each_series
from ..mathtext import is_symbol, mathtext, symbol
from ..result import View, public
from . import latex
from .columns import intervals_of, key_columns, variables_of
from .text import readable, readable_column

TEXT_WIDTH, GAP = 345, 9  # points: the text of LaTeX's article class, and the space between two columns
LONG_TEXT, NARROWEST = 110, 48  # a column of text is broken into lines where it is wider, down to this width
PAGE_LINES = 40
RAGGED = 1.3  # how much more room a text takes once it is broken into lines
HEADERS = {
    **{f"N{level}": f"$N_{{{level}}}$" for level in (50, 90, 95, 99)},
    **{f"N{level}_bound": f"bound on $N_{{{level}}}$" for level in (50, 95, 99)},
    **{f"N{level}_euler": f"Euler's $N_{{{level}}}$" for level in (50, 95, 99)},
    **{f"log10_{name}": rf"$\log_{{10}}$ {name}" for name in ("failure", "exact", "bound", "estimate", "smallest")},
    **{"log10_euler": r"$\log_{10}$ Euler bound", "euler_bound": "Euler bound", "rnnsvd_error": "RNNSVD error"},
    **{"q05": r"5\% quantile", "q95": r"95\% quantile", "p_value": "$p$-value", "smallest": "least constant"},
    **{"ci_low": "lower end", "ci_high": "upper end", "of": "measurement", "vary": "varied", "model": "law"},
}
FORMULAS = "of", "check", "model", "sizes", "parameter", "vary"
NAMES: dict[str, Collection[str]] = {"design": DESIGNS, "optimizer": OPTIMIZERS, "objective": BUILT_IN}


@dataclass(frozen=True)
class Column:
    header: str
    cells: list[str]
    is_text: bool
    group: str = ""  # the header above its own, in a pivoted table

    @property
    def width(self) -> float:
        return max(map(latex.width, {self.header, *self.cells}))


def as_latex(name: str, table: pd.DataFrame, view: View, keys: TableKeys) -> tuple[str, list[str]]:
    """The file, and a note if it is too wide. By default it leaves out the rows and columns that would not fit."""
    for column in (*(keys.columns or ()), *filter(None, [keys.pivot])):
        if column not in public(table):
            raise InputError(f"the table {name} has no column {column!r}: choose from {', '.join(public(table))}")
    pivot = keys.pivot
    if pivot and "at" in table:
        pivot = as_swept(pivot, table)
        table = _as_typed(table, pivot, keys.columns or ())
    constant = [key for key in key_columns(table) if table[key].nunique(dropna=False) == 1 and key not in view.kept]
    feet = []
    if pivot:
        with prefix_errors(f"table {name}"):
            columns = _pivoted(table, view, keys, pivot, constant)
    elif keys.columns:
        columns = [_column(table, each) for each in _without_ends(table, keys.columns)]
    else:
        columns, left_out = _fitted(table, view, constant)
        feet = [f"{'; '.join(left_out)}; see {name}.csv."] if left_out else []
    widths = _widths(columns)
    total = sum(widths) + GAP * (len(widths) - 1)
    if any(r"\dagger" in cell for each in columns for cell in each.cells):
        feet.append("† See the remark in the CSV file.")
    said = ", ".join(f"{key}={readable(table[key].iloc[0])}" for key in constant if table[key].notna().all())
    comment = f"% In every row: {' '.join(said.split())}\n" if said else ""
    notes = [
        f"tables/{name}.tex is about {total:.0f} pt wide, and a page has {TEXT_WIDTH}: choose fewer table.columns."
    ]
    return _tabular(columns, widths, feet) + comment, notes if total > TEXT_WIDTH + 1 else []


# Which columns and rows


def _without_ends(table: pd.DataFrame, names: tuple[str, ...] | list[str]) -> list[str]:
    """An estimate's column has its interval in it."""
    ends = [end for name, pair in intervals_of(table).items() if name in names for end in pair]
    return [name for name in names if name not in ends]


def _usual(table: pd.DataFrame, view: View, constant: list[str]) -> tuple[list[str], list[str]]:
    """The keys that vary, and the results from the most important down. Beside k, p and an equal budget are implied."""
    every = key_columns(table)
    implied = ["p"] if "k" in every and table["k"].notna().all() else []
    if "k" in every and "budget" in every and table["budget"].equals(table["k"]):
        implied.append("budget")
    keys = [key for key in every if key not in (*constant, *implied)]
    listed = view.columns or list(public(table))
    results = [name for name in listed if name in table and name not in every and table[name].notna().any()]
    return keys, sorted(_without_ends(table, results), key=lambda name: name in ("trials", "censored"))


def _is_redundant(table: pd.DataFrame, key: str, keys: list[str]) -> bool:
    others = [other for other in keys if other != key]
    return bool(others) and len(table[others].drop_duplicates()) == len(table[keys].drop_duplicates())


def _fitted(table: pd.DataFrame, view: View, constant: list[str]) -> tuple[list[Column], list[str]]:
    """Those that fit the page, and words for the rows and keys that they leave out."""
    keys, results = _usual(table, view, constant)
    if not keys and not results:
        keys = [key for key in constant if table[key].notna().all()]
    if "point" in keys and _is_redundant(table, "point", keys):  # it only repeats the keys
        keys.remove("point")
    main = next((name for name in results[:3] if name in intervals_of(table)), results[0] if results else None)
    # A fitted parameter means little without the test of its law.
    needed = max((place + 1 for place, name in enumerate(results) if name in (main, "p_value")), default=0)
    rows = _thinned(table, PAGE_LINES)
    made = {name: _column(rows, name, is_main=name == main) for name in (*keys, *results)}

    def is_too_wide() -> bool:
        widths = (made[name].width for name in (*keys, *results) if not made[name].is_text)
        texts = (min(made[name].width, LONG_TEXT) for name in (*keys, *results) if made[name].is_text)
        return sum(widths) + sum(texts) + GAP * (len(keys) + len(results) - 1) > TEXT_WIDTH

    while is_too_wide() and len(results) > needed:
        results.pop()
    dropped = []
    for key in sorted(keys, key=lambda key: (key != "p", -keys.index(key))):  # p, and then from the last
        if is_too_wide() and _is_redundant(table, key, keys):
            keys.remove(key)
            dropped.append(key)
    columns = [made[name] for name in (*keys, *results)]
    if (height := _count_lines(columns)) > PAGE_LINES:
        rows = _thinned(table, max(1, int(0.9 * len(rows) * PAGE_LINES / height)))
        columns = [_column(rows, name, is_main=name == main) for name in (*keys, *results)]
    left_out = [f"{len(rows)} of {len(table):,} rows"] if len(rows) < len(table) else []
    if dropped:
        left_out.append(f"{len(dropped)} of the keys left out")
    return columns, left_out


def _count_lines(columns: list[Column]) -> float:
    """A row is as high as its most broken text."""
    lines = [
        np.ceil([RAGGED * latex.width(cell) / width if width < each.width else 1 for cell in each.cells])
        for each, width in zip(columns, _widths(columns), strict=True)
    ]
    return float(np.max(lines, axis=0, initial=1).sum())


def _thinned(table: pd.DataFrame, most: int) -> pd.DataFrame:
    return table if len(table) <= most else table.iloc[np.linspace(0, len(table) - 1, most).round().astype(int)]


def _as_typed(table: pd.DataFrame, pivot: str, asked: Collection[str]) -> pd.DataFrame:
    """A key that was typed as a formula, such as N = 2*n, has that as its value. Of p and k, the typed one stays."""
    table = once_in_each_series(table)
    typed = {key: [at.get(key) for at in table["at"]] for key in key_columns(table)}
    formulas = {key: texts for key, texts in typed.items() if key == pivot or _has_formula(table, key, texts)}
    given = [key for key in DENSITIES if any(typed.get(key, ()))]
    implied = [key for key in DENSITIES if given and key in table and key not in (*given, *asked)]
    return table.assign(**formulas).drop(columns=implied)


def _pivoted(table: pd.DataFrame, view: View, keys: TableKeys, pivot: str, constant: list[str]) -> list[Column]:
    """Every other key that varies has a column, so that unlike results never share a row."""
    usual, results = _usual(table, view, constant)
    chosen = [name for name in _without_ends(table, keys.columns or ()) if name != pivot]
    values = [name for name in chosen if name not in key_columns(table)] or results[:1]
    down = [name for name in dict.fromkeys([*chosen, *usual]) if name not in (*values, pivot)]

    starts = [_column(table, key) for key in down]
    across = _column(table, pivot).cells
    rows = [tuple(each.cells[place] for each in starts) for place in range(len(table))]
    places = {pair: place for place, pair in enumerate(zip(rows, across, strict=True))}
    if len(places) < len(table):
        raise InputError(f"with table.pivot={pivot}, several rows would share one place")
    rows = list(dict.fromkeys(rows))
    columns = [Column(each.header, [row[place] for row in rows], each.is_text) for place, each in enumerate(starts)]
    for value in (_column(table, name) for name in values):
        for head in dict.fromkeys(across):
            cells = [value.cells[places[row, head]] if (row, head) in places else "" for row in rows]
            is_name = pivot == "field" or not head.startswith("$")
            header = (head or "any") if is_name else f"{_header(table, pivot)} = {head}".replace("$ = $", " = ")
            columns.append(Column(header, cells, value.is_text, value.header))
    return columns


def _has_formula(table: pd.DataFrame, key: str, texts: list[str | None]) -> bool:
    return pd.api.types.is_numeric_dtype(table[key]) and any(text and parse(text).names for text in texts)


# Their text


def _header(table: pd.DataFrame, column: str) -> str:
    variables = {own: name for name, own in variables_of(table).items()}
    name = variables.get(column, column)
    if is_symbol(name):
        return f"${symbol(name)}$"
    return HEADERS[name] if name in HEADERS and column not in variables else latex.text(name.replace("_", " "))


def _column(table: pd.DataFrame, name: str, is_main: bool | None = None) -> Column:
    """A dagger marks a row that has a remark: in the main result, or if that is not said, in each with an interval."""
    column, ends = table[name], intervals_of(table).get(name)
    is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if ends:
        triples = zip(*(table[each].tolist() for each in (name, *ends)), strict=True)
        cells = [latex.rounded(*triple).with_interval for triple in triples]
    elif is_number:
        cells = list(map(latex.number, readable_column(table, name)))
    else:
        return Column(
            _header(table, name), [_words(name, words, table) for words in readable_column(table, name)], True
        )
    if is_main or (is_main is None and ends):
        cells = [cell + r"{}^\dagger" if has else cell for cell, has in zip(cells, has_remark(table), strict=True)]
    return Column(_header(table, name), [f"${cell}$" if cell else "" for cell in cells], False)


def has_remark(table: pd.DataFrame) -> pd.Series:
    marked = table["remark"].notna() if "remark" in table else pd.Series(False, table.index)
    return marked | table["reliable"].eq(False) if "reliable" in table else marked


def _words(column: str, words: str, table: pd.DataFrame) -> str:
    if column == "field" and (field := re.fullmatch(r"([A-Z])(\d*)", words)):
        return rf"$\mathbf{{{field[1]}}}_{{{field[2]}}}$".replace("_{}", "")
    if words in NAMES.get(column, ()):
        return words.replace("_", " ")
    if words in ("True", "False"):
        return "yes" if words == "True" else "no"
    if words and (column in (*FORMULAS, "n", "p", "k", "N", "budget", "noise", *variables_of(table).values())):
        typeset = mathtext(parse(words))
        if typeset and latex.width(typeset) < 2 * LONG_TEXT:
            return f"${typeset}$"
    return latex.text(words)


def _widths(columns: list[Column]) -> list[float]:
    """Columns of text share the room that the others leave."""
    widths = [column.width for column in columns]
    room = TEXT_WIDTH - GAP * (len(columns) - 1)

    def capped(cap: float) -> list[float]:
        return [min(width, cap) if each.is_text else width for each, width in zip(columns, widths, strict=True)]

    return capped(next((cap for cap in range(TEXT_WIDTH, NARROWEST, -1) if sum(capped(cap)) <= room), NARROWEST))


def _tabular(columns: list[Column], widths: list[float], feet: list[str]) -> str:
    kinds, texts = [], []
    for column, width in zip(columns, widths, strict=True):
        is_broken = width < column.width
        kinds.append(f"p{{{width:.0f}pt}}" if is_broken else "l" if column.is_text else "r")
        texts.append([_breakable(cell) if is_broken else cell for cell in (column.header, *column.cells)])
    header, *rows = (" & ".join(row) + r" \\" for row in zip(*texts, strict=True))
    alignment = rf"@{{\hspace{{{GAP}pt}}}}".join(kinds)
    below = [rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{\footnotesize {latex.text(foot)}}} \\" for foot in feet]
    lines = [r"\toprule", *_group_headers(columns), header, r"\midrule", *rows, r"\bottomrule", *below]
    return "\n".join([rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", *lines, r"\end{tabular}", ""])


def _breakable(cell: str) -> str:
    """A file name or a formula has no spaces to break at."""
    cell = re.sub(r"(\\_\}?|[/,*(=]|(?<![\\\w])\w{8}(?=\w{3}))(?!\})", r"\1\\allowbreak{}", cell)
    return rf"\parbox[t]{{\hsize}}{{\raggedright\hspace{{0pt}}{cell}\strut}}"


def _group_headers(columns: list[Column]) -> list[str]:
    groups = [column.group for column in columns]
    spans = [(group, groups.index(group) + 1, groups.count(group)) for group in dict.fromkeys(groups)]
    if not any(groups):
        return []
    heads = " & ".join(rf"\multicolumn{{{count}}}{{c}}{{{group}}}" for group, _, count in spans)
    return [
        heads + r" \\",
        "".join(rf"\cmidrule{{{first}-{first + count - 1}}}" for group, first, count in spans if group),
    ]
