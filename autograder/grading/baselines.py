"""How the reference solution fared, as plain data. A student's results are read against it."""

from msgspec import Struct, field

from autograder.engine.job import Denial, Painted, Seen


class CellDenial(Struct, frozen=True):
    """A denial, with the cell in which it happened."""

    cell: str  # Its grade_id, or else the start of its released text.
    what: Denial


class Baseline(Struct, frozen=True, kw_only=True):
    """How the reference solution fared on one test."""

    fault: str = ""  # Why the reference failed the test, if it did.
    denials: tuple[CellDenial, ...] = ()  # What the reference had been denied by the end of this test.
    trust: int = 0  # How much the test had to take from the notebook: see `seals.Trust`.
    methods: tuple[str, ...] | None = None  # The methods that the test called on the reference's objects.
    changed: tuple[str, ...] = ()  # The names from given cells that the reference had changed.
    leaves_generators_alone: bool = False  # The test's own code drew no random numbers.
    stderr: str = ""  # What the test's own code wrote to stderr, less any digits.
    fails_only_sealed: bool = False  # The reference passes as ordinary Python, but not in the judge.
    fails_as_ordinary: bool = False  # The other way round, so the judge alone decides.
    seen: tuple[Seen, ...] = ()  # What its plain statements got from the reference's answers.


class ReferenceRun(Struct, frozen=True, kw_only=True):
    """What running the reference solution showed about an assignment."""

    baselines: dict[str, dict[str, Baseline]] = field(default_factory=dict)  # By notebook, then by grade_id.
    seconds: dict[str, float] = field(default_factory=dict)  # The time that each notebook took.
    modules: tuple[str, ...] = ()  # Every module that it imported, so that they can be loaded once for the class.
    pictures: dict[str, Painted] = field(default_factory=dict)  # Of its frozen figures, by digest.

    @property
    def faults(self) -> dict[tuple[str, str], str]:
        """Why the reference fails each test that it fails, by notebook and grade_id."""
        return {
            (notebook, grade_id): baseline.fault
            for notebook, tests in self.baselines.items()
            for grade_id, baseline in tests.items()
            if baseline.fault
        }
