"""Works out, from the instructor's notebook, which names each plain sealed test takes from where.

A test that says `accuracy(predict(X), y) > 0.9` gets only `predict` from the student. The judge makes the rest
itself, by running the statements of given cells that set them.
"""

import ast
import builtins
import re
from dataclasses import dataclass
from enum import IntEnum

from autograder.code.statements import DEFINITIONS, Statement, needed, statements_of
from autograder.course.dependencies import Dependencies
from autograder.course.model import Cell, Role, Template
from autograder.engine.job import Seal
from autograder.inlining.test_parts import needs_the_judge, parts_of

_SEEDS = re.compile(r"seed\w*\(")
_WRITES = re.compile(r"\s*%%(?:write)?file[ \t]+([\w./]+\.py)[ \t]*\n")
_GLOBAL = re.compile(r"\bglobal\s+([\w, ]+)")


class Trust(IntEnum):
    """How much a test takes from the notebook. Each gets the least with which the reference passes it."""

    ANSWERS = 0  # What rests on an answer, and classes.
    DATA = 1  # Also given data and the random stream, as where the student's code is meant to share them.
    HELPERS = 2  # Also the given functions that assert nothing.
    NEVER = 3  # Not for a test: marks a name that the judge always makes itself.


@dataclass(frozen=True)
class _TestPlan:
    given_before: int  # How many of the notebook's given statements come before it.
    trust_needed: dict[str, Trust]  # For each name set so far, the trust from which it is borrowed.
    shared: frozenset[str]
    watched: tuple[str, ...]
    builtins: tuple[str, ...]
    is_seeded: bool


