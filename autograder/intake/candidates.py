"""Lists all that a student handed in which is, or may be, one notebook, for a person who decides what counts."""

from contextlib import suppress

from msgspec import Struct

from autograder.course.model import Assignment, Cell, Files, Template
from autograder.course.setting_types import Options
from autograder.intake.cells import repair
from autograder.intake.model import Submission
from autograder.intake.prepare import open_archives, own_files, unread_files
from autograder.intake.versions import NotebookVersion, Pile, looks_like_notebook


class Candidate(Struct, frozen=True):
    """One file, as intake would repair it if it were the notebook."""

    path: str
    flaw: str  # The rest of a sentence that starts with the path. Empty if nothing is wrong with the file.
    cells: tuple[Cell, ...] = ()  # Empty if nothing in it can be read.


def candidates_for(
    template: Template, assignment: Assignment, submission: Submission, options: Options
) -> list[Candidate]:
    """The readable versions, then the damaged ones, then other files. Of equal copies, the best named is listed."""
    pile, files = Pile(assignment, options), dict(submission.files)
    pile.add(files)
    open_archives(pile, files)
    expected = f"{template.name}.ipynb"
    versions = sorted(pile.versions[template.name], key=lambda one: (one.path != expected, len(one.path), one.path))
    found = [Candidate(one.path, "" if one.work else "has no answers", one.sheet.cells) for one in versions]
    for path in pile.damaged:
        found += _salvaged(pile.salvaged(path, template, sides_apart=True), pile.rejected[path])
    for path, sentence in unread_files(template, pile, submission).items():
        if path not in pile.damaged and (path in pile.rejected or looks_like_notebook(path, b"")):
            flaw = sentence.removeprefix(f"{path!r} ").removesuffix(".")
            found.append(Candidate(path, flaw, _unrecognised_cells(path, template, pile)))
    distinct: dict[object, Candidate] = {}
    for one in found:
        content = tuple((cell.grade_id, cell.source, repr(cell.attachments)) for cell in one.cells)
        distinct.setdefault(content or one.path, one)
    return list(distinct.values())


def other_files(assignment: Assignment, submission: Submission, options: Options) -> Files:
    """The student's own files that are no readable version of a notebook. A zip stays packed."""
    pile = Pile(assignment, options)
    pile.add(submission.files)
    return own_files(pile, submission.files)


def _salvaged(sides: list[NotebookVersion], cause: str) -> list[Candidate]:
    """A candidate for each reading of a damaged file."""
    shown = ["the cells that survive"] if len(sides) == 1 else ["its first side", "its second side"]
    return [Candidate(one.path, f"{cause} ({what})", one.sheet.cells) for one, what in zip(sides, shown, strict=False)]


def _unrecognised_cells(path: str, template: Template, pile: Pile) -> tuple[Cell, ...]:
    """The cells of a file that matches no notebook, among the template's own."""
    with suppress(Exception):  # A fault of ours in repairing one file must not hide the others.
        if cells := pile.unrecognised.get(path):
            return repair(template, cells)[0].cells
    return ()
