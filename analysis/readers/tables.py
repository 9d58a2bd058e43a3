"""Splits delimited text, or a sheet of an xlsx workbook, into rows of text that know their line numbers."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from .archives import read_sheets
from .numerals import decimal_marks, quoted
from .text import CELLS, COMMENT

SEPARATORS = "\t;|,"  # in order of preference: a comma may also be a decimal comma
SAMPLE = 200  # rows from which the separator is chosen

_ROW_END = re.compile(r"[\t;|,] ?[-+.\d]{0,30}\d\n")
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|somme|gesamt|mean|average):?", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


@dataclass
class Table:
    """Rows that are not empty. `start_at` parts them into titles, a header and a rectangle of data."""

    path: str | Path
    rows: list[Row]
    separator: str
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, to tell the user
    names: dict[int, str] = field(default_factory=dict)  # of the columns in use, by their place in a row

    @property
    def usual_width(self) -> int:
        """The most common width, and of equally common ones the lowest in the file."""
        return Counter(len(row.cells) for row in reversed(self.rows)).most_common(1)[0][0]

    def start_at(self, first: int, *, header: bool) -> None:
        """The rows before `first` are titles. Columns without a header are named by their numbers."""
        for line, cells in self.rows[: min(first, 5)]:
            self.notes.append(f"row {line} is taken as a title: {quoted(' '.join(filter(None, cells)))}")
        if first > 5:
            self.notes.append(f"so are the rows down to {self.rows[first - 1].line}")
        top, self.rows = self.rows[first], self.rows[first + header :]
        if not self.rows:
            raise InputError(f"{self.path} has no data below its header in row {top.line}")
        width = len(top.cells) if header else max(self.usual_width, len(top.cells))
        limits.require_at_most(f"the number of cells in {self.path}", width * len(self.rows), CELLS)
        for line, cells in self.rows:
            if len(cells) > width:
                raise InputError(f"{self.path}, row {line} has {len(cells)} cells, but row {top.line} has fewer")
            cells += [""] * (width - len(cells))
        for column in range(width):
            name = top.cells[column] if header else ""
            if name or any(row.cells[column] for row in self.rows):
                self.names[column] = unicodedata.normalize("NFC", " ".join(name.split())) if header else str(column + 1)

    def column(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, name: str) -> list[int]:
        """The columns of this name, in any letter case if none has it exactly."""
        name = unicodedata.normalize("NFC", " ".join(name.split()))
        found = [column for column, own in self.names.items() if own == name]
        found = found or [column for column, own in self.names.items() if own.casefold() == name.casefold()]
        if not found:
            raise unknown(f"column in {self.path}", name, list(self.names.values()))
        return found

    def leave_out(self, names: Iterable[str]) -> None:
        for column in {column for name in names for column in self.find(name)}:
            del self.names[column]

    def require_distinct_names(self, line: int) -> None:
        first: dict[str, int] = {}
        for column, name in self.names.items():
            place = f"{self.path}, row {line}, column {column + 1}"
            if not name:
                raise InputError(f"{place}: the column has no name")
            if first.setdefault(name, column) != column:
                raise InputError(f"{place}: the name {quoted(name)} is repeated from column {first[name] + 1}")

    def refuse_totals(self, column: int) -> None:
        """A row that sums up the others would pass for one more of them."""
        *above, last = self.column(column)
        if _TOTAL.fullmatch(last) and not any(last in text for text in above):
            raise self.first_error([column], {last: f"{quoted(last)} seems to sum up the rows above: remove that row"})

    def decimal_marks(self, columns: Sequence[int], texts: set[str]) -> str:
        """The decimal mark of the `texts`, which are those in `columns`."""
        marks, ambiguous = decimal_marks(texts, self.separator)
        if ambiguous:
            raise self.first_error(
                columns,
                {text: f"{quoted(text)} may have decimals or thousands: write 1234 or 1.2340" for text in ambiguous},
            )
        return marks

    def first_error(self, columns: Sequence[int], causes: dict[str, str]) -> InputError:
        """The error for the first cell in these columns whose text is among `causes`."""
        line, column, text = next(
            (line, column, cells[column]) for line, cells in self.rows for column in columns if cells[column] in causes
        )
        name = self.names[column]
        label = "" if name == str(column + 1) else f" ({quoted(name)})"
        return InputError(f"{self.path}, row {line}, column {column + 1}{label}: {causes[text]}")


def split_workbook(path: str | Path) -> Table:
    """The first sheet with two rows of several cells: a cover sheet has none."""
    sheets = {
        name: rows
        for name, sheet in read_sheets(path).items()
        if (rows := [_trimmed(line, cells) for line, cells in enumerate(sheet, 1) if any(cells)])
    }
    if not sheets:
        raise InputError(f"{path} has no data")
    name = max(sheets, key=lambda name: sum(len(row.cells) > 1 for row in sheets[name]) > 1)
    notes = [f"of the {len(sheets)} sheets, only {quoted(name)} is read"] if len(sheets) > 1 else []
    return Table(path, sheets[name], "\t", notes)


def split_lines(path: str | Path, lines: list[str], *, comments: bool = False) -> Table:
    if comments:
        lines = ["\n" if COMMENT.match(line) else line for line in lines]
    if lines and (stated := re.fullmatch(r'"?sep=([\t;|,])"?\n', lines[0])):  # Excel's convention
        lines, separator = ["\n", *lines[1:]], stated[1]
    else:
        separator = _separator(path, lines)
    rows = [_trimmed(line, cells) for line, cells in _split(path, lines, separator)]
    if not rows:
        raise InputError(f"{path} has no data")
    for line, cells in rows:  # a cell may span lines, but not lines that end like rows of data
        if '"' in lines[line - 1] and any(map(_ROW_END.search, cells)):
            raise InputError(f"{path}, row {line}: a quotation mark is not closed")
    return Table(path, rows, separator)


def _trimmed(line: int, cells: list[str]) -> Row:
    while not cells[-1]:
        cells.pop()
    return Row(line, cells)


def _split(path: str | Path, lines: list[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        lines = [" ".join(line.split()) + "\n" for line in lines]
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if any(cells):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}, row {line}: a cell is too long, or a quotation mark is not closed") from None


def _separator(path: str | Path, lines: list[str]) -> str:
    """Of those that split most rows or the last, the one that gives the longest run of rows of one width."""
    sample = list(islice(filter(str.strip, lines), SAMPLE))
    runs = {}
    for separator in SEPARATORS:
        # A tab at the end of a line, or only at its start, is stray space.
        tidy = [line.strip() + "\n" if separator == "\t" else line for line in sample]
        try:
            widths = [len(cells) for _, cells in _split(path, tidy, separator)]
        except InputError:
            continue
        if widths and (widths[-1] > 1 or 2 * widths.count(1) < len(widths)):
            runs[separator] = max(len(list(run)) for width, run in groupby(widths) if width > 1)
    return max(runs, key=runs.__getitem__, default=" ")
