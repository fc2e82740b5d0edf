"""Chooses the answer that a grader sees next."""

from collections.abc import Sequence

from autograder.marking.answers import AnswerGroup, Attention, Board
from autograder.marking.holds import Holds
from autograder.marking.messages import TabRequest
from autograder.marking.state import MarkingState


class Walk:
    """One step of one tab through a question, or through one cause in the review queue."""

    def __init__(self, state: MarkingState, holds: Holds, grader: str, request: TabRequest) -> None:
        self._state, self._grader, self._request = state, grader, request
        self._held = holds.of_others(request.tab)

    def boards(self) -> list[Board]:
        """The boards on the way."""
        request, boards = self._request, self._state.boards.values()
        return [one for one in boards if one.brief.id == request.question or request.cause in self._causes(one)]

    def groups(self) -> list[AnswerGroup]:
        """The groups on the way, in order. In the review queue, those that have just been settled are among them."""
        groups = [group for board in self.boards() for group in board.groups()]
        cause = self._request.cause
        return [one for one in groups if not cause or cause in one.first.cause_ids or self._is_here(one)]

    def step(self) -> AnswerGroup | None:
        """The group to show, read afresh from the gradebook. None if nothing on the way is left for this grader."""
        self._state.refresh(self.boards(), at_once=False)
        group = self._choose_afresh()
        if group is None:
            self._state.refresh(self.boards())
            group = self._choose_afresh()
        return group

    def holder_of(self, group: AnswerGroup) -> str:
        """The grader who has any of these answers open in another tab, if there is one."""
        holders = (self._held.get((group.brief.id, answer.id)) for answer in group.members)
        return next(filter(None, holders), "")

    def _choose_afresh(self) -> AnswerGroup | None:
        """Choose, read the choice again, and choose anew until the choice rests on nothing old."""
        fresh: set[tuple[str, str]] = set()
        while group := self._choose(self.groups()):
            unread = {(group.brief.id, answer.standing.student) for answer in group.members} - fresh
            if not unread:
                break
            self._state.read_again(self._state.boards[group.brief.id], [student for _, student in unread])
            fresh |= unread
        return group

    def _choose(self, groups: Sequence[AnswerGroup]) -> AnswerGroup | None:
        move = self._request.move
        at = next((position for position, group in enumerate(groups) if self._is_here(group)), None)
        if at is None:
            return self._next_in_need(groups)
        if move == "next":
            return self._next_in_need([*groups[at + 1 :], *groups[: at + 1]])
        ahead = {"stay": [], "forward": groups[at + 1 :], "back": groups[:at][::-1]}[move]
        free = (one for one in ahead if self.holder_of(one) in ("", self._grader))
        return next(free, groups[at])

    def _next_in_need(self, groups: Sequence[AnswerGroup]) -> AnswerGroup | None:
        """The first group that must be marked, or else the first that may be. Another tab of one's own comes last."""
        for need in (Attention.OPEN,) if self._request.cause else (Attention.OPEN, Attention.WRONG):
            for holder in ("", self._grader):
                for group in groups:
                    if group.first.need is need and self.holder_of(group) == holder:
                        return group
        return None

    def _is_here(self, group: AnswerGroup) -> bool:
        request = self._request
        return group.brief.id == request.question and any(answer.id == request.answer for answer in group.members)

    def _causes(self, board: Board) -> set[str]:
        if not self._request.cause:
            return set()
        return {cause for answer in board.answers.values() for cause in answer.cause_ids}
