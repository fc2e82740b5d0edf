"""The nbgrader preprocessor that makes hidden tests self-contained."""

from typing import Any

from nbgrader.preprocessors import NbGraderPreprocessor

from autograder.course.config import read_markers
from autograder.course.notebook import cells_of
from autograder.inlining.keys import inline_keys
from autograder.stock.refusal import guard


class InlineKeys(NbGraderPreprocessor):  # type: ignore[misc]
    """Makes each hidden test that uses `autograder.checks` self-contained.

    It goes just before ClearSolutions, while the answer cells still hold the reference solution. Under stock
    nbgrader it refuses an assignment with private files or modules.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        guard(getattr(self.parent, "parent", None))  # Its parent is the exporter, which the converter builds.

    def preprocess(self, nb: Any, resources: Any) -> tuple[Any, Any]:
        """Rewrite the hidden regions of the notebook in place."""
        metadata = resources.get("metadata", {})
        where = f"{metadata.get('path') or '.'}/{metadata.get('name', 'notebook')}.ipynb"
        with_keys = inline_keys(cells_of(nb), read_markers(self.config), where, resources.get("modules", {}))
        for cell, inlined in zip(nb.cells, with_keys, strict=True):
            cell.source = inlined.source
        return nb, resources
