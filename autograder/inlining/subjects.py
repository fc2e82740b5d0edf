"""Works out which answer each check judges, and which names of its expression are the student's."""

import ast
from collections.abc import Sequence, Set
from copy import deepcopy

from autograder.checks.answer_key import Subject
from autograder.code.calls import callee, string_arguments
from autograder.code.check_calls import free_names, subjects_of, tidied
from autograder.code.statements import Statement, needed
from autograder.code.syntax import DEFINITIONS
from autograder.course.dependencies import Dependencies
from autograder.errors import suggest
from autograder.inlining.declarations import Declarations, RegionFault

_LONGEST_GIVEN = 5000  # Characters. A longer statement is data.


class Subjects:
    """The notebook as it stands at one hidden region with checks.

    `notebook` is its code so far, and `helpers` are the other statements of this region and of earlier ones. `hidden`
    has the names that one of those set last.
    """

    def __init__(
        self, notebook: Sequence[Statement], helpers: Sequence[Statement], dependencies: Dependencies, hidden: Set[str]
    ) -> None:
        self._hidden = hidden
        self._notebook, self._helpers = notebook, helpers
        self._dependencies = dependencies
        if dependencies.module_answers:  # A hidden region may import a module that the notebook does not.
            self._dependencies = deepcopy(dependencies)
            for statement in (helper for helper in helpers if helper.is_import):
                self._dependencies.follow(statement)
        self._order = [*dependencies.module_answers, *(one.answer for one in notebook if one.answer)]

    def answer_of(self, name: str) -> str:
        """The answer that sets a name, which may be dotted. For a name that given code sets, the last that it uses."""
        root = name.partition(".")[0]
        prefixes = [name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)]
        reached = self._dependencies.origin_of(prefixes).nearest
        cells = [statement for statement in self._notebook if statement.answer]
        setters = [cell.answer for cell in cells if root in cell.binds]
        if any(":" in answer for answer in reached) and not setters:
            self._require_imported(root)
        if setters or reached:
            return setters[-1] if setters else max(reached, key=self._order.index)
        for cell in cells:
            if not cell.binds and root in cell.source:
                cause = f"The answer cell {cell.answer} doesn't set {name} in plain Python."
                raise RegionFault(cause, "Run that cell, and correct its syntax or take out its magics.")
        known = {name for cell in cells for name in cell.binds}
        if any(root in statement.binds for statement in self._notebook):
            fix = "Check a name that an answer cell sets, or put solution markers in the module that has it."
            raise RegionFault(f"No answer cell above this test sets {name}: it is the same for every student.", fix)
        raise RegionFault(f"No answer cell above this test sets {name}.", suggest(name, known))

    def _require_imported(self, name: str) -> None:
        if not any(name in statement.binds or "*" in statement.binds for statement in self._notebook):
            cause = f"Only this hidden region imports {name}, so the student's notebook would not have it."
            raise RegionFault(cause, "Import it in a read-only cell above the test.")

    def subject_of(self, call: ast.Call, declared: Declarations) -> tuple[Subject, str]:
        """What a check of an expression or of source code needs to know, and the answer that it judges."""
        text = string_arguments(call)[0]
        mistakes = tuple(dict.fromkeys(variant.id for variant in declared.variants if variant.id))
        if callee(call) == "check_source":
            given = (one.source for one in self._notebook if not one.answer and len(one.source) < _LONGEST_GIVEN)
            return Subject(judged=(text,), mistakes=mistakes, given=tuple(given)), self.answer_of(text)
        cases = {node.id for keyword in call.keywords for node in ast.walk(keyword) if isinstance(node, ast.Name)}
        makers = [self._helpers[position].node for position in needed(self._helpers, cases)[0]]
        names = subjects_of(call, filter(None, makers))
        hidden = self._hidden
        self._refuse_hidden_callers(names & hidden)
        reached = {name: self._dependencies.origin_of([name]).nearest for name in names if _root(name) not in hidden}
        if not any(reached.values()):
            cause = f"`{tidied(text)}` uses no name that an answer sets, so every student would pass."
            answers = {name for statement in self._notebook if statement.answer for name in statement.binds}
            unknown = sorted(name for name in names if "." not in name and name not in self._dependencies)
            raise RegionFault(cause, suggest(unknown[0] if unknown else "", answers))
        answer = max(frozenset().union(*reached.values()), key=self._order.index)
        students = {_root(name) for name, answers in reached.items() if answers}
        for name in students:
            self._require_imported(name)
        # A given function must run beside the student's objects, so the notebook's own copy is used.
        functions = {name for one in self._notebook if one.has_function for name in one.binds}
        students |= (reached.keys() & functions) - self._dependencies.imported
        subject = Subject(
            judged=tuple(sorted(name for name, answers in reached.items() if answer in answers)),
            students=tuple(sorted(students)),
            is_pasteable=hidden.isdisjoint(free_names(text)),
            mistakes=mistakes if callee(call) == "check_speed" else (),
        )
        return subject, answer

    def _refuse_hidden_callers(self, names: set[str]) -> None:
        """Refuse a hidden function in an expression that calls an answer, as that would be the reference's."""
        for helper in (one for one in self._helpers if one.binds & names and isinstance(one.node, DEFINITIONS)):
            if used := sorted(name for name in helper.reads if self._dependencies.origin_of([name]).nearest):
                cause = f"{min(helper.binds)} uses {used[0]}, which in a hidden region is yours, never the student's."
                fix = 'Write its statements in the expression itself, as in "m = Model(); m.fit(X, y); m.coef_".'
                raise RegionFault(cause, fix)


def _root(name: str) -> str:
    return name.partition(".")[0]
