"""A child's folder, handled as hostile: links are never followed and the walk is bounded."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from autograder.disk import MB
from autograder.disk.folders import remove
from autograder.engine.job import Files

MOST_ENTRIES, MOST_DEPTH = 20_000, 40
MOST_KEPT = 50 * MB  # Of the files that a notebook writes.
STORE = ".ipython/db"  # IPython's database, in a child's home.
_VARIABLES = f"{STORE}/autorestore/"  # Where `%store` keeps variables.
STORED = "/stored/"  # How their names begin among a notebook's files, so that the next notebook finds them too.


def _walk(path: str, parent: int | None = None, prefix: str = "") -> Iterator[tuple[str, int, os.stat_result]]:
    """Each entry's relative path, with a descriptor of its folder. The child may be changing them meanwhile."""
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
    with suppress(OSError):
        descriptor = os.open(name.rpartition("/")[2], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            return os.read(descriptor, size) if stat.S_ISREG(os.fstat(descriptor).st_mode) else None
        finally:
            os.close(descriptor)
    return None


def _place_of(name: str) -> str:
    return f"home/{_VARIABLES}{name.removeprefix(STORED)}" if name.startswith(STORED) else f"work/{name}"


def _parents(name: str) -> list[str]:
    return [name[:end] for end, letter in enumerate(name) if letter == "/"]


def overlay(lower: Files, upper: Files) -> Files:
    """Both sets of files. One that a notebook replaced with a folder, or the other way round, gives way."""
    if not upper:
        return lower
    folders = {parent for name in upper for parent in _parents(name)}
    return {n: c for n, c in lower.items() if n not in folders and upper.keys().isdisjoint(_parents(n))} | upper


class Workspace:
    """One folder for job after job, so that large data files are written once. Its `work` is the notebook's."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._restored_bytes = 0
        os.mkdir(root)

    def restore(self, files: Files) -> None:
        """Make it hold exactly these files. No child may be alive."""
        wanted = {_place_of(name): content for name, content in files.items()}
        self._restored_bytes = sum(map(len, files.values()))
        folders = {parent for name in wanted for parent in _parents(name)} | {"work", "home"}
        for name, folder, status in _walk(self.root):
            content, mode = wanted.get(name), status.st_mode
            if name in folders and stat.S_ISDIR(mode) and mode & 0o700 == 0o700:
                folders.remove(name)
            elif (
                content is not None
                and (mode, status.st_nlink, status.st_size) == (stat.S_IFREG | 0o700, 1, len(content))
                and _read(name, folder, len(content)) == content
            ):
                del wanted[name]
            else:
                remove(f"{self.root}/{name}")
        for name in sorted(folders):
            os.mkdir(f"{self.root}/{name}")
        for name, content in ((name, content) for name, content in wanted.items() if not name.endswith("/")):
            with open(f"{self.root}/{name}", "xb", opener=lambda path, flags: os.open(path, flags, 0o700)) as file:
                file.write(content)

    def written(self, before: Files) -> Files:
        """The folders in `work`, the regular files there that are new or changed, and stored variables."""
        found, room = {}, MOST_KEPT
        stored = (entry for entry in _walk(f"{self.root}/home") if entry[0].startswith(_VARIABLES))
        renamed = ((STORED + name.removeprefix(_VARIABLES), folder, status) for name, folder, status in stored)
        for name, folder, status in islice(chain(_walk(f"{self.root}/work"), renamed), MOST_ENTRIES):
            old = before.get(name)
            if not name.isprintable() or len(name.encode()) > 1000:
                continue
            if stat.S_ISDIR(status.st_mode):
                found[f"{name}/"] = b""
            elif stat.S_ISREG(status.st_mode) and status.st_size <= room:
                content = _read(name, folder, status.st_size)
                if content is not None and content != old:
                    found[name], room = content, room - len(content)
        return found

    def listing(self, *, folders: bool = False) -> set[tuple[str, int, int]]:
        """Each file, with its size and the time of its last change."""
        entries = islice(_walk(self.root), MOST_ENTRIES)
        return {(name, s.st_size, s.st_ctime_ns) for name, _, s in entries if folders or not stat.S_ISDIR(s.st_mode)}

    def exceeds(self, most_bytes: int) -> bool:
        """Whether it has grown by more than this."""
        sizes = [status.st_blocks * 512 for _, _, status in islice(_walk(self.root), MOST_ENTRIES)]
        return len(sizes) == MOST_ENTRIES or sum(sizes) - self._restored_bytes > most_bytes
