"""The practice data of a released notebook, and its packed form, which is read as untrusted input.

It is packed as one text, because an editor that saves a notebook may rewrite the numbers in its metadata.
"""

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from autograder.checks.compare import Tolerance
from autograder.checks.display import digest
from autograder.checks.observe import Observation
from autograder.engine.sealed.encoding import Decoder, Encoder
from autograder.engine.sealed.shared_objects import SharedObjects

ENTRY = "practice"  # Its key under a notebook's `metadata.autograder`.
FORMAT = 1
MOST_BYTES = 2**20  # Of one notebook's packed text.
MOST_VALUE_BYTES = 50_000  # Of one input or one result.


class UnreadablePractice(Exception):
    """Practice data that can't be used. The text is the rest of a sentence about the hints."""


class NotPlainData(Exception):
    """A value that is code, or some other object that can't be copied."""


class Result(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What one known answer gives on one example."""

    value: bytes = b""  # As `value_bytes` writes it.
    error: str = ""  # The name of a built-in exception.
    changed: tuple[str, ...] = ()  # The arguments that it alters and should not.
    is_wrong: bool = False  # Grading refuses this value or error.
    complaint: str = ""  # What `valid=` says of it.


class KnownAnswer(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The results of an answer on each example. With an empty id, it is an answer that the test accepts."""

    id: str = ""
    hint: str = ""
    results: tuple[Result, ...]


class Example(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One public example, as an expression over its inputs and the student's names."""

    called: str  # As a message shows it.
    text: str
    position: int  # Among the examples of its check. It seeds the random generators.
    inputs: bytes  # A dict by name, as `value_bytes` writes it.
    labels: dict[str, str]  # What messages call each input.
    borrowed: dict[str, str]  # The given names that the notebook must supply, each with its `state_of`.


class PracticeCheck(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that a release carries of one check."""

    test: str  # The grade_id of its cell.
    answer: str  # The grade_id of the answer that it judges.
    earlier: tuple[str, ...]  # The earlier answers whose named mistakes cost nothing here.
    names: tuple[str, ...]
    uses: tuple[str, ...]
    parts: tuple[str, ...]
    tolerance: Tolerance
    is_plot: bool
    has_view: bool
    has_valid: bool
    may_change_arguments: bool
    hint: str
    examples: tuple[Example, ...]
    known: tuple[KnownAnswer, ...]  # The reference comes first.

    def __post_init__(self) -> None:
        has_all_results = all(len(answer.results) == len(self.examples) for answer in self.known)
        if not (self.names and self.examples and self.known and has_all_results):
            raise ValueError("an incomplete check")


def packed(checks: Sequence[PracticeCheck]) -> dict[str, Any]:
    """The entry of a notebook's metadata that holds these checks."""
    data = msgspec.msgpack.encode(checks)
    return {"format": FORMAT, "sha256": hashlib.sha256(data).hexdigest(), "data": b64encode(data).decode()}


def unpacked(entry: Any) -> list[PracticeCheck]:
    """The checks in such an entry. Raises UnreadablePractice. Their values stay encoded until the judge needs them."""
    damaged = UnreadablePractice("are damaged, or were edited")
    if not isinstance(entry, dict) or type(entry.get("format")) is not int:
        raise damaged
    if entry["format"] != FORMAT:
        raise UnreadablePractice("were made for another version of autograder")
    text = entry.get("data")
    if not isinstance(text, str) or len(text) > MOST_BYTES:
        raise damaged
    try:
        data = b64decode(text, validate=True)
        if hashlib.sha256(data).hexdigest() != entry.get("sha256"):
            raise damaged
        return msgspec.msgpack.decode(data, type=list[PracticeCheck])
    except (ValueError, RecursionError, msgspec.DecodeError):
        raise damaged from None


def value_bytes(value: Any) -> bytes:
    """Write a value in the form in which the judge and a notebook exchange them. Raises NotPlainData."""
    return msgspec.msgpack.encode(Encoder(_refuse, SharedObjects()).encode(value))


def is_data(value: Any) -> bool:
    """Whether a value is plain data, and small enough to release."""
    try:
        return len(value_bytes(value)) <= MOST_VALUE_BYTES
    except NotPlainData:
        return False


def value_of(data: bytes) -> Any:
    """Read what `value_bytes` wrote. Nothing in it is run, and malformed data raises some Exception."""
    return Decoder(_refuse, SharedObjects()).decode(msgspec.msgpack.decode(data))


def _refuse(_: Any) -> NoReturn:
    raise NotPlainData


def state_of(seen: Observation) -> str:
    """A digest of what a name holds, by which to tell that a student has changed it. Empty if it is not set."""
    return "" if seen.absent else digest(seen.value)
