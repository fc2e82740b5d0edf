"""Decides what a download changes in one student's folder, and stages that change."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Assignment, Files
from autograder.course.setting_types import ExchangeClock, Options
from autograder.course.times import UnclearTime, in_utc
from autograder.disk.folders import read_ordinary_files
from autograder.intake.model import Submission
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP, read_timestamp, timestamp_text
from autograder.intake.versions import named_like
from autograder.lms.attempts import merge_attempts
from autograder.lms.ledger import IMPORT_NOTES, RESERVED, ImportRecord
from autograder.lms.model import Attempt, System
from autograder.lms.staging import Staging
from autograder.lms.students import Submitter
from autograder.lms.unpacking import Unpacker, is_placeholder

_ADDITIVE_SYSTEMS = ("canvas", "blackboard", "brightspace")  # There a new upload adds to the old: see `overlay`.


class Change(StrEnum):
    """What an import does to one student's folder."""

    NEW = "new"
    REPLACED = "replaced"
    UPDATED = "updated"  # The same files, with another time or flag.
    UNCHANGED = "unchanged"
    OLDER = "older"  # The course holds newer work, which stays.


class Placed(Struct, frozen=True):
    """What became of one student's work in the download."""

    student: Submitter
    change: Change
    record: ImportRecord | None  # None where the folder holds work that was not imported.


