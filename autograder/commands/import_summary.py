"""The summary that `autograder import` prints: what changed, what needs the grader's attention, and what comes next."""

from collections import Counter

from autograder.commands.import_ import Imported
from autograder.lms.placing import Change, Placed
from autograder.words import count, section, with_name

_GIVE_TIMES = "To give the times, import again with --times and a file with the columns student and time."


def describe(imported: Imported) -> str:
    """The summary of an import, for the terminal."""
    everyone = imported.placed
    older = [placed for placed in everyone if placed.change == Change.OLDER]
    current = [placed for placed in everyone if placed.change != Change.OLDER]
    late = [placed for placed in current if placed.record and placed.record.late]
    written = [placed for placed in everyone if placed.change in (Change.NEW, Change.REPLACED)]
    notes = [f"{placed.student.id}: {note}" for placed in written if placed.record for note in placed.record.notes]

    lines = _totals(imported)
    lines += section("Left as they were, because the course holds newer work; --force takes the zip's", _labels(older))
    lines += section("Marked LATE by Canvas", _labels(late))
    lines += section("Notes", notes)
    lines += section("Groups", imported.group_warnings)
    lines += _unmatched(everyone)
    lines += section("Not placed", imported.download.unplaced)
    lines += _advice_on_ids(imported)
    if imported.zone_of_times:
        lines.append(f"Times without a zone were read in {imported.zone_of_times}.")
    lines += section("Warning: times that were not used", imported.unused_times)
    lines += _unknown_times(imported, current)
    if written or any(placed.change == Change.UPDATED for placed in everyone):
        lines.append(f"Next: autograder grade {imported.assignment}")
    return "\n".join(lines)


def _label(placed: Placed) -> str:
    """A student's id and name, such as "mquill (Mara Quill)"."""
    student = placed.student
    name = (student.row.identity.full_name if student.row else "") or student.author.name
    return with_name(student.id, name)


def _labels(students: list[Placed]) -> list[str]:
    return [_label(placed) for placed in students]


def _totals(imported: Imported) -> list[str]:
    """The opening lines: how many submissions came, and what became of them."""
    changes = Counter(placed.change for placed in imported.placed)
    tally = ", ".join(f"{changes[change]} {change}" for change in Change if changes[change]) or "none placed"
    total = count(len(imported.placed), "submission")
    system = imported.download.system
    source = "plain files" if system == "plain" else system.title()
    lines = [f"{imported.assignment}: {total} from {source} ({tally})."]
    if imported.absent:
        lines.append(f"On the roster with nothing in this zip: {imported.absent}.")
    if changes[Change.REPLACED] or any(len(placed.student.attempts) > 1 for placed in imported.placed):
        lines.append(f"Earlier attempts are kept in {imported.earlier}/.")
    return lines


def _unmatched(everyone: list[Placed]) -> list[str]:
    """The lines on students for whom the roster has no sure row."""
    reasons = []
    for placed in everyone:
        if placed.student.shares_a_name:
            reasons.append(f"{_label(placed)} shares a name with someone else")
        elif placed.student.is_unmatched:
            reasons.append(f"{_label(placed)} is not on the roster")
    lines = section("Imported, but not matched to the roster", reasons)
    if any(placed.student.shares_a_name for placed in everyone):
        lines.append("  To tell them apart, add a column called Download ID to the roster, with these numbers.")
    return lines


def _advice_on_ids(imported: Imported) -> list[str]:
    """A line on what an export will need, if the download's ids won't do for it."""
    if any(placed.student.author.is_anonymous for placed in imported.placed):
        return ["Grading is anonymous. Import a new download once Canvas shows the names, then export."]
    had_a_roster = any(placed.record and placed.record.listed for placed in imported.placed)
    if imported.download.system in ("moodle", "brightspace") and not had_a_roster:
        return ["These ids are not usernames. Give --roster when you export."]
    return []


def _unknown_times(imported: Imported, current: list[Placed]) -> list[str]:
    """The lines on work whose time is unknown, with the way to get the times."""
    untimed = [placed for placed in current if placed.record and not placed.record.time]
    if not untimed:
        return []
    system = imported.download.system
    if system == "canvas":
        consequence = "under a late penalty, work marked LATE goes to review"
        if imported.zone_of_times:
            return section(f"No time was given for the latest work of these, so {consequence}", _labels(untimed))
        return [f"Canvas's download has no times, so {consequence}.", f"  {_GIVE_TIMES}"]
    if system == "plain":
        fix = _GIVE_TIMES
    elif any(attempt.time for placed in untimed for attempt in placed.student.attempts):
        fix = "Import again with --timezone and the zone that the LMS shows its times in, such as Europe/London."
    elif system == "moodle" and not any(placed.student.row for placed in current):
        fix = "To get them, import again with --timezone, and with the grading worksheet as --roster."
    else:
        fix = "The dates are absent, or could be read in more than one way. A spreadsheet may have changed them."
    if len(untimed) == len(current):
        return ["The times are unknown, so under a late penalty this work goes to review.", f"  {fix}"]
    title = "Under a late penalty, these go to review, as their time is unknown"
    return [*section(title, _labels(untimed)), f"  {fix}"]
