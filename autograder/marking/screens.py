"""Makes what the marking page shows: one group of answers, with its question and the form for its mark."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec import Struct

from autograder.course.marks import Rubric
from autograder.course.model import Cell
from autograder.gradebook.autograded.notebook import UNREADABLE, JsonCell, cells_in_graded_file
from autograder.gradebook.marking.changes import view_of
from autograder.grading.fingerprints import digest
from autograder.marking.anonymity import NameMask
from autograder.marking.answers import Answer, AnswerGroup, Attention, Board, cause_of_review
from autograder.marking.briefs import Brief
from autograder.marking.evidence import ReviewEvidence
from autograder.marking.messages import DraftMark, TabRequest
from autograder.marking.overview import comment_bank, progress_of
from autograder.marking.state import MarkingState
from autograder.marking.walk import Walk
from autograder.marking.work import StudentWork
from autograder.pages.notebook import Block, Pictures, block_of
from autograder.pages.questions import Outline
from autograder.pages.rendering import templates

MOST_VARIANTS = 30  # Different texts of a group that are shown beside its first. The list of answers has the rest.
MOST_IN_BANK = 200


class Screen(Struct, frozen=True, kw_only=True):
    """The reply that the marking page draws. With no `answer`, nothing is left on the grader's way."""

    parts: dict[str, str]  # HTML, by the id of the element that it fills.
    question: str = ""
    answer: str = ""
    cause: str = ""
    brief: str = ""  # A digest of the question's text.
    title: str = ""
    said: str = ""  # What the request did.
    holder: str = ""  # Another grader who has these answers open.
    seen: dict[str, str] = {}
    rubric: Rubric | None = None
    saved: DraftMark | None = None
    full: DraftMark | None = None  # What the key for full marks enters.
    earlier: DraftMark | None = None  # A mark that needs a new look.
    can_mark: bool = False
    is_only_read: bool = False  # It awaits a person but is worth nothing, so going on from it settles it.


def render_part(template: str, **values: Any) -> str:
    """HTML from one of the site's templates."""
    return templates(__package__).get_template(template).render(values)


class _Painter:
    """Renders the cells of one student's notebook for a grader."""

    def __init__(self, state: MarkingState, brief: Brief, student: str, *, shows_names: bool) -> None:
        self.person = state.person(student)
        self.work = state.work.read(student, brief.template)
        self.mask = NameMask(None if shows_names else self.person, self.work.cells)
        self._outline = state.outlines.get(brief.template.name) or Outline(title=brief.template.name)
        folders = state.layout.folder("release", state.name), state.layout.folder("autograded", state.name, student)
        self._pictures = Pictures(*folders)

    def blocks(self, cells: Iterable[JsonCell]) -> list[Block]:
        """Cells, without the student's name unless that is asked for."""
        return [block_of(self.mask.cell(cell), self._outline, self._pictures) for cell in cells]


