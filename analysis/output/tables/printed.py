"""A table as a booktabs tabular that fits a page: which columns and rows it has, and their headers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....simulate.designs.registry import DESIGNS
from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import parse
from ....simulate.optimize.registry import OPTIMIZERS
from ...config.keys import DENSITIES
from ...config.layout import TableKeys
from ...config.objectives import BUILT_IN
from ..mathtext import is_symbol, mathtext, symbol
from . import latex
from .columns import Column, Role
from .table import Table
from .text import readable, readable_column

TEXT_WIDTH, GAP = 345, 9  # points: the text of LaTeX's article class, and the space between two columns
LONG_TEXT, NARROWEST = 110, 48  # a column of text is broken into lines where it is wider, down to this width
PAGE_LINES = 40
RAGGED = 1.3  # how much more room a text takes once it is broken into lines
NAMES: dict[str, Collection[str]] = {"design": DESIGNS, "optimizer": OPTIMIZERS, "objective": BUILT_IN}


@dataclass(frozen=True)
class PrintedColumn:
    header: str
    cells: list[str]
    is_text: bool
    group: str = ""  # the header above its own, in a pivoted table

    @property
    def width(self) -> float:
        return max(map(latex.width, {self.header, *self.cells}))


def as_latex(name: str, table: Table, keys: TableKeys) -> tuple[str, list[str]]:
    """Return the file, and a note if it is too wide. By default, rows and columns that do not fit are left out."""
    for column in (*(keys.columns or ()), *filter(None, [keys.pivot])):
        if column not in table:
            raise InputError(f"the table {name} has no column {column!r}: choose from {', '.join(table)}")
    pivot = keys.pivot
    if pivot and table.typed_keys:
        pivot = table.key_meant_by(pivot)
        table = _as_typed(table, pivot, keys.columns or ())
    constant = [key for key in table.keys if table.is_constant(key) and not table.column(key).is_kept]
    feet = []
    if pivot:
        with prefix_errors(f"table {name}"):
            columns = _pivoted(table, keys, pivot, constant)
    elif keys.columns:
        columns = [_column(table, each) for each in _without_ends(table, keys.columns)]
    else:
        columns, left_out = _fitted(table, constant)
        feet = [f"{'; '.join(left_out)}; see {name}.csv."] if left_out else []
    widths = _widths(columns)
    total = sum(widths) + GAP * (len(widths) - 1)
    if any(r"\dagger" in cell for each in columns for cell in each.cells):
        feet.append("† See the remark in the CSV file.")
    said = ", ".join(f"{key}={readable(table[key].iloc[0])}" for key in constant if table[key].notna().all())
    comment = f"% In every row: {' '.join(said.split())}\n" if said else ""
    note = f"tables/{name}.tex is about {total:.0f} pt wide, and a page has {TEXT_WIDTH}: choose fewer table.columns."
    return _tabular(columns, widths, feet) + comment, [note] if total > TEXT_WIDTH + 1 else []


# Which columns and rows


def _without_ends(table: Table, names: Sequence[str]) -> list[str]:
    """Drop the ends of the estimates among these columns, since an estimate is printed with its interval."""
    ends = [end for name in names for end in table.column(name).ends]
    return [name for name in names if name not in ends]


def _usual(table: Table, constant: list[str]) -> tuple[list[str], list[str]]:
    """Return the keys that vary, and the results from the most important down. k implies p, and an equal budget."""
    every = table.keys
    implied = ["p"] if "k" in every and table["k"].notna().all() else []
    if "k" in every and "budget" in every and table["budget"].equals(table["k"]):
        implied.append("budget")
    keys = [key for key in every if key not in (*constant, *implied)]
    results = [name for name in table.main if name not in every and table[name].notna().any()]
    return keys, sorted(results, key=lambda name: table.column(name).role is Role.TRIALS)


def _is_redundant(table: Table, key: str, keys: list[str]) -> bool:
    """Say whether the other keys tell the rows apart as well as all of them do."""
    others = [other for other in keys if other != key]
    return bool(others) and len(table.frame[others].drop_duplicates()) == len(table.frame[keys].drop_duplicates())


def _fitted(table: Table, constant: list[str]) -> tuple[list[PrintedColumn], list[str]]:
    """Return the columns that fit the page, and words for the rows and keys that they leave out."""
    keys, results = _usual(table, constant)
    if not keys and not results:
        keys = [key for key in constant if table[key].notna().all()]
    if "point" in keys and _is_redundant(table, "point", keys):  # it only repeats the keys
        keys.remove("point")
    main = next((name for name in results[:3] if table.column(name).ends), results[0] if results else None)
    essential = [name for name in results if name == main or table.column(name).is_essential]
    rows = table.thinned(PAGE_LINES)
    made = {name: _column(rows, name, is_main=name == main) for name in (*keys, *results)}

    def is_too_wide() -> bool:
        widths = (made[name].width for name in (*keys, *results) if not made[name].is_text)
        texts = (min(made[name].width, LONG_TEXT) for name in (*keys, *results) if made[name].is_text)
        return sum(widths) + sum(texts) + GAP * (len(keys) + len(results) - 1) > TEXT_WIDTH

    while is_too_wide() and results and results[-1] not in essential:
        results.pop()
    dropped = []
    for key in sorted(keys, key=lambda key: (key != "p", -keys.index(key))):  # p, and then from the last
        if is_too_wide() and _is_redundant(table, key, keys):
            keys.remove(key)
            dropped.append(key)
    columns = [made[name] for name in (*keys, *results)]
    if (height := _count_lines(columns)) > PAGE_LINES:
        rows = table.thinned(max(1, int(0.9 * len(rows) * PAGE_LINES / height)))
        columns = [_column(rows, name, is_main=name == main) for name in (*keys, *results)]
    left_out = [f"{len(rows)} of {len(table):,} rows"] if len(rows) < len(table) else []
    if dropped:
        left_out.append(f"{len(dropped)} of the keys left out")
    return columns, left_out


def _count_lines(columns: list[PrintedColumn]) -> float:
    """Estimate how many lines the rows take. Each is as high as its most broken text."""
    lines = [
        np.ceil([RAGGED * latex.width(cell) / width if width < each.width else 1 for cell in each.cells])
        for each, width in zip(columns, _widths(columns), strict=True)
    ]
    return float(np.max(lines, axis=0, initial=1).sum())


def _as_typed(table: Table, pivot: str, asked: Collection[str]) -> Table:
    """Give the pivot, and each key that was typed as a formula, its typed text. Of p and k, keep the typed one."""
    table = table.once_in_each_series()
    texts = {key: [typed.get(table.as_typed(key)) for typed in table.typed] for key in table.keys}
    formulas = {key: column for key, column in texts.items() if key == pivot or _has_formula(table, key, column)}
    given = [key for key in DENSITIES if any(texts.get(key, ()))]
    implied = [key for key in DENSITIES if given and key in table and key not in (*given, *asked)]
    return replace(table, frame=table.frame.assign(**formulas).drop(columns=implied))


def _pivoted(table: Table, keys: TableKeys, pivot: str, constant: list[str]) -> list[PrintedColumn]:
    """Put the pivot's values across. Every other key that varies goes down, so unlike results never share a row."""
    usual, results = _usual(table, constant)
    chosen = [name for name in _without_ends(table, keys.columns or ()) if name != pivot]
    values = [name for name in chosen if name not in table.keys] or results[:1]
    down = [name for name in dict.fromkeys([*chosen, *usual]) if name not in (*values, pivot)]

    starts = [_column(table, key) for key in down]
    across = _column(table, pivot).cells
    rows = [tuple(each.cells[place] for each in starts) for place in range(len(table))]
    places = {pair: place for place, pair in enumerate(zip(rows, across, strict=True))}
    if len(places) < len(table):
        raise InputError(f"with table.pivot={pivot}, several rows would share one place")
    rows = list(dict.fromkeys(rows))
    columns = [
        PrintedColumn(each.header, [row[place] for row in rows], each.is_text) for place, each in enumerate(starts)
    ]
    for value in (_column(table, name) for name in values):
        for head in dict.fromkeys(across):
            cells = [value.cells[places[row, head]] if (row, head) in places else "" for row in rows]
            is_name = pivot == "field" or not head.startswith("$")
            header = (head or "any") if is_name else f"{_header(table, pivot)} = {head}".replace("$ = $", " = ")
            columns.append(PrintedColumn(header, cells, value.is_text, value.header))
    return columns


