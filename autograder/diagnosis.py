"""What a student is told about a test, as fields. Text and HTML are both made from them."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Mistake:
    """A named mistake that an answer matched."""

    id: str
    hint: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure to show beside a diagnosis."""

    caption: str
    png: str  # In base64.


@dataclass(frozen=True)
class Diagnosis:
    """Why a test passed or failed. Every field is safe to show to the student, and most are usually empty."""

    summary: str = ""
    test_line: str = ""  # The visible line at which a plain test failed.
    error: str = ""  # The exception with which a plain test failed.
    called: str = ""  # The public example that a check called.
    raised: str = ""  # The exception that the example raised.
    returned: str = ""  # The value that the example returned.
    expected: str = ""  # The value that the example should have returned.
    student_line: str = ""  # The student's own line that an exception came from.
    given: str = ""  # The value that the student set.
    about: tuple[tuple[str, str], ...] = ()  # An option or an item that they got wrong, and why.
    mistakes: tuple[Mistake, ...] = ()
    hint: str = ""  # The test's own, where no named mistake fits.
    note: str = ""  # On an earlier answer that this one uses.
    unanswered: bool = False  # The answer is not written yet.
    behaviour: str = ""  # A digest that is equal for equal wrong results, and empty if they are not known.
    pictures: tuple[Picture, ...] = ()  # Of the student's plot and the expected one, on a public example.
    left: str = ""  # The two sides of the visible comparison that failed.
    right: str = ""
    printed: str = ""  # What a visible test printed, whether or not it passed. It is no part of `text`.
    drawn: tuple[Picture, ...] = ()  # The same for its figures.

    @property
    def has_output(self) -> bool:
        """Whether a visible test printed or drew something."""
        return bool(self.printed or self.drawn)

    @property
    def evidence(self) -> list[tuple[str, str]]:
        """The lines of code and the values to show, each with its label. Empty fields are left out."""
        rows = [
            ("Test line", self.test_line),
            ("Left side", self.left),
            ("Right side", self.right),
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
        """The hints and remarks to show, each with its label. Empty fields are left out."""
        rows = [(f"About {subject}", reason) for subject, reason in self.about]
        rows += [("Hint", mistake.hint) for mistake in self.mistakes]
        rows += [("Hint", self.hint), ("Note", self.note)]
        return [(label, sentence) for label, sentence in rows if sentence]

    def without_results(self) -> "Diagnosis":
        """A copy without anything that the student's code produced, for when that code may have seen a hidden input."""
        return replace(
            self,
            raised="",
            returned="",
            given="",
            student_line="",
            pictures=(),
            left="",
            right="",
            printed="",
            drawn=(),
        )

    def gist(self, mistake_id: str = "") -> str:
        """The diagnosis in one line: a named mistake's hint (by default the first's), or the summary's first line."""
        hints = (mistake.hint for mistake in self.mistakes if mistake_id in ("", mistake.id))
        return next(hints, "") or self.summary.partition("\n")[0]

    def text(self) -> str:
        """The diagnosis as plain text: the summary, with the evidence and the advice in a column beneath it."""
        is_of_plain_test = bool(self.test_line or (self.student_line and not self.called))
        width = 11 if is_of_plain_test else 10
        indent = " " * (width + 3)  # The later lines of a value start beneath its first.
        evidence = [(label, value.replace("\n", f"\n{indent}")) for label, value in self.evidence]
        rows = (f"  {label + ':':<{width}} {value}" for label, value in evidence + self.advice)
        return "\n".join([self.summary, *rows])
