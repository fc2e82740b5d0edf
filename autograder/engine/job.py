"""What goes into the engine and what comes out: plain data, so that a job can run on another machine."""

import ast
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from autograder.diagnosis import Diagnosis
from autograder.disk import MB
from autograder.disk.contents import Files

TEXT_LIMIT = 4000  # Characters in a message.
LINE_LIMIT = 200  # Characters in a quoted line of code.
MOST_WATCHED = 200  # Expressions in one test.
MOST_FORMS = 50  # The values that are noted of one expression.
# The prefixes of the file names under which cells and tests are compiled: see `cell_filename`.
CODE, TEST = "/tmp/ipykernel_1/cell-", "/tmp/ipykernel_1/test-"
FROZEN = "frozen:"  # With a digest after it, this stands in an output for the picture of a frozen figure.
FROZEN_ROOM = 4 * MB  # For one notebook's frozen figures. Any more are drawn at once.

Text = Annotated[str, Meta(max_length=TEXT_LIMIT)]
Ending = Literal["finished", "timed_out", "crashed", "unreached", "fault"]
Span = tuple[int, int, int, int]  # The line and column at which an expression starts, and those at which it ends.
ValueKind = Literal[
    "None", "truth value", "number", "string", "list", "tuple", "dict", "set", "generator",
    "NumPy array", "DataFrame", "Series", "Tensor", "object",
]  # fmt: skip


class Policy(Struct, frozen=True, kw_only=True):
    """What a kernel or a judge may do, and how much it may use."""

    sandbox: bool
    readable: tuple[str, ...] = ()
    private: tuple[str, ...] = ()  # Closed even where they lie inside something readable.
    network: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    cell_seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    output_mb: int


class Seal(Struct, frozen=True, kw_only=True):
    """The settings for running one plain sealed test, both in the judge and as ordinary Python in the kernel.

    A plain test is made of ordinary statements, such as `assert`, rather than of `autograder.checks`.
    """

    given: tuple[tuple[str, tuple[str, ...]], ...] = ()  # Statements for the judge to run first, each with its names.
    borrowed: frozenset[str] = frozenset()  # Names to take from the notebook, even if the judge has them too.
    shared: frozenset[str] = frozenset()  # Names that the test sets for the notebook's functions to read.
    watched: tuple[str, ...] = ()  # Names that given cells set. The kernel reports those that have changed.
    definitions: str = ""  # What other cells may need of the visible part: its imports, functions and classes.
    published: frozenset[str] = frozenset()  # The other names that the visible part sets.
    builtins: tuple[str, ...] = ()  # The builtins that its text uses.
    methods: tuple[str, ...] | None = None  # What it may ask of a student's objects. None allows all.
    is_seeded: bool = False  # The instructor's notebook has seeded a generator by now.
    follows_generators: bool = False  # It draws from the notebook's own random stream, and not from a fresh one.


class Watch(Struct, frozen=True):
    """The expressions of a plain test whose values would explain a failure. Those on visible lines come first."""

    values: tuple[Span, ...]  # Where it uses an answer.
    sides: tuple[Span, ...]  # What its visible assertions compare.
    is_of_reference: bool = False  # Report the values even if the test passes.


class Step(Struct, frozen=True, omit_defaults=True):
    """One code cell."""

    source: str  # The code. A test's checks are not part of it.
    is_test: bool = False
    released: str | None = None  # What the student has of a test, if `source` holds more code than that.
    visible_lines: int = 0  # How many of a test's lines run before any hidden one.
    seal: Seal | None = None
    checks: tuple[str, ...] = ()  # The arguments of each `run_test` that a build made of its hidden regions.
    is_given: bool = False  # It is one of the instructor's own cells, unchanged, and no test.
    sets_given: tuple[str, ...] = ()  # The watched names that a given cell sets.
    watch: Watch | None = None
    prints: str = ""  # What a wholly visible test prints whatever the answer is, such as "Well done".


