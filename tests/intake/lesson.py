"""A small assignment with every kind of cell, a student's right notebook for it, and a quick way to score one."""

import copy
import json
from contextlib import suppress

from support import answer, cell_named, code, graded, hidden, locked, markdown, notebook, task, written

from autograder.course.model import Assignment, Role
from autograder.course.notebook import cells_of, make_template
from autograder.course.setting_types import Markers, Options
from autograder.intake.model import Submission
from autograder.intake.prepare import prepare

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"
INDENTED_STUB = "    # YOUR CODE HERE\n    raise NotImplementedError()"
RIGHT = {
    "mean": "def mean(values):\n    s = 0\n    for v in values:\n        s += v\n    return s / len(values)",
    "spread": (
        "import statistics\n\ndef spread(values):\n    centre = mean(values)\n"
        "    return math.sqrt(mean([(v - centre) ** 2 for v in values]))"
    ),
    "summary": "offset = 1\nlevel = mean(readings) + offset\nwidth = spread(readings)",
    "why": "Squares keep the two signs from cancelling.",
    "when": "When one reading lies far from the rest.",
}
TESTS = ("try_mean", "test_mean", "test_spread", "test_summary")
REGISTERED = notebook(
    markdown("# Readings\nSummarise the readings of a sensor."),
    code("import math"),
    locked("data", "readings = [2, 4, 4, 4, 5, 5, 7, 9]"),
    markdown("## The mean\nWrite `mean(values)` with a loop."),
    answer("mean", f"def mean(values):\n{INDENTED_STUB}"),
    graded("try_mean", "assert mean([1, 3]) == 2", points=0),
    graded("test_mean", "assert callable(mean)\n" + hidden("assert mean([1, 2, 6]) == 3"), points=1),
    markdown("## The spread\nWrite `spread(values)`, the root of the mean squared deviation."),
    answer("spread", f"import statistics\n\ndef spread(values):\n{INDENTED_STUB}"),
    graded("test_spread", "assert spread([1, 1]) == 0\n" + hidden("assert spread(readings) == 2"), points=2),
    markdown("## Both\nSet `level` and `width` for the readings."),
    answer("summary", f"offset = 1\n{STUB}"),
    locked("band", "band = (level - width, level + width)"),
    graded("test_summary", "assert len(band) == 2\n" + hidden("assert band == (4, 8)"), points=4),
    markdown("Why are the deviations squared?"),
    written("why", "YOUR ANSWER HERE"),
    markdown("When is the median the better summary?"),
    written("when", "YOUR ANSWER HERE"),
    task("style", "Keep your code tidy."),
)


def solve(book, answers):
    book = copy.deepcopy(book)
    for grade_id, text in answers.items():
        cell_named(book, grade_id)["source"] = text
    return book


def template_of(name, registered, answers):
    source, cells = cells_of(solve(registered, answers)), cells_of(registered)
    return make_template(name, source=source, registered=cells, markers=Markers(), kernelspec={})


def release_of(registered, template):
    book = copy.deepcopy(registered)
    for cell, given in zip(book["cells"], template.cells, strict=True):
        cell["source"] = given.released
    return book


TEMPLATE = template_of("hw1", REGISTERED, RIGHT)
ASSIGNMENT = Assignment(name="hw", notebooks=(TEMPLATE,))


def blank():
    return release_of(REGISTERED, TEMPLATE)


def right(**changes):
    return solve(blank(), RIGHT | changes)


def position(book, grade_id):
    return book["cells"].index(cell_named(book, grade_id))


def take(book, grade_id):
    return book["cells"].pop(position(book, grade_id))


def add(book, *cells, after):
    place = position(book, after) + 1
    book["cells"][place:place] = cells


def submission(files, **fields):
    encoded = {path: data if isinstance(data, bytes) else json.dumps(data).encode() for path, data in files.items()}
    return Submission(student="ada", files=encoded, **fields)


def hand_in(files, assignment=ASSIGNMENT, **limits):
    return prepare(assignment, submission(files), Options(**limits))


def repaired(book):
    """The sheet and the notes, joined, for a notebook handed in under its own name."""
    prepared = hand_in({"hw1.ipynb": book})
    return prepared.sheets[0], " ".join(prepared.notes)


def text_of(sheet, grade_id):
    return next(cell.source for cell in sheet.cells if cell.grade_id == grade_id)


def failing(sheet):
    """The tests that fail when the cells are run from the top, errors and all."""
    assert not sheet.problem and not sheet.missing
    assert sorted(c.grade_id for c in sheet.cells if c.grade_id) == sorted(
        c.grade_id for c in TEMPLATE.cells if c.grade_id
    )
    scope, passed = {}, set()
    for cell in sheet.cells:
        with suppress(Exception):
            if cell.kind == "code":
                exec(cell.source, dict(scope) if cell.role is Role.TEST else scope)
                passed.add(cell.grade_id)
    return [name for name in TESTS if name not in passed]
