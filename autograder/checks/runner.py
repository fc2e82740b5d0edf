"""Runs a released test: the verdict, the names of the mistakes, and the rule that a mistake costs once."""

import io
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..diagnosis import Diagnosis, Mistake
from .base import Check, Outcome
from .data import digest
from .functions import FunctionCheck
from .key import Key, Variant
from .notebook import Notebook
from .values import ValueCheck


class Failed(AssertionError):
    """A failed test. `message` is safe to show to the student, and `behaviour` is equal for equal wrong results."""

    def __init__(self, message: str | Diagnosis, mistakes: Sequence[str] = (), behaviour: str = "") -> None:
        if not isinstance(message, Diagnosis):
            named = tuple(Mistake(str(name)) for name in mistakes)
            message = Diagnosis(str(message), mistakes=named, behaviour=str(behaviour))
        self.diagnosis, self.message, self.behaviour = message, message.text(), message.behaviour
        self.mistakes = tuple(mistake.id for mistake in message.mistakes)
        super().__init__(self.message)

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, which would quote the hidden test."""
        return self.message.split("\n")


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


def run_test(
    *,
    test: str,
    needs: Sequence[int],
    answers: Mapping[str, str],
    code: Sequence[tuple[str, str]],
    variants: Sequence[tuple[str, str, str, str]] = (),
    earlier: Sequence[tuple[str, Sequence[int], Mapping[str, str]]] = (),
) -> None:
    """The call that a hidden region becomes at release. Nobody writes it by hand."""
    notebook = Notebook(sys._getframe(1).f_globals)
    others = [Variant(*variant) for variant in variants]
    key = Key([code[number] for number in needs], answers, others)
    before = [(text, Key([code[number] for number in used], names, others)) for text, used, names in earlier]
    with _quiet():
        failure = _first_failure(key.declare(test), key, before, notebook)
    if failure:
        raise failure


@contextmanager
def _quiet() -> Iterator[None]:
    """Output could show a hidden input, and nbgrader gives nothing for a test that writes to stderr."""
    state = np.random.get_state()
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        np.random.set_state(state)


def _first_failure(
    checks: Sequence[Check], key: Key, before: Sequence[tuple[str, Key]], notebook: Notebook
) -> Failed | None:
    # A function that has seen a hidden input could hand it back, so all that a message shows is gathered first.
    shown = [check.public(notebook.names) for check in checks]
    for check, public in zip(checks, shown, strict=True):
        check.require_sound(key.outcomes(check))
        actual = public + check.hidden(notebook.names)
        verdict = _judge(check, actual, key)
        if verdict.passed:
            continue
        earlier = _survey(_suspects(check, actual, key, before, notebook), notebook)
        verdict = _excuse(check, actual, verdict, key, earlier, notebook)
        if not verdict.passed:
            return _failure(check, actual, verdict, key, earlier)
    return None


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


def _suspects(
    check: Check, actual: Sequence[Outcome], key: Key, before: Sequence[tuple[str, Key]], notebook: Notebook
) -> Sequence[tuple[str, Key]]:
    """The tests of those earlier answers that this one may rest on."""
    is_value = isinstance(check, ValueCheck)
    if not before or (not is_value and all(outcome.blank for outcome in actual)):
        return ()
    used = notebook.history.used_by(check.names)
    if used is None:
        return before
    # A value may have been typed in from the output of a function that the reference calls.
    called = {answer for answer, _ in key.code} if is_value else set()
    return [test for test in before if used & test[1].answers.keys() or called & set(test[1].answers.values())]


def _survey(before: Sequence[tuple[str, Key]], notebook: Notebook) -> Earlier:
    """Find the earlier answers that match a named mistake, in order, as one may use another."""
    earlier = Earlier()
    for text, key in before:
        for check in key.declare(text):
            actual = check.observe(notebook.names)
            verdict = _judge(check, actual, key)
            if not verdict.passed:
                verdict = _excuse(check, actual, verdict, key, earlier, notebook)
            if verdict.named:
                answer = verdict.named[0].answer
                earlier.mistakes.setdefault(answer, verdict.named[0])
                earlier.repairs.setdefault(answer, {}).update({name: key.world()[name] for name in check.names})
            elif not verdict.passed:
                earlier.failing[key.answers[check.names[0]]] = check.names[0]
    return earlier


def _excuse(
    check: Check, actual: Sequence[Outcome], verdict: Verdict, key: Key, earlier: Earlier, notebook: Notebook
) -> Verdict:
    """The verdict once the student's earlier named mistakes are set aside."""
    own = {key.answers[name] for name in check.names}
    answers = [answer for answer in earlier.repairs if answer not in own]
    if not answers:
        return verdict
    # One at a time as well: this answer may use one mistake and make up for another.
    for chosen in [answers, *([answer] for answer in answers if len(answers) > 1)]:
        repairs = {name: value for answer in chosen for name, value in earlier.repairs[answer].items()}
        with notebook.rebound(repairs):
            names = notebook.recomputed(repairs, check.names) if isinstance(check, ValueCheck) else notebook.names
            retried = check.observe(names)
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
