"""The ledger: what the course remembers of an assignment's imports, in .autograder/imports/ASSIGNMENT/ledger.json."""

from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from autograder.course.layout import Layout, shown
from autograder.errors import InputError
from autograder.intake.model import Submission
from autograder.intake.receipt import NOT_WORK
from autograder.lms.model import Identity, System

FORMAT = 1
IMPORT_NOTES = "import_notes.txt"
RESERVED = (*NOT_WORK, IMPORT_NOTES)  # The names under which an import writes its own files.
LATE_NOTE = "Canvas marked this submission LATE, but gives no time to work out a penalty from."


class ImportRecord(Struct, frozen=True, kw_only=True):
    """The imported submission that one student's folder holds. The fields' names are part of the stored format."""

    system: System
    author: Identity  # As the download had it.
    listed: Identity | None = None  # As a roster had it.
    current: str  # The digest of the latest attempt.
    seen: tuple[str, ...]  # The digests of all attempts that the course holds.
    order: int | None = None  # The latest attempt's `Attempt.order`.
    packed: datetime | None = None  # When the zip was made, as far as it says.
    time: datetime | None = None  # When the work was handed in, in UTC.
    is_time_given: bool = False  # The time is the grader's, from `--times`.
    time_before: datetime | None = None  # Of the attempt that this one replaced in Canvas.
    late: bool = False  # As Canvas flags it.
    notes: tuple[str, ...] = ()
    group: str = ""  # The name of the group whose work this is. Every member's record has the same.
    shared_by: str = ""  # In a group from a roster's column, the student who handed the work in.
    replies: dict[str, str] = field(default_factory=dict)  # By notebook: how its feedback file's name must begin.

    @property
    def all_notes(self) -> tuple[str, ...]:
        """The notes, after one on Canvas's flag if the work is late."""
        return (LATE_NOTE, *self.notes) if self.late else self.notes

    @property
    def may_be_late(self) -> bool:
        """Whether the work could be late, going by the download. Canvas has no times, but flags what is late."""
        return self.late or self.system != "canvas"

    @property
    def notes_file(self) -> bytes:
        """What the import leaves in the student's folder as IMPORT_NOTES."""
        return "".join(f"{note}\n" for note in self.all_notes).encode()


class _LedgerHeader(Struct):
    """The one field that a ledger of any format has."""

    format: int


class Ledger(_LedgerHeader):
    """One assignment's imports."""

    title: str = ""  # The LMS's name for the assignment.
    students: dict[str, ImportRecord] = field(default_factory=dict)  # By student id.
    # By student id and then by an attempt's digest, the number of its folder among the student's earlier attempts.
    earlier: dict[str, dict[str, int]] = field(default_factory=dict)


def take_import_notes(submission: Submission, ledger: Ledger) -> tuple[Submission, tuple[str, ...]]:
    """The submission without the file of notes that an import left in it, and those notes.

    Only the ledger can vouch for that file. Any other of its name is the student's own.
    """
    record = ledger.students.get(submission.student)
    if record is None or submission.files.get(IMPORT_NOTES) != record.notes_file:
        return submission, ()
    files = {path: content for path, content in submission.files.items() if path != IMPORT_NOTES}
    return replace(submission, files=files), record.all_notes


def take_earlier_notes(submission: Submission) -> tuple[Submission, tuple[str, ...]]:
    """An earlier attempt without its file of notes, and Canvas's flag if that is among them."""
    is_late = LATE_NOTE.encode() in bytes(submission.files.get(IMPORT_NOTES, b""))
    files = {path: content for path, content in submission.files.items() if path != IMPORT_NOTES}
    return replace(submission, files=files), (LATE_NOTE,) if is_late else ()


def ledger_path(layout: Layout, assignment: str) -> Path:
    """Where an assignment's ledger is. Its folder also holds the earlier attempts."""
    return layout.root / ".autograder" / "imports" / assignment / "ledger.json"


def read_ledger(layout: Layout, assignment: str) -> Ledger:
    """Read an assignment's ledger, which is empty before the first import. Raises InputError if it is unreadable."""
    path = ledger_path(layout, assignment)
    if not path.exists():
        return Ledger(FORMAT)
    data = path.read_bytes()
    try:
        stored_format = msgspec.json.decode(data, type=_LedgerHeader).format
        if stored_format != FORMAT:
            cause = f"This record of imports has format {stored_format}, and this version of autograder reads {FORMAT}."
            raise InputError(shown(path), cause, "Upgrade autograder.")
        return msgspec.json.decode(data, type=Ledger)
    except msgspec.DecodeError as error:
        cause = f"This record of imports is damaged ({error})."
        raise InputError(shown(path), cause, "Delete it, then import the latest download again.") from None
