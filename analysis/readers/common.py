"""What the readers share."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...simulate import limits
from ...simulate.errors import InputError, unknown
from ...simulate.files import read_text
from ...simulate.libraries import sparse
from ...simulate.process_state import ignoring_warnings

LINES = 2 * 10**6
CELLS = 2 * 10**7
ENTRIES = 5 * 10**7  # of a matrix, zeros included


def format_or_extension(path: str, format: str | None, known: tuple[str, ...]) -> str:
    if format is not None and format.lower() not in known:
        raise unknown("format", format, known)
    return format.lower() if format else Path(str(path).lower().removesuffix(".gz")).suffix[1:]


def require_shape(path: str, N: int, n: int, entries: int = ENTRIES) -> None:
    if N < 1 or n < 1:
        raise InputError(f"{path} holds an empty matrix: {N} × {n}")
    limits.require_at_most(f"the number of rows in {path}", N, limits.ROWS)
    limits.require_at_most(f"the number of columns in {path}", n, limits.COLUMNS)
    limits.require_at_most(f"the number of entries in {path}", N * n, entries)


def read_lines(path: str) -> list[str]:
    text = read_text(path)
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: save it with the encoding UTF-8, or give its format=")
    limits.require_at_most(f"the number of lines in {path}", max(text.count("\n"), text.count("\r")), LINES)
    limits.require_at_most(f"the number of cells in {path}", max(map(text.count, " \t,;|")), CELLS)
    return list(io.StringIO(text, newline=None))


def words_by_line(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the words of each line that is neither empty nor a comment."""
    return ((line, words) for line, words in enumerate(map(str.split, lines), 1) if words and words[0][0] not in "#%")


@contextmanager
def damage_reported(path: str, kind: str) -> Iterator[None]:
    """Report any failure as a damaged file, since libraries raise many undocumented exceptions for one."""
    try:
        with ignoring_warnings():
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{path} is damaged, or is not {kind}: {cause}") from None


def incidence(pairs: list[tuple[int, int]], shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs), bool), np.array(pairs, np.int32).reshape(-1, 2).T), shape)


def numbers_to(n: int) -> tuple[str, ...]:
    return tuple(map(str, range(1, n + 1)))


def what_was_read(path: str, *notes: str) -> str:
    return f"Read {path}: {'; '.join(notes)}."
