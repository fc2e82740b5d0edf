"""The tag `full-credit`: everyone who handed in gets a question's points, whatever they made of it."""

from msgspec.structs import replace

from autograder.course.model import Assignment
from autograder.course.results import CellResult, GradedSubmission, State
from autograder.diagnosis import Diagnosis

_GIVEN = Diagnosis("Everyone who handed in gets these points.")


def with_full_credit(assignment: Assignment, graded: GradedSubmission) -> GradedSubmission:
    """The submission with full points on each cell that has the tag, unless its folder held no work at all."""
    given = {(template.name, grade_id) for template in assignment.notebooks for grade_id in template.full_credit}
    if not given or graded.is_empty:
        return graded
    notebooks = (
        replace(book, results=tuple(_full(one) if (book.name, one.grade_id) in given else one for one in book.results))
        for book in graded.notebooks
    )
    return replace(graded, notebooks=tuple(notebooks))


def _full(result: CellResult) -> CellResult:
    return CellResult(
        notebook=result.notebook,
        grade_id=result.grade_id,
        state=State.PASSED,
        score=result.max_score,
        max_score=result.max_score,
        diagnosis=_GIVEN,
        is_full_credit=True,
    )
