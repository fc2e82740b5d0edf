"""Takes the values of pandas, SymPy, SciPy and PyTorch apart into plain data, and puts them together again.

Putting together must be safe whatever the parts are: no part is ever run, or parsed as code.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np

from autograder.checks.plain_data import is_sparse
from autograder.checks.tables import columns_of, is_frame

Parts = tuple[Any, ...]
Recipe = tuple[str, Parts]  # The name of a function in `BUILDERS`, and the arguments from which it makes a copy.
SPARSE_FORMATS = ("coo", "csr", "csc", "bsr", "dia", "dok", "lil")


def take_apart(value: Any) -> Recipe | None:
    """Give the recipe for a copy of a library's value. Returns None if it is of no kind that can be copied."""
    splitters = {"pandas": _pandas_parts, "sympy": _sympy_parts, "scipy.sparse": _sparse_parts, "torch": _torch_parts}
    for library, splitter in splitters.items():
        module = sys.modules.get(library)
        recipe = splitter(module, type(value), value) if module else None
        if recipe:
            return recipe
    return None


def table_parts(table: Any) -> Parts:
    """Take a frame or a series apart: its index, its column labels or its name, and an array for each column."""
    arrays = tuple(_array_of(column) for column in columns_of(table))
    labels = table.columns if is_frame(table) else table.name
    return table.index, labels, arrays


def build_table(index: Any, labels: Any, arrays: tuple[Any, ...], *, as_frame: bool) -> Any:
    """Put a frame or a series together from its `table_parts`."""
    import pandas

    columns = [pandas.Series(values, dtype=values.dtype) for values in arrays]
    if not as_frame:
        return columns[0].set_axis(index).rename(labels)
    frame = pandas.DataFrame(dict(enumerate(columns)), index=range(len(index)))
    return frame.set_axis(index).set_axis(labels, axis=1)


def _array_of(column: Any) -> Any:
    """The values of a column or an index: a NumPy array if its dtype is NumPy's, or else pandas' own array."""
    return np.array(column) if isinstance(column.dtype, np.dtype) else column.array


def _pandas_parts(pandas: Any, kind: type, value: Any) -> Recipe | None:
    """The recipe for one of pandas' scalars, indexes, arrays or dtypes."""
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
        return "index", (_array_of(value), value.name, value.freqstr if has_step else None)
    if issubclass(kind, pandas.Categorical):
        return "categorical", (np.array(value.codes), value.categories, bool(value.ordered))
    if issubclass(kind, pandas.arrays.DatetimeArray) and value.tz:
        return "zoned times", (np.array(value.tz_convert(None)), str(value.tz))
    if issubclass(kind, pandas.api.extensions.ExtensionArray):
        return "pandas array", (np.array(value.astype(object), object), value.dtype)
    if issubclass(kind, pandas.CategoricalDtype):
        return "categories", (value.categories, bool(value.ordered))
    if issubclass(kind, pandas.api.extensions.ExtensionDtype):
        return "pandas dtype", (str(value),)
    return None


def _timestamp(moment: np.datetime64, zone: str) -> Any:
    naive = _pandas().Timestamp(moment)
    return naive.tz_localize("UTC").tz_convert(zone) if zone else naive


def _index(values: Any, name: Any, step: str | None) -> Any:
    index = _pandas().Index(values, dtype=values.dtype, name=name)
    return type(index)(index, freq=step) if step else index


def _sympy_parts(sympy: Any, kind: type, value: Any) -> Recipe | None:
    """The recipe for a SymPy expression or matrix.

    It is copied whole or not at all, since SymPy cannot build an expression around a handle.
    """
    if kind in (sympy.Matrix, sympy.ImmutableMatrix):
        entries = tuple(value)
        recipe = "matrix", (kind is sympy.Matrix, *value.shape, *entries)
    elif issubclass(kind, sympy.Basic) and (node := _sympy_node(sympy, value)):
        entries = value.args
        recipe = node
    else:
        return None
    nodes = (node for entry in entries for node in sympy.preorder_traversal(entry))
    return recipe if all(isinstance(node, sympy.Basic) and _sympy_node(sympy, node) for node in nodes) else None


def _sympy_node(sympy: Any, value: Any) -> Recipe | None:
    """The recipe for the top node of an expression, or None if that node is of a kind that can't be rebuilt."""
    kind = type(value)
    if issubclass(kind, sympy.Rational):
        return "rational", (value.p, value.q)
    if issubclass(kind, sympy.Float):
        return "sympy float", (tuple(map(int, value._mpf_)), value._prec)
    if kind is sympy.Symbol:
        return "symbol", (value.name, tuple(value.assumptions0.items()))
    if kind is sympy.Dummy:
        return "dummy", (value.name, value.dummy_index, tuple(value.assumptions0.items()))
    if issubclass(kind, sympy.core.function.AppliedUndef):
        return "unknown function", (kind.__name__, tuple(value._kwargs.items()), *value.args)
    for name in (kind.__name__, "true", "false"):
        if not value.args and getattr(sympy.S, name, None) is value:
            return "sympy constant", (name,)
    is_known = _sympy_class(kind.__name__) is kind and value.args
    return ("expression", (kind.__name__, *value.args)) if is_known else None


