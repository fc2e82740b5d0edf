"""`autograder audit`: tries an assignment's tests on the reference, the blank, each named mistake and many mutants."""

import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from tqdm import tqdm

from autograder.authoring.compile import Compiled, compile_assignment
from autograder.authoring.faults import Place, refuse
from autograder.authoring.modules import module_mutants
from autograder.authoring.mutants import Mutant, mutants
from autograder.authoring.private import private_faults
from autograder.authoring.trials import Results, Trial, TrialRunner, gives_points, lost_points
from autograder.authoring.verify import UNEARNED_FIX, earned_by_the_blank, idle_assertions, reference_faults
from autograder.course.layout import shown
from autograder.course.model import Assignment, Role, Template
from autograder.course.modules import code_stub
from autograder.course.settings import Course
from autograder.engine.pool import LocalPool
from autograder.errors import InputError
from autograder.inlining.keys import NamedMistake, named_mistakes
from autograder.words import count, listing


@dataclass(frozen=True)
class MutatedAnswer:
    """A mutant, with the answer that it belongs to and the notebooks whose tests could catch it."""

    templates: tuple[Template, ...]
    answer: str
    place: Place
    mutant: Mutant


@dataclass
class AuditReport:
    """What an audit found out about one assignment's tests."""

    assignment: Assignment
    faults: list[InputError] = field(default_factory=list)
    blank_points: float = 0.0
    mistakes: int = 0
    sound_mistakes: int = 0  # Those that cost points once and get their name.
    mutants: int = 0
    survivors: list[MutatedAnswer] = field(default_factory=list)  # The mutants that keep full marks.


def audit(course: Course, name: str, pool: LocalPool | None = None) -> AuditReport:
    """Try an assignment's tests on right and wrong answers, changing no file.

    Raises InputError if the source is faulty or the reference fails, as then nothing can be learnt.
    """
    compiled = compile_assignment(course.sources, name)
    refuse(private_faults(compiled, course.layout, course.running.readable))
    notebooks = compiled.assignment.notebooks
    report = AuditReport(compiled.assignment)
    mistakes = [(template, mistake) for template in notebooks for mistake in named_mistakes(template)]
    changed = list(_changed_answers(compiled, course))
    report.mistakes = len(mistakes)
    report.mutants = len(changed)
    with contextlib.ExitStack() as stack:
        total = len(mistakes) + sum(len(one.templates) for one in changed)
        bar = stack.enter_context(tqdm(total=total, desc=name, unit=" answers", disable=None, leave=False))
        runner = TrialRunner(compiled.assignment, course.running, stack, pool)
        runner.advance = bar.update
        refuse(reference_faults(runner, compiled))
        report.faults += idle_assertions(compiled)
        for template, test, earned in earned_by_the_blank(runner):
            report.blank_points += earned
            cause = f"This test gives {count(earned, 'point')} to a student who writes nothing."
            place = compiled.sources[template.name].place_of(test.grade_id)
            report.faults.append(InputError(place, cause, UNEARNED_FIX))
        for (template, mistake), results in zip(mistakes, _try_mistakes(runner, mistakes), strict=True):
            faults = list(_mistake_faults(mistake, template, results, compiled))
            report.faults += faults
            if not faults:
                report.sound_mistakes += 1
        report.survivors = _survivors(runner, changed)
    return report


def _survivors(runner: TrialRunner, changed: list[MutatedAnswer]) -> list[MutatedAnswer]:
    """The mutants that keep full marks in each of their notebooks."""
    pairs = [(number, template) for number, one in enumerate(changed) for template in one.templates]
    trials = [Trial(template, {changed[number].answer: changed[number].mutant.source}) for number, template in pairs]
    kept = Counter(pairs[index][0] for index in runner.survivors(trials))
    return [one for number, one in enumerate(changed) if kept[number] == len(one.templates)]


