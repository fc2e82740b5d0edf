"""Keeps the two copies of each list, dict or array in step, as if the test and the notebook shared it."""

import operator
import pickle
import sys
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from autograder.checks.tables import is_table

# How much is kept in step from one call to the next. Within a call there is no limit.
MOST_OBJECTS = 500
MOST_BYTES = 2**20


def _snapshot(value: Any) -> Any:
    """Record what a mutable object holds, one level deep, so that a change can be noticed. None if that fails."""
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype, np.asarray(value).tobytes()
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | set | deque):
        return [*value]
    if is_table(value):
        with suppress(Exception):  # Without a snapshot it counts as changed. Nothing ever loads this pickle.
            return pickle.dumps(value)
    return str(value.bit_generator.state) if hasattr(type(value), "bit_generator") else None


def _differ(old: Any, new: Any) -> bool:
    """Whether two snapshots differ. A container's items are compared by identity, which runs none of their code."""
    if isinstance(new, list):
        return len(old) != len(new) or any(map(operator.is_not, old, new))
    return new is None or bool(old != new)


def _cost(value: Any) -> float:
    """Estimate the bytes to compare at each call, to keep an object in step.

    A read-only array could not be updated, so its cost is infinite.
    """
    if isinstance(value, np.ndarray):
        return value.nbytes if value.flags.writeable else float("inf")
    if isinstance(value, dict | list | set | deque):
        return 64 * len(value)
    return 16 * value.size + 10_000 if is_table(value) else 64


def _reference_count(objects: dict[int, Any], number: int) -> int:
    return sys.getrefcount(objects[number])


_UNUSED = _reference_count({0: []}, 0)  # The count of an object that nothing but the dict holds.


class SharedObjects:
    """The mutable objects that have crossed. Both sides number them in the order of crossing."""

    def __init__(self) -> None:
        self.objects: dict[int, Any] = {}  # By number.
        self.numbers: dict[int, int] = {}  # The number of each object, by its id.
        self.count = 0  # How many numbers have been given out.
        self._snapshots: dict[int, Any] = {}  # Of each object, as both sides last had it.

    def reserve(self) -> int:
        """Give out the next number. An object gets its number before its items do, even if it is built after them."""
        self.count += 1
        return self.count - 1

    def put(self, number: int, value: Any) -> Any:
        """Keep an object under its number, and return the object."""
        self.objects[number] = value
        self.numbers[id(value)] = number
        return value

    def changed(self) -> list[int]:
        """The numbers of the objects that have changed on this side since the two sides last agreed."""
        return [number for number, old in self._snapshots.items() if _differ(old, _snapshot(self.objects[number]))]

    def agree(self, changed: list[int], first_new: int) -> None:
        """Record that both sides hold the same in the `changed` objects, and in those from `first_new` on."""
        for number in (*changed, *range(first_new, self.count)):
            self._snapshots[number] = _snapshot(self.objects[number])

    def forget(self, numbers: list[int]) -> None:
        """Stop keeping the objects of these numbers in step."""
        for number in numbers:
            if number in self.objects:
                self.numbers.pop(id(self.objects.pop(number)), None)
                self._snapshots.pop(number, None)

    def roll_back(self, count: int) -> None:
        """Take back the numbers from `count` on, which were given out for a message that was never sent."""
        self.forget(list(range(count, self.count)))
        self.count = count

    def prune(self) -> list[int]:
        """Forget the objects that this side has stopped using, and return their numbers.

        If the rest are too many or too large, they are all forgotten: keeping only some would let their parts go stale.
        """
        forgotten = []
        for number in list(self.objects):  # A container comes before its items, and frees them.
            if _reference_count(self.objects, number) <= _UNUSED:
                self.forget([number])
                forgotten.append(number)
        if len(self.objects) > MOST_OBJECTS or sum(map(_cost, self.objects.values())) > MOST_BYTES:
            rest = list(self.objects)
            self.forget(rest)
            forgotten += rest
        return forgotten
