"""Splits delimited text, or a sheet of an xlsx workbook, into rows of text that know their line numbers."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .text import COMMENT

SEPARATORS = "\t;|,"  # in order of preference: a comma may also be a decimal comma
SAMPLE = 200  # rows from which the separator is chosen


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, and without the empty ones at the end


def split_lines(path: str | Path, lines: list[str], *, comments: bool = False) -> list[Row]:
    """The rows that are not empty."""
    if comments:
        lines = ["\n" if COMMENT.match(line) else line for line in lines]
    if lines and (stated := re.fullmatch(r'"?sep=([\t;|,])"?\n', lines[0])):  # Excel's convention
        lines, separator = ["\n", *lines[1:]], stated[1]
    else:
        separator = _separator(path, lines)
    return [trimmed(line, cells) for line, cells in _split(path, lines, separator)]


def trimmed(line: int, cells: list[str]) -> Row:
    while cells and not cells[-1]:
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
        try:
            widths = [len(cells) for _, cells in _split(path, [line.lstrip(" ") for line in sample], separator)]
        except InputError:
            continue
        if widths and (widths[-1] > 1 or 2 * widths.count(1) < len(widths)):
            runs[separator] = max(len(list(run)) for width, run in groupby(widths) if width > 1)
    return max(runs, key=runs.__getitem__, default=" ")
