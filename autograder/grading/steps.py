"""Makes the engine's steps out of a notebook that is ready to run."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from autograder.course.model import SKIP, Cell, Role, Template
from autograder.engine.job import Step
from autograder.grading.baselines import Baseline
from autograder.grading.seals import Seals, Trust
from autograder.inlining.test_parts import needs_the_judge, parts_of, test_text
from autograder.intake.model import Sheet


class Steps:
    """For one notebook of an assignment. What is the same for every student is worked out once."""

    def __init__(self, template: Template) -> None:
        seals = Seals(template)
        self._seal = cache(seals.seal)
        given = (cell for cell in template.cells if cell.kind == "code" and cell.role in (Role.PLAIN, Role.LOCKED))
        self._sets_given = {cell.source: seals.watched_in(cell) for cell in given}

    def of(self, sheet: Sheet, baselines: Mapping[str, Baseline]) -> Iterator[tuple[int, Step]]:
        """Each step, with the position of the cell that it stands for."""
        previous, words = "", cache(lambda: _words_in_the_kernel(sheet))
        for position, cell in enumerate(sheet.cells):
            if cell.kind != "code":
                continue
            if cell.role is not Role.TEST:
                if cell.source.strip() and SKIP not in cell.tags:
                    yield position, Step(cell.source, sets_given=self._sets_given.get(cell.source, ()))
                continue
            baseline, parts = baselines.get(cell.grade_id, Baseline()), parts_of(cell)
            step = _test_step(cell, Trust(baseline.trust))
            if needs_the_judge(cell):
                seal = self._seal(cell.grade_id, after=previous, trust=Trust(baseline.trust))
                published = parts.visible_names & words() if parts.visible_names else frozenset()
                seal = replace(seal, methods=baseline.methods, definitions=parts.definitions, published=published)
                if baseline.leaves_generators_alone:  # So it has no inputs that a student's seed could choose.
                    seal = replace(seal, follows_generators=True)
                step, previous = replace(step, seal=seal), cell.grade_id
            yield position, step


def _test_step(test: Cell, trust: Trust) -> Step:
    parts = parts_of(test)
    visible = len(parts.visible)
    if parts.checks and not test.sealed and trust > Trust.ANSWERS:  # They don't work in the judge, and needn't.
        return Step(test_text(test.source), is_test=True, released=parts.released, visible_lines=visible)
    if parts.hides:
        return Step(parts.plain, is_test=True, released=parts.released, visible_lines=visible, checks=parts.checks)
    return Step(parts.released, is_test=True, visible_lines=visible, checks=parts.checks)


def _words_in_the_kernel(sheet: Sheet) -> frozenset[str]:
    sources = (cell.source for cell in sheet.cells if cell.kind == "code" and not needs_the_judge(cell))
    return frozenset(re.findall(r"\w+", "\n".join(sources)))
