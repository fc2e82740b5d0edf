"""Reads from bytecode which names some code uses."""

import dis
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType

_UNBOUNDED = ("IMPORT_NAME", "LOAD_BUILD_CLASS", "MATCH_CLASS")  # Instructions that reach what no name tells of.


@dataclass
class Mentions:
    """The names that some code reads or sets."""

    variables: set[str] = field(default_factory=set)  # Local ones, and those that nested functions share.
    shared: set[str] = field(default_factory=set)  # Only those that nested functions share.
    globals: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    is_unbounded: bool = False  # It may also reach things that these names do not lead to.

    def add(self, instruction: dis.Instruction) -> None:
        """Note the names in one instruction."""
        names = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
        if instruction.opname in _UNBOUNDED:
            self.is_unbounded = True
        elif instruction.opcode in dis.hasname:
            is_global = instruction.opname.endswith(("_GLOBAL", "_NAME"))
            (self.globals if is_global else self.attributes).update(names)
        elif instruction.opcode in dis.haslocal:
            self.variables.update(names)
        elif instruction.opcode in dis.hasfree:
            self.variables.update(names)
            self.shared.update(names)


@lru_cache(maxsize=256)
def mentions_by_line(code: CodeType) -> dict[int | None, Mentions]:
    """The names on each line of some code, without those of the functions inside it."""
    by_line: dict[int | None, Mentions] = defaultdict(Mentions)
    for instruction in dis.get_instructions(code):
        by_line[instruction.positions.lineno if instruction.positions else None].add(instruction)
    return dict(by_line)
