"""Decides what a download means for one student's folder."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Assignment, Files
from autograder.course.setting_types import ExchangeClock, Options
from autograder.intake.model import Submission
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP, read_timestamp
from autograder.intake.versions import named_like
from autograder.lms.contents import NOT_UNPACKED, Unpacker
from autograder.lms.ledger import IMPORT_NOTES, RESERVED, Record
from autograder.lms.model import Attempt, System
from autograder.lms.overlay import overlay
from autograder.lms.staging import Staging, read_folder
from autograder.lms.students import Student
from autograder.lms.times import in_utc

_ADDITIVE = ("canvas", "blackboard", "brightspace")


class Change(StrEnum):
    NEW = "new"
    REPLACED = "replaced"
    UPDATED = "updated"  # The same files, with another time or flag.
    UNCHANGED = "unchanged"
    OLDER = "older"  # The course holds newer work, which stays.


class Placed(Struct, frozen=True):
    student: Student
    change: Change
    record: Record | None  # None where the folder holds work that was not imported.


def _timestamp(moment: datetime | None) -> bytes:
    """Always UTC, because nbgrader misreads offsets. Empty means unknown, to nbgrader too."""
    return f"{moment:%Y-%m-%d %H:%M:%S.%f} UTC".encode() if moment else b""


def _is_older(new: Record, old: Record) -> bool:
    was_seen = new.current in old.seen
    was_packed_later = bool(new.packed and old.packed and new.packed > old.packed)
    if new.order and old.order and new.order != old.order:
        # Moodle's order comes from the worksheet, which may be fresher than the zip beside it.
        return new.order < old.order or (new.system == "moodle" and was_seen and not was_packed_later)
    return was_seen or bool(new.packed and old.packed and new.packed < old.packed)


def _predates(new: Record, folder: Path, clock: ExchangeClock) -> bool:
    """Against work that came another way, such as through nbgrader's exchange."""
    held, _ = read_timestamp(Submission(student="", files=read_folder(folder)), clock)
    # A zip's own dates have no zone, but nothing in it was handed in a day after them.
    latest = new.time or (new.packed and new.packed.replace(tzinfo=UTC) + timedelta(days=1))
    return bool(latest and held and latest < held.replace(tzinfo=UTC))


class Placer(Struct, frozen=True, kw_only=True):
    system: System
    unpacker: Unpacker
    assignment: Assignment
    options: Options
    staging: Staging
    zone: tzinfo | None
    clock: ExchangeClock
    force: bool

    def _digest(self, attempt: Attempt) -> str:
        files = sorted((upload.name, upload.entry.size, upload.entry.checksum) for upload in attempt.uploads)
        order = None if self.system == "moodle" else attempt.order
        # Whether it fits is part of it, so that a raised limit brings the files in.
        return hashlib.sha256(repr((order, files, self.unpacker.fits(attempt))).encode()).hexdigest()[:20]

    def _time(self, attempt: Attempt) -> datetime | None:
        return in_utc(attempt.stamp, self.zone) if attempt.stamp else None

    def _unpack(self, attempt: Attempt) -> tuple[Files, list[str]]:
        return self.unpacker.unpack(attempt, renames=self.system == "canvas")

    def _replies(self, attempt: Attempt) -> dict[str, str]:
        uploads = [upload for upload in attempt.uploads if upload.reply]
        templates = self.assignment.notebooks
        own = {template.name: upload.reply for upload in uploads if (template := named_like(upload.name, templates))}
        return {template.name: own.get(template.name, uploads[0].reply) for template in templates} if uploads else {}

    def _shelve(self, student: Student, attempt: Attempt) -> None:
        self.staging.shelve_files(student.id, self._unpack(attempt)[0] | {TIMESTAMP: _timestamp(self._time(attempt))})

    def place(self, student: Student, folder: Path, old: Record | None) -> Placed:
        attempts = sorted(student.attempts, key=lambda attempt: (not attempt.is_empty, attempt.order or 0))
        digests, latest = [self._digest(attempt) for attempt in attempts], attempts[-1]
        seen = old.seen if old else ()
        unseen = [attempt for attempt, digest in zip(attempts, digests, strict=True) if digest not in seen]
        new = Record(
            system=self.system,
            author=student.author,
            listed=student.row.identity if student.row else old.listed if old else None,
            current=digests[-1],
            seen=tuple(dict.fromkeys([*seen, *digests])),
            order=None if latest.is_empty else latest.order,
            packed=max((upload.entry.packed for upload in latest.uploads if upload.entry.packed), default=None),
            time=self._time(latest),
            late=latest.late,
            replies=self._replies(latest),
        )
        if folder.exists() and not self.force:
            if old and old.current == new.current:
                if not unseen:
                    return self._refresh(student, folder, old, new)
                new = replace(new, time=new.time or old.time)
            elif latest.is_empty or (
                _is_older(new, old) if old and old.system == new.system else _predates(new, folder, self.clock)
            ):
                for attempt in unseen if old else []:
                    self._shelve(student, attempt)
                return Placed(student, Change.OLDER, replace(old, seen=new.seen) if old else None)
        for attempt in unseen:
            if attempt is not latest:
                self._shelve(student, attempt)
        return self._write(student, folder, attempts, old, new)

    def _refresh(self, student: Student, folder: Path, old: Record, new: Record) -> Placed:
        """The same files again. A roster or a zone may now tell the time, and Canvas may have lifted its flag."""
        if new.packed and old.packed and new.packed < old.packed:
            new = replace(new, late=old.late)
        if not new.time or (old.order and new.order != old.order):
            new = replace(new, time=old.time, order=old.order or new.order)
        packed = old.packed if new.late == old.late else new.packed
        new = replace(new, notes=old.notes, packed=packed)
        return self._relabel(student, folder, old, new)

    def _relabel(self, student: Student, folder: Path, old: Record | None, new: Record) -> Placed:
        # Only what the LMS changed is written, so a time that the grader typed in stays.
        changed = {TIMESTAMP: _timestamp(new.time)} if new.time != (old.time if old else None) else {}
        if new.notes_file != (old.notes_file if old else b""):
            changed[IMPORT_NOTES] = new.notes_file
        for name, data in changed.items():
            self.staging.put_file(folder / name, data)
        return Placed(student, Change.UPDATED if changed else Change.UNCHANGED, new)

    def _write(
        self, student: Student, folder: Path, attempts: list[Attempt], old: Record | None, new: Record
    ) -> Placed:
        files, notes = self._unpack(attempts[-1])
        before = {name: data for name, data in read_folder(folder).items() if name not in RESERVED}
        if old and old.order == new.order:  # The same attempt, perhaps under a higher limit.
            before = {name: data for name, data in before.items() if not data.startswith(NOT_UNPACKED.encode())}
        older = [self._unpack(attempt)[0] for attempt in reversed(attempts[:-1]) if not attempt.is_empty]
        layers = [files, *older, before] if before else [files, *older]
        files, carried = overlay(layers, self.assignment, self.options, additive=self.system in _ADDITIVE)
        group = [f"Group work, handed in by {student.group!r}."] if student.group else []
        new = replace(new, notes=(*group, *notes, *carried))
        if old and files == before:
            return self._relabel(student, folder, old, new)
        if folder.exists():
            self.staging.shelve_folder(student.id, folder)
        control = {TIMESTAMP: _timestamp(new.time), SECRET: secrets.token_hex(64).encode()}
        self.staging.put_folder(folder, files | control | ({IMPORT_NOTES: new.notes_file} if new.all_notes else {}))
        return Placed(student, Change.REPLACED if folder.exists() else Change.NEW, new)
