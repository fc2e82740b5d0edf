"""All of `autograder import`: a download goes into submitted/, whole or not at all."""

from collections import Counter
from pathlib import Path, PurePosixPath

import msgspec
from msgspec import Struct

from autograder.course.layout import shown
from autograder.course.locks import assignment_lock
from autograder.course.settings import Course
from autograder.errors import InputError
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import enrol, read_students
from autograder.lms.archive import Archive
from autograder.lms.contents import Unpacker
from autograder.lms.layouts import read_download
from autograder.lms.ledger import ledger_path, read_ledger
from autograder.lms.matching import Directory
from autograder.lms.model import Download
from autograder.lms.placing import Placed, Placer
from autograder.lms.roster import read_roster
from autograder.lms.staging import staging_in
from autograder.lms.students import Register
from autograder.lms.times import as_order, find_zone, read_stamps


class Imported(Struct, frozen=True, kw_only=True):
    assignment: str
    download: Download
    placed: list[Placed]
    absent: int  # How many on the roster handed nothing in.
    earlier: Path  # Where superseded submissions are.


def _check_assignment(course: Course, assignment: str, download: Download, where: str) -> None:
    """Another assignment's zip would pass for a round of late resubmissions."""
    names = [PurePosixPath(upload.name).name for attempt in download.attempts for upload in attempt.uploads]
    counts = Counter(name for name in names if name.lower().endswith(".ipynb"))
    matches = {
        other: sum(counts[path.name] for path in course.layout.notebooks(other))
        for other in course.layout.assignments()
    }
    best = max(matches, key=matches.__getitem__)
    if matches[best] > max(2 * matches[assignment], counts.total() / 2):
        cause = f"The notebooks in this zip are those of {best}, not of {assignment}."
        raise InputError(where, cause, f"Run `autograder import {best}` with it. Nothing was imported.")


def _apply_roster(download: Download, directory: Directory) -> None:
    """Moodle's worksheet has the times that its zip lacks."""
    roster = directory.roster
    authors = [(attempt, author) for attempt in download.attempts for author in attempt.authors]
    found = [(attempt, directory.authors(download.system, author)) for attempt, author in authors]
    shares_names = not directory.has_ids(download.system) and any(directory.namesakes(one) for _, one in authors)
    if not (shares_names or any(rows for _, rows in found) or all(one.is_anonymous for _, one in authors)):
        fixes = {
            "moodle": "Give the grading worksheet of this very assignment.",
            "brightspace": "Export the grades from Brightspace with first and last names.",
        }
        fix = fixes.get(download.system, "Give the gradebook of the course that the zip came from.")
        raise InputError(
            roster.path, "This roster lists none of the students in the zip.", f"{fix} Nothing was imported."
        )
    if download.system == "moodle":
        stamps = read_stamps(roster.cell(member, "submitted") for member in roster.members)
        for attempt, rows in found:
            attempt.stamp = stamps[roster.cell(rows[0], "submitted")] if rows else None
            attempt.order = as_order(attempt.stamp)


def import_download(
    course: Course,
    assignment: str,
    path: Path,
    *,
    roster: Path | None = None,
    timezone: str | None = None,
    force: bool = False,
) -> Imported:
    """With `force`, the zip's work replaces a student's even where theirs looks newer."""
    assignment = course.layout.require_assignment(assignment)
    zone = find_zone(timezone) if timezone else None
    directory = Directory(read_roster(roster)) if roster else None
    with path.open("rb") as file:
        archive = Archive(file, str(path))
        download = read_download(archive)
        _check_assignment(course, assignment, download, archive.name)
        if directory:
            _apply_roster(download, directory)
        released = load_assignment(course.gradebook, course.sources, assignment)
        unpacker = Unpacker(archive, released, course.options)
        unpacker.reserve(download.attempts)

        with assignment_lock(course.layout, assignment), staging_in(course.layout, assignment) as staging:
            ledger = read_ledger(course.layout, assignment)
            register = Register(download.system, read_students(course.gradebook), ledger, directory)
            students = register.place(download)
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
            placed = [
                placer.place(one, course.layout.folder("submitted", assignment, one.id), ledger.students.get(one.id))
                for one in students
            ]
            people = register.people(students)
            ledger.students |= {one.student.id: one.record for one in placed if one.record}
            ledger.title = download.title or ledger.title
            staging.put_file(ledger_path(course.layout, assignment), msgspec.json.encode(ledger))
            staging.commit(lambda: enrol(course.gradebook, people))
    return Imported(
        assignment=assignment,
        download=download,
        placed=placed,
        absent=len(people) - len(students),
        earlier=shown(staging.earlier),
    )
