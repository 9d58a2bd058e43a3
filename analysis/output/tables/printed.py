"""A table as a booktabs tabular that fits a page: which columns and rows it has, and their headers."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import starmap, zip_longest

import numpy as np

from ....simulate.errors import InputError, prefix_errors
from ....simulate.formulas.formula import parse
from ....simulate.libraries import pd
from ...config.keys import DENSITIES
from ...config.layout import TableKeys
from ..mathtext import is_symbol, mathtext, symbol
from ..names import spoken
from . import latex
from .columns import Column, Role
from .digits import constant_text, readable_column, with_intervals
from .table import Table

TEXT_WIDTH, GAP = 345, 9  # points: the text of LaTeX's article class, and the space between two columns
LONG_TEXT, NARROWEST = 110, 48  # a column of text is broken into lines where it is wider, down to this width
INCH = 72.27  # points
SIZES = {10: 1, 9: 0.925, 8: 0.85}  # of Computer Modern in points, each with the relative width of its letters
PAGE_LINES = 40
NARROWEST_FOOT = 100  # points: the least width at which a line below the table is broken
RAGGED = 1.3  # how much more room a text takes once it is broken into lines
MARKS = r"\dagger", r"\ddagger", r"\S", r"\P"  # of doubtful numbers, one for each reason


@dataclass(frozen=True)
class PrintedColumn:
    header: str
    cells: list[str]
    is_text: bool
    group: str = ""  # the header above its own, in a pivoted table
    doubts: Sequence[str] = ()  # why each cell must not be quoted alone, if it must not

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
    feet, room = [], INCH * keys.width if keys.width else TEXT_WIDTH
    if pivot:
        with prefix_errors(f"table {name}"):
            columns = _pivoted(table, keys, pivot, constant)
    elif keys.columns:
        columns = [_column(table, each) for each in _without_ends(table, keys.columns)]
    else:
        columns, left_out = _fitted(table, constant, room)
        feet = [latex.text(f"{'; '.join(left_out)}; see {name}.csv.")] if left_out else []
    columns, reasons = _marked(columns, name)
    columns, size = _shrunk(columns, room) if keys.width else (columns, 10)
    tabular, total = _tabular(columns, room, SIZES[size], feet + reasons), _total(columns, room, SIZES[size])
    if keys.width:  # it fits whatever the size of the article's text
        sizes = rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\def\footnotesize{{\fontsize{{8}}{{10}}\selectfont}}"
        tabular = f"{{{sizes}%\n{tabular.rstrip()}}}\n"
    said = ", ".join(f"{key}={constant_text(table, key)}" for key in constant if table[key].notna().all())
    comment = f"% In every row: {' '.join(said.split())}\n" if said else ""
    limit = f"table.width allows {room:.0f}" if keys.width else f"a page has {room}"
    note = f"tables/{name}.tex is about {total:.0f} pt wide, and {limit}: choose fewer table.columns."
    return tabular + comment, [note] if total > room + 1 else []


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
    if "point" in keys and _is_redundant(table, "point", keys):  # it only repeats the keys
        keys.remove("point")
    results = [name for name in table.main if name not in every and table[name].notna().any()]
    return keys, sorted(results, key=lambda name: table.column(name).role is Role.TRIALS)


def _is_redundant(table: Table, key: str, keys: list[str]) -> bool:
    """Say whether the other keys tell the rows apart as well as all of them do."""
    others = [other for other in keys if other != key]
    return bool(others) and len(table.frame[others].drop_duplicates()) == len(table.frame[keys].drop_duplicates())


def _fitted(table: Table, constant: list[str], room: float) -> tuple[list[PrintedColumn], list[str]]:
    """Return the columns that fit the page, and words for the rows and keys that they leave out."""
    keys, results = _usual(table, constant)
    if not keys and not results:
        keys = [key for key in constant if table[key].notna().all()]
    main = next((name for name in results[:3] if table.column(name).ends), results[0] if results else None)
    essential = [name for name in results if name == main or table.column(name).is_essential]
    rows = table.thinned(PAGE_LINES)
    made = {name: _column(rows, name) for name in (*keys, *results)}

    def is_too_wide() -> bool:
        widths = (made[name].width for name in (*keys, *results) if not made[name].is_text)
        texts = (min(made[name].width, LONG_TEXT) for name in (*keys, *results) if made[name].is_text)
        return sum(widths) + sum(texts) + GAP * (len(keys) + len(results) - 1) > room

    while is_too_wide() and results and results[-1] not in essential:
        results.pop()
    dropped = []
    for key in sorted(keys, key=lambda key: (key != "p", -keys.index(key))):  # p, and then from the last
        if is_too_wide() and _is_redundant(table, key, keys):
            keys.remove(key)
            dropped.append(key)
    columns = [made[name] for name in (*keys, *results)]
    if (height := _count_lines(columns, room)) > PAGE_LINES:
        rows = table.thinned(max(1, int(0.9 * len(rows) * PAGE_LINES / height)))
        columns = [_column(rows, name) for name in (*keys, *results)]
    left_out = [f"{len(rows)} of {len(table):,} rows"] if len(rows) < len(table) else []
    if dropped:
        left_out.append(f"{len(dropped)} of the keys left out")
    return columns, left_out


def _count_lines(columns: list[PrintedColumn], room: float) -> float:
    """Estimate how many lines the rows take. Each is as high as its most broken text."""
    lines = [
        np.ceil([RAGGED * latex.width(cell) / width if width < each.width else 1 for cell in each.cells])
        for each, width in zip(columns, _widths(columns, room), strict=True)
    ]
    return float(np.max(lines, axis=0, initial=1).sum())


def _as_typed(table: Table, pivot: str, asked: Collection[str]) -> Table:
    """Give typed texts to the pivot, and to the keys whose values would part a row. Of p and k, keep the typed one."""
    table = table.once_in_each_series()
    texts = {key: [typed.get(table.as_typed(key)) for typed in table.typed] for key in table.keys}
    formulas = {key: x for key, x in texts.items() if (key == pivot and any(x)) or _parts_rows(table, key, x)}
    given = [key for key in DENSITIES if any(texts.get(key, ()))]
    implied = [key for key in DENSITIES if given and key in table and key not in (*given, *asked)]
    return replace(table, frame=table.frame.assign(**formulas).drop(columns=implied))


def _pivoted(table: Table, keys: TableKeys, pivot: str, constant: list[str]) -> list[PrintedColumn]:
    """Put the pivot's values across. Every other key that varies goes down, so unlike results never share a row."""
    usual, results = _usual(table, constant)
    chosen = [name for name in _without_ends(table, keys.columns or ()) if name != pivot]
    values = [name for name in chosen if name not in table.keys] or results[:1]
    down = [name for name in dict.fromkeys([*chosen, *usual]) if name not in (*values, pivot)]

    if "k" in down and "p" in down and "k" not in chosen and table["k"].isna().any():  # only some designs have a k
        down.remove("k")
    # A key that the pivot decides, as the entries decide the usual p, would give each of its values a row of its own.
    decided = [
        key
        for key in down
        if key not in chosen and len(table.frame[[pivot, key]].drop_duplicates()) == table[pivot].nunique(dropna=False)
    ]
    starts = [_column(table, key) for key in down if key not in decided]
    heads = zip(*(_heads(table, key, key == pivot) for key in (pivot, *decided)), strict=True)
    across = [", ".join(filter(None, parts)) for parts in heads]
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
            found = [places.get((row, head)) for row in rows]
            cells = ["" if place is None else value.cells[place] for place in found]
            doubts = ["" if place is None else value.doubts[place] for place in found]
            columns.append(PrintedColumn(head, cells, value.is_text, value.header, doubts))
    return columns


