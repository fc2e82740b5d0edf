"""Finds a student's row in a roster. Ids decide; a name counts only where nothing else links the two."""

import html
import re
from collections import defaultdict

from autograder.disk.tables import comparable_id, plain_text, squash
from autograder.lms.model import Identity, System
from autograder.lms.roster import ID_FIELDS, Roster, RosterRow


class RosterIndex:
    """A roster's rows, by everything that may identify a student. Each search gives a list, which may be empty."""

    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self._rows: defaultdict[tuple[str, str], list[RosterRow]] = defaultdict(list)
        self._teams: defaultdict[str, defaultdict[str, list[RosterRow]]] = defaultdict(lambda: defaultdict(list))
        for row in roster.rows:
            for team in set(roster.possible_groups(row)):
                self._teams[_loose_name(_as_moodle_writes(team))][team].append(row)
            for kind, value in _search_keys(row.identity):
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
        if system == "plain":
            namesakes = self.by_name(Identity(name=author.id))
            return self.of_student(author.id, author.email) or (namesakes if len(namesakes) == 1 else [])
        rows = self.by_ids(system, author)
        if system == "moodle":
            # Groups and participants are numbered apart, so an equal number proves nothing without an equal name.
            if rows and rows[0] in self.by_name(author):
                return rows
            if teams := self._teams_named(author.name):
                return teams[0] if len(teams) == 1 else []
            rows = [row for row in rows if self._could_be_called(row, author.name)]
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

    def _teams_named(self, name: str) -> list[list[RosterRow]]:
        """The members of each team that a Moodle download could call by this name."""
        teams = self._teams.get(_loose_name(name)) if squash(name) else None
        if not teams:
            return []
        exact = [members for team, members in teams.items() if _as_moodle_writes(team) == plain_text(name)]
        return exact or list(teams.values())

    def _could_be_called(self, row: RosterRow, name: str) -> bool:
        """Whether a participant's name shares a word with a download's. Under blind marking, that is "Participant"."""
        known_as = squash(row.identity.full_name + self.roster.cell(row, "participant"))
        words = [word for word in map(squash, name.split()) if len(word) > 1]
        return not row.identity.full_name or not words or any(word in known_as for word in words)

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


def _as_moodle_writes(team: str) -> str:
    """A team's name as it is in the name of a file."""
    return plain_text(re.sub(r"""[&<>"`|':\\/]""", "", html.unescape(team)).replace("_", " "))


def _loose_name(team: str) -> str:
    """A team's name without case and punctuation, but with its numbers kept apart: Lab 1-11 is not Lab 11-1."""
    return " ".join([squash(team), *re.findall(r"\d+", team)])


def _search_keys(person: Identity) -> set[tuple[str, str]]:
    """Each kind of key by which a row can be found, with the row's value for it."""
    keys = {(kind, comparable_id(getattr(person, kind))) for kind in ID_FIELDS}
    keys |= {("mailbox", comparable_id(person.email.partition("@")[0]))}
    # Sites write either name first, and some put the username or number before both.
    for name in (squash(person.full_name), squash(f"{person.last_name} {person.first_name}")):
        if name:
            keys |= {("name", squash(before) + name) for before in ("", person.username, person.number)}
    return keys
