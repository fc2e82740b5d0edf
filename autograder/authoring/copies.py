"""Finds a copy of a secret file inside another file, with only a few pieces of either in memory."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.disk.contents import PIECE_BYTES, Content, Files, pieces_of

_TELLING_BYTES = 200  # A shorter file may turn up inside another by chance.


class _Measure(NamedTuple):
    """What is kept in memory of a trimmed file."""

    size: int
    digest: bytes


class SecretFiles:
    """Some files, indexed so that a search among thousands of them reads only the likely ones.

    Line endings, and the white space at a file's two ends, make no difference: an editor changes those by itself.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self._by_digest: dict[bytes, str] = {}
        self._sizes: dict[str, int] = {}  # Of those that are long enough to be telling.
        self._by_line: dict[int, list[str]] = {}  # By the hash of a line that any copy must have too.
        self._without_line: list[str] = []
        for path, content in files.items():
            measure = _measure_of(content)
            if measure.size:
                self._by_digest.setdefault(measure.digest, path)
            if measure.size < _TELLING_BYTES:
                continue
            self._sizes[path] = measure.size
            if whole_lines := next(_trimmed(content)).split(b"\n")[1:-1]:
                self._by_line.setdefault(hash(max(whole_lines, key=len)), []).append(path)
            else:
                self._without_line.append(path)
        self._shortest = min(self._sizes.values(), default=float("inf"))

    def copied_in(self, content: Content) -> str | None:
        """The path of a secret file that this content is, or holds."""
        measure = _measure_of(content)
        if measure.digest in self._by_digest:
            return self._by_digest[measure.digest]
        if measure.size <= self._shortest:
            return None
        shared: set[int] = set()
        for lines in _lines_of(content):
            shared |= self._by_line.keys() & map(hash, lines)
        likely = sorted([*self._without_line, *(path for line in shared for path in self._by_line[line])])
        shorter = (path for path in likely if self._sizes[path] < measure.size)
        return next((path for path in shorter if _holds_in_order(content, _trimmed(self._files[path]))), None)


def _trimmed(content: Content) -> Iterator[bytes]:
    """A content in pieces that are not empty, with Unix line endings and no white space at its two ends."""
    pending, has_begun = b"", False  # White space is held back until something follows it.
    for piece in pieces_of(content):
        text = pending + piece if has_begun else piece.lstrip()
        body = text.rstrip()
        pending = text[len(body) :]
        if body:
            has_begun = True
            yield body.replace(b"\r\n", b"\n")


def _measure_of(content: Content) -> _Measure:
    size, found = 0, hashlib.sha256()
    for piece in _trimmed(content):
        size += len(piece)
        found.update(piece)
    return _Measure(size, found.digest())


def _lines_of(content: Content) -> Iterator[list[bytes]]:
    """The lines of a trimmed content, a piece's worth at a time. One that is longer than any piece is cut short."""
    unfinished = b""
    for piece in _trimmed(content):
        *lines, unfinished = (unfinished[-8 * PIECE_BYTES :] + piece).split(b"\n")
        yield lines


def _holds_in_order(content: Content, wanted: Iterable[bytes]) -> bool:
    """Whether a trimmed content holds each of these pieces, one after another."""
    pieces, window = _trimmed(content), b""
    for sought in wanted:
        while (position := window.find(sought)) < 0:
            piece = next(pieces, None)
            if piece is None:
                return False
            window = window[-len(sought) :] + piece
        window = window[position + len(sought) :]
    return True
