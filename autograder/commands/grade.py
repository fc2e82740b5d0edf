"""`autograder grade`: reads a class's folders, grades what has changed, and has it written down."""

import time
from collections.abc import Iterator
from posixpath import basename

from msgspec.structs import replace
from tqdm import tqdm

from autograder.authoring.connect import needs_handover
from autograder.authoring.unbuilt import require_keys, unbuilt_changes
from autograder.commands.current_results import current_results
from autograder.commands.grade_summary import Summary
from autograder.course.layout import shown
from autograder.course.locks import assignment_lock
from autograder.course.model import Assignment, Files
from autograder.course.results import GradedSubmission, Reason, State, StudentResult
from autograder.course.settings import Course
from autograder.course.sharing import make_folder
from autograder.engine.pool import cores
from autograder.errors import InputError, suggest
from autograder.gradebook.autograded import Folders
from autograder.gradebook.marks import read_shown
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.records import Stored, StoredNotebook
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import read_students
from autograder.gradebook.writer import Entry, Writer
from autograder.grading import fingerprints
from autograder.grading.bases import bases_of
from autograder.grading.grader import Grader
from autograder.intake.folder import read_submission
from autograder.intake.model import Submission
from autograder.intake.receipt import NOT_WORK, receipt_of
from autograder.intake.timestamp import TIMESTAMP, read_timestamp
from autograder.lms.ledger import read_ledger, take_import_notes
from autograder.lms.staging import finish_killed_import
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
    started, name = time.monotonic(), course.layout.require_assignment(name)
    with assignment_lock(course.layout, name):  # Taken first, since a build that is under way may change the tests.
        assignment = load_assignment(course.gradebook, course.sources, name)
        require_keys(course.sources, assignment)
        finish_killed_import(course.layout, name)
        summary = Summary(
            assignment=name, needs_handover=needs_handover(assignment), warnings=_warnings(course, assignment)
        )
        students = _students(course, name, student, summary)
        size = max(1, min(jobs or cores(), len(students)))
        with Grader(assignment, course.running, jobs=size, sandbox=sandbox, cluster=cluster) as grader:
            if students:
                Batch(course, assignment, grader, summary, force=force).grade(students)
            summary.sandboxed = grader.policy.sandbox
    results = [result for result in current_results(course, name) if student in (None, result.student)]
    summary.add(results)
    summary.warnings += _late_warnings(course, results)
    summary.seconds = time.monotonic() - started
    return summary


class Batch:
    def __init__(
        self, course: Course, assignment: Assignment, grader: Grader, summary: Summary, *, force: bool
    ) -> None:
        self._course, self._assignment, self._grader, self._summary = course, assignment, grader, summary
        self._force = force
        self._folders = Folders(course.layout, assignment, course.autograded_file_mode)
        self._ledger, self._clock = read_ledger(course.layout, assignment.name), course.clock
        self._materials = fingerprints.materials_of(assignment)
        self._writer = Writer(course.gradebook, assignment.name, self._materials)
        self._graded_before = self._writer.fingerprints()
        self._running: dict[str, tuple[Entry, list[str]]] = {}  # By student, with the paths that they handed in.
        self._staged: list[Entry] = []

    def grade(self, students: list[str]) -> None:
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
        """Run the reference, or reuse its last run. One that failed is tried afresh, as the fix may lie anywhere."""
        tests = fingerprints.of_assignment(
            self._assignment,
            self._course.running,
            self._course.gradebook.late_rule,
            sandbox=self._grader.policy.sandbox,
        )
        self._environment = fingerprints.of_environment(self._grader.policy.readable)[:16]
        key = fingerprints.digest(tests, self._environment)
        kept = self._writer.kept_reference(key)
        if kept and not self._force:
            self._grader.known = kept
        elif not self._grader.known.faults:
            self._writer.keep_reference(key, self._grader.known)
        self._summary.reference_faults = self._grader.known.faults
        self._tests = fingerprints.digest(tests, sorted(self._summary.reference_faults))

    def _changed(self, students: list[str], bar: "tqdm[None]") -> Iterator[Submission]:
        course = self._course
        for student in students:
            folder = course.layout.folder("submitted", self._assignment.name, student)
            receipt = receipt_of(folder)
            submission = read_submission(
                folder, student, ignore=course.layout.ignore, options=course.options, given=self._assignment.files
            )
            submission, imported = take_import_notes(submission, self._ledger)
            work, rest = fingerprints.of_submission(submission)
            fingerprint = fingerprints.digest(self._tests, work, rest, receipt, imported, self._clock)
            is_current = self._graded_before.get(student) in (fingerprint, fingerprint + self._environment)
            if is_current and not self._force and self._folders.is_whole(student):
                self._summary.unchanged += 1
                bar.update()
                continue
            timestamp, note = read_timestamp(submission, self._clock)
            notes = (note, *imported) if note else imported
            record = self._ledger.students.get(student)
            stored = Stored(
                work=work,
                receipt=receipt,
                materials=self._materials,
                notes=notes,
                has_unclear_time=not timestamp and bool(note or (record and record.may_be_late)),
                had_late_rule=course.gradebook.late_rule.has_penalty,
            )
            entry = Entry(student=student, fingerprint=fingerprint, timestamp=timestamp, stored=stored)
            self._running[student] = entry, list(submission.files)
            yield submission

    def _stage(self, graded: GradedSubmission) -> None:
        entry, handed_in = self._running.pop(graded.student)
        # A notebook must not write its own time or secret, which decide who can fetch its feedback.
        files = {path: data for path, data in graded.files.items() if path not in NOT_WORK or path in handed_in}
        graded = replace(graded, notes=graded.notes + entry.stored.notes, files=files)
        entry = self._completed(entry, graded, _own_files(self._assignment, graded, handed_in))
        if self._course.layout.is_shared:
            make_folder(
                self._course.layout,
                self._course.layout.folder("autograded", self._assignment.name, graded.student).parent,
            )
        try:
            self._folders.stage(graded)
        except BaseException:
            self._folders.discard(graded.student)
            raise
        self._staged.append(entry)

    def _completed(self, entry: Entry, graded: GradedSubmission, own_files: Files) -> Entry:
        """The entry with what came of grading it."""
        notebooks = {}
        for template, notebook in zip(self._assignment.notebooks, graded.notebooks, strict=True):
            bases = bases_of(template, [ran.cell for ran in notebook.cells], own_files)
            # Where intake could not tell which work was meant, a person marks from all that was handed in.
            unclear = [result.grade_id for result in notebook.results if result.review_reason is Reason.SUBMISSION]
            bases |= dict.fromkeys(unclear, entry.stored.work[:12])
            tests = self._writer.tests[template.name]
            notebooks[template.name] = StoredNotebook(path=notebook.path, tests=tests, bases=bases)
        unanswered = frozenset(
            (notebook.name, ran.cell.grade_id)
            for notebook in graded.notebooks
            for ran in notebook.cells
            if notebook.was_run and ran.cell.role.is_answer and ran.cell.source == ran.cell.released
        )
        empty = not any(notebook.was_run for notebook in graded.notebooks)
        empty = empty and all(result.state is State.MISSING for result in graded.results)
        stored = replace(entry.stored, notebooks=notebooks, cells=graded.results, notes=graded.notes, empty=empty)
        if graded.faulty:
            entry = replace(entry, fingerprint="")
        elif _lacked_something(graded):
            entry = replace(entry, fingerprint=entry.fingerprint + self._environment)
        if graded.student not in self._graded_before:
            folder = self._course.layout.folder("autograded", self._assignment.name, graded.student)
            entry = replace(entry, shown=read_shown(folder, self._assignment, own_files))
        return replace(entry, stored=stored, unanswered=unanswered)

    def _write(self) -> None:
        """Store the staged grades. Their folders move into place only once the gradebook has them."""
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
        refresh_penalties(self._course.gradebook, self._assignment.name, [entry.student for entry in entries])


