"""Runs `autograder mark` for as long as a benchmark needs it."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.timing import BIN


@contextmanager
def served(root: Path, assignment: str) -> Iterator[tuple[int, list[str]]]:
    """Run `autograder mark` for two graders. Yields its process id and their links."""
    command = [BIN / "autograder", "mark", assignment, "--port", "0", "--grader", "ada", "--grader", "ben"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            links: list[str] = []
            while len(links) < 2:
                line = server.stdout.readline()
                if not line:
                    raise SystemExit("`autograder mark` ended before it printed its links.")
                links += re.findall(r"http://\S+", line)
            yield server.pid, links
        finally:
            server.terminate()
