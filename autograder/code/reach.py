"""Follows a name through a program, and notes what the code that it reaches uses.

Every step waits in a queue and is taken once, so neither deep nor circular code is a danger.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Callable
from enum import Enum, auto
from itertools import islice
from typing import Any, NamedTuple

from .bindings import (
    Binding,
    CodePosition,
    Function,
    Lines,
    enter_comprehension,
    enter_function,
    is_imported,
    is_instance,
    set_on_instance,
)
from .classes import Classes
from .constructs import BUILTINS, LIBRARIES, full_name, rules_met_by
from .live import (
    attribute_step,
    live_children,
    looks_up_a_computed_name,
    returns_a_function,
    split_attributes,
    until_jump,
    wraps_functions,
)
from .program import StudentCode, Use
from .syntax import COMPREHENSIONS, DEFINITIONS

_MOST_STEPS = 200_000  # Code that needs more is left to a person.
_MOST_ATTRIBUTES = 4
_MOST_STAR_IMPORTS = 12
_HIDING = {"eval", "exec", "compile", "__import__", "importlib", "globals", "__builtins__", "sys.modules"}
_HIDING_ATTRIBUTES = {"__dict__", "__globals__", "__builtins__", "__getattribute__"}
_COMMON_METHODS = {*dir(list), *dir(dict), *dir(set), *dir(str), "fit", "predict", "transform"}


class Need(Enum):
    """What the reached code does with a name."""

    READ = auto()  # Only the functions that it holds count.
    CALL = auto()
    COMPUTE = auto()  # The statements that make it count.
    MAKE = auto()  # It was called elsewhere, to make a value that is read.


class Mention(NamedTuple):
    """A mention of a name."""

    attributes: tuple[str, ...]
    need: Need
    caller: ast.AST | None  # The function that it stands in.
    is_students: bool


class Reach:
    """What is reached from one name. `uses` has the first use of each thing, under the rule that would name it."""

    def __init__(self, program: StudentCode) -> None:
        self.uses: dict[str, Use] = {}
        self.unclear: Use | None = None
        self.is_defined = False
        self.calls: dict[ast.AST, dict[ast.AST, Use]] = defaultdict(dict)
        self._program = program
        self._queue: deque[tuple[Callable[..., None], tuple[Any, ...], Use | None]] = deque()
        self._queued: set[object] = set()
        self._site: Use | None = None  # The student's line that led to the current step.
        self._classes = Classes()
        self._members: dict[str, list[Binding]] = defaultdict(list)  # Of the classes reached so far.
        self._wanted = {"forward"}  # The attributes used so far. Torch calls `forward` unasked.

    def start(self, name: str) -> None:
        """Read all that a function, class, method or variable of this dotted name reaches."""
        first, *rest = name.split(".")
        target = Mention(tuple(rest), Need.COMPUTE, None, False)
        self._name(first, CodePosition(self._program.notebook, Lines("")), target)
        if not self._queue:
            self._later(self._import, name, target._replace(attributes=()))
        while self._queue and len(self._queued) < _MOST_STEPS:
            step, arguments, self._site = self._queue.popleft()
            step(*arguments)
        if self._queue:
            self.unclear = self.unclear or self._site or Use(name, "")

    def _later(self, step: Callable[..., None], *arguments: object) -> None:
        if (step, arguments) not in self._queued:
            self._queued.add((step, arguments))
            self._queue.append((step, arguments, self._site))

    def _note(self, rule: str) -> None:
        if self._site:
            self.uses.setdefault(rule, self._site)

    def _note_unclear(self) -> None:
        self.unclear = self.unclear or self._site

    def _read(self, root: ast.AST, place: CodePosition, need: Need) -> None:
        """Note all that a statement or an expression uses when it runs."""
        pending = [(root, place)]
        called: set[ast.AST] = set()
        inner: set[ast.AST] = set()  # The `a.b` of `a.b.c`.
        while pending:
            node, place = pending.pop()
            if node in self._program.given:
                place = place._replace(is_given=True)
            if hasattr(node, "lineno"):
                self._site = None if place.is_given else Use(place.lines.at(node), place.inside)
            if isinstance(node, DEFINITIONS):
                continue
            for rule in rules_met_by(node):
                self._note(rule)
            if isinstance(node, ast.Lambda):
                self._later(self._function, node, place)
                continue
            if isinstance(node, COMPREHENSIONS):
                pending.append((node.generators[0].iter, place))
                inner.add(node.generators[0])
                place = enter_comprehension(node, place)
            if isinstance(node, ast.Call):
                called.update([node.func, *(word.value for word in node.keywords if word.arg == "key")])
            if looks_up_a_computed_name(node):
                self._note_unclear()
            if step := attribute_step(node):
                self._attribute(*step, place, is_called=node in called)
                inner.add(step[0])
            start, attributes = (None, ()) if node in inner else split_attributes(node)
            if isinstance(start, ast.Name) and isinstance(start.ctx, ast.Load):
                use = Need.CALL if node in called and need is Need.READ else need
                self._name(start.id, place, Mention(attributes, use, place.function, not place.is_given))
            elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                self._name(node.target.id, place, Mention((), need, place.function, not place.is_given))
            children = live_children(node)
            if isinstance(node, ast.comprehension) and node in inner:
                children.remove(node.iter)
            pending += [(child, place) for child in reversed(children)]

    def _attribute(self, owner: ast.AST, name: str, place: CodePosition, *, is_called: bool) -> None:
        own = self._classes.member(self._classes.of(owner, place), name)
        if own is None:
            self._note(f".{name}")
            if name in _HIDING_ATTRIBUTES and not is_instance(owner, place):
                self._note_unclear()
        else:
            self._later(self._follow, own, Mention((), Need.CALL, place.function, not place.is_given))
        if own or is_imported(owner, place):
            return
        is_namesake = is_called and getattr(place.function, "name", "") == name and "." in place.inside
        if is_namesake and place.function and name not in _COMMON_METHODS and not isinstance(owner, ast.Call):
            self._note_call(place.function, Mention((), Need.CALL, place.function, True))  # `self.left.height()`
        if name not in self._wanted:
            self._wanted.add(name)
            for member in self._members[name]:
                self._later(self._follow, member, Mention((), Need.READ, None, not place.is_given))

    def _name(self, name: str, place: CodePosition, reference: Mention) -> None:
        reference = reference._replace(attributes=reference.attributes[:_MOST_ATTRIBUTES])
        if binding := place.namespace.find(name, place.moment):
            self._later(self._follow, binding, reference)
            return
        every_star = (module for space in place.namespace.outwards() for module in space.starred)
        starred = list(islice(every_star, _MOST_STAR_IMPORTS))
        if next(every_star, None):
            self._note_unclear()
        libraries = [module for module in starred if not self._program.module(module)]
        for module in starred:
            self._later(self._import_if_own, module, name, reference)
        own = (self._program.module(module) for module in starred)
        if not reference.is_students or any(module and module.find(name) for module in own):
            return
        dotted = ".".join([name, *reference.attributes])
        self._library(full_name(dotted), reference)
        for module in libraries:
            if len(libraries) == 1 and name not in BUILTINS:
                self._library(f"{module}.{dotted}", reference)
            elif reference.need is not Need.MAKE:  # It may come from another module, so only its full name counts.
                self._note(f"{module}.{name}")
        if len(libraries) > 1 and name not in BUILTINS:
            self._note_unclear()

    def _import_if_own(self, module: str, name: str, reference: Mention) -> None:
        if namespace := self._program.module(module):
            self._name(name, CodePosition(namespace, Lines("")), reference)

    def _import(self, dotted: str, reference: Mention) -> None:
        parts = [*dotted.split("."), *reference.attributes]
        for length in range(len(parts) - 1, 0, -1):
            if self._program.module(module := ".".join(parts[:length])):
                self._import_if_own(module, parts[length], reference._replace(attributes=tuple(parts[length + 1 :])))
                return
        self._library(".".join(parts).removeprefix("builtins."), reference)

    def _library(self, dotted: str, reference: Mention) -> None:
        """Note the use of a builtin or of something imported, and of each module around it."""
        parts = dotted.split(".")
        makes_an_object = parts[-1][:1].isupper() or parts[-1] == "make_pipeline"
        if not reference.is_students or (reference.need is Need.MAKE and not makes_an_object):
            return
        for length in range(1, len(parts) + 1):
            self._note(name := ".".join(parts[:length]))
            if name in _HIDING:
                self._note_unclear()
        self._note(parts[-1] if parts[-1] not in BUILTINS else dotted)
        if len(parts) > 1:
            self._note(f".{parts[-1]}")

    def _follow(self, binding: Binding, reference: Mention) -> None:
        """Go from a name to what it stands for."""
        value, place = binding.value, binding.place
        is_target = reference.need is Need.COMPUTE and not reference.is_students
        if binding.earlier:
            self._later(self._follow, binding.earlier, reference)
        if binding.imported:
            if is_target and not self._program.module(binding.imported.partition(".")[0]):
                self.is_defined = True
                self._site = Use(place.lines.at(binding.statement or ast.Pass()), "")
                reference = reference._replace(is_students=not place.is_given)
            self._import(binding.imported, reference)
        elif isinstance(value, DEFINITIONS):
            self._definition(value, place, reference)
        elif reference.need is Need.COMPUTE and binding.statement:
            self.is_defined = True
            self._later(self._read, binding.statement, place, Need.COMPUTE)
            if value and reference.attributes:
                self._later(self._held, value, place, reference._replace(need=Need.READ))
        elif value:
            self.is_defined = self.is_defined or is_target
            self._later(self._held, value, place, reference._replace(is_students=reference.is_students or is_target))

    def _held(self, node: ast.AST, place: CodePosition, reference: Mention) -> None:
        """Follow the functions and objects that a value holds, but not the work that went into it."""
        if not place.is_given and hasattr(node, "lineno") and reference.is_students:
            self._site = Use(place.lines.at(node), place.inside)
        start, attributes = split_attributes(node)
        whole = reference._replace(attributes=())
        if isinstance(start, ast.Name):
            is_walking = bool(attributes) and place.function is not None and reference.attributes[:1] == attributes[:1]
            if not is_walking:  # As in `node = node.next`.
                self._name(start.id, place, reference._replace(attributes=attributes + reference.attributes))
        elif isinstance(node, ast.Lambda):
            self._note("lambda")
            self._note_call(node, reference)
            self._later(self._function, node, place)
        elif isinstance(node, ast.Call) and place.function is None:
            is_called = reference.need is Need.CALL and not reference.attributes
            maker = node.func
            if isinstance(maker, ast.Attribute) and maker.attr in ("fit", "to"):  # These return their object.
                self._later(self._held, maker.value, place, reference)
                return
            self._later(self._held, maker, place, whole._replace(need=Need.CALL if is_called else Need.MAKE))
            if is_called or wraps_functions(maker):
                for argument in [*node.args, *(word.value for word in node.keywords)]:
                    self._later(self._held, argument, place, whole._replace(need=Need.READ))
        elif isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict | ast.IfExp | ast.BoolOp | ast.Subscript):
            for child in live_children(node):
                self._later(self._held, child, place, whole)

    def _note_call(self, callee: ast.AST, reference: Mention) -> None:
        if reference.caller and self._site and not reference.attributes:
            self.calls[reference.caller].setdefault(callee, self._site)

    def _definition(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, place: CodePosition, reference: Mention
    ) -> None:
        if reference.need is Need.MAKE and not isinstance(node, ast.ClassDef) and not returns_a_function(node):
            return
        place = place._replace(is_given=place.is_given or node in self._program.given)
        if reference.is_students and (place.is_given or node.name not in BUILTINS | LIBRARIES):
            self._note(node.name)
        is_target = reference.need is Need.COMPUTE and not reference.is_students
        for decorator in node.decorator_list:
            self._later(self._read, decorator, place, Need.READ)
        if not isinstance(node, ast.ClassDef):
            self.is_defined = self.is_defined or is_target
            self._note_call(node, reference)
            self._later(self._function, node, place)
            return
        namespace = self._classes.inside(node, place).namespace
        if is_target and reference.attributes:
            if member := self._classes.member(namespace, reference.attributes[0]):
                self._later(self._follow, member, reference._replace(attributes=reference.attributes[1:]))
            self._later(self._class, node, place, False)
            return
        self._later(self._class, node, place, True)
        if is_target:
            self.is_defined = True
            lineage = reversed(self._classes.lineage(namespace))
            in_force = {name: history[-1] for space in lineage for name, history in space.bindings.items()}
            for member in in_force.values():
                self._later(self._follow, member, reference)

    def _class(self, node: ast.ClassDef, around: CodePosition, is_built: bool) -> None:
        """Make a class's members reachable by their names. Those such as `__init__` run unasked once it is built."""
        self._site = None if around.is_given else Use(around.lines.at(node), node.name)
        self._note("class")
        inside = self._classes.inside(node, around)
        for base in node.bases:
            self._later(self._read, base, around, Need.READ)
        members = [(name, history[-1]) for name, history in inside.namespace.bindings.items()]
        for name, member in [*members, *set_on_instance(inside)]:
            self._members[name].append(member)
            if name in self._wanted or (is_built and name.startswith("__")):
                self._later(self._follow, member, Mention((), Need.READ, None, not around.is_given))

    def _function(self, node: Function, around: CodePosition) -> None:
        place = enter_function(node, around)
        for default in filter(None, [*node.args.defaults, *node.args.kw_defaults]):
            self._read(default, around._replace(inside=place.inside), Need.READ)
        for statement in until_jump(node.body):
            self._read(statement, place, Need.READ)
