"""Packs feedback pages in a zip, each named so that the LMS hands it to its student."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path

from autograder.course.layout import Layout
from autograder.course.results import StudentResult
from autograder.disk.replacing import replacing_file
from autograder.errors import InputError
from autograder.intake.receipt import is_from_another_hand_in
from autograder.lms.downloads import moodle
from autograder.lms.export.recipients import Recipient
from autograder.words import count, section

_MARKS_DIFFER = "Their group gets one page, but its members' marks differ: upload each one's by hand"


def pack_feedback(layout: Layout, assignment: str, system: str, recipients: list[Recipient], path: Path) -> list[str]:
    """Write the zip of everyone's current pages. Returns the lines that tell the grader who was left out, and why."""
    # A student's folder also holds copies under their own file names, for nbgrader's exchange.
    page_names = sorted(f"{notebook.stem}.html" for notebook in layout.notebooks(assignment))
    handed_in = [recipient for recipient in recipients if recipient.result.status != "missing"]
    contested = _contested_names(system, handed_in, page_names)
    packed: dict[str, Path] = {}
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    for recipient in handed_in:
        student = recipient.result.student
        folder = layout.folder("feedback", assignment, student)
        pages = [folder / name for name in page_names if (folder / name).is_file()]
        by_upload_name = {_upload_name(system, recipient, page.name): page for page in pages}
        # The work may have been graded again since these pages were written.
        is_of_other_work = is_from_another_hand_in(folder, layout.folder("submitted", assignment, student))
        if not pages or recipient.result.out_of_date or is_of_other_work:
            left_out["No feedback for their latest submission"].append(student)
        elif None in by_upload_name:
            left_out[_why_unnamed(system, recipient)].append(student)
        elif not contested.isdisjoint(by_upload_name):
            left_out[_MARKS_DIFFER].append(student)
        else:
            packed |= {name: page for name, page in by_upload_name.items() if name}
    if not packed:
        cause = " ".join(["There is no feedback to pack.", *(f"{reason}." for reason in left_out)])
        raise InputError(path, cause, f"Import and grade the work, then run `autograder feedback {assignment}`.")
    _write_zip(path, packed)
    lines = [f"Packed {count(len(packed), 'feedback page')} in {path}."]
    for reason, students in left_out.items():
        lines += section(f"Not packed. {reason}", list(dict.fromkeys(students)))
    return lines


def _contested_names(system: str, recipients: list[Recipient], page_names: list[str]) -> set[str]:
    """The names in the zip that a group shares, where one member's page would not be true of the others."""
    first_marks: dict[str, object] = {}
    contested = set()
    for recipient in recipients:
        marks = _marks(recipient.result)
        for page_name in page_names:
            name = _upload_name(system, recipient, page_name)
            if name and first_marks.setdefault(name, marks) != marks:
                contested.add(name)
    return contested


def _marks(result: StudentResult) -> object:
    """What a page says that may differ between students who handed in the same work."""
    points = [(cell.score, cell.extra_credit) for cell in result.cells]
    remarks = result.notes, result.comments, result.earlier_comments, result.rubrics
    return result.score, result.late_penalty, points, remarks


def _upload_name(system: str, recipient: Recipient, page_name: str) -> str | None:
    """A page's name in the zip. None where the LMS needs an id that only its own download gives."""
    record = recipient.record if recipient.record and recipient.record.system == system else None
    if system in ("canvas", "brightspace"):
        prefix = record.replies.get(Path(page_name).stem) if record else None
    elif system == "moodle" and record and record.author.id:
        prefix = moodle.feedback_folder(record.author)
    elif recipient.problem:
        prefix = None
    elif system == "moodle":
        # Where students submit in groups, Moodle would take a participant's id for a group's.
        prefix = None if recipient.moodle_group else moodle.feedback_folder(recipient.identity)
    else:
        prefix = re.sub(r"^[.]|[^\w.@-]", "_", recipient.identity.username or recipient.result.student) + "/"
    return prefix + page_name if prefix else None


def _why_unnamed(system: str, recipient: Recipient) -> str:
    """Why a student's pages have no name that the LMS would take."""
    record = recipient.record
    if system == "moodle" and record and record.system == system and record.author.id:
        return "Moodle takes no zip of feedback for its default group: upload their pages by hand"
    return recipient.problem or f"Not imported from {system.title()} with a file"


def _write_zip(path: Path, pages: dict[str, Path]) -> None:
    with (
        replacing_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name, page in pages.items():
            archive.write(page, name)