def _has_formula(table: Table, key: str, texts: list[str | None]) -> bool:
    return pd.api.types.is_numeric_dtype(table[key]) and any(text and parse(text).names for text in texts)


# Their text


def _header(table: Table, column: str) -> str:
    name = table.as_typed(column)
    return f"${symbol(name)}$" if is_symbol(name) else table.column(column).label or latex.text(name.replace("_", " "))


def _column(table: Table, name: str, is_main: bool | None = None) -> PrintedColumn:
    """Typeset a column. A dagger marks a doubtful row: in the main result, or if none is named, in every estimate."""
    column, ends = table[name], table.column(name).ends
    is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if ends:
        triples = zip(*(table[each].tolist() for each in (name, *ends)), strict=True)
        cells = [latex.rounded(*triple).with_interval for triple in triples]
    elif is_number:
        cells = list(map(latex.number, readable_column(table, name)))
    else:
        texts = [_words(table.column(name), words) for words in readable_column(table, name)]
        return PrintedColumn(_header(table, name), texts, True)
    if is_main or (is_main is None and ends):
        cells = [cell + r"{}^\dagger" if has else cell for cell, has in zip(cells, table.is_doubtful, strict=True)]
    return PrintedColumn(_header(table, name), [f"${cell}$" if cell else "" for cell in cells], False)


