"""An endless loop is stopped at once or charged once, and a slow right answer keeps its time."""

import pytest
from classroom import RIGHT, InMemoryCourse, scratch_outputs, shown, states, two_questions
from engine.test_loop_proofs import ENDLESS
from support import answer, graded, hidden, locked

from autograder.engine.lookout import Lookout

pytestmark = pytest.mark.slow

STUCK = "def double(x):\n    i = 0\n    while i < 3:\n        x += 1"
TOLD = "ran out of time in the loop `while i < 3:`, which never ends: `i` stays the same from turn to turn."
LIMIT = 2
SHORT = f"c.ExecutePreprocessor.timeout = {LIMIT}"
CHECK = "from autograder.checks import check_function\ncheck_function('double(1)', hidden=lambda rng: [(-4021,)])"


@pytest.fixture
def whole_time_outs(monkeypatch):
    """Collects, for each step that times out, whether it had all of its time."""
    found, blame = [], Lookout.blame

    def noted(lookout, seconds, sources):
        found.append(not (lookout._latest and lookout._is_hopeless(lookout._latest)))
        return blame(lookout, seconds, sources)

    monkeypatch.setattr(Lookout, "blame", noted)
    return found


@pytest.fixture(scope="module", params=["unsealed", "sealed", "checks"])
def bench(request, tmp_path_factory):
    cells = two_questions(sealed=request.param == "sealed")
    if request.param == "checks":
        cells[2] = graded("test_double", hidden(CHECK), 1)
    with InMemoryCourse(tmp_path_factory.mktemp("course"), cells) as bench:
        yield bench


def test_a_proved_loop_ends_as_a_time_out_and_is_named(bench, whole_time_outs):
    result = bench.grade(double=f"{STUCK}\ndouble(1)")
    assert states(result) == ["timed_out", "passed"]
    assert result.results[0].message == f"During this test your code {TOLD}"
    assert result.notebooks[0].cells[1].outputs[-1]["text"] == f"This cell {TOLD}\n"
    assert whole_time_outs
    assert not any(whole_time_outs)


def test_an_empty_loop_on_one_line_is_proved(bench, whole_time_outs):
    assert states(bench.grade(double="def double(x):\n    while True: pass")) == ["timed_out", "passed"]
    assert not any(whole_time_outs)


def test_catching_the_interrupt_earns_nothing(bench, whole_time_outs):
    source = "def double(x):\n    try:\n        while x == x:\n            pass\n    except:\n        return 2 * x"
    assert states(bench.grade(double=source)) == ["timed_out", "passed"]
    assert not any(whole_time_outs)


def test_a_line_that_is_not_in_the_submission_is_not_quoted(bench, whole_time_outs):
    source = """import linecache
def double(x):
    if x > 0:
        return 2 * x
    name, text = double.__code__.co_filename + "+", f"while True: # {x}\\n    pass"
    linecache.cache[name] = 0, None, text.splitlines(True), name
    exec(compile(text, name, "exec"), {})"""
    result = bench.grade(double=source)
    assert states(result) == ["timed_out", "passed"]
    assert "4021" not in shown(result)
    assert not any(whole_time_outs)


def test_a_loop_in_the_students_module_is_proved(tmp_path, whole_time_outs):
    files = {"mine.py": RIGHT["double"].encode()}
    cells = [answer("double", "from mine import double"), graded("test_double", "assert double(1) == 2", 1)]
    with InMemoryCourse(tmp_path, cells, files=files, owned=files) as bench:
        work = bench.prepared()
        work.files["mine.py"] = STUCK.encode()
        (result,) = bench.grader.run([work])
    assert result.results[0].message.endswith(TOLD)
    assert whole_time_outs == [False]


def test_every_kind_of_loop_is_proved_in_a_real_kernel_too(tmp_path):
    with InMemoryCourse(tmp_path, two_questions(sealed=False), config=SHORT) as bench:
        result = bench.grade(*(f"{setup}\n{loop}" for setup, loop in ENDLESS.values()))
    endings = dict(zip(ENDLESS, (outputs[-1]["text"] for outputs in scratch_outputs(result)), strict=True))
    assert [name for name, ending in endings.items() if "which never ends" not in ending] == []


def calls_of(*arguments, sealed=False, reference="def f(n):\n    return n"):
    """A notebook with a test of `f` for each argument, and then an unrelated question."""
    tests = [
        graded(f"test_{number}", hidden(f"assert f({argument}) is not None"), 1, sealed=sealed)
        for number, argument in enumerate(arguments)
    ]
    unrelated = [answer("square", RIGHT["square"]), graded("test_square", "assert square(2) == 4", 1)]
    return [locked("setup", "import time"), answer("f", reference), *tests, *unrelated]


