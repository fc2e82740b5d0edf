"""Puts due times, lateness and attempts into words, for a student's page and for the report."""

from datetime import UTC, datetime, tzinfo

from autograder.course.lateness import AttemptChoice, Lateness
from autograder.course.results import StudentResult
from autograder.course.setting_types import LateRule
from autograder.words import count


class TimingWords:
    """The words for one course, whose times are shown in `zone`."""

    def __init__(self, rule: LateRule, zone: tzinfo) -> None:
        self._rule, self._term, self._zone = rule, rule.term, zone

    def time(self, moment: datetime) -> str:
        """A time in the course's zone, such as "Wed 2026-03-04 21:07 CET". Seconds are shown unless they are zero."""
        local = moment.replace(tzinfo=UTC).astimezone(self._zone)
        return f"{local:%a %Y-%m-%d %H:%M}{f':{local:%S}' if local.second else ''} {local:%Z}"

    def rows(self, student: StudentResult) -> list[tuple[str, str]]:
        """What a student is told about the time of their work, each line with its label."""
        lateness, rows = student.lateness, []
        if lateness:
            rows.append(("Due", self.time(lateness.due) + (", with your extension" if lateness.is_extended else "")))
            if lateness.handed_in and not student.awaits_time:
                rows.append(("Handed in", f"{self.time(lateness.handed_in)}: {self.verdict(lateness)}"))
            rows.append(("Late work", self._rule_text()))
            if self._term.slip_days:
                rows.append(("Slip days", self._slip_days(lateness, student.slip_days_left)))
        rows.append(("Attempts", self.attempt(student.attempt)))
        return [(label, text) for label, text in rows if text]

    def verdict(self, lateness: Lateness) -> str:
        """Whether work was late, by how much, and what share of its points that costs."""
        if not lateness.overdue:
            return "on time"
        if not lateness.days:
            return "on time, within the grace"
        late = f"{self.late_by(lateness)} late"
        if self._term.late_percent_per_day or self._term.slip_days:
            late += f", which counts as {count(lateness.days, 'day')}"
        return f"{late} and costs {100 * lateness.share:g}% of the points earned" if lateness.share else late

    def late_by(self, lateness: Lateness) -> str:
        """How late work was, in the two largest units, such as "1 day 3 hours"."""
        hours, seconds = divmod(lateness.overdue.seconds, 3600)
        parts = [(lateness.overdue.days, "day"), (hours, "hour"), (seconds // 60, "minute")]
        largest = next((position for position, (number, _) in enumerate(parts) if number), None)
        if largest is None:
            return "less than a minute"
        return " ".join(count(number, unit) for number, unit in parts[largest : largest + 2] if number)

    def attempt(self, choice: AttemptChoice) -> str:
        """Which of several attempts counts, and why. Empty if there was no choice."""
        if not choice.attempts:
            return ""
        which = f"Attempt {choice.position + 1} of {len(choice.attempts)} counts"
        if choice.rule == "latest_on_time":
            return f"{which}. The rule is the latest that was on time, or else the latest."
        text = f"{which}: it has the most automatic points after any penalty."
        if (doubtful := choice.might_be_better) is not None:
            text += f" Attempt {doubtful + 1} could not be wholly graded, so tell your instructor if it was better."
        return text

    def _rule_text(self) -> str:
        term = self._term
        if self._rule.is_nbgraders:
            return "Late work earns no points." if self._rule.earns_zero else "Your course's own penalty applies."
        sentences = []
        if term.late_percent_per_day:
            sentences.append(f"Each day or part of one costs {term.late_percent_per_day:g}% of the points earned.")
        if term.grace_minutes:
            sentences.append(f"Work within {count(term.grace_minutes, 'minute')} of the due time is on time.")
        return " ".join(sentences)

    def _slip_days(self, lateness: Lateness, left_now: int) -> str:
        used = (
            f"{count(lateness.slip_days_used, 'slip day')} used here" if lateness.slip_days_used else "None used here"
        )
        text = f"{used}. {count(lateness.slip_days_left, 'slip day')} left of {self._term.slip_days}"
        return f"{text}." if left_now == lateness.slip_days_left else f"{text}, and {left_now} after later assignments."
