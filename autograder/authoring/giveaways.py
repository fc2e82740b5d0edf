"""Takes out of a practice check whatever would give away a solution, or the value that another question asks for."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from autograder.authoring.hidden_text import Secret, squeezed
from autograder.checks.compare import Tolerance
from autograder.checks.plain_data import plain, without_labels
from autograder.grading.practice.data import KnownAnswer, PracticeCheck, Result, value_of

WITHHELD = "Your instructor has foreseen this mistake. The hint for it comes with your feedback."
_NEARLY = Tolerance(rtol=1e-3, atol=1e-8, any_shape=True)  # Students type values to a few digits.
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e-?\d+)?")


class Giveaways:
    """What the practice data of one assignment must not hold.

    `typed` has the name and the reference's value of each variable that is an answer, and `given` is the squeezed text
    that students get anyway.
    """

    def __init__(self, typed: Sequence[tuple[str, Any]], solutions: Sequence[Secret], given: str) -> None:
        self._solutions, self._given = solutions, given
        self._values = [(name, part) for name, value in typed for part in _answers_in(without_labels(value))]
        numbers = ((name, number) for name, value in typed for number in _few_numbers(without_labels(value)))
        self._numbers = [(name, number) for name, number in numbers if _is_telling(number)]

    def without(self, check: PracticeCheck) -> tuple[PracticeCheck | None, list[str]]:
        """The check less what gives something away, or None if no example is left. Also says why each is missing."""
        reasons = [self._reason_against(check, number) for number in range(len(check.examples))]
        kept = [number for number, reason in enumerate(reasons) if not reason]
        reasons = list(filter(None, reasons))
        if not kept:
            return None, reasons
        known = (replace(answer, results=tuple(answer.results[number] for number in kept)) for answer in check.known)
        safe = (replace(one, hint=self._safe(one.hint, WITHHELD)) for one in known if self._may_stay(one))
        examples = tuple(check.examples[number] for number in kept)
        return replace(check, examples=examples, known=tuple(safe), hint=self._safe(check.hint, "")), reasons

    def _reason_against(self, check: PracticeCheck, number: int) -> str:
        """Why an example must stay behind, as the rest of a sentence about it. Empty if it may be released."""
        example = check.examples[number]
        if self._quotes_a_solution(example.called):
            return "quotes a solution"
        accepted = (answer.results[number] for answer in check.known if not answer.id)
        name = next(filter(None, map(self._answer_in, accepted)), "") or self._number_in(example.called)
        return f"would give away {name}" if name else ""

    def _may_stay(self, answer: KnownAnswer) -> bool:
        """Whether an answer is accepted, or is a mistake that shows on the examples and gives nothing away."""
        if not answer.id:
            return True
        shows = any(result.is_wrong or result.changed for result in answer.results)
        has_safe_complaints = all(self._safe(result.complaint, "") == result.complaint for result in answer.results)
        gives_a_value = any(self._answer_in(result, is_mistaken=True) for result in answer.results)
        return shows and has_safe_complaints and not gives_a_value

    def _answer_in(self, result: Result, *, is_mistaken: bool = False) -> str:
        """The name of a typed value that a result, or an item of it, equals. A telling number counts anywhere in it.

        That a mistake gives some round number, such as 1, tells nobody anything.
        """
        if result.error:
            return ""
        value = without_labels(plain(value_of(result.value)))
        for part in _parts(value):
            if is_mistaken and isinstance(part, int | float):
                continue
            for name, typed in self._values:
                if _are_alike(part, typed):
                    return name
        return self._telling_among(_numbers(value), rtol=1e-4)

    def _number_in(self, text: str) -> str:
        """The name of a typed value of which a text holds a telling number."""
        numbers = [float(number) for number in _NUMBER.findall(text)]
        return self._telling_among(np.array([number for number in numbers if _is_telling(number)]), rtol=5e-3)

    def _telling_among(self, numbers: Any, rtol: float) -> str:
        return next((name for name, number in self._numbers if np.isclose(numbers, number, rtol, 0).any()), "")

    def _quotes_a_solution(self, text: str) -> bool:
        return any(secret.quoted_in(squeezed(text), self._given) for secret in self._solutions)

    def _safe(self, text: str, instead: str) -> str:
        """A hint, unless it holds a line of a solution or a typed number."""
        return instead if self._quotes_a_solution(text) or self._number_in(text) else text


def _answers_in(typed: Any) -> list[Any]:
    """A typed value and, for a dict, each of its entries. None, which anything may return, is no answer."""
    entries = typed.values() if isinstance(typed, Mapping) else ()
    return [value for value in (typed, *entries) if value is not None]


def _parts(value: Any) -> Iterator[Any]:
    """A result, and the items of the tuples and dicts in it, each of which a student would read by itself."""
    yield value
    if isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)


def _are_alike(part: Any, typed: Any) -> bool:
    if isinstance(part, str) and isinstance(typed, str):
        return part.casefold() == typed.casefold()
    if isinstance(part, bool) != isinstance(typed, bool):
        return False
    return _NEARLY.difference(part, typed) is None


def _numbers(value: Any) -> Any:
    """All the real numbers in plain data without labels, as a flat array."""
    if isinstance(value, dict | list | tuple | set):
        items = value.values() if isinstance(value, dict) else value
        return np.concatenate([np.empty(0), *map(_numbers, items)])
    array = np.ravel(value) if isinstance(value, np.ndarray | int | float) else np.empty(0)
    return array.astype(float) if array.dtype.kind in "iuf" else np.empty(0)


def _few_numbers(typed: Any) -> list[float]:
    """The numbers of a value that is small enough to type. Among many, one would match by chance."""
    numbers = _numbers(typed)
    return list(numbers) if len(numbers) <= 10 else []


def _is_telling(number: float) -> bool:
    """Whether a number has three digits or more, so that it does not turn up by chance as 1 or 0.25 would."""
    return math.isfinite(number) and not math.isclose(number, float(f"{number:.2g}"), rel_tol=1e-9)
