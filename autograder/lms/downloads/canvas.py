"""Canvas: `quillmara_LATE_4821_990317_hw1.ipynb`, with a user id, an attachment id and no time."""

import re

from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

NAME = re.compile(
    r"""(?:(?P<late_anonymous>LATE_)?(?P<anonymous>anon_[A-Za-z0-9]{5})
         |(?P<name>[^/]*?)_(?P<late>(?i:late)_)?(?P<user>[0-9]+))
    _(?:(?P<attachment>[0-9]{1,20})_|(?=(?:text|link)\.html$))(?P<file>.+)""",
    re.VERBOSE | re.DOTALL,
)


def read(archive: Archive, matches: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    """Make one attempt of each student's files. Canvas gives only the latest."""
    attempts: dict[str, Attempt] = {}
    for entry, match in matches:
        author = Identity(id=match["anonymous"] or match["user"], name=match["name"] or "")
        attempt = attempts.setdefault(author.id, Attempt(authors=(author,)))
        if match["late"] or match["late_anonymous"]:
            attempt.late = True
        feedback_prefix = ""
        if match["attachment"]:
            # Canvas numbers files in the order of their upload.
            attempt.order = max(attempt.order or 0, int(match["attachment"]))
            feedback_prefix = entry.path[match.start() : match.start("file")]
        attempt.uploads.append(UploadedFile(match["file"], entry, feedback_prefix))
    return Download(system="canvas", attempts=list(attempts.values()), unplaced=[])
