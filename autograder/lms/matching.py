"""Finds a student's row in a roster. Ids decide; a name counts only where nothing else links the two."""

from collections import defaultdict

from autograder.disk.tables import comparable_id, squash
from autograder.lms.model import Identity, System
from autograder.lms.roster import ID_FIELDS, Roster, RosterRow


class RosterIndex:
    """A roster's rows, by everything that may identify a student. Each search gives a list, which may be empty."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self._rows: defaultdict[tuple[str, str], list[RosterRow]] = defaultdict(list)
        for row in roster.rows:
            for kind, value in _search_keys(row.identity, roster.cell(row, "group")):
                if value:
                    self._rows[kind, value].append(row)

    def has_download_ids(self, system: System) -> bool:
        """Whether the roster holds the ids that this LMS writes in its downloads."""
        return self.roster.ids_of == system if self.roster.ids_of else "id" in self.roster.columns

    def by_name(self, author: Identity) -> list[RosterRow]:
        """Every row that has an author's name."""
        return self._rows.get(("name", squash(author.name)), [])

    def by_ids(self, system: System, person: Identity) -> list[RosterRow]:
        """The one row that has a person's download id, username, student number or address."""
        keys = [("username", person.username), ("number", person.number), ("email", person.email)]
        if self.has_download_ids(system):
            keys.insert(0, ("id", person.id))
        return self._first_unique(keys)

    def of_author(self, system: System, author: Identity) -> list[RosterRow]:
        """The row of a download's author, or every member's row for a Moodle group."""
        rows = self.by_ids(system, author)
        if system == "moodle" and (members := self._rows.get(("group", squash(author.name)))):
            # Groups and participants are numbered apart, so an equal number proves nothing without an equal name.
            is_one_person = rows and rows == self.by_name(author)
            return rows if is_one_person else members
        if rows or author.username or self.roster.ids_of == system:
            return rows
        namesakes = [row for row in self.by_name(author) if not self._is_someone_else(system, author, row)]
        return namesakes if len(namesakes) == 1 else []

    def of_student(self, student: str, email: str = "", lms_user_id: str = "") -> list[RosterRow]:
        """The row of someone whom only the course's gradebook knows."""
        keys = [("username", student), ("number", student), ("email", student), ("email", email), ("mailbox", student)]
        keys += [("username", lms_user_id), ("number", lms_user_id)]
        if self.roster.ids_of != "moodle":  # A participant id holds for one assignment only.
            keys = [("id", lms_user_id), *keys, ("id", student)]
        return self._first_unique(keys)

    def _first_unique(self, keys: list[tuple[str, str]]) -> list[RosterRow]:
        """The row of the first key that exactly one row has."""
        for kind, value in keys:
            rows = self._rows.get((kind, comparable_id(value)), [])
            if len(rows) == 1:
                return rows
        return []

    def _is_someone_else(self, system: System, author: Identity, row: RosterRow) -> bool:
        """Whether a row with the author's name belongs to someone else.

        The author's ids found no row, so if both have an id of the same kind, the two ids must differ.
        """
        kinds = ("number", "email", "id") if self.has_download_ids(system) else ("number", "email")
        return any(getattr(author, kind) and getattr(row.identity, kind) for kind in kinds)


def _search_keys(person: Identity, group: str) -> set[tuple[str, str]]:
    """Each kind of key by which a row can be found, with the row's value for it."""
    keys = {(kind, comparable_id(getattr(person, kind))) for kind in ID_FIELDS}
    keys |= {("mailbox", comparable_id(person.email.partition("@")[0])), ("group", squash(group))}
    # Sites write either name first, and some put the username or number before both.
    for name in (squash(person.full_name), squash(f"{person.last_name} {person.first_name}")):
        if name:
            keys |= {("name", squash(before) + name) for before in ("", person.username, person.number)}
    return keys
