"""The locks on an assignment: one for writing its submissions, grades or tests, and one for serving its marking."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from filelock import lock_descriptor

from autograder.course.layout import Layout
from autograder.course.sharing import make_folder, share
from autograder.errors import InputError

# An environment variable, set for a command that a formgrader button runs. JupyterLab stands still until that command
# ends, and so does a run in one of its terminals: waiting for that run's lock would never end.
NEVER_WAIT = "AUTOGRADER_NEVER_WAIT"


@contextmanager
def assignment_lock(layout: Layout, name: str) -> Iterator[None]:
    """Hold the assignment's lock, waiting for it if need be. The system frees it however a run ends."""
    path = layout.root / ".autograder" / f"{name}.lock"
    make_folder(layout, path.parent)
    with _open(path) as file:
        share(layout, path)
        if not lock_descriptor(file.fileno(), blocking=False):
            if os.environ.get(NEVER_WAIT):
                cause = "Another run is under way on this assignment, so nothing was done."
                raise InputError(name, cause, "Try again when it has finished.")
            print(f"Waiting for another run on {name} to finish.", file=sys.stderr)
            lock_descriptor(file.fileno())
        yield


@contextmanager
def marking_lock(layout: Layout, name: str) -> Iterator[None]:
    """Be the only marking site of an assignment, since only one can know which answers are handed out."""
    path = layout.root / ".autograder" / "marking" / name / "site.lock"
    with _open(path) as file:
        share(layout, path)
        if not lock_descriptor(file.fileno(), blocking=False):
            fix = "Use the links that it printed. To add a grader, stop it and name everyone with --grader."
            raise InputError(name, "`autograder mark` is already running for this assignment.", fix)
        yield


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("ab")
    except PermissionError:
        if not path.exists():
            raise
        return path.open("rb")  # Another grader's file. Only NFS needs the right to write for a lock.
