"""A term with all its exceptions, played through the commands."""

import csv
import io
import json
import re
import secrets
import shutil
from zipfile import ZipFile

import pytest
from classroom import RIGHT, Classroom, two_questions
from nbgrader.api import Gradebook
from support import cell_named, notebook, run, save, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import publish
from autograder.commands.current_results import current_results
from autograder.commands.grade import grade_class
from autograder.errors import InputError
from autograder.gradebook.students import Person, enrol

pytestmark = pytest.mark.slow

CONFIG = """
c.CourseDirectory.course_id = "term"
c.Exchange.root = "exchange"
c.Exchange.timezone = "Europe/Berlin"
c.Autograder.late_percent_per_day = 10
c.Autograder.grace_minutes = 15
c.Autograder.slip_days = 2
c.Autograder.attempt = "best"
"""
# Not in the order of their names. Each is 17:00 in Berlin, where the clocks change before the last.
DUE = {"zeta": "2026-03-06 16:00:00", "beta": "2026-03-20 16:00:00", "alpha": "2026-04-03 15:00:00"}
WRONG = {name: f"def {name}(x):\n    return 0" for name in RIGHT}


class Term(Classroom):
    """Three assignments, each with `double` for 1 point, `square` for 2 and an essay for 4."""

    def __init__(self, root, config=CONFIG, names=DUE):
        self.root = root
        save(root / "nbgrader_config.py", config)
        for name in names:
            self.write(name)
        with Gradebook(self.course.gradebook.url) as book:
            for name in names:
                book.update_or_create_assignment(name, duedate=f"{DUE[name]} UTC")

    def write(self, name, full_credit=()):
        book = notebook(*two_questions(sealed=False), written("why", "So.", 4))
        for grade_id in full_credit:
            cell_named(book, grade_id)["metadata"]["tags"] = ["full-credit"]
        save(self.root / f"source/{name}/{name}.ipynb", book)
        publish(self.course, [compile_assignment(self.course.sources, name)])

    def work(self, name, *wrong, essay="Because."):
        book = json.loads((self.root / f"release/{name}/{name}.ipynb").read_text())
        for grade_id, source in (RIGHT | {one: WRONG[one] for one in wrong} | {"why": essay}).items():
            cell_named(book, grade_id)["source"] = source
        return json.dumps(book)

    def send(self, student, name, time, *wrong, collect=False, **essay):
        """Hand in as `nbgrader submit` does. The time is in UTC."""
        folder = self.root / f"exchange/term/inbound/{student}+{name}+{time}.000001 UTC+{secrets.token_hex(6)}"
        save(folder / f"{name}.ipynb", self.work(name, *wrong, **essay))
        save(folder / "timestamp.txt", f"{time}.000001 UTC")
        save(folder / "submission_secret.txt", secrets.token_hex(64))
        if collect:
            shutil.rmtree(self.root / "submitted" / student / name, ignore_errors=True)
            shutil.copytree(folder, self.root / "submitted" / student / name)

    def mark_essays(self, points):
        self.query(f"update grade set manual_score = {points}, needs_manual_grade = 0 where needs_manual_grade")

    def result(self, student, name="zeta"):
        return next(one for one in current_results(self.course, name) if one.student == student)

    def table(self, *options):
        rows = csv.DictReader(io.StringIO(run(self.root, "autograder", "export", *options).stdout))
        return {row["student"]: " | ".join(row[name] for name in (*DUE, "total")) for row in rows}


