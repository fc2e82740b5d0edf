"""`autograder audit`: tries an assignment's tests on the reference, the blank, each named mistake and many mutants."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from tqdm import tqdm

from autograder.authoring.compile import Compiled, compile_assignment
from autograder.authoring.faults import Place, refuse
from autograder.authoring.mutants import Mutant, mutants
from autograder.authoring.trials import Results, Trial, TrialRunner, gives_points, lost_points
from autograder.authoring.verify import earned_by_the_blank, idle_assertions, reference_faults, unearned_fix
from autograder.course.model import Assignment, Role, Template
from autograder.course.settings import Course
from autograder.errors import InputError
from autograder.inlining.keys import NamedMistake, named_mistakes
from autograder.words import count, listing


@dataclass(frozen=True)
class Survivor:
    """A changed answer that keeps full marks."""

    template: Template
    place: Place
    mutant: Mutant


@dataclass
class Findings:
    assignment: Assignment
    faults: list[InputError] = field(default_factory=list)
    blank_points: float = 0.0
    mistakes: int = 0
    sound_mistakes: int = 0
    mutants: int = 0
    survivors: list[Survivor] = field(default_factory=list)


def audit(course: Course, name: str) -> Findings:
    """Changes no file. Raises InputError if the source is faulty or the reference fails, as nothing can be learnt."""
    compiled = compile_assignment(course.sources, name)
    notebooks, findings = compiled.assignment.notebooks, Findings(compiled.assignment)
    mistakes = [(template, mistake) for template in notebooks for mistake in named_mistakes(template)]
    changed = list(_changed_answers(compiled, course))
    findings.mistakes, findings.mutants = len(mistakes), len(changed)
    with contextlib.ExitStack() as stack:
        total = len(mistakes) + len(changed)
        bar = stack.enter_context(tqdm(total=total, desc=name, unit=" answers", disable=None, leave=False))
        bench = TrialRunner(compiled.assignment, course.running, stack)
        bench.advance = bar.update
        refuse(reference_faults(bench, compiled))
        findings.faults += idle_assertions(compiled)
        for template, test, earned in earned_by_the_blank(bench):
            findings.blank_points += earned
            cause = f"This test gives {count(earned, 'point')} to a student who writes nothing."
            place = compiled.sources[template.name].place_of(test.grade_id)
            findings.faults.append(InputError(place, cause, unearned_fix()))
        for (template, mistake), results in zip(mistakes, _try_mistakes(bench, mistakes), strict=True):
            faults = list(_mistake_faults(mistake, template, results, compiled))
            findings.faults += faults
            findings.sound_mistakes += not faults
        trials = [Trial(one.template, {one.place.grade_id: one.mutant.source}) for one in changed]
        findings.survivors = [changed[number] for number in bench.survivors(trials)]
    return findings


def _changed_answers(compiled: Compiled, course: Course) -> Iterator[Survivor]:
    for template in filter(gives_points, compiled.assignment.notebooks):
        for cell in template.cells:
            if cell.role is not Role.ANSWER or cell.kind != "code" or cell.grade_id not in template.reference:
                continue
            place = compiled.sources[template.name].place_of(cell.grade_id)
            # Even an answer with nothing to mutate should have a test.
            yield Survivor(template, place, Mutant("blank", 0, "the answer", "left blank", cell.source))
            for mutant in mutants(template.reference[cell.grade_id], course.markers):
                yield Survivor(template, place, mutant)


def _try_mistakes(bench: TrialRunner, mistakes: list[tuple[Template, NamedMistake]]) -> list[Results]:
    """The whole notebook is run: a mistake must cost nothing elsewhere, not even by spoiling data in a picture."""
    trials = [Trial(template, {mistake.answer: mistake.source}) for template, mistake in mistakes]
    found = {}
    for number, results in bench.run(trials):
        found[number] = results
        bench.advance()
    return [found[number] for number in range(len(trials))]


def _mistake_faults(
    mistake: NamedMistake, template: Template, results: Results, compiled: Compiled
) -> Iterator[InputError]:
    source, own = compiled.sources[template.name], template.question(mistake.answer).tests
    lost, title = lost_points(results), f"The mistake {mistake.id} in {mistake.answer}"
    at_home = [result for result in lost if result.grade_id in own]
    names = sorted({name for result in at_home for name in result.mistakes})
    if not at_home:
        fix = "Add a hidden case on which it differs from the reference, or drop it if it is no mistake."
        yield InputError(source.place_of(own[0] if own else mistake.answer), f"{title} loses no points.", fix)
    elif mistake.id not in names:
        instead = f"is reported as {listing(names)}" if names else "loses points but does not get its name"
        fix = "Add a hidden case that tells it from the other wrong answers, and make its results repeatable."
        yield InputError(source.place_of(at_home[0].grade_id), f"{title} {instead}.", fix)
    for result in lost:
        if result.grade_id not in own:
            cause = f"{title} costs points here too, though this test judges another answer. A mistake costs once."
            fix = "Test this answer with autograder.checks, which allows for earlier named mistakes."
            yield InputError(source.place_of(result.grade_id), cause, fix)


def describe(findings: Findings) -> str:
    """The figures and the survivors. The faults are printed apart, as errors."""
    cells = [cell for template in findings.assignment.notebooks for cell in template.cells]
    points = sum(cell.points for cell in cells if cell.role is Role.TEST)
    caught = findings.mutants - len(findings.survivors)
    named = f"{findings.sound_mistakes} of {findings.mistakes} cost points once and get their name"
    lines = [
        f"Audited {findings.assignment.name}: {count(len(findings.faults), 'fault')}.",
        f"  Reference:       earns {points:g} of {count(points, 'automatic point')}",
        f"  Blank release:   earns {findings.blank_points:g}",
        f"  Named mistakes:  {named if findings.mistakes else 'none'}",
        f"  Mutants:         {caught} of {findings.mutants} caught",
    ]
    if findings.survivors:
        lines += ["", "  These keep full marks. Each is as right as the reference, or else needs a test:"]
    for place, group in groupby(findings.survivors, lambda survivor: survivor.place):
        lines.append(f"  {place}")
        changes = [survivor.mutant for survivor in group]
        if changes[0].kind == "blank":
            lines.append("    No test with points needs this answer: it keeps full marks when left blank.")
            continue
        for (line, before), variants in groupby(changes, lambda mutant: (mutant.line, mutant.before)):
            lines.append(f"    {f'line {line}:':<14}{before}")
            lines += [f"    {mutant.kind:<14}{mutant.after}" for mutant in variants]
    return "\n".join(lines)