class Program(Struct, frozen=True):
    """One notebook: its code cells in order."""

    steps: tuple[Step, ...]
    seed: int
    seconds: float  # For each pass through its cells, and as much again for its checks.


class Job(Struct, frozen=True):
    """One submission: its notebooks run one after another, each on the files that the last one left."""

    programs: tuple[Program, ...]
    files: Files  # Besides the instructor's, which a runner has already.
    preload: tuple[str, ...] = ()  # Installed modules worth importing once for all jobs.
    learn: bool = False  # Report the modules that were imported. Only for the instructor's own code.
    judges_plain_tests: bool = True  # Otherwise a plain sealed test runs only as ordinary Python.
    draws: bool = True  # Whether anyone will see the figures of the cells that are not tests.
    known_pictures: frozenset[str] = frozenset()  # The digests of the figures that need not be drawn.
    cell_seconds: float | None = None  # In place of the policy's.
    patience: float | None = None  # The seconds of any one step after which the job is handed back unfinished.


class Stream(Struct, tag_field="output_type", tag="stream"):
    """Text that a cell printed. Like every `Output`, it has the notebook format's own fields."""

    name: Literal["stdout", "stderr"]
    text: str


class Display(Struct, tag_field="output_type", tag="display_data"):
    """Something that a cell displayed, by MIME type. Pictures are in base64."""

    data: dict[str, str]
    metadata: dict[str, dict[Literal["width", "height"], int]]


class ExecuteResult(Display, tag="execute_result"):
    """The displayed value of a cell's last expression."""

    execution_count: None = None


class Traceback(Struct, tag_field="output_type", tag="error"):
    """An exception as a notebook shows it."""

    ename: Text
    evalue: Text
    traceback: list[str]


Output = Stream | Display | ExecuteResult | Traceback


class Form(Struct, frozen=True, array_like=True):
    """A value's kind, with its shape or length if it has one."""

    kind: ValueKind
    shape: tuple[int, ...] | None


class Seen(Struct, frozen=True, array_like=True):
    """What one of a `Watch`'s values was, each time that the test came to it."""

    forms: Annotated[tuple[Form, ...], Meta(max_length=MOST_FORMS)]
    digest: Text  # Of all those values. It is empty if one of them is not known.


class Failure(Struct, frozen=True, kw_only=True):
    """The exception that ended a cell."""

    kind: Text  # The nearest built-in type: a class of the student's could carry hidden inputs in its name.
    text: Text
    line: int = 0  # In the cell that was run.
    inner_line: int = 0  # The same, unless `line` called a function of that cell: then the line in that function.
    sides: dict[int, Text] = {}  # The values that a failed assertion compared, by their index in the `Watch`.
    student_line: Text = ""
    diagnosis: Diagnosis | None = None  # From `autograder.checks`.
    # Where a check says that the student may not be to blame: the test itself, an unclear time, or unreadable code.
    doubt: Literal["test", "clock", "code"] | None = None


class Denied(StrEnum):
    """The kinds of thing that a notebook can ask for and not get."""

    NETWORK = auto()
    MEMORY = auto()
    PROCESSES = auto()
    DISK = auto()
    KEYBOARD = auto()
    SCREEN = auto()
    GPU = auto()
    MAGIC = auto()
    PROGRAM = auto()
    IMPORT = auto()  # A name that the installed version of a library lacks.
    STAND_IN = auto()  # A use of a test's object that the judge does not allow.
    FILE = auto()  # A path that the sandbox refused.
    ELSEWHERE = auto()  # A path on some other machine.
    LIBRARY = auto()  # One that is not installed.


class Denial(Struct, frozen=True):
    """One thing that a notebook asked for and did not get."""

    kind: Denied
    name: Text = ""  # The path or the library, where it is known.


