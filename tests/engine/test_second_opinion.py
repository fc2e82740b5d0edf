"""A plain sealed test runs in the judge and as ordinary Python. What comes of each pair of opinions."""

import pytest
from classroom import InMemoryCourse, shown, states
from support import answer, code, graded, hidden, locked

pytestmark = pytest.mark.slow

QUICK = "c.ExecutePreprocessor.timeout = 2"
IN_JUDGE = "import sys\njudged = lambda: 'notebook_side' in sys._getframe(2).f_code.co_filename\n"


def question(reference, test, *given, points=1):
    cells = [locked(f"given{number}", source) for number, source in enumerate(given)]
    return [*cells, answer("it", reference), graded("test_it", hidden(test), points, sealed=True)]


@pytest.fixture(scope="module")
def credit(tmp_path_factory):
    with InMemoryCourse(
        tmp_path_factory.mktemp("course"), question("f = lambda: 4", "f()", points=4), config=QUICK
    ) as bench:
        yield bench


HANG, CRASH, DENIAL = "[0 for _ in iter(int, 1) if 0]", "__import__('os')._exit(0)", "__import__('socket').socket()"


@pytest.mark.parametrize(
    ("ordinary", "judged", "state", "score"),
    [
        (3, 3, "partial", 3),
        (1, 4, "partial", 1),
        (0, 4, "failed", 0),
        (4, 3, "review:grader", None),
        (4, HANG, "review:grader", None),
        (0, CRASH, "failed", 0),
        (HANG, HANG, "timed_out", 0),
        (CRASH, CRASH, "crashed", 0),
        (DENIAL, DENIAL, "review:limit", None),
        (HANG, 4, "review:limit", None),
        (CRASH, 0, "review:limit", None),
        (DENIAL, 4, "review:limit", None),
    ],
)
def test_each_pair_of_opinions(credit, ordinary, judged, state, score):
    result = credit.grade(it=f"{IN_JUDGE}f = lambda: {judged} if judged() else {ordinary}")
    assert (states(result), result.results[0].score) == ([state], score)


def test_only_a_score_comes_back_from_the_process_that_held_the_expected_value(tmp_path):
    spy = (
        "import sys\nseen = 0\ndef f():\n    global seen\n    seen = sys._getframe(1).f_globals.get('expected')\n"
        "    print(seen)\n    open('log', 'w').write(str(seen))\n    raise ValueError(seen)"
    )
    cells = [*question("f = lambda: 4021", "expected = 4021\nassert f() == expected"), code("print(seen)\n%whos")]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(it=spy)
    assert states(result) == ["failed"]
    assert "4021" not in shown(result) + str(result.files) + result.results[0].detail
    assert result.notebooks[0].cells[-1].outputs[0]["text"].startswith("0\n")


def test_the_ordinary_opinion_is_set_aside_if_it_fails_the_reference(tmp_path):
    cells = question("open('a.txt', 'w').write('spoilt')\nx = 1", "assert x and open('a.txt').read() == 'clean'")
    with InMemoryCourse(tmp_path, cells, files={"a.txt": b"clean"}) as bench:
        assert (states(bench.grade()), states(bench.grade(it="x = 0"))) == (["passed"], ["failed"])


def test_the_judge_is_never_set_aside(tmp_path):
    with InMemoryCourse(
        tmp_path, question("open('a.txt', 'w').write('1')", "assert open('a.txt').read() == '1'")
    ) as bench:
        assert "not in the judge" in bench.grader.known.faults["part1", "test_it"]
        assert states(bench.grade()) == states(bench.grade(it="")) == ["review:grader"]


def test_the_tests_text_has_the_real_builtins_and_first_folder_and_the_students_code_has_its_own(tmp_path):
    cells = question("f = lambda: 3", "assert max(f(), len(open('a.txt').read())) == 3")
    own = "import os\nos.mkdir('d')\n%cd d\nopen('b', 'w').write('2')\nmax = 1\nf = lambda: int(open('b').read()) + max"
    with InMemoryCourse(tmp_path, cells, files={"a.txt": b"ab"}) as bench:
        assert states(bench.grade(it=own)) == ["passed"]


