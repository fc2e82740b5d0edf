"""Small classes for the tests of the engine and the gradebook."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace
from support import answer, cell_named, graded, hidden, locked, notebook, run, save, written

from autograder.authoring.compile import compile_assignment
from autograder.commands.build import publish
from autograder.course.model import Assignment, Cell
from autograder.course.notebook import cells_of, make_template
from autograder.course.settings import load_course
from autograder.grading.grader import Grader, with_answers
from autograder.inlining.keys import inline_keys

RIGHT = {"double": "def double(x):\n    return 2 * x", "square": "def square(x):\n    return x * x"}


def two_questions(*, sealed):
    """Worth 1 and 2 points, so that a total tells which passed."""
    return [
        locked("setup", "import numpy as np"),
        answer("double", RIGHT["double"]),
        graded("test_double", f"assert double(1) == 2\n{hidden('assert double(-4021) == -8042')}", 1, sealed=sealed),
        answer("square", RIGHT["square"]),
        graded("test_square", f"assert square(2) == 4\n{hidden('assert square(-7) == 49')}", 2, sealed=sealed),
    ]


class InMemoryCourse:
    """Grades answers to notebooks that exist only in memory, through the real engine."""

    def __init__(self, folder, *notebooks, config="", files=None, owned=(), jobs=1):
        save(folder / "nbgrader_config.py", f"c = get_config()\n{config}")
        course, templates = load_course(folder), []
        for number, cells in enumerate(notebooks):
            source = cells_of(notebook(*cells))
            name = f"part{number + 1}"
            built = inline_keys(source, course.markers, name)
            templates.append(
                make_template(name, source=source, registered=built, markers=course.markers, kernelspec={})
            )
        self.assignment = Assignment(
            name="hw", notebooks=tuple(templates), files=files or {}, student_owned=frozenset(owned)
        )
        self.grader = Grader(self.assignment, course.running, jobs=jobs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.grader.__exit__()

    def prepared(self, *scratch, student="student", **answers):
        """The reference with these answers instead, and with scratch cells before its first answer."""
        books = self.assignment.notebooks
        work = with_answers(self.assignment, student, {book.name: book.reference | answers for book in books})
        first = work.sheets[0]
        at = next(position for position, cell in enumerate(first.cells) if cell.role.is_answer)
        added = tuple(Cell(kind="code", source=source) for source in scratch)
        return replace(
            work, sheets=(replace(first, cells=first.cells[:at] + added + first.cells[at:]), *work.sheets[1:])
        )

    def grade(self, *scratch, **answers):
        (result,) = self.grader.run([self.prepared(*scratch, **answers)])
        return result


def states(result):
    return [f"{cell.state}:{cell.review_reason}" if cell.review_reason else str(cell.state) for cell in result.results]


def scratch_outputs(result):
    return [ran.outputs for ran in result.notebooks[0].cells if not ran.cell.grade_id]


def shown(result):
    """All that a student could be shown."""
    outputs = [ran.outputs for book in result.notebooks for ran in book.cells if ran.cell.role != "test"]
    return json.dumps([outputs, [cell.message for cell in result.results]])


class Classroom:
    """A course on disk with the assignment `hw`: the two questions, and an essay worth 4."""

    def __init__(self, root, *, config="", sealed=True):
        self.root = root
        save(root / "nbgrader_config.py", f"c = get_config()\n{config}")
        self.source = save(
            root / "source/hw/hw.ipynb", notebook(*two_questions(sealed=sealed), written("why", "So.", 4))
        )
        self.build()

    @property
    def course(self):
        return load_course(self.root)

    def build(self):
        publish(self.course, [compile_assignment(self.course.sources, "hw")])

    def submit(self, student, *, at=None, **answers):
        book = json.loads((self.root / "release/hw/hw.ipynb").read_text())
        for name, source in (RIGHT | answers).items():
            cell_named(book, name)["source"] = source
        if at:
            save(self.root / f"submitted/{student}/hw/timestamp.txt", f"{at} UTC")
        return save(self.root / f"submitted/{student}/hw/hw.ipynb", book)

    def submit_many(self, count):
        """Returns each student's right total."""
        totals = {}
        for number in range(count):
            wrong = {
                name: f"def {name}(x):\n    return {number}.5" for bit, name in enumerate(RIGHT) if number >> bit & 1
            }
            self.submit(f"s{number:03}", **wrong)
            totals[f"s{number:03}"] = 3 - number % 4
        return totals

    def grade(self, *arguments, **options):
        return run(self.root, "autograder", "grade", "hw", *arguments, **options)

    def query(self, text):
        with closing(sqlite3.connect(self.root / "gradebook.db", timeout=60, isolation_level=None)) as database:
            return database.execute(text).fetchall()

    def totals(self):
        return dict(
            self.query(
                "select a.student_id, sum(g.auto_score) from grade g join submitted_notebook n on n.id = g.notebook_id "
                "join submitted_assignment a on a.id = n.assignment_id group by 1"
            )
        )


def processes_under(folder):
    """The live processes whose working folder lies in this one."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [int(link.parent.name)] * str(link.readlink()).startswith(str(folder))
        except OSError:
            continue
    return found


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