class Seals:
    """The plan for one notebook of an assignment."""

    def __init__(self, template: Template) -> None:
        self._dependencies = Dependencies()
        self._given: list[Statement] = []  # What the judge could run.
        self._needed: set[int] = set()  # The positions of those that it does.
        self._trust_needed: dict[str, Trust] = {}
        self._from_given_cells: set[str] = set()
        self._text = ""  # Of the code so far that is not a test's.
        self._words_in_answers = set(re.findall(r"\w+", "\n".join(template.reference.values())))
        self._plans: dict[str, _TestPlan] = {}
        for cell in template.cells if any(map(needs_the_judge, template.cells)) else ():
            if cell.kind == "code":
                self._follow(cell, template.reference.get(cell.grade_id, cell.source))
        self._watched = {name for plan in self._plans.values() for name in plan.watched}

    def seal(self, test: str, *, after: str, trust: Trust) -> Seal:
        """The seal of one test. `after` is the sealed test that runs before it, if any."""
        plan, start = self._plans[test], self._plans[after].given_before if after else 0
        statements = (self._given[position] for position in range(start, plan.given_before) if position in self._needed)
        return Seal(
            given=tuple((one.source, tuple(sorted(one.binds | self._data(one.alters)))) for one in statements),
            borrowed=frozenset(name for name, needs in plan.trust_needed.items() if trust >= needs),
            shared=plan.shared,
            watched=plan.watched,
            builtins=plan.builtins,
            is_seeded=plan.is_seeded,
            follows_generators=plan.is_seeded or trust >= Trust.DATA,
        )

    def watched_in(self, given_cell: Cell) -> tuple[str, ...]:
        """The names that a given cell sets and that some test watches."""
        statements = statements_of(given_cell.source) if self._watched else ()
        return tuple(sorted(self._watched & {name for one in statements for name in one.binds | one.alters}))

    def _data(self, names: frozenset[str]) -> frozenset[str]:
        return names - self._dependencies.imported

    def _follow(self, cell: Cell, source: str) -> None:
        is_test = cell.role is Role.TEST
        statements = statements_of(parts_of(cell).plain if is_test else source)
        if needs_the_judge(cell):
            self._plan(cell.grade_id, statements)
        self._text += "" if is_test else f"\n{source}"
        is_given = not is_test and not cell.role.is_answer
        if is_given and (writes := _WRITES.match(source)):
            self._needed.add(len(self._given))
            statements = statements_of(
                f"__import__('pathlib').Path({writes[1]!r}).write_text({source[writes.end() :]!r})"
            )
        for statement in statements:
            self._dependencies.follow(statement, cell.grade_id if cell.role.is_answer else "")
            names = statement.binds | self._data(statement.alters)
            is_helper = is_test and isinstance(statement.node, DEFINITIONS)
            if cell.grade_id in self._plans:  # The judge keeps what a sealed test sets, for the next.
                self._trust_needed |= dict.fromkeys(statement.binds, Trust.NEVER)
            elif statement.is_import or ((is_given or is_helper) and self._is_independent(statement)):
                if statement.source.startswith("sys.path"):  # It says where the instructor's own modules are.
                    self._needed.add(len(self._given))
                self._given.append(statement)
                self._trust_needed |= dict.fromkeys(names, _trust_needed(statement))
            else:
                self._trust_needed |= dict.fromkeys(names, Trust.ANSWERS)
            if is_given:
                self._from_given_cells |= names
            else:
                self._from_given_cells -= names if not statement.is_import else set()

    def _is_independent(self, statement: Statement) -> bool:
        """Whether the judge can make for itself what a given statement makes."""
        if isinstance(statement.node, ast.ClassDef):  # It stays where its objects are, unless it only serves tests.
            return _asserts(statement.node) and statement.binds.isdisjoint(self._words_in_answers)
        if isinstance(statement.node, DEFINITIONS):
            return True
        return not self._dependencies.origin_of(statement.reads | statement.alters).all

    def _plan(self, test: str, statements: tuple[Statement, ...]) -> None:
        reads = {name for statement in statements for name in statement.reads}
        binds = {name for statement in statements for name in statement.binds}
        own = {name for name, needs in self._trust_needed.items() if needs > Trust.ANSWERS}
        self._needed.update(needed(self._given, self._data(frozenset(reads & own)))[0])
        used = reads.union(*(self._given[position].reads for position in self._needed))
        # `matplotlib.axes` exists only once something like `matplotlib.pyplot` has been imported.
        imports = [one for one in (*self._given, *statements) if one.is_import and one.binds & {*used, "*"}]
        whole = {name for one in imports if isinstance(one.node, ast.Import) for name in _modules(one)}
        for position, one in enumerate(self._given):
            if one in imports or any(name.partition(".")[0] in whole for name in _modules(one)):
                self._needed.add(position)
        read_by_functions = self._dependencies.read_when_called(reads)
        rebound = {name for names in _GLOBAL.findall(self._text) for name in re.findall(r"\w+", names)}
        nodes = [node for statement in statements if statement.node for node in ast.walk(statement.node)]
        local = {node.arg for node in nodes if isinstance(node, ast.arg)} | binds
        local |= {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
        # A test may also set a name through its text, as `mock.patch("__main__.f")` does.
        texts = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
        sets = binds.union(text.removeprefix("__main__.") for text in texts) - self._dependencies.imported
        # After `from numpy import *` there is no telling which builtins the instructor means.
        real = set() if "*" in self._trust_needed else (reads & vars(builtins).keys()) - local
        self._plans[test] = _TestPlan(
            given_before=len(self._given),
            trust_needed=dict(self._trust_needed),
            shared=frozenset((read_by_functions & sets) - _imports(statements) | rebound),
            watched=tuple(sorted((reads | read_by_functions) & self._from_given_cells)),
            builtins=tuple(sorted(real - self._trust_needed.keys())),
            is_seeded=bool(_SEEDS.search(self._text)),
        )


def _imports(statements: tuple[Statement, ...]) -> set[str]:
    return {name for statement in statements if statement.is_import for name in statement.binds}


def _modules(statement: Statement) -> list[str]:
    """Those that an import names."""
    if isinstance(statement.node, ast.ImportFrom):
        return [statement.node.module or ""]
    return [alias.name for alias in statement.node.names] if isinstance(statement.node, ast.Import) else []


def _asserts(definition: ast.stmt) -> bool:
    nodes = list(ast.walk(definition))
    calls = (ast.unparse(node.func).lower() for node in nodes if isinstance(node, ast.Call))
    return any(isinstance(node, ast.Assert) for node in nodes) or any("assert" in call for call in calls)


def _trust_needed(statement: Statement) -> Trust:
    """The trust from which the names that a given statement sets are taken from the notebook."""
    if isinstance(statement.node, ast.ClassDef):
        return Trust.DATA
    if isinstance(statement.node, DEFINITIONS):
        return Trust.NEVER if _asserts(statement.node) else Trust.HELPERS
    return Trust.NEVER if statement.is_import else Trust.DATA
