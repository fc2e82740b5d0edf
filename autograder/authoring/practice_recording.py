"""Records what the reference and its variants give on the public examples, and the values that students must type.

The functions here are called from cells that the engine runs. Each hands its records back as an output of its cell.
"""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from autograder.authoring.practice_examples import LeftOut, RegionNames, written_example
from autograder.checks.answer_key import Key, Reference, Variant
from autograder.checks.check import CaseOutcome
from autograder.checks.expression_check import ExpressionCheck
from autograder.checks.function_check import FunctionCheck
from autograder.checks.plain_data import Opaque, plain
from autograder.checks.plot_check import PlotCheck
from autograder.checks.value_checks import ValueCheck
from autograder.checks.verdict import verdict_on
from autograder.grading.practice.data import KnownAnswer, PracticeCheck, Result, is_data, value_bytes
from autograder.grading.practice.judging import SLACK

MIME_TYPE = "application/x-autograder-practice"
_DIGITS, _DECIMALS = 10, 12  # Beyond these, the results of one computation differ from machine to machine.


class Recording(Struct, kw_only=True):
    """What one cell recorded."""

    checks: list[tuple[PracticeCheck, set[str]]] = []  # Each with the names that go into its results.
    left_out: list[tuple[str, str]] = []  # The grade_id of a test, and why an example of it is missing.
    typed: dict[str, bytes] = {}  # The reference's value of each variable that is an answer.


def record_values(notebook: Mapping[str, Any], names: Sequence[str]) -> None:
    """Record those of a notebook's variables that hold plain data."""
    _hand_back(Recording(typed=_encoded({name: plain(notebook[name]) for name in names if name in notebook})))


def record_region(grade_id: str, arguments: dict[str, Any]) -> None:
    """Record the checks of one hidden region, given the arguments of its `run_test`."""
    recording = _recorded(grade_id, **arguments)
    # A release must be the same at every build, which results that depend on the clock, say, would not be.
    again = _recorded(grade_id, **arguments)
    steady = [entry for entry in recording.checks if entry in again.checks]
    if len(steady) < len(recording.checks):
        recording.left_out.append((grade_id, "gives other results each time"))
    recording.checks = steady
    _hand_back(recording)


def _hand_back(recording: Recording) -> None:
    from IPython.display import publish_display_data

    publish_display_data({MIME_TYPE: b64encode(msgspec.msgpack.encode(recording)).decode()})


def _encoded(values: Mapping[str, Any]) -> dict[str, bytes]:
    """The plain data among these values. One that is too large for any released result to equal is written as None."""
    data = {name: value for name, value in values.items() if not isinstance(value, Opaque)}
    return {name: value_bytes(value if is_data(value) else None) for name, value in data.items()}


def _recorded(
    grade_id: str,
    *,
    test: str,
    needs: Sequence[int],
    answers: Mapping[str, str],
    code: Sequence[tuple[str, str]],
    variants: Sequence[tuple[str, str, str, str]],
    earlier: Sequence[tuple[str, Sequence[int], Mapping[str, str]]],
) -> Recording:
    """Observe one region. `ReleasedTest` describes the arguments."""
    pieces = tuple(code[number] for number in needs)
    key = Key(Reference(test, pieces), answers, [Variant(*variant) for variant in variants])
    names, recording = RegionNames(test, pieces), Recording()
    for check, call in zip(key.reference.checks, names.calls, strict=True):
        if isinstance(check, ValueCheck):
            values = zip(check.names, key.outcomes(check), strict=True)
            recording.typed |= _encoded({name.rpartition(".")[2]: outcome.value for name, outcome in values})
        if type(check) not in (FunctionCheck, ExpressionCheck, PlotCheck):  # Nor a subclass, such as a score's.
            continue
        assert isinstance(check, FunctionCheck)
        examples, columns = [], []
        for position in range(len(check.examples)):
            try:
                example = written_example(check, position, call, names)
                columns.append(list(_results_on(position, check, key)))
                examples.append(example)
            except LeftOut as reason:
                recording.left_out.append((grade_id, str(reason)))
        if not examples:
            continue
        practice = PracticeCheck(
            test=grade_id,
            answer=answers[check.names[0]],
            earlier=tuple(sorted({answer for _, _, judged in earlier for answer in judged.values()})),
            names=check.names,
            uses=check.uses,
            parts=check.parts,
            tolerance=check.tolerance,
            is_plot=isinstance(check, PlotCheck),
            has_view=bool(check.view),
            has_valid=bool(check.valid),
            may_change_arguments=check.may_change_arguments,
            hint=check.hint,
            examples=tuple(examples),
            known=tuple(dict.fromkeys(_known_answers(check, key, list(zip(*columns, strict=True))))),
        )
        recording.checks.append((practice, names.behind([*check.names, *check.uses])))
    return recording


def _results_on(position: int, check: FunctionCheck, key: Key) -> Iterator[Result]:
    """The results on one example: the reference's, and then each variant's. Raises LeftOut."""
    for outcomes in (key.outcomes(check), *(key.outcomes(check, variant) for variant in key.variants_of(check))):
        outcome, verdict = outcomes[position], verdict_on(check, outcomes, key)
        is_wrong = not verdict.passed and verdict.wrong[position]
        value = _steady_value(check, outcome)
        if not is_data(value):
            if not is_wrong:
                raise LeftOut("has a result that is too large")
            value = Opaque()  # This equals nothing, so the mistake is not named.
        yield Result(
            value=b"" if outcome.error else value_bytes(value),
            error=outcome.error.__name__ if outcome.error else "",
            changed=outcome.changed,
            is_wrong=is_wrong,
            complaint=outcome.judged if check.valid and is_wrong and not outcome.error else "",
        )


def _known_answers(check: FunctionCheck, key: Key, rows: Sequence[tuple[Result, ...]]) -> Iterator[KnownAnswer]:
    """The reference and each variant, given their results. A mistake that the examples don't show stays behind."""
    yield KnownAnswer(results=rows[0])
    for variant, results in zip(key.variants_of(check), rows[1:], strict=True):
        is_refused = any(result.is_wrong or result.changed for result in results)
        if is_refused and variant.id and variant.id not in check.forgive:
            if not all(result.error for result in results):  # Errors alone name no mistake.
                yield KnownAnswer(id=variant.id, hint=variant.explanation, results=results)
        elif not any(result.is_wrong for result in results):
            yield KnownAnswer(results=results)


def _steady_value(check: FunctionCheck, outcome: CaseOutcome) -> Any:
    """An outcome's value without its last digits, unless the check is so strict that they matter."""
    value = outcome.judged if isinstance(check, PlotCheck) else outcome.value
    limits, rounded = check.tolerance, _rounded(value)
    strict = replace(limits, rtol=limits.rtol * SLACK, atol=limits.atol * SLACK)
    return value if strict.difference(rounded, value) else rounded


def _rounded(value: Any) -> Any:
    """Plain data with each of its floats of double precision rounded."""
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_rounded, value))
    if isinstance(value, np.ndarray) and value.dtype == float and value.size <= 10_000:
        return np.reshape(np.array(_rounded(value.ravel().tolist()), float), value.shape)
    if isinstance(value, float):
        return round(float(f"{value:.{_DIGITS}g}"), _DECIMALS) + 0.0  # Adding zero turns -0.0 into 0.0.
    return value
