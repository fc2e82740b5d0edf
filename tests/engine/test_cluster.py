"""`grade --cluster` on a real scheduler and worker processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tracemalloc
import zlib
from contextlib import ExitStack, contextmanager

import pytest
from classroom import RIGHT, Classroom, processes_under, until
from distributed import Client
from support import REPOSITORY, answer, graded, hidden, notebook, run, save

pytestmark = pytest.mark.slow


@contextmanager
def dask(folder, *arguments, **environment):
    folder.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    environment = os.environ | {"TMPDIR": str(folder)} | environment
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def address(tmp_path):
    with dask(tmp_path / "scheduler", "scheduler", "--port", "0", "--scheduler-file", "where.json"):
        where = tmp_path / "scheduler/where.json"
        until(lambda: where.exists() and where.read_text().endswith("}"))
        yield json.loads(where.read_text())["address"]


@contextmanager
def workers(address, folders, **environment):
    with ExitStack() as stack:
        arguments = ["worker", address, "--nthreads", "1", "--no-nanny"]
        started = [stack.enter_context(dask(folder, *arguments, **environment)) for folder in folders]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(len(folders), timeout=120)
        yield started


def test_grades_equal_a_local_runs_though_a_worker_is_killed(tmp_path, address):
    room = Classroom(tmp_path / "course")
    room.submit_many(120)
    room.submit("crasher", double="import os\nos._exit(1)")
    room.submit("reader", square=f"open({str(room.source)!r})")
    shutil.copytree(room.root, tmp_path / "local")
    folders = [tmp_path / "one", tmp_path / "two"]
    with workers(address, folders) as (victim, _):
        command = [sys.executable, "-m", "autograder", "grade", "hw", "--cluster", address]
        with subprocess.Popen(command, cwd=room.root, stdout=subprocess.DEVNULL) as grading:
            until(lambda: any(folders[0].glob("autograder-*/judge/work")) and any(room.root.glob("autograded/*")))
            victim.kill()
            assert len(room.totals()) < 122
        assert grading.returncode == 0
        until(lambda: not any(any(folder.glob("autograder-*")) for folder in folders))
        assert processes_under(folders[0]) == []
    run(tmp_path / "local", "autograder", "grade", "hw")
    remote, local = (
        run(root, "autograder", "export", "hw", "--format", "json").stdout for root in (room.root, tmp_path / "local")
    )
    assert remote == local
    assert room.totals()["reader"] == 1


def test_only_a_workers_judge_has_the_private_files(tmp_path, address):
    room = Classroom(tmp_path / "course")
    save(room.root / "source/hw/private/key.txt", "70411")
    test = hidden("assert double(21) + int(open('private/key.txt').read()) == 70453")
    double = answer("double", "def double(x):\n    return 2 * x")
    save(room.source, notebook(double, answer("square", "square = 0"), graded("test_double", test, sealed=True)))
    room.build()
    room.submit("right")
    room.submit("wrong", double="double = abs", square="import os\nprint('private' in os.listdir(), 'here')")
    with workers(address, [tmp_path / "one"]):
        room.grade("--cluster", address)
    assert room.totals() == {"right": 1, "wrong": 0}
    assert "False here" in (room.root / "autograded/wrong/hw/hw.ipynb").read_text()


def test_large_files_reach_a_worker_in_pieces_and_without_warnings(tmp_path, address):
    room = Classroom(tmp_path / "course")
    data = os.urandom(30 * 2**20)
    room.source.with_name("data.bin").write_bytes(data)
    room.build()
    sums = "import zlib\nassert zlib.crc32(open({!r}, 'rb').read()) == {}\n" + RIGHT["double"]
    room.submit("given", double=sums.format("data.bin", zlib.crc32(data)))
    own = room.submit("own", double=sums.format("own.bin", zlib.crc32(data[::-2])))
    own.with_name("own.bin").write_bytes(data[::-2])
    with workers(address, [tmp_path / "one"]), Client(address, set_as_default=False) as client:

        def watch():
            opened = sys.course_files_opened = []
            sys.addaudithook(lambda event, what: event == "open" and course in str(what[0]) and opened.append(what[0]))
            tracemalloc.start()

        course = str(room.root)
        client.run(watch)
        client.run_on_scheduler(watch)
        assert room.grade("--cluster", address).stderr == ""
        peaks = [
            *client.run(tracemalloc.get_traced_memory).values(),
            client.run_on_scheduler(tracemalloc.get_traced_memory),
        ]
        assert max(peak for _, peak in peaks) < len(data)
        assert list(client.run(lambda: sys.course_files_opened).values()) == [[]]
        until(lambda: not any((tmp_path / "one").rglob("autograder-inbox-*")))
    assert room.totals() == {"given": 3, "own": 3}


def test_a_worker_with_another_version_refuses(tmp_path, address):
    room = Classroom(tmp_path / "course")
    room.submit("ada")
    other = shutil.copytree(REPOSITORY / "autograder", tmp_path / "other/autograder")
    (other / "__init__.py").write_text('__version__ = "0.0.1"')
    with workers(address, [tmp_path / "one"], PYTHONPATH=str(other.parent)):
        error = room.grade("--cluster", address, status=1).stderr
    assert "It has ml-autograder 0.0.1" in error
    assert ("Traceback" in error, room.totals()) == (False, {})


def test_an_address_with_no_scheduler_is_named(tmp_path):
    room = Classroom(tmp_path)
    room.submit("ada")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        assert f"error: {address}\n  No Dask scheduler" in room.grade("--cluster", address, status=1).stderr
