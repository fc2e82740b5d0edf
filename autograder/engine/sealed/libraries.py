"""How the values of pandas, SymPy and PyTorch are taken apart into plain data, and put together again.

Putting together must be safe whatever the parts are: no part is ever run, or parsed as code.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.tables import columns_of

Parts = tuple[Any, ...]


def take_apart(value: Any) -> tuple[str, Parts] | None:
    """The name of the function in `BUILDERS` that makes a copy of this value, and its arguments."""
    for library, splitter in (("pandas", _pandas_parts), ("sympy", _sympy_parts), ("torch", _torch_parts)):
        if (module := sys.modules.get(library)) and (found := splitter(module, type(value), value)):
            return found
    return None


def table_parts(table: Any) -> Parts:
    arrays = tuple(_values(column) for column in columns_of(table))
    return table.index, table.columns if table.ndim == 2 else table.name, arrays


def build_table(index: Any, labels: Any, arrays: tuple[Any, ...], *, is_frame: bool) -> Any:
    import pandas

    columns = [pandas.Series(values, dtype=values.dtype) for values in arrays]
    if not is_frame:
        return columns[0].set_axis(index).rename(labels)
    frame = pandas.DataFrame(dict(enumerate(columns)), index=range(len(index)))
    return frame.set_axis(index).set_axis(labels, axis=1)


def _values(column: Any) -> Any:
    return np.array(column) if isinstance(column.dtype, np.dtype) else column.array


def _pandas_parts(pandas: Any, kind: type, value: Any) -> tuple[str, Parts] | None:
    if value is pandas.NA or value is pandas.NaT:
        return "missing", (value is pandas.NA,)
    if issubclass(kind, pandas.Timestamp):
        return "timestamp", (value.to_datetime64(), str(value.tz or ""))
    if issubclass(kind, pandas.Timedelta):
        return "duration", (value.to_timedelta64(),)
    if issubclass(kind, pandas.Period):
        return "period", (value.ordinal, value.freqstr)
    if issubclass(kind, pandas.Interval):
        return "interval", (value.left, value.right, value.closed)
    if issubclass(kind, pandas.RangeIndex):
        return "range index", (value.start, value.stop, value.step, value.name)
    if issubclass(kind, pandas.MultiIndex):
        return "levels", tuple(value.get_level_values(level) for level in range(value.nlevels))
    if issubclass(kind, pandas.Index):
        has_step = issubclass(kind, pandas.DatetimeIndex | pandas.TimedeltaIndex)
        return "index", (_values(value), value.name, value.freqstr if has_step else None)
    if issubclass(kind, pandas.Categorical):
        return "categorical", (np.array(value.codes), value.categories, bool(value.ordered))
    if issubclass(kind, pandas.arrays.DatetimeArray) and value.tz:
        return "zoned times", (np.array(value.tz_convert(None)), str(value.tz))
    if issubclass(kind, pandas.api.extensions.ExtensionArray):
        return "pandas array", (np.array(value.astype(object), object), value.dtype)
    if issubclass(kind, pandas.api.extensions.ExtensionDtype):
        return "pandas dtype", (str(value),)
    return None


def _timestamp(moment: np.datetime64, zone: str) -> Any:
    naive = _pandas().Timestamp(moment)
    return naive.tz_localize("UTC").tz_convert(zone) if zone else naive


def _index(values: Any, name: Any, step: str | None) -> Any:
    index = _pandas().Index(values, dtype=values.dtype, name=name)
    return type(index)(index, freq=step) if step else index


def _sympy_parts(sympy: Any, kind: type, value: Any) -> tuple[str, Parts] | None:
    if not issubclass(kind, sympy.Basic):
        return None
    if issubclass(kind, sympy.Rational):
        return "rational", (value.p, value.q)
    if issubclass(kind, sympy.Float):
        return "sympy float", (tuple(map(int, value._mpf_)), value._prec)
    if kind is sympy.Symbol:
        return "symbol", (value.name, tuple(value.assumptions0.items()))
    if not value.args and getattr(sympy.S, kind.__name__, None) is value:
        return "sympy constant", (kind.__name__,)
    is_known = vars(sympy).get(kind.__name__) is kind and value.args
    return ("expression", (kind.__name__, *value.args)) if is_known else None


def _expression(name: str, *arguments: Any) -> Any:
    sympy = _sympy()
    # SymPy would evaluate text as Python.
    if not issubclass(vars(sympy)[name], sympy.Basic) or not all(issubclass(type(a), sympy.Basic) for a in arguments):
        raise TypeError("not an expression")
    return vars(sympy)[name](*arguments)


def _constant(name: str) -> Any:
    value = getattr(_sympy().S, name)
    if not isinstance(value, _sympy().Basic):
        raise TypeError("not a constant")
    return value


def _torch_parts(torch: Any, kind: type, value: Any) -> tuple[str, Parts] | None:
    if kind is torch.dtype:
        return "torch dtype", (str(value).removeprefix("torch."),)
    # One that belongs to a graph of gradients stays where that graph is.
    if kind is torch.Tensor and not value.requires_grad and value.layout is torch.strided:
        return "tensor", (np.array(value.numpy()),)
    return None


def _torch_dtype(name: str) -> Any:
    torch = import_module("torch")
    return {key: value for key, value in vars(torch).items() if type(value) is torch.dtype}[name]


def _pandas() -> Any:
    return import_module("pandas")


def _sympy() -> Any:
    return import_module("sympy")


BUILDERS: dict[str, Callable[..., Any]] = {
    "missing": lambda is_na: _pandas().NA if is_na else _pandas().NaT,
    "timestamp": _timestamp,
    "duration": lambda length: _pandas().Timedelta(length),
    "period": lambda ordinal, step: _pandas().Period(ordinal=ordinal, freq=step),
    "interval": lambda left, right, closed: _pandas().Interval(left, right, closed),
    "range index": lambda start, stop, step, name: _pandas().RangeIndex(start, stop, step, name=name),
    "levels": lambda *levels: _pandas().MultiIndex.from_arrays(levels),
    "index": _index,
    "categorical": lambda codes, categories, ordered: _pandas().Categorical.from_codes(codes, categories, ordered),
    "zoned times": lambda moments, zone: _pandas().array(moments).tz_localize("UTC").tz_convert(zone),
    "pandas array": lambda values, dtype: _pandas().array(values, dtype=dtype),
    "pandas dtype": lambda name: _pandas().api.types.pandas_dtype(name),
    "rational": lambda above, below: _sympy().Rational(int(above), int(below)),
    "sympy float": lambda parts, precision: _sympy().Float(tuple(map(int, parts)), precision=int(precision)),
    "symbol": lambda name, facts: _sympy().Symbol(str(name), **dict(facts)),
    "sympy constant": _constant,
    "expression": _expression,
    "tensor": lambda array: import_module("torch").from_numpy(array),
    "torch dtype": _torch_dtype,
}
