"""Runs the checks of a released test on a notebook, and reports the first that fails."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..code.history import History
from ..diagnosis import Diagnosis, Mistake
from .answer_key import Code, Key, Reference, Variant
from .check import CaseOutcome, Check, Doubt, FaultyTest, all_blank
from .earlier_mistakes import EarlierAnswers, Surveyed, keys_relied_on
from .function_check import FunctionCheck
from .observe import Namespace, Notebook, Sources
from .score_check import ScoreCheck
from .value_checks import ValueCheck
from .verdict import CheckVerdict, behaviour_of, verdict_on


class Failed(AssertionError):
    """The exception with which a test fails and says why.

    `message` is safe to show to the student, `mistakes` are the ids of named mistakes, and `behaviour` is equal for
    equal wrong results.
    """

    def __init__(self, message: str | Diagnosis, mistakes: Sequence[str] = (), behaviour: str = "") -> None:
        if isinstance(message, Diagnosis):
            self.diagnosis = message
        else:
            named = tuple(Mistake(str(name)) for name in mistakes)
            self.diagnosis = Diagnosis(str(message), mistakes=named, behaviour=str(behaviour))
        self.message = self.diagnosis.text()
        self.behaviour = self.diagnosis.behaviour
        self.mistakes = tuple(mistake.id for mistake in self.diagnosis.mistakes)
        super().__init__(self.message)

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, which would quote the hidden test."""
        return self.message.split("\n")


class Undecided(Failed):
    """The failure of a check that could not decide. Our grader sends it to a person."""

    def __init__(self, diagnosis: Diagnosis, doubt: Doubt) -> None:
        super().__init__(diagnosis)
        self.doubt = doubt


class Scored(NamedTuple):
    """The points that a `check_score` gives, and what to tell the student."""

    points: float
    diagnosis: Diagnosis


def run_test(**arguments: Any) -> float | None:
    """Run a released test on the calling notebook. Raises `Failed`, or returns the points of a `check_score`.

    A hidden region becomes this call at release, and nobody writes it by hand. `ReleasedTest` describes the arguments.
    """
    names = sys._getframe(1).f_globals
    modules = [Path(path) for path, _ in arguments["code"] if path.endswith(".py")]

    def sources() -> Sources:
        texts = {path.as_posix(): path.read_text(errors="replace") for path in modules if path.is_file()}
        return Sources([cell.source for cell in History(notebook.cells()).cells], texts)

    notebook: Namespace = Namespace(names, sources)
    test = ReleasedTest({}, **arguments)
    scored = test.judge(notebook, test.examples(notebook))
    if scored:
        print(scored.diagnosis.text())
    return scored.points if scored else None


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
        """Unpack the arguments of `run_test`. Gradebooks store them, so their names and forms must stay.

        - `references`: a cache that tests may share, so that their earlier answers need not be run again.
        - `test`: the text of the hidden region.
        - `needs`: the positions in `code` of the pieces that the region needs.
        - `answers`: for each name that is checked, the grade_id of the answer that sets it.
        - `code`: pieces of the instructor's notebook, each with the grade_id of its answer, or "".
        - `variants`: the fields of each `Variant`.
        - `earlier`: the `test`, `needs` and `answers` of each region that checks an earlier answer.
        """
        all_variants = [Variant(*variant) for variant in variants]

        def key(text: str, used: Sequence[int], names: Mapping[str, str]) -> Key:
            pieces = tuple(code[number] for number in used)
            return Key(references.setdefault((text, pieces), Reference(text, pieces)), names, all_variants)

        self._key = key(test, needs, answers)
        self._earlier_keys = [key(*entry) for entry in earlier]

    @property
    def references(self) -> list[Reference]:
        """The regions whose checks it may run: its own, and those of earlier answers."""
        return [key.reference for key in (self._key, *self._earlier_keys)]

    def prepare(self) -> None:
        """Observe the reference and its variants ahead of time. Otherwise that is done when a verdict needs it."""
        with _quiet():
            for check in self._key.reference.checks:
                self._key.outcomes(check)
                check.prepare()
                for variant in self._key.variants_of(check):
                    self._key.outcomes(check, variant)
            with suppress(FaultyTest):  # `examples` raises it again.
                _ = self._sound_checks

    def examples(self, notebook: Notebook) -> list[list[CaseOutcome]]:
        """Observe the public outcomes of each check, which are all that a message may show.

        Call this before `judge`: a function that has seen a hidden input could hand it back.
        """
        with _quiet():
            return [check.examples_for_student(notebook) for check in self._sound_checks]

    @cached_property
    def _sound_checks(self) -> list[Check]:
        """The region's checks. Raises `FaultyTest` if the reference's outcomes show one to be at fault."""
        for check in self._key.reference.checks:
            check.require_sound(self._key.outcomes(check))
        return self._key.reference.checks

    def is_passed_by(self, examples: Sequence[list[CaseOutcome]]) -> bool:
        """Whether these outcomes settle the test without `judge`: it only reads variables, and those are right."""
        pairs = zip(self._key.reference.checks, examples, strict=True)
        with _quiet():
            return all(
                isinstance(check, ValueCheck) and verdict_on(check, one, self._key).passed for check, one in pairs
            )

    def judge(
        self, notebook: Notebook, examples: Sequence[list[CaseOutcome]] | None, surveyed: Surveyed | None = None
    ) -> Scored | None:
        """Judge each check, on its `examples` and its hidden cases. Raises `Failed` for the first that fails.

        If none does, it raises `Undecided` for any that a person must decide, and otherwise returns any score.
        `examples` is None if they were lost. They are then observed again, and none of their results is shown, since
        the notebook may have seen hidden inputs. Tests that see the very same notebook may share `surveyed`.
        """
        history = cache(lambda: History(notebook.cells()))  # Most tests pass, and never need it.

        def earlier() -> EarlierAnswers:
            return EarlierAnswers(notebook, history(), {} if surveyed is None else surveyed)

        undecided = scored = None
        is_tainted = examples is None
        examples = self.examples(notebook) if examples is None else examples
        with _quiet():
            for check, public in zip(self._key.reference.checks, examples, strict=True):
                try:
                    actual = public + check.hidden(notebook, {})
                    scored = self._judge_one(check, actual, earlier, is_tainted=is_tainted) or scored
                except Undecided as doubt:
                    undecided = undecided or doubt
        if undecided:
            raise undecided
        return scored

    def _judge_one(
        self,
        check: Check,
        actual: list[CaseOutcome],
        earlier_answers: Callable[[], EarlierAnswers],
        *,
        is_tainted: bool,
    ) -> Scored | None:
        key, note = self._key, ""
        verdict = verdict_on(check, actual, key)
        if not verdict.passed and self._earlier_keys:
            earlier = earlier_answers()
            earlier.survey(keys_relied_on(check, actual, key, self._earlier_keys, earlier.history))
            verdict = earlier.excuse(check, actual, verdict, key)
            note = earlier.note_on(verdict)
        if is_tainted and not verdict.retried:
            verdict = replace(verdict, retried=actual)
        if isinstance(check, ScoreCheck):
            return _scored(check, actual, verdict, key, note)
        if verdict.passed:
            return None
        if doubt := check.doubt_in(verdict.retried or actual, verdict.wrong):
            raise Undecided(_diagnose(check, actual, replace(verdict, named=()), key, note), doubt)
        raise Failed(_diagnose(check, actual, verdict, key, note))


