"""Writes the call of `run_test` that takes the place of a hidden region with checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from autograder.checks.answer_key import Variant
from autograder.inlining.test_parts import CLOSING, OPENING


@dataclass(frozen=True)
class InlinedTest:
    """One hidden region with checks, with all that it needs of the notebook."""

    text: str  # Its checks, below the helpers that they use.
    code: list[tuple[str, str]]  # The notebook's code that it needs, as (grade_id of an answer or "", source).
    answers: dict[str, str]  # The answer cell that sets each name that it judges.
    answers_above: list[str]  # The grade_ids of all the answers above it, in order.

    @property
    def judged(self) -> set[str]:
        """The grade_ids of the answers that it judges."""
        return set(self.answers.values())


def generated_call(test: InlinedTest, tests: Sequence[InlinedTest], variants: Sequence[Variant]) -> str:
    """The text of one test's call. `tests` and `variants` are those of the whole notebook.

    So that a mistake costs once, the call also carries the tests of the earlier answers that have named mistakes.
    """
    order = test.answers_above

    def last_judged(other: InlinedTest) -> int:
        return max(map(order.index, other.judged))

    before = set(order[: last_judged(test)])
    with_mistakes = ({variant.answer for variant in variants if variant.id} & before) - test.judged
    earlier = [other for other in tests if other.judged & with_mistakes and other.judged <= before]
    earlier.sort(key=last_judged)
    code = list(dict.fromkeys(piece for carried in [test, *earlier] for piece in carried.code))

    def needs(carried: InlinedTest) -> list[int]:
        return [code.index(piece) for piece in carried.code]

    lists: dict[str, Sequence[tuple[Any, ...]]] = {
        "code": code,
        # An earlier answer's mistakes are only recognised here, so their explanations can stay behind.
        "variants": [
            variant if variant.answer in test.judged else variant._replace(explanation="")
            for variant in variants
            if variant.answer in test.judged | with_mistakes
        ],
        "earlier": [(other.text, needs(other), other.answers) for other in earlier],
    }
    lines = [f"test={_literal(test.text)},", f"answers={test.answers!r},", f"needs={needs(test)!r},"]
    for name, rows in lists.items():
        lines += [f"{name}=[", *(f"({', '.join(map(_literal, row))})," for row in rows), "],"]
    return OPENING + "\n".join(lines) + CLOSING


def _literal(value: Any) -> str:
    """Write a value as Python. Code of several lines keeps its line breaks, since graders read it."""
    if isinstance(value, str) and "\n" in value and "'''" not in value and value[-1] not in "'\\":
        return f"r'''{value}'''"
    return repr(value)
