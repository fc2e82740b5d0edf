"""Checks of a function: public examples first, then seeded hidden inputs."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis import Diagnosis
from .base import Check, Outcome
from .compare import Difference, Level
from .data import shorten, show
from .notebook import Call, Notebook, Repairs


def call(*arguments: Any, **keywords: Any) -> Call:
    """A hidden case with keyword arguments, or with a tuple as its only argument."""
    return Call(arguments, keywords)


@dataclass(kw_only=True)
class FunctionCheck(Check):
    reference: Any
    examples: list[tuple[str, Call]]
    cases: list[Call]
    parts: tuple[str, ...] = ()
    raises: Any = ()
    may_change_arguments: bool = False

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[Outcome]:
        return self._run(notebook, [case for _, case in self.examples], repairs)

    def hidden(self, notebook: Notebook, repairs: Repairs) -> list[Outcome]:
        return self._run(notebook, self.cases, repairs) if self.cases else []

    def _run(self, notebook: Notebook, cases: list[Call], repairs: Repairs) -> list[Outcome]:
        outcomes = []
        for case, seen in zip(cases, notebook.calls(self.names[0], cases, repairs), strict=True):
            outcome = self.outcome(seen, *case.arguments, **case.keywords)
            if seen.changed and not self.may_change_arguments:
                outcome = replace(outcome, changed=self._parameters(case, seen.changed))
            outcomes.append(outcome)
        return outcomes

    def _parameters(self, case: Call, changed: Sequence[int | str]) -> tuple[str, ...]:
        """The names of a case's arguments at these positions and keywords."""
        positional = dict(enumerate(inspect.signature(self.reference).parameters))
        names = [(place, str(positional.get(place, place))) for place in range(len(case.arguments))]
        return tuple(name for key, name in [*names, *zip(case.keywords, case.keywords, strict=True)] if key in changed)

    def require_sound(self, expected: Sequence[Outcome]) -> None:
        for number, outcome in enumerate(expected):
            if outcome.error and not issubclass(outcome.error, self.raises):
                fault = f"raises {outcome.error.__name__}: {outcome.error_text}. If it should, say so with raises="
            elif outcome.changed:
                fault = f"changes {outcome.changed[0]}. If it may, say so with may_change_arguments=True"
            elif not outcome.error and self.valid and outcome.judged:
                fault = f"is refused by valid=: {outcome.judged}"
            elif not self.agree(outcome, outcome):
                fault = "gives something other than numbers, text, arrays and containers, or view= fails on it"
            else:
                continue
            hidden = number - len(self.examples)
            where = f"hidden case {hidden + 1}" if hidden >= 0 else self.examples[number][0]
            raise RuntimeError(f"This test is at fault. On {where}, the reference {self.names[0]} {fault}")

    def explain(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        name = self.names[0]
        if actual[0].blank and actual[0].error is NameError:
            advice = "Does its cell run without an error, and is the name spelt as given?"
            return Diagnosis(f"{name} is not defined. {advice}")
        first = _first_fault(actual, wrong)
        have, want = actual[first], expected[first]
        if have.blank:
            summary = f"{name}, or a function that it calls, is not written yet: it raised NotImplementedError."
            return Diagnosis(summary, unanswered=True)
        line = shorten(have.line)
        if first >= len(self.examples):
            lead = f"{name} is right on the public example, but on another input it"
            fault = self._hidden_fault(have, want) if wrong[first] else f"changed its argument {have.changed[0]}."
            return Diagnosis(f"{lead} {fault}", called=self.examples[0][0], student_line=line)
        called = self.examples[first][0]
        if not wrong[first]:
            summary = f"{name} changed its argument {have.changed[0]}, which the caller still needs."
            return Diagnosis(summary, called=called)
        if have.error:
            instead = f" where it should raise {want.error.__name__}" if want.error else ""
            summary = f"{name} raised {have.error.__name__}{instead}."
            raised = shorten(f"{have.error.__name__}: {have.error_text}")
            return Diagnosis(summary, called=called, raised=raised, student_line=line)
        returned = show(have.value)
        if want.error:
            summary = f"{name} returned a result where it should raise {want.error.__name__}."
            return Diagnosis(summary, called=called, returned=returned)
        if self.valid:
            return Diagnosis(f"The result of {name} is not valid. {have.judged}", called=called, returned=returned)
        difference = self._difference(have, want)
        fault = difference.describe(self._subject(difference))
        return Diagnosis(f"{fault[0].upper()}{fault[1:]}.", called=called, returned=returned, expected=show(want.value))

    def explain_retry(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        """Like `explain`, for calls that came after hidden ones. Their results could hold a hidden input."""
        first = _first_fault(actual, wrong)
        have, want = actual[first], expected[first]
        if first >= len(self.examples) or not wrong[first]:
            return self.explain(actual, expected, wrong)
        return Diagnosis(
            f"{self.names[0]} {self._hidden_fault(have, want)}",
            called=self.examples[first][0],
            expected="" if want.error or self.valid else show(want.value),
            student_line=shorten(have.line),
        )

    def _hidden_fault(self, have: Outcome, want: Outcome) -> str:
        """Fixed words only: whatever a hidden call produced could spell out its input."""
        if want.error:
            return f"did not raise {want.error.__name__} as it should."
        if have.error:
            return f"raised {have.error.__name__}."
        if self.valid:
            literal = have.judged in getattr(getattr(self.valid, "__code__", None), "co_consts", ())
            return "gave a result that is not valid." + (f" {have.judged}" if literal else "")
        return {
            Level.TYPE: "returned the wrong kind of result.",
            Level.SHAPE: "returned a result of the wrong shape.",
            Level.LABEL: "returned a table with the wrong labels.",
            Level.FINITE: "returned nan or inf.",
            Level.VALUE: "returned a wrong value.",
        }[self._difference(have, want).level]

    def _difference(self, have: Outcome, want: Outcome) -> Difference:
        found = self.tolerance.difference(have.value, want.value)
        if found and not (self.view and found.level is Level.VALUE):
            return found
        return Difference(Level.VALUE, have.value, want.value)

    def _subject(self, difference: Difference) -> str:
        name, path = self.names[0], difference.path
        if path and isinstance(path[0], int) and path[0] < len(self.parts):
            return f"in the result of {name}, {self.parts[path[0]]}"
        return f"item {''.join(f'[{show(key)}]' for key in path)} of " * bool(path) + f"the result of {name}"


def _first_fault(actual: Sequence[Outcome], wrong: Sequence[bool]) -> int:
    return next(number for number, outcome in enumerate(actual) if wrong[number] or outcome.changed)
