"""What the parts of this benchmark share: their settings, their courses, and the shape of their rows."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.timing import timed
from benchmarks.workloads.catalogue import Workload

REPEATS = 3
ENOUGH_SECONDS = 10  # A measurement is not repeated once it has taken this long in all.


class Row(NamedTuple):
    """One figure of ours, with a yardstick if it has one."""

    what: str
    ours: float
    yardstick: str = ""
    theirs: float | None = None


class GradedCourse(NamedTuple):
    """A course whose class we have graded, and the seconds that it took."""

    root: Path
    students: int
    seconds: float

    def row(self, what: str, seconds: float) -> Row:
        """A row about this class, whose yardstick is the time to grade it."""
        return Row(f"{what}, {self.students:,} students", seconds, "Grading them", self.seconds)


@dataclass
class Bench:
    """One run of the benchmark. Its courses are made when they are first needed."""

    folder: Path
    name: str  # The workload.
    sizes: tuple[int, ...]
    against: Path | None  # The bin folder of another installation.
    megabytes: int
    _workload: Workload | None = None
    _graded: dict[int, GradedCourse] = field(default_factory=dict)

    def new_folder(self) -> Path:
        """An empty folder, which lasts until the end of the run."""
        return Path(tempfile.mkdtemp(dir=self.folder))

    def course(self, students: int, label: str) -> Path:
        """A fresh, ungraded course of the workload."""
        if not self._workload or len(self._workload.students) < students:
            self._workload = Workload(self.name, self.new_folder(), students)
        return self._workload.course(self._workload.students[:students], f"{label}-{students}")

    def graded(self, students: int) -> GradedCourse:
        """The workload with a graded class, which the parts share."""
        if students not in self._graded:
            root = self.course(students, "graded")
            self._graded[students] = GradedCourse(root, students, timed(root, "autograder", "grade", self.name))
        return self._graded[students]


def typical(measure: Callable[[], float]) -> float:
    """The median seconds of a few measurements, or of fewer if they are long."""
    seconds = [measure()]
    while len(seconds) < REPEATS and sum(seconds) < ENOUGH_SECONDS:
        seconds.append(measure())
    return median(seconds)
