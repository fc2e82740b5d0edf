"""The arithmetic of late work, and of the attempt that counts. All times are naive UTC, as in nbgrader's gradebook."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from msgspec import Struct

from autograder.course.layout import Layout
from autograder.course.setting_types import AttemptRule, TermRules

_DAY = timedelta(days=1)


class Lateness(Struct, frozen=True, kw_only=True):
    """How one hand-in stands to its due time."""

    due: datetime  # The student's own.
    is_extended: bool = False
    handed_in: datetime | None = None
    days: int = 0  # Each day or part of one. Zero for work that is on time, within the grace, or of unknown time.
    slip_days_used: int = 0
    slip_days_left: int = 0  # After this assignment.
    is_unsettled: bool = False  # The slip days that it used may turn out to be spent already.
    share: float = 0.0  # Of the points earned, which it costs under our own rule.

    @property
    def overdue(self) -> timedelta:
        """How long after the due time the work came, whatever the grace. Zero if it did not."""
        return max(self.handed_in - self.due, timedelta()) if self.handed_in else timedelta()


class Deadline(Struct, frozen=True, kw_only=True):
    """When one student's assignment is due, and the slip days that earlier assignments have left them."""

    rules: TermRules
    due: datetime
    is_extended: bool
    slip_days: int
    is_unsettled: bool = False  # An earlier assignment, whose time is unclear, may yet spend some of them.

    def lateness(self, handed_in: datetime | None) -> Lateness:
        """What handing in at this time comes to."""
        overdue = handed_in - self.due if handed_in else timedelta()
        days = -(-overdue // _DAY) if overdue > timedelta(minutes=self.rules.grace_minutes) else 0
        used = min(days, self.slip_days)
        return Lateness(
            due=self.due,
            is_extended=self.is_extended,
            handed_in=handed_in,
            days=days,
            slip_days_used=used,
            slip_days_left=self.slip_days - used,
            is_unsettled=self.is_unsettled and used > 0 and self.rules.late_percent_per_day > 0,
            share=min((days - used) * self.rules.late_percent_per_day / 100, 1.0),
        )


class AttemptScore(Struct, frozen=True, kw_only=True):
    """What the tests gave one attempt."""

    fingerprint: str  # Of all that decided it. Empty if it should be graded again.
    points: dict[str, float]  # By notebook.
    attainable: dict[str, float]  # The same, if a person gave full points to all that awaits one.
    undecided: float  # The points of the tests that were left to a person.
    by_hand: str  # A digest of the answers that people mark.


class AttemptRecord(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One of several hand-ins of an assignment by one student."""

    folder: str  # From the course folder.
    time: datetime | None = None
    is_flagged_late: bool = False  # By Canvas, which gives no times.
    is_empty: bool = False
    score: AttemptScore | None = None  # Known only where the best attempt counts.


class AttemptChoice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Which of a student's attempts was graded, and by what rule."""

    rule: AttemptRule = "latest"
    attempts: tuple[AttemptRecord, ...] = ()  # Oldest first. Empty unless there was a choice to make.
    position: int = 0

    @property
    def earlier(self) -> AttemptRecord | None:
        """The attempt that counts, if it is not the latest."""
        return self.attempts[self.position] if self.position < len(self.attempts) - 1 else None

    def folder(self, layout: Layout, assignment: str, student: str) -> Path:
        """The folder of the attempt that counts."""
        return layout.root / self.earlier.folder if self.earlier else layout.folder("submitted", assignment, student)

    @property
    def might_be_better(self) -> int | None:
        """The position of an attempt that would have more points than the chosen one, if its undecided tests passed."""
        scores = [attempt.score for attempt in self.attempts if attempt.score]
        if self.rule != "best" or not scores or scores[self.position].undecided:
            return None
        chosen = sum(scores[self.position].points.values())
        doubtful = (
            at for at, one in enumerate(scores) if one.undecided and sum(one.points.values()) + one.undecided > chosen
        )
        return max(doubtful, default=None)


def counting_position(
    rule: AttemptRule,
    attempts: Sequence[AttemptRecord],
    deadline: Deadline | None,
    after_penalty: Callable[[dict[str, float], datetime | None], float],
) -> int | None:
    """The position of the attempt that counts, or None if that takes scores which are not known."""

    def days_late(position: int) -> int:
        attempt = attempts[position]
        if attempt.time is None:
            return int(attempt.is_flagged_late)
        return deadline.lateness(attempt.time).days if deadline else 0

    latest = len(attempts) - 1
    latest_first = [position for position in range(latest, -1, -1) if not attempts[position].is_empty]
    if rule == "latest" or not latest_first:
        return latest
    if rule == "latest_on_time":
        return next((position for position in latest_first if not days_late(position)), latest_first[0])
    scores = [attempt.score for attempt in attempts if attempt.score]
    if len(scores) < len(attempts):
        return None
    merits = {
        at: [after_penalty(points, attempts[at].time) for points in (scores[at].points, scores[at].attainable)]
        for at in latest_first
    }
    best = [position for position in latest_first if merits[position] == max(merits.values())]
    # Of equals the latest counts, unless an earlier one with the same written answers is less late.
    return min((position for position in best if scores[position].by_hand == scores[best[0]].by_hand), key=days_late)
