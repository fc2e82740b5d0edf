from datetime import UTC, datetime

import pytest

from autograder.course.times import UnclearTime, find_zone, in_utc, read_times
from autograder.errors import InputError


def moment(text, zone=None):
    written = read_times([text])[text]
    try:
        return written and f"{in_utc(written, zone and find_zone(zone), lenient=True):%Y-%m-%d %H:%M}"
    except UnclearTime:
        return None


@pytest.mark.parametrize(
    "text",
    [
        "Wednesday, 4 March 2026, 9:07 PM",
        "Wednesday, March 4, 2026 9:07:55 PM",
        "WEDNESDAY, 4 MARCH 2026, 9:07\u202fpm",
        "Mittwoch, 4. März 2026, 21:07",
        "4. März 2026 21.07 Uhr",
        "mercredi 4 mars 2026, 21 h 07",
        "miércoles, 4 de marzo de 2026, 9:07 p. m.",
        "4 марта 2026, 21:07",
        "2026年3月4日 下午9:07",
        "2026-03-04 21:07:00",
        "2026/03/04 21:07",
        "2026-03-04T21:07:55",
        "04-Mar-26 21:07",
        "21:07 4 March 2026",
        "20260304T210755",
    ],
)
def test_spellings_of_one_time(text):
    assert moment(text, "europe/berlin") == "2026-03-04 20:07"


@pytest.mark.parametrize(
    ("text", "zone", "expected"),
    [
        ("2026-03-04 12:00:00.000000000 -08:00", "Asia/Tokyo", "2026-03-04 20:00"),
        ("2026-03-04 12:00:00 -0800", None, "2026-03-04 20:00"),
        ("2026-03-04T12:00:00Z", "Asia/Tokyo", "2026-03-04 12:00"),
        ("4 March 2026 12:00:00 GMT+05:30", None, "2026-03-04 06:30"),
        ("Saturday, 4 July 2026 12:00:00 o'clock BST", None, "2026-07-04 11:00"),
        ("March 4, 2026 12:00:00 PM PST", None, "2026-03-04 20:00"),
        ("March 4, 2026 12:00:00 PM PST", "Asia/Manila", "2026-03-04 04:00"),
        ("March 4, 2026 12:00:00 AM CST", "America/Chicago", "2026-03-04 06:00"),
        ("4. März 2026 12:00 Uhr MEZ", "Europe/Berlin", "2026-03-04 11:00"),
        ("November 1, 2026 1:30 AM", "America/New_York", "2026-11-01 05:30"),
        ("November 1, 2026 1:30 AM EST", "America/New_York", "2026-11-01 06:30"),
        ("2026-03-04 12:00 America/Los_Angeles", "Asia/Tokyo", "2026-03-04 20:00"),
        ("4 March 2026 12:00", "-03:30", "2026-03-04 15:30"),
    ],
)
def test_zones(text, zone, expected):
    assert moment(text, zone) == expected


@pytest.mark.parametrize("text", ["-", "", "4 March 2026", "04/03/2026 21:07", "4 March 2026 25:07", "March 2026 9:07"])
def test_an_incomplete_or_ambiguous_time_is_unknown(text):
    assert moment(text, "UTC") is None


@pytest.mark.parametrize("text", ["4 March 2026 21:07", "4 March 2026 21:07 CST", "4 March 2026 21:07 IST"])
def test_a_time_without_one_zone_is_unknown(text):
    assert moment(text) is None


@pytest.mark.parametrize(("other", "month"), [("25/03/2026 10:00", 3), ("03/25/2026 10:00", 4)])
def test_other_dates_settle_the_order_of_day_and_month(other, month):
    stamp = read_times(["04/03/2026 21:07", other, "-"])["04/03/2026 21:07"]
    assert in_utc(stamp, UTC) == datetime(2026, month, 7 - month, 21, 7, tzinfo=UTC)


@pytest.mark.parametrize(("name", "fix"), [("Europe/Londn", "Europe/London"), ("EST", "Give a name"), ("../x", "Give")])
def test_an_unknown_zone_is_refused(name, fix):
    with pytest.raises(InputError, match=fix):
        find_zone(name)
