"""Blackboard: `Homework 1_mquill_attempt_2026-03-04-21-07-55_hw1.ipynb`, with a receipt for each attempt."""

import re
from collections import defaultdict
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple

from autograder.course.times import WrittenTime, read_times, sort_key
from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import RECEIPT, Attempt, Download, Identity, UploadedFile

# The word "attempt" may be in the site's language.
NAME = re.compile(
    r"(?P<title_and_user>[^/]+?_[^/]+?)_[^\W\d_]+_(?P<when>\d{4}(?:-\d\d){5})(?:_|(?=\.\w+$))(?P<file>.+)",
    re.DOTALL,
)
_RECEIPT_BYTES = 2**16
_NAME_LINE = re.compile(r"[^:：]*[:：]\s*(?P<name>.*?)\s*\((?P<username>[^()]+)\)\s*")
_FILE_LINES = re.compile(r"^[ \t]++[^:\n]++: (.++)\n[ \t]++[^:\n]++: (.++)$", re.MULTILINE)


class _AttemptPrefix(NamedTuple):
    """What the names of one attempt's files have in common."""

    title_and_user: str  # Such as "Homework 1_mquill".
    when: str


class _Receipt:
    """The text file in which Blackboard describes an attempt: who, when, and each file's original name.

    Its labels follow the site's language, so lines are known by their place. Students write only below the third.
    """

    def __init__(self, prefix: _AttemptPrefix, data: bytes) -> None:
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        name_line, _, date_line, *_ = [*text.split("\n"), "", ""]
        self.name = self.username = ""
        match = _NAME_LINE.fullmatch(name_line[:300])
        if match and prefix.title_and_user.endswith(f"_{match['username']}"):
            self.name, self.username = match["name"], match["username"]
        self.date = date_line.partition(":")[2].strip()
        self.original_names = {
            stored: re.split(r"[/\\]", original)[-1] for original, stored in _FILE_LINES.findall(text)
        }


def read(archive: Archive, matches: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    """Make an attempt of each student's files from one time. One that has only its receipt is empty."""
    files: defaultdict[_AttemptPrefix, list[tuple[ZipMember, str]]] = defaultdict(list)
    receipt_entries: dict[_AttemptPrefix, ZipMember] = {}
    for entry, match in matches:
        prefix = _AttemptPrefix(match["title_and_user"], match["when"])
        attempt_files = files[prefix]  # This also lists an attempt that has only a receipt.
        if entry.path[match.end("when") :] == ".txt":
            receipt_entries[prefix] = entry
        else:
            attempt_files.append((entry, match["file"]))
    receipts = {}
    for prefix in files:
        data = archive.read(receipt_entries[prefix], _RECEIPT_BYTES) if prefix in receipt_entries else b""
        receipts[prefix] = _Receipt(prefix, data)
    title = _title(receipts)
    times = read_times(receipt.date for receipt in receipts.values())

    attempts = []
    for prefix, receipt in receipts.items():
        username = receipt.username or _username(prefix, title)
        time_in_name = _time_in_name(prefix)
        uploads = [
            UploadedFile(receipt.original_names.get(entry.path.rpartition("/")[2]) or name, entry)
            for entry, name in files[prefix]
        ]
        attempts.append(
            Attempt(
                authors=(Identity(id=username, username=username, name=receipt.name),),
                uploads=uploads or [UploadedFile(RECEIPT, receipt_entries[prefix])],
                order=sort_key(time_in_name),
                time=times[receipt.date] or time_in_name,
                is_empty=not uploads,
            )
        )
    return Download(system="blackboard", attempts=attempts, unplaced=[], title=title)


def _title(receipts: dict[_AttemptPrefix, _Receipt]) -> str:
    """The assignment's title: what stands before a receipt's username, or else the words that all names begin with.

    Splitting at an underscore won't do, because the title and the username may both hold some.
    """
    for prefix, receipt in receipts.items():
        if receipt.username:
            return prefix.title_and_user.removesuffix(f"_{receipt.username}")
    columns = zip(*(prefix.title_and_user.split("_")[:-1] for prefix in receipts), strict=False)
    return "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))


def _username(prefix: _AttemptPrefix, title: str) -> str:
    """The username in a file's name: what follows the title, or else the last word."""
    if prefix.title_and_user.startswith(f"{title}_"):
        return prefix.title_and_user.removeprefix(f"{title}_")
    return prefix.title_and_user.rpartition("_")[2]


def _time_in_name(prefix: _AttemptPrefix) -> WrittenTime | None:
    try:
        return WrittenTime(datetime.strptime(prefix.when, "%Y-%m-%d-%H-%M-%S"))
    except ValueError:
        return None
