"""Tells one hand-in from the next without reading the work."""

import hashlib
import os
import stat
from contextlib import suppress
from pathlib import Path

from autograder.intake.timestamp import TIMESTAMP

SECRET = "submission_secret.txt"
NOT_WORK = (TIMESTAMP, SECRET)  # What the exchange or an import puts beside a student's files.


def receipt_of(folder: Path) -> str:
    """A digest of the time and the secret, one of which is new whenever the exchange or an import brings work."""
    receipt = hashlib.sha256()
    for name in (TIMESTAMP, SECRET):
        with suppress(OSError):
            if not stat.S_ISREG(os.lstat(path := f"{folder}/{name}").st_mode):
                continue
            descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                receipt.update(os.read(descriptor, 256))
            finally:
                os.close(descriptor)
    return receipt.hexdigest()[:16]
