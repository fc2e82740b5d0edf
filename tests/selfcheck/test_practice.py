"""Practice hints, from `build` to `check`, on a course unlike the bundled one."""

import base64
import hashlib
import json
import pickle

import pytest
from click.testing import CliRunner
from support import answer, cell_named, graded, hidden, locked, notebook, save

from autograder.cli import main
from autograder.commands.build import build
from autograder.course.settings import load_course
from autograder.grading.grader import Grader
from autograder.grading.practice.data import MOST_BYTES, unpacked
from autograder.intake.model import Submission

pytestmark = pytest.mark.slow

IMPORTED = "alternative, check_choice, check_expression, check_function, check_plot, check_values, mistake"
SETUP = """
import time
import numpy as np
import pandas as pd
import matplotlib.pyplot as plt
v = np.array([1.0, -3.0, 8.0])
big = np.arange(20000.0)
def cube(x):
    return x**3
"""
RIGHT = {
    "mse": "def mse(r):\n    return float(np.mean(np.square(r)))",
    "rmse": "def rmse(r):\n    return mse(r) ** 0.5",
    "spread": "def spread(r):\n    return np.std(r)",
    "axis": "def axis(r):\n    return r / np.abs(r).max()",
    "pick": "def pick(n):\n    return [0, 1]",
    "root": "def root(x):\n    if x < 0:\n        raise ValueError\n    return x**0.5",
    "slope": "def slope(f, x):\n    return (f(x + 1) - f(x - 1)) / 2",
    "noise": "def noise(n):\n    return np.random.rand(n)",
    "tally": "def tally(names):\n    return pd.Series(names).value_counts()",
    "model": "class Mean:\n    def fit(self, y):\n        self.mean = y.mean()\n        return self",
    "draw": "def draw(r):\n    plt.plot(r, r**2)\n    plt.xlabel('r')",
    "typed": "disc = 28.274\nrate = 0.37",
    "area": "def area(r):\n    return np.pi * r**2",
    "scaled": "def scaled(x):\n    return rate * x",
    "choice": "best = 'b'",
    "clock": "def clock():\n    return time.time_ns()",
    "total": "def total(r):\n    return r.sum()",
}
TESTS = {
    "mse": """
@mistake("sum", "This is the total.")
def mse(r):
    return np.sum(r**2)
@mistake("times-n", "Divide, and don't multiply.")
def mse(r):
    return np.mean(r**2) * 3
@mistake("fixed-n", "Only hidden inputs show this.")
def mse(r):
    return np.sum(r**2) / 3
@mistake("in-place", "Square a copy.")
def mse(r):
    r **= 2
    return np.mean(r)
@mistake("tells", "Write return float(np.mean(np.square(r))) instead.")
def mse(r):
    return np.max(r)
check_function("mse(v)", hidden=lambda rng: [np.array([7717.0, 2.0])], hint="Square first.")""",
    "rmse": """
@mistake("no-root", "Take the root.")
def rmse(r):
    return mse(r)
check_function("rmse(v)")""",
    "spread": """
@alternative
def spread(r):
    return np.std(r, ddof=1)
@mistake("variance", "This is the variance.")
def spread(r):
    return np.var(r)
check_function("spread(v)", forgive="variance", atol=0.01)""",
    "axis": """
@mistake("unscaled", "Scale it.")
def axis(r):
    return r
check_function("axis(v)", view=lambda result, r: np.abs(result))""",
    "pick": """
@mistake("twice", "Pick two different ones.")
def pick(n):
    return [0, 0]
check_function("pick(5)", valid=lambda got, n: len(set(got)) == 2 or "One is repeated.")""",
    "root": 'check_function("root(-1.0)", "root(x=6.25)", raises=ValueError)',
    "slope": 'check_function("slope(lambda x: x * x, 2.0)", "slope(cube, 5.0)", "slope(np.sin, 1.0)")',
    "noise": 'size = 4\ncheck_expression("noise(size)", example={})\ncheck_function("noise(20000)", "noise(2)")',
    "tally": """check_function("tally(['x', 'y', 'y'])", any_order=True)""",
    "model": """
@mistake("median", "This is the median.")
class Mean:
    def fit(self, y):
        self.mean = np.median(y)
        return self
check_expression("Mean().fit(y).mean", example={"y": v})
check_expression("Mean().fit(y * 4242).mean", hidden=lambda rng: [{"y": v}])""",
    "draw": """
@mistake("not-squared", "Square the heights.")
def draw(r):
    plt.plot(r, r)
    plt.xlabel("r")
check_plot("draw(v)")""",
    "area": 'check_function("area(3.0)", "area(rate)", "area(1.5)", hint="A radius of 3 gives 28.27.")',
    "typed": 'mistake("diameter", "You used the diameter.", disc=113.1)\ncheck_values("disc", "rate")',
    "scaled": 'check_function("scaled(11.0)")',
    "choice": 'check_choice("best", why={"a": "Option a overfits."})',
    "clock": 'check_function("clock()", valid=lambda result: result > 0)',
    "total": 'check_function("total(big)")',
}


