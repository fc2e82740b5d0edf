"""The instructor's side of a test: its checks, and what the reference and each variant of it give on them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from types import CodeType
from typing import Any, NamedTuple

from .base import Check, Outcome
from .data import has_labels
from .generators import generators_kept, seed_generators
from .notebook import Namespace

DECLARED = "__checks__"  # The list, among a released test's globals, that collects its checks.

Code = tuple[tuple[str, str], ...]  # Pieces of the notebook: the grade_id of an answer or "", and the source.


class Variant(NamedTuple):
    """Another text for an answer cell: a named mistake or, with an empty id, another right answer."""

    answer: str
    id: str
    explanation: str
    source: str


@lru_cache(maxsize=512)
def _compiled(source: str) -> CodeType:
    return compile(source, "<hidden test>", "exec", dont_inherit=True)


class Reference:
    """One hidden region with the notebook's code that it needs. Each outcome is worked out once."""

    def __init__(self, test: str, code: Code) -> None:
        self._test, self.code = test, code
        self._outcomes: dict[Code, dict[int, list[Outcome]]] = {}

    @cached_property
    def names(self) -> dict[str, Any]:
        """The namespace of a notebook that holds the reference answers."""
        return self._run(())

    @cached_property
    def checks(self) -> list[Check]:
        checks: list[Check] = []
        with generators_kept():
            seed_generators(1)
            exec(_compiled(self._test), {**self.names, DECLARED: checks})
        return checks

    def outcomes(self, check: Check, swaps: Code) -> list[Outcome]:
        """What a check sees in a notebook that has these texts in place of the reference's answers."""
        if swaps not in self._outcomes:
            notebook = Namespace(self._run(swaps) if swaps else self.names)
            self._outcomes[swaps] = {id(one): one.observe(notebook) for one in self.checks}
            for one in () if swaps else self.checks:
                one.with_labels = has_labels([outcome.value for outcome in self._outcomes[swaps][id(one)]])
        return self._outcomes[swaps][id(check)]

    def _run(self, swaps: Code) -> dict[str, Any]:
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
    """A region's reference, with the alternatives and the named mistakes of its answers."""

    def __init__(self, reference: Reference, answers: Mapping[str, str], variants: Sequence[Variant]) -> None:
        self.reference, self.answers, self._variants = reference, answers, variants

    def variants_of(self, check: Check) -> list[Variant]:
        cells = {self.answers.get(name) for name in check.names}
        return [variant for variant in self._variants if variant.answer in cells]

    def outcomes(self, check: Check, *variants: Variant) -> list[Outcome]:
        return self.reference.outcomes(check, tuple((variant.answer, variant.source) for variant in variants))
