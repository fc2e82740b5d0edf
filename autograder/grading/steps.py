"""Makes the engine's steps out of a notebook that is ready to run."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from autograder.code.lines import words_in
from autograder.course.model import SKIP, Cell, Role, Template
from autograder.engine.job import Seal, Step
from autograder.grading.baselines import Baseline
from autograder.grading.plain_tests import AnswerNames, answer_names, constant_prints, plain_test
from autograder.grading.seals import Seals, Trust
from autograder.inlining.test_parts import needs_the_judge, parts_of, test_text
from autograder.intake.model import Sheet


class Steps:
    """Makes the steps of each student's copy of one notebook. What is the same for all is worked out once."""

    def __init__(self, template: Template) -> None:
        seals = Seals(template)
        self._names = answer_names(template)
        self._seal = cache(seals.seal)
        given = (cell for cell in template.cells if cell.kind == "code" and cell.role in (Role.PLAIN, Role.LOCKED))
        self._sets_given = {cell.source: seals.watched_in(cell) for cell in given}

    def of(self, sheet: Sheet, baselines: Mapping[str, Baseline]) -> Iterator[tuple[int, Step]]:
        """The steps of one sheet, each with the position of the cell that it stands for."""
        last_sealed = ""
        words = cache(lambda: _words_in_the_kernel(sheet))
        for position, cell in enumerate(sheet.cells):
            if cell.kind != "code":
                continue
            if cell.role is not Role.TEST:
                if cell.source.strip() and SKIP not in cell.tags:
                    sets_given = self._sets_given.get(cell.source)
                    yield position, Step(cell.source, is_given=sets_given is not None, sets_given=sets_given or ())
                continue
            baseline = baselines.get(cell.grade_id, Baseline())
            step = _test_step(cell, Trust(baseline.trust), self._names)
            if needs_the_judge(cell):
                step = replace(step, seal=self._seal_for(cell, baseline, after=last_sealed, words=words))
                last_sealed = cell.grade_id
            yield position, step

    def _seal_for(self, test: Cell, baseline: Baseline, *, after: str, words: Callable[[], set[str]]) -> Seal:
        """A test's seal, with what the reference's run showed. `words()` is every word of the student's code."""
        parts = parts_of(test)
        seal = self._seal(test.grade_id, after=after, trust=Trust(baseline.trust))
        return replace(
            seal,
            methods=baseline.methods,
            definitions=parts.definitions,
            published=parts.visible_names & words() if parts.visible_names else frozenset(),
            # A test that draws no random numbers has no inputs that a student's seed could choose.
            follows_generators=seal.follows_generators or baseline.leaves_generators_alone,
        )


def _test_step(test: Cell, trust: Trust, names: AnswerNames) -> Step:
    """A test's step, without its seal."""
    parts = parts_of(test)
    visible = len(parts.visible)
    # Checks that fail the reference in the judge run in the notebook instead, which an unsealed test allows.
    if parts.checks and not test.sealed and trust > Trust.ANSWERS:
        return Step(test_text(test.source), is_test=True, released=parts.released, visible_lines=visible)
    plain = plain_test(test, names)
    step = Step(plain.text, is_test=True, visible_lines=visible, checks=parts.checks, watch=plain.watch)
    return replace(step, released=parts.released) if parts.hides else replace(step, prints=constant_prints(plain))


def _words_in_the_kernel(sheet: Sheet) -> set[str]:
    """Every word of the code that runs in the student's process, and so every name that it may use."""
    sources = (cell.source for cell in sheet.cells if cell.kind == "code" and not needs_the_judge(cell))
    return words_in("\n".join(sources))
