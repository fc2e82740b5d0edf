"""Works out, from the instructor's notebook, which names a plain sealed test borrows and which the judge makes.

A test that says `accuracy(predict(X), y) > 0.9` gets only `predict` from the student. The judge makes the rest
itself, by running the statements of given cells that set them.
"""

import ast
import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from autograder.code.calls import asserts
from autograder.code.imports import modules_named
from autograder.code.lines import words_in
from autograder.code.magics import WrittenModule, written_module
from autograder.code.names import local_names, names_of
from autograder.code.statements import Statement, needed, statements_of
from autograder.code.syntax import DEFINITIONS, all_nodes, strings_in
from autograder.course.dependencies import Dependencies
from autograder.course.model import Cell, Role, Template
from autograder.engine.job import Seal
from autograder.inlining.test_parts import needs_the_judge, parts_of

_SEEDS = re.compile(r"seed\w*\(")


class Trust(IntEnum):
    """How much a test takes from the notebook. Each gets the least with which the reference passes it."""

    ANSWERS = 0  # What rests on an answer, and classes.
    DATA = 1  # Also given data and the random stream, as where the student's code is meant to share them.
    HELPERS = 2  # Also the given functions that assert nothing.
    NEVER = 3  # Not for a test: marks a name that the judge always makes itself.


@dataclass(frozen=True)
class _TestPlan:
    """What holds for one sealed test at any trust. The last four fields are those of its `Seal`."""

    given_before: int  # How many of the statements that the judge could run come before the test.
    trust_needed: dict[str, Trust]  # For each name set so far, the lowest trust at which it is borrowed.
    shared: frozenset[str]
    watched: tuple[str, ...]
    builtins: tuple[str, ...]
    is_seeded: bool


