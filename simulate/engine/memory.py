"""How many workers fit in this machine's memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ..errors import InputError

WORKER_BYTES = 250e6  # before it has begun a trial
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # by controller, in versions 2 and 1


def available_bytes() -> float:
    return float(min([psutil.virtual_memory().available, *_group_limits()]))


def _group_limits() -> Iterator[int]:
    """Yield the limits that Linux sets for a container or batch job, on this process's control group or one above."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.is_file() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents) if controller in LIMIT_FILES else ():
            with suppress(OSError, ValueError):  # a group with no limit says `max`
                yield int((GROUPS / controller / each / LIMIT_FILES[controller]).read_text())


def require_memory(what: str, size: float, remedy: str) -> None:
    if size > (free := available_bytes()):
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} are free: {remedy}"
        )


def workers_that_fit(trial_bytes: float) -> int:
    return max(1, int(available_bytes() // (WORKER_BYTES + trial_bytes)))