def test_a_term_adds_up_to_the_table_that_was_worked_out_on_paper(tmp_path):
    term = Term(tmp_path)
    enrol(term.course.gradebook, map(Person, ["ada", "ben", "cleo", "dev", "eve", "fay"]))
    save(tmp_path / "extensions.csv", "Agreed in February;;\n\nStudent;Assignment;Due\nCLEO;Beta;23.03.2026 17:00\n")

    term.send("ada", "zeta", "2026-03-06 16:10:00")  # Within the grace.
    term.send("ben", "zeta", "2026-03-07 10:00:00", "double")  # One slip day.
    term.send("cleo", "zeta", "2026-03-05 10:00:00")
    term.send("cleo", "zeta", "2026-03-06 10:00:00", "square")  # A worse resubmission.
    term.send("dev", "zeta", "2026-03-09 16:30:00")  # Four days: two slip days, and 20%.
    term.send("ada", "beta", "2026-03-19 10:00:00", "square")
    term.send("ben", "beta", "2026-03-22 17:00:00", "square", "double")  # Three days: one slip day, and 20%.
    term.send("cleo", "beta", "2026-03-23 15:59:00")  # Within her extension.
    term.send("dev", "beta", "2026-03-20 10:00:00", "double")  # With `square` given, 2 automatic points,
    term.send("dev", "beta", "2026-03-24 17:00:00")  # and this has 3 less 50%.
    term.send("eve", "beta", "2026-03-20 16:20:00", essay="")  # One slip day, and no essay.
    for name in ("zeta", "beta"):
        run(tmp_path, "nbgrader", "collect", name, "--update")
    with ZipFile(tmp_path / "canvas.zip", "w") as download:
        download.writestr("herons_LATE_11_501_alpha.ipynb", term.work("alpha", "double"))
        download.writestr("cleo_13_502_alpha.ipynb", term.work("alpha"))
    groups = "name,canvas_user_id,login_id,group_name\nA,11,ada,Herons\nB,12,ben,Herons\nC,13,cleo,\nE,15,eve,Herons\n"
    save(tmp_path / "groups.csv", groups)
    save(tmp_path / "times.csv", "student,time\nAda,2026-04-04 17:30\ncleo,2026-04-03 16:00\n")  # Two days late.
    run(tmp_path, "autograder", "import", "alpha", "canvas.zip", "--roster", "groups.csv", "--times", "times.csv")

    for name in ("alpha", "beta"):  # Not in the order of the due dates.
        run(tmp_path, "autograder", "grade", name)
    term.mark_essays(3)
    assert term.table()["ben"] == "review | 2.4 | 4 | review"
    run(tmp_path, "autograder", "grade", "zeta")
    term.mark_essays(3)
    term.write("beta", full_credit=["test_square"])
    assert term.table()["ada"] == "6 | review | 5 | review"
    run(tmp_path, "autograder", "grade", "beta")

    assert term.table() == {
        "ada": "6 | 6 | 5 | 17",
        "ben": "5 | 4 | 4 | 13",
        "cleo": "6 | 6 | 6 | 18",
        "dev": "4.8 | 5 |  | 9.8",
        "eve": " | 3 | 4.5 | 7.5",
        "fay": " |  |  | ",
    }
    assert term.table("--missing", "zero")["fay"] == "0 | 0 | 0 | 0"
    students = json.loads(run(tmp_path, "autograder", "export", "--format", "json").stdout)["students"]
    assert [(one["total"], one["slip_days_left"]) for one in students[1:3]] == [(13, 0), (18, 2)]
    with Gradebook(term.course.gradebook.url) as book:
        submissions = [one for name in DUE for one in book.assignment_submissions(name)]
        penalties = {(one.student.id, one.name): one.late_submission_penalty for one in submissions}
    charged = {("ben", "beta"): 1, ("ben", "alpha"): 1, ("dev", "zeta"): 1.2, ("eve", "alpha"): 0.5}
    assert {key: penalty for key, penalty in penalties.items() if penalty} == charged

    run(tmp_path, "autograder", "feedback", "beta")
    page = (tmp_path / "feedback/ben/beta/beta.html").read_text()
    for words in ("2026-03-20 17:00 CET", "2026-03-22 18:00 CET", "costs 10%", "costs 20%", "0 slip days left of 2"):
        assert words in page
    assert "Attempt 1 of 2 counts" in (tmp_path / "feedback/dev/beta/beta.html").read_text()
    run(tmp_path, "autograder", "report", "beta")
    late = (tmp_path / "reports/beta.html").read_text().partition('id="late"')[2].partition("</section>")[0]
    assert re.findall(r"\b(ada|ben|cleo|dev|eve)\b", late) == ["ben", "eve"]


