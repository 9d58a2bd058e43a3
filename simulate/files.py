"""Reads a user's file within the limits: as bytes, as a zip archive, as text or as YAML."""

import gzip
import io
import re
import unicodedata
import zipfile
import zlib
from pathlib import Path
from typing import Any

import yaml

from . import limits
from .errors import InputError

MEMBERS = 10_000  # of an archive
# Text that is pasted from a page may have other spaces than plain ones in its indentation, or beside a key's colon.
_ODD_SPACE = re.compile(r"(?m)^[ -]*(?:[\w./]+(?::|(?=\s:)))?([^\S \t\r\n])")


class Given(str):
    """The name of an object that stands in for a file, such as a DataFrame. It carries that through a run's keys."""

    content: Any


def read_bytes(path: str | Path, limit: int = limits.FILE_BYTES) -> bytes:
    """Read a file, and expand it if its name ends in .gz. The limit applies to what it expands to."""
    if str(path).startswith("given:") and not Path(path).exists():
        raise InputError(f"{path} names an object that was given from Python, where a file is needed")
    opener = gzip.open if Path(path).suffix.lower() == ".gz" else open
    try:
        with opener(Path(path).expanduser(), "rb") as file:
            content = file.read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit // 2**20} MB")
    return content


def read_archive(path: str | Path, limit: int = limits.FILE_BYTES) -> io.BytesIO:
    """Copy a zip archive without its compression, so that no member can outgrow its declared size in a library."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(read_bytes(path))) as archive, zipfile.ZipFile(copy, "w") as plain:
        listed = archive.infolist()
        limits.require_at_most(f"the number of files inside {path}", len(listed), MEMBERS)
        limits.require_at_most(f"the expanded size of {path} in bytes", sum(one.file_size for one in listed), limit)
        for member in listed:
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others expand unchecked
                raise InputError(f"{path} is compressed in a way that neither NumPy nor a spreadsheet writes")
            plain.writestr(member.filename, archive.open(member).read(member.file_size))
    return copy


def read_text(path: str | Path, limit: int = limits.FILE_BYTES) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with the encoding UTF-8") from None


def read_yaml(path: str | Path) -> dict[str, Any]:
    """Read a YAML mapping. Every scalar stays text, so that 1e-400, 010 and `no` arrive as they were typed."""
    text = read_text(path, limits.YAML_BYTES)
    if odd := _ODD_SPACE.search(text):
        line, name = text.count("\n", 0, odd.end()) + 1, unicodedata.name(odd[1], "odd space").lower()
        raise InputError(f"{path}, line {line}: YAML does not take the {name} for a space: type a plain one")
    try:
        _check_shape(text, path)
        content = yaml.load(text, _TextLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{path}{place}: broken YAML: {getattr(error, 'problem', 'unreadable character')}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold lines of the form `key: value`")
    return content


class _TextLoader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:  # YAML would keep the last one in silence
                raise yaml.MarkedYAMLError(problem=f"{key.value} appears twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _check_shape(text: str, path: str | Path) -> None:
    """Refuse deep nesting, and aliases that expand to too many values, before anything is built."""
    nodes = 0
    opened: list[tuple[str | None, int]] = []
    anchored: dict[str | None, int] = {}
    for event in yaml.parse(text, yaml.BaseLoader):
        nodes += anchored.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchored[anchor] = nodes - before
        limits.require_at_most(f"the nesting in {path}", len(opened), limits.YAML_DEPTH)
        limits.require_at_most(f"the number of values in {path}", nodes, limits.YAML_NODES)
