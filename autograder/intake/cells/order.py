"""Puts moved cells back and restores deleted ones, leaving every definition above its use."""

from collections.abc import Iterator

from autograder.code.names import names_of
from autograder.course.model import Role
from autograder.intake.cells.draft import RESTORED, Draft
from autograder.intake.cells.places import backbone
from autograder.intake.reader import SavedCell


def restore_order(draft: Draft) -> None:
    """Restore the cells that were deleted, and move the marked ones back into the template's order."""
    in_place = backbone(draft)
    lost = [*draft.lost(), *_needed_plain_cells(draft)]
    if not lost and len(in_place) == len(draft.claims):
        return
    draft.rearranged = True
    draft.saved_order = {cell: number for number, cell in enumerate(draft.cells)}
    for index in lost:
        given = draft.given[index]
        draft.claim(index, SavedCell(kind=given.kind, source=given.released))
        draft.note(RESTORED, given.grade_id or "a cell of given code")
    away = set(draft.claims).difference(in_place)
    marked = [cell.home for cell in draft.cells if cell.home is not None and draft.is_marked(cell)]
    if marked == sorted(marked):  # Unmarked cells are the student's to move.
        away = {index for index in away if draft.claims[index] not in draft.saved_order}
        in_place = in_place if set(marked) <= set(in_place) else marked
    for index in sorted(away):
        if draft.given[index].grade_id and draft.claims[index] in draft.saved_order:
            draft.note("moved {} back into the assignment's order.", draft.given[index].grade_id)
    draft.cells = _merged(draft, staying=set(in_place), moving=_with_companions(draft, away))


def _merged(draft: Draft, *, staying: set[int], moving: dict[int, list[SavedCell]]) -> list[SavedCell]:
    """The cells in their new order: each moving group goes in before the first staying cell with a later home."""
    leaving = {cell for group in moving.values() for cell in group}
    waiting = sorted(moving, reverse=True)
    cells: list[SavedCell] = []
    added: list[SavedCell] = []  # The student's cells since the last staying one, not yet placed.

    def fill_gap(previous: int, following: int) -> None:
        # Given code goes above the student's cells, which may need it. What judges an answer goes below them.
        while waiting and waiting[-1] < following:
            index = waiting.pop()
            follows_an_answer = previous in draft.answers and index not in draft.answers
            if draft.given[index].role is Role.TEST or follows_an_answer:
                cells.extend(added)
                added.clear()
            cells.extend(moving[index])
            previous = index
        cells.extend(added)
        added.clear()

    last_home = -1
    for cell in draft.cells:
        if cell.home is not None and cell.home in staying:
            fill_gap(last_home, cell.home)
            cells.append(cell)
            last_home = cell.home
        elif cell not in leaving:
            added.append(cell)
    fill_gap(last_home, len(draft.given))
    return cells


def _needed_plain_cells(draft: Draft) -> list[int]:
    """The unmarked code cells that are gone, though other code needs what they define."""
    gone = [
        index
        for index, cell in enumerate(draft.given)
        if index not in draft.claims and cell.role is Role.PLAIN and cell.kind == "code"
    ]
    if not gone:
        return []
    present = [*map(draft.code_of, draft.cells), *(draft.given[index].source for index in draft.lost())]
    tests = {cell.source for cell in draft.given if cell.role is Role.TEST}
    needed: set[str] = set().union(*(names_of(text).uses for text in present))
    defined: set[str] = set().union(*(names_of(text).binds for text in present if text not in tests))
    restored = []
    for index in reversed(gone):
        names = names_of(draft.given[index].source)
        if (names.binds & needed) - defined:
            restored.append(index)
            needed |= names.uses
    return restored


def _with_companions(draft: Draft, away: set[int]) -> dict[int, list[SavedCell]]:
    """Each cell that has to move, with the added cells below it that were moved along with it."""
    groups = {index: [draft.claims[index]] for index in away}
    leader: int | None = None  # The home of the last cell that has one.
    trail: list[SavedCell] = []  # The added cells since then.
    for cell in [*draft.cells, None]:
        if cell is not None and cell.home is None:
            trail.append(cell)
            continue
        if leader is not None and leader in away:
            if cell is not None and cell.home in away and cell.home == leader + 1:
                groups[leader] += trail
            elif leader in draft.answer_names:
                groups[leader] += _rest_of_answer(draft, leader, trail)
        leader = None if cell is None else cell.home
        trail = []
    return groups


