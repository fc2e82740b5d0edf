"""Unpacks a zip that a student handed in, in memory and within the submission's limits."""

from autograder.course.model import Files
from autograder.disk.contents import Content, opened
from autograder.disk.zips import UnreadableZip, ZipMember, ZipReader, most_entries
from autograder.intake.handed_back import GivenOnDisk
from autograder.intake.limits import Budget, PastLimit
from autograder.intake.reader import Unreadable

_CLUTTER = {"__MACOSX", ".ipynb_checkpoints", "__pycache__", ".git"}
_MAX_NAME_BYTES = 255  # The longest name that a disk takes.
_ENTRIES_PER_FILE = 10  # Folders and clutter are entries too, and don't count against the limit on files.


def unpack(data: Content, budget: Budget) -> Files:
    """The ordinary files in a zip, less clutter and any whose path leads out of it. Raises Unreadable."""
    files = {}
    try:
        if most_entries(data) > _ENTRIES_PER_FILE * max(budget.entries, budget.options.max_files):
            raise PastLimit(f"more than {budget.options.max_files} files (c.Autograder.max_files)")
        with opened(data) as file:
            archive = ZipReader(file)
            for member in filter(_is_wanted, archive.members):
                if not member.has_usual_compression:
                    raise Unreadable("uses an unusual kind of compression")
                path = "/".join(member.parts)
                budget.admit(path)
                budget.spend(member.size)
                files[path] = _content_of(member, archive, budget.given)
    except PastLimit as limit:
        raise Unreadable(f"unpacks to {limit}") from None
    except UnreadableZip:
        raise Unreadable("is a damaged or encrypted archive") from None
    return files


def _content_of(member: ZipMember, archive: ZipReader, given: GivenOnDisk) -> Content:
    """A member's bytes, or the given file of which it is a copy."""
    original = given.by_digest.get(archive.digest_of(member)) if member.size in given.sizes else None
    return original or archive.read(member)


def _is_wanted(member: ZipMember) -> bool:
    """Whether a member is the student's work, and can be written safely."""
    parts = member.parts
    if member.is_link or member.climbs_out or not parts or _CLUTTER.intersection(parts):
        return False
    return all(len(part.encode()) <= _MAX_NAME_BYTES for part in parts)
