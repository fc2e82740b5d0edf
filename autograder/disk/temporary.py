"""Temporary folders. If a run is killed, the next run that works in the same place removes what it left.

Each holds a lock file that its run keeps locked. The system frees a lock however a process ends, so a folder whose
lock can be taken belongs to nobody.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

_PREFIX = ".autograder-temporary-"
_LOCK = ".lock"


@contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder in `parent`, or among the system's temporary files, that is removed with the `with` block."""
    parent = parent or Path(tempfile.gettempdir())
    remove_abandoned(parent)
    folder, lock = _claim(parent)
    try:
        mode = parent.stat().st_mode
        is_shared_with_group = mode & stat.S_IWGRP and not mode & stat.S_ISVTX
        if is_shared_with_group:  # In a shared course, the next run may be a colleague's.
            with suppress(OSError):
                folder.chmod(0o2770)
                os.fchmod(lock, 0o660)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        os.close(lock)
        with suppress(OSError):  # Over NFS, a file that is open keeps its folder alive.
            folder.rmdir()


def remove_abandoned(parent: Path) -> None:
    """Remove the temporary folders in `parent` whose runs have ended."""
    folders = []
    with suppress(OSError), os.scandir(parent) as entries:
        folders = [entry.path for entry in entries if entry.name.startswith(_PREFIX) and not entry.is_symlink()]
    for folder in folders:
        with suppress(OSError):  # Another user's folder stays.
            lock = _open_lock(folder)
            try:
                if lock_descriptor(lock, blocking=False) and _is_current(lock, folder):
                    shutil.rmtree(folder)
            finally:
                os.close(lock)


def _claim(parent: Path) -> tuple[Path, int]:
    """A new folder and its lock. If another run removes the folder before we have locked it, we make another."""
    while True:
        folder = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
        with suppress(FileNotFoundError):
            lock = _open_lock(folder)
            with suppress(OSError):  # On a disk without locks, no other run can take the lock either.
                lock_descriptor(lock)
            if _is_current(lock, folder):
                return Path(folder), lock
            os.close(lock)


def _open_lock(folder: str) -> int:
    return os.open(f"{folder}/{_LOCK}", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def _is_current(lock: int, folder: str) -> bool:
    """Whether this is still the folder's lock file, which another run may have removed since we opened it."""
    try:
        return os.path.samestat(os.fstat(lock), os.stat(f"{folder}/{_LOCK}"))
    except FileNotFoundError:
        return False
