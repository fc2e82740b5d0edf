"""Finds answers that are not in their own cell."""

from autograder.code.lines import blocks_of, code_lines, without_imports
from autograder.code.names import names_of
from autograder.course.model import Role
from autograder.intake.cells.draft import RECOGNISED, Draft
from autograder.intake.cells.matching import ALIKE, likeness
from autograder.intake.cells.places import Gaps
from autograder.intake.reader import SavedCell


def find_code_answers(draft: Draft) -> None:
    """Find the student's code that defines an answer's names, where its cell is gone, blank or of the wrong type."""
    unanswered = [index for index in draft.answers if not _is_answered(draft, index)]
    if not unanswered:
        return
    written = [cell for cell in draft.cells if draft.is_students(cell) and draft.code_of(cell)]
    if not written:
        return
    binders: dict[str, list[SavedCell]] = {}
    for cell in written:
        for name in names_of(cell.source).binds:
            binders.setdefault(name, []).append(cell)
    gaps = Gaps(draft)
    position = {cell: number for number, cell in enumerate(draft.cells)}
    dropped: set[SavedCell] = set()
    for index in unanswered:
        wanted = draft.answer_names.get(index, frozenset())
        title = draft.template.name_of(draft.given[index].grade_id)
        rivals = {cell for name in wanted for cell in binders.get(name, ()) if cell is not draft.claims.get(index)}
        if not rivals:
            continue
        # What the tests would see is the last definition above them.
        start, end = gaps.span(index)
        best = max(rivals, key=lambda cell: (position[cell] < end, position[cell]))
        whole_answers = {cell.source.strip() for cell in rivals if names_of(cell.source).binds >= wanted}
        if len(whole_answers) > 1:
            draft.doubt(index, f"The notebook holds different versions of the answer {title}.")
        in_place = start <= position[best] < end
        if draft.is_marked(best):
            _share_cell(draft, index, best)
        elif in_place or not _disturbs(draft, index, best):
            dropped |= _take_as_answer(draft, index, best)
        else:
            draft.doubt(index, f"{title} is not answered in its place, but a cell elsewhere may answer it.")
    draft.cells = [cell for cell in draft.cells if cell not in dropped]


def _share_cell(draft: Draft, index: int, holder: SavedCell) -> None:
    """Leave an answer inside another answer's cell, and keep its own blank from undoing it."""
    draft.rearranged = True
    blank = draft.claims.setdefault(index, SavedCell(kind="code", source="", home=index))
    if blank.kind == "code":
        blank.source = f"{_given_code(draft, index, holder)}\n# Answered in another cell.".lstrip()
    draft.note("found the answer {} inside another answer's cell.", draft.given[index].grade_id)


def _take_as_answer(draft: Draft, index: int, answer: SavedCell) -> set[SavedCell]:
    """Let an unmarked cell stand for an answer. Returns the blank that it replaces, if nothing of that is needed."""
    draft.rearranged = True
    blank = draft.claims.get(index)
    draft.claim(index, answer)
    repair = RECOGNISED if blank is None else "took the answer {} from a cell that the student added."
    draft.note(repair, draft.given[index].grade_id)
    if blank is None or blank.kind != "code":
        return set()
    blank.source = _given_code(draft, index, answer)
    return set() if blank.source else {blank}


def _is_answered(draft: Draft, index: int) -> bool:
    """Whether the answer has a cell of the right type with work in it."""
    cell = draft.claims.get(index)
    return cell is not None and draft.is_worked(index, cell) and cell.kind == draft.given[index].kind


def _disturbs(draft: Draft, index: int, cell: SavedCell) -> bool:
    """Whether moving the cell to this answer's place could overwrite what the assignment's other cells define."""
    reference = draft.template.reference.get(draft.given[index].grade_id, "")
    binds = names_of(without_imports(cell.source)).binds - names_of(reference).binds
    return any(
        binds & names_of(draft.code_of(other)).binds
        for home, other in draft.claims.items()
        if other is not cell
        and draft.given[home].role is not Role.TEST
        and (home not in draft.answers or _is_answered(draft, home))
    )


def _given_code(draft: Draft, index: int, answer: SavedCell) -> str:
    """The definitions that came with a blank, such as its imports, which the student's own cell lacks."""
    taken = draft.answer_names[index] | names_of(answer.source).binds
    definitions = (block for block in blocks_of(draft.released[index]) if names_of(block).binds)
    return "\n".join(block for block in definitions if names_of(block).binds.isdisjoint(taken))


