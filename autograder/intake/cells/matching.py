"""Decides which of a student's cells stands for each of the template's: by grade_id, by text, then by likeness."""

from collections import Counter

from autograder.code.names import names_of
from autograder.course.model import Role
from autograder.intake.cells.draft import RECOGNISED, Draft
from autograder.intake.cells.places import Gaps
from autograder.intake.reader import SavedCell

ALIKE = 70  # Of 100: an edited copy of a text scores above this, another text below.
_COMPARED = 2000  # Characters; the comparison is quadratic.


def likeness(first: str, second: str) -> float:
    """How alike the starts of two texts are, from 0 to 100."""
    from rapidfuzz.fuzz import ratio

    return ratio(first[:_COMPARED], second[:_COMPARED])


def match_by_grade_id(draft: Draft) -> None:
    """Match the cells that still carry their nbgrader id. Of several with one id, choose one."""
    copies: dict[int, list[SavedCell]] = {}
    for cell in draft.cells:
        if cell.grade_id in draft.marked:
            copies.setdefault(draft.marked[cell.grade_id], []).append(cell)
        elif cell.grade_id and any(cell.marks.get(flag) for flag in ("grade", "solution", "locked", "task")):
            draft.note("treated {} as the student's own: the assignment has no such cell.", repr(cell.grade_id[:60]))
    for index, cells in copies.items():
        if len(cells) == 1:
            draft.claim(index, cells[0])
    dropped: set[SavedCell] = set()
    for index, cells in copies.items():
        if len(cells) > 1:
            draft.note("found more than one cell marked {}, and graded one of each.", cells[0].grade_id)
            choose = _choose_answer if index in draft.answers else _choose_read_only
            dropped |= choose(draft, index, cells)
    if dropped:
        draft.cells = [cell for cell in draft.cells if cell not in dropped]


def _choose_read_only(draft: Draft, index: int, cells: list[SavedCell]) -> set[SavedCell]:
    """Claim one copy of a read-only cell. Returns the others that hold only its text, or a piece of it."""
    placed = set(Gaps(draft).free(index))
    best = max(cells, key=lambda cell: (cell in placed, draft.is_unchanged(index, cell)))
    draft.claim(index, best)
    # A student may repeat given code on purpose, to reset its variables.
    may_repeat = draft.given[index].role is Role.LOCKED
    spare = {cell for cell in cells if cell is not best and cell.source.strip() in draft.released[index]}
    return {cell for cell in spare if not (may_repeat and draft.is_unchanged(index, cell))}


def _choose_answer(draft: Draft, index: int, cells: list[SavedCell]) -> set[SavedCell]:
    """Claim the copy of an answer that the tests would see. Returns the blank ones, which would undo it."""
    worked = [cell for cell in cells if draft.is_worked(index, cell)]
    wanted = draft.answer_names.get(index, frozenset())
    placed = set(Gaps(draft).free(index))
    defined = {cell: names_of(cell.source).binds & wanted for cell in worked} if wanted else {}

    def merit(cell: SavedCell) -> tuple[bool, ...]:
        return bool(defined.get(cell)), cell.kind == draft.given[index].kind, cell in placed

    best = max(reversed(worked or cells), key=merit)
    draft.claim(index, best)
    if any(defined[cell] & defined[best] and cell.source.strip() != best.source.strip() for cell in defined):
        draft.doubt(
            index, f"The notebook holds different versions of the answer {draft.template.name_of(best.grade_id)}."
        )
    return set(cells).difference(worked, [best])


def match_by_text(draft: Draft) -> None:
    """Match by a text that the template holds only once, then by Jupyter's own cell ids."""
    if len(draft.claims) == len(draft.given):
        return
    counts = Counter(draft.released)
    by_text = {text: index for index, text in enumerate(draft.released) if text and counts[text] == 1}
    by_id = {cell.cell_id: index for index, cell in enumerate(draft.given) if cell.cell_id}
    for cell in draft.cells:
        _recognise(draft, by_text.get(cell.source.strip()), cell)
    # Some tools number the cells afresh, and then an id names a neighbour.
    if all(by_id.get(cell.cell_id, index) == index for index, cell in draft.claims.items()):
        for cell in draft.cells:
            if cell.source.strip() not in by_text:
                _recognise(draft, by_id.get(cell.cell_id), cell)


def match_by_likeness(draft: Draft) -> None:
    """Match given text that was edited, or that the template repeats, between its neighbours."""
    if len(draft.claims) in (len(draft.given), len(draft.cells)):
        return
    # Comparing is slow, and matters only while a read-only cell or an answer is still to be found.
    lacks_read_only = any(index not in draft.answers for index in draft.lost())
    lacks_answer = not all(draft.is_worked(index, draft.claims.get(index)) for index in draft.answers)
    gaps = Gaps(draft)
    for index, text in enumerate(draft.released):
        if index in draft.claims or index in draft.answers or not (free := gaps.free(index)):
            continue
        match = next((cell for cell in free if draft.is_unchanged(index, cell)), None)
        if match is None and (lacks_read_only or lacks_answer):
            best = max(free, key=lambda cell: likeness(cell.source, text))
            match = best if likeness(best.source, text) >= ALIKE and not _may_be_an_answer(draft, index, best) else None
        if match is not None:
            _recognise(draft, index, match)
            gaps.settle(index, match)


def _may_be_an_answer(draft: Draft, index: int, cell: SavedCell) -> bool:
    """Whether a cell that resembles given text is of another type than it, or defines an answer's name."""
    binds = names_of(cell.source).binds if cell.kind == "code" else frozenset()
    return cell.kind != draft.given[index].kind or any(binds & wanted for wanted in draft.answer_names.values())


def _recognise(draft: Draft, index: int | None, cell: SavedCell) -> None:
    """Let a cell stand for the template's at `index`, unless either is matched already."""
    if index is None or index in draft.claims or cell.home is not None:
        return
    draft.claim(index, cell)
    if grade_id := draft.given[index].grade_id:
        draft.note(RECOGNISED, grade_id)
