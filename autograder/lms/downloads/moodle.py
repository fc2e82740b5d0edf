"""Moodle: `Mara Quill_70412_assignsubmission_file/hw1.ipynb`, with a participant or group id and no time."""

import re

from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

NAME = re.compile(
    r"(?P<name>[^/]+?)(?:_(?P<id>[0-9]+))?_assignsubmission_[a-z0-9]+(?:_?/|_)(?P<file>.+)",
    re.DOTALL,
)


def read(archive: Archive, matches: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    """Make one attempt of each participant's or group's files."""
    attempts: dict[str, Attempt] = {}
    for entry, match in matches:
        author = Identity(id=match["id"] or match["name"], name=match["name"])  # The default group has no id.
        attempt = attempts.setdefault(author.id, Attempt(authors=(author,)))
        attempt.uploads.append(UploadedFile(match["file"], entry))
    return Download(system="moodle", attempts=list(attempts.values()), unplaced=[])


def feedback_folder(author: Identity) -> str | None:
    """The folder of a feedback zip whose files Moodle gives to this participant or group. None without an id."""
    # Moodle splits the folder's name at underscores. Older versions need the last one, and newer ones allow it.
    name = re.sub(r"[_/\\\x00-\x1f]", " ", author.full_name).strip(" .~") or "Participant"
    return f"{name}_{author.id}_assignsubmission_file_/" if author.id.isdigit() else None
