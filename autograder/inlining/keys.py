"""Makes hidden tests self-contained, and reads back what was written into them.

Each hidden region that uses `autograder.checks` becomes one call of `run_test`, which carries as text the region's
checks, the reference answers and given code that they need, the named mistakes, and the tests of earlier answers
that have mistakes. So no key file exists, and the test binds none of the student's names.
"""

import ast
import builtins
import dataclasses
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from autograder.checks.answer_key import Variant
from autograder.code.statements import Statement, as_statement, needed
from autograder.code.syntax import parse, text_of
from autograder.course.model import Cell, Role, Template
from autograder.course.setting_types import Markers
from autograder.errors import InputError, suggest
from autograder.inlining.declarations import Declarations, DeclaredVariant, RegionFault, read_declarations, rewritten
from autograder.inlining.generated import InlinedTest, generated_call
from autograder.inlining.test_parts import OPENING, parts_of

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


@dataclasses.dataclass
class _CheckedRegion:
    """A hidden region with checks, in its place in the notebook."""

    cell: int  # The position of its cell.
    lines: slice  # Of the cell, between the markers.
    declared: Declarations
    notebook: list[Statement]  # All the code above it that is not a test's.
    helpers: list[Statement]  # Its own and those of earlier regions.
    answers: dict[str, str]  # The answer cell that sets each name that it judges.


def inline_keys(cells: Sequence[Cell], markers: Markers, where: object) -> tuple[Cell, ...]:
    """A source notebook's cells, with each hidden region that uses checks made self-contained.

    `where` names the notebook in the `CellFault` that a faulty region raises.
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
    regions: list[_CheckedRegion] = []
    variants: list[Variant] = []
    for position, cell in enumerate(cells):
        if cell.role is not Role.TEST:
            notebook += _statements(cell, markers)
            continue
        with blame(position):
            for lines, declared in _regions(cell.source, markers):
                helpers += declared.helpers
                answers = {name: _answer_of(name, notebook).answer for name in declared.names}
                regions.append(_CheckedRegion(position, lines, declared, list(notebook), list(helpers), answers))
                for variant in declared.variants:
                    variants.append(_as_answer_cell(variant, notebook, variants))
    tests = []
    for region in regions:
        with blame(region.cell):
            tests.append(_inlined(region, variants))
    inlined = list(cells)
    # From the bottom up, so that the line numbers of a cell's earlier regions stay right.
    for region, test in zip(reversed(regions), reversed(tests), strict=True):
        text = inlined[region.cell].source.split("\n")
        text[region.lines] = [generated_call(test, tests, variants)]
        inlined[region.cell] = replace(cells[region.cell], source="\n".join(text))
    return tuple(inlined)


def _statements(cell: Cell, markers: Markers) -> list[Statement]:
    """What a cell adds to the code that a test can carry: each given statement, or an answer as a whole.

    Code that isn't plain Python, such as `files = !ls` or a cell in another language, sets no name here. That matters
    only to a test that needs such a name.
    """
    if cell.kind != "code":
        return []
    lines = [line for line in cell.source.split("\n") if not any(marker in line for marker in markers.solution)]
    try:
        python, body = parse("\n".join(lines).strip("\n"))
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


def _answer_of(name: str, notebook: Sequence[Statement]) -> Statement:
    """The last answer cell that sets a name."""
    answers = [statement for statement in notebook if statement.answer]
    for statement in reversed(answers):
        if name in statement.binds:
            return statement
    for statement in answers:
        if not statement.binds and name in statement.source:
            cause = f"The answer cell {statement.answer} doesn't set {name} in plain Python."
            raise RegionFault(cause, "Run that cell, and correct its syntax or take out its magics.")
    known = {name for statement in answers for name in statement.binds}
    raise RegionFault(f"No answer cell above this test sets {name}.", suggest(name, known))


def _as_answer_cell(declared: DeclaredVariant, notebook: Sequence[Statement], earlier: Sequence[Variant]) -> Variant:
    """Write a mistake or an alternative into its answer's cell. A mistake may take its explanation from `earlier`."""
    reference, *others = {_answer_of(name, notebook) for name in declared.replacements}
    title = f"The mistake {declared.id}" if declared.id else "An alternative"
    if others:
        raise RegionFault(f"{title} sets names of several answer cells.", "Write one for each cell.")
    source = rewritten(reference.source, declared.replacements)
    changed = as_statement(source)
    if unknown := _first_undefined(changed.reads - changed.binds - reference.reads, notebook):
        cause = f"{title} uses {unknown}, which a student's answer cell would not have."
        raise RegionFault(cause, "Define or import it inside the function.")
    other_forms = (form for form in earlier if (form.answer, form.id) == (reference.answer, declared.id))
    explanation = declared.explanation or next((form.explanation for form in other_forms), "")
    if declared.id and not explanation:
        raise RegionFault(f"{title} has no explanation.", "Give one after the id, the first time that the id appears.")
    return Variant(reference.answer, declared.id, explanation, source)


