"""When a failed visible line is shown without a further run of the notebook, and that nothing hidden gets out so."""

import math
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from classroom import InMemoryCourse, shown
from msgspec.structs import replace
from support import answer, graded, hidden, locked

from autograder.code.stateless import _MOST_ARGUMENTS, StatelessProof, _is_own
from autograder.engine.shown_pass import ShownPass

GIVEN = "import numpy as np\nimport math\ndata = np.zeros(1)"
HIDDEN = "secret = np.array([977.0])\nassert f(secret, data) == 1954"
VISIBLE = "assert f(np.ones(1), data) == 2"


def f(*lines):
    return "def f(x, a):\n" + "".join(f"    {line}\n" for line in lines)


PURE = [
    f("return x * 3"),
    f('"""Triple it."""', "y = float(np.mean(x ** 2, axis=0))", "return y + x.T @ x + math.pi"),
    f("secret = 0", "for i in range(len(x)):", "    secret = secret + i * x[i]", "return secret"),
    f("return sum([v * 3 for v in x.tolist()])"),
    f("raise ValueError(f'not {x}')"),
    f("return x[7]"),
    "def g(x, by=3):\n    return x.sum() * by\n" + f("return g(x, by=4)"),
]
ATTEMPTS = [
    f("global kept", "kept = x"),
    f("return secret"),
    f("return [secret for secret in x] + [secret]"),
    f("return [secret for secret in secret]"),
    f("return \N{FULLWIDTH LATIN SMALL LETTER S}ecret"),
    f("a += x", "return a"),
    f("b = a", "b[0] = x[0]"),
    f("for a[0] in x: pass"),
    f("return [0 for a[0] in x]"),
    f("a.shape = x"),
    f("b = a.fill(x[0])"),
    f("return np.maximum(x, a, a)"),
    f("return np.maximum(x, a, out=a)"),
    f("return np.maximum(*[x, a, a])"),
    f("return np.maximum(x, a, **{'out': a})"),
    f("return x.sum(0, None, a)"),
    f("return x.max(0, a)"),
    f("g = np.maximum", "return g(x, a, a)"),
    f("m = np", "return m.copy(x)"),
    f("return np.empty(1)"),
    f("return np.exp(x, where=False)"),
    f("return np.ndarray(1)"),
    f("return type(x)(1)"),
    f("return np.ones(1, 'V8')"),
    f("return b'' + np.array([None])"),
    f("return str(np.array([None]), 'latin1')"),
    f("return np.loadtxt('/proc/self/stat')"),
    f("return np.random.seed(int(x[0]))"),
    f("return np.set_printoptions(nanstr=str(x))"),
    f("print(x)"),
    f("print('tick')"),
    f("f.kept = x"),
    f("return str(f)"),
    f("return f.__globals__"),
    f("return '{0.__globals__}'.format(f)"),
    f("return lambda: x"),
    f("yield x"),
    f("import sys", "return sys.last_value"),
    f("try: 1 / 0", "except ValueError as error: return error"),
    *(f(f"return {name}") for name in ("_", "_3", "Out", "In", "globals()", "vars()", "eval('secret')", "id(x)")),
    "if False:\n    eval = 0\n" + f("return eval('secret')"),
    "def f(x, a, kept=[]):\n    return kept",
    "def f(x, a: data.fill(1)):\n    return a",
    "@staticmethod\n" + f("return x"),
    "kept = ValueError()\n" + f("kept.args = x", "raise kept"),
    "class Lazy:\n    def __repr__(self): return str(secret)\n" + f("return Lazy()"),
    "ticks = enumerate(range(9999))\n" + f("return [i for i, j in zip(range(int(x[0])), ticks)]"),
    "ticks = (i for i in range(9999))\n" + f("return x[0] in ticks"),
    "def sum(g):\n    return g\nticks = sum(i for i in range(9999))",
    "np = data\n" + f("return np.dot(x, a)"),
    "import sys as np",
    "def f(x, np):\n    return np.dot(x, x)",
    "%load_ext mine",
    "run -i",
    "precision(3)",
    "    # IPython takes this indent off every line.\ndef f(x, a):\n    secret = 0\n    return secret",
    "# \x0c%who\n" + f("return x"),
    "x = " + "-" * 900 + "1",
]


