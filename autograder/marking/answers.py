"""The answers of a class to one question: what each needs from a person, and which are marked together."""

from collections.abc import Hashable, Iterable
from enum import StrEnum

from msgspec import Struct

from autograder.course.marks import Mark, Rubric
from autograder.course.results import CellResult, Reason, State
from autograder.gradebook.marking.standings import Standing
from autograder.grading.fingerprints import digest
from autograder.marking.briefs import Brief
from autograder.marking.likeness import side_by_side
from autograder.marking.work import ClassWork, Gist
from autograder.pages.questions import symptoms_of


class Attention(StrEnum):
    """What an answer needs from a person."""

    OPEN = "open"  # A mark.
    WRONG = "wrong"  # Nothing, but its tests took points, so a grader may give credit or a comment.
    MARKED = "marked"
    SETTLED = "settled"  # Nothing: it passed its tests, or it is blank.
    UNGRADED = "ungraded"  # A run of `grade` first.


class Cause(Struct, frozen=True):
    """Why an answer is in the review queue."""

    reason: Reason
    text: str

    @property
    def id(self) -> str:
        """Stands for the cause in addresses."""
        return digest(self.reason, self.text)[:10]


CHANGED_ANSWER = Cause(Reason.SUBMISSION, "New work has changed this answer, or its result, since it was marked.")
CHANGED_TESTS = Cause(Reason.GRADER, "The tests, the points or the rubric have changed since this mark was given.")


class Answer(Struct, frozen=True):
    """One student's answer to one question, with what follows from its standing and the rubric."""

    standing: Standing
    mark: Mark
    need: Attention
    cause: Cause | None  # None unless it is open for some other reason than that people mark this question.

    @property
    def cause_ids(self) -> set[str]:
        """The causes that keep it in the review queue, or did until it was marked."""
        return {cause.id for cause in (self.cause, cause_of_review(self.standing)) if cause}

    @property
    def id(self) -> str:
        """Stands for the answer in addresses, without naming its student."""
        return self.standing.submission

    @property
    def wrong(self) -> list[CellResult]:
        """The results of the tests that took points."""
        return _wrong(self.standing)


class AnswerGroup(Struct):
    """Answers that take one mark together. Most groups of written answers have one member."""

    brief: Brief
    members: list[Answer]

    @property
    def first(self) -> Answer:
        """The member that is shown. All share its mark, its need and its cause."""
        return self.members[0]


class Board:
    """All the answers to one question, as they were last read."""

    def __init__(self, brief: Brief, work: ClassWork) -> None:
        self.brief, self._work = brief, work
        self.rubric = brief.first_rubric
        self.answers: dict[str, Answer] = {}  # By id.
        self._gists: dict[str, Gist] = {}
        self._likeness: dict[str, Hashable] = {}
        self._order: list[str] = []

    def update(self, standings: Iterable[Standing], rubric: Rubric, *, is_whole_class: bool = False) -> None:
        """Take in standings that were just read or written."""
        fresh = {standing.submission: standing for standing in standings}
        if is_whole_class:
            self.answers = {key: answer for key, answer in self.answers.items() if key in fresh}
        elif rubric != self.rubric:
            fresh = {key: answer.standing for key, answer in self.answers.items()} | fresh
        self.rubric = rubric
        for key, standing in fresh.items():
            self.answers[key] = _answer(standing, rubric)
            self._likeness.pop(key, None)

    def gist(self, answer: Answer) -> Gist:
        """The gist of one of the answers that `groups` has returned."""
        return self._gists[answer.id]

    def groups(self) -> list[AnswerGroup]:
        """The groups in the order of marking. Groups of wrong code come largest first."""
        self._read_gists()
        groups: dict[Hashable, AnswerGroup] = {}
        for key in self._order:
            likeness = self._likeness[key]
            if likeness not in groups:
                groups[likeness] = AnswerGroup(self.brief, [])
            groups[likeness].members.append(self.answers[key])
        if self.brief.is_by_hand:
            return list(groups.values())
        return sorted(groups.values(), key=lambda group: (not group.first.wrong, -len(group.members)))

    def _read_gists(self) -> None:
        """Read the answers that were updated, and put the class in order again if any has another text."""
        is_in_order = len(self._order) == len(self.answers)
        for key in self.answers.keys() - self._likeness.keys():
            answer, before = self.answers[key], self._gists.get(key)
            gist = self._gists[key] = self._work.gist(answer.standing.student, self.brief)
            is_in_order = is_in_order and before is not None and before.text == gist.text
            same_mark = answer.mark, answer.standing.score, answer.need
            self._likeness[key] = _sameness(self.brief, answer, gist), same_mark
        if not is_in_order:
            shuffled = sorted(self.answers, key=lambda key: digest(self.brief.key, key))
            texts = list(dict.fromkeys(self._gists[key].text for key in shuffled))
            places = {texts[index]: place for place, index in enumerate(side_by_side(texts))}
            self._order = sorted(shuffled, key=lambda key: places[self._gists[key].text])


def _wrong(standing: Standing) -> list[CellResult]:
    return [cell for cell in standing.automatic if cell.score is not None and cell.score < cell.max_score]


def _is_blank(result: CellResult) -> bool:
    return result.state is State.MISSING or result.diagnosis.unanswered


def _answer(standing: Standing, rubric: Rubric) -> Answer:
    mark = standing.mark(rubric)
    if standing.awaits_grading:
        return Answer(standing, mark, Attention.UNGRADED, None)
    if standing.entered.reopened:
        return Answer(standing, mark, Attention.OPEN, CHANGED_ANSWER)
    if standing.is_outdated(rubric):
        return Answer(standing, mark, Attention.OPEN, CHANGED_TESTS)
    if standing.score is None:
        return Answer(standing, mark, Attention.OPEN, cause_of_review(standing))
    if mark.is_scored or mark.comment:
        return Answer(standing, mark, Attention.MARKED, None)
    is_wrong = not all(map(_is_blank, _wrong(standing)))
    return Answer(standing, mark, Attention.WRONG if is_wrong else Attention.SETTLED, None)


def cause_of_review(standing: Standing) -> Cause | None:
    """Why the grader left a score to a person, unless that is simply how the question is marked."""
    for cell in standing.automatic:
        if cell.review_reason and cell.review_reason is not Reason.WRITTEN:
            return Cause(cell.review_reason, cell.detail or cell.message)
    return None


def _sameness(brief: Brief, answer: Answer, gist: Gist) -> Hashable:
    """What two answers must share to be marked together: all their work, or for wrong code how it fails its tests."""
    standing = answer.standing
    results = tuple((cell.score, cell.detail if cell.score is None else "") for cell in standing.automatic)
    is_unclear = any(cell.review_reason is Reason.SUBMISSION for cell in standing.automatic)
    needs_own_look = is_unclear or answer.cause in (CHANGED_ANSWER, CHANGED_TESTS)
    if standing.is_apart or needs_own_look or not gist.content:
        return answer.id
    is_decided = all(cell.score is not None for cell in standing.automatic)
    if is_decided and not brief.is_by_hand and (symptoms := symptoms_of(answer.wrong)):
        return results, symptoms
    if gist.is_prose:
        return results, gist.content
    # The basis covers the student's helpers and files. Where nbgrader graded the work, nothing vouches for those.
    basis = standing.bases.get(brief.cells.id) or tuple(standing.bases.values())
    return (results, gist.content, basis) if basis else answer.id
