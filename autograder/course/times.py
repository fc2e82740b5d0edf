"""Reads the times that nbgrader, an LMS, a spreadsheet or a person wrote. One that could mean two things is unknown.

There are two steps. `read_time` or `read_times` turns text into a `WrittenTime`, and `in_utc` settles its zone:

    in_utc(read_time("4 March 2026 21:07 CET"), None)  # 2026-03-04 20:07 UTC

dateutil, zoneinfo and above all dateparser are slow to import, so each is imported only when a text needs it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import InputError, suggest

_NOT_A_TIME = "is not a time"
_REGION = re.compile(r"\s*\[?([A-Za-z]+(?:/[A-Za-z][\w+-]*)+)\]?$")
_OFFSET = re.compile(r"(?:GMT|UTC)?(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?")
_UTC_NAMES = ("UTC", "GMT", "UT", "Z")
_MAX_OFFSET_HOURS = 14
# The Philippines and Cuba use abbreviations, such as PST and CDT, that North America uses for other offsets.
_BORROWING_ZONES = ("Asia/Manila", "America/Havana", "Cuba")

_MAX_LENGTH = 99  # Of a time that an LMS wrote.
_LIKELY_YEARS = range(1991, 3000)
_AFTERNOON = ("p", "P", "下午", "午後", "오후")
_TIME_OF_DAY = re.compile(
    r"""(?:(?P<half_before>上午|下午|午前|午後|오전|오후)\s*)?
    (?:(?<=\d)T)?(?<![\d.])(?P<hour>\d\d?)(?::|\s?h\s?|\.(?=\d\d(?![.\d])))(?P<minute>\d\d)
    (?::(?P<second>\d\d)(?:\.\d+)?)?
    (?:\s*(?P<half_after>(?i:[ap])(?=\.?\s?[mM]\b))\.?\s?[mM]\.?)?
    (?:\s*(?:o['’]clock|Uhr|uur))?
    (?:\s*(?P<zone>(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?(?![\d/-])|[A-Z]{2,5}\b|Z\b))?""",
    re.VERBOSE,
)
_HALF_OF_DAY = re.compile(r"\d\s*[ap]\.?\s?m\b|上午|下午|午前|午後|오전|오후", re.IGNORECASE)
_NUMERIC_DATE = re.compile(r"(?<!\d)(\d{1,4})[-/._]\s?(\d\d?)[-/._]\s?(\d{1,4})(?!\d)")


class UnclearTime(Exception):
    """A text gives no single moment. The message completes a sentence about that text, as in "is not a time"."""


class WrittenTime(Struct, frozen=True):
    """A date and a time of day as they were written, with whatever the text says about their zone."""

    local: datetime
    zone: str = ""  # An offset such as -08:00, an abbreviation such as CEST, or nothing.
    region: tzinfo | None = None  # From a name such as Europe/Berlin.


def read_time(text: str) -> WrittenTime:
    """Read a time in figures or in English, in which every word must be understood. Raises UnclearTime."""
    from dateutil import parser

    zones = []

    def note_zone(abbreviation: str | None, seconds_east: int | None) -> None:
        zones.append((abbreviation or "") if seconds_east is None else _offset_text(seconds_east))

    text, region = _split_off_region(text)
    # dateutil reads GMT+1 as POSIX does, an hour west. People and JavaScript mean east.
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", text)
    year_first = bool(re.match(r"\d{4}", text))
    try:
        # Whatever the text leaves open comes out differently in the two readings.
        first = parser.parse(text, default=datetime(2000, 1, 1, 0), tzinfos=note_zone)
        second = parser.parse(text, default=datetime(2004, 3, 3, 1), tzinfos=note_zone, dayfirst=not year_first)
    except (ValueError, ArithmeticError, LookupError):
        raise UnclearTime(_NOT_A_TIME) from None
    if first != second:
        raise UnclearTime("is incomplete, or could be read with the day or the month first")
    return WrittenTime(first, zones[0] if zones else "", region)


def read_times(texts: Iterable[str]) -> dict[str, WrittenTime | None]:
    """Read the times of one file from an LMS, in any language. One that is unclear is None.

    Whether 04/03 is in April or in March is learnt from the file's other dates, if they tell.
    """
    day_first, month_first = {}, {}
    times: dict[str, WrittenTime | None] = {}
    for text in set(texts):
        readings = _in_any_language(text, day_first=True), _in_any_language(text, day_first=False)
        if any(readings):
            day_first[text], month_first[text] = readings
        else:
            times[text] = _in_a_rare_spelling(text)
    possible_orders = [order for order in (day_first, month_first) if all(order.values())]
    if len(possible_orders) == 1:
        return times | possible_orders[0]
    return times | {text: reading if reading == month_first[text] else None for text, reading in day_first.items()}


class TypedTimes:
    """The times of one file that a person typed, in any language. No word is passed over: it might name a zone."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = set(texts)
        numeric = [text for text in distinct if _NUMERIC_DATE.search(text)]
        readable = [readings for readings in map(_in_both_orders, numeric) if any(readings)]
        self._may_be_day_first = all(day_first for day_first, _ in readable)
        self._may_be_month_first = all(month_first for _, month_first in readable)
        self._has_twelve_hour_clock = any(_HALF_OF_DAY.search(text) for text in distinct)

    def read(self, text: str) -> WrittenTime:
        """Read one of the file's times. The others may tell whether the day is first. Raises UnclearTime."""
        written = self._read(text)
        if written.local.year not in _LIKELY_YEARS or re.search(r"(?<![\d-])\d\d-\d\d?-\d\d(?!\d)", text):
            raise UnclearTime("has no clear year")
        is_plainly_24_hour = not 1 <= written.local.hour <= 12 or re.match(r"\d{4}", text)
        if self._has_twelve_hour_clock and not _HALF_OF_DAY.search(text) and not is_plainly_24_hour:
            raise UnclearTime("has no AM or PM, though other times in this file do")
        return replace(written, local=written.local.replace(microsecond=0))

    def _read(self, text: str) -> WrittenTime:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            raise UnclearTime("is a spreadsheet's count of days, from a cell that is not formatted as a date")
        if not _NUMERIC_DATE.search(text):
            with suppress(UnclearTime):
                return read_time(text)  # English needs no dateparser.
        day_first, month_first = _in_both_orders(text)
        if day_first and month_first and day_first != month_first:
            if self._may_be_day_first == self._may_be_month_first:
                raise UnclearTime("could be read with the day or the month first")
            return day_first if self._may_be_day_first else month_first
        if not _TIME_OF_DAY.search(text) and _NUMERIC_DATE.fullmatch(text):
            raise UnclearTime("has no time of day")
        return day_first or month_first or read_time(text)


def _in_both_orders(text: str) -> tuple[WrittenTime | None, WrittenTime | None]:
    """A time in which every word is understood, read with the day first and with the month first."""
    return _in_any_language(text, day_first=True, strict=True), _in_any_language(text, day_first=False, strict=True)


def _in_any_language(text: str, *, day_first: bool, strict: bool = False) -> WrittenTime | None:
    """Find a time of day, and a date in the rest of the text. Unless `strict`, other words may be passed over."""
    if len(text) > _MAX_LENGTH:
        return None
    text, region = _split_off_region(text)
    match = _TIME_OF_DAY.search(text)
    if not match:
        return None
    hour = int(match["hour"])
    half = match["half_before"] or match["half_after"]
    if half and hour <= 12:
        hour = hour % 12 + (12 if half in _AFTERNOON else 0)
    try:
        time_of_day = time(hour, int(match["minute"]), int(match["second"] or 0))
    except ValueError:
        return None
    rest = f"{text[: match.start()]} {text[match.end() :]}".strip(" ,-")
    day = _read_date(rest, day_first, strict)
    if not day or day.year not in _LIKELY_YEARS:
        return None
    return WrittenTime(datetime.combine(day, time_of_day), match["zone"] or "", region)


def _in_a_rare_spelling(text: str) -> WrittenTime | None:
    """Read a time whose hour and minute don't stand apart, such as `20260304T210755Z` or `4 March 2026 9 PM`."""
    if len(text) > _MAX_LENGTH or _TIME_OF_DAY.search(text) or not re.search(r"\d", text):
        return None
    try:
        written = read_time(text)
    except UnclearTime:
        return None
    if written.local.year not in _LIKELY_YEARS:
        return None
    return replace(written, local=written.local.replace(microsecond=0))


@cache
def _read_date(text: str, day_first: bool, strict: bool) -> date | None:
    if match := _NUMERIC_DATE.search(text):
        if strict and re.search(r"\w", text.replace(match[0], "").removesuffix(" at")):
            return None
        if len(match[1]) == 4:
            year, month, day = map(int, match.groups())
        elif day_first:
            day, month, year = map(int, match.groups())
        else:
            month, day, year = map(int, match.groups())
        try:
            return date(year + 2000 if year < 100 else year, month, day)
        except ValueError:
            return None
    import dateparser

    parsed: datetime | None = dateparser.parse(text, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    if not parsed or (strict and parsed.tzinfo):
        return None
    return parsed.date()


def _split_off_region(text: str) -> tuple[str, tzinfo | None]:
    """The text without a closing region such as Europe/Berlin, and that region's zone. An unknown one stays in."""
    if match := _REGION.search(text):
        from zoneinfo import ZoneInfo

        with suppress(ValueError, LookupError, OSError):
            return text[: match.start()], ZoneInfo(match[1])
    return text, None


def _offset_text(seconds_east: int) -> str:
    hours, minutes = divmod(abs(seconds_east) // 60, 60)
    return f"{'-' if seconds_east < 0 else '+'}{hours:02}:{minutes:02}"


def in_utc(written: WrittenTime, zone: tzinfo | None, *, lenient: bool = False) -> datetime:
    """The moment that a written time stands for. Raises UnclearTime.

    `zone` is where the time was written, if that is known. It settles a time that names no zone, and has the first
    say on what an abbreviation means. Any other abbreviation must mean the same everywhere, and be in season.

    `lenient` is for an LMS's times, which nobody can spell more clearly. In the hour when the clocks changed, the
    earlier reading counts. PST and CDT are North American, unless `zone` uses these letters. An abbreviation needn't
    be in season, and an unknown one, such as the German MEZ, stands for `zone`.
    """
    try:
        moments = {moment.astimezone(UTC) for moment in _readings(written, written.region or zone, lenient)}
    except OverflowError:
        raise UnclearTime(_NOT_A_TIME) from None
    if not moments:
        raise UnclearTime("names no zone")
    if len(moments) > 1 and not lenient:
        raise UnclearTime("falls in the hour when the clocks changed")
    return min(moments)


def _readings(written: WrittenTime, zone: tzinfo | None, lenient: bool) -> list[datetime]:
    """The time with its zone. Two readings differ only in the hour when that zone's clocks changed."""
    local, name = written.local, written.zone
    if fixed := _fixed_zone(name):
        return [local.replace(tzinfo=fixed)]
    in_given_zone = _both_folds(local, zone) if zone else []
    if not name:
        return in_given_zone
    if so_named := [reading for reading in in_given_zone if reading.tzname() == name]:
        return so_named

    users = _abbreviations(local.year).get(name, {})
    if lenient:
        offsets = {offset for user, offset in users.items() if str(user) not in _BORROWING_ZONES}
        if not offsets:
            return in_given_zone
    else:
        is_in_season = any(reading.tzname() == name for user in users for reading in _both_folds(local, user))
        offsets = set(users.values()) if is_in_season else set()
    if len(offsets) != 1:
        raise UnclearTime(f"names its zone as {name}, which differs from place to place or is unknown")
    return [local.replace(tzinfo=timezone(offsets.pop()))]


def _both_folds(local: datetime, zone: tzinfo) -> list[datetime]:
    """The time in a zone, read as before and as after any change of the clocks in that hour."""
    return [local.replace(tzinfo=zone, fold=fold) for fold in (0, 1)]


def _fixed_zone(text: str) -> tzinfo | None:
    """The zone of a name for UTC or of an offset, such as `Z`, `-0800` or `GMT+1`."""
    if text.upper() in _UTC_NAMES:
        return UTC
    match = _OFFSET.fullmatch(text)
    if not match or int(match["hours"]) > _MAX_OFFSET_HOURS:
        return None
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)


@cache
def _abbreviations(year: int) -> dict[str | None, dict[tzinfo, timedelta]]:
    """For each abbreviation, the zones that use it in winter or in summer, and the offset that each means by it."""
    users: defaultdict[str | None, dict[tzinfo, timedelta]] = defaultdict(dict)
    for zone in _all_zones():
        for month in (1, 7):
            moment = datetime(year, month, 15, tzinfo=zone)
            users[moment.tzname()][zone] = moment.utcoffset() or timedelta()
    return dict(users)


@cache
def _all_zones() -> tuple[tzinfo, ...]:
    from zoneinfo import ZoneInfo, available_timezones

    return tuple(map(ZoneInfo, available_timezones()))


def sort_key(written: WrittenTime | None) -> int | None:
    """A number that sorts the times of one LMS, even if their zone is unknown. None for no time."""
    if written is None:
        return None
    try:
        moment = in_utc(written, UTC, lenient=True)
    except UnclearTime:
        moment = written.local.replace(tzinfo=UTC)
    return int(moment.timestamp())


def find_zone(name: str) -> tzinfo:
    """The zone that `--timezone` names: a region in any letter case, or an offset."""
    from zoneinfo import ZoneInfo, available_timezones

    if fixed := _fixed_zone(name):
        return fixed
    # A bare "EST" is in the database too, but it has no summer time.
    regions = {key.casefold(): key for key in available_timezones() if "/" in key}
    if key := regions.get(name.casefold().replace(" ", "_")):
        return ZoneInfo(key)
    suggestion = suggest(name, regions.values())
    fix = suggestion if suggestion.startswith("Did") else "Give a name such as Europe/London or America/Chicago."
    raise InputError("--timezone", f"{name} is not the name of a time zone.", fix)
