"""The courses that are timed, each with a simulated class."""

import random
import shutil
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

from autograder.course.settings import load_course
from autograder.demo.simulate import simulate_class
from benchmarks.timing import timed


@dataclass(frozen=True)
class Question:
    """A function to write: its name and parameters, the expression that it should return, and its hidden test."""

    head: str
    right: str
    test: str


NUMPY = (
    Question("centre(a)", "a - a.mean(axis=0)", "assert np.allclose(centre(np.loadtxt('table.txt')).sum(axis=0), 0)"),
    Question("norm(v)", "float(np.sqrt(v @ v))", "assert abs(norm(np.array([5.0, 12.0])) - 13) < 1e-9"),
    Question("gram(a)", "a.T @ a", "np.testing.assert_allclose(gram(np.array([[1.0], [2]])), [[5]])"),
    Question("lerp(a, b, t)", "a + t * (b - a)", "assert np.allclose(lerp(np.zeros(2), np.ones(2), 0.25), 0.25)"),
)
FRAME = "t = pd.DataFrame(np.loadtxt('table.txt'), columns=['x', 'y'])\n"
SCIENCE = (
    Question("spread(t)", "float(t.y.max() - t.y.min())", f"{FRAME}assert spread(t) == 6"),
    Question("sums(t)", "t.groupby(t.x > 1).y.sum().to_numpy()", f"{FRAME}assert list(sums(t)) == [4, 12]"),
    Question("slope(t)", "LinearRegression().fit(t[['x']], t.y).coef_[0]", f"{FRAME}assert round(slope(t), 6) == 2"),
    Question("scaled(t)", "StandardScaler().fit_transform(t)", f"{FRAME}assert abs(scaled(t).mean()) < 1e-9"),
)
SCIENCE_IMPORTS = """import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import StandardScaler"""
PLOT = """import matplotlib.pyplot as plt
points = np.loadtxt('table.txt')
plt.scatter(*points.T)
plt.plot(*centre(points).T)
plt.show()"""
# By workload: its imports, its questions, and the code of a last cell, if any.
SMALL = {
    "plain": ("import numpy as np", NUMPY, ""),
    "sealed": ("import numpy as np", NUMPY, ""),
    "plot": ("import numpy as np", NUMPY, PLOT),
    "pandas": (SCIENCE_IMPORTS, SCIENCE, ""),
}
NAMES = (*SMALL, "week01", "week01_digits")


def _cell(source: str, grade_id: str, *, solution: bool = False, points: int = 0) -> nbformat.NotebookNode:
    marks = {"schema_version": 3, "grade_id": grade_id, "grade": points > 0, "solution": solution}
    marks |= {"locked": not solution, "task": False}
    if points:
        marks["points"] = points
    return new_code_cell(source, metadata={"nbgrader": marks})


def _write_source(root: Path, name: str) -> None:
    """Write a course whose one assignment is the small workload of this name."""
    imports, questions, ending = SMALL[name]
    cells = [_cell(imports, "imports")]
    for number, question in enumerate(questions):
        cells.append(_cell(f"def {question.head}:\n    return {question.right}", f"answer_{number}", solution=True))
        test = f"### BEGIN HIDDEN TESTS\n{question.test}\n### END HIDDEN TESTS"
        cells.append(_cell(test, f"test_{number}", points=2**number))
        cells[-1].metadata["tags"] = ["sealed"] if name == "sealed" else []
    if ending:
        cells.append(_cell(ending, "picture"))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    folder = root / "source" / name
    folder.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / f"{name}.ipynb")
    (folder / "table.txt").write_text("0 1\n1 3\n2 5\n3 7\n")
    (root / "nbgrader_config.py").write_text("c = get_config()\n")


def _submit(root: Path, name: str, students: int) -> None:
    """Hand in a class's work on a small workload. No two notebooks are alike, and a quarter of answers are wrong."""
    rng = random.Random(0)
    notebook = nbformat.read(root / "release" / name / f"{name}.ipynb", as_version=4)
    answers = [cell for cell in notebook.cells if cell.metadata.nbgrader.solution]
    for student in range(1, students + 1):
        for cell, question in zip(answers, SMALL[name][1], strict=True):
            slip = f" + {student}" if rng.random() < 0.25 else ""
            cell.source = (
                f"def {question.head}:\n    mine_{student} = {question.right}\n    return mine_{student}{slip}"
            )
        folder = root / "submitted" / f"sim-{student:05}" / name
        folder.mkdir(parents=True)
        (folder / f"{name}.ipynb").write_text(nbformat.v4.writes(notebook))


class Workload:
    """A built course with a large simulated class, from which smaller classes are cut."""

    def __init__(self, name: str, folder: Path, students: int) -> None:
        self.name = name
        self.root = folder / name
        if name in SMALL:
            _write_source(self.root, name)
        else:
            timed(folder, "autograder", "init", name)
        timed(self.root, "autograder", "build", name)
        timed(self.root, "autograder", "bundle", name, "--output", "bundles")
        everyone = self.root.with_name(f"{name}-everyone")
        shutil.copytree(self.root, everyone)
        if name in SMALL:
            _submit(everyone, name, students)
        else:
            simulate_class(load_course(everyone), name, students, accidents=False)
        self._submissions = sorted((everyone / "submitted").iterdir())

    def course(self, students: int, label: str) -> Path:
        """A fresh, ungraded course with the first students of the class."""
        root = self.root.with_name(f"{self.name}-{label}-{students}")
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(self.root, root)
        for submission in self._submissions[:students]:
            shutil.copytree(submission, root / "submitted" / submission.name)
        return root
