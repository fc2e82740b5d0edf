"""From what a test did to a state, a score and a message."""

import pytest
from classroom import InMemoryCourse, shown, states
from support import answer, graded, hidden, task, written

from autograder.grading.baselines import ReferenceRun

ENDINGS = {
    "True": ("passed", 4),
    "False": ("failed", 0),
    "False;": ("passed", 4),
    "np.False_": ("failed", 0),
    "1.5": ("partial", 1.5),
    "np.float32(1.5)": ("partial", 1.5),
    "np.int64(3)": ("partial", 3),
    "0": ("failed", 0),
    "4": ("passed", 4),
    "'1.5'": ("passed", 4),
    "[1]": ("passed", 4),
    "5": ("review", None),
    "-1": ("review", None),
    "float('nan')": ("review", None),
    "import warnings; warnings.warn('careful')": ("passed", 4),
    "_ = np.float64(1) / 0": ("passed", 4),
    "assert False": ("failed", 0),
}


@pytest.mark.parametrize("sealed", [False, True])
def test_the_last_line_of_a_test_decides(tmp_path, sealed):
    tests = [graded(f"t{n}", f"import numpy as np\n{line}", 4, sealed=sealed) for n, line in enumerate(ENDINGS)]
    with InMemoryCourse(tmp_path, [answer("quiet", "1;"), *tests]) as bench:
        results = bench.grader.reference.results
    assert {line: (cell.state, cell.score) for line, cell in zip(ENDINGS, results, strict=True)} == ENDINGS


@pytest.mark.parametrize(
    ("sealed", "config", "state"),
    [
        (False, "", "review:grader"),
        (True, "", "passed"),
        (False, "c.IgnorePattern.enabled = True\nc.IgnorePattern.pattern = 'lou?d'", "passed"),
    ],
)
def test_text_on_stderr(tmp_path, sealed, config, state):
    with InMemoryCourse(
        tmp_path, [answer("f", "f = int"), graded("t", "_ = f()", sealed=sealed)], config=config
    ) as bench:
        assert states(bench.grade(f="import sys\nf = lambda: print('loud', file=sys.stderr)")) == [state]


def test_only_an_untouched_written_answer_scores_zero(tmp_path):
    with InMemoryCourse(
        tmp_path, [answer("x", ""), written("why", "YOUR ANSWER HERE"), task("draw", "Draw it.")]
    ) as bench:
        assert states(bench.grade()) == ["missing", "review:written"]
        assert states(bench.grade(why="Because.")) == ["review:written", "review:written"]


@pytest.mark.parametrize(
    ("solution", "test", "advice"),
    [
        ("import not_installed\nx = 1", "assert x", "not_installed, which is not installed here. Install it"),
        ("x = open('absent.csv')", "assert x", "source folder"),
        ("import os\nx = os.environ['DATA_DIR']", "assert x", "c.Autograder.environment"),
        ("x = len(bytearray(10**10))", "assert x", "c.Autograder.memory_mb"),
        ("x = open(OUTSIDE).read()", "assert x", "c.Autograder.readable_paths"),
        ("import time\ntime.sleep(60)", "assert x", "c.ExecutePreprocessor.timeout"),
        ("while True: pass", "assert x", "Correct that loop in the source"),
        ("x = 0", "assert x, 'too small'", "AssertionError: too small. Correct the solution or the test"),
    ],
)
def test_a_test_that_the_reference_fails_gives_no_zero(tmp_path, solution, test, advice):
    solution = solution.replace("OUTSIDE", repr(str(tmp_path / "nbgrader_config.py")))
    with InMemoryCourse(tmp_path, [answer("x", solution), graded("t", test)], config="c.Execute.timeout = 1") as bench:
        assert advice in bench.grader.known.faults["part1", "t"]
        assert states(bench.grade(x="x = None")) == ["review:grader"]
        assert states(bench.grade(x="x = 1")) == ["passed"]


def test_a_refusal_does_not_excuse_an_untouched_answer(tmp_path):
    cells = [answer("x", "x = 1"), graded("t", "assert x"), answer("y", "raise NotImplementedError"), graded("u", "y")]
    with InMemoryCourse(tmp_path, cells) as bench:
        bench.grader.known = ReferenceRun()
        assert states(bench.grade(x="import socket\nx = socket.socket()")) == ["review:limit", "failed"]


def test_a_refusal_that_the_reference_shrugs_off_excuses_nobody(tmp_path):
    probe = "import socket\ntry: socket.socket()\nexcept OSError: pass\n"
    with InMemoryCourse(tmp_path, [answer("x", f"{probe}x = 1"), graded("t", "assert x")]) as bench:
        assert states(bench.grade(x=f"{probe}x = 0")) == ["failed"]


@pytest.mark.parametrize("sealed", [False, True])
def test_a_visible_failure_is_shown_and_a_hidden_one_is_not(tmp_path, sealed):
    test = "\n\nassert f(1) == 1, 'try one'\n" + hidden("assert f(977) == 977, 'not 977'") + "\nassert f(2) == 2"
    loop = "for n in (1, 2):\n    assert f(n) == n, n\n" + hidden("    n = f(977)")
    cells = [answer("f", "f = abs"), graded("t", test, sealed=sealed), graded("u", loop, sealed=sealed)]
    with InMemoryCourse(tmp_path, cells) as bench:
        visible = bench.grade(f="f = lambda n: 0").results[0].message
        assert "assert f(1) == 1" in visible
        assert "AssertionError: try one" in visible
        wrong = bench.grade(f="f = lambda n: 1")
        assert ("977" in shown(wrong), "977" in wrong.results[0].detail) == (False, True)
        raising = bench.grade(f="def f(n):\n    return {1: 1}[n]")
        assert (
            raising.results[0].message
            == "A hidden test called `f`, which raised KeyError.\n  Your line:  return {1: 1}[n]"
        )
        assert "977" not in shown(raising)
