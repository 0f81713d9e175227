"""How many threads the native core uses."""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Iterator
from pathlib import Path

from pytreerae import _core
from pytreerae.errors import UsageError, warn

_MOST_THREADS = 1024


def available_cores() -> int:
    """Within both this process's affinity and its cgroup's quota."""
    return min(len(allowed_cores()), core_quota())


def allowed_cores() -> set[int]:
    if hasattr(os, "sched_getaffinity"):
        return set(os.sched_getaffinity(0))
    return set(range(os.cpu_count() or 1))


def warn_if_bound(in_use: set[int]) -> None:
    """If a launcher gave this rank one core, and the ranks on its host leave others idle."""
    given_cores = allowed_cores()
    if len(given_cores) > 2 or not hasattr(os, "sched_setaffinity"):  # a core may count as two
        return
    with contextlib.suppress(OSError):
        os.sched_setaffinity(0, range(_MOST_THREADS))  # the system cuts it down to the job's cores
        possible = available_cores()
        os.sched_setaffinity(0, given_cores)
        if len(in_use) < possible:
            warn(
                f"the ranks on this host are bound to {len(in_use)} of its {possible} cores; "
                "start them with `mpirun --bind-to none` or `srun --cpus-per-task`"
            )


@functools.cache
def core_quota(
    groups: Path = Path("/proc/self/cgroup"), root: Path = Path("/sys/fs/cgroup")
) -> int:
    """The least quota of this process's cgroup and those above it, of either version."""
    quotas = [_MOST_THREADS]
    with contextlib.suppress(OSError, ValueError):
        for line in groups.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            for group in (Path(name), *Path(name).parents):
                folder = root / controllers / group.relative_to("/")
                with contextlib.suppress(OSError, ValueError):
                    quota, period = map(
                        int, " ".join((folder / f).read_text() for f in files).split()
                    )
                    quotas += [math.ceil(quota / period)] if quota > 0 else []
    return min(quotas)


@contextlib.contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Runs this thread's native calls on `count` threads; None means every available core."""
    if count is not None and not 1 <= count <= _MOST_THREADS:
        raise UsageError(f"threads must be from 1 to {_MOST_THREADS}, not {count}")
    try:
        _core.active_isa()
    except ValueError as error:
        raise UsageError(str(error)) from None
    previous = _core.thread_count()
    _core.set_thread_count(count or available_cores())
    try:
        yield
    finally:
        _core.set_thread_count(previous)
