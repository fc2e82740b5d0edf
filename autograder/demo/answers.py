"""What simulated students write: the reference, a named mistake, some other slip, or nothing."""

import random
from dataclasses import dataclass, field

from autograder.authoring.markers import unmarked
from autograder.authoring.mutants import mutants
from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.modules import module_of
from autograder.course.setting_types import Markers
from autograder.inlining.keys import NamedMistake, named_mistakes

# From the strongest student's to the weakest's.
_ESSAYS = (
    "This simulated student makes every point, gives the reason for each, and says where the claim stops.",
    "This simulated student makes every point, and gives the reason for each.",
    "This simulated student makes the first two points, and gives the reason for each.",
    "This simulated student makes the first two points, but gives no reason.",
    "This simulated student makes only the first point.",
    "This simulated student repeats the question in other words.",
)


@dataclass(frozen=True)
class SimulatedStudent:
    """How well one student does, over all the notebooks of an assignment."""

    weakness: float  # From 0, who gets everything right, to 1.
    habits: set[str] = field(default_factory=set)  # The ids of the mistakes made so far, which tend to be repeated.


@dataclass(frozen=True)
class _PossibleAnswers:
    """What the class may write in one answer cell, and how hard the class finds that question."""

    cell: Cell
    right: str
    mistakes: list[NamedMistake]
    slips: list[str]  # Wrong answers that have no name. Only a couple, so that several students go wrong alike.
    difficulty: float


class Paper:
    """One notebook's questions, with the ways in which this class will get them wrong."""

    def __init__(
        self, template: Template, markers: Markers, rng: random.Random, all_mistakes: list[NamedMistake]
    ) -> None:
        self._questions = []
        for cell in template.cells:
            if not cell.role.is_answer:
                continue
            reference = template.reference.get(cell.grade_id, cell.source)
            mistakes = [mistake for mistake in all_mistakes if module_of(mistake.answer) == cell.grade_id]
            plausible = _plausible_slips(cell, reference, markers)
            slips = rng.sample(plausible, min(2, len(plausible)))
            # A question for which the instructor foresaw many mistakes is a hard one.
            difficulty = rng.uniform(0.4, 1.0) + 0.15 * min(len({mistake.id for mistake in mistakes}), 4)
            self._questions.append(_PossibleAnswers(cell, unmarked(reference, markers), mistakes, slips, difficulty))

    def answer(self, student: SimulatedStudent, rng: random.Random) -> dict[str, str]:
        """Make up one student's answers, by grade_id. A question that they leave blank has no entry."""
        attempted = self._questions
        gives_up = rng.random() < 0.4 * student.weakness
        if gives_up:
            attempted = attempted[: rng.randrange(len(attempted) + 1)]
        answers = {}
        for question in attempted:
            if question.cell.role is Role.WRITTEN and question.cell.kind != "code":
                essay = _ESSAYS[int(student.weakness**0.5 * len(_ESSAYS)) % len(_ESSAYS)]
                text = essay if rng.random() > student.weakness / 2 else None
            else:
                text = _code_answer(question, student, rng)
            if text is not None:
                answers[question.cell.grade_id] = text
        return answers


def modules_paper(assignment: Assignment, markers: Markers, rng: random.Random) -> Paper:
    """The assignment's modules as one more paper, in which each file is an answer with its path for an id."""
    cells = tuple(Cell(kind="code", source="", role=Role.ANSWER, grade_id=path) for path in assignment.modules)
    named = (mistake for template in assignment.notebooks for mistake in named_mistakes(template))
    return Paper(Template(name="modules", cells=cells, reference=assignment.modules), markers, rng, list(named))


def _plausible_slips(cell: Cell, reference: str, markers: Markers) -> list[str]:
    """The versions of a reference answer with one small change that a student might make."""
    # A changed `while` loop may never end, and nobody should wait for that in a simulation.
    if cell.role is not Role.ANSWER or "while " in reference:
        return []
    return [unmarked(mutant.source, markers) for mutant in mutants(reference, markers) if mutant.kind != "operator"]


def _code_answer(question: _PossibleAnswers, student: SimulatedStudent, rng: random.Random) -> str | None:
    """Draw the student's code for one question, or None for a blank. A named mistake joins their habits."""
    habitual = [mistake for mistake in question.mistakes if mistake.id in student.habits]
    if habitual and rng.random() < 0.7:
        return habitual[0].source
    if rng.random() > student.weakness * question.difficulty:
        return question.right
    roll = rng.random()
    if question.mistakes and roll < 0.8:
        # An instructor thinks of the commonest mistake first.
        weights = [1 / rank for rank in range(1, len(question.mistakes) + 1)]
        mistake = rng.choices(question.mistakes, weights)[0]
        student.habits.add(mistake.id)
        return mistake.source
    if question.slips and roll < 0.95:
        return rng.choice(question.slips)
    return None
