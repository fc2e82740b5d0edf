"""What an import tells the grader."""

from collections import Counter

from autograder.commands.import_ import Imported
from autograder.lms.placing import Change, Placed
from autograder.lms.wording import section
from autograder.words import count


def _who(placed: Placed) -> str:
    student = placed.student
    name = (student.row.identity.full_name if student.row else "") or student.author.name
    return f"{student.id} ({name})" if name and name != student.id else student.id


def _times(imported: Imported, current: list[Placed]) -> list[str]:
    unknown = [one for one in current if one.record and not one.record.time]
    system, start = imported.download.system, "Under a late penalty, these go to review, as their time is unknown"
    if not unknown:
        return []
    if system == "canvas":
        return ["Canvas's download has no times, so under a late penalty, work marked LATE goes to review."]
    if any(attempt.stamp for one in unknown for attempt in one.student.attempts):
        fix = "Import again with --timezone and the zone that the LMS shows its times in, such as Europe/London."
    elif system == "moodle" and not any(one.student.row for one in current):
        fix = "To get them, import again with --timezone, and with the grading worksheet as --roster."
    else:
        fix = "The dates are absent, or could be read in more than one way. A spreadsheet may have changed them."
    if len(unknown) == len(current):
        return ["The times are unknown, so under a late penalty this work goes to review.", f"  {fix}"]
    return [*section(start, map(_who, unknown)), f"  {fix}"]


def describe(imported: Imported) -> str:
    placed, download = imported.placed, imported.download
    counts = Counter(one.change for one in placed)
    tally = ", ".join(f"{counts[change]} {change}" for change in Change if counts[change])
    total = count(len(placed), "submission")
    lines = [f"{imported.assignment}: {total} from {download.system.title()} ({tally or 'none placed'})."]
    if imported.absent:
        lines.append(f"On the roster with nothing in this zip: {imported.absent}.")
    if counts[Change.REPLACED] or any(len(one.student.attempts) > 1 for one in placed):
        lines.append(f"Earlier attempts are kept in {imported.earlier}/.")

    current = [one for one in placed if one.change != Change.OLDER]
    older = (_who(one) for one in placed if one.change == Change.OLDER)
    lines += section("Left as they were, because the course holds newer work; --force takes the zip's", older)
    lines += section("Marked LATE by Canvas", (_who(one) for one in current if one.record and one.record.late))
    written = [one for one in placed if one.change in (Change.NEW, Change.REPLACED)]
    lines += section(
        "Notes", (f"{one.student.id}: {note}" for one in written if one.record for note in one.record.notes)
    )
    doubts = [f"{_who(one)} {one.student.doubt}" for one in placed if one.student.doubt]
    lines += section("Imported, but not matched to the roster", doubts)
    if any("shares" in one.student.doubt for one in placed):
        lines.append("  To tell them apart, add a column called Download ID to the roster, with these numbers.")
    lines += section("Not placed", download.unplaced)
    if any(one.student.author.is_anonymous for one in placed):
        lines.append("Grading is anonymous. Import a new download once Canvas shows the names, then export.")
    elif download.system in ("moodle", "brightspace") and not any(one.record and one.record.listed for one in placed):
        lines.append("These ids are not usernames. Give --roster when you export.")
    lines += _times(imported, current)
    if written or counts[Change.UPDATED]:
        lines.append(f"Next: autograder grade {imported.assignment}")
    return "\n".join(lines)
