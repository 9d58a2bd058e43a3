"""The store: immutable Parquet parts with one row per trial, in one folder for each kind of experiment.

A part is named `<cell>-<first trial>-<end>-<CRC-32 of its bytes>.parquet`. So a listing tells which trials are there,
damage shows before a part is read, no lock is needed, and copying one store into another merges them.
"""

import re
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError
from .experiment import Columns, Experiment
from .writing import write_atomically

FORMAT = 1
CHUNK = 2**20  # the most trials in a part, and in memory at once
PART_NAME = re.compile(r"([0-9a-f]{24})-(\d+)-(\d+)-([0-9a-f]{8}).*\.parquet")


class Part(NamedTuple):
    start: int
    stop: int
    checksum: str
    path: Path


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listed: dict[str, dict[str, list[Part]]] = {}
        self._sound: dict[str, list[Part]] = {}
        self._latest: dict[str, tuple[str, range, Columns]] = {}  # the latest read of each kind
        # The version is in the marker's name, so that a merge by copying cannot overwrite a newer one.
        for marker in folder.glob("_format_*"):
            if marker.name != f"_format_{FORMAT}":
                version = marker.name.removeprefix("_format_")
                raise InputError(f"{folder} has store format {version}, and this learnopt reads {FORMAT}: upgrade it")

    def missing(self, experiment: Experiment, trials: range) -> list[range]:
        return [piece for piece, part in self._cover(experiment, trials) if part is None]

    def add(self, experiment: Experiment, trials: range, content: bytes) -> None:
        parts, checksum = self._parts(experiment), _checksum(content)
        path = self.folder / experiment.kind / f"{experiment.identity}-{trials.start}-{trials.stop}-{checksum}.parquet"
        if not parts:
            path.parent.mkdir(parents=True, exist_ok=True)
            (self.folder / f"_format_{FORMAT}").open("a").close()
        write_atomically(path, content)
        parts.append(Part(trials.start, trials.stop, checksum, path))

    def chunks(self, experiment: Experiment, count: int) -> Iterator[Columns]:
        """Yield the first `count` trials, cut at fixed places, so that sums round alike however the parts were cut."""
        for start in range(0, count, CHUNK):
            yield self.read(experiment, min(count, start + CHUNK), start)

    def read(self, experiment: Experiment, stop: int, start: int = 0) -> Columns:
        """Return what these trials showed, in order and once each. A masked or absent value comes back as NaN.

        Several quantities come from one experiment, so the latest read is kept. Do not write into its arrays.
        """
        identity, held, columns = self._latest.get(experiment.kind, ("", range(0), {}))
        if identity != experiment.identity or start != held.start or stop > held.stop:
            columns = self._read(experiment, start, stop)
            self._latest[experiment.kind] = experiment.identity, range(start, stop), columns
        return {name: column[: stop - start] for name, column in columns.items()}

    def _read(self, experiment: Experiment, start: int, stop: int) -> Columns:
        tables, labels = [], {"cell", "trial", *experiment.labels}
        for piece, part in self._cover(experiment, range(start, stop)):
            if part is None:
                raise LookupError(f"trials {piece.start} to {piece.stop - 1} of {experiment} are not stored")
            with pq.ParquetFile(part.path) as file:
                table = file.read([name for name in file.schema_arrow.names if name not in labels], use_threads=False)
            tables.append(table.slice(piece.start - part.start, len(piece)))
        whole = pa.concat_tables(tables, promote_options="permissive")  # parts of an older or wider kind have others
        return {name: whole[name].to_numpy() for name in whole.column_names}

    def _cover(self, experiment: Experiment, trials: range) -> Iterator[tuple[range, Part | None]]:
        """Cut `trials` into pieces, each with a part that holds it, or None."""
        reached = trials.start
        of_wider = self._parts(experiment.wider) if experiment.wider else []
        for part in sorted(self._parts(experiment) + of_wider):
            start, stop = max(part.start, reached), min(part.stop, trials.stop)
            if start < stop:
                if reached < start:
                    yield range(reached, start), None
                yield range(start, stop), part
                reached = stop
        if reached < trials.stop:
            yield range(reached, trials.stop), None

    def _parts(self, experiment: Experiment) -> list[Part]:
        if experiment.kind not in self._listed:
            self._listed[experiment.kind] = _list_parts(self.folder / experiment.kind)
        if experiment.identity not in self._sound:
            listed = self._listed[experiment.kind].pop(experiment.identity, [])
            self._sound[experiment.identity] = [part for part in listed if self._keep_if_sound(part)]
        return self._sound[experiment.identity]

    def _keep_if_sound(self, part: Part) -> bool:
        with suppress(FileNotFoundError):  # another run may have set it aside first
            if _checksum(part.path.read_bytes()) == part.checksum:
                return True
            aside = self.folder / "_damaged"
            aside.mkdir(exist_ok=True)
            part.path.replace(aside / part.path.name)
            warnings.warn(f"{part.path} is damaged: moved to {aside}, and its trials are computed again", stacklevel=1)
        return False


def encode(experiment: Experiment, trials: range, outcomes: list[Columns]) -> bytes:
    """Return the bytes of a part. Workers make them, which leaves the coordinator only the write."""
    values = pa.concat_tables(pa.table(columns) for columns in outcomes)
    first = pa.array(np.zeros(len(trials), np.int32))
    labels = {
        name: pa.nulls(len(trials), pa.int64()) if value is None else pa.DictionaryArray.from_arrays(first, [value])
        for name, value in {"cell": experiment.identity, **experiment.labels}.items()
    }
    numbers = {"trial": np.arange(trials.start, trials.stop)}
    table = pa.table(labels | numbers | dict(zip(values.column_names, values.columns, strict=True)))
    sink = pa.BufferOutputStream()
    pq.write_table(
        table,
        sink,
        compression="zstd",
        use_dictionary=list(labels),
        column_encoding={"trial": "DELTA_BINARY_PACKED"},
        write_statistics=False,
        store_schema=False,  # so that labels come back as plain values
    )
    return bytes(sink.getvalue())


def _checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}"


def _list_parts(folder: Path) -> dict[str, list[Part]]:
    parts = defaultdict(list)
    for path in folder.glob("*.parquet"):
        if name := PART_NAME.fullmatch(path.name):
            parts[name[1]].append(Part(int(name[2]), int(name[3]), name[4], path))
    return parts
