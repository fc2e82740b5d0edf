"""Fills and reads the folder that a child works in.

The child may have put anything there, so links are never followed and every walk is bounded.
"""

import math
import mmap
import os
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import chain, islice
from typing import IO

from autograder.disk import MB
from autograder.disk.contents import Content, Files, is_in_file, pieces_of
from autograder.disk.folders import folders_of, remove

MOST_ENTRIES, MOST_DEPTH, MOST_NAME_BYTES = 20_000, 40, 1000  # The entries are those beyond what was restored.
OWNER_ONLY = 0o700
MOST_KEPT = 50 * MB  # Of the files that a notebook writes.
STORE = ".ipython/db"  # IPython's database, in a child's home.
_VARIABLES = f"{STORE}/autorestore/"  # Where `%store` keeps variables.
STORED = "/stored/"  # The prefix of stored variables among a notebook's files, so the next notebook finds them too.
# The time for which a measure of the workspace's size is reused, for each entry that was restored, and at most.
_REUSE_SECONDS_AN_ENTRY, _MOST_REUSE_SECONDS = 50e-6, 2.0

_Stamp = tuple[int, int]  # A file's inode and time of last change, which no process can set.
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


def _open(name: str, folder: int) -> IO[bytes]:
    """Open an entry that `_walk` gave. Raises OSError unless it is a readable regular file."""
    descriptor = os.open(name.rpartition("/")[2], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError(f"{name} is not a regular file")
    return open(descriptor, "rb", buffering=0)


def _stamp_of(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_ctime_ns


def _place_of(name: str) -> str:
    """Where in a workspace a notebook's file or stored variable belongs."""
    return f"home/{_VARIABLES}{name.removeprefix(STORED)}" if name.startswith(STORED) else f"work/{name}"


def overlay(lower: Files, upper: Files) -> Files:
    """Merge two sets of files, with `upper` on top.

    A file of `lower` also gives way if `upper` has a folder of its name, or a file in place of one of its folders.
    """
    if not upper:
        return lower
    upper_folders = folders_of(upper)
    replaced = tuple(f"{folder}/" for folder in folders_of(lower) if folder in upper)
    kept = {
        name: content for name, content in lower.items() if name not in upper_folders and not name.startswith(replaced)
    }
    return kept | upper


class Workspace:
    """The folder of a runner's kernels, or of its judges. It holds `work`, where the notebook runs, and `home`.

    It serves job after job, so that large data files are written once. Nor are they read again while their stamps show
    that nothing has touched them.
    """

    def __init__(self, root: str) -> None:
        self.root = root
        self._stamped: dict[str, tuple[_Stamp, Content]] = {}  # By place: what a file holds while it has this stamp.
        self._restored_bytes = self._restored_entries = 0
        self._growth, self._measured_at = 0.0, 0.0
        os.mkdir(root)

    def restore(self, files: Files) -> None:
        """Make the workspace hold exactly these files, writing only those that differ. No child may be alive."""
        wanted = {_place_of(name): content for name, content in files.items()}
        missing_folders = folders_of(wanted) | {"work", "home"}
        self._restored_entries = len(wanted) + len(missing_folders)
        present: dict[str, os.stat_result] = {}
        for name, folder, status in _walk(self.root):
            is_lone_file = status.st_mode == stat.S_IFREG | OWNER_ONLY and status.st_nlink == 1
            if is_lone_file and name in wanted and self._holds(name, folder, status, wanted[name]):
                present[name] = status
            elif name in missing_folders and stat.S_ISDIR(status.st_mode) and status.st_mode & OWNER_ONLY == OWNER_ONLY:
                missing_folders.remove(name)
            else:
                remove(f"{self.root}/{name}")
        for name in sorted(missing_folders):
            os.mkdir(f"{self.root}/{name}")
        for name, content in wanted.items():
            if name not in present and not name.endswith("/"):
                present[name] = self._write(name, content)
        self._note_stamps(present, wanted)
        self._restored_bytes = sum(status.st_blocks * 512 for status in present.values())
        self._growth, self._measured_at = 0, time.monotonic()

    def _write(self, place: str, content: Content) -> os.stat_result:
        with open(f"{self.root}/{place}", "xb", opener=partial(os.open, mode=OWNER_ONLY)) as file:
            file.writelines(pieces_of(content))
            file.flush()
            return os.fstat(file.fileno())

    def _holds(self, place: str, folder: int, status: os.stat_result, content: Content) -> bool:
        """Whether a regular file that `_walk` gave has this content. It is read only if its stamp cannot tell."""
        if status.st_size != len(content):
            return False
        stamp, stamped_content = self._stamped.get(place, (None, None))
        if stamp == _stamp_of(status):
            return stamped_content is content or stamped_content == content
        with suppress(OSError), _open(place, folder) as file:
            return is_in_file(content, file)
        return False

    def _note_stamps(self, statuses: dict[str, os.stat_result], contents: Files) -> None:
        """Keep each stamp that any later write is sure to change.

        A disk's clock moves in ticks, and a second write within one leaves the same time. So a stamp of the present
        tick is not kept, and that file is read once more.
        """
        self._stamped = {}
        if statuses and self._stamps_every_write:
            os.utime(self.root)
            now = os.stat(self.root).st_ctime_ns
            self._stamped = {
                place: (_stamp_of(status), contents[place])
                for place, status in statuses.items()
                if status.st_ctime_ns < now
            }

    @cached_property
    def _stamps_every_write(self) -> bool:
        """Whether this disk notes the time even of a write through a memory map. Linux's tmpfs does not."""
        with suppress(OSError, ValueError), tempfile.TemporaryFile(dir=self.root, buffering=0) as file:
            file.write(b"0")
            os.utime(file.fileno(), (0, 0))
            with mmap.mmap(file.fileno(), 1) as mapped:
                mapped[0] += 1  # Reading first is what hides the write.
                return os.fstat(file.fileno()).st_mtime_ns != 0
        return False

    def written(self, before: Files) -> Files:
        """What a notebook leaves: the folders in `work`, its new or changed regular files, and stored variables."""
        files: Files = {}
        room = MOST_KEPT
        entries = chain(_walk(f"{self.root}/work"), self._stored_variables())
        for name, folder, status in islice(entries, self._most_entries):
            if not name.isprintable() or len(name.encode()) > MOST_NAME_BYTES:
                continue
            if stat.S_ISDIR(status.st_mode):
                files[f"{name}/"] = b""
            elif stat.S_ISREG(status.st_mode) and status.st_size <= room:
                if name in before and self._holds(_place_of(name), folder, status, before[name]):
                    continue
                with suppress(OSError), _open(name, folder) as file:
                    files[name] = file.read(status.st_size)
                    room -= len(files[name])
        return files

    @property
    def _most_entries(self) -> int:
        return self._restored_entries + MOST_ENTRIES

    def _stored_variables(self) -> Iterator[tuple[str, int, os.stat_result]]:
        """The files that `%store` wrote, as `_walk` gives them, under the names that they have in `Files`."""
        for name, folder, status in _walk(f"{self.root}/home"):
            if name.startswith(_VARIABLES):
                yield STORED + name.removeprefix(_VARIABLES), folder, status

    def listing(self, *, folders: bool = False) -> Listing:
        """Each file, and with `folders` each folder too. Two listings differ if anything was written in between."""
        return {
            (name, status.st_size, status.st_ctime_ns)
            for name, _, status in islice(_walk(self.root), self._most_entries)
            if folders or not stat.S_ISDIR(status.st_mode)
        }

    def exceeds(self, most_bytes: int) -> bool:
        """Whether the workspace has grown by more than this since it was restored, or has too many entries to count.

        Among thousands of given files a measure is slow, so a recent one is reused.
        """
        reuse_seconds = min(self._restored_entries * _REUSE_SECONDS_AN_ENTRY, _MOST_REUSE_SECONDS)
        if time.monotonic() >= self._measured_at + reuse_seconds:
            sizes = [status.st_blocks * 512 for _, _, status in islice(_walk(self.root), self._most_entries)]
            self._growth = math.inf if len(sizes) == self._most_entries else sum(sizes) - self._restored_bytes
            self._measured_at = time.monotonic()
        return self._growth > most_bytes
