"""One small class, released by stock nbgrader and graded by us, for the tests of both pages."""

import json
import shutil
import sqlite3
from base64 import b64decode
from contextlib import closing

import pytest
from hostile import PIXEL, hostile_cells, own_site
from support import answer, cell_named, code, graded, hidden, locked, markdown, notebook, run, save, task, written

INTRODUCTION = r"""# Means and spreads

$\newcommand{\R}{\mathbb{R}}$ For $x \in \R^n$ with $0<n$, the mean is
$$
\bar x = \frac{1}{n} \sum_i x_i
- 0
$$

| name | formula |
|---|---|
| distance | $|x - \bar x|$ |

![The readings](dots.png)
"""
NAMED = """from autograder.checks import Failed
if double(7) == 49:
    raise Failed("Your `double` squares its argument.", ["squared"])
assert double(7) == 14, "held_back_double"
"""
GUIDE = "=== BEGIN MARK SCHEME ===\nheld_back_guide\n=== END MARK SCHEME ==="


def solution(head, body):
    return f"def {head}:\n    ### BEGIN SOLUTION\n    {body}  # held_back_solution\n    ### END SOLUTION"


FIRST = notebook(
    markdown(INTRODUCTION),
    answer("mean", solution("mean(x)", "return sum(x) / len(x)")),
    answer("double", solution("double(x)", "return 2 * x")),
    graded("test_mean", "assert mean([2]) == 2\n" + hidden("held_back = [1, 5]\nassert mean(held_back) == 3"), 4),
    graded("test_double", hidden(NAMED), 2),
    locked("plot", "import matplotlib.pyplot as plt\nplt.plot([1, mean([2])])\nprint('drawn', 'here')"),
    written("why", "### BEGIN SOLUTION\nheld_back_essay\n### END SOLUTION", 3),
)
SECOND = notebook(markdown("# Reflection"), task("sketch", f"Sketch it.\n{GUIDE}", 1))
RIGHT = {"mean": "return sum(x) / len(x)", "double": "return x + x"}
CLASS = {
    "ada": RIGHT,
    "bo": {"mean": "return sum(x)", "double": "return x * x"},
    "cy": {"mean": "return sum(x)", "double": "return x ** 2"},
    "di": {**RIGHT, "mean": "print(x)\n    return x[0] if len(x) == 1 else int(f'{x}')"},
    "blank": {},
    "<img src=x onerror=ran=1>": RIGHT,
}


def hand_in(root, student, bodies, *extra):
    book = json.loads((root / "release/hw/first.ipynb").read_text())
    for name, body in bodies.items():
        cell_named(book, name)["source"] = f"def {name}(x):\n    {body}"
        cell_named(book, "why")["source"] = "Because $a<b$."
    book["cells"] += [{**cell, "id": f"added-{number}"} for number, cell in enumerate(extra)]
    folder = root / "submitted" / student / "hw"
    save(folder / "first.ipynb", book)
    shutil.copy(root / "release/hw/second.ipynb", folder)
    return folder


@pytest.fixture(scope="session")
def site():
    with own_site() as address:
        yield address


@pytest.fixture(scope="session")
def graded_class(tmp_path_factory, site):
    root = tmp_path_factory.mktemp("pages") / "course"
    save(root / "source/hw/first.ipynb", FIRST)
    save(root / "source/hw/second.ipynb", SECOND)
    (root / "source/hw/dots.png").write_bytes(b64decode(PIXEL))
    settings = "c.CourseDirectory.course_id = 'stats'\nc.Exchange.root = 'exchange'\nc.Exchange.cache = 'cache'\n"
    save(root / "nbgrader_config.py", f"c = get_config()\n{settings}")
    run(root, "nbgrader", "generate_assignment", "hw")
    for student, bodies in CLASS.items():
        hand_in(root, student, bodies)
    attacks = [
        code(f"display({cell['outputs'][0].get('data', {})!r}, raw=True)") if "outputs" in cell else cell
        for cell in hostile_cells(site)
    ]
    hand_in(root, "eve", RIGHT, *attacks)
    save(root / "submitted/torn/hw/first.ipynb", '{"cells": [')
    run(root, "autograder", "grade", "hw")
    with closing(sqlite3.connect(root / "gradebook.db")) as database, database:
        his = """select n.id from submitted_notebook n join submitted_assignment a on a.id = n.assignment_id
            join notebook b on b.id = n.notebook_id where a.student_id = 'bo' and b.name = 'first'"""
        essay = f"notebook_id in ({his}) and cell_id in (select id from base_cell where name = 'why')"
        database.execute(f"update grade set manual_score = 2, extra_credit = 0.5, needs_manual_grade = 0 where {essay}")
        database.execute(
            f"update comment set manual_comment = 'Say **why** $a<b$. <script>ran=1</script>' where {essay}"
        )
        database.execute(f"update submitted_notebook set late_submission_penalty = 1 where id in ({his})")
        database.execute("update student set first_name = 'Bo', last_name = 'Berg' where id = 'bo'")
        database.execute("insert into student (id) values ('absent')")
    run(root, "autograder", "feedback", "hw")
    run(root, "autograder", "report", "hw")
    return root


@pytest.fixture
def own_class(graded_class, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(graded_class, tmp_path / "course", ignore=shutil.ignore_patterns("feedback", "reports"))
