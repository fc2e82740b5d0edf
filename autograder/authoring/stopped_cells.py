"""Names the cells in which the reference solution stopped, since one test may fail for several causes."""

from collections.abc import Iterator

from autograder.authoring.compile import Compiled
from autograder.course.model import Role
from autograder.course.results import GradedSubmission
from autograder.errors import InputError
from autograder.grading.reference import error_text


def stopped_cells(
    reference: GradedSubmission, compiled: Compiled, failed: set[tuple[str, str]]
) -> Iterator[InputError]:
    """An error for each cell that raised above one of the `failed` tests, given by notebook and grade_id.

    A missing name is left out once another cell has raised, because that usually explains it.
    """
    for notebook in reference.notebooks:
        places = compiled.sources[notebook.name].places
        failing = [number for number, ran in enumerate(notebook.cells) if (notebook.name, ran.cell.grade_id) in failed]
        is_first = True
        for ran in notebook.cells[: max(failing, default=0)]:
            error = next((output for output in ran.outputs if output["output_type"] == "error"), None)
            if error is None or ran.cell.role is Role.TEST or ran.cell.cell_id not in places:
                continue
            if is_first or error["ename"] != "NameError":
                cause = f"The reference solution stops in this cell: {error_text(error['ename'], error['evalue'])}."
                yield InputError(places[ran.cell.cell_id], cause, "That may be why a test below it fails.")
            is_first = False
