"""Compares the ledger's record of a student's work with the record that a download gives."""

from msgspec.structs import replace

from autograder.lms.ledger import ImportRecord


def is_older(record: ImportRecord, *, than: ImportRecord) -> bool:
    """Whether one import's work came before another's from the same system."""
    was_seen = record.current in than.seen
    if record.system == "plain" and record.time and than.time and record.time != than.time and not was_seen:
        return record.time < than.time
    if not record.order or not than.order or record.order == than.order:
        # The dates in a plain download are those of the student's last save, which may be long before they hand in.
        return was_seen or (record.system != "plain" and _was_packed_before(record, than))
    if record.order < than.order:
        return True
    # Moodle's order comes from the worksheet, which may be fresher than the zip beside it.
    return record.system == "moodle" and was_seen and not _was_packed_before(than, record)


def refreshed(old: ImportRecord, new: ImportRecord) -> ImportRecord:
    """The updated record for files that were imported before.

    A roster, a time zone or a file of times may supply their time, and Canvas may have lifted its LATE flag.
    """
    if _was_packed_before(new, old):
        new = replace(new, late=old.late)
    # A later worksheet's time belongs to files that this zip doesn't hold.
    is_time_of_other_files = old.order and new.order != old.order
    if new.is_time_given:
        new = replace(new, order=old.order or new.order)
    elif not new.time or is_time_of_other_files or old.is_time_given:
        new = replace(new, time=old.time, is_time_given=old.is_time_given, order=old.order or new.order)
    packed = old.packed if new.late == old.late else new.packed
    return replace(new, notes=old.notes, packed=packed)


def without_stale_time(new: ImportRecord, old: ImportRecord | None) -> ImportRecord:
    """A record from Canvas, without a time that was given for the attempt before. An old file of times has that."""
    if not old or not old.system == new.system == "canvas":
        return new
    time_before = old.time_before if is_same_attempt(old, new) else old.time or old.time_before
    if new.time and new.time == time_before:
        new = replace(new, time=None, is_time_given=False)
    return replace(new, time_before=time_before)


def is_same_attempt(old: ImportRecord, new: ImportRecord) -> bool:
    """Whether two records are of one hand-in, though a raised limit may have changed its digest."""
    has_same_order = old.system == new.system != "moodle" and old.order is not None and old.order == new.order
    return old.current == new.current or has_same_order


def _was_packed_before(first: ImportRecord, second: ImportRecord) -> bool:
    """Whether the first record's zip is known to be older than the second's."""
    return bool(first.packed and second.packed and first.packed < second.packed)
