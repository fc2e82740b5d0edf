"""Where in the source something is wrong, and the refusal that lists it all."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import InputError

_MOST_SHOWN = 20


@dataclass(frozen=True)
class Place:
    """A cell in one of the instructor's notebooks, or a module. Cells and lines count from 1."""

    path: Path
    number: int = 0  # Zero where there is no cell.
    grade_id: str = ""
    name: str = ""  # What people call the cell, if that is not its id.

    def __str__(self) -> str:
        return (
            str(self.path)
            + (f", cell {self.number}" if self.number else "")
            + (f" ({self.name or self.grade_id})" if self.grade_id else "")
        )

    def line(self, number: int | None) -> str:
        """Name a line of this cell, or just the cell if the line is not known."""
        return f"{self}, line {number}" if number else str(self)


class Refusal(InputError):
    """Several faults at once, so that an instructor needn't meet them one build at a time."""

    def __init__(self, faults: Iterable[InputError], closing: str = "") -> None:
        self.faults = list(faults)
        self.closing = closing  # A last sentence, such as that nothing was written.

    def __str__(self) -> str:
        # A fault in a header is met once for each notebook.
        texts = list(dict.fromkeys(map(str, self.faults)))
        more = f"... and {len(texts) - _MOST_SHOWN} more." if len(texts) > _MOST_SHOWN else ""
        return "\n".join(filter(None, ["\nerror: ".join(texts[:_MOST_SHOWN]), more, self.closing]))


def refuse(faults: Iterable[InputError]) -> None:
    """Raise a Refusal that lists these faults, if there are any."""
    if listed := list(faults):
        raise Refusal(listed)


def faults_of(error: InputError) -> list[InputError]:
    """The separate faults that an error stands for."""
    return error.faults if isinstance(error, Refusal) else [error]
