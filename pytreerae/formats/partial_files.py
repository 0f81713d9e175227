"""Where a file is written before it is whole, and reclaiming what killed writers left there.

The next write of that file removes its folder, and after an hour, so does any write beside it.
"""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{8}\.pytreerae\.part", re.S)
_NAME_BYTES = 200
# Some shared file systems keep locks to one host, so another file's must also be this idle.
_IDLE_SECONDS = 3600


@contextlib.contextmanager
def partial_file(target: Path, folder_mode: int = 0o777) -> Iterator[Path]:
    """An empty file in a hidden folder beside `target`, which is locked while the block runs.

    The folder also takes any temporary file that a library makes beside the one it is given.
    """
    reclaim_partial_files(target)
    with contextlib.ExitStack() as stack:
        while True:  # until no other writer has reclaimed the folder before it was locked
            folder = target.with_name(f".{_stem(target)}.{secrets.token_hex(4)}.pytreerae.part")
            folder.mkdir(folder_mode)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            with contextlib.suppress(FileNotFoundError, BlockingIOError):
                _lock(stack.enter_context((folder / "lock").open("wb")).fileno())
                (folder / "content").touch()
                if (folder / "lock").exists():
                    break
        yield folder / "content"


def reclaim_partial_files(target: Path) -> None:
    """Removes the abandoned partial files of `target`, and the old ones of the files beside it."""
    with contextlib.suppress(OSError):
        for name in os.listdir(target.parent):  # noqa: PTH208, as a folder may hold millions
            match = _PARTIAL.fullmatch(name)
            if match is None:
                continue
            partial = target.with_name(name)
            is_of_target = match[1] == _stem(target)
            with contextlib.suppress(OSError):
                if _is_ours(partial) and (is_of_target or _is_idle(partial)):
                    _remove_unless_locked(partial)


def _stem(target: Path) -> str:
    return os.fsencode(target.name[:100])[:_NAME_BYTES].decode(errors="ignore") or "_"


def _is_ours(folder: Path) -> bool:
    return not folder.is_symlink() and (
        sys.platform == "win32" or folder.stat().st_uid == os.getuid()
    )


def _is_idle(folder: Path) -> bool:
    written = max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
    return time.time() - written > _IDLE_SECONDS


def _remove_unless_locked(folder: Path) -> None:
    if sys.platform == "win32":  # there, a file that is open cannot be removed
        (folder / "lock").unlink(missing_ok=True)
    with (folder / "lock").open("ab") as lock:
        _lock(lock.fileno())
        shutil.rmtree(folder, ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)  # Windows and NFS keep an open file


def _lock(descriptor: int) -> None:
    """Raises BlockingIOError if another holds it. A file system may have no locks."""
    if sys.platform != "win32":
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:
            pass
