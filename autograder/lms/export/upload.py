"""Makes an assignment's grades ready for an LMS, with an account of who was left out."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from autograder.course.layout import Layout
from autograder.course.results import StudentResult
from autograder.errors import InputError
from autograder.gradebook.automatic import UNGRADED
from autograder.intake.timestamp import TIMESTAMP
from autograder.lms.export.grade_column import Column, choose_column
from autograder.lms.export.gradebooks import WRITERS, GradeSheet, can_identify
from autograder.lms.export.recipients import NOT_ON_ROSTER, Recipient, find_recipients
from autograder.lms.export.spreadsheet import plain_decimal
from autograder.lms.ledger import Ledger, read_ledger
from autograder.lms.matching import RosterIndex
from autograder.lms.roster import Roster, read_roster
from autograder.words import count, section, with_name

_NO_ID = "The LMS's id for them is unknown: give --roster"
_UNDER_REVIEW = "Under review"
_WORKSHEET_ADVICE = (
    "Upload the grades before any feedback zip: Moodle skips a row that has changed since the worksheet was made.",
    "For each later upload, download a fresh worksheet and export with it as --roster.",
)
_EXCUSED = ("ex", "excused", "exempt")  # What LMSs write in place of a grade.


class GradeUpload(Struct, frozen=True, kw_only=True):
    """A file of grades for an LMS."""

    content: bytes
    recipients: list[Recipient]  # Everyone, with a grade in the file or not.
    account: list[str]  # The lines that tell the grader what the file holds, and who was left out.


def prepare_upload(
    layout: Layout,
    assignment: str,
    results: Sequence[StudentResult],
    system: str,
    *,
    roster: Path | None = None,
    column: str | None = None,
    scale: bool = True,
) -> GradeUpload:
    """Make the file that gives an LMS the finished grades.

    With `scale`, scores are scaled to the maximum of the LMS's column, if that differs from ours.
    """
    ledger = read_ledger(layout, assignment)
    class_list = read_roster(roster) if roster else None
    if class_list:
        _check_roster_suits(class_list, system)
    recipients = find_recipients(results, ledger, system, RosterIndex(class_list) if class_list else None)
    id_sources = {class_list.ids_of} if class_list else {record.system for record in ledger.students.values()}
    sheet = GradeSheet(
        scores=[],
        column=_target_column(layout, assignment, system, ledger, class_list, column),
        maximum=max((result.max_score for result in results), default=0.0),
        roster=class_list,
        is_worksheet=system == "moodle" and system in id_sources,
    )
    handed_in = [recipient for recipient in recipients if recipient.result.status != "missing"]
    if class_list and handed_in and all(recipient.problem == NOT_ON_ROSTER for recipient in handed_in):
        cause = f"This roster lists none of the students who handed in {assignment}."
        raise InputError(class_list.path, cause, "Give this course's gradebook, or this assignment's Moodle worksheet.")

    lms_maximum = sheet.column.maximum
    factor = lms_maximum / sheet.maximum if scale and lms_maximum and sheet.maximum else 1.0
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    capped = []
    for recipient in recipients:
        reason = _why_not_final(recipient.result) or _why_not_wanted(recipient, sheet, system)
        if reason:
            left_out[reason].append(_label(recipient))
            continue
        score = round(max(0.0, recipient.result.score or 0.0) * factor, 4)
        if sheet.is_worksheet and lms_maximum and score > lms_maximum:
            score = lms_maximum
            capped.append(_label(recipient))
        sheet.scores.append((recipient, score))
    if _NO_ID in left_out and not sheet.scores:
        cause = f"The course has no id by which {system.title()} knows these students."
        fix = f"Give {system.title()}'s gradebook, with usernames, as --roster."
        raise InputError(roster or assignment, cause, fix)
    account = _account(system, sheet, factor, capped, left_out)
    return GradeUpload(content=WRITERS[system](sheet), recipients=recipients, account=account)


def _check_roster_suits(roster: Roster, system: str) -> None:
    """Refuse another LMS's roster, and a Moodle worksheet that cannot take points."""
    if roster.ids_of and roster.ids_of != system:
        cause = f"This roster comes from {roster.ids_of.title()}, not from {system.title()}."
        raise InputError(roster.path, cause, f"Use --format {roster.ids_of}, or give {system.title()}'s own file.")
    if roster.ids_of == "moodle" and not {"grade", "graded"} <= roster.columns.keys():
        cause = "Moodle needs the columns Grade and Last modified (grade), and this worksheet lacks one."
        raise InputError(roster.path, cause, "Download the grading worksheet again.")
    if roster.ids_of == "moodle" and "scale" in roster.columns:
        cause = "This assignment is graded on a scale, and we have points."
        raise InputError(roster.path, cause, "Set its grade type to Point in Moodle, and download the worksheet again.")


