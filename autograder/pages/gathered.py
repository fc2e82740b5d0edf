"""The results that both pages start from."""

from autograder.course.settings import Course
from autograder.errors import InputError
from autograder.gradebook.reader import read_results
from autograder.grading.results import StudentResult


def is_graded(student: StudentResult) -> bool:
    """False for someone who handed in nothing, or whose work or tests have changed since the last run."""
    return student.status != "missing" and not student.out_of_date


def class_results(course: Course, name: str) -> list[StudentResult]:
    """Everyone, of whom at least one is graded."""
    everyone = read_results(course, name)
    if not any(map(is_graded, everyone)):
        where = course.shown(course.folder("autograded", name, "*"))
        cause = f"Nothing has been graded for {name}."
        if any(student.out_of_date and student.paths for student in everyone):
            cause = f"The grades of {name} are out of date: its tests have changed since."
        raise InputError(where, cause, f"Run `autograder grade {name}` first.")
    return everyone
