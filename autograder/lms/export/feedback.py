"""Packs feedback pages in a zip, each named so that the LMS hands it to its student."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path

from autograder.course.layout import Layout
from autograder.disk.replacing import replacing_file
from autograder.errors import InputError
from autograder.intake.receipt import is_from_another_hand_in
from autograder.lms.export.recipients import Recipient
from autograder.words import count, section


def pack_feedback(layout: Layout, assignment: str, system: str, recipients: list[Recipient], path: Path) -> list[str]:
    """Write the zip of everyone's current pages. Returns the lines that tell the grader who was left out, and why."""
    # A student's folder also holds copies under their own file names, for nbgrader's exchange.
    page_names = sorted(f"{notebook.stem}.html" for notebook in layout.notebooks(assignment))
    packed: dict[str, Path] = {}
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    for recipient in recipients:
        if recipient.result.status == "missing":
            continue
        student = recipient.result.student
        folder = layout.folder("feedback", assignment, student)
        pages = [folder / name for name in page_names if (folder / name).is_file()]
        by_upload_name = {_upload_name(system, recipient, page): page for page in pages}
        # The work may have been graded again since these pages were written.
        is_of_other_work = is_from_another_hand_in(folder, layout.folder("submitted", assignment, student))
        if not pages or recipient.result.out_of_date or is_of_other_work:
            left_out["No feedback for their latest submission"].append(student)
        elif None in by_upload_name:
            left_out[recipient.problem or f"Not imported from {system.title()} with a file"].append(student)
        else:
            packed |= {name: page for name, page in by_upload_name.items() if name}
    if not packed:
        cause = " ".join(["There is no feedback to pack.", *(f"{reason}." for reason in left_out)])
        raise InputError(path, cause, f"Import and grade the work, then run `autograder feedback {assignment}`.")
    _write_zip(path, packed)
    lines = [f"Packed {count(len(packed), 'feedback page')} in {path}."]
    for reason, students in left_out.items():
        lines += section(f"Not packed. {reason}", students)
    return lines


def _upload_name(system: str, recipient: Recipient, page: Path) -> str | None:
    """A page's name in the zip. None where the LMS needs an id that only its own download gives."""
    record = recipient.record if recipient.record and recipient.record.system == system else None
    person = recipient.identity
    if system in ("canvas", "brightspace"):
        prefix = record.replies.get(page.stem) if record else None
        return prefix + page.name if prefix else None
    if recipient.problem:
        return None
    if system == "moodle":
        # Moodle splits the name at underscores, and wants a participant's id even for group work.
        name = re.sub(r"[_/\\\x00-\x1f]", " ", person.full_name).strip(" .~") or "Participant"
        participant = person.id or (record.author.id if record else "")
        return f"{name}_{participant}_assignsubmission_file_/{page.name}" if participant.isdigit() else None
    folder = re.sub(r"^[.]|[^\w.@-]", "_", person.username or recipient.result.student)
    return f"{folder}/{page.name}"


def _write_zip(path: Path, pages: dict[str, Path]) -> None:
    with (
        replacing_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name, page in pages.items():
            archive.write(page, name)
