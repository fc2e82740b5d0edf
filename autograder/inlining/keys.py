"""Makes hidden tests self-contained, and reads back what was written into them.

Each hidden region that uses `autograder.checks` becomes one call of `run_test`, which carries as text the region's
checks, the reference answers and given code that they need, the named mistakes, and the tests of earlier answers
that have mistakes. So no key file exists, and the test binds none of the student's names.
"""

import ast
import dataclasses
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from autograder import checks
from autograder.checks.answer_key import SUBJECTS, Subject, Variant
from autograder.code.calls import asserts, callee, string_arguments
from autograder.code.check_calls import free_names, subjects_of
from autograder.code.lines import code_lines
from autograder.code.statements import Statement, as_statement, needed, statements_of
from autograder.code.syntax import parse, parse_expression, parse_module, text_of
from autograder.course.dependencies import Dependencies
from autograder.course.model import Cell, Role, Template
from autograder.course.regions import without_regions
from autograder.course.setting_types import Markers
from autograder.errors import InputError, suggest
from autograder.inlining.declarations import Declarations, RegionFault, read_declarations
from autograder.inlining.generated import InlinedTest, generated_call
from autograder.inlining.regions import CheckedRegion, first_undefined
from autograder.inlining.subjects import Subjects
from autograder.inlining.test_parts import OPENING, parts_of
from autograder.inlining.variants import as_variant

_IMPORT = re.compile(r"(from|import) autograder(\.| import )checks")


class NamedMistake(Struct, frozen=True, kw_only=True):
    """One form of a mistake."""

    id: str
    answer: str  # The grade_id of the answer cell.
    source: str  # That cell, as a student who makes the mistake might write it.
    explanation: str


class CellFault(InputError):
    """An authoring error in one cell, with the cell's position for a caller that knows a better name for it."""

    def __init__(self, where: str, position: int, fault: RegionFault) -> None:
        super().__init__(where, fault.cause, fault.fix)
        self.position = position  # Among the cells that were passed in, from 0.
        self.fault = fault


def inline_keys(
    cells: Sequence[Cell], markers: Markers, where: object, modules: Mapping[str, str] = {}
) -> tuple[Cell, ...]:
    """A source notebook's cells, with each hidden region that uses checks made self-contained.

    `where` names the notebook in the `CellFault` that a faulty region raises. `modules` has the text of each worked
    module, by path.
    """
    if not any(cell.role is Role.TEST and _IMPORT.search(cell.source) for cell in cells):
        return tuple(cells)

    @contextmanager
    def blame(position: int) -> Iterator[None]:
        try:
            yield
        except RegionFault as fault:
            raise CellFault(f"{where}, cell {position + 1} ({cells[position].grade_id})", position, fault) from None

    notebook: list[Statement] = []
    helpers: list[Statement] = []
    regions: list[CheckedRegion] = []
    variants: list[Variant] = []
    modules = {path: _without_markers(text, markers) for path, text in modules.items()}
    dependencies = Dependencies(modules)
    hidden: set[str] = set()
    for position, cell in enumerate(cells):
        if cell.role is not Role.TEST:
            notebook += _statements(cell, markers)
            for statement in statements_of(cell.source) if cell.kind == "code" else ():
                dependencies.follow(statement, cell.grade_id if cell.role.is_answer else "")
                hidden -= statement.replaces
            continue
        for statement in _visible_definitions(cell, markers, notebook):
            notebook.append(statement)
            dependencies.follow(statement)
        with blame(position):
            for lines, declared in _regions(cell.source, markers):
                helpers += declared.helpers
                hidden.update(*(helper.binds for helper in declared.helpers if not helper.is_import))
                _require_score_last(cell, lines, declared)
                subjects = Subjects(notebook, helpers, dependencies, hidden)
                regions.append(_read_region(position, lines, declared, notebook, helpers, subjects))
                for variant in declared.variants:
                    variants.append(as_variant(variant, regions[-1], modules, variants))
    tests = []
    for region in regions:
        with blame(region.cell):
            tests.append(_inlined(region, variants, modules, dependencies.module_answers))
    inlined = list(cells)
    # From the bottom up, so that the line numbers of a cell's earlier regions stay right.
    for region, test in zip(reversed(regions), reversed(tests), strict=True):
        text = inlined[region.cell].source.split("\n")
        text[region.lines] = [generated_call(test, tests, variants)]
        inlined[region.cell] = replace(cells[region.cell], source="\n".join(text))
    return tuple(inlined)


