"""Decides whether an answer's outcomes pass a check, and which of the named mistakes they match."""

from collections.abc import Sequence
from dataclasses import dataclass

from .answer_key import Key, Variant
from .check import CaseOutcome, Check, all_blank
from .display import digest


@dataclass(frozen=True)
class CheckVerdict:
    """How an answer fared on one check."""

    passed: bool
    wrong: Sequence[bool] = ()  # For each outcome, whether no accepted answer shares it.
    named: Sequence[Variant] = ()  # The mistakes that the answer matches.
    retried: Sequence[CaseOutcome] = ()  # Outcomes from after a hidden input. If set, `wrong` refers to these.
    affected: bool = False  # Putting earlier mistakes right changed the answer's results.


def verdict_on(check: Check, actual: Sequence[CaseOutcome], key: Key) -> CheckVerdict:
    """Compare an answer's outcomes with those of the reference, of the alternatives and of the mistakes."""
    wrong = check.wrong_outcomes(actual, key.outcomes(check))
    if all_blank(actual):
        return CheckVerdict(passed=False, wrong=wrong)
    mistakes = []
    for variant in key.variants_of(check):
        if variant.id and variant.id not in check.forgive:
            mistakes.append(variant)
        elif any(wrong):
            accepted = key.outcomes(check, variant)
            if not variant.id:
                accepted = check.as_alternative(accepted, key.outcomes(check))
            wrong = _wrong_beside(check, actual, wrong, accepted)
    if not any(wrong) and not _changed_arguments(actual):
        return CheckVerdict(passed=True)
    named = [mistake for mistake in mistakes if _matches(check, actual, wrong, key, mistake)]
    if not check.judges_results and len({mistake.id for mistake in named}) > 1:
        named = []  # Being slow, or breaking a rule, does not tell these mistakes apart.
    return CheckVerdict(passed=False, wrong=wrong, named=named)


def still_wrong(
    check: Check, actual: Sequence[CaseOutcome], wrong: Sequence[bool], other: Sequence[CaseOutcome]
) -> list[bool]:
    """For each outcome, whether it is marked as wrong and also differs from another answer's."""
    outcomes = zip(wrong, actual, other, strict=True)
    return [is_wrong and not check.agree(have, theirs) for is_wrong, have, theirs in outcomes]


def behaviour_of(outcomes: Sequence[CaseOutcome]) -> str:
    """A digest that is equal for answers with equal outcomes."""
    return digest([[case.error.__name__ if case.error else case.judged, case.changed] for case in outcomes])


def _wrong_beside(
    check: Check, actual: Sequence[CaseOutcome], wrong: list[bool], accepted: Sequence[CaseOutcome]
) -> list[bool]:
    """Mark the outcomes that stay wrong once another accepted answer is considered.

    An answer passes only by following one accepted answer throughout. If it follows the reference on some cases and
    this one on the rest, the marks stay as they were.
    """
    if check.alike(actual, accepted):
        return [False] * len(wrong)
    remaining = still_wrong(check, actual, wrong, accepted)
    return remaining if any(remaining) else wrong


def _matches(check: Check, actual: Sequence[CaseOutcome], wrong: Sequence[bool], key: Key, mistake: Variant) -> bool:
    """Whether a failing answer shows this mistake."""
    mistaken = key.outcomes(check, mistake)
    if not check.judges_results and _has_wrong_results(mistake, key):
        return False  # It breaks the rule, or is slow, only by chance.
    gives_right_results = not any(check.wrong_outcomes(mistaken, key.outcomes(check)))
    if gives_right_results:
        # Changing an argument is a fault apart from the result, so it can be named beside another.
        changed = _changed_arguments(actual)
        return bool(changed) and changed == _changed_arguments(mistaken)
    return any(wrong) and check.shows(actual, mistaken)


def _has_wrong_results(mistake: Variant, key: Key) -> bool:
    """Whether a mistake fails any of the region's checks of results."""
    checks = (check for check in key.reference.checks if check.judges_results)
    return any(any(check.wrong_outcomes(key.outcomes(check, mistake), key.outcomes(check))) for check in checks)


def _changed_arguments(outcomes: Sequence[CaseOutcome]) -> set[str]:
    return {name for outcome in outcomes for name in outcome.changed}