def write_course(root, config="c.Autograder.practice_hints = True"):
    cells = [locked("setup", SETUP)]
    for name, solution in RIGHT.items():
        test = hidden(f"from autograder.checks import {IMPORTED}\n{TESTS[name]}")
        cells += [answer(name, solution), graded(f"test_{name}", test, sealed=True)]
    save(root / "source/hw/hw.ipynb", notebook(*cells))
    save(root / "nbgrader_config.py", f"c = get_config()\n{config}")
    return load_course(root)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("course")


@pytest.fixture(scope="module")
def built(root):
    (built,) = build(write_course(root))
    return built


@pytest.fixture
def book(root, built):
    return json.loads((root / "release/hw/hw.ipynb").read_text())


def answered(book, **answers):
    for name, source in (RIGHT | answers).items():
        cell_named(book, name)["source"] = source
    return book


@pytest.fixture
def check(tmp_path):
    """Runs `autograder check` away from the course. Returns each answer's verdict and message, and all the output."""

    def run(book, *, status, timeout=30):
        path = save(tmp_path / "hw.ipynb", book)
        result = CliRunner().invoke(main, ["check", str(path), "--timeout", str(timeout)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        said, name = {}, None
        for line in result.output.splitlines():
            if line.startswith(" " * 12) and name:
                said[name] += " " + " ".join(line.split())
            elif len(line.split()) == 2 and not line.startswith(" " * 3):
                verdict, name = line.split()
                said[name] = verdict
            else:
                name = None
        return said, " ".join(result.output.split())

    return run


def test_hints_are_off_by_default(tmp_path):
    build(write_course(tmp_path, config=""))
    assert json.loads((tmp_path / "release/hw/hw.ipynb").read_text())["metadata"]["autograder"].keys() == {"cells"}


def test_a_second_build_gives_the_same_bytes(root, built):
    before = (root / "release/hw/hw.ipynb").read_bytes()
    build(load_course(root))
    assert (root / "release/hw/hw.ipynb").read_bytes() == before


def test_the_release_holds_only_public_examples_and_build_says_what_it_left_out(book, built):
    entry = book["metadata"]["autograder"]["practice"]
    called = [example.called.partition("\n")[0] for check in unpacked(entry) for example in check.examples]
    assert called == [
        *("mse(v)", "rmse(v)", "spread(v)", "axis(v)", "pick(5)", "root(-1.0)", "root(x=6.25)", "slope(cube, 5.0)"),
        *("slope(np.sin, 1.0)", "noise(2)", "tally(['x', 'y', 'y'])", "Mean().fit(y).mean", "draw(v)", "area(1.5)"),
        "total(big)",
    ]
    data = base64.b64decode(entry["data"])
    assert b"This is the total." in data
    for secret in ("hidden inputs show", "diameter", "overfits", "28.27", "4242", "lambda", "np.square", "def "):
        assert secret.encode() not in data
    reasons = [warning.partition("(test_")[2] for warning in built.warnings]
    expected = [
        ("slope", "neither plain data"),
        ("noise", "uses size"),
        ("noise", "too large"),
        ("area", "comes from your answers"),
        ("area", "give away disc"),
        ("scaled", "give away rate"),
        ("clock", "other results each time"),
    ]
    for reason, (test, words) in zip(reasons, expected, strict=True):
        assert reason.startswith(test)
        assert words in reason


def test_a_blank_notebook_gets_no_verdicts(book, check):
    said, output = check(book, status=0)
    assert said == {}
    assert "Not answered yet" in output


@pytest.mark.parametrize("spread", ["np.std(r, ddof=1)", "np.var(r)", "round(np.std(r), 2)"])
def test_no_answer_that_grading_accepts_is_called_wrong(book, check, spread):
    others = {
        "spread": f"def spread(r):\n    return {spread}",
        "axis": "def axis(r):\n    return -r / np.abs(r).max()",
        "pick": "def pick(n):\n    return [4, 2]",
        "tally": "def tally(names):\n    return pd.Series({'x': 1, 'y': 2})",
        "total": "big = big[:5]\nv = 2 * v\n" + RIGHT["total"],
    }
    said, _ = check(answered(book, **others), status=0)
    assert {name for name, text in said.items() if text != "right"} == {"axis", "pick", "total"}
    assert all(said[name].startswith("unclear") for name in ("axis", "pick", "total"))
    assert len(said) == 13


def test_a_wrong_answer_gets_the_diagnosis_that_grading_gives(book, check, root, built):
    wrong = {
        "axis": "def axis(r):\n    return 1 * r",
        "pick": "def pick(n):\n    return [0] * 2",
        "root": "def root(x):\n    return abs(x) ** 0.5",
        "tally": "def tally(names):\n    return names.value_counts()",
        "model": RIGHT["model"].replace("y.mean()", "sorted(y)[1]"),
        "draw": RIGHT["draw"].replace("r**2", "r"),
        "mse": "def mse(r):\n    r *= r\n    return r.mean()",
    }
    said, _ = check(answered(book, **wrong), status=1)
    results = grade(root, built, book)
    for name in wrong:
        message = " ".join(results[f"test_{name}"].message.split())
        assert said[name.replace("model", "Mean")] == f"WRONG {message}"
    assert sum(bool(results[f"test_{name}"].mistakes) for name in wrong) == 5


def grade(root, built, book):
    submission = Submission(student="ada", files={"hw.ipynb": json.dumps(book).encode()})
    with Grader(built.assignment, load_course(root).running, jobs=1) as grader:
        (result,) = grader.grade([submission])
    return {one.grade_id: one for one in result.results}


def test_mistakes_that_look_alike_are_both_given_and_a_mistake_is_blamed_once(book, check):
    said, _ = check(answered(book, mse="def mse(r):\n    return r @ r"), status=1)
    assert "This is the total. Hint: Divide, and don't multiply. Note: These 2 mistakes look alike" in said["mse"]
    assert said["rmse"].startswith("waits It uses your mse")


def test_a_mistake_that_the_example_hides_is_not_named_and_may_explain_a_later_answer(book, check):
    answers = {"mse": "def mse(r):\n    return r @ r / 3", "rmse": "def rmse(r):\n    return mse(np.tile(r, 2)) ** 0.5"}
    said, _ = check(answered(book, **answers), status=1)
    assert said["mse"] == "right"
    assert said["rmse"].startswith("DIFFERS")
    assert "may also lie in your answer to mse" in said["rmse"]


def test_a_hint_that_quotes_the_solution_waits_for_the_feedback_and_a_hang_spoils_nothing_else(book, check):
    answers = {"mse": "def mse(r):\n    return max(r)", "spread": "def spread(r):\n    while True:\n        pass"}
    said, _ = check(answered(book, **answers), status=1, timeout=4)
    assert said["mse"].endswith("The hint for it comes with your feedback.")
    assert said["spread"].startswith("unclear Its example could not be run to the end.")
    assert said["total"] == "right"


def resigned(data):
    return {"format": 1, "sha256": hashlib.sha256(data).hexdigest(), "data": base64.b64encode(data).decode()}


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda entry: entry | {"data": entry["data"][:400]}, "are damaged"),
        (lambda entry: entry | {"data": "é"}, "are damaged"),
        (lambda entry: entry | {"format": 2}, "another version"),
        (lambda entry: None, "are damaged"),
        (lambda entry: resigned(pickle.dumps([1])), "are damaged"),
        (lambda entry: resigned(b"\x91" * MOST_BYTES), "are damaged"),
    ],
)
def test_damaged_hints_give_a_warning(book, check, damage, words):
    ours = book["metadata"]["autograder"]
    ours["practice"] = damage(ours["practice"])
    book["cells"] = book["cells"][1:3]
    said, output = check(book, status=0)
    assert said == {}
    assert words in output


