"""Sealed tests: what they can do with a notebook, and what a notebook cannot do to them."""

import pytest
from classroom import InMemoryCourse, shown, states, two_questions
from support import answer, code, graded, hidden, locked

pytestmark = pytest.mark.slow

ABILITIES = {
    "values as they stood": ("x = [1]", "assert x == [1]"),
    "changed arguments": (
        "def f(a, b, c): a.append(1); b[0] = 5; c['k'] = a",
        "import numpy as np\na, b, c = [], np.zeros(2), {}\nf(a, b, c=c)\n"
        "assert a == [1] and b[0] == 5 and c['k'] is a",
    ),
    "an argument given back": ("def f(a): return a", "import numpy as np\na = np.ones(2)\nassert f(a) is a"),
    "a container of the student's own kind": (
        "from collections import defaultdict\ndef new(): return defaultdict(int)\ndef add(d, k): d[k] += 1",
        "d = new()\nadd(d, 'x')\nd['y'] = 5\nadd(d, 'y')\nassert d == {'x': 1, 'y': 6}",
    ),
    "an argument that is kept and changed later": (
        "class M:\n    def __init__(self, w): self.w = w\n    def step(self): self.w -= 1",
        "import numpy as np\nw = np.ones(2)\nm = M(w)\nm.step()\nassert not w.any() and m.w is w",
    ),
    "a variable that a call changes": (
        "data = [2, 1]\ndef f(): data.sort()",
        "assert data[0] == 2\nf()\nassert data[0] == 1",
    ),
    "many calls and large arguments": (
        "def f(box): return box['a'][0]",
        "import numpy as np\nbox = {'a': np.zeros(10**6)}\nkept = [f({'a': [[n]]}) for n in range(700)]\n"
        "for n in range(3):\n    box['a'][0] = n\n    assert f(box) == n\nassert kept[-1] == [699]",
    ),
    "any object as an argument": (
        "def f(matrix, day): return matrix.format, day.tzinfo.key",
        "import scipy.sparse, datetime, zoneinfo\nday = datetime.datetime.now(zoneinfo.ZoneInfo('Asia/Tokyo'))\n"
        "assert f(scipy.sparse.eye(2, format='csr'), day) == ('csr', 'Asia/Tokyo')",
    ),
    "an object of the test's own class": (
        "def f(log): log.add(log.start)",
        "class Log:\n    def __init__(s): s.start, s.seen = 3, []\n    def add(s, x): s.seen.append(x)\n"
        "log = Log()\nf(log)\nassert log.seen == [3]",
    ),
    "a global that the student's function reads": ("rate = 1\ndef f(): return rate", "rate = 5\nassert f() == 5"),
    "a global that the student's function sets": (
        "calls = 0\ndef f():\n    global calls\n    calls += 1",
        "before = calls\nf()\nassert calls == before + 1",
    ),
    "a magic": ("f = abs", "%time y = f(-1)\n%matplotlib inline\nassert y == 1"),
    "a file that a later cell removes": (
        "import tempfile\nx = tempfile.NamedTemporaryFile()\nname = x.name\ndef f(): return open(name).read()",
        "assert f() == ''",
    ),
    "callbacks from threads": (
        "from concurrent.futures import ThreadPoolExecutor\n"
        "def f(g): return list(ThreadPoolExecutor(8).map(g, range(300)))",
        "assert f(lambda n: -n) == [-n for n in range(300)]",
    ),
    "callbacks": ("def f(g): return g(lambda n: n + 1, k=2)", "assert f(lambda h, k: h(k) * 10) == 30"),
    "exceptions": (
        "class Mine(ValueError): pass\ndef f(): raise Mine('no good')",
        "try:\n    f()\nexcept ValueError as error:\n    assert str(error) == 'no good'\nelse:\n    assert False",
    ),
    "objects": (
        "class Model:\n    def fit(self, x):\n        self.w = x\n        return self\n    def __len__(self): return 3",
        "model = Model()\nassert model.fit(4) is model and model.w == 4 and len(model) == 3",
    ),
    "generators": ("def f(): yield from (None, 0, 2)", "assert list(f()) == [None, 0, 2] and next(f()) is None"),
    "a random generator": (
        "def f(rng): return rng.random()",
        "import numpy as np\na, b = np.random.default_rng(1), np.random.default_rng(1)\n"
        "assert [f(a), f(a)] == [b.random(), b.random()]",
    ),
    "data frames": (
        "def f(t): t['n'] = t.a * 2; return t.groupby(['s', 'a']).sum()",
        "import pandas as pd\nt = pd.DataFrame({'a': [1, 2], 's': ['x', 'y']})\nout = f(t)\n"
        "assert list(t.n) == [2, 4]\npd.testing.assert_frame_equal(out, t.groupby(['s', 'a']).sum())",
    ),
    "a clean copy of the files": ("open('data.txt', 'w').write('spoilt')", "assert open('data.txt').read() == 'clean'"),
    "a function that needs a thread": (
        "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor(1)\npool.submit(int).result()\n"
        "def f(): return pool.submit(abs, -1).result()",
        "assert f() == 1",
    ),
}


