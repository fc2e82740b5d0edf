"""What a student is told about a test, as fields. Text and HTML are both made from them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Mistake:
    """A named mistake that an answer matched."""

    id: str
    hint: str = ""


@dataclass(frozen=True)
class Diagnosis:
    """Why a test gave what it gave. Every field is safe to show to the student, and most are usually empty."""

    summary: str = ""
    test_line: str = ""  # The visible line of a plain test that failed,
    error: str = ""  # and its exception.
    called: str = ""  # The public example that a check called,
    raised: str = ""  # what came of it,
    returned: str = ""
    expected: str = ""  # and what should have.
    student_line: str = ""
    given: str = ""  # The value that the student set.
    about: tuple[tuple[str, str], ...] = ()  # An option or an item that they got wrong, and why.
    mistakes: tuple[Mistake, ...] = ()
    hint: str = ""  # The test's own, where no named mistake fits.
    note: str = ""  # On an earlier answer that this one uses.
    unanswered: bool = False
    behaviour: str = ""  # A digest that is equal for equal wrong results, and empty if they are not known.

    @property
    def evidence(self) -> list[tuple[str, str]]:
        """The code and the values, each with its label."""
        rows = [
            ("Test line", self.test_line),
            ("Error", self.error),
            ("Called", self.called),
            ("Raised", self.raised),
            ("Returned", self.returned),
            ("Expected", self.expected),
            ("Your line", self.student_line),
            ("You gave", self.given),
        ]
        return [(label, value) for label, value in rows if value]

    @property
    def advice(self) -> list[tuple[str, str]]:
        """The sentences, each with its label."""
        rows = [(f"About {subject}", reason) for subject, reason in self.about]
        rows += [("Hint", mistake.hint) for mistake in self.mistakes]
        rows += [("Hint", self.hint), ("Note", self.note)]
        return [(label, sentence) for label, sentence in rows if sentence]

    def without_results(self) -> "Diagnosis":
        """The diagnosis less all that the student's code gave, for when that may have seen something hidden."""
        return replace(self, raised="", returned="", given="", student_line="")

    def gist(self, mistake_id: str = "") -> str:
        """The hint of a named mistake, the first by default, or else the summary's first line."""
        hints = (mistake.hint for mistake in self.mistakes if mistake_id in ("", mistake.id))
        return next(hints, "") or self.summary.partition("\n")[0]

    def text(self) -> str:
        """The summary, with the evidence and the advice in a column beneath it."""
        is_of_plain_test = bool(self.test_line or (self.student_line and not self.called))
        width = 11 if is_of_plain_test else 10
        evidence = [(label, value.replace("\n", "\n" + " " * (width + 3))) for label, value in self.evidence]
        rows = (f"  {label + ':':<{width}} {value}" for label, value in evidence + self.advice)
        return "\n".join([self.summary, *rows])
