"""The check that an answer is right, and takes at most some multiple of the reference's CPU time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

from ..diagnosis import Diagnosis
from .check import CaseOutcome, Doubt, FaultyTest
from .display import digest
from .expression_check import ExpressionCheck
from .observe import Call, Notebook, Repairs
from .plain_data import plain

SLOW = "slow"
NOISE_SECONDS = 0.01  # Allowed on top, for the messages to a notebook and the jitter of a clock.
WARM_UP_SECONDS = 5.0  # What a first call may spend on imports and on touching its memory.
COPIES = 3  # Getting a case into a notebook's process takes about this many copies of it.
NEAR, CLEARLY_OVER = 2.0, 1.25  # As multiples of the allowance: measured again, and no longer unclear.
MORE_TRIES = 2


class _Timing(NamedTuple):
    """What the reference takes on some cases, in CPU seconds."""

    work: float
    copying: float  # Of the cases, which every call is given afresh.


@dataclass(kw_only=True)
class SpeedCheck(ExpressionCheck):
    """What `check_speed` declares. It times the hidden cases together, or the examples if it has no others.

    A last outcome, after those of the cases, is `SLOW` if the answer was.
    """

    judges_results: ClassVar[bool] = False

    times: float
    fresh_cases: Callable[[int], list[Call]]  # Draws the hidden cases again, with another seed for each number.

    def observe_reference(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe and time the reference, which is kept for timing again."""
        self._reference = notebook
        outcomes = self._call_on(notebook, self.example_cases, {})
        outcomes += self._call_on(notebook, self.cases, {})
        self.learn_from(outcomes)
        self._timing = self._time_reference(self.cases or self.example_cases)
        return [*outcomes, CaseOutcome(judged="")]

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Evaluate the examples, and time them if there are no hidden cases."""
        examples = self.example_cases
        return self._call_on(notebook, examples, repairs) if self.cases else self._timed(notebook, examples, repairs)

    def hidden(self, notebook: Notebook, repairs: Repairs) -> list[CaseOutcome]:
        """Evaluate and time the hidden cases."""
        return self._timed(notebook, self.cases, repairs) if self.cases else []

    def _time_reference(self, cases: list[Call]) -> _Timing:
        def least_seconds(text: str) -> float:
            least, spent = math.inf, 0.0
            for _ in range(3):
                start = self._reference.cpu_seconds()
                self._reference.evaluate(text, self.sent(cases), {}, "value")
                seconds = self._reference.cpu_seconds() - start
                least, spent = min(least, seconds), spent + seconds
                if spent > 1:  # Noise is small beside that.
                    break
            return least

        copying = least_seconds("None")
        return _Timing(max(least_seconds(self.text) - copying, 0.0), copying)

    def _allowance(self, timing: _Timing) -> float:
        return self.times * timing.work + COPIES * timing.copying + NOISE_SECONDS

    def _measure(self, notebook: Notebook, cases: list[Call], repairs: Repairs) -> tuple[list[CaseOutcome], float]:
        """The outcomes, and the CPU time from before the notebook has the cases until it has given its results."""
        start = notebook.cpu_seconds()
        seen = self._observe(notebook, cases, repairs)
        seconds = notebook.cpu_seconds() - start
        return [self._case_outcome(*pair) for pair in zip(cases, seen, strict=True)], seconds

    def _timed(self, notebook: Notebook, cases: list[Call], repairs: Repairs) -> list[CaseOutcome]:
        """The outcomes of these cases, and then one that says whether they were quick enough."""
        outcomes, seconds = self._measure(notebook, cases, repairs)
        allowance = self._allowance(self._timing)
        excess = seconds / allowance
        has_run = not any(outcome.error for outcome in outcomes)
        if has_run and repairs and self._has_fresh_cases:  # The notebook met these cases before the repairs.
            excess = self._least_excess(notebook, cases, repairs, tries=range(MORE_TRIES + 1, 2 * MORE_TRIES + 1))
        elif has_run and excess > 1 and seconds <= NEAR * allowance + WARM_UP_SECONDS:
            again = self._least_excess(notebook, cases, repairs, tries=range(1, MORE_TRIES + 1))
            if again <= 1 and excess > NEAR and not self._has_fresh_cases:
                # The first try paid for an import, or else the answer has only remembered its results.
                return [*outcomes, CaseOutcome(judged=SLOW, doubt="clock")]
            excess = min(excess, again)
        if excess <= 1:
            return [*outcomes, CaseOutcome(judged="")]
        return [*outcomes, CaseOutcome(judged=SLOW, doubt="clock" if excess < CLEARLY_OVER else None)]

    @cached_property
    def _has_fresh_cases(self) -> bool:
        first, other = (plain([case.keywords for case in cases]) for cases in (self.cases, self.fresh_cases(1)))
        return digest(first) != digest(other)

    def _least_excess(self, notebook: Notebook, cases: list[Call], repairs: Repairs, *, tries: range) -> float:
        """Time the answer again, each time beside the reference, since the machine's load may have changed."""
        least = math.inf
        for number in tries:
            cases = self.fresh_cases(number) or cases
            expected = self._call_on(self._reference, cases, {})
            outcomes, seconds = self._measure(notebook, cases, repairs)
            if all(map(self.agree, outcomes, expected)):  # Being quickly wrong proves nothing.
                least = min(least, seconds / self._allowance(self._time_reference(cases)))
            if least <= 1 or least > NEAR:
                break
        return least

    def as_alternative(self, outcomes: Sequence[CaseOutcome], expected: Sequence[CaseOutcome]) -> list[CaseOutcome]:
        """An alternative's results, with the reference's time: it is another right result, and no leave to be slow."""
        return [*outcomes[:-1], expected[-1]]

    def agree(self, actual: CaseOutcome, other: CaseOutcome) -> bool:
        """Whether two outcomes match. An unclear time matches no other."""
        return not actual.doubt and super().agree(actual, other)

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if the reference fails, or could not itself keep to the limit."""
        if self.times < NEAR:
            cause = f"times={self.times:g} is within the noise of a clock, so right answers would fail by chance."
            raise FaultyTest(cause, f"Allow at least {NEAR:g} times the reference's time.")
        super().require_sound(expected[:-1])

    def doubt_in(self, actual: Sequence[CaseOutcome], wrong: Sequence[bool]) -> Doubt | None:
        """The doubt about the time, if nothing else is wrong."""
        return None if self._has_wrong_result(actual, wrong) else actual[-1].doubt

    def _has_wrong_result(self, actual: Sequence[CaseOutcome], wrong: Sequence[bool]) -> bool:
        return any(wrong[:-1]) or any(outcome.changed for outcome in actual)

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain a wrong result as any expression's, or else say that the answer is slow."""
        if self._has_wrong_result(actual, wrong):
            return super().explain(actual, expected, wrong)
        limit = f"{self.times:g} times as long as the instructor's solution"
        if actual[-1].doubt:
            return Diagnosis(f"{self.names[0]} is right, and it is unclear whether it takes more than {limit}.")
        # No figure is given: an answer could spell out a hidden input in the time that it takes.
        return Diagnosis(f"{self.names[0]} gives the right result, but is too slow: it takes more than {limit}.")

    def explain_retry(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain a failure that remains with earlier mistakes put right."""
        if self._has_wrong_result(actual, wrong):
            return super().explain_retry(actual, expected, wrong)
        return self.explain(actual, expected, wrong)
