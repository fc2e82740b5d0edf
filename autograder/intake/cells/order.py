"""Puts moved cells back and restores deleted ones, leaving every definition above its use."""

from collections.abc import Iterator

from autograder.course.model import Role
from autograder.intake.cells.draft import Draft
from autograder.intake.cells.places import backbone
from autograder.intake.code import names
from autograder.intake.reader import Found


def restore_order(draft: Draft) -> None:
    in_place = backbone(draft)
    lost = [*draft.lost(), *_needed_plain_cells(draft)]
    if not lost and len(in_place) == len(draft.claims):
        return
    draft.rearranged, draft.saved_order = True, {cell: number for number, cell in enumerate(draft.cells)}
    for index in lost:
        given = draft.given[index]
        draft.claim(index, Found(kind=given.kind, source=given.released))
        draft.note("restored {}, which the notebook lacked.", given.grade_id or "a cell of given code")
    away = set(draft.claims).difference(in_place)
    marked = [cell.home for cell in draft.cells if cell.home is not None and draft.is_marked(cell)]
    if marked == sorted(marked):  # Unmarked cells are the student's to move.
        away = {index for index in away if draft.claims[index] not in draft.saved_order}
        in_place = in_place if set(marked) <= set(in_place) else marked
    for index in sorted(away):
        if draft.given[index].grade_id and draft.claims[index] in draft.saved_order:
            draft.note("moved {} back into the assignment's order.", draft.given[index].grade_id)
    companions = _companions(draft, away)
    leaving = {cell for group in companions.values() for cell in group}
    waiting, staying = sorted(away, reverse=True), set(in_place)
    cells: list[Found] = []
    added: list[Found] = []
    previous = -1
    for cell in [*draft.cells, None]:
        if cell is not None and cell.home not in staying:
            added += [] if cell in leaving else [cell]
            continue
        home = len(draft.given) if cell is None or cell.home is None else cell.home
        # Given code goes above the student's cells, which may need it. What judges an answer goes below them.
        while waiting and waiting[-1] < home:
            index = waiting.pop()
            if draft.given[index].role is Role.TEST or _follows_work(draft, previous, index):
                cells, added = cells + added, []
            cells += companions[index]
            previous = index
        cells += added if cell is None else [*added, cell]
        added, previous = [], home
    draft.cells = cells


def _follows_work(draft: Draft, previous: int, index: int) -> bool:
    return previous in draft.answers and index not in draft.answers


def _needed_plain_cells(draft: Draft) -> list[int]:
    """The unmarked code cells that are gone, though other code needs what they define."""
    gone = [
        index
        for index, cell in enumerate(draft.given)
        if index not in draft.claims and cell.role is Role.PLAIN and cell.kind == "code"
    ]
    if not gone:
        return []
    present = [*map(draft.runs, draft.cells), *(draft.given[index].source for index in draft.lost())]
    tests = {cell.source for cell in draft.given if cell.role is Role.TEST}
    needed: set[str] = set().union(*(names(text).reads | names(text).reads_later for text in present))
    defined: set[str] = set().union(*(names(text).binds for text in present if text not in tests))
    restored = []
    for index in reversed(gone):
        found = names(draft.given[index].source)
        if (found.binds & needed) - defined:
            restored.append(index)
            needed |= found.reads | found.reads_later
    return restored


def _companions(draft: Draft, away: set[int]) -> dict[int, list[Found]]:
    """Each cell that has to move, with the added cells below it that were moved along with it."""
    groups = {index: [draft.claims[index]] for index in away}
    leader: int | None = None
    trail: list[Found] = []
    for cell in [*draft.cells, None]:
        if cell is not None and cell.home is None:
            trail.append(cell)
            continue
        if leader is not None and leader in away:
            if cell is not None and cell.home in away and cell.home == leader + 1:
                groups[leader] += trail
            elif leader in draft.wanted:
                groups[leader] += _rest_of_answer(draft, leader, trail)
        leader, trail = None if cell is None else cell.home, []
    return groups


def _rest_of_answer(draft: Draft, index: int, trail: list[Found]) -> Iterator[Found]:
    defined = set(names(draft.claims[index].source).binds)
    others: set[str] = set().union(*(wanted for other, wanted in draft.wanted.items() if other != index))
    for cell in trail:
        found = names(draft.runs(cell))
        if not found.binds & others and (found.reads & defined or found.binds & (defined | draft.wanted[index])):
            defined |= found.binds
            yield cell


def define_before_use(draft: Draft) -> None:
    """After cells were rearranged, lift a cell whose definitions are needed above it and found nowhere else."""
    if not draft.rearranged:
        return
    saved = draft.saved_order or {cell: number for number, cell in enumerate(draft.cells)}
    providers: dict[str, Found] = {}
    for cell in reversed(draft.cells):
        if not _is_test(draft, cell):
            providers.update(dict.fromkeys(names(draft.runs(cell)).binds, cell))
    defined: dict[str, frozenset[str]] = {}  # With the names that each needs when it is called.
    cells: list[Found] = []
    seen: set[Found] = set()

    def missing(cell: Found, *, lifted: bool) -> Iterator[Found]:
        found = names(draft.runs(cell))
        if not (lifted or draft.is_marked(cell) or (found.binds and draft.is_own(cell))):
            return  # Nothing depends on this cell, so it may fail.
        due = _due(draft, cell)
        asked = found.reads | due | (found.reads_later if _is_test(draft, cell) else frozenset())
        pending, visited = sorted(asked), set(asked)
        while pending:
            name = pending.pop()
            if name not in defined and (provider := providers.get(name)) is not None and provider not in seen:
                was_above = saved.get(provider, len(saved)) < saved.get(cell, -1)
                if lifted or was_above or name in due or (draft.is_marked(cell) and not draft.is_marked(provider)):
                    yield provider
            further = defined.get(name, frozenset()) - visited
            visited |= further
            pending += sorted(further)

    for root in draft.cells:
        stack = [] if root in seen else [(root, missing(root, lifted=False))]
        seen.add(root)
        while stack:
            cell, needs = stack[-1]
            if (provider := next(needs, None)) is not None:
                seen.add(provider)
                stack.append((provider, missing(provider, lifted=True)))
                draft.note("moved {} up, because a cell above it needs it.", _label(draft, provider))
                continue
            stack.pop()
            cells.append(cell)
            found = names(draft.runs(cell))
            if not _is_test(draft, cell):
                defined.update(dict.fromkeys(found.binds, found.reads_later))
    draft.cells = cells


def _is_test(draft: Draft, cell: Found) -> bool:
    return cell.home is not None and draft.given[cell.home].role is Role.TEST


def _due(draft: Draft, cell: Found) -> frozenset[str]:
    """The names of the answers that this cell is the first to test."""
    if cell.home is None or not _is_test(draft, cell):
        return frozenset()
    test = draft.given[cell.home].grade_id
    answers = (question.id for question in draft.template.questions if question.affects[:1] == (test,))
    return frozenset().union(*(draft.wanted.get(draft.marked.get(answer, -1), ()) for answer in answers))


def _label(draft: Draft, cell: Found) -> str:
    return (cell.home is not None and draft.given[cell.home].grade_id) or "an unmarked cell"
