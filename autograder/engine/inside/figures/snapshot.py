"""Writes a web of Matplotlib's objects down as bytes, and makes a copy of the web from those bytes alone.

Unlike a pickle, the bytes are the same for equal webs. They are a table, with a row for each object in the order in
which it was met. A part of an object is written as:

    itself          None, a number, a string or bytes
    a tuple         a tuple, part by part
    [row]           another object, so that what was shared is shared in the copy
    [name]          a class, function or constant of Matplotlib's
    [dtype, bytes]  a NumPy scalar
"""

import marshal
from typing import Any

import numpy as np
from matplotlib.transforms import TransformNode

from autograder.engine.inside.figures.original import original_matplotlib
from autograder.engine.inside.figures.recipes import Parts, recipe_named, recipe_of

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
SCALARS = frozenset(np.dtype(code).type for code in "?bhilqBHILQefdFDmMU")
MARSHAL_VERSION = 2  # The last that writes equal strings alike, whether or not they are one object.


def restore_snapshot(table: bytes) -> list[Any]:
    """A copy of each object in a table, the root first. Some refer to each other only weakly, so keep the list."""
    return _Reader(table).read()


def take_snapshot(root: list[Any]) -> tuple[bytes, list[Any]]:
    """Write down a list and all that it leads to. Also returns the objects that were met. Raises UnfreezableError."""
    objects: list[Any] = [root]
    references: dict[int, list[Any]] = {id(root): [0]}
    names = original_matplotlib().names

    def written(parts: Parts) -> Parts:
        return tuple([part if type(part) in ATOMS else references.get(id(part)) or new(part) for part in parts])

    def new(part: Any) -> Any:
        if type(part) is tuple:
            return written(part)
        if type(part) in SCALARS:
            return [part.dtype.str, bytes(memoryview(part))]
        if name := names.get(id(part)):
            return [name]
        references[id(part)] = reference = [len(objects)]
        objects.append(part)
        return reference

    rows = []
    for thing in objects:  # It grows meanwhile.
        kind: Any = type(thing)
        name, recipe = recipe_of(kind)
        arguments = recipe.arguments(thing)
        contents = recipe.contents(thing) if recipe.contents else ()
        rows.append((name, arguments and written(arguments), contents and written(contents)))
    return marshal.dumps((rows, _parents(objects, references)), MARSHAL_VERSION), objects


def _parents(objects: list[Any], references: dict[int, list[Any]]) -> list[tuple[int, int]]:
    """The row of each transform, paired with that of each transform here which it tells of its changes."""
    pairs = []
    for row, thing in enumerate(objects):
        if isinstance(thing, TransformNode):
            for parent in list(vars(thing)["_parents"].values()):
                if reference := references.get(id(parent())):
                    pairs.append((row, reference[0]))
    return sorted(pairs)


class _Reader:
    """Makes the objects of one snapshot."""

    def __init__(self, table: bytes) -> None:
        self._rows, self._parents = marshal.loads(table)
        self._recipes = {name: recipe_named(name) for name, _, _ in self._rows}
        self._made: dict[int, Any] = {}

    def read(self) -> list[Any]:
        """Make every object, and then fill each."""
        objects = [self._object(row) for row in range(len(self._rows))]
        for are_containers in (True, False):
            for thing, (kind, _, contents) in zip(objects, self._rows, strict=True):
                recipe = self._recipes[kind]
                if recipe.fill and recipe.is_container == are_containers:
                    recipe.fill(thing, self._part(contents))
        for child, parent in self._parents:
            objects[parent].set_children(objects[child])
        return objects

    def _object(self, row: int) -> Any:
        if row not in self._made:
            kind, arguments, _ = self._rows[row]
            self._made[row] = self._recipes[kind].make(*self._part(arguments))
        return self._made[row]

    def _part(self, written: Any) -> Any:
        if type(written) is tuple:
            return tuple([part if type(part) in ATOMS else self._part(part) for part in written])
        if len(written) == 2:
            return np.ndarray((), written[0], written[1])[()]
        return original_matplotlib().by_name[written[0]] if type(written[0]) is str else self._object(written[0])
