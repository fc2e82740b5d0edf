"""Runs a released test: the verdict, the names of the mistakes, and the rule that a mistake costs once."""

import io
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from ..diagnosis import Mistake
from .base import Check, Outcome
from .data import digest
from .failed import Failed
from .functions import FunctionCheck
from .history import History
from .key import Code, Key, Reference, Variant
from .notebook import Namespace, Notebook
from .values import ValueCheck


@dataclass(frozen=True)
class Verdict:
    passed: bool
    wrong: Sequence[bool] = ()
    named: Sequence[Variant] = ()
    retried: Sequence[Outcome] = ()  # A function's outcomes with earlier mistakes put right, if `wrong` is of those.
    affected: bool = False  # Putting earlier mistakes right changed its results.


@dataclass
class Earlier:
    """How the student's earlier answers stand."""

    mistakes: dict[str, Variant] = field(default_factory=dict)  # By the grade_id of the answer.
    repairs: dict[str, dict[str, Any]] = field(default_factory=dict)  # The reference's names for each of those.
    failing: dict[str, str] = field(default_factory=dict)  # A name of each answer that fails for no known reason.


def run_test(**arguments: Any) -> None:
    """The call that a hidden region becomes at release. Nobody writes it by hand."""
    notebook, test = Namespace(sys._getframe(1).f_globals), ReleasedTest({}, **arguments)
    if failure := test.failure(notebook, test.examples(notebook)):
        raise failure


class ReleasedTest:
    """A hidden region as it was released, with all that it needs to judge a notebook."""

    def __init__(
        self,
        references: dict[tuple[str, Code], Reference],
        *,
        test: str,
        needs: Sequence[int],
        answers: Mapping[str, str],
        code: Sequence[tuple[str, str]],
        variants: Sequence[tuple[str, str, str, str]] = (),
        earlier: Sequence[tuple[str, Sequence[int], Mapping[str, str]]] = (),
    ) -> None:
        """`references` is shared with other tests, whose earlier answers then need not be run again."""
        others = [Variant(*variant) for variant in variants]

        def key(text: str, used: Sequence[int], names: Mapping[str, str]) -> Key:
            pieces = tuple(code[number] for number in used)
            return Key(references.setdefault((text, pieces), Reference(text, pieces)), names, others)

        self._key, self._earlier = key(test, needs, answers), [key(*entry) for entry in earlier]

    def prepare(self) -> None:
        """Observe the reference and its variants now. Otherwise that is done when a verdict needs it."""
        with _quiet():
            for check in self._key.reference.checks:
                self._key.outcomes(check)
                for variant in self._key.variants_of(check):
                    self._key.outcomes(check, variant)

    def examples(self, notebook: Notebook) -> list[list[Outcome]]:
        """All that a message may show. It comes first: a function that has seen a hidden input could hand it back."""
        with _quiet():
            for check in self._key.reference.checks:
                check.require_sound(self._key.outcomes(check))
            return [check.public(notebook, {}) for check in self._key.reference.checks]

    def failure(self, notebook: Notebook, examples: Sequence[list[Outcome]]) -> Failed | None:
        """What the first check that fails has to say."""
        key, history = self._key, cache(lambda: History(notebook.cells()))
        with _quiet():
            for check, public in zip(key.reference.checks, examples, strict=True):
                actual = public + check.hidden(notebook, {})
                verdict = _judge(check, actual, key)
                if verdict.passed:
                    continue
                suspects = _suspects(check, actual, key, self._earlier, history()) if self._earlier else []
                earlier = _survey(suspects, notebook, history()) if suspects else Earlier()
                if earlier.repairs:
                    verdict = _excuse(check, actual, verdict, key, earlier, notebook, history())
                if not verdict.passed:
                    return _failure(check, actual, verdict, key, earlier)
        return None


