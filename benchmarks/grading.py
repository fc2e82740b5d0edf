"""Times the grading of one class, by us and by the peers."""

import math
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from autograder.engine.pool import cores
from benchmarks.extrapolation import Pace, find_pace
from benchmarks.peers import Peers, read_scores
from benchmarks.timing import timed
from benchmarks.workloads.catalogue import RECIPES, Workload

OTTER_STUDENTS = 2
FLOOR_STUDENTS = 30


@dataclass(frozen=True)
class Effort:
    """How much of the peers' work is really run."""

    sample: int | None  # The first class for nbgrader's line, or None for the workload's own.
    tries: int  # How many such classes may be tried, each twice the last.
    looping: int  # The most students with an endless loop.
    columns: tuple[str, ...]  # The optional figures: "floor", "split" and "otter".


@dataclass(frozen=True)
class Comparison:
    """The seconds that each grader takes for one class."""

    workload: str
    students: int
    target: int | None
    ours: float
    nbgrader: float
    optional: dict[str, float]
    evidence: str  # What nbgrader really ran.
    differences: list[str]

    @property
    def ratio(self) -> float:
        """How many times as fast as nbgrader we are."""
        return self.nbgrader / self.ours


def compare(workload: Workload, effort: Effort) -> Comparison:
    """Grade the whole class ourselves, and enough of it with the peers to know their times."""
    recipe, students = RECIPES[workload.name], len(workload.students)
    root = workload.course(workload.students, "ours")
    ours = timed(root, "autograder", "grade", workload.name)

    peers = Peers(workload, read_scores(root))
    clean = [student for student in workload.students if student not in workload.looping]
    pace = find_pace(
        lambda size, processes: peers.nbgrader(clean[:size], processes),
        len(clean),
        sample=effort.sample or recipe.sample,
        tries=effort.tries,
        cores=cores(),
    )
    evidence, on_loops = _describe(pace), 0.0
    if looping := workload.looping[: effort.looping]:
        each = peers.nbgrader_on_loops(looping) - pace.start
        on_loops = each * len(workload.looping)
        evidence += f"; {len(looping)} of the {len(workload.looping)} who loop, at {each:.0f} s"

    optional = {
        "floor": lambda: _floor(root, clean[:FLOOR_STUDENTS]) * students / min(students, cores()),
        "split": lambda: pace.start + pace.when_split * math.ceil(len(clean) / cores()) + on_loops / cores(),
        "otter": lambda: peers.otter(clean[:OTTER_STUDENTS]) * students,
    }
    figures = {column: optional[column]() for column in effort.columns}
    return Comparison(
        workload=workload.name,
        students=students,
        target=recipe.target if students == recipe.students else None,
        ours=ours,
        nbgrader=pace.start + pace.each * len(clean) + on_loops,
        optional=figures,
        evidence=evidence,
        differences=sorted(peers.differences),
    )


def _describe(pace: Pace) -> str:
    """How many students nbgrader really graded, and the time for one that each run gave."""
    runs = f"{pace.line_students} at {pace.on_line:.2f} s, {pace.split_students} split at {pace.when_split:.2f} s"
    return runs if pace.is_confirmed else f"{runs} (these disagree, so the lower is used)"


def _floor(root: Path, students: list[str]) -> float:
    """The mean seconds that the cells of one of these students take with no grader, in a graded course."""
    environment = os.environ | {"NBGRADER_EXECUTION": "autograde", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    folders = [folder for student in students for folder in (root / "autograded" / student).iterdir()]
    command = [sys.executable, "-W", "ignore", "-m", "benchmarks.floor", *folders]
    return float(subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout)
