"""Fills and reads the folder that a child works in.

The child may have put anything there, so links are never followed and every walk is bounded.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from autograder.disk import MB
from autograder.disk.contents import Files
from autograder.disk.folders import parents, remove

MOST_ENTRIES, MOST_DEPTH, MOST_NAME_BYTES = 20_000, 40, 1000
OWNER_ONLY = 0o700
MOST_KEPT = 50 * MB  # Of the files that a notebook writes.
STORE = ".ipython/db"  # IPython's database, in a child's home.
_VARIABLES = f"{STORE}/autorestore/"  # Where `%store` keeps variables.
STORED = "/stored/"  # The prefix of stored variables among a notebook's files, so the next notebook finds them too.

Listing = set[tuple[str, int, int]]  # Each entry's path, size and time of last change.


def _walk(path: str, parent: int | None = None, prefix: str = "") -> Iterator[tuple[str, int, os.stat_result]]:
    """Yield each entry's relative path, a descriptor of its folder, and its status.

    The child may be changing the entries meanwhile, so a folder that cannot be read is passed over.
    """
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    status = entry.stat(follow_symlinks=False)
                    yield prefix + entry.name, folder, status
                    if stat.S_ISDIR(status.st_mode) and prefix.count("/") < MOST_DEPTH:
                        yield from _walk(entry.name, folder, f"{prefix}{entry.name}/")
        finally:
            os.close(folder)


def _read(name: str, folder: int, size: int) -> bytes | None:
    """Read up to `size` bytes of an entry that `_walk` gave. None unless it is a readable regular file."""
    with suppress(OSError):
        descriptor = os.open(name.rpartition("/")[2], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            return os.read(descriptor, size) if stat.S_ISREG(os.fstat(descriptor).st_mode) else None
        finally:
            os.close(descriptor)
    return None


def _place_of(name: str) -> str:
    """Where in a workspace a notebook's file or stored variable belongs."""
    return f"home/{_VARIABLES}{name.removeprefix(STORED)}" if name.startswith(STORED) else f"work/{name}"


def overlay(lower: Files, upper: Files) -> Files:
    """Merge two sets of files, with `upper` on top.

    A file of `lower` also gives way if `upper` has a folder of its name, or a file in place of one of its folders.
    """
    if not upper:
        return lower
    upper_folders = {parent for name in upper for parent in parents(name)}
    kept = {
        name: content
        for name, content in lower.items()
        if name not in upper_folders and upper.keys().isdisjoint(parents(name))
    }
    return kept | upper


def _is_intact(name: str, folder: int, status: os.stat_result, content: bytes) -> bool:
    """Whether an entry is just as `Workspace.restore` wrote it: a regular file with one name, and this content."""
    is_lone_file = status.st_mode == stat.S_IFREG | OWNER_ONLY and status.st_nlink == 1
    return is_lone_file and status.st_size == len(content) and _read(name, folder, len(content)) == content


class Workspace:
    """The folder of a runner's kernels, or of its judges. It holds `work`, where the notebook runs, and `home`.

    It serves job after job, so that large data files are written once.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self._restored_bytes = 0
        os.mkdir(root)

    def restore(self, files: Files) -> None:
        """Make the workspace hold exactly these files, writing only those that differ. No child may be alive."""
        self._restored_bytes = sum(map(len, files.values()))
        missing_files = {_place_of(name): content for name, content in files.items()}
        missing_folders = {parent for name in missing_files for parent in parents(name)} | {"work", "home"}
        for name, folder, status in _walk(self.root):
            is_usable_folder = stat.S_ISDIR(status.st_mode) and status.st_mode & OWNER_ONLY == OWNER_ONLY
            if name in missing_folders and is_usable_folder:
                missing_folders.remove(name)
            elif name in missing_files and _is_intact(name, folder, status, missing_files[name]):
                del missing_files[name]
            else:
                remove(f"{self.root}/{name}")
        for name in sorted(missing_folders):
            os.mkdir(f"{self.root}/{name}")
        for name, content in missing_files.items():
            if not name.endswith("/"):
                with open(f"{self.root}/{name}", "xb", opener=partial(os.open, mode=OWNER_ONLY)) as file:
                    file.write(content)

    def written(self, before: Files) -> Files:
        """What a notebook leaves: the folders in `work`, its new or changed regular files, and stored variables."""
        files: Files = {}
        room = MOST_KEPT
        for name, folder, status in islice(chain(_walk(f"{self.root}/work"), self._stored_variables()), MOST_ENTRIES):
            if not name.isprintable() or len(name.encode()) > MOST_NAME_BYTES:
                continue
            if stat.S_ISDIR(status.st_mode):
                files[f"{name}/"] = b""
            elif stat.S_ISREG(status.st_mode) and status.st_size <= room:
                content = _read(name, folder, status.st_size)
                if content is not None and content != before.get(name):
                    files[name] = content
                    room -= len(content)
        return files

    def _stored_variables(self) -> Iterator[tuple[str, int, os.stat_result]]:
        """The files that `%store` wrote, as `_walk` gives them, under the names that they have in `Files`."""
        for name, folder, status in _walk(f"{self.root}/home"):
            if name.startswith(_VARIABLES):
                yield STORED + name.removeprefix(_VARIABLES), folder, status

    def listing(self, *, folders: bool = False) -> Listing:
        """Each file, and with `folders` each folder too. Two listings differ if anything was written in between."""
        return {
            (name, status.st_size, status.st_ctime_ns)
            for name, _, status in islice(_walk(self.root), MOST_ENTRIES)
            if folders or not stat.S_ISDIR(status.st_mode)
        }

    def exceeds(self, most_bytes: int) -> bool:
        """Whether the workspace has grown by more than this since it was restored, or has too many entries to count."""
        sizes = [status.st_blocks * 512 for _, _, status in islice(_walk(self.root), MOST_ENTRIES)]
        return len(sizes) == MOST_ENTRIES or sum(sizes) - self._restored_bytes > most_bytes