@pytest.fixture
def term(tmp_path):
    return Term(tmp_path, CONFIG.replace("slip_days = 2", "slip_days = 0"), ["zeta"])


def edit_config(term, old, new):
    path = term.root / "nbgrader_config.py"
    path.write_text(path.read_text().replace(old, new))


def test_a_change_of_a_late_rule_shows_at_once_and_grades_nobody_again(term):
    term.send("ada", "zeta", "2026-03-07 17:00:00", essay="", collect=True)
    grade_class(term.course, "zeta")
    assert term.result("ada").score == 2.4
    edit_config(term, "day = 10", "day = 25")
    assert term.result("ada").score == 1.5
    save(term.root / "extensions.csv", "student,assignment,due\nada,zeta,2026-03-07 12:00\nzed,zeta,2026-03-08 12:00\n")
    assert term.result("ada").score == 2.25
    summary = grade_class(term.course, "zeta")
    assert summary.graded == 0 and "zed is not a student yet" in summary.warnings[0]
    edit_config(term, "day = 25", "day = 0")
    assert term.result("ada").score == 3
    assert term.query("select late_submission_penalty from submitted_notebook") == [(None,)]


def test_an_extension_works_with_nbgraders_own_penalty(tmp_path):
    term = Term(tmp_path, "c.LateSubmissionPlugin.penalty_method = 'zero'", ["zeta"])
    save(tmp_path / "extensions.csv", "student,assignment,due\nada,zeta,2026-03-08 12:00\n")
    for student in ("ada", "ben"):
        term.send(student, "zeta", "2026-03-07 17:00:00", essay="", collect=True)
    grade_class(term.course, "zeta")
    assert [term.result(student).score for student in ("ada", "ben")] == [3, 0]


def test_two_extensions_that_disagree_are_an_error_that_names_both_rows(term):
    save(term.root / "extensions.csv", "student,assignment,due\nada,zeta,2026-03-08 12:00\nADA,zeta,2026-03-09 12:00\n")
    term.send("ada", "zeta", "2026-03-07 17:00:00", collect=True)
    with pytest.raises(InputError, match=r"(?s)row 3.*row 2"):
        grade_class(term.course, "zeta")


def test_when_another_attempt_comes_to_count_the_grade_waits_and_marks_on_the_same_answers_stand(term):
    term.send("ada", "zeta", "2026-03-06 10:00:00", "double")
    term.send("ada", "zeta", "2026-03-11 10:00:00", collect=True)
    term.send("ada", "zeta", "2026-03-12 10:00:00", essay="Not collected.")
    grade_class(term.course, "zeta")
    term.mark_essays(4)
    shutil.rmtree(term.root / "exchange")
    assert (term.result("ada").score, grade_class(term.course, "zeta").graded) == (6, 0)
    save(term.root / "extensions.csv", "student,assignment,due\nada,zeta,2026-03-13 12:00\n")
    assert term.result("ada").status == "review"
    grade_class(term.course, "zeta")
    assert (term.result("ada").status, term.result("ada").score) == ("graded", 7)


def test_the_latest_on_time_counts_among_hand_ins_that_overwrote_each_other(term):
    edit_config(term, '"best"', '"latest_on_time"')
    for time, wrong in (("05 10", []), ("06 10", ["square"]), ("07 10", [])):
        term.send("ada", "zeta", f"2026-03-{time}:00:00", *wrong, essay="", collect=True)
        shutil.rmtree(term.root / "exchange")
        grade_class(term.course, "zeta")
    assert (term.result("ada").score, len(term.result("ada").attempt.attempts)) == (1, 3)
    assert "1 grade for" in run(term.root, "autograder", "export", "zeta", "--format", "blackboard").stderr


