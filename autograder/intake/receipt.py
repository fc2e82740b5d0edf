"""Tells one hand-in from the next without reading the work.

Whenever the exchange or an import brings work, the time or the secret beside that work is new.
"""

import hashlib
from pathlib import Path

from autograder.disk.folders import first_bytes
from autograder.intake.timestamp import TIMESTAMP

SECRET = "submission_secret.txt"
NOT_WORK = (TIMESTAMP, SECRET)  # What the exchange or an import puts beside a student's files.


def receipt_of(folder: Path) -> str:
    """A digest of the time and the secret in a submission's folder."""
    contents = [first_bytes(folder, name) or b"" for name in NOT_WORK]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def is_from_another_hand_in(folder: Path, submitted: Path) -> bool:
    """Whether a folder of autograded/ or feedback/ was made from other work than `submitted`, or under another time.

    This is for folders of which no receipt is stored, so it goes by their copies of the time and the secret. A file
    that either folder lacks proves nothing.
    """
    for name in NOT_WORK:
        original, copy = first_bytes(submitted, name), first_bytes(folder, name)
        if original is not None and copy is not None and original.strip() != copy.strip():
            return True
    return False


def hand_in_id(folder: Path) -> str:
    """A name for the hand-in in this folder, from its secret or else its time. Empty if it has neither."""
    sign = (first_bytes(folder, SECRET) or b"").strip() or (first_bytes(folder, TIMESTAMP) or b"").strip()
    return hashlib.sha256(sign).hexdigest()[:16] if sign else ""
