"""How each kind of object in a figure is taken apart and made again. A kind without a recipe cannot be frozen.

Matplotlib's own pickling is used where it is exact. It is not where it drops callbacks or stores addresses.
tests/engine/test_private_hooks_of_figures.py has a test for each private name.
"""

import datetime
import itertools
import marshal
from collections import OrderedDict
from collections.abc import Callable
from functools import cache, partial
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cbook import CallbackRegistry, Grouper
from matplotlib.figure import Figure
from matplotlib.transforms import TransformNode

from autograder.engine.inside.figures.original import original_matplotlib

MAX_ARRAY_BYTES = 8 * 2**20
INPUT_SIGNALS = ("button_", "key_", "motion_", "scroll_", "pick_", "close_")  # Drawing sends none of these.
Parts = tuple[Any, ...]


class UnfreezableError(Exception):
    """A figure holds something whose effect on the picture cannot be written down."""


class Recipe(NamedTuple):
    """The way to copy one kind of object. It is made and filled in two steps, since objects refer to each other."""

    arguments: Callable[[Any], Parts]  # What `make` needs.
    make: Callable[..., Any]
    contents: Callable[[Any], Parts] | None = None  # What `fill` needs.
    fill: Callable[[Any, Parts], Any] | None = None
    is_container: bool = False  # Containers are filled first, for a `__setstate__` that looks inside them.


def _array_arguments(array: Any) -> Parts:
    if array.nbytes > MAX_ARRAY_BYTES or array.dtype.kind not in "biufcmMSUO":
        raise UnfreezableError(f"an array of {array.size} {array.dtype}")
    order = "F" if array.flags.fnc else "C"
    data = tuple(array.ravel(order)) if array.dtype.hasobject else array.tobytes(order)
    return array.dtype.str, array.shape, order, data


def _make_array(dtype: str, shape: tuple[int, ...], order: Any, data: Any) -> Any:
    flat = np.frombuffer(data, dtype).copy() if isinstance(data, bytes) else np.fromiter(data, object)
    return flat.reshape(shape, order=order)


def _set_members(members: set[Any]) -> Parts:
    if not all(type(member) in (str, int, float, np.float64) for member in members):
        raise UnfreezableError("a set whose order depends on addresses")
    return (tuple(sorted(members, key=repr)),)


def _items(mapping: dict[Any, Any]) -> Parts:
    return tuple(mapping), tuple(mapping.values())


def _fill_mapping(mapping: dict[Any, Any], items: Parts) -> None:
    mapping.update(zip(*items, strict=True))


def _builtin_method_arguments(method: Any) -> Parts:
    if type(method.__self__) not in (list, dict, str):
        raise UnfreezableError(repr(method))
    return method.__self__, method.__name__


def _inner_function_arguments(function: FunctionType) -> Parts:
    """A function that one of Matplotlib's own has made, such as a lambda."""
    module = original_matplotlib().by_name.get(function.__globals__.get("__name__", ""))
    if module is None or vars(module) is not function.__globals__ or function.__code__.co_filename != module.__file__:
        raise UnfreezableError(f"the function {function.__qualname__}")
    code = marshal.dumps(function.__code__, 2)
    return code, module, function.__defaults__, function.__closure__, function.__kwdefaults__


def _make_function(code: bytes, module: ModuleType, defaults: Any, closure: Any, keyword_defaults: Any) -> Any:
    function = FunctionType(marshal.loads(code), vars(module), None, defaults, closure)
    function.__kwdefaults__ = keyword_defaults
    return function


def _registry_contents(registry: Any) -> Parts:
    """A registry with every live callback that drawing might call, where pickling keeps only some."""
    callbacks = [
        (signal, number, function)
        for signal, references in registry.callbacks.items()
        if not signal.startswith(INPUT_SIGNALS)
        for number, reference in references.items()
        if (function := reference())
    ]
    return registry.exception_handler, *callbacks


def _fill_registry(registry: Any, contents: Parts) -> None:
    """Connect callbacks under their old numbers, by which artists disconnect them."""
    registry.exception_handler, *callbacks = contents
    for signal, number, function in callbacks:
        registry._cid_gen = itertools.count(number)
        registry.connect(signal, function)
    registry._cid_gen = itertools.count(1 + max((number for _, number, _ in callbacks), default=-1))


def _fill_grouper(grouper: Any, groups: Parts) -> None:
    for group in groups:
        grouper.join(*group)


def _canvas_state(canvas: FigureCanvasBase) -> dict[str, Any]:
    """A canvas without its window, and without the pixels of an earlier drawing."""
    return {**vars(canvas), "manager": None, "renderer": None, "_lastKey": None}


def _figure_state(figure: Figure) -> dict[str, Any]:
    """A figure without its ties to pyplot."""
    return {**vars(figure), "stale_callback": None, "number": None, "_number": None}