@contextmanager
def _quiet() -> Iterator[None]:
    """Output could show a hidden input, and nbgrader gives nothing for a test that writes to stderr."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _judge(check: Check, actual: Sequence[Outcome], key: Key) -> Verdict:
    expected, variants = key.outcomes(check), key.variants_of(check)
    wrong = [not check.agree(have, want) for have, want in zip(actual, expected, strict=True)]
    if all(outcome.blank for outcome in actual):
        return Verdict(False, wrong)
    mistakes = [variant for variant in variants if variant.id and variant.id not in check.forgive]
    for accepted in (variant for variant in variants if variant not in mistakes and any(wrong)):
        theirs = key.outcomes(check, accepted)
        if check.alike(actual, theirs):
            wrong = [False] * len(wrong)
        elif any(still := [bad and not check.agree(*pair) for bad, *pair in zip(wrong, actual, theirs, strict=True)]):
            wrong = still
    changed = {name for outcome in actual for name in outcome.changed}
    if not any(wrong) and not changed:
        return Verdict(True)

    def fits(mistake: Variant) -> bool:
        theirs = key.outcomes(check, mistake)
        # Changing an argument is a fault apart from the result, so it can be named beside another.
        if all(map(check.agree, theirs, expected)):
            return bool(changed) and changed == {name for outcome in theirs for name in outcome.changed}
        return any(wrong) and check.alike(actual, theirs)

    return Verdict(False, wrong, [mistake for mistake in mistakes if fits(mistake)])


def _suspects(check: Check, actual: Sequence[Outcome], key: Key, before: list[Key], history: History) -> list[Key]:
    """The tests of those earlier answers that this one may rest on."""
    is_value = isinstance(check, ValueCheck)
    if not is_value and all(outcome.blank for outcome in actual):
        return []
    used = history.used_by(check.names)
    if used is None:
        return before
    # A value may have been typed in from the output of a function that the reference calls.
    called = {answer for answer, _ in key.reference.code} if is_value else set()
    return [test for test in before if used & test.answers.keys() or called & set(test.answers.values())]


def _survey(before: Sequence[Key], notebook: Notebook, history: History) -> Earlier:
    """Find the earlier answers that match a named mistake, in order, as one may use another."""
    earlier = Earlier()
    for key in before:
        for check in key.reference.checks:
            actual = check.observe(notebook)
            verdict = _judge(check, actual, key)
            if not verdict.passed:
                verdict = _excuse(check, actual, verdict, key, earlier, notebook, history)
            if verdict.named:
                answer = verdict.named[0].answer
                earlier.mistakes.setdefault(answer, verdict.named[0])
                earlier.repairs.setdefault(answer, {}).update({name: key.reference.names[name] for name in check.names})
            elif not verdict.passed:
                earlier.failing[key.answers[check.names[0]]] = check.names[0]
    return earlier


def _excuse(
    check: Check,
    actual: Sequence[Outcome],
    verdict: Verdict,
    key: Key,
    earlier: Earlier,
    notebook: Notebook,
    history: History,
) -> Verdict:
    """The verdict once the student's earlier named mistakes are set aside."""
    own = {key.answers[name] for name in check.names}
    answers = [answer for answer in earlier.repairs if answer not in own]
    if not answers:
        return verdict
    # One at a time as well: this answer may use one mistake and make up for another.
    for chosen in [answers, *([answer] for answer in answers if len(answers) > 1)]:
        repairs = {name: value for answer in chosen for name, value in earlier.repairs[answer].items()}
        cells = history.between(repairs, check.names) if isinstance(check, ValueCheck) else []
        retried = check.observe(notebook, repairs, cells)
        again = _judge(check, retried, key)
        if again.passed:
            return again
        if chosen is answers and _behaviour(retried) != _behaviour(actual):
            if isinstance(check, FunctionCheck):
                verdict = replace(again, named=again.named or verdict.named, retried=retried)
            verdict = replace(verdict, named=again.named or verdict.named, affected=True)
    if isinstance(check, ValueCheck) and not check.valid:
        # The student may have copied a number that the mistaken function printed.
        followed = key.outcomes(check, *(earlier.mistakes[answer] for answer in answers))
        if all(not bad or check.agree(*pair) for bad, *pair in zip(verdict.wrong, actual, followed, strict=True)):
            return Verdict(True)
    return verdict


def _failure(check: Check, actual: Sequence[Outcome], verdict: Verdict, key: Key, earlier: Earlier) -> Failed:
    if verdict.retried and isinstance(check, FunctionCheck):
        actual = verdict.retried  # The first attempt would show the earlier mistake's symptoms.
        diagnosis = check.explain_retry(actual, key.outcomes(check), verdict.wrong)
    else:
        diagnosis = check.explain(actual, key.outcomes(check), verdict.wrong)
    if all(outcome.blank for outcome in actual):
        return Failed(diagnosis)
    mistakes: dict[str, Mistake] = {}
    for variant in verdict.named:
        mistakes.setdefault(variant.id, Mistake(variant.id, variant.explanation))
    note = ""
    if failing := [name for answer, name in earlier.failing.items() if answer not in earlier.repairs]:
        note = f"Your {failing[0]} fails too. If this answer uses it, start there."
    elif verdict.affected:
        repaired = [name for names in earlier.repairs.values() for name in names]
        note = f"This also fails with the mistake in your {', '.join(repaired)} put right."
    named, hint = tuple(mistakes.values()), "" if mistakes else check.hint
    return Failed(replace(diagnosis, mistakes=named, hint=hint, note=note, behaviour=_behaviour(actual)))


def _behaviour(outcomes: Sequence[Outcome]) -> str:
    return digest([[one.error.__name__ if one.error else one.judged, one.changed] for one in outcomes])
