"""Checks run on the kernel itself only where they see just what a fork made at their test would."""

from pathlib import Path

import pytest
from checks.harness import IMPORT
from classroom import InMemoryCourse, shown, states
from support import answer, graded, hidden, locked

from autograder.engine.imprints.taking import Imprinter
from autograder.engine.running_kernel import RunningKernel
from autograder.engine.shown_pass import ForkedChecksPass, ShownPass

NOTEBOOK = """
import math, numpy as np
from math import sqrt
data = np.arange(6.0).reshape(2, 3)
view, nested, unrelated = data[:, 1], {"a": [1, (2.5, {3})]}, [0]
nested["itself"] = nested
class Model:
    rate = 0.5
    @staticmethod
    def of(x): return x
    @property
    def size(self): return len(nested)
model = Model()
def counter():
    count = 0
    def add():
        nonlocal count
        count += 1
    return add
add = counter()
def f(x, seen=[]):
    import numpy
    return [sum(view) * sqrt(y) * math.pi + model.size + add() for y in x], later
"""


def run(source):
    names = {"__name__": "__main__"}
    imprinter = Imprinter(names)
    exec(source, names)
    return names, imprinter


@pytest.mark.parametrize(
    "change",
    [
        "data[1, 1] = 7",
        "data[0, 1] = -0.0",
        "view.flags.writeable = False",
        "view.shape = (2, 1)",
        "nested['a'][0] = 1.0",
        "nested['a'][0] = True",
        "nested['a'][1][1].add(4)",
        "nested['itself'] = dict(nested)",
        "model.weights = 1",
        "Model.rate = 1",
        "Model.size = property(lambda self: 1)",
        "add()",
        "f.__defaults__[0].append(1)",
        "f.calls = 1",
        "f.__code__ = (lambda x, seen: 1).__code__",
        "sum = 3",
        "later = None",
        "del sqrt",
        "from math import exp as sqrt",
    ],
)
def test_any_change_within_reach_changes_the_imprint(change):
    names, imprinter = run(NOTEBOOK)
    before, reached = imprinter.take(["f"])
    exec("unrelated.append(1); data[0, 0] = 9; other = open", names)
    assert before and imprinter.take(["f"])[0] == before
    assert {"view", "nested", "later"} <= reached and "unrelated" not in reached
    exec(change, names)
    assert imprinter.take(["f"])[0] not in (before, "")


@pytest.mark.parametrize(
    "source",
    [
        "f = iter([1])",
        "f = (x for x in [1])",
        "import numpy as np; f = np.random.default_rng()",
        "import numpy as np; f = np.array([[]], dtype=object)",
        "import numpy as np; f = np.zeros(5_000_000)",
        "import numpy as np; f = np.ma.array([1])",
        "f = list(range(1_000_000))",
        "f = [].append",
        "import os; f = lambda: os.environ",
        "def f():\n    import os",
        "f = lambda: globals()['x']",
        "f = lambda: eval('x')",
        "import functools; f = functools.lru_cache(lambda: 1)",
        "class F(list): pass\nf = F()",
        "class F:\n    __slots__ = ('a',)\nf = F()",
        "f = []\nfor _ in range(10**5): f = [f]",
    ],
)
def test_what_cannot_be_read_whole_has_no_imprint(source):
    assert run(source)[1].take(["f"]) == ("", set())


def test_an_imprint_runs_none_of_the_notebooks_code():
    hooks = ["__getattribute__", "__reduce_ex__", "__getstate__", "__repr__", "__eq__", "__hash__", "__iter__"]
    members = "".join(f"    def {hook}(self, *_): calls.append(1)\n" for hook in hooks)
    names, imprinter = run(f"calls = []\nclass F:\n{members}f = F()")
    assert imprinter.take(["f"])[0]
    assert names["calls"] == []


def course(folder):
    f = '@mistake("half", "Too small.")\ndef f(x):\n    return x\ncheck_function("f(1)", hidden=lambda rng: [4021, 0])'
    cells = [
        locked("setup", "import numpy as np\nscale = np.array([2.0])"),
        answer("f", "def f(x):\n    return float(np.sum(scale * x))"),
        graded("test_f", hidden(f"{IMPORT}\n{f}"), sealed=True),
        answer("total", "total = f(3) + 1"),
        graded("test_total", hidden(f'{IMPORT}\ncheck_values("total")'), sealed=True),
        answer("g", "def g(x):\n    return f(x) + 1"),
        graded("test_g", hidden(f'{IMPORT}\ncheck_function("g(1)", hidden=lambda rng: [5])'), sealed=True),
        answer("below", "pass"),
    ]
    return InMemoryCourse(folder, cells, config="c.ExecutePreprocessor.timeout = 3")


@pytest.fixture
def forks(monkeypatch):
    """One item for each fork that is made for checks."""
    made, fork = [], RunningKernel.fork
    monkeypatch.setattr(RunningKernel, "fork", lambda self: made.append(1) or fork(self))
    return made


