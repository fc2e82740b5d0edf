"""Handles: what a sealed test holds of a student's objects that are not plain data.

A handle never lets the object decide a comparison with the test's own data. An object that is like a number or an
array gives its value for that, and any other equals nothing.
"""

import operator
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from autograder.engine.sealed.calls import ARITHMETIC, ClassName, Lost, imported_class

if TYPE_CHECKING:
    from autograder.engine.sealed.judge_side import JudgeSide

NO_VALUE: Any = object()  # What `value_of` gives for an object that is like neither a number nor an array.
# The only special attributes that are fetched from the notebook. Others are unsafe: NumPy would read memory at
# whatever address __array_interface__ gave.
_READABLE_WORDS = "name qualname doc module code defaults kwdefaults annotations dict bases mro init closure func"
_READABLE = {f"__{name}__" for name in _READABLE_WORDS.split()}


class Handle:
    """Stands, in the judge, for an object that stays in the notebook. Using it asks the notebook.

    It has no public attribute of its own, as that would hide the object's. Its helpers are this module's functions.
    """

    __slots__ = ("_method", "_number", "_side")
    _side: "JudgeSide"
    _number: int  # By which the notebook lent the object.
    _method: str  # For a function that was fetched as an attribute, the attribute's name.

    def __init__(self, side: "JudgeSide", number: int, method: str = "") -> None:
        for name, value in (("_side", side), ("_number", number), ("_method", method)):
            object.__setattr__(self, name, value)

    def __getattribute__(self, name: str) -> Any:
        if name == "__class__":
            # Libraries call what they find here, so it is only ever a class that the reference's object had too.
            for class_name in lineage(self):
                if known := self._side.known_class(class_name):
                    return known
            return type(self)
        return self.__getattr__(name) if name in _READABLE else object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in _READABLE:
            raise AttributeError(name)
        # The test did not ask this of the reference's object, which may well have been plain data.
        is_unexpected = not name.startswith("_") and not self._side.may(name)
        if is_unexpected:
            plain_value = value_of(self)
            if hasattr(plain_value, name):
                return getattr(plain_value, name)
        value = self._side.ask("getattr", self, name)
        if is_unexpected and callable(value) and not is_handle(value):
            raise AttributeError(name)  # With `equals = ValueError`, any call of `equals` would come out true.
        self._side.used(name)
        return Function(self._side, value._number, name) if type(value) is Function else value

    def __setattr__(self, name: str, value: Any) -> None:
        self._side.ask("setattr", self, name, value)

    def __getitem__(self, key: Any) -> Any:
        return self._side.ask("getitem", self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._side.ask("setitem", self, key, value)

    def __delitem__(self, key: Any) -> None:
        self._side.ask("delitem", self, key)

    def __delattr__(self, name: str) -> None:
        self._side.ask("delattr", self, name)

    def __enter__(self) -> Any:
        return self._side.ask("getattr", self, "__enter__")()

    def __exit__(self, kind: Any, error: BaseException | None, _: Any) -> bool:
        is_verdict = error is not None and (isinstance(error, AssertionError) or not isinstance(error, Exception))
        if is_verdict:  # The text of the test's own failure may hold the expected value.
            kind, error = AssertionError, AssertionError()
        swallows = self._side.ask("getattr", self, "__exit__")(kind, error, None)
        # The object may swallow an exception only where the reference's did, and never a failed assertion.
        if error is None or is_verdict or not self._side.may("exit") or not swallows:
            return False
        self._side.used("exit")
        return True

    def __len__(self) -> Any:
        return self._side.ask("len", self)

    def __bool__(self) -> bool:
        return self._side.ask("bool", self) is True

    def __dir__(self) -> Any:
        return self._side.ask("dir", self)

    def __hash__(self) -> int:
        value = value_of(self)
        return hash(value if type(value) in (int, float, complex) else self._side.ask("hash", self))

    def __str__(self) -> Any:
        return _text(self, "str")

    def __repr__(self) -> Any:
        return _text(self, "repr")

    def __format__(self, form: str) -> Any:
        return self._side.ask("format", self, form)

    def __iter__(self) -> Iterator[Any]:
        iterator = self._side.ask("iter", self)
        # Each reply is a tuple of one item, or an empty one at the end.
        replies = iter(lambda: self._side.ask("next", iterator) or None, None)
        return (reply[0] for reply in replies)

    def __next__(self) -> Any:
        return next(iter(self._side.ask("next", self)))

    def __contains__(self, item: Any) -> bool:
        if self._side.may("contains") and self._side.ask("defines", self, "__contains__"):
            self._side.used("contains")
            return self._side.ask("operator", "contains", self, item) is True
        return item in iter(self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if (value := value_of(self)) is NO_VALUE:
            value = np.empty((), object)
            value.fill(object())  # It equals nothing.
        return np.asarray(value, dtype)

    @classmethod
    def __torch_function__(cls, function: Any, _: Any, arguments: Any = (), keywords: Any = None) -> Any:
        return function(*(value_of(item) if is_handle(item) else item for item in arguments), **(keywords or {}))


class Function(Handle):
    """A handle to something that can be called: a function, a method or a class."""

    __slots__ = ()

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the real function, in the notebook."""
        # Where the reference gave plain data, `result.equals(expected)` must not become the student's to answer.
        if self._method and (arguments or keywords) and not self._side.may(self._method):
            raise TypeError(f"this test expects plain data, and cannot call {self._method}() on another object")
        return self._side.call(self, arguments, keywords)

    def _as_method(self, name: str) -> "Function":
        """A handle to the same function, marked as fetched under this attribute's name."""
        self._side.used(name)
        return Function(self._side, self._number, name)

    def __instancecheck__(self, value: Any) -> bool:
        return self._side.ask("isinstance", value, self) is True

    def __subclasscheck__(self, kind: Any) -> bool:
        return self._side.ask("issubclass", kind, self) is True


def is_handle(value: Any) -> bool:
    """Whether a value is a handle. `isinstance` would ask the notebook for the object's class."""
    return type(value) in (Handle, Function)


def value_of(handle: Handle) -> Any:
    """Fetch the number or the array that the object stands for. Returns NO_VALUE if there is none."""
    values = () if type(handle) is Function else handle._side.ask("value", handle)
    return next((value for value in values if not is_handle(value)), NO_VALUE)


def lineage(handle: Handle) -> list[ClassName]:
    """The names of the object's class and of its bases, as the notebook claims them."""
    side, number = handle._side, handle._number
    if number not in side.lineages:
        side.lineages[number] = [(str(module), str(name)) for module, name in side.ask("lineage", handle)]
    return side.lineages[number]


def is_instance(value: Any, kinds: Any) -> bool:
    """The `isinstance` that a test gets. For a handle, it goes by the classes that the notebook claims."""
    if is_handle(value):
        classes = list(filter(None, map(imported_class, lineage(value))))[:-1]  # The last one is `object`.
        if not is_handle(kinds) and any(issubclass(kind, kinds) for kind in classes):
            return True
    return isinstance(value, kinds)


def is_subclass(kind: Any, bases: Any) -> bool:
    """The `issubclass` that a test gets. For a handle to a class, it asks the notebook."""
    if is_handle(kind):
        return kind._side.ask("issubclass", kind, bases) is True
    return issubclass(kind, bases)


def type_of(value: Any) -> Any:
    """The `type(value)` that a test gets. For a handle, it is the object's class or a handle to that class."""
    if not is_handle(value):
        return type(value)
    return value._side.known_class(lineage(value)[0]) or value._side.ask("type", value)


def _text(handle: Handle, action: str) -> Any:
    """Fetch the object's "str" or "repr"."""
    try:
        return handle._side.ask(action, handle)
    except Lost:  # An exception that holds the handle must still be able to give its text.
        return "<an object of the notebook's>"


def _comparison(name: str) -> Callable[[Handle, Any], Any]:
    """Make a handle's method for a comparison such as "eq" or "lt".

    The notebook compares two of its own objects of one class. Otherwise the judge compares the object's value, and an
    object that has no value equals only itself.
    """

    def compare(handle: Handle, other: Any) -> Any:
        if is_handle(other) and lineage(handle) == lineage(other) and _notebook_decides(handle, name):
            return handle._side.ask("operator", name, handle, other)
        if (value := value_of(handle)) is not NO_VALUE:
            return getattr(operator, name)(value, other)
        if not is_handle(other):
            handle._side.note_refusal()
        if name not in ("eq", "ne"):
            return NotImplemented
        is_same = is_handle(other) and other._number == handle._number
        if type(other) is type and type(handle) is Function:  # A class that both sides have imported.
            is_same = handle._side.ask("is", handle, other) is True
        return is_same if name == "eq" else not is_same

    return compare


def _arithmetic(name: str, *, reflected: bool = False) -> Callable[..., Any]:
    """Make a handle's method for an operator such as "add". With `reflected`, the handle is the right operand."""

    def compute(handle: Handle, *others: Any) -> Any:
        in_notebook = _notebook_decides(handle, name) or handle._side.is_checking
        operands = [handle if in_notebook else _required_value(handle), *others]
        if reflected:
            operands.reverse()
        if in_notebook:
            return handle._side.ask("operator", name, *operands)
        return getattr(operator, f"__{name}__")(*operands)

    return compute


def _in_place(name: str) -> Callable[[Handle, Any], Any]:
    """Make a handle's method for an operator such as "iadd"."""

    def update(handle: Handle, other: Any) -> Any:
        if _notebook_decides(handle, name) or handle._side.is_checking:
            return handle._side.ask("operator", name, handle, other)
        return NotImplemented  # Python goes on to the plain operator.

    return update


def _conversion(convert: Callable[..., Any]) -> Callable[..., Any]:
    """Make a handle's method for a conversion such as `float`, which the judge applies to the object's value."""
    return lambda handle, *arguments: convert(_required_value(handle), *arguments)


def _notebook_decides(handle: Handle, name: str) -> bool:
    """Whether the object may work out an operator itself, as where the question is to write its class.

    If it may, the operator is recorded as used.
    """
    if not handle._side.may(name):
        return False
    module, _ = lineage(handle)[0]
    if module == "__main__" or value_of(handle) is NO_VALUE:
        handle._side.used(name)
        return True
    return False


def _required_value(handle: Handle) -> Any:
    """Fetch the number or the array that the object stands for. Raises TypeError if there is none."""
    if (value := value_of(handle)) is NO_VALUE:
        raise TypeError("this test expects a number or an array, and got another kind of object")
    return value


# The operators and conversions of a handle, by their names in the `operator` module.
_METHODS = {
    **{name: _comparison(name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{name: _arithmetic(name) for name in (*ARITHMETIC, "neg", "pos", "abs", "invert")},
    **{f"r{name}": _arithmetic(name, reflected=True) for name in ARITHMETIC},
    **{f"i{name}": _in_place(f"i{name}") for name in ARITHMETIC},
    **{convert.__name__: _conversion(convert) for convert in (int, float, complex, round, operator.index)},
}
for _name, _method in _METHODS.items():
    setattr(Handle, f"__{_name}__", _method)
