import pytest
from support import REPOSITORY

from autograder.authoring.compile import compile_assignment
from autograder.course.settings import load_course
from autograder.grading.grader import Grader, with_answers


@pytest.fixture(scope="module")
def assignment():
    return compile_assignment(load_course(REPOSITORY).sources, "week01_evidence").assignment


@pytest.fixture(scope="module")
def grade(assignment):
    """Grades the reference with some answers replaced. No answer's id occurs in two notebooks."""
    with Grader(assignment, load_course(REPOSITORY).running, jobs=1, sandbox=None) as grader:

        def grade(answers):
            touched = [book for book in assignment.notebooks if book.reference.keys() & answers.keys()]
            sheets = {book.name: book.reference | answers for book in touched}
            [graded] = grader.run([with_answers(assignment, "ada", sheets)], lenient=False)
            return graded

        yield grade