OVERSHOOTS = "def f(n):\n    i = 0\n    while i * i != n:\n        i += 1\n    return i"


@pytest.mark.parametrize("sealed", [False, True])
def test_a_loop_that_drifts_away_costs_one_time_out(tmp_path, whole_time_outs, sealed):
    with InMemoryCourse(tmp_path, calls_of(2, 3, 49, 5, sealed=sealed), config=SHORT) as bench:
        result = bench.grade(f=OVERSHOOTS)
    assert states(result) == ["timed_out", "timed_out", "passed", "timed_out", "passed"]
    assert "ran out of time in the loop `while i * i != n:`" in result.results[1].message
    assert sum(whole_time_outs) == 1


def test_a_search_is_not_waited_for_again_in_the_next_pass(tmp_path, whole_time_outs):
    search = "def f(n):\n    i = 0\n    while i % 7 != n:\n        i += 1\n    return i"
    with InMemoryCourse(tmp_path, calls_of(9, sealed=True), config=SHORT) as bench:
        assert states(bench.grade(f=search)) == ["timed_out", "passed"]
    assert whole_time_outs == [True, False]


def test_a_loop_that_is_stuck_on_a_function_of_the_test_costs_one_time_out(tmp_path, whole_time_outs):
    stuck = "def f(g):\n    x = 1.0\n    while abs(g(x)) > 1e-9:\n        y = x - g(x)\n    return x"
    cells = calls_of("lambda x: x + 1", "lambda x: x + 2", sealed=True)
    with InMemoryCourse(tmp_path, cells, config=SHORT) as bench:
        assert states(bench.grade(f=stuck)) == ["timed_out", "timed_out", "passed"]
    assert sum(whole_time_outs) == 1


@pytest.mark.parametrize(
    "slow",
    [
        "def f(n):\n    i = 0\n    while i < n:\n        i += 1\n    return i",
        "def f(n):\n    i = done = 0\n    while not done:\n        i += 1\n        done = i == n\n    return i",
        "def f(n):\n    end = time.process_time() + n / 10**7\n    while time.process_time() < end: pass\n    return n",
    ],
)
def test_a_slow_right_answer_keeps_its_time_after_a_time_out(tmp_path, whole_time_outs, slow):
    with InMemoryCourse(tmp_path, calls_of(10**15, 6 * 10**6), config=SHORT) as bench:
        assert states(bench.grade(f=slow)) == ["timed_out", "passed", "passed"]
    assert whole_time_outs == [True]


def test_one_function_does_not_use_up_the_notebooks_time(tmp_path):
    config = "c.ExecutePreprocessor.timeout = 1\nc.Autograder.notebook_seconds = 2"
    with InMemoryCourse(tmp_path, calls_of(90, 91, 92), config=config) as bench:
        result = bench.grade(f="def f(n):\n    return n if n < 2 else f(n - 1) + f(n - 2)")
    assert states(result) == ["timed_out", "timed_out", "timed_out", "passed"]


@pytest.mark.parametrize(
    ("before", "turn", "after"),
    [
        ("out = open('x', 'w'); out.write('2')", "pass", "out = open('x'); return int(out.read()) * x"),
        ("grown = np.zeros(1)", "grown.resize(len(grown) % 50 + 1)", "return 2 * x"),
        ("grown = np.zeros(1); grow = lambda: grown.resize(len(grown) % 50 + 1)", "grow()", "return 2 * x"),
        ("given = locals()", "pass", "return (3 - len(given)) * x"),
    ],
)
def test_a_look_leaves_a_functions_variables_alone(tmp_path, before, turn, after):
    loop = f"end = time.time() + 0.5\n    while time.time() < end:\n        {turn}"
    source = f"import time, numpy as np\ndef double(x):\n    {before}\n    {loop}\n    {after}"
    cells = [answer("double", RIGHT["double"]), graded("test_double", "assert double(4) == 8")]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(double=source)) == ["passed"]


def test_a_look_spares_a_loop_near_the_limit_on_recursion(tmp_path):
    source = """from time import time
def room(n):
    try:
        return room(n + 1)
    except RecursionError:
        return n
def down(n, end):
    if n:
        return down(n - 1, end)
    while time() < end:
        pass
def double(x):
    down(room(0) - {margin}, time() + 0.35)
    return 2 * x"""
    cells = [answer("double", RIGHT["double"]), graded("test_double", "assert double(4) == 8")]
    with InMemoryCourse(tmp_path, cells) as bench:
        results = [states(bench.grade(double=source.format(margin=margin))) for margin in range(1, 6)]
    assert results == [["passed"]] * 5
