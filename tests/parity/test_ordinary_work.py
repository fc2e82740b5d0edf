"""Many kinds of test against many styles of honest answer: each verdict is stock nbgrader's, or else `review`."""

import json
import random
import shutil

import pytest
from parity.both import exported, in_gradebook
from parity.ordinary_work import EXERCISES, HABITS, SETUP
from support import answer, cell_named, code, graded, hidden, locked, notebook, run, save

pytestmark = pytest.mark.slow

STUDENTS = max(len(exercise.answers) for exercise in EXERCISES.values())


def source(*, sealed):
    """Some tests are hidden, and some are not."""
    cells, rng = [locked("setup", SETUP)], random.Random(0)
    for name, exercise in EXERCISES.items():
        cells.append(answer(name, f"### BEGIN SOLUTION\n{exercise.answers[0]}\n### END SOLUTION"))
        for number, test in enumerate(exercise.tests):
            cells.append(graded(f"{name}-{number}", hidden(test) if rng.random() < 0.6 else test, sealed=sealed))
    return notebook(*cells)


def hand_in_everyone(course):
    """Every answer is given by someone, among other answers and habits drawn at random."""
    rng = random.Random(1)
    turns = {name: rng.sample(range(STUDENTS), STUDENTS) for name in EXERCISES}
    for student in range(STUDENTS):
        book = json.loads((course / "release/hw/hw.ipynb").read_text())
        for name, exercise in EXERCISES.items():
            cell = cell_named(book, name)
            cell["source"] = exercise.answers[turns[name][student] % len(exercise.answers)]
            if rng.random() < 0.3:
                book["cells"].insert(book["cells"].index(cell), {"id": f"own-{name}", **code(rng.choice(HABITS))})
        save(course / f"submitted/s{student}/hw/hw.ipynb", book)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    course = tmp_path_factory.mktemp("ordinary") / "course"
    save(course / "nbgrader_config.py", "")
    save(course / "source/hw/hw.ipynb", source(sealed=False))
    run(course, "nbgrader", "generate_assignment", "hw")
    hand_in_everyone(course)
    return course


@pytest.fixture(scope="module")
def stock_scores(released):
    course = shutil.copytree(released, released.with_name("stock"))
    run(course, "nbgrader", "autograde", "hw")
    scores = {(student, test): score for (student, _, test), score in in_gradebook(course, "hw").scores.items()}
    assert 0.2 < list(scores.values()).count(0) / len(scores) < 0.5, "there are wrong answers, and more right ones"
    return scores


@pytest.mark.parametrize("sealed", [False, True], ids=["unsealed", "sealed"])
def test_each_verdict_is_nbgraders_or_review(released, stock_scores, tmp_path, sealed):
    course = shutil.copytree(released, tmp_path / "course")
    save(course / "source/hw/hw.ipynb", source(sealed=sealed))
    assert "reference solution fails" not in run(course, "autograder", "grade", "hw").stdout
    ours = {
        (student, cell["grade_id"]): cell["score"]
        for student, result in exported(course, "hw").items()
        for cell in result["cells"]
    }
    in_review = [key for key, score in ours.items() if score is None]
    assert ours == stock_scores | dict.fromkeys(in_review)
    assert len(in_review) <= len(ours) / 10, in_review
    print(f"{len(ours)} verdicts, {len(in_review)} in review: {in_review}")
