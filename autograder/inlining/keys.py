"""Makes hidden tests self-contained, and reads back what was written into them.

Each hidden region that uses `autograder.checks` becomes one call of `run_test`, which carries as text the region's
checks, the reference answers and given code that they need, the named mistakes, and the tests of earlier answers
that have mistakes. So no key file exists, and the test binds none of the student's names.
"""

import ast
import builtins
import re
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from autograder.checks.key import Variant
from autograder.code.statements import Statement, analyse, needed, parse, text_of
from autograder.course.model import Cell, Role, Template
from autograder.course.setting_types import Markers
from autograder.errors import InputError, suggest
from autograder.inlining.regions import Fault, Region, read_region, rewritten
from autograder.inlining.test_parts import CLOSING, OPENING, parts_of

_IMPORT = re.compile(r"(from|import) autograder(\.| import )checks")


class NamedMistake(Struct, frozen=True, kw_only=True):
    """One form of a mistake."""

    id: str
    answer: str  # The grade_id of the answer cell.
    source: str  # That cell, as a student who makes the mistake might write it.
    explanation: str


@dataclass
class _Test:
    cell: int
    lines: slice  # Of the cell, between the markers.
    region: Region
    notebook: list[Statement]  # All that comes before it.
    helpers: list[Statement]  # Its own and those of earlier regions.
    answers: dict[str, str]  # The answer cell that sets each name that it judges.


def inline_keys(cells: Sequence[Cell], markers: Markers, where: object) -> tuple[Cell, ...]:
    """A source notebook's cells, with each hidden region that uses checks made self-contained.

    `where` names the notebook in an `InputError`.
    """
    if not any(cell.role is Role.TEST and _IMPORT.search(cell.source) for cell in cells):
        return tuple(cells)

    @contextmanager
    def blame(number: int) -> Iterator[None]:
        try:
            yield
        except Fault as fault:
            raise InputError(f"{where}, cell {number + 1} ({cells[number].grade_id})", *fault.args) from None

    notebook: list[Statement] = []
    helpers: list[Statement] = []
    tests: list[_Test] = []
    variants: list[Variant] = []
    for number, cell in enumerate(cells):
        with blame(number):
            if cell.role is not Role.TEST:
                notebook += _statements(cell, markers)
                continue
            for lines, region in _regions(cell.source, markers):
                helpers += region.helpers
                answers = {name: _answer_of(name, notebook).answer for name in region.names}
                tests.append(_Test(number, lines, region, list(notebook), list(helpers), answers))
                _add_variants(region, notebook, variants)
    plans = []
    for test in tests:
        with blame(test.cell):
            plans.append(_plan(test, variants))
    result = list(cells)
    for position in reversed(range(len(tests))):
        test, text = tests[position], result[tests[position].cell].source.split("\n")
        text[test.lines] = [_released(position, tests, plans, variants)]
        result[test.cell] = replace(cells[test.cell], source="\n".join(text))
    return tuple(result)


def _statements(cell: Cell, markers: Markers) -> list[Statement]:
    if cell.kind != "code":
        return []
    lines = [line for line in cell.source.split("\n") if not any(marker in line for marker in markers.solution)]
    try:
        source, body = parse("\n".join(lines).strip("\n"))
        if cell.role.is_answer:
            return [analyse(source, cell.grade_id)]
        return [analyse(text_of(source, node)) for node in body]
    except SyntaxError:
        # Such as a cell magic in another language. That matters only to a test that needs one of its names.
        return [analyse(repr(cell.source), cell.grade_id)] if cell.role.is_answer else []


def _regions(source: str, markers: Markers) -> Iterator[tuple[slice, Region]]:
    begin, end = markers.hidden_tests
    lines, start, outside = source.split("\n"), None, []
    for number, line in enumerate(lines):
        if begin in line:
            start = number + 1
        elif start is None:
            outside.append(line)
        elif end in line:
            text = textwrap.dedent("\n".join(lines[start:number]))
            if OPENING not in text and (region := read_region(text)):
                yield slice(start, number), region
            start = None
    if _IMPORT.search(visible := "\n".join(outside)) and read_region(visible):
        cause = "A check stands outside the hidden region, where students would see it and its mistakes."
        raise Fault(cause, f'Put it between "### {begin}" and "### {end}".')


def _answer_of(name: str, notebook: Sequence[Statement]) -> Statement:
    answers = [statement for statement in notebook if statement.answer]
    for statement in reversed(answers):
        if name in statement.binds:
            return statement
    for statement in answers:
        if not statement.binds and name in statement.source:
            cause = f"The answer cell {statement.answer} doesn't set {name} in plain Python."
            raise Fault(cause, "Run that cell, and correct its syntax or take out its magics.")
    known = {name for statement in answers for name in statement.binds}
    raise Fault(f"No answer cell above this test sets {name}.", suggest(name, known))


