"""The assignment as the site holds it in memory, kept in step with the gradebook.

The boards serve to count, order and group. They may be some seconds old, so what a grader is shown is read again
first, and the gradebook itself checks each save.
"""

import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from autograder.course.setting_types import GradebookSettings, SourceSettings
from autograder.errors import InputError
from autograder.gradebook import database as db
from autograder.gradebook.marking.changes import QuestionEditor
from autograder.gradebook.marking.history import Author, ChangeLog
from autograder.gradebook.marking.standings import Standing, StandingReader
from autograder.gradebook.penalties import refresh_penalties
from autograder.gradebook.registered import load_assignment, read_registered
from autograder.gradebook.students import Person, enrolled_in
from autograder.intake.receipt import receipt_of
from autograder.marking.anonymity import NameMask
from autograder.marking.answers import Answer, Board
from autograder.marking.briefs import briefs_of
from autograder.marking.work import ClassWork
from autograder.pages.questions import read_outlines

RECENT_SECONDS = 15  # While another program writes to the gradebook, a board is read whole at most this often.


class MarkingState:
    """The boards of one assignment, by the id of their question. One thread at a time may use it."""

    def __init__(self, gradebook: GradebookSettings, sources: SourceSettings, name: str) -> None:
        self.gradebook, self._sources, self.name = gradebook, sources, name
        self.layout, self.markers = gradebook.layout, sources.markers
        self.people: dict[str, Person] = {}
        self._file_state: object = None
        self._load_assignment()
        self.refresh()

    def refresh(self, boards: Sequence[Board] | None = None, *, at_once: bool = True) -> None:
        """Read these boards, or all, if another program has written to the gradebook since they were read."""
        self._notice_other_writers()
        chosen = self.boards.values() if boards is None else [self.boards.get(one.brief.id) for one in boards]
        recent = float("inf") if at_once else time.monotonic() - RECENT_SECONDS
        due = [one for one in chosen if one and one.brief.id in self._behind and self._read_at[one.brief.id] < recent]
        if due:
            self._read(due, None)
            self._behind -= {board.brief.id for board in due}
            self._read_at |= {board.brief.id: time.monotonic() for board in due}

    def read_again(self, board: Board, students: Collection[str]) -> None:
        """Bring these students' answers up to date."""
        self._read([board], students)

    @contextmanager
    def editing(self, board: Board, author: Author) -> Iterator[QuestionEditor]:
        """An editor for one change to a question. The change is on disk when the `with` block ends."""
        with db.transaction(self.gradebook, write=True) as connection:
            was_written_by_others = self._state_of_file() != self._file_state
            editor = QuestionEditor(connection, self.name, board.brief.cells, board.brief.first_rubric, author)
            yield editor
        board.update(self._with_hand_ins(editor.changed), editor.rubric)
        with suppress(InputError):  # The mark is stored. Any command that shows grades will report the fault.
            refresh_penalties(self.gradebook, self.name, [standing.student for standing in editor.changed])
        if not was_written_by_others:
            self._file_state = self._state_of_file()

    @contextmanager
    def history(self) -> Iterator[ChangeLog]:
        """The history of changes, for reading."""
        with db.transaction(self.gradebook) as connection:
            yield ChangeLog(connection, read_registered(connection, self.name).id)

    def person(self, student: str) -> Person:
        """What the gradebook knows of a student."""
        return self.people.get(student) or Person(student)

    def mask_for(self, answer: Answer) -> NameMask:
        """The mask for the name of this answer's student."""
        return NameMask(self.person(answer.standing.student))

    def board_of(self, key: str) -> Board | None:
        """The board of the question that has this name in the gradebook."""
        return next((board for board in self.boards.values() if board.brief.key == key), None)

    def _load_assignment(self) -> None:
        sources = self._state_of_sources()
        self.assignment = load_assignment(self.gradebook, self._sources, self.name)
        self.outlines = read_outlines(self._sources, self.name)
        briefs = list(briefs_of(self.assignment, self.outlines, self.markers))
        self.work = ClassWork(self.layout, self.name, briefs)
        self.boards = {brief.id: Board(brief, self.work) for brief in briefs}
        self._sources_state, self._behind = sources, set(self.boards)
        self._read_at = dict.fromkeys(self.boards, float("-inf"))

    def _notice_other_writers(self) -> None:
        state = self._state_of_file()
        if state != self._file_state:
            self._file_state, self._behind = state, set(self.boards)
        if self._state_of_sources() != self._sources_state:
            with suppress(InputError):  # A build is under way. The questions stay as they were until it ends.
                self._load_assignment()
                self.refresh()

    def _state_of_file(self) -> object:
        """Something that changes whenever the gradebook does. For a database on a server, it always changes."""
        with suppress(OSError):
            if self.gradebook.file:
                status = self.gradebook.file.stat()
                return status.st_mtime_ns, status.st_size
        return object()

    def _state_of_sources(self) -> object:
        """Something that changes with each build. The model answers are built into solutions/."""
        with suppress(OSError):
            folders = (self.layout.folder(step, self.name) for step in ("release", "solution"))
            return [path.stat().st_mtime_ns for folder in folders for path in sorted(folder.glob("*.ipynb"))]
        return None

    def _read(self, boards: Sequence[Board], students: Collection[str] | None) -> None:
        with db.transaction(self.gradebook) as connection:
            reader = StandingReader(connection, self.name, [board.brief.cells for board in boards], students)
            rubrics = ChangeLog(connection, reader.registered.id).rubrics()
            if students is None:
                self.people = {person.id: person for person in enrolled_in(connection)}
        by_question: dict[str, list[Standing]] = {board.brief.key: [] for board in boards}
        for standing in self._with_hand_ins(list(reader.standings())):
            by_question[standing.question.key].append(standing)
        for board in boards:
            rubric = rubrics.get(board.brief.key, board.brief.first_rubric)
            board.update(by_question[board.brief.key], rubric, is_whole_class=students is None)

    def _with_hand_ins(self, standings: list[Standing]) -> list[Standing]:
        """The standings of the students who are not excluded. Those who have handed in again await grading."""
        graded = {one.student: one.receipt for one in standings if one.receipt}
        folders = {student: self.layout.folder("submitted", self.name, student) for student in graded}
        again = {student for student, at in folders.items() if receipt_of(at) != graded[student] and at.is_dir()}
        included = (one for one in standings if one.student not in self.layout.excluded_students)
        return [replace(one, awaits_grading=True) if one.student in again else one for one in included]
