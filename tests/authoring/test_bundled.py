"""The bundled course: its generated folders are fresh, and its tests catch every mutant that is really wrong."""

import contextlib
import tomllib
from pathlib import Path

import pytest
from msgspec.structs import replace
from support import REPOSITORY

from autograder.authoring.compile import compile_assignment
from autograder.authoring.leaks import leaks
from autograder.authoring.practice import with_practice_hints
from autograder.authoring.trials import Trial, TrialRunner, lost_points
from autograder.commands.audit import audit
from autograder.commands.init import BUNDLED
from autograder.course.settings import load_course
from autograder.disk.folders import read_folder

pytestmark = pytest.mark.slow

FRESH_SEEDS = (101, 102, 103)
each_assignment = pytest.mark.parametrize("name", BUNDLED)


@each_assignment
def test_committed_release_and_solutions_are_fresh_and_leak_nothing(name):
    course = load_course(REPOSITORY)
    compiled = compile_assignment(course.sources, name)
    assert [str(leak) for leak in leaks(compiled, course.sources)] == []
    compiled, _ = with_practice_hints(compiled, course.markers, course.running)
    for step, files in (("release", compiled.release), ("solution", compiled.solutions)):
        committed = read_folder(course.layout.folder(step, name))
        stale = [path for path in files.keys() | committed.keys() if files.get(path) != committed.get(path)]
        assert not [path for path in stale if ".ipynb_checkpoints" not in path], f"Run `autograder build {name}`."


def with_fresh_inputs(template, seed):
    """The notebook with tests that draw other hidden inputs than those that the mutants survived."""
    reseeded = f"(lambda *a, **k: check_function(*a, **dict(k, seed={seed})))("
    cells = (replace(cell, source=cell.source.replace("check_function(", reseeded)) for cell in template.cells)
    return replace(template, cells=tuple(cells))


def losers_on_fresh_inputs(assignment, course, answers):
    """Which of these (notebook, answer, source) differ from the reference, with a digest of how."""
    losers = set()
    for seed in FRESH_SEEDS:
        notebooks = {template.name: with_fresh_inputs(template, seed) for template in assignment.notebooks}
        trials = [Trial(notebooks[notebook], {answer: source}) for notebook, answer, source in answers]
        with contextlib.ExitStack() as stack:
            runner = TrialRunner(replace(assignment, notebooks=tuple(notebooks.values())), course.running, stack)
            for number, results in runner.run(runner.shortened(trials)):
                losers |= {(answers[number], result.diagnosis.behaviour) for result in lost_points(results)}
    return losers


@each_assignment
def test_audit_passes_and_every_survivor_is_equivalent_to_the_reference(name):
    course = load_course(REPOSITORY)
    findings = audit(course, name)
    assert [str(fault) for fault in findings.faults] == []
    assert findings.mistakes == findings.sound_mistakes > 0
    assert findings.mutants > 5 * len(findings.survivors)

    listed = tomllib.loads((Path(__file__).parent / "equivalents" / f"{name}.toml").read_text(encoding="utf-8"))
    reasons = {
        (notebook, answer, line): reason
        for notebook, answers in listed.items()
        for answer, lines in answers.items()
        for line, reason in lines.items()
    }
    survivors = {(one.templates[0].name, one.place.grade_id, one.mutant.after) for one in findings.survivors}
    assert sorted(survivors - reasons.keys()) == [], "Catch these with a test, or list why each is equivalent."
    assert sorted(reasons.keys() - survivors) == [], "These no longer survive: take them off the list."
    assert all(len(reason.split()) >= 3 for reason in reasons.values())

    answers = [(one.templates[0].name, one.place.grade_id, one.mutant.source) for one in findings.survivors]
    assert not answers or losers_on_fresh_inputs(findings.assignment, course, answers) == set()


def test_each_fresh_seed_really_draws_other_inputs():
    course = load_course(REPOSITORY)
    assignment = compile_assignment(course.sources, "week01").assignment
    template = assignment.notebooks[0]
    wrong = (template.name, "mse", "def mse(r):\n    return float(np.mean(r**4))")
    losers = losers_on_fresh_inputs(replace(assignment, notebooks=(template,)), course, [wrong])
    assert len(losers) >= len(FRESH_SEEDS)