def test_grading_ignores_the_hints_of_a_submission(book, root, built):
    book["metadata"]["autograder"]["practice"] = resigned(b"\x90")
    results = grade(root, built, answered(book, mse="mse = sum"))
    assert [name for name, result in results.items() if not result.score] == ["test_mse", "test_rmse"]


def test_a_module_gets_hints_and_a_test_that_reads_private_files_does_not(tmp_path, check):
    module = "def recall(hits, n):\n    ### BEGIN SOLUTION\n    return hits / n\n    ### END SOLUTION\n"
    named = '@mistake("misses", "These are the misses.")\ndef recall(hits, n):\n    return 1 - hits / n\n'
    private = 'check_function("metrics.recall(1, 8)", hidden=lambda rng: [(int(open("private/n").read()), 9)])'
    tests = [named + 'check_function("metrics.recall(3, 4)")', private]
    imports = "from autograder.checks import check_function, mistake\n"
    cells = [graded(f"test_{number}", hidden(imports + text), sealed=True) for number, text in enumerate(tests)]
    source = tmp_path / "course/source/hw"
    save(source / "hw.ipynb", notebook(locked("setup", "import metrics"), *cells))
    save(source / "metrics.py", module)
    save(source / "private/n", "7")
    save(tmp_path / "course/nbgrader_config.py", "c = get_config()\nc.Autograder.practice_hints = True")
    (built,) = build(load_course(tmp_path / "course"))
    (warning,) = built.warnings
    assert "(test_1) has an example without practice hints: it needs a private file" in warning

    save(tmp_path / "metrics.py", "def recall(hits, n):\n    return (n - hits) / n\n")
    said, _ = check(json.loads((tmp_path / "course/release/hw/hw.ipynb").read_text()), status=1)
    assert said["metrics.recall"].endswith("Returned: 0.25 Expected: 0.75 Hint: These are the misses.")
