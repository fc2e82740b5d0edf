"""Finds the assignment's column in an LMS's gradebook."""

import re

from msgspec import Struct

from autograder.disk.tables import squash
from autograder.errors import InputError
from autograder.lms.roster import Roster, as_number

# How each LMS heads a column of grades: "HW 1 (5531)", "Assignment: HW 1 (Real)",
# "HW 1 [Total Pts: 10 Score] |204816" and "HW 1 Points Grade <Numeric MaxPoints:10>".
_HEADERS = {
    "canvas": re.compile(r"(?P<title>.+?)\s*[(（](?P<id>\d+)[)）]"),
    "moodle": re.compile(r"(?!course total)(?:[^:]+: )?(?P<title>.+?)\s*\(real\)", re.IGNORECASE),
    "blackboard": re.compile(r"(?P<title>.+?)\s*(?:\[[^\[\]\d]*(?P<points>[\d.,]*)[^\[\]]*\])?\s*\|\s*(?P<id>\d+)"),
    "brightspace": re.compile(
        r"(?P<title>.+?) Points Grade(?:\s*<(?:.*?Max ?Points:\s*(?P<points>[\d.,]+))?.*>)?", re.IGNORECASE
    ),
}
_TOTALS = ("total", "weightedtotal", "overallgrade")


class Column(Struct, frozen=True, kw_only=True):
    """A column of grades in an LMS's gradebook."""

    title: str
    header: str = ""  # As the LMS wrote it. Empty for a column that the LMS doesn't have yet.
    place: int | None = None
    points: str = ""  # Its maximum, as written.

    @property
    def maximum(self) -> float | None:
        """The column's maximum points, if the gradebook gives them as a number."""
        return as_number(self.points)


def choose_column(
    roster: Roster, system: str, names: list[str], other_assignments: list[str], wanted: str | None
) -> Column:
    """The column that the grader `wanted`, or else the one that can only be this assignment's.

    `names` are what the assignment may be called: its title in the LMS, if known, and then its name in the course.
    A roster without grades gets a new column. Raises InputError if no column fits, or several do.
    """
    columns = _grade_columns(roster, system)
    if not columns:
        return Column(title=wanted or names[0])
    fitting = _columns_called(wanted, columns) if wanted else _likely_columns(names, other_assignments, columns)
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        cause = f"More than one column here is called {wanted or names[0]}."
        choices = [column.header for column in fitting]
    else:
        cause = f"No column here is called {wanted or names[0]}."
        choices = [column.title for column in columns]
    listed = ", ".join(map(repr, choices[:40]))
    raise InputError(roster.path, cause, f"Create the assignment in the LMS, or give --column with one of: {listed}.")


def _grade_columns(roster: Roster, system: str) -> list[Column]:
    """The columns that can take grades, which excludes totals."""
    columns = []
    for place, header in enumerate(roster.header):
        match = _HEADERS[system].fullmatch(header[:500])
        points_below = roster.points[place].strip() if roster.points else ""
        # Canvas writes "(read only)", in the site's language, under what it works out itself.
        is_read_only = points_below.startswith(("(", "（"))
        if match and squash(match["title"]) not in _TOTALS and not is_read_only:
            points = match.groupdict().get("points") or points_below
            columns.append(Column(title=match["title"], header=header, place=place, points=points))
    return columns


def _columns_called(wanted: str, columns: list[Column]) -> list[Column]:
    """The columns with this whole header, or else with this title."""
    by_header = [column for column in columns if column.header.casefold() == wanted.strip().casefold()]
    return by_header or _columns_titled(wanted, columns)


def _columns_titled(title: str, columns: list[Column]) -> list[Column]:
    return [column for column in columns if _words(column.title) == _words(title)]


def _likely_columns(names: list[str], other_assignments: list[str], columns: list[Column]) -> list[Column]:
    """The columns whose title is one of the names, or else holds one, or else the gradebook's only column."""
    for name in names:
        if titled := _columns_titled(name, columns):
            return titled
    # "Week 1 digits" holds the words of week01, but belongs to week01_digits.
    rivals = [other for other in other_assignments if not any(_holds_words(name, other) for name in names)]
    unclaimed = [column for column in columns if not any(_holds_words(column.title, rival) for rival in rivals)]
    holding_a_name = [column for column in unclaimed if any(_holds_words(column.title, name) for name in names)]
    if holding_a_name or len(columns) > 1 or not unclaimed:
        return holding_a_name
    # "Homework 2" is not week01's, even as the only column.
    our_numbers, its_numbers = _numbers(names[-1]), _numbers(unclaimed[0].title)
    numbers_disagree = our_numbers and its_numbers and our_numbers.isdisjoint(its_numbers)
    return [] if numbers_disagree else unclaimed


def _words(title: str) -> list[str]:
    """A title's words and numbers, in a form in which `week01` and `Week 1` are the same."""
    return [word.lstrip("0") or "0" for word in map(squash, re.findall(r"\d+|[^\W\d_]+", title))]


def _numbers(title: str) -> set[str]:
    return {word for word in _words(title) if word.isdigit()}


def _holds_words(title: str, name: str) -> bool:
    """Whether the words of a name stand together in a title."""
    return f" {' '.join(_words(name))} " in f" {' '.join(_words(title))} "
