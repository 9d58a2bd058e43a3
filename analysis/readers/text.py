"""The lines of a text file with their numbers, and a reader for formats that are one long list of counts."""

import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from ...simulate.files import read_text
from .numerals import is_count, quoted

LINES = 2 * 10**6
CELLS = 2 * 10**7
ENTRIES = 5 * 10**7  # of a matrix, zeros included

COMMENT = re.compile(r"\s*[#%](?!N/A|[A-Z/0]+[!?])")  # #N/A and #REF! are a spreadsheet's broken cells


def choose_format(path: str | Path, format: str | None, known: tuple[str, ...]) -> str | None:
    """The format that was asked for, or else the extension if it is a known one."""
    if format is None:
        extension = Path(path).suffix[1:].lower()
        return extension if extension in known else None
    if format.lower() not in known:
        raise unknown("format", format, known)
    return format.lower()


def require_shape(path: str | Path, N: int, n: int) -> None:
    if N < 1 or n < 1:
        raise InputError(f"{path} holds an empty matrix: {N} × {n}")
    limits.require_at_most(f"the number of rows in {path}", N, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    limits.require_at_most(f"the number of entries in {path}", N * n, ENTRIES)


def read_lines(path: str | Path) -> list[str]:
    """The lines, whichever system's line ends they have."""
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it with the encoding UTF-8, or give its format=")
    limits.require_at_most(f"the number of lines in {path}", max(text.count("\n"), text.count("\r")), LINES)
    separators = max(map(text.count, " \t,;|"))
    limits.require_at_most(f"the number of cells in {path}", separators, CELLS)
    return list(io.StringIO(text, newline=None))


def words_by_line(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither empty nor a comment."""
    for line, text in enumerate(lines, 1):
        if not COMMENT.match(text) and (words := text.split()):
            yield line, words


class Counts:
    """The words of a file, taken a few at a time. Line breaks mean nothing."""

    def __init__(self, path: str | Path, lines: list[str]) -> None:
        self.path = path
        self.words = ((line, word) for line, words in words_by_line(lines) for word in words)

    def take(self, count: int, what: str, least: int = 0, most: int = 10**18) -> list[int]:
        taken = []
        for line, word in self.skip(count, what):
            if not is_count(word) or not least <= int(word) <= most:
                bounds = f" from {least} to {most:,}" if most < 10**18 else f" from {least} up"
                raise InputError(f"{self.path}, line {line}: {quoted(word)} in {what} is not a whole number{bounds}")
            taken.append(int(word))
        return taken

    def skip(self, count: int, what: str) -> list[tuple[int, str]]:
        words = list(islice(self.words, count))
        if len(words) < count:
            raise InputError(f"{self.path} ends too soon, in {what}")
        return words

    def finish(self) -> None:
        for line, word in self.words:
            raise InputError(f"{self.path}, line {line}: {quoted(word)} comes after all that the header announces")
