"""What simulated students write: the reference, a named mistake, some other slip, or nothing."""

import random
from dataclasses import dataclass

from autograder.authoring.markers import unmarked
from autograder.authoring.mutants import mutants
from autograder.course.model import Cell, Role, Template
from autograder.course.setting_types import Markers
from autograder.inlining.keys import NamedMistake, named_mistakes

_ESSAY = "This is a simulated student's answer. A person would read and mark it in the formgrader."


@dataclass(frozen=True)
class _Question:
    cell: Cell
    right: str
    mistakes: list[NamedMistake]
    slips: list[str]  # Only a couple, so that several students go wrong alike.
    difficulty: float


class Paper:
    """One notebook's questions, with the ways in which this class will get them wrong."""

    def __init__(self, template: Template, markers: Markers, rng: random.Random) -> None:
        named = named_mistakes(template)
        self._questions = []
        for cell in template.cells:
            if not cell.role.is_answer:
                continue
            reference = template.reference.get(cell.grade_id, cell.source)
            # A changed `while` loop may never end, and nobody should wait for that in a simulation.
            changes = mutants(reference, markers) if cell.role is Role.ANSWER and "while " not in reference else []
            plausible = [unmarked(one.source, markers) for one in changes if one.kind != "operator"]
            mistakes = [mistake for mistake in named if mistake.answer == cell.grade_id]
            slips = rng.sample(plausible, min(2, len(plausible)))
            difficulty = rng.uniform(0.4, 1.0) + 0.15 * min(len({mistake.id for mistake in mistakes}), 4)
            self._questions.append(_Question(cell, unmarked(reference, markers), mistakes, slips, difficulty))

    def answer(self, weakness: float, habits: set[str], rng: random.Random) -> dict[str, str]:
        """One student's text by grade_id. `habits` gains their mistakes, which they then tend to repeat."""
        answers = {}
        gives_up = rng.random() < 0.4 * weakness
        attempted = rng.randrange(len(self._questions) + 1) if gives_up else None
        for question in self._questions[:attempted]:
            if question.cell.role is Role.WRITTEN and question.cell.kind != "code":
                text = _ESSAY if rng.random() > weakness / 2 else None
            else:
                text = _attempt(question, weakness, habits, rng)
            if text is not None:
                answers[question.cell.grade_id] = text
        return answers


def _attempt(question: _Question, weakness: float, habits: set[str], rng: random.Random) -> str | None:
    usual = [mistake for mistake in question.mistakes if mistake.id in habits]
    if usual and rng.random() < 0.7:
        return usual[0].source
    if rng.random() > weakness * question.difficulty:
        return question.right
    roll = rng.random()
    if question.mistakes and roll < 0.8:
        # An instructor thinks of the commonest mistake first.
        weights = [1 / rank for rank in range(1, len(question.mistakes) + 1)]
        mistake = rng.choices(question.mistakes, weights)[0]
        habits.add(mistake.id)
        return mistake.source
    return rng.choice(question.slips) if question.slips and roll < 0.95 else None
