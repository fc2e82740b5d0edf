"""`autograder feedback`: a page for each notebook of each student."""

from pathlib import Path

from autograder.commands.current_results import class_results, is_graded
from autograder.course.layout import shown
from autograder.course.model import Role
from autograder.course.results import StudentResult
from autograder.course.settings import Course
from autograder.errors import InputError, suggest
from autograder.gradebook.autograded.notebook import UNREADABLE, graded_notebooks, read_graded_cells
from autograder.grading.messages import NOT_HANDED_IN
from autograder.intake.timestamp import exchange_zone
from autograder.pages.delivery import address_pages
from autograder.pages.notebook import Block, Pictures, blocks_of
from autograder.pages.questions import Outline, questions_of, read_outlines
from autograder.pages.rendering import render, save
from autograder.pages.timing import TimingWords
from autograder.words import count, listing, printable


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


def describe(course: Course, name: str, pages: list[Path], *, student: str | None) -> str:
    """Where the pages are and who has none, as text for a terminal."""
    layout = course.layout
    lines = [f"Wrote {count(len(pages), 'page')} in {shown(layout.folder('feedback', name, student or 'STUDENT'))}/."]
    written = {page.parent for page in pages}
    handed_in = [] if student else layout.students("submitted", name)
    if left := [one for one in handed_in if layout.folder("feedback", name, one) not in written]:
        lines.append(
            printable(f"No pages for {listing(left)}, whose latest work is not graded with the present tests.")
        )
    lines.append(f"To send them through the exchange: nbgrader release_feedback {name}")
    return "\n".join(lines)


def _has_graded_copy(course: Course, name: str, result: StudentResult) -> bool:
    """Whether autograded/ has their notebooks: all of them if we graded, or any if nbgrader did."""
    present = graded_notebooks(course.layout, name, result.student)
    expected = result.paths.keys() & {cell.notebook for cell in result.cells}
    return bool(present) and expected <= present


def _pages(course: Course, name: str, result: StudentResult, outlines: dict[str, Outline]) -> dict[str, bytes]:
    """One student's pages, by the name of the notebook."""
    marked = {cell.notebook for cell in result.cells}
    notebooks = sorted(marked | (outlines.keys() & graded_notebooks(course.layout, name, result.student)))
    pages = {}
    for notebook in notebooks:
        outline = outlines.get(notebook) or Outline(title=notebook)
        not_run = result.not_run.get(notebook, "")
        # Of a notebook that was not run, autograded/ holds the handout, which is not the student's work.
        blocks = [] if not_run else _blocks(course, name, result.student, notebook, outline)
        cells = [cell for cell in result.cells if cell.notebook == notebook]
        questions = questions_of(cells, outline)
        all_comments = (result.comments | result.earlier_comments).items()
        comments = {grade_id: text for (title, grade_id), text in all_comments if title == notebook and text.strip()}
        # Of several cells with one id, nbgrader grades the last.
        by_id = {block.grade_id: block for block in blocks or ()}
        pages[notebook] = render(
            "feedback.html",
            course=course.course_id,
            assignment=name,
            notebook=notebook,
            title=outline.title,
            outline=outline,
            student=result,
            timing=TimingWords(course.gradebook.late_rule, exchange_zone(course.clock)).rows(result),
            alone=len(notebooks) == 1,
            questions=questions,
            comments=comments,
            earlier={grade_id for title, grade_id in result.earlier_comments if title == notebook},
            not_run=not_run,
            was_handed_in=not_run != NOT_HANDED_IN,
            readable=blocks is not None,
            by_id=by_id,
            flow=[block for block in blocks or () if block.role is not Role.TEST or block.grade_id in questions],
        )
    return pages


def _blocks(course: Course, name: str, student: str, notebook: str, outline: Outline) -> list[Block] | None:
    """A graded notebook as its student may see it. None if it cannot be read: the marks and diagnoses still stand."""
    pictures = Pictures(course.layout.folder("release", name), course.layout.folder("autograded", name, student))
    try:
        cells = read_graded_cells(course.layout, name, student, notebook)
        return list(blocks_of(course.markers, cells, outline, pictures))
    except UNREADABLE:
        return None
