"""How many processes a job should have on this machine."""

import multiprocessing
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_START_UP_SECONDS = 0.7
_IDLE_PROCESS_BYTES = 250e6
_MOST_ON_WINDOWS = 61
# By controller, for versions 2 and 1 of Linux's control groups: the limit's file, and the use that cannot be freed.
_MEMORY_ACCOUNTS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def process_count(workers: int | None, seconds: float, memory: int) -> int:
    """For a job of so many `seconds` on one core, of which each process needs `memory` bytes."""
    # A daemon, such as a DataLoader's worker, may have no children.
    if workers == 1 or (workers is None and seconds < _START_UP_SECONDS) or multiprocessing.current_process().daemon:
        return 1
    import loky

    # Another process pays only if its share of the work outlasts its start-up.
    wanted = workers or min(loky.cpu_count(), 1 + int(seconds / _START_UP_SECONDS), _MOST_ON_WINDOWS)
    return max(1, min(wanted, int(0.8 * free_memory() / (memory + _IDLE_PROCESS_BYTES))))


def free_memory(root: Path = Path("/")) -> int:
    """In a container or a SLURM job, psutil reports the whole machine's."""
    import psutil

    return min([psutil.virtual_memory().available, *_room_in_control_groups(root)])


def _room_in_control_groups(root: Path) -> Iterator[int]:
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller not in _MEMORY_ACCOUNTS:
            continue
        limit, use = _MEMORY_ACCOUNTS[controller]
        group = PurePosixPath(path.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controller / level
            # A level may be hidden from a container, and one without a limit says "max".
            with suppress(OSError, ValueError):
                uses = dict(entry.split() for entry in (folder / "memory.stat").read_text().splitlines())
                yield int((folder / limit).read_text()) - int(uses.get(use, 0))
