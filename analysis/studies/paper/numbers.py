"""The numbers of a paper's text. Each is one cell of a table, and becomes a LaTeX command."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from ....simulate.errors import InputError, prefix_errors, unknown
from ....simulate.formulas.formula import parse
from ....simulate.libraries import pd
from ...output.outline import Outline
from ...output.result import named
from ...output.tables import latex
from ...output.tables.digits import readable, readable_column, with_intervals
from ...output.tables.formulas import column_of, in_each_row, numbers_in
from ...output.tables.table import Table

UNKNOWN = "??"
MENTION = re.compile(r"\\([A-Za-z]+)")  # of a number, in `says`


@dataclass(frozen=True)
class QuotedNumber:
    name: str
    table: str | None
    column: str
    where: dict[str, str]  # the values that its row has

    def rows(self, table: Table, keys: list[str]) -> Table:
        """Return the rows that have the number's values in these columns."""
        for key in keys:
            table = table.take(_is_equal(table, key, self.where[key]))
        return table

    def not_one(self, rows: pd.DataFrame, keys: list[str]) -> InputError:
        if rows.empty:
            return InputError(f"no row has {', '.join(f'{key}={text}' for key, text in self.where.items())}")
        differing = [key for key in keys if rows[key].nunique(dropna=False) > 1]
        return InputError(f"{len(rows)} rows fit, and one must: give {' or '.join(differing) or 'more of its columns'}")

    def require_columns(self, table: Table) -> None:
        for column in self.column, *self.where:
            if column not in (*table, *table.variables):
                raise unknown("column", column, list(table))

    def check(self, outline: Outline) -> None:
        """Require before any trial that it picks one cell, as far as the keys of the cells can tell."""
        table = outline.blank(self.table)
        self.require_columns(table)
        filled = [key for key in table.keys if table[key].notna().any() or key == "k"]  # k follows from p
        # A variable may decide nothing but N, and then a table with a row for all N lacks it.
        sure = [key for key in table.main if key not in table.variables.values()]
        known = [key for key in filled if key in (*sure, *self.where)]
        if not known:
            return
        rows = self.rows(table, [key for key in self.where if key in (*known, *table.variables)])
        cells = rows.frame[known].drop_duplicates()
        keys_decide = table.schema.has_every_cell and set(self.where) <= set(table.keys)
        if cells.empty or (keys_decide and len(cells) > 1):
            raise self.not_one(cells, known)

    def found(self, tables: dict[str, Table]) -> Found:
        with prefix_errors(f"number {self.name}"):
            table = named("table", self.table, tables)
            self.require_columns(table)
            if len(rows := self.rows(table, list(self.where))) != 1:
                raise self.not_one(rows.frame, rows.keys)
        return Found.of(self.name, rows, self.column if self.column in rows else rows.variables[self.column])


def _is_equal(table: Table, key: str, text: str) -> Any:
    """Compare a column with a typed value: numbers up to rounding, and texts up to spaces and else to case."""
    if not len(table):
        return slice(0)
    if key in numbers_in(table) and not pd.api.types.is_bool_dtype(table.frame.get(key)):
        if key == "seed":  # too large for a float
            with suppress(ValueError):
                return table[key] == int(text)
        return np.isclose(column_of(key, table), in_each_row(parse(text), table), rtol=1e-12, atol=0)
    plain = ["".join(readable(value).split()) for value in table[key]]
    typed = "".join(text.split())
    return [each == typed if typed in plain else each.lower() == typed.lower() for each in plain]


@dataclass(frozen=True)
class Found:
    name: str
    body: str  # LaTeX
    comment: str  # all its digits, and its interval
    note: str  # why it must not be quoted as it is

    @staticmethod
    def of(name: str, row: Table, column: str) -> Found:
        """Typeset a cell with the digits that it has in a table."""
        [value], [reason] = row[column].tolist(), row.reasons_to_doubt(column)
        note = reason and f"it has a remark: {reason}"
        if pd.isna(value):
            return Found(name, UNKNOWN, "", f"it is not known, and reads {UNKNOWN}; {note}".strip("; "))
        if not pd.api.types.is_numeric_dtype(row[column]) or pd.api.types.is_bool_dtype(row[column]):
            return Found(name, latex.text(str(value)), "", note)
        body, comment = latex.number(readable_column(row, column)[0]), repr(value)
        if estimate := row.estimate_of(column):
            [digits] = with_intervals(row, estimate)
            if column == estimate and not (digits.low and digits.high):
                body = latex.with_interval(digits)
            comment = "{} [{}, {}]".format(*(row[each].tolist()[0] for each in (estimate, *row.column(estimate).ends)))
        return Found(name, _in_mathematics(body), comment, note)

    @property
    def line(self) -> str:
        return rf"\newcommand{{\{self.name}}}{{{self.body}}}" + (f"  % {self.comment}" if self.comment else "")

    @property
    def in_words(self) -> str:
        from pylatexenc.latex2text import LatexNodes2Text

        return str(LatexNodes2Text().latex_to_text(self.body))


def _in_mathematics(digits: str) -> str:
    return digits if re.fullmatch(r"[\d.]+", digits) else rf"\ensuremath{{{digits}}}"


def read_numbers(listed: dict[str, Any], says: str, usual_table: str | None, outline: Outline) -> list[QuotedNumber]:
    numbers = []
    for name, keys in listed.items():
        with prefix_errors(f"number {name}"):
            if not re.fullmatch("(?!end)[A-Za-z]+", name):
                raise InputError("the name of a LaTeX command has letters alone, and does not start with `end`")
            if name in latex.COMMANDS:
                raise InputError(f"LaTeX has a command \\{name} already: choose another name")
            if not isinstance(keys, dict) or "column" not in keys or not all(isinstance(x, str) for x in keys.values()):
                raise InputError("give its column and the values in its row, as in {column: mean, n: 256}")
            where = {key: text for key, text in keys.items() if key not in ("table", "column")}
            numbers.append(QuotedNumber(name, keys.get("table", usual_table), keys["column"], where))
            numbers[-1].check(outline)
    for name in MENTION.findall(says):
        if name not in listed:
            raise InputError(f"unknown number \\{name} in says, which is plain text that can quote its entry's numbers")
    return numbers
