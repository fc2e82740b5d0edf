"""Reads how students stand on questions: what the tests gave, and what people have entered."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sql
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.lateness import AttemptChoice
from autograder.course.marks import Mark, Rubric, ScoredCell, Scoring
from autograder.course.results import CellResult
from autograder.gradebook import database as db
from autograder.gradebook.automatic import NO_RECORD, AutomaticResults, blank_result
from autograder.gradebook.records import Entered, StoredMark, StoredResult, cell_key
from autograder.gradebook.registered import read_registered
from autograder.gradebook.rows import AssignmentRows
from autograder.grading.fingerprints import digest


class QuestionCells(Struct, frozen=True):
    """A question as the gradebook sees it."""

    notebook: str
    id: str  # The cell that takes its comment, if it has one.
    scored: tuple[str, ...]  # The cells that take its score.

    @property
    def key(self) -> str:
        """The question's name among all those of the assignment."""
        return cell_key(self.notebook, self.id)


class Standing(Struct, frozen=True, kw_only=True):
    """One student's question, as the gradebook has it."""

    student: str
    submission: str  # The id of its row, which is random and so names nobody.
    question: QuestionCells
    automatic: tuple[CellResult, ...]  # Each scored cell's result before any mark.
    rows: tuple[Any, ...]  # Each scored cell's row of grades. `entered` has its manual score as it is now.
    entered: Entered
    bases: dict[str, str]  # By grade_id, where they are known: see `grading.bases`.
    receipt: str  # Of the hand-in that was graded. Empty if nbgrader graded it.
    attempt: AttemptChoice
    awaits_grading: bool  # The tests have changed since, or the student has handed in again.

    def scoring(self, rubric: Rubric) -> Scoring:
        """The arithmetic of marks on this answer."""
        pairs = zip(self.automatic, self.rows, strict=True)
        return Scoring(rubric, [ScoredCell(cell.grade_id, row.auto_score, cell.max_score) for cell, row in pairs])

    @property
    def score(self) -> float | None:
        """The question's score, or None while a person has to decide."""
        if self.entered.reopened:
            return None
        manual = self.entered.scores
        scores = [manual.get(cell.grade_id, cell.score) for cell in self.automatic]
        return None if None in scores else round(math.fsum(score or 0.0 for score in scores), 9)

    @property
    def record(self) -> StoredMark | None:
        """Our record of the mark, so long as it still describes the scores."""
        record = self.entered.record
        if record and not self.entered.reopened and record.describes(self.entered.scores, self.bases):
            return record
        return None

    @property
    def is_apart(self) -> bool:
        """Whether a grader took this answer out of its group."""
        record = self.entered.record
        return bool(record and record.is_apart and record.is_about(self.bases))

    @property
    def version(self) -> str:
        """A digest that changes with the work and with whatever a person enters, but not with the rubric."""
        entered = self.entered
        scores = None if self.record else entered.scores
        return digest(
            self.bases, scores, entered.comment, [*entered.reopened], entered.record and entered.record.change
        )

    def is_outdated(self, rubric: Rubric) -> bool:
        """Whether the mark was given under other tests, points or items, in a way that matters to its score."""
        record, scoring = self.record, self.scoring(rubric)
        if record is None:
            return False
        # A mark misses a change of the rubric while it is reopened, and may count again later.
        return record.is_outdated(scoring.cells) or scoring.applied(record.mark).items != record.applied.items

    def mark(self, rubric: Rubric) -> Mark:
        """The mark as it stands. The formgrader's is an adjustment, and one that needs a new look is unscored."""
        entered, record, score = self.entered, self.record, self.score
        if record and record.mark.is_scored:
            points = Mark() if self.is_outdated(rubric) else record.mark
        elif entered.scores and score is not None:
            points = self.scoring(rubric).mark_for(score)
        else:
            points = Mark()
        comment = "" if entered.earlier_comment else entered.comment
        return replace(points, comment=comment, note=entered.record.mark.note if entered.record else "")

    def score_with(self, mark: Mark, rubric: Rubric) -> float | None:
        """The question's score if this mark were saved, or None if a person would still have to decide."""
        if mark.has_points_of(self.mark(rubric)):
            return None if self.is_outdated(rubric) else self.score
        scoring = self.scoring(rubric)
        scoring.require_in_range(mark)
        return replace(self, entered=Entered(scores=scoring.manual_scores(mark))).score

    def earlier_mark(self, rubric: Rubric) -> Mark | None:
        """The mark that needs a new look, if there is one."""
        entered, record = self.entered, self.entered.record
        if not entered.reopened and not self.is_outdated(rubric):
            return None
        scoring = self.scoring(rubric)
        mark = scoring.mark_for(math.fsum(entered.scores.get(one.grade_id, one.score or 0.0) for one in self.automatic))
        if record and record.mark.is_scored and record.scores == entered.scores:
            mark = record.mark
        return replace(scoring.within_range(mark), comment=entered.comment)


