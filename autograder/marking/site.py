"""The whole marking site, without HTTP: its pages, and the desk that serves the marking page."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename, splitext
from typing import Any

from autograder.course.setting_types import Options
from autograder.marking.answers import Attention
from autograder.marking.desk import Desk
from autograder.marking.evidence import ReviewEvidence
from autograder.marking.holds import Holds
from autograder.marking.overview import describe_change, marks_by_grader, progress_of, review_queue, ungraded_students
from autograder.marking.screens import Screens, render_part
from autograder.marking.state import MarkingState

CHANGES_ON_A_PAGE = 100


class Site:
    """The pages of one assignment. Each is made from the values in its address, and is None if they fit nothing."""

    def __init__(self, state: MarkingState, options: Options, holds_file: Path, graders: Sequence[str]) -> None:
        self._graders = graders
        self._state, self._holds, self._evidence = state, Holds(holds_file), ReviewEvidence(state, options)
        self.desk = Desk(state, self._holds, Screens(state, self._evidence))

    def home(self, grader: str, query: dict[str, str]) -> str:
        """What is left, by question, by cause and by grader."""
        state = self._state
        state.refresh()
        progress = [progress_of(board) for board in state.boards.values()]
        return self._page(
            "home.html",
            grader,
            progress=progress,
            upcoming=next((one.brief for one in progress if one.brief.is_by_hand and one.needs[Attention.OPEN]), None),
            marks_by={name: Counter() for name in self._graders} | marks_by_grader(progress),
            at_work={one.brief.id: self._holds.graders_on(one.brief.id) for one in progress},
            queue=review_queue(state),
            ungraded=len(ungraded_students(state)),
        )

    def mark(self, grader: str, query: dict[str, str]) -> str:
        """The frame of the marking page, which its script fills."""
        return self._page("mark.html", grader)

    def answers(self, grader: str, query: dict[str, str]) -> str | None:
        """All the answers to one question, in the order of marking."""
        self._state.refresh()
        board = self._state.boards.get(query.get("question", ""))
        if board is None:
            return None
        people = self._state.people if query.get("names") else None
        return self._page("answers.html", grader, board=board, groups=board.groups(), people=people, state=self._state)

    def history(self, grader: str, query: dict[str, str]) -> str:
        """Who changed what and when, a page at a time."""
        before = query.get("before", "")[:15]
        with self._state.history() as history:
            changes = history.latest(CHANGES_ON_A_PAGE, before=int(before) if before.isdecimal() else None)
        boards = {board.brief.key: board for board in self._state.boards.values()}
        ids = {one.standing.student: key for board in boards.values() for key, one in board.answers.items()}
        rows = []
        for change in changes:
            brief = boards[change.question].brief if change.question in boards else None
            answer = ids.get(next(iter(change.content.before), ""), "")
            rows.append((change, brief, answer, describe_change(change, brief)))
        older = changes[-1].number if len(changes) == CHANGES_ON_A_PAGE else None
        return self._page("history.html", grader, rows=rows, older=older)

    def file(self, query: dict[str, str]) -> tuple[str, bytes] | None:
        """One of the files of a submission under review: a name that keeps only its ending, and its content."""
        board = self._state.boards.get(query.get("question", ""))
        answer = board.answers.get(query.get("answer", "")) if board else None
        files = self._evidence.files(answer) if answer else {}
        for number, (path, content) in enumerate(files.items(), 1):
            if query.get("number") == str(number):
                ending = splitext(basename(path))[1]
                return f"file-{number}{ending if ending.isascii() and ending[1:].isalnum() else ''}", bytes(content)
        return None

    def _page(self, template: str, grader: str, **values: Any) -> str:
        state = self._state
        return render_part(template, grader=grader, course=state.gradebook.course_id, assignment=state.name, **values)
