"""Reads a student's folder. Every step opens one name below a descriptor, so no link is ever followed."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fnmatch import translate
from functools import cache
from pathlib import Path

from autograder.course.model import Files
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.contents import ContentReader
from autograder.intake.limits import Budget, PastLimit
from autograder.intake.model import Submission


def read_submission(
    folder: Path, student: str, *, ignore: Sequence[str], options: Options, given: Files | None = None
) -> Submission:
    """Read everything in a student's folder but what the `ignore` globs match.

    Whatever the folder holds, this never raises: it gives a submission with a refusal or with notes.
    `given` is the assignment's support files, for which the limits leave room.
    """
    reader = _FolderReader(_any_glob(tuple(ignore)), Budget(options, given))
    depth = _depth_owned(folder, student)
    outermost_name, *inner_names = folder.parts[-depth:]
    outermost = str(Path(*folder.parts[:-depth], outermost_name))
    try:
        with ExitStack() as stack:
            descriptor = stack.enter_context(_opened(outermost, None, os.O_DIRECTORY))
            for name in inner_names:
                descriptor = stack.enter_context(_opened(name, descriptor, os.O_DIRECTORY))
            reader.read_folder(descriptor, str(folder), "")
    except PastLimit as limit:
        return Submission(student=student, files={}, refusal=f"The submission holds {limit}.")
    except OSError as error:
        linked = any(map(os.path.islink, (folder, *folder.parents[: depth - 1])))
        cause = "is a link, and links are never followed" if linked else f"cannot be read: {error.strerror}"
        return Submission(student=student, files={}, refusal=f"The submission's folder {cause}.")
    skipped = tuple(sorted(reader.skipped))
    notes = tuple(f"{path!r} was left out: {reader.skipped[path]}." for path in skipped)
    return Submission(student=student, files=dict(sorted(reader.files.items())), notes=notes, skipped=skipped)


def _depth_owned(folder: Path, student: str) -> int:
    """How many of the path's last folders the student may own, and so may have made links of.

    They are the one with the student's name and all below it: two in submitted/ada/week01.
    """
    for depth in (3, 2, 1):
        if folder.parts[-depth:][:1] == (student,):
            return depth
    return 2


@cache
def _any_glob(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """One expression that matches what any of the globs matches, and nothing if there are none."""
    return re.compile("|".join(translate(pattern.rstrip("/")) for pattern in patterns) or "(?!)")


@contextmanager
def _opened(name: str, parent: int | None, flags: int = 0) -> Iterator[int]:
    """A descriptor for a name in the open folder `parent`. Raises OSError if the name is a link."""
    # Without O_NONBLOCK, a file that became a pipe after it was listed would hold us for ever.
    descriptor = os.open(name, flags | os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class _FolderReader:
    """Collects the files below an open folder, within a budget."""

    def __init__(self, ignored: re.Pattern[str], budget: Budget) -> None:
        self.contents = ContentReader()
        self.ignored = ignored
        self.budget = budget
        self.files: Files = {}
        self.skipped: dict[str, str] = {}  # The reason for each path that was left out.

    def read_folder(self, descriptor: int, place: str, prefix: str) -> None:
        """Read the open folder at `place`, whose files' paths begin with `prefix`. Raises PastLimit."""
        with os.scandir(descriptor) as listing:
            for entry in listing:
                name = entry.name.encode(errors="replace").decode()
                path = prefix + name
                if self.ignored.match(name) or ("/" in path and self.ignored.match(path)):
                    continue
                self.budget.admit(path)
                try:
                    if entry.is_symlink():
                        self.skipped[path] = "it is a link, and links are never followed"
                    elif entry.is_dir(follow_symlinks=False):
                        with _opened(entry.name, descriptor, os.O_DIRECTORY) as inner:
                            self.read_folder(inner, f"{place}/{entry.name}", f"{path}/")
                    elif not entry.is_file(follow_symlinks=False):
                        self.skipped[path] = "it is not an ordinary file"
                    else:
                        with _opened(entry.name, descriptor) as inner:
                            self._read_file(inner, f"{place}/{entry.name}", path)
                except OSError as error:
                    self.skipped[path] = f"it cannot be read ({error.strerror})"

    def _read_file(self, descriptor: int, place: str, path: str) -> None:
        status, is_notebook = os.fstat(descriptor), path.lower().endswith(".ipynb")
        limit = self.budget.options.max_notebook_mb
        if not stat.S_ISREG(status.st_mode):
            self.skipped[path] = "it is not an ordinary file"
        elif is_notebook and status.st_size > limit * MB:
            self.skipped[path] = f"it is larger than {limit} MB (c.Autograder.max_notebook_mb)"
        elif path in self.files:
            self.skipped[path] = "another file has this name, apart from bytes that are not UTF-8"
        else:
            self.budget.spend(status.st_size)
            with open(descriptor, "rb", closefd=False) as stream:
                if is_notebook:
                    self.files[path] = stream.read(status.st_size)
                else:
                    content = self.contents.read_open(stream, status.st_size, place)
                    self.files[path] = self.budget.given.in_place_of(content)