def _without_markers(text: str, markers: Markers) -> str:
    return "\n".join(line for line in text.split("\n") if not any(marker in line for marker in markers.solution))


def _statements(cell: Cell, markers: Markers) -> list[Statement]:
    """What a cell adds to the code that a test can carry: each given statement, or an answer as a whole.

    Code that isn't plain Python, such as `files = !ls` or a cell in another language, sets no name here. That matters
    only to a test that needs such a name.
    """
    if cell.kind != "code":
        return []
    try:
        python, body = parse(_without_markers(cell.source, markers).strip("\n"))
        if cell.role.is_answer:
            statements = [as_statement(python, cell.grade_id)]
        else:
            statements = [as_statement(text_of(python, node)) for node in body]
    except SyntaxError:
        statements = []
    plain = [statement for statement in statements if not statement.needs_ipython]
    if cell.role.is_answer and not plain:  # It keeps its place among the answers, as a string that does nothing.
        return [as_statement(repr(cell.source), cell.grade_id)]
    return plain


def _visible_definitions(test: Cell, markers: Markers, notebook: Sequence[Statement]) -> list[Statement]:
    """The statements in a test's visible part that set new names, which its checks and later ones may use."""
    visible = replace(test, source=without_regions(test.source, markers.hidden_tests))
    known = {name for statement in notebook for name in statement.binds}
    return [one for one in _statements(visible, markers) if one.binds - known and not asserts(parse_module(one.source))]


def _regions(source: str, markers: Markers) -> Iterator[tuple[slice, Declarations]]:
    """The lines and the declarations of each hidden region that has checks and is not yet self-contained."""
    begin, end = markers.hidden_tests
    lines = source.split("\n")
    start = None  # The first line of the region that is open.
    outside = []
    for number, line in enumerate(lines):
        if begin in line:
            start = number + 1
        elif start is None:
            outside.append(line)
        elif end in line:
            text = textwrap.dedent("\n".join(lines[start:number]))
            if OPENING not in text and (declared := read_declarations(text)):
                yield slice(start, number), declared
            start = None
    visible = "\n".join(outside)
    if _IMPORT.search(visible) and read_declarations(visible):
        cause = "A check stands outside the hidden region, where students would see it and its mistakes."
        raise RegionFault(cause, f'Put it between "### {begin}" and "### {end}".')


def _require_score_last(test: Cell, lines: slice, declared: Declarations) -> None:
    """Refuse code below a score. nbgrader takes partial credit from a cell's last line, and would give full marks."""
    below = "\n".join(test.source.split("\n")[lines.stop :])
    if code_lines(below) and any(callee(call) == "check_score" for call in declared.on_text):
        raise RegionFault(
            "There is code below the region with check_score.", "Move that region to the end of the cell."
        )


def _read_region(
    position: int,
    lines: slice,
    declared: Declarations,
    notebook: list[Statement],
    helpers: list[Statement],
    subjects: Subjects,
) -> CheckedRegion:
    """Find the answer that each of a region's checks judges."""
    answers = {name: subjects.answer_of(name) for name in declared.names}
    by_text: dict[str, Subject] = {}
    for call in declared.on_text:
        text = string_arguments(call)[0]
        subject, answer = subjects.subject_of(call, declared)
        earlier = by_text.get(text, subject)  # Two checks may have one text.
        by_text[text] = subject._replace(
            mistakes=subject.mistakes or earlier.mistakes, given=subject.given or earlier.given
        )
        answers |= dict.fromkeys(subject.judged, answer)
    return CheckedRegion(position, lines, declared, list(notebook), list(helpers), answers, by_text)


