"""The two formats that are zip archives: xlsx workbooks and NumPy's npz."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.files import read_bytes
from .text import CELLS, LINES

MEMBERS = 10_000
WORKBOOK_BYTES = 64 * 2**20  # expanded: about two million cells


@contextmanager
def damage_reported(path: str | Path, kind: str) -> Iterator[None]:
    """zipfile, openpyxl and NumPy raise a dozen kinds of exception for a damaged file, and document few."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{path} is damaged, or is not {kind}: {cause}") from None


def read_members(path: str | Path, limit: int) -> dict[str, bytes]:
    """The files in an archive. None is expanded past the size that it declares."""
    members = {}
    with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive:
        listed = archive.infolist()
        limits.require_at_most(f"the number of files inside {path}", len(listed), MEMBERS)
        limits.require_at_most(f"the expanded size of {path} in bytes", sum(one.file_size for one in listed), limit)
        for member in listed:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others expand unchecked
                raise InputError(f"{path} is compressed in a way that neither NumPy nor a spreadsheet writes")
            with archive.open(member) as file:
                members[member.filename] = file.read(member.file_size)
    return members


def read_sheets(path: str | Path) -> dict[str, list[list[str]]]:
    """The cells of each visible sheet, as text. A formula gives the value that was saved with it."""
    import openpyxl

    sheets: dict[str, list[list[str]]] = {}
    lines = cells = 0
    with damage_reported(path, "an xlsx workbook"):
        checked = io.BytesIO()
        with zipfile.ZipFile(checked, "w") as archive:
            for name, content in read_members(path, WORKBOOK_BYTES).items():
                archive.writestr(name, content)
        for sheet in openpyxl.load_workbook(checked, read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()  # some writers state them wrongly
            rows = sheets[sheet.title] = []
            for values in sheet.values:
                lines, cells = lines + 1, cells + len(values)
                if lines > LINES or cells > CELLS:
                    raise InputError(f"{path} is past the limit of {LINES:,} rows or {CELLS:,} cells")
                rows.append([_text(value) for value in values])
    return sheets


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()