def holds(student, hidden_lines=HIDDEN, visible=VISIBLE):
    proof = StatelessProof()
    proof.add(GIVEN)
    proof.add(student)
    proof.add(hidden_lines, is_hidden=True)
    proof.add(visible)
    return proof.holds


@pytest.mark.parametrize("student", PURE)
def test_the_proof_holds_for_ordinary_answers(student):
    assert holds(student)


@pytest.mark.parametrize("student", ATTEMPTS, ids=lambda student: ascii(student[:80]))
def test_the_proof_fails_for_whatever_could_keep_or_reach_a_hidden_value(student):
    assert not holds(student)


@pytest.mark.parametrize(
    "lines", ["data = 977", "data[0] = 977", "data.fill(977)", "def f(x, a): return 977", "for data in [977]: pass"]
)
def test_the_proof_fails_if_a_hidden_line_changes_what_a_visible_one_reads(lines):
    assert not holds(PURE[0], hidden_lines=lines)


@pytest.mark.filterwarnings("ignore")
def test_no_listed_call_changes_its_arguments():
    changers = set()
    for name, most in _MOST_ARGUMENTS.items():
        for choices in product(range(6), repeat=most):
            square = np.array([[2.5, -3.5], [5.5, 7.5]])
            values = [square, square + 9, np.array([0.3, 0.1]), np.array(0.7), 0, None]
            before = [np.asarray(one).tolist() for one in values]
            with suppress(Exception):
                function = eval(f"square{name}" if name[0] == "." else name, {"np": np, "math": math, "square": square})
                function(*(values[choice] for choice in choices))
            if [np.asarray(one).tolist() for one in values] != before:
                changers.add(name)
    assert not changers


def course(folder, *, sealed=False, config=""):
    tests = graded("t0", hidden(HIDDEN), sealed=sealed), graded("t1", f"{VISIBLE}\n{hidden(HIDDEN)}", sealed=sealed)
    return InMemoryCourse(folder, [locked("given", GIVEN), answer("f", f("return x * 2")), *tests], config=config)


@pytest.fixture
def further_runs(monkeypatch):
    """The shown passes that have been made."""
    made, run = [], ShownPass.run
    monkeypatch.setattr(ShownPass, "run", lambda self: (made.append(self), run(self)))
    return made


@pytest.mark.slow
@pytest.mark.parametrize("sealed", [False, True])
def test_an_ordinary_answer_is_told_the_same_without_the_further_run(tmp_path, further_runs, sealed):
    with course(tmp_path, sealed=sealed) as bench:
        for student in PURE:
            spared = bench.grade(f=student)
            assert not further_runs
            not_spared = bench.grade(f=f"{student}\nimport os")
            assert further_runs.pop()
            assert [one.diagnosis for one in spared.results] == [one.diagnosis for one in not_spared.results]
            assert "977" not in shown(spared)
        assert bench.grade(f=PURE[0]).results[1].diagnosis.left == "f(np.ones(1), data) = array([3.])"


@pytest.mark.slow
def test_an_answer_that_keeps_a_hidden_input_gets_the_further_run(tmp_path, further_runs):
    keepers = [
        f("a += x", "return a"),
        f("return np.maximum(x, a, a)"),
        "secret = 0\n" + f("return secret"),
        "def f(x, a, kept=[]):\n    kept.append(x)\n    raise ValueError(kept)",
    ]
    with course(tmp_path) as bench:
        for student in keepers:
            result = bench.grade(f=student)
            assert further_runs.pop()
            assert "977" not in shown(result) + repr(result.results[1].diagnosis)


@pytest.mark.slow
def test_a_file_of_the_students_or_a_time_out_brings_the_further_run_back(tmp_path, further_runs):
    with course(tmp_path, config="c.ExecutePreprocessor.timeout = 1") as bench:
        list(bench.grader.run([replace(bench.prepared(f=PURE[0]), files={"gzip.py": b""})]))
        assert further_runs.pop()
        bench.grade(f=f("while x[0] > 1: pass", "return x * 3"))
        assert further_runs.pop()


@pytest.mark.slow
def test_every_name_that_a_kernel_starts_with_is_reserved(tmp_path):
    test = graded("t", "print(*globals(), *vars(__import__('builtins')))\nassert f")
    with InMemoryCourse(tmp_path, [answer("f", "f = 1"), test]) as bench:
        names = bench.grade(f="f = 0").results[0].diagnosis.printed.split()
    assert "Out" in names
    assert list(filter(_is_own, names)) == ["f"]
