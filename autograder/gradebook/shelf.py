"""The shelf: a table that keeps the marks and comments of a cell that a build removed, in case the cell returns."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sql

from autograder.gradebook import database as db

Entered = dict[str, Any]  # What a person entered in one row of grades or comments, by the name of its column.


def shelve(connection: sql.Connection, notebook: str, grade_id: str, entered: Mapping[str, Entered]) -> None:
    """Keep what was entered for one cell, which is given by the id of each submission."""
    rows = [
        {
            "submission_id": submission,
            "notebook": notebook,
            "grade_id": grade_id,
            "field": name,
            "value": json.dumps(value),
        }
        for submission, values in entered.items()
        for name, value in values.items()
    ]
    if rows:
        has_same_key = (column == sql.bindparam(column.name) for column in db.shelved_mark.primary_key)
        connection.execute(db.shelved_mark.delete().where(*has_same_key), rows)
        connection.execute(db.shelved_mark.insert(), rows)


def take_back(
    connection: sql.Connection, notebook: str, grade_id: str, *, submissions: Collection[str], columns: Collection[str]
) -> dict[str, Entered]:
    """Remove from the shelf what it has of one cell for these submissions and columns, and return it by submission."""
    shelf = db.shelved_mark.c
    wanted = (
        shelf.notebook == notebook,
        shelf.grade_id == grade_id,
        shelf.field.in_(columns),
        shelf.submission_id.in_(submissions),
    )
    entered: dict[str, Entered] = {}
    for row in connection.execute(db.shelved_mark.select().where(*wanted)):
        entered.setdefault(row.submission_id, {})[row.field] = json.loads(row.value)
    connection.execute(db.shelved_mark.delete().where(*wanted))
    return entered
