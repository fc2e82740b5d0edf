"""Brightspace: `51207-88341 - Mara Quill - Mar 4, 2026 907 PM/hw1.ipynb`, for every upload."""

import re

from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, Upload
from autograder.lms.times import as_order, read_stamps

NAME = re.compile(
    r"""(?P<id>[0-9]+)-[0-9]+\ ?-\ (?P<name>[^/]+?)\ ?-\x20
    (?P<when>(?:(?!-\ )[^/]){0,40}?(?<!\w)20\d\d(?!\d)(?:(?!-\ )[^/]){0,40}?)(?:/|\ ?-\ )(?P<file>.+)""",
    re.VERBOSE | re.DOTALL,
)
_BARE_CLOCK = re.compile(r"(20\d\d\D(?:.*\D)??)(\d\d?)[_ ]?(\d\d)(\D*)$")


def _with_colon(when: str) -> str:
    """`105 PM` is 1:05, not 10:5."""
    return when if re.search(r"\d(:|\s?h\s?)\d", when) else _BARE_CLOCK.sub(r"\1\2:\3\4", when)


def read(archive: Archive, found: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    stamps = read_stamps(_with_colon(match["when"]) for _, match in found)
    undated = {match["id"] for _, match in found if not stamps[_with_colon(match["when"])]}
    attempts: dict[tuple[str, int | None], Attempt] = {}
    for entry, match in found:
        # With no way to tell the latest, all uploads count as one, and rival versions go to review.
        stamp = None if match["id"] in undated else stamps[_with_colon(match["when"])]
        author, order = Identity(id=match["id"], name=match["name"]), as_order(stamp)
        attempt = attempts.setdefault((author.id, order), Attempt(authors=(author,), order=order, stamp=stamp))
        attempt.uploads.append(Upload(match["file"], entry, entry.path[match.start() : match.start("file")]))
    return Download(system="brightspace", attempts=list(attempts.values()), unplaced=[])
