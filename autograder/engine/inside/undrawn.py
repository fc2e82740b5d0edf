"""The figures that a notebook has shown without their being drawn.

It stands outside `figures/`, which imports Matplotlib, because every shell has such a set.
"""

import gc
import io
import warnings
from contextlib import redirect_stderr, suppress
from typing import Any
from weakref import WeakSet


class UndrawnFigures(WeakSet[Any]):
    """Figures that must be settled before code reads them. One that nothing holds any more drops out by itself."""

    def settle(self, figure: Any) -> None:
        """Draw one of them without making a picture, since drawing settles its colours and limits."""
        self.remove(figure)
        # What drawing warns of or logs belongs to an earlier cell, and would fail an unrelated test.
        with suppress(Exception), warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            figure.draw_without_rendering()

    def settle_reachable(self) -> None:
        """Settle those that code could still get at, by any route."""
        if self:
            gc.collect()
        for figure in list(self):
            self.settle(figure)
