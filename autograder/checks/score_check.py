"""The check that gives points by a score, such as the accuracy on labels that the student has never seen."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from ..diagnosis import Diagnosis
from .check import CaseOutcome, FaultyTest
from .compare import Level
from .display import shorten
from .expression_check import ExpressionCheck
from .observe import Call, Notebook, Observation
from .plain_data import as_array, plain, without_labels

_WRONG_FORMS = {
    Level.TYPE: "is the wrong kind of result",
    Level.SHAPE: "has the wrong shape",
    Level.FINITE: "holds nan or inf",
}


@dataclass(kw_only=True)
class ScoreCheck(ExpressionCheck):
    """What `check_score` declares. The score is the mean of `metric` over the hidden cases, or else the examples."""

    metric: Callable[..., Any]
    thresholds: Mapping[float, float]  # The points for reaching each score.

    def __post_init__(self) -> None:
        super().__post_init__()
        points = [self.thresholds[score] for score in sorted(self.thresholds)]
        if not points or min(points) <= 0 or points not in (sorted(points), sorted(points, reverse=True)):
            cause = "check_score needs points above 0 that grow as the score gets better."
            raise FaultyTest(cause, "Write them like {0.8: 1, 0.9: 3}.")
        self._lower_is_better = points[0] > points[-1]
        self._expected: list[Any] = []

    def observe_reference(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe the reference, whose results show the form that a student's must have."""
        outcomes = super().observe_reference(notebook)
        self._expected = [outcome.value for outcome in outcomes]
        return outcomes

    def _case_outcome(self, case: Call, seen: Observation) -> CaseOutcome:
        return replace(super()._case_outcome(case, seen), changed=())

    def _scored(self, outcomes: Sequence[CaseOutcome]) -> list[tuple[CaseOutcome, Any, Call]]:
        """The outcomes that count, each with the reference's value and its case."""
        cases = [*self.example_cases, *self.cases]
        start = len(self.examples) if self.cases else 0
        return list(zip(outcomes, self._expected, cases, strict=True))[start:]

    def _score(self, outcomes: Sequence[CaseOutcome]) -> float:
        """The answer's score, which is nan if a call failed or gave something that `metric` cannot score."""
        scores = []
        for outcome, expected, case in self._scored(outcomes):
            if outcome.error or self._wrong_form(outcome.value, expected):
                return math.nan
            try:
                scores.append(self._metric_of(outcome.value, expected, case))
            except Exception:
                return math.nan
        return fmean(scores)

    def _metric_of(self, value: Any, expected: Any, case: Call) -> float:
        return float(self.apply(self.metric, plain(_shaped_like(value, expected)), **case.keywords))

    def _wrong_form(self, value: Any, expected: Any) -> str:
        """What keeps a value from being scored. A metric would broadcast a column or a constant without complaint."""
        difference = self.tolerance.difference(without_labels(_shaped_like(value, expected)), without_labels(expected))
        return _WRONG_FORMS.get(difference.level, "") if difference else ""

    def _reaches(self, score: float, threshold: float) -> bool:
        is_beyond = score <= threshold if self._lower_is_better else score >= threshold
        return math.isfinite(score) and (is_beyond or math.isclose(score, threshold, rel_tol=1e-12))

    def points(self, outcomes: Sequence[CaseOutcome]) -> float:
        """The points of the best threshold that the score reaches."""
        score = self._score(outcomes)
        return float(max((points for mark, points in self.thresholds.items() if self._reaches(score, mark)), default=0))

    @property
    def most_points(self) -> float:
        """The points of the best threshold."""
        return float(max(self.thresholds.values()))

    def wrong_outcomes(self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome]) -> list[bool]:
        """Mark every outcome, unless the score earns the most points."""
        return [self.points(actual) < self.most_points] * len(actual)

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error unless `metric` can score the reference, and that score earns the most points."""
        super().require_sound(expected)
        for outcome, value, case in self._scored(expected):
            try:
                self._metric_of(outcome.value, value, case)
            except Exception as error:
                cause = f"The metric fails on the reference's result with {type(error).__name__}: {error}."
                raise FaultyTest(cause, "Make it a function of that result which returns one number.") from None
        if self.points(expected) < self.most_points:
            cause = f"The reference scores {self._score(expected):.6g}, which does not earn the most points."
            raise FaultyTest(cause, "Lower the best threshold, or improve the solution.")

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Give the score, or say why there is none. Nothing here depends on a single label."""
        if any(outcome.error for outcome, _, _ in self._scored(actual)):
            return super().explain(actual, expected, [bool(outcome.error) for outcome in actual])
        score, name = self._score(actual), self.names[0]
        if not math.isfinite(score):
            forms = (self._wrong_form(outcome.value, value) for outcome, value, _ in self._scored(actual))
            fault = next(filter(None, forms), "holds values that cannot be scored")
            return Diagnosis(f"The result of {name} {fault}, so it has no score.")
        summary = f"Your score is {self._written(score)}."
        missed = [mark for mark in self.thresholds if not self._reaches(score, mark)]
        if missed:
            nearest = max(missed) if self._lower_is_better else min(missed)
            points = self.thresholds[nearest]
            bound = f"{nearest:g} or {'less' if self._lower_is_better else 'more'}"
            summary += f" A score of {bound} earns {points:g} point{'' if points == 1 else 's'}."
        return Diagnosis(shorten(summary))

    def explain_retry(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Give the score that the answer has with earlier mistakes put right."""
        return self.explain(actual, expected, wrong).without_results()

    def _written(self, score: float) -> str:
        """The score to three digits, or to as many more as it takes not to round it across a threshold."""
        for digits in range(3, 17):
            rounded = float(f"{score:.{digits}g}")
            if all(self._reaches(rounded, mark) == self._reaches(score, mark) for mark in self.thresholds):
                return repr(rounded).removesuffix(".0")
        return repr(score)


def _shaped_like(value: Any, expected: Any) -> Any:
    """A student's predictions in the reference's container and shape, if they differ in nothing else."""
    array, wanted = as_array(without_labels(value)), as_array(without_labels(expected))
    if array is None or wanted is None or array.squeeze().shape != wanted.squeeze().shape or not wanted.ndim:
        return value
    array = array.reshape(wanted.shape)
    if isinstance(expected, np.ndarray):
        return array
    if isinstance(expected, (list, tuple)):
        return type(expected)(array.tolist())
    if type(value) is type(expected) and _is_only_reordered(value, expected):
        return value.reindex_like(expected)
    return type(expected)(array, *expected.axes)


def _is_only_reordered(table: Any, expected: Any) -> bool:
    """Whether a table has the expected labels. pandas' own numbering of the rows says nothing of which is which."""
    axes = zip(table.axes, expected.axes, strict=True)
    has_the_labels = all(have.is_unique and set(have) == set(want) for have, want in axes)
    return has_the_labels and (list(table.index) != list(range(len(table))) or table.index.equals(expected.index))
