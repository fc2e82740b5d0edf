import numpy as np
import pytest
from otter.assign.solutions import replace_solutions
from otter_convert.masters import case, master, question, raw
from support import markdown, notebook, save

from autograder.authoring.markers import unmarked
from autograder.course.prompts import with_prompts
from autograder.course.setting_types import Markers
from autograder.errors import InputError
from autograder.otter.convert.assertions import ReferenceValue, from_doctest, from_function
from autograder.otter.convert.files import settings_left_out, support_files
from autograder.otter.convert.literals import same_value
from autograder.otter.convert.master import read_master
from autograder.otter.convert.solutions import code_answer

pytestmark = pytest.mark.slow  # Importing Otter takes seconds.


@pytest.mark.parametrize(
    "cell",
    [
        "x = 1 # SOLUTION\nx = x + 2 # SOLUTION\nx",
        "def f():\n    y = 1  # SOLUTION NO PROMPT\n    return y + 2  # SOLUTION\nx = f()",
        "def f():\n    # BEGIN SOLUTION\n    y = 3 # SOLUTION\n\n    return y\n    # END SOLUTION\nx = f()",
        '# BEGIN SOLUTION NO PROMPT\nx = 3\n# END SOLUTION\n""" # BEGIN PROMPT\nif a:\n\n    x = ...\n""" # END PROMPT',
        "x = max(\n    1,\n    3,  # SOLUTION\n    key=abs,  # SOLUTION\n)",
        "# BEGIN PROMPT\nx = 2\n# END PROMPT\nseed = 1 # SEED\nx += 1 # SOLUTION",
    ],
)
def test_students_get_otters_text_and_the_solution_still_runs(cell):
    converted, names = code_answer(cell, Markers()), {}
    assert with_prompts(converted, Markers()).split("\n") == replace_solutions(cell.split("\n"), "python")
    exec(unmarked(converted, Markers()), names)
    assert names["x"] == 3 and "PROMPT" not in unmarked(converted, Markers())


def read_case(tmp_path, cell):
    return read_master(master(tmp_path / "m.ipynb", "", question("q", "x = 1", tests=[cell]))).questions[0].cases[0]


def passes(code, x):
    names = {"x": x, "np": np, "same_value": same_value}
    try:
        exec(code, names)
    except (AssertionError, TypeError, ValueError):
        return False
    assert names["x"] is x
    return True


@pytest.mark.parametrize(
    ("cell", "right", "wrong"),
    [
        (case("x == 3", "True"), np.int64(3), 4),
        (case("x", "True"), True, ...),
        (case("x > 3 or x < 0", "np.False_"), 1, 5),
        (case("x", "0.30000000000000004"), 0.3, 0.3001),
        (case("x", "np.float64(1e-05)"), 1e-5, 0),
        (case("x, 'é'", "(np.int64(2), 'é')"), 2, 3),
        (case("x", "{'a': [1.5, 2],\n 'b': None}"), {"b": None, "a": np.array([1.5, 2])}, {"a": [1.5], "b": None}),
        (case("(x == 1 and\n x < 2)  # Both.", "True"), 1, 2),
        (case("x"), None, 0),
        (case("print(x)", printed="a b\n"), "a b", "a"),
        (case("assert x\nprint('Success!')", printed="Success!\n"), 1, 0),
        (case("x = x + 1\nx", "3"), 2, 3),
        (case("x = '''a\n b''' + x\nlen(x)", "5"), "c", ""),
        (case("np.testing.assert_allclose(x, 2)", failure_message="Try again."), 2, 3),
    ],
)
def test_a_doctest_compares_values_and_leaves_the_notebooks_names_alone(tmp_path, cell, right, wrong):
    code = from_doctest(read_case(tmp_path, cell), None, {"x", "np"}).code
    assert passes(code, right) and not passes(code, wrong)


