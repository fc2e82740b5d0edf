"""Which answer a test belongs to, and which tests an answer can affect."""

import json

import pytest
from classroom import Classroom
from support import answer, cell_named, graded, hidden, locked, markdown, notebook, run, save, task, written

from autograder.course.notebook import cells_of
from autograder.course.questions import find_questions

F, G = answer("a", "def f(x):\n    return x"), answer("b", "import math\ndef g(x):\n    return f(x)")


def questions(*cells):
    return {question.id: question for question in find_questions(cells_of(notebook(*cells)))}


@pytest.mark.parametrize(
    ("cells", "home"),
    [
        ([F, G, graded("t", "assert f(1)")], "a"),
        ([F, G, graded("test_b", "assert f(1)")], "a"),
        ([F, G, graded("t", "assert math.isclose(f(1), 1)")], "a"),
        ([F, G, graded("t", "assert g(1)")], "b"),
        ([F, G, graded("t", "assert f(1) == g(1)")], "b"),
        ([F, G, graded("test_a_like_b", "assert f(1) == g(1)")], "a"),
        ([F, G, graded("a-tests", "assert open('out.txt').read()")], "a"),
        ([F, G, graded("t", "assert open('out.txt').read()")], "b"),
        ([F, G, graded("t", "g = 2\nassert f(g)")], "a"),
        ([F, G, locked("run", "%matplotlib inline\nresult = f(2)"), graded("t", "assert result")], "a"),
        ([locked("run", "def run():\n    return f(2)"), F, G, graded("t", "assert run()")], "a"),
        ([F, G, graded("t", hidden("from autograder.checks import *\ng(1)\ncheck_function('f(1)')"))], "a"),
        ([answer("a", "df = load()"), answer("b", "df['x'] = 1"), F | {"metadata": {}}, graded("t", "df.x")], "b"),
        ([answer("a", "ax = new()"), answer("b", "ax.set_title('x')"), graded("t", "assert ax.title")], "b"),
        ([graded("t", "import sys"), F], "t"),
    ],
)
def test_a_test_belongs_by_names_then_by_id_then_by_position(cells, home):
    assert [question.id for question in questions(*cells).values() if question.tests] == [home]


def test_an_answer_affects_the_tests_of_the_answers_that_use_it():
    found = questions(
        F, graded("t", "f(1)"), answer("c", "h = 1"), graded("u", "h"), G, graded("v", "g(1)", 2), graded("w", "g", 3)
    )
    assert (found["a"].affects, found["c"].affects) == (("t", "v", "w"), ("u",))
    assert (found["b"].tests, found["b"].points) == (("v", "w"), 5)


def test_a_random_id_gives_way_to_a_function_or_a_heading():
    cells = [
        markdown("## Why `it` works"),
        answer("cell-3f64edb60cc15b1a", "def f(): pass"),
        written("cell-0123456789", ""),
    ]
    assert [question.title for question in questions(*cells).values()] == ["f", "Why it works"]


def test_the_rubric_is_the_guides_items_that_start_with_points():
    text = "Draw.\n\nGrading:\n- 1: names the tie\n* -0.5 points: no units\n- be kind"
    (question,) = questions(task("draw", text, 2)).values()
    assert [(item.points, item.text) for item in question.rubric] == [(1, "names the tie"), (-0.5, "no units")]


@pytest.mark.slow
def test_rival_copies_of_an_answer_send_its_own_test_to_review_wherever_that_stands(tmp_path):
    room = Classroom(tmp_path)
    source = json.loads(room.source.read_text())
    setup, double, test_double, square, test_square, why = source["cells"]
    third = {"id": "third", **answer("third", "z = 1")}
    save(room.source, source | {"cells": [setup, double, square, test_square, third, test_double, why]})
    room.build()
    book = json.loads((path := room.submit("ada", square="square = abs")).read_text())
    twin = cell_named(book, "double") | {"id": "twin", "source": "def double(x):\n    return 0"}
    save(path, book | {"cells": [*book["cells"][:2], twin, *book["cells"][2:]]})
    room.grade()
    (ada,) = json.loads(run(tmp_path, "autograder", "export", "hw", "--format", "json").stdout)["submissions"]
    assert [cell["state"] for cell in ada["cells"][:2]] == ["failed", "review"]