def _transform_state(transform: TransformNode) -> dict[str, Any]:
    """A transform without its parents, which may belong to other figures. `snapshot` stores those of this one."""
    return {**vars(transform), "_parents": None}


def _set_transform_state(transform: TransformNode, state: dict[str, Any]) -> None:
    vars(transform).update(state, _parents={})


def _set_attributes(instance: Any, state: dict[str, Any]) -> None:
    vars(instance).update(state)


def _instance_recipe(kind: Any, state_of: Callable[[Any], Any], set_state: Callable[[Any, Any], None]) -> Recipe:
    """The recipe of a class whose instances are their attributes, and their items if it is a kind of tuple."""

    def contents(instance: Any) -> Parts:
        state = state_of(instance)
        return "\0".join(state), *state.values()

    def fill(instance: Any, contents: Parts) -> None:
        names, *values = contents
        set_state(instance, dict(zip(names.split("\0") if values else (), values, strict=True)))

    if issubclass(kind, tuple):
        recipe = Recipe(lambda items: (tuple(items),), partial(tuple.__new__, kind))
    else:
        recipe = Recipe(_nothing, partial(object.__new__, kind))
    return recipe._replace(contents=contents, fill=fill) if kind.__dictoffset__ else recipe


def _nothing(_: Any) -> Parts:
    return ()


def _reduced_arguments(value: Any) -> Parts:
    return tuple(value.__reduce__()[1])


PLAIN_VALUES = (range, slice, datetime.datetime, datetime.date, datetime.timedelta, datetime.timezone)
RECIPES: dict[type, Recipe] = {
    list: Recipe(_nothing, list, tuple, list.extend, is_container=True),
    dict: Recipe(_nothing, dict, _items, _fill_mapping, is_container=True),
    OrderedDict: Recipe(_nothing, OrderedDict, _items, _fill_mapping, is_container=True),
    set: Recipe(_set_members, set),
    object: Recipe(_nothing, object),
    np.ndarray: Recipe(_array_arguments, _make_array),
    np.ma.MaskedArray: Recipe(
        lambda array: (array.data, None if array.mask is np.ma.nomask else np.ma.getmask(array), array._fill_value),
        lambda data, mask, fill: np.ma.MaskedArray(data, np.ma.nomask if mask is None else mask, fill_value=fill),
    ),
    MethodType: Recipe(lambda method: (method.__func__, method.__self__), MethodType),
    BuiltinMethodType: Recipe(_builtin_method_arguments, getattr),
    FunctionType: Recipe(_inner_function_arguments, _make_function),
    CellType: Recipe(
        _nothing,
        CellType,
        lambda cell: (cell.cell_contents,),
        lambda cell, contents: setattr(cell, "cell_contents", contents[0]),
    ),
    partial: Recipe(
        lambda call: (call.func, call.args, tuple(call.keywords.items())),
        lambda function, arguments, keywords: partial(function, *arguments, **dict(keywords)),
    ),
    itertools.count: Recipe(lambda count: (int(repr(count).removeprefix("count(")[:-1]),), itertools.count),
    Grouper: Recipe(_nothing, Grouper, lambda grouper: tuple(map(tuple, grouper)), _fill_grouper),
    CallbackRegistry: Recipe(_nothing, CallbackRegistry, _registry_contents, _fill_registry),
    Figure: _instance_recipe(Figure, _figure_state, _set_attributes),
    **{kind: _instance_recipe(kind, _canvas_state, _set_attributes) for kind in (FigureCanvasBase, FigureCanvasAgg)},
    **{kind: Recipe(_reduced_arguments, kind) for kind in PLAIN_VALUES},
}


@cache
def recipe_of(kind: Any) -> tuple[str, Recipe]:
    """A name for a class that is the same in every process, and its recipe."""
    if kind in RECIPES:
        return kind.__name__, RECIPES[kind]
    name = original_matplotlib().names.get(id(kind))
    if name is None or not _is_plain_python(kind):
        raise UnfreezableError(f"an object of the class {kind.__module__}.{kind.__qualname__}")
    if issubclass(kind, TransformNode):
        return name, _instance_recipe(kind, _transform_state, _set_transform_state)
    state_of = vars if kind.__getstate__ is object.__getstate__ else kind.__getstate__
    return name, _instance_recipe(kind, state_of, getattr(kind, "__setstate__", _set_attributes))


@cache
def recipe_named(name: str) -> Recipe:
    """The recipe of the class to which `recipe_of` gave this name, perhaps in another process."""
    listed = {kind.__name__: kind for kind in RECIPES}
    return recipe_of(listed.get(name) or original_matplotlib().by_name[name])[1]


def _is_plain_python(kind: Any) -> bool:
    """Whether a class keeps no state in slots or in compiled code, beyond the items of a tuple."""
    try:
        (tuple if issubclass(kind, tuple) else object).__new__(kind)
    except TypeError:
        return False
    return not any(vars(base).get("__slots__") for base in kind.__mro__)
