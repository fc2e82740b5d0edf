"""The release step that makes hidden tests self-contained."""

import subprocess
import sys
from shutil import copy, copytree

import pytest
from checks.harness import IMPORT, failure, question, release, student
from support import REPOSITORY, answer, code, graded, hidden, locked, notebook

from autograder.course.model import Template
from autograder.course.notebook import cells_of
from autograder.course.regions import without_regions
from autograder.course.setting_types import Markers
from autograder.errors import InputError
from autograder.inlining.keys import inline_keys, named_mistakes

AREA = '''UNIT = 1

def area(r):
    """Of a circle."""
    ### BEGIN SOLUTION
    return np.pi * r**2 * UNIT
    ### END SOLUTION

print(area(1))'''
TEST = """
@mistake("girth", "That is the way round.")
def area(r):
    return 2 * np.pi * r

@mistake("girth")
def area(r):
    return np.pi * r

check_function("area(3)", hidden=lambda rng: rng.uniform(size=3))
"""


def test_a_notebook_without_checks_is_left_alone():
    cells = cells_of(notebook(answer("a", "x = !ls"), graded("t", "# autograder\n" + hidden("check_values(x)"))))
    assert inline_keys(cells, Markers(), "lab.ipynb") == cells


def test_only_the_region_changes_and_a_second_release_changes_nothing():
    source = f"assert area(0) == 0\n{hidden('assert area(1) > 3')}\n{hidden(IMPORT + TEST)}\nprint('done')"
    cells = release(answer("area", AREA), graded("test_area", source))
    assert without_regions(cells[-1].source, Markers().hidden_tests) == "assert area(0) == 0\nprint('done')"
    assert hidden("assert area(1) > 3") in cells[-1].source
    assert "SOLUTION" not in cells[-1].source
    assert inline_keys(cells, Markers(), "lab.ipynb") == cells


def test_each_form_of_a_mistake_is_a_whole_answer_cell():
    cells = release(*question("circle", AREA, TEST), *question("later", "x = 1", "check_values('x')"))
    first, second = named_mistakes(Template(name="lab", cells=cells, reference={}))
    assert (first.id, first.answer) == (second.id, second.answer) == ("girth", "circle")
    assert first.explanation == second.explanation == "That is the way round."
    assert first.source == "UNIT = 1\n\ndef area(r):\n    return 2 * np.pi * r\n\nprint(area(1))"


@pytest.mark.parametrize(
    ("reference", "wrong", "expected"),
    [
        ("a, b = 1, 2\nc = a + b", "a=5", (5, 2, 7)),
        ("a = 1; b = 2\nc = a + b", "b=5", (1, 5, 6)),
        ("a = 1\nb = 2\nc = a + b", "a=-a, b=(3\n + 4)", (-1, 7, 6)),
        ("a = 0\nfor b in range(3):\n    a += b\nc = a", "a=9", (9, 2, 9)),
    ],
)
def test_a_mistaken_value_takes_effect_where_the_reference_sets_it(reference, wrong, expected):
    cells = release(*question("abc", reference, f"mistake('m', 'No.', {wrong})\ncheck_values('c')"))
    names = student(named_mistakes(Template(name="lab", cells=cells, reference={}))[0].source)
    assert (names["a"], names["b"], names["c"]) == expected


@pytest.mark.parametrize(
    "given",
    [
        ["rng = np.random.default_rng(0)\nunused = rng.normal()", "data = rng.normal(size=3)"],
        ["np.random.seed(3)", "np.random.rand()", "data = np.random.rand(2)"],
        ["rng = np.random.default_rng(0)\ndef draw():\n    return rng.random()", "draw()", "data = [draw()]"],
        ["data = np.arange(5.0)", "np.random.default_rng(0).shuffle(data)", "data[0] = 9\ndata += 1"],
        ["data = []", "for k in range(3):\n    data.append(k)"],
        ["def get():\n    return [SCALE]", "SCALE = 2", "SCALE = 3", "data = get()"],
        ["k = 5", "squares = [0 for k in range(3)]", "data = [k, *squares]"],
        ["k = 5", "squares = {0: 1 for k in range(3)}", "data = [k, *squares]"],
        ["data = [1]", "if False:\n    data = [2]"],
        ["from math import *", "data = [pi]"],
        ["data = [len('''a\\\\'''), len(\"\"\"\n\\n'\"\"\")]"],
    ],
)
def test_a_test_carries_all_the_given_code_that_shapes_its_data(given):
    reference = "first = list(data)"
    cells = release(*map(code, given), *question("first", reference, "check_values('first')"))
    assert failure(cells[-1], student(*given, reference)) is None


def test_it_leaves_out_plotting_magics_and_overwritten_values():
    given = "%matplotlib inline\nimport matplotlib.pyplot as plt\ndata = slow()\ndata = np.ones(2)\nplt.plot(data)"
    cells = release(locked("given", given), code("%%bash\nls -l $x"), *question("x", "x = data", "check_values('x')"))
    assert not any(word in cells[-1].source for word in ("plt", "slow", "bash"))
    assert failure(cells[-1], student("x = [1, 1]")) is None


