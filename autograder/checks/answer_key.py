"""The answer key of a hidden region: its checks, and what the reference and each variant of it give on them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any, NamedTuple

from .check import CaseOutcome, Check
from .generators import generators_kept, seed_generators
from .observe import Namespace
from .plain_data import has_labels

DECLARED = "__checks__"  # The list, among a released test's globals, that collects its checks.

Code = tuple[tuple[str, str], ...]  # Pieces of the notebook: the grade_id of an answer or "", and the source.


class Variant(NamedTuple):
    """Another text for an answer cell: a named mistake or, with an empty id, another right answer."""

    answer: str  # The grade_id of the cell.
    id: str
    explanation: str
    source: str


@lru_cache(maxsize=512)
def _compiled(source: str) -> CodeType:
    return compile(source, "<hidden test>", "exec", dont_inherit=True)


class Reference:
    """Runs one hidden region, with the instructor's code that it needs. Each outcome is worked out once."""

    def __init__(self, test: str, code: Code) -> None:
        self._test = test
        self.code = code
        self._outcomes: dict[Code, dict[int, list[CaseOutcome]]] = {}  # By the swaps, and then by the check's id.

    @cached_property
    def names(self) -> dict[str, Any]:
        """The namespace of a notebook that holds the reference answers."""
        return self._run(())

    @cached_property
    def checks(self) -> list[Check]:
        """The checks that the region declares when it runs among the reference's names."""
        checks: list[Check] = []
        with generators_kept():
            seed_generators(1)
            exec(_compiled(self._test), {**self.names, DECLARED: checks})
        return checks

    def outcomes(self, check: Check, swaps: Code) -> list[CaseOutcome]:
        """A check's outcomes on the reference, with each (grade_id, source) of `swaps` in place of that answer."""
        if swaps not in self._outcomes:
            self._outcomes[swaps] = self._observe_all(swaps)
        return self._outcomes[swaps][id(check)]

    def _observe_all(self, swaps: Code) -> dict[int, list[CaseOutcome]]:
        """Observe every check of the region in one run of the code. The outcomes are given by the check's id."""
        notebook = Namespace(self._run(swaps) if swaps else self.names)
        outcomes = {id(check): check.observe(notebook) for check in self.checks}
        if not swaps:
            for check in self.checks:
                check.with_labels = has_labels([outcome.value for outcome in outcomes[id(check)]])
        return outcomes

    def _run(self, swaps: Code) -> dict[str, Any]:
        """Run the instructor's code with these texts in place of its answers, and return the names that it sets."""
        names: dict[str, Any] = {"__name__": "__main__"}
        with generators_kept():
            seed_generators(0)
            for answer, source in self.code:
                try:
                    exec(_compiled(dict(swaps).get(answer, source)), names)
                except Exception:
                    if not swaps:  # A mistake may well break a cell, as it does for the student.
                        raise
        return names


class Key:
    """A region's answer key: its reference, with the alternatives and the named mistakes of its answers."""

    def __init__(self, reference: Reference, answers: Mapping[str, str], variants: Sequence[Variant]) -> None:
        self.reference = reference
        self.answers = answers  # For each name that is checked, the grade_id of the answer that sets it.
        self._variants = variants

    def variants_of(self, check: Check) -> list[Variant]:
        """The alternatives and the mistakes of the answers that a check looks at."""
        cells = {self.answers.get(name) for name in check.names}
        return [variant for variant in self._variants if variant.answer in cells]

    def outcomes(self, check: Check, *variants: Variant) -> list[CaseOutcome]:
        """What a check sees of the reference answers, with any of these variants swapped in."""
        return self.reference.outcomes(check, tuple((variant.answer, variant.source) for variant in variants))
