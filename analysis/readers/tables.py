"""A table of text: its titles, its header and its columns, with the place of every cell for messages."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from unicodedata import normalize

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from .cells import MISSING, WORDS, decimal_marks, is_entry, is_word, level, plain, quoted
from .common import CELLS

TITLES = 50  # rows that may stand above the header

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|somme|gesamt|mean|average):?", re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


@dataclass
class Table:
    """Rows that are not empty. `start_at` parts them into titles, a header and a rectangle of data."""

    path: str
    rows: list[Row]
    separator: str
    comments: list[Row] = field(default_factory=list)
    rounded: set[str] = field(default_factory=set)  # the texts of numbers whose last digits a workbook has lost
    notes: list[str] = field(default_factory=list)  # what was left out or assumed, to tell the user
    header: int | None = None  # its line
    names: dict[int, str] = field(default_factory=dict)  # of the columns in use, by their place in a row

    @property
    def usual_width(self) -> int:
        """The most common width, and of equally common ones the lowest in the file."""
        return Counter(len(row.cells) for row in reversed(self.rows)).most_common(1)[0][0]

    def find_top(self, is_header: Callable[[list[Row]], bool], widest: int = CELLS) -> tuple[int, bool]:
        """Where the titles end in a table of numbers, and whether a header stands there.

        That is at the first row as wide as the data, or at the last of the rows of mere names that follow it.
        """
        rows, width = self.rows, self.usual_width
        first, *later = (place for place, row in enumerate(rows) if width <= len(row.cells) <= widest)
        for place in later[:TITLES]:
            if not _is_only_names(rows[place : place + 1000]):
                break
            first = place
        header = is_header(rows[first:])
        for place, (_, cells) in enumerate(rows[:first]):  # a row of data is no title, even if it is broken
            if sum(map(is_entry, cells)) > sum(map(is_word, cells)) and (not header or level(cells[0]) is not None):
                return place, False
        return first, header

    def start_at(self, first: int, header: bool) -> None:
        """The rows before `first` are titles. Columns without a header are named by their numbers."""
        if titles := " ".join(cell for row in self.rows[:first] for cell in row.cells if cell):
            self.notes.append(f"all above row {self.rows[first].line} is taken as a title: {quoted(titles)}")
        if self.comments:
            self.notes.append(f"comments are left out: {len(self.comments):,}, first in row {self.comments[0].line}")
        top, self.rows = self.rows[first], self.rows[first + header :]
        self.header = top.line if header else None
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
                self.names[column] = plain(name) if header else str(column + 1)

    def column(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def find(self, name: str) -> list[int]:
        """The columns of this name, in any letter case if none has it exactly."""
        found = [column for column, own in self.names.items() if own == plain(name)]
        found = found or [column for column, own in self.names.items() if own.casefold() == plain(name).casefold()]
        if not found:
            raise unknown(f"column in {self.path}", name, list(self.names.values()))
        return found

    def leave_out(self, names: Collection[str], are_labels: Callable[[str, list[str]], bool]) -> None:
        """The columns of these names, and then the first if its name and texts are those of labels."""
        given, known = {plain(name).casefold() for name in names}, set(map(str.casefold, self.names.values()))
        for whole in self.names.values():  # a list is split at its commas, so a name that has some arrives in pieces
            pieces = {piece.strip() for piece in whole.casefold().split(",")}
            if pieces <= given and not pieces <= known:
                names = [whole, *(name for name in names if plain(name).casefold() not in pieces)]
        for column in sorted({column for name in names for column in self.find(name)}):
            self.notes.append(f"column {quoted(self.names.pop(column))} is ignored")
        if len(self.names) > 1 and are_labels(self.names[first := min(self.names)], self.column(first)):
            self.refuse_totals(first)
            self.notes.append(f"column {first + 1} is taken as the labels of the rows")
            del self.names[first]

    def require_distinct_names(self) -> None:
        first: dict[str, int] = {}
        for column, name in self.names.items():
            if first.setdefault(name, column) != column or not name:
                repeated = f"the name {quoted(name)} is repeated from column {first[name] + 1}"
                cause = repeated if name else "the column has no name"
                raise InputError(f"{self.path}, row {self.header}, column {column + 1}: {cause}")

    def refuse_totals(self, column: int) -> None:
        """A row that sums up the others would pass for one more of them."""
        *above, last = self.column(column)
        if _TOTAL.fullmatch(last) and not any(last in text for text in above):
            raise self.error([column], {last}, "{} seems to sum up the rows above: remove that row")

    def note_lookalikes(self, names: Collection[str]) -> None:
        """Names that differ only in letter case, the width of letters or a last point may be slips of typing."""
        first: dict[str, str] = {}
        for name in sorted(names):
            if (other := first.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)) != name:
                self.notes.append(f"{quoted(other)} and {quoted(name)} look alike, but are taken as different names")
                break

    def convert(self, columns: Sequence[int], read: Callable[[str, str], Any]) -> dict[str, Any]:
        """What `read` makes of each text in these columns, given their decimal mark."""
        texts: dict[str, Any] = dict.fromkeys(cells[column] for _, cells in self.rows for column in columns)
        marks, ambiguous = decimal_marks(texts, self.separator)
        if ambiguous:
            raise self.error(columns, ambiguous, "{} may have decimals or thousands: write 1234 or 1.2340")
        for text in texts:
            try:
                texts[text] = read(text, marks)
            except InputError as error:
                raise self.error(columns, {text}, str(error)) from None
        return texts

    def error(self, columns: Sequence[int], texts: Collection[str], cause: str) -> InputError:
        """The error for the first cell in these columns that holds one of the texts. A first {} in `cause` is it."""
        (line, cells), column = next((row, one) for row in self.rows for one in columns if row.cells[one] in texts)
        label = "" if self.names[column] == str(column + 1) else f" ({quoted(self.names[column])})"
        cause = re.sub("^{}", lambda _: quoted(cells[column]) if cells[column] else "a missing entry", cause)
        return InputError(f"{self.path}, row {line}, column {column + 1}{label}: {cause}")


def _is_only_names(rows: list[Row]) -> bool:
    """Whether the first row has no number, and shares no word with its columns as a row with a broken value would."""
    words = ({(i, word) for i, cell in enumerate(row.cells) for word in WORDS.findall(cell.casefold())} for row in rows)
    is_valued = MISSING.fullmatch(rows[0].cells[-1]) or any(map(is_entry, rows[0].cells))
    return len(rows) > 1 and not is_valued and all(map(next(words).isdisjoint, words))
