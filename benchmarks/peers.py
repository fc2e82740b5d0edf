"""Times nbgrader and Otter on a workload, and compares their scores with ours."""

import json
import math
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import mean

from autograder.engine.pool import cores
from benchmarks.timing import timed, together
from benchmarks.workloads.catalogue import Workload

Scores = dict[tuple[str, str, str], float | None]  # By student, notebook and grade_id.
SCORES = """
    select a.student_id, n.name, c.name, g.auto_score from submitted_assignment a
    join submitted_notebook s on s.assignment_id = a.id join notebook n on n.id = s.notebook_id
    join grade g on g.notebook_id = s.id join base_cell c on c.id = g.cell_id"""


def read_scores(root: Path) -> Scores:
    """Read every automatic score from a course's gradebook."""
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return {row[:3]: row[3] for row in database.execute(SCORES)}


class Peers:
    """The other graders, at work on parts of a class that we have graded."""

    def __init__(self, workload: Workload, ours: Scores) -> None:
        self._workload = workload
        self._ours = {key: score for key, score in ours.items() if key[2] not in workload.tests_beyond_peers}
        self.differences: set[str] = set()  # A sentence for each score that was not the same as ours.

    def nbgrader(self, students: Sequence[str], processes: int = 1) -> float:
        """The seconds that `nbgrader autograde` takes for these students, shared among `processes`."""
        root = self._workload.peer_course(students, f"nbgrader-{students[0]}")
        shares = [students[first::processes] for first in range(min(processes, len(students)))]
        skips = [f"--CourseDirectory.student_id_exclude={','.join(set(students) - set(share))}," for share in shares]
        seconds = together(root, [["nbgrader", "autograde", self._workload.name, skip] for skip in skips])
        theirs = read_scores(root)
        for key in theirs.keys() | {key for key in self._ours if key[0] in students}:
            their_score, our_score = theirs.get(key, "nothing"), self._ours.get(key, "nothing")
            if their_score != our_score:
                self.differences.add(f"{'/'.join(key)}: nbgrader gave {their_score}, and we gave {our_score}.")
        return seconds

    def nbgrader_on_loops(self, students: Sequence[str]) -> float:
        """The mean seconds of `nbgrader autograde` on one of these students alone.

        They run side by side, one to a core. That is fair, as nearly all the time is spent waiting for time-outs.
        """
        with ThreadPoolExecutor(cores()) as pool:
            return mean(pool.map(self.nbgrader, [[student] for student in students]))

    def otter(self, students: Sequence[str]) -> float:
        """The mean seconds that `otter run` takes for the notebooks of one of these students."""
        root = self._workload.peer_course(students, "otter")
        timed(root, "autograder", "bundle", self._workload.name, "--output", "bundles")
        seconds = 0.0
        for path in sorted(root.glob("submitted/*/*/*.ipynb")):
            seconds += timed(root, "otter", "run", "-a", f"bundles/{path.stem}.zip", path)
            key = (path.parts[-3], path.stem)
            theirs = sum(test.get("score", 0) for test in json.loads((root / "results.json").read_text())["tests"])
            ours = sum(score or 0 for cell, score in self._ours.items() if cell[:2] == key)
            if not math.isclose(theirs, ours):
                self.differences.add(f"{'/'.join(key)}: Otter gave {theirs}, and we gave {ours}.")
        return seconds / len(students)
