"""The contents of a set of files, as every layer passes them on.

A little is held in memory. The rest stays on disk and is read piece by piece, so memory does not grow with the data.
`len`, `==` and `bytes` work on either form.
"""

import hashlib
import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Final

from autograder.disk import MB
from autograder.errors import InputError

PIECE_BYTES = MB
MOST_HELD = 4 * MB  # Of one set of files.
_TINY_BYTES = 256  # A file of this size takes no more memory than a reference to it would.


class FileOnDisk:
    """The content that a file had when it was first read. If it has changed since, reading raises InputError.

    It is no Struct or dataclass, whose fields msgspec would put into a fingerprint in place of the content.
    """

    __slots__ = ("digest", "path", "size")

    def __init__(self, path: str, size: int, digest: bytes) -> None:
        self.path: Final = path  # Absolute.
        self.size: Final = size
        self.digest: Final = digest  # SHA-256.

    def __len__(self) -> int:
        return self.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, bytes | FileOnDisk) and len(other) == self.size and digest_of(other) == self.digest

    def __bytes__(self) -> bytes:
        return b"".join(self.pieces())

    def pieces(self) -> Iterator[bytes]:
        """The content in order. It is known to be right only once the last piece has been taken without an error."""
        found = hashlib.sha256()
        with self.open() as file:
            for piece in read_pieces(file, self.size):
                found.update(piece)
                yield piece
        if found.digest() != self.digest:
            raise self.changed()

    def open(self) -> IO[bytes]:
        """The file, for a look at some part of it. Only its kind and its size are checked."""
        with suppress(FileNotFoundError, NotADirectoryError):
            descriptor = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)  # It may be a pipe by now.
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode) and status.st_size == self.size:
                return open(descriptor, "rb")
            os.close(descriptor)
        raise self.changed()

    def changed(self) -> InputError:
        """The error for a file that no longer has this content."""
        cause = "This file was changed or removed while the command was using it."
        return InputError(self.path, cause, "Run the command again, and leave the file alone until it ends.")


Content = bytes | FileOnDisk
Files = dict[str, Content]  # By relative path, with forward slashes.
FilesInMemory = dict[str, bytes]


class ContentReader:
    """Reads the files of one set: into memory while there is room, and from then on as references."""

    def __init__(self) -> None:
        self._room = MOST_HELD

    def read(self, path: str | Path) -> Content:
        """The content of the file at a path."""
        with open(path, "rb") as file:
            return self.read_open(file, os.fstat(file.fileno()).st_size, path)

    def read_open(self, file: IO[bytes], size: int, path: str | Path) -> Content:
        """The first `size` bytes of a file that has been opened at this path."""
        if size <= max(self._room, _TINY_BYTES):
            self._room -= size
            return file.read(size)
        return FileOnDisk(os.path.abspath(path), size, digest_of_pieces(read_pieces(file, size)))


def read_pieces(file: IO[bytes], size: int) -> Iterator[bytes]:
    """Up to `size` bytes of an open file, a piece at a time."""
    while size > 0 and (piece := file.read(min(size, PIECE_BYTES))):
        size -= len(piece)
        yield piece


def pieces_of(content: Content) -> Iterable[bytes]:
    """A content in pieces, of which only one need be in memory at a time."""
    return (content,) if isinstance(content, bytes) else content.pieces()


def digest_of(content: Content) -> bytes:
    """The SHA-256 of a content."""
    return hashlib.sha256(content).digest() if isinstance(content, bytes) else content.digest


def digest_of_pieces(pieces: Iterable[bytes]) -> bytes:
    """The SHA-256 of these pieces together."""
    found = hashlib.sha256()
    for piece in pieces:
        found.update(piece)
    return found.digest()


@contextmanager
def opened(content: Content) -> Iterator[IO[bytes]]:
    """A content as a file in which a reader can seek. Raises InputError if another file has taken its place."""
    if isinstance(content, bytes):
        yield io.BytesIO(content)
        return
    with content.open() as file:
        if not is_in_file(content, file):
            raise content.changed()
        file.seek(0)
        yield file


def start_of(content: Content, size: int) -> bytes:
    """The first bytes of a content, by which to guess its kind. They are not checked against its digest."""
    if isinstance(content, bytes):
        return content[:size]
    with content.open() as file:
        return file.read(size)


def occurrences(word: bytes, content: Content) -> int:
    """How often a word of several bytes, which cannot overlap itself, occurs in a content."""
    count, carried = 0, b""
    for piece in pieces_of(content):
        text = carried + piece
        count += text.count(word)
        carried = text[1 - len(word) :]
    return count


def is_in_file(content: Content, file: IO[bytes]) -> bool:
    """Whether an open file of the right size holds this content."""
    if isinstance(content, bytes):
        return file.read(len(content)) == content
    return digest_of_pieces(read_pieces(file, content.size)) == content.digest
