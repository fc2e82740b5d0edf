"""Replaces files and folders whole or not at all: the new version is written aside, and then renamed into place."""

import errno
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Self

from autograder.disk.contents import Content
from autograder.disk.folders import read_folder, remove, write_folder
from autograder.disk.temporary import remove_abandoned, temporary_folder
from autograder.errors import InputError


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder. The target appears whole or not at all, even if it is on another disk."""
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_between_disks(source, target)


def _move_between_disks(source: Path, target: Path) -> None:
    """Copy under a hidden name beside the target, rename the copy into place, and then remove the source."""
    arriving, leaving = (path.with_name(f".{path.name}.moving") for path in (target, source))
    remove(arriving)
    remove(leaving)
    if source.is_dir():
        shutil.copytree(source, arriving, symlinks=True)
    else:
        shutil.copy2(source, arriving)
    arriving.replace(target)
    remove(source.replace(leaving))


class Renames:
    """Renames that stand or fall together. In a `with` block, they are undone if the block raises."""

    def __init__(self) -> None:
        self._undoing = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            self.undo()

    def move(self, source: Path, target: Path) -> None:
        """Rename `source` to `target`, where nothing is yet."""
        move(source, target)
        self._undoing.callback(move, target, source)

    def replace(self, target: Path, *, new: Path, keep_old_at: Path) -> None:
        """Put `new` in the place of `target`, if there is one. The caller removes `keep_old_at` afterwards."""
        if target.is_file() and not target.is_symlink():  # A file can be replaced with no moment in which it is absent.
            shutil.copy2(target, keep_old_at)
            move(new, target)
            self._undoing.callback(move, keep_old_at, target)
            return
        if target.exists() or target.is_symlink():
            self.move(target, keep_old_at)
        self.move(new, target)

    def undo(self) -> None:
        """Take the renames back, the last one first. If one cannot be, the others still are, and then this raises."""
        self._undoing.close()


@contextmanager
def replacing_folders(folders: Mapping[Path, Mapping[str, Content]], mode: int) -> Iterator[None]:
    """Give each folder exactly these files, and put the old ones back if the `with` block raises."""
    for path in folders:
        remove_abandoned(path.resolve().parent)
    outdated = {path.resolve(): files for path, files in folders.items() if read_folder(path) != files}
    with ExitStack() as cleanup, Renames() as renames:
        drafts = {}
        for folder, files in outdated.items():
            folder.parent.mkdir(parents=True, exist_ok=True)
            drafts[folder] = cleanup.enter_context(temporary_folder(folder.parent))
            write_folder(drafts[folder] / "new", files, mode)
        for folder, draft in drafts.items():
            renames.replace(folder, new=draft / "new", keep_old_at=draft / "old")
        yield


@contextmanager
def replacing_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for writing, which takes the place of `path` when the `with` block ends without an error."""
    if not path.parent.is_dir():
        raise InputError(path, f"There is no folder called {path.parent}.", "Make it, or choose another place.")
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    with temporary_folder(path.parent) as folder:
        with (folder / "draft").open("wb") as file:
            yield file
        move(folder / "draft", path)


def write_whole(path: Path | None, pieces: Iterable[bytes]) -> None:
    """Write the pieces as one file, or to standard output if the path is None or `-`."""
    if path is None or str(path) == "-":
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
        return
    with replacing_file(path) as file:
        file.writelines(pieces)
