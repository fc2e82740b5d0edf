"""Each cell's result before any manual mark: our stored verdict, checked against the present tests and scores."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.results import CellResult, Reason, State, for_marking, for_review
from autograder.diagnosis import Diagnosis
from autograder.gradebook.records import StoredResult
from autograder.gradebook.registered import Registered, digests_of_tests, read_build
from autograder.gradebook.rows import CellName

UNGRADED = "This has not been graded yet."
OUT_OF_DATE = "This grade is out of date: the tests have changed since."
NO_RECORD = StoredResult(work="", receipt="")  # Of work that nbgrader graded.


class AutomaticResult(NamedTuple):
    """One cell's result before any mark."""

    result: CellResult
    is_stale: bool  # Its test has changed since it was run, so the result is `review`.


class AutomaticResults:
    """Knows the present tests of one assignment, and so which stored verdicts still hold."""

    def __init__(self, connection: sql.Connection, registered: Registered, name: str) -> None:
        self._registered, self._name = registered, name
        self._tests = digests_of_tests(connection, registered)
        self._materials = read_build(connection, registered.id).materials

    def of(
        self, blanks: Iterable[CellResult], stored: StoredResult, grades: Mapping[CellName, Any]
    ) -> Iterator[AutomaticResult]:
        """The result of each of these cells of one submission, given its record and its rows of grades."""
        verdicts = {(cell.notebook, cell.grade_id): cell for cell in stored.cells}
        changed_notebooks = self._notebooks_with_new_tests(stored)
        for blank in blanks:
            key = blank.notebook, blank.grade_id
            verdict = verdicts.get(key)
            is_stale = blank.notebook in changed_notebooks and self._rests_on_tests(blank, verdict)
            result = self._stale(blank) if is_stale else self._current(blank, verdict, grades.get(key))
            yield AutomaticResult(result, is_stale)

    def is_test(self, cell: CellResult) -> bool:
        """Whether a cell is a test, and no written answer or task."""
        return cell.grade_id not in self._registered.notebooks[cell.notebook].commented

    def _notebooks_with_new_tests(self, stored: StoredResult) -> set[str]:
        """The notebooks whose tests or support files have changed since this work was graded."""
        if self._materials and stored.materials != self._materials:
            return set(stored.notebooks)
        return {name for name, notebook in stored.notebooks.items() if notebook.tests != self._tests.get(name)}

    def _rests_on_tests(self, blank: CellResult, verdict: CellResult | None) -> bool:
        """Whether other tests could change this cell's result: it is a test, in a notebook that was handed in."""
        return self.is_test(blank) and (verdict is None or verdict.state is not State.MISSING)

    def _stale(self, blank: CellResult) -> CellResult:
        detail = f"The tests have changed since the last run. Run `autograder grade {self._name}`."
        return for_review(blank, Reason.GRADER, OUT_OF_DATE, detail)

    def _current(self, blank: CellResult, verdict: CellResult | None, row: Any) -> CellResult:
        """Our verdict, so long as the gradebook still has its score."""
        score = row.auto_score if row else None
        if verdict and verdict.score == score:
            return verdict if verdict.max_score == blank.max_score else replace(verdict, max_score=blank.max_score)
        if score is not None:  # nbgrader has graded it since.
            return with_score(replace(blank, diagnosis=Diagnosis()), score)
        if self.is_test(blank):
            return for_review(blank, Reason.GRADER, UNGRADED)
        return for_marking(blank)


_NOTHING_HANDED_IN = Diagnosis("Nothing was handed in.")


def blank_result(notebook: str, grade_id: str, points: float) -> CellResult:
    """The result of one cell of a student who handed in nothing."""
    return CellResult(
        notebook=notebook,
        grade_id=grade_id,
        state=State.MISSING,
        score=0.0,
        max_score=points,
        diagnosis=_NOTHING_HANDED_IN,
    )


def with_score(cell: CellResult, score: float) -> CellResult:
    """The result with a score that a person or nbgrader gave. Its diagnosis stays only where it explains a loss."""
    if score == cell.score and (cell.message or cell.diagnosis.has_output):
        return cell
    if score >= cell.max_score:
        state = State.PASSED
    else:
        state = State.PARTIAL if score > 0 else State.FAILED
    if state is State.PASSED or cell.state is State.REVIEW:
        cell = replace(cell, diagnosis=Diagnosis())
    return replace(cell, state=state, score=score, review_reason=None, no_verdict=False)
