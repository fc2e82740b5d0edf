"""The judge's end of the calls. It trusts nothing that it receives, and the notebook may trust all that it sends."""

import builtins
import io
import pickle
import random
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from types import BuiltinMethodType, FunctionType, GeneratorType, MethodType, MethodWrapperType, ModuleType
from typing import Any

from autograder.checks.data import plain
from autograder.checks.generators import States, generator_states, restore_generators, seed_generators
from autograder.checks.notebook import Call, Observation, Repairs
from autograder.engine.inside.denials import Denials
from autograder.engine.job import LINE_LIMIT, Denial, Denied, Seal
from autograder.engine.sealed import offers
from autograder.engine.sealed.calls import ClassName, Lost, Raised, Side, imported_class
from autograder.engine.sealed.handles import Function, Handle, is_handle
from autograder.engine.wire import Channel


class JudgeSide(Side):
    def __init__(self, denials: Denials, *, lines: frozenset[str], classes: frozenset[str]) -> None:
        """`lines` and `classes` are those of the submission's own code."""
        super().__init__(denials)
        self._lines, self._classes = lines, classes
        self.lineages: dict[int, list[ClassName]] = {}
        self.test_names: dict[str, Any] = {}
        self.given_functions: dict[int, tuple[str, Any]] = {}  # By id. The notebook has a copy of each.
        self._handles: dict[int, Handle] = {}

    def begin_test(self, channel: Channel, seal: Seal | None) -> None:
        """`seal` is None for checks, which seed their own calls."""
        self.connect(channel)
        self._seal = seal
        self._holds_handles = False
        self.methods: set[str] = set()
        self._generators = generator_states() if seal else None
        self.drew = False
        self._surroundings = _surroundings()

    def may(self, method: str) -> bool:
        """Whether the test may ask this of a student's object, as it did of the reference's."""
        return self._seal is not None and (self._seal.methods is None or method in self._seal.methods)

    @property
    def is_checking(self) -> bool:
        """Whether a check is running. Its verdict rests on plain data, so a handle reaches only a callback."""
        return self._seal is None

    def note_refusal(self) -> None:
        """Send a check that fails to review. A plain test needs no such help: it also runs on the real objects."""
        if self.is_checking:
            self.denials.add(Denial(Denied.STAND_IN))

    def used(self, method: str) -> None:
        self.methods.add(method)

    def known_class(self, name: ClassName) -> type | None:
        module, title = name
        if module == "__main__":
            own = dict.get(self.test_names, title)
            return own if type(own) is type and title not in self._classes else None
        known = imported_class(name)
        if known is None or (module == "builtins" and issubclass(known, BaseException)):
            return known
        if known is object or not self.may(f"{module}.{title}"):
            return None
        self.used(f"{module}.{title}")
        return known

    def rebuild(self, raised: Raised) -> BaseException:
        error = super().rebuild(raised)
        vars(error)["student_line"] = self.own_line(raised.line)
        return error

    def own_line(self, line: str) -> str:
        """The line if the submission has it. Any other could spell out a hidden input."""
        return line[:LINE_LIMIT] if line[:LINE_LIMIT] in self._lines else ""

    def generators_to_send(self) -> States | None:
        if self._seal is None or (states := generator_states()) == self._generators:
            return None
        self._generators, self.drew = states, True
        return states

    def receive_generators(self, states: States) -> None:
        if self._seal and self._seal.follows_generators:
            restore_generators(states)
        else:  # The notebook must not choose the test's next inputs. Moving on is enough to notice a new seed.
            seed_generators(hash((random.random(), generator_states().numpy)) % 2**32)
        self._generators = generator_states()

    def call(self, function: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Call a student's function with the streams, `input` and `print` that the test has put in place."""
        patched = tuple((name, now) for name, now in _surroundings().items() if now != self._surroundings[name])
        patched = tuple((name, _warn if name == "showwarning" else now) for name, now in patched)
        return self.ask("call", function, arguments, tuple(keywords.items()), patched)

    def perform(self, action: str, arguments: list[Any]) -> Any:
        """All that a notebook may ask: to use what the test gave it, and no more of that than the test wrote."""
        target, *rest = arguments
        if id(target) not in self._numbers:
            raise TypeError("not an object of the test's")
        match action, rest:
            case "call", [positional, keywords]:
                try:
                    return target(*positional, **dict(keywords))
                except Exception:
                    if self._holds_handles:  # It might have coped with the student's real object.
                        self.note_refusal()
                    raise
            case "next", [] if isinstance(target, Iterator):
                return tuple(islice(target, 1))
            case "getattr", [str(name)] if offers.is_offered(target, name):
                return offers.attribute(target, name)
            case "getattr", [str(name)]:
                if offers.is_withheld(target, name):
                    self.note_refusal()
                raise AttributeError(f"the test's object has no attribute {name!r}")
            case "attributes", []:
                return offers.attributes(target)
            case "parameters", []:
                return offers.parameters(target)
            case "refused", []:
                self.note_refusal()
                return None
        raise AttributeError("the test's object does not offer that")

    def encode_object(self, value: Any) -> list[Any]:
        stream = io.BytesIO()
        _Pickler(stream, self._reference_to).dump(value)
        return ["pickle", stream.getvalue()]

    def _reference_to(self, value: Any) -> tuple[str, Any] | None:
        """What to send in place of an object that is not copied."""
        kind = type(value)
        if kind in (int, float, str, bytes, tuple, list, dict):
            return None
        if is_handle(value):
            return "yours", value._number
        if id(value) in self.given_functions:
            return "named", self.given_functions[id(value)][0]
        if isinstance(value, type) and value.__module__ == "__main__" and value.__name__ in self._classes:
            return "named", value.__name__
        if kind is ModuleType:
            return "module", value.__name__
        if offers.is_bare_named_tuple(value):
            return "named tuple", (value.__name__, value._fields)
        is_tests_own = kind.__module__ in ("__main__", "unittest.mock") and kind.__name__ not in self._classes
        is_tests_own = is_tests_own and not offers.is_bare_named_tuple(kind)
        if is_tests_own or _is_private_code(value) or isinstance(value, GeneratorType | io.IOBase):
            return "stand-in", (self.lend(value), offers.special_methods(value))
        return None

    def decode_object(self, data: list[Any]) -> Any:
        match data:
            case ["yours", int(number)]:
                return self.lent[number]
            case ["mine", int(number), bool(is_callable)]:
                self._holds_handles = True
                return self._handles.setdefault(number, (Function if is_callable else Handle)(self, number))
            case ["exception class", list(lineage)]:
                return self.exception_class([(str(module), str(name)) for module, name in lineage])
        raise ValueError("not a value")


class RemoteNotebook:
    """The student's notebook as checks see it. The observing is done over there."""

    def __init__(self, side: JudgeSide) -> None:
        self._side = side

    def calls(self, name: str, cases: Sequence[Call], repairs: Repairs) -> list[Observation]:
        return self._observations(len(cases), _Whole(("calls", name, cases, repairs)))

    def values(self, names: Sequence[str], repairs: Repairs, cells: Sequence[str]) -> list[Observation]:
        return self._observations(len(names), _Whole(("values", names, repairs, cells)))

    def cells(self) -> list[str]:
        return [source for source in self._side.ask("observe", ("cells",)) if type(source) is str]

    def _observations(self, count: int, request: object) -> list[Observation]:
        reply = self._side.ask("observe", request)
        try:
            found = [
                Observation(plain(value), str(error), str(text), self._side.own_line(line), (*changed,), absent)
                for value, error, text, line, changed, absent in reply
            ]
        except (TypeError, ValueError):
            found = []
        if len(found) != count:
            self._side.lost = True
            raise Lost
        return found


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, reference_to: Callable[[Any], Any]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._reference_to = reference_to

    def persistent_id(self, value: Any) -> Any:
        return self._reference_to(value)


class _Whole:
    """A tuple that travels as one pickle, so that hidden inputs arrive exactly as they are."""

    def __init__(self, items: tuple[Any, ...]) -> None:
        self._items = items

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._items,)


def _surroundings() -> dict[str, Any]:
    streams = {name: getattr(sys, name) for name in ("stdin", "stdout", "stderr")}
    return streams | {"input": builtins.input, "print": builtins.print, "showwarning": warnings.showwarning}


def _warn(text: str, category: type[Warning]) -> None:
    warnings.warn(text, category, stacklevel=1)


def _is_private_code(value: Any) -> bool:
    """Whether this is a function, a method or a class that the notebook could not import for itself."""
    if isinstance(value, MethodType | BuiltinMethodType | MethodWrapperType):
        return not isinstance(value.__self__, type | ModuleType | None)
    if not isinstance(value, FunctionType | type):
        return False
    return value.__module__ == "__main__" or "<" in value.__qualname__ or value is _warn
