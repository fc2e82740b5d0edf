"""Finds the tests that Otter would score differently. Otter runs all tests after the last cell, as plain Python."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from autograder.code.calls import callee, calls_of
from autograder.code.check_calls import CHECKS, subjects_of
from autograder.code.lines import IMPORT_STARTS, blocks_of
from autograder.code.names import names_of
from autograder.code.syntax import all_nodes, parse, plain_python_error, strings_in, try_parse
from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.results import CellResult, GradedSubmission, RanCell
from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader, blank_answers, with_answers
from autograder.intake.model import PreparedSubmission
from autograder.otter.cases import definition

Key = tuple[str, str]  # A notebook and a grade_id.


class OtterFault(NamedTuple):
    """Why Otter would score a test differently, and what the instructor can do about it."""

    cause: str
    fix: str


_PARTIAL_CREDIT = OtterFault(
    "This test returns a number as partial credit, and Otter ignores that: it would give full marks.",
    "Split it into several tests that each pass or fail.",
)


def otter_faults(assignment: Assignment, running: RunSettings, seconds: int) -> dict[Key, OtterFault]:
    """Find the tests that Otter would score differently. `seconds` is the time that the zip gives each test.

    It reads the tests, and then runs the reference and the blank both in our order and in Otter's.
    """
    faults = {}
    for template in assignment.notebooks:
        for position, cell in enumerate(template.cells):
            if cell.role is Role.TEST and (
                fault := _not_python(cell) or _graded_score(cell) or _rebound(template, position)
            ):
                faults[template.name, cell.grade_id] = fault
    solved = with_answers(assignment, "reference", {book.name: book.reference for book in assignment.notebooks})
    blank = with_answers(
        assignment, "blank", {book.name: blank_answers(assignment, book) for book in assignment.notebooks}
    )
    # Otter has no sandbox, and all this code is the instructor's own.
    with Grader(assignment, running, sandbox=False) as grader:
        ours = {graded.student: graded for graded in grader.run([solved, blank], lenient=False)}
        as_otter = [_in_otters_order(prepared, seconds) for prepared in (solved, blank)]
        theirs = {graded.student: graded for graded in grader.run(as_otter, lenient=False)}
    shown_by_running = list(_reference_faults(ours["reference"]))
    for student in ("reference", "blank"):
        shown_by_running += _differences(ours[student], theirs[student])
    for key, fault in shown_by_running:
        faults.setdefault(key, fault)
    return faults


def _not_python(test: Cell) -> OtterFault | None:
    """The fault of a test that only IPython can run."""
    error = plain_python_error(test.source)
    if error is None:
        return None
    cause = f"Otter runs a test as plain Python, and `{(error.text or '').strip()}` is not: {error.msg}."
    return OtterFault(cause, "Write the test without magics, shell commands or a top-level await.")


def _check_calls(test: Cell) -> list[ast.Call]:
    """The calls of `autograder.checks` in a test, as its author wrote them."""
    parsed = try_parse(test.authored)
    return [call for node in parsed.body for call in calls_of(CHECKS, node)] if parsed else []


def _graded_score(test: Cell) -> OtterFault | None:
    """The fault of a test whose `check_score` may give some of its points."""
    for call in (call for call in _check_calls(test) if callee(call) == "check_score"):
        thresholds = [*call.args[2:], *(option.value for option in call.keywords if option.arg == "thresholds")]
        if not (thresholds and isinstance(thresholds[0], ast.Dict) and len(thresholds[0].keys) == 1):
            cause = "This check_score gives partial credit, and Otter ignores that: it would give full marks."
            return OtterFault(cause, "Give each threshold a test cell of its own, written out like {0.8: 1}.")
    return None


def _rebound(template: Template, position: int) -> OtterFault | None:
    """The fault of a test that reads a name which a later cell sets again, other than by repeating an import."""

    def code_of(cell: Cell) -> str:
        return template.reference.get(cell.grade_id, cell.released) if cell.kind == "code" else ""

    test, earlier = template.cells[position], template.cells[:position]
    answered = {name for cell in earlier if cell.role.is_answer for name in names_of(code_of(cell)).binds}
    # A test written with `autograder.checks` holds the names that it reads as strings.
    in_checks = strings_in(*parse(test.source).body).union(*map(subjects_of, _check_calls(test)))
    used = names_of(test.source).uses | (answered & in_checks)
    imports = {block for cell in earlier for block in blocks_of(code_of(cell)) if block.startswith(IMPORT_STARTS)}
    for number, cell in enumerate(template.cells[position + 1 :], position + 2):
        new_code = "\n".join(block for block in blocks_of(code_of(cell)) if block not in imports)
        if rebound := used & names_of(new_code).binds:
            later = f"cell {number}" + (f" ({cell.grade_id})" if cell.grade_id else "")
            cause = (
                f"This test reads `{min(rebound)}`, which {later} binds again. Otter runs tests after the last cell."
            )
            return OtterFault(cause, "Give the later one another name.")
    return None


def _in_otters_order(prepared: PreparedSubmission, seconds: int) -> PreparedSubmission:
    """The notebook as a student has it, and then each test through the zip's own runner."""
    sheets = []
    for sheet in prepared.sheets:
        tests = [cell for cell in sheet.cells if cell.role is Role.TEST]
        cells = [Cell(kind=cell.kind, source=cell.released) if cell in tests else cell for cell in sheet.cells]
        for test in tests:
            call = f"{definition(test, seconds)}\ntest.require(env)"
            cells.append(replace(test, source=f"exec({call!r}, {{'env': globals()}})", sealed=False))
        sheets.append(replace(sheet, cells=tuple(cells)))
    return replace(prepared, sheets=tuple(sheets))


