"""Tells one hand-in from the next without reading the work.

Whenever the exchange or an import brings work, the time or the secret beside that work is new.
"""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from autograder.intake.timestamp import TIMESTAMP

SECRET = "submission_secret.txt"
NOT_WORK = (TIMESTAMP, SECRET)  # What the exchange or an import puts beside a student's files.


def receipt_of(folder: Path) -> str:
    """A digest of the time and the secret in a submission's folder."""
    contents = [_first_bytes(folder, name) or b"" for name in NOT_WORK]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def is_from_another_hand_in(folder: Path, submitted: Path) -> bool:
    """Whether a folder of autograded/ or feedback/ was made from other work than `submitted`, or under another time.

    This is for folders of which no receipt is stored, so it goes by their copies of the time and the secret. A file
    that either folder lacks proves nothing.
    """
    for name in NOT_WORK:
        original, copy = _first_bytes(submitted, name), _first_bytes(folder, name)
        if original is not None and copy is not None and original.strip() != copy.strip():
            return True
    return False


def _first_bytes(folder: Path, name: str) -> bytes | None:
    """The start of an ordinary file, or None. A student may have put a link or a pipe in its place."""
    path = f"{folder}/{name}"
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                return os.read(descriptor, 256)
            finally:
                os.close(descriptor)
    return None
