"""Reads a student's folder into memory. Every step opens one name below a descriptor, so no link is ever followed."""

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
from autograder.intake.limits import Budget, PastLimit
from autograder.intake.model import Submission


def read_submission(
    folder: Path, student: str, *, ignore: Sequence[str], options: Options, given: Files | None = None
) -> Submission:
    """Everything in the folder but what the `ignore` globs match. Whatever the folder holds, this never raises.

    `given` is the assignment's support files, for which the limits leave room.
    """
    walk = _Walk(_globs(tuple(ignore)), Budget(options, given))
    # The student may own every folder from the one with their name downwards.
    own = next((depth for depth in (3, 2, 1) if folder.parts[-depth:][:1] == (student,)), 2)
    try:
        with ExitStack() as stack:
            above, descriptor = Path(*folder.parts[:-own]), None
            for name in folder.parts[-own:]:
                descriptor = stack.enter_context(_opened(str(above / name), descriptor, os.O_DIRECTORY))
                above = Path()
            assert descriptor is not None
            walk.folder(descriptor, "")
    except PastLimit as limit:
        return Submission(student=student, files={}, refusal=f"The submission holds {limit}.")
    except OSError as error:
        linked = any(map(os.path.islink, (folder, *folder.parents[: own - 1])))
        cause = "is a link, and links are never followed" if linked else f"cannot be read: {error.strerror}"
        return Submission(student=student, files={}, refusal=f"The submission's folder {cause}.")
    skipped = tuple(sorted(walk.skipped))
    notes = tuple(f"{path!r} was left out: {walk.skipped[path]}." for path in skipped)
    return Submission(student=student, files=dict(sorted(walk.files.items())), notes=notes, skipped=skipped)


@cache
def _globs(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern.rstrip("/")) for pattern in patterns) or "(?!)")


@contextmanager
def _opened(name: str, parent: int | None, flags: int = 0) -> Iterator[int]:
    # Without O_NONBLOCK, a file that became a pipe after it was listed would hold us for ever.
    descriptor = os.open(name, flags | os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


class _Walk:
    def __init__(self, ignored: re.Pattern[str], budget: Budget) -> None:
        self.ignored, self.budget = ignored, budget
        self.files: Files = {}
        self.skipped: dict[str, str] = {}

    def folder(self, descriptor: int, prefix: str) -> None:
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
                            self.folder(inner, f"{path}/")
                    elif not entry.is_file(follow_symlinks=False):
                        self.skipped[path] = "it is not an ordinary file"
                    else:
                        with _opened(entry.name, descriptor) as inner:
                            self.file(inner, path)
                except OSError as error:
                    self.skipped[path] = f"it cannot be read ({error.strerror})"

    def file(self, descriptor: int, path: str) -> None:
        status, limit = os.fstat(descriptor), self.budget.options.max_notebook_mb
        if not stat.S_ISREG(status.st_mode):
            self.skipped[path] = "it is not an ordinary file"
        elif path.lower().endswith(".ipynb") and status.st_size > limit * MB:
            self.skipped[path] = f"it is larger than {limit} MB (c.Autograder.max_notebook_mb)"
        elif path in self.files:
            self.skipped[path] = "another file has this name, apart from bytes that are not UTF-8"
        else:
            self.budget.spend(status.st_size)
            with open(descriptor, "rb", closefd=False) as stream:
                self.files[path] = stream.read(status.st_size)
