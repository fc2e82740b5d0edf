"""Keeps the libraries that the server has imported out of a notebook's sight until the notebook imports them.

The server records what each module imports. Before a fork they all leave `sys.modules`, and an import in the child
brings back just those that it would have loaded.
"""

import builtins
import copy
import importlib
import importlib.util
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import ModuleSpec
from itertools import islice, takewhile
from types import ModuleType
from typing import Any


class Preloaded:
    def __init__(self) -> None:
        self.hidden: dict[str, ModuleType] = {}
        self._needs: dict[str, set[str]] = defaultdict(set)
        self._always_visible: set[str] = set()
        self._requested: set[str] = set()
        self._plans: dict[str, tuple[list[str], list[str]]] = {}
        self._children: dict[str, list[str]] = {}
        self._detached: dict[str, ModuleType] = {}  # Hidden modules, each with the visible package that had it.
        self._import, self._import_module = builtins.__import__, importlib.import_module
        self._is_recording = self._is_hiding = False

    def start_recording(self) -> None:
        def import_(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
            def targets() -> list[str]:
                base = importlib.util.resolve_name("." * level + name, globals.get("__package__") if level else None)
                listed = getattr(sys.modules[base], "__all__", ()) if "*" in (fromlist or ()) else fromlist
                return [base, *(f"{base}.{item}" for item in listed or ())]

            return self._recorded(lambda: self._import(name, globals, locals, fromlist, level), targets)

        def import_module(name: str, package: str | None = None) -> Any:
            def targets() -> list[str]:
                return [importlib.util.resolve_name(name, package)]

            return self._recorded(lambda: self._import_module(name, package), targets)

        builtins.__import__, importlib.import_module, self._is_recording = import_, import_module, True

    def stop_recording(self) -> None:
        builtins.__import__, importlib.import_module = self._import, self._import_module
        self._is_recording = False  # For the modules that have kept one of the two functions.

    def _recorded(self, load: Callable[[], Any], targets: Callable[[], list[str]]) -> Any:
        known, module = len(sys.modules), load()
        if self._is_recording:
            try:
                found = [name for name in targets() if name in sys.modules]
            except (ImportError, LookupError, TypeError):  # An odd relative import.
                found = []
            self._needs[_module_being_run()].update(found)
            # Compiled modules import others, and make their own, without coming through here.
            new = set(islice(reversed(sys.modules), max(0, len(sys.modules) - known)))
            for name in new.intersection(found):
                self._needs[name] |= new.difference(found)
        return module

    def load(self, name: str) -> None:
        """Import a module that notebooks are likely to ask for."""
        for end in [*(place for place, letter in enumerate(name) if letter == "."), len(name)]:
            if name[:end] not in sys.modules or "." not in name[:end]:
                self._requested.add(name[:end])
            importlib.import_module(name[:end])

    def keep_visible(self, *, but: str) -> None:
        """What has been imported so far stays in sight, as a kernel has much the same. One package does not."""
        self._always_visible = {name for name in sys.modules if name.partition(".")[0] != but}

    def hide(self) -> None:
        if self._is_hiding:
            return
        self._is_hiding = True
        reachable = set[str]().union(*self._needs.values())
        for name in reachable.difference(self._always_visible):
            if getattr(sys.modules.get(name), "__dict__", {}).get("__spec__") and not name.startswith("autograder."):
                self.hidden[name] = sys.modules.pop(name)
        for name in [name for name in sys.modules if name.rpartition(".")[0] in self.hidden]:
            self.hidden[name] = sys.modules.pop(name)  # It has no spec, and cannot be imported but with its package.
            self._needs[name.rpartition(".")[0]].add(name)
        self._children = defaultdict(list)
        for name in self.hidden:
            self._children[name.rpartition(".")[0]].append(name)
        self._detach(name for name in self.hidden if name.rpartition(".")[0] in sys.modules)
        self._plans = {name: self._plan(name) for name in self._requested & self.hidden.keys()}
        sys.meta_path.insert(0, self)

    def reveal_all(self) -> None:
        if self._is_hiding:
            sys.meta_path.remove(self)
            self._reveal(list(self.hidden), ())
            self._is_hiding = False

    def _plan(self, name: str) -> tuple[list[str], list[str]]:
        """The hidden modules that importing this one loads, and the submodules of those that it does not."""
        found, waiting = {name}, [name]
        while waiting:
            module = waiting.pop()
            for needed in (module.rpartition(".")[0], *self._needs.get(module, ())):
                if needed in self.hidden and needed not in found:
                    found.add(needed)
                    waiting.append(needed)
        left = [child for module in found for child in self._children.get(module, ()) if child not in found]
        return sorted(found), left

    def _reveal(self, names: Sequence[str], left: Iterable[str]) -> None:
        for name in names:
            if name in self.hidden:
                sys.modules.setdefault(name, self.hidden.pop(name))
        for name in [name for name in self._detached if name not in self.hidden]:
            vars(self._detached.pop(name))[name.rpartition(".")[2]] = sys.modules.get(name)
        self._detach(left)

    def _detach(self, names: Iterable[str]) -> None:
        """Take hidden modules off their packages, where `import a` would otherwise give `a.b` too."""
        for name in names:
            package, _, attribute = name.rpartition(".")
            members = getattr(sys.modules.get(package), "__dict__", {})
            if name in self.hidden and members.get(attribute) is self.hidden[name]:
                del members[attribute]
                self._detached[name] = sys.modules[package]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """The import system's question, to which a hidden module is the answer."""
        if name not in self.hidden:
            return None
        if path is None and name not in sys.stdlib_module_names and _is_shadowed(name):
            for other in [other for other in self.hidden if other.partition(".")[0] == name]:
                del self.hidden[other]
            return None
        spec: ModuleSpec = copy.copy(getattr(self.hidden[name], "__spec__", None) or ModuleSpec(name, None))
        spec.name, spec.loader = name, _Revealer(self, name, spec.loader)  # type: ignore[assignment]
        return spec

    def reveal(self, name: str) -> None:
        sys.modules.pop(name, None)  # The empty module that the import system made.
        self._reveal(*(self._plans.get(name) or self._plan(name)))


def _is_shadowed(name: str) -> bool:
    """Whether a folder that comes before the installed packages has a module of this name."""
    folders = takewhile(lambda folder: not str(folder).endswith("-packages"), sys.path)
    own = (os.path.join(folder, name) for folder in folders if not str(folder).startswith(sys.base_prefix))
    return any(os.path.isfile(f"{stem}.py") or os.path.isfile(f"{stem}/__init__.py") for stem in own)


def _module_being_run() -> str:
    """The innermost module whose top level is running. An import in a function counts for that, not for its own."""
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


class _Revealer:
    """The loader of a hidden module. For all but loading, it passes for the module's real loader."""

    def __init__(self, modules: Preloaded, name: str, real: Any) -> None:
        self._modules, self._name, self._real = modules, name, real

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._name in self._modules.hidden:
            self._modules.reveal(self._name)
        if module is not sys.modules.get(self._name):  # Whoever made it by hand gets the real one's contents.
            vars(module).update(getattr(sys.modules.get(self._name), "__dict__", {}))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


preloaded = Preloaded()
