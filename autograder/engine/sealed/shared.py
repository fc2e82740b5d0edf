"""Keeps the two copies of each list, dict or array in step, as if the test and the notebook shared it."""

import operator
import pickle
import sys
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.checks.tables import is_table

MOST_OBJECTS, MOST_BYTES = 500, 2**20  # Kept in step from one call to the next. Within a call there is no limit.


def _stamp(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, np.asarray(value).tobytes()
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | set | deque):
        return [*value]
    if is_table(value):
        with suppress(Exception):  # Without a stamp it counts as changed. Nothing ever loads this pickle.
            return pickle.dumps(value)
    return str(value.bit_generator.state) if hasattr(type(value), "bit_generator") else None


def _differ(old: Any, new: Any) -> bool:
    if isinstance(new, list):
        return len(old) != len(new) or any(map(operator.is_not, old, new))
    return new is None or bool(old != new)


def _cost(value: Any) -> float:
    """The bytes to compare at each call. A read-only array could not be updated."""
    if isinstance(value, np.ndarray):
        return value.nbytes if value.flags.writeable else float("inf")
    if isinstance(value, dict | list | set | deque):
        return 64 * len(value)
    return 16 * value.size + 10_000 if is_table(value) else 64


def _holders(objects: dict[int, Any], number: int) -> int:
    return sys.getrefcount(objects[number])


UNUSED = _holders({0: []}, 0)


class Shared:
    """The mutable objects that have crossed. Both sides number them in the order of crossing."""

    def __init__(self) -> None:
        self.objects: dict[int, Any] = {}
        self.numbers: dict[int, int] = {}  # By id.
        self.count = 0
        self._stamps: dict[int, Any] = {}

    def reserve(self) -> int:
        self.count += 1
        return self.count - 1

    def put(self, number: int, value: Any) -> Any:
        self.objects[number], self.numbers[id(value)] = value, number
        return value

    def changed(self) -> list[int]:
        return [number for number, old in self._stamps.items() if _differ(old, _stamp(self.objects[number]))]

    def agree(self, changed: list[int], first_new: int) -> None:
        """Both sides now hold the same for these objects."""
        for number in (*changed, *range(first_new, self.count)):
            self._stamps[number] = _stamp(self.objects[number])

    def forget(self, numbers: list[int]) -> None:
        for number in numbers:
            if number in self.objects:
                self.numbers.pop(id(self.objects.pop(number)), None)
                self._stamps.pop(number, None)

    def roll_back(self, count: int) -> None:
        """For a message that was never sent."""
        self.forget(list(range(count, self.count)))
        self.count = count

    def prune(self) -> list[int]:
        """Forget what this side no longer uses, or everything if the rest is too much: a part would go stale."""
        forgotten = []
        for number in list(self.objects):  # A container comes before its items, and frees them.
            if _holders(self.objects, number) <= UNUSED:
                self.forget([number])
                forgotten.append(number)
        if len(self.objects) > MOST_OBJECTS or sum(map(_cost, self.objects.values())) > MOST_BYTES:
            self.forget(rest := list(self.objects))
            forgotten += rest
        return forgotten
