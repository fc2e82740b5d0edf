"""Tries one check's public examples on a notebook, with nothing but the released results. This runs in the judge."""

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from autograder.checks import Failed
from autograder.checks.check import CaseOutcome, Check
from autograder.checks.expression_check import ExpressionCheck
from autograder.checks.observe import Call, Notebook, Observation, Repairs
from autograder.checks.plot_check import PlotCheck
from autograder.diagnosis import Diagnosis, Mistake
from autograder.grading.practice.cells import Finding
from autograder.grading.practice.data import Example, KnownAnswer, PracticeCheck, Result, state_of, value_of

SLACK = 0.01  # Released numbers are rounded by at most this share of the tolerance, which is widened by as much.


class _PlotWithoutPictures(PlotCheck):
    """The check of a plot, where there is no reference to draw."""

    def learn_from(self, expected: Sequence[CaseOutcome]) -> None:
        """Take the released outcomes for the reference's."""
        self._expected = list(expected)
        self._expected_pictures = [""] * len(expected)


class _TriedExample:
    """One example, with what the student's notebook gave on it."""

    def __init__(self, practice: PracticeCheck, number: int, notebook: Notebook) -> None:
        self._practice, self._number = practice, number
        example = practice.examples[number]
        self._check = _check_of(practice, example)
        self._expected = self._outcome_of(practice.known[0])
        if practice.is_plot:
            self._check.learn_from([self._expected])
        # A case is seeded by its position, so one that is not the first is called until it has that position.
        repeated = replace(self._check, examples=self._check.examples * (example.position + 1))
        seen = repeated.public(notebook, {})[-1]
        self.called = example.called
        self.actual = replace(seen, changed=tuple(example.labels[name] for name in seen.changed))
        self.is_accepted = any(self.gives(answer) for answer in practice.known if not self.result_of(answer).is_wrong)

    def result_of(self, answer: KnownAnswer) -> Result:
        """What a known answer gives on this example."""
        return answer.results[self._number]

    def _outcome_of(self, answer: KnownAnswer) -> CaseOutcome:
        result = self.result_of(answer)
        return self._check.outcome(Observation(None if result.error else value_of(result.value), result.error))

    def gives(self, answer: KnownAnswer) -> bool:
        """Whether the student's result is that of a known answer."""
        known, check = self._outcome_of(answer), self._check
        if not self.result_of(answer).is_wrong:
            return check.agree(self.actual, known)
        if self._practice.has_view or self._practice.has_valid:  # These may tell apart what the options let pass.
            check = replace(check, tolerance=replace(check.tolerance, any_shape=False, any_order=False))
        return check.agree(self.actual, known) if known.error else check.shows([self.actual], [known])

    def _refused_twin(self) -> KnownAnswer | None:
        """A known answer that gives the student's result, and is refused for it."""
        return next((one for one in self._practice.known if self.result_of(one).is_wrong and self.gives(one)), None)

    @property
    def is_wrong(self) -> bool:
        """Whether grading is sure to refuse the result. `view` and `valid` may accept a value that is not known."""
        if self.is_accepted:
            return False
        if self.actual.error or not (self._practice.has_view or self._practice.has_valid):
            return True
        must_raise = all(self.result_of(answer).error for answer in self._practice.known if not answer.id)
        return must_raise or self._refused_twin() is not None

    def explain(self) -> Diagnosis:
        """What grading says of a wrong result, or of a changed argument."""
        check, actual = self._check, self.actual
        # To explain, a check only asks whether it has these functions.
        if self._practice.has_view:
            check = replace(check, view=repr)
        if self._practice.has_valid:
            twin = self._refused_twin()
            check = replace(check, valid=repr)
            actual = replace(actual, judged=self.result_of(twin).complaint if twin else "")
        return check.explain([actual], [self._expected], [self.is_wrong])


def _check_of(practice: PracticeCheck, example: Example) -> ExpressionCheck:
    """A check of one example that compares whole results."""
    inputs, limits = value_of(example.inputs), practice.tolerance
    return (_PlotWithoutPictures if practice.is_plot else ExpressionCheck)(
        names=practice.names,
        uses=practice.uses,
        parts=practice.parts,
        tolerance=replace(limits, rtol=limits.rtol * (1 + SLACK), atol=limits.atol * (1 + SLACK)),
        may_change_arguments=practice.may_change_arguments,
        text=example.text,
        inputs=frozenset(inputs),
        constants={},
        examples=[(example.called, Call((), inputs))],
        cases=[],
    )


def finding_on(practice: PracticeCheck, notebook: Notebook) -> tuple[Finding, Diagnosis]:
    """Try the examples on a notebook. Returns what they show, and what to tell the student."""
    for example in practice.examples:
        for name, state in example.borrowed.items():
            if state_of(notebook.values([name], {}, ())[0]) != state:
                return Finding.UNCLEAR, Diagnosis(f"Its example needs {name} as it was given, and yours differs.")
    tried = [_TriedExample(practice, number, notebook) for number in range(len(practice.examples))]
    if faulty := next((one for one in tried if one.is_wrong or one.actual.changed), None):
        if faulty.actual.blank:
            return Finding.BLANK, faulty.explain()
        made = {answer.id: Mistake(answer.id, answer.hint) for answer in practice.known if _makes(answer, tried)}
        return Finding.WRONG, replace(
            faulty.explain(), mistakes=tuple(made.values()), hint="" if made else practice.hint
        )
    if unknown := next((one for one in tried if not one.is_accepted), None):
        summary = "Your result is not your instructor's, but this test accepts others too. Only grading can tell."
        return Finding.UNCLEAR, Diagnosis(summary, called=unknown.called)
    return Finding.RIGHT, Diagnosis()


def _makes(mistake: KnownAnswer, tried: Sequence[_TriedExample]) -> bool:
    """Whether the examples show this mistake."""
    if not mistake.id:
        return False
    if any(result.is_wrong for result in mistake.results):
        return any(one.is_wrong for one in tried) and all(one.gives(mistake) for one in tried)
    changed = {name for one in tried for name in one.actual.changed}
    return bool(changed) and changed == {name for result in mistake.results for name in result.changed}


@dataclass(kw_only=True)
class _PracticeRun(Check):
    """The form in which the engine runs a practice check. It ends its test with the finding, whatever that is."""

    practice: PracticeCheck

    def examples_for_student(self, notebook: Notebook) -> list[CaseOutcome]:
        """Try the examples, and raise `Failed` with the finding as the diagnosis's `behaviour`."""
        finding, diagnosis = finding_on(self.practice, notebook)
        raise Failed(replace(diagnosis, behaviour=finding.value))

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Nothing: there is no reference to observe."""
        return []

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Do nothing: the build has tried the test."""

    def explain(self, *_: Any) -> Diagnosis:
        """Never called, since the test has ended by then."""
        raise NotImplementedError


def as_check(text: str) -> Check:
    """The check for a test that `cells.py` wrote, from the text in that test."""
    practice = msgspec.msgpack.decode(b64decode(text), type=PracticeCheck)
    return _PracticeRun(names=practice.names, tolerance=practice.tolerance, practice=practice)
