"""Rubrics, the marks that people give with them, and the arithmetic that turns a mark into scores."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.model import RubricItem


class BadMark(Exception):
    """What a grader entered cannot be stored. The text tells them the cause and the fix."""


class Rubric(Struct, frozen=True, omit_defaults=True):
    """The items with which one question is marked."""

    items: tuple[RubricItem, ...] = ()
    from_full: bool = False  # A mark starts from full points. Otherwise it starts from what the tests gave, or zero.


class Mark(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a grader decided about one answer."""

    is_scored: bool = False  # False if they only wrote a comment or a note.
    items: tuple[str, ...] = ()  # Ids. That of a removed item stays, in case the removal is taken back.
    adjustment: float = 0.0
    comment: str = ""
    note: str = ""  # For staff only.

    def has_points_of(self, other: "Mark") -> bool:
        """Whether the two marks differ in nothing but their words."""
        same_items = set(self.items) == set(other.items)
        return same_items and (self.is_scored, self.adjustment) == (other.is_scored, other.adjustment)


class AppliedRubric(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a mark's score came about, as its student is shown. It holds no note for staff."""

    items: tuple[tuple[float, str], ...] = ()  # The points and the text of each item that applied.
    adjustment: float = 0.0
    from_full: bool = False
    is_capped: bool = False  # The sum fell below zero or above the question's points.

    def total_on(self, cells: "Sequence[ScoredCell]") -> float:
        """The score that these items and this adjustment come to on these cells."""
        items = tuple(RubricItem(points, text) for points, text in self.items)
        mark = Mark(items=tuple(item.id for item in items), adjustment=self.adjustment)
        return Scoring(Rubric(items, self.from_full), cells).total(mark)


class ScoredCell(NamedTuple):
    """A cell of a question that takes a score."""

    grade_id: str
    automatic: float | None  # None if the grader left it to a person.
    points: float


class Scoring:
    """Works out the scores of one student's question from a mark."""

    def __init__(self, rubric: Rubric, cells: Sequence[ScoredCell]) -> None:
        self._rubric, self.cells = rubric, tuple(cells)
        self.points = math.fsum(cell.points for cell in cells)
        self.automatic = math.fsum(cell.automatic or 0.0 for cell in cells)
        self.start = self.points if rubric.from_full else self.automatic

    def items_of(self, mark: Mark) -> list[RubricItem]:
        """The mark's items that are in the rubric, in the rubric's order."""
        return [item for item in self._rubric.items if item.id in mark.items]

    def require_in_range(self, mark: Mark) -> None:
        """Refuse an adjustment that takes the score out of its range, as 15 does when 1.5 was meant."""
        score = self._adjusted(mark)
        if not 0 <= score <= round(self.points, 9):
            raise BadMark(f"That would make {score:g}. A score here lies between 0 and {self.points:g}.")

    def total(self, mark: Mark) -> float:
        """The question's score under this mark."""
        return self._capped(self._adjusted(mark))

    def applied(self, mark: Mark) -> AppliedRubric:
        """The explanation of the score for the student."""
        return AppliedRubric(
            items=tuple((item.points, item.text) for item in self.items_of(mark)),
            adjustment=mark.adjustment,
            from_full=self._rubric.from_full,
            is_capped=round(self._with_items(mark) + mark.adjustment, 9) != self.total(mark),
        )

    def within_range(self, mark: Mark) -> Mark:
        """The mark, with its adjustment cut down to what the question's points allow."""
        return replace(mark, adjustment=round(self.total(mark) - self._capped(self._with_items(mark)), 9))

    def mark_for(self, total: float) -> Mark:
        """A mark that gives this score with no items."""
        return Mark(is_scored=True, adjustment=round(total - self.start, 9))

    def full_marks(self) -> Mark:
        """A mark that gives full points: by all the items that add, where they come to just that."""
        earned = Mark(is_scored=True, items=tuple(item.id for item in self._rubric.items if item.points > 0))
        return earned if math.isclose(self._with_items(earned), self.points) else self.mark_for(self.points)

    def manual_scores(self, mark: Mark) -> dict[str, float]:
        """The manual score of each cell in which the automatic one cannot stand.

        nbgrader scores cells, not questions. Points that a mark adds go to the undecided cells, and then to the tests
        that lost some, in order. Points that it takes away come off the last tests first.
        """
        if not mark.is_scored:
            return {}
        left = self.total(mark) - self.automatic
        undecided_first = sorted(self.cells, key=lambda cell: cell.automatic is not None)
        scores = {}
        for cell in undecided_first if left >= 0 else reversed(undecided_first):
            before = cell.automatic or 0.0
            change = min(max(left, -before), max(cell.points - before, 0.0))
            left = round(left - change, 9)
            if round(change, 9) or cell.automatic is None:
                scores[cell.grade_id] = round(before + change, 9)
        return scores

    def _with_items(self, mark: Mark) -> float:
        return self.start + math.fsum(item.points for item in self.items_of(mark))

    def _adjusted(self, mark: Mark) -> float:
        return round(self._capped(self._with_items(mark)) + mark.adjustment, 9)

    def _capped(self, score: float) -> float:
        return round(min(max(score, 0.0), self.points), 9)
