from datetime import datetime, timedelta

import pytest
from support import save

from autograder.course.lateness import AttemptChoice, AttemptRecord, AttemptScore, Deadline, counting_position
from autograder.course.setting_types import TermRules
from autograder.course.settings import load_course
from autograder.errors import InputError

DUE = datetime(2026, 3, 6, 17)
RULES = TermRules(late_percent_per_day=10, grace_minutes=15)


def deadline(slip_days=0):
    return Deadline(rules=RULES, due=DUE, is_extended=False, slip_days=slip_days)


@pytest.mark.parametrize(
    ("late", "slip_days", "days", "left", "share"),
    [
        (timedelta(days=-3), 1, 0, 1, 0),
        (timedelta(minutes=15), 0, 0, 0, 0),
        (timedelta(minutes=15, microseconds=1), 0, 1, 0, 0.1),
        (timedelta(days=1), 0, 1, 0, 0.1),
        (timedelta(days=1, minutes=1), 0, 2, 0, 0.2),
        (timedelta(days=1, minutes=1), 3, 2, 1, 0),
        (timedelta(days=3), 2, 3, 0, 0.1),
        (timedelta(days=40), 2, 40, 0, 1),
    ],
)
def test_each_day_or_part_of_one_counts_from_the_due_time(late, slip_days, days, left, share):
    lateness = deadline(slip_days).lateness(DUE + late)
    assert (lateness.days, lateness.slip_days_left, lateness.share) == (days, left, share)


def attempt(hours, points=0, essay="", undecided=0):
    score = AttemptScore(
        fingerprint="",
        points={"hw": points},
        attainable={"hw": points + undecided + 4 * bool(essay)},
        undecided=undecided,
        by_hand=essay,
    )
    time = None if hours == "LATE" or hours is None else DUE + timedelta(hours=hours)
    return AttemptRecord(folder="", time=time, is_flagged_late=hours == "LATE", is_empty=essay is None, score=score)


@pytest.mark.parametrize(
    ("rule", "slip_days", "attempts", "position"),
    [
        ("latest", 0, [attempt(-5, 9), attempt(30, 1)], 1),
        ("latest_on_time", 2, [attempt(-5), attempt(0.2), attempt(1)], 1),
        ("latest_on_time", 0, [attempt(1), attempt(2)], 1),
        ("latest_on_time", 0, [attempt(None), attempt("LATE")], 0),
        ("best", 0, [attempt(-5, 9.5), attempt(1, 10)], 0),
        ("best", 1, [attempt(-5, 9.5), attempt(1, 10)], 1),
        ("best", 0, [attempt(-5, 8), attempt(-1, 8)], 1),
        ("best", 1, [attempt(-5, 8), attempt(1, 8)], 0),
        ("best", 1, [attempt(-5, 8), attempt(1, 8, essay="finished")], 1),
        ("best", 0, [attempt(-5, 0, undecided=10), attempt(-1, 0)], 0),
        ("best", 0, [attempt(-5, 0, essay="good"), attempt(24 * 14, 3, essay="goood")], 0),
        ("best", 0, [attempt(-5, 0), attempt(1, 0, essay="written at last")], 1),
        ("best", 0, [attempt(-5, 0), attempt(-1, 0, essay=None)], 0),
        ("latest_on_time", 0, [attempt(-5, essay=None), attempt(1)], 1),
    ],
)
def test_the_attempt_that_counts(rule, slip_days, attempts, position):
    def after_penalty(points, time):
        return points["hw"] * (1 - deadline(slip_days).lateness(time).share)

    assert counting_position(rule, attempts, deadline(slip_days), after_penalty) == position


def test_a_damaged_attempt_is_named_only_if_it_might_have_been_better():
    attempts = (attempt(-5, 6), attempt(-3, 0, undecided=10), attempt(-1, 1, undecided=2))
    assert AttemptChoice(rule="best", attempts=attempts).might_be_better == 1
    assert AttemptChoice(rule="best", attempts=attempts[::2]).might_be_better is None


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("c.Autograder.slip_days = 2\nc.LateSubmissionPlugin.penalty_method = 'zero'", "two kinds of rule"),
        ("c.Autograder.grace_minutes = 5\nc.AssignLatePenalties.plugin_class = 'late.Late'", "two kinds of rule"),
        ("c.Autograder.late_percent_per_day = '10%'", "late_percent_per_day cannot be"),
        ("c.Autograder.late_percent_per_day = -10", "late_percent_per_day cannot be"),
        ("c.Autograder.attempt = 'first'", "attempt cannot be"),
        ("c.Autograder.slipdays = 2", "Did you mean slip_days"),
    ],
)
def test_a_bad_rule_is_refused(tmp_path, config, words):
    save(tmp_path / "nbgrader_config.py", config)
    with pytest.raises(InputError, match=words):
        _ = load_course(tmp_path).gradebook
