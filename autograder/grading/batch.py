"""`autograder grade`: reads a class's folders, grades what has changed, and has it written down."""

import time
from collections.abc import Iterator

from msgspec.structs import replace
from tqdm import tqdm

from autograder.authoring.unbuilt import unbuilt_changes
from autograder.course.model import Assignment
from autograder.course.settings import Course
from autograder.engine.pool import cores
from autograder.errors import InputError, suggest
from autograder.gradebook.autograded import Folders
from autograder.gradebook.database import Stored
from autograder.gradebook.reader import read_results
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import read_students
from autograder.gradebook.turns import turn
from autograder.gradebook.writer import Entry, Writer
from autograder.grading import fingerprints
from autograder.grading.grader import Grader
from autograder.grading.results import Graded, State
from autograder.grading.summary import Summary
from autograder.intake.folder import read_submission
from autograder.intake.model import Submission
from autograder.intake.receipt import IMPORT_NOTES, receipt_of
from autograder.intake.timestamp import read_timestamp
from autograder.words import is_text, listing

BATCH_SECONDS, BATCH_STUDENTS = 1.0, 200
UNUSED_SETTINGS = ("pre_convert_hook", "post_convert_hook", "sanitize_preprocessors", "autograde_preprocessors")


def grade_class(
    course: Course,
    name: str,
    *,
    student: str | None = None,
    jobs: int | None = None,
    force: bool = False,
    sandbox: bool | None = True,
    cluster: str | None = None,
) -> Summary:
    started, name = time.monotonic(), course.require_assignment(name)
    assignment = load_assignment(course, name)
    summary = Summary(assignment=name, warnings=_warnings(course, assignment))
    students = _students(course, name, student, summary)
    size = max(1, min(jobs or cores(), len(students)))
    with Grader(assignment, course, jobs=size, sandbox=sandbox, cluster=cluster) as grader:
        batch = Batch(course, assignment, grader, summary, force=force)
        with turn(course, name):
            batch.grade(students)
        summary.sandboxed = grader.policy.sandbox
    summary.add(result for result in read_results(course, name) if student in (None, result.student))
    summary.seconds = time.monotonic() - started
    return summary


