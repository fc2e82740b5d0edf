"""An accident costs only the tests that depend on it."""

import os
import signal
import subprocess
import sys

import pytest
from classroom import RIGHT, InMemoryCourse, scratch_outputs, states, two_questions
from support import answer, graded

from autograder.engine import usage

pytestmark = pytest.mark.slow

QUICK = "c.ExecutePreprocessor.timeout = 1\nc.Autograder.memory_mb = 300\nc.Autograder.disk_mb = 20"
DEAF = "import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"


@pytest.fixture(scope="module", params=[False, True], ids=["unsealed", "sealed"])
def bench(request, tmp_path_factory):
    with InMemoryCourse(tmp_path_factory.mktemp("course"), two_questions(sealed=request.param), config=QUICK) as bench:
        yield bench


@pytest.mark.parametrize(
    "scratch",
    [
        "while True: pass",
        DEAF,
        "!sleep 100",
        "import os, signal; os.kill(os.getpid(), signal.SIGSTOP)",
        "import os; os._exit(3)",
        "import os; os.abort()",
        "import ctypes; ctypes.string_at(0)",
        "import os, time\nif os.fork():\n    os._exit(0)\ntime.sleep(100)",
        "import os; os.fork()",
        "import os; os.closerange(0, 1000)",
        "import os\nfor fd in range(3, 40):\n    try: os.write(fd, b'\\0\\0\\0\\2no' * 9)\n    except OSError: pass",
        "exit()",
        "raise SystemExit(1)",
        "raise KeyboardInterrupt",
        "input()",
        "def f(): f()\nf()",
        "def f(:",
        "import sys; sys.stdout.close()",
        "import sys; sys.stdout = None",
        "import sys; sys.setrecursionlimit(40)",
        "import signal; signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)",
        "get_ipython().run_cell = None",
        "import builtins; builtins.sum = 3",
        "class Bad(Exception):\n    def __str__(self): raise self\nraise Bad",
        "class Bad:\n    def __repr__(self): return 1\nBad()",
        "print('\\ud800'); raise ValueError('\\udfff')",
        "np.ones(10**9)",
        "hoard = []\nwhile True: hoard.append(bytearray(10**7))",
        "while True: print('x' * 1000)",
        "import os\nwhile True: os.write(1, b'x' * 100000)",
        "while True: display('x' * 100000)",
        "for n in range(1000): open(f'f{n}', 'wb').write(bytes(10**6))",
        "import os\nfor _ in range(1500):\n    os.mkdir('d')\n    os.chdir('d')",
    ],
)
def test_an_accident_in_a_scratch_cell_costs_nothing(bench, scratch):
    assert states(bench.grade(scratch)) == ["passed", "passed"]