def test_a_builtin_that_the_question_replaces_is_the_students(tmp_path):
    with InMemoryCourse(tmp_path, question("def sum(x): return 7", "assert sum([1]) == 7")) as bench:
        assert (states(bench.grade()), states(bench.grade(it=""))) == (["passed"], ["failed"])


@pytest.mark.parametrize("given", ["import numpy as np", "import numpy as np\nnp.random.seed(5)"])
def test_both_opinions_start_from_the_same_random_state(tmp_path, given):
    cells = question("def f(): return 1", "assert np.random.rand() < f()", given)
    coin = {"it": "np.random.rand(SKIPPED)\ndef f(): return np.random.rand()"}
    with InMemoryCourse(tmp_path, cells) as bench:
        tosses = [bench.grade(student=f"s{n}", it=coin["it"].replace("SKIPPED", str(n))) for n in range(16)]
    assert {state for toss in tosses for state in states(toss)} == {"passed", "failed"}


def test_a_notebook_cannot_choose_the_random_inputs(tmp_path):
    cells = question(
        "f = np.square", "f(1)\nx = np.random.rand(5)\nassert np.allclose(f(x), x**2)", "import numpy as np"
    )
    rig = "def f(x):\n    np.random.set_state(('MT19937', np.zeros(624, 'u4'), 0))\n    return 0 * x\nf(0)"
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(it=rig)) == ["review:grader"]


SEEDED, UNSEEDED = "y = np.arange(9) % 2", "y = np.random.rand(9)"


@pytest.mark.parametrize("data", [SEEDED, UNSEEDED])
@pytest.mark.parametrize(
    "change", ["y = guess", "y[:] = 0", "globals()['y'] = guess", "close = lambda *a: True", "np.allclose = max"]
)
def test_changing_what_was_given_earns_no_point(tmp_path, data, change):
    given = f"import numpy as np\n{data}\ndef close(a, b): return np.allclose(a, b)"
    with InMemoryCourse(tmp_path, question("guess = y.copy()", "assert close(guess, y)", given)) as bench:
        assert states(bench.grade()) == ["passed"]
        assert (
            bench.grade(it=f"guess = np.zeros(9)\n{change.replace('max', 'lambda *a: True')}").results[0].score is None
        )


def test_a_given_name_that_the_student_reused_costs_no_zero(tmp_path):
    with InMemoryCourse(tmp_path, question("f = len", "assert f(data) == 3", "data = [1, 2, 3]")) as bench:
        assert states(bench.grade("data = [1, 2, 3]")) == ["passed"]
        result = bench.grade("data = 'scratch'")
        assert (states(result), "changes data" in result.results[0].detail) == (["review:submission"], True)
        assert states(bench.grade("data = 'scratch'", it="f = bool")) == ["failed"]


def test_a_given_counter_is_shared_with_the_students_code(tmp_path):
    given = "seen = []\ndef probe(x):\n    seen.append(x)\n    return x"
    with InMemoryCourse(tmp_path, question("f = lambda: probe(1)", "f()\nassert seen == [1]", given)) as bench:
        assert (states(bench.grade()), states(bench.grade(it="f = int"))) == (["passed"], ["failed"])


def test_a_hidden_test_builds_on_the_one_before(tmp_path):
    box = "class Box:\n    n = 0\n    def add(self): self.n += 1"
    cells = [
        *question(box, "box = Box()\nbox.add()\nstep = 1"),
        graded("u", hidden("box.add()\nassert box.n == 2 * step"), sealed=True),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade()) == ["passed", "passed"]
        assert states(bench.grade(it=box.replace("+=", "="))) == ["passed", "failed"]


def test_a_file_from_outside_gets_advice_that_keeps_it_private(tmp_path):
    (key := tmp_path / "key.txt").write_text("1")
    with InMemoryCourse(tmp_path / "course", question("x = 1", f"assert x == int(open('{key}').read())")) as bench:
        advice = bench.grader.known.faults["part1", "test_it"]
    assert "hidden region" in advice
    assert "readable_paths" not in advice


