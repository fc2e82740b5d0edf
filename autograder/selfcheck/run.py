"""Runs the visible tests of a student's notebooks on the same engine that grades them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from traitlets.config.loader import Config

from autograder.course.model import Assignment
from autograder.course.settings import Course, Markers, Options
from autograder.errors import InputError
from autograder.grading.grader import Grader
from autograder.grading.results import GradedNotebook
from autograder.intake.model import Prepared, opens_notebooks
from autograder.selfcheck.handout import Handout, read_handout
from autograder.selfcheck.neighbours import neighbours


@dataclass(frozen=True)
class Checked:
    handout: Handout
    graded: GradedNotebook
    warnings: list[str]


def check(paths: Sequence[Path], *, cell_seconds: int) -> Iterator[Checked | InputError]:
    """A result for each notebook, or why it has none. A folder stands for the notebooks in it."""
    notebooks = [
        book for path in paths for book in (sorted(path.glob("[!.]*.ipynb")) if path.is_dir() else []) or [path]
    ]
    options = Options()
    for folder, group in groupby(dict.fromkeys(notebooks), key=lambda path: path.parent):
        handouts = []
        for path in group:
            try:
                handouts.append(read_handout(path, options))
            except InputError as error:
                yield error
        if handouts:
            yield from _run(folder, handouts, _course(folder, options, cell_seconds))


def _run(folder: Path, handouts: list[Handout], course: Course) -> Iterator[Checked]:
    sheets = tuple(handout.sheet for handout in handouts)
    code = "\n".join(cell.source for sheet in sheets for cell in sheet.cells if cell.kind == "code")
    files, warnings = neighbours(folder, code, course.options, notebooks=opens_notebooks(sheets))
    assignment = Assignment(name=folder.name, notebooks=tuple(handout.template for handout in handouts), files=files)
    with Grader(assignment, course, jobs=1, sandbox=False) as grader:
        (graded,) = grader.run([Prepared(student="student", sheets=sheets, files=files)], lenient=False)
    for handout, notebook in zip(handouts, graded.notebooks, strict=True):
        yield Checked(handout, notebook, warnings)


def _course(folder: Path, options: Options, cell_seconds: int) -> Course:
    """A course of defaults. No configuration file is read: a student's machine has not got the instructor's."""
    return Course(
        root=folder.absolute(),
        config=Config(),
        options=options,
        markers=Markers(),
        course_id="",
        db_url="",
        structure="",
        steps={},
        ignore=(),
        cell_seconds=cell_seconds,
    )
