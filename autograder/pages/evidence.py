"""What the report takes from autograded notebooks: a sample answer, and errors that the gradebook lacks."""

import re
from collections import Counter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from autograder.course.layout import Layout
from autograder.course.notebook import grade_id_of
from autograder.course.results import CellResult, State, StudentResult
from autograder.diagnosis import Diagnosis
from autograder.gradebook.autograded.notebook import UNREADABLE, read_graded_cells
from autograder.inlining.test_parts import test_text
from autograder.pages.findings import Group

SAMPLED = 15


class Sample(Struct, frozen=True):
    """One student's answer, shown as an example of a group."""

    student: str
    answer: str
    test_line: str  # The line of the test that failed, where that is known.


class Evidence:
    """Reads from the graded notebooks of one assignment what the report needs beyond the gradebook."""

    def __init__(self, layout: Layout, name: str) -> None:
        self._layout, self._name = layout, name

    def sample(self, group: Group) -> Sample:
        """The commonest answer among a group's first students."""
        ((notebook, question),) = group.places
        line = group.example.failed_line if group.example else 0
        samples = []
        for student in group.students[:SAMPLED]:
            sources = {key: cell["source"] for key, cell in self._cells(student, notebook).items()}
            lines = test_text(sources.get(group.name, "")).split("\n")[line - 1 :] if line else []
            answer = "" if question == group.name else sources.get(question, "")
            samples.append(Sample(student, answer, lines[0].strip() if lines else ""))
        seen = Counter(sample.answer for sample in samples)
        return max(samples, key=lambda sample: (bool(sample.answer), seen[sample.answer], -len(sample.answer)))

    def with_errors(self, student: StudentResult) -> StudentResult:
        """The result, with the error of each test that stock nbgrader failed. nbgrader stores only the score."""
        bare = {cell for cell in student.cells if cell.state is State.FAILED and not (cell.message or cell.detail)}
        if not bare:
            return student
        notebooks = {name: self._cells(student.student, name) for name in {cell.notebook for cell in bare}}

        def explained(result: CellResult) -> CellResult:
            return _with_error(result, notebooks[result.notebook].get(result.grade_id, {}))

        return replace(student, cells=tuple(explained(cell) if cell in bare else cell for cell in student.cells))

    def _cells(self, student: str, notebook: str) -> dict[str, dict[str, Any]]:
        """The cells of a graded notebook by grade_id, or none if it cannot be read."""
        try:
            cells = read_graded_cells(self._layout, self._name, student, notebook)
            return {grade_id_of(cell): cell for cell in cells}
        except UNREADABLE:
            return {}


def _with_error(result: CellResult, cell: dict[str, Any]) -> CellResult:
    """The result, with the error that its cell's outputs show."""
    try:
        error = next(output for output in cell["outputs"] if output["output_type"] == "error")
        line = re.search(r"line (\d{1,6})", "".join(error["traceback"]))
        place = f" at line {line[1]}" if line else ""
        detail = f"{error['ename']}{place}: {error['evalue']}".strip(": ")
    except (*UNREADABLE, StopIteration):
        return result
    diagnosis = Diagnosis(unanswered=error["ename"] == "NotImplementedError")
    return replace(result, diagnosis=diagnosis, detail=detail, failed_line=int(line[1]) if line else 0)
