"""Finds the assignment's column in an LMS's gradebook."""

import re

from msgspec import Struct

from autograder.errors import InputError
from autograder.lms.roster import Roster, as_number, squash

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
    title: str
    header: str = ""  # As the LMS wrote it. Empty for a column that the LMS doesn't have yet.
    place: int | None = None
    points: str = ""  # Its maximum, as written.

    @property
    def maximum(self) -> float | None:
        return as_number(self.points)


def _words(title: str) -> list[str]:
    """`week01` and `Week 1` are the same words."""
    return [word.lstrip("0") or "0" for word in map(squash, re.findall(r"\d+|[^\W\d_]+", title))]


def _numbers(title: str) -> set[str]:
    return {word for word in _words(title) if word.isdigit()}


def _holds(title: str, name: str) -> bool:
    return f" {' '.join(_words(name))} " in f" {' '.join(_words(title))} "


def grade_columns(roster: Roster, system: str) -> list[Column]:
    columns = []
    for place, header in enumerate(roster.header):
        match = _HEADERS[system].fullmatch(header[:500])
        points = roster.points[place] if roster.points else ""
        # Canvas writes "(read only)", in the site's language, under what it works out itself.
        if match and squash(match["title"]) not in _TOTALS and not points.strip().startswith(("(", "（")):
            points = match.groupdict().get("points") or points.strip()
            columns.append(Column(title=match["title"], header=header, place=place, points=points))
    return columns


def choose_column(
    roster: Roster, system: str, names: list[str], other_assignments: list[str], wanted: str | None
) -> Column:
    """The column that the grader named, or the one that can only be this assignment's, which `names` may be called."""
    columns = grade_columns(roster, system)
    if not columns:
        return Column(title=wanted or names[0])
    if wanted:
        tiers = [
            [one for one in columns if one.header.casefold() == wanted.strip().casefold()],
            [one for one in columns if _words(one.title) == _words(wanted)],
        ]
    else:
        # "Week 1 digits" holds the words of week01, but belongs to week01_digits.
        rivals = [other for other in other_assignments if not any(_holds(name, other) for name in names)]
        free = [one for one in columns if not any(_holds(one.title, rival) for rival in rivals)]
        tiers = [[one for one in columns if _words(one.title) == _words(name)] for name in names]
        tiers.append([one for one in free if any(_holds(one.title, name) for name in names)])
        if len(columns) == 1 and free:
            ours, theirs = _numbers(names[-1]), _numbers(free[0].title)
            tiers.append(free if ours & theirs or not (ours and theirs) else [])
    found = next(filter(None, tiers), [])
    if len(found) == 1:
        return found[0]
    cause = f"{'More than one column' if found else 'No column'} here is called {wanted or names[0]}."
    choices = ", ".join(repr(one.header if found else one.title) for one in (found or columns)[:40])
    raise InputError(roster.path, cause, f"Create the assignment in the LMS, or give --column with one of: {choices}.")
