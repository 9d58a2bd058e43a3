"""Splits delimited text, a workbook or a DataFrame into a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

from ...simulate.errors import InputError
from ...simulate.files import Given, read_archive
from .cells import is_word, quoted
from .common import CELLS, LINES, damage_reported
from .tables import Sheet, SheetRow, leading_cells

SEPARATORS = "\t;|,"  # in order of preference: a comma may also be a decimal comma
SAMPLE = 200  # rows that choose the separator
WORKBOOK_BYTES = 64 * 2**20  # expanded

_COMMENT = re.compile(r"\s*(%|#(?!N/A|[A-Z/0]+[!?](?! +[^\W\d])))")  # #N/A and #REF! are a spreadsheet's broken cells
_RULE = re.compile(r"(?=.*(--|:-|-:|\|-\|$))[-+:|\s]+")  # the line below the header of a Markdown table
_ROW_END = re.compile(r"[\t;|,] ?[-+.\d]{0,30}\d\n")


def split_workbook(path: str) -> Sheet:
    """Read the first visible sheet that has two rows of several cells, which a cover sheet does not."""
    import openpyxl

    tables: dict[str, Sheet] = {}
    lines = cells = 0
    with damage_reported(path, "an xlsx workbook"):
        book = openpyxl.load_workbook(read_archive(path, WORKBOOK_BYTES), read_only=True, data_only=True)
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # some writers state them wrongly
            for line, values in enumerate(sheet.values, 1):
                lines, cells = lines + 1, cells + len(values)
                if lines > LINES or cells > CELLS:
                    raise InputError(f"{path} is past the limit of {LINES:,} rows or {CELLS:,} cells")
                if any(texts := ["" if value is None else str(value).strip() for value in values]):
                    table = tables.setdefault(sheet.title, Sheet(path, [], "\t"))
                    table.rows.append(_trimmed(line, texts))
                    table.rounded |= {str(x) for x in values if isinstance(x, int | float) and abs(x) >= 2**53}
    if not tables:
        raise InputError(f"{path} has no data")
    name = max(tables, key=lambda name: sum(len(row.cells) > 1 for row in tables[name].rows) > 1)
    if len(tables) > 1:
        tables[name].notes.append(f"of the {len(tables)} sheets, only {quoted(name)} is read")
    return tables[name]


def split_frame(given: Given) -> Sheet:
    """Write a DataFrame's cells as a file would hold them. Its rows count from 1, below the names of its columns."""
    if not hasattr(frame := given.content, "itertuples"):
        raise InputError("observations are a file or a DataFrame, whose columns have names")

    def text(cell: Any) -> str:
        is_set = isinstance(cell, Iterable) and not isinstance(cell, str | dict)
        return str(sorted(map(str, cell))) if is_set else str(cell).strip()

    rows = [frame.columns, *frame.astype(object).where(frame.notna(), "").itertuples(index=False)]
    notes = ["the index is left out"] if any(frame.index.names) else []
    return Sheet(given, [SheetRow(line, list(map(text, row))) for line, row in enumerate(rows)], "\t", notes=notes)


def split_lines(path: str, lines: list[str], *, comments: bool = False) -> Sheet:
    marked = {line: text for line, text in enumerate(lines, 1) if comments and _COMMENT.match(text)}
    lines = ["\n" if line in marked else text for line, text in enumerate(lines, 1)]
    if lines and (stated := re.fullmatch(r'"?sep=([\t;|,])"?\n', lines[0])):  # Excel's convention
        lines[0], separator = "\n", stated[1]
    else:
        separator = _separator(path, lines)
    rows = [_trimmed(*row) for row in _split(path, lines, separator)]
    rows = [row for row in rows if not (separator == "|" and _RULE.fullmatch(lines[row.line - 1]))]
    if not rows:
        raise InputError(f"{path} has no data")
    for line, cells in rows:  # a cell may span lines, unless they end like rows of data
        if '"' in lines[line - 1] and any(map(_ROW_END.search, cells)):
            raise InputError(f"{path}, row {line}: a quotation mark is not closed")
    if rows[1:] and len(rows[1].cells) == len(rows[0].cells) + 1 > 2 and re.match(r'"\d+"', lines[rows[1].line - 1]):
        rows[0].cells.insert(0, "")  # R gives its row numbers no header
    apart = [_trimmed(*next(_split(path, [text], separator, line))) for line, text in marked.items()]
    table = Sheet(path, rows, separator, apart)
    if apart:
        _settle_comments(table)
    return table


def _settle_comments(table: Sheet) -> None:
    """Take a line such as `#rain,ann` as a row if the second column has such names too, or refuse it in doubt."""
    rows, width, names = table.rows, table.usual_width, leading_cells(table.rows)
    alike = [row for row in table.comments if len(row.cells) == width > 1 and re.match(r"[#%]\w", row.cells[0])]
    if alike and any(name.startswith(("#", "%")) for row in rows + alike for name in row.cells[1:2]):
        table.rows = sorted(rows + alike)
    elif any(map(is_word, rows[-1].cells[:2])):
        for row in alike:
            if row.cells[0][1:] not in names and (row > rows[0] or row.cells[1] in names):
                raise table.row_error(row, "may be a comment or a row: put a space after the sign, or quote the name")


def _trimmed(line: int, cells: list[str]) -> SheetRow:
    while not cells[-1]:
        cells.pop()
    return SheetRow(line, cells)


def _split(path: str, lines: list[str], separator: str, start: int = 1) -> Iterator[tuple[int, list[str]]]:
    if separator == " ":
        lines = [" ".join(line.split()) + "\n" for line in lines]
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), start
    try:
        for cells in reader:
            cells = list(map(str.strip, cells))
            if any(cells):
                yield line, cells
            line = start + reader.line_num
    except csv.Error:
        raise InputError(f"{path}, row {line}: a cell is too long, or a quotation mark is not closed") from None


def _separator(path: str, lines: list[str]) -> str:
    """Of the separators that split most rows or the last, choose that with the longest run of rows of one width."""
    sample = list(islice(filter(str.strip, lines), SAMPLE))
    runs = {}
    for separator in SEPARATORS:
        tidy = [line.strip() + "\n" if separator == "\t" else line for line in sample]  # outer tabs are stray space
        try:
            widths = [len(cells) for _, cells in _split(path, tidy, separator)]
        except InputError:
            continue
        if widths and (widths[-1] > 1 or 2 * widths.count(1) < len(widths)):
            runs[separator] = max(len(list(run)) for width, run in groupby(widths) if width > 1)
    return max(runs, key=runs.__getitem__, default=" ")
