"""An LMS's zip, with the limits on its size and the messages for what can be wrong with it."""

import os
import re
from typing import IO

from autograder.disk import MB
from autograder.disk.zips import DamagedZip, EncryptedZip, UnusualCompression, ZipMember, ZipReader
from autograder.errors import InputError

MAX_ENTRIES = 500_000
MAX_PATH = 1000
# A zip may unpack to MAX_RATIO times its own size, or to ANY_RATIO_BYTES if that is more, but never past MAX_BYTES.
MAX_BYTES = 50_000 * MB
MAX_RATIO = 100
ANY_RATIO_BYTES = 500 * MB

_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.ipynb_checkpoints/|__pycache__/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")
_DOWNLOAD_AGAIN = "Download the submissions from the LMS again. Nothing was imported."


class Archive:
    """A download's zip. Whatever is wrong with it is raised as an InputError that names it by `name`."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        try:
            self._zip = ZipReader(file)
        except DamagedZip:
            raise InputError(name, "This is not a zip file, or its download was cut short.", _DOWNLOAD_AGAIN) from None
        if self._zip.entry_count > MAX_ENTRIES:
            cause = f"This zip has {self._zip.entry_count:,} entries, and the limit is {MAX_ENTRIES:,}."
            raise InputError(name, cause, "Download the class in parts. Nothing was imported.")
        self.name = name
        zip_size = file.seek(0, os.SEEK_END)
        self.allowance = min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * zip_size))  # The bytes it may unpack to.
        self.entries: list[ZipMember] = []  # Its files, less clutter and the refused.
        self.refused: list[str] = []  # Each unsafe path, with the reason.
        for entry in self._zip.members:
            if _CLUTTER.search(entry.path):
                continue
            if len(entry.path) > MAX_PATH:
                self.refused.append(f"{entry.path[:80]}...: its path is longer than {MAX_PATH:,} characters")
            elif entry.is_absolute or entry.climbs_out:
                self.refused.append(f"{entry.path}: its path leads out of the zip")
            else:
                self.entries.append(entry)

    def read(self, entry: ZipMember, limit: int | None = None) -> bytes:
        """Unpack an entry, or its first `limit` bytes. Never more than its declared size is unpacked."""
        try:
            return self._zip.read(entry, limit=limit)
        except EncryptedZip:
            cause = "This file is protected by a password."
        except UnusualCompression:  # No LMS uses another method.
            cause = "This file is compressed by a method other than Deflate."
        except DamagedZip as error:
            cause = f"This part of the zip is damaged ({error})."
        raise InputError(f"{self.name}, {entry.path!r}", cause, _DOWNLOAD_AGAIN)
