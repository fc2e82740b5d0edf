"""Unpacks an attempt's files within the limits, under names that are safe to write."""

import re
from collections import Counter
from pathlib import PurePosixPath

from autograder.course.model import Assignment
from autograder.course.setting_types import Options
from autograder.disk import MB
from autograder.disk.contents import FilesInMemory
from autograder.errors import InputError
from autograder.intake.archive import unpack
from autograder.intake.limits import Budget
from autograder.intake.reader import Unreadable
from autograder.lms.archive import Archive
from autograder.lms.ledger import RESERVED
from autograder.lms.model import Attempt, UploadedFile

_PLACEHOLDER_START = "This submission was not unpacked"  # Courses hold files that begin so. Don't reword it.
_MAX_DEPTH = 20
_MAX_NAME_BYTES = 200
_CANVAS_COPY_SUFFIX = re.compile(r"-(\d+|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.\w+$)")
_BROWSER_COPY_SUFFIX = re.compile(r" ?\(\d+\)(-\d+)?(?=\.py$)")


def is_placeholder(content: bytes) -> bool:
    """Whether a file is what an import wrote in place of a notebook, for an attempt that was past the limits.

    Only the content can tell: a grader may have put the real notebook there since, and the ledger doesn't know.
    """
    return content.startswith(_PLACEHOLDER_START.encode())


class DistinctFiles:
    """Files to write into one folder, of which none overwrites another, even where the disk ignores letter case."""

    def __init__(self) -> None:
        self.files: FilesInMemory = {}
        self._folded_paths: set[str] = set()
        self._folded_folders: set[str] = set()

    def has(self, path: str) -> bool:
        """Whether a file has this path, in any letter case."""
        return path.casefold() in self._folded_paths

    def add(self, path: str, data: bytes) -> None:
        """Add a file, unless it is there already. If its path is taken, `a.py` becomes `a (2).py`."""
        if self.files.get(path) == data:
            return
        wanted = PurePosixPath(path)
        if any(self.has(str(parent)) for parent in wanted.parents):  # A file has the name of one of its folders.
            wanted = PurePosixPath(wanted.name)
        path = str(wanted)
        number = 1
        while self.has(path) or path.casefold() in self._folded_folders:
            number += 1
            path = str(wanted.with_name(f"{wanted.stem} ({number}){wanted.suffix}"))
        self.files[path] = data
        self._folded_paths.add(path.casefold())
        self._folded_folders.update(str(parent).casefold() for parent in PurePosixPath(path).parents)


