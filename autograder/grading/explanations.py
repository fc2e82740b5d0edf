"""Explains to a student why a plain test failed, without revealing any hidden part of it.

A process that has run a hidden line may lie in order to smuggle that line out. So what it reports only chooses among
words that are ours, the instructor's or the student's own. No size is ever given, since it could be a hidden input's.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from autograder.code.assertions import nodes_behind, sides_of, statement_at
from autograder.code.calls import callee
from autograder.course.model import Cell, Template
from autograder.diagnosis import Diagnosis, Picture
from autograder.engine.job import MOST_FORMS, Display, Failure, Form, Report, Seen, Stream, span_of
from autograder.grading.fingerprints import digest
from autograder.grading.instructor_messages import messages_of
from autograder.grading.messages import VISIBLE_TEST_FAILED
from autograder.grading.plain_tests import AnswerUse, PlainTest, answer_names, may_use_checks, plain_test
from autograder.inlining.test_parts import parts_of
from autograder.words import listing

_DRAWS = re.compile(r"rand|rng|shuffle|sample", re.IGNORECASE)  # Such a test may give each student other sizes.
_LONGEST_OUTPUT, _MOST_PICTURES = 4000, 6


class Observed(NamedTuple):
    """What one use of an answer last gave before the failure, and what the reference gave at that point, if known."""

    use: AnswerUse
    form: Form
    expected: Form | None
    digest: str


@dataclass(frozen=True)
class Explainer:
    """Explains the failures of one test. `reference` is what the test got from the reference solution."""

    template: Template
    test: Cell
    reference: tuple[Seen, ...]

    @property
    def _plain(self) -> PlainTest:
        return plain_test(self.test, answer_names(self.template))

    def credible(self, report: Report) -> Report:
        """A report from the student's process, less any diagnosis that this notebook's tests cannot have made."""
        failure = report.failure
        has_diagnosis = report.diagnosis or (failure and failure.diagnosis)
        if not has_diagnosis or may_use_checks(self.template):
            return report
        without = structs.replace(failure, diagnosis=None) if failure else None
        return structs.replace(report, failure=without, diagnosis=None)

    def diagnose(self, report: Report, *, shown: Failure | None) -> Diagnosis:
        """What to tell a student about the failure in a report.

        `shown` is how the test's released text failed in a run with no hidden text. Only that run is quoted.
        """
        failure = report.failure
        assert failure
        if failure.diagnosis:
            return failure.diagnosis
        if failure.kind == "NotImplementedError":
            return Diagnosis("This is not answered yet: the code still raises NotImplementedError.", unanswered=True)
        statement = statement_at(self._plain.body, failure.inner_line)
        behind = nodes_behind(statement, tuple(self._plain.body)) if statement else frozenset()
        results = list(self._results(report.seen, behind))
        finding = next(filter(None, (self._finding(result, behind) for result in results)), "")
        if 0 < failure.line <= len(parts_of(self.test).visible):
            diagnosis = self._of_a_visible_line(failure, shown, finding)
        else:
            summary = self._summary(failure, statement, [result.use for result in results], finding)
            diagnosis = Diagnosis(summary, student_line=failure.student_line)
        return replace(diagnosis, behaviour=_behaviour(failure, results))

    def _results(self, seen: tuple[Seen, ...], behind: frozenset[ast.AST]) -> Iterator[Observed]:
        """The results on which the failed statement depends."""
        for index, (use, one) in enumerate(zip(self._plain.uses, seen, strict=False)):
            if use.node in behind and one.forms:
                references = self.reference[index].forms if index < len(self.reference) else ()
                turn = len(one.forms) - 1
                if len(one.forms) == MOST_FORMS:  # The value that failed came later, and was not noted.
                    yield Observed(use, Form("object", None), None, "")
                else:
                    yield Observed(
                        use, one.forms[turn], references[turn] if turn < len(references) else None, one.digest
                    )

    def _finding(self, result: Observed, behind: frozenset[ast.AST]) -> str:
        """A sentence on how a result differs in form from the reference's, or nothing."""
        use, form, expected, _ = result
        if use.is_discarded or (expected and expected.kind == "None"):
            return ""
        gave = f"`{use.name}` returned" if use.is_call else f"`{use.name}` is"
        if form.kind == "None":
            advice = " Check that it ends with `return`: printing a value does not return it." if use.is_call else ""
            return f"{gave} None.{advice}"
        if expected is None or "object" in (form.kind, expected.kind):
            return ""
        if form.kind != expected.kind:
            is_type_tested = any("instance" in callee(node).lower() or callee(node) == "type" for node in behind)
            wanted = "another type" if is_type_tested else f"a {expected.kind}"
            return f"{gave} a {form.kind}, where the instructor's solution has {wanted}."
        if form.shape is None or expected.shape is None or form.shape == expected.shape:
            return ""
        if len(form.shape) != len(expected.shape):
            difference = f"with {'more' if len(form.shape) > len(expected.shape) else 'fewer'} dimensions"
        elif form.kind != "tuple" and _DRAWS.search(self._plain.text):
            return ""
        else:
            difference = f"of another {'length' if len(form.shape) == 1 else 'shape'}"
        return f"{gave} a {form.kind} {difference} than in the instructor's solution."

    def _summary(self, failure: Failure, statement: ast.stmt | None, uses: list[AnswerUse], finding: str) -> str:
        """What is said of a failure at a line that may be hidden."""
        which = "The test" if self.test.source == self.test.released else "A hidden test"
        kind = _known_kind(failure)
        if failure.student_line:
            on_the_line = nodes_behind(statement, ()) if statement else frozenset()
            called = {use.name for use in self._plain.uses if use.is_call and use.node in on_the_line}
            if len(called) == 1:
                return f"{which} called `{called.pop()}`, which raised {kind}."
            return f"{which} stopped with {kind}."
        names = [use.name for use in uses if use.is_call] or [use.name for use in uses]
        if names:
            which += f" of {listing([f'`{name}`' for name in dict.fromkeys(names)], 3)}"
        if message := self._message(statement, kind):
            return f"{which} failed: {message}\n{finding}".strip()
        if finding:
            return f"{finding}\n{which} {'failed' if kind == 'AssertionError' else f'then stopped with {kind}'}."
        if kind == "AssertionError":
            advice = " Try it on other inputs than the examples." if any(use.is_call for use in uses) else ""
            return f"{which} got a result that it did not expect.{advice}"
        if kind == "NameError":
            advice = "Check its spelling, and that its cell runs without an error."
            return f"{which} needs a name that is not defined. {advice}"
        return f"{which} stopped with {kind}."

    def _message(self, statement: ast.stmt | None, kind: str) -> str:
        """The instructor's message, if the statement failed as it was meant to and the message is safe to show."""
        if statement is None:
            return ""
        is_raise = isinstance(statement, ast.Raise)
        message = messages_of(self.template, self.test).get(statement) if is_raise or kind == "AssertionError" else None
        return message.text if message and not message.repeats else ""

    def _of_a_visible_line(self, failure: Failure, shown: Failure | None, finding: str) -> Diagnosis:
        test_line = parts_of(self.test).visible[failure.line - 1].strip()
        summary = f"{VISIBLE_TEST_FAILED} {finding}".strip()
        if not shown or shown.line != failure.line:
            return Diagnosis(summary, test_line, _known_kind(failure), student_line=failure.student_line)
        error = f"{shown.kind}: {shown.text.strip()[:600]}".removesuffix(": ")
        left, right = self._sides(shown)
        return Diagnosis(summary, test_line, error, student_line=shown.student_line, left=left, right=right)

    def _sides(self, shown: Failure) -> tuple[str, str]:
        """Both sides of the comparison that failed, such as `double(2) = 5` and `4`. Empty if either is not known."""
        plain = self._plain
        statement = statement_at(plain.body, shown.inner_line)
        sides = sides_of(statement.test) if isinstance(statement, ast.Assert) and not shown.student_line else None
        values = {span_of(side): shown.sides.get(index) for index, side in enumerate(plain.sides)}
        texts = []
        for side in sides or ():
            code = ast.unparse(side)
            value = code if isinstance(side, ast.Constant) else values.get(span_of(side))
            if value is not None:
                separator = "\n" if "\n" in value else " "
                texts.append(value if value == code or len(code) > 60 else f"{code} ={separator}{value}")
        return (texts[0], texts[1]) if len(texts) == 2 else ("", "")


