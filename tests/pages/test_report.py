import sqlite3
from contextlib import closing

import pytest
from hostile import LIVE_PARTS, own_site, watched
from support import run

from autograder.course.model import Question
from autograder.course.results import CellResult, Reason, State, StudentResult
from autograder.diagnosis import Diagnosis, Mistake
from autograder.pages.findings import Findings, histogram
from autograder.pages.questions import Outline


def failed(grade_id="test_f", *, message="", mistakes=(), behaviour="", unanswered=False, **fields):
    named = tuple(map(Mistake, mistakes))
    fields["diagnosis"] = Diagnosis(message, mistakes=named, behaviour=behaviour, unanswered=unanswered)
    return CellResult(
        **{"notebook": "hw", "grade_id": grade_id, "state": State.FAILED, "score": 0.0, "max_score": 1.0, **fields}
    )


def findings(**cells):
    students = [
        StudentResult(student=name, status="graded", score=0, max_score=2, cells=tuple(results))
        for name, results in cells.items()
    ]
    questions = dict.fromkeys(["test_f", "test_f_more"], Question(id="f", title="f"))
    return Findings(students, {"hw": Outline(title="hw", questions=questions)})


def test_answers_are_alike_by_behaviour_whatever_their_messages():
    found = findings(
        a=[failed(behaviour="1", message="one")],
        b=[failed(behaviour="1", message="two")],
        c=[failed(behaviour="2", message="one")],
        d=[failed(behaviour="1", mistakes=("named",))],
    )
    assert [group.students for group in found.alike] == [["a", "b"]]


def test_without_behaviour_equal_failures_are_alike_but_blank_answers_are_not():
    blank = [failed(detail="NotImplementedError at line 1", unanswered=True)]
    found = findings(
        a=[failed(detail="TypeError: <F at 0x7f00aa11>")],
        b=[failed(detail="TypeError: <F at 0x7f00bb22>")],
        c=[failed(detail="ValueError")],
        d=blank,
        e=blank,
        f=[failed()],
        g=[failed()],
    )
    assert [group.students for group in found.alike] == [["a", "b"]]
    assert found.tallies["hw"]["f"].states == {State.FAILED: 5, State.MISSING: 2}


def test_a_mistake_that_fails_two_tests_counts_its_student_once():
    (group,) = findings(a=[failed(mistakes=("sign",)), failed("test_f_more", mistakes=("sign",))]).mistakes
    assert (group.name, group.students, group.lost) == ("sign", ["a"], 2)


def test_work_under_review_is_in_no_pass_rate():
    waiting = failed(state=State.REVIEW, score=None, review_reason=Reason.LIMIT)
    found = findings(a=[failed(state=State.PASSED, score=1)], b=[failed()], c=[waiting])
    assert found.tallies["hw"]["f"].rate == 0.5


@pytest.mark.parametrize("max_score", [0, 0.5, 7, 20, 21, 45, 100, 1000])
def test_every_score_is_in_one_bar(max_score):
    scores = [-1, 0, max_score / 3, max_score, max_score + 2]
    bars = histogram(scores, max_score)
    assert len(bars) <= 21
    assert [n for _, _, n in bars] == [sum(low <= max(0, score) < high for score in scores) for low, high, _ in bars]


def test_the_report_goes_where_it_is_asked_to(own_class):
    assert "elsewhere.html" in run(own_class, "autograder", "report", "source/hw/", "-o", "elsewhere.html").stdout
    assert "Class report" in (own_class / "elsewhere.html").read_text()
    assert not (own_class / "reports").exists()


@pytest.mark.parametrize("command", ["feedback", "report"])
def test_a_class_that_is_not_graded_is_refused(own_class, command):
    with closing(sqlite3.connect(own_class / "gradebook.db")) as database, database:
        database.execute("delete from submitted_notebook")
    assert "Run `autograder grade hw` first." in run(own_class, "autograder", command, "hw", status=1).stderr


@pytest.mark.browser
def test_the_report_says_what_to_reteach_and_what_awaits(browser, graded_class):
    html = (graded_class / "reports/hw.html").read_text()
    with own_site() as home, watched(browser, f"{home}/", html, bypass_csp=True) as (page, asked):
        texts = lambda selector: page.locator(selector).all_inner_texts()  # noqa: E731
        assert texts("#handed-in dd") == ["8 of 9 students"]
        assert sum(map(int, texts(".histogram b"))) == 7  # Not the unreadable one.
        assert texts("#hardest th code")[:2] == ["mean", "double"]
        assert texts("#questions .rate")[:2] == ["43% of 7", "57% of 7"]
        assert texts("#mistakes .who") == texts("#alike .who") == ["Bo Berg (bo), cy"]
        assert texts("#mistakes h3") == ["squared on double in first · 4 points lost"]
        assert texts("#alike pre")[0] == "def mean(x):\n    return sum(x)"
        assert texts("#alike h3")[0].startswith("The same wrong results")
        assert texts("#alike .message")[0].startswith("A hidden test of mean got a result")
        assert texts("#queue h3") == ["Submissions to look at", "Written answers"]
        assert texts("#queue-submission .who") == ["torn"]
        assert texts("#missing .who") == ["absent"]
        assert "<img src=x onerror=ran=1>" in page.locator("#queue-written").inner_text()
        assert page.locator("body").evaluate(LIVE_PARTS) == []
        assert asked == []
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 360
