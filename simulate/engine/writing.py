"""Writes a file whole or not at all, and sweeps away what a killed writer left."""

import os
import re
import socket
import time
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

import psutil

HOST = f"{zlib.crc32(socket.gethostname().encode()):08x}"
TEMPORARY = re.compile(r"\.[0-9a-f]{32}(?:-(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9}))?\.tmp")
STALE_SECONDS = 3600  # after this long, a file is taken for abandoned even if its writer cannot be seen from here


def write_atomically(path: Path, content: bytes) -> None:
    """Write so that after a crash at any moment, `path` is whole or as it was."""
    temporary = path.with_name(f".{uuid.uuid4().hex}-{HOST}-{os.getpid()}.tmp")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            temporary.replace(path)
        except FileNotFoundError:  # another run swept it away, as it may if this one was suspended for long
            write_atomically(path, content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()


def sweep_temporaries(out: Path) -> None:
    """Remove the half-written files of killed runs from a run's folder, and leave those of runs that still go on."""
    for path in (path for folder in (".", "*", "trials/*") for path in out.glob(f"{folder}/.*.tmp")):
        with suppress(OSError):
            if name := TEMPORARY.fullmatch(path.name):
                has_ended = name["host"] == HOST and not _is_running(int(name["pid"]))
                if has_ended or time.time() - path.stat().st_mtime > STALE_SECONDS:
                    path.unlink()


def _is_running(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False
