"""The answer key of a hidden region: its checks, and what the reference and each variant of it give on them."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from inspect import isfunction
from types import CodeType
from typing import Any, NamedTuple
from weakref import WeakSet

from ..code.imports import module_name
from .check import CaseOutcome, Check
from .generators import generators_kept, seed_generators
from .observe import Namespace, Sources
from .own_modules import WORKED, WorkedModules

DECLARED = "__checks__"  # The list, among a released test's globals, that collects its checks.
SUBJECTS = "__subjects__"  # The dict, among those globals, with the fields of a `Subject` for each expression.
_ANSWER_CLASSES: WeakSet[type] = WeakSet()

# Pieces of the notebook, each with the grade_id of its answer or "", and worked modules, each with its path.
Code = tuple[tuple[str, str], ...]


class Variant(NamedTuple):
    """Another text for an answer cell: a named mistake or, with an empty id, another right answer."""

    answer: str  # The grade_id of the cell.
    id: str
    explanation: str
    source: str


class Subject(NamedTuple):
    """What a build found out about the text of one check of an expression or of source code."""

    judged: tuple[str, ...]  # The names of the answer that it tests, which is the last one that it reaches.
    students: tuple[str, ...] = ()  # All the names that it takes from the student's notebook.
    is_pasteable: bool = False  # It uses no name that only hidden regions set.
    mistakes: tuple[str, ...] = ()  # The ids of those that are written in its region.
    given: tuple[str, ...] = ()  # For `check_source`: the instructor's own statements.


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
    def _solved(self) -> "_Solution":
        return _Solution(self.code, ())

    @cached_property
    def checks(self) -> list[Check]:
        """The checks that the region declares when it runs among the reference's names."""
        checks: list[Check] = []
        with generators_kept(), self._solved.modules.importable():
            seed_generators(1)
            exec(_compiled(self._test), {**self._solved.names, DECLARED: checks})
        return checks

    def replacement_for(self, name: str, answer: str) -> dict[str, Any]:
        """The reference's value for a checked name of this answer, as a repair."""
        path, _, own_name = answer.rpartition(":")
        if path:
            return {answer: getattr(self._solved.modules.loaded[module_name(path)], own_name)}
        root = name.partition(".")[0]
        return {root: self._solved.names[root]}

    def outcomes(self, check: Check, swaps: Code) -> list[CaseOutcome]:
        """What a check sees in a notebook that has these texts in place of the reference's answers."""
        if swaps not in self._outcomes:
            if swaps:  # A check learns from the reference how to read any other notebook.
                self.outcomes(check, ())
            self._outcomes[swaps] = self._observe_all(swaps)
        return self._outcomes[swaps][id(check)]

    def _observe_all(self, swaps: Code) -> dict[int, list[CaseOutcome]]:
        """Observe every check of the region in one run of the code. The outcomes are given by the check's id."""
        checks = self.checks
        solution = _Solution(self.code, swaps) if swaps else self._solved
        notebook = Namespace(solution.names, lambda: solution.sources)
        with solution.modules.importable():
            return {
                id(check): check.observe(notebook) if swaps else check.observe_reference(notebook) for check in checks
            }


class _Solution:
    """The instructor's code, run with some texts in place of its answers. `names` are those that it sets."""

    def __init__(self, code: Code, swaps: Code) -> None:
        texts = {answer.partition(":")[0]: source for answer, source in swaps}  # A module is swapped whole.
        pieces = [(answer, texts.get(answer, source)) for answer, source in code]
        cells = [(answer, source) for answer, source in pieces if not answer.endswith(".py")]
        modules = {path: source for path, source in pieces if path.endswith(".py")}
        self.sources = Sources([source for _, source in cells], modules)
        self.modules = WorkedModules(modules)
        self.names: dict[str, Any] = {"__name__": "__main__"}
        with generators_kept(), self.modules.importable():
            seed_generators(0)
            for answer, source in cells:
                try:
                    self._run(source, is_answer=bool(answer))
                except Exception:
                    if not swaps:  # A mistake may well break a cell, as it does for the student.
                        raise

    def _run(self, source: str, *, is_answer: bool) -> None:
        before = set(map(id, self.names.values()))
        exec(_compiled(source), self.names)
        if is_answer:
            made = (value for value in self.names.values() if id(value) not in before)
            _ANSWER_CLASSES.update(one for one in made if isinstance(one, type) and one.__module__ == "__main__")


def is_answer_code(value: Any) -> bool:
    """Whether this is a class from one of the reference's answer cells, or a class or function of a worked module."""
    if isinstance(value, type):
        return value in _ANSWER_CLASSES or any(map(is_answer_code, filter(isfunction, vars(value).values())))
    return isfunction(value) and WORKED in value.__globals__


class Key:
    """A region's answer key: its reference, with the alternatives and the named mistakes of its answers."""

    def __init__(self, reference: Reference, answers: Mapping[str, str], variants: Sequence[Variant]) -> None:
        self.reference = reference
        self.answers = answers  # For each name that is checked, the grade_id of the answer that sets it.
        self._variants = variants

    def variants_of(self, check: Check) -> list[Variant]:
        """The alternatives and the mistakes of the answers that a check looks at."""
        cells = {self.answers.get(name) for name in check.names}
        variants = [variant for variant in self._variants if variant.answer in cells]
        if check.own_mistakes:  # The answer's other mistakes may be slow or have loops too, but only by chance.
            return [variant for variant in variants if variant.id in ("", *check.own_mistakes, *check.forgive)]
        return variants

    def outcomes(self, check: Check, *variants: Variant) -> list[CaseOutcome]:
        """What a check sees of the reference answers, with any of these variants swapped in."""
        return self.reference.outcomes(check, tuple((variant.answer, variant.source) for variant in variants))
