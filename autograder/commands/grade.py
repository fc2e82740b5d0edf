"""`autograder grade`: chooses whose work to grade, has `grade_batch` grade it, and sums up the class."""

import time

from autograder.authoring.connect import needs_handover
from autograder.authoring.unbuilt import require_keys, require_safe_files, unbuilt_changes
from autograder.commands.current_results import current_results
from autograder.commands.grade_batch import Batch
from autograder.commands.grade_summary import Summary
from autograder.course.layout import shown
from autograder.course.locks import assignment_lock
from autograder.course.model import Assignment
from autograder.course.results import StudentResult
from autograder.course.settings import Course
from autograder.engine.pool import cores
from autograder.errors import InputError, suggest
from autograder.gradebook.calendar import TermCalendar
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.reader import UNSETTLED_SLIP_DAYS
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import read_students
from autograder.grading.grader import Grader
from autograder.intake.timestamp import TIMESTAMP
from autograder.lms.staging import finish_killed_import
from autograder.words import is_text, listing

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
    """Grade each submission that is new or whose tests have changed. The options are those of the command."""
    started = time.monotonic()
    name = course.layout.require_assignment(name)
    with assignment_lock(course.layout, name):  # Taken first, since a build that is under way may change the tests.
        assignment = load_assignment(course.gradebook, course.sources, name)
        require_safe_files(course.sources, assignment, course.running.readable)
        require_keys(course.sources, assignment)
        TermCalendar(course.gradebook)  # A fault in extensions.csv stops the run here.
        finish_killed_import(course.layout, name)
        summary = Summary(assignment=name, needs_handover=needs_handover(assignment))
        summary.warnings += _setup_warnings(course, assignment)
        students = _choose_students(course, name, student, summary.warnings)
        processes = max(1, min(jobs or cores(), len(students)))
        with Grader(assignment, course.running, jobs=processes, sandbox=sandbox, cluster=cluster) as grader:
            if students:
                Batch(course, assignment, grader, summary, force=force).grade(students)
            summary.sandboxed = grader.policy.sandbox
    calendar = TermCalendar(course.gradebook)
    results = [result for result in current_results(course, name, calendar) if student in (None, result.student)]
    if course.term.slip_days:  # What was spent here is no longer there for later assignments.
        for later in calendar.built:
            refresh_penalties(course.gradebook, later, calendar=calendar)
    summary.add(results)
    summary.warnings += calendar.warnings + _late_warnings(course, name, results)
    summary.seconds = time.monotonic() - started
    return summary


def _choose_students(course: Course, name: str, only: str | None, warnings: list[str]) -> list[str]:
    """The students to grade, in order. A warning is added for anyone who has to be left out."""
    handed_in = course.layout.students("submitted", name)
    if only is not None and only not in handed_in:
        where = shown(course.layout.folder("submitted", name, only))
        raise InputError(where, f"There is no submission from {only}.", suggest(only, handed_in))
    students = set(handed_in if only is None else [only]) - course.layout.excluded_students
    not_text = {student for student in students if not is_text(student)}
    if not_text:
        warnings.append(
            f"Not graded, as a folder name is not text: {listing(sorted(map(ascii, not_text)))}. Rename it."
        )
    strangers = set()
    if not course.grades_unenrolled:
        strangers = students - {person.id for person in read_students(course.gradebook)}
    if strangers:
        names = listing(sorted(map(ascii, strangers)))
        warnings.append(f"Not graded, as they are not enrolled and c.Autograde.create_student is off: {names}.")
    return sorted(students - not_text - strangers)


def _setup_warnings(course: Course, assignment: Assignment) -> list[str]:
    """Warnings about tests that await a build, and about settings that only nbgrader's grading would use."""
    warnings = []
    if changed := unbuilt_changes(course.gradebook, course.sources, assignment):
        fix = f"Run `autograder build {assignment.name}` to grade with the new tests."
        warnings.append(f"The source of {listing(changed)} has changed since it was released. {fix}")
    for name in UNUSED_SETTINGS:
        if course.config.get("Autograde", {}).get(name):
            warnings.append(f"c.Autograde.{name} is not used: it plugs into nbgrader's own grading.")
    return warnings


def _late_warnings(course: Course, name: str, results: list[StudentResult]) -> list[str]:
    """Warnings about times that a person must settle, and about penalties that no setting explains."""
    warnings = []
    untimed = [result.student for result in results if result.awaits_time]
    if untimed:
        cause = f"Under review, as their time is unclear and late work costs points: {listing(untimed)}."
        fix = f"Write it in their {TIMESTAMP}, like 2026-03-04 21:07:55 UTC, and grade again."
        warnings.append(f"{cause} {fix}")
    for result in results:
        folder = shown(result.attempt.folder(course.layout, name, result.student))
        if result.awaits_time and result.attempt.earlier:
            warnings.append(f"The attempt by {result.student} that counts is in {folder}.")
        if (doubtful := result.attempt.might_be_better) is not None:
            other = result.attempt.attempts[doubtful].folder
            cause = f"An attempt by {result.student} could not be wholly graded, and might be their best: {other}."
            warnings.append(f"{cause} Repair it and grade again, or leave it.")
    if course.gradebook.late_rule.has_penalty and results and not any(result.lateness for result in results):
        fix = f'Set one with `nbgrader db assignment add {name} --duedate="2030-03-01 17:00:00 UTC"`.'
        warnings.append(f"{name} has no due date, so nobody is late. {fix}")
    if unsettled := [result.student for result in results if UNSETTLED_SLIP_DAYS in result.notes]:
        cause = f"Under review, as earlier work of unclear time may take their slip days: {listing(unsettled)}."
        warnings.append(f"{cause} Grade that assignment to see what it needs.")
    charged = [result.student for result in results if result.late_penalty]
    if charged and not course.gradebook.late_rule.has_penalty:
        cause = f"No late penalty is configured, so those in the gradebook were kept: {listing(charged)}."
        warnings.append(f"{cause} To lift them, set c.LateSubmissionPlugin.penalty_method = 'none' and grade again.")
    return warnings
