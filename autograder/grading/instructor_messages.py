"""The messages that an instructor wrote in hidden assertions, and whether a student may see each.

They are taken from the test's source, never from a process that ran it.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from autograder.code.assertions import GAP, literal_text, message_of, only_value_of, sides_of
from autograder.code.calls import calls_of
from autograder.code.syntax import all_nodes
from autograder.course.model import Cell, Role, Template
from autograder.grading.plain_tests import PlainTest, answer_names, plain_test

_LONGEST = 600  # Characters.
# A number that names a place or a kind of array, and so is no value.
_LABEL = re.compile(
    r"\b(?:question|exercise|problem|part|task|step|test|section|week|python)\s*#?\d+(?:\.\d+)*|\b[1-4]-?d\b", re.I
)
_NUMBER = re.compile(r"(?<![\w.])(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?", re.I)
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=000)")
_QUOTED = re.compile(r"""(?<!\w)(['"])(.+?)\1(?!\w)""")


@dataclass(frozen=True)
class InstructorMessage:
    """The literal text of one assertion's message."""

    text: str
    repeats: str  # The hidden value that it gives away. If there is one, the message is withheld.


def messages_of(template: Template, test: Cell) -> dict[ast.AST, InstructorMessage]:
    """The message of each statement of `plain_test` that has one worth showing."""
    cells = template.cells
    end = next((place for place, cell in enumerate(cells) if cell.grade_id == test.grade_id), 0)
    start = end
    while start and cells[start - 1].role is Role.TEST:  # The question's earlier tests.
        start -= 1
    while start and cells[start - 1].role is not Role.TEST:
        start -= 1
    question = "\n".join(cell.released for cell in cells[start : end + 1])
    notebook = "\n".join(cell.released for cell in cells)
    names = answer_names(template)
    tests = (plain_test(cell, names) for cell in cells if cell.role is Role.TEST)
    return _messages(plain_test(test, names), tuple(tests), question, notebook)


@lru_cache(maxsize=1024)
def _messages(
    test: PlainTest, all_tests: tuple[PlainTest, ...], question: str, notebook: str
) -> dict[ast.AST, InstructorMessage]:
    strings = [value for other in all_tests for value in _data_in(other) if isinstance(value, str)]
    hidden = _HiddenValues(_data_in(test) + strings, list(_expected_in(test, notebook)), question, notebook)
    messages = {}
    for statement in all_nodes(*test.body):
        expression = message_of(statement)
        text = literal_text(expression, test.body).strip() if expression else ""
        says_enough = len(_words(text)) >= (3 if GAP in text else 1)  # Unlike "Expected …, got …".
        if says_enough:
            messages[statement] = InstructorMessage(text[:_LONGEST], hidden.repeated_in(text))
    return messages


def _data_in(test: PlainTest) -> list[object]:
    """The constants of a test, other than those in its messages, its docstrings and what it prints."""
    nodes = all_nodes(*test.body)
    prose: list[ast.AST] = [message for node in nodes if (message := message_of(node))]
    prose += [value for node in prose if isinstance(node, ast.Name) and (value := _message_named(node.id, test))]
    prose += [node for node in nodes if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)]
    prose += [call for statement in test.body for call in calls_of(["print"], statement)]
    left_out = set(all_nodes(*prose))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and node not in left_out]


def _message_named(name: str, test: PlainTest) -> ast.expr | None:
    """The value of a name that serves only as a message. One that is also passed to the answer is a hidden input."""
    nodes = all_nodes(*test.body)
    in_messages = set(all_nodes(*filter(None, map(message_of, nodes))))
    reads = (node for node in nodes if isinstance(node, ast.Name) and node.id == name and type(node.ctx) is ast.Load)
    return only_value_of(name, test.body) if in_messages.issuperset(reads) else None


def _expected_in(test: PlainTest, released: str) -> Iterator[object]:
    """The constants that hidden lines compare directly with an answer: "b" in `choice.lower() == "b"`."""
    uses = {use.node: use for use in test.uses}
    for node in all_nodes(*test.body):
        sides = sides_of(node) if isinstance(node, ast.Compare | ast.Call) else None
        if sides is None or (ast.get_source_segment(test.text, node) or "\0") in released:
            continue
        first, second = (_origin(side, test) for side in sides)
        # In `"price" in table` the constant is only a part of the answer.
        is_membership = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn)
        for answer, expected in [(first, second)] if is_membership else [(first, second), (second, first)]:
            if answer in uses:
                values = (part.value for part in all_nodes(expected) if isinstance(part, ast.Constant))
                # That a function returns True for some input gives nothing away, but that a variable is True does.
                yield from (value for value in values if not (uses[answer].is_call and isinstance(value, bool)))


