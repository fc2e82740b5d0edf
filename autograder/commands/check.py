"""`autograder check`: runs the visible tests of a student's notebooks on the same engine that grades them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from autograder.course.model import Assignment
from autograder.course.setting_types import Options, RunSettings
from autograder.errors import InputError
from autograder.grading.grader import Grader
from autograder.intake.model import PreparedSubmission, opens_notebooks
from autograder.selfcheck.handout import Handout, read_handout
from autograder.selfcheck.neighbours import neighbours
from autograder.selfcheck.report import Checked


def check(paths: Sequence[Path], *, cell_seconds: int) -> Iterator[Checked | InputError]:
    """Check each notebook, and yield its result or why it has none. A folder stands for the notebooks in it."""
    notebooks = [notebook for path in paths for notebook in _notebooks_at(path)]
    options = Options()
    for folder, group in groupby(dict.fromkeys(notebooks), key=lambda path: path.parent):
        handouts = []
        for path in group:
            try:
                handouts.append(read_handout(path, options))
            except InputError as error:
                yield error
        if handouts:
            yield from _run(folder, handouts, RunSettings(cell_seconds=cell_seconds))


def _notebooks_at(path: Path) -> list[Path]:
    """The notebooks in a folder. Any other path, and a folder without one, stands for itself."""
    inside = sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else []
    return inside or [path]


def _run(folder: Path, handouts: list[Handout], running: RunSettings) -> Iterator[Checked]:
    """Run the notebooks of one folder in order, as one submission, among the files that they need."""
    sheets = tuple(handout.sheet for handout in handouts)
    code = "\n".join(cell.source for sheet in sheets for cell in sheet.cells if cell.kind == "code")
    files, warnings = neighbours(folder, code, running.options, notebooks=opens_notebooks(sheets))
    assignment = Assignment(name=folder.name, notebooks=tuple(handout.template for handout in handouts), files=files)
    with Grader(assignment, running, jobs=1, sandbox=False) as grader:
        (graded,) = grader.run([PreparedSubmission(student="student", sheets=sheets, files=files)], lenient=False)
    for handout, notebook in zip(handouts, graded.notebooks, strict=True):
        yield Checked(handout, notebook, warnings)
