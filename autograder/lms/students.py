"""Gives each author in a download a student id, the same one at every import."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec import Struct, field

from autograder.disk.tables import squash
from autograder.gradebook.students import Person
from autograder.lms.ledger import Ledger
from autograder.lms.matching import RosterIndex
from autograder.lms.model import Attempt, Download, Identity, System
from autograder.lms.roster import RosterRow


class Submitter(Struct, kw_only=True):
    """A student who has work in the download."""

    id: str  # In the course.
    author: Identity  # As the download has them, or their group.
    row: RosterRow | None
    attempts: list[Attempt] = field(default_factory=list)
    group: str = ""  # The name or the members of the group that handed the work in.
    shared_by: str = ""  # In a group from a roster's column, the student who handed the work in.
    is_team_of_moodle: bool = False  # The author is their team.
    is_unmatched: bool = False  # A roster was given, and no row of it is surely theirs.
    shares_a_name: bool = False  # They are unmatched because their name alone cannot tell which row is theirs.

    @property
    def attempts_in_order(self) -> list[Attempt]:
        """Their attempts, ending with the latest. An empty attempt is the latest only if all are empty."""
        return sorted(self.attempts, key=lambda one: (not one.is_empty, not one.is_superseded, one.order or 0))

    @property
    def has_anothers_work(self) -> bool:
        """Whether their attempts were handed in by another member of a roster's group."""
        return self.shared_by not in ("", self.id)


