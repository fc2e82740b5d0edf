"""A course that release 0.1 wrote opens whole. write_format_1.py says what happened in it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from nbgrader.api import Gradebook
from support import cell_named, run, save, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import publish
from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.course.settings import load_course
from autograder.diagnosis import Diagnosis, Mistake
from autograder.gradebook.format_1 import diagnosis_of
from autograder.lms.export.results import as_json

FIXTURE = Path(__file__).parent / "format_1"


@pytest.fixture
def root(tmp_path):
    root = shutil.copytree(FIXTURE / "course", tmp_path / "course")
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        database.executescript((FIXTURE / "gradebook.sql").read_text())
    return root


def query(root, text):
    with closing(sqlite3.connect(root / "gradebook.db")) as database:
        return database.execute(text).fetchall()


def results(root):
    return {result.student: result for result in current_results(load_course(root), "hw")}


def exported(root):
    return json.loads(b"".join(as_json("hw", list(results(root).values()))))


def as_before():
    """The old export, but for one total, which held two marks of 2.5 that it also listed as awaited."""
    before = json.loads((FIXTURE / "export.json").read_text())
    assert before["submissions"][2]["score"] == 6
    before["submissions"][2]["score"] = 1
    return before


def build(root):
    course = load_course(root)
    publish(course, [compile_assignment(course.sources, "hw")])


def edit(path, change):
    book = json.loads(path.read_text())
    change(book)
    save(path, book)


def scores(result):
    return {cell.grade_id: cell.score for cell in result.cells}


def test_the_export_is_as_before_and_nbgraders_tables_are_untouched(root):
    tables = ("grade", "comment", "submitted_assignment", "submitted_notebook", "source_cell")
    before = [query(root, f"select * from {table}") for table in tables]
    assert exported(root) == exported(root) == as_before()
    assert query(root, "select distinct format from autograder_result") == [(2,)]
    assert [query(root, f"select * from {table}") for table in tables] == before
    with Gradebook(load_course(root).gradebook.url) as book:
        assert book.find_submission("hw", "11").score == 9


def test_a_gradebook_that_cannot_be_written_is_read_all_the_same(root):
    with (root / "nbgrader_config.py").open("a") as config:
        config.write(f"c.CourseDirectory.db_url = 'sqlite:///file:{root}/gradebook.db?mode=ro&uri=true'")
    assert exported(root) == as_before()
    assert query(root, "select distinct format from autograder_result") == [(1,)]


def test_prose_becomes_fields(root):
    everyone = results(root)
    double, half, pick = everyone["12"].cells[:3]
    assert double.diagnosis == Diagnosis(
        "The result of double is not right.",
        called="double(3)",
        returned="9",
        expected="6",
        mistakes=(Mistake("squared", "This squares. What does doubling do?"),),
        behaviour="243cf4e0c4d288d1",
    )
    assert (half.diagnosis.error, half.failed_line) == ("AssertionError: Half of 4 is 2.\nHint: divide.", 1)
    assert (pick.diagnosis.given, pick.diagnosis.about) == ("'b'", (("b", "B: is too small."),))
    assert everyone["13"].cells[0].diagnosis.hint == "Try it by hand."
    assert everyone["13"].cells[1].diagnosis.student_line == "return x.half"
    assert [cell.diagnosis.unanswered for cell in everyone["14"].cells[:2]] == [True, True]
    assert not double.diagnosis.unanswered


@pytest.mark.parametrize(
    "message", ["", "Mine.\n  Hint: one space", "Odd.\n  Expected:  1\n  Called:    f()", "A\n  Hint:      b\nc"]
)
def test_an_instructors_own_message_keeps_its_every_character(message):
    diagnosis = diagnosis_of(message, ("first", "second"), "")
    assert (diagnosis.text(), [mistake.id for mistake in diagnosis.mistakes]) == (message, ["first", "second"])


def test_feedback_and_the_report_need_no_new_grading(root):
    run(root, "autograder", "feedback", "hw")
    run(root, "autograder", "report", "hw")
    page = (root / "feedback/12/hw/sums.html").read_text()
    assert "What does doubling do?" in page and "This squares.</p>" in page and "Canvas marked" in page
    assert (root / "feedback/12/hw/My sums.html").read_text() == page
    assert "squared" in (root / "reports/hw.html").read_text()


def test_a_build_that_changes_nothing_leaves_grades_final(root):
    build(root)
    assert exported(root) == as_before()


def test_a_build_that_changes_a_test_puts_grades_out_of_date(root):
    edit(root / "source/hw/sums.ipynb", lambda book: cell_named(book, "test_half").update(source="assert half(2) == 1"))
    build(root)
    assert [(result.status, result.out_of_date) for result in results(root).values()] == [("review", True)] * 4


@pytest.mark.parametrize("keep_autograded", [True, False])
def test_the_first_grade_keeps_marks_comments_and_import_notes(root, keep_autograded):
    if not keep_autograded:
        shutil.rmtree(root / "autograded")
    summary = grade_class(load_course(root), "hw")
    assert (summary.graded, summary.warnings) == (4, [])
    everyone = results(root)
    assert [(one.status, one.score) for one in everyone.values()] == [
        (one["status"], one["score"]) for one in as_before()["submissions"]
    ]
    assert everyone["11"].comments == {("sums", "why"): "Say what adds up."}
    assert "Canvas marked this submission LATE" in everyone["12"].notes[-1]


def test_new_work_reopens_only_the_answer_that_changed(root):
    edit(root / "submitted/11/hw/sums.ipynb", lambda book: cell_named(book, "why").update(source="New."))
    edit(root / "submitted/12/hw/My sums.ipynb", lambda book: cell_named(book, "double").update(source="double = abs"))
    grade_class(load_course(root), "hw")
    first, second = results(root)["11"], results(root)["12"]
    assert (scores(first)["why"], scores(first)["how"], list(first.earlier_comments)) == (None, 2.5, [("sums", "why")])
    assert (second.status, second.score, list(second.earlier_comments)) == ("graded", 5.5, [("sums", "double")])


def test_a_shelved_mark_returns_with_its_cell(root):
    edit(root / "source/hw/sums.ipynb", lambda book: book["cells"].append(written("bonus", "More.") | {"id": "bonus"}))
    build(root)
    assert scores(results(root)["11"])["bonus"] == 1


def test_the_record_of_imports_still_addresses_feedback(root):
    run(root, "autograder", "feedback", "hw")
    said = run(root, "autograder", "export", "hw", "--format", "canvas", "--feedback-zip", "pages.zip")
    assert "Packed 4 feedback pages" in said.stderr
    assert [line.split(",")[1] for line in said.stdout.splitlines()[2:]] == ["11", "12", "14"]
