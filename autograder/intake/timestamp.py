"""When a submission was handed in. A time that could mean two things is left to a person."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache

from autograder.course.setting_types import ExchangeClock
from autograder.intake.model import Submission

TIMESTAMP = "timestamp.txt"
_UTC_NAMES = ("UTC", "GMT", "Z", "UT")
_NBGRADER = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{1,6})?) (?:UTC|(ChST|[A-Z]{3,4}T?))")
_REGION = re.compile(r"\s*\[?([A-Za-z]+(?:/[A-Za-z][\w+-]*)+)\]?$")


_USUAL = ExchangeClock()


def read_timestamp(submission: Submission, clock: ExchangeClock = _USUAL) -> tuple[datetime | None, str]:
    """The time in timestamp.txt as naive UTC, or None; and a note if the file is there but of no use.

    A time without a zone is UTC, as it is to nbgrader, unless the exchange writes its own times that way.
    """
    text = submission.files.get(TIMESTAMP, b"")[:200].decode("utf-8-sig", errors="replace").strip()
    if not text:  # An import writes an empty file where the LMS gave no time.
        return None, ""
    try:
        moment = _as_the_exchange_writes(text, clock) or _parse(text, clock)
        return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None), ""
    except _Unclear as error:
        cause = str(error)
    except (ValueError, ArithmeticError, LookupError, OSError):
        cause = "is not a time"
    return None, f"{text[:60]!r} in {TIMESTAMP} {cause}. Write it like 2026-03-04 21:07:55 UTC."


class _Unclear(Exception):
    """The text says what is unclear about the time."""


def _as_the_exchange_writes(text: str, clock: ExchangeClock) -> datetime | None:
    if usual := _NBGRADER.fullmatch(text):
        local = datetime.fromisoformat(usual[1])
        return _in_named_zone(local, usual[2], clock) if usual[2] else local
    if clock.format == _USUAL.format:
        return None
    for name in re.findall(r"[A-Z][A-Za-z]+|[+-]\d\d(?:\d\d)?", text) if "%Z" in clock.format else [""]:
        with suppress(ValueError, re.error):
            local = datetime.strptime(text, clock.format.replace("%Z", name))
            if local.tzinfo:
                return local
            return _in_named_zone(local, name, clock) if name else _in_zone(local, _zone_of(clock))
    return None


def _parse(text: str, clock: ExchangeClock) -> datetime:
    from zoneinfo import ZoneInfo

    from dateutil import parser, tz

    names = []

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:
            names.append(name)
        return None if offset is None else tz.tzoffset(None, offset)

    region = _REGION.search(text)
    # dateutil reads GMT+1 as POSIX does, an hour west. People and JavaScript mean east.
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", _REGION.sub("", text))
    year_first = bool(re.match(r"\d{4}", text))
    # Whatever the text leaves open comes out differently in the two readings.
    first = parser.parse(text, default=datetime(2000, 1, 1, 0), tzinfos=zone)
    second = parser.parse(text, default=datetime(2004, 3, 3, 1), tzinfos=zone, dayfirst=not year_first)
    if first != second:
        raise _Unclear("is incomplete, or could be read with the day or the month first")
    if names:
        return _in_named_zone(first, names[0], ExchangeClock(region[1]) if region else clock)
    return _in_zone(first, ZoneInfo(region[1])) if region and not first.tzinfo else first


def _in_zone(local: datetime, zone: tzinfo) -> datetime:
    moment = local.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise _Unclear("falls in the hour when the clocks changed")
    return moment


def _in_named_zone(local: datetime, name: str, clock: ExchangeClock) -> datetime:
    """A time with an abbreviation such as CEST: the course's own, or else one that means the same everywhere."""
    if name in _UTC_NAMES:
        return local
    readings = _readings(local, name, (_zone_of(clock),)) or _readings(local, name, _all_zones())
    if len(readings) != 1:
        raise _Unclear(f"names its zone as {name}, which differs from place to place or is unknown")
    return readings.pop()


def _readings(local: datetime, name: str, zones: tuple[tzinfo, ...]) -> set[datetime]:
    moments = (local.replace(tzinfo=zone, fold=fold) for zone in zones for fold in (0, 1))
    return {moment.astimezone(UTC) for moment in moments if moment.tzname() == name}


def _zone_of(clock: ExchangeClock) -> tzinfo:
    from dateutil import tz

    zone: tzinfo = tz.gettz(clock.zone) or UTC  # As nbgrader finds it.
    return zone


@cache
def _all_zones() -> tuple[tzinfo, ...]:
    from zoneinfo import ZoneInfo, available_timezones

    return tuple(map(ZoneInfo, available_timezones()))
