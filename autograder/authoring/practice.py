"""Adds practice hints to a compiled release. The instructor's code runs only in the engine, without private files."""

import dataclasses
import json
from base64 import b64decode
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from autograder.authoring.compile import Compiled
from autograder.authoring.faults import Place
from autograder.authoring.giveaways import Giveaways
from autograder.authoring.hidden_text import Secret, secrets_of, squeezed
from autograder.authoring.markers import SOLUTION
from autograder.authoring.practice_recording import MIME_TYPE, Recording
from autograder.code.calls import calls_of
from autograder.code.lines import words_in
from autograder.code.names import assigned_names
from autograder.code.statements import statements_of
from autograder.code.syntax import parse
from autograder.course.model import Assignment, Cell, Files, Role, Template
from autograder.course.results import GradedNotebook, RanCell
from autograder.course.setting_types import Markers, RunSettings
from autograder.disk import MB
from autograder.engine.pool import LocalPool
from autograder.grading.grader import Grader, with_answers
from autograder.grading.practice.cells import Finding, findings_in, with_practice
from autograder.grading.practice.data import ENTRY, MOST_BYTES, PracticeCheck, packed, value_of
from autograder.inlining.keys import generated_arguments
from autograder.inlining.test_parts import parts_of
from autograder.stock.release import notebook_bytes

_RECORDER = "__import__('importlib').import_module('autograder.authoring.practice_recording')"  # It binds no name.
_WITH_EXAMPLES = {"check_function", "check_expression", "check_plot"}

ByNotebook = dict[str, list[PracticeCheck]]


def with_practice_hints(
    compiled: Compiled, markers: Markers, running: RunSettings, pool: LocalPool | None = None
) -> tuple[Compiled, list[str]]:
    """The assignment with practice data in its notebooks' metadata, and a warning for each example that is left out."""
    tests = (cell for book in compiled.assignment.notebooks for cell in book.cells if cell.role is Role.TEST)
    if not any(_WITH_EXAMPLES & words_in(text) for test in tests for text in parts_of(test).checks):
        return compiled, []
    maker = _PracticeMaker(compiled, markers, running, pool)
    checks = maker.checks()
    release, solutions = (_with_entries(files, checks) for files in (compiled.release, compiled.solutions))
    return dataclasses.replace(compiled, release=release, solutions=solutions), list(dict.fromkeys(maker.warnings))


def _with_entries(files: Files, checks: ByNotebook) -> Files:
    """A folder's files, with each notebook's checks in its metadata."""
    files = dict(files)
    for name in filter(checks.get, checks):
        notebook = json.loads(bytes(files[f"{name}.ipynb"]))
        notebook["metadata"]["autograder"][ENTRY] = packed(checks[name])
        files[f"{name}.ipynb"] = notebook_bytes(notebook)
    return files


