"""The small workloads: four one-line questions, alone or with sealed tests, a figure or heavier libraries."""

import random
from dataclasses import dataclass
from pathlib import Path

from benchmarks.workloads.notebooks import hand_in, hidden, marked_cell, write_course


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


def write_source(root: Path, name: str) -> None:
    """Write a course whose one assignment is the small workload of this name."""
    imports, questions, ending = SMALL[name]
    cells = [marked_cell(imports, "imports")]
    for number, question in enumerate(questions):
        answer = f"def {question.head}:\n    return {question.right}"
        cells.append(marked_cell(answer, f"answer_{number}", solution=True))
        cells.append(marked_cell(hidden(question.test), f"test_{number}", points=2**number))
        cells[-1].metadata["tags"] = ["sealed"] if name == "sealed" else []
    if ending:
        cells.append(marked_cell(ending, "picture"))
    (write_course(root, name, cells) / "table.txt").write_text("0 1\n1 3\n2 5\n3 7\n")


def submit(root: Path, name: str, students: int) -> None:
    """Hand in a class's work. A quarter of the answers are wrong, each in its own way."""
    rng = random.Random(0)
    for student in range(1, students + 1):
        answers = {}
        for number, question in enumerate(SMALL[name][1]):
            slip = f" + {student}" if rng.random() < 0.25 else ""
            answers[f"answer_{number}"] = f"def {question.head}:\n    return ({question.right}){slip}"
        hand_in(root, name, student, answers)
