"""Imports the instructor's worked modules from text, in place of any student's files of the same names.

A top-level name of such a module is an answer, with an id such as "metrics.py:recall".
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

from ..code.imports import module_name

WORKED = "__worked_module__"  # A global that marks each module which was made here.


class WorkedModules(MetaPathFinder, Loader):
    """One set of worked modules, by path. Each is run when it is first imported, and once."""

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._paths = {module_name(path): path for path in sources}
        self._sources = sources
        self._packages = {name.partition(".")[0] for name in self._paths}
        self.loaded: dict[str, ModuleType] = {}  # With the packages around them, which hold them as attributes.

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Make `import` find these modules inside the `with` block, and leave `sys.modules` as it was afterwards."""
        if not self._sources:
            yield
            return
        displaced = self._take_out()
        sys.modules.update(self.loaded)
        sys.meta_path.insert(0, self)
        try:
            yield
        finally:
            sys.meta_path.remove(self)
            self.loaded = self._take_out()
            sys.modules.update(displaced)

    def _take_out(self) -> dict[str, ModuleType]:
        names = [name for name in sys.modules if name.partition(".")[0] in self._packages]
        return {name: sys.modules.pop(name) for name in names}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Claim a worked module, or a package around one that has no `__init__.py` of its own on the disk."""
        from importlib.machinery import PathFinder

        is_package = any(name.startswith(f"{fullname}.") for name in self._paths)
        own_path = self._paths.get(fullname)
        if own_path is None and (not is_package or PathFinder.find_spec(fullname, path)):
            return None
        spec = ModuleSpec(fullname, self, origin=own_path)
        if is_package or (own_path and own_path.endswith("__init__.py")):
            spec.submodule_search_locations = [fullname.replace(".", "/")]
        return spec

    def exec_module(self, module: ModuleType) -> None:
        """Run a module's text."""
        if path := self._paths.get(module.__name__):
            vars(module).update({"__file__": path, WORKED: True})
            exec(compile(self._sources[path], "<hidden test>", "exec", dont_inherit=True), vars(module))
