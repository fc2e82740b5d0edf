"""Keeps the libraries that the server has imported out of a notebook's sight until the notebook imports them.

A test may assert that `"sklearn" not in sys.modules`, and `import matplotlib` alone must not give `matplotlib.pyplot`.
So the server records what each module imports. Before a fork they all leave `sys.modules`, and an import in the child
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
from typing import Any, NamedTuple


class _RevealPlan(NamedTuple):
    """What importing one hidden module must do."""

    reveal: list[str]  # The hidden modules that a real import would load.
    detach: list[str]  # Their hidden submodules that it would not load.


class Preloaded:
    """The record of the server's imports, and the import finder that hands the hidden modules back."""

    def __init__(self) -> None:
        self.hidden: dict[str, ModuleType] = {}  # Imported, but out of `sys.modules`.
        self._needs: dict[str, set[str]] = defaultdict(set)  # What importing each module also imports.
        self._always_visible: set[str] = set()
        self._requested: set[str] = set()  # The modules whose plans are worth making before a fork.
        self._plans: dict[str, _RevealPlan] = {}
        self._submodules: dict[str, list[str]] = {}  # The hidden ones, by package.
        self._detached: dict[str, ModuleType] = {}  # Hidden modules, each with the visible package that had it.
        self._import, self._import_module = builtins.__import__, importlib.import_module
        self._is_recording = self._is_hiding = False

    def start_recording(self) -> None:
        """Wrap both ways to import, so as to note which modules each module needs."""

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

        builtins.__import__, importlib.import_module = import_, import_module
        self._is_recording = True

    def stop_recording(self) -> None:
        """Put Python's own import functions back."""
        builtins.__import__, importlib.import_module = self._import, self._import_module
        self._is_recording = False  # For the modules that have kept one of the two functions.

    def _recorded(self, load: Callable[[], Any], targets: Callable[[], list[str]]) -> Any:
        """Do one import by calling `load`, and note that the importer needs the modules that `targets` names."""
        count_before = len(sys.modules)
        module = load()
        if self._is_recording:
            try:
                imported = [name for name in targets() if name in sys.modules]
            except (ImportError, LookupError, TypeError):  # An odd relative import.
                imported = []
            self._needs[_module_being_run()].update(imported)
            # Compiled modules import others, and make their own, without coming through here.
            new = set(islice(reversed(sys.modules), max(0, len(sys.modules) - count_before)))
            for name in new.intersection(imported):
                self._needs[name] |= new.difference(imported)
        return module

    def load(self, name: str) -> None:
        """Import a module that notebooks are likely to ask for, and each package above it."""
        parts = name.split(".")
        for depth in range(1, len(parts) + 1):
            partial_name = ".".join(parts[:depth])
            if depth == 1 or partial_name not in sys.modules:
                self._requested.add(partial_name)
            importlib.import_module(partial_name)

    def keep_visible(self, *, but: str) -> None:
        """Keep all modules imported so far visible, except the package `but`. A real kernel has much the same."""
        self._always_visible = {name for name in sys.modules if name.partition(".")[0] != but}

    def hide(self) -> None:
        """Take the preloaded modules out of `sys.modules`, and start answering imports of them."""
        if self._is_hiding:
            return
        self._is_hiding = True
        reachable = set[str]().union(*self._needs.values())
        for name in reachable.difference(self._always_visible):
            has_spec = getattr(sys.modules.get(name), "__dict__", {}).get("__spec__")
            if has_spec and not name.startswith("autograder."):
                self.hidden[name] = sys.modules.pop(name)
        for name in [name for name in sys.modules if name.rpartition(".")[0] in self.hidden]:
            self.hidden[name] = sys.modules.pop(name)  # It has no spec, and cannot be imported but with its package.
            self._needs[name.rpartition(".")[0]].add(name)
        self._submodules = defaultdict(list)
        for name in self.hidden:
            self._submodules[name.rpartition(".")[0]].append(name)
        self._detach(name for name in self.hidden if name.rpartition(".")[0] in sys.modules)
        self._plans = {name: self._plan(name) for name in self._requested & self.hidden.keys()}
        sys.meta_path.insert(0, self)

    def reveal_all(self) -> None:
        """Undo `hide`, so that the server can import more."""
        if self._is_hiding:
            sys.meta_path.remove(self)
            self._reveal(list(self.hidden), ())
            self._is_hiding = False

    def _plan(self, name: str) -> _RevealPlan:
        """Work out from the record what importing this hidden module must do."""
        imported, waiting = {name}, [name]
        while waiting:
            module = waiting.pop()
            for needed in (module.rpartition(".")[0], *self._needs.get(module, ())):
                if needed in self.hidden and needed not in imported:
                    imported.add(needed)
                    waiting.append(needed)
        others = [sub for module in imported for sub in self._submodules.get(module, ()) if sub not in imported]
        return _RevealPlan(sorted(imported), others)

    def _reveal(self, names: Sequence[str], detach: Iterable[str]) -> None:
        """Put modules back in `sys.modules` and on their packages, and take those in `detach` off theirs."""
        for name in names:
            if name in self.hidden:
                sys.modules.setdefault(name, self.hidden.pop(name))
        for name in [name for name in self._detached if name not in self.hidden]:
            vars(self._detached.pop(name))[name.rpartition(".")[2]] = sys.modules.get(name)
        self._detach(detach)

    def _detach(self, names: Iterable[str]) -> None:
        """Take hidden modules off their packages, where `import a` would otherwise give `a.b` too."""
        for name in names:
            package, _, attribute = name.rpartition(".")
            members = getattr(sys.modules.get(package), "__dict__", {})
            if name in self.hidden and members.get(attribute) is self.hidden[name]:
                del members[attribute]
                self._detached[name] = sys.modules[package]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """For the import system: the spec of a hidden module, with a loader that reveals it. None for any other.

        If the notebook has a module of its own by that name, the hidden one is dropped instead.
        """
        if name not in self.hidden:
            return None
        if path is None and name not in sys.stdlib_module_names and _is_shadowed(name, self.hidden[name]):
            for other in [other for other in self.hidden if other.partition(".")[0] == name]:
                del self.hidden[other]
            return None
        spec: ModuleSpec = copy.copy(getattr(self.hidden[name], "__spec__", None) or ModuleSpec(name, None))
        spec.name, spec.loader = name, _RevealingLoader(self, name, spec.loader)  # type: ignore[assignment]
        return spec

    def reveal(self, name: str) -> None:
        """Bring back a hidden module, with all that importing it would have loaded."""
        sys.modules.pop(name, None)  # The empty module that the import system made.
        plan = self._plans.get(name) or self._plan(name)
        self._reveal(plan.reveal, plan.detach)


