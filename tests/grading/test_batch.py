"""`autograder grade` on a course folder, with nbgrader's own Gradebook as the witness."""

import json
import os
import re
import shutil
from datetime import datetime, timedelta

import nbformat
import pytest
from classroom import Classroom
from msgspec.structs import replace
from nbgrader.api import Gradebook
from nbgrader.nbgraderformat import MetadataValidator
from support import cell_named, code, run, save

from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.commands.grade_summary import describe
from autograder.course.results import CellResult, GradedNotebook, GradedSubmission, State
from autograder.gradebook.reader import read_results

pytestmark = pytest.mark.slow


@pytest.fixture
def room(tmp_path):
    return Classroom(tmp_path)


def grade(room, **options):
    return grade_class(room.course, "hw", **options)


def result(room, student="ada"):
    return next(result for result in current_results(room.course, "hw") if result.student == student)


def mark(room, grade_id, score, **more):
    """As the formgrader does."""
    with Gradebook(room.course.gradebook.url) as book:
        row = book.find_grade(grade_id, "hw", "hw", "ada")
        row.manual_score, row.needs_manual_grade = score, False
        for name, value in more.items():
            setattr(row, name, value)
        book.find_comment("why", "hw", "hw", "ada").manual_comment = "Well put."
        book.db.commit()


def edit_source(room, grade_id, text):
    book = json.loads(room.source.read_text())
    cell_named(book, grade_id)["source"] = text
    save(room.source, book)


def test_nbgrader_reads_what_we_wrote(room):
    room.submit("ada", at="2027-01-05 10:00:00", square="square = abs", why="Because.")
    save(room.root / "submitted/ada/hw/pictures/plot.txt", "mine")
    grade(room)
    with Gradebook(room.course.gradebook.url) as book:
        submission = book.find_submission("hw", "ada")
        assert (submission.score, submission.max_score, submission.needs_manual_grade) == (1, 7, True)
        assert submission.timestamp == datetime(2027, 1, 5, 10)
    folder = room.root / "autograded/ada/hw"
    book = nbformat.read(folder / "hw.ipynb", as_version=4)
    nbformat.validate(book)
    MetadataValidator().validate_nb(book)
    assert cell_named(book, "test_square").outputs[0].text.startswith("autograder: failed")
    assert (folder / "pictures/plot.txt").read_text() == "mine"
    assert (folder / "hw.ipynb").stat().st_mode & 0o777 == 0o444


def test_a_second_run_grades_only_what_changed(room):
    totals = room.submit_many(4)
    assert (grade(room).graded, room.totals()) == (4, totals)
    assert (grade(room).graded, grade(room).unchanged) == (0, 4)
    room.submit("s003")
    shutil.rmtree(room.root / "autograded/s000")
    assert (grade(room).graded, room.totals()) == (2, totals | {"s003": 3})
    assert grade(room, force=True, student="s001").graded == 1
    edit_source(room, "test_square", "assert square(0) is not None")
    assert "Run `autograder build hw`" in describe(grade(room))
    room.build()
    summary = grade(room)
    assert (summary.graded, summary.warnings, room.totals()["s002"]) == (4, [], 3)


def test_a_manual_mark_survives_a_changed_test_and_is_reopened_by_new_work(room):
    room.submit("ada", why="Because.")
    grade(room)
    assert (result(room).status, result(room).score) == ("review", 3)
    mark(room, "why", 3, extra_credit=0.5)
    edit_source(room, "test_double", "assert double(5) == 10")
    room.build()
    grade(room)
    assert (result(room).status, result(room).score) == ("graded", 6.5)
    assert result(room).comments == {("hw", "why"): "Well put."}

    room.submit("ada", why="On second thoughts.")
    for force in (False, True):
        grade(room, force=force)
        why = result(room).cells[2]
        assert (why.state, why.review_reason, why.score, result(room).score) == ("review", "submission", None, 3)
    mark(room, "why", 3)
    grade(room, force=True)
    assert (result(room).status, result(room).cells[2].state) == ("graded", "partial")


