"""Matrix Market. scipy.io.mmread rounds integers past 64 bits, and allocates whatever a header claims."""

import re
from collections.abc import Callable

from ...simulate.errors import InputError, prefix_errors
from .cells import is_count
from .common import require_shape, words_by_line

MIRRORS = {"general": 0, "symmetric": 1, "skew-symmetric": -1}  # A[j, i] = mirror · A[i, j]
WORDS_IN_VALUE = {"pattern": 0, "integer": 1, "unsigned-integer": 1, "real": 1, "double": 1}

Triplet = tuple[int, int, int, int]  # the line, the row and the column from 1, and the value


def is_market(lines: list[str]) -> bool:
    return bool(re.match(r"\s*%+\s*matrixmarket\s", next(filter(str.strip, lines), ""), re.I))


def read_market(path: str, lines: list[str], convert: Callable[[str], int]) -> tuple[int, int, int, list[Triplet]]:
    """Return the numbers of rows and columns, the sign from MIRRORS, and the entries as stored."""
    banner = " ".join(next(filter(str.strip, lines), "").lower().split())
    if not (kind := re.fullmatch(r"%+ ?matrixmarket matrix (coordinate|array) (\S+) (\S+)", banner)):
        raise InputError(f"{path} must start like %%MatrixMarket matrix coordinate integer general")
    layout, field, symmetry = kind.groups()
    if field not in WORDS_IN_VALUE or symmetry not in MIRRORS or (layout, field) == ("array", "pattern"):
        raise InputError(f"{path}: {layout} {field} {symmetry} is not read")
    mirror, body = MIRRORS[symmetry], list(words_by_line(lines))
    sizes = ["rows", "columns", "entries"] if layout == "coordinate" else ["rows", "columns"]
    if not body or len(body[0][1]) != len(sizes) or not all(map(is_count, body[0][1])):
        raise InputError(f"{path}: the first line after the comments must give the numbers of {', '.join(sizes)}")
    N, n, *stated = map(int, body.pop(0)[1])
    require_shape(path, N, n, entries=N * n)  # zeros take no room
    if mirror and n != N:
        raise InputError(f"{path} says that it is symmetric, but is {N} × {n}")
    expected = stated[0] if stated else n * (n + mirror) // 2 if mirror else N * n
    if len(body) != expected:
        raise InputError(f"{path} has {len(body):,} entries, but its header says {expected:,}")

    # An array goes down the columns: from the diagonal if symmetric, and from below it if skew.
    places = ((i + 1, j + 1) for j in range(n) for i in range(j + (mirror < 0) if mirror else 0, N))
    entries, width = [], 2 * len(stated) + WORDS_IN_VALUE[field]
    for line, words in body:
        with prefix_errors(f"{path}, line {line}"):
            if len(words) != width:
                raise InputError(f"an entry has {width} numbers, not {len(words)}")
            i, j = (int(word) if is_count(word) else 0 for word in words[:2]) if stated else next(places)
            if not (1 <= i <= N and 1 <= j <= n):
                raise InputError(f"the row must be from 1 to {N}, and the column from 1 to {n}")
            entries.append((line, i, j, 1 if field == "pattern" else convert(words[-1])))
    return N, n, mirror, entries
