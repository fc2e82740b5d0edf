"""A submission before and after intake."""

from collections.abc import Iterable

from msgspec import Struct, field

from autograder.course.model import Cell, Files


class Submission(Struct, frozen=True, kw_only=True):
    """What one student handed in, as read from their folder."""

    student: str
    files: Files  # Notebooks, timestamp.txt and all.
    notes: tuple[str, ...] = ()  # Such as a link that was not followed.
    skipped: tuple[str, ...] = ()  # The paths of links, special files and files past a limit.
    refusal: str = ""  # Why none of it can be graded, such as too many files.


class Sheet(Struct, frozen=True, kw_only=True):
    """One notebook, ready to run.

    `cells` always holds each marked cell of the template once: locked cells, tasks and tests as the template has
    them, and answers with the student's text. What the student added is plain. With `missing` or `problem` set,
    nothing is run, and they are the template's own cells or those salvaged from a damaged file.
    """

    name: str
    cells: tuple[Cell, ...]
    path: str = ""  # Of the student's file that it was read from.
    missing: bool = False  # Nothing was handed in for it.
    problem: str = ""  # Why a person must decide, such as an unreadable file or rival versions.
    doubts: dict[str, str] = field(default_factory=dict)  # By grade_id: why a person must decide if it earns less.


class PreparedSubmission(Struct, frozen=True, kw_only=True):
    """One student's work after intake: repaired notebooks, and the files that they run among."""

    student: str
    sheets: tuple[Sheet, ...]  # One for each notebook of the assignment, in its order.
    files: Files  # What lies beside the notebooks when they run: the student's files under the instructor's.
    notes: tuple[str, ...] = ()  # Each repair, for the grader. Students see them too.


def opens_notebooks(sheets: Iterable[Sheet]) -> bool:
    """Whether their code may need another notebook, as with `%run other.ipynb` or `import import_ipynb`."""
    return any("ipynb" in cell.source for sheet in sheets for cell in sheet.cells if cell.kind == "code")
