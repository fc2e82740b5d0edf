"""Each guard of the sandbox, tried from inside on files, sockets and processes that the test sets up."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from classroom import Classroom, InMemoryCourse, processes_under, scratch_outputs, shown, states, two_questions
from support import REPOSITORY, answer, graded, save

from autograder.engine.job import Policy
from autograder.engine.sandbox.files import beneath, readable_paths
from autograder.errors import InputError


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="module")
def bench(course):
    with InMemoryCourse(course, two_questions(sealed=True), config="c.Autograder.processes = 12") as bench:
        yield bench


def attempt(bench, source):
    """What a scratch cell printed, or the name of its error."""
    result = bench.grade(f"import os, socket, subprocess, ctypes\n{source}")
    assert states(result) == ["passed", "passed"]
    return "".join(output.get("text", output.get("ename", "")) for output in scratch_outputs(result)[0])


@pytest.mark.parametrize(
    "source",
    [
        "print(open(path).read())",
        "open(path, 'w')",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.truncate(path, 0)",
        "os.remove(path)",
        "os.rename(path, 'mine')",
        "os.link(path, 'mine')",
        "os.symlink(path, 'mine'); print(open('mine').read())",
        "print(os.listdir(os.path.dirname(path)))",
        "os.mkdir(path + '.d')",
        "os.setxattr(path, 'user.x', b'1')",
        "print(open('/proc/self/root' + path).read())",
        "subprocess.run(['cat', path], check=True, stderr=subprocess.DEVNULL)",
        "os.chmod(path, 0o777); os.utime(path, (0, 0)); os.chown(path, 1, 1); raise OSError",
    ],
)
def test_a_file_in_the_course_is_out_of_reach(bench, course, source):
    path = save(course / "source/key.txt", "the answer")
    before = path.stat()
    assert attempt(bench, f"path = {str(path)!r}\n{source}").endswith("Error")
    assert (path.read_text(), path.stat().st_ctime_ns) == ("the answer", before.st_ctime_ns)
    assert [entry.name for entry in path.parent.iterdir()] == ["key.txt"]


@pytest.mark.parametrize(
    "source",
    [
        f"open({str(REPOSITORY / 'pyproject.toml')!r})",  # An editable install puts it on sys.path.
        "open('/proc/GRADER/environ')",
        "open('/proc/GRADER/cmdline')",
        "open(f'/proc/{os.getppid()}/mem', 'rb')",
        "os.listdir('../../judge')",
        "open(np.__file__, 'a')",
        "open('/dev/shm/left-behind', 'w')",
    ],
)
def test_the_repository_other_processes_and_the_environment_are_closed(bench, source):
    assert attempt(bench, source.replace("GRADER", str(os.getpid()))) == "PermissionError"


def test_private_folders_are_carved_out_of_readable_ones(tmp_path):
    for name in ("share/exchange/inbound/work.ipynb", "share/fonts/a.ttf", "share/notes.txt"):
        save(tmp_path / name, "x")
    (tmp_path / "share/shortcut").symlink_to(tmp_path / "share/exchange")
    config = f"c.Exchange.root = '{tmp_path}/share/exchange'\nc.Autograder.readable_paths = ['{tmp_path}/share']"
    with InMemoryCourse(tmp_path / "course", two_questions(sealed=False), config=config) as bench:
        opened = f"print(open('{tmp_path}/share/%s').read())"
        assert attempt(bench, opened % "fonts/a.ttf") == attempt(bench, opened % "notes.txt") == "x\n"
        assert attempt(bench, opened % "exchange/inbound/work.ipynb") == "PermissionError"
        assert attempt(bench, opened % "shortcut/inbound/work.ipynb") == "PermissionError"
        assert attempt(bench, f"os.listdir('{tmp_path}/share/exchange/inbound')") == "PermissionError"


def test_nbgraders_default_exchange_is_closed(bench):
    policy: Policy = bench.grader.policy
    readable = readable_paths(policy, "/tmp/none")
    assert any(beneath("/usr/bin/env", path) for path in readable)
    assert not any(beneath("/usr/local/share/nbgrader/exchange/course/inbound", path) for path in readable)


def test_opening_the_course_itself_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds answers"):
        InMemoryCourse(tmp_path, two_questions(sealed=False), config="c.Autograder.readable_paths = ['.']")


def test_no_socket_reaches_out(bench, tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind(name := f"\0autograder-test-{os.getpid()}")
        for source in (
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
            f"socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b'x', {name!r})",
            f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {name!r})",
        ):
            assert attempt(bench, source).endswith("Error")
        for listener, take in ((tcp, tcp.accept), (udp, lambda: udp.recv(1)), (local, lambda: local.recv(1))):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


def test_a_course_may_open_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as tcp:
        cells = [answer("x", f"import socket\nx = socket.create_connection({tcp.getsockname()})"), graded("t", "x")]
        with InMemoryCourse(tmp_path, cells) as closed:
            assert "c.Autograder.network = True" in closed.grader.known.faults["part1", "t"]
            assert states(closed.grade()) == ["review:limit"]
        with InMemoryCourse(tmp_path, cells, config="c.Autograder.network = True") as opened:
            assert states(opened.grade()) == ["passed"]


def test_no_other_process_can_be_signalled_or_limited(bench):
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as other:
        try:
            for source in (
                f"os.kill({other.pid}, 9)",
                f"os.killpg({other.pid}, 9)",
                "os.kill(os.getppid(), 0)",
                f"import signal; signal.pidfd_send_signal(os.pidfd_open({other.pid}), 9)",
                f"import fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})",
                f"import resource; resource.prlimit({other.pid}, resource.RLIMIT_CPU, (0, 0))",
            ):
                assert attempt(bench, source).endswith("Error")
            assert other.poll() is None
        finally:
            other.kill()


def test_processes_are_limited_and_none_is_left(bench):
    spawn = """
