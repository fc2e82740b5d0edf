"""Releases a few cells and runs their tests in a student's namespace, as nbgrader and Otter do."""

from textwrap import dedent

from support import answer, graded, hidden, locked, notebook

from autograder.checks import Failed
from autograder.course.notebook import cells_of
from autograder.course.setting_types import Markers
from autograder.inlining.keys import inline_keys

KINDS = ("function", "values", "choice", "matching", "order", "expression", "plot", "source", "speed", "score")
IMPORT = "from autograder.checks import alternative, call, mistake\n" + "\n".join(
    f"from autograder.checks import check_{kind}" for kind in KINDS
)


def question(name, reference, test):
    return answer(name, dedent(reference)), graded(f"test_{name}", hidden(f"{IMPORT}\n{dedent(test)}"))


def release(*cells):
    return inline_keys(cells_of(notebook(locked("setup", "import numpy as np"), *cells)), Markers(), "lab.ipynb")


def student(*cells):
    """A namespace after these cells, with IPython's history. A cell may raise."""
    names = {"_ih": []}
    for cell in map(dedent, ("import numpy as np", *cells)):
        names["_ih"].append(cell)
        try:
            exec(cell, names)
        except Exception as error:
            names["_error"] = error
    return names


def failure(test, names):
    """The Failed that a released test raises, or None."""
    try:
        exec(test.source, names)
    except Failed as failed:
        return failed
    return None


def judge(reference, test, *cells):
    """The failure of a lone question."""
    return failure(release(*question("only", reference, test))[-1], student(*cells))
