"""The exception with which a test reports."""

from collections.abc import Sequence

from ..diagnosis import Diagnosis, Mistake


class Failed(AssertionError):
    """A failed test. `message` is safe to show to the student, and `behaviour` is equal for equal wrong results."""

    def __init__(self, message: str | Diagnosis, mistakes: Sequence[str] = (), behaviour: str = "") -> None:
        if not isinstance(message, Diagnosis):
            named = tuple(Mistake(str(name)) for name in mistakes)
            message = Diagnosis(str(message), mistakes=named, behaviour=str(behaviour))
        self.diagnosis, self.message, self.behaviour = message, message.text(), message.behaviour
        self.mistakes = tuple(mistake.id for mistake in message.mistakes)
        super().__init__(self.message)

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, which would quote the hidden test."""
        return self.message.split("\n")
