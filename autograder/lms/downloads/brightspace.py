"""Brightspace: `51207-88341 - Mara Quill - Mar 4, 2026 907 PM/hw1.ipynb`, for every upload."""

import re

from autograder.course.times import read_times, sort_key
from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

NAME = re.compile(
    r"""(?P<id>[0-9]+)-[0-9]+\ ?-\ (?P<name>[^/]+?)\ ?-\x20
    (?P<when>(?:(?!-\ )[^/]){0,40}?(?<!\w)20\d\d(?!\d)(?:(?!-\ )[^/]){0,40}?)(?:/|\ ?-\ )(?P<file>.+)""",
    re.VERBOSE | re.DOTALL,
)
_BARE_CLOCK = re.compile(r"(20\d\d\D(?:.*\D)??)(\d\d?)[_ ]?(\d\d)(\D*)$")


def read(archive: Archive, matches: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    """Make an attempt of each student's files from one time."""
    times = read_times(_with_colon(match["when"]) for _, match in matches)
    undated_authors = {match["id"] for _, match in matches if not times[_with_colon(match["when"])]}
    attempts: dict[tuple[str, int | None], Attempt] = {}
    for entry, match in matches:
        author = Identity(id=match["id"], name=match["name"])
        # With no way to tell the latest, all uploads count as one attempt, and rival versions go to review.
        time = None if author.id in undated_authors else times[_with_colon(match["when"])]
        order = sort_key(time)
        attempt = attempts.setdefault((author.id, order), Attempt(authors=(author,), order=order, time=time))
        feedback_prefix = entry.path[match.start() : match.start("file")]
        attempt.uploads.append(UploadedFile(match["file"], entry, feedback_prefix))
    return Download(system="brightspace", attempts=list(attempts.values()), unplaced=[])


def _with_colon(when: str) -> str:
    """Put back the colon that a file's name cannot hold: `105 PM` becomes `1:05 PM`, not `10:5 PM`."""
    has_separator = re.search(r"\d(:|\s?h\s?)\d", when)
    return when if has_separator else _BARE_CLOCK.sub(r"\1\2:\3\4", when)
