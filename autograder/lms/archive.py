"""A zip whose names, sizes and contents are not trusted."""

import os
import re
import stat
import unicodedata
import zipfile
import zlib
from contextlib import suppress
from datetime import datetime
from typing import IO

from autograder.disk import MB
from autograder.errors import InputError
from autograder.lms.model import Entry

MAX_ENTRIES = 500_000
MAX_PATH = 1000
MAX_BYTES = 50_000 * MB
MAX_RATIO = 100
ANY_RATIO_BYTES = 500 * MB

_UTF8_FLAG = 0x800
_CLUTTER = re.compile(r"(^|/)(__MACOSX/|\.ipynb_checkpoints/|__pycache__/|\._[^/]*$|\.DS_Store$|Thumbs\.db$)")
_ESCAPES = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError)
_AGAIN = "Download the submissions from the LMS again. Nothing was imported."


def _path(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        # Some systems write UTF-8 without saying so.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def _packed(info: zipfile.ZipInfo) -> datetime | None:
    with suppress(ValueError):
        if info.date_time[0] > 1980:  # The format's zero, which stands for no date.
            return datetime(*info.date_time)
    return None


class Archive:
    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self.entries: list[Entry] = []
        self.refused: list[str] = []
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE:
            raise InputError(name, "This is not a zip file, or its download was cut short.", _AGAIN) from None
        self.allowance = min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * file.seek(0, os.SEEK_END)))
        self._infos = self._zip.infolist()
        if len(self._infos) > MAX_ENTRIES:
            cause = f"This zip has {len(self._infos):,} entries, and the limit is {MAX_ENTRIES:,}."
            raise InputError(name, cause, "Download the class in parts. Nothing was imported.")
        for index, info in enumerate(self._infos):
            self._list(index, info)

    def _list(self, index: int, info: zipfile.ZipInfo) -> None:
        path = _path(info)
        if path.endswith("/") or _CLUTTER.search(path):
            return
        if len(path) > MAX_PATH:
            self.refused.append(f"{path[:80]}...: its path is longer than {MAX_PATH:,} characters")
        elif _ESCAPES.search(path):
            self.refused.append(f"{path}: its path leads out of the zip")
        else:
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            size, packed = info.file_size, _packed(info)
            self.entries.append(
                Entry(path=path, index=index, size=size, checksum=info.CRC, packed=packed, is_link=is_link)
            )

    def read(self, entry: Entry, limit: int | None = None) -> bytes:
        """The entry's bytes, or the first `limit` of them. Never more than its declared size is unpacked."""
        info, where = self._infos[entry.index], f"{self.name}, {entry.path!r}"
        if info.flag_bits & 1:
            raise InputError(where, "This file is protected by a password.", _AGAIN)
        # zipfile cannot bound what the other methods unpack to, and no LMS uses them.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(where, "This file is compressed by a method other than Deflate.", _AGAIN)
        try:
            with self._zip.open(info) as file:
                return file.read(entry.size + 1 if limit is None else limit)
        except (*_DAMAGE, OSError) as error:
            raise InputError(where, f"This part of the zip is damaged ({error}).", _AGAIN) from None
