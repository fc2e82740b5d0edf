"""What each request of a grader's does: it changes the gradebook if it asks to, and then makes the next screen."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from autograder.course.marks import BadMark
from autograder.gradebook.marking.changes import QuestionEditor, StaleView
from autograder.gradebook.marking.history import Author, PastChange
from autograder.marking import messages
from autograder.marking.answers import Answer, Board
from autograder.marking.holds import LEAVING_SECONDS, Holds
from autograder.marking.messages import TabRequest
from autograder.marking.overview import describe_change
from autograder.marking.screens import Screen, Screens
from autograder.marking.state import MarkingState
from autograder.marking.walk import Walk
from autograder.pages.rendering import points
from autograder.pages.safe_html import prose


class Desk:
    """The actions of the marking page. One that raises StaleView or BadMark has changed nothing."""

    def __init__(self, state: MarkingState, holds: Holds, screens: Screens) -> None:
        self._state, self._holds, self._screens = state, holds, screens

    def open(self, grader: str, request: TabRequest) -> Screen:
        """Move as the request says, and hold the answers there for this tab."""
        walk = Walk(self._state, self._holds, grader, request)
        group = walk.step()
        if group is None:
            self._holds.let_go(request.tab)
            return self._screens.end_of(walk, request)
        holder = walk.holder_of(group)
        if holder in ("", grader):
            self._holds.take(request.tab, grader, group.brief.id, (answer.id for answer in group.members))
        else:
            self._holds.let_go(request.tab)
        return self._screens.of_group(group, walk, request, holder="" if holder == grader else holder)

    def save(self, grader: str, request: messages.MarkRequest) -> Screen:
        """Give a mark to the answers that the tab has open."""
        mark, seen = request.draft.read(), self._by_student(request, request.seen)
        said = self._change(grader, request.change, self._board(request), lambda editor: editor.give(mark, seen))
        return replace(self.open(grader, request), said=said)

    def apart(self, grader: str, request: messages.ApartRequest) -> Screen:
        """Take answers out of their group, or put them back."""
        board, seen = self._board(request), self._by_student(request, request.seen)
        said = self._change(grader, request.change, board, lambda it: it.set_apart(seen, is_apart=request.is_apart))
        return replace(self.open(grader, request), said=said)

    def rubric(self, grader: str, request: messages.RubricRequest) -> Screen:
        """Change a question's rubric."""
        board, rubric = self._board(request), request.rubric.read(request.change)
        if rubric == request.seen:
            return self.open(grader, request)
        said = self._change(grader, request.change, board, lambda it: it.change_rubric(rubric, seen=request.seen))
        return replace(self.open(grader, request), said=said)

    def undo(self, grader: str, request: messages.UndoRequest) -> Screen:
        """Take a change back, and show the answer that it was about."""
        with self._state.history() as history:
            done = history.find(request.change)  # This request may have been sent before.
            named = done.undoes if done else request.undoes
            change = history.find(named) if named else history.last_of(grader)
        board = self._state.board_of(change.question) if change else None
        if change is None or board is None:
            raise BadMark("There is nothing of yours to take back.")
        said = self._change(grader, request.change, board, lambda editor: editor.undo(change.id))
        return replace(self.open(grader, self._place_of(change, board, request)), said=said)

    def preview(self, grader: str, request: messages.PreviewRequest) -> dict[str, Any]:
        """The score that a draft would give, what is wrong with it, and its comment as the student would see it."""
        board, draft = self._board(request), request.draft
        reply = {"score": "", "problem": "", "comment": str(prose(draft.comment))}
        standing = self._answer(board, request.answer).standing
        try:
            mark = draft.read()
            score = standing.score_with(mark, board.rubric)
        except BadMark as error:
            return reply | {"problem": str(error)}
        return reply | {"score": "" if score is None else points(score)}

    def hold(self, grader: str, request: messages.HoldRequest) -> dict[str, Any]:
        """Renew a tab's hold, or end it. The reply says whether someone else has the answers, or has changed them."""
        if request.is_leaving:
            self._holds.let_go(request.tab, after=LEAVING_SECONDS)
            return {}
        held = self._holds.of_others(request.tab)
        holder = next(
            (name for key in request.seen if (name := held.get((request.question, key), grader)) != grader), ""
        )
        if not holder:
            self._holds.take(request.tab, grader, request.question, request.seen)
        return {"holder": holder}

    def notebook(self, grader: str, request: TabRequest) -> dict[str, Any]:
        """The whole notebook of the answer that the tab has open."""
        board = self._board(request)
        return {"html": self._screens.whole_notebook(board.brief, self._answer(board, request.answer), request)}

    def _change(self, grader: str, change: str, board: Board, make: Callable[[QuestionEditor], None]) -> str:
        """Make a change, unless an earlier sending of the request has. Returns what was done, in a sentence."""
        with self._state.editing(board, Author(grader, change)) as editor:
            if editor.history.find(change) is None:
                make(editor)
            made = editor.history.find(change)
        assert made is not None
        return describe_change(made, board.brief)

    def _place_of(self, change: PastChange, board: Board, request: TabRequest) -> TabRequest:
        """Where a tab goes to see what has become of a change."""
        answers = [key for key, answer in board.answers.items() if answer.standing.student in change.content.before]
        if not answers and board.brief.id == request.question:
            return request
        is_on_the_way = bool(answers) and request.cause in board.answers[answers[0]].cause_ids
        cause = request.cause if is_on_the_way else ""
        return replace(request, question=board.brief.id, answer=next(iter(answers), ""), cause=cause)

    def _board(self, request: TabRequest) -> Board:
        if request.question not in self._state.boards:
            raise StaleView("This question is no longer part of the assignment.")
        return self._state.boards[request.question]

    def _answer(self, board: Board, answer: str) -> Answer:
        if answer not in board.answers:
            raise StaleView("This submission is no longer in the gradebook.")
        return board.answers[answer]

    def _by_student(self, request: TabRequest, seen: Mapping[str, str]) -> dict[str, str]:
        if not seen:
            raise BadMark("No answer is open.")
        board = self._board(request)
        return {self._answer(board, answer).standing.student: view for answer, view in seen.items()}
