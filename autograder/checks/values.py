"""Checks of the values that a cell sets. Their messages never hold the right value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnosis import Diagnosis
from .base import Check, Outcome
from .compare import Difference, Level
from .data import NUMERIC, kind_of, plain_cells, show
from .notebook import Notebook, Repairs
from .tables import is_frame, is_table


@dataclass(kw_only=True)
class ValueCheck(Check):
    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[Outcome]:
        return [self.outcome(seen) for seen in notebook.values(self.names, repairs, cells)]

    def require_sound(self, expected: Sequence[Outcome]) -> None:
        for name, outcome in zip(self.names, expected, strict=True):
            if self.valid and outcome.judged:
                raise RuntimeError(f"This test is at fault. It refuses the reference's {name}: {outcome.judged}")
            if not self.agree(outcome, outcome):
                raise RuntimeError(f"This test is at fault. The reference's {name} is not data that it can compare.")

    def explain(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        first = wrong.index(True)
        name, have = self.names[first], actual[first]
        if have.blank:
            return Diagnosis(f"{name} is not set. Does its cell run without an error, and is the name spelt as given?")
        return Diagnosis(self._headline(name, have, expected[first]), given=show(have.value))

    def _headline(self, name: str, have: Outcome, want: Outcome) -> str:
        if self.valid:
            return f"{name} is not valid. {have.judged}"
        picks_keys = isinstance(have.judged, dict) and isinstance(have.value, dict)
        difference = self.tolerance.difference(*(one.judged if picks_keys else one.value for one in (have, want)))
        if difference is None or (self.view and not picks_keys and difference.level is Level.VALUE):
            return f"{name} is not right."
        subject, part = name, have.value
        for key in difference.path:
            # Only the student's own keys are named. A position is not: in a shape, it would give away the other axis.
            if not _holds_key(part, key):
                return f"{subject} is not right."
            subject, part = f"{subject}[{show(key)}]", part[key] if isinstance(part, dict) else None
        return f"{subject} {_fault(difference)}."


def _holds_key(value: Any, key: Any) -> bool:
    if is_table(value):
        return is_frame(value) and key in plain_cells(value.columns)
    return isinstance(value, dict) and key in value


def _fault(difference: Difference) -> str:
    """What is wrong, as the rest of a sentence. Keys, labels, lengths and shapes may each be the answer itself."""
    actual, expected, level = difference.actual, difference.expected, difference.level
    if level is Level.FINITE:
        return "holds nan or inf"
    if level is Level.LABEL:
        return "has the wrong labels, or has them in another order"
    if isinstance(expected, (tuple, list, set)):
        return f"should be a {type(expected).__name__}" if level is Level.TYPE else "is not right"
    if level is Level.VALUE or expected is None:
        return "is not right"
    if isinstance(actual, dict) and isinstance(expected, dict):
        return "doesn't have the right keys"
    if level is Level.SHAPE and np.ndim(actual) and np.ndim(expected):
        if np.squeeze(actual).shape != np.squeeze(expected).shape:
            return f"is {kind_of(actual)}, which is not the right shape"
        return f"is {kind_of(actual)}, but it should be {kind_of(expected)}"  # It differs only in axes of length 1.
    return f"is {kind_of(actual)}, but it should be {_kind_without_size(expected)}"


def _kind_without_size(value: Any) -> str:
    if is_table(value):
        return "a DataFrame" if is_frame(value) else "a Series"
    if isinstance(value, np.ndarray):
        return "an array of numbers" if value.dtype.kind in NUMERIC else "an array of text"
    return "a dict" if isinstance(value, dict) else kind_of(value)


def labels(value: Any, known: Sequence[str] = ()) -> list[str]:
    """The options that a student means by "B", "(b)", "a, c", "ac", ["a", "c"] and the like."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, (list, tuple, set)):
        return [label for item in value for label in labels(item, known)]
    if not isinstance(value, (str, int, float)):
        raise TypeError(value)
    text = (f"{value:g}" if isinstance(value, float) else str(value)).casefold().strip(" \t\n().'\"")
    if not known or text in known:
        return [text]
    words = [word for word in re.split(r"[\s,;()>]+", text) if word not in ("", "and", "-")]
    if all(word in known for word in words):
        return words
    return list(text) if all(letter in known for letter in text) else [text]


@dataclass(kw_only=True)
class ChoiceCheck(ValueCheck):
    right: list[str]
    several: bool
    why: Mapping[str, str]

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        try:
            return set(labels(value, [*self.right, *self.why])) - {""}
        except TypeError:
            return set()

    def explain(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        chosen = actual[0].judged or set()
        explained = sorted(chosen & self.why.keys())
        if len(chosen) > len(self.right):  # Explaining them all would leave only the right ones.
            explained = explained[:1] if self.several else []
        about = tuple((label, self.why[label]) for label in explained)
        return replace(super().explain(actual, expected, wrong), about=about)

    def _headline(self, name: str, have: Outcome, want: Outcome) -> str:
        if not have.judged:
            return f"{name} holds no choice. Write the label of an option in quotes."
        if len(have.judged) > 1 and not self.several:
            return f"{name} should hold one option only."
        if have.judged < want.judged:
            return f"{name} is incomplete: more of the options apply."
        return f"{name} is not right."


@dataclass(kw_only=True)
class MatchingCheck(ValueCheck):
    items: list[str]
    options: list[str]
    why: Mapping[tuple[str, ...], str]

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(value, (list, tuple)) and len(value) == len(self.items):
            value = dict(zip(self.items, value, strict=True))
        given = {_label(item): _label(label) for item, label in value.items()} if isinstance(value, dict) else {}
        return {item: given[item] for item in self.items if given.get(item)}

    def explain(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        about = []
        for item, label in (actual[0].judged or {}).items():
            if self.options and label not in self.options:
                about.append((item, f"{show(label)} is not one of the labels on offer."))
            elif label != expected[0].judged[item]:
                reason = self.why.get((item, label)) or self.why.get((item,), "Look at this one again.")
                about.append((item, reason))
        return replace(super().explain(actual, expected, wrong), about=tuple(about))

    def _headline(self, name: str, have: Outcome, want: Outcome) -> str:
        if not have.judged:
            return f"{name} should be a dict that gives each item its label."
        missing = [item for item in self.items if item not in have.judged]
        return f"{name} has no label for {', '.join(missing)}." if missing else f"{name} is not right."


def _label(value: Any) -> str:
    try:
        return ", ".join(labels(value))
    except TypeError:
        return ""
