"""Decides what a download changes in one student's folder, and stages that change."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.course.setting_types import ExchangeClock, Options
from autograder.course.times import UnclearTime, in_utc
from autograder.disk.contents import FilesInMemory
from autograder.disk.folders import read_ordinary_files
from autograder.intake.model import Submission
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP, read_timestamp, timestamp_text
from autograder.intake.versions import named_like
from autograder.lms.ages import is_older, is_same_attempt, refreshed, without_stale_time
from autograder.lms.attempts import merge_attempts
from autograder.lms.ledger import IMPORT_NOTES, LATE_NOTE, RESERVED, ImportRecord
from autograder.lms.model import RECEIPT, Attempt, System
from autograder.lms.staging import Staging
from autograder.lms.students import Submitter
from autograder.lms.unpacking import Unpacker, is_placeholder

_ADDITIVE_SYSTEMS = ("canvas", "blackboard", "brightspace")  # There a new upload adds to the old.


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
    earlier: dict[str, dict[str, int]]  # The ledger's, which is updated in place.
    force: bool  # Take the download's work even where the course holds newer work.

    def place(self, student: Submitter, folder: Path, old: ImportRecord | None) -> Placed:
        """Stage a student's latest attempt for their folder, unless that holds the same work or newer work.

        Other attempts that the course has not seen are kept among the earlier ones.
        """
        attempts = student.attempts_in_order
        digests = [self._digest(attempt) for attempt in attempts]
        holds_anothers_work = old and old.shared_by not in ("", student.id)
        if old and holds_anothers_work and old.group != student.group and old.current != digests[-1]:
            # That was shared with them by mistake, so it is no earlier attempt of theirs.
            self.staging.set_aside(student.id, self.staging.earlier / student.id)
            self.staging.set_aside(student.id, folder)
            self.earlier.pop(student.id, None)
            self._keep_as_earlier(student, attempts[:-1], seen=(), held={})
            return self._write(student, folder, *self._completed(student, self._record(student, digests, None), {}))
        new = without_stale_time(self._record(student, digests, old), old)
        seen = old.seen if old else ()
        if folder.exists() and not self.force:
            if old and old.current == new.current:
                if set(digests) <= set(seen):
                    self._keep_as_earlier(student, attempts[:-1], seen, held={})
                    return self._relabel(student, folder, old, refreshed(old, new))
                new = refreshed(old, new)
            elif attempts[-1].is_empty or self._holds_newer_work(folder, old, new):
                # A file of times that is fresher than the zip has the time of the newer work.
                if old and attempts[-1].is_time_given and self._time(attempts[-1]) == old.time:
                    attempts[-1] = replace(attempts[-1], time=None)
                self._keep_as_earlier(student, attempts, seen, held={})
                return Placed(student, Change.OLDER, replace(old, seen=new.seen) if old else None)
        return self._replace(student, folder, old, new)

    def _digest(self, attempt: Attempt) -> str:
        """A digest by which the next import recognises an attempt. Ledgers store these digests."""
        files = sorted((upload.name, upload.entry.size, upload.entry.checksum) for upload in attempt.uploads)
        order = None if self.system == "moodle" else attempt.order  # Moodle's is the worksheet's, not the zip's.
        # Whether the attempt fits the limits is included, so that a raised limit brings its files in.
        return hashlib.sha256(repr((order, files, self.unpacker.fits(attempt))).encode()).hexdigest()[:20]

    def _record(self, student: Submitter, digests: list[str], old: ImportRecord | None) -> ImportRecord:
        """The record of a student's attempts, without the notes that unpacking them gives."""
        latest = student.attempts_in_order[-1]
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
            is_time_given=latest.is_time_given,
            late=latest.late,
            group=student.group,
            shared_by=student.shared_by,
            replies={} if student.has_anothers_work else self._feedback_prefixes(latest),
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
            return is_older(new, than=old)
        # The folder's work came another way, such as through nbgrader's exchange, so only the times can tell.
        held_time, _ = read_timestamp(Submission(student="", files=dict(read_ordinary_files(folder))), self.clock)
        latest_possible = new.time
        if not latest_possible and new.packed:
            # A zip's own dates have no zone, but nothing in it was handed in a day after them.
            latest_possible = new.packed.replace(tzinfo=UTC) + timedelta(days=1)
        return bool(latest_possible and held_time and latest_possible < held_time.replace(tzinfo=UTC))

    def _unpack(self, attempt: Attempt) -> tuple[FilesInMemory, list[str]]:
        return self.unpacker.unpack(attempt, restore_names=self.system == "canvas")

    def _as_it_stood(self, attempts: list[Attempt], held: FilesInMemory) -> tuple[FilesInMemory, list[str]]:
        """The last attempt's files, completed from the attempts before it and then from `held`, and notes on them."""
        latest_files, unpacking_notes = self._unpack(attempts[-1])
        versions = [latest_files]
        versions += [self._unpack(attempt)[0] for attempt in reversed(attempts[:-1]) if not attempt.is_empty]
        if held:
            versions.append(held)
        is_additive = self.system in _ADDITIVE_SYSTEMS
        files, merging_notes = merge_attempts(versions, self.assignment, self.options, additive=is_additive)
        return files, [*unpacking_notes, *merging_notes]

    def _keep_as_earlier(
        self, student: Submitter, attempts: list[Attempt], seen: tuple[str, ...], held: FilesInMemory
    ) -> None:
        """Stage a folder for each attempt that has none, and fill in the times that the others lacked.

        An empty attempt is not kept: it holds no work to grade.
        """
        for index, attempt in enumerate(attempts):
            digest, time = self._digest(attempt), self._time(attempt)
            if number := self.earlier.get(student.id, {}).get(digest):
                stamp = self.staging.earlier / student.id / str(number) / TIMESTAMP
                is_correctable = attempt.is_time_given or self.system != "moodle"  # A worksheet has the latest's time.
                if time and is_correctable and stamp.is_file():
                    self.staging.put_file(stamp, timestamp_text(time))
            elif digest not in seen and not attempt.is_empty:
                files, notes = self._as_it_stood(attempts[: index + 1], held)
                all_notes = [LATE_NOTE, *notes] if attempt.late else notes
                our_files = _our_files(time, "".join(f"{note}\n" for note in all_notes).encode())
                number = self.staging.put_in_earlier(student.id, files | our_files)
                self.earlier.setdefault(student.id, {})[digest] = number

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

    def _completed(
        self, student: Submitter, new: ImportRecord, held: FilesInMemory
    ) -> tuple[FilesInMemory, ImportRecord]:
        """The files for a student's folder, and the record with the notes on them."""
        files, notes = self._as_it_stood(student.attempts_in_order, held)
        group_notes = [f"Group work, handed in by {student.group!r}."] if student.group else []
        return files, replace(new, notes=(*group_notes, *notes))

    def _replace(self, student: Submitter, folder: Path, old: ImportRecord | None, new: ImportRecord) -> Placed:
        """Stage the latest attempt for a folder. What the folder holds becomes an earlier attempt, if it is another."""
        is_same = old is not None and is_same_attempt(old, new)
        held = {name: data for name, data in read_ordinary_files(folder).items() if name not in RESERVED}
        if old and old.order == new.order:  # Perhaps the limit is higher now.
            was_past_limit = any(map(is_placeholder, held.values()))
            is_same = is_same or was_past_limit
            held = {name: data for name, data in held.items() if not is_placeholder(data)}
        files, new = self._completed(student, new, held)

        needs_no_new_folder = is_same and files == held
        if not needs_no_new_folder:
            self._clear(student, folder, old, is_attempt=not is_same and list(held) != [RECEIPT])
        if self.force and (number := self.earlier.get(student.id, {}).pop(new.current, None)):
            self.staging.set_aside(student.id, self.staging.earlier / student.id / str(number))
        older_work = {} if is_same or self.force else held
        self._keep_as_earlier(student, student.attempts_in_order[:-1], old.seen if old else (), older_work)
        if old and needs_no_new_folder:
            return self._relabel(student, folder, old, new)
        return self._write(student, folder, files, new)

    def _clear(self, student: Submitter, folder: Path, old: ImportRecord | None, *, is_attempt: bool) -> None:
        """Stage the move of what a student's folder holds, if it exists, out of the way."""
        if not is_attempt:
            self.staging.set_aside(student.id, folder)
        elif folder.exists():
            number = self.staging.move_to_earlier(student.id, folder)
            if old:
                self.earlier.setdefault(student.id, {})[old.current] = number

    def _write(self, student: Submitter, folder: Path, files: FilesInMemory, new: ImportRecord) -> Placed:
        """Stage a new folder, in a place that has been cleared."""
        self.staging.put_folder(folder, files | _our_files(new.time, new.notes_file))
        return Placed(student, Change.REPLACED if folder.exists() else Change.NEW, new)


def _our_files(time: datetime | None, notes: bytes) -> FilesInMemory:
    """What an import puts beside the files of one attempt."""
    files = {TIMESTAMP: timestamp_text(time), SECRET: secrets.token_hex(64).encode()}
    return files | {IMPORT_NOTES: notes} if notes else files
