"""Digests that tell whether anything which decides a grade has changed."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from autograder import __version__
from autograder.course.model import Assignment, Cell, Files, Role
from autograder.course.setting_types import RunSettings
from autograder.intake.model import Submission
from autograder.intake.receipt import NOT_WORK

_GAP = secrets.token_bytes(32)  # Stands for a file on disk in encoded data.
_ENCODED_GAP = msgspec.msgpack.encode(_GAP)


def digest(*parts: object) -> str:
    """A hash of plain data, which is the same for equal data on every machine.

    A file on disk counts as its bytes, which are read piece by piece.
    """
    on_disk = []

    def leave_gap(file: Any) -> bytes:
        on_disk.append(file)
        return _GAP

    encoded = msgspec.msgpack.encode(parts, order="deterministic", enc_hook=leave_gap)
    first, *rest = encoded.split(_ENCODED_GAP) if on_disk else [encoded]
    found = hashlib.sha256(first)
    for file, following in zip(on_disk, rest, strict=True):
        found.update(_header_of_bytes(len(file)))
        for piece in file.pieces():
            found.update(piece)
        found.update(following)
    return found.hexdigest()


def _header_of_bytes(size: int) -> bytes:
    """What MessagePack puts before this many bytes. It has no form for 4 GB or more, so the last one is our own."""
    forms = ((b"\xc4", 1), (b"\xc5", 2), (b"\xc6", 4), (b"\xc1", 8))
    return next(mark + size.to_bytes(width) for mark, width in forms if size < 256**width)


def of_assignment(assignment: Assignment, running: RunSettings, *, sandbox: bool) -> str:
    """A digest of an assignment, with each setting that decides its grades."""
    settings = running.options, running.cell_seconds, running.ignored_stderr
    return digest(__version__, assignment, settings, sandbox)


def of_tests(cells: Iterable[Cell]) -> str:
    """A digest of a notebook's tests and locked code. It is stored, so it must not depend on the version."""
    code = (cell for cell in cells if cell.kind == "code" and cell.role in (Role.TEST, Role.LOCKED))
    return digest(sorted((cell.grade_id, cell.source, float(cell.points)) for cell in code))[:16]


def of_materials(files: Files, notebooks: Mapping[str, Iterable[Cell]], full_credit: Iterable[object] = ()) -> str:
    """A digest of what decides scores and is not in the gradebook: the support files, and two tags of the cells."""
    sealed = sorted((name, cell.grade_id) for name, cells in notebooks.items() for cell in cells if cell.sealed)
    digests = {
        path: hashlib.sha256(content).digest() if isinstance(content, bytes) else content.digest
        for path, content in files.items()
    }
    return digest(digests, sealed, *full_credit)[:16]


def materials_of(assignment: Assignment) -> str:
    """The digest that `of_materials` gives, for an assignment that has been loaded or compiled."""
    notebooks = {template.name: template.cells for template in assignment.notebooks}
    full_credit = [(template.name, grade_id) for template in assignment.notebooks for grade_id in template.full_credit]
    return of_materials(assignment.files | assignment.private, notebooks, sorted(full_credit))


def of_source_cells(cells: Iterable[Cell], modules: Mapping[str, str]) -> frozenset[str]:
    """A digest of each module, and of each code cell and marked cell of a source notebook. Any may go into a test."""
    chosen = (cell for cell in cells if cell.grade_id or cell.kind == "code")
    parts = [(cell.grade_id, cell.role, cell.points, cell.source) for cell in chosen]
    return frozenset(digest(*part)[:16] for part in (*parts, *modules.items()))


def of_submission(submission: Submission) -> tuple[str, str]:
    """Two digests: one of the student's work, and one of its time, its secret and the notes on it."""
    work = {name: content for name, content in submission.files.items() if name not in NOT_WORK}
    rest = [submission.files.get(name) for name in NOT_WORK]
    return digest(work, submission.skipped, submission.refusal), digest(rest, submission.notes)
