"""`Check`, the base class of every kind of check: how it observes an answer, and when two outcomes agree."""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from ..diagnosis import Diagnosis
from .compare import Tolerance
from .observe import Notebook, Observation, Repairs
from .plain_data import Opaque, has_labels, has_single_precision, plain, without_labels

MALFORMED = "It doesn't have the form that the question asks for."
# What an instructor's `view` or `valid` raises on a value of the wrong form.
_WRONG_FORM_ERRORS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)


# What keeps a check from deciding: a time too near its limit, or code that hides what it calls.
Doubt = Literal["clock", "code"]


class FaultyTest(RuntimeError):
    """The error of a test that cannot work, whatever the student wrote. It gives the cause and the fix."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"This test is at fault. {cause} {fix}")


@dataclass(frozen=True)
class CaseOutcome:
    """The result of one call, or the value of one variable, made ready for comparing."""

    value: Any = None
    judged: Any = None  # What is compared: the value, what `view` makes of it, or the complaint of `valid`.
    error: type | None = None
    error_text: str = ""
    line: str = ""  # The student's own, where the error came from.
    changed: tuple[str, ...] = ()  # The arguments that the call altered.
    blank: bool = False  # Not defined, or not written yet.
    doubt: Doubt | None = None
    picture: str = ""  # Of a plot that is wrong on a public example, as a PNG in base64.


@dataclass(kw_only=True)
class Check(ABC):
    """What one `check_*` call asks of an answer.

    It can observe any notebook: the student's, the reference's, or one that holds a named mistake. Each gives a list of
    outcomes in the same order, the public ones first.
    """

    judges_results: ClassVar[bool] = True  # False for a check of how an answer is written, or of how long it takes.

    names: tuple[str, ...]  # The function, or the variables, that it checks.
    uses: tuple[str, ...] = ()  # Other names of the student's that it calls on the way.
    own_mistakes: tuple[str, ...] = ()  # The ids of the mistakes that are written in its own hidden region.
    tolerance: Tolerance
    view: Callable[..., Any] | None = None  # Picks the part of a value that is compared.
    valid: Callable[..., Any] | None = None  # Accepts or refuses a value, in place of a comparison.
    forgive: tuple[str, ...] = ()  # The ids of the mistakes that this check accepts.
    hint: str = ""  # For a failure that matches no named mistake.
    # False once the reference is seen to give no frame or series: `view` and `valid` then expect bare values.
    with_labels: bool = True

    @abstractmethod
    def public(self, notebook: Notebook, repairs: Repairs, cells: Sequence[str] = ()) -> list[CaseOutcome]:
        """Observe the outcomes that a message may show.

        `cells` are run again first, to carry the repairs on to the variables that are checked.
        """

    def hidden(self, notebook: Notebook, repairs: Repairs) -> list[CaseOutcome]:
        """Observe the outcomes of the hidden inputs, if this kind of check has any."""
        return []

    def observe(
        self, notebook: Notebook, repairs: Repairs | None = None, cells: Sequence[str] = ()
    ) -> list[CaseOutcome]:
        """Observe all outcomes: the public ones, and then the hidden ones."""
        return self.public(notebook, repairs or {}, cells) + self.hidden(notebook, repairs or {})

    def examples_for_student(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe a student's public outcomes, before their notebook has seen any hidden input."""
        return self.public(notebook, {})

    def observe_reference(self, notebook: Notebook) -> list[CaseOutcome]:
        """Observe all outcomes of the reference. This comes before any other notebook is observed."""
        outcomes = self.observe(notebook)
        self.learn_from(outcomes)
        return outcomes

    def learn_from(self, expected: Sequence[CaseOutcome]) -> None:
        """Note whether the reference gives tables, and whether it works in single precision."""
        values = [outcome.value for outcome in expected]
        self.with_labels = has_labels(values)
        if has_single_precision(values):
            self.tolerance = self.tolerance.for_single_precision()

    def prepare(self) -> None:  # noqa: B027 (most checks have nothing to do here)
        """Do ahead of time whatever else the verdicts on many students would each need."""

    def wrong_outcomes(self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome]) -> list[bool]:
        """Mark the outcomes that differ from the reference's."""
        return [not self.agree(have, want) for have, want in zip(actual, expected, strict=True)]

    def as_alternative(self, outcomes: Sequence[CaseOutcome], expected: Sequence[CaseOutcome]) -> list[CaseOutcome]:
        """The outcomes to accept on the strength of an alternative that has these."""
        return list(outcomes)

    def doubt_in(self, actual: Sequence[CaseOutcome], wrong: Sequence[bool]) -> Doubt | None:
        """Why a person must decide about these wrong outcomes, if one must."""
        return None

    def apply(self, function: Callable[..., Any], value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call `view` or `valid` on a value, and on the arguments of its case."""
        return function(value, *arguments, **keywords)

    def outcome(self, seen: Observation, /, *arguments: Any, **keywords: Any) -> CaseOutcome:
        """Turn an observation into an outcome. The arguments are those of the call that was observed."""
        if seen.absent:
            return CaseOutcome(error=NameError, error_text=seen.error_text, blank=True)
        if seen.error:
            kind = getattr(builtins, seen.error, None)
            if not (isinstance(kind, type) and issubclass(kind, BaseException)):
                kind = Exception
            return CaseOutcome(
                error=kind, error_text=seen.error_text, line=seen.line, blank=kind is NotImplementedError
            )
        return CaseOutcome(seen.value, self.judged(seen.value, *arguments, **keywords))

    @abstractmethod
    def require_sound(self, expected: Sequence[CaseOutcome]) -> None:
        """Raise an error if the reference's own outcomes show that the test is at fault."""

    @abstractmethod
    def explain(
        self, actual: Sequence[CaseOutcome], expected: Sequence[CaseOutcome], wrong: Sequence[bool]
    ) -> Diagnosis:
        """Explain a failure to the student. `wrong` marks the outcomes that no accepted answer shares."""

    def judged(self, value: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Turn a value into what is compared: the complaint of `valid`, the result of `view`, or the value itself.

        The complaint about a valid value is "". If the instructor's function trips over a value of the wrong form, the
        result is one that no right answer has.
        """
        if (self.valid or self.view) and not self.with_labels:
            value = without_labels(value)
        try:
            if self.valid:
                verdict = self.apply(self.valid, plain(value), *arguments, **keywords)
                if isinstance(verdict, str):
                    return verdict
                return "" if verdict is None or verdict else "It doesn't meet the question's conditions."
            return plain(self.apply(self.view, plain(value), *arguments, **keywords)) if self.view else value
        except _WRONG_FORM_ERRORS:
            return MALFORMED if self.valid else Opaque()

    def agree(self, actual: CaseOutcome, other: CaseOutcome) -> bool:
        """Whether two outcomes match: by value within the tolerance, or by the class of their errors."""
        if actual.blank or other.blank:
            return False
        if actual.error or other.error:
            return bool(actual.error and other.error and issubclass(actual.error, other.error))
        return self._values_agree(actual.judged, other.judged)

    def _values_agree(self, actual: Any, other: Any) -> bool:
        return self.tolerance.difference(actual, other) is None

    def alike(self, actual: Sequence[CaseOutcome], other: Sequence[CaseOutcome]) -> bool:
        """Whether two answers behave the same. Merely raising the same error, or being malformed, is no evidence."""
        if all(outcome.error for outcome in other):
            return False
        if self.valid:
            complaints = _complaints(actual)
            return complaints == _complaints(other) and MALFORMED not in complaints
        return all(map(self.agree, actual, other))

    def shows(self, actual: Sequence[CaseOutcome], mistaken: Sequence[CaseOutcome]) -> bool:
        """Whether a wrong answer shows the mistake that has these outcomes."""
        return self.alike(actual, mistaken)


def _complaints(outcomes: Sequence[CaseOutcome]) -> set[Any]:
    """The errors of these outcomes, and all that `valid` said against them."""
    return {outcome.error or outcome.judged for outcome in outcomes} - {""}


def all_blank(outcomes: Sequence[CaseOutcome]) -> bool:
    """Whether these are the outcomes of an answer that is not defined, or not written yet."""
    return all(outcome.blank for outcome in outcomes)
