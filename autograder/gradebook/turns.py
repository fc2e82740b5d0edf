"""Commands that write one assignment's submissions, grades or tests take turns."""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from autograder.course.settings import Course
from autograder.course.sharing import make_folder, share
from autograder.errors import InputError

# Set for a command that a button runs. JupyterLab stands still meanwhile, and so does any run in its terminals.
NEVER_WAIT = "AUTOGRADER_NEVER_WAIT"


@contextmanager
def turn(course: Course, name: str) -> Iterator[None]:
    """Holds the assignment's lock. The system frees it however a run ends."""
    make_folder(course, folder := course.root / ".autograder")
    with _open(path := folder / f"{name}.lock") as file:
        share(course, path)
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if os.environ.get(NEVER_WAIT):
                cause = "Another run is under way on this assignment, so nothing was done."
                raise InputError(name, cause, "Try again when it has finished.") from None
            print(f"Waiting for another run on {name} to finish.", file=sys.stderr)
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("ab")
    except PermissionError:
        if not path.exists():
            raise
        return path.open("rb")  # Another grader's file. Only NFS needs the right to write for a lock.
