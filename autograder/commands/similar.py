"""`autograder similar`: finds students whose work is more alike than chance explains. It runs and changes nothing."""

import multiprocessing
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from autograder.course.layout import shown
from autograder.course.model import Assignment
from autograder.course.settings import Course
from autograder.disk.replacing import write_whole
from autograder.engine.pool import cores
from autograder.errors import InputError
from autograder.gradebook.reader import handed_in_by, read_results
from autograder.gradebook.registered import load_assignment
from autograder.gradebook.students import read_students
from autograder.intake.folder import read_submission
from autograder.lms.ledger import read_ledger
from autograder.pages.rendering import full_name, save
from autograder.similarity.evidence import Numbers
from autograder.similarity.features import Aspect, Given, features_of
from autograder.similarity.page import as_html, as_json
from autograder.similarity.ranking import Ranking
from autograder.similarity.work import AuthorWork, Part, given_by, outside_submission, outside_work, read_author
from autograder.words import count, listing

Summed = tuple[AuthorWork, dict[tuple[Part, Aspect], Numbers]]


class _Reading(NamedTuple):
    """What the processes that read the work all need."""

    course: Course
    assignment: Assignment
    given: Given


_reading: _Reading  # Set before the readers are forked, since a course cannot be sent to them.


def find_similar(course: Course, name: str, *, against: Sequence[Path], form: str, output: Path | None) -> str:
    """Write the page, by default to reports/ASSIGNMENT-similar.html, or the JSON. Returns a sentence on the result."""
    name = course.layout.require_assignment(name)
    course.layout.require_staff_only(output)
    assignment = _assignment(course, name)
    given, students = given_by(assignment), sorted(handed_in_by(course.layout, name))
    if not students:
        where = shown(course.layout.folder("submitted", name, "*"))
        raise InputError(
            where, "Nothing has been handed in.", "`nbgrader collect` or `autograder import` brings it in."
        )
    sources: list[tuple[str, list[Path]]] = [(student, []) for student in students]
    sources += [one for folder in against for one in _outside(course, assignment, folder)]
    summed = _read_all(_Reading(course, assignment, given), sources)
    left_out = [author.name for author, _ in summed if author.is_outside and not author.texts]
    summed = [(author, features) for author, features in summed if author.texts or not author.is_outside]
    if against and len(summed) == len(students):
        raise InputError(
            against[0], f"Nothing in there is work on {name}.", "Name a folder with its notebooks or scripts."
        )
    _add_behaviour(course, assignment, summed)
    records = read_ledger(course.layout, name).students
    authors = [replace(one, group=records[one.name].group) if one.name in records else one for one, _ in summed]
    ranking = Ranking(authors, [features for _, features in summed])
    standing_out = sum(pair.stands_out for pair in ranking.pairs)
    verdict = (
        f"Standing out: {count(standing_out, 'pair')}. Likeness is not proof."
        if standing_out
        else "Nothing stands out."
    )
    if left_out:
        verdict += f"\nLeft out, as no work on {name} could be read there: {listing(left_out, 5)}."
    if form == "json":
        write_whole(output, as_json(ranking))
        return verdict
    names = {}
    with suppress(InputError):
        names = {person.id: full_name(person) for person in read_students(course.gradebook)}
    path = output or course.layout.root / "reports" / f"{name}-similar.html"
    save(course.layout, path, as_html(ranking, assignment, given, course=course.course_id, names=names))
    return f"Compared the work of {count(len(students), 'student')}. {verdict}\nWrote {shown(path)}, for staff only."


def _assignment(course: Course, name: str) -> Assignment:
    """The assignment as it was built, or else as it would be."""
    with suppress(InputError):
        return load_assignment(course.gradebook, course.sources, name)
    from autograder.authoring.compile import compile_assignment  # Takes seconds to import.

    return compile_assignment(course.sources, name).assignment


def _outside(course: Course, assignment: Assignment, folder: Path) -> list[tuple[str, list[Path]]]:
    """The name and the files of each author in a folder of `--against`, less the class's own."""
    if not folder.exists():
        raise InputError(
            folder, "There is no such folder.", "Name one with earlier submissions or published solutions."
        )
    found = []
    for paths in outside_work(folder, assignment):
        if not any(course.layout.lies_in(paths[0], step, assignment.name) for step in ("submitted", "autograded")):
            found.append((str(paths[0] if len(paths) == 1 else paths[0].parent), paths))
    return found


def _read_all(reading: _Reading, sources: list[tuple[str, list[Path]]]) -> list[Summed]:
    """Read everyone's work on all cores. Forks hash as this process does, so their features can be compared."""
    global _reading
    _reading = reading
    with ProcessPoolExecutor(min(cores(), len(sources) // 50 + 1), multiprocessing.get_context("fork")) as pool:
        return list(pool.map(_read_one, sources, chunksize=25))


def _read_one(source: tuple[str, list[Path]]) -> Summed:
    """One author's work and its features. A student has no files in `source`, since theirs are in submitted/."""
    (name, paths), (course, assignment, given) = source, _reading
    layout, options = course.layout, course.options
    if paths:
        submission = outside_submission(name, paths, assignment, options)
    else:
        folder = layout.folder("submitted", assignment.name, name)
        submission = read_submission(folder, name, ignore=layout.ignore, options=options, given=assignment.files)
    author = replace(read_author(assignment, submission, options), is_outside=bool(paths))
    features = {
        (part, aspect): np.fromiter({feature for feature, _ in located}, np.int64)
        for part, text in author.texts.items()
        for aspect, located in features_of(text, given, is_code=part.is_code).items()
    }
    return author, features


def _add_behaviour(course: Course, assignment: Assignment, summed: list[Summed]) -> None:
    """If the class has been graded, add to each wrong answer's features what it returned."""
    if not course.layout.students("autograded", assignment.name):
        return
    templates = {template.name: template for template in assignment.notebooks}
    features_of_student = {author.name: (author, features) for author, features in summed if not author.is_outside}
    with suppress(InputError):
        for result in read_results(course.gradebook, assignment.name):
            behaviours = defaultdict(list)
            for cell in result.cells:
                if cell.diagnosis.behaviour and not cell.diagnosis.unanswered and cell.notebook in templates:
                    question = templates[cell.notebook].question(cell.grade_id).id
                    behaviours[Part(cell.notebook, question, True)].append(cell.diagnosis.behaviour)
            author, features = features_of_student.get(result.student, (None, {}))
            for part in behaviours.keys() & (author.texts if author else ()):
                features[part, Aspect.BEHAVIOUR] = np.array([hash(tuple(behaviours[part]))])
