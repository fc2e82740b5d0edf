"""One copy of the instructor's files under autograded/, which all students' folders share through hard links."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.model import Assignment

SHARED_FROM = 100_000  # Bytes. An assignment whose files are smaller than this together is simply copied.

Identity = tuple[int, int, int]  # A file's device, inode and time of last change.


class SharedCopies:
    """Finds a copy that is already on the disk, from this run or an earlier one, and links to it."""

    def __init__(self, layout: Layout, assignment: Assignment, mode: int) -> None:
        self._layout, self._assignment, self._mode = layout, assignment, mode
        self._names_by_size: dict[int, list[str]] = {}
        if sum(map(len, assignment.files.values())) > SHARED_FROM:
            for name, content in assignment.files.items():
                self._names_by_size.setdefault(len(content), []).append(name)
        self._places: dict[str, tuple[Path, ...]] = {}
        self._is_intact: dict[tuple[str, Identity], bool] = {}

    def original(self, name: str, content: bytes) -> str | None:
        """The name of the instructor's file that has this content, whatever the student has called it."""
        alike, given = self._names_by_size.get(len(content), []), self._assignment.files
        if alike and given.get(name) == content:
            return name
        return next((other for other in alike if given[other] == content), None)

    def link(self, original: str, path: Path) -> bool:
        """Make `path` a hard link to a copy of the instructor's file. Returns False if there is none to link to."""
        for place in self._candidates(original):
            with suppress(OSError):
                if self._holds(place, original):
                    os.link(place, path)
                    return True
        return False

    def remember(self, original: str, *places: Path) -> None:
        """Note where a copy of the instructor's file lies, and where it is about to be moved."""
        self._places[original] = places

    def _candidates(self, original: str) -> Iterator[Path]:
        if original in self._places:
            return iter(self._places[original])
        return (folder / original for folder in self._earlier_folders)

    @cached_property
    def _earlier_folders(self) -> list[Path]:
        layout, name = self._layout, self._assignment.name
        return [layout.folder("autograded", name, student) for student in layout.students("autograded", name)]

    def _holds(self, place: Path, original: str) -> bool:
        """Whether `place` holds the instructor's file, and not an older build's or a student's own version."""
        status, content = place.lstat(), self._assignment.files[original]
        if status.st_mode != stat.S_IFREG | self._mode or status.st_size != len(content):
            return False
        key = original, (status.st_dev, status.st_ino, status.st_mtime_ns)
        if key not in self._is_intact:
            self._is_intact[key] = place.read_bytes() == content
        return self._is_intact[key]