def _is_shadowed(name: str, module: ModuleType) -> bool:
    """Whether a folder that comes before the installed packages has another module of this name."""
    folders = takewhile(lambda folder: not str(folder).endswith("-packages"), sys.path)
    stems = (os.path.join(folder, name) for folder in folders if not str(folder).startswith(sys.base_prefix))
    files = (file for stem in stems for file in (f"{stem}/__init__.py", f"{stem}.py") if os.path.isfile(file))
    return next(files, None) not in (None, vars(module).get("__file__"))  # It may itself lie on PYTHONPATH.


def _module_being_run() -> str:
    """The name of the innermost module whose top level is running.

    An import inside a function counts for that module, and not for the one that defines the function.
    """
    frame = sys._getframe()
    while frame.f_back and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))


class _RevealingLoader:
    """The loader of a hidden module. It reveals the module, and leaves everything else to the real loader."""

    def __init__(self, modules: Preloaded, name: str, real: Any) -> None:
        self._modules, self._name, self._real = modules, name, real

    def create_module(self, spec: ModuleSpec) -> None:
        """Let the import system make an empty module, which `exec_module` replaces."""
        return

    def exec_module(self, module: ModuleType) -> None:
        """Reveal the module, in place of running its code."""
        if self._name in self._modules.hidden:
            self._modules.reveal(self._name)
        # An import drops the empty module for the real one. Whoever made it by hand needs the real one's contents.
        is_being_imported = getattr(module.__spec__, "_initializing", False)
        if not is_being_imported and module is not sys.modules.get(self._name):
            vars(module).update(getattr(sys.modules.get(self._name), "__dict__", {}))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)


preloaded = Preloaded()
