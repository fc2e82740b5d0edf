"""A submission's timestamp.txt, which says when it was handed in. A time that is unclear is left to a person."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from autograder.course.setting_types import ExchangeClock
from autograder.course.times import UnclearTime, WrittenTime, in_utc, read_time
from autograder.disk.contents import Files
from autograder.disk.folders import first_bytes
from autograder.intake.model import Submission

TIMESTAMP = "timestamp.txt"

_USUAL_CLOCK = ExchangeClock()
_USUAL_FORM = re.compile(r"(?P<local>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,6})?) (?P<zone>ChST|[A-Z]{3,4}T?)")
_ZONE_NAME = re.compile(r"[A-Z][A-Za-z]+|[+-]\d\d(?:\d\d)?")  # What %Z may have become: CEST, or +04 in Dubai.


def read_timestamp(submission: Submission, clock: ExchangeClock = _USUAL_CLOCK) -> tuple[datetime | None, str]:
    """The time in timestamp.txt as naive UTC, or None; and a note if the file is there but of no use.

    A time without a zone is UTC, as it is to nbgrader, unless the exchange writes its own times that way.
    """
    text = bytes(submission.files.get(TIMESTAMP, b""))[:200].decode("utf-8-sig", errors="replace").strip()
    if not text:  # An import writes an empty file where the LMS gave no time.
        return None, ""
    try:
        return _moment(text, clock).replace(tzinfo=None), ""
    except UnclearTime as error:
        cause = str(error)
    except (ValueError, ArithmeticError, LookupError, OSError):
        cause = "is not a time"
    return None, f"{text[:60]!r} in {TIMESTAMP} {cause}. Write it like 2026-03-04 21:07:55 UTC."


def time_in_folder(folder: Path, clock: ExchangeClock) -> datetime | None:
    """The time in a folder's timestamp.txt as naive UTC, if it has a clear one."""
    files: Files = {TIMESTAMP: first_bytes(folder, TIMESTAMP) or b""}
    return read_timestamp(Submission(student="", files=files), clock)[0]


def timestamp_text(moment: datetime | None) -> bytes:
    """What timestamp.txt holds for a moment in UTC. It is empty for an unknown time, which nbgrader reads as none.

    The zone is always UTC, because nbgrader misreads offsets.
    """
    return f"{moment:%Y-%m-%d %H:%M:%S.%f} UTC".encode() if moment else b""


def _moment(text: str, clock: ExchangeClock) -> datetime:
    """Read the text in nbgrader's usual form, or else in the course's own, or else in any spelling."""
    if usual := _USUAL_FORM.fullmatch(text):
        written = WrittenTime(datetime.fromisoformat(usual["local"]), usual["zone"])
    elif moment := _in_own_format(text, clock):
        return moment
    else:
        written = read_time(text)
    return in_utc(written, UTC if written.zone in ("", "UTC") else exchange_zone(clock))


def _in_own_format(text: str, clock: ExchangeClock) -> datetime | None:
    """Read the text by `c.Exchange.timestamp_format`, if the course has set that and the text follows it."""
    if clock.format == _USUAL_CLOCK.format:
        return None
    # strptime knows only this machine's own zone by name, so each possible name is written into the format.
    zone_names = _ZONE_NAME.findall(text) if "%Z" in clock.format else [""]
    for zone_name in zone_names:
        with suppress(ValueError, re.error):
            parsed = datetime.strptime(text, clock.format.replace("%Z", zone_name))
            if parsed.tzinfo:
                return parsed.astimezone(UTC)
            return in_utc(WrittenTime(parsed, zone_name), exchange_zone(clock))
    return None


def exchange_zone(clock: ExchangeClock) -> tzinfo:
    """The course's zone: that of `c.Exchange.timezone`, found as nbgrader finds it."""
    from dateutil import tz

    zone: tzinfo = tz.gettz(clock.zone) or UTC
    return zone
