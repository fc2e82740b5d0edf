"""Adds up the boards for the home page, and puts the history into words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from autograder.course.results import Reason
from autograder.gradebook.marking.history import PastChange
from autograder.marking.answers import Attention, Board, Cause
from autograder.marking.briefs import Brief
from autograder.marking.state import MarkingState
from autograder.pages.rendering import points
from autograder.words import count

FORMGRADER = "the formgrader"  # Stands for the grader of a mark that has no record of ours.


class Progress(Struct, frozen=True):
    """How far the marking of one question has come, in answers."""

    brief: Brief
    needs: Counter[Attention]
    by_grader: Counter[str]


class QueuedCause(Struct):
    """The answers that await a person for one cause."""

    cause: Cause
    text: str  # The cause's text, without the names of its students.
    students: set[str] = field(default_factory=set)
    questions: Counter[str] = field(default_factory=Counter)  # The number of answers, by the question's title.


def progress_of(board: Board) -> Progress:
    """Count a question's answers by their need, and its marks by their grader."""
    answers = board.answers.values()
    records = (answer.standing.record for answer in answers if answer.need is Attention.MARKED)
    by_grader = Counter(record.grader if record else FORMGRADER for record in records)
    return Progress(board.brief, Counter(answer.need for answer in answers), by_grader)


def marks_by_grader(progress: Iterable[Progress]) -> dict[str, Counter[str]]:
    """For each grader, how many answers they have marked, by the title of the question."""
    marks: dict[str, Counter[str]] = defaultdict(Counter)
    for one in progress:
        for grader, number in one.by_grader.items():
            marks[grader][one.brief.title] += number
    return marks


def review_queue(state: MarkingState) -> list[QueuedCause]:
    """The open answers by cause. Faults of a test come first, since one fix may clear them for everyone."""
    queue: dict[Cause, QueuedCause] = {}
    for board in state.boards.values():
        for answer in board.answers.values():
            if answer.cause:
                student = answer.standing.student
                queued = queue.setdefault(answer.cause, QueuedCause(answer.cause, answer.cause.text))
                if student not in queued.students:
                    queued.text = state.mask_for(answer).text(queued.text)
                queued.students.add(student)
                queued.questions[board.brief.title] += 1
    order = [Reason.GRADER, Reason.SUBMISSION, Reason.LIMIT]
    return sorted(queue.values(), key=lambda one: (order.index(one.cause.reason), -len(one.students), one.cause.id))


def ungraded_students(state: MarkingState) -> set[str]:
    """Those with work that cannot be marked until `grade` has run."""
    answers = [answer for board in state.boards.values() for answer in board.answers.values()]
    handed_in = set(state.layout.students("submitted", state.name)) - state.layout.excluded_students
    never_graded = handed_in - {answer.standing.student for answer in answers}
    return never_graded | {answer.standing.student for answer in answers if answer.need is Attention.UNGRADED}


def describe_change(change: PastChange, brief: Brief | None) -> str:
    """What a change did, in a sentence without its grader."""
    content = change.content
    answers = count(len(content.before), "answer")
    if content.kind == "rubric":
        what = "Took back a change of the rubric" if change.undoes else "Changed the rubric"
        return f"{what}, which rescored {count(content.rescored, 'answer')}."
    if content.kind == "undo":
        left = f" Left {count(content.skipped, 'answer')} that had changed since." if content.skipped else ""
        return f"Took back a change to {answers}.{left}"
    if content.kind == "apart":
        return f"Took {answers} out of a group."
    if content.kind == "together":
        return f"Put {answers} back in a group."
    if content.mark is None or not content.mark.is_scored or content.score is None:
        return f"Saved {answers} with no score of a grader's."
    out_of = f" / {points(brief.points)}" if brief else ""
    return f"Gave {points(content.score)}{out_of} to {answers}."


def comment_bank(board: Board) -> Iterable[tuple[str, int]]:
    """The comments that graders have made on a question, the commonest first, each with its number of answers."""
    comments = Counter(answer.mark.comment.strip() for answer in board.answers.values() if answer.mark.comment)
    return comments.most_common()
