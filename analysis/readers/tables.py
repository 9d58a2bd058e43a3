"""A table of text, with the place of every cell for messages."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from .cells import MISSING, WORDS, decimal_marks, is_entry, is_word, level, plain, quoted
from .common import CELLS

TITLES = 50  # rows above the header
_TOTAL = re.compile(r"((grand )?totals?|sum|summe|somme|gesamt|mean|average):?", re.I)


class SheetRow(NamedTuple):
    line: int
    cells: list[str]  # stripped, without empty ones at the end


@dataclass
class Sheet:
    """Holds the rows of a file that are not empty. `start_at` cuts them to a rectangle of data."""

    path: str
    rows: list[SheetRow]
    separator: str
    comments: list[SheetRow] = field(default_factory=list)
    rounded: set[str] = field(default_factory=set)  # numbers whose last digits a workbook has lost
    notes: list[str] = field(default_factory=list)  # what was left out or assumed
    header: SheetRow | None = None
    names: dict[int, str] = field(default_factory=dict)  # of the columns in use

    @property
    def usual_width(self) -> int:
        """Return the commonest number of cells in a row. A tie goes to the later rows, since titles come first."""
        return Counter(len(row.cells) for row in reversed(self.rows)).most_common(1)[0][0]

    def find_top(self, widest: int = CELLS) -> int:
        """Return where the titles end: at the first row as wide as the data, or the last of mere names after it."""
        width = self.usual_width
        first, *later = (place for place, row in enumerate(self.rows) if width <= len(row.cells) <= widest)
        for place in later[:TITLES]:
            if not _is_only_names(self.rows[place : place + 1000]):
                break
            first = place
        return first

    def start_at(self, first: int, has_header: bool) -> None:
        """Drop the rows before `first` as titles, and name the columns by the header or else by their numbers."""
        top = self.rows[first]
        for row in self.rows[:first]:
            is_numeric = sum(map(is_entry, row.cells)) > sum(map(is_word, row.cells))
            if is_numeric and (not has_header or level(row.cells[0]) is not None):
                raise self.row_error(row, f"may be a title, or data that does not fit row {top.line}")
        if titles := " ".join(cell for row in self.rows[:first] for cell in row.cells if cell):
            self.notes.append(f"all above row {top.line} is taken as a title: {quoted(titles)}")
        if left_out := {row.line for row in self.comments}.difference(row.line for row in self.rows):
            self.notes.append(f"comments are left out: {len(left_out):,}, first in row {min(left_out)}")
        self.header, self.rows = top if has_header else None, self.rows[first + has_header :]
        if not self.rows:
            raise InputError(f"{self.path} has no data below its header")
        width = len(top.cells) if has_header else max(self.usual_width, len(top.cells))
        limits.require_at_most(f"the number of cells in {self.path}", width * len(self.rows), CELLS)
        for row in self.rows:
            if len(row.cells) > width:
                raise self.row_error(row, f"has more cells than row {top.line}")
            row.cells.extend([""] * (width - len(row.cells)))
        for column in range(width):
            if (has_header and top.cells[column]) or any(row.cells[column] for row in self.rows):
                self.names[column] = plain(top.cells[column]) if has_header else str(column + 1)

    def column(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, name: str) -> list[int]:
        """Return the columns of this name, in any letter case if none has it exactly."""
        for spell in str, str.casefold:
            if found := [column for column, own in self.names.items() if spell(own) == spell(plain(name))]:
                return found
        raise unknown(f"column in {self.path}", name, list(self.names.values()))

    def leave_out(self, names: Collection[str]) -> None:
        """Leave out these columns. A name with commas arrives in pieces, since `ignore=` is a list."""
        given, known = {plain(name).casefold() for name in names}, set(map(str.casefold, self.names.values()))
        for whole in self.names.values():
            pieces = {piece.strip() for piece in whole.casefold().split(",")}
            if pieces <= given and not pieces <= known:
                names = [whole, *(name for name in names if plain(name).casefold() not in pieces)]
        for column in sorted({column for name in names for column in self.find(name)}):
            self.notes.append(f"column {quoted(self.names.pop(column))} is ignored")

    def leave_out_labels(self, are_labels: Callable[[str, list[str]], bool]) -> None:
        """Leave out the first column if `are_labels` says so, given its name and its texts."""
        if len(self.names) > 1 and are_labels(self.names[first := min(self.names)], self.column(first)):
            self.refuse_totals(first)
            self.notes.append(f"column {first + 1} is taken as the labels of the rows")
            del self.names[first]

    def require_distinct_names(self) -> None:
        first: dict[str, int] = {}
        for column, name in self.names.items():
            if self.header and (first.setdefault(name, column) != column or not name):
                cause = f"the name {quoted(name)} is repeated" if name else "the column has no name"
                raise InputError(f"{self.path}, row {self.header.line}, column {column + 1}: {cause}")

    def refuse_totals(self, column: int) -> None:
        *above, last = self.column(column)
        if _TOTAL.fullmatch(last) and not any(last in text for text in above):
            raise self.row_error(self.rows[-1], "seems to sum up the rows above: remove it")

    def note_lookalikes(self, names: Iterable[str]) -> None:
        first: dict[str, str] = {}
        for name in sorted(names):
            if (other := first.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
                self.notes.append(f"{quoted(other)} and {quoted(name)} look alike, but are taken as different names")
                break

    def convert(self, columns: Sequence[int], read: Callable[[str, str], Any]) -> dict[str, Any]:
        """Map each text in these columns to what `read` makes of it, given their decimal mark."""
        texts: dict[str, Any] = dict.fromkeys(cells[column] for _, cells in self.rows for column in columns)
        mark, ambiguous = decimal_marks(texts, self.separator)
        if ambiguous:
            raise self.error(columns, ambiguous, "{} may have decimals or thousands: write 1234 or 1.2340")
        for text in texts:
            try:
                texts[text] = read(text, mark)
            except InputError as error:
                raise self.error(columns, {text}, str(error)) from None
        return texts

    def row_error(self, row: SheetRow, cause: str) -> InputError:
        return InputError(f"{self.path}, row {row.line}: {quoted(' '.join(row.cells))} {cause}")

    def error(self, columns: Sequence[int], texts: Collection[str], cause: str) -> InputError:
        """Blame the first cell that holds one of the texts. A leading {} in `cause` stands for that text."""
        (line, cells), column = next((row, one) for row in self.rows for one in columns if row.cells[one] in texts)
        label = f" ({quoted(self.names[column])})" if self.header and self.names[column] else ""
        cause = re.sub("^{}", lambda _: quoted(cells[column]) if cells[column] else "a missing entry", cause)
        return InputError(f"{self.path}, row {line}, column {column + 1}{label}: {cause}")


def leading_cells(rows: list[SheetRow]) -> set[str]:
    return {name for row in rows for name in row.cells[:2]}


def _is_only_names(rows: list[SheetRow]) -> bool:
    """Tell whether the first row has no number, and shares no word with its columns as broken data would."""
    words = ({(i, word) for i, cell in enumerate(row.cells) for word in WORDS.findall(cell.casefold())} for row in rows)
    top = [normalize("NFKC", cell).casefold() for cell in rows[0].cells]
    is_valued = MISSING.fullmatch(top[-1]) or top[-1].lstrip("+-") in ("inf", "infinity") or any(map(is_entry, top))
    return len(rows) > 1 and not is_valued and all(map(next(words).isdisjoint, words))
