"""The loop inside `autograder grade`: reads each folder, skips what is unchanged, grades the rest and stores it."""

import os
import sys
import time
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from msgspec.structs import replace
from tqdm import tqdm

from autograder.commands.grade_attempts import AttemptPicker
from autograder.commands.grade_summary import Summary
from autograder.commands.progress import StudentCounter, showing_progress
from autograder.course.model import Assignment, Files, Template
from autograder.course.results import GradedNotebook, GradedSubmission, Reason
from autograder.course.settings import Course
from autograder.errors import InputError
from autograder.gradebook import earlier_runs
from autograder.gradebook.autograded.folders import AutogradedFolders
from autograder.gradebook.autograded.marked_copies import keep_copies, remove_other_copies
from autograder.gradebook.marks import MarkedWork, NeededCopies, read_marked_work
from autograder.gradebook.migration import migrate
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.records import StoredNotebook, StoredResult
from autograder.gradebook.writer import NewGrades, prepare_for_grades, write_grades
from autograder.grading import fingerprints
from autograder.grading.bases import bases_of
from autograder.grading.grader import Grader
from autograder.intake.model import Submission
from autograder.intake.receipt import NOT_WORK
from autograder.words import printable

# Grades are stored after this many seconds or this many students, so an interruption loses little.
BATCH_SECONDS, BATCH_STUDENTS = 1.0, 200


class _UnderWay(NamedTuple):
    """What is known of a submission before the grader has finished with it."""

    grades: NewGrades  # With no scores yet.
    handed_in: list[str]  # The paths in the student's folder.