def _changed_answers(compiled: Compiled, course: Course) -> Iterator[MutatedAnswer]:
    """Every mutant of every code answer that tests judge, and each such answer left blank."""
    tested = tuple(filter(gives_points, compiled.assignment.notebooks))
    for template in tested:
        for cell in template.cells:
            if cell.role is not Role.ANSWER or cell.kind != "code" or cell.grade_id not in template.reference:
                continue
            place = compiled.sources[template.name].place_of(cell.grade_id)
            # Even an answer with nothing to mutate should have a test.
            yield MutatedAnswer(
                (template,), cell.grade_id, place, Mutant("blank", 0, "the answer", "left blank", cell.source)
            )
            for mutant in mutants(template.reference[cell.grade_id], course.markers):
                yield MutatedAnswer((template,), cell.grade_id, place, mutant)
    source = shown(course.layout.folder("source", compiled.assignment.name))
    for path, text in compiled.assignment.modules.items():
        for answer, mutant in module_mutants(path, text, course.markers, code_stub(course.config)):
            place = Place(source / path, grade_id=answer.removeprefix(path).removeprefix(":"))
            yield MutatedAnswer(tested, answer, place, mutant)


def _try_mistakes(runner: TrialRunner, mistakes: list[tuple[Template, NamedMistake]]) -> list[Results]:
    """Grade each named mistake.

    The whole notebook is run: a mistake must cost nothing elsewhere, not even by spoiling data in a picture.
    """
    trials = [Trial(template, {mistake.answer: mistake.source}) for template, mistake in mistakes]
    by_number = {}
    for number, results in runner.run(trials):
        by_number[number] = results
        runner.advance()
    return [by_number[number] for number in range(len(trials))]


def _mistake_faults(
    mistake: NamedMistake, template: Template, results: Results, compiled: Compiled
) -> Iterator[InputError]:
    """An error if a mistake costs nothing, does not get its name, or costs points in another question."""
    source = compiled.sources[template.name]
    its_tests = template.question(mistake.answer).tests
    lost = lost_points(results)
    title = f"The mistake {mistake.id} in {source.place_of(mistake.answer).name or mistake.answer}"
    at_home = [result for result in lost if result.grade_id in its_tests]
    names = sorted({name for result in at_home for name in result.mistakes})
    if not at_home:
        fix = "Add a hidden case on which it differs from the reference, or drop it if it is no mistake."
        yield InputError(
            source.place_of(its_tests[0] if its_tests else mistake.answer), f"{title} loses no points.", fix
        )
    elif mistake.id not in names:
        instead = f"is reported as {listing(names)}" if names else "loses points but does not get its name"
        fix = "Add a hidden case that tells it from the other wrong answers, and make its results repeatable."
        yield InputError(source.place_of(at_home[0].grade_id), f"{title} {instead}.", fix)
    for result in lost:
        if result.grade_id not in its_tests:
            cause = f"{title} costs points here too, though this test judges another answer. A mistake costs once."
            fix = "Test this answer with autograder.checks, which allows for earlier named mistakes."
            yield InputError(source.place_of(result.grade_id), cause, fix)


def describe(report: AuditReport) -> str:
    """Word the figures and the survivors for the instructor. The faults are printed apart, as errors."""
    cells = [cell for template in report.assignment.notebooks for cell in template.cells]
    points = sum(cell.points for cell in cells if cell.role is Role.TEST)
    caught = report.mutants - len(report.survivors)
    named = f"{report.sound_mistakes} of {report.mistakes} cost points once and get their name"
    lines = [
        f"Audited {report.assignment.name}: {count(len(report.faults), 'fault')}.",
        f"  Reference:       earns {points:g} of {count(points, 'automatic point')}",
        f"  Blank release:   earns {report.blank_points:g}",
        f"  Named mistakes:  {named if report.mistakes else 'none'}",
        f"  Mutants:         {caught} of {report.mutants} caught",
    ]
    if report.survivors:
        lines += ["", "  These keep full marks. Each is as right as the reference, or else needs a test:"]
    for place, group in groupby(report.survivors, lambda survivor: survivor.place):
        lines.append(f"  {place}")
        changes = [survivor.mutant for survivor in group]
        if changes[0].kind == "blank":
            lines.append("    No test with points needs this answer: it keeps full marks when left blank.")
            continue
        for (line, before), variants in groupby(changes, lambda mutant: (mutant.line, mutant.before)):
            lines.append(f"    {f'line {line}:':<14}{before}")
            lines += [f"    {mutant.kind:<14}{mutant.after}" for mutant in variants]
    return "\n".join(lines)
