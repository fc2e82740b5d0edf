"""A run may be stopped at any moment, or share the gradebook, and loses nothing."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest
from classroom import Classroom, processes_under, until
from nbgrader.api import Gradebook

pytestmark = pytest.mark.slow


@pytest.fixture
def room(tmp_path):
    room = Classroom(tmp_path / "course")
    room.scratch = tmp_path / "scratch"
    room.scratch.mkdir()
    return room


def start(room, *arguments, largest_file=resource.RLIM_INFINITY):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell has its background jobs ignore it.
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    return subprocess.Popen(
        [sys.executable, "-m", "autograder", "grade", "hw", *arguments],
        cwd=room.root,
        env=os.environ | {"TMPDIR": str(room.scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=prepare,
    )


def assert_whole(room, totals):
    until(lambda: not processes_under(room.scratch) and not any(room.scratch.iterdir()))
    assert room.query("pragma integrity_check") == [("ok",)]
    graded = room.totals()
    assert graded.items() <= totals.items()
    for path in room.root.glob("autograded/*/hw/hw.ipynb"):
        assert json.loads(path.read_text())["cells"]
        assert path.parent.parent.name in graded


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_runs_stopped_at_random_moments_are_finished_by_the_next(room, stop):
    totals, moments = room.submit_many(100), random.Random(stop)
    for _ in range(3):
        process = start(room)
        until(lambda process=process: processes_under(room.scratch) or process.poll() is not None)
        time.sleep(moments.uniform(0, 2))
        if process.poll() is None:
            os.killpg(process.pid, stop)
        assert "Traceback" not in process.communicate()[1]
        assert_whole(room, totals)
    room.grade()
    assert room.totals() == totals
    assert {path.name for path in room.root.glob("autograded/*/*")} == {"hw"}


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_students_processes_end_with_the_grader(room, stop):
    room.submit("ada", double="import subprocess\np = subprocess.Popen(['sleep', '999'])\nopen('up', 'w')\np.wait()")
    process = start(room)
    until(lambda: any(room.scratch.glob("*/kernel/work/up")))
    os.killpg(process.pid, stop)
    process.communicate(timeout=25)
    assert_whole(room, {})


def test_a_disk_that_fills_leaves_the_gradebook_whole(room):
    totals = room.submit_many(150)
    room.grade("--student", "s000")
    room_left = (room.root / "gradebook.db").stat().st_size + 8192
    process = start(room, largest_file=room_left)
    _, error = process.communicate()
    assert (process.returncode, "Traceback" in error, "disk space" in error) == (1, False, True)
    assert_whole(room, totals)
    room.grade()
    assert room.totals() == totals


def test_two_runs_and_a_grader_at_once_lose_nothing(room):
    totals = room.submit_many(60)
    room.grade("--student", "s000")
    runs, marks = [start(room, "--force"), start(room, "--force")], 0
    while any(process.poll() is None for process in runs):
        with Gradebook(room.course.gradebook.url) as book:
            row = book.find_grade("why", "hw", "hw", "s000")
            assert (row.manual_score or 0) == marks / 1000
            marks += 1
            row.manual_score, row.needs_manual_grade = marks / 1000, False
            book.db.commit()
        time.sleep(0.1)
    assert [(process.communicate() and process.returncode) for process in runs] == [0, 0]
    assert room.totals() == totals
    assert room.query("select manual_score, needs_manual_grade from grade where manual_score") == [(marks / 1000, 0)]