def _target_column(
    layout: Layout, assignment: str, system: str, ledger: Ledger, roster: Roster | None, wanted: str | None
) -> Column:
    """The column that the grades go into: one of the roster's, or a new one. `wanted` is the grader's `--column`."""
    names = [ledger.title, assignment] if ledger.title else [assignment]
    if not roster:
        return Column(title=wanted or names[0])
    if roster.ids_of == "moodle":
        place = roster.columns["grade"]
        points = max(roster.cell(row, "maximum") for row in roster.rows)
        column = Column(title=roster.header[place], header=roster.header[place], place=place, points=points)
    else:
        others = [other for other in layout.assignments() if other != assignment]
        column = choose_column(roster, system, names, others, wanted)
    if column.points and column.maximum is None:
        cause = f"The maximum of the column {column.title!r} should be a number, not {column.points!r}."
        raise InputError(roster.path, cause, "Correct that cell, or download the file again.")
    return column


def _why_not_final(result: StudentResult) -> str:
    """Why a student has no final grade yet. Empty if they have one."""
    if UNGRADED in result.notes:
        return "Their latest submission is not graded yet"
    if result.out_of_date:
        return "Their grade is out of date: run `autograder grade`"
    if result.status == "missing" and result.score is None:
        return "Nothing handed in"
    if result.awaits_time:
        return f"Their time is unclear: write it in their {TIMESTAMP}, and grade again"
    if result.status == "review" or result.score is None:
        return _UNDER_REVIEW
    return ""


def _why_not_wanted(recipient: Recipient, sheet: GradeSheet, system: str) -> str:
    """Why the LMS cannot or should not take a student's grade. Empty if it can."""
    if recipient.problem:
        return recipient.problem
    if not can_identify(system, recipient.identity, is_worksheet=sheet.is_worksheet):
        return _NO_ID
    place = sheet.column.place
    if recipient.row and place is not None and recipient.row.cells[place].strip().casefold() in _EXCUSED:
        return "Excused in the LMS"
    if sheet.cell(recipient, "changeable").casefold() == "no":
        return "Their grade is locked in Moodle"
    return ""


def _label(recipient: Recipient) -> str:
    """A student's id and name, such as "mquill (Mara Quill)"."""
    return with_name(recipient.result.student, recipient.identity.full_name)


def _account(
    system: str, sheet: GradeSheet, factor: float, capped: list[str], left_out: dict[str, list[str]]
) -> list[str]:
    """The lines for the grader. `left_out` has the students by the reason."""
    lines = [f"{count(len(sheet.scores), 'grade')} for {system.title()}, in the column {sheet.column.title!r}."]
    if factor != 1:
        ours, theirs = plain_decimal(sheet.maximum), plain_decimal(sheet.maximum * factor)
        lines.append(f"Scaled from our {ours} points to its {theirs}. --no-scale keeps ours.")
    if sheet.scores and not sheet.column.header:
        lines.append(_advice_on_a_new_column(system, sheet))
    if sheet.scores and sheet.is_worksheet:
        lines += _WORKSHEET_ADVICE
    lines += section("Capped at the maximum, because Moodle skips a higher grade", capped)
    for reason, students in left_out.items():
        lines += section(f"Left out. {reason}", students)
    if _UNDER_REVIEW in left_out:
        lines.append("Mark the work under review with `autograder mark`, then export again.")
    return lines


def _advice_on_a_new_column(system: str, sheet: GradeSheet) -> str:
    if sheet.is_worksheet:
        return "Without the worksheet as --roster, Moodle must be in English, have our maximum, and use no groups."
    if system == "blackboard":
        return "Blackboard will add a new text column. To fill the assignment's own, give its gradebook as --roster."
    maximum = plain_decimal(sheet.maximum)
    return f"These are out of {maximum}. To fill an existing column, give the LMS's gradebook as --roster."
