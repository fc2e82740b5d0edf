"""The cookbook's questions judge answers that were written without sight of their tests.

The student `right3` hands in the fourth right answer to every question, and `wrong3` the fourth wrong one.
"""

import csv
import json
import re
import shutil
from importlib.util import find_spec

import pytest
from cookbook.cookbook import write_cookbook
from cookbook.right_answers import RIGHT
from cookbook.wrong_answers import WRONG
from parity.both import exported, hand_in, in_gradebook
from support import cell_named, run, save

LIBRARIES = ("matplotlib", "pandas", "scipy", "sklearn", "torch")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(find_spec, LIBRARIES)), reason=f"the cookbook needs {', '.join(LIBRARIES)}"),
]

NAME = "cookbook"
MODULE = "metrics.py"
ANSWERS = {"right": RIGHT, "wrong": WRONG}
STUDENTS_OF_A_KIND = max(len(answers) for table in ANSWERS.values() for answers in table.values())


def cases(kind):
    """Each answer of this kind, as the student who hands it in and the question."""
    return [
        pytest.param(f"{kind}{number}", question, id=f"{question}: {name}")
        for question, answers in ANSWERS[kind].items()
        for number, name in enumerate(answers)
    ]


def grade_ids(question):
    return ["test_precision", "test_f1"] if question == MODULE else [f"test_{question}"]


def submit(root, kind, number, questions):
    """Hand in the answers with this number. A question with fewer answers starts again from its first."""
    sources = {}
    for question in questions:
        answers = list(ANSWERS[kind][question].values())
        sources[question] = answers[number % len(answers)].lstrip()
    module = sources.pop(MODULE, None)
    folder = hand_in(root / "release" / NAME, root / f"submitted/{kind}{number}" / NAME, {NAME: sources})
    if module:
        save(folder / MODULE, module)


@pytest.fixture(scope="module", params=["sealed", "unsealed"])
def course(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    write_cookbook(root, sealed=request.param == "sealed")
    run(root, "autograder", "build")
    for kind, table in ANSWERS.items():
        for number in range(STUDENTS_OF_A_KIND):
            submit(root, kind, number, table)
    run(root, "autograder", "grade", NAME)
    run(root, "autograder", "feedback", NAME)
    return root


@pytest.fixture(scope="module")
def results(course):
    """The exported cells, by student and grade_id."""
    submissions = exported(course, NAME)
    save(course / "export/results.json", submissions)
    return {(student, cell["grade_id"]): cell for student, work in submissions.items() for cell in work["cells"]}


@pytest.mark.parametrize(("student", "question"), cases("right"))
def test_a_right_answer_earns_full_points(results, student, question):
    for grade_id in grade_ids(question):
        cell = results[student, grade_id]
        assert (cell["state"], cell["score"]) == ("passed", cell["max_score"]), cell["message"]


@pytest.mark.parametrize(("student", "question"), cases("wrong"))
def test_a_wrong_answer_loses_points_without_review(results, student, question):
    cells = [results[student, grade_id] for grade_id in grade_ids(question)]
    assert all(cell["state"] in ("passed", "partial", "failed") for cell in cells), cells
    assert sum(cell["score"] for cell in cells) < sum(cell["max_score"] for cell in cells)
    assert all(cell["message"] for cell in cells if cell["state"] != "passed")


def private_traces(text, rows):
    """Which of the held-out features and labels the text holds, however it separates them."""
    numbers = set(re.findall(r"\d\.\d{7}", text))
    has_features = any(row["a"].lstrip("-")[:9] in numbers for row in rows)
    digits = re.sub(r"\.0*|\D", "", text.replace("True", "1").replace("False", "0"))
    has_labels = "".join(row["label"] for row in rows[:30]) in digits
    return [name for name, found in [("features", has_features), ("labels", has_labels)] if found]


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize("folder", ["release", "solutions", "autograded", "feedback", "export"])
def test_nothing_private_is_given_out(course, folder):
    private = (course / "source" / NAME / "private/test.csv").read_text()
    rows = list(csv.DictReader(private.splitlines()))
    assert private_traces(private, rows) == ["features"]
    assert private_traces(str([float(row["label"]) for row in rows]), rows) == ["labels"]

    paths = [path.relative_to(course) for path in (course / folder).rglob("*")]
    assert paths
    for path in paths:
        assert path.name not in ("private", "test.csv"), path
        if (course / path).is_file():
            assert not private_traces((course / path).read_text(errors="replace"), rows), path


@pytest.fixture(scope="module")
def stock_scores(tmp_path_factory):
    """What nbgrader gives two students for the questions before those that need a private file or a module."""
    root = tmp_path_factory.mktemp("stock")
    write_cookbook(root, sealed=True)
    source = root / "source" / NAME
    shutil.rmtree(source / "private")
    (source / MODULE).unlink()
    book = json.loads((source / f"{NAME}.ipynb").read_text())
    del book["cells"][book["cells"].index(cell_named(book, "classify")) :]
    save(source / f"{NAME}.ipynb", book)
    run(root, "autograder", "build")
    questions = [question for question in RIGHT if question not in ("classify", MODULE)]
    for kind in ANSWERS:
        submit(root, kind, 0, questions)
    run(root, "nbgrader", "autograde", NAME)
    scores = in_gradebook(root, NAME).scores
    assert len(scores) == len(ANSWERS) * len(questions)
    return {(student, grade_id): score for (student, _, grade_id), score in scores.items()}


def test_stock_nbgrader_gives_the_same_scores(results, stock_scores):
    assert stock_scores == {key: results[key]["score"] for key in stock_scores}
