"""An attempt's files, under names that are safe to write."""

import re
from collections import Counter
from pathlib import PurePosixPath

from autograder.course.model import Assignment, Files
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.errors import InputError
from autograder.intake.archive import unpack
from autograder.intake.limits import Budget
from autograder.intake.reader import Unreadable
from autograder.lms.archive import Archive
from autograder.lms.ledger import RESERVED
from autograder.lms.model import Attempt, Upload

NOT_UNPACKED = "This submission was not unpacked"

_MAX_DEPTH = 20
_MAX_NAME_BYTES = 200
_CANVAS_COPY = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.\w+$)")


def _safe_part(part: str) -> str:
    part = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", "_", part)
    if part.casefold() in RESERVED or part in (".", ".."):
        return f"student_{part}"
    if len(part.encode()) > _MAX_NAME_BYTES:
        return part.encode()[: _MAX_NAME_BYTES - 40].decode(errors="ignore") + part[-10:]
    return part


def _safe_path(name: str) -> str:
    parts = [_safe_part(part) for part in name.split("/") if part][-_MAX_DEPTH:]
    return "/".join(parts) or "unnamed"


class Folder:
    """Files to write together. Nothing is overwritten, even where the disk ignores letter case."""

    def __init__(self) -> None:
        self.files: Files = {}
        self._names: set[str] = set()
        self._folders: set[str] = set()

    def has(self, path: str) -> bool:
        return path.casefold() in self._names

    def add(self, path: str, data: bytes) -> None:
        if self.files.get(path) == data:
            return
        name, copy = PurePosixPath(path), 1
        if any(self.has(str(parent)) for parent in name.parents):
            name = PurePosixPath(name.name)
        path = str(name)
        while self.has(path) or path.casefold() in self._folders:
            copy += 1
            path = str(name.with_name(f"{name.stem} ({copy}){name.suffix}"))
        self.files[path] = data
        self._names.add(path.casefold())
        self._folders.update(str(parent).casefold() for parent in PurePosixPath(path).parents)


class Unpacker:
    def __init__(self, archive: Archive, assignment: Assignment, options: Options) -> None:
        self._archive, self._options, self._given = archive, options, assignment.files
        self._notebooks = [f"{template.name}.ipynb" for template in assignment.notebooks]
        self._expected = {*self._notebooks, *(PurePosixPath(path).name for path in assignment.files)}
        self._allowance = archive.allowance  # The bytes that the download, and the zips in it, may still unpack to.

    def _excess(self, sizes: list[int]) -> str:
        options, room = self._options, Budget(self._options, self._given)
        if len(sizes) > room.entries:
            return f"{len(sizes):,} files, and c.Autograder.max_files is {options.max_files:,}"
        if (total := sum(sizes) / MB) > room.size / MB:
            return f"{total:,.0f} MB, and c.Autograder.max_submission_mb is {options.max_submission_mb:,}"
        return ""

    def fits(self, attempt: Attempt) -> bool:
        return not self._excess([upload.entry.size for upload in attempt.uploads])

    def reserve(self, attempts: list[Attempt]) -> None:
        """Refuse a download that explodes, before anything is unpacked."""
        size = sum(upload.entry.size for attempt in attempts if self.fits(attempt) for upload in attempt.uploads)
        if size > self._allowance:
            limit = self._allowance // MB
            cause = f"This zip unpacks to {size // MB:,} MB, and the limit for its size is {limit:,} MB."
            raise InputError(self._archive.name, cause, "Check where it came from. Nothing was imported.")
        self._allowance -= size

    def _original(self, upload: Upload, copies: Counter[str]) -> str:
        """Canvas renames a file that is sent again. `helper-1.py` could not be imported."""
        name = _CANVAS_COPY.sub("", upload.name)
        is_copy = copies[name] == 1 and upload.name not in self._expected
        return name if is_copy and (name in self._expected or name.endswith(".py")) else upload.name

    def _inner(self, name: str, data: bytes, budget: Budget) -> Files:
        """The files of a student's own zip of notebooks, which attempts are compared by. Any other zip stays whole."""
        if not name.lower().endswith(".zip") or name in self._expected:
            return {}
        budget.size = room = min(budget.size, self._allowance)
        try:
            files = unpack(data, budget)
        except Unreadable:
            return {}
        self._allowance -= room - budget.size
        books = [PurePosixPath(path) for path in files if path.lower().endswith(".ipynb")]
        if not books:
            return {}
        top = f"{min(books, key=lambda book: len(book.parts)).parent}/"
        if not all(path.startswith(top) for path in files):
            return files
        return {path.removeprefix(top): content for path, content in files.items()}

    def unpack(self, attempt: Attempt, *, renames: bool) -> tuple[Files, list[str]]:
        """The files and notes. What cannot be imported leaves an unreadable stand-in, so that it goes to review."""
        sizes = [upload.entry.size for upload in attempt.uploads]
        if excess := self._excess(sizes):
            note = f"{NOT_UNPACKED}: it has {excess}."
            return dict.fromkeys(self._notebooks, note.encode()), [note]
        folder, notes, budget = Folder(), [], Budget(self._options, self._given)
        budget.size -= sum(sizes)
        copies = Counter(_CANVAS_COPY.sub("", upload.name) for upload in attempt.uploads)
        for upload in attempt.uploads:
            name = _safe_path(self._original(upload, copies) if renames else upload.name)
            if upload.entry.is_link:
                notes.append(f"{name!r} was a link in the download, and was not followed.")
                folder.add(name, notes[-1].encode())
                continue
            data = self._archive.read(upload.entry)
            if inner := self._inner(name, data, budget):
                notes.append(f"Unpacked {name!r}.")
            for path, content in (inner or {name: data}).items():
                folder.add(_safe_path(path), content)
        return folder.files, notes
