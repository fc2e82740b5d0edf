"""Repairs that cut or join text: split cells, merged cells, and work typed into a read-only cell."""

from textwrap import dedent

from msgspec.structs import replace

from autograder.code.lines import blocks_of, starts_mid_statement
from autograder.code.names import names_of
from autograder.code.syntax import compiles
from autograder.course.model import Cell, Role
from autograder.intake.cells.draft import Draft
from autograder.intake.reader import SavedCell, as_released

_SHORTEST_PROSE = 12  # Shorter text can stand in an answer by chance.


def rejoin_split_cells(draft: Draft) -> None:
    """Join a split cell whose pieces cannot run apart, or each carry an answer's id and define some of its names."""
    runs: list[list[SavedCell]] = []
    for cell in draft.cells:
        if runs and _belongs_with(draft, runs[-1][-1], cell):
            runs[-1].append(cell)
        else:
            runs.append([cell])
    if len(runs) == len(draft.cells):
        return
    draft.cells = [cell for run in runs for cell in _joined(draft, run)]


def _joined(draft: Draft, pieces: list[SavedCell]) -> list[SavedCell]:
    """The pieces as one cell if that repairs them, and otherwise as they are."""
    ids = {cell.grade_id for cell in pieces} - {""}
    one_answer = len(ids) <= 1 and all(draft.marked.get(grade_id) in draft.answers for grade_id in ids)
    whole = "\n".join(cell.source.rstrip("\n") for cell in pieces)
    if len(pieces) == 1 or not one_answer or not compiles(whole):
        return pieces
    # IPython forgives an indented cell, so pieces that run apart are joined only if all carry the answer's id.
    run_apart = all(compiles(dedent(cell.source)) for cell in pieces)
    if run_apart and not all(cell.grade_id for cell in pieces):
        return pieces
    keeper = next((cell for cell in pieces if cell.grade_id), pieces[0])
    draft.note("joined the pieces of {}, which was split.", keeper.grade_id or "a cell")
    return [replace(keeper, source=whole)]


def _belongs_with(draft: Draft, first: SavedCell, second: SavedCell) -> bool:
    """Whether the second cell continues the first one's code, or holds another part of the same answer's names."""
    if first.kind != "code" or second.kind != "code":
        return False
    if starts_mid_statement(second.source):
        return True
    if not first.grade_id or first.grade_id != second.grade_id or first.grade_id not in draft.marked:
        return False
    wanted = draft.answer_names.get(draft.marked[first.grade_id], frozenset())
    above, below = (names_of(cell.source).binds & wanted for cell in (first, second))
    return bool(above and below and not above & below)


def part_merged_cells(draft: Draft) -> None:
    """Cut a vanished test or paragraph out of the cell that swallowed it, where it would break the code around it."""
    ids = {cell.grade_id for cell in draft.cells}
    texts = {cell.source.strip() for cell in draft.cells}
    for index, (given, text) in enumerate(zip(draft.given, draft.released, strict=True)):
        if text in texts or not text or (given.grade_id and given.grade_id in ids):
            continue
        prose = given.kind == "markdown" and not given.role.is_answer and len(text) >= _SHORTEST_PROSE
        if not prose and given.role is not Role.TEST:
            continue
        for position, cell in enumerate(draft.cells):
            if text not in cell.source or cell.source.strip() in draft.released:
                continue
            before, found, after = f"\n{cell.source}\n".partition(f"\n{text}\n")
            if not found or (prose and cell.kind == "code" and compiles(cell.source)):
                continue
            if prose and cell.kind != "code" and not cell.grade_id and not _beside_an_answer(draft, index):
                continue
            freed = SavedCell(kind=given.kind, source=text, grade_id=given.grade_id)
            parts = [replace(cell, source=before.strip("\n")), freed, replace(cell, source=after.strip("\n"))]
            draft.cells[position : position + 1] = [part for part in parts if part.source.strip()]
            draft.note("took {} out of the cell it was merged with.", given.grade_id or "the assignment's text")
            break


def _beside_an_answer(draft: Draft, index: int) -> bool:
    return any(cell.role.is_answer for cell in draft.given[max(index - 1, 0) : index + 2])


def rescue_typed_text(draft: Draft) -> None:
    """Keep what a student added to a read-only cell, in a cell of its own. It runs only if other code needs it."""
    rescued: dict[SavedCell, tuple[SavedCell, SavedCell]] = {}
    for index in draft.marked.values():
        given, cell = draft.given[index], draft.claims.get(index)
        if cell is None or given.role.is_answer or draft.is_unchanged(index, cell) or as_released(cell):
            continue
        if cell.source.strip() == given.source.strip():
            continue
        draft.note("restored the text of {}, which is read-only.", given.grade_id)
        rescued[cell] = _typed_text(draft, index, cell)
    if not rescued:
        return
    needed = _undefined_names(draft)
    cells = []
    for cell in draft.cells:
        if cell not in rescued or cell.home is None:
            cells.append(cell)
            continue
        before, after = rescued[cell]
        for part in (before, after):
            _limit_to_needed(draft, draft.given[cell.home], part, needed)
        cells += [part for part in (before, cell, after) if part is cell or part.source]
    draft.cells = cells


def _typed_text(draft: Draft, index: int, cell: SavedCell) -> tuple[SavedCell, SavedCell]:
    """What the student typed into a read-only cell above its own text, and below that, as two new cells."""
    given = draft.given[index]
    known = {*blocks_of(draft.released[index]), *blocks_of(given.source)}
    blocks = blocks_of(cell.source)
    first_known = next((number for number, block in enumerate(blocks) if block in known), len(blocks))
    before = "\n".join(blocks[:first_known])
    after = "\n".join(block for block in blocks[first_known:] if block not in known)
    return SavedCell(kind=given.kind, source=before), SavedCell(kind=given.kind, source=after)


def _limit_to_needed(draft: Draft, given: Cell, typed: SavedCell, needed: set[str]) -> None:
    """Let rescued code run only if it defines a needed name, and then without overwriting the given cell's names."""
    if typed.kind == "code" and names_of(typed.source).binds & needed:
        protected = names_of(given.released).binds - needed if given.role is not Role.TEST else frozenset()
        typed.source = "\n".join(block for block in blocks_of(typed.source) if not names_of(block).binds & protected)
        draft.note("moved the code typed into {} to a cell of its own.", given.grade_id)
    elif typed.source:
        if typed.kind == "code":
            typed.kind = "raw"
        draft.note("kept the text typed into {} beside it, without running it.", given.grade_id)


def _undefined_names(draft: Draft) -> set[str]:
    """What the notebook's code and its tests use, and only a blank answer, or nothing, defines."""
    needed: set[str] = set().union(*draft.answer_names.values())
    defined: set[str] = set()
    for cell in draft.cells:
        names = names_of(draft.code_of(cell))
        needed |= names.uses
        role = Role.PLAIN if cell.home is None else draft.given[cell.home].role
        if role in (Role.PLAIN, Role.LOCKED) or draft.is_students(cell):
            defined |= names.binds
    return needed - defined
