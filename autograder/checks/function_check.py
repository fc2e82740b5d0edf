"""The check of a function, on public examples and then on seeded hidden inputs, and its messages."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..diagnosis import Diagnosis
from .check import MALFORMED, CaseOutcome, Check, FaultyTest
from .compare import Difference, Level
from .display import shorten, show
from .observe import Call, Notebook, Observation, Repairs
from .plain_data import has_single_precision, plain
from .tables import is_table


def call(*arguments: Any, **keywords: Any) -> Call:
    """Make a hidden case that has keyword arguments, or a tuple as its only argument."""
    return Call(arguments, keywords)


@dataclass(kw_only=True)
class FunctionCheck(Check):
    """What `check_function` declares. It has one outcome for each example and each hidden case."""

    reference: Any = None  # The function, whose parameters name the arguments.
    examples: list[tuple[str, Call]]  # The text of each public example, and its arguments.
    cases: list[Call]  # The hidden ones.
    parts: tuple[str, ...] = ()  # What messages call each item of the result.
    raises: Any = ()  # The classes of exception that the reference may raise.
    may_change_arguments: bool = False

    def __post_init__(self) -> None:
        if not self.examples and not self.cases:
            raise FaultyTest(f"The check of {self.names[0]} has no case.", "Give it an example, or hidden cases.")

    @property
    def example_cases(self) -> list[Call]:
        """The arguments of each public example."""
        return [case for _, case in self.examples]

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Call the notebook's function on the public examples."""
        return self._call_on(notebook, self.example_cases, repairs)

    def hidden(self, notebook: Notebook, repairs: Repairs) -> list[CaseOutcome]:
        """Call the notebook's function on the hidden cases."""
        return self._call_on(notebook, self.cases, repairs)

    def _call_on(self, notebook: Notebook, cases: list[Call], repairs: Repairs) -> list[CaseOutcome]:
        """The outcomes of the notebook's function on these cases."""
        seen = self._observe(notebook, cases, repairs) if cases else []
        return [self._case_outcome(*pair) for pair in zip(cases, seen, strict=True)]

    def sent(self, cases: Sequence[Call]) -> list[Call]:
        """The cases as a notebook gets them."""
        return list(cases)

    def _observe(self, notebook: Notebook, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        return notebook.calls(self.names[0], cases, repairs)

    def _case_outcome(self, case: Call, seen: Observation) -> CaseOutcome:
        """The outcome of one call, with each argument that it changed and should not have."""
        outcome = self.outcome(seen, *case.arguments, **case.keywords)
        if seen.changed and not self.may_change_arguments:
            return replace(outcome, changed=self._argument_names(case, seen.changed))
        return outcome

    def learn_from(self, expected: Sequence[CaseOutcome]) -> None:
        """Note what the reference's results show. A single number hides its precision, so the first case counts too."""
        super().learn_from(expected)
        first = self.sent([*self.example_cases, *self.cases])[0]
        arrays = [item for item in (*first.arguments, *first.keywords.values()) if hasattr(item, "dtype")]
        if has_single_precision(plain(arrays)):
            self.tolerance = self.tolerance.for_single_precision()

    def _argument_names(self, case: Call, changed: Sequence[int | str]) -> tuple[str, ...]:
        """The names of a case's arguments at these positions and keywords."""
        parameters = dict(enumerate(inspect.signature(self.reference).parameters))
        positional = [str(parameters.get(place, place)) for place in range(len(case.arguments)) if place in changed]
        return (*positional, *(keyword for keyword in case.keywords if keyword in changed))

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error that names the first case on which the reference does what the test does not allow."""
        for number, outcome in enumerate(expected):
            if fault := self._reference_fault(outcome):
                hidden = number - len(self.examples)
                where = f"hidden case {hidden + 1}" if hidden >= 0 else self.examples[number][0].partition("\n")[0]
                raise FaultyTest(f"On {where}, the reference {self.names[0]} {fault[0]}.", fault[1])

    def _reference_fault(self, outcome: CaseOutcome) -> tuple[str, str] | None:
        """What is wrong with an outcome of the reference's, as the rest of a sentence, and the fix."""
        if outcome.error and not issubclass(outcome.error, self.raises):
            return f"raises {outcome.error.__name__}: {outcome.error_text}", "If it should, say so with raises="
        if outcome.changed:
            return f"changes {outcome.changed[0]}", "If it may, say so with may_change_arguments=True"
        if outcome.error:
            return None
        if self.valid and outcome.judged == MALFORMED:
            return "makes valid= raise an error", "It is called with the result as plain data, and then the inputs."
        if self.valid and outcome.judged:
            return f"is refused by valid=: {outcome.judged.rstrip('.')}", "Correct the solution or that function."
        if not self.valid and not self.view and not self.agree(outcome, outcome):
            fix = 'Check something that it gives, as in check_expression("make_model().fit(X, y).predict(Z)", ...).'
            return "gives an object, where only numbers, text, arrays, tables and containers can be compared", fix
        if not self.agree(outcome, outcome):
            return "makes view= fail", "It is called with the result as plain data, and then the inputs."
        return None

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain the first call that went wrong: in full for a public example, in fixed words for a hidden case."""
        name = self.names[0]
        if actual[0].blank and actual[0].error is NameError:
            advice = "Does its cell run without an error, and is the name spelt as given?"
            absent = actual[0].error_text if actual[0].error_text in self.uses else name
            return Diagnosis(f"{absent} is not defined. {advice}")
        first = self.first_fault(actual, wrong)
        have, want = actual[first], expected[first]
        if have.blank:
            summary = f"{name}, or a function that it calls, is not written yet: it raised NotImplementedError."
            return Diagnosis(summary, unanswered=True)
        if first >= len(self.examples):
            lead = f"{name} is right on the public example, but on another input it"
            if not self.examples:
                lead = f"On a hidden input, {name}"
            fault = self._hidden_fault(have, want) if wrong[first] else f"changed its argument {have.changed[0]}."
            return Diagnosis(f"{lead} {fault}", student_line=shorten(have.line))
        called = self.examples[first][0]
        if not wrong[first]:
            summary = f"{name} changed its argument {have.changed[0]}, which the caller still needs."
            return Diagnosis(summary, called=called)
        return self._explain_example(first, have, want)

    def _explain_example(self, number: int, have: CaseOutcome, want: CaseOutcome) -> Diagnosis:
        """Explain the wrong outcome of the public example at this position."""
        name, called = self.names[0], self.examples[number][0]
        if have.error:
            instead = f" where it should raise {want.error.__name__}" if want.error else ""
            summary = f"{name} raised {have.error.__name__}{instead}."
            raised = shorten(f"{have.error.__name__}: {have.error_text}")
            return Diagnosis(summary, called=called, raised=raised, student_line=shorten(have.line))
        returned = self._shown(have.value)
        if want.error:
            summary = f"{name} returned a result where it should raise {want.error.__name__}."
            return Diagnosis(summary, called=called, returned=returned)
        if self.valid:
            return Diagnosis(f"The result of {name} is not valid. {have.judged}", called=called, returned=returned)
        difference = self._difference(have, want)
        fault = difference.describe(self._subject(difference))
        return Diagnosis(f"{fault[0].upper()}{fault[1:]}.", called=called, returned=returned, expected=show(want.value))

    def explain_retry(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain a failure of calls that were made again, as they are with earlier mistakes put right.

        No result is shown. These calls came after hidden ones, so their results could hold a hidden input.
        """
        first = self.first_fault(actual, wrong)
        have, want = actual[first], expected[first]
        if first >= len(self.examples) or not wrong[first] or have.blank:
            return self.explain(actual, expected, wrong)
        return Diagnosis(
            f"{self.names[0]} {self._hidden_fault(have, want)}",
            called=self.examples[first][0],
            expected="" if want.error or self.valid else self._shown(want.value),
            student_line=shorten(have.line),
        )

    def _hidden_fault(self, have: CaseOutcome, want: CaseOutcome) -> str:
        """Say what a call did wrong, in fixed words: whatever a hidden call produced could spell out its input."""
        if want.error:
            return f"did not raise {want.error.__name__} as it should."
        if have.error:
            return f"raised {have.error.__name__}."
        if self.valid:
            # A complaint that stands in the code of `valid` word for word holds nothing of the input.
            literals = getattr(getattr(self.valid, "__code__", None), "co_consts", ())
            reason = f" {have.judged}" if have.judged in literals else ""
            return f"gave a result that is not valid.{reason}"
        difference = self._difference(have, want)
        if difference.pattern:
            return f"returned a result that {difference.pattern}."
        if is_table(difference.expected) and difference.level is Level.SHAPE:
            return "returned a table with the wrong number of rows."
        return {
            Level.TYPE: "returned the wrong kind of result.",
            Level.SHAPE: "returned a result of the wrong shape.",
            Level.LABEL: "returned a table with the wrong labels.",
            Level.FINITE: "returned nan or inf.",
            Level.VALUE: "returned a wrong value.",
        }[difference.level]

    def _shown(self, value: Any) -> str:
        """A result as a message shows it."""
        return show(value)

    def _difference(self, have: CaseOutcome, want: CaseOutcome) -> Difference:
        """The difference to tell the student of, between two results that don't agree.

        With a `view`, no wrong item is singled out, as it might be one that the view ignores.
        """
        difference = self.tolerance.difference(have.value, want.value)
        if difference and not (self.view and difference.level is Level.VALUE):
            return difference
        return Difference(Level.VALUE, have.value, want.value)

    def _subject(self, difference: Difference) -> str:
        """Name the part of the result that differs, such as "item [0] of the result of fit"."""
        name = self.names[0]
        path = difference.path
        if not path:
            return f"the result of {name}"
        if isinstance(path[0], int) and path[0] < len(self.parts):
            return f"in the result of {name}, {self.parts[path[0]]}"
        subscripts = "".join(f"[{show(key)}]" for key in path)
        return f"item {subscripts} of the result of {name}"

    @staticmethod
    def first_fault(actual: Sequence[CaseOutcome], wrong: Sequence[bool]) -> int:
        """The position of the first call that gave a wrong result or changed an argument."""
        return next(number for number, outcome in enumerate(actual) if wrong[number] or outcome.changed)
