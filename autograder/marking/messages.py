"""What a grader's browser sends, as types. Anything else is refused before it is looked at."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from autograder.course.marks import BadMark, Mark, Rubric
from autograder.course.model import RubricItem
from autograder.course.points import read_points
from autograder.grading.fingerprints import digest
from autograder.intake.reader import clean

MOST_TEXT = 20_000  # Characters of a comment or a note.
MOST_ITEMS = 100

Id = Annotated[str, Meta(pattern=r"^[0-9a-z]{0,32}\Z")]
NewId = Annotated[str, Meta(pattern=r"^[0-9a-f]{32}\Z")]
Text = Annotated[str, Meta(max_length=MOST_TEXT)]


class DraftMark(Struct, frozen=True, kw_only=True):
    """A mark as its form holds it."""

    is_scored: bool = False
    items: Annotated[tuple[Id, ...], Meta(max_length=10 * MOST_ITEMS)] = ()
    adjustment: Text = ""
    comment: Text = ""
    note: Text = ""

    @staticmethod
    def of(mark: Mark) -> "DraftMark":
        """The form for a mark."""
        adjustment = typed(mark.adjustment) if mark.adjustment else ""
        return DraftMark(
            is_scored=mark.is_scored, items=mark.items, adjustment=adjustment, comment=mark.comment, note=mark.note
        )

    def read(self) -> Mark:
        """The mark that the form holds. Raises BadMark."""
        has_adjustment = bool(self.adjustment.strip())
        return Mark(
            is_scored=self.is_scored or bool(self.items) or has_adjustment,
            items=tuple(sorted(set(self.items))),
            adjustment=_points(self.adjustment) if has_adjustment else 0.0,
            comment=clean(self.comment) if self.comment.strip() else "",
            note=clean(self.note).strip(),
        )


class DraftItem(Struct, frozen=True, kw_only=True):
    """A row of the rubric's form. A new row has no id."""

    id: Id = ""
    points: Text = ""
    text: Text = ""
    note: Text = ""


class DraftRubric(Struct, frozen=True, kw_only=True):
    """A rubric as its form holds it."""

    items: Annotated[tuple[DraftItem, ...], Meta(max_length=MOST_ITEMS)]
    from_full: bool

    def read(self, change: str) -> Rubric:
        """The rubric that the form holds, less its empty rows. New items take their ids from the change's."""
        items = {}
        for number, row in enumerate(self.items, 1):
            text, note = clean(row.text).strip(), clean(row.note).strip()
            if not (text or note or row.points.strip()):
                continue
            if not text or not row.points.strip():
                raise BadMark(f"Item {number} needs both its points and its text. Write 0 if it only explains.")
            item_id = row.id or digest(change, number)[:8]
            items[item_id] = RubricItem(_points(row.points, f"Item {number}: "), text, note=note, id=item_id)
        return Rubric(tuple(items.values()), from_full=self.from_full)


class TabRequest(Struct, frozen=True, kw_only=True):
    """Where a tab is. With a `cause`, it goes through that part of the review queue, and else through one question."""

    tab: NewId
    question: Id = ""
    answer: Id = ""
    cause: Id = ""
    move: Literal["stay", "next", "forward", "back"] = "stay"  # `next` is to the next answer that needs a person.
    shows_names: bool = False
    has_brief: Id = ""  # The digest of the question's text that the tab already shows.


class PreviewRequest(TabRequest, frozen=True, kw_only=True):
    """A mark whose score and comment are to be shown."""

    draft: DraftMark


class MarkRequest(PreviewRequest, frozen=True, kw_only=True):
    """A mark to save."""

    change: NewId
    seen: dict[Id, Id]  # For each answer that takes the mark, what the page was given as its view.


class ApartRequest(TabRequest, frozen=True, kw_only=True):
    """Answers to take out of their group, or to put back."""

    change: NewId
    seen: dict[Id, Id]
    is_apart: bool


class RubricRequest(TabRequest, frozen=True, kw_only=True):
    """A new rubric."""

    change: NewId
    rubric: DraftRubric
    seen: Rubric


class UndoRequest(TabRequest, frozen=True, kw_only=True):
    """A change to take back: the one that is named, or else the grader's last."""

    change: NewId
    undoes: Id = ""


class HoldRequest(TabRequest, frozen=True, kw_only=True):
    """A sign that a tab is still open, or is closing."""

    seen: dict[Id, Id] = {}
    is_leaving: bool = False


def typed(points: float) -> str:
    """A number as a form shows it, which `read_points` reads back as the same."""
    return f"{points:.9f}".rstrip("0").rstrip(".")


def _points(text: str, where: str = "") -> float:
    try:
        return round(read_points(text), 9)
    except ValueError as error:
        raise BadMark(f"{where}{error}") from None