def _first_undefined(names: frozenset[str] | set[str], statements: Sequence[Statement]) -> str:
    """One of these names that is no builtin and that no statement sets. Empty if there is none."""
    known = set(dir(builtins)).union(*(statement.binds for statement in statements))
    return "" if "*" in known else min(names - known, default="")


def _inlined(region: _CheckedRegion, variants: Sequence[Variant]) -> InlinedTest:
    """Gather the helpers and the notebook's code that a region's checks need."""
    declared = region.declared
    variants = [variant for variant in variants if variant.answer in region.answers.values()]
    mistakes = {variant.id for variant in variants}
    if stray := declared.forgiven - mistakes:
        cause = f"forgive= names {min(stray)}, which is no mistake of this answer."
        raise RegionFault(cause, suggest(min(stray), mistakes - {""}))
    if private := _first_undefined(declared.example_reads, region.notebook):
        cause = f"An example uses {private}, which the notebook doesn't define, so a student couldn't run it."
        raise RegionFault(cause, "Write the value out in the example.")
    positions, wanted = needed(region.helpers, {name for check in declared.checks for name in check.reads})
    if unknown := _first_undefined(wanted, [*region.notebook, *region.helpers]):
        raise RegionFault(f"This test uses {unknown}, which nothing above it defines.", "Define or import it.")
    helpers = [region.helpers[position] for position in positions]
    # A helper may build on a notebook's name that it also sets.
    wanted = wanted.union(declared.names, declared.example_reads, *(helper.reads & helper.binds for helper in helpers))
    # A mistake runs in its answer's place, and may read what the reference doesn't.
    notebook = [_with_reads_of_variants(statement, variants) for statement in region.notebook]
    kept = [notebook[position] for position in needed(notebook, wanted)[0]]
    return InlinedTest(
        text=_joined([*helpers, *declared.checks]),
        code=[(answer, _joined(group)) for answer, group in groupby(kept, lambda statement: statement.answer)],
        answers=region.answers,
        answers_above=[statement.answer for statement in region.notebook if statement.answer],
    )


def _joined(statements: Iterable[Statement]) -> str:
    return "\n".join(statement.source for statement in statements)


def _with_reads_of_variants(statement: Statement, variants: Sequence[Variant]) -> Statement:
    """An answer cell's statement, counted as reading whatever any of its variants reads."""
    reads = [as_statement(variant.source).reads for variant in variants if variant.answer == statement.answer]
    return dataclasses.replace(statement, reads=statement.reads.union(*reads))


def _generated_arguments(cell: Cell) -> Iterator[dict[str, Any]]:
    """The arguments of each generated call in a registered test."""
    for arguments in parts_of(cell).checks if cell.role is Role.TEST else ():
        call = ast.parse(f"f({arguments})", mode="eval").body
        assert isinstance(call, ast.Call)
        yield {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}


def named_mistakes(template: Template) -> list[NamedMistake]:
    """Every form of every mistake in the notebook's registered tests, in written order."""
    calls = (call for cell in template.cells for call in _generated_arguments(cell))
    variants = dict.fromkeys(Variant(*row) for call in calls for row in call["variants"])
    return [NamedMistake(**variant._asdict()) for variant in variants if variant.explanation]
