import pytest
from msgspec.structs import replace
from support import REPOSITORY

from autograder.authoring.compile import compile_assignment
from autograder.course.setting_types import RunSettings
from autograder.course.settings import load_course
from autograder.grading.grader import Grader, with_answers


@pytest.fixture(scope="session")
def week01():
    return compile_assignment(load_course(REPOSITORY).sources, "week01").assignment


@pytest.fixture(scope="session")
def grade(week01):
    """Grades the reference with some answers replaced, and returns the results of the tests by grade_id."""
    with Grader(week01, RunSettings(), jobs=1) as grader:

        def grade(answers, *, sealed=True):
            books = [book for book in week01.notebooks if answers.keys() & book.reference.keys()]
            prepared = with_answers(week01, "ada", {book.name: book.reference | answers for book in books})
            sheets = []
            for sheet in prepared.sheets:
                # Figures take most of the time, and test_pictures.py runs them.
                cells = (replace(cell, source="") if cell.grade_id == "picture" else cell for cell in sheet.cells)
                sheets.append(replace(sheet, cells=tuple(replace(c, sealed=c.sealed and sealed) for c in cells)))
            [graded] = grader.run([replace(prepared, sheets=tuple(sheets))], lenient=False)
            ran = [result for result in graded.results if result.notebook in {book.name for book in books}]
            return {result.grade_id: result for result in ran if result.grade_id.startswith(("test_", "try_"))}

        yield grade