@pytest.mark.parametrize("rule", ["best", "latest_on_time"])
def test_an_earlier_canvas_import_counts_over_a_worse_late_one(term, rule):
    edit_config(term, '"best"', repr(rule))
    for name, wrong in (("ada_11_501_zeta.ipynb", []), ("ada_LATE_11_502_zeta-1.ipynb", ["square"])):
        with ZipFile(term.root / "canvas.zip", "w") as download:
            download.writestr(name, term.work("zeta", *wrong, essay=""))
        run(term.root, "autograder", "import", "zeta", "canvas.zip")
    grade_class(term.course, "zeta")
    assert (term.result("11").status, term.result("11").score, term.result("11").notes) == ("graded", 3, ())


def test_full_credit_sets_a_lower_mark_aside_until_the_tag_is_removed(term):
    term.send("ada", "zeta", "2026-03-06 10:00:00", "square", collect=True)
    (term.root / "submitted/ben/zeta").mkdir(parents=True)
    grade_class(term.course, "zeta")
    term.mark_essays(1.5)
    for tagged, score in ((["why", "square"], 7), ([], 2.5)):
        term.write("zeta", full_credit=tagged)
        grade_class(term.course, "zeta")
        assert (term.result("ada").score, term.result("ben").status) == (score, "missing")
        with Gradebook(term.course.gradebook.url) as book:
            assert book.find_submission("zeta", "ada").score == score


@pytest.mark.parametrize(
    ("earlier", "status", "score"),
    [("empty", "graded", 3), ("unclear", "review", 3), ("handed in again", "graded", 2.7), ("ungraded", "graded", 2.7)],
)
def test_the_slip_days_that_an_earlier_assignment_leaves(tmp_path, earlier, status, score):
    term = Term(tmp_path, CONFIG.replace("best", "latest"), ["zeta", "beta"])
    folder = tmp_path / "submitted/ada/zeta"
    term.send("ada", "zeta", "2026-03-08 10:00:00", collect=True)
    if earlier == "empty":
        (folder / "zeta.ipynb").unlink()
    elif earlier != "ungraded":
        save(folder / "timestamp.txt", "03/04/2026 10:00" if earlier == "unclear" else "2026-03-01 10:00:00 UTC")
    if earlier != "ungraded":
        grade_class(term.course, "zeta")
    if earlier == "handed in again":
        term.send("ada", "zeta", "2026-03-08 11:00:00", collect=True)
    term.send("ada", "beta", "2026-03-21 10:00:00", essay="", collect=True)
    grade_class(term.course, "beta")
    assert (term.result("ada", "beta").status, term.result("ada", "beta").score) == (status, score)


def test_a_corrected_time_is_no_new_attempt(term):
    save(term.root / "submitted/ada/zeta/zeta.ipynb", term.work("zeta", essay=""))
    for day in ("01", "10"):
        save(term.root / "submitted/ada/zeta/timestamp.txt", f"2026-03-{day} 10:00:00 UTC")
        grade_class(term.course, "zeta")
    assert (term.result("ada").score, term.result("ada").attempt.attempts) == (1.8, ())


def test_a_broken_test_builds_once_it_is_given_to_everyone(term):
    path = term.root / "source/zeta/zeta.ipynb"
    book = json.loads(path.read_text())
    cell_named(book, "test_square").update(source="assert square(2) == 5")
    cell_named(book, "test_square")["metadata"]["tags"] = ["Full-Credit"]
    save(path, book)
    run(term.root, "autograder", "build", "zeta")
    term.send("ada", "zeta", "2026-03-06 10:00:00", essay="", collect=True)
    assert not grade_class(term.course, "zeta").reference_faults and term.result("ada").score == 3


def test_missing_work_is_zero_only_once_it_is_due(term):
    enrol(term.course.gradebook, [Person("ada"), Person("ben")])
    save(term.root / "extensions.csv", "student,assignment,due\nben,zeta,2999-01-01 12:00\n")
    done = run(term.root, "autograder", "export", "zeta", "--missing", "zero", "--format", "json")
    assert [one["score"] for one in json.loads(done.stdout)["submissions"]] == [0, None]
    assert "No zero in zeta for ben" in done.stderr
    upload = run(term.root, "autograder", "export", "zeta", "--missing", "zero", "--format", "blackboard").stdout
    assert '"ada","0"' in upload and "ben" not in upload
