"""The student's classes: their members, their bases and their instances."""

import ast

from .bindings import Binding, CodePosition, NameTable, enter_class, is_instance

_MOST_BASES = 20


class Classes:
    """The classes met so far, each read once."""

    def __init__(self) -> None:
        self._places: dict[ast.AST, CodePosition] = {}

    def of(self, owner: ast.AST, place: CodePosition) -> NameTable | None:
        """The student's class that an expression plainly is, or is an instance of."""
        if is_instance(owner, place):
            return next(space.parent for space in place.namespace.outwards() if space.instance)
        for _ in range(2):  # From a variable to its class.
            owner = owner.func if isinstance(owner, ast.Call) else owner
            binding = place.namespace.find(owner.id, place.moment) if isinstance(owner, ast.Name) else None
            if binding is None or binding.value is None:
                break
            owner, place = binding.value, binding.place
            if isinstance(owner, ast.ClassDef):
                return self.inside(owner, place).namespace
        return None

    def inside(self, node: ast.ClassDef, around: CodePosition) -> CodePosition:
        """The place of a class's body."""
        if node not in self._places:
            self._places[node] = enter_class(node, around)
            for base in node.bases:
                binding = around.namespace.find(base.id, around.moment) if isinstance(base, ast.Name) else None
                self._places[node].namespace.bases += filter(None, [binding])
        return self._places[node]

    def lineage(self, namespace: NameTable | None) -> list[NameTable]:
        """A class and its bases, nearest first."""
        classes = [namespace] if namespace else []
        for current in classes:
            for base in current.bases:
                if isinstance(base.value, ast.ClassDef) and len(classes) < _MOST_BASES:
                    classes.append(self.inside(base.value, base.place).namespace)
        return classes

    def member(self, namespace: NameTable | None, name: str) -> Binding | None:
        """A member of a class, or of its nearest base that has one."""
        return next((space.bindings[name][-1] for space in self.lineage(namespace) if name in space.bindings), None)
