"""Changes to a course's folders that happen together or not at all, even if the process is killed half way."""

import errno
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.model import Files
from autograder.course.sharing import make_folder, share
from autograder.lms.ledger import ledger_path


def read_folder(folder: Path) -> Files:
    """Its ordinary files. Links are not followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in sorted(names))
    ordinary = (path for path in paths if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in ordinary}


def _move(source: Path, target: Path) -> None:
    """Rename a file or a folder. Also between two disks, the target appears whole or not at all."""
    try:
        source.replace(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        arriving, leaving = (path.with_name(f".{path.name}.moving") for path in (target, source))
        for leftover in (arriving, leaving):
            shutil.rmtree(leftover, ignore_errors=True)
        if source.is_dir():
            shutil.copytree(source, arriving, symlinks=True)
            arriving.replace(target)
            shutil.rmtree(source.replace(leaving))
        else:
            shutil.copy2(source, arriving)
            arriving.replace(target)
            source.unlink()


def _unmake(folders: list[Path]) -> None:
    for folder in reversed(folders):
        with suppress(OSError):  # It has come to hold something.
            folder.rmdir()


class Staging:
    """Everything is written aside first, so that the last step only renames. A journal lists those renames."""

    def __init__(self, layout: Layout, assignment: str) -> None:
        self._layout, self.home = layout, ledger_path(layout, assignment).parent
        self.earlier = self.home / "earlier"
        self._scratch = self.home / "staging"
        self._journal = self._scratch / "journal.json"
        self._moves: list[tuple[Path, Path]] = []
        self._replacements: list[tuple[Path, Path]] = []
        self._shelves: set[Path] = set()
        self._numbers = count()

    def _aside(self) -> Path:
        if not self._scratch.exists():
            make_folder(self._layout, self._scratch)
        return self._scratch / str(next(self._numbers))

    def _write(self, path: Path, data: bytes) -> None:
        if not path.parent.exists():
            make_folder(self._layout, path.parent)
        path.write_bytes(data)
        share(self._layout, path)

    def _shelf(self, student: str) -> Path:
        places = (self.earlier / student / str(number) for number in count(1))
        shelf = next(place for place in places if place not in self._shelves and not place.exists())
        self._shelves.add(shelf)
        return shelf

    def put_folder(self, folder: Path, files: Files) -> None:
        aside = self._aside()
        for name, data in files.items():
            self._write(aside / name, data)
        self._moves.append((aside, folder))

    def put_file(self, path: Path, data: bytes) -> None:
        if path.is_symlink() or not path.is_file() or path.read_bytes() != data:
            aside = self._aside()
            self._write(aside, data)
            self._replacements.append((aside, path))

    def shelve_files(self, student: str, files: Files) -> None:
        self.put_folder(self._shelf(student), files)

    def shelve_folder(self, student: str, folder: Path) -> None:
        self._moves.append((folder, self._shelf(student)))

    def commit(self, last_step: Callable[[], None]) -> None:
        done: list[tuple[Path, Path]] = []
        made: list[Path] = []
        self._write_journal()
        try:
            for source, target in self._moves:
                made += make_folder(self._layout, target.parent)
                _move(source, target)
                done.append((source, target))
            for source, target in self._replacements:
                if target.is_file() and not target.is_symlink():
                    done.append((target, Path(shutil.copy2(target, self._aside()))))
                    _move(source, target)
                else:
                    _move(source, target)
                    done.append((source, target))
            last_step()
        except BaseException:
            for source, target in reversed(done):
                _move(target, source)
            _unmake(made)
            self._journal.unlink()
            raise
        self._journal.unlink()

    def _write_journal(self) -> None:
        """List the renames. The paths are relative, since the course may have moved by the time that it is read."""
        lists = self._moves, self._replacements
        journal = [[[os.path.relpath(path, self._layout.root) for path in pair] for pair in pairs] for pairs in lists]
        self._write(draft := self._aside(), json.dumps(journal).encode())
        draft.replace(self._journal)

    def finish(self) -> None:
        """Make the renames that a killed import had still to make, and clear away what it had staged."""
        if self._journal.exists():
            moves, replacements = json.loads(self._journal.read_bytes())
            for pair in [*moves, *replacements]:
                source, target = (Path(os.path.normpath(self._layout.root / path)) for path in pair)
                if source.exists() and (pair in replacements or not target.exists()):
                    make_folder(self._layout, target.parent)
                    _move(source, target)
            self._journal.unlink()
        shutil.rmtree(self._scratch, ignore_errors=True)


def finish_killed_import(layout: Layout, assignment: str) -> None:
    """Complete an import that was killed half way, if any. The caller has the assignment's turn."""
    Staging(layout, assignment).finish()


@contextmanager
def staging_in(layout: Layout, assignment: str) -> Iterator[Staging]:
    """Staging for one import, whose caller has the assignment's turn. A failed first import leaves no folder."""
    staging = Staging(layout, assignment)
    made = make_folder(layout, staging.home)
    staging.finish()
    try:
        yield staging
    finally:
        staging.finish()
        _unmake(made)
