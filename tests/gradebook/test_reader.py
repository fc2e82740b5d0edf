"""What the gradebook says of a student: tests worth nothing, graders' marks and extra credit."""

import pytest
from classroom import Classroom, two_questions
from support import graded, notebook, save

from autograder.commands.grade import grade_class
from autograder.course.results import State
from autograder.gradebook.reader import read_results

pytestmark = pytest.mark.slow

OF_EXAMPLE = "cell_id in (select id from base_cell where name = 'example')"
OF_TESTS = "cell_id in (select id from base_cell where name like 'test_%')"


def with_example(room, example):
    save(room.source, notebook(*two_questions(sealed=False), graded("example", example, 0)))
    room.build()


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path, sealed=False)
    with_example(room, "assert double(0) == 0")
    return room


def ada(room):
    return read_results(room.course.gradebook, "hw")[0]


def test_a_test_worth_nothing_holds_nobody_in_review(room):
    room.submit("ada", double="import sys\ndef double(x):\n    sys.stderr.write('' if x else '0')\n    return 2 * x")
    with_example(room, "assert double(0) == 0  # The last test.")
    ungraded = ada(room)
    assert (ungraded.status, ungraded.has_score, ungraded.cells[2].state) == ("review", False, State.MISSING)

    summary = grade_class(room.course, "hw")
    student = ada(room)
    assert (student.status, student.score, summary.review, summary.absent) == ("graded", 3, {}, {})
    assert student.cells[2].no_verdict and student.cells[2].message.endswith("wrote to stderr.")
    assert room.query("select sum(needs_manual_grade) from grade") == [(0,)]

    room.query(f"update grade set needs_manual_grade = 1 where {OF_EXAMPLE}")  # As release 0.1 left it.
    grade_class(room.course, "hw")
    assert room.query("select sum(needs_manual_grade) from grade") == [(0,)]

    with_example(room, "assert double(5) == 10")
    assert (ada(room).status, ada(room).out_of_date) == ("review", True)
    room.query(f"update grade set manual_score = 1 where {OF_TESTS}")
    assert (ada(room).status, ada(room).out_of_date) == ("graded", False)


def test_an_unreadable_notebook_is_graded_once_its_points_are_marked(room):
    path = room.submit("ada")
    path.write_text(path.read_text()[:200])
    grade_class(room.course, "hw")
    assert (ada(room).status, ada(room).has_score) == ("review", False)
    room.query(f"update grade set manual_score = 1, needs_manual_grade = 0 where {OF_TESTS}")
    assert (ada(room).status, ada(room).score) == ("graded", 2)
    assert "hw.ipynb" in ada(room).not_run["hw"]
    assert room.query("select sum(needs_manual_grade) from grade") == [(0,)]


def test_a_mark_keeps_the_score_that_it_replaced_and_extra_credit_stands_apart(room):
    room.submit("ada", square="def square(x):\n    return x + x")
    grade_class(room.course, "hw")
    room.query("update grade set manual_score = 1.5, extra_credit = -0.25 where auto_score = 0 and " + OF_TESTS)
    student = ada(room)
    assert [(cell.score, cell.set_by_grader, cell.auto_score) for cell in student.cells[:2]] == [
        (1, False, None),
        (1.5, True, 0),
    ]
    assert (student.score, student.extra_credit, student.not_run) == (2.25, -0.25, {})