class Unpacker:
    """Unpacks the attempts of one download, within the limits on each submission and on the whole zip."""

    def __init__(self, archive: Archive, assignment: Assignment, options: Options) -> None:
        self._archive = archive
        self._options = options
        self._given = assignment.files
        self._notebooks = [f"{template.name}.ipynb" for template in assignment.notebooks]
        self._expected_names = {*self._notebooks, *(PurePosixPath(path).name for path in assignment.files)}
        self._allowance = archive.allowance  # The bytes that the download, and the zips in it, may still unpack to.

    def fits(self, attempt: Attempt) -> bool:
        """Whether an attempt is within the limits on one submission."""
        return not self._excess(attempt)

    def reserve(self, attempts: list[Attempt]) -> None:
        """Deduct the attempts' size from the zip's allowance before unpacking. Raises InputError if it is too much."""
        size = sum(_size(attempt) for attempt in attempts if self.fits(attempt))
        if size > self._allowance:
            limit = self._allowance // MB
            cause = f"This zip unpacks to {size // MB:,} MB, and the limit for its size is {limit:,} MB."
            raise InputError(self._archive.name, cause, "Check where it came from. Nothing was imported.")
        self._allowance -= size

    def unpack(self, attempt: Attempt, *, restore_names: bool) -> tuple[FilesInMemory, list[str]]:
        """An attempt's files, and notes for the grader. `restore_names` undoes Canvas's renaming of files.

        In place of what cannot be imported, a file holds the note. That is no notebook, so the work goes to review.
        """
        if excess := self._excess(attempt):
            note = f"{_PLACEHOLDER_START}: it has {excess}."
            return dict.fromkeys(self._notebooks, note.encode()), [note]
        unpacked = DistinctFiles()
        notes = []
        budget = Budget(self._options, self._given)
        budget.size -= _size(attempt)
        copies = Counter(_CANVAS_COPY_SUFFIX.sub("", upload.name) for upload in attempt.uploads)
        for upload in attempt.uploads:
            name = _safe_path(self._original_name(upload, copies) if restore_names else upload.name)
            if upload.entry.is_link:
                note = f"{name!r} was a link in the download, and was not followed."
                notes.append(note)
                unpacked.add(name, note.encode())
                continue
            data = self._archive.read(upload.entry)
            inner_files = self._unpack_own_zip(name, data, budget)
            if inner_files:
                notes.append(f"Unpacked {name!r}.")
            for path, content in (inner_files or {name: data}).items():
                unpacked.add(_safe_path(path), content)
        return self._with_modules_named(unpacked.files, notes)

    def _with_modules_named(self, files: FilesInMemory, notes: list[str]) -> tuple[FilesInMemory, list[str]]:
        """Call an attempt's only `metrics (1).py` by the assignment's name, so that it replaces an earlier one."""
        originals = {path: _BROWSER_COPY_SUFFIX.sub("", path) for path in files}
        copies = Counter(name.casefold() for name in originals.values())
        renamed = {
            path: name
            for path, name in originals.items()
            if path not in self._given and name in self._given and copies[name.casefold()] == 1
        }
        notes = notes + [f"Took {path!r} as {name}." for path, name in renamed.items()]
        return {renamed.get(path, path): data for path, data in files.items()}, notes

    def _excess(self, attempt: Attempt) -> str:
        """What an attempt has too much of, with the setting that limits it. Empty if it fits."""
        options = self._options
        room = Budget(options, self._given)
        if len(attempt.uploads) > room.entries:
            return f"{len(attempt.uploads):,} files, and c.Autograder.max_files is {options.max_files:,}"
        if _size(attempt) > room.size:
            return f"{_size(attempt) / MB:,.0f} MB, and c.Autograder.max_submission_mb is {options.max_submission_mb:,}"
        return ""

    def _original_name(self, upload: UploadedFile, copies: Counter[str]) -> str:
        """A file's name without the suffix that Canvas adds when it is sent again, if the name matters.

        No notebook could import `helper-1.py`. `copies` counts the attempt's files by their names without a suffix.
        """
        original = _CANVAS_COPY_SUFFIX.sub("", upload.name)
        was_renamed = copies[original] == 1 and upload.name not in self._expected_names
        name_matters = original in self._expected_names or original.endswith(".py")
        return original if was_renamed and name_matters else upload.name

    def _unpack_own_zip(self, name: str, data: bytes, budget: Budget) -> FilesInMemory:
        """Unpack a student's own zip of notebooks, so that attempts can be compared. Empty for any other file."""
        if not name.lower().endswith(".zip") or name in self._expected_names:
            return {}
        room = min(budget.size, self._allowance)
        budget.size = room
        try:
            files = {path: bytes(content) for path, content in unpack(data, budget).items()}
        except Unreadable:
            return {}
        self._allowance -= room - budget.size
        notebooks = [PurePosixPath(path) for path in files if path.lower().endswith(".ipynb")]
        if not notebooks:
            return {}
        # A folder that wraps everything is dropped.
        top = f"{min(notebooks, key=lambda notebook: len(notebook.parts)).parent}/"
        if not all(path.startswith(top) for path in files):
            return files
        return {path.removeprefix(top): content for path, content in files.items()}


def _size(attempt: Attempt) -> int:
    return sum(upload.entry.size for upload in attempt.uploads)


def _safe_path(path: str) -> str:
    """A relative path that stays in the student's folder, fits the disk and is none of the import's own files."""
    names = [_safe_name(name) for name in path.split("/") if name][-_MAX_DEPTH:]
    return "/".join(names) or "unnamed"


def _safe_name(name: str) -> str:
    name = re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", "_", name)
    if name.casefold() in RESERVED or name in (".", ".."):
        return f"student_{name}"
    if len(name.encode()) > _MAX_NAME_BYTES:
        # The last ten letters hold the extension, and take up to 40 bytes.
        return name.encode()[: _MAX_NAME_BYTES - 40].decode(errors="ignore") + name[-10:]
    return name
