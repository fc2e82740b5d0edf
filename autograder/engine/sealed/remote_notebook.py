"""Lets a check in the judge observe a student's notebook, which is in another process."""

from collections.abc import Callable, Sequence
from typing import Any

from autograder.checks.observe import Call, Observation, Repairs, Sources, Watch
from autograder.checks.plain_data import plain
from autograder.engine.sealed.calls import Lost
from autograder.engine.sealed.judge_side import JudgeSide


class RemoteNotebook:
    """A `Notebook` for checks that passes each request on to the student's process, and distrusts the reply."""

    def __init__(self, side: JudgeSide, sources: Sources, cpu_seconds: Callable[[], float]) -> None:
        self._side, self._sources, self._cpu_seconds = side, sources, cpu_seconds

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        """Have the notebook call one of its functions on each case."""
        return self._observations(len(cases), repairs, _PickledTuple(("calls", name, cases, repairs)))

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        """Have the notebook copy some of its variables, after running these cells again."""
        return self._observations(len(names), repairs, _PickledTuple(("values", names, repairs, cells)))

    def evaluate(self, text: str, cases: Sequence[Call], repairs: Repairs, watch: Watch) -> list[Observation]:
        """Have the notebook evaluate an expression on each case."""
        return self._observations(len(cases), repairs, _PickledTuple(("evaluate", text, cases, repairs, watch)))

    def sources(self) -> Sources:
        """The code as it was handed in. The notebook is not asked."""
        return self._sources

    def cpu_seconds(self) -> float:
        """The CPU time that the grader has seen the notebook use. The notebook is not asked."""
        return self._cpu_seconds()

    def cells(self) -> list[str]:
        """Fetch the code that the notebook has run, in order."""
        return [source for source in self._side.ask("observe", ("cells",)) if type(source) is str]

    def _observations(self, count: int, repairs: Repairs, request: object) -> list[Observation]:
        """Send a request, and read the reply as `count` observations. Any other reply ends the connection."""
        self._side.repaired_classes = [value for value in repairs.values() if isinstance(value, type)]
        reply = self._side.ask("observe", request)
        try:
            observations = [
                Observation(plain(value), str(error), str(text), self._side.submitted_line(line), (*changed,), absent)
                for value, error, text, line, changed, absent in reply
            ]
        except (TypeError, ValueError):
            observations = []
        if len(observations) != count:
            self._side.lost = True
            raise Lost
        return observations


class _PickledTuple:
    """A tuple that travels as one pickle, so that hidden inputs arrive exactly as they are."""

    def __init__(self, items: tuple[Any, ...]) -> None:
        self._items = items

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._items,)
