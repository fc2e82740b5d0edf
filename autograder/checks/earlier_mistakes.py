"""The rule that a mistake costs once: a check that fails is tried again with earlier named mistakes put right.

Suppose that a student's `mse` makes a named mistake, and that their `rmse` calls it. The check of `rmse` fails at
first. It is then tried with the reference's `mse` in place of theirs, and passes if their `rmse` is itself right.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from ..code.history import History
from ..code.imports import module_name
from ..code.statements import statements_of
from .answer_key import Key, Variant
from .check import CaseOutcome, Check, all_blank
from .function_check import FunctionCheck
from .observe import Notebook
from .value_checks import ValueCheck
from .verdict import CheckVerdict, behaviour_of, still_wrong, verdict_on

Surveyed = dict[Hashable, CheckVerdict]  # Verdicts on earlier answers, which hold while the notebook stays as it is.


def keys_relied_on(
    check: Check, actual: Sequence[CaseOutcome], key: Key, earlier_keys: Sequence[Key], history: History
) -> Sequence[Key]:
    """Pick the keys of the earlier answers on which the answer of a failed check may rest."""
    is_value = isinstance(check, ValueCheck)
    if not is_value and all_blank(actual):
        return []
    used_names = history.used_by(name.partition(".")[0] for name in (*check.names, *check.uses))
    if used_names is None:
        return earlier_keys
    # A value may have been typed in from the output of a function that the reference calls.
    used_answers = {answer for answer, _ in key.reference.code} if is_value else set()
    modules = _modules_used(used_names, key)

    def is_relied_on(name: str, answer: str) -> bool:
        return name.partition(".")[0] in used_names or answer in used_answers or answer.partition(":")[0] in modules

    return [earlier for earlier in earlier_keys if any(starmap(is_relied_on, earlier.answers.items()))]


def _modules_used(names: set[str], key: Key) -> set[str]:
    """The paths of the worked modules that these names may reach. No history tells what rests on what inside one."""
    used = set()
    for path, text in (piece for piece in key.reference.code if piece[0].endswith(".py")):
        own_names = {name for statement in statements_of(text) if not statement.is_import for name in statement.binds}
        if names & own_names.union(module_name(path).split(".")):
            used.add(path)
    return used


class EarlierAnswers:
    """Finds which of a student's earlier answers are wrong, and excuses what follows from the named mistakes."""

    def __init__(self, notebook: Notebook, history: History, surveyed: Surveyed) -> None:
        self._notebook = notebook
        self._surveyed = surveyed
        self.history = history
        # Each of these is by the grade_id of an answer.
        self._mistakes: dict[str, Variant] = {}  # The named mistake that the answer matches.
        self._repairs: dict[str, dict[str, Any]] = {}  # The reference's names, to stand in for a mistaken answer's.
        self._unexplained: dict[str, str] = {}  # A name that the answer sets, if it fails for no known reason.

    def survey(self, keys: Sequence[Key]) -> None:
        """Run the checks of these earlier answers, and record what is wrong. They go in order: one may use another."""
        for key in keys:
            for check in key.reference.checks:
                verdict = self._verdict_on_earlier(check, key)
                if verdict.named:
                    mistake = verdict.named[0]
                    if check.judges_results:  # Being slow, or breaking a rule, explains no wrong result.
                        self._mistakes.setdefault(mistake.answer, mistake)
                    repairs = self._repairs.setdefault(mistake.answer, {})
                    for name in check.names:
                        repairs.update(key.reference.replacement_for(name, key.answers[name]))
                elif not verdict.passed:
                    self._unexplained[key.answers[check.names[0]]] = check.names[0]

    def _verdict_on_earlier(self, check: Check, key: Key) -> CheckVerdict:
        """The verdict on one earlier check, given the mistakes that have been found so far."""
        found = *self._mistakes.values(), *((answer, *names) for answer, names in self._repairs.items())
        question = key.reference, id(check), tuple(key.variants_of(check)), found
        if question not in self._surveyed:
            actual = check.observe(self._notebook)
            verdict = verdict_on(check, actual, key)
            self._surveyed[question] = verdict if verdict.passed else self.excuse(check, actual, verdict, key)
        return self._surveyed[question]

    def excuse(self, check: Check, actual: Sequence[CaseOutcome], verdict: CheckVerdict, key: Key) -> CheckVerdict:
        """Give the verdict on a failed check once the named mistakes of the other answers are set aside."""
        if not self._repairs:
            return verdict
        checked_answers = {key.answers[name] for name in check.names}
        mistaken = [answer for answer in self._repairs if answer not in checked_answers]
        if check.judges_results:
            mistaken = [answer for answer in mistaken if answer in self._mistakes]
        if not mistaken:
            return verdict

        retried = self._retry(check, mistaken)
        repaired = verdict_on(check, retried, key)
        if repaired.passed:
            return repaired
        has_changed = behaviour_of(retried) != behaviour_of(actual)
        # A repair can't reach a subclass or an object that was made earlier, and can't carry a tensor's gradient.
        has_worked = has_changed and not any(outcome.error for outcome in retried)
        wrong_at_first = verdict.wrong
        if has_changed:
            named = repaired.named or verdict.named
            if isinstance(check, FunctionCheck):
                verdict = replace(repaired, retried=retried)
            verdict = replace(verdict, named=named, affected=True)

        # One repair at a time as well: this answer may use one mistake and make up for another.
        if len(mistaken) > 1:
            for answer in mistaken:
                if verdict_on(check, self._retry(check, [answer]), key).passed:
                    return CheckVerdict(passed=True)

        if check.valid or not check.judges_results:
            return verdict
        # The answer may still do just what the reference does when it builds on the same mistakes.
        mistakes = [self._mistakes[answer] for answer in mistaken]
        if isinstance(check, ValueCheck):  # Such as a number that was copied from what the mistaken function printed.
            follows = not any(still_wrong(check, actual, wrong_at_first, key.outcomes(check, *mistakes)))
        else:
            is_faultless = not has_worked and not any(outcome.changed for outcome in actual)
            follows = is_faultless and check.alike(actual, key.outcomes(check, *mistakes))
        return CheckVerdict(passed=True) if follows else verdict

    def _retry(self, check: Check, answers: Sequence[str]) -> list[CaseOutcome]:
        """Observe a check again, with the reference's names in place of those of these answers."""
        repairs = {name: value for answer in answers for name, value in self._repairs[answer].items()}
        cells = self.history.between(repairs, check.names) if isinstance(check, ValueCheck) else []
        return check.observe(self._notebook, repairs, cells)

    def note_on(self, verdict: CheckVerdict) -> str:
        """What to tell a student, whose check still fails, about their earlier answers. Often there is nothing."""
        failing = [name for answer, name in self._unexplained.items() if answer not in self._mistakes]
        if failing:
            return f"Your {failing[0]} fails too. If this answer uses it, start there."
        if verdict.affected:
            repaired = [name.rpartition(":")[2] for names in self._repairs.values() for name in names]
            return f"This also fails with the mistake in your {', '.join(repaired)} put right."
        return ""
