"""Adds up a class's results for the report: the hardest questions, the common mistakes and what awaits a person."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct, field

from autograder.course.results import CellResult, Reason, State, StudentResult
from autograder.pages.questions import Outline, QuestionResult, failure_of, questions_of, symptoms_of

Place = tuple[str, str]  # A notebook and a question.
WRONG = (State.FAILED, State.PARTIAL, State.TIMED_OUT, State.CRASHED)


class Tally(Struct):
    """How the class did on one question or test."""

    max_score: float
    states: Counter[str] = field(default_factory=Counter)
    score: float = 0.0
    tests: "dict[str, Tally]" = field(default_factory=dict)

    def add(self, state: str, score: float | None) -> None:
        """Count one student's result."""
        self.states[state] += 1
        if state != State.REVIEW:
            self.score += score or 0

    @property
    def decided(self) -> int:
        """How many students have a mark that no person has still to decide."""
        return self.states.total() - self.states[State.REVIEW]

    @property
    def rate(self) -> float | None:
        """The share with full marks, of those whose mark is decided."""
        return self.states[State.PASSED] / self.decided if self.decided else None


class Group(Struct, kw_only=True):
    """Students who share a mistake, a wrong answer or a reason for review."""

    name: str = ""  # Of the mistake, or of the test that shows the likeness.
    places: dict[Place, None] = field(default_factory=dict)  # An ordered set.
    students: list[str] = field(default_factory=list)
    texts: Counter[str] = field(default_factory=Counter)
    lost: float = 0.0
    example: CellResult | None = None  # The first student's result, where all are wrong alike.

    @property
    def by_behaviour(self) -> bool:
        """Whether their answers returned the same values, and did not merely fail with the same error."""
        return bool(self.example and self.example.diagnosis.behaviour)

    def add(self, student: str, place: Place, text: str, lost: float) -> None:
        """Add a student, with the question, the words for what happened, and the points lost."""
        self.places[place] = None
        if student not in self.students[-1:]:
            self.students.append(student)
        self.texts[text] += 1
        self.lost += lost

    @property
    def text(self) -> str:
        """The commonest words for what happened."""
        return self.texts.most_common(1)[0][0]


class Findings:
    """What the results of a class have in common. `tallies` is by notebook, then by question."""

    def __init__(self, students: Iterable[StudentResult], outlines: dict[str, Outline]) -> None:
        self.tallies: dict[str, dict[str, Tally]] = defaultdict(dict)
        self._mistakes: dict[str, Group] = {}
        self._alike: dict[tuple[Place, object], Group] = {}
        self._queue: dict[Reason, dict[tuple[str, str], Group]] = {reason: {} for reason in Reason}
        for student in students:
            for notebook, results in groupby(student.cells, lambda result: result.notebook):
                outline = outlines.get(notebook) or Outline(title=notebook)
                for question in questions_of(results, outline).values():
                    self._add(student.student, notebook, question)

    @property
    def hardest(self) -> list[tuple[Place, Tally]]:
        """The questions that cost someone points, by pass rate. One that is mostly unmarked has no rate yet."""
        tallies = [((book, name), tally) for book, inside in self.tallies.items() for name, tally in inside.items()]
        marked = [(place, tally) for place, tally in tallies if tally.decided > tally.states[State.REVIEW]]
        imperfect = [(place, tally) for place, tally in marked if tally.rate != 1]
        return sorted(imperfect, key=lambda item: item[1].rate or 0)

    @property
    def mistakes(self) -> list[Group]:
        """Each named mistake, the commonest first."""
        return _largest_first(self._mistakes.values())

    @property
    def alike(self) -> list[Group]:
        """Wrong answers with no named mistake that at least two students share."""
        return _largest_first(group for group in self._alike.values() if len(group.students) > 1)

    @property
    def queue(self) -> dict[Reason, list[Group]]:
        """What awaits a person, by reason. Faults come first, so that essays don't bury them."""
        order = Reason.GRADER, Reason.SUBMISSION, Reason.LIMIT, Reason.WRITTEN
        return {reason: _largest_first(self._queue[reason].values()) for reason in order if self._queue[reason]}

    def _add(self, student: str, notebook: str, question: QuestionResult) -> None:
        """Count one student's result for one question."""
        place = notebook, question.name
        wrong = [result for result in question.counted if result.state in WRONG]
        if question.max_score:
            self._add_to_tally(notebook, question)
        for result in question.results:
            if result.state is State.REVIEW:
                self._add_review(student, place, result)
        for result in wrong:
            for name in result.mistakes:
                group = self._mistakes.setdefault(name, Group(name=name))
                group.add(student, place, result.diagnosis.gist(name), _lost(result))
        if not any(result.mistakes for result in wrong):
            self._add_unnamed_mistake(student, place, [result for result in wrong if not result.diagnosis.unanswered])

    def _add_to_tally(self, notebook: str, question: QuestionResult) -> None:
        tally = self.tallies[notebook].setdefault(question.name, Tally(question.max_score))
        tally.add(State.MISSING if question.unanswered else question.state, question.score)
        if len(question.counted) > 1:
            for result in question.counted:
                test = tally.tests.setdefault(result.grade_id, Tally(result.max_score))
                test.add(State.MISSING if question.unanswered else result.state, result.score)

    def _add_unnamed_mistake(self, student: str, place: Place, wrong: list[CellResult]) -> None:
        """Group a student with those whose answers fail the same tests in the same way."""
        if symptoms := symptoms_of(wrong):
            group = self._alike.setdefault((place, symptoms), Group(name=wrong[0].grade_id, example=wrong[0]))
            group.add(student, place, failure_of(wrong[0]), sum(map(_lost, wrong)))

    def _add_review(self, student: str, place: Place, result: CellResult) -> None:
        reason = result.review_reason or Reason.GRADER
        cause = "" if reason is Reason.WRITTEN else result.detail or result.message
        # One fault of a submission or a limit opens many cells, and a person deals with it once.
        key = place if reason in (Reason.WRITTEN, Reason.GRADER) else ("", cause)
        self._queue[reason].setdefault(key, Group()).add(student, place, cause, result.max_score)


def histogram(scores: Sequence[float], max_score: float) -> list[tuple[float, float, int]]:
    """The scores as at most 21 bars of a round width, each as (from, up to but not including, count)."""
    top = max(max_score, *scores, 1)
    widths = (step * 10.0**power for power in range(400) for step in (1, 2, 5))
    width = next(width for width in widths if top / width <= 20)
    counts = Counter(max(0, math.floor(round(score / width, 9))) for score in scores)
    return [(bar * width, (bar + 1) * width, counts[bar]) for bar in range(math.floor(top / width) + 1)]


def _largest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: (-len(group.students), -group.lost))


def _lost(result: CellResult) -> float:
    return max(0.0, result.max_score - (result.score or 0))