class Seals:
    """The seals of one notebook's tests.

    It follows the instructor's notebook from the top, noting for each name whether the judge could make it. At each
    sealed test it picks the statements that the judge must run for that test, and saves the rest as a `_TestPlan`.
    """

    def __init__(self, template: Template) -> None:
        self._dependencies = Dependencies()
        self._given: list[Statement] = []  # The statements that the judge could run.
        self._to_run: set[int] = set()  # The positions in `_given` of those that it must.
        self._trust_needed: dict[str, Trust] = {}
        self._from_given_cells: set[str] = set()  # The names that a given cell was the last to set.
        self._declared_global: set[str] = set()  # The names that the notebook's functions may set.
        self._is_seeded = False
        self._words_in_answers = words_in("\n".join(template.reference.values()))
        self._plans: dict[str, _TestPlan] = {}
        if any(map(needs_the_judge, template.cells)):
            for cell in template.cells:
                if cell.kind == "code" and cell.role is Role.TEST:
                    self._follow_test(cell)
                elif cell.kind == "code":
                    self._follow_code(cell, template.reference.get(cell.grade_id, cell.source))
        self._watched = {name for plan in self._plans.values() for name in plan.watched}

    def seal(self, test: str, *, after: str, trust: Trust) -> Seal:
        """The seal of one test. `after` is the sealed test that runs before it, if any."""
        plan = self._plans[test]
        start = self._plans[after].given_before if after else 0
        given = (self._given[position] for position in range(start, plan.given_before) if position in self._to_run)
        return Seal(
            given=tuple((statement.source, tuple(sorted(self._changed_by(statement)))) for statement in given),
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
        changed = {name for statement in statements for name in statement.binds | statement.alters}
        return tuple(sorted(self._watched & changed))

    def _changed_by(self, statement: Statement) -> frozenset[str]:
        """The names that a statement sets or alters. A call such as `random.seed(1)` doesn't count for its module."""
        return statement.binds | (statement.alters - self._dependencies.imported)

    def _follow_code(self, cell: Cell, source: str) -> None:
        """Take note of an answer or a given cell."""
        if "global" in source:
            self._declared_global |= names_of(source).declared_global
        self._is_seeded = self._is_seeded or bool(_SEEDS.search(source))
        if cell.role.is_answer:
            for statement in statements_of(source):
                self._dependencies.follow(statement, cell.grade_id)
                self._note_maker(statement, judge_can_run=statement.is_import)
                self._note_not_given(statement)
            return
        if module := written_module(source):  # The judge needs the file too, in case a test imports it.
            self._to_run.add(len(self._given))
            source = _code_that_writes(module)
        for statement in statements_of(source):
            self._dependencies.follow(statement)
            self._note_maker(statement, judge_can_run=statement.is_import or self._is_independent(statement))
            self._from_given_cells |= self._changed_by(statement)

    def _follow_test(self, test: Cell) -> None:
        """Plan a test if it is sealed, and take note of what it leaves for later tests."""
        statements = statements_of(parts_of(test).plain)
        is_sealed = needs_the_judge(test)
        if is_sealed:
            self._choose_statements_for(statements)
            self._plans[test.grade_id] = self._plan(statements)
        for statement in statements:
            self._dependencies.follow(statement)
            if is_sealed:  # The judge keeps what a sealed test sets, for the next.
                self._trust_needed |= dict.fromkeys(statement.binds, Trust.NEVER)
            else:
                is_helper = isinstance(statement.node, DEFINITIONS) and self._is_independent(statement)
                self._note_maker(statement, judge_can_run=statement.is_import or is_helper)
            self._note_not_given(statement)

    def _note_maker(self, statement: Statement, *, judge_can_run: bool) -> None:
        """Record the lowest trust at which a test borrows a statement's names from the notebook.

        Below that trust the judge makes them itself. If it cannot run the statement, they are always borrowed.
        """
        trust = Trust.ANSWERS
        if judge_can_run:
            if statement.source.startswith("sys.path"):  # This says where the instructor's own modules are.
                self._to_run.add(len(self._given))
            self._given.append(statement)
            trust = _trust_needed(statement)
        self._trust_needed |= dict.fromkeys(self._changed_by(statement), trust)

    def _note_not_given(self, statement: Statement) -> None:
        """Record that an answer or a test has set a statement's names. Importing a module again changes nothing."""
        if not statement.is_import:
            self._from_given_cells -= self._changed_by(statement)

    def _is_independent(self, statement: Statement) -> bool:
        """Whether the judge can make for itself what a given statement makes."""
        if statement.needs_ipython:
            return False
        if isinstance(statement.node, ast.ClassDef):  # A class stays with its objects, unless it only serves tests.
            return asserts(statement.node) and statement.binds.isdisjoint(self._words_in_answers)
        if isinstance(statement.node, DEFINITIONS):
            return True
        return not self._dependencies.origin_of(statement.reads | statement.alters).all

    def _choose_statements_for(self, test: Sequence[Statement]) -> None:
        """Add to `_to_run` the given statements and the imports that a sealed test needs."""
        reads = _reads(test)
        made_by_judge = {name for name, needs in self._trust_needed.items() if needs > Trust.ANSWERS}
        self._to_run.update(needed(self._given, (reads & made_by_judge) - self._dependencies.imported)[0])
        used = {"*", *reads}.union(*(self._given[position].reads for position in self._to_run))
        imports = [statement for statement in (*self._given, *test) if statement.is_import and statement.binds & used]
        # `matplotlib.axes` exists only once something like `matplotlib.pyplot` has been imported. So where a whole
        # package is imported, every import from that package is run too.
        whole_imports = (statement.node for statement in imports if isinstance(statement.node, ast.Import))
        packages = {module for node in whole_imports for module in modules_named(node)}
        for position, statement in enumerate(self._given):
            from_package = any(module.partition(".")[0] in packages for module in modules_named(statement.node))
            if from_package or statement in imports:
                self._to_run.add(position)

    def _plan(self, test: Sequence[Statement]) -> _TestPlan:
        """The plan of a sealed test that stands at this point of the notebook."""
        reads = _reads(test)
        read_by_functions = self._dependencies.read_when_called(reads)
        return _TestPlan(
            given_before=len(self._given),
            trust_needed=dict(self._trust_needed),
            shared=frozenset((read_by_functions & self._variables_set_by(test)) | self._declared_global),
            watched=tuple(sorted((reads | read_by_functions) & self._from_given_cells)),
            builtins=tuple(sorted(self._builtins_used_by(test))),
            is_seeded=self._is_seeded,
        )

    def _variables_set_by(self, test: Sequence[Statement]) -> set[str]:
        """The names, other than imported ones, that a test may set."""
        bound = {name for statement in test for name in statement.binds}
        # A test may also set a name through its text, as `mock.patch("__main__.f")` does.
        named = {text.removeprefix("__main__.") for text in strings_in(*_trees(test))}
        imported = {name for statement in test if statement.is_import for name in statement.binds}
        return (bound | named) - imported - self._dependencies.imported

    def _builtins_used_by(self, test: Sequence[Statement]) -> set[str]:
        """The builtins that a test reads, and whose names neither it nor the notebook gives another meaning."""
        if "*" in self._trust_needed:  # After `from numpy import *` there is no telling which the instructor means.
            return set()
        redefined = local_names(all_nodes(*_trees(test))).union(*(statement.binds for statement in test))
        return (_reads(test) & vars(builtins).keys()) - redefined - self._trust_needed.keys()


def _reads(statements: Sequence[Statement]) -> set[str]:
    return {name for statement in statements for name in statement.reads}


def _trees(statements: Sequence[Statement]) -> list[ast.stmt]:
    return [statement.node for statement in statements if statement.node]


def _code_that_writes(module: WrittenModule) -> str:
    """One statement of plain Python that does what a `%%writefile` cell does."""
    return f"__import__('pathlib').Path({module.path!r}).write_text({module.text!r})"


def _trust_needed(statement: Statement) -> Trust:
    """The lowest trust at which a test borrows from the notebook the names that a given statement sets."""
    if isinstance(statement.node, ast.ClassDef):
        return Trust.DATA
    if isinstance(statement.node, DEFINITIONS):
        return Trust.NEVER if asserts(statement.node) else Trust.HELPERS
    return Trust.NEVER if statement.is_import else Trust.DATA