class Batch:
    def __init__(
        self, course: Course, assignment: Assignment, grader: Grader, summary: Summary, *, force: bool
    ) -> None:
        self._course, self._assignment, self._grader, self._summary = course, assignment, grader, summary
        self._force = force
        self._writer = Writer(course, assignment.name)
        self._folders = Folders(course, assignment)
        self._running: dict[str, Entry] = {}
        self._staged: list[Entry] = []

    def grade(self, students: list[str]) -> None:
        if not students:
            return
        self._consult_reference()
        written = time.monotonic()
        with tqdm(total=len(students), desc=self._assignment.name, unit=" students", disable=None, leave=False) as bar:
            try:
                for graded in self._grader.grade(self._changed(students, bar)):
                    self._stage(graded)
                    bar.update()
                    if len(self._staged) >= BATCH_STUDENTS or time.monotonic() > written + BATCH_SECONDS:
                        self._write()
                        written = time.monotonic()
            finally:  # What was graded before an interruption is kept.
                self._write()

    def _consult_reference(self) -> None:
        """A reference that failed is tried afresh on each run, since the fix may lie anywhere."""
        tests = fingerprints.of_assignment(self._course, self._assignment, sandbox=self._grader.policy.sandbox)
        self._environment = fingerprints.of_environment(self._grader.policy.readable)[:16]
        key = fingerprints.digest(tests, self._environment)
        self._graded_before, kept = self._writer.prepare(key)
        if kept and not self._force:
            self._grader.known = kept
        elif not self._grader.known.faults:
            self._writer.keep_reference(key, self._grader.known)
        self._summary.reference_faults = self._grader.known.faults
        self._tests = fingerprints.digest(tests, sorted(self._summary.reference_faults))

    def _changed(self, students: list[str], bar: "tqdm[None]") -> Iterator[Submission]:
        course = self._course
        for student in students:
            folder = course.folder("submitted", self._assignment.name, student)
            receipt = receipt_of(folder)
            submission = read_submission(
                folder, student, ignore=course.ignore, options=course.options, given=self._assignment.files
            )
            work, rest = fingerprints.of_submission(submission)
            fingerprint = fingerprints.digest(self._tests, work, rest, receipt)
            is_current = self._graded_before.get(student) in (fingerprint, fingerprint + self._environment)
            if is_current and not self._force and self._folders.is_whole(student):
                self._summary.unchanged += 1
                bar.update()
                continue
            timestamp, note = read_timestamp(submission)
            imported = submission.files.get(IMPORT_NOTES, b"")[:2000].decode(errors="replace")
            stored = Stored(
                work=work,
                receipt=receipt,
                notes=tuple(filter(None, (note, *imported.splitlines()))),
            )
            self._running[student] = Entry(student=student, fingerprint=fingerprint, timestamp=timestamp, stored=stored)
            yield submission

    def _stage(self, graded: Graded) -> None:
        entry, results = self._running.pop(graded.student), graded.results
        graded = replace(graded, notes=graded.notes + entry.stored.notes)
        try:
            self._folders.stage(graded)
        except BaseException:
            self._folders.discard(graded.student)
            raise
        unanswered = frozenset(
            (notebook.name, ran.cell.grade_id)
            for notebook in graded.notebooks
            for ran in notebook.cells
            if notebook.was_run and ran.cell.role.is_answer and ran.cell.source == ran.cell.released
        )
        empty = not any(notebook.was_run for notebook in graded.notebooks)
        empty = empty and all(result.state is State.MISSING for result in results)
        stored = replace(entry.stored, cells=results, notes=graded.notes, empty=empty)
        fingerprint = "" if graded.faulty else entry.fingerprint + self._environment * _lacked_something(graded)
        self._staged.append(replace(entry, fingerprint=fingerprint, stored=stored, unanswered=unanswered))

    def _write(self) -> None:
        """The gradebook decides: folders move into place only once their grades are in it."""
        entries, self._staged = self._staged, []
        if not entries:
            return
        try:
            self._writer.write(entries)
        except InputError:
            for entry in entries:
                self._folders.discard(entry.student)
            raise
        for entry in entries:
            self._folders.publish(entry.student)
        self._summary.graded += len(entries)


def _lacked_something(graded: Graded) -> bool:
    """Whether a new library or data file could change this grade."""
    errors = (output.get("ename") for book in graded.notebooks for ran in book.cells for output in ran.outputs)
    return not {"ModuleNotFoundError", "ImportError", "FileNotFoundError"}.isdisjoint(errors)


def _students(course: Course, name: str, only: str | None, summary: Summary) -> list[str]:
    students = course.students("submitted", name)
    if only is not None and only not in students:
        where = course.shown(course.folder("submitted", name, only))
        raise InputError(where, f"There is no submission from {only}.", suggest(only, students))
    students = sorted(set(students if only is None else [only]) - course.excluded_students())
    if odd := [student for student in students if not is_text(student)]:
        summary.warnings.append(f"Not graded, as a folder name is not text: {listing([*map(ascii, odd)])}. Rename it.")
    strangers = set()
    if not course.setting("Autograde", "create_student", True):
        strangers = set(students) - {person.id for person in read_students(course)}
    if strangers:
        names = listing(sorted(map(ascii, strangers)))
        summary.warnings.append(f"Not graded, as they are not enrolled and c.Autograde.create_student is off: {names}.")
    return [student for student in students if student not in strangers and student not in odd]


def _warnings(course: Course, assignment: Assignment) -> list[str]:
    warnings = []
    if changed := unbuilt_changes(course, assignment):
        fix = f"Run `autograder build {assignment.name}` to grade with the new tests."
        warnings.append(f"The source of {listing(changed)} has changed since it was released. {fix}")
    for name in UNUSED_SETTINGS:
        if course.config.get("Autograde", {}).get(name):
            warnings.append(f"c.Autograde.{name} is not used: it plugs into nbgrader's own grading.")
    return warnings
