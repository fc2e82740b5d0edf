"""Times and penalties are as under nbgrader, and working them out never holds up the formgrader."""

import shutil
from datetime import datetime
from zipfile import ZipFile

import pytest
from classroom import Classroom
from nbgrader.api import Gradebook
from support import run, save

from autograder.commands.grade import grade_class
from autograder.commands.report import write_report
from autograder.gradebook.reader import read_results

pytestmark = pytest.mark.slow

BERLIN = "c.Exchange.timezone = 'Europe/Berlin'\nc.LateSubmissionPlugin.penalty_method = 'zero'"
PLUGIN = """
import sqlite3
from nbgrader.plugins import BasePlugin

class Late(BasePlugin):
    def late_submission_penalty(self, student, score, seconds):
        parent = self.parent
        assert (parent.assignment_id, parent.notebook_id, parent.student_id) == ("hw", "hw", student)
        database = sqlite3.connect(parent.db_url.removeprefix("sqlite:///"), timeout=0)
        database.execute("begin exclusive")  # Fails if anyone is reading or writing.
        database.close()
        return parent.gradebook.find_submission("hw", student).total_seconds_late / 3600
"""


def late_room(folder, config, due):
    room = Classroom(folder, config=config)
    with Gradebook(room.course.gradebook.url) as book:
        book.update_or_create_assignment("hw", duedate=due)
    return room


def submit(room, student, stamp):
    save(room.submit(student, why="Because.").with_name("timestamp.txt"), stamp)


def test_summer_time_decides_who_is_late(tmp_path):
    room = late_room(tmp_path, BERLIN, "2026-07-01 12:00:00 UTC")
    submit(room, "early", "2026-07-01 13:59:00.000001 CEST")
    submit(room, "late", "2026-07-01 14:01:00.000001 CEST")
    grade_class(room.course, "hw")
    assert [(one.late_penalty, one.notes) for one in read_results(room.course.gradebook, "hw")] == [(0, ()), (3, ())]


@pytest.fixture(scope="module")
def after_nbgrader(tmp_path_factory):
    """nbgrader graded three late students and they were marked. Then we graded them."""
    room = late_room(tmp_path_factory.mktemp("berlin"), BERLIN, "2026-01-01 12:00:00 UTC")
    for student, zone in {"winter": "CET", "summer": "CEST", "unclear": "CST"}.items():
        submit(room, student, f"2026-{'07' if student == 'summer' else '01'}-05 14:00:00.000001 {zone}")
    run(room.root, "nbgrader", "autograde", "hw")
    room.query("update grade set manual_score = 2.5, needs_manual_grade = 0 where auto_score is null")
    grade_class(room.course, "hw")
    return room


@pytest.mark.parametrize(("student", "month", "hour"), [("winter", 1, 13), ("summer", 7, 12), ("unclear", 1, 14)])
def test_work_that_nbgrader_graded_keeps_its_time_penalty_and_marks(after_nbgrader, student, month, hour):
    result = next(one for one in read_results(after_nbgrader.course.gradebook, "hw") if one.student == student)
    assert (result.status, result.cells[2].score, result.late_penalty) == ("graded", 2.5, 5.5)
    with Gradebook(after_nbgrader.course.gradebook.url) as book:
        assert book.find_submission("hw", student).timestamp == datetime(2026, month, 5, hour, 0, 0, 1)


def test_a_plugin_has_its_parent_as_under_nbgrader_and_runs_with_the_gradebook_free(tmp_path):
    save(tmp_path / "late.py", PLUGIN)
    room = late_room(tmp_path, "c.AssignLatePenalties.plugin_class = 'late.Late'", "2026-01-05 12:00:00 UTC")
    submit(room, "ada", "2026-01-05 14:00:00 UTC")
    room.grade("--force")
    assert room.query("select late_submission_penalty from submitted_notebook") == [(2,)]


def marked_results(room):
    grade_class(room.course, "hw")
    room.query("update grade set manual_score = 4, needs_manual_grade = 0 where auto_score is null")
    return [(one.status, one.score) for one in read_results(room.course.gradebook, "hw")]


def test_an_unclear_time_holds_the_grade_until_it_is_written_down(tmp_path):
    room = late_room(tmp_path, BERLIN, "2026-01-01 12:00:00 UTC")
    submit(room, "ada", "2025-12-01 10:00:00 UTC")
    assert marked_results(room) == [("graded", 7)]
    submit(room, "ada", "2026-01-05 14:00:00 CST")  # The earlier time is no excuse for the new hand-in.
    assert marked_results(room) == [("review", 7)]
    assert "their time is unclear and late work costs points: ada" in grade_class(room.course, "hw").warnings[0]
    assert 'id="queue-time"' in write_report(room.course, "hw").read_text()
    submit(room, "ada", "2026-01-05 20:00:00 UTC")
    assert marked_results(room) == [("graded", 0)]


@pytest.mark.parametrize(("config", "due"), [("", "2026-01-01 12:00:00 UTC"), (BERLIN, None)])
def test_an_unclear_time_is_harmless_where_nothing_can_be_late(tmp_path, config, due):
    room = late_room(tmp_path, config, due)
    submit(room, "ada", "03/04/2026 20:00")
    assert marked_results(room) == [("graded", 7)]


def test_of_a_canvas_download_only_work_marked_late_awaits_its_time(tmp_path):
    room = late_room(tmp_path, BERLIN, "2026-01-01 12:00:00 UTC")
    with ZipFile(tmp_path / "canvas.zip", "w") as download:
        for name in ("ada_11_501_hw.ipynb", "bob_LATE_12_502_hw.ipynb"):
            download.write(room.submit("draft", why="Because."), name)
    shutil.rmtree(tmp_path / "submitted")
    run(tmp_path, "autograder", "import", "hw", "canvas.zip")
    assert marked_results(room) == [("graded", 7), ("review", 7)]


def test_with_no_rule_our_penalties_go_and_those_of_nbgrader_stay_until_waived(tmp_path):
    room = late_room(tmp_path, BERLIN, "2026-01-01 12:00:00 UTC")
    submit(room, "ada", "2026-01-05 14:00:00 UTC")
    grade_class(room.course, "hw")
    save(tmp_path / "nbgrader_config.py", "")
    submit(room, "bob", "2026-01-05 14:00:00 UTC")
    run(tmp_path, "nbgrader", "autograde", "hw", "--student=bob", "--LateSubmissionPlugin.penalty_method=zero")
    assert "those in the gradebook were kept: bob" in grade_class(room.course, "hw").warnings[0]
    assert [one.late_penalty for one in read_results(room.course.gradebook, "hw")] == [0, 3]
    save(tmp_path / "nbgrader_config.py", "c.LateSubmissionPlugin.penalty_method = 'none'")
    grade_class(room.course, "hw")
    assert [one.late_penalty for one in read_results(room.course.gradebook, "hw")] == [0, 0]
