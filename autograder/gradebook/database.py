"""nbgrader's tables, reached without importing nbgrader, and those that we add beside them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sql
from sqlalchemy import Boolean, Column, DateTime, Integer, Interval, String, Text, column, table
from sqlalchemy.exc import SQLAlchemyError

from autograder.course.database_url import misplaced
from autograder.course.layout import shown
from autograder.course.setting_types import GradebookSettings
from autograder.course.sharing import share
from autograder.errors import InputError

FORMAT = 2  # Of the JSON in our tables. `migration` reads the earlier one.
BUSY_SECONDS = 120


def _table(name: str, names: str, **typed: Any) -> sql.TableClause:
    """A table with the columns in `names`, and with those in `typed`, whose values need converting."""
    return table(name, *map(column, names.split()), *(column(key, kind) for key, kind in typed.items()))


# nbgrader's tables, with the columns that we use. A `submission` is one student's whole assignment, and a `submitted`
# is one notebook of it. Beware that `submitted.assignment_id` is the id of that submission.
assignment = _table("assignment", "id name", duedate=DateTime)
notebook = _table("notebook", "id name assignment_id")
base_cell = _table("base_cell", "id name notebook_id type")
grade_cells = _table("grade_cells", "id max_score")
task_cells = _table("task_cells", "id max_score")
source_cell = _table("source_cell", "name notebook_id cell_type source", locked=Boolean)
student = _table("student", "id first_name last_name email lms_user_id")
submission = _table("submitted_assignment", "id assignment_id student_id", timestamp=DateTime, extension=Interval)
submitted = _table("submitted_notebook", "id assignment_id notebook_id late_submission_penalty", flagged=Boolean)
grade = _table("grade", "id notebook_id cell_id auto_score manual_score extra_credit", needs_manual_grade=Boolean)
comment = _table("comment", "id notebook_id cell_id auto_comment manual_comment")

# Our own tables have no foreign keys, so that nbgrader can delete its rows without knowing of ours.
our_tables = sql.MetaData()
stored_result, stored_reference, stored_build, stored_penalties = (
    sql.Table(
        name,
        our_tables,
        Column("id", String(32), primary_key=True),  # Of the submission, or of the assignment.
        Column("format", Integer, nullable=False),
        Column("fingerprint", String(128), nullable=False),  # A digest of all that the content was made from.
        Column("content", Text, nullable=False),
    )
    for name in ("autograder_result", "autograder_reference", "autograder_build", "autograder_penalties")
)
shelved_mark = sql.Table(
    "autograder_shelved_mark",
    our_tables,
    Column("submission_id", String(32), primary_key=True),
    Column("notebook", String(128), primary_key=True),
    Column("grade_id", String(128), primary_key=True),
    Column("field", String(32), primary_key=True),
    Column("value", Text),
)

stored_mark, stored_rubric = (
    sql.Table(
        name,
        our_tables,
        *keys,
        Column("format", Integer, nullable=False),
        Column("content", Text, nullable=False),
    )
    for name, keys in {
        "autograder_mark": (
            Column("id", String(32), primary_key=True),  # Of the submission.
            Column("notebook", String(128), primary_key=True),
            Column("question", String(256), primary_key=True),
        ),
        "autograder_rubric": (
            Column("assignment_id", String(32), primary_key=True),
            Column("question", String(400), primary_key=True),  # See `records.cell_key`.
        ),
    }.items()
)
stored_change = sql.Table(
    "autograder_change",
    our_tables,
    Column("number", Integer, primary_key=True),
    Column("id", String(32), nullable=False, unique=True),
    Column("assignment_id", String(32), nullable=False),
    Column("question", String(400), nullable=False),
    Column("grader", String(128), nullable=False),
    Column("undoes", String(32), unique=True),  # The id of the change that this one takes back.
    Column("format", Integer, nullable=False),
    Column("content", Text, nullable=False),
)


def has_table(connection: sql.Connection, table: sql.TableClause) -> bool:
    """Whether the database has this table yet."""
    return sql.inspect(connection).has_table(table.name)


def decode(row: sql.Row[Any], kind: Any) -> Any:
    """The content of a row of one of our tables, as the record type `kind`."""
    if row.format > FORMAT:
        cause = f"It was written by a newer ml-autograder (format {row.format}; this one reads {FORMAT})."
        raise InputError("the gradebook", cause, "Upgrade ml-autograder.")
    try:
        return msgspec.json.decode(row.content, type=kind)
    except msgspec.MsgspecError as error:
        fix = "Drop the tables autograder_result and autograder_reference, and grade again. Manual marks are kept."
        if not hasattr(row, "fingerprint"):  # It records marking, which grading cannot make again.
            fix = "Restore a backup, or drop autograder_mark, _rubric and _change. Scores and comments are kept."
        raise InputError("the gradebook", f"One of our records is damaged: {error}.", fix) from None


def encode(identifier: str, fingerprint: str, content: object) -> dict[str, Any]:
    """A row for one of our tables, with a record as its content."""
    return {"id": identifier, "fingerprint": fingerprint} | content_of(content)


def content_of(record: object) -> dict[str, Any]:
    """The columns in which one of our tables holds a record."""
    return {"format": FORMAT, "content": msgspec.json.encode(record, order="deterministic").decode()}


def replace_row(connection: sql.Connection, table: sql.Table, row: dict[str, Any]) -> None:
    """Store a row in the place of any that has its id."""
    connection.execute(sql.delete(table).where(table.c.id == row["id"]))
    connection.execute(sql.insert(table), row)


def _require_file(gradebook: GradebookSettings, path: Path, *, create: bool) -> None:
    """Make sure that SQLite's file exists, or say why it does not."""
    if path.is_file():
        return
    layout, stray = gradebook.layout, misplaced(path)
    if stray and any(layout.folder("release", name).exists() for name in layout.assignments()):
        cause = f"The gradebook was written to {stray}, as a `?` or `%` in the course's path was read as part of a URL."
        fix = f"Move that file here. For nbgrader to find it too, set c.CourseDirectory.db_url = {gradebook.url!r}."
        raise InputError(shown(path), cause, fix)
    if not create:
        raise InputError(shown(path), "There is no gradebook yet.", "Run `autograder build` first.")
    path.touch(0o644)