def _add_variants(region: Region, notebook: Sequence[Statement], variants: list[Variant]) -> None:
    for declared in region.declared:
        reference, *others = {_answer_of(name, notebook) for name in declared.replacements}
        title = f"The mistake {declared.id}" if declared.id else "An alternative"
        if others:
            raise Fault(f"{title} sets names of several answer cells.", "Write one for each cell.")
        source = rewritten(reference.source, declared.replacements)
        found = analyse(source)
        if unknown := _unknown(found.reads - found.binds - reference.reads, notebook):
            cause = f"{title} uses {unknown}, which a student's answer cell would not have."
            raise Fault(cause, "Define or import it inside the function.")
        same = (one.explanation for one in variants if (one.answer, one.id) == (reference.answer, declared.id))
        explanation = declared.explanation or next(same, "")
        if declared.id and not explanation:
            raise Fault(f"{title} has no explanation.", "Give one after the id, the first time that the id appears.")
        variants.append(Variant(reference.answer, declared.id, explanation, source))


def _unknown(names: frozenset[str] | set[str], notebook: Sequence[Statement]) -> str:
    known = set(dir(builtins)).union(*(statement.binds for statement in notebook))
    return "" if "*" in known else min(names - known, default="")


def _plan(test: _Test, variants: Sequence[Variant]) -> tuple[str, list[tuple[str, str]]]:
    """The text of a test, and the notebook's code that it needs as (grade_id of an answer or "", source)."""
    region = test.region
    own = [variant for variant in variants if variant.answer in test.answers.values()]
    if stray := region.forgiven - {variant.id for variant in own}:
        cause = f"forgive= names {min(stray)}, which is no mistake of this answer."
        raise Fault(cause, suggest(min(stray), {variant.id for variant in own} - {""}))
    if private := _unknown(region.example_reads, test.notebook):
        cause = f"An example uses {private}, which the notebook doesn't define, so a student couldn't run it."
        raise Fault(cause, "Write the value out in the example.")
    helpers, wanted = needed(test.helpers, set().union(*(check.reads for check in region.checks)))
    if unknown := _unknown(wanted, [*test.notebook, *test.helpers]):
        raise Fault(f"This test uses {unknown}, which nothing above it defines.", "Define or import it.")
    # A helper may build on a notebook's name that it also sets.
    wanted = wanted.union(*(test.helpers[number].reads & test.helpers[number].binds for number in helpers))
    wanted = wanted.union(region.names, region.example_reads)
    # A mistake runs in its answer's place, and may read what the reference doesn't.
    notebook = [_widened(statement, own) for statement in test.notebook]
    kept = [notebook[number] for number in needed(notebook, wanted)[0]]
    code = [(answer, "\n".join(one.source for one in group)) for answer, group in groupby(kept, lambda s: s.answer)]
    return "\n".join(one.source for one in [*(test.helpers[number] for number in helpers), *region.checks]), code


def _widened(statement: Statement, variants: Sequence[Variant]) -> Statement:
    reads = [analyse(variant.source).reads for variant in variants if variant.answer == statement.answer]
    return Statement(**{**vars(statement), "reads": statement.reads.union(*reads)})


def _released(
    position: int, tests: Sequence[_Test], plans: Sequence[tuple[str, list[tuple[str, str]]]], variants: list[Variant]
) -> str:
    test = tests[position]
    order = [statement.answer for statement in test.notebook if statement.answer]
    own = set(test.answers.values())
    before = order[: max(map(order.index, own))]
    mistaken = {variant.answer for variant in variants if variant.id}.intersection(before) - own
    earlier = [
        number
        for number, other in enumerate(tests)
        if mistaken & set(other.answers.values()) and set(other.answers.values()) <= set(before)
    ]
    earlier.sort(key=lambda number: max(map(order.index, tests[number].answers.values())))
    code = list(dict.fromkeys(piece for number in [position, *earlier] for piece in plans[number][1]))

    def entry(number: int) -> tuple[str, list[int], dict[str, str]]:
        return plans[number][0], [code.index(piece) for piece in plans[number][1]], tests[number].answers

    text, needs, answers = entry(position)
    lists: dict[str, Sequence[tuple[Any, ...]]] = {
        "code": code,
        # An earlier answer's mistakes are only recognised here, so their explanations can stay behind.
        "variants": [
            variant if variant.answer in own else variant._replace(explanation="")
            for variant in variants
            if variant.answer in own | mistaken
        ],
        "earlier": [entry(number) for number in earlier],
    }
    lines = [f"test={_literal(text)},", f"answers={answers!r},", f"needs={needs!r},"]
    for name, rows in lists.items():
        lines += [f"{name}=[", *(f"({', '.join(map(_literal, row))})," for row in rows), "],"]
    return OPENING + "\n".join(lines) + CLOSING


def _literal(value: Any) -> str:
    """Code stays readable, since graders see it."""
    if isinstance(value, str) and "\n" in value and "'''" not in value and value[-1] not in "'\\":
        return f"r'''{value}'''"
    return repr(value)


def _calls(cell: Cell) -> Iterator[dict[str, Any]]:
    for arguments in parts_of(cell).checks if cell.role is Role.TEST else ():
        call = ast.parse(f"f({arguments})", mode="eval").body
        assert isinstance(call, ast.Call)
        yield {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}


def named_mistakes(template: Template) -> list[NamedMistake]:
    """Every form of every mistake in the notebook's registered tests, in written order."""
    found = dict.fromkeys(Variant(*row) for cell in template.cells for call in _calls(cell) for row in call["variants"])
    return [NamedMistake(**variant._asdict()) for variant in found if variant.explanation]
