"""Finds all of a student's attempts at an assignment, and keeps a copy of those that could otherwise be lost.

Imports keep their own earlier attempts. `nbgrader collect` overwrites a student's folder, and an exchange may be
emptied, so those are copied to .autograder/attempts/ASSIGNMENT/STUDENT/.
"""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import cached_property
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.model import Assignment
from autograder.course.setting_types import ExchangeClock
from autograder.course.sharing import make_folder
from autograder.disk import MB
from autograder.disk.folders import read_ordinary_files, remove, write_folder
from autograder.disk.replacing import Renames
from autograder.intake.model import Submission
from autograder.intake.receipt import SECRET, hand_in_id
from autograder.intake.timestamp import TIMESTAMP, time_in_folder
from autograder.lms.ledger import ledger_path

MOST_ATTEMPTS = 100  # Of one student at one assignment. Older ones are not considered.


class KeptAttempts:
    """The attempts at one assignment. `read` reads a student's folder within the course's limits."""

    def __init__(
        self,
        layout: Layout,
        assignment: Assignment,
        inbound: Path,
        clock: ExchangeClock,
        read: Callable[[Path, str], Submission],
    ) -> None:
        self._layout, self._assignment, self._inbound, self._clock, self._read = (
            layout,
            assignment,
            inbound,
            clock,
            read,
        )

    def folders(self, student: str, *, is_imported: bool) -> list[Path]:
        """The folder of each attempt, oldest first. The last is that under submitted/.

        What the exchange got after that one has not been collected, so it is no attempt yet.
        """
        name = self._assignment.name
        current = self._layout.folder("submitted", name, student)
        home = self._layout.root / ".autograder" / "attempts" / name / student
        collected = time_in_folder(current, self._clock) or datetime.max
        sent = [folder for folder in self._in_exchange[student] if self._time_of(folder) <= collected]
        for folder in sorted(sent, key=self._time_of)[-MOST_ATTEMPTS:]:
            if (key := hand_in_id(folder)) and not (home / key).exists():
                self._keep(folder, student, home / key)
        if not is_imported and (key := hand_in_id(current)):
            self._keep(current, student, home / key)  # It may have been repaired since it was first kept.
            _drop_corrected(home, home / key)
        imported = (ledger_path(self._layout, name).parent / "earlier" / student).glob("[0-9]*")
        earlier = [*sorted(imported, key=lambda folder: folder.name.zfill(9)), *sorted(home.glob("[!.]*"))]
        distinct: dict[object, Path] = {}
        for folder in (current, *earlier):
            distinct.setdefault(hand_in_id(folder) or folder, folder)
        return [*sorted(list(distinct.values())[1:], key=self._time_of), current][-MOST_ATTEMPTS:]

    @cached_property
    def _in_exchange(self) -> dict[str, list[Path]]:
        """The folders that `nbgrader submit` has left, by student. Their names start `STUDENT+ASSIGNMENT+`."""
        folders = defaultdict(list)
        for folder in self._inbound.iterdir() if self._inbound.is_dir() else ():
            student, found, _ = folder.name.rpartition(f"+{self._assignment.name}+")
            if found and not folder.is_symlink():
                folders[student].append(folder)
        return folders

    def _time_of(self, folder: Path) -> datetime:
        return time_in_folder(folder, self._clock) or datetime.min

    def _keep(self, source: Path, student: str, target: Path) -> None:
        """Copy an attempt, less the instructor's large files, unless the copy is there already."""
        given = self._assignment.files
        read = self._read(source, student).files
        files = {path: data for path, data in read.items() if len(data) < MB or data != given.get(path)}
        if not files or files == read_ordinary_files(target):
            return
        make_folder(self._layout, target.parent)
        new, old = (target.with_name(f".{target.name}.{ending}") for ending in ("new", "old"))
        remove(new)
        remove(old)
        write_folder(new, files, 0o664 if self._layout.is_shared else None)
        with Renames() as renames:
            renames.replace(target, new=new, keep_old_at=old)
        remove(old)


def _drop_corrected(home: Path, newest: Path) -> None:
    """Remove the copies that differ from the newest only in their time. With no secret, that is a corrected time."""

    def without_time(folder: Path) -> dict[str, bytes]:
        return read_ordinary_files(folder) | {TIMESTAMP: b""}

    if not (newest / SECRET).exists():
        for folder in list(home.glob("[!.]*")):
            if folder != newest and without_time(folder) == without_time(newest):
                remove(folder)