@cache
def _engine(url: sql.URL) -> sql.Engine:
    """An engine, cached for its compiled statements. It holds no connection, so it never blocks the formgrader."""
    arguments = {"timeout": BUSY_SECONDS, "isolation_level": None} if url.get_backend_name() == "sqlite" else {}
    return sql.create_engine(url, poolclass=sql.NullPool, connect_args=arguments)


def _begin_in_sqlite(connection: sql.Connection, *, write: bool) -> None:
    """Begin the transaction by hand, since Python's driver would begin none before CREATE TABLE or SELECT."""
    if write:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        connection.exec_driver_sql("PRAGMA query_only = ON")
        connection.exec_driver_sql("BEGIN")


@contextmanager
def transaction(gradebook: GradebookSettings, *, write: bool = False, create: bool = False) -> Iterator[sql.Connection]:
    """One consistent view of the gradebook, committed at the end of the `with` block.

    Without `write`, SQLite refuses any change. A writer takes its lock before it reads, so that it overwrites no mark
    that was given meanwhile. `create` makes the gradebook's file if there is none.

    The formgrader waits 5 seconds for the gradebook, and then fails every save until it is restarted. So nothing slow
    belongs inside: no import, no plug-in, and no reading or writing of folders.
    """
    where: object = "c.CourseDirectory.db_url"
    try:
        url = sql.make_url(gradebook.url)
        where = shown(gradebook.file) if gradebook.file else url
        if gradebook.file:
            _require_file(gradebook, gradebook.file, create=create)
            if write:
                share(gradebook.layout, gradebook.file)
        with _engine(url).begin() as connection:
            if url.get_backend_name() == "sqlite":
                _begin_in_sqlite(connection, write=write)
            yield connection
    except (SQLAlchemyError, ImportError) as error:
        cause = f"The gradebook cannot be used: {str(getattr(error, 'orig', None) or error).splitlines()[0]}."
        fix = "Check the free disk space and your right to write. One from an old nbgrader needs `nbgrader db upgrade`."
        raise InputError(where, cause, fix) from None