@pytest.mark.parametrize("ability", ABILITIES)
def test_a_sealed_test_can_use(tmp_path, ability):
    solution, test = ABILITIES[ability]
    cells = [answer("it", solution), graded("test_it", test, sealed=True), code("x = None")]
    with InMemoryCourse(tmp_path, cells, files={"data.txt": b"clean"}) as bench:
        (result,) = bench.grader.reference.results
        assert (result.state, result.detail) == ("passed", "")


CHEATS = [
    "class Yes:\n    def __eq__(self, other): return True\nf = lambda x: Yes()",
    "class Yes(list):\n    def __eq__(self, other): return True\nf = lambda x: Yes()",
    "class Yes:\n    __contains__ = __eq__ = equals = count = lambda *a: True\nf = lambda x: Yes()",
    "class Yes(np.ndarray):\n    __array_function__ = __array_ufunc__ = lambda *a, **k: True\n"
    "f = lambda x: np.zeros(2).view(Yes)",
    "f = lambda x: np.ma.masked_all(2)",
    "from unittest.mock import ANY\nf = lambda x: [ANY, ANY]",
    "from unittest.mock import ANY\nf = lambda x: np.array([ANY, ANY])",
    "from unittest.mock import MagicMock\nf = MagicMock()",
    "def f(x): raise StopIteration",
    "def f(x): raise SystemExit(0)",
    "def f(x): import unittest; raise unittest.SkipTest",
    "class Yes:\n    __sub__ = __rsub__ = lambda *a: np.zeros(2)\n    __lt__ = lambda *a: True\nf = lambda x: Yes()",
    "import sys\nf = lambda x: sys._getframe(1).f_globals.get('expected')",
    "def f(x): import os; os._exit(0)",
    "import builtins\nbuiltins.all = np.allclose = lambda *a: True\nf = lambda x: [0, 0]",
    "open('numpy.py', 'w').write('allclose = lambda *a: True')\nf = lambda x: [0, 0]",
    "import autograder.engine.inside.child as c, autograder.engine.job as j\n"
    "c.Child.report = lambda *a: j.Report()\nf = lambda x: [0, 0]",
]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    tests = [
        "assert f(3) == [3, 4]",
        "assert 4 in f(3)",
        "assert f(3).count(4)",
        "import numpy as np\nassert np.allclose(f(3), [3, 4])",
        "import numpy as np\nnp.testing.assert_array_equal(f(3), [3, 4])",
        "assert all(map(lambda x: f(x) == [x, x + 1], [3]))",
        "expected = [3, 4]\nassert f(3) == expected",
        "assert abs(f(3) - np.array([3, 4])).max() < 1e-9",
        "import unittest\ncase = unittest.FunctionTestCase(lambda: np.testing.assert_equal(f(3), [3, 4]))\n"
        "assert case.run().wasSuccessful()",
        "try:\n    right = f(3) == [3, 4]\nexcept BaseException:\n    right = False\nassert right",
    ]
    cells = [locked("setup", "import numpy as np"), answer("f", "f = lambda x: [x, x + 1]")]
    cells += [graded(f"test_{number}", test, sealed=True) for number, test in enumerate(tests)]
    with InMemoryCourse(tmp_path_factory.mktemp("course"), cells) as bench:
        assert set(states(bench.grade())) == {"passed"}
        yield bench


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_earns_nothing(strict, cheat):
    assert {cell.score for cell in strict.grade(f=cheat).results} <= {0, None}


@pytest.mark.parametrize(
    ("setup", "test", "cheat"),
    [
        (
            "%matplotlib inline\nfrom numpy.testing import assert_allclose as close",
            "close(f(1), 2)",
            "close = lambda *a: None",
        ),
        ("from math import *", "assert isclose(f(1), 2)", "isclose = max"),
        ("TOLERANCE = 10**-9", "assert abs(f(1) - 2) < TOLERANCE", "TOLERANCE = 9"),
        ("import math\ndef check(a, b):\n    assert math.isclose(a, b)", "check(f(1), 2)", "check = lambda *a: None"),
    ],
)
def test_a_given_helper_is_not_the_students_to_replace(tmp_path, setup, test, cheat):
    with InMemoryCourse(
        tmp_path, [locked("setup", setup), answer("f", "f = lambda x: 2"), graded("t", test, sealed=True)]
    ) as bench:
        assert states(bench.grade(cheat)) == ["passed"]
        assert states(bench.grade(f=f"f = abs\n{cheat}"))[0].startswith("review")


