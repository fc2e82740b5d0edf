"""An assignment as plain data."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from msgspec import Struct, field

from autograder.disk.contents import Files as Files

Kind = Literal["code", "markdown", "raw"]
SKIP = "skip-execution"  # The tag of a cell that nbgrader does not run.
RANDOM_ID = re.compile(r"cell-[0-9a-f]{8,}")  # As nbgrader's toolbar makes them.


class Role(StrEnum):
    """What a cell is to nbgrader."""

    PLAIN = "plain"  # No nbgrader role: the student may change it.
    LOCKED = "locked"  # Read-only.
    ANSWER = "answer"  # Code that the student writes and tests judge.
    WRITTEN = "written"  # An answer, in words or code, that a person marks.
    TASK = "task"  # Read-only instructions for work that a person marks.
    TEST = "test"

    @property
    def is_answer(self) -> bool:
        """Whether the student writes this cell."""
        return self in (Role.ANSWER, Role.WRITTEN)

    @property
    def has_points(self) -> bool:
        """Whether this cell takes a grade."""
        return self in (Role.WRITTEN, Role.TASK, Role.TEST)


class Cell(Struct, frozen=True, kw_only=True):
    """One cell of a notebook, the instructor's or a student's."""

    kind: Kind
    source: str  # The text to run or show. A test's includes its hidden regions.
    role: Role = Role.PLAIN
    grade_id: str = ""  # Empty for a plain cell.
    points: float = 0.0
    released: str = ""  # The text that students were given. Empty for a cell that a student added.
    authored: str = ""  # A test as its author wrote it, where a build has replaced that with generated text.
    sealed: bool = False
    cell_id: str = ""  # Jupyter's own id, if any.
    tags: tuple[str, ...] = ()
    attachments: dict[str, Any] = field(default_factory=dict)


class RubricItem(Struct, frozen=True, omit_defaults=True):
    """A line of a marking guide that starts with its points."""

    points: float
    text: str  # A student sees this when the item applies to them.
    note: str = ""  # For staff only.
    id: str = ""


class Question(Struct, frozen=True, kw_only=True):
    """An answer with its tests. A task, or a test with no answer above it, is a question by itself."""

    id: str  # The grade_id of the answer.
    title: str
    tests: tuple[str, ...] = ()
    affects: tuple[str, ...] = ()  # Each cell with points that may come out differently if this answer changes.
    points: float = 0.0
    rubric: tuple[RubricItem, ...] = ()  # For staff only.


def cell_name(grade_id: str, questions: Sequence[Question]) -> str:
    """What people read for a cell of one of a notebook's questions: "mse", "Plots (2)" or "test 1 of mse".

    A test keeps an id that a person chose. A title gets a number if other questions have it too.
    """
    for question in questions:
        if grade_id == question.id:
            namesakes = [one.id for one in questions if one.title == question.title]
            return f"{question.title} ({namesakes.index(grade_id) + 1})" if len(namesakes) > 1 else question.title
        if grade_id in question.tests and RANDOM_ID.fullmatch(grade_id):
            which = f"test {question.tests.index(grade_id) + 1}" if len(question.tests) > 1 else "test"
            return f"{which} of {cell_name(question.id, questions)}"
    return grade_id


class Template(Struct, frozen=True, kw_only=True):
    """One notebook of an assignment. Its answer cells hold the released blanks."""

    name: str  # Without `.ipynb`.
    cells: tuple[Cell, ...]
    reference: dict[str, str]  # The source's text of each answer cell, by grade_id.
    questions: tuple[Question, ...] = ()
    full_credit: tuple[str, ...] = ()  # The cells whose points go to everyone who handed in.
    kernelspec: dict[str, Any] = field(default_factory=dict)

    def question(self, grade_id: str) -> Question:
        """The question of this answer, task or test."""
        found = (question for question in self.questions if grade_id == question.id or grade_id in question.tests)
        return next(found, Question(id=grade_id, title=grade_id))

    def name_of(self, grade_id: str) -> str:
        """What people read for a marked cell. A random id is shown only for a cell that the notebook lacks."""
        name = cell_name(grade_id, self.questions)
        is_nameless = RANDOM_ID.fullmatch(name) and any(cell.grade_id == name for cell in self.cells)
        return "a given cell" if is_nameless else name


class Assignment(Struct, frozen=True, kw_only=True):
    """Everything that is needed to grade a submission."""

    name: str
    notebooks: tuple[Template, ...]
    files: Files = field(default_factory=dict)  # The instructor's support files.
    student_owned: frozenset[str] = frozenset()  # Those of them that a student's own version replaces.
    # The source's text of each `.py` file with solution markers. `files` has its stub, which is student-owned.
    modules: dict[str, str] = field(default_factory=dict)
    private: Files = field(default_factory=dict)  # For the judge alone. Each path starts with `private/`.
