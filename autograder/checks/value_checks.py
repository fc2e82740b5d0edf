"""The checks of variables (values, choices and matchings) and their messages, which never hold the right value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..diagnosis import Diagnosis
from .check import CaseOutcome, Check, FaultyTest
from .compare import Difference, Level
from .display import kind_of, show
from .observe import Notebook, Repairs
from .plain_data import plain_cells
from .tables import NUMERIC, is_frame, is_table


@dataclass(kw_only=True)
class ValueCheck(Check):
    """What `check_values` and `check_order` declare. It has one outcome for each variable."""

    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Read the notebook's variables."""
        return [self.outcome(seen) for seen in notebook.values(self.names, repairs, cells)]

    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if a variable of the reference's is refused by `valid`, or can't be compared."""
        for name, outcome in zip(self.names, expected, strict=True):
            if self.valid and outcome.judged:
                raise FaultyTest(
                    f"It refuses the reference's {name}: {outcome.judged}", "Correct the solution or the test."
                )
            if not self.agree(outcome, outcome):
                fix = f'Check something that it gives, as in check_expression("{name}.predict(X)", ...).'
                raise FaultyTest(f"The reference's {name} is not data that it can compare.", fix)

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain the first variable that is wrong, and show the value that the student gave it."""
        first = wrong.index(True)
        name = self.names[first]
        have = actual[first]
        if have.blank:
            return Diagnosis(f"{name} is not set. Does its cell run without an error, and is the name spelt as given?")
        return Diagnosis(self._headline(name, have, expected[first]), given=show(have.value))

    def _headline(self, name: str, have: CaseOutcome, want: CaseOutcome) -> str:
        """One sentence on what is wrong with a variable, or with the part of it that can safely be named."""
        if self.valid:
            return f"{name} is not valid. {have.judged}"
        # Where a view picks some keys of a dict, only those are compared.
        picks_keys = isinstance(have.judged, dict) and isinstance(have.value, dict)
        if picks_keys:
            difference = self.tolerance.difference(have.judged, want.judged)
        else:
            difference = self.tolerance.difference(have.value, want.value)
        may_be_outside_view = bool(self.view) and not picks_keys
        if difference is None or (may_be_outside_view and difference.level is Level.VALUE):
            return f"{name} is not right."
        subject = name
        part = have.value
        for key in difference.path if difference.pattern else (*difference.path, *difference.column):
            # Only the student's own keys are named. A position is not: in a shape, it would give away the other axis.
            if not _holds_key(part, key):
                return f"{subject} is not right."
            subject = f"{subject}[{show(key)}]"
            part = part[key] if isinstance(part, dict) else None
        return f"{subject} {_fault(difference)}."


def _holds_key(value: Any, key: Any) -> bool:
    """Whether a value is a dict with this key, or a frame with this column."""
    if is_table(value):
        return is_frame(value) and key in plain_cells(value.columns)
    return isinstance(value, dict) and key in value


def _fault(difference: Difference) -> str:
    """Say what is wrong, as the rest of a sentence.

    It names no expected key, label, length or shape, since each may be the answer itself.
    """
    actual, expected = difference.actual, difference.expected
    level = difference.level
    if difference.pattern:
        return difference.pattern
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
    """Like `kind_of`, for an expected value, whose size must stay hidden."""
    if is_table(value):
        return "a DataFrame" if is_frame(value) else "a Series"
    if isinstance(value, np.ndarray):
        return "an array of numbers" if value.dtype.kind in NUMERIC else "an array of text"
    return "a dict" if isinstance(value, dict) else kind_of(value)


def labels(value: Any, known: Sequence[str] = ()) -> list[str]:
    """Read the options that a student means by "B", "(b)", "a, c", "ac", ["a", "c"] and the like, in lower case.

    A text is split only if all of its words, or all of its letters, are `known` labels. Raises TypeError for a value
    that is neither text, a number nor a collection of them.
    """
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, (list, tuple, set)):
        return [label for item in value for label in labels(item, known)]
    if not isinstance(value, (str, int, float)):
        raise TypeError(value)
    written = repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
    text = written.casefold().strip(" \t\n().'\"")
    if not known or text in known:
        return [text]
    words = [word for word in re.split(r"[\s,;()>]+", text) if word not in ("", "and", "-")]
    if all(word in known for word in words):
        return words
    return list(text) if all(letter in known for letter in text) else [text]


@dataclass(kw_only=True)
class ChoiceCheck(ValueCheck):
    """What `check_choice` declares: a variable holds the label of one option, or the labels of several."""

    right: list[str]
    several: bool  # Whether the question lets the student choose more than one option.
    why: Mapping[str, str]  # Why each wrong option is wrong.

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """The set of labels that a value chooses. It is empty for a value that holds none."""
        try:
            return set(labels(value, [*self.right, *self.why])) - {""}
        except TypeError:
            return set()

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Say that the choice is wrong, with the instructor's reasons against the wrong options in it."""
        chosen = actual[0].judged or set()
        explained = sorted(chosen & self.why.keys())
        if len(chosen) > len(self.right):  # Explaining them all would leave only the right ones.
            explained = explained[:1] if self.several else []
        about = tuple((label, self.why[label]) for label in explained)
        return replace(super().explain(actual, expected, wrong), about=about)

    def _headline(self, name: str, have: CaseOutcome, want: CaseOutcome) -> str:
        if not have.judged:
            return f"{name} holds no choice. Write the label of an option in quotes."
        if len(have.judged) > 1 and not self.several:
            return f"{name} should hold one option only."
        if have.judged < want.judged:
            return f"{name} is incomplete: more of the options apply."
        return f"{name} is not right."


@dataclass(kw_only=True)
class MatchingCheck(ValueCheck):
    """What `check_matching` declares: a variable gives each item a label."""

    items: list[str]
    options: list[str]  # The labels on offer, if the test lists them.
    why: Mapping[tuple[str, ...], str]  # An explanation for `(item,)`, or for `(item, wrong label)`.

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """The label that a value gives each item. A list with one label for each item, in order, will also do."""
        if isinstance(value, (list, tuple)) and len(value) == len(self.items):
            value = dict(zip(self.items, value, strict=True))
        given = {_label(item): _label(label) for item, label in value.items()} if isinstance(value, dict) else {}
        return {item: given[item] for item in self.items if given.get(item)}

    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Say that the matching is wrong, with a remark on each item that has a wrong label."""
        about = []
        for item, label in (actual[0].judged or {}).items():
            if self.options and label not in self.options:
                about.append((item, f"{show(label)} is not one of the labels on offer."))
            elif label != expected[0].judged[item]:
                reason = self.why.get((item, label)) or self.why.get((item,), "Look at this one again.")
                about.append((item, reason))
        return replace(super().explain(actual, expected, wrong), about=tuple(about))

    def _headline(self, name: str, have: CaseOutcome, want: CaseOutcome) -> str:
        if not have.judged:
            return f"{name} should be a dict that gives each item its label."
        missing = [item for item in self.items if item not in have.judged]
        return f"{name} has no label for {', '.join(missing)}." if missing else f"{name} is not right."


def _label(value: Any) -> str:
    """A value's labels as one text, or "" if it holds none."""
    try:
        return ", ".join(labels(value))
    except TypeError:
        return ""
