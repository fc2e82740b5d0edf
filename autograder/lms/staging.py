"""Changes to a course's folders that happen together or not at all, even if the process is killed half way.

An import that fails is undone. One that is killed cannot undo itself, so the next run finishes it from its journal.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.sharing import make_folder, share
from autograder.disk.contents import FilesInMemory
from autograder.disk.replacing import Renames, move
from autograder.lms.ledger import ledger_path


class Staging:
    """One import's changes. They are written to a scratch folder first, so that `commit` only has to rename."""

    def __init__(self, layout: Layout, assignment: str) -> None:
        self._layout = layout
        self.home = ledger_path(layout, assignment).parent
        self.earlier = self.home / "earlier"  # Holds STUDENT/1/, STUDENT/2/ and so on: each earlier attempt, once.
        self._set_aside = self.home / "set_aside"  # Numbered likewise: what was replaced, but is no attempt.
        self._scratch = self.home / "staging"
        self._journal = self._scratch / "journal.json"
        self._folder_moves: list[tuple[Path, Path]] = []  # Each to a place that will be free by then.
        self._file_moves: list[tuple[Path, Path]] = []  # Each replaces whatever is there.
        self._numbered_taken: set[Path] = set()
        self._scratch_numbers = count()

    def put_folder(self, folder: Path, files: FilesInMemory) -> None:
        """Stage a new folder. If there is one in its place, call `move_to_earlier` first."""
        draft = self._new_scratch_path()
        for name, data in files.items():
            self._write(draft / name, data)
        self._folder_moves.append((draft, folder))

    def put_file(self, path: Path, data: bytes) -> None:
        """Stage a file's new content, unless the file has that content already."""
        if path.is_symlink() or not path.is_file() or path.read_bytes() != data:
            draft = self._new_scratch_path()
            self._write(draft, data)
            self._file_moves.append((draft, path))

    def put_in_earlier(self, student: str, files: FilesInMemory) -> int:
        """Stage these files as one of a student's earlier attempts. Returns its number."""
        target = self._new_numbered_path(self.earlier / student)
        self.put_folder(target, files)
        return int(target.name)

    def move_to_earlier(self, student: str, folder: Path) -> int:
        """Stage the move of a student's present folder to their earlier attempts. Returns its number."""
        target = self._new_numbered_path(self.earlier / student)
        self._folder_moves.append((folder, target))
        return int(target.name)

    def set_aside(self, student: str, folder: Path) -> None:
        """Stage the move of a folder, if it exists, to where it is kept without being an attempt."""
        if folder.exists():
            self._folder_moves.append((folder, self._new_numbered_path(self._set_aside / student)))

    def commit(self, last_step: Callable[[], None]) -> None:
        """Make the staged changes, and then call `last_step`. If anything raises, the changes are undone."""
        renames = Renames()
        new_folders: list[Path] = []
        self._write_journal()
        try:
            for source, target in self._folder_moves:
                new_folders += make_folder(self._layout, target.parent)
                renames.move(source, target)
            for source, target in self._file_moves:
                renames.replace(target, new=source, keep_old_at=self._new_scratch_path())
            last_step()
        except BaseException:
            renames.undo()  # If this fails too, the journal stays, so that `finish` completes the import.
            _remove_if_empty(new_folders)
            self._journal.unlink()
            raise
        self._journal.unlink()

    def finish(self) -> None:
        """Make the renames that a killed import had still to make, and clear away what it had staged."""
        if self._journal.exists():
            folder_moves, file_moves = json.loads(self._journal.read_bytes())
            for source, target in folder_moves:
                self._move_if_pending(source, target, replaces=False)
            for source, target in file_moves:
                self._move_if_pending(source, target, replaces=True)
            self._journal.unlink()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _move_if_pending(self, listed_source: str, listed_target: str, *, replaces: bool) -> None:
        """Make one of the journal's renames, unless the killed import had made it."""
        source, target = (Path(os.path.normpath(self._layout.root / path)) for path in (listed_source, listed_target))
        if source.exists() and (replaces or not target.exists()):
            make_folder(self._layout, target.parent)
            move(source, target)

    def _write_journal(self) -> None:
        """List the renames. The paths are relative, since the course may have moved by the time that it is read."""

        def relative(moves: list[tuple[Path, Path]]) -> list[list[str]]:
            return [[os.path.relpath(path, self._layout.root) for path in pair] for pair in moves]

        draft = self._new_scratch_path()
        self._write(draft, json.dumps([relative(self._folder_moves), relative(self._file_moves)]).encode())
        move(draft, self._journal)

    def _new_scratch_path(self) -> Path:
        if not self._scratch.exists():
            make_folder(self._layout, self._scratch)
        return self._scratch / str(next(self._scratch_numbers))

    def _new_numbered_path(self, parent: Path) -> Path:
        numbered = (parent / str(number) for number in count(1))
        free = next(path for path in numbered if path not in self._numbered_taken and not path.exists())
        self._numbered_taken.add(free)
        return free

    def _write(self, path: Path, data: bytes) -> None:
        """Write a file, which the group can change in a shared course."""
        if not path.parent.exists():
            make_folder(self._layout, path.parent)
        path.write_bytes(data)
        share(self._layout, path)


def finish_killed_import(layout: Layout, assignment: str) -> None:
    """Complete an import that was killed half way, if any. The caller holds the assignment's lock."""
    Staging(layout, assignment).finish()


@contextmanager
def staging_in(layout: Layout, assignment: str) -> Iterator[Staging]:
    """Staging for one import, whose caller holds the assignment's lock. A failed first import leaves no folder."""
    staging = Staging(layout, assignment)
    new_folders = make_folder(layout, staging.home)
    staging.finish()
    try:
        yield staging
    finally:
        staging.finish()
        _remove_if_empty(new_folders)


def _remove_if_empty(folders: list[Path]) -> None:
    """Remove those of the folders, given outermost first, that hold nothing."""
    for folder in reversed(folders):
        with suppress(OSError):
            folder.rmdir()
