"""What goes into the engine and what comes out: plain data, so that a job can run on another machine."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from autograder.diagnosis import Diagnosis

MB = 2**20
TEXT_LIMIT, LINE_LIMIT = 4000, 200
Text = Annotated[str, Meta(max_length=TEXT_LIMIT)]
Files = dict[str, bytes]


class Policy(Struct, frozen=True, kw_only=True):
    """What a child may do."""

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


class Step(Struct, frozen=True):
    """One code cell."""

    source: str
    kind: Literal["code", "test", "sealed"] = "code"
    methods: tuple[str, ...] | None = None  # What a sealed test may call on a student's objects. None allows all.
    preamble: str = ""  # What the judge runs before a sealed test.


class Program(Struct, frozen=True):
    """One notebook."""

    steps: tuple[Step, ...]
    seed: int
    seconds: float  # For its cells together, and as much again for its sealed tests.


class Job(Struct, frozen=True):
    """One submission: its notebooks run one after another, each on the files that the last one left."""

    programs: tuple[Program, ...]
    files: Files  # Besides the instructor's, which a runner has already.
    preload: tuple[str, ...] = ()  # Installed modules worth importing once for all jobs.
    learn: bool = False  # Report the modules that were imported. Only for the instructor's own code.


class Stream(Struct, tag_field="output_type", tag="stream"):
    name: Literal["stdout", "stderr"]
    text: str


class Display(Struct, tag_field="output_type", tag="display_data"):
    data: dict[str, str]
    metadata: dict[str, dict[Literal["width", "height"], int]]


class Result(Display, tag="execute_result"):
    execution_count: None = None


class Traceback(Struct, tag_field="output_type", tag="error"):
    ename: Text
    evalue: Text
    traceback: list[str]


Output = Stream | Display | Result | Traceback


class Failure(Struct, frozen=True, kw_only=True):
    """The exception that ended a cell."""

    kind: Text  # The nearest built-in type: a class of the student's could carry hidden inputs in its name.
    text: Text
    line: int = 0  # In the cell that was run.
    student_line: Text = ""
    diagnosis: Diagnosis | None = None  # From `autograder.checks`.


class Report(Struct, kw_only=True, omit_defaults=True):
    """A child's word on one cell. From a student's process, it is only a claim."""

    outputs: Annotated[list[Output], Meta(max_length=2000)] = field(default_factory=list)
    failure: Failure | None = None
    value: bool | float | None = None  # The last expression, if it is a truth value or a number.
    stderr: Text = ""  # Apart from warnings.
    denials: Annotated[tuple[Text, ...], Meta(max_length=20)] = ()
    methods: tuple[str, ...] = ()  # What a sealed test called on the student's objects.
    clean: bool = False  # A sealed test left the judge as it found it.
    lost: bool = False  # The student's process ended or spoke nonsense in a sealed test, or its shell is broken.


class Outcome(Struct, kw_only=True):
    """How one step ended. `fault` is the engine's own."""

    ending: Literal["finished", "timed_out", "crashed", "unreached", "fault"]
    report: Report = field(default_factory=Report)
    exposed: bool = False  # An earlier test's hidden inputs may have been within the notebook's reach.


class Run(Struct, kw_only=True):
    outcomes: list[list[Outcome]]  # By program, then by step.
    seconds: list[float]
    files: Files = field(default_factory=dict)  # What the notebooks wrote. A folder's name ends in a slash.
    modules: tuple[str, ...] = ()


# A denial is one of these, or a path after FILE.
NETWORK, MEMORY, PROCESSES, DISK, OBJECT, FILE = "network", "memory", "processes", "disk", "object", "file "