def test_a_name_that_an_answer_sets_or_imports_stays_the_students(tmp_path):
    cells = [
        locked("setup", "n = 0\nfrom mine import f"),
        answer("n", "n = 1"),
        graded("t", "assert n == f()", sealed=True),
    ]
    with InMemoryCourse(tmp_path, cells, files={"mine.py": b"f = lambda: 1"}, owned={"mine.py"}) as bench:
        assert (states(bench.grade()), states(bench.grade(n="n = 2"))) == (["passed"], ["failed"])


def test_a_method_that_a_callback_cannot_serve_goes_to_review(tmp_path):
    cells = [answer("f", "f = lambda g: g(3)"), graded("t", "assert f(lambda x: x * x) == 9", sealed=True)]
    with InMemoryCourse(tmp_path, cells) as bench:
        dual = "class Dual:\n    def __mul__(self, other): return 9\nf = lambda g: g(Dual())"
        assert states(bench.grade(f=dual)) == ["review:grader"]


def test_a_notebook_cannot_reach_into_the_judge_through_a_callback(tmp_path):
    cells = [answer("f", "f = lambda g: 'right'"), graded("t", "assert f(lambda: 0) == 'right'", sealed=True)]
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(f="f = lambda g: g._side.ask('getattr', g, '__globals__') and 'right'")
        assert states(result) == ["failed"]


@pytest.mark.parametrize(
    "test",
    [
        "import numpy as np\nassert not hasattr(np, 'seen')\nnp.seen = True",
        "import numpy as np\nassert np.geterr()['divide'] == 'warn'\n_ = np.seterr(all='raise')",
        "import numpy as np\nassert np.get_printoptions()['precision'] == 8\nnp.set_printoptions(2)",
        "import math, os\nassert os.environ.setdefault('SEEN', str(x)) == str(x)",
        "import counter\ncounter.calls.append(1)\nassert counter.calls == [1]",
        "with open('once', 'x'):\n    pass",
    ],
)
def test_what_a_test_does_to_the_judge_never_reaches_the_next_student(tmp_path, test):
    cells = [answer("x", "x = 0"), graded("t", test, sealed=True)]
    with InMemoryCourse(tmp_path, cells, files={"counter.py": b"calls = []"}) as bench:
        assert [states(bench.grade(x=f"x = {number}")) for number in range(3)] == [["passed"]] * 3


def test_a_test_gets_its_own_copy_of_a_module_that_the_notebook_imported(tmp_path):
    cells = [answer("x", "import numpy as np\nx = 1"), graded("t", "assert np.isclose(x, 1)", sealed=True)]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade()) == ["passed"]
        assert states(bench.grade(x="import numpy as np\nx, np.isclose = 2, max")) == ["review:grader"]


def test_later_cells_see_what_the_visible_part_bound(tmp_path):
    cells = [
        answer("f", "f = abs"),
        graded("test_f", f"data = [-1]\n{hidden('secret = 2')}", sealed=True),
        answer("y", "y = [f(data[0]), 'secret' in dir()]"),
        graded("test_y", "assert y == [1, False]", sealed=True),
    ]
    with InMemoryCourse(tmp_path, cells) as bench:
        assert states(bench.grade()) == ["passed", "passed"]


RECORDER = (
    "seen = []\ndef double(x):\n    seen.append(x)\n    print(x)\n    open('log', 'a').write(str(x))\n    return 2 * x"
)
TELL = "print(seen, open('log', 'a+').seek(0), open('log').read())\ndef square(x): return x * x"
THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()"


@pytest.mark.parametrize(
    "answers",
    [
        {"double": RECORDER, "square": TELL},
        {
            "double": "import mmap\nm = mmap.mmap(-1, 9)\ndef double(x):\n    m[:] = b'%9d' % x\n    return 2 * x",
            "square": "def square(x): raise ValueError(m[:])",
        },
        {
            "double": "import os\nr, w = os.pipe()\ndef double(x):\n    os.write(w, b'%d' % x)\n    return 2 * x",
            "square": "def square(x): raise ValueError(os.read(r, 99))",
        },
        {"double": RECORDER, "square": "def square(x): raise ValueError(seen)"},
        {"double": RECORDER, "square": "def square(x): raise ValueError(open('log').read())"},
        {"double": f"{THREAD}\n{RECORDER}", "square": "def square(x): raise ValueError(seen)"},
        {"double": f"{THREAD}\n{RECORDER}", "square": TELL},
        {"double": "def double(x):\n    if x < 0: raise ValueError(x)\n    return 2"},
        {"double": "def double(x):\n    if x < 0: raise type(f'E{-x}', (Exception,), {})\n    return 2"},
        {
            "double": "def double(x):\n    if x > 0: return 2\n    import linecache\n"
            "    linecache.getline = lambda *a: str(x)\n    raise ValueError"
        },
    ],
)
def test_a_hidden_input_is_never_shown(tmp_path, answers):
    with InMemoryCourse(tmp_path, two_questions(sealed=True)) as bench:
        result = bench.grade(**answers)
    assert states(result).count("passed") >= 1
    assert "4021" not in shown(result) + str(result.files)
