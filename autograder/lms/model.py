"""A download's contents as plain data."""

from typing import Literal

from msgspec import Struct, field

from autograder.course.times import WrittenTime
from autograder.disk.zips import ZipMember

System = Literal["canvas", "moodle", "blackboard", "brightspace", "gradescope", "plain"]  # Plain is no LMS's.
RECEIPT = "receipt.txt"  # The only upload of an empty attempt.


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
        """The first and last names where they are known apart, or else the name as it was written."""
        return f"{self.first_name} {self.last_name}".strip() or self.name

    @property
    def is_anonymous(self) -> bool:
        """Whether Canvas hides who this is, for anonymous grading."""
        return self.id.startswith("anon_")


class UploadedFile(Struct, frozen=True):
    """One file that a student handed in."""

    name: str  # As the student named it.
    entry: ZipMember
    feedback_prefix: str = ""  # How the name of a feedback file must begin, for the LMS to attach it to this file.


class Attempt(Struct, kw_only=True):
    """What was handed in at one time."""

    authors: tuple[Identity, ...]
    uploads: list[UploadedFile] = field(default_factory=list)
    order: int | None = None  # Grows from one of a student's attempts to the next.
    time: WrittenTime | None = None
    is_time_given: bool = False  # The time is the grader's, from `--times`.
    is_superseded: bool = False  # The LMS counts another attempt, even if that is older.
    late: bool = False  # As Canvas flags it.
    is_empty: bool = False  # Its only upload is the LMS's receipt.


class Download(Struct, frozen=True, kw_only=True):
    """An LMS's zip of one assignment's submissions."""

    system: System
    attempts: list[Attempt]
    unplaced: list[str]  # Each path that belongs to no student, with the reason.
    title: str = ""  # The LMS's name for the assignment, if the zip gives it.
