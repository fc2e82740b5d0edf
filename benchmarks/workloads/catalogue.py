"""Every workload by its name, and the making of its courses."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.timing import timed
from benchmarks.workloads import loops, simulated, small
from benchmarks.workloads.notebooks import student_id
from benchmarks.workloads.realism import make_realistic


@dataclass(frozen=True)
class Recipe:
    """How a workload is made, and the class on which it has a target."""

    write_source: Callable[[Path, str], None]
    submit: Callable[[Path, str, int], None]
    students: int
    target: int | None  # How many times as fast as nbgrader we aim to be.
    sample: int = 12  # How many students nbgrader is timed on at first.


RECIPES = {
    "week01": Recipe(simulated.write_bundled, simulated.submit, students=200, target=50, sample=4),
    "week01_digits": Recipe(simulated.write_bundled, simulated.submit, students=100, target=20, sample=6),
    "loops": Recipe(loops.write_source, loops.submit, students=500, target=20),
    "sealed": Recipe(small.write_source, small.submit, students=200, target=50),
    "plot": Recipe(small.write_source, small.submit, students=200, target=50),
    "plain": Recipe(small.write_source, small.submit, students=1000, target=120),
    "pandas": Recipe(small.write_source, small.submit, students=200, target=None, sample=8),
    "cookbook": Recipe(simulated.write_cookbook, simulated.submit, students=200, target=20, sample=4),
}


def build_course(name: str, root: Path) -> None:
    """Write and build a workload's course in a new folder. Its assignment has the workload's name."""
    root.parent.mkdir(parents=True, exist_ok=True)
    RECIPES[name].write_source(root, name)
    timed(root, "autograder", "build", name)


def submit_class(name: str, root: Path, students: int) -> None:
    """Hand in the work of a simulated class. It is the same on every run."""
    RECIPES[name].submit(root, name, students)
    make_realistic(root, name)


class Workload:
    """A built course with a large simulated class, from which smaller classes are cut."""

    def __init__(self, name: str, folder: Path, students: int) -> None:
        self.name = name
        self._built, self._everyone = folder / name, folder / f"{name}-everyone"
        build_course(name, self._built)
        shutil.copytree(self._built, self._everyone)
        submit_class(name, self._everyone, students)
        self.students = sorted(path.name for path in (self._everyone / "submitted").iterdir())
        self.looping = list(map(student_id, loops.looping_students(students))) if name == "loops" else []
        self.tests_beyond_peers = simulated.TESTS_BEYOND_NBGRADER if name == "cookbook" else ()

    def course(self, students: Sequence[str], label: str) -> Path:
        """A fresh, ungraded course with these students' work."""
        return self._copy(self._built, self._everyone, students, label)

    def peer_course(self, students: Sequence[str], label: str) -> Path:
        """The same for a peer, without the questions that nbgrader can't grade."""
        if not self.tests_beyond_peers:
            return self.course(students, label)
        return self._copy(self._shortened, self._shortened, students, label)

    @cached_property
    def _shortened(self) -> Path:
        root = self.course(self.students, "shortened")
        simulated.cut_cookbook_for_nbgrader(root)
        timed(root, "autograder", "build", self.name)
        return root

    def _copy(self, built: Path, everyone: Path, students: Sequence[str], label: str) -> Path:
        """Copy one course, with these students' submissions from another."""
        root = self._built.with_name(f"{self.name}-{label}")
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(built, root, ignore=shutil.ignore_patterns("submitted"))
        for student in students:
            shutil.copytree(everyone / "submitted" / student, root / "submitted" / student)
        return root
