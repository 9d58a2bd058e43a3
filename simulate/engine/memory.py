"""How many workers fit in this machine's memory."""

from collections.abc import Iterator
from contextlib import suppress
from multiprocessing import active_children
from pathlib import Path

import psutil

from ..errors import InputError

WORKER_BYTES = 250e6  # before it has begun a trial
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, in versions 2 and 1: the files of the limit and of the use, and how memory.stat names its totals.
GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def available_bytes() -> float:
    """Return the free memory. What workers of an earlier round or run hold counts as free, since they are reused."""
    held = 0
    for worker in active_children():
        with suppress(psutil.Error):
            held += psutil.Process(worker.pid).memory_full_info().uss
    return float(held + max(0, min([psutil.virtual_memory().available, *_free_in_groups()])))


def _free_in_groups() -> Iterator[int]:
    """Yield what is left of each limit of a container or batch job, on this process's control group or one above."""
    for line in OWN_GROUPS.read_text().splitlines() if OWN_GROUPS.is_file() else ():
        _, controller, path = line.split(":", 2)
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents) if controller in GROUP_FILES else ():
            with suppress(OSError, ValueError):  # a group with no limit says `max`
                yield _free_in(GROUPS / controller / each, *GROUP_FILES[controller])


def _free_in(group: Path, limit_file: str, use_file: str, prefix: str) -> int:
    free = int((group / limit_file).read_text())
    with suppress(OSError):
        free -= int((group / use_file).read_text())
        statistics = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        # The use includes cached files, which Linux drops when it needs the room.
        free += sum(int(statistics.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))
    return free


def require_memory(what: str, size: float, remedy: str) -> None:
    if size > (free := available_bytes()):
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} are free: {remedy}"
        )


def workers_that_fit(trial_bytes: float) -> int:
    return max(1, int(available_bytes() // (WORKER_BYTES + trial_bytes)))
