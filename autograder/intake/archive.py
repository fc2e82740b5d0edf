"""Unpacks a zip that a student handed in, in memory and within the submission's limits."""

import io
import stat
import zipfile
import zlib

from autograder.course.model import Files
from autograder.intake.limits import Budget, PastLimit
from autograder.intake.reader import Unreadable

_CLUTTER = {"__MACOSX", ".ipynb_checkpoints", "__pycache__", ".git"}


def unpack(data: bytes, budget: Budget) -> Files:
    """The ordinary files in the archive, less any whose path leads out of it."""
    files = {}
    try:
        if data.count(b"PK\x01\x02") > 10 * max(
            budget.entries, budget.options.max_files
        ):  # Opening it would list them all.
            raise PastLimit(f"more than {budget.options.max_files} files (c.Autograder.max_files)")
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.infolist():
                parts = [part for part in member.filename.replace("\\", "/").split("/") if part not in ("", ".")]
                unsafe = ".." in parts or stat.S_ISLNK(member.external_attr >> 16)
                if member.is_dir() or unsafe or not parts or _CLUTTER.intersection(parts):
                    continue
                if max(len(part.encode()) for part in parts) > 255:
                    continue
                # Only deflate is unpacked piece by piece: the other methods could explode within one read.
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Unreadable("uses an unusual kind of compression")
                budget.admit("/".join(parts))
                budget.spend(member.file_size)
                with archive.open(member) as stream:
                    files["/".join(parts)] = stream.read(member.file_size)
    except PastLimit as limit:
        raise Unreadable(f"unpacks to {limit}") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError, OverflowError):
        raise Unreadable("is a damaged or encrypted archive") from None
    return files
