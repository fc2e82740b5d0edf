"""One copy of the instructor's files under autograded/, which all students' folders share through hard links."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.model import Assignment
from autograder.disk.contents import Content, digest_of, is_in_file

SHARED_FROM = 100_000  # Bytes. An assignment whose files are smaller than this together is simply copied.

Identity = tuple[int, int, int]  # A file's device, inode and time of last change.


class SharedCopies:
    """Finds a copy that is already on the disk, from this run or an earlier one, and links to it."""

    def __init__(self, layout: Layout, assignment: Assignment, mode: int) -> None:
        self._layout, self._assignment, self._mode = layout, assignment, mode
        self._shared = assignment.files if sum(map(len, assignment.files.values())) > SHARED_FROM else {}
        self._sizes = set(map(len, self._shared.values()))
        self._places: dict[str, tuple[str, ...]] = {}
        self._is_intact: dict[tuple[str, Identity], bool] = {}

    def original(self, name: str, content: Content) -> str | None:
        """The name of the instructor's file that has this content, whatever the student has called it."""
        if self._shared.get(name) == content:
            return name
        return self._names_by_digest.get(digest_of(content)) if len(content) in self._sizes else None

    @cached_property
    def _names_by_digest(self) -> dict[bytes, str]:
        return {digest_of(content): name for name, content in reversed(self._shared.items())}

    def link(self, original: str, path: str) -> bool:
        """Make `path` a hard link to a copy of the instructor's file. Returns False if there is none to link to."""
        for place in self._candidates(original):
            with suppress(OSError):
                if self._holds(place, original):
                    os.link(place, path)
                    return True
        return False

    def remember(self, original: str, *places: str) -> None:
        """Note where a copy of the instructor's file lies, and where it is about to be moved."""
        self._places[original] = places

    def _candidates(self, original: str) -> Iterator[str]:
        if original in self._places:
            return iter(self._places[original])
        return (f"{folder}/{original}" for folder in self._earlier_folders)

    @cached_property
    def _earlier_folders(self) -> list[Path]:
        layout, name = self._layout, self._assignment.name
        return [layout.folder("autograded", name, student) for student in layout.students("autograded", name)]

    def _holds(self, place: str, original: str) -> bool:
        """Whether `place` holds the instructor's file, and not an older build's or a student's own version."""
        status, content = os.lstat(place), self._assignment.files[original]
        if status.st_mode != stat.S_IFREG | self._mode or status.st_size != len(content):
            return False
        key = original, (status.st_dev, status.st_ino, status.st_mtime_ns)
        if key not in self._is_intact:
            with open(place, "rb") as file:
                self._is_intact[key] = is_in_file(content, file)
        return self._is_intact[key]
