"""The check of the figure that a call leaves: its data and its axis labels, and nothing of its style."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import eq
from typing import Any, ClassVar

from ..diagnosis import Diagnosis, Picture
from .check import CaseOutcome, FaultyTest
from .expression_check import ExpressionCheck
from .observe import Call, Notebook, Repairs, Watch
from .panels import PlotFault, checked, has_content, plot_fault

_PNG_IN_BASE64 = re.compile(r"iVBORw0KGgo[A-Za-z0-9+/]{1,400000}={0,2}")


@dataclass(kw_only=True)
class PlotCheck(ExpressionCheck):
    """What `check_plot` declares. The value of each outcome is a list of panels: see `figure_data`."""

    watch: ClassVar[Watch] = "panels"

    def observe_reference(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe the reference, which is kept to draw its picture when a student first needs it."""
        self._reference = notebook
        self._expected = super().observe_reference(notebook)
        return self._expected

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """The panels in their exact form. Whatever a notebook claims beyond that form counts as no plot."""
        try:
            return checked(value)
        except (TypeError, ValueError, LookupError):
            return []

    def _values_agree(self, actual: Any, other: Any) -> bool:
        return plot_fault(actual, other, self.tolerance) is None

    def shows(self, actual: Sequence[CaseOutcome], mistaken: Sequence[CaseOutcome]) -> bool:
        """Whether a plot has the mistake's data. Its labels count only if the mistake lies in them alone."""
        unlabelled = [_without_labels(outcome) for outcome in mistaken]
        if not self.alike(actual, unlabelled):
            return False
        if not all(map(self.agree, mistaken, map(_without_labels, self._expected))):
            return True
        return all(map(eq, map(self._fault, actual, self._expected), map(self._fault, mistaken, self._expected)))

    def examples_for_student(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe the examples, with a picture of the first that is wrong. No hidden input has been seen yet."""
        outcomes = self.public(notebook, {})
        for number, (outcome, expected) in enumerate(zip(outcomes, self._expected, strict=False)):
            if not self.agree(outcome, expected):
                if outcome.judged:
                    outcomes[number] = replace(outcome, picture=self._picture(notebook, self.examples[number][1], {}))
                break
        return outcomes

    def _picture(self, notebook: Notebook, case: Call, repairs: Repairs) -> str:
        (seen,) = notebook.evaluate(self.text, self.sent([case]), repairs, "picture")
        return seen.value if isinstance(seen.value, str) and _PNG_IN_BASE64.fullmatch(seen.value) else ""

    @cached_property
    def _expected_pictures(self) -> list[str]:
        return [self._picture(self._reference, case, {}) for _, case in self.examples]

    def prepare(self) -> None:
        """Draw the reference's pictures ahead of time."""
        _ = self._expected_pictures

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if the reference fails, or draws nothing of a kind that can be compared."""
        super().require_sound(expected)
        for outcome in expected:
            if not outcome.error and not (outcome.judged and all(map(has_content, outcome.judged))):
                cause = f"`{self.text}` leaves no figure, or has a subplot without lines, points, bars or an image."
                raise FaultyTest(
                    cause, "Have it draw those with Matplotlib, or use check_expression on the plot's data."
                )

    def _fault(self, have: CaseOutcome, want: CaseOutcome) -> PlotFault:
        return plot_fault(have.judged or [], want.judged or [], self.tolerance) or PlotFault("is not right")

    def _explain_example(self, number: int, have: CaseOutcome, want: CaseOutcome) -> Diagnosis:
        if have.error or want.error:
            return super()._explain_example(number, have, want)
        kind, detail = self._fault(have, want)
        pictures = Picture("Your plot", have.picture), Picture("Expected", self._expected_pictures[number])
        return Diagnosis(
            f"The plot from {self.names[0]} {kind}. {detail}".strip(),
            called=self.examples[number][0],
            pictures=tuple(picture for picture in pictures if picture.png),
        )

    def _hidden_fault(self, have: CaseOutcome, want: CaseOutcome) -> str:
        if have.error or want.error:
            return super()._hidden_fault(have, want)
        return f"drew a plot that {self._fault(have, want).kind}."

    def _shown(self, value: Any) -> str:
        return ""


def _without_labels(outcome: CaseOutcome) -> CaseOutcome:
    return replace(outcome, judged=[{**panel, "labels": ["", ""]} for panel in outcome.judged or ()])