def _known_kind(failure: Failure) -> str:
    """The name of a failure's exception if it is one of Python's own. Any other could spell out a hidden input."""
    kind = vars(builtins).get(failure.kind)
    return failure.kind if isinstance(kind, type) and issubclass(kind, BaseException) else "an error"


def _behaviour(failure: Failure, results: list[Observed]) -> str:
    """A digest of the values that failed. It is empty if the answer raised, or is judged by what it does instead."""
    works_by_effect = any(one.use.is_discarded or (one.expected and one.expected.kind == "None") for one in results)
    if failure.student_line or works_by_effect or not results or not all(one.digest for one in results):
        return ""
    return digest(failure.line, failure.inner_line, [(one.form.kind, one.digest) for one in results])[:16]


def with_outputs(diagnosis: Diagnosis, shown: Report) -> Diagnosis:
    """A diagnosis with what the test printed and drew in a run with no hidden text."""
    texts, pictures = [], []
    for output in shown.said:
        if isinstance(output, Stream):
            texts.append(output.text)
        elif isinstance(output, Display) and "image/png" in output.data:
            pictures.append(Picture("The test drew", output.data["image/png"]))
        elif isinstance(output, Display):
            text = output.data.get("text/markdown") or output.data.get("text/plain", "")
            texts.append("" if text.startswith("<") else f"{text}\n")  # Not a mere `<Axes: >`.
    printed = "".join(texts).rstrip()
    if len(printed) > _LONGEST_OUTPUT:  # A hint mostly comes last.
        printed = f"{printed[: _LONGEST_OUTPUT // 2]}\n...\n{printed[-_LONGEST_OUTPUT // 2 :]}"
    return replace(diagnosis, printed=printed, drawn=tuple(pictures[:_MOST_PICTURES]))