@pytest.mark.parametrize(
    ("body", "state"),
    [
        ("while True: pass", "timed_out"),
        ("import signal, time; signal.signal(2, signal.SIG_IGN); time.sleep(100)", "timed_out"),
        ("import os; os._exit(0)", "crashed"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
        ("import os; os.killpg(0, 9)", "crashed"),
        ("raise SystemExit(0)", "failed"),
        ("return 2 * x +", "failed"),
        ("return np.ones(10**9)", "review:limit"),
    ],
)
@pytest.mark.parametrize("name", RIGHT)
def test_an_accident_in_an_answer_costs_that_answer(bench, name, body, state):
    result = bench.grade(**{name: f"def {name}(x):\n    {body}"})
    assert states(result) == [state if other == name else "passed" for other in RIGHT]


@pytest.mark.parametrize("after", ["while True: pass", DEAF, "import os; os._exit(0)"])
def test_a_right_function_survives_an_accident_later_in_its_cell(bench, after):
    assert states(bench.grade(double=f"{RIGHT['double']}\n{after}")) == ["passed", "passed"]


def test_an_answer_cell_that_never_ends_is_named_as_the_cause(bench):
    result = bench.grade(double=f"while True: pass\n{RIGHT['double']}")
    assert states(result) == ["timed_out", "passed"]
    assert "answer cell" in result.results[0].message


def test_tests_past_the_notebooks_time_go_to_review(bench):
    result = bench.grade(*["import time; time.sleep(100)"] * 50)
    assert states(result) == ["review:limit", "review:limit"]
    assert "was not run" in scratch_outputs(result)[-1][0]["text"]


def test_memory_is_bounded_across_processes(bench):
    share = "import mmap, time\nm = mmap.mmap(-1, 900 * 2**20)\nnp.frombuffer(m, 'u1')[::4096] = 1\ntime.sleep(0.5)"
    assert states(bench.grade(share, square="square = None")) == ["passed", "review:limit"]


@pytest.mark.parametrize(
    "hoard",
    ["kept = []\nwhile True: kept.append(np.ones(10**5))", "f = open('log', 'w')\nwhile True: f.write('x' * 9999)"],
)
def test_what_an_overrun_took_is_given_back(bench, hoard):
    needy = (
        f"import time\ntime.sleep(0.3)\nroom = np.ones(10**7)\nopen('mine', 'w').write('x' * 10**6)\n{RIGHT['double']}"
    )
    assert states(bench.grade(hoard, double=needy)) == ["passed", "passed"]


def test_a_flood_is_cut_short(bench):
    (outputs,) = scratch_outputs(bench.grade("for _ in range(200): print('x' * 100_000)"))
    assert sum(len(output["text"]) for output in outputs) < 101_000
    assert "truncated" in outputs[-1]["text"]


def test_a_busy_machine_changes_no_grade(tmp_path):
    """The answer needs half of its time on a core that it shares with five busy processes."""
    work = "import time\nend = time.process_time() + 0.5\nwhile time.process_time() < end: pass\nx = 1"
    everywhere = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(everywhere)})
    rivals = []
    try:
        with InMemoryCourse(tmp_path, [answer("x", "x = 1"), graded("test_x", "assert x == 1")], config=QUICK) as bench:
            bench.grade()
            spin = [sys.executable, "-c", "while True: pass"]
            rivals = [subprocess.Popen(spin, start_new_session=True) for _ in range(5)]
            assert states(bench.grade(x=work)) == ["passed"]
    finally:
        os.sched_setaffinity(0, everywhere)
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_random_draws_depend_on_the_student_alone(tmp_path):
    draw = "import random\nprint(random.random(), np.random.rand(), np.random.default_rng().random(), hash('a'))"

    def draws(students, jobs):
        with InMemoryCourse(tmp_path, two_questions(sealed=False), jobs=jobs) as bench:
            results = bench.grader.run(bench.prepared(draw, student=student) for student in students)
            return {result.student: scratch_outputs(result)[0][0]["text"] for result in results}

    forward = draws("abcde", 1)
    assert forward == draws("edcba", 3)
    assert len(set(forward.values())) == 5


def test_nothing_of_one_student_reaches_the_next(tmp_path):
    spoil = "np.pi = 3\nopen('data.txt', 'w').write('spoilt!')\nimport os\nopen(os.path.expanduser('~/x'), 'w')"
    look = "import os\nprint(np.pi > 3, open('data.txt').read(), os.listdir(), os.listdir(os.environ['HOME']))"
    with InMemoryCourse(tmp_path, two_questions(sealed=True), files={"data.txt": b"as sent"}) as bench:
        bench.grade(spoil, "os.mkdir('locked', 0)")
        assert scratch_outputs(bench.grade(look))[0][0]["text"] == "True as sent ['data.txt'] []\n"


def test_a_fork_server_that_dies_is_replaced(tmp_path):
    with InMemoryCourse(tmp_path, two_questions(sealed=True)) as bench:
        server = int(scratch_outputs(bench.grade("import os; print(os.getppid())"))[0][0]["text"])
        assert usage.processes_of([server]) == [server]
        os.kill(server, signal.SIGKILL)
        assert states(bench.grade()) == ["passed", "passed"]


def test_the_instructors_files_do_not_count_against_a_notebooks_disk(tmp_path):
    with InMemoryCourse(
        tmp_path, two_questions(sealed=False), config=QUICK, files={"big.bin": b"x" * 30 * 2**20}
    ) as bench:
        assert states(bench.grade("import time; time.sleep(0.4)", square="square = abs")) == ["passed", "failed"]
