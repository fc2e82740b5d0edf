import subprocess
import sys
from datetime import UTC, datetime

import pytest
from dateutil.tz import gettz

from autograder.course.setting_types import ExchangeClock
from autograder.intake.model import Submission
from autograder.intake.timestamp import read_timestamp


def read(text, **clock):
    return read_timestamp(Submission(student="ada", files={"timestamp.txt": text.encode()}), ExchangeClock(**clock))


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04 20:00:00.000000 UTC",
        "\ufeff2026-03-04 20:00:00\r\n",
        "2026-03-04T20:00:00Z",
        "2026-03-04 12:00:00 -0800",
        "2026-03-04 12:00:00 -08:00",
        "2026-03-04T12:00:00-08:00",
        "2026-03-04 12:00:00 America/Los_Angeles",
        "2026-03-04 21:00:00 UTC+1",
        "2026/03/04 20:00",
        "Wed Mar 04 2026 21:00:00 GMT+0100",
        "4 March 2026 8:00 PM GMT",
        "2026-03-04 21:00:00.000000 CET",
        "4 March 2026 21:00 CET",
    ],
)
def test_each_spelling_gives_the_same_time_in_utc(text):
    assert read(text) == (datetime(2026, 3, 4, 20), "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("soon", "is not a time"),
        ("2026-13-45 20:00:00 UTC", "is not a time"),
        ("0001-01-01 00:00:00 +0100", "is not a time"),
        ("2026-03-04 12:00:00 Mars/Olympus", "is not a time"),
        ("2026-03-04 12:00:00 CST", "zone as CST"),
        ("2026-07-04 12:00:00 PST", "zone as PST"),  # In July, only Manila is on PST, but few who write it mean Manila.
        ("2026-01-04 12:00:00 CEST", "zone as CEST"),
        ("2026-03-04 12:00 Pacific time", "is not a time"),
        ("03/04/2026 20:00", "day or the month first"),
        ("2026-03-04", "incomplete"),
        ("2026-11-01 01:30:00 America/Los_Angeles", "clocks changed"),
    ],
)
def test_an_unclear_time_is_no_time(text, cause):
    time, note = read(text)
    assert time is None and cause in note


ZONES = "Europe/Berlin Europe/London Europe/Dublin America/Chicago Asia/Shanghai America/Los_Angeles Asia/Manila"
NUMERIC_OR_ODD = "America/Sao_Paulo Asia/Kathmandu Asia/Kolkata Asia/Dubai Australia/Lord_Howe Pacific/Guam"
# Winter, summer, and the two times at which Berlin's clocks show 02:30 on the day that they go back.
MOMENTS = [(1, 15, 12, 0), (7, 15, 12, 0), (10, 25, 0, 30), (10, 25, 1, 30)]


@pytest.mark.parametrize("zone", [*ZONES.split(), *NUMERIC_OR_ODD.split()])
@pytest.mark.parametrize("form", [ExchangeClock().format, "%d/%m/%Y %H:%M:%S %Z", "%Y-%m-%d %H:%M:%S %z"])
def test_a_time_is_read_as_the_exchange_wrote_it(zone, form):
    for moment in (datetime(2026, *parts) for parts in MOMENTS):
        stamp = moment.replace(tzinfo=UTC).astimezone(gettz(zone)).strftime(form)
        assert read(stamp, zone=zone, format=form) == (moment, ""), stamp


def test_an_exchange_that_writes_no_zone_means_its_own_and_an_import_still_means_utc():
    clock = {"zone": "Europe/Berlin", "format": "%Y-%m-%d %H:%M:%S"}
    assert read("2026-07-01 14:00:00", **clock) == (datetime(2026, 7, 1, 12), "")
    assert read("2026-07-01 14:00:00.000000 UTC", **clock) == (datetime(2026, 7, 1, 14), "")


def test_no_file_or_an_empty_one_needs_no_note():
    assert read("\n") == (None, "")
    assert read_timestamp(Submission(student="ada", files={})) == (None, "")


def test_an_ordinary_timestamp_needs_no_slow_import():
    program = """
import sys
from autograder.intake.model import Submission
from autograder.intake.timestamp import read_timestamp

before = set(sys.modules)
assert read_timestamp(Submission(student="ada", files={"timestamp.txt": b"2026-03-04 20:00:00.000000 UTC"}))[0]
assert set(sys.modules) - before <= {"encodings.utf_8_sig"} and not before & {"dateparser", "dateutil"}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
