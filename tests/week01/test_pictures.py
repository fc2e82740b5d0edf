"""The given cells that draw from a student's functions."""

import re

import pytest
from week01.wrong_answers import NAMED

from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader, with_answers

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pictures(week01):
    """The outputs of each notebook's picture cell, by kind of student."""
    mistakes = {answer: sources[0] for (answer, _), sources in NAMED.items()}
    students = {
        "right": {book.name: book.reference for book in week01.notebooks},
        "blank": {book.name: {} for book in week01.notebooks},
        "mistaken": {book.name: book.reference | mistakes for book in week01.notebooks},
    }
    with Grader(week01, RunSettings(), jobs=1) as grader:
        graded = grader.run((with_answers(week01, *student) for student in students.items()), lenient=False)
        return {
            one.student: [ran.outputs for book in one.notebooks for ran in book.cells if ran.cell.grade_id == "picture"]
            for one in graded
        }


def test_right_answers_draw_one_still_in_each_notebook(pictures):
    assert [sum("image/png" in output.get("data", {}) for output in cell) for cell in pictures["right"]] == [1] * 4


def test_blank_answers_get_a_line_that_says_what_is_needed(pictures):
    assert [cell[0]["text"].startswith("This appears once") for cell in pictures["blank"]] == [True] * 4


def test_mistaken_answers_raise_no_error_in_a_picture(pictures):
    assert len(pictures["mistaken"]) == 4
    assert all(output["output_type"] != "error" for cell in pictures["mistaken"] for output in cell)


def run(book, *given):
    names = {}
    for cell in book.cells:
        if cell.kind == "code" and (cell.grade_id in book.reference or cell.grade_id in given):
            exec(book.reference.get(cell.grade_id, cell.source), names)
    return names


@pytest.fixture
def pyplot(monkeypatch):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    yield plt
    plt.close("all")


def test_outside_the_grader_descent_is_animated(week01, pyplot, monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", shown.append)
    run(week01.notebooks[1], "setup", "picture")
    assert len(re.findall("data:image/png", shown[0].data)) > 15


def test_the_leaky_workflow_breaks_its_promise_and_the_honest_one_keeps_it(week01, pyplot):
    run(week01.notebooks[3], "setup", "picture")
    leaky_promise, leaky_later, promise, later = (bar.get_height() for bar in pyplot.gcf().axes[1].patches)
    assert leaky_later > 10 * leaky_promise
    assert later == pytest.approx(promise, rel=0.25)
    assert later < leaky_later