class StudentIds:
    """Chooses the student ids for one download, from the ledger, the gradebook and the roster, in that order."""

    def __init__(self, system: System, people: Iterable[Person], ledger: Ledger, roster: RosterIndex | None) -> None:
        self._system = system
        self._roster = roster
        self._ledger = ledger
        self._people = {person.id: person for person in people}
        self._enrolled_by_key: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        for person in self._people.values():
            for kind, value in (("id", person.id), ("email", person.email), ("lms", person.lms_user_id)):
                if value:
                    self._enrolled_by_key[kind, value.casefold()].append(person.id)
        self._author_of: dict[str, str] = {}  # The LMS's id behind each student id that is taken.
        self._imported_by_author: defaultdict[str, list[str]] = defaultdict(list)
        self._anonymous_by_order: defaultdict[int | None, list[str]] = defaultdict(list)
        for student, record in ledger.students.items():
            if record.system == system and record.author.id:
                if system != "plain":  # There one student may go by another of their names each time.
                    self._author_of[student] = record.author.id
                self._imported_by_author[record.author.id].append(student)
                if record.author.is_anonymous and record.order:
                    self._anonymous_by_order[record.order].append(student)

    def submitters(self, download: Download) -> list[Submitter]:
        """Everyone who has work in the download, with their attempts, in the order of their student ids."""
        rows = self._rows_by_author(download)
        by_author: dict[str, list[Submitter]] = {}
        for attempt in download.attempts:
            for author in dict.fromkeys(attempt.authors):
                if author.id not in by_author:
                    by_author[author.id] = self._students_behind(author, attempt, rows[author.id])
                for student in by_author[author.id]:
                    student.attempts.append(attempt)
                    if len(attempt.authors) > 1:
                        student.group = ", ".join(member.name or member.id for member in attempt.authors)
                    elif len(by_author[author.id]) > 1:
                        student.group = author.name
                        student.is_team_of_moodle = True
                    if self._roster and not rows[author.id] and not author.is_anonymous:
                        student.is_unmatched = True
                        has_namesake = bool(self._roster.by_name(author))
                        student.shares_a_name = has_namesake and not self._roster.has_download_ids(self._system)
        return sorted((student for group in by_author.values() for student in group), key=lambda student: student.id)

    def people_to_enrol(self, submitters: list[Submitter]) -> list[Person]:
        """Those who have work and, so that they show as missing, the rest of the roster."""
        return [self._person(one.id, one.author, one.row) for one in (*submitters, *self.absent(submitters))]

    def absent(self, submitters: list[Submitter]) -> list[Submitter]:
        """Those on the roster who are surely none of the submitters, without attempts."""
        if not self._roster or any(student.author.is_anonymous for student in submitters):
            return []
        may_have_handed_in = {student.row for student in submitters}
        for student in submitters:
            may_have_handed_in.update(self._roster.of_author(self._system, student.author))
            if not student.row:
                may_have_handed_in.update(self._roster.by_name(student.author))
        taken = {student.id for student in submitters}
        absent = []
        for row in self._roster.roster.rows:
            if row in may_have_handed_in:
                continue
            author = Identity(id=row.identity.id if self._roster.has_download_ids(self._system) else "")
            student_id = self._choose_id(author, row)
            is_someone_elses = author.id and self._author_of.get(student_id, author.id) != author.id
            if student_id not in taken and not is_someone_elses:
                absent.append(Submitter(id=student_id, author=author, row=row))
        return absent

    def _rows_by_author(self, download: Download) -> dict[str, list[RosterRow]]:
        """Each author's rows of the roster. A row that several authors claim goes to none of them by name alone."""
        authors = {author.id: author for attempt in download.attempts for author in attempt.authors}
        if not self._roster:
            return {author_id: [] for author_id in authors}
        rows = {author_id: self._roster.of_author(self._system, author) for author_id, author in authors.items()}
        claims = Counter(row for claimed in rows.values() for row in claimed)
        for author_id, claimed in rows.items():
            is_contested = len(claimed) == 1 and claims[claimed[0]] > 1
            if is_contested and not self._roster.by_ids(self._system, authors[author_id]):
                rows[author_id] = []
        return rows

    def _students_behind(self, author: Identity, attempt: Attempt, rows: list[RosterRow]) -> list[Submitter]:
        """The student whom an author stands for, or each member of a Moodle group. Earlier imports' ids are kept."""
        earlier_ids = self._imported_by_author.get(author.id, [])
        if not earlier_ids and not author.is_anonymous and len(self._anonymous_by_order.get(attempt.order, [])) == 1:
            # Canvas keeps a file's id, which is the attempt's order, when it reveals the names.
            earlier_ids = self._anonymous_by_order.pop(attempt.order)
        by_roster_id = {(self._ledger.students[student].listed or author).id: student for student in earlier_ids}
        was_imported_as_one = list(by_roster_id) == [author.id]
        if len(rows) > 1 and not was_imported_as_one:
            return [
                Submitter(id=by_roster_id.get(row.identity.id) or self._claim_id(author, row), author=author, row=row)
                for row in rows
            ]
        row = rows[0] if len(rows) == 1 and len(earlier_ids) <= 1 else None
        ids = earlier_ids or [self._claim_id(author, row)]
        return [Submitter(id=student, author=author, row=row) for student in ids]

    def _claim_id(self, author: Identity, row: RosterRow | None) -> str:
        """Take a student id for an author. If another author has the natural one, it is made of the LMS's ids."""
        student = self._choose_id(author, row)
        if self._author_of.get(student, author.id) != author.id:
            member = f"-{row.identity.id}" if row else ""
            student = _safe_id(f"{self._system}-{author.id}{member}")
        self._author_of[student] = author.id
        return student

    def _choose_id(self, author: Identity, row: RosterRow | None) -> str:
        """The id under which the gradebook knows this person, or else a new one, from the roster if possible."""
        if enrolled := self._enrolled_id(author, row.identity if row else author):
            return enrolled
        listed = row.identity if row else Identity()
        return _safe_id(listed.username or listed.email or listed.number or listed.id or author.id)

    def _enrolled_id(self, author: Identity, person: Identity) -> str | None:
        """The id of the one student in the gradebook who has one of this person's ids, if any."""
        keys = [("lms", self._lasting_id(author)), ("id", person.username), ("email", person.email)]
        keys += [("id", person.email), ("id", person.number)]
        if self._system == "plain" and author.id:
            keys += [(kind, author.id) for kind in ("id", "email", "lms")]
        for kind, value in keys:
            students = self._enrolled_by_key.get((kind, value.casefold()), [])
            if len(students) == 1:
                return students[0]
        # An id equal to the first half of an address is weak evidence, which another address outweighs.
        students = self._enrolled_by_key.get(("id", person.email.partition("@")[0].casefold()), [])
        if len(students) == 1 and not self._people[students[0]].email:
            return students[0]
        return None

    def _lasting_id(self, author: Identity) -> str:
        """The author's id in the LMS, if it holds for other assignments too. Moodle's and anonymous ones don't."""
        return "" if self._system in ("moodle", "plain") or author.is_anonymous else author.id

    def _person(self, student: str, author: Identity, row: RosterRow | None) -> Person:
        """What to tell the gradebook about a student. An empty field leaves what the gradebook has."""
        enrolled = self._people.get(student, Person(id=student))
        listed = row.identity if row else Identity()
        if squash(listed.full_name):
            first_name, last_name = _first_and_last_name(listed)
        elif enrolled.first_name or enrolled.last_name:
            first_name = last_name = ""  # A name from a file name is no better than the one that the gradebook has.
        else:
            first_name, last_name = _first_and_last_name(author)
        return Person(
            id=student,
            first_name=first_name,
            last_name=last_name,
            email=listed.email or author.email,
            lms_user_id=enrolled.lms_user_id or self._lasting_id(author),
        )


def _first_and_last_name(person: Identity) -> tuple[str, str]:
    if person.first_name or person.last_name:
        return person.first_name, person.last_name
    first_name, _, last_name = person.name.rpartition(" ")
    return first_name, last_name


def _safe_id(text: str) -> str:
    """A name that is safe for a folder, and for nbgrader's globs and exchange. Different texts stay different."""
    safe = re.sub(r"^[.-]|[\x00-\x1f\x7f-\x9f/\\:*?\[\]{}+\"<>|]", "_", text)[:50]
    return safe if safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
