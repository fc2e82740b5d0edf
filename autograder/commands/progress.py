"""Shows how far a long command has come: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from tqdm import tqdm

FIRST_LINE_SECONDS, MOST_SECONDS_APART = 5.0, 30.0


class StudentCounter:
    """The count of the students that a command has dealt with."""

    def __init__(self, bar: "tqdm[None]") -> None:
        self._bar = bar
        self.done = 0

    def update(self) -> None:
        """Count one more student."""
        self.done += 1
        self._bar.update()


@contextmanager
def showing_progress(title: str, total: int) -> Iterator[StudentCounter]:
    """Show progress on standard error while the block runs. In a log, a short run prints nothing."""
    finished = threading.Event()

    def write_lines() -> None:
        seconds = FIRST_LINE_SECONDS
        with suppress(OSError):  # Nobody reads the log any more, which is no reason to stop.
            while not finished.wait(seconds):
                print(f"{title}: {progress.done} of {total} students done", file=sys.stderr, flush=True)
                seconds = min(seconds + FIRST_LINE_SECONDS, MOST_SECONDS_APART)

    with tqdm(total=total, desc=title, unit=" students", disable=None, leave=False) as bar:
        progress = StudentCounter(bar)
        if bar.disable:
            threading.Thread(target=write_lines, daemon=True).start()
        try:
            yield progress
        finally:
            finished.set()
