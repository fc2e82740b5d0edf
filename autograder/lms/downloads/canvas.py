"""Canvas: `quillmara_LATE_4821_990317_hw1.ipynb`, with a user id, an attachment id and no time."""

import re
from collections import Counter, defaultdict
from statistics import median

from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, UploadedFile

NAME = re.compile(
    r"""(?:(?P<late_anonymous>LATE_)?(?P<anonymous>anon_[A-Za-z0-9]{5})
         |(?P<name>[^/]*?)_(?P<late>(?i:late)_)?(?P<user>[0-9]+))
    _(?:(?P<attachment>[0-9]{1,20})_|(?=(?:text|link)\.html$))(?P<file>.+)""",
    re.VERBOSE | re.DOTALL,
)
# The same, for a group whose name ends in a number: `red_1_4821_990317_hw1.ipynb`.
_NUMBERED_GROUP = re.compile(NAME.pattern.replace("[^/]*?", "[^/]*?_[0-9]+"), NAME.flags)

Matches = list[tuple[ZipMember, re.Match[str]]]


def read(archive: Archive, matches: Matches) -> Download:
    """Make one attempt of each student's files. Canvas gives only the latest."""
    attempts: dict[str, Attempt] = {}
    for entry, match in _with_numbered_groups(matches):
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


def _with_numbered_groups(matches: Matches) -> Matches:
    """Read the names with three numbers in a row again, where the first is a group's and not the last a file's."""
    by_author: defaultdict[tuple[str, str], Matches] = defaultdict(list)
    for entry, match in matches:
        by_author[match["name"], match["user"]].append((entry, match))
    as_groups = {author: _read_as_group(files) for author, files in by_author.items()}
    sure = [match for author, files in by_author.items() if not as_groups[author] for _, match in files]
    sure_attachments = [int(match["attachment"]) for match in sure if match["attachment"]]
    names_per_user = Counter(user for _, user in by_author)

    def is_a_group(files: Matches, as_group: Matches) -> bool:
        usual, shifted = files[0][1], as_group[0][1]
        if names_per_user[usual["user"]] > 1:  # One user has one name.
            return True
        if len({match["attachment"] for _, match in files}) < len(files):  # Each file has its own id.
            return True
        if sure_attachments and shifted["attachment"]:  # The files of one assignment have ids that are close.
            middle = median(sure_attachments)
            return abs(int(shifted["attachment"]) - middle) < abs(int(usual["attachment"]) - middle)
        # Groups have small numbers, and Canvas's ids are long.
        is_short = len(usual["user"]) <= 3 and len(usual["user"]) < len(shifted["user"])
        return is_short and (not shifted["attachment"] or len(shifted["attachment"]) >= 3)

    settled = []
    for author, files in by_author.items():
        settled += as_groups[author] if as_groups[author] and is_a_group(files, as_groups[author]) else files
    return settled


def _read_as_group(files: Matches) -> Matches:
    """One author's files, with their user id as the end of a group's name. Empty unless all can be read so."""
    as_group = []
    for entry, match in files:
        shifted = _NUMBERED_GROUP.match(entry.path, match.start())
        if not shifted or not shifted["user"] or shifted.span("user") != match.span("attachment"):
            return []
        as_group.append((entry, shifted))
    return as_group
