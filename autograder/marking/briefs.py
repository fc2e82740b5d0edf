"""What a grader is told about each question: its text, its model answer and its first rubric."""

import ast
import re
from collections.abc import Iterator
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from autograder.code.statements import statements_of
from autograder.course.guides import read_guide
from autograder.course.marks import Rubric
from autograder.course.model import Assignment, Cell, Question, Role, Template
from autograder.course.modules import module_of
from autograder.course.prompts import is_prompt
from autograder.course.setting_types import Markers
from autograder.gradebook.marking.standings import QuestionCells
from autograder.grading.fingerprints import digest
from autograder.pages.questions import Outline

_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)


class Brief(Struct, frozen=True, kw_only=True):
    """One question of the assignment, for those who mark it."""

    id: str  # Stands for the question in addresses.
    cells: QuestionCells
    title: str
    template: Template
    points: float
    is_by_hand: bool  # It is a written answer or a task.
    module: str  # The file that holds the answer, if that is not the notebook.
    text: tuple[Cell, ...]  # The cells that ask the question.
    model_answer: Cell | None
    first_rubric: Rubric

    @property
    def key(self) -> str:
        """The question's name in the gradebook."""
        return self.cells.key


def briefs_of(assignment: Assignment, outlines: dict[str, Outline], markers: Markers) -> Iterator[Brief]:
    """A brief for each question that takes a score, in order. Tests that are worth nothing are no part of one."""
    for template in assignment.notebooks:
        for question in template.questions:
            own = [cell for cell in template.cells if cell.grade_id in (question.id, *question.tests)]
            scored = [cell for cell in own if cell.role.has_points and (cell.points or cell.role is not Role.TEST)]
            if not scored:
                continue
            cells = QuestionCells(template.name, question.id, tuple(cell.grade_id for cell in scored))
            module = module_of(question.id) if module_of(question.id) in assignment.modules else ""
            only_subtracts = bool(question.rubric) and all(item.points <= 0 for item in question.rubric)
            yield Brief(
                id=digest(cells.key)[:10],
                cells=cells,
                title=outlines[template.name].label(question.id) if template.name in outlines else question.title,
                template=template,
                points=sum(cell.points for cell in scored),
                is_by_hand=any(cell.role is not Role.TEST for cell in scored),
                module=module,
                text=_text_of(template, own[0]),
                model_answer=_model_answer(assignment, template, question, own[0], markers),
                first_rubric=Rubric(question.rubric, from_full=only_subtracts),
            )


def definition_in(module: str, question_id: str) -> str:
    """The lines of a module that define a question's function or class. The whole module if there are none."""
    name, lines, found = question_id.rpartition(":")[2], module.split("\n"), []
    for node in (statement.node for statement in statements_of(module)):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            start = min(part.lineno for part in (node, *node.decorator_list))
            found += lines[start - 1 : node.end_lineno]
    return "\n".join(found) or module


def _text_of(template: Template, first: Cell) -> tuple[Cell, ...]:
    """The instructor's text that leads up to a question's first cell, from the last heading on."""
    above = template.cells[: template.cells.index(first)][::-1]
    since_last_question = takewhile(lambda cell: cell.role in (Role.PLAIN, Role.LOCKED), above)
    texts = [cell for cell in since_last_question if cell.kind == "markdown"]
    if first.role is Role.TASK:
        texts.insert(0, replace(first, source=first.released))
    if not texts:  # One text may ask several questions.
        texts = [cell for cell in above if cell.kind == "markdown" and not cell.role.is_answer][:1]
    heading = next((position for position, cell in enumerate(texts) if _HEADING.search(cell.source)), len(texts))
    return tuple(reversed(texts[: heading + 1]))


def _model_answer(
    assignment: Assignment, template: Template, question: Question, first: Cell, markers: Markers
) -> Cell | None:
    """The instructor's answer or a task's mark scheme, less the markers and the items that are now the rubric."""
    if module := assignment.modules.get(module_of(question.id)):
        model = Cell(kind="code", source=definition_in(module, question.id))
    elif first.role is Role.TASK:
        released = set(first.released.split("\n"))
        hidden = (line for line in first.source.split("\n") if not line.strip() or line not in released)
        model = replace(first, source="\n".join(hidden))
    else:
        model = replace(first, source=template.reference.get(question.id, ""))
    words = (*markers.solution, *markers.mark_scheme)
    lines = read_guide(model.source, markers=markers).rest.split("\n")
    source = "\n".join(line for line in lines if not is_prompt(line) and not any(word in line for word in words)).strip(
        "\n"
    )
    return replace(model, source=source) if source.strip() else None
