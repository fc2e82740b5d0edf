"""The check of an answer's source code against rules, such as "no loops" or "don't call sorted"."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ..code.calls import callee
from ..code.rules import describe_rule, reached_code, rule_fault
from ..code.statements import statements_of
from ..code.syntax import DEFINITIONS
from ..diagnosis import Diagnosis
from .check import CaseOutcome, Check, Doubt, FaultyTest
from .display import shorten
from .observe import Notebook, Repairs, Sources


@dataclass(kw_only=True)
class SourceCheck(Check):
    """What `check_source` declares.

    It has an outcome for each rule, the forbidden first, whose `judged` says whether the rule is broken. A last
    outcome says whether the code hides what it calls.
    """

    judges_results: ClassVar[bool] = False

    forbid: tuple[str, ...]
    require: tuple[str, ...]
    given: tuple[str, ...] = ()  # The instructor's own statements, which break no rule of the student's.

    def __post_init__(self) -> None:
        if not self.forbid and not self.require:
            raise FaultyTest("check_source has no rule.", 'Give it one, such as forbid=["for"].')
        for rule in (*self.forbid, *self.require):
            if fault := rule_fault(rule):
                raise FaultyTest(f"check_source does not know the rule {rule!r}.", fault)

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Read the code. That of an earlier answer which is being put right has been charged already."""
        sources, name = notebook.sources(), self.names[0]
        charged = [ast.unparse(node) for repaired in repairs for node in _definitions_of(repaired, sources)]
        code = reached_code(name, sources.cells, modules=sources.modules, given=[*self.given, *charged])
        count = len(self.forbid) + len(self.require) + 1
        if not code.is_defined and not code.unclear:
            return [CaseOutcome(error=NameError, blank=True)] * count
        if _is_blank(name, sources):
            return [CaseOutcome(error=NotImplementedError, blank=True)] * count
        outcomes = []
        for rule in self.forbid:
            use = code.first_use(rule)
            outcomes.append(
                CaseOutcome(use.inside if use else "", judged=use is not None, line=use.line if use else "")
            )
        outcomes += [CaseOutcome(judged=code.first_use(rule) is None) for rule in self.require]
        if code.unclear:
            return [*outcomes, CaseOutcome(judged=True, line=code.unclear.line, doubt="code")]
        return [*outcomes, CaseOutcome(judged=False)]

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if the reference breaks a rule."""
        if any(outcome.judged or outcome.blank for outcome in expected):
            diagnosis = self.explain(expected, expected, [bool(one.judged or one.blank) for one in expected])
            line = f" See `{diagnosis.student_line}`." if diagnosis.student_line else ""
            cause = f"The reference does not keep its own rules: {diagnosis.summary}{line}"
            raise FaultyTest(cause, "Change the solution or the rules.")

    def as_alternative(self, outcomes: Sequence[CaseOutcome], expected: Sequence[CaseOutcome]) -> list[CaseOutcome]:
        """The reference's outcomes: an alternative is another right result, and no leave to break a rule."""
        return list(expected)

    def doubt_in(self, actual: Sequence[CaseOutcome], wrong: Sequence[bool]) -> Doubt | None:
        """The doubt about code that hides what it calls, which may also have replaced what was read."""
        return actual[-1].doubt

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Name the first rule that is broken, and the student's line that breaks it."""
        name = self.names[0]
        if actual[0].error is NameError:
            return Diagnosis(
                f"{name} is not defined. Does its cell run without an error, and is the name spelt as given?"
            )
        if actual[0].blank:
            return Diagnosis(f"{name} is not written yet: it still raises NotImplementedError.", unanswered=True)
        if self.doubt_in(actual, wrong):
            summary = f"{name} decides what to call while it runs, so its code cannot be read against the rules."
            return Diagnosis(summary, student_line=shorten(actual[-1].line))
        first = wrong.index(True)
        if first >= len(self.forbid):
            return Diagnosis(
                f"{name} should use {describe_rule(self.require[first - len(self.forbid)])}, and does not."
            )
        inside = actual[first].value
        is_own = not inside or inside.rpartition(".")[2] == name.rpartition(".")[2] or inside.startswith(f"{name}.")
        subject = name if is_own else f"{name}, through your {shorten(inside)},"
        summary = f"{subject} uses {describe_rule(self.forbid[first])}, which this question does not allow."
        return Diagnosis(summary, student_line=shorten(actual[first].line))


def _definitions_of(name: str, sources: Sources) -> list[ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef]:
    """The top-level functions and classes with this name, or with its last part, in the order that they run."""
    title = name.replace(":", ".").rpartition(".")[2]
    texts = (text for text in (*sources.modules.values(), *sources.cells) if title in text)
    nodes = (statement.node for text in texts for statement in statements_of(text))
    return [node for node in nodes if isinstance(node, DEFINITIONS) and node.name == title]


def _is_blank(name: str, sources: Sources) -> bool:
    """Whether a function, or some method of a class, still raises NotImplementedError before it can return."""
    definitions = _definitions_of(name, sources) or _definitions_of(name.partition(".")[0], sources)
    if not definitions:
        return False
    last = definitions[-1]
    functions = (
        [node for node in last.body if isinstance(node, DEFINITIONS)] if isinstance(last, ast.ClassDef) else [last]
    )
    wanted = [function for function in functions if name.endswith(f".{function.name}")] or functions
    return any(_raises_before_returning(function.body) for function in wanted)


def _raises_before_returning(body: Sequence[ast.stmt]) -> bool:
    for statement in body:
        if isinstance(statement, ast.Raise) and statement.exc and callee(statement.exc) == "NotImplementedError":
            return True
        if any(isinstance(node, ast.Return) for node in ast.walk(statement)):
            return False
    return False