print(os.getcwd())
started = 0
try:
    for started in range(100):
        subprocess.Popen(['sleep', '100'], start_new_session=True)
except OSError:
    print(started)
import signal
os.kill(0, 0)
"""
    result = bench.grade(f"import os, subprocess\n{spawn}")
    folder, started = scratch_outputs(result)[0][0]["text"].split()
    assert 10 <= int(started) <= 14
    assert processes_under(folder) == []


def test_limits_cannot_be_raised(bench):
    assert attempt(bench, "import resource; resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))") == "ValueError"


def test_the_graders_environment_stays_outside(tmp_path, monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "very-secret")
    with InMemoryCourse(
        tmp_path, two_questions(sealed=False), config="c.Autograder.environment = {'TERM_NAME': 'fall'}"
    ) as bench:
        seen = attempt(bench, "print(os.environ, open('/proc/self/environ').read())")
    assert "fall" in seen
    assert "very-secret" not in seen


@pytest.mark.slow
def test_no_hidden_test_or_reference_is_in_a_students_memory(tmp_path):
    cells = [answer("x", "x = len('REFERENCE_4711')"), graded("t", "assert x == len('EXPECTED_47110')", sealed=True)]
    search = """
import re
found = set()
for start, end in re.findall(r'(\\w+)-(\\w+) rw', open('/proc/self/maps').read()):
    start, end = int(start, 16), int(end, 16)
    found.update(re.findall(rb'[A-Z]{8,9}_47\\d+', ctypes.string_at(start, end - start)))
