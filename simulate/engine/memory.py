"""How many workers fit in this machine's memory."""

from pathlib import Path

import psutil

from ..errors import InputError

WORKER_BYTES = 250e6  # before it has begun a trial
CGROUP_LIMIT = Path("/sys/fs/cgroup/memory.max")  # of a container or a batch job


def available_bytes() -> float:
    limit = CGROUP_LIMIT.read_text().strip() if CGROUP_LIMIT.is_file() else ""
    return float(min(psutil.virtual_memory().available, int(limit) if limit.isdigit() else float("inf")))


def require_memory(what: str, size: float, remedy: str) -> None:
    if size > (free := available_bytes()):
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} are free: {remedy}"
        )


def workers_that_fit(trial_bytes: float) -> int:
    return max(1, int(available_bytes() // (WORKER_BYTES + trial_bytes)))
