"""A download's contents as plain data."""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from autograder.disk.zips import ZipMember

System = Literal["canvas", "moodle", "blackboard", "brightspace", "gradescope"]


class Identity(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a download or a roster says about one person or group."""

    id: str = ""  # The id that the LMS uses in downloads.
    username: str = ""
    number: str = ""  # The institution's student number.
    email: str = ""
    name: str = ""
    first_name: str = ""
    last_name: str = ""

    @property
    def full_name(self) -> str:
        return f"{self.first_name} {self.last_name}".strip() or self.name

    @property
    def is_anonymous(self) -> bool:
        return self.id.startswith("anon_")


class Stamp(Struct, frozen=True):
    """A time as the LMS wrote it."""

    local: datetime
    zone: str = ""  # An offset, an abbreviation or nothing.


class Upload(Struct, frozen=True):
    name: str  # As the student named it.
    entry: ZipMember
    reply: str = ""  # How the name of a feedback file for it must begin.


class Attempt(Struct, kw_only=True):
    """What was handed in at one time."""

    authors: tuple[Identity, ...]
    uploads: list[Upload] = field(default_factory=list)
    order: int | None = None  # Grows from one of a student's attempts to the next.
    stamp: Stamp | None = None
    late: bool = False
    is_empty: bool = False  # Its only upload is the LMS's receipt.


class Download(Struct, frozen=True, kw_only=True):
    system: System
    attempts: list[Attempt]
    unplaced: list[str]  # Each path, with the reason.
    title: str = ""  # The LMS's name for the assignment, if the zip gives it.
