"""Compares the turns of one running loop, to prove that it never ends.

Say that the state at the start of two turns is the same, and that the code between them used nothing outside that
state. Then the same code follows again, and leads to the same state again, for ever.
"""

import ast
import gc
import weakref
from collections.abc import Hashable, Iterable
from contextlib import suppress
from inspect import CO_OPTIMIZED
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from autograder.engine.inside.loops.mentions import Mentions, mentions_by_line
from autograder.engine.inside.loops.pure import is_pure_attribute, runs_alone
from autograder.engine.inside.loops.shape import Shape, names_in
from autograder.engine.inside.loops.state import UNSET, LoopState, Unknown, scalar_key
from autograder.engine.inside.loops.tallies import Tallies, updates_in
from autograder.engine.inside.loops.variables import variables_of

Glance = dict[str, Hashable]  # The numbers and texts among a loop's variables. It is much cheaper than a `LoopState`.


class Cycle(NamedTuple):
    """A loop's return to a state that it has been in."""

    unchanged: tuple[str, ...]  # The variables of its condition that start every turn with the same value.
    receding: tuple[str, ...]  # The counters that move away from their bounds.
    is_proof: bool  # Otherwise it calls a function of a sealed test's, which may have a state of its own.


class UsedNames:
    """The names that a loop has used, on its own lines and in the functions that it has called."""

    def __init__(self, frame: FrameType) -> None:
        self.own: set[str] = set()  # Of the loop's own lines.
        self.used_elsewhere: set[str] = set()  # Those that another function may read or set.
        self._frame = frame
        self._variables: set[str] = set()  # Those of the loop's function.
        self._globals: dict[tuple[int, str], tuple[dict[str, Any], dict[str, Any]]] = {}  # With their namespaces.
        self._attributes: set[str] = set()
        self._codes = {(id(frame.f_code), 0): frame.f_code}
        self._is_unbounded = False

    def add_line(self, line: int) -> None:
        """Add one of the loop's lines."""
        if mentions := mentions_by_line(self._frame.f_code).get(line):
            self._add(mentions, self._frame)
            self._variables |= mentions.variables
            self.own |= mentions.variables | mentions.globals

    def add_call(self, frame: FrameType) -> bool:
        """Add all of a function that is being called. Returns whether it is new."""
        key = id(frame.f_code), id(frame.f_globals)
        if key in self._codes:
            return False
        self._codes[key] = frame.f_code
        for mentions in mentions_by_line(frame.f_code).values():
            self._add(mentions, frame)
            self._variables |= mentions.shared
            self.used_elsewhere |= mentions.globals
        return True

    def _add(self, mentions: Mentions, frame: FrameType) -> None:
        self.used_elsewhere |= mentions.shared
        self._attributes |= mentions.attributes
        self._is_unbounded |= mentions.is_unbounded or type(frame.f_globals) is not dict
        for name in mentions.globals:
            self._globals[id(frame.f_globals), name] = frame.f_globals, frame.f_builtins

    def state(self, variables: dict[str, Any], left_out: set[str], folder: str, most_effort: int) -> LoopState:
        """Take down what these names lead to, given the `variables` of the loop's function. May raise `Unknown`."""
        if self._is_unbounded or not all(map(is_pure_attribute, self._attributes)):
            raise Unknown
        roots: list[object] = [variables.get(name, UNSET) for name in sorted(self._variables - left_out)]
        for (_, name), (namespace, builtins) in self._globals.items():
            if name not in left_out:
                roots += namespace.get(name, UNSET), UNSET if name in namespace else builtins.get(name, UNSET)
        roots += _constants_of(self._codes.values())  # `is` can tell a constant from an equal value.
        return LoopState(roots, self._attributes, folder, most_effort)


def _constants_of(codes: Iterable[CodeType]) -> list[object]:
    return [constant for code in codes for constant in code.co_consts]


