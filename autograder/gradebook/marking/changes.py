"""The changes that a grader can make to a question. Each is checked, written and recorded in one transaction."""

from collections.abc import Collection, Mapping

import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.marks import Mark, Rubric
from autograder.gradebook.marking.entries import Entry, write_entries
from autograder.gradebook.marking.history import Author, ChangeLog
from autograder.gradebook.marking.standings import QuestionCells, Standing, StandingReader
from autograder.gradebook.records import Entered, StoredChange, StoredMark
from autograder.gradebook.registered import read_registered
from autograder.grading.fingerprints import digest

_HALF = 12


class StaleView(Exception):
    """A change was refused, because what the grader saw is no longer so. The text is for them."""


def view_of(standing: Standing, rubric: Rubric) -> str:
    """A digest of all that a grader relies on when they mark this answer: half for the work, and half for its mark."""
    results = [(cell.score, cell.max_score) for cell in standing.automatic]
    return digest(standing.bases, results, rubric.from_full)[:_HALF] + standing.version[:_HALF]


class QuestionEditor:
    """Makes one change to one question, within a writing transaction. `changed` then holds the new standings.

    `first_rubric` is the one from the source. It is stored with the first change, so that an edit of the source never
    moves a mark.
    """

    def __init__(
        self, connection: sql.Connection, name: str, question: QuestionCells, first_rubric: Rubric, author: Author
    ) -> None:
        self._connection, self._name, self._question, self._author = connection, name, question, author
        self._registered = read_registered(connection, name)
        self.history = ChangeLog(connection, self._registered.id)
        stored = self.history.rubrics().get(question.key)
        if stored is None:
            self.history.store_rubric(question.key, first_rubric)
        self.rubric = first_rubric if stored is None else stored
        self.changed: list[Standing] = []

    def give(self, mark: Mark, seen: Mapping[str, str]) -> None:
        """Give a mark to these students. `seen` has the `view_of` each one's answer, as the grader had it."""
        standings = self._as_seen(seen)
        known = {item.id for item in self.rubric.items}.union(*(one.mark(self.rubric).items for one in standings))
        if not known.issuperset(mark.items):
            raise StaleView("An item that you chose has been removed from the rubric.")
        self._commit([(one, self._with_mark(one, mark)) for one in standings], StoredChange(kind="mark", mark=mark))

    def set_apart(self, seen: Mapping[str, str], *, is_apart: bool) -> None:
        """Take these students' answers out of their group, or put them back."""
        entries = []
        for standing in self._as_seen(seen):
            record = self._record(standing, standing.mark(self.rubric), standing.entered.scores)
            entries.append((standing, replace(standing.entered, record=replace(record, is_apart=is_apart))))
        self._commit(entries, StoredChange(kind="apart" if is_apart else "together"))

    def change_rubric(self, rubric: Rubric, *, seen: Rubric, undoes: str | None = None) -> None:
        """Replace the rubric, which the grader knew as `seen`, and score every mark that it affects again."""
        if seen != self.rubric:
            raise StaleView("Someone has changed the rubric since.")
        self.rubric = rubric
        self.history.store_rubric(self._question.key, rubric)
        standings = [one for one in self._read(None) if one.record]
        entries = [(one, self._rescored(one)) for one in standings]
        entries = [(one, entered) for one, entered in entries if entered != one.entered]
        rescored = sum(entered.scores != one.entered.scores for one, entered in entries)
        self._commit(entries, StoredChange(kind="rubric", rubrics=(seen, rubric), rescored=rescored), undoes)

    def undo(self, change_id: str) -> None:
        """Take a change back, for each answer that nobody has changed since."""
        change = self.history.find(change_id)
        assert change is not None
        content = change.content
        if change.undone_by:
            raise StaleView(f"{change.undone_by} has already taken that back.")
        if content.rubrics:
            self.change_rubric(content.rubrics[0], seen=content.rubrics[1], undoes=change.id)
            return
        untouched = [one for one in self._read(content.before) if one.version == content.versions[one.student]]
        if not untouched:
            raise StaleView("That mark or its answer has changed since. Open the answer to change its mark.")
        entries = [(one, self._rescored(replace(one, entered=content.before[one.student]))) for one in untouched]
        self._commit(entries, StoredChange(kind="undo", skipped=len(content.before) - len(entries)), change.id)

    def _read(self, students: Collection[str] | None) -> list[Standing]:
        return list(StandingReader(self._connection, self._name, [self._question], students).standings())

    def _as_seen(self, seen: Mapping[str, str]) -> list[Standing]:
        standings = self._read(seen)
        if len(standings) < len(seen):
            raise StaleView("This question or this submission is no longer in the gradebook.")
        for standing in standings:
            if (view := view_of(standing, self.rubric)) != seen[standing.student]:
                is_same_work = view[:_HALF] == seen[standing.student][:_HALF]
                raise StaleView(_what_changed(standing, is_same_work=is_same_work, is_of_group=len(seen) > 1))
        return standings

    def _with_mark(self, standing: Standing, mark: Mark) -> Entered:
        """What is entered for an answer once it has this mark. Scores stay as they are if only the words change."""
        entered, scoring = standing.entered, standing.scoring(self.rubric)
        if not mark.has_points_of(standing.mark(self.rubric)):
            scoring.require_in_range(mark)
            entered = replace(entered, scores=scoring.manual_scores(mark), reopened={})
        if mark.is_scored or mark.comment or not entered.earlier_comment:
            entered = replace(entered, comment=mark.comment, earlier_comment=None)
        return replace(entered, record=self._record(standing, mark, entered.scores))

    def _record(self, standing: Standing, mark: Mark, scores: dict[str, float]) -> StoredMark:
        """Our record of a mark. If the mark awaits a new look and gets none here, the record keeps what it was."""
        question, author, scoring = self._question, self._author, standing.scoring(self.rubric)
        old, applied, cells = standing.entered.record, scoring.applied(mark), scoring.cells
        if not mark.is_scored and old and old.scores == scores and standing.earlier_mark(self.rubric):
            mark, applied, cells = replace(old.mark, comment=mark.comment, note=mark.note), old.applied, old.cells
        return StoredMark(
            mark=mark,
            applied=applied,
            cells=cells,
            scores=scores,
            bases=standing.bases,
            holds_comment=question.id not in self._registered.notebooks[question.notebook].commented,
            is_apart=standing.is_apart,
            grader=author.grader,
            time=author.time,
            change=author.change,
        )

    def _rescored(self, standing: Standing) -> Entered:
        """What is entered for an answer, with its mark worked out under the present rubric."""
        record, scoring = standing.record, standing.scoring(self.rubric)
        if record is None or not record.mark.is_scored:
            return standing.entered
        applied = scoring.applied(record.mark)
        if (applied.items, applied.from_full) == (record.applied.items, record.applied.from_full):
            return standing.entered
        mark, score = record.mark, standing.score
        if not record.applied.items and not scoring.items_of(mark) and score is not None:
            # Points that were given outright stay, wherever the rubric now starts from.
            mark = replace(mark, adjustment=scoring.mark_for(score).adjustment)
        scores = scoring.manual_scores(mark)
        record = replace(record, mark=mark, applied=scoring.applied(mark), scores=scores, cells=scoring.cells)
        return replace(standing.entered, scores=scores, record=record)

    def _commit(self, entries: list[Entry], change: StoredChange, undoes: str | None = None) -> None:
        write_entries(self._connection, self._registered, entries)
        self.changed = [replace(standing, entered=entered) for standing, entered in entries]
        if not change.rubrics:  # A rubric is taken back by scoring again, which needs no copy of the marks.
            change = replace(
                change,
                before={standing.student: standing.entered for standing, _ in entries},
                versions={standing.student: standing.version for standing in self.changed},
                score=self.changed[0].score,
            )
        self.history.add(self._author, self._question.key, replace(change, time=self._author.time), undoes)


def _what_changed(standing: Standing, *, is_same_work: bool, is_of_group: bool) -> str:
    answer = "an answer in this group" if is_of_group else "this answer"
    record = standing.record
    if not is_same_work:
        return f"While you had {answer} open, its work, its tests or the start of its rubric changed."
    if record and record.mark.comment == standing.entered.comment:
        return f"{record.grader} saved {answer} while you had it open."
    return f"The mark of {answer} was changed in the formgrader, or taken back, while you had it open."
