import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from autograder.course.timed_rows import KnownIds, TimedRow, read_extensions, read_hand_in_times
from autograder.errors import InputError

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("student,assignment,due\n\nzoë,hw1,2026-03-14 23:59\n", "utf-8"),
        ("Extensions\r\nNew deadline;Why;Homework;User name\r\n14.03.2026 23:59;ill;hw1; zoë\r\n;;;\r\n", "cp1252"),
        (
            "STUDENT\tASSIGNMENT\tDUE DATE\n#bo\thw1\t2026-03-14 10:00\nzoë\thw1\t3/14/26 11:59 PM\nAsk me first\n",
            "utf-16",
        ),
        ('student,assignment,due\n,,\nzoë,hw1,"Sat, March 14, 2026 at 5:59pm -05:00"\nTotal,1\n', "utf-8-sig"),
        ("```csv\nstudent,assignment,due\nzoë,hw1,2026-03-14T22:59:00.000Z\n```", "utf-8"),
    ],
)
def test_extensions_are_read_as_people_save_them(saved, text, encoding):
    path = saved(text, encoding)
    assert read_extensions(path, BERLIN) == [TimedRow(f"{path}, row 3", "zoë", "hw1", datetime(2026, 3, 14, 22, 59))]


@pytest.mark.parametrize("text", ["", "\n\n", "student,assignment,due\n"])
def test_an_empty_file_has_no_rows(saved, text):
    assert read_extensions(saved(text), BERLIN) == []


@pytest.mark.parametrize(("other", "month"), [("14/04/2026 10:00", 4), ("04/14/2026 10:00", 3)])
def test_other_dates_settle_whether_the_day_is_first(saved, other, month):
    rows = read_hand_in_times(saved(f"student,time\nada,03/04/2026 10:00\nbo,{other}\n"), BERLIN)
    assert rows[0].time.month == month


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ada,03/04/2026 21:00", "the day or the month first"),
        ("ada,2026-03-04", "no time of day"),
        ("ada,2026-03-04 21:00 CST", "CST"),
        ("ada,2026-03-04 21:00 Eastern", "is not a time"),
        ("ada,2026-10-25 02:30", "clocks changed"),
        ("ada,14 March 2026 11:59", "no AM or PM"),
        ("ada,26-03-14 21:00", "no clear year"),
        ("ada,46095.99", "not formatted as a date"),
        ("ada,", "nothing in the column 'time'"),
        ("ada", "nothing in the column 'time'"),
        (",2026-03-04 21:00", "nothing in the column 'student'"),
        ("ada;2026-03-04 21:00", "nothing in the column 'time'"),
        ("ada,March 4, 2026 21:00", "more cells"),
    ],
)
def test_an_unclear_row_is_named(saved, row, cause):
    with pytest.raises(InputError, match=f"(?s)row 3.*{cause}"):
        read_hand_in_times(saved(f"student,time\nbo,5 March 2026 9:00 PM\n{row}\n"), BERLIN)


def test_a_file_without_its_header_is_refused(saved):
    with pytest.raises(InputError, match="student,assignment,due"):
        read_extensions(saved("ada,hw1,2026-03-04 21:00\n"), BERLIN)


def test_a_clean_file_needs_no_slow_import(saved):
    code = """import sys, datetime, pathlib
from autograder.course.timed_rows import read_extensions
assert read_extensions(pathlib.Path(sys.argv[1]), datetime.UTC)
assert not {"bs4", "dateparser", "dateutil"} & set(sys.modules)"""
    subprocess.run(
        [sys.executable, "-c", code, saved("student,assignment,due\nada,hw1,2026-03-04 21:00\n")], check=True
    )


def test_ids_match_in_any_case_and_by_other_names_unless_several_do():
    known = KnownIds({"ada": ["Ada@uni.edu", "0042", ""], "Bo": [], "bo": []})
    found = [known.find(written) for written in ("ADA", "ada@UNI.edu", "42", "Bo", "cy", "")]
    assert found == ["ada", "ada", "ada", "Bo", None, None]
    with pytest.raises(InputError, match=r"(?s)row 2.*Bo.*bo"):
        known.find("BO", "row 2")