def _tests(graded: GradedSubmission) -> Iterator[tuple[Key, RanCell, CellResult]]:
    """Each test of a graded submission, as it ran and as it was scored."""
    for notebook in graded.notebooks:
        results = {result.grade_id: result for result in notebook.results}
        for ran in notebook.cells:
            if ran.cell.role is Role.TEST:
                yield (notebook.name, ran.cell.grade_id), ran, results[ran.cell.grade_id]


def _reference_faults(reference: GradedSubmission) -> Iterator[tuple[Key, OtterFault]]:
    """The faults of tests that give partial credit, or that the reference does not pass."""
    for key, ran, result in _tests(reference):
        if ran.cell.points and _gives_credit(ran):
            yield key, _PARTIAL_CREDIT
        elif result.score != result.max_score:
            cause = f"The reference solution does not pass this test: {result.detail or result.message}"
            yield key, OtterFault(cause, "Correct it; `autograder build` explains more.")


def _gives_credit(test: RanCell) -> bool:
    """Whether a test's value was a number, or was None from a function of its own that can return a value."""
    shown = [
        output["data"].get("text/plain", "") for output in test.outputs if output["output_type"] == "execute_result"
    ]
    return _is_number(shown[-1]) if shown else _ends_in_scoring_call(test.cell.source)


def _is_number(shown: str) -> bool:
    """Whether a value's text is a number's, such as `0.5` or `np.float64(0.5)`."""
    if shown.startswith("np."):
        shown = shown.partition("(")[2].rstrip(")")
    try:
        float(shown)
    except ValueError:
        return False
    return True


def _ends_in_scoring_call(source: str) -> bool:
    """Whether a test ends by calling a function that it defines itself and that can return a value."""
    parsed = try_parse(source)
    match parsed.body if parsed else []:
        case [*above, ast.Expr(ast.Call(ast.Name(called)))]:
            functions = (node for node in above if isinstance(node, ast.FunctionDef) and node.name == called)
            return any(isinstance(node, ast.Return) and node.value for node in all_nodes(*functions))
    return False


def _differences(ours: GradedSubmission, theirs: GradedSubmission) -> Iterator[tuple[Key, OtterFault]]:
    """The faults of tests whose verdict on one notebook depends on whose order they run in."""
    under_otter = {key: result for key, _, result in _tests(theirs)}
    for key, _, result in _tests(ours):
        other = under_otter[key]
        if result.state is not other.state and None not in (result.score, other.score):
            cause = (
                f"The {ours.student} notebook gets `{result.state}` here, but `{other.state}` when the test runs "
                "again after the last cell, as it does under Otter."
            )
            yield (
                key,
                OtterFault(cause, "Let the test make its own inputs, and keep it and later cells from changing them."),
            )