def _heads(table: Table, key: str, is_pivot: bool) -> list[str]:
    """Write each value of a key as a header. A name of the pivot needs no key before it."""

    def head(cell: str) -> str:
        if is_pivot and (key == "field" or not cell.startswith("$")):
            return cell or "any"
        return cell and f"{_header(table, key)} = {cell}".replace("$ = $", " = ")

    return list(map(head, _column(table, key).cells))


def _parts_rows(table: Table, key: str, texts: list[str | None]) -> bool:
    """Say whether a key was typed as a formula, or is empty where it was typed, as k is for Bernoulli rows."""
    typed = [(text, value) for text, value in zip(texts, table[key], strict=True) if text]
    return pd.api.types.is_numeric_dtype(table[key]) and any(pd.isna(x) or parse(text).names for text, x in typed)


# Their text


def _header(table: Table, column: str) -> str:
    name = table.as_typed(column)
    return f"${symbol(name)}$" if is_symbol(name) else table.column(column).label or latex.text(name.replace("_", " "))


def _column(table: Table, name: str) -> PrintedColumn:
    is_text = not pd.api.types.is_numeric_dtype(table[name]) or pd.api.types.is_bool_dtype(table[name])
    if table.column(name).ends:
        cells, is_text = list(map(latex.with_interval, with_intervals(table, name))), False
    else:
        cells = [_words(table.column(name), x) if is_text else latex.number(x) for x in readable_column(table, name)]
    cells = [f"${cell}$" if cell and not is_text else cell for cell in cells]
    return PrintedColumn(_header(table, name), cells, is_text, doubts=table.reasons_to_doubt(name))