@pytest.mark.slow
def test_ordinary_answers_need_no_fork(tmp_path, forks):
    with course(tmp_path) as bench:
        assert states(bench.grade()) == ["passed"] * 3
        assert states(bench.grade(f="def f(x):\n    return x")) == ["failed", "passed", "passed"]
    assert forks == []


@pytest.mark.slow
def test_imprints_that_never_last_are_given_up_and_harmless_settings_do_not_count(tmp_path, monkeypatch):
    passes, run = [], ForkedChecksPass.run
    monkeypatch.setattr(ForkedChecksPass, "run", lambda self: (passes.append(self), run(self)))
    with course(tmp_path) as bench:
        bench.grade(below="import warnings\nwarnings.filterwarnings('ignore')")
        assert passes == []
        results = [bench.grade(below="alias = scale\nalias *= 2") for _ in range(6)]
    assert all(states(result) == ["passed"] * 3 for result in results)
    assert len(passes) == 3


LATER_CELLS = [
    "scale = 3",
    "scale[0] = 3",
    "alias = scale\nalias *= 2",
    "(lambda: globals().update(total=0))()",
    "del f, total",
    "float = int",
    "np.sum = np.prod",
    "np.random.seed = 42",
    "import builtins\nbuiltins.float = str",
    "np.seterr(all='raise')",
    "import warnings\nwarnings.simplefilter('error')",
    "import sys\nsys.stdout = None",
    "import os\nos.mkdir('elsewhere')\nos.chdir('elsewhere')",
    "import threading, time\nthreading.Thread(target=time.sleep, args=[99], daemon=True).start()",
    "import signal\nsignal.signal(signal.SIGALRM, lambda *_: 1 / 0)\nsignal.setitimer(signal.ITIMER_REAL, 9)",
    "import os\nos._exit(1)",
]
ANSWERS = [
    "def f(x):\n    print(np.log(np.abs(x * 1.0)))\n    return float(np.sum(scale * x))",
    "def f(x):\n    return x",
    "calls = []\ndef f(x):\n    calls.append(x)\n    return 2 * x + (len(calls) > 4)",
    "def f(x):\n    np.multiply(scale, 1 + (x == 0), out=scale)\n    return scale[0] * x",
    "def f(x):\n    while x == 4021: pass\n    return 2 * x",
]


@pytest.mark.slow
def test_every_result_is_what_forks_give(tmp_path, monkeypatch):
    students = [{"f": f, "below": below} for f in ANSWERS[:2] for below in LATER_CELLS] + [{"f": f} for f in ANSWERS]
    with course(tmp_path) as bench:
        imprinted = [bench.grade(**student) for student in students]
        monkeypatch.setattr(ShownPass, "_lasting_imprint", lambda *_: None)
        forked = [bench.grade(**student) for student in students]
    for student, ours, expected in zip(students, imprinted, forked, strict=True):
        assert (ours.results, shown(ours)) == (expected.results, shown(expected)), student
    assert all(states(result) == ["passed"] * 3 for result in imprinted[: len(LATER_CELLS)])
    assert states(imprinted[-1]) == ["timed_out", "passed", "passed"]


@pytest.mark.slow
def test_an_early_mistake_is_looked_into_once_for_a_whole_chain(tmp_path, monkeypatch):
    workspaces, end = [], RunningKernel.end
    monkeypatch.setattr(RunningKernel, "end", lambda self: workspaces.append(self.workspace) or end(self))
    length, cells = 12, []
    for link in range(length):
        inner = f"f{link - 1}(x)" if link else "x"
        test = f'@mistake("m{link}", "No.")\ndef f{link}(x):\n    return {inner} * 2\ncheck_function("f{link}(3)")'
        cells += [
            answer(f"f{link}", f"def f{link}(x):\n    return {inner} + 1"),
            graded(f"test_{link}", hidden(f"{IMPORT}\n{test}"), sealed=True),
        ]
    counting = "def f1(x):\n    print(1, file=open('calls', 'a'))\n    return f0(x) + 1"
    with InMemoryCourse(tmp_path, cells) as bench:
        result = bench.grade(f0="def f0(x):\n    return x * 2", f1=counting)
        calls = len(Path(workspaces[-1].root, "work/calls").read_text().split())
    assert states(result) == ["failed"] + ["passed"] * (length - 1)
    assert (
        length <= calls <= 4 * length
    )  # Each answer is tried as it is and put right, for its own test and for all later ones.


@pytest.mark.slow
def test_a_later_cell_costs_no_right_answer_its_memory_or_its_library(tmp_path):
    with course(tmp_path) as bench:
        roomy = "def f(x):\n    return 2.0 * x + np.zeros(170_000_000)[0]"
        assert states(bench.grade(f=roomy, below="kept = np.zeros(110_000_000)")) == ["passed"] * 3
        mean = "import statistics\ndef f(x):\n    return statistics.mean([x, 3.0 * x])"
        assert states(bench.grade(f=mean, below="import statistics as s\ns.mean = max")) == ["passed"] * 3
