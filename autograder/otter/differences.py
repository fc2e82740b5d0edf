"""Finds the tests that Otter would score differently. It runs them all after the last cell, as plain Python."""

import ast
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from autograder.course.model import Assignment, Cell, Role, Template
from autograder.course.results import CellResult, GradedSubmission, RanCell
from autograder.course.setting_types import RunSettings
from autograder.grading.grader import Grader, with_answers
from autograder.intake.code import names, statements
from autograder.intake.model import PreparedSubmission
from autograder.otter.cases import definition

Key = tuple[str, str]  # A notebook and a grade_id.
Fault = tuple[str, str]  # A cause and its fix.

_PARTIAL_CREDIT = (
    "This test returns a number as partial credit, and Otter ignores that: it would give full marks.",
    "Split it into several tests that each pass or fail.",
)


def unfaithful(assignment: Assignment, running: RunSettings, seconds: int) -> dict[Key, Fault]:
    """What reading the tests shows, and what running the reference and the blank in both orders does."""
    faults = {
        (template.name, cell.grade_id): fault
        for template in assignment.notebooks
        for position, cell in enumerate(template.cells)
        if cell.role is Role.TEST and (fault := _not_python(cell) or _rebound(template, position))
    }
    solved = with_answers(assignment, "reference", {book.name: book.reference for book in assignment.notebooks})
    blank = with_answers(assignment, "blank", {book.name: {} for book in assignment.notebooks})
    # Otter has no sandbox, and all this code is the instructor's own.
    with Grader(assignment, running, sandbox=False) as grader:
        ours = {graded.student: graded for graded in grader.run([solved, blank], lenient=False)}
        as_otter = [_in_otters_order(prepared, seconds) for prepared in (solved, blank)]
        theirs = {graded.student: graded for graded in grader.run(as_otter, lenient=False)}
    found = [*_reference_faults(ours["reference"])]
    found += [fault for who in ("reference", "blank") for fault in _differences(ours[who], theirs[who])]
    for key, fault in found:
        faults.setdefault(key, fault)
    return faults


def _not_python(test: Cell) -> Fault | None:
    try:
        compile(test.source, "test", "exec", dont_inherit=True)
    except SyntaxError as error:
        cause = f"Otter runs a test as plain Python, and `{(error.text or '').strip()}` is not: {error.msg}."
        return cause, "Write the test without magics, shell commands or a top-level await."
    return None


def _rebound(template: Template, position: int) -> Fault | None:
    def runs(cell: Cell) -> str:
        return template.reference.get(cell.grade_id, cell.released) if cell.kind == "code" else ""

    test, earlier = template.cells[position], template.cells[:position]
    # A test written with `autograder.checks` holds the names that it reads as strings.
    strings = {node.value for node in ast.walk(ast.parse(test.source)) if isinstance(node, ast.Constant)}
    answered: set[str] = set().union(*(names(runs(cell)).binds for cell in earlier if cell.role.is_answer))
    used = names(test.source).reads | names(test.source).reads_later | answered.intersection(strings)
    imports = {text for cell in earlier for text in statements(runs(cell)) if text.startswith(("import ", "from "))}
    for number, cell in enumerate(template.cells[position + 1 :], position + 2):
        if rebound := used & names("\n".join(text for text in statements(runs(cell)) if text not in imports)).binds:
            later = f"cell {number}" + (f" ({cell.grade_id})" if cell.grade_id else "")
            cause = (
                f"This test reads `{min(rebound)}`, which {later} binds again. Otter runs tests after the last cell."
            )
            return cause, "Give the later one another name."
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
    for notebook in graded.notebooks:
        results = {result.grade_id: result for result in notebook.results}
        for ran in notebook.cells:
            if ran.cell.role is Role.TEST:
                yield (notebook.name, ran.cell.grade_id), ran, results[ran.cell.grade_id]


def _reference_faults(reference: GradedSubmission) -> Iterator[tuple[Key, Fault]]:
    for key, ran, result in _tests(reference):
        if ran.cell.points and _gives_credit(ran):
            yield key, _PARTIAL_CREDIT
        elif result.score != result.max_score:
            cause = f"The reference solution does not pass this test: {result.detail or result.message}"
            yield key, (cause, "Correct it; `autograder build` explains more.")


def _gives_credit(test: RanCell) -> bool:
    """Whether its value was a number, or was None from a function of its own that can also return something."""
    shown = [
        output["data"].get("text/plain", "") for output in test.outputs if output["output_type"] == "execute_result"
    ]
    with suppress(ValueError, IndexError):
        float(shown[-1].removeprefix("np.").partition("(")[2].rstrip(")") if shown[-1][:3] == "np." else shown[-1])
        return True
    with suppress(SyntaxError):
        match ast.parse(test.cell.source).body:
            case [*above, ast.Expr(ast.Call(ast.Name(called)))] if not shown:
                own = (node for node in above if isinstance(node, ast.FunctionDef) and node.name == called)
                return any(isinstance(inner, ast.Return) and inner.value for node in own for inner in ast.walk(node))
    return False


def _differences(ours: GradedSubmission, theirs: GradedSubmission) -> Iterator[tuple[Key, Fault]]:
    under_otter = {key: result for key, _, result in _tests(theirs)}
    for key, _, result in _tests(ours):
        other = under_otter[key]
        if result.state is not other.state and None not in (result.score, other.score):
            cause = (
                f"The {ours.student} notebook gets `{result.state}` here, but `{other.state}` when the test runs "
                "again after the last cell, as it does under Otter."
            )
            yield key, (cause, "Let the test make its own inputs, and keep it and later cells from changing them.")