class Placer(Struct, frozen=True, kw_only=True):
    """Places one download's work, a student at a time.

    In its methods, `old` is the ledger's record of the student, and `new` is the record that this download gives.
    """

    system: System
    unpacker: Unpacker
    assignment: Assignment
    options: Options
    staging: Staging
    zone: tzinfo | None  # Of the LMS's times.
    clock: ExchangeClock
    force: bool  # Take the download's work even where the course holds newer work.

    def place(self, student: Submitter, folder: Path, old: ImportRecord | None) -> Placed:
        """Stage a student's latest attempt for their folder, unless that holds the same work or newer work.

        Other attempts that the course has not seen are kept among the earlier ones.
        """
        # An empty attempt is the latest only if all are empty.
        attempts = sorted(student.attempts, key=lambda attempt: (not attempt.is_empty, attempt.order or 0))
        latest = attempts[-1]
        digests = [self._digest(attempt) for attempt in attempts]
        seen = old.seen if old else ()
        unseen = [attempt for attempt, digest in zip(attempts, digests, strict=True) if digest not in seen]
        new = self._record(student, latest, digests, old)
        if folder.exists() and not self.force:
            if old and old.current == new.current:
                if not unseen:
                    return self._relabel(student, folder, old, _refreshed(old, new))
                new = replace(new, time=new.time or old.time)
            elif latest.is_empty or self._holds_newer_work(folder, old, new):
                if old is None:
                    return Placed(student, Change.OLDER, None)
                self._keep_as_earlier(student, unseen)
                return Placed(student, Change.OLDER, replace(old, seen=new.seen))
        self._keep_as_earlier(student, [attempt for attempt in unseen if attempt is not latest])
        return self._write(student, folder, attempts, old, new)

    def _digest(self, attempt: Attempt) -> str:
        """A digest by which the next import recognises an attempt. Ledgers store these digests."""
        files = sorted((upload.name, upload.entry.size, upload.entry.checksum) for upload in attempt.uploads)
        order = None if self.system == "moodle" else attempt.order  # Moodle's is the worksheet's, not the zip's.
        # Whether the attempt fits the limits is included, so that a raised limit brings its files in.
        return hashlib.sha256(repr((order, files, self.unpacker.fits(attempt))).encode()).hexdigest()[:20]

    def _record(
        self, student: Submitter, latest: Attempt, digests: list[str], old: ImportRecord | None
    ) -> ImportRecord:
        """The record of a student's attempts, without the notes that unpacking them gives."""
        listed_before = old.listed if old else None
        seen_before = old.seen if old else ()
        return ImportRecord(
            system=self.system,
            author=student.author,
            listed=student.row.identity if student.row else listed_before,
            current=digests[-1],
            seen=tuple(dict.fromkeys([*seen_before, *digests])),
            order=None if latest.is_empty else latest.order,
            packed=max((upload.entry.packed for upload in latest.uploads if upload.entry.packed), default=None),
            time=self._time(latest),
            late=latest.late,
            replies=self._feedback_prefixes(latest),
        )

    def _time(self, attempt: Attempt) -> datetime | None:
        """When an attempt was handed in, in UTC, if that is known."""
        try:
            return in_utc(attempt.time, self.zone, lenient=True) if attempt.time else None
        except UnclearTime:
            return None

    def _feedback_prefixes(self, attempt: Attempt) -> dict[str, str]:
        """For each notebook, the feedback prefix of the upload that is named like it, or else of the first upload."""
        uploads = [upload for upload in attempt.uploads if upload.feedback_prefix]
        if not uploads:
            return {}
        prefixes = {template.name: uploads[0].feedback_prefix for template in self.assignment.notebooks}
        for upload in uploads:
            if template := named_like(upload.name, self.assignment.notebooks):
                prefixes[template.name] = upload.feedback_prefix
        return prefixes

    def _holds_newer_work(self, folder: Path, old: ImportRecord | None, new: ImportRecord) -> bool:
        """Whether the work in the student's folder was handed in after the download's."""
        if old and old.system == new.system:
            return _is_older(new, than=old)
        # The folder's work came another way, such as through nbgrader's exchange, so only the times can tell.
        held_time, _ = read_timestamp(Submission(student="", files=read_ordinary_files(folder)), self.clock)
        latest_possible = new.time
        if not latest_possible and new.packed:
            # A zip's own dates have no zone, but nothing in it was handed in a day after them.
            latest_possible = new.packed.replace(tzinfo=UTC) + timedelta(days=1)
        return bool(latest_possible and held_time and latest_possible < held_time.replace(tzinfo=UTC))

    def _unpack(self, attempt: Attempt) -> tuple[Files, list[str]]:
        return self.unpacker.unpack(attempt, restore_names=self.system == "canvas")

    def _keep_as_earlier(self, student: Submitter, attempts: list[Attempt]) -> None:
        for attempt in attempts:
            files, _ = self._unpack(attempt)
            self.staging.put_in_earlier(student.id, files | {TIMESTAMP: timestamp_text(self._time(attempt))})

    def _relabel(self, student: Submitter, folder: Path, old: ImportRecord, new: ImportRecord) -> Placed:
        """Stage a new time or new notes for work that stays as it is."""
        # Only what the LMS changed is written, so a time that the grader typed in stays.
        changed = {}
        if new.time != old.time:
            changed[TIMESTAMP] = timestamp_text(new.time)
        if new.notes_file != old.notes_file:
            changed[IMPORT_NOTES] = new.notes_file
        for name, data in changed.items():
            self.staging.put_file(folder / name, data)
        return Placed(student, Change.UPDATED if changed else Change.UNCHANGED, new)

    def _write(
        self, student: Submitter, folder: Path, attempts: list[Attempt], old: ImportRecord | None, new: ImportRecord
    ) -> Placed:
        """Stage a new folder: the last attempt's files, completed from the other attempts and the old folder."""
        latest_files, unpacking_notes = self._unpack(attempts[-1])
        held = {name: data for name, data in read_ordinary_files(folder).items() if name not in RESERVED}
        if old and old.order == new.order:  # The same attempt, perhaps under a higher limit.
            held = {name: data for name, data in held.items() if not is_placeholder(data)}
        versions = [latest_files]
        versions += [self._unpack(attempt)[0] for attempt in reversed(attempts[:-1]) if not attempt.is_empty]
        if held:
            versions.append(held)
        is_additive = self.system in _ADDITIVE_SYSTEMS
        files, merging_notes = merge_attempts(versions, self.assignment, self.options, additive=is_additive)
        group_notes = [f"Group work, handed in by {student.group!r}."] if student.group else []
        new = replace(new, notes=(*group_notes, *unpacking_notes, *merging_notes))
        if old and files == held:
            return self._relabel(student, folder, old, new)

        if folder.exists():
            self.staging.move_to_earlier(student.id, folder)
        our_files = {TIMESTAMP: timestamp_text(new.time), SECRET: secrets.token_hex(64).encode()}
        if new.all_notes:
            our_files[IMPORT_NOTES] = new.notes_file
        self.staging.put_folder(folder, files | our_files)
        return Placed(student, Change.REPLACED if folder.exists() else Change.NEW, new)


def _is_older(record: ImportRecord, *, than: ImportRecord) -> bool:
    """Whether one import's work came before another's from the same LMS."""
    was_seen = record.current in than.seen
    if not record.order or not than.order or record.order == than.order:
        return was_seen or _was_packed_before(record, than)
    if record.order < than.order:
        return True
    # Moodle's order comes from the worksheet, which may be fresher than the zip beside it.
    return record.system == "moodle" and was_seen and not _was_packed_before(than, record)


def _was_packed_before(first: ImportRecord, second: ImportRecord) -> bool:
    """Whether the first record's zip is known to be older than the second's."""
    return bool(first.packed and second.packed and first.packed < second.packed)


def _refreshed(old: ImportRecord, new: ImportRecord) -> ImportRecord:
    """The updated record for files that were imported before.

    A roster or a time zone may supply their time, and Canvas may have lifted its LATE flag.
    """
    if _was_packed_before(new, old):
        new = replace(new, late=old.late)
    # A later worksheet's time belongs to files that this zip doesn't hold.
    is_time_of_other_files = old.order and new.order != old.order
    if not new.time or is_time_of_other_files:
        new = replace(new, time=old.time, order=old.order or new.order)
    packed = old.packed if new.late == old.late else new.packed
    return replace(new, notes=old.notes, packed=packed)
