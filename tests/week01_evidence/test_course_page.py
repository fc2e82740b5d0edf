"""docs/course.md gives the points and times that the bundled notebooks have."""

import re

import pytest
from support import REPOSITORY

from autograder.commands.init import BUNDLED
from autograder.course.model import Role
from autograder.course.notebook import read_notebook

PAGE = (REPOSITORY / "docs/course.md").read_text(encoding="utf-8")
ROWS = {name: tuple(map(int, row.split("|"))) for name, row in re.findall(r"(?m)^\| `(\w+)` \|([ \d|]+)\|", PAGE)}


def figures(path):
    """A notebook's automatic points, written points and minutes, once its heading is seen to give their sum."""
    cells, _ = read_notebook(path)
    automatic = sum(cell.points for cell in cells if cell.role is Role.TEST)
    total = sum(cell.points for cell in cells)
    points, time, unit = re.search(r"(\d+) points, about (\d+) (minutes|hours)", cells[0].source).groups()
    assert int(points) == total, path
    return automatic, total - automatic, int(time) * (60 if unit == "hours" else 1)


@pytest.mark.parametrize("name", BUNDLED)
def test_the_page_gives_each_notebook_and_assignment_its_points_and_time(name):
    notebooks = {path.stem: figures(path) for path in (REPOSITORY / "source" / name).glob("*.ipynb")}
    automatic, written, minutes = map(sum, zip(*notebooks.values(), strict=True))

    assert {stem: ROWS.get(stem) for stem in notebooks} == notebooks
    assert ROWS[name] == (automatic, written, automatic + written, minutes)


def test_the_page_lists_nothing_else():
    notebooks = {path.stem for name in BUNDLED for path in (REPOSITORY / "source" / name).glob("*.ipynb")}
    assert ROWS.keys() == notebooks | set(BUNDLED)
