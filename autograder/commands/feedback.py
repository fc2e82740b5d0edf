"""A page for each notebook of each student."""

from pathlib import Path

from autograder.commands.current_results import class_results, is_graded
from autograder.course.layout import shown
from autograder.course.model import Role
from autograder.course.results import CellResult, Reason, State, StudentResult
from autograder.course.settings import Course
from autograder.errors import InputError, suggest
from autograder.pages.delivery import address_pages
from autograder.pages.layout import render, save
from autograder.pages.notebook import UNREADABLE, Block, Pictures, blocks_of, read_cells
from autograder.pages.questions import Outline, questions_of, read_outlines
from autograder.words import listing, printable


def write_feedback(course: Course, name: str, *, student: str | None = None) -> list[Path]:
    """Write feedback/STUDENT/ASSIGNMENT/NOTEBOOK.html for everyone who is graded, or for one student."""
    name = course.layout.require_assignment(name)
    graded = list(filter(is_graded, class_results(course, name)))
    chosen = [result for result in graded if student in (None, result.student)]
    if student is not None and not chosen:
        where = shown(course.layout.folder("autograded", name, student))
        fix = suggest(student, (result.student for result in graded))
        if student in course.layout.students("submitted", name):
            fix = f"Run `autograder grade {name}` first."
        raise InputError(where, f"{student} has no graded submission for {name}.", fix)

    outlines, written = read_outlines(course.sources, name), []
    lost = [result.student for result in chosen if not _has_graded_copy(course, name, result)]
    for result in (result for result in chosen if result.student not in lost):
        pages = _pages(course, name, result, outlines)
        address_pages(course.layout, course.course_id, name, result, pages)
        for notebook, page in pages.items():
            written.append(course.layout.folder("feedback", name, result.student) / f"{notebook}.html")
            save(course.layout, written[-1], page)
    if lost:
        where = shown(course.layout.folder("autograded", name, lost[0] if len(lost) == 1 else "*"))
        cause = f"The graded notebooks of {printable(listing(lost))} are gone, so their pages were left as they are."
        raise InputError(where, cause, f"Run `autograder grade {name}`, then this again. Manual marks are kept.")
    return written


def _has_graded_copy(course: Course, name: str, result: StudentResult) -> bool:
    """Whether autograded/ has their notebooks: all of them if we graded, or any if nbgrader did."""
    folder, current = course.layout.folder("autograded", name, result.student), {cell.notebook for cell in result.cells}
    expected = [folder / f"{notebook}.ipynb" for notebook in result.paths if notebook in current]
    return all(path.exists() for path in expected) and any(folder.glob("*.ipynb"))


def _pages(course: Course, name: str, result: StudentResult, known: dict[str, Outline]) -> dict[str, bytes]:
    folder = course.layout.folder("autograded", name, result.student)
    marked = {cell.notebook for cell in result.cells}
    notebooks = sorted(marked | {notebook for notebook in known if (folder / f"{notebook}.ipynb").exists()})
    pages = {}
    for notebook in notebooks:
        outline = known.get(notebook) or Outline(title=notebook)
        pictures = Pictures(course.layout.folder("release", name), folder)
        blocks: list[Block] | None
        try:
            blocks = list(blocks_of(course.markers, read_cells(folder / f"{notebook}.ipynb"), outline, pictures))
        except UNREADABLE:
            blocks = None  # The marks and the diagnoses still stand.
        cells = [cell for cell in result.cells if cell.notebook == notebook]
        questions = questions_of(cells, outline)
        said = result.comments | result.earlier_comments
        comments = {key[1]: text for key, text in said.items() if key[0] == notebook and text.strip()}
        # Of several cells with one id, nbgrader grades the last.
        by_id = {block.grade_id: block for block in blocks or ()}
        pages[notebook] = render(
            "feedback.html",
            course=course.course_id,
            assignment=name,
            title=outline.title,
            outline=outline,
            student=result,
            alone=len(notebooks) == 1,
            questions=questions,
            comments=comments,
            earlier={grade_id for title, grade_id in result.earlier_comments if title == notebook},
            extra_credit=_extra_credit(result),
            not_run=_why_not_run(cells),
            readable=blocks is not None,
            by_id=by_id,
            flow=[block for block in blocks or () if block.role is not Role.TEST or block.grade_id in questions],
        )
    return pages


def _extra_credit(result: StudentResult) -> float:
    """What the total holds beyond the cells' marks."""
    return round((result.score or 0) + result.late_penalty - sum(cell.score or 0 for cell in result.cells), 6)


def _why_not_run(cells: list[CellResult]) -> str:
    """The one message that all of a notebook's cells share when it was absent or unreadable."""
    untouched = all(cell.state is State.MISSING or cell.review_reason is Reason.SUBMISSION for cell in cells)
    return cells[0].message if untouched and len({cell.message for cell in cells}) == 1 else ""
