"""The basis of a mark or a comment: a digest of the part of a student's work that it is about.

New work reopens a mark only if its basis has changed. Digests are stored with the marks, so any change to what goes
into one would reopen marks on work that is the same.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from posixpath import basename

from autograder.code.lines import cached_words_in
from autograder.code.statements import statements_of
from autograder.course.model import Cell, Files, Role, Template
from autograder.course.modules import module_of
from autograder.grading.fingerprints import digest

_GIVEN = (Role.PLAIN, Role.LOCKED)
_WORD_JOINER = "\u2060"  # The copy under autograded/ has this character where HTML was defused.


def bases_of(template: Template, cells: Sequence[Cell], files: Files) -> dict[str, str]:
    """The basis of each answer, task and test, by grade_id. `files` are the student's own."""
    work = _StudentNotebook(template, cells, files)
    parts = {}
    for position, cell in enumerate(work.cells):
        if cell.role is Role.ANSWER:
            parts[cell.grade_id] = work.digest([cell])
        elif cell.role is Role.WRITTEN:
            parts[cell.grade_id] = work.digest(work.around(position))
        elif cell.role is Role.TASK:
            parts[cell.grade_id] = digest(work.digest(work.for_task(position)), work.files)
    in_modules = {question.id: work.files.get(module_of(question.id)) for question in template.questions}
    for test in (cell for cell in template.cells if cell.role is Role.TEST):
        answers = [
            parts.get(question.id, in_modules[question.id])
            for question in template.questions
            if test.grade_id in question.affects
        ]
        parts[test.grade_id] = digest(answers, work.used_by([test]))
    return {grade_id: part[:12] for grade_id, part in parts.items()}


def cells_of_answer(template: Template, cells: Sequence[Cell], grade_id: str) -> list[int]:
    """The positions of the cells that a grader reads as the work on an answer or a task."""
    work = _StudentNotebook(template, cells, {})
    # Of several cells with one id, nbgrader grades the last.
    position = max((at for at, cell in enumerate(work.cells) if cell.grade_id == grade_id), default=None)
    if position is None or work.cells[position].role is Role.TEST:
        return []
    identities = set(map(id, work.to_read(position)))
    return [at for at, cell in enumerate(cells) if id(cell) in identities]


class _StudentNotebook:
    """One notebook of a student's, with their files."""

    def __init__(self, template: Template, cells: Sequence[Cell], files: Files) -> None:
        self._given = {_text(cell) for cell in template.cells if cell.role is Role.PLAIN}
        self._given_code = [cell for cell in template.cells if cell.kind == "code" and cell.role in _GIVEN]
        self._tested = {question.id for question in template.questions if question.tests}
        self.cells = [cell for cell in cells if cell.grade_id or _text(cell)]
        self._added_code = [cell for cell in self.cells if cell.kind == "code" and self._is_added(cell)]
        self._modules = {
            path: bytes(data).decode(errors="replace") for path, data in files.items() if path.endswith(".py")
        }
        self.files = {path: digest(data) for path, data in files.items()}

    def _is_added(self, cell: Cell) -> bool:
        """Whether the student added the cell, or changed a plain one."""
        return cell.role is Role.PLAIN and _text(cell) not in self._given

    def around(self, position: int) -> list[Cell]:
        """An answer, with the cells that the student added directly above and below it."""
        above = list(takewhile(self._is_added, reversed(self.cells[:position])))
        return [*reversed(above), self.cells[position], *takewhile(self._is_added, self.cells[position + 1 :])]

    def for_task(self, position: int) -> list[Cell]:
        """The student's work on a task: their cells between it and the next cell with points, or else all of theirs.

        If they worked directly below the task, an answer that has tests and comes after more of the instructor's
        text is left out, because it belongs to the next question.
        """
        below = list(takewhile(lambda cell: not cell.role.has_points, self.cells[position + 1 :]))
        near = list(takewhile(lambda cell: cell.kind == "code" or self._written([cell]), below))
        if self._written(near):
            below = near + [cell for cell in below[len(near) :] if cell.grade_id not in self._tested]
        return self._written(below) or self._written(self.cells)

    def to_read(self, position: int) -> list[Cell]:
        """The work that a grader reads for an answer or a task. It may hold prose that the basis leaves out."""
        if self.cells[position].role is Role.TASK:
            # Some courses give a task its points, and put a written answer worth nothing below it.
            scored = (at for at in range(position + 1, len(self.cells)) if self.cells[at].role.has_points)
            below = next(scored, position)
            if self.cells[below].role is Role.WRITTEN and not self.cells[below].points:
                return self._written(self.cells[position + 1 : below]) + self.around(below)
            return self.for_task(position)
        above = takewhile(lambda cell: cell.role in _GIVEN, reversed(self.cells[:position]))
        is_written = self.cells[position].role is Role.WRITTEN
        return self.around(position) + [cell for cell in self._written(above) if is_written and cell.kind != "code"]

    def _written(self, cells: Iterable[Cell]) -> list[Cell]:
        """The answers and the added cells among these."""
        return [cell for cell in cells if cell.role.is_answer or self._is_added(cell)]

    def digest(self, cells: list[Cell]) -> str:
        """A digest of these cells, with the added cells and the files that they use."""
        return digest([(_text(cell), cell.attachments) for cell in cells], self.used_by(cells))

    def used_by(self, cells: list[Cell]) -> tuple[list[str], dict[str, str]]:
        """The text of the added cells whose names these cells use, and the digests of the files that they name."""
        if not self._added_code and not self.files:
            return [], {}
        code = [cell.source for cell in cells if cell.kind == "code"]
        helpers = self._helpers(code)
        if code:  # Given code may import the student's module, or read their data.
            code += [*helpers, *(cell.source for cell in self._given_code)]
        prose = "\n".join(cell.source for cell in cells).replace("%20", " ")
        named = {path for path in self.files if basename(path) in prose}
        while code:
            text = code.pop()
            used = {path for path in self.files.keys() - named if _is_used_in(text, path)}
            code += [self._modules[path] for path in used if path in self._modules]
            named |= used
        return helpers, {path: self.files[path] for path in named}

    def _helpers(self, code: list[str]) -> list[str]:
        """The text of each added code cell that this code uses, directly or through another."""
        waiting = list(code)
        helpers: set[str] = set()
        while waiting:
            words = cached_words_in(waiting.pop())
            for text in {_text(cell) for cell in self._added_code} - helpers:
                if not words.isdisjoint(_names_set(text)):
                    helpers.add(text)
                    waiting.append(text)
        return [_text(cell) for cell in self._added_code if _text(cell) in helpers]


def _text(cell: Cell) -> str:
    """A cell's text, the same in the submission and in its copy under autograded/."""
    return cell.source.replace(_WORD_JOINER, "").strip()


@lru_cache(maxsize=1024)
def _names_set(code: str) -> frozenset[str]:
    """The names that a cell sets or alters, through which it becomes part of an answer's basis."""
    return frozenset(name for statement in statements_of(code) for name in statement.binds | statement.alters)


def _is_used_in(code: str, path: str) -> bool:
    """Whether the code names this file, its module or its folder."""
    return basename(path) in code or path.partition("/")[0].removesuffix(".py") in cached_words_in(code)