class Batch:
    """One run of `grade` over some students. It counts what it does in the summary."""

    def __init__(
        self, course: Course, assignment: Assignment, grader: Grader, summary: Summary, *, force: bool
    ) -> None:
        self._course, self._assignment, self._grader, self._summary = course, assignment, grader, summary
        self._force = force
        self._folders = AutogradedFolders(course.layout, assignment, course.autograded_file_mode)
        self._picker = AttemptPicker(course, assignment)
        self._materials = fingerprints.materials_of(assignment)
        self._environment = _digest_of_environment(grader.policy.readable)
        self._under_way: dict[str, _UnderWay] = {}  # By student.
        self._staged: list[NewGrades] = []  # Graded, with their folders written aside, and not yet stored.

    def grade(self, students: list[str]) -> None:
        """Grade those of these students whose stored grades are not current."""
        gradebook, name = self._course.gradebook, self._assignment.name
        migrate(gradebook, name)
        self._tests = prepare_for_grades(gradebook, name, self._materials)
        self._last_gradings = earlier_runs.read_last_gradings(gradebook, name)
        with showing_progress(name, len(students)) as progress:
            self._rules = self._consult_reference()
            self._compare_attempts(students)
            last_stored = time.monotonic()
            try:
                for graded in self._grader.grade(self._changed_submissions(students, progress), when_quiet=self._store):
                    self._stage(graded)
                    progress.update()
                    if len(self._staged) >= BATCH_STUDENTS or time.monotonic() > last_stored + BATCH_SECONDS:
                        self._store()
                        last_stored = time.monotonic()
            finally:  # What was graded before an interruption is kept.
                self._store()

    def _consult_reference(self) -> str:
        """Run the reference solution, or reuse its last run. Returns the class-wide part of each fingerprint.

        A run with a failed test is never reused, because the fix may lie anywhere.
        """
        course, name, grader = self._course, self._assignment.name, self._grader
        tests = fingerprints.of_assignment(self._assignment, course.running, sandbox=grader.policy.sandbox)
        fingerprint = fingerprints.digest(tests, self._environment)
        stored = None if self._force else earlier_runs.read_reference_run(course.gradebook, name, fingerprint)
        if stored:
            grader.known = stored
        elif not grader.known.faults:
            earlier_runs.store_reference_run(course.gradebook, name, fingerprint, grader.known)
        given = {(book.name, grade_id) for book in self._assignment.notebooks for grade_id in book.full_credit}
        templates = {template.name: template for template in self._assignment.notebooks}
        self._summary.reference_faults = {
            (notebook, templates[notebook].name_of(grade_id)): why
            for (notebook, grade_id), why in grader.known.faults.items()
            if (notebook, grade_id) not in given
        }
        return fingerprints.digest(tests, sorted(grader.known.faults))

    def _compare_attempts(self, students: list[str]) -> None:
        """Have the picker find and score the students' attempts. Scores from the last run are reused."""
        attempts = (one for last in self._last_gradings.values() for one in last.attempt.attempts)
        known = {} if self._force else {one.score.fingerprint: one.score for one in attempts if one.score}
        self._picker.compare(students, self._grader, fingerprints.digest(self._rules, self._environment), known)

    def _changed_submissions(self, students: list[str], progress: StudentCounter) -> Iterator[Submission]:
        """Read each student's folder, as the grader asks for it, and yield those that need grading."""
        for student in students:
            counting = self._picker.counting(student)
            hand_in, submission = counting.hand_in, counting.hand_in.submission
            work, rest = fingerprints.of_submission(submission)
            facts = counting.receipt, counting.choice, hand_in.notes, hand_in.has_unclear_time, self._course.clock
            fingerprint = fingerprints.digest(self._rules, work, rest, facts)
            if self._is_unchanged(student, fingerprint):
                self._summary.unchanged += 1
                progress.update()
                continue
            result = StoredResult(
                work=work,
                receipt=counting.receipt,
                materials=self._materials,
                notes=hand_in.notes,
                has_unclear_time=hand_in.has_unclear_time,
                attempt=counting.choice,
            )
            grades = NewGrades(student=student, fingerprint=fingerprint, timestamp=hand_in.time, result=result)
            self._under_way[student] = _UnderWay(grades, list(submission.files))
            yield submission

    def _is_unchanged(self, student: str, fingerprint: str) -> bool:
        last = self._last_gradings.get(student)
        if self._force or last is None:
            return False
        return last.is_current(fingerprint, self._environment) and self._folders.is_whole(student)

    def _stage(self, graded: GradedSubmission) -> None:
        """Write a graded submission's folder aside, and queue its grades."""
        grades, handed_in = self._under_way.pop(graded.student)
        # A notebook must not write its own time or secret, which decide who can fetch its feedback.
        files = {path: data for path, data in graded.files.items() if path not in NOT_WORK or path in handed_in}
        graded = replace(graded, notes=graded.notes + grades.result.notes, files=files)
        grades = self._with_scores(grades, graded, _own_files(self._assignment, graded, handed_in))
        self._folders.stage(graded)
        self._staged.append(grades)

    def _with_scores(self, grades: NewGrades, graded: GradedSubmission, own_files: Files) -> NewGrades:
        """The record of a submission, completed with what came of grading it."""
        result = replace(
            grades.result,
            environment=self._environment if graded.lacked_something else "",
            notebooks={
                template.name: self._stored_notebook(template, notebook, own_files, grades.result.work)
                for template, notebook in zip(self._assignment.notebooks, graded.notebooks, strict=True)
            },
            cells=graded.results,
            notes=graded.notes,
            empty=graded.is_empty,
        )
        marked_work = MarkedWork()
        if graded.student not in self._last_gradings:  # Then we may have no record of what people marked.
            marked_work = read_marked_work(self._course.layout, self._assignment, graded.student, own_files)
        fingerprint = "" if graded.faulty else grades.fingerprint  # With none, the next run tries again.
        return replace(
            grades, fingerprint=fingerprint, result=result, marked_work=marked_work, unanswered=graded.unanswered
        )

    def _stored_notebook(self, template: Template, notebook: GradedNotebook, files: Files, work: str) -> StoredNotebook:
        bases = bases_of(template, [ran.cell for ran in notebook.cells], files)
        # Where intake could not tell which work was meant, a person marks from all that was handed in.
        unclear = [result.grade_id for result in notebook.results if result.review_reason is Reason.SUBMISSION]
        bases |= dict.fromkeys(unclear, work[:12])
        return StoredNotebook(path=notebook.path, tests=self._tests[template.name], bases=bases)

    def _store(self) -> None:
        """Store the queued grades. Their folders move into place only once the gradebook has them."""
        staged, self._staged = self._staged, []
        students = [grades.student for grades in staged]
        if not students:
            return
        try:
            needed_copies = write_grades(self._course.gradebook, self._assignment.name, staged)
        except InputError:
            for student in students:
                self._folders.discard(student)
            raise
        for student, copies in needed_copies.items():
            self._keep_marked_work(student, copies)
        for student in students:
            self._folders.publish(student)
        self._summary.graded += len(students)
        refresh_penalties(self._course.gradebook, self._assignment.name, students)

    def _keep_marked_work(self, student: str, copies: NeededCopies) -> None:
        """Keep the work that reopened marks were given to. The grades are stored by now, so a failure only warns."""
        layout, assignment = self._course.layout, self._assignment
        try:
            keep_copies(layout, assignment, student, copies.new, self._course.autograded_file_mode)
            remove_other_copies(layout, assignment.name, student, copies.all)
        except OSError as error:
            warning = f"warning: No copy was kept of the work by {student} that was marked before: {error}"
            tqdm.write(printable(warning), file=sys.stderr)


def _own_files(assignment: Assignment, graded: GradedSubmission, handed_in: list[str]) -> Files:
    """The student's own files beside the notebooks, without the instructor's and without what the notebooks wrote."""
    names = {basename(path) for path in handed_in}
    has_zip = any(name.lower().endswith(".zip") for name in names)  # A zip may have held a file of any name.
    return {
        path: content
        for path, content in graded.files.items()
        if (has_zip or basename(path) in names or path in assignment.modules)
        and path not in NOT_WORK
        and content != assignment.files.get(path)
    }


def _digest_of_environment(readable: tuple[str, ...]) -> str:
    """A digest of the installed packages and the readable data. A folder's time changes when a file is added to it."""
    folders = [*readable, *(path for path in sys.path if path.endswith("-packages") and os.path.isdir(path))]
    return fingerprints.digest(sys.version, sys.prefix, [os.stat(folder).st_mtime_ns for folder in folders])[:16]