def test_work_that_lacked_a_library_is_graded_again_once_it_is_there(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    room = Classroom(tmp_path / "course", config=f"c.Autograder.readable_paths = ['{shared}']")
    room.submit("ada", double=f"import sys\nsys.path.append('{shared}')\nfrom library import double")
    room.submit("other")
    assert (grade(room).graded, grade(room).graded, result(room).score) == (2, 0, 2)
    save(shared / "library.py", "double = lambda x: 2 * x")
    assert (grade(room).graded, result(room).score) == (1, 3)


def test_a_grade_that_names_an_absent_library_waits_for_an_installation():
    undecided = CellResult(notebook="hw", grade_id="q", state=State.REVIEW, score=None, max_score=1)
    for absent in ((), ("seaborn",)):
        notebook = GradedNotebook(name="hw", cells=(), results=(replace(undecided, absent=absent),))
        assert GradedSubmission(student="ada", notebooks=(notebook,), files={}).lacked_something == bool(absent)


def test_stray_files_in_the_source_and_a_skipped_cell_cost_nothing(room):
    for name in ("._hw.ipynb", "Untitled.ipynb"):
        save(room.source.with_name(name), "")
    book = json.loads((path := room.submit("ada")).read_text())
    book["cells"].insert(2, code("double = None", tags=["skip-execution"]))
    save(path, book)
    assert "Untitled.ipynb" in grade(room).warnings[0]
    assert result(room).score == 3


def test_late_penalties_follow_the_due_date_and_extensions(tmp_path):
    room = Classroom(tmp_path, config="c.LateSubmissionPlugin.penalty_method = 'zero'")
    room.submit("ada", at="2027-01-05 10:00:00")
    room.submit("undated")
    with Gradebook(room.course.gradebook.url) as book:
        book.update_or_create_assignment("hw", duedate="2027-01-05 09:00:00 UTC")
    grade(room)
    assert (result(room).late_penalty, result(room).score, result(room, "undated").score) == (3, 0, 3)
    for points in (4, 0):
        mark(room, "why", points)
        assert (result(room).late_penalty, result(room).score) == (3 + points, 0)
    with Gradebook(room.course.gradebook.url) as book:
        book.find_submission("hw", "ada").extension = timedelta(hours=2)
        book.db.commit()
    assert grade(room).graded == 0
    assert (result(room).late_penalty, result(room).score) == (0, 3)


def test_nobody_gets_a_zero_for_work_that_is_absent_or_not_yet_graded(room):
    with Gradebook(room.course.gradebook.url) as book:
        book.add_student("absent")
    (room.root / "submitted/empty/hw").mkdir(parents=True)
    room.submit("ada", at="2027-01-05 10:00:00")
    grade(room)
    room.submit("later")
    room.submit("ada", at="2027-01-06 10:00:00")
    assert {each.student: each.status for each in read_results(room.course.gradebook, "hw")} == {
        "absent": "missing",
        "empty": "missing",
        "ada": "review",
        "later": "review",
    }
    assert result(room, "absent").score is result(room, "empty").score is None


def test_scores_from_stock_nbgrader_are_read_too(room):
    room.submit("ada")
    grade(room)
    room.submit("ada", double="double = abs")
    run(room.root, "nbgrader", "autograde", "hw", "--force")
    assert [(cell.state, cell.score) for cell in result(room).cells[:2]] == [("failed", 0), ("passed", 2)]
    room.submit("ada")
    grade(room)
    assert result(room).score == 3


def test_the_summary_groups_by_reason_and_keeps_text_as_text(room):
    room.submit("essay", why="Because.")
    room.submit("online", square="import socket\nsocket.socket()")
    save(room.root / "submitted/torn\x1b[2J/hw/hw.ipynb", "{")
    os.makedirs(os.fsencode(room.root) + b"/submitted/caf\xe9/hw")
    text = room.grade().stdout
    assert text.index("submission,") < text.rindex("torn\\x1b[2J") < text.index("limit,") < text.index("written,")
    assert "online: The notebook tried to use the network." in text
    assert "caf\\udce9" in text
    assert "\x1b" not in text


def test_students_that_the_course_leaves_out_are_not_graded(tmp_path):
    room = Classroom(
        tmp_path, config="c.CourseDirectory.student_id_exclude = 'b,c'\nc.Autograde.create_student = False"
    )
    with Gradebook(room.course.gradebook.url) as book:
        book.add_student("a")
        book.add_student("b")
    for student in "abd":
        room.submit(student)
    assert "create_student is off: 'd'" in describe(grade(room))
    assert room.totals() == {"a": 3}


def configured(text):
    return lambda room: save(room.root / "nbgrader_config.py", text)


def in_r(room):
    save(room.source, room.source.read_text().replace('"language": "python"', '"language": "R"'))


@pytest.mark.parametrize(
    ("damage", "arguments", "said"),
    [
        (None, ["hx"], "There is no assignment called hx"),
        (None, ["hw", "--student", "adda"], "Did you mean ada?"),
        (configured("c = get_config()\noops"), ["hw"], "line 2"),
        (configured("c.Autograder.memory = 1"), ["hw"], "mean memory_mb?"),
        (configured("c.Autograder.processes = 0"), ["hw"], "cannot be 0"),
        (lambda room: save(room.source, "{"), ["hw"], "hw.ipynb\n  This is not a readable notebook"),
        (configured("c.CourseDirectory.autograded_directory = 'submitted'"), ["hw"], "destroy students' work"),
        (configured("c.IgnorePattern.enabled = True; c.IgnorePattern.pattern = '('"), ["hw"], "malformed"),
        (configured("c.Autograde.permissions = 888"), ["hw"], "octal"),
        (in_r, ["hw"], "nbgrader autograde"),
        (lambda room: (room.root / "gradebook.db").unlink(), ["hw"], "Run `autograder build`"),
        (lambda room: save(room.root / "gradebook.db", "not a database" * 99), ["hw"], "gradebook.db"),
        (
            lambda room: [shutil.rmtree(room.root / "source"), (room.root / "nbgrader_config.py").unlink()],
            ["hw"],
            "not a course",
        ),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(room, damage, arguments, said):
    room.submit("ada")
    if damage:
        damage(room)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in room.root.rglob("*")}

    before = contents()
    done = run(room.root, "autograder", "grade", *arguments, status=1)
    assert re.sub(r".* students done\n", "", done.stderr).startswith("error: ")
    assert said in done.stderr
    assert (len(done.stderr.splitlines()), contents()) == (3, before)


def test_a_gradebook_from_a_newer_release_is_refused(room):
    room.submit("ada")
    grade(room)
    room.query("update autograder_result set format = 99")
    assert "Upgrade" in run(room.root, "autograder", "export", "hw", "--format", "json", status=1).stderr


def test_the_mean_leaves_out_work_that_all_awaits_a_person(room):
    room.submit("ada")
    save(room.submit("unreadable"), "not a notebook")
    assert "Mean score so far: 3.0 of 7." in describe(grade(room))