def _scored(check: ScoreCheck, actual: list[CaseOutcome], verdict: CheckVerdict, key: Key, note: str) -> Scored:
    """The points for a score, the better of those with and without earlier mistakes. Raises `Failed` for none."""
    if verdict.passed:
        if check.points(actual) == check.most_points:
            return Scored(check.most_points, check.explain(actual, key.outcomes(check), ()))
        return Scored(
            check.most_points, Diagnosis("Your score falls short only through a mistake that costs nothing here.")
        )
    if verdict.retried and check.points(verdict.retried) <= check.points(actual):
        verdict = replace(verdict, retried=())
    diagnosis = _diagnose(check, actual, verdict, key, note)
    if points := check.points(verdict.retried or actual):
        return Scored(points, diagnosis)
    raise Failed(diagnosis)


@contextmanager
def _quiet() -> Iterator[None]:
    """Discard all output and warnings for a while.

    Output could show a hidden input, and nbgrader gives nothing for a test that writes to stderr.
    """
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def _diagnose(check: Check, actual: Sequence[CaseOutcome], verdict: CheckVerdict, key: Key, note: str) -> Diagnosis:
    """Put together the check's explanation of a failure, the hints that fit it, and a note on earlier answers."""
    if verdict.retried and isinstance(check, FunctionCheck):
        actual = verdict.retried  # The first attempt would show the earlier mistake's symptoms.
        diagnosis = check.explain_retry(actual, key.outcomes(check), verdict.wrong)
    else:
        diagnosis = check.explain(actual, key.outcomes(check), verdict.wrong)
        if verdict.retried and check.judges_results:
            diagnosis = diagnosis.without_results()
    if all_blank(actual):
        return diagnosis
    mistakes: dict[str, Mistake] = {}  # By id, which several forms of one mistake share.
    for variant in verdict.named:
        mistakes.setdefault(variant.id, Mistake(variant.id, variant.explanation))
    hint = "" if mistakes else check.hint
    return replace(diagnosis, mistakes=tuple(mistakes.values()), hint=hint, note=note, behaviour=behaviour_of(actual))
