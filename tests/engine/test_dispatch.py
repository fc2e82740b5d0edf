"""A student whose notebook stalls is graded after the others, with their whole time."""

import pytest
from classroom import RIGHT, InMemoryCourse, states, two_questions

from autograder.grading import jobs

pytestmark = pytest.mark.slow

SLOW = f"import time\ntime.sleep(1.5)\n{RIGHT['double']}"


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "patience", lambda *_: 0.6)
    with InMemoryCourse(tmp_path, two_questions(sealed=False)) as course:
        yield course


def test_the_others_overtake_a_slow_student_who_loses_nothing(bench):
    students = [bench.prepared(student="slow", double=SLOW), *(bench.prepared(student=f"s{n}") for n in range(6))]
    events = []
    for graded in bench.grader.run(students, when_quiet=lambda: events.append("quiet")):
        events.append(graded.student)
        assert states(graded) == ["passed", "passed"]
        assert students[graded.position].student == graded.student
    assert [event for event in events if event != "quiet"] == [*(f"s{n}" for n in range(6)), "slow"]
    assert events[-2] == "quiet"  # So the others' grades are stored while the slow one runs.