def _marked(columns: list[PrintedColumn], name: str) -> tuple[list[PrintedColumn], list[str]]:
    """Mark the doubtful numbers, and return the lines that give the reasons. The last mark may stand for many."""
    reasons = list(dict.fromkeys(filter(None, (reason for column in columns for reason in column.doubts))))
    marks = {reason: f"{{}}^{MARKS[min(place, len(MARKS) - 1)]}" for place, reason in enumerate(reasons)}
    feet = {mark: reason for reason, mark in marks.items()}
    if len(reasons) > len(MARKS):
        feet[marks[reasons[-1]]] = f"see the remark in {name}.csv"

    def marked(cell: str, reason: str | None) -> str:
        return f"{cell[:-1] or '$'}{marks[reason]}$" if reason else cell

    columns = [replace(each, cells=list(starmap(marked, zip_longest(each.cells, each.doubts)))) for each in columns]
    return columns, [f"${mark}$ {latex.text(reason)}" for mark, reason in feet.items()]


def _words(column: Column, words: str) -> str:
    if column.name == "field" and (field := re.fullmatch(r"([A-Z])(\d*)", words)):
        return rf"$\mathbf{{{field[1]}}}_{{{field[2]}}}$".replace("_{}", "")
    if name := spoken(column.name, words):
        return name if "$" in name else latex.text(name)
    if words in ("True", "False"):
        return "yes" if words == "True" else "no"
    if words and column.is_formula:
        typeset = mathtext(parse(words))
        if typeset and latex.width(typeset) < 2 * LONG_TEXT:
            return f"${typeset}$"
    return latex.text(words)


def _shrunk(columns: list[PrintedColumn], room: float) -> tuple[list[PrintedColumn], int]:
    """Find the largest size at which the columns fit. If none does, put the intervals below their estimates."""
    stacked = [
        each if each.is_text else replace(each, cells=list(map(latex.on_two_lines, each.cells))) for each in columns
    ]
    choices = [(some, size) for some in (columns, stacked) for size in SIZES]
    return next(((some, size) for some, size in choices if _total(some, room, SIZES[size]) <= room), choices[-1])


def _total(columns: list[PrintedColumn], room: float, scale: float) -> float:
    return scale * (sum(_widths(columns, room / scale)) + GAP * (len(columns) - 1))


def _widths(columns: list[PrintedColumn], room: float) -> list[float]:
    """Return each column's width at 10 pt. Those of text share the room that the others leave."""
    widths = [column.width for column in columns]
    room -= GAP * (len(columns) - 1)

    def capped(cap: float) -> list[float]:
        return [min(width, cap) if each.is_text else width for each, width in zip(columns, widths, strict=True)]

    return capped(next((cap for cap in range(int(room), NARROWEST, -1) if sum(capped(cap)) <= room), NARROWEST))


def _tabular(columns: list[PrintedColumn], room: float, scale: float, feet: list[str]) -> str:
    kinds, texts = [], []
    for column, width in zip(columns, _widths(columns, room / scale), strict=True):
        is_broken = width < column.width
        kinds.append(f"p{{{int(scale * width)}pt}}" if is_broken else "l" if column.is_text else "r")
        texts.append([_breakable(cell) if is_broken else cell for cell in (column.header, *column.cells)])
    header, *rows = (" & ".join(row) + r" \\" for row in zip(*texts, strict=True))
    alignment = rf"@{{\hspace{{{scale * GAP:g}pt}}}}".join(kinds)
    room = max(_total(columns, room, scale), NARROWEST_FOOT)
    below = [
        rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}{{\footnotesize {_broken(foot, room)}}} \\" for foot in feet
    ]
    lines = [r"\toprule", *_group_headers(columns), header, r"\midrule", *rows, r"\bottomrule", *below]
    return "\n".join([rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}", *lines, r"\end{tabular}", ""])


def _broken(foot: str, room: float) -> str:
    return foot if SIZES[8] * latex.width(foot) <= room else rf"\parbox[t]{{{room:.0f}pt}}{{\raggedright {foot}\strut}}"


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
