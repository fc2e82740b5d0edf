"""`autograder convert`: turns an Otter Assign master notebook into an assignment under source/."""

import contextlib
import re
from pathlib import Path
from typing import Any

from msgspec import Struct

from autograder.authoring.compile import compile_assignment
from autograder.authoring.faults import faults_of
from autograder.authoring.leaks import leaks
from autograder.authoring.trials import TrialRunner
from autograder.authoring.verify import FREE, earned_by_the_blank, reference_faults
from autograder.course.layout import shown
from autograder.course.model import Role
from autograder.course.notebook import cells_of, grade_id_of
from autograder.course.private import reads_private
from autograder.course.prompts import with_prompts
from autograder.course.regions import without_regions
from autograder.course.settings import Course
from autograder.course.sharing import make_folder
from autograder.disk.folders import has_files
from autograder.disk.replacing import replacing_folders, write_whole
from autograder.errors import InputError
from autograder.otter.convert.files import settings_left_out, support_files
from autograder.otter.convert.master import read_master
from autograder.otter.convert.notebook import SourceWriter
from autograder.otter.convert.trial import reference_values
from autograder.stock.release import notebook_bytes
from autograder.words import count, listing, section


class Conversion(Struct, kw_only=True):
    """What `convert` wrote, and what the instructor should know of it."""

    name: str
    path: Path
    notebook: Any
    questions: int
    left_out: list[str]
    warnings: list[str]
    objections: list[str] = []  # What `build` will refuse.


def convert(course: Course, master_path: Path, name: str) -> Conversion:
    """Write source/NAME/, which must not hold anything yet. Then try the tests, and tag each as it turns out."""
    folder = course.layout.folder("source", name)
    if not re.fullmatch(r"[^\W_][\w. -]{0,100}", name):
        raise InputError("--name", f"{name!r} cannot name an assignment.", "Use letters, digits, `_` and `-`.")
    if has_files(folder):
        raise InputError(
            shown(folder), "This exists already, and was left as it is.", "Delete it, or use another --name."
        )
    master = read_master(master_path)
    given = cells_of(SourceWriter(master, {}, course.markers).notebook())
    markers = course.markers
    texts = (without_regions(with_prompts(cell.source, markers), markers.hidden_tests) for cell in given)
    files = support_files(master, "\n".join(texts))
    writer = SourceWriter(master, reference_values(master, files, course.running), markers)
    conversion = Conversion(
        name=name,
        path=folder / f"{master_path.stem}.ipynb",
        notebook=writer.notebook(),
        questions=len(master.questions),
        left_out=[*settings_left_out(master), *master.left_out],
        warnings=[f"The master's {listing(cells, 12)}: {remark}" for remark, cells in writer.remarks.items()],
    )
    make_folder(course.layout, folder.parent)
    files[conversion.path.name] = notebook_bytes(conversion.notebook)
    with replacing_folders({folder: files}, 0o664 if course.layout.is_shared else 0o644):
        try:
            _try_tests(course, conversion)
        except InputError as error:
            conversion.objections += map(_one_line, faults_of(error))
    return conversion


def _try_tests(course: Course, conversion: Conversion) -> None:
    """Unseal the tests that do not work sealed, tag those that the blank passes, and note what `build` will refuse."""
    tests = {grade_id_of(cell): cell for cell in conversion.notebook.cells}
    unsealed: list[str] = []
    with contextlib.ExitStack() as stack:
        while True:
            compiled = compile_assignment(course.sources, conversion.name)
            runner = TrialRunner(compiled.assignment, course.running, stack)
            baselines = runner.grader.known.baselines[conversion.path.stem]
            failing = [
                test
                for test, baseline in baselines.items()
                if baseline.fails_only_sealed and not reads_private(tests[test].source, compiled.assignment.private)
            ]
            if not failing:
                break
            for test in failing:
                tests[test].metadata.pop("tags")
            unsealed += failing
            write_whole(conversion.path, [notebook_bytes(conversion.notebook)])
        free = [test.grade_id for _, test, _ in earned_by_the_blank(runner)]
        conversion.objections += map(_one_line, (*leaks(compiled, course.sources), *reference_faults(runner, compiled)))
    for test in free:
        tests[test].metadata.setdefault("tags", []).append(FREE)
    write_whole(conversion.path, [notebook_bytes(conversion.notebook)])
    if unsealed:
        conversion.warnings.append(f"These tests do not work sealed, so they are not: {listing(unsealed, 30)}.")
    if free:
        cause = f"A student who writes nothing passes {listing(free, 30)}."
        conversion.warnings.append(f'{cause} They keep their points, with the tag "{FREE}".')


def _one_line(error: InputError) -> str:
    where, cause, fix = error.args
    return f"{where}: {cause} {fix}"


def describe(conversion: Conversion) -> str:
    """What a conversion did, as text for a terminal."""
    cells = cells_of(conversion.notebook)
    automatic = round(sum(cell.points for cell in cells if cell.role is Role.TEST), 6)
    by_hand = round(sum(cell.points for cell in cells) - automatic, 6)
    questions, points = count(conversion.questions, "question"), count(automatic, "point")
    return "\n".join(
        [
            f"Wrote {shown(conversion.path)}: {questions}, with {points} from tests and {by_hand:g} by hand.",
            *section("Not carried over", conversion.left_out),
            *section("Warnings", conversion.warnings),
            *section("To correct before it builds", conversion.objections),
            f"Next: autograder build {conversion.name}",
        ]
    )
