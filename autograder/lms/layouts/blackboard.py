"""Blackboard: `Homework 1_mquill_attempt_2026-03-04-21-07-55_hw1.ipynb`, with a receipt for each attempt."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from autograder.disk.zips import ZipMember
from autograder.lms.archive import Archive
from autograder.lms.model import Attempt, Download, Identity, Stamp, Upload
from autograder.lms.times import as_order, read_stamps

# The word "attempt" may be in the site's language.
NAME = re.compile(
    r"(?P<who>[^/]+?_[^/]+?)_[^\W\d_]+_(?P<when>\d{4}(?:-\d\d){5})(?:_|(?=\.\w+$))(?P<file>.+)",
    re.DOTALL,
)
_RECEIPT_BYTES = 2**16
_NAME_LINE = re.compile(r"[^:：]*[:：]\s*(.*?)\s*\(([^()]+)\)\s*")
_FILE_LINES = re.compile(r"^[ \t]++[^:\n]++: (.++)\n[ \t]++[^:\n]++: (.++)$", re.MULTILINE)


class _Receipt:
    """Labels follow the site's language, so lines are known by their place. Students write only below the third."""

    def __init__(self, who: str, data: bytes) -> None:
        text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
        name, _, submitted, *_ = [*text.split("\n"), "", ""]
        match = _NAME_LINE.fullmatch(name[:300])
        self.name, self.username = match.groups() if match and who.endswith(f"_{match[2]}") else ("", "")
        self.date = submitted.partition(":")[2].strip()
        self.originals = {stored: re.split(r"[/\\]", original)[-1] for original, stored in _FILE_LINES.findall(text)}


def _title(receipts: dict[tuple[str, str], _Receipt]) -> str:
    """The title and the username may both hold underscores, and the title is what all the names share."""
    for (who, _), receipt in receipts.items():
        if receipt.username:
            return who.removesuffix(f"_{receipt.username}")
    columns = zip(*(who.split("_")[:-1] for who, _ in receipts), strict=False)
    return "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))


def read(archive: Archive, found: list[tuple[ZipMember, re.Match[str]]]) -> Download:
    files: defaultdict[tuple[str, str], list[tuple[ZipMember, str]]] = defaultdict(list)
    slips: dict[tuple[str, str], ZipMember] = {}
    for entry, match in found:
        uploads = files[match["who"], match["when"]]
        if entry.path[match.end("when") :] == ".txt":
            slips[match["who"], match["when"]] = entry
        else:
            uploads.append((entry, match["file"]))
    receipts = {
        key: _Receipt(key[0], archive.read(slips[key], _RECEIPT_BYTES) if key in slips else b"") for key in files
    }
    title, stamps = _title(receipts), read_stamps(receipt.date for receipt in receipts.values())

    attempts = []
    for (who, when), receipt in receipts.items():
        rest = who.removeprefix(f"{title}_")
        username = receipt.username or (rest if rest != who else who.rpartition("_")[2])
        named = None
        with suppress(ValueError):
            named = Stamp(datetime.strptime(when, "%Y-%m-%d-%H-%M-%S"))
        kept = [
            Upload(receipt.originals.get(entry.path.rpartition("/")[2]) or name, entry)
            for entry, name in files[who, when]
        ]
        attempts.append(
            Attempt(
                authors=(Identity(id=username, username=username, name=receipt.name),),
                uploads=kept or [Upload("receipt.txt", slips[who, when])],
                order=as_order(named),
                stamp=stamps[receipt.date] or named,
                is_empty=not kept,
            )
        )
    return Download(system="blackboard", attempts=attempts, unplaced=[], title=title)