class Screens:
    """Renders the screens of one assignment."""

    def __init__(self, state: MarkingState, evidence: ReviewEvidence) -> None:
        self._state, self._evidence = state, evidence

    def of_group(self, group: AnswerGroup, walk: Walk, request: TabRequest, *, holder: str) -> Screen:
        """The screen for a group. It shows the member that the request names, or else the first."""
        brief, board = group.brief, self._state.boards[group.brief.id]
        answer = next((one for one in group.members if one.id == request.answer), group.first)
        standing, rubric = answer.standing, board.rubric
        painter = _Painter(self._state, brief, standing.student, shows_names=request.shows_names)
        left = [one for one in walk.groups() if one.first.need in (Attention.OPEN, Attention.WRONG)]
        common = {"brief": brief, "answer": answer, "group": group, "painter": painter, "request": request}
        earlier, scoring = standing.earlier_mark(rubric), standing.scoring(rubric)
        parts = {
            "place": render_part("place.html", left=left, **common),
            "answer": render_part("answer.html", **self._work(board, group, answer, painter), **common),
            "panel": render_part("panel.html", rubric=rubric, scoring=scoring, earlier=earlier, **common),
            "bank-list": render_part("bank.html", bank=list(comment_bank(board))[:MOST_IN_BANK]),
        }
        brief_digest = digest(brief.id, brief.text, brief.model_answer)[:16]
        if request.has_brief != brief_digest:
            parts["brief"] = self._brief(brief)
        return Screen(
            parts=parts,
            question=brief.id,
            answer=answer.id,
            cause=request.cause,
            brief=brief_digest,
            title=brief.title,
            holder=holder,
            seen={member.id: view_of(member.standing, rubric) for member in group.members},
            rubric=rubric,
            saved=DraftMark.of(answer.mark),
            full=DraftMark.of(scoring.full_marks()),
            earlier=DraftMark.of(earlier) if earlier else None,
            is_only_read=answer.need is Attention.OPEN and not brief.points,
            can_mark=answer.need is not Attention.UNGRADED,
        )

    def end_of(self, walk: Walk, request: TabRequest) -> Screen:
        """The screen for when nothing on a grader's way is left for them."""
        groups = walk.groups()
        holders = {walk.holder_of(group) for group in groups if group.first.need is Attention.OPEN}
        others = [board for board in self._state.boards.values() if board not in walk.boards()]
        upcoming = next((board.brief for board in others if progress_of(board).needs[Attention.OPEN]), None)
        board = None if request.cause else self._state.boards.get(request.question)
        brief = board.brief if board else None
        html = render_part("end.html", brief=brief, holders=sorted(holders - {""}), upcoming=upcoming)
        return Screen(parts={"end": html}, question=request.question, cause=request.cause, title="Done")

    def whole_notebook(self, brief: Brief, answer: Answer, request: TabRequest) -> str:
        """Every version of the answer's notebook, whole."""
        student = answer.standing.student
        painter = _Painter(self._state, brief, student, shows_names=request.shows_names)
        versions = self._evidence.versions(brief, answer, painter.work)
        notebooks = [(version.label, painter.blocks(version.work.cells)) for version in versions]
        here = brief.cells.scored[0] if brief.module else brief.cells.id
        return render_part("notebook.html", notebooks=notebooks, painter=painter, here=here, brief=brief)

    def _work(self, board: Board, group: AnswerGroup, answer: Answer, painter: _Painter) -> dict[str, Any]:
        """What the answer's pane needs of the student's work, and of the others in the group."""
        brief, standing, work = board.brief, answer.standing, painter.work
        versions = self._evidence.versions(brief, answer, work)
        tests = {one.grade_id: work.cell(one.grade_id) for one in standing.automatic if one.grade_id != brief.cells.id}
        variants: dict[str, list[Answer]] = {board.gist(answer).text: []}
        for member in group.members:
            variants.setdefault(board.gist(member).text, []).append(member)
        return {
            "versions": [(one.label, painter.blocks(one.work.answer(brief))) for one in versions],
            "is_readable": bool(work.cells) or any(one.work.cells for one in versions),
            "nearby": painter.blocks(work.nearby(brief)),
            "tests": {grade_id: painter.blocks([cell])[0] for grade_id, cell in tests.items() if cell},
            "cause": answer.cause or cause_of_review(standing),
            "files": list(self._evidence.files(answer)),
            "variants": [
                (self._state.mask_for(members[0]).answer(text), members) for text, members in variants.items()
            ],
            "most_variants": MOST_VARIANTS,
        }

    def _brief(self, brief: Brief) -> str:
        state = self._state
        outline = state.outlines.get(brief.template.name) or Outline(title=brief.template.name)
        pictures = Pictures(state.layout.folder("source", state.name))
        text = [block_of(_as_json(cell), outline, pictures) for cell in brief.text]
        model = None
        if brief.model_answer:
            model = block_of(_as_json(brief.model_answer) | {"outputs": self._saved_outputs(brief)}, outline, pictures)
        return render_part("brief.html", text=text, model=model)

    def _saved_outputs(self, brief: Brief) -> list[Any]:
        """What the model answer printed and drew, if the source was saved with its outputs."""
        path = self._state.layout.folder("source", self._state.name) / f"{brief.template.name}.ipynb"
        with suppress(*UNREADABLE):
            source = StudentWork(brief.template, cells_in_graded_file(path.read_bytes()), {})
            return list((source.cell(brief.cells.id) or {}).get("outputs", []))
        return []


def _as_json(cell: Cell) -> JsonCell:
    return {"cell_type": cell.kind, "metadata": {}, "source": cell.source, "attachments": cell.attachments}
