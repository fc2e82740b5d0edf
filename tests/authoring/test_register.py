"""Building again after grading has begun, read back through nbgrader's own gradebook."""

import shutil

import pytest
from nbgrader.api import Gradebook
from support import graded, run, task, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import Built, describe, publish
from autograder.commands.grade import grade_class
from autograder.gradebook.reader import read_results

# The warning comes from nbgrader's `add_submission`.
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Object of type <Submitted")]
WHY = written("why", "Because.", 4)


def rebuild(draft):
    compiled = compile_assignment(draft.course.sources, "hw")
    return describe(draft.course, Built(compiled.assignment, *publish(draft.course, [compiled]), []))


def entered(draft, grade_id="why", notebook="one"):
    with Gradebook(draft.course.gradebook.url) as book:
        grade = book.find_grade(grade_id, notebook, "hw", "sim-01")
        comment = book.find_comment(grade_id, notebook, "hw", "sim-01")
        return grade.manual_score, grade.extra_credit, grade.needs_manual_grade, comment.manual_comment


MARKED = (3, 0.5, False, "Nicely put.")


@pytest.fixture
def marked(draft):
    draft.write(WHY)
    rebuild(draft)
    shutil.copytree(draft.root / "solutions/hw", draft.root / "submitted/sim-01/hw")
    with Gradebook(draft.course.gradebook.url) as book:
        book.add_student("sim-01")
        book.add_submission("hw", "sim-01")
        grade = book.find_grade("why", "one", "hw", "sim-01")
        comment = book.find_comment("why", "one", "hw", "sim-01")
        grade.manual_score, grade.extra_credit, grade.needs_manual_grade, comment.manual_comment = MARKED
        book.db.commit()
    return draft


def test_fixing_and_adding_tests_and_notebooks_keeps_marks_for_us_and_for_stock_nbgrader(marked):
    grade_class(marked.course, "hw", sandbox=None)
    added = graded("test_more", "assert spread(np.arange(2)) == 0.25", 10)
    marked.write(added, WHY, test=marked.TEST.replace("13.0])) == 20", "13.0]) + 1) == 20"), points=5)
    marked.write(name="two")
    assert "Run `autograder grade hw`" in rebuild(marked)
    assert entered(marked) == MARKED
    for name in ("one", "two"):
        shutil.copy(marked.root / f"solutions/hw/{name}.ipynb", marked.root / "submitted/sim-01/hw")
    run(marked.root, "nbgrader", "autograde", "hw", "--force")
    with Gradebook(marked.course.gradebook.url) as book:
        submission = book.find_submission("hw", "sim-01")
        assert (submission.score, submission.max_score) == (20.5, 21)
    grade_class(marked.course, "hw", sandbox=None)
    assert [(one.score, one.max_score) for one in read_results(marked.course.gradebook, "hw")] == [(20.5, 21)]


def test_a_test_added_after_grading_runs_on_work_that_was_handed_in_without_it(marked):
    grade_class(marked.course, "hw", sandbox=None)
    marked.write(graded("test_more", "assert spread(np.arange(2)) == 0.25", 10), WHY)
    rebuild(marked)
    grade_class(marked.course, "hw", sandbox=None)
    assert [(one.status, one.score) for one in read_results(marked.course.gradebook, "hw")] == [("graded", 15.5)]


def test_marks_on_a_removed_cell_are_announced_and_return_with_it(marked):
    marked.write()
    assert "why in one is gone" in (said := rebuild(marked))
    assert "sim-01" in said
    with Gradebook(marked.course.gradebook.url) as book:
        submission = book.find_submission("hw", "sim-01")
        assert (submission.score, submission.max_score) == (0, 2)
    marked.write(WHY)
    assert "why in one is back" in rebuild(marked)
    assert entered(marked) == MARKED


def test_marks_survive_a_notebook_being_renamed_and_renamed_back(marked):
    moved = (marked.source / "one.ipynb").rename(marked.source / "first.ipynb")
    assert "why in one is gone" in rebuild(marked)
    assert entered(marked, notebook="first") == (None, None, True, None)
    moved.rename(marked.source / "one.ipynb")
    rebuild(marked)
    assert entered(marked) == MARKED


def test_marks_stay_when_an_answer_becomes_a_task(marked):
    marked.write(task("why", "Explain it.", 4))
    assert "why in one" not in rebuild(marked)
    assert entered(marked) == MARKED


def test_a_mark_above_the_new_maximum_is_kept_and_announced(marked):
    marked.write(written("why", "Because.", 2))
    assert "worth less than a manual mark, which was kept: sim-01" in rebuild(marked)
    assert entered(marked) == MARKED
