"""The students who are enrolled in the gradebook."""

from collections.abc import Iterable

import sqlalchemy as sql
from msgspec import Struct
from msgspec.structs import asdict

from autograder.course.setting_types import GradebookSettings
from autograder.gradebook import database as db


class Person(Struct, frozen=True):
    """A student, as nbgrader's table of students has them."""

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""


def enrolled_in(connection: sql.Connection) -> list[Person]:
    """Everyone who is enrolled, by id, within a transaction that is already open."""
    rows = connection.execute(sql.select(db.student))
    return sorted((Person(*(value or "" for value in row)) for row in rows), key=lambda person: person.id)


def read_students(gradebook: GradebookSettings) -> list[Person]:
    """Everyone who is enrolled, by id."""
    with db.transaction(gradebook) as connection:
        return enrolled_in(connection)


def enrol(gradebook: GradebookSettings, people: Iterable[Person]) -> None:
    """Add these people, or update them. An empty field leaves what the gradebook has."""
    with db.transaction(gradebook, write=True) as connection:
        known = set(connection.scalars(sql.select(db.student.c.id)))
        for person in people:
            change = sql.update(db.student).where(db.student.c.id == person.id)
            values = {name: value for name, value in asdict(person).items() if value}
            connection.execute(change if person.id in known else sql.insert(db.student), values)
            known.add(person.id)
