"""An assignment's grades and feedback, made ready for an LMS, with an account of who was left out."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from autograder.course.layout import Layout
from autograder.course.results import StudentResult
from autograder.errors import InputError
from autograder.intake.receipt import SECRET
from autograder.intake.timestamp import TIMESTAMP
from autograder.lms.export.columns import Column, choose_column
from autograder.lms.export.feedback import pack, upload_name
from autograder.lms.export.gradebooks import WRITERS, Grades, is_known
from autograder.lms.export.recipients import Recipient, find_recipients
from autograder.lms.export.spreadsheet import number
from autograder.lms.ledger import Ledger, read_ledger
from autograder.lms.matching import Directory
from autograder.lms.roster import Roster, read_roster
from autograder.lms.wording import section
from autograder.words import count, printable

_NO_ID = "The LMS's id for them is unknown: give --roster"


class Upload(Struct, kw_only=True):
    layout: Layout
    assignment: str
    system: str
    recipients: list[Recipient]
    grades: bytes
    account: list[str]

    def pack_feedback(self, path: Path) -> None:
        # The folder also holds copies under the student's own file names, for nbgrader's exchange.
        titles = sorted(f"{book.stem}.html" for book in self.layout.notebooks(self.assignment))
        pages: dict[str, Path] = {}
        left_out: defaultdict[str, list[str]] = defaultdict(list)
        for one in self.recipients:
            student = one.result.student
            folder = self.layout.folder("feedback", self.assignment, student)
            found = [folder / title for title in titles if (folder / title).is_file()]
            names = {upload_name(self.system, one, page): page for page in found}
            if one.result.status == "missing":
                continue
            if not found or one.result.out_of_date or _is_stale(self.layout, "feedback", self.assignment, student):
                left_out["No feedback for their latest submission"].append(student)
            elif None in names:
                left_out[one.problem or f"Not imported from {self.system.title()} with a file"].append(student)
            else:
                pages |= {name: page for name, page in names.items() if name}
        if not pages:
            cause = f"There is no feedback to pack. {' '.join(f'{reason}.' for reason in left_out)}".strip()
            raise InputError(
                path, cause, f"Import and grade the work, then run `autograder feedback {self.assignment}`."
            )
        pack(path, pages.items())
        self.account.append(f"Packed {count(len(pages), 'feedback page')} in {path}.")
        self.account += [line for reason, who in left_out.items() for line in section(f"Not packed. {reason}", who)]

    def describe(self) -> str:
        return "\n".join(map(printable, self.account))


def _is_stale(layout: Layout, step: str, assignment: str, student: str) -> bool:
    """Whether this step was last run on an earlier submission, or before the time was known."""
    for name in (SECRET, TIMESTAMP):
        source, copy = (layout.folder(one, assignment, student) / name for one in ("submitted", step))
        if source.is_file() and copy.is_file() and source.read_bytes().strip() != copy.read_bytes().strip():
            return True
    return False


def _check_roster(roster: Roster, system: str) -> None:
    if roster.ids_of not in (None, system):
        cause = f"This roster comes from {(roster.ids_of or '').title()}, not from {system.title()}."
        raise InputError(roster.path, cause, f"Use --format {roster.ids_of}, or give {system.title()}'s own file.")
    if roster.ids_of == "moodle" and not {"grade", "graded"} <= roster.columns.keys():
        cause = "Moodle needs the columns Grade and Last modified (grade), and this worksheet lacks one."
        raise InputError(roster.path, cause, "Download the grading worksheet again.")
    if roster.ids_of == "moodle" and "scale" in roster.columns:
        cause = "This assignment is graded on a scale, and we have points."
        raise InputError(roster.path, cause, "Set its grade type to Point in Moodle, and download the worksheet again.")


def _column(
    layout: Layout, name: str, system: str, ledger: Ledger, roster: Roster | None, wanted: str | None
) -> Column:
    names = list(filter(None, (ledger.title, name)))
    if not roster:
        return Column(title=wanted or names[0])
    if roster.ids_of == "moodle":
        place, points = roster.columns["grade"], max(roster.cell(member, "maximum") for member in roster.members)
        column = Column(title=roster.header[place], header=roster.header[place], place=place, points=points)
    else:
        others = [other for other in layout.assignments() if other != name]
        column = choose_column(roster, system, names, others, wanted)
    if column.points and column.maximum is None:
        cause = f"The maximum of the column {column.title!r} should be a number, not {column.points!r}."
        raise InputError(roster.path, cause, "Correct that cell, or download the file again.")
    return column


def _obstacle(one: Recipient, grades: Grades, system: str, *, is_stale: bool) -> str:
    """Why this student gets no row."""
    place = grades.column.place
    if is_stale:
        return "Their latest submission is not graded yet"
    if one.result.out_of_date:
        return "Their grade is out of date: run `autograder grade`"
    if one.result.status == "missing":
        return "Nothing handed in"
    if one.result.awaits_time:
        return f"Their time is unclear: write it in their {TIMESTAMP}, and grade again"
    if one.result.status == "review" or one.result.score is None:
        return "Under review"
    if one.problem:
        return one.problem
    if not is_known(system, one.identity, by_participant=grades.by_participant):
        return _NO_ID
    if one.row and place is not None and one.row.cells[place].strip().casefold() in ("ex", "excused", "exempt"):
        return "Excused in the LMS"
    return "Their grade is locked in Moodle" if grades.cell(one, "changeable").casefold() == "no" else ""


def _advice(system: str, grades: Grades) -> list[str]:
    if grades.column.header or not grades.scores:
        return []
    if grades.by_participant:
        return ["Without the worksheet as --roster, Moodle must be in English, have our maximum, and use no groups."]
    if system == "blackboard":
        return ["Blackboard will add a new text column. To fill the assignment's own, give its gradebook as --roster."]
    maximum = number(grades.maximum)
    return [f"These are out of {maximum}. To fill an existing column, give the LMS's gradebook as --roster."]


def prepare_upload(
    layout: Layout,
    assignment: str,
    results: Sequence[StudentResult],
    system: str,
    *,
    roster: Path | None = None,
    column: str | None = None,
    scale: bool = True,
) -> Upload:
    """With `scale`, a column with another maximum than ours gets the same share of its own."""
    ledger, listing = read_ledger(layout, assignment), read_roster(roster) if roster else None
    if listing:
        _check_roster(listing, system)
    recipients = find_recipients(results, ledger, system, Directory(listing) if listing else None)
    origins = {listing.ids_of} if listing else {record.system for record in ledger.students.values()}
    grades = Grades(
        scores=[],
        column=_column(layout, assignment, system, ledger, listing, column),
        maximum=max((result.max_score for result in results), default=0.0),
        roster=listing,
        by_participant=system == "moodle" and system in origins,
    )
    handed_in = [one for one in recipients if one.result.status != "missing"]
    if listing and handed_in and all(one.problem == "Not on the roster" for one in handed_in):
        cause = f"This roster lists none of the students who handed in {assignment}."
        raise InputError(listing.path, cause, "Give this course's gradebook, or this assignment's Moodle worksheet.")

    theirs, ours = grades.column.maximum, grades.maximum
    factor = theirs / ours if scale and theirs and ours else 1.0
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    capped = []
    for one in recipients:
        student = one.result.student
        who = f"{student} ({name})" if (name := one.identity.full_name) else student
        if reason := _obstacle(one, grades, system, is_stale=_is_stale(layout, "autograded", assignment, student)):
            left_out[reason].append(who)
            continue
        score = round(max(0.0, one.result.score or 0.0) * factor, 4)
        if grades.by_participant and theirs and score > theirs:
            score = theirs
            capped.append(who)
        grades.scores.append((one, score))
    if left_out.get(_NO_ID) and not grades.scores:
        cause = f"The course has no id by which {system.title()} knows these students."
        raise InputError(
            roster or assignment, cause, f"Give {system.title()}'s gradebook, with usernames, as --roster."
        )

    account = [f"{count(len(grades.scores), 'grade')} for {system.title()}, in the column {grades.column.title!r}."]
    if factor != 1:
        account.append(f"Scaled from our {number(ours)} points to its {number(ours * factor)}. --no-scale keeps ours.")
    account += _advice(system, grades)
    account += section("Capped at the maximum, because Moodle skips a higher grade", capped)
    account += [line for reason, who in left_out.items() for line in section(f"Left out. {reason}", who)]
    if "Under review" in left_out:
        account.append("Mark the work under review in nbgrader's formgrader, then export again.")
    return Upload(
        layout=layout,
        assignment=assignment,
        system=system,
        recipients=recipients,
        grades=WRITERS[system](grades),
        account=account,
    )
