"""The part of `autograder grade` that reads hand-ins, and decides which of a student's attempts counts."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from os.path import relpath
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.lateness import AttemptChoice, AttemptRecord, AttemptScore
from autograder.course.model import Assignment, Role
from autograder.course.results import GradedSubmission, Reason
from autograder.course.settings import Course
from autograder.gradebook.calendar import TermCalendar
from autograder.grading import fingerprints
from autograder.grading.bases import bases_of
from autograder.grading.grader import Grader
from autograder.intake.folder import read_submission
from autograder.intake.model import Submission
from autograder.intake.receipt import NOT_WORK, receipt_of
from autograder.intake.timestamp import read_timestamp
from autograder.lms.kept_attempts import KeptAttempts
from autograder.lms.ledger import read_ledger, take_earlier_notes, take_import_notes


class HandIn(Struct, frozen=True, kw_only=True):
    """One attempt, as read from its folder."""

    submission: Submission
    notes: tuple[str, ...]  # On its time, and from its import.
    time: datetime | None
    has_unclear_time: bool
    is_flagged_late: bool

    @property
    def is_empty(self) -> bool:
        """Whether it holds nothing but what the exchange or an import put there."""
        submission = self.submission
        return not (submission.files.keys() - NOT_WORK or submission.skipped or submission.refusal)


class CountingHandIn(Struct, frozen=True):
    """The attempt to grade, and how it was chosen."""

    hand_in: HandIn
    choice: AttemptChoice
    receipt: str  # Of the folder under submitted/, which tells when the student has handed in again.


class AttemptPicker:
    """Gives each student's counting attempt. Call `compare` once, and then `counting` for each student."""

    def __init__(self, course: Course, assignment: Assignment) -> None:
        self._course, self._assignment, self._name = course, assignment, assignment.name
        self._ledger, self._rule = read_ledger(course.layout, assignment.name), course.term.attempt
        self._attempts: dict[str, list[AttemptRecord]] = {}  # Of the students who have several.
        self._receipts: dict[str, str] = {}

    def compare(self, students: list[str], grader: Grader, rules: str, known: Mapping[str, AttemptScore]) -> None:
        """Find the students' attempts, and score them if the best counts.

        `rules` is a digest of all that decides a score besides the work, and `known` has earlier scores by fingerprint.
        """
        if self._rule == "latest":
            return
        course, scores = self._course, dict(known)
        self._calendar = TermCalendar(course.gradebook)
        kept = KeptAttempts(course.layout, self._assignment, course.inbound, course.clock, self._read_folder)
        fingerprint_of: dict[str, str] = {}  # By folder.
        in_order: list[str] = []  # The fingerprints of the attempts that the grader is given.

        def unscored() -> Iterator[Submission]:
            for student in students:
                self._receipts[student] = receipt_of(self._submitted(student))
                folders = kept.folders(student, is_imported=student in self._ledger.students)
                for folder in folders if len(folders) > 1 else ():
                    hand_in = self._read(student, folder)
                    path = relpath(folder, course.layout.root)
                    record = AttemptRecord(
                        folder=path,
                        time=hand_in.time,
                        is_flagged_late=hand_in.is_flagged_late,
                        is_empty=hand_in.is_empty,
                    )
                    self._attempts.setdefault(student, []).append(record)
                    work, _ = fingerprints.of_submission(hand_in.submission)
                    fingerprint = fingerprint_of[path] = fingerprints.digest(rules, student, work)[:24]
                    if (
                        self._rule == "best"
                        and fingerprint not in scores
                        and fingerprint not in in_order[-len(folders) :]
                    ):
                        in_order.append(fingerprint)
                        yield hand_in.submission

        for graded in grader.grade(unscored()):
            scores[in_order[graded.position]] = self._score_of(graded, in_order[graded.position])
        for student, attempts in self._attempts.items():
            self._attempts[student] = [replace(one, score=scores.get(fingerprint_of[one.folder])) for one in attempts]

    def counting(self, student: str) -> CountingHandIn:
        """The attempt of this student's that is to be graded."""
        folder, choice = self._submitted(student), AttemptChoice(rule=self._rule)
        receipt = self._receipts.get(student) or receipt_of(folder)
        if attempts := self._attempts.get(student):
            position = self._calendar.counting_attempt(self._name, student, attempts)
            assert position is not None
            choice = replace(choice, attempts=tuple(attempts), position=position)
            folder = choice.folder(self._course.layout, self._name, student)
        return CountingHandIn(self._read(student, folder), choice, receipt)

    def _submitted(self, student: str) -> Path:
        return self._course.layout.folder("submitted", self._name, student)

    def _read_folder(self, folder: Path, student: str) -> Submission:
        layout, options = self._course.layout, self._course.options
        return read_submission(folder, student, ignore=layout.ignore, options=options, given=self._assignment.files)

    def _read(self, student: str, folder: Path) -> HandIn:
        submission, imported = self._read_folder(folder, student), self._ledger.students.get(student)
        if folder == self._submitted(student):
            submission, notes = take_import_notes(submission, self._ledger)
            is_flagged_late = bool(imported and imported.late)
        else:
            submission, notes = take_earlier_notes(submission)
            is_flagged_late = bool(notes)
        time, time_note = read_timestamp(submission, self._course.clock)
        may_be_late = bool(time_note or (imported and replace(imported, late=is_flagged_late).may_be_late))
        return HandIn(
            submission=submission,
            notes=(time_note, *notes) if time_note else notes,
            time=time,
            has_unclear_time=may_be_late and not time,
            is_flagged_late=is_flagged_late,
        )

    def _score_of(self, graded: GradedSubmission, fingerprint: str) -> AttemptScore:
        by_hand, undecided = [], 0.0
        for template, notebook in zip(self._assignment.notebooks, graded.notebooks, strict=True):
            bases = bases_of(template, [ran.cell for ran in notebook.cells], {})
            by_hand += [bases.get(cell.grade_id) for cell in template.cells if cell.role in (Role.WRITTEN, Role.TASK)]
            undecided += sum(
                one.max_score for one in notebook.results if one.review_reason not in (None, Reason.WRITTEN)
            )
        return AttemptScore(
            fingerprint="" if graded.faulty else fingerprint,
            points={book.name: sum(result.score or 0.0 for result in book.results) for book in graded.notebooks},
            attainable={
                book.name: sum(one.max_score if one.score is None else one.score for one in book.results)
                for book in graded.notebooks
            },
            undecided=undecided,
            by_hand=fingerprints.digest(by_hand)[:12],
        )
