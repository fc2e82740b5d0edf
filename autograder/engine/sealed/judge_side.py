"""The judge's end of the connection. It trusts nothing that it receives, and the notebook may trust all it sends."""

import builtins
import io
import pickle
import random
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from types import BuiltinMethodType, FunctionType, GeneratorType, MethodType, MethodWrapperType, ModuleType, NoneType
from typing import Any

import numpy as np
from numpy.dtypes import Float64DType

from autograder.checks.answer_key import is_answer_code
from autograder.checks.generators import States, generator_states, restore_generators, seed_generators
from autograder.checks.observe import Call
from autograder.engine.inside.denials import Denials
from autograder.engine.job import LINE_LIMIT, Denial, Denied, Seal
from autograder.engine.sealed import stand_in_access
from autograder.engine.sealed.calls import ClassName, Raised, Side, imported_class
from autograder.engine.sealed.handles import Function, Handle, is_handle
from autograder.engine.wire import Channel

# Most of what tests send, which is spared all further questions.
_ALWAYS_COPIED = frozenset(
    {int, float, str, bytes, tuple, list, dict, bool, NoneType, np.ndarray, pickle.PickleBuffer, Call, Float64DType}
)


class JudgeSide(Side):
    """Sends a test's requests to the notebook, and limits what the notebook can learn or decide.

    The limit comes from the reference. When a test runs on the instructor's notebook, all that it asks of objects there
    is recorded (`used`). Of a student's objects it may then ask only the same (`may`).
    """

    def __init__(self, denials: Denials, *, lines: frozenset[str], classes: frozenset[str]) -> None:
        """Begin with a submission, whose own code has these `lines` and defines `classes` of these names."""
        super().__init__(denials)
        self._lines = lines
        self._classes = classes
        self.lineages: dict[int, list[ClassName]] = {}  # Of the student's objects, by their handles' numbers.
        self.test_names: dict[str, Any] = {}  # The globals of the plain tests.
        # The functions that given cells define, by id, each with its name. The notebook has its own copy of each.
        self.given_functions: dict[int, tuple[str, Any]] = {}
        self._handles: dict[int, Handle] = {}
        self.repaired_classes: Collection[type] = ()  # The reference's, while they take the place of the student's.

    def begin_test(self, channel: Channel, seal: Seal | None) -> None:
        """Connect to the notebook for one test. `seal` is None for checks, which seed their own calls."""
        self.connect(channel)
        self._seal = seal
        self._holds_handles = False
        self.repaired_classes = ()
        self.methods: set[str] = set()  # What the test has asked of the student's objects.
        self._generators = generator_states() if seal else None
        self.drew = False  # Whether the test itself has moved the random generators on.
        self._surroundings = _surroundings()

    def may(self, method: str) -> bool:
        """Whether the test may use this attribute, operator or class of a student's object."""
        return self._seal is not None and (self._seal.methods is None or method in self._seal.methods)

    @property
    def is_checking(self) -> bool:
        """Whether a check is running. Its verdict rests on plain data, so a handle reaches only a callback."""
        return self._seal is None

    def note_refusal(self) -> None:
        """Record that the judge refused something that a real object allows, so that a failed check gets a review.

        A plain test needs no such help: it also runs on the real objects.
        """
        if self.is_checking:
            self.denials.add(Denial(Denied.STAND_IN))

    def used(self, method: str) -> None:
        """Record that the test has used this attribute, operator or class of a notebook's object."""
        self.methods.add(method)

    def known_class(self, name: ClassName) -> type | None:
        """The judge's class for a name that the notebook gave, or None if the test may not rely on one.

        That is a class of the test's that the submission does not also define, a built-in exception, or an imported
        class that `may` allows.
        """
        module, title = name
        if module == "__main__":
            tests_class = dict.get(self.test_names, title)  # A plain look-up, which does not ask the notebook.
            return tests_class if type(tests_class) is type and title not in self._classes else None
        known = imported_class(name)
        if known is None or (module == "builtins" and issubclass(known, BaseException)):
            return known
        if known is object or not self.may(f"{module}.{title}"):
            return None
        self.used(f"{module}.{title}")
        return known

    def rebuild(self, raised: Raised) -> BaseException:
        """Make an exception that passes for the student's, and that holds the line of theirs that raised it."""
        error = super().rebuild(raised)
        vars(error)["student_line"] = self.submitted_line(raised.line)
        return error

    def submitted_line(self, line: str) -> str:
        """Return a line if the submission has it, and otherwise "": any other could spell out a hidden input."""
        return line[:LINE_LIMIT] if line[:LINE_LIMIT] in self._lines else ""

    def generators_to_send(self) -> States | None:
        """The state of the random generators, if a plain test has moved them on since the last message."""
        if self._seal is None:
            return None
        states = generator_states()
        if states == self._generators:
            return None
        self._generators = states
        self.drew = True
        return states

    def receive_generators(self, states: States) -> None:
        """Follow the notebook's random generators if the seal says so. Otherwise just move the judge's on."""
        if self._seal and self._seal.follows_generators:
            restore_generators(states)
        else:  # The notebook must not choose the test's next inputs. Moving on is enough to notice a new seed.
            seed_generators(hash((random.random(), generator_states().numpy)) % 2**32)
        self._generators = generator_states()

    def call(self, function: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Call a student's function with the streams, `input` and `print` that the test has put in place."""
        patched = {name: current for name, current in _surroundings().items() if current != self._surroundings[name]}
        if "showwarning" in patched:
            patched["showwarning"] = _warn
        return self.ask("call", function, arguments, tuple(keywords.items()), tuple(patched.items()))

    def perform(self, action: str, arguments: list[Any]) -> Any:
        """Answer a request from a stand-in in the notebook.

        The notebook may use only the objects that the test gave it, and only the parts that `stand_in_access` offers.
        """
        target, *rest = arguments
        if id(target) not in self._numbers:
            raise TypeError("not an object of the test's")
        match action, rest:
            case "call", [positional, keywords]:
                try:
                    return target(*positional, **dict(keywords))
                except Exception:
                    if self._holds_handles:  # The target might have coped with the student's real object.
                        self.note_refusal()
                    raise
            case "next", [] if isinstance(target, Iterator):
                return tuple(islice(target, 1))
            case "getattr", [str(name)] if stand_in_access.is_offered(target, name):
                return stand_in_access.attribute(target, name)
            case "getattr", [str(name)]:
                if stand_in_access.is_withheld(target, name):
                    self.note_refusal()
                raise AttributeError(f"the test's object has no attribute {name!r}")
            case "attributes", []:
                return stand_in_access.attributes(target)
            case "parameters", []:
                return stand_in_access.parameters(target)
            case "refused", []:
                self.note_refusal()
                return None
        raise AttributeError("the test's object does not offer that")

    def encode_object(self, value: Any) -> list[Any]:
        """Pickle an object for the notebook, with references in place of the parts that are not copied."""
        stream = io.BytesIO()
        _Pickler(stream, self._reference_to).dump(value)
        return ["pickle", stream.getvalue()]

    def _reference_to(self, value: Any) -> tuple[str, Any] | None:
        """What to send in place of an object, or None if the object is to be copied."""
        kind = type(value)
        if kind in _ALWAYS_COPIED or (kind is type and value in _ALWAYS_COPIED):
            return None
        if is_handle(value):
            return "yours", value._number
        is_of_a_repair = any(value is repaired or kind is repaired for repaired in self.repaired_classes)
        if is_of_a_repair or (kind is FunctionType and is_answer_code(value)):
            return "stand-in", (self.lend(value), stand_in_access.special_methods(value))
        if isinstance(value, type) and value.__module__ != "__main__" and is_answer_code(value):
            return "member", (value.__module__, value.__name__)  # The class of that name in the student's module.
        if id(value) in self.given_functions:
            return "named", self.given_functions[id(value)][0]
        if isinstance(value, type) and value.__module__ == "__main__" and value.__name__ in self._classes:
            return "named", value.__name__
        if kind is ModuleType:
            return "module", value.__name__
        if stand_in_access.is_bare_named_tuple(value):
            return "named tuple", (value.__name__, value._fields)
        if self._is_tests_own(kind) or _is_private_code(value) or isinstance(value, GeneratorType | io.IOBase):
            return "stand-in", (self.lend(value), stand_in_access.special_methods(value))
        return None

    def _is_tests_own(self, kind: type) -> bool:
        """Whether a class is a mock's, or one that only the test defines, so that its objects can't be copied."""
        if kind.__module__ not in ("__main__", "unittest.mock"):
            return False
        return kind.__name__ not in self._classes and not stand_in_access.is_bare_named_tuple(kind)

    def decode_object(self, data: list[Any]) -> Any:
        """Decode a reference: to an object of the test's, to one of the student's, or to an exception class."""
        match data:
            case ["yours", int(number)]:
                return self.lent[number]
            case ["mine", int(number), bool(is_callable)]:
                self._holds_handles = True
                kind = Function if is_callable else Handle
                return self._handles.setdefault(number, kind(self, number))
            case ["exception class", list(lineage)]:
                return self.exception_class([(str(module), str(name)) for module, name in lineage])
        raise ValueError("not a value")


class _Pickler(pickle.Pickler):
    """A pickler that lets `reference_to` replace any object by a reference."""

    def __init__(self, stream: io.BytesIO, reference_to: Callable[[Any], Any]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._reference_to = reference_to

    def persistent_id(self, value: Any) -> Any:
        """The reference to write in place of an object, or None to pickle the object."""
        return self._reference_to(value)


def _surroundings() -> dict[str, Any]:
    """The streams and functions that a test may replace in order to feed or watch a student's function."""
    streams = {name: getattr(sys, name) for name in ("stdin", "stdout", "stderr")}
    return streams | {"input": builtins.input, "print": builtins.print, "showwarning": warnings.showwarning}


def _warn(text: str, category: type[Warning]) -> None:
    """Issue again, in the judge, a warning that the student's function gave, so that the test can catch it."""
    warnings.warn(text, category, stacklevel=1)


def _is_private_code(value: Any) -> bool:
    """Whether this is a function, a method or a class that the notebook could not import for itself."""
    if isinstance(value, MethodType | BuiltinMethodType | MethodWrapperType):
        return not isinstance(value.__self__, type | ModuleType | None)
    if not isinstance(value, FunctionType | type):
        return False
    return value.__module__ == "__main__" or "<" in value.__qualname__ or value is _warn
