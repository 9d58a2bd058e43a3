"""What all readers share: the choice of a format, the limits, a file's lines, and the line on what was read."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from ...simulate.files import read_text

LINES = 2 * 10**6
CELLS = 2 * 10**7
ENTRIES = 5 * 10**7  # of a matrix, zeros included


def choose_format(path: str, format: str | None, known: tuple[str, ...]) -> str:
    """The format that was asked for, or else the extension."""
    if format is not None and format.lower() not in known:
        raise unknown("format", format, known)
    return format.lower() if format else Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def require_shape(path: str, N: int, n: int) -> None:
    if N < 1 or n < 1:
        raise InputError(f"{path} holds an empty matrix: {N} × {n}")
    limits.require_at_most(f"the number of rows in {path}", N, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    limits.require_at_most(f"the number of entries in {path}", N * n, ENTRIES)


def read_lines(path: str) -> list[str]:
    """The lines, whichever system's line ends they have."""
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it with the encoding UTF-8, or give its format=")
    limits.require_at_most(f"the number of lines in {path}", max(text.count("\n"), text.count("\r")), LINES)
    limits.require_at_most(f"the number of cells in {path}", max(map(text.count, " \t,;|")), CELLS)
    return list(io.StringIO(text, newline=None))


def words_by_line(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and the words of each line that is neither empty nor a comment."""
    return ((line, words) for line, words in enumerate(map(str.split, lines), 1) if words and words[0][0] not in "#%")


@contextmanager
def damage_reported(path: str, kind: str) -> Iterator[None]:
    """zipfile, openpyxl, NumPy and networkx raise a dozen kinds of exception for a damaged file, and document few."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{path} is damaged, or is not {kind}: {cause}") from None


def what_was_read(path: str, *notes: str) -> str:
    """The line by which a user can check that a file was understood."""
    return f"Read {path}: {'; '.join(notes)}."