def find_answers_by_place(draft: Draft) -> None:
    """Look for each missing answer between its neighbours.

    If a written answer is still blank and another cell may hold it, record a doubt, so that a person looks for it.
    """
    unanswered = [index for index in draft.answers if not draft.is_worked(index, draft.claims.get(index))]
    if not unanswered or all(cell.home is not None and not draft.is_students(cell) for cell in draft.cells):
        return
    gaps = Gaps(draft)
    sought = [i for i in unanswered if i not in draft.claims or draft.given[i].role is Role.WRITTEN]
    stale = _stale_copies(draft) if any(draft.given[index].kind == "code" for index in sought) else set()
    for index in sought:
        free = [cell for cell in gaps.free(index) if cell not in stale or draft.is_unchanged(index, cell)]
        if index not in draft.claims and (match := _stand_in(draft, index, free)):
            draft.claim(index, match)
            gaps.settle(index, match)
            draft.note(RECOGNISED, draft.given[index].grade_id)
    for index in sought:
        given = draft.given[index]
        if given.role is not Role.WRITTEN or draft.is_worked(index, draft.claims.get(index)):
            continue
        start, end = gaps.span(index)
        # The question's own cell is included: some students answer below its text.
        nearby = draft.cells[max(start - 1, 0) : end] if index in draft.claims else draft.cells
        if any(cell not in stale and _could_answer(draft, index, cell) for cell in nearby):
            name = draft.template.name_of(given.grade_id)
            draft.doubt(index, f"The cell {name} is blank or gone, but another cell may hold its answer.")
            draft.note("the answer {} may be in a cell that the student added or changed.", given.grade_id)


def drop_spare_blanks(draft: Draft) -> None:
    """Remove spare copies of an answer's cell as it was released, which would undo the answer if they ran."""
    if len(draft.claims) == len(draft.cells):
        return
    blanks = {draft.released[index]: index for index in draft.answers if draft.given[index].kind == "code"}
    copies = (cell for cell in draft.cells if cell.home is None and cell.source.strip() in blanks)
    spare = {cell: blanks[cell.source.strip()] for cell in copies if names_of(cell.source).binds}
    for index in spare.values():
        draft.note("left out a blank copy of {}.", draft.given[index].grade_id)
    draft.cells = [cell for cell in draft.cells if cell not in spare]


def _stale_copies(draft: Draft) -> set[SavedCell]:
    """The added cells that are old or edited copies of a test or of locked code."""
    texts = [given.released for given in draft.given if given.role in (Role.TEST, Role.LOCKED)]
    added = (cell for cell in draft.cells if cell.home is None and cell.kind == "code")
    return {cell for cell in added if any(likeness(cell.source, text) >= ALIKE for text in texts)}


def _stand_in(draft: Draft, index: int, free: list[SavedCell]) -> SavedCell | None:
    """Choose which of the free cells in an answer's place stands for it, if any does."""
    given = draft.given[index]
    blank = next((cell for cell in free if draft.is_unchanged(index, cell)), None)
    written = [cell for cell in free if _could_answer(draft, index, cell)]
    if given.kind != "code":
        # Several questions may share one gap, so the order decides.
        shares_gap = index + 1 in draft.answers and index + 1 not in draft.claims
        if blank is not None and (not written or (shares_gap and free.index(blank) < free.index(written[0]))):
            return blank
        return written[0] if written else None
    reference = draft.template.reference.get(given.grade_id, given.released)
    scores = {cell: max(likeness(cell.source, given.released), likeness(cell.source, reference)) for cell in written}
    best = max(written, key=scores.__getitem__, default=None)
    if best is not None and (scores[best] >= ALIKE or not draft.answer_names[index] or given.role is Role.WRITTEN):
        return best
    return blank


def _could_answer(draft: Draft, index: int, cell: SavedCell) -> bool:
    """Whether an unmarked cell holds writing of the student's, of the kind that this answer asks for."""
    if draft.is_marked(cell) or not draft.is_students(cell):
        return False
    if cell.home is not None:
        return cell.kind == draft.given[index].kind and len(cell.source.strip()) > len(draft.released[cell.home])
    if draft.given[index].kind != "code":
        return cell.kind != "code" or not code_lines(cell.source)
    return cell.kind == "code"