class Report(Struct, kw_only=True, omit_defaults=True, tag=True):
    """What a child says happened in one cell. From a student's process, it is only a claim."""

    outputs: Annotated[list[Output], Meta(max_length=2000)] = field(default_factory=list)
    frozen: dict[str, bytes] = {}  # The figures that stand in `outputs` as placeholders, by digest.
    failure: Failure | None = None
    value: bool | float | None = None  # The last expression, if it is a truth value or a number.
    diagnosis: Diagnosis | None = None  # What a `check_score` says of the points in `value`.
    seen: Annotated[tuple[Seen, ...], Meta(max_length=MOST_WATCHED)] = ()  # In the order of the test's `Watch`.
    stderr: Text = ""  # Apart from warnings.
    denials: Annotated[tuple[Denial, ...], Meta(max_length=20)] = ()
    methods: tuple[str, ...] = ()  # What a sealed test asked of the student's objects.
    borrowed: tuple[str, ...] = ()  # The names that it took from the notebook.
    drew: bool = False  # Its own text drew random numbers, or seeded them.
    changed: tuple[str, ...] = ()  # Its watched names that no longer hold what the given cells made.
    awaits_hidden_cases: bool = False  # The public examples of its checks have not settled them.
    lost: bool = False  # The student's process ended or spoke nonsense in a sealed test, or its shell is broken.

    @property
    def said(self) -> list[Output]:
        """What a test printed and displayed: its outputs, less any traceback and the score on its last line."""
        left_out = Traceback if self.value is None else Traceback | ExecuteResult
        return [output for output in self.outputs if not isinstance(output, left_out)]


class Loop(Struct, frozen=True):
    """The `while` loop in which a step ran out of time. Its words all stand in the submission."""

    line: str  # Its first.
    unchanged: tuple[str, ...] = ()  # The variables on that line which keep their values.
    receding: tuple[str, ...] = ()  # And those that move away from their bounds.
    is_endless: bool = False  # That is proved.


class Outcome(Struct, kw_only=True):
    """How one step ended.

    It is `unreached` if the notebook's time ran out first, and a `fault` if the engine itself failed.
    """

    ending: Ending
    report: Report = field(default_factory=Report)
    loop: Loop | None = None  # Only if it timed out.


class Outcomes(Struct, kw_only=True):
    """How one step ended in each pass."""

    shown: Outcome  # With no hidden text within the notebook's reach. All of it is safe to show to the student.
    ordinary: Outcome  # With every plain test in its place, as nbgrader runs it.
    judged: Outcome | None = None  # A plain sealed test in the judge.
    checked: Outcome | None = None  # A test's checks in the judge.
    finished_in_judged_pass: bool = False  # Only for a step that the judged pass ran in the kernel.


class Painted(Struct, frozen=True):
    """What came of drawing a frozen figure."""

    png: str = ""  # In base64. It is empty if drawing failed.
    complaints: Text = ""  # The warnings and the error.


class Run(Struct, kw_only=True):
    """Everything that came of one job."""

    outcomes: list[list[Outcomes]]  # By program, then by step.
    seconds: list[float]  # By program: the time of its longest pass.
    files: Files = field(default_factory=dict)  # What the notebooks wrote. A folder's name ends in a slash.
    modules: tuple[str, ...] = ()  # What was imported, for a job with `learn`.
    pictures: dict[str, Painted] = {}  # Of the frozen figures that were not known, by digest.
    is_handed_back: bool = False  # It outlasted the job's `patience`, and has no outcomes.


def lines_of(sources: Iterable[str]) -> frozenset[str]:
    """The lines of these cells, as a failure would quote them."""
    return frozenset(line.strip()[:LINE_LIMIT] for source in sources for line in source.split("\n"))


def span_of(node: ast.expr | ast.stmt) -> Span:
    """Where a node stands in its cell."""
    return node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0


def cell_filename(number: int, *, is_test: bool = False) -> str:
    """The name that a cell's code is compiled under, such as `/tmp/ipykernel_1/cell-3.py`.

    No such file exists. Libraries such as Numba know a kernel's cells by their folder.
    """
    return f"{TEST if is_test else CODE}{number}.py"
