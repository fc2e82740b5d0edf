"""`autograder import`: puts a download of submissions into submitted/, whole or not at all."""

from collections import Counter
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from autograder.course.layout import shown
from autograder.course.locks import assignment_lock
from autograder.course.settings import Course
from autograder.course.timed_rows import read_hand_in_times
from autograder.course.times import find_zone
from autograder.disk.tables import squash
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import enrol, read_students
from autograder.intake.timestamp import exchange_zone
from autograder.lms.archive import open_archive
from autograder.lms.downloads import read_download
from autograder.lms.downloads.plain import CourseNames
from autograder.lms.given_times import add_given_times, add_worksheet_times
from autograder.lms.groups import find_groups, outdated_shares, share_work
from autograder.lms.ledger import Ledger, ledger_path, read_ledger
from autograder.lms.matching import RosterIndex
from autograder.lms.model import Download
from autograder.lms.placing import Placed, Placer
from autograder.lms.roster import ID_FIELDS, read_roster
from autograder.lms.staging import staging_in
from autograder.lms.students import StudentIds
from autograder.lms.unpacking import Unpacker


class Imported(Struct, frozen=True, kw_only=True):
    """What an import did."""

    assignment: str
    download: Download
    placed: list[Placed]
    absent: int  # How many on the roster handed nothing in.
    earlier: Path  # Where superseded submissions are.
    group_warnings: list[str]
    unused_times: list[str]  # Each row of the file of times that belongs to no work here, with the reason.
    zone_of_times: str  # The zone in which that file was read, and the setting that chose it. Empty without one.


def import_download(
    course: Course,
    assignment: str,
    path: Path,
    *,
    roster: Path | None = None,
    times: Path | None = None,
    timezone: str | None = None,
    force: bool = False,
) -> Imported:
    """Put each student's work from the zip or folder at `path` into their folder, and enrol the students.

    With `force`, the zip's work replaces a student's even where theirs looks newer.
    """
    assignment = course.layout.require_assignment(assignment)
    zone = find_zone(timezone) if timezone else None
    roster_index = RosterIndex(read_roster(roster)) if roster else None
    given_times = read_hand_in_times(times, zone or exchange_zone(course.clock)) if times else []
    zone_of_times = f"{timezone} (--timezone)" if timezone else f"{course.clock.zone} (c.Exchange.timezone)"
    _check_is_outside_submitted(course, assignment, path)
    released = load_assignment(course.gradebook, course.sources, assignment)
    with open_archive(path) as archive:
        download = read_download(archive, _course_names(course, assignment, roster_index))
        _check_is_this_assignments(course, assignment, download, archive.name)
        if roster_index:
            _check_roster_fits(download, roster_index)
            if download.system == "moodle":
                add_worksheet_times(download, roster_index)
        unpacker = Unpacker(archive, released, course.options)
        unpacker.reserve(download.attempts)

        with assignment_lock(course.layout, assignment), staging_in(course.layout, assignment) as staging:
            ledger = read_ledger(course.layout, assignment)
            enrolled = read_students(course.gradebook)
            student_ids = StudentIds(download.system, enrolled, ledger, roster_index)
            students = student_ids.submitters(download)
            groups = find_groups(students, roster_index.roster if roster_index else None, student_ids, ledger)
            members, group_warnings = share_work(groups, _with_own_work(course, assignment, ledger))
            students = sorted([*students, *members], key=lambda student: student.id)
            group_warnings += outdated_shares(students, ledger)
            people = student_ids.people_to_enrol(students)
            unused_times = add_given_times(given_times, students, [*enrolled, *people])
            placer = Placer(
                system=download.system,
                unpacker=unpacker,
                assignment=released,
                options=course.options,
                staging=staging,
                zone=zone,
                clock=course.clock,
                earlier=ledger.earlier,
                force=force,
            )
            everyone_placed = []
            for student in students:
                folder = course.layout.folder("submitted", assignment, student.id)
                everyone_placed.append(placer.place(student, folder, ledger.students.get(student.id)))
            ledger.students |= {placed.student.id: placed.record for placed in everyone_placed if placed.record}
            ledger.title = download.title or ledger.title
            staging.put_file(ledger_path(course.layout, assignment), msgspec.json.encode(ledger))
            staging.commit(lambda: enrol(course.gradebook, people))
    return Imported(
        assignment=assignment,
        download=download,
        placed=everyone_placed,
        absent=len(people) - len(students),
        earlier=shown(staging.earlier),
        group_warnings=group_warnings,
        unused_times=unused_times,
        zone_of_times=zone_of_times if times else "",
    )


def _course_names(course: Course, assignment: str, roster: RosterIndex | None) -> CourseNames:
    """The names that tell which part of a plain download's path is a student's."""
    names = [name for one in read_students(course.gradebook) for name in (one.id, one.email, one.lms_user_id)]
    for row in roster.roster.rows if roster else ():
        names += [getattr(row.identity, field) for field in (*ID_FIELDS, "full_name")]
    return CourseNames(
        assignment=assignment,
        notebooks=tuple(path.stem for path in course.layout.notebooks(assignment)),
        other_assignments=tuple(other for other in course.layout.assignments() if other != assignment),
        students=frozenset(filter(None, map(squash, names))),
    )


def _with_own_work(course: Course, assignment: str, ledger: Ledger) -> set[str]:
    """The students whose folders hold work that is not a group's."""
    in_groups = {student for student, record in ledger.students.items() if record.group}
    return set(course.layout.students("submitted", assignment)) - in_groups


def _check_is_outside_submitted(course: Course, assignment: str, path: Path) -> None:
    """Refuse a folder that holds the course's own submissions, which would lose their times."""
    if course.layout.folder("submitted", assignment, "student").resolve().is_relative_to(path.resolve()):
        cause = "This folder holds the course's own submissions."
        raise InputError(path, cause, f"They need no import: run `autograder grade {assignment}`.")


def _check_is_this_assignments(course: Course, assignment: str, download: Download, where: str) -> None:
    """Refuse a zip whose notebooks are mostly another assignment's. It would pass for a round of late resubmissions."""
    names = [PurePosixPath(upload.name).name for attempt in download.attempts for upload in attempt.uploads]
    notebooks = Counter(name for name in names if name.lower().endswith(".ipynb"))
    matches = {
        other: sum(notebooks[path.name] for path in course.layout.notebooks(other))
        for other in course.layout.assignments()
    }
    best = max(matches, key=matches.__getitem__)
    if matches[best] > 2 * matches[assignment] and matches[best] > notebooks.total() / 2:
        cause = f"The notebooks in this zip are those of {best}, not of {assignment}."
        raise InputError(where, cause, f"Run `autograder import {best}` with it. Nothing was imported.")


def _check_roster_fits(download: Download, index: RosterIndex) -> None:
    """Refuse a roster that lists none of the download's authors, unless they are all anonymous."""
    authors = [author for attempt in download.attempts for author in attempt.authors]
    if all(author.is_anonymous for author in authors):
        return
    if any(index.of_author(download.system, author) for author in authors):
        return
    if not index.has_download_ids(download.system) and any(index.by_name(author) for author in authors):
        return
    fixes = {
        "moodle": "Give the grading worksheet of this very assignment.",
        "brightspace": "Export the grades from Brightspace with first and last names.",
    }
    fix = fixes.get(download.system, "Give the gradebook of the course that the zip came from.")
    cause = "This roster lists none of the students in the zip."
    raise InputError(index.roster.path, cause, f"{fix} Nothing was imported.")
