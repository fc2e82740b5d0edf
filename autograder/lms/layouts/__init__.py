"""Tells which system made a zip, and reads its attempts.

Each module here has `NAME`, which matches an entry's path up to the part that the student chose, and `read`.
"""

import re

from autograder.disk.zips import ZipMember
from autograder.errors import InputError
from autograder.lms.archive import Archive
from autograder.lms.layouts import blackboard, brightspace, canvas, gradescope, moodle
from autograder.lms.model import Download

_LAYOUTS = (moodle, brightspace, blackboard, gradescope, canvas)
_EXTRAS = ("index.html", gradescope.METADATA)
_MAX_WRAPPERS = 3


def _match(pattern: re.Pattern[str], path: str) -> re.Match[str] | None:
    """A download that was unpacked and zipped again lies inside other folders."""
    starts = [0, *(slash.end() for slash in re.finditer("/", path))][: _MAX_WRAPPERS + 1]
    return next((match for start in starts if (match := pattern.match(path, start))), None)


def read_download(archive: Archive) -> Download:
    def matches(pattern: re.Pattern[str]) -> list[tuple[ZipMember, re.Match[str]]]:
        return [(entry, match) for entry in archive.entries if (match := _match(pattern, entry.path))]

    # A student can name a file like another system's, but only their own files, and only after the real prefix.
    layout, found = max(
        ((layout, matches(layout.NAME)) for layout in _LAYOUTS),
        key=lambda pair: (len(pair[1]), -sum(match.start("file") for _, match in pair[1])),
    )
    if layout is canvas and len(attempts := matches(blackboard.NAME)) == len(found):
        layout, found = blackboard, attempts  # The title "HW_1" before a numeric username looks like Canvas's two ids.
    placed = {entry.index for entry, _ in found}
    others = [entry.path for entry in archive.entries if entry.index not in placed]
    others = [path for path in others if path.rpartition("/")[2] not in _EXTRAS]
    if not found or (layout is canvas and len(others) > 2 * len(found)):
        example = f"It holds {others[0]!r}." if others else "It holds no submission."
        cause = f"This is not a download from Canvas, Moodle, Blackboard, Brightspace or Gradescope. {example}"
        raise InputError(archive.name, cause, "Give the zip of all submissions as the LMS made it.")
    download: Download = layout.read(archive, found)
    download.unplaced.extend([*archive.refused, *(f"{path}: its name shows no student" for path in others)])
    return download