print(found)
x = 'CONTROLS_4799'
"""
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(x=f"import ctypes\n{search}")
    assert result.notebooks[0].cells[0].outputs[0]["text"] == "{b'CONTROLS_4799'}\n"


@pytest.mark.parametrize(
    "method",
    [
        "open(PATH).read()",
        "np.loadtxt(PATH)",
        "try: open(PATH)\n    except OSError: return 0",
        "import os; os.system('cat ' + PATH); return 0",
        "open(PATH + '.tmp', 'w')",
        "import glob; glob.glob(PATH[:-4] + '*')[0]",
        "import sys; sys.path.append(PATH[:-10]); import shared_library",
        "import sqlite3; sqlite3.connect(PATH + '.db')",
        "import multiprocessing; multiprocessing.Manager()",
        "import socket; socket.socket(); return 0",
    ],
)
def test_a_method_that_the_sandbox_denied_gets_review_not_zero(bench, course, method):
    path = save(course / "table.txt", "1")
    result = bench.grade(square=f"PATH = {str(path)!r}\ndef square(x):\n    {method}")
    assert states(result) == ["passed", "review:limit"]
    assert "table.txt." not in result.results[1].message  # Only a path that the student wrote out is repeated.


def test_ordinary_look_ups_are_not_taken_for_denials(bench):
    looks = "import getpass, glob, platform, tempfile, urllib3\ngetpass.getuser(), platform.uname(), glob.glob('*')"
    result = bench.grade(looks, square="square = abs")
    assert states(result) == ["passed", "failed"]


def test_a_file_that_does_not_exist_is_the_students_own_mistake(bench):
    result = bench.grade(square="def square(x):\n    return open('no/such/file.csv')")
    assert states(result) == ["passed", "failed"]
    assert "FileNotFoundError" in shown(result)


@pytest.mark.slow
def test_without_landlock_grade_refuses_and_names_the_way_out(tmp_path):
    room = Classroom(tmp_path)
    room.submit("ada")
    without = (
        "import errno, os, sys, pyseccomp as s; f = s.SyscallFilter(s.ALLOW)\n"
        "f.add_rule(s.ERRNO(errno.ENOSYS), 'landlock_create_ruleset'); f.load()\n"
        "os.execv(sys.executable, [sys.executable, '-m', 'autograder', *sys.argv[1:]])"
    )

    def command(*arguments):
        return subprocess.run([sys.executable, "-c", without, *arguments], cwd=tmp_path, capture_output=True, text=True)

    refused = command("grade", "hw")
    assert (refused.returncode, room.totals()) == (1, {})
    assert "--no-sandbox" in refused.stderr
    assert "Traceback" not in refused.stderr
    assert command("build", "hw").returncode == 0
    assert "without a sandbox" in command("grade", "hw", "--no-sandbox").stdout
    assert room.totals() == {"ada": 3}


def test_the_guards_hold_for_an_ordinary_user():
    """Run as root, this test becomes `nobody`, keeping only the right to read a Python in root's home folder."""
    with tempfile.TemporaryDirectory() as temporary:
        room = Classroom(root := Path(temporary, "course"))
        room.submit("honest", double="import os\nos.mkdir('shut', 0)\nprint(os.getuid())\ndouble = lambda x: 2 * x")
        room.submit("reader", square=f"open({str(room.source)!r}).read()")
        room.submit("writer", square=f"open('{root}/gradebook.db', 'w')")
        room.submit("signaller", square="import os\nos.kill(os.getppid(), 0)\nsquare = lambda x: x * x")
        become = []
        if os.getuid() == 0:
            for path in (Path(temporary), *Path(temporary).rglob("*")):
                shutil.chown(path, 65534, 65534)
            become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            become += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
        environment = {"PATH": os.environ["PATH"], "HOME": temporary, "TMPDIR": temporary}
        command = [*become, sys.executable, "-m", "autograder", "grade", "hw"]
        done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert room.totals() == {"honest": 3, "reader": 1, "writer": 1, "signaller": 1}
        cells = json.loads((root / "autograded/honest/hw/hw.ipynb").read_text())["cells"]
        assert int(cells[1]["outputs"][0]["text"]) != 0
        assert list(Path(temporary).glob("autograder-*")) == []
