"""What a grader may need beside the graded notebook: its other versions, and the student's other files."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from autograder.course.layout import Layout
from autograder.course.model import Assignment
from autograder.course.results import RanCell
from autograder.course.setting_types import Options
from autograder.disk.contents import Files
from autograder.errors import InputError
from autograder.gradebook.autograded.marked_copies import MarkedCopy, read_copy
from autograder.gradebook.autograded.notebook import UNREADABLE, JsonCell, cells_in_graded_file, json_cells
from autograder.intake.candidates import candidates_for, other_files
from autograder.intake.folder import read_submission
from autograder.intake.model import Submission
from autograder.lms.ledger import read_ledger, take_import_notes


class OtherVersion(Struct):
    """A version of a notebook. Its cells hold the hidden tests, so it is for staff only."""

    label: str
    cells: list[JsonCell]  # Empty for a file in which nothing can be read.
    modules: dict[str, str] = {}  # The text of the worked modules that were kept with it, by path.


def handed_in_versions(
    layout: Layout, options: Options, assignment: Assignment, student: str, notebook: str, folder: Path
) -> list[OtherVersion]:
    """Each distinct file in the student's folder that is or may be this notebook, repaired and without outputs."""
    template = next((template for template in assignment.notebooks if template.name == notebook), None)
    if template is None:
        return []
    submission = _submission_of(layout, options, assignment, student, folder)
    return [
        OtherVersion(f"{one.path} {one.flaw}" if one.flaw else one.path, json_cells(map(RanCell, one.cells)))
        for one in candidates_for(template, assignment, submission, options)
    ]


def marked_version(
    layout: Layout, assignment_name: str, student: str, notebook: str, basis: str
) -> OtherVersion | None:
    """The graded notebook that a reopened mark with this basis was given to, if it was kept."""
    try:
        files = read_copy(layout, assignment_name, student, MarkedCopy(notebook, basis))
        cells = cells_in_graded_file(files.pop(f"{notebook}.ipynb"))
    except UNREADABLE:
        return None
    modules = {path: content.decode("utf-8-sig", errors="replace") for path, content in files.items()}
    return OtherVersion("The version that was marked", cells, modules)


def handed_in_files(layout: Layout, options: Options, assignment: Assignment, student: str, folder: Path) -> Files:
    """The student's own files by path, less the readable versions of the notebooks."""
    submission = _submission_of(layout, options, assignment, student, folder)
    with suppress(InputError):  # With a damaged ledger, the notes of an import are offered too.
        submission, _ = take_import_notes(submission, read_ledger(layout, assignment.name))
    return other_files(assignment, submission, options)


def _submission_of(layout: Layout, options: Options, assignment: Assignment, student: str, folder: Path) -> Submission:
    return read_submission(folder, student, ignore=layout.ignore, options=options, given=assignment.files)