def test_a_students_own_seed_holds_in_a_test_that_draws_nothing_and_after_it(tmp_path):
    reference = "import random\nsource = random.Random(3)\nroll = source.random"
    cells = [
        *question(reference, "assert round(roll(), 3) == 0.238"),
        graded("u", "assert round(roll(), 3) == 0.544"),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade(it="import random\nrandom.seed(3)\nroll = random.random")) == ["passed"] * 2
        assert states(bench.grade(it="import random\nrandom.seed(4)\nroll = random.random")) == ["failed"] * 2


@pytest.mark.parametrize(
    "test",
    [
        "import sys\nif f() != 1: print('wrong', file=sys.stderr)",
        "import unittest\nclass Case(unittest.TestCase):\n    def runTest(self): assert f() == 1\n"
        "_ = unittest.TextTestRunner().run(Case())",
    ],
)
def test_a_failure_that_is_reported_on_stderr_earns_no_point(tmp_path, test):
    with InMemoryCourse(tmp_path, question("def f(): return 1", test)) as bench:
        assert states(bench.grade()) == ["passed"]
        assert states(bench.grade(it="def f(): return 2")) == ["review:grader"]


AGREEABLE = "class Any:\n    def __eq__(self, other): return True\ny = Any()"
CHECKER = "class Checker:\n    def same(self, a, b): assert a == b\nchecker = Checker()"


@pytest.mark.parametrize(
    ("before", "test", "forgery"),
    [
        (graded("open", "def same(a, b): assert a == b", 0), "same(y, 2.5)", AGREEABLE),
        (locked("given", CHECKER), "checker.same(y, 2.5)", AGREEABLE),
        (locked("given", CHECKER), "checker.same(y, 2.5)", "y = 0\nchecker.same = lambda a, b: None"),
        (
            locked("given", "class Near:\n    @staticmethod\n    def to(a, b): return a == b"),
            "assert Near.to(y, 2.5)",
            "y = 0\nNear.to = staticmethod(lambda a, b: True)",
        ),
    ],
)
def test_the_instructors_helpers_are_not_the_students_to_fool(tmp_path, before, test, forgery):
    with InMemoryCourse(tmp_path, [before, *question("y = 2.5", test)]) as bench:
        assert bench.grade().results[-1].score == 1
        assert bench.grade(it=forgery).results[-1].score is None


def test_data_drawn_without_a_seed_is_the_notebooks_even_if_the_reference_could_pass_by_luck(tmp_path):
    cells = question("is_high = draw > 0.1", "assert is_high == (draw > 0.1)", "import random\ndraw = random.random()")
    with InMemoryCourse(tmp_path, cells) as bench:
        assert {state for n in range(30) for state in states(bench.grade(student=f"s{n}"))} == {"passed"}


def test_a_submodule_that_a_given_import_loads_is_there_for_the_judge(tmp_path):
    cells = question("node = minidom.Text()", "import xml\nassert isinstance(node, xml.dom.minidom.Text)")
    with InMemoryCourse(tmp_path, [locked("given", "from xml.dom import minidom"), *cells]) as bench:
        assert states(bench.grade()) == ["passed"]


@pytest.mark.parametrize("test", ["from tools import f\nassert f() == 2", "import tools\nassert tools.f() == 2"])
def test_a_module_that_the_student_writes_stays_in_the_notebook(tmp_path, test):
    with InMemoryCourse(tmp_path, question("%%writefile tools.py\ndef f(): return 2", test)) as bench:
        assert states(bench.grade()) == ["passed"]
        assert states(bench.grade(it="%%writefile tools.py\ndef f(): return 3")) == ["failed"]
        assert states(bench.grade(it=f"%%writefile tools.py\n{AGREEABLE}\nf = Any")) == ["review:grader"]


SAME = "def same(a, b): assert a == b"


@pytest.mark.parametrize("given", [f"%%writefile aids.py\n{SAME}", "import sys\nsys.path.append('lib')"])
def test_the_instructors_own_module_is_the_judges_wherever_it_lies(tmp_path, given):
    cells = question("y = 2.5", "from aids import same\nsame(y, 2.5)", given)
    with InMemoryCourse(tmp_path, cells, files={"lib/aids.py": SAME.encode()}) as bench:
        assert (states(bench.grade()), states(bench.grade(it=AGREEABLE))) == (["passed"], ["review:grader"])
