"""Grades the same submissions with stock nbgrader and with us."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from support import cell_named, run, save

from autograder.course.settings import load_course


class Grades(NamedTuple):
    folder: Path
    scores: dict  # By student, notebook and cell. None where a person must decide.
    penalties: dict  # By student and notebook.
    totals: dict  # By student.


def hand_in(handout, destination, answers):
    """Copy a folder and fill in answers, given as {notebook: {grade_id: source}}."""
    shutil.copytree(handout, destination)
    for name, sources in answers.items():
        path = destination / f"{name}.ipynb"
        book = json.loads(path.read_text())
        for grade_id, source in sources.items():
            cell_named(book, grade_id)["source"] = source
        save(path, book)
    return destination


def in_gradebook(folder, assignment):
    """What nbgrader's own API finds there."""
    from nbgrader.api import Gradebook

    grades = Grades(folder, {}, {}, {})
    with Gradebook(load_course(folder).gradebook.url) as gradebook:
        for submission in gradebook.assignment_submissions(assignment):
            student = submission.student.id
            grades.totals[student] = submission.score
            for book in submission.notebooks:
                grades.penalties[student, book.name] = book.late_submission_penalty or 0
                grades.scores.update({(student, book.name, grade.name): grade.auto_score for grade in book.grades})
    return grades


def graded_both_ways(course, assignment, *, stock_status=0):
    copy = shutil.copytree(course, course.with_name(f"stock-{assignment}"))
    run(copy, "nbgrader", "autograde", assignment, status=stock_status)
    run(course, "autograder", "grade", assignment)
    return in_gradebook(copy, assignment), in_gradebook(course, assignment)


def exported(course, assignment):
    """Our results, by student."""
    results = json.loads(run(course, "autograder", "export", assignment, "--format", "json").stdout)
    return {submission["student"]: submission for submission in results["submissions"]}
