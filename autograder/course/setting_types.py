"""A course's settings as small typed groups. A module takes the group that it needs, and `settings.py` reads them.

The defaults repeat nbgrader's, and a test compares the two.
"""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, field
from traitlets.config.loader import Config

from autograder.course.layout import Layout

Positive = Annotated[int, Meta(gt=0)]
DEFAULT_CELL_SECONDS = 30


class Options(Struct, frozen=True, kw_only=True):
    """Our own settings for running and reading work, `c.Autograder`. docs/reference.md describes each."""

    readable_paths: tuple[str, ...] = ()
    network: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    notebook_seconds: Positive | None = None
    memory_mb: Positive = 2048
    processes: Positive = 128
    disk_mb: Positive = 512
    output_mb: Positive = 16
    max_notebook_mb: Positive = 50
    max_cells: Positive = 2000
    max_files: Positive = 2000
    max_submission_mb: Positive = 200
    practice_hints: bool = False


AttemptRule = Literal["latest", "best", "latest_on_time"]


class TermRules(Struct, frozen=True, kw_only=True):
    """Those of our settings, `c.Autograder`, that are the rules of a term. docs/term.md describes each."""

    late_percent_per_day: Annotated[float, Meta(ge=0, le=100)] = 0
    grace_minutes: Annotated[float, Meta(ge=0, le=1_000_000)] = 0
    slip_days: Annotated[int, Meta(ge=0)] = 0
    attempt: AttemptRule = "latest"


class Markers(Struct, frozen=True):
    """The begin and end marker of each kind of region."""

    solution: tuple[str, str] = ("BEGIN SOLUTION", "END SOLUTION")
    hidden_tests: tuple[str, str] = ("BEGIN HIDDEN TESTS", "END HIDDEN TESTS")
    mark_scheme: tuple[str, str] = ("BEGIN MARK SCHEME", "END MARK SCHEME")


class SourceSettings(Struct, frozen=True, kw_only=True):
    """The settings for reading an instructor's source and turning it into a release."""

    layout: Layout
    markers: Markers
    student_owned: dict[str, list[str]]  # By assignment: the support files that students edit and hand in.
    nbgrader_config: Config  # For nbgrader's own preprocessors,
    db_url: str  # which are also told where the gradebook is.


class RunSettings(Struct, frozen=True, kw_only=True):
    """The settings for running and scoring notebooks. The defaults suit a notebook that has no course."""

    options: Options = field(default_factory=Options)
    cell_seconds: int | None = DEFAULT_CELL_SECONDS  # None where the course has turned the time-out off.
    readable: tuple[str, ...] = ()  # `options.readable_paths`, as real paths that exist.
    private: tuple[str, ...] = ()  # Where answers, submissions, grades and secrets lie.
    ignored_stderr: str = ""  # A regular expression for what a test may write to stderr and still pass.


class LateRule(Struct, frozen=True, kw_only=True):
    """What the configuration says about late work."""

    term: TermRules
    is_nbgraders: bool  # A plug-in of nbgrader's works the penalty out, and not `term`.
    earns_zero: bool  # That plug-in is nbgrader's own, which takes all the points.
    is_waived: bool  # It says outright that late work costs nothing, which is more than saying nothing.
    nbgrader_config: Config  # For nbgrader's plug-in, if there is one.

    @property
    def has_penalty(self) -> bool:
        """Whether late work can cost points."""
        return self.is_nbgraders or self.term.late_percent_per_day > 0


class ExchangeClock(Struct, frozen=True):
    """The zone and the format in which nbgrader's exchange writes the time of a submission."""

    zone: str = "UTC"
    format: str = "%Y-%m-%d %H:%M:%S.%f %Z"


class GradebookSettings(Struct, frozen=True, kw_only=True):
    """The settings for reading and writing the gradebook and autograded/."""

    layout: Layout
    url: str
    file: Path | None  # The file that `url` names, if it is SQLite's.
    course_id: str
    late_rule: LateRule
    clock: ExchangeClock