def test_a_value_that_cannot_be_written_down_is_compared_as_printed_and_named(tmp_path):
    rewritten = from_doctest(read_case(tmp_path, case("x", "range(0, 3)")), ReferenceValue(shown="range(0, 3)"), {"x"})
    assert passes(rewritten.code, range(3)) and not passes(rewritten.code, range(4))
    assert "printed form" in rewritten.remarks[0]


def test_a_function_gets_the_notebooks_names_and_the_failure_message(tmp_path):
    cell = case(
        "def t(x, env, gone):\n    assert x == env['x'] == 1 and gone is None\n\nt(1, 2, 3)", failure_message="No."
    )
    code = from_function(read_case(tmp_path, cell), {"x"}).code
    assert passes(code, 1)
    with pytest.raises(AssertionError, match=r"No\."):
        exec(code, {"x": 2})


@pytest.mark.parametrize(
    ("settings", "own", "points"),
    [
        ("", [None, None], [0.5, 0.5]),
        ("", [2, None], [2, 0]),
        ("points: 5", [2, None, None], [2, 1.5, 1.5]),
        ("points: [1, 3]", [None, None], [1, 3]),
        ("points:\n  each: 2", [None, None], [2, 2]),
    ],
)
def test_points_follow_otters_rules(tmp_path, settings, own, points):
    tests = [case("True", "True", **({} if value is None else {"points": value})) for value in own]
    read = read_master(master(tmp_path / "m.ipynb", "", question("q", "x = 1", tests=tests, settings=settings)))
    assert [one.points for one in read.questions[0].cases] == points


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ([markdown("Nothing.")], "no raw cell"),
        ([markdown("```\nBEGIN QUESTION\nname: q\n```")], "old master format"),
        ([question("q", "x = 1")[:-1]], "cell 2\n  Its question block is never closed"),
        ([question("q", "# BEGIN SOLUTION\nx = 1")], "cell 5\n.*BEGIN SOLUTION without END"),
        ([question("q", "x = 1"), question("q", "y = 1")], "also called q"),
        ([raw("# BEGIN QUESTION\nname: [")], "cell 2\n  Otter cannot read"),
        ([question("q", "x = 1", tests=[case("x ==")])], "not plain Python"),
        ([question("q", "x = 1", tests=[case("x", points=3)], settings="points: 1")], "don't add up"),
    ],
)
def test_a_faulty_master_is_refused_with_its_cell(tmp_path, parts, words):
    with pytest.raises(InputError, match=words):
        read_master(master(tmp_path / "m.ipynb", "", *parts))


@pytest.mark.parametrize("content", ["", "[]", '{"cells": 3}', notebook({"cell_type": "code", "metadata": {}})])
def test_a_file_that_is_no_notebook_is_refused(tmp_path, content):
    with pytest.raises(InputError, match="not a readable notebook"):
        read_master(save(tmp_path / "m.ipynb", content))


def test_only_files_that_students_need_are_copied_and_the_rest_is_listed(tmp_path):
    for name in ("data/a.csv", "key.py", "img/used.png", "img/answer.png", "held.txt", "helpers.py"):
        save(tmp_path / name, "1")
    save(tmp_path / "shared.yml", "files: [data]\nplugins: [late.Plugin]\ngenerate:\n  token: SECRET\n  seed: 1")
    config = "config_file: shared.yml\nautograder_files: [held.txt, gone.txt]\ngenerate:\n  score_threshold: 0.5"
    read = read_master(master(tmp_path / "m.ipynb", config, question("q", "x = 1")))
    files = support_files(read, "![](img/used.png)\nimport helpers")
    assert sorted(files) == ["data/a.csv", "helpers.py", "img/used.png", "private/held.txt"]
    listed = "\n".join([*settings_left_out(read), *read.left_out])
    assert all(words in listed for words in ("late.Plugin", "score_threshold", "gone.txt", "key.py", "generate.token"))
    assert "SECRET" not in listed and read.setting("generate", "seed") == 1
