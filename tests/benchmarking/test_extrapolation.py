import math

import pytest

from benchmarks.extrapolation import find_pace


def pace_of(seconds_for, students=200, tries=2):
    return find_pace(seconds_for, students, sample=4, tries=tries, cores=2)


def steady(students, processes):
    return 3 + 1.5 * math.ceil(students / processes)


def test_a_line_that_the_split_run_confirms_is_used_at_once():
    pace = pace_of(steady)
    assert (pace.start, pace.each, pace.line_students, pace.split_students) == (3, 1.5, 4, 8)
    assert pace.is_confirmed


def test_a_sample_that_was_disturbed_gives_way_to_a_larger_one():
    pace = pace_of(lambda *run: steady(*run) + (5 if run == (4, 1) else 0))
    assert (pace.each, pace.line_students, pace.split_students, pace.is_confirmed) == (1.5, 8, 16, True)


@pytest.mark.parametrize(("when_split", "used"), [(0.5, 0.5), (3, 1.5)])
def test_runs_that_never_agree_give_the_lower_time(when_split, used):
    pace = pace_of(lambda students, processes: 3 + students / processes * (1.5 if processes == 1 else when_split))
    assert (pace.each, pace.is_confirmed) == (used, False)


@pytest.mark.parametrize("students", [1, 3])
def test_a_small_class_gets_the_time_that_was_measured(students):
    pace = pace_of(lambda size, processes: 3 + size**2 / processes**3, students)
    assert pace.is_confirmed
    assert pace.start + pace.each * students == 3 + students**2
