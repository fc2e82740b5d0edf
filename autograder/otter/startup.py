"""Sets Otter's kernel up as `grade` would, before the student's first cell. It needs only the standard library.

Otter has no hook for this that works without an installed plug-in. But it copies the zip's `files/` beside the
notebook, and begins the notebook with `from otter import Notebook`. So this module travels as `files/otter.py`, with
a call of `start` as its last line, and hands over to the real Otter.
"""

import builtins
import importlib
import os
import shutil
import signal
import sys
from pathlib import Path

GIVEN = "given"  # The zip's folder of files that replace the student's.
STUBS = "stubs"  # Its folder of files that are used only if the student has none of that name.


def start(seconds: int) -> None:
    """Lay out the support files, and give each cell this long."""
    submission = Path(__file__).absolute().parent
    os.unlink(__file__)
    del sys.modules["otter"]
    importlib.invalidate_caches()
    importlib.import_module("otter")
    _lay_out(submission.parent / "source" / STUBS, submission, keep_own=True)
    _lay_out(submission.parent / "source" / GIVEN, submission, keep_own=False)
    importlib.invalidate_caches()
    _limit_cells(seconds)


def _lay_out(given: Path, own: Path, *, keep_own: bool) -> None:
    """Merge our folder into the student's. Otter would skip all of ours if they had one of the same name."""
    for ours in given.glob("*"):
        theirs = own / ours.name
        if theirs.is_symlink():
            theirs.unlink()
        if ours.is_dir():
            if theirs.is_file():
                theirs.unlink()
            theirs.mkdir(exist_ok=True)
            _lay_out(ours, theirs, keep_own=keep_own)
        elif theirs.is_dir():
            shutil.rmtree(theirs)
            shutil.copyfile(ours, theirs)
        elif not (keep_own and theirs.exists()):
            theirs.unlink(missing_ok=True)
            shutil.copyfile(ours, theirs)


def _limit_cells(seconds: int) -> None:
    """Interrupt a cell that hangs, so that it costs only the tests that depend on it."""
    if not hasattr(signal, "SIGALRM"):  # Windows
        return
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    events = vars(builtins)["get_ipython"]().events
    events.register("pre_run_cell", lambda _: signal.alarm(seconds))
    events.register("post_run_cell", lambda _: signal.alarm(0))