def _sympy_class(name: str) -> Any:
    """Look a name up among SymPy's public ones. Returns None if it has no such name."""
    if name == "ExprCondPair":  # A branch of a `Piecewise`.
        return import_module("sympy.functions.elementary.piecewise").ExprCondPair
    return vars(_sympy()).get(name)


def _expressions(parts: Parts) -> Parts:
    """Return the parts, after checking that each is an expression: SymPy would evaluate text as Python."""
    if not all(issubclass(type(part), _sympy().Basic) for part in parts):
        raise TypeError("not an expression")
    return parts


def _expression(name: str, *arguments: Any) -> Any:
    """Build a node of the SymPy class of this name, such as "Add" or "sin"."""
    if not issubclass(kind := _sympy_class(name), _sympy().Basic):
        raise TypeError("not an expression")
    # The form may be the answer: 2*(x + 1) must not be multiplied out on the way.
    options = {"evaluate": False} if name in ("Add", "Mul", "Pow") else {}
    return kind(*_expressions(arguments), **options)


def _matrix(is_mutable: Any, rows: int, columns: int, *entries: Any) -> Any:
    kind = _sympy().Matrix if is_mutable else _sympy().ImmutableMatrix
    return kind(int(rows), int(columns), list(_expressions(entries)))


def _unknown_function(name: str, facts: Any, *arguments: Any) -> Any:
    """Build the call of an undefined function, such as `f(x)`, with its assumptions."""
    # Any other keyword would become an attribute of the new class.
    known = import_module("sympy.core.assumptions")._assume_defined
    assumptions = {fact: bool(holds) for fact, holds in facts if fact in known}
    return _sympy().Function(str(name), **assumptions)(*_expressions(arguments))


def _constant(name: str) -> Any:
    """The SymPy constant of this name, such as "Pi"."""
    value = getattr(_sympy().S, name)
    if not isinstance(value, _sympy().Basic):
        raise TypeError("not a constant")
    return value


def _sparse_parts(sparse: Any, kind: type, value: Any) -> Recipe | None:
    """The recipe for a sparse matrix or array of two dimensions."""
    if not is_sparse(kind) or not sparse.issparse(value) or value.ndim != 2:
        return None
    cells = value.tocoo()
    arrays = (np.array(part) for part in (cells.data, cells.row, cells.col))
    return "sparse", (value.format, sparse.isspmatrix(value), value.shape, *arrays)


def _sparse(layout: str, is_matrix: Any, shape: Any, data: Any, rows: Any, columns: Any) -> Any:
    """Build a sparse matrix or array from its entries and their positions."""
    sparse = import_module("scipy.sparse")
    if layout not in SPARSE_FORMATS or any(type(part) is not np.ndarray for part in (data, rows, columns)):
        raise TypeError("not a sparse matrix")
    # Only the COO format checks that each index is in range. The copy keeps later messages from changing one.
    kind = sparse.coo_matrix if is_matrix else sparse.coo_array
    return kind((data, (rows, columns)), shape=shape, copy=True).asformat(layout)


def _torch_parts(torch: Any, kind: type, value: Any) -> Recipe | None:
    """The recipe for a dense tensor, or for one of PyTorch's dtypes."""
    if kind is torch.dtype:
        return "torch dtype", (str(value).removeprefix("torch."),)
    # A tensor that belongs to a graph of gradients stays where that graph is.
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
    "categories": lambda categories, ordered: _pandas().CategoricalDtype(categories, ordered),
    "pandas dtype": lambda name: _pandas().api.types.pandas_dtype(name),
    "rational": lambda above, below: _sympy().Rational(int(above), int(below)),
    "sympy float": lambda parts, precision: _sympy().Float(tuple(map(int, parts)), precision=int(precision)),
    "symbol": lambda name, facts: _sympy().Symbol(str(name), **dict(facts)),
    "dummy": lambda name, number, facts: _sympy().Dummy(str(name), int(number), **dict(facts)),
    "unknown function": _unknown_function,
    "sympy constant": _constant,
    "matrix": _matrix,
    "sparse": _sparse,
    "expression": _expression,
    "tensor": lambda array: import_module("torch").from_numpy(array),
    "torch dtype": _torch_dtype,
}