class Turns:
    """Follows one loop in one frame. It must be told of every line that the frame runs, and of every call.

    The notebook's files are in `folder`. `effort` counts the work that it has done.
    """

    def __init__(self, frame: FrameType, shape: Shape, folder: str) -> None:
        self.frame, self.shape, self._folder = frame, shape, folder
        self.used = UsedNames(frame)
        self.effort = 0
        self._lines: set[int] = set()
        self._previous_line = 0
        self._variables: dict[str, Any] = {}
        self._is_knowable = True
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Forget the turns so far. They were taken down by fewer names than the loop now turns out to use."""
        self._tallies: Tallies | None = None
        self._types: dict[str, type] = {}  # Of the variables that may be tallies.
        self._glances: list[Glance] = []  # One for each turn.
        self._glanced: set[Hashable] = set()
        self._states: dict[Hashable, tuple[int, LoopState]] = {}  # The latest turn with each state, which is held.
        self._counters: dict[str, Any] = {}  # As the last turn began.

    def note_call(self, frame: FrameType) -> None:
        """Note that a function of the notebook's is being called."""
        if self.used.add_call(frame):
            self._start_afresh()

    def note_line(self, line: int) -> bool:
        """Note that the frame is about to run this line. Returns whether a turn begins with it."""
        if line not in self._lines:
            self._lines.add(line)
            self.used.add_line(line)
            self._start_afresh()
        previous, self._previous_line = self._previous_line, line
        if not self.shape.begins_a_turn(previous, line):
            return False
        is_function = self.frame.f_code.co_flags & CO_OPTIMIZED
        self._variables = variables_of(self.frame) if is_function else {}
        return bool(is_function) or self.frame.f_locals is self.frame.f_globals

    def let_go(self) -> None:
        """Drop the variables that were read as this turn began, so that their objects live no longer than unwatched."""
        self._variables = {}

    def value_of(self, name: str) -> Any:
        """The value of a name as this turn begins."""
        code = self.frame.f_code
        if code.co_flags & CO_OPTIMIZED and name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
            return self._variables.get(name, UNSET)
        return self.frame.f_globals.get(name, self.frame.f_builtins.get(name, UNSET))

    def cycle(self, most_effort: int) -> Cycle | None:
        """As a turn begins: the cycle that it completes, if any."""
        if self._is_knowable:
            try:
                return self._cycle(most_effort)
            except Unknown:
                self._is_knowable = False
        return None

    def _cycle(self, most_effort: int) -> Cycle | None:
        tallies = self._current_tallies()
        glance: Glance = {name: scalar_key(self.value_of(name)) for name in self.used.own - tallies.names}
        self.effort += 2 * len(self.used.own)
        self._glances.append(glance)
        before, self._counters = self._counters, {name: self.value_of(name) for name in tallies.names}
        sizes = tuple(len(value) for value in map(self.value_of, glance) if type(value) in (list, dict, set))
        if (key := (tuple(glance.items()), sizes)) not in self._glanced:
            self._glanced.add(key)
            return None
        if not tallies.keep_their_distance(before):
            return None

        notes, state = self._take_down(tallies, most_effort)
        turn = len(self._glances)
        earlier, _ = self._states.get(notes, (0, None))
        self._states[notes] = turn, state
        if not earlier or (tallies.bounds and turn - earlier > 1):  # Only one turn's move has been checked.
            return None
        gc.collect()  # Some garbage may have a finaliser that changes the state.
        if self._take_down(tallies, 2 * most_effort)[0] != notes or not runs_alone():
            raise Unknown
        compared = (bound.place.id for bound in tallies.bounds)
        receding = tuple(name for name in compared if scalar_key(before[name]) != scalar_key(self.value_of(name)))
        return Cycle(self._unchanged(self._glances[earlier:]), receding, is_proof=not state.calls_the_judge)

    def _current_tallies(self) -> Tallies:
        """The loop's tallies. They are found again if a type has changed."""
        if self._tallies is None or any(type(self.value_of(name)) is not kind for name, kind in self._types.items()):
            self._start_afresh()
            self._types = {one.name: type(self.value_of(one.name)) for one in updates_in(self.shape, self._lines)}
            turns = weakref.proxy(self)  # A cycle would keep the frame and its objects alive after the look.
            elsewhere = self.used.used_elsewhere
            self._tallies = Tallies(self.shape, self._lines, lambda name: turns.value_of(name), elsewhere)
            self.effort += len(self.shape.nodes)
        return self._tallies

    def _take_down(self, tallies: Tallies, most_effort: int) -> tuple[Hashable, LoopState]:
        state = self.used.state(self._variables, tallies.names, self._folder, most_effort)
        self.effort += state.effort
        return (state.notes, tallies.outline(state)), state

    def _unchanged(self, glances: list[Glance]) -> tuple[str, ...]:
        """The variables of the condition that are the same in all turns of a cycle."""
        names = []
        for name in sorted(names_in(self.shape.node.test).intersection(glances[0])):
            value = self.value_of(name)
            is_data = not (callable(value) or type(value) is ModuleType or value is UNSET)
            is_same_scalar = all(glance[name] and glance[name] == glances[0][name] for glance in glances)
            if is_data and (is_same_scalar or len(glances) == 1):
                names.append(name)
        return tuple(names)

    def is_closed(self, most_effort: int) -> bool:
        """As a turn begins: whether the loop uses nothing but its own data, even on the lines that it has not run."""
        for line in self.shape.lines:
            self.used.add_line(line)
        self._is_knowable = False  # The turns so far were taken down by fewer names.
        with suppress(Unknown):
            return not self.used.state(self._variables, set(), self._folder, most_effort).calls_the_judge
        return False

    @property
    def may_wait_on_a_call(self) -> bool:
        """Whether the loop calls a function without arguments, which is of use only if its answer can change."""
        return any(
            isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not (node.args or node.keywords)
            for node in self.shape.nodes
        )