def _own_files(assignment: Assignment, graded: GradedSubmission, handed_in: list[str]) -> Files:
    """The student's files beside the notebooks, without what running them wrote. A zip may have held any name."""
    names = {basename(path) for path in handed_in}
    has_zip = any(name.lower().endswith(".zip") for name in names)
    return {
        path: content
        for path, content in graded.files.items()
        if (has_zip or basename(path) in names) and path not in NOT_WORK and content != assignment.files.get(path)
    }


def _lacked_something(graded: GradedSubmission) -> bool:
    """Whether a new library or data file could change this grade."""
    if any(result.absent for result in graded.results):
        return True
    errors = (output.get("ename") for book in graded.notebooks for ran in book.cells for output in ran.outputs)
    return not {"ModuleNotFoundError", "ImportError", "FileNotFoundError"}.isdisjoint(errors)


def _students(course: Course, name: str, only: str | None, summary: Summary) -> list[str]:
    students = course.layout.students("submitted", name)
    if only is not None and only not in students:
        where = shown(course.layout.folder("submitted", name, only))
        raise InputError(where, f"There is no submission from {only}.", suggest(only, students))
    students = sorted(set(students if only is None else [only]) - course.layout.excluded_students)
    if odd := [student for student in students if not is_text(student)]:
        summary.warnings.append(f"Not graded, as a folder name is not text: {listing([*map(ascii, odd)])}. Rename it.")
    strangers = set()
    if not course.grades_unenrolled:
        strangers = set(students) - {person.id for person in read_students(course.gradebook)}
    if strangers:
        names = listing(sorted(map(ascii, strangers)))
        summary.warnings.append(f"Not graded, as they are not enrolled and c.Autograde.create_student is off: {names}.")
    return [student for student in students if student not in strangers and student not in odd]


def _late_warnings(course: Course, results: list[StudentResult]) -> list[str]:
    warnings = []
    if unclear := [result.student for result in results if result.awaits_time]:
        cause = f"Under review, as their time is unclear and late work costs points: {listing(unclear)}."
        fix = f"Write it in their {TIMESTAMP}, like 2026-03-04 21:07:55 UTC, and grade again."
        warnings.append(f"{cause} {fix}")
    if not course.gradebook.late_rule.has_penalty and (
        charged := [result.student for result in results if result.late_penalty]
    ):
        cause = f"No late penalty is configured, so those in the gradebook were kept: {listing(charged)}."
        warnings.append(f"{cause} To lift them, set c.LateSubmissionPlugin.penalty_method = 'none' and grade again.")
    return warnings


def _warnings(course: Course, assignment: Assignment) -> list[str]:
    warnings = []
    if changed := unbuilt_changes(course.gradebook, course.sources, assignment):
        fix = f"Run `autograder build {assignment.name}` to grade with the new tests."
        warnings.append(f"The source of {listing(changed)} has changed since it was released. {fix}")
    for name in UNUSED_SETTINGS:
        if course.config.get("Autograde", {}).get(name):
            warnings.append(f"c.Autograde.{name} is not used: it plugs into nbgrader's own grading.")
    return warnings
