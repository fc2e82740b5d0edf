"""A download's zip or folder, with the limits on its size and the messages for what can be wrong with it."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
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

_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.git/|\.ipynb_checkpoints/|__pycache__/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")
_TOOL_FOLDERS = (".git", ".venv")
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
        self._sort_out(self._zip.members)

    def _sort_out(self, members: list[ZipMember]) -> None:
        for entry in members:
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


class FolderArchive(Archive):
    """A folder, read as the zip of it would be. Links are listed, and never followed."""

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self.allowance = MAX_BYTES
        self.entries = []
        self.refused = []
        self._paths = _files_under(folder)
        self._sort_out([_as_member(index, path, folder) for index, path in enumerate(self._paths)])

    def read(self, entry: ZipMember, limit: int | None = None) -> bytes:
        """Read a file, or its first `limit` bytes."""
        if entry.is_link:
            return b""
        with self._paths[entry.index].open("rb") as file:
            return file.read(entry.size if limit is None else limit)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """The zip or the folder at a path."""
    if path.is_dir():
        yield FolderArchive(path)
    else:
        with path.open("rb") as file:
            yield Archive(file, str(path))


def _files_under(folder: Path) -> list[Path]:
    """The ordinary files and the links. A folder that cannot be listed raises OSError: it may be a student's."""
    paths = []
    pending = [folder]
    while pending:
        for path in pending.pop().iterdir():
            if path.is_symlink() or path.is_file():
                paths.append(path)
            elif path.is_dir() and path.name not in _TOOL_FOLDERS:
                pending.append(path)
        if len(paths) > MAX_ENTRIES:
            cause = f"This folder has more than the limit of {MAX_ENTRIES:,} files."
            raise InputError(folder, cause, "Import the class in parts. Nothing was imported.")
    return sorted(paths)


def _as_member(index: int, path: Path, folder: Path) -> ZipMember:
    """A file as a zip would list it, so that an import knows the same work in either form."""
    status = path.lstat()
    checksum = 0
    if not path.is_symlink():
        with path.open("rb") as file:
            while piece := file.read(MB):
                checksum = zlib.crc32(piece, checksum)
    name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
    return ZipMember(
        index=index,
        path=unicodedata.normalize("NFC", name),
        size=status.st_size,
        checksum=checksum,
        packed=datetime.fromtimestamp(int(status.st_mtime)),
        is_link=path.is_symlink(),
        has_usual_compression=True,
    )
