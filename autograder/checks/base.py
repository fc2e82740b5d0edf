"""What every kind of check has in common."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..diagnosis import Diagnosis
from .compare import Tolerance
from .data import Opaque, plain, without_labels
from .notebook import Notebook, Observation, Repairs

MALFORMED = "It doesn't have the form that the question asks for."
_UNFIT = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


@dataclass(frozen=True)
class Outcome:
    """An observation, as a check reads it."""

    value: Any = None
    judged: Any = None  # What is compared: the value, its view, or the complaint about it.
    error: type | None = None
    error_text: str = ""
    line: str = ""
    changed: tuple[str, ...] = ()  # The arguments that the call altered.
    blank: bool = False  # Not defined, or not written yet.


@dataclass(kw_only=True)
class Check(ABC):
    names: tuple[str, ...]
    tolerance: Tolerance
    view: Callable[..., Any] | None = None
    valid: Callable[..., Any] | None = None
    forgive: tuple[str, ...] = ()
    hint: str = ""
    with_labels: bool = True  # False once the reference is seen to give none: `view` and `valid` expect none then.

    @abstractmethod
    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[Outcome]:
        """The outcomes that a message may show. `cells` carry the repairs on to the variables that are checked."""

    def hidden(self, notebook: Notebook, repairs: Repairs) -> list[Outcome]:
        return []

    def observe(self, notebook: Notebook, repairs: Repairs | None = None, cells: Sequence[str] = ()) -> list[Outcome]:
        return self.public(notebook, repairs or {}, cells) + self.hidden(notebook, repairs or {})

    def outcome(self, seen: Observation, /, *arguments: Any, **keywords: Any) -> Outcome:
        if seen.absent:
            return Outcome(error=NameError, blank=True)
        if seen.error:
            kind = getattr(builtins, seen.error, None)
            kind = kind if isinstance(kind, type) and issubclass(kind, BaseException) else Exception
            return Outcome(error=kind, error_text=seen.error_text, line=seen.line, blank=kind is NotImplementedError)
        return Outcome(seen.value, self.judged(seen.value, *arguments, **keywords))

    @abstractmethod
    def require_sound(self, expected: Sequence[Outcome]) -> None:
        """Raise if the reference's own outcomes show that the test is at fault."""

    @abstractmethod
    def explain(self, actual: Sequence[Outcome], expected: Sequence[Outcome], wrong: Sequence[bool]) -> Diagnosis:
        """A summary and its evidence. `wrong` marks the outcomes that no accepted answer shares."""

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """What counts of a value. The instructor's function may trip over one of the wrong form."""
        if (self.valid or self.view) and not self.with_labels:
            value = without_labels(value)
        try:
            if self.valid:
                verdict = self.valid(plain(value), *arguments, **keywords)
                if isinstance(verdict, str):
                    return verdict
                return "" if verdict is None or verdict else "It doesn't meet the question's conditions."
            return plain(self.view(plain(value), *arguments, **keywords)) if self.view else value
        except _UNFIT:
            return MALFORMED if self.valid else Opaque()

    def agree(self, actual: Outcome, other: Outcome) -> bool:
        if actual.blank or other.blank:
            return False
        if actual.error or other.error:
            return bool(actual.error and other.error and issubclass(actual.error, other.error))
        return self.tolerance.difference(actual.judged, other.judged) is None

    def alike(self, actual: Sequence[Outcome], other: Sequence[Outcome]) -> bool:
        """Whether two answers behave the same. Merely raising the same error, or being malformed, is no evidence."""
        if all(outcome.error for outcome in other):
            return False
        if self.valid:
            ours, theirs = ({one.error or one.judged for one in side} - {""} for side in (actual, other))
            return ours == theirs and MALFORMED not in ours
        return all(map(self.agree, actual, other))