def _origin(side: ast.expr, test: PlainTest) -> ast.expr:
    """A side of a comparison, without its tidying up, and with the value in place of a name that is set once."""
    match side:
        case ast.Call(ast.Attribute(inner, "lower" | "upper" | "strip" | "casefold" | "tolist" | "round" | "item")):
            return _origin(inner, test)
        case ast.Call(ast.Name("round" | "int" | "float" | "str" | "list" | "tuple" | "set" | "sorted"), [inner, *_]):
            return _origin(inner, test)
        case ast.Name(name):
            return only_value_of(name, test.body) or side
    return side


class _HiddenValues:
    """Finds what a message would give away.

    `data` are the tests' constants, and `expected` those that are the right answer itself. A question may well list
    that answer among others, so having been given excuses only the rest.
    """

    def __init__(self, data: list[object], expected: list[object], question: str, notebook: str) -> None:
        self._numbers = _numbers_among(data)
        self._strings = [value for value in data if isinstance(value, str)]
        self._expected_numbers = _numbers_among(expected)
        self._expected_texts = [str(value) for value in expected if isinstance(value, str | bool)]
        self._given_numbers = [float(number) for number in _numbers_in(question)]
        self._given_number_words = set(_words(question))
        self._notebook, self._given_words = notebook, _phrase(notebook)

    def repeated_in(self, message: str) -> str:
        """The first hidden value in a message, or nothing."""
        if f'"{message}"' in self._notebook or f"'{message}'" in self._notebook:  # A released line has it too.
            return ""
        return next(self._numbers_repeated(message), "") or next(self._strings_repeated(message), "")

    def _numbers_repeated(self, message: str) -> Iterator[str]:
        """Any number that the question lacks counts, since it may be a hidden one that is rounded or worked out."""
        written = _numbers_in(message)
        for number in written:
            decimals = len(number.partition(".")[2])
            is_expected = any(round(value, decimals) == float(number) for value in self._expected_numbers)
            is_harmless = float(number) in (0, 1) and float(number) not in self._numbers
            if is_expected or not (float(number) in self._given_numbers or is_harmless):
                yield number
        # A list can be hidden although each of its numbers stands somewhere in the question.
        run = [float(number) for number in written if float(number) in self._numbers]
        given = self._given_numbers
        if len(run) > 1 and not any(given[start : start + len(run)] == run for start in range(len(given))):
            yield ", ".join(f"{number:g}" for number in run)
        for value, word in enumerate(_NUMBER_WORDS):
            is_given = value < 2 or value in given or word in self._given_number_words
            is_hidden = value in self._expected_numbers or (value in self._numbers and not is_given)
            if is_hidden and word in _words(message):
                yield word

    def _strings_repeated(self, message: str) -> Iterator[str]:
        """Case, spacing and punctuation don't count. Anything in quotes that the notebook lacks is taken as hidden."""
        said = _phrase(message)
        yield from (text for text in self._expected_texts if _words(text) and _phrase(text) in said)
        for text in self._strings + [quoted for _, quoted in _QUOTED.findall(message) if quoted != GAP]:
            long_words = (word for word in _words(text) if len(word) >= 5)
            for part in (text, *long_words):
                if _words(part) and _phrase(part) in said and _phrase(part) not in self._given_words:
                    yield part
            is_only_signs = not _words(text) and len(text.strip()) > 1
            if is_only_signs and text.strip() in message and text.strip() not in self._notebook:
                yield text


def _numbers_among(values: list[object]) -> set[float]:
    """The numbers among some constants, and those that their strings spell out."""
    numbers = [value for value in values if isinstance(value, int | float) and not isinstance(value, bool)]
    spelt = (float(number) for value in values if isinstance(value, str) for number in _numbers_in(value))
    return {*numbers, *spelt}


def _numbers_in(text: str) -> list[str]:
    return _NUMBER.findall(_THOUSANDS.sub("", _LABEL.sub(" ", text)))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _phrase(text: str) -> str:
    """A text's words with a space around each, so that `in` finds only whole words."""
    return f" {' '.join(_words(text))} "
