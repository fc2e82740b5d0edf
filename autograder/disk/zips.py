"""Reads zips whose names, sizes and contents are not trusted.

This module says what a zip holds and what is wrong with it. Each caller has its own limits and its own messages.
"""

import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from typing import IO

from msgspec import Struct

from autograder.disk.contents import Content, digest_of_pieces, occurrences, read_pieces

ZIP_SIGNATURE = b"PK\x03\x04"  # How a zip begins, unless it is empty.

_LISTING_SIGNATURE = b"PK\x01\x02"  # How each entry of a zip's table of contents begins.
_ENCRYPTED_FLAG = 0x1
_UTF8_FLAG = 0x800
_YEAR_OF_NO_DATE = 1980  # The format's zero.
_ABSOLUTE = re.compile(r"([A-Za-z]:)?/")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


class UnreadableZip(Exception):
    """A zip, or one of its members, cannot be read."""


class DamagedZip(UnreadableZip):
    """The bytes are no zip, are cut short, or disagree with a declared size or checksum. The text gives the detail."""


class EncryptedZip(UnreadableZip):
    """A member is protected by a password."""


class UnusualCompression(UnreadableZip):
    """A member is compressed by a method other than Deflate."""


class ZipMember(Struct, frozen=True, kw_only=True):
    """One file or link in a zip, as the zip's table of contents declares it."""

    index: int  # Its position in the table of contents. Two members may have the same path.
    path: str  # With forward slashes and composed accents, whichever system made the zip.
    size: int
    checksum: int
    packed: datetime | None  # Its date in the zip, which has no zone.
    is_link: bool
    has_usual_compression: bool  # Deflate or none.

    @property
    def parts(self) -> list[str]:
        """The names in the path: `/a/./b` has `a` and `b`."""
        return [part for part in self.path.split("/") if part not in ("", ".")]

    @property
    def climbs_out(self) -> bool:
        """Whether the path has a `..`, by which it could leave the folder that it is unpacked in."""
        return ".." in self.path.split("/")

    @property
    def is_absolute(self) -> bool:
        """Whether the path starts at `/` or at a Windows drive."""
        return bool(_ABSOLUTE.match(self.path))


class ZipReader:
    """An open zip. The caller keeps the file open while it reads, and closes it. Raises DamagedZip."""

    def __init__(self, file: IO[bytes]) -> None:
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE as error:
            raise DamagedZip(str(error)) from None
        self._infos = self._zip.infolist()
        self.entry_count = len(self._infos)  # Folders included.

    @cached_property
    def members(self) -> list[ZipMember]:
        """The files and links, in the zip's order. Folders are left out."""
        members = (_member(index, info) for index, info in enumerate(self._infos))
        return [member for member in members if not member.path.endswith("/")]

    def read(self, member: ZipMember, *, limit: int | None = None, any_compression: bool = False) -> bytes:
        """Unpack a member, or its first `limit` bytes. Raises an UnreadableZip.

        Never more than the declared size is unpacked, so a caller can check `member.size` against its limits first.
        Only Deflate is unpacked piece by piece. The other methods could explode within one read, so
        `any_compression` is only for a zip whose maker is trusted.
        """
        with self._opened(member, any_compression=any_compression) as file:
            # Asking for one byte more reaches the end, where zipfile compares the checksum.
            return file.read(member.size + 1 if limit is None else limit)

    def digest_of(self, member: ZipMember) -> bytes:
        """The SHA-256 of a member, which is never in memory whole. Raises an UnreadableZip."""
        with self._opened(member, any_compression=False) as file:
            return digest_of_pieces(read_pieces(file, member.size + 1))

    @contextmanager
    def _opened(self, member: ZipMember, *, any_compression: bool) -> Iterator[IO[bytes]]:
        info = self._infos[member.index]
        if info.flag_bits & _ENCRYPTED_FLAG:
            raise EncryptedZip
        if not (member.has_usual_compression or any_compression):
            raise UnusualCompression
        try:
            with self._zip.open(info) as file:
                yield file
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has errors of its own, and some are absent from some Pythons.
            raise DamagedZip(str(error)) from None


def most_entries(data: Content) -> int:
    """An upper bound on a zip's number of entries, found without opening it, which would list them all in memory."""
    return occurrences(_LISTING_SIGNATURE, data)


def _member(index: int, info: zipfile.ZipInfo) -> ZipMember:
    return ZipMember(
        index=index,
        path=_decoded_path(info),
        size=info.file_size,
        checksum=info.CRC,
        packed=_packing_date(info),
        is_link=stat.S_ISLNK(info.external_attr >> 16),
        has_usual_compression=info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
    )


def _decoded_path(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        # Some systems write UTF-8 without saying so, and zipfile then reads it as the format's default, code page 437.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    path = unicodedata.normalize("NFC", name).replace("\\", "/")
    return path.removeprefix("./") or path


def _packing_date(info: zipfile.ZipInfo) -> datetime | None:
    with suppress(ValueError):
        if info.date_time[0] > _YEAR_OF_NO_DATE:
            return datetime(*info.date_time)
    return None