class StandingReader:
    """Fetches the rows of some questions, for some students or for all. `standings` then needs no connection."""

    def __init__(
        self,
        connection: sql.Connection,
        name: str,
        questions: Sequence[QuestionCells],
        students: Collection[str] | None = None,
    ) -> None:
        self.registered = read_registered(connection, name)
        self._questions = questions
        self._automatic = AutomaticResults(connection, self.registered, name)
        cells = {(one.notebook, grade_id) for one in questions for grade_id in (one.id, *one.scored)}
        self._rows = AssignmentRows(connection, self.registered.only(cells), students)

    def standings(self) -> Iterator[Standing]:
        """The standing of each graded student on each question. A question that a build has changed is left out."""
        for student, grades in self._rows.grades.items():
            row = self._rows.results.get(student)
            stored = db.decode(row, StoredResult) if row else NO_RECORD
            for question in self._questions:
                if student and all((question.notebook, grade_id) in grades for grade_id in question.scored):
                    yield self._standing(student, question, stored)

    def _standing(self, student: str, question: QuestionCells, stored: StoredResult) -> Standing:
        notebook, grades = question.notebook, self._rows.grades[student]
        graded = self.registered.notebooks[notebook].graded
        blanks = [blank_result(notebook, grade_id, graded[grade_id].points) for grade_id in question.scored]
        automatic = list(self._automatic.of(blanks, stored, grades))
        rows = tuple(grades[notebook, grade_id] for grade_id in question.scored)
        bases = stored.bases_of(notebook, (question.id, *question.scored))
        return Standing(
            student=student,
            submission=self._rows.submissions[student],
            question=question,
            automatic=tuple(one.result for one in automatic),
            rows=rows,
            entered=self._entered(student, question, stored, dict(zip(question.scored, rows, strict=True))),
            bases=bases,
            receipt=stored.receipt,
            attempt=stored.attempt,
            awaits_grading=any(one.is_stale for one in automatic),
        )

    def _entered(self, student: str, question: QuestionCells, stored: StoredResult, rows: dict[str, Any]) -> Entered:
        notebook = question.notebook
        record_row = self._rows.marks[student].get((notebook, question.id))
        record: StoredMark | None = db.decode(record_row, StoredMark) if record_row else None
        comment = self._rows.comments[student].get((notebook, question.id), "")
        earlier_comment = stored.earlier_comment(notebook, question.id, comment)
        if record and record.holds_comment:
            comment = record.mark.comment
            earlier_comment = record.earlier_comment(stored.bases_of(notebook, record.bases))
        reopened = {grade_id: stored.reopened_mark(notebook, grade_id, row) for grade_id, row in rows.items()}
        return Entered(
            scores={grade_id: row.manual_score for grade_id, row in rows.items() if row.manual_score is not None},
            comment=comment,
            record=record,
            reopened={grade_id: mark for grade_id, mark in reopened.items() if mark},
            earlier_comment=earlier_comment,
        )
