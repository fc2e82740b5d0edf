"""nbgrader's classes for the gradebook's tables, and what it records in them for each cell of a source notebook."""

from typing import Any

from nbgrader import utils
from nbgrader.api import Assignment as AssignmentRow
from nbgrader.api import Base, GradeCell, SolutionCell, SourceCell, TaskCell
from nbgrader.api import Course as CourseRow
from nbgrader.api import Notebook as NotebookRow
from nbgrader.dbutil import ALEMBIC_DIR

__all__ = [
    "ALEMBIC_DIR",
    "AssignmentRow",
    "Base",
    "CourseRow",
    "GradeCell",
    "NotebookRow",
    "SolutionCell",
    "TaskCell",
    "cell_rows_of",
    "values_for",
]


def cell_rows_of(notebook: NotebookRow) -> list[Any]:
    """Every row that the gradebook has for a notebook's cells. One cell may have a row in several tables."""
    return [*notebook._base_cells, *notebook.source_cells]


def values_for(cell: Any) -> dict[type, dict[str, Any]]:
    """The rows that nbgrader would record for a cell of a notebook: the values of each, by the class of its table."""
    metadata = cell.metadata.get("nbgrader", {})
    points = {"max_score": float(metadata.get("points", 0)), "cell_type": cell.cell_type}
    rows: dict[type, dict[str, Any]] = {}
    if utils.is_grade(cell):
        rows[GradeCell] = points
    if utils.is_task(cell):
        rows[TaskCell] = points
    if utils.is_solution(cell):
        rows[SolutionCell] = {}
    if rows or utils.is_locked(cell):
        rows[SourceCell] = {
            "cell_type": cell.cell_type,
            "locked": utils.is_locked(cell),
            "source": cell.source,
            "checksum": metadata.get("checksum"),
        }
    return rows
