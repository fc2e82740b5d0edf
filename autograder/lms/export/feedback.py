"""Feedback pages in a zip, each named so that the LMS hands it to its student."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from autograder.disk.replacing import replacing_file
from autograder.lms.export.recipients import Recipient


def upload_name(system: str, recipient: Recipient, page: Path) -> str | None:
    """None where the LMS needs an id that only its own download gives."""
    record = recipient.record if recipient.record and recipient.record.system == system else None
    person = recipient.identity
    if system in ("canvas", "brightspace"):
        start = record.replies.get(page.stem) if record else None
        return start and start + page.name
    if recipient.problem:
        return None
    if system == "moodle":
        # Moodle splits the name at underscores, and wants a participant's id even for group work.
        name = re.sub(r"[_/\\\x00-\x1f]", " ", person.full_name).strip(" .~") or "Participant"
        own = person.id or (record.author.id if record else "")
        return f"{name}_{own}_assignsubmission_file_/{page.name}" if own.isdigit() else None
    folder = re.sub(r"^[.]|[^\w.@-]", "_", person.username or recipient.result.student)
    return f"{folder}/{page.name}"


def pack(path: Path, pages: Iterable[tuple[str, Path]]) -> None:
    with (
        replacing_file(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name, page in pages:
            archive.write(page, name)
