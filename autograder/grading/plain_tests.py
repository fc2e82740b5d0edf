"""Reads a plain test for the places where it uses the answers, and for the comparisons that students can see."""

import ast
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.util import find_spec

from autograder.code.assertions import sides_of
from autograder.code.calls import bare_call, callee
from autograder.code.imports import possible_modules
from autograder.code.lines import cached_words_in
from autograder.code.magics import has_cell_magic
from autograder.code.names import assigned_names, local_names
from autograder.code.syntax import DEFINITIONS, all_nodes, outside_functions, try_parse
from autograder.course.model import Cell, Template
from autograder.engine.job import MOST_WATCHED, Watch, span_of
from autograder.inlining.test_parts import parts_of

# A test that measures time or memory, or compiles its own functions, could tell that it is watched.
_WOULD_NOTICE = re.compile(
    r"\b(time|timeit|perf_counter|process_time|tracemalloc|getrefcount|settrace|setprofile|cProfile|numba|n?jit)\b"
)


@dataclass(frozen=True)
class AnswerNames:
    """The names that a notebook's answers are to define. Each stands in the release, so a message may use it."""

    functions: frozenset[str]
    methods: frozenset[str]
    variables: frozenset[str]


@dataclass(frozen=True)
class AnswerUse:
    """A place where a test calls a function of the student's, or reads a variable of theirs."""

    node: ast.expr
    name: str
    is_call: bool
    is_discarded: bool  # The call is a statement by itself, so it is made for its effect.


@dataclass(frozen=True, eq=False)
class PlainTest:
    """The plain statements of one test. `uses` and `sides` are in the order of its `watch`."""

    text: str
    body: list[ast.stmt]
    uses: tuple[AnswerUse, ...]
    sides: tuple[ast.expr, ...]  # What the visible assertions compare, less the constants.

    @cached_property
    def watch(self) -> Watch | None:
        """What the engine is to note while the test runs, if anything."""
        if not (self.uses or self.sides) or _WOULD_NOTICE.search(self.text):
            return None
        return Watch(tuple(span_of(use.node) for use in self.uses), tuple(map(span_of, self.sides)))


def answer_names(template: Template) -> AnswerNames:
    """The functions, methods and variables of a notebook's reference solution."""
    return _answer_names(tuple(template.reference.values()), "\n".join(cell.released for cell in template.cells))


@lru_cache(maxsize=64)
def _answer_names(answers: tuple[str, ...], released: str) -> AnswerNames:
    body = [statement for answer in answers if (parsed := try_parse(answer)) for statement in parsed.body]
    definitions = [node for node in outside_functions(*body) if isinstance(node, DEFINITIONS)]
    classes = [node for node in definitions if isinstance(node, ast.ClassDef)]
    functions = {node.name for node in definitions if node not in classes}
    methods = {member.name for node in classes for member in node.body if isinstance(member, ast.FunctionDef)}
    public = cached_words_in(released)
    return AnswerNames(public & functions, public & methods, public & assigned_names(body))


def may_use_checks(template: Template) -> bool:
    """Whether a notebook's own code could reach `autograder.checks`: by itself, or through a module of the course."""
    return _may_use_checks(tuple(cell.source for cell in template.cells if cell.kind == "code"))


@lru_cache(maxsize=64)
def _may_use_checks(sources: tuple[str, ...]) -> bool:
    packages = {module.partition(".")[0] for source in sources for module in possible_modules(source)}
    is_local = (package not in sys.modules and find_spec(package) is None for package in packages if package)
    return any("autograder" in source for source in sources) or any(is_local)


def plain_test(test: Cell, names: AnswerNames) -> PlainTest:
    """Read a test's plain statements. The result is cached, so asking again is cheap."""
    parts = parts_of(test)
    return _plain_test(parts.plain if parts.hides else parts.released, len(parts.visible), names)


@lru_cache(maxsize=1024)
def _plain_test(text: str, visible_lines: int, names: AnswerNames) -> PlainTest:
    parsed = None if has_cell_magic(text) else try_parse(text)
    body = parsed.body if parsed else []
    nodes = list(_watchable(body))
    assertions = (node for node in nodes if isinstance(node, ast.Assert) and span_of(node)[2] <= visible_lines)
    sides = [side for node in assertions for side in sides_of(node.test) or () if not isinstance(side, ast.Constant)]
    uses = sorted(_uses(nodes, names, all_nodes(*body)), key=lambda use: span_of(use.node)[2:])
    return PlainTest(text, body, tuple(uses[:MOST_WATCHED]), tuple(sides[:MOST_WATCHED]))


def _watchable(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """The nodes of a test in written order, less its messages, and code that a library may read rather than run."""
    pending: list[ast.AST] = [*reversed(body)]
    while pending:
        node = pending.pop()
        is_off_limits = isinstance(node, ast.Lambda | ast.JoinedStr | ast.pattern | ast.arguments | ast.Raise)
        if not is_off_limits and not getattr(node, "decorator_list", None):
            yield node
            pending += [node.test] if isinstance(node, ast.Assert) else reversed(list(ast.iter_child_nodes(node)))


def _uses(nodes: list[ast.AST], names: AnswerNames, whole_test: list[ast.AST]) -> Iterator[AnswerUse]:
    """The uses of answers among these nodes. A name that the test sets for itself is no answer."""
    tests_own = local_names(whole_test) | {node.name for node in whole_test if isinstance(node, DEFINITIONS)}
    callable_names, variables = (names.functions | names.variables) - tests_own, names.variables - tests_own
    discarded = set(map(bare_call, nodes))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Call):
            if callee(node) in (callable_names if isinstance(node.func, ast.Name) else names.methods):
                yield AnswerUse(node, callee(node), is_call=True, is_discarded=node in discarded)
        elif isinstance(node, ast.Name) and node.id in variables and node not in called:
            yield AnswerUse(node, node.id, is_call=False, is_discarded=False)


def constant_prints(test: PlainTest) -> str:
    """What a test's top-level `print("...")` statements write, such as "All tests passed"."""
    lines = []
    for call in filter(None, map(bare_call, test.body)):
        match call:
            case ast.Call(ast.Name("print"), [ast.Constant(str(text))], []):
                lines.append(f"{text}\n")
    return "".join(lines)