def _rest_of_answer(draft: Draft, index: int, trail: list[SavedCell]) -> Iterator[SavedCell]:
    """Those of the added cells below an answer that build on it or define its names, and no other answer's."""
    defined = set(names_of(draft.claims[index].source).binds)
    others: set[str] = set().union(*(wanted for other, wanted in draft.answer_names.items() if other != index))
    for cell in trail:
        names = names_of(draft.code_of(cell))
        continues_answer = names.reads & defined or names.binds & (defined | draft.answer_names[index])
        if continues_answer and not names.binds & others:
            defined |= names.binds
            yield cell


def define_before_use(draft: Draft) -> None:
    """After cells were rearranged, lift a cell whose definitions are needed above it and found nowhere else."""
    if not draft.rearranged:
        return
    draft.cells = _Lifter(draft).ordered_cells()


class _Lifter:
    """Goes down the notebook, and places before each cell the later cells that define what it needs."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._saved_order = draft.saved_order or {cell: number for number, cell in enumerate(draft.cells)}
        self._providers: dict[str, SavedCell] = {}  # The first cell, other than a test, that defines each name.
        for cell in reversed(draft.cells):
            if not _is_test(draft, cell):
                self._providers.update(dict.fromkeys(names_of(draft.code_of(cell)).binds, cell))
        self._defined: dict[str, frozenset[str]] = {}  # The names so far, each with those it reads when called.
        self._seen: set[SavedCell] = set()

    def ordered_cells(self) -> list[SavedCell]:
        """The draft's cells in their new order. It keeps a stack, since a long chain would overflow recursion."""
        draft = self._draft
        cells = []
        for first in draft.cells:
            stack = [] if first in self._seen else [(first, self._to_lift(first, is_lifted=False))]
            self._seen.add(first)
            while stack:
                cell, providers = stack[-1]
                provider = next(providers, None)
                if provider is not None:
                    self._seen.add(provider)
                    stack.append((provider, self._to_lift(provider, is_lifted=True)))
                    draft.note("moved {} up, because a cell above it needs it.", _label(draft, provider))
                    continue
                stack.pop()
                cells.append(cell)
                if not _is_test(draft, cell):
                    names = names_of(draft.code_of(cell))
                    self._defined.update(dict.fromkeys(names.binds, names.reads_later))
        return cells

    def _to_lift(self, cell: SavedCell, *, is_lifted: bool) -> Iterator[SavedCell]:
        """The later cells that must run before this one. Each is placed before the next is looked for."""
        draft = self._draft
        names = names_of(draft.code_of(cell))
        if not (is_lifted or draft.is_marked(cell) or (names.binds and draft.is_students(cell))):
            return  # Nothing depends on this cell, so it may fail.
        due = _first_tested(draft, cell)
        asked = due | (names.uses if _is_test(draft, cell) else names.reads)
        pending, visited = sorted(asked), set(asked)
        while pending:
            name = pending.pop()
            provider = None if name in self._defined else self._providers.get(name)
            if provider is not None and provider not in self._seen:
                was_above = self._saved_order.get(provider, len(self._saved_order)) < self._saved_order.get(cell, -1)
                serves_marked_cell = draft.is_marked(cell) and not draft.is_marked(provider)
                if is_lifted or was_above or name in due or serves_marked_cell:
                    yield provider
            further = self._defined.get(name, frozenset()) - visited
            visited |= further
            pending += sorted(further)


def _is_test(draft: Draft, cell: SavedCell) -> bool:
    return cell.home is not None and draft.given[cell.home].role is Role.TEST


def _first_tested(draft: Draft, cell: SavedCell) -> frozenset[str]:
    """The names of the answers that this cell is the first to test."""
    if cell.home is None or not _is_test(draft, cell):
        return frozenset()
    test = draft.given[cell.home].grade_id
    answers = (question.id for question in draft.template.questions if question.affects[:1] == (test,))
    return frozenset().union(*(draft.answer_names.get(draft.marked.get(answer, -1), ()) for answer in answers))


def _label(draft: Draft, cell: SavedCell) -> str:
    """What a note calls this cell."""
    grade_id = "" if cell.home is None else draft.given[cell.home].grade_id
    return grade_id or "an unmarked cell"
