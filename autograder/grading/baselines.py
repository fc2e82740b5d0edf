"""How the reference solution fared, as plain data. A student's results are read against it."""

from msgspec import Struct, field

from autograder.engine.job import Denial


class CellDenial(Struct, frozen=True):
    """A denial, with the cell in which it happened."""

    cell: str  # Its grade_id, or else the start of its released text.
    what: Denial


class Baseline(Struct, frozen=True, kw_only=True):
    """How the reference solution fared on one test."""

    fault: str = ""  # Why it failed.
    denials: tuple[CellDenial, ...] = ()  # What it had been denied by then.
    trust: int = 0  # How much the test had to take from the notebook: see `seals.Trust`.
    methods: tuple[str, ...] | None = None  # What the test asked of its objects.
    changed: tuple[str, ...] = ()  # The given names that it had changed.
    leaves_generators_alone: bool = False  # The test's own text drew no random numbers.
    stderr: str = ""  # What that text wrote there, less its numbers.
    fails_only_sealed: bool = False
    fails_as_ordinary: bool = False  # The judge alone then decides.


class ReferenceRun(Struct, frozen=True, kw_only=True):
    baselines: dict[str, dict[str, Baseline]] = field(default_factory=dict)  # By notebook, then by grade_id.
    seconds: dict[str, float] = field(default_factory=dict)
    modules: tuple[str, ...] = ()  # All that it imported, on the way or late.

    @property
    def faults(self) -> dict[tuple[str, str], str]:
        return {
            (notebook, grade_id): baseline.fault
            for notebook, tests in self.baselines.items()
            for grade_id, baseline in tests.items()
            if baseline.fault
        }
