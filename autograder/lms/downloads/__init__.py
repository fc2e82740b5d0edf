"""Tells which LMS made a zip, and reads its attempts.

Each module here knows one LMS, and is listed in `_READERS` and in `model.System`. Its `NAME` is a regular expression
for an entry's path, whose group `file` is the part that the student chose. Its `read` makes a Download of the entries
that match. `plain` reads what fits none of them.
"""

import re

from autograder.disk.zips import ZipMember
from autograder.errors import InputError
from autograder.lms.archive import Archive
from autograder.lms.downloads import blackboard, brightspace, canvas, gradescope, moodle, plain
from autograder.lms.model import Download

_READERS = (moodle, brightspace, blackboard, gradescope, canvas)  # Of two that fit equally well, the first wins.
_LMS_OWN_FILES = ("index.html", gradescope.METADATA)
_MAX_WRAPPING_FOLDERS = 3  # A download that was unpacked and zipped again lies inside other folders.


def read_download(archive: Archive, names: plain.CourseNames) -> Download:
    """Read a zip as the download of the LMS whose names fit it best, or else as a plain one. Raises InputError."""
    download = _read_as_an_lms_made_it(archive) or plain.read(archive, names)
    if not download:
        example = f"It holds {archive.entries[0].path!r}." if archive.entries else "It holds no submission."
        cause = f"This is not a download from an LMS, and has no folder or notebook for each student. {example}"
        fix = (
            "Give the zip of all submissions as the LMS made it. If this is one student's work, put it in a folder "
            "named after their id, and import the folder above that."
        )
        raise InputError(archive.name, cause, fix)
    download.unplaced.extend(archive.refused)
    return download


def _read_as_an_lms_made_it(archive: Archive) -> Download | None:
    matches_by_reader = {reader: _matching_entries(archive, reader.NAME) for reader in _READERS}
    reader = max(_READERS, key=lambda reader: _fit(matches_by_reader[reader]))
    # Blackboard's title "HW_1" before a numeric username looks like Canvas's two ids.
    if reader is canvas and len(matches_by_reader[blackboard]) == len(matches_by_reader[canvas]):
        reader = blackboard
    matches = matches_by_reader[reader]

    matched = {entry.index for entry, _ in matches}
    strays = [entry.path for entry in archive.entries if entry.index not in matched]
    strays = [path for path in strays if path.rpartition("/")[2] not in _LMS_OWN_FILES]
    # Canvas's pattern is so loose that a name such as data_2026_03_04.csv matches it by chance.
    fits_by_chance = reader is canvas and len(strays) > 2 * len(matches)
    matched_work = sum(plain.is_work(entry.path) for entry, _ in matches)
    if not matches or fits_by_chance or sum(map(plain.is_work, strays)) > matched_work:
        return None
    download: Download = reader.read(archive, matches)
    download.unplaced.extend(f"{path}: its name shows no student" for path in strays)
    return download


def _matching_entries(archive: Archive, pattern: re.Pattern[str]) -> list[tuple[ZipMember, re.Match[str]]]:
    """The entries whose paths match, at their start or after a few folders."""
    matches = []
    for entry in archive.entries:
        starts = [0, *(slash.end() for slash in re.finditer("/", entry.path))]
        for start in starts[: _MAX_WRAPPING_FOLDERS + 1]:
            if match := pattern.match(entry.path, start):
                matches.append((entry, match))
                break
    return matches


def _fit(matches: list[tuple[ZipMember, re.Match[str]]]) -> tuple[int, int]:
    """How well a pattern fits a zip: the more entries it matches the better, and then the earlier in their paths.

    A student can name a file like another LMS's, but only their own files, and only after the real prefix.
    """
    return len(matches), -sum(match.start("file") for _, match in matches)
