"""Times the grading of a class by us and by each peer, and checks that the grades agree."""

import json
import math
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from autograder.engine.pool import cores
from benchmarks.timing import timed, together
from benchmarks.workloads import Workload

Scores = dict[tuple[str, str, str], float | None]  # By student, notebook and grade_id.
SCORES = """
    select a.student_id, n.name, c.name, g.auto_score from submitted_assignment a
    join submitted_notebook s on s.assignment_id = a.id join notebook n on n.id = s.notebook_id
    join grade g on g.notebook_id = s.id join base_cell c on c.id = g.cell_id"""


def scores(root: Path) -> Scores:
    """Read every automatic score from a course's gradebook."""
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return {row[:3]: row[3] for row in database.execute(SCORES)}


def _exit_unless(agree: bool, peer: str, where: object) -> None:
    if not agree:
        sys.exit(f"{peer} and autograder gave different grades: {where}")


def stock(workload: Workload, students: int, ours: Scores, processes: int = 1) -> float:
    """Time `nbgrader autograde` on a class, shared among `processes`. Exits if its scores differ from ours."""
    root = workload.course(students, "stock")
    everyone = sorted(path.name for path in (root / "submitted").iterdir())
    shares = [everyone[first::processes] for first in range(min(processes, students))]
    skips = [f"--CourseDirectory.student_id_exclude={','.join(set(everyone) - set(share))}," for share in shares]
    seconds = together(root, [["nbgrader", "autograde", workload.name, skip] for skip in skips])
    _exit_unless(scores(root) == {key: score for key, score in ours.items() if key[0] in everyone}, "nbgrader", root)
    return seconds


def split(workload: Workload, students: int, ours: Scores) -> float:
    """Time `nbgrader autograde` with one process for each core."""
    return stock(workload, students, ours, cores())


def otter(workload: Workload, students: int, ours: Scores) -> float:
    """Time `otter run` on each notebook of a class in turn. Exits if its scores differ from ours."""
    root = workload.course(students, "otter")
    seconds = 0.0
    for path in sorted(root.glob("submitted/*/*/*.ipynb")):
        seconds += timed(root, "otter", "run", "-a", f"bundles/{path.stem}.zip", path)
        theirs = sum(test.get("score", 0) for test in json.loads((root / "results.json").read_text())["tests"])
        mine = sum(score or 0 for key, score in ours.items() if key[:2] == (path.parts[-3], path.stem))
        _exit_unless(math.isclose(theirs, mine), "Otter", path)
    return seconds


def peer_seconds(
    peer: Callable[[Workload, int, Scores], float], workload: Workload, sizes: list[int], ours: Scores, most: int
) -> dict[int, float]:
    """Time a peer on each size of class.

    Peers grade one notebook after another, so a class of more than `most` is read off a line through two smaller ones.
    """
    small = 2 if peer is split else 1
    measured = {size: peer(workload, size, ours) for size in sorted({small, most, *(s for s in sizes if s <= most)})}
    each = (measured[most] - measured[small]) / (most - small)
    return {size: measured.get(size, measured[most] + each * (size - most)) for size in sizes}


def floor_seconds(root: Path) -> float:
    """The seconds that one student's cells take with no grader, on average over a graded course."""
    environment = os.environ | {"NBGRADER_EXECUTION": "autograde", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-W", "ignore", "-m", "benchmarks.floor", str(root)]
    return float(subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout)


def measure(workload: Workload, sizes: list[int], peer_students: int) -> dict[int, dict[str, float]]:
    """Time every grader on each size of class. Returns seconds by size and grader."""
    ours = {}
    for size in sorted({*sizes, max(peer_students, *sizes)}):
        root = workload.course(size, "ours")
        ours[size] = timed(root, "autograder", "grade", workload.name)
    graded = scores(root)  # Of the largest class, which holds the students of all the others.
    floor = floor_seconds(root)
    peers = {
        "nbgrader": peer_seconds(stock, workload, sizes, graded, peer_students),
        "split": peer_seconds(split, workload, sizes, graded, peer_students),
        "otter": peer_seconds(otter, workload, sizes, graded, min(3, peer_students)),
    }
    return {
        size: {"autograder": ours[size], "floor": floor * size / min(size, cores())}
        | {name: seconds[size] for name, seconds in peers.items()}
        for size in sizes
    }