def _words(column: Column, words: str) -> str:
    if column.name == "field" and (field := re.fullmatch(r"([A-Z])(\d*)", words)):
        return rf"$\mathbf{{{field[1]}}}_{{{field[2]}}}$".replace("_{}", "")
    if words in NAMES.get(column.name, ()):
        return words.replace("_", " ")
    if words in ("True", "False"):
        return "yes" if words == "True" else "no"
    if words and column.is_formula:
        typeset = mathtext(parse(words))
        if typeset and latex.width(typeset) < 2 * LONG_TEXT:
            return f"${typeset}$"
    return latex.text(words)


def _widths(columns: list[PrintedColumn]) -> list[float]:
    """Return each column's width. Those of text share the room that the others leave."""
    widths = [column.width for column in columns]
    room = TEXT_WIDTH - GAP * (len(columns) - 1)

    def capped(cap: float) -> list[float]:
        return [min(width, cap) if each.is_text else width for each, width in zip(columns, widths, strict=True)]

    return capped(next((cap for cap in range(TEXT_WIDTH, NARROWEST, -1) if sum(capped(cap)) <= room), NARROWEST))


def _tabular(columns: list[PrintedColumn], widths: list[float], feet: list[str]) -> str:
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
    """Let lines break inside a file name or a formula, which has no spaces."""
    cell = re.sub(r"(\\_\}?|[/,*(=]|(?<![\\\w])\w{8}(?=\w{3}))(?!\})", r"\1\\allowbreak{}", cell)
    return rf"\parbox[t]{{\hsize}}{{\raggedright\hspace{{0pt}}{cell}\strut}}"


def _group_headers(columns: list[PrintedColumn]) -> list[str]:
    groups = [column.group for column in columns]
    spans = [(group, groups.index(group) + 1, groups.count(group)) for group in dict.fromkeys(groups)]
    if not any(groups):
        return []
    heads = " & ".join(rf"\multicolumn{{{count}}}{{c}}{{{group}}}" for group, _, count in spans)
    return [
        heads + r" \\",
        "".join(rf"\cmidrule{{{first}-{first + count - 1}}}" for group, first, count in spans if group),
    ]
