"""`autograder import`: puts an LMS's download into submitted/, whole or not at all."""

from collections import Counter
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from autograder.course.layout import shown
from autograder.course.locks import assignment_lock
from autograder.course.settings import Course
from autograder.course.times import find_zone, read_times, sort_key
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import enrol, read_students
from autograder.lms.archive import Archive
from autograder.lms.downloads import read_download
from autograder.lms.ledger import ledger_path, read_ledger
from autograder.lms.matching import RosterIndex
from autograder.lms.model import Download
from autograder.lms.placing import Placed, Placer
from autograder.lms.roster import read_roster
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


def import_download(
    course: Course,
    assignment: str,
    path: Path,
    *,
    roster: Path | None = None,
    timezone: str | None = None,
    force: bool = False,
) -> Imported:
    """Put each student's work from the zip at `path` into their folder, and enrol the students.

    With `force`, the zip's work replaces a student's even where theirs looks newer.
    """
    assignment = course.layout.require_assignment(assignment)
    zone = find_zone(timezone) if timezone else None
    roster_index = RosterIndex(read_roster(roster)) if roster else None
    with path.open("rb") as file:
        archive = Archive(file, str(path))
        download = read_download(archive)
        _check_is_this_assignments(course, assignment, download, archive.name)
        if roster_index:
            _check_roster_fits(download, roster_index)
            if download.system == "moodle":
                _add_worksheet_times(download, roster_index)
        released = load_assignment(course.gradebook, course.sources, assignment)
        unpacker = Unpacker(archive, released, course.options)
        unpacker.reserve(download.attempts)

        with assignment_lock(course.layout, assignment), staging_in(course.layout, assignment) as staging:
            ledger = read_ledger(course.layout, assignment)
            student_ids = StudentIds(download.system, read_students(course.gradebook), ledger, roster_index)
            students = student_ids.submitters(download)
            placer = Placer(
                system=download.system,
                unpacker=unpacker,
                assignment=released,
                options=course.options,
                staging=staging,
                zone=zone,
                clock=course.clock,
                force=force,
            )
            everyone_placed = []
            for student in students:
                folder = course.layout.folder("submitted", assignment, student.id)
                everyone_placed.append(placer.place(student, folder, ledger.students.get(student.id)))
            people = student_ids.people_to_enrol(students)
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
    )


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


def _add_worksheet_times(download: Download, index: RosterIndex) -> None:
    """Give each attempt of a Moodle download its time from the worksheet, since the zip has none."""
    worksheet = index.roster
    times = read_times(worksheet.cell(row, "submitted") for row in worksheet.rows)
    for attempt in download.attempts:
        for author in attempt.authors:
            rows = index.of_author(download.system, author)
            attempt.time = times[worksheet.cell(rows[0], "submitted")] if rows else None
            attempt.order = sort_key(attempt.time)