class _PracticeMaker:
    """Makes the practice checks of one assignment. `warnings` then says what was left out."""

    def __init__(self, compiled: Compiled, markers: Markers, running: RunSettings, pool: LocalPool | None) -> None:
        self._compiled, self._markers, self._running = compiled, markers, running
        self._pool = pool
        self._assignment = replace(compiled.assignment, private={})
        self.warnings: list[str] = []

    def checks(self) -> ByNotebook:
        """Record the checks, take out what gives an answer away, and keep what works on the worked solution."""
        with ThreadPoolExecutor(1) as aside:
            of_checks = aside.submit(self._record, [_recording_checks(book) for book in self._assignment.notebooks])
            typed = self._record([_recording_values(book) for book in self._assignment.notebooks])
        recorded = of_checks.result()
        for notebook, recordings in typed.items():
            for answer, _ in (entry for recording in recordings for entry in recording.left_out):
                place = self._compiled.sources[notebook].place_of(answer)
                self.warnings.append(f"{place} has values that could not be read, so there are no practice hints.")
                return {}
        values = {
            name: [entry for one in typed[name] + recorded[name] for entry in one.typed.items()] for name in typed
        }
        cells = (cell for book in self._assignment.notebooks for cell in book.cells)
        giveaways = Giveaways(
            [(name, value_of(data)) for entries in values.values() for name, data in entries],
            list(self._solutions()),
            squeezed("".join(cell.released for cell in cells)),
        )
        safe = {name: list(self._safe(name, recorded[name], set(dict(values[name])), giveaways)) for name in recorded}
        books = [replace(book, cells=with_practice(book.cells, safe[book.name])) for book in self._without_tests()]
        return {graded.name: list(self._working(graded, safe[graded.name])) for graded in self._run(books)}

    def _without_tests(self) -> Iterator[Template]:
        """The notebooks with only the visible part of each test, as `autograder check` runs them."""
        for book in self._assignment.notebooks:
            cells = (replace(cell, source=cell.released) if cell.role is Role.TEST else cell for cell in book.cells)
            yield replace(book, cells=tuple(cells))

    def _run(self, books: Sequence[Template]) -> tuple[GradedNotebook, ...]:
        """Run these notebooks with the reference's answers."""
        assignment: Assignment = replace(self._assignment, notebooks=tuple(books))
        prepared = with_answers(assignment, "reference", {book.name: book.reference for book in books})
        with Grader(assignment, self._running, jobs=1, sandbox=None, draws=False, lent=self._pool) as grader:
            (graded,) = grader.run([prepared], lenient=False)
        return graded.notebooks

    def _record(self, books: Sequence[Template]) -> dict[str, list[Recording]]:
        """Run notebooks with recording cells, and return what those recorded."""
        return {graded.name: list(self._recordings_in(graded)) for graded in self._run(books)}

    def _recordings_in(self, graded: GradedNotebook) -> Iterator[Recording]:
        for ran in graded.cells:
            if ran.cell.source.startswith(_RECORDER):
                yield _recording_of(ran)

    def _solutions(self) -> Iterator[Secret]:
        """The text of each solution, in a notebook or in a module."""
        cells = [cell for source in self._compiled.sources.values() for cell in source.cells]
        cells += [Cell(kind="code", source=text) for text in self._assignment.modules.values()]
        for cell in cells:
            secrets = secrets_of(cell, Place(Path()), self._markers, {})
            yield from (secret for secret in secrets if secret.kind == SOLUTION)

    def _safe(
        self, notebook: str, recordings: Sequence[Recording], typed: set[str], giveaways: Giveaways
    ) -> Iterator[PracticeCheck]:
        """One notebook's recorded checks, less what gives an answer away and what does not fit."""
        room = MOST_BYTES - 100
        for recording in recordings:
            for test, reason in recording.left_out:
                self._warn(notebook, test, reason)
            for recorded, behind in recording.checks:
                check, reasons = giveaways.without(recorded)
                if behind & typed:
                    check, reasons = None, [f"would give away {min(behind & typed)}, which it rests on"]
                size = len(packed([check])["data"]) if check else 0
                if size > room:
                    reasons.append(f"does not fit in the {MOST_BYTES // MB} MB that a notebook may carry")
                elif check:
                    room -= size
                    yield check
                for reason in reasons:
                    self._warn(notebook, recorded.test, reason)

    def _working(self, graded: GradedNotebook, checks: Sequence[PracticeCheck]) -> Iterator[PracticeCheck]:
        """The checks that the worked solution has passed, run as a student would run them."""
        for check, (finding, _) in zip(checks, findings_in(graded, checks), strict=True):
            if finding is Finding.RIGHT:
                yield check
            else:
                self._warn(graded.name, check.test, "does not work with what a student's notebook has")

    def _warn(self, notebook: str, test: str, reason: str) -> None:
        place = self._compiled.sources[notebook].place_of(test)
        self.warnings.append(f"{place} has an example without practice hints: it {reason}.")


def _recording_of(ran: RanCell) -> Recording:
    """What a recording cell handed back. Its `cell_id` is the grade_id of the cell that it is about."""
    for output in ran.outputs:
        if text := output.get("data", {}).get(MIME_TYPE):
            return msgspec.msgpack.decode(b64decode(text), type=Recording)
    return Recording(left_out=[(ran.cell.cell_id, "needs a private file, or takes too long with some mistake")])


def _recording_values(book: Template) -> Template:
    """A notebook without tests, in which each answer is followed by a record of its variables that a test mentions."""
    mentioned = words_in("\n".join(cell.authored or cell.source for cell in book.cells if cell.role is Role.TEST))
    cells = []
    for cell in book.cells:
        cells.append(replace(cell, source=cell.released) if cell.role is Role.TEST else cell)
        if cell.role.is_answer and cell.kind == "code":
            statements = statements_of(book.reference.get(cell.grade_id, ""))
            if names := sorted(assigned_names([one.node for one in statements if one.node]) & mentioned):
                source = f"{_RECORDER}.record_values(globals(), {names!r})"
                cells.append(Cell(kind="code", source=source, cell_id=cell.grade_id))
    return replace(book, cells=tuple(cells))


def _recording_checks(book: Template) -> Template:
    """A notebook of nothing but a record of each hidden region with checks. A region carries the code that it needs."""
    cells = (
        Cell(kind="code", source=f"{_RECORDER}.record_region({test.grade_id!r}, dict({text}))", cell_id=test.grade_id)
        for test in book.cells
        if test.role is Role.TEST
        for text, arguments in zip(parts_of(test).checks, generated_arguments(test), strict=True)
        if any(calls_of(_WITH_EXAMPLES, node) for node in parse(arguments["test"]).body)
    )
    return replace(book, cells=tuple(cells), reference={}, questions=())
