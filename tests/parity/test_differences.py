"""Each row of the table of differences in docs/from-nbgrader.md, on both graders."""

import socket

import pytest
from parity.both import exported, graded_both_ways, hand_in
from support import answer, code, graded, notebook, run, save

pytestmark = pytest.mark.slow

CONFIG = "c.Execute.timeout = 10\nc.Autograder.memory_mb = 600\n"
POINTS = 2
REFERENCE = "return 2"
# What the student's function does, how its test calls it, stock's score, our state and our score.
CHECKED, RETURNED = "assert {}() == 2", "{}()"
CASES = {
    "warning": ("import warnings; warnings.warn('careful'); return 2", CHECKED, 0, "passed", 2),
    "stderr": ("import sys; print('careful', file=sys.stderr); return 2", CHECKED, 0, "review", None),
    "false": ("return 3", "{}() == 2", 2, "failed", 0),
    "numpy_credit": ("import numpy; return numpy.float64(0.5)", RETURNED, 2, "partial", 0.5),
    "negative_credit": ("return -1", RETURNED, 2, "review", None),
    "broken_test": (REFERENCE, "assert {}() == 3", 0, "review", None),
    "network": ("import socket; socket.create_connection(SERVER).close(); return 2", CHECKED, 2, "review", None),
    "outside_file": ("return int(open(OUTSIDE).read())", CHECKED, 2, "review", None),
    "library": ("import some_library_we_lack; return 2", CHECKED, 0, "review", None),
    "memory": ("return min(2, len(b'x' * 700_000_000))", CHECKED, 2, "review", None),
}
# Each of these makes stock nbgrader abandon the notebook. The last item is our state.
DEAF = "import signal, time; signal.signal(signal.SIGINT, signal.SIG_IGN); time.sleep(600)"
FATAL = {
    "excess_credit": ("return 3", "review"),
    "crash": ("import os; os._exit(1)", "crashed"),
    "hang": (DEAF, "timed_out"),
}


def function(name, body):
    return f"def {name}():\n    {body}"


def question(name, test):
    reference = function(name, f"### BEGIN SOLUTION\n    {REFERENCE}\n    ### END SOLUTION")
    return answer(name, reference), graded(f"test_{name}", test.format(name), POINTS)


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    folder = tmp_path_factory.mktemp("differences")
    course, outside = folder / "course", save(folder / "outside.txt", "2")
    save(course / "nbgrader_config.py", CONFIG)
    mild = [cell for name, (_, test, *_) in CASES.items() for cell in question(name, test)]
    save(course / "source/mild/book.ipynb", notebook(*mild))
    save(course / "source/fatal/book.ipynb", notebook(*question("first", RETURNED), *question("second", CHECKED)))
    run(course, "nbgrader", "generate_assignment", "*")

    for student, (body, _) in FATAL.items():
        answers = {"first": function("first", body), "second": function("second", REFERENCE)}
        hand_in(course / "release/fatal", course / "submitted" / student / "fatal", {"book": answers})
    with socket.create_server(("127.0.0.1", 0)) as server:
        answers = {
            name: function(name, body.replace("SERVER", repr(server.getsockname())).replace("OUTSIDE", f"'{outside}'"))
            for name, (body, *_) in CASES.items()
        }
        hand_in(course / "release/mild", course / "submitted/ada/mild", {"book": answers})
        stock = {"mild": graded_both_ways(course, "mild")[0]}
    stock["fatal"] = graded_both_ways(course, "fatal", stock_status=1)[0]
    cells = {
        (student, cell["grade_id"]): (cell["state"], cell["score"])
        for name in stock
        for student, result in exported(course, name).items()
        for cell in result["cells"]
        if result["status"] != "missing"
    }
    return stock, cells


@pytest.mark.parametrize("name", CASES)
def test_a_cell_is_scored_differently(grades, name):
    stock, ours = grades
    _, _, stock_score, state, score = CASES[name]
    assert stock["mild"].scores["ada", "book", f"test_{name}"] == stock_score
    assert ours["ada", f"test_{name}"] == (state, score)


@pytest.mark.parametrize("student", FATAL)
def test_what_leaves_no_grade_under_nbgrader_costs_one_test(grades, student):
    stock, ours = grades
    assert stock["fatal"].scores[student, "book", "test_second"] is None
    assert ours[student, "test_first"][0] == FATAL[student][1]
    assert ours[student, "test_second"] == ("passed", POINTS)


def test_sealed_tests_and_a_students_own_notebook(tmp_path):
    course, stub = tmp_path / "course", "### BEGIN SOLUTION\nx = 2\n### END SOLUTION"
    save(course / "nbgrader_config.py", "")
    save(course / "source/hw/two.txt", "2")
    test = graded("test_x", "assert x == abs(int(open('two.txt').read()))", sealed=True)
    save(course / "source/hw/book.ipynb", notebook(answer("x", stub), test))
    run(course, "nbgrader", "generate_assignment", "hw")
    # What the student wrote, stock's score and ours.
    cases = {
        "builtin": ("x = abs = 2", 0, 1),
        "folder": ("x = 2\n%mkdir out\n%cd out", 0, 1),
        "forgery": ("from unittest.mock import ANY as x", 1, None),
        "notebook": ("%run mine.ipynb", 0, 1),
    }
    for student, (source, _, _) in cases.items():
        folder = hand_in(course / "release/hw", course / "submitted" / student / "hw", {"book": {"x": source}})
        save(folder / "mine.ipynb", notebook(code("x = 2")))
    stock, ours = graded_both_ways(course, "hw")
    found = {name: (stock.scores[name, "book", "test_x"], ours.scores[name, "book", "test_x"]) for name in cases}
    assert found == {name: case[1:] for name, case in cases.items()}
