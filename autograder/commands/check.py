"""`autograder check`: runs the visible tests of a student's notebooks on the same engine that grades them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.course.setting_types import Options, RunSettings
from autograder.errors import InputError
from autograder.grading.grader import Grader
from autograder.grading.practice.cells import with_practice
from autograder.intake.model import PreparedSubmission, opens_notebooks
from autograder.selfcheck.handout import Handout, read_handout
from autograder.selfcheck.neighbours import neighbours
from autograder.selfcheck.report import Checked

# The data that a notebook names is part of the assignment, so it may be far larger than a submission.
_ROOM_FOR_DATA = Options(max_files=50_000, max_submission_mb=2000)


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
    sheets = tuple(replace(one.sheet, cells=with_practice(one.sheet.cells, one.practice)) for one in handouts)
    templates = tuple(replace(one.template, cells=with_practice(one.template.cells, one.practice)) for one in handouts)
    code = "\n".join(cell.source for one in handouts for cell in one.sheet.cells if cell.kind == "code")
    code += "".join(f"\n{example.called}" for one in handouts for tried in one.practice for example in tried.examples)
    files, warnings = neighbours(folder, code, _ROOM_FOR_DATA, notebooks=opens_notebooks(sheets))
    assignment = Assignment(name=folder.name, notebooks=templates, files=files)
    with Grader(assignment, running, jobs=1, sandbox=False) as grader:
        (graded,) = grader.run([PreparedSubmission(student="student", sheets=sheets, files=files)], lenient=False)
    for handout, notebook in zip(handouts, graded.notebooks, strict=True):
        yield Checked(handout, notebook, warnings)