def test_given_code_is_the_instructors_whatever_the_student_made_of_it():
    cells = release(locked("given", "data = [1, 2]"), *question("x", "x = sum(data)", "check_values('x')"))
    assert failure(cells[-1], student("data = [0]\nx = sum(data)"))


def test_a_mistake_may_use_given_code_that_the_reference_does_not():
    test = "mistake('m', 'No.', x=other)\ncheck_values('x')"
    cells = release(locked("given", "other = 5"), *question("x", "x = 1", test))
    assert failure(cells[-1], student("x = 5")).mistakes == ("m",)


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("check_function('aera(1)')", "No answer cell above this test sets aera.\n  Did you mean area?"),
        ("check_function('area')", "is not a call of a function"),
        ("check_function('area(1)', 'other(1)')", "call different functions"),
        ("check_function(area)", "must begin with an example call, in quotes"),
        ("r = 1\ncheck_function('area(r)')", "An example uses r, which the notebook doesn't define"),
        ("check_function('area(1)', hidden=cases)", "This test uses cases, which nothing above it defines"),
        ("check_function('area(1)', forgive='grith')", "forgive= names grith"),
        ("check_function('area(1)'", "of the hidden region is not Python"),
        ("for _ in 'ab':\n    check_values('UNIT')", "check_values is called inside another statement"),
        ("assert area(0) == 0\ncheck_values('UNIT')", "this assert would never see the student's work"),
        ("np.testing.assert_allclose(UNIT, 7)\ncheck_values('UNIT')", "assert_allclose(UNIT, 7)` would never see"),
        ("if UNIT != 7:\n    raise ValueError\ncheck_values('UNIT')", "`if UNIT != 7:` would never see"),
        ("check_values('UNIT')\nUNIT == 7", "`UNIT == 7` would never see"),
        ("def close(x):\n    assert x\nclose(UNIT)\ncheck_values('UNIT')", "`close(UNIT)` would never see"),
        ("check_values('UNIT')\ncheck_value('UNIT')", "no check called check_value"),
        ("mistake('m', 'No.')\ncheck_values('UNIT')", "This mistake has no code"),
        ("mistake('m', UNIT=2)\ncheck_values('UNIT')", "The mistake m has no explanation"),
        ("@mistake\ndef area(r): pass\ncheck_values('UNIT')", "This mistake has no id"),
        ("k = 2\nmistake('m', 'No.', UNIT=k)\ncheck_values('UNIT')", "The mistake m uses k"),
        ("mistake('m', 'No.', UNIT=2, other=2)\ncheck_values('UNIT')", "sets names of several answer cells"),
        ("check_values('broken')", "The answer cell typo doesn't set broken in plain Python"),
    ],
)
def test_an_authoring_error_names_the_cell_the_cause_and_the_fix(test, words):
    with pytest.raises(InputError) as raised:
        release(answer("other", "other = abs"), answer("typo", "broken = ("), *question("area", AREA, test))
    assert str(raised.value).startswith("lab.ipynb, cell 5 (test_area)\n")
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (IMPORT + TEST, "stands outside the hidden region"),
        (hidden("from autograder.checks import mistake\nmistake('m', 'No.', UNIT=2)"), "checks nothing"),
    ],
)
def test_a_check_or_a_mistake_in_the_wrong_place_is_refused(source, words):
    with pytest.raises(InputError, match=words):
        release(answer("area", AREA), graded("test_area", source))


def test_the_source_notebook_runs_as_it_stands_and_keeps_its_reference(monkeypatch):
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    names = student(AREA, IMPORT + TEST)
    assert "_error" not in names
    assert names["area"].__doc__ == "Of a circle."
    assert "This test is at fault" in str(student(AREA, IMPORT, "check_function('area(None)')")["_error"])


def test_a_test_released_without_its_keys_refuses_to_grade(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert "released without its reference answers" in str(student(AREA, IMPORT + TEST)["_error"])


def test_a_released_test_runs_with_only_a_copy_of_the_library(tmp_path):
    for folder in ("checks", "code"):
        copytree(REPOSITORY / "autograder" / folder, tmp_path / "autograder" / folder)
    copy(REPOSITORY / "autograder/diagnosis.py", tmp_path / "autograder")
    (tmp_path / "autograder/__init__.py").touch()
    test = release(*question("area", AREA, TEST))[-1].source
    (tmp_path / "run.py").write_text(f"def area(r): return 6.283185307 * r\n{test}")
    done = subprocess.run([sys.executable, tmp_path / "run.py"], capture_output=True, text=True)
    assert str(tmp_path / "autograder/checks/runner.py") in done.stderr
    assert done.stderr.endswith("That is the way round.\n")
