"""The real Otter gives our scores and our diagnoses on the bundled course."""

from itertools import zip_longest

import pytest
from otter_bundle.real_otter import answered, assert_alike, otter_results, our_results
from support import REPOSITORY

from autograder.authoring.compile import compile_assignment
from autograder.commands.bundle import bundle
from autograder.course.settings import load_course
from autograder.grading.grader import Grader
from autograder.inlining.keys import named_mistakes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def week01(tmp_path_factory):
    course, folder = load_course(REPOSITORY), tmp_path_factory.mktemp("bundles")
    bundle(course, "week01", folder)
    compiled = compile_assignment(course.sources, "week01")
    with Grader(compiled.assignment, course.running, jobs=1, sandbox=None) as grader:
        yield compiled, folder, grader


@pytest.mark.parametrize("number", range(4))
def test_the_reference_the_blank_and_each_named_mistake(week01, number, tmp_path):
    compiled, folder, grader = week01
    template = compiled.assignment.notebooks[number]

    def both(answers):
        book = answered(compiled, template.name, answers)
        ours = our_results(grader, compiled.assignment, template.name, book)
        assert_alike(otter_results(folder / f"{template.name}.zip", book, tmp_path), ours)
        return ours.values()

    assert all(result.score == result.max_score for result in both(template.reference))
    assert not any(result.score for result in both({}))
    by_answer = {}
    for mistake in named_mistakes(template):
        by_answer.setdefault(mistake.answer, {}).setdefault(mistake.id, mistake)
    assert by_answer
    # Otter takes seconds to start, so each notebook makes one mistake in every answer that has any left.
    for row in zip_longest(*(mistakes.values() for mistakes in by_answer.values())):
        made = list(filter(None, row))
        results = both(template.reference | {mistake.answer: mistake.source for mistake in made})
        assert {mistake.id for mistake in made} <= {name for result in results for name in result.mistakes}