def _inlined(
    region: CheckedRegion, variants: Sequence[Variant], modules: Mapping[str, str], module_answers: Sequence[str]
) -> InlinedTest:
    """Gather the helpers and the notebook's code that a region's checks need."""
    declared = region.declared
    variants = [variant for variant in variants if variant.answer in region.answers.values()]
    mistakes = {variant.id for variant in variants}
    if stray := declared.forgiven - mistakes:
        cause = f"forgive= names {min(stray)}, which is no mistake of this answer."
        raise RegionFault(cause, suggest(min(stray), mistakes - {""}))
    if private := first_undefined(declared.example_reads, region.notebook):
        cause = f"An example uses {private}, which the notebook doesn't define, so a student couldn't run it."
        raise RegionFault(
            cause, "Set it in a read-only cell, write its value out in the example, or move it to a case in hidden=."
        )
    reads = {name for check in declared.checks for name in check.reads}
    if unknown := first_undefined(needed(region.helpers, reads)[1], [*region.notebook, *region.helpers]):
        fix = f"Add `from autograder.checks import {unknown}`." if unknown in checks.__all__ else "Define or import it."
        raise RegionFault(f"This test uses {unknown}, which nothing above it defines.", fix)
    makers = [helper.node for helper in region.helpers if helper.node]
    reads |= {name for call in declared.on_text for name in subjects_of(call, makers)}
    plots = (string_arguments(call)[0] for call in declared.on_text if callee(call) == "check_plot")
    reads |= {name for text in plots if region.subjects[text].is_pasteable for name in free_names(text)}
    positions, wanted = needed(region.helpers, reads)
    wanted |= {name for subject in region.subjects.values() for name in subject.students}
    helpers = [region.helpers[position] for position in positions]
    # A helper may build on a notebook's name that it also sets.
    wanted = wanted.union(
        {name.partition(".")[0] for name in declared.names},
        declared.example_reads,
        *(helper.reads & helper.binds for helper in helpers),
    )
    # A mistake runs in its answer's place, and may read what the reference doesn't.
    notebook = [_with_reads_of_variants(statement, variants) for statement in region.notebook]
    kept = [notebook[position] for position in needed(notebook, wanted)[0]]
    cells = [(answer, _joined(group)) for answer, group in groupby(kept, lambda statement: statement.answer)]
    subjects = {text: subject._asdict() for text, subject in region.subjects.items()}
    heading = f"{SUBJECTS} = {subjects!r}\n" if subjects else ""
    return InlinedTest(
        text=heading + _joined([*helpers, *declared.checks]),
        code=[*modules.items(), *cells],
        answers=region.answers,
        answers_above=[*module_answers, *(statement.answer for statement in region.notebook if statement.answer)],
    )


def _joined(statements: Iterable[Statement]) -> str:
    return "\n".join(statement.source for statement in statements)


def _with_reads_of_variants(statement: Statement, variants: Sequence[Variant]) -> Statement:
    """An answer cell's statement, counted as reading whatever any of its variants reads."""
    reads = [as_statement(variant.source).reads for variant in variants if variant.answer == statement.answer]
    return dataclasses.replace(statement, reads=statement.reads.union(*reads))


def generated_arguments(cell: Cell) -> Iterator[dict[str, Any]]:
    """The arguments of each generated call in a registered test."""
    for arguments in parts_of(cell).checks if cell.role is Role.TEST else ():
        call = parse_expression(f"f({arguments})")
        assert isinstance(call, ast.Call)
        yield {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}


def named_mistakes(template: Template) -> list[NamedMistake]:
    """Every form of every mistake in the notebook's registered tests, in written order."""
    calls = (call for cell in template.cells for call in generated_arguments(cell))
    variants = dict.fromkeys(Variant(*row) for call in calls for row in call["variants"])
    return [NamedMistake(**variant._asdict()) for variant in variants if variant.explanation]
